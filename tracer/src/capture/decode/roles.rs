//! Giving roles to the files that the ctime witness saw.
//!
//! It shows which inodes an operation stamped, in an order that differs between filesystems. The last
//! component of each of the program's strings tells which of them is which.

use turntrace_ebpf::record::flag::{RENAME_EXCHANGE, RENAME_NOREPLACE};

use crate::facts::{File, FileType, Name};
use crate::paths::{join, split};

/// The files that were stamped, once for each of their names.
pub struct Stamped<'a>(pub &'a [File]);

/// One way to read the stamps of a rename.
#[derive(Debug, PartialEq)]
pub struct Move<'a> {
    pub source: &'a File,
    pub to: Name,
    pub target: Option<&'a File>,
}

impl Move<'_> {
    fn is_possible(&self, flags: u32) -> bool {
        let is_folder = |file: &File| file.kind == FileType::Dir;
        match self.target {
            // overlayfs, which may leave a target unstamped, copies both files of an exchange up.
            None => flags & RENAME_EXCHANGE == 0,
            // A rename between two names of one file does nothing, and so stamps nothing.
            Some(target)
                if identity(target).is_some_and(|it| Some(it) == identity(self.source)) =>
            {
                false
            }
            Some(_) if flags & RENAME_EXCHANGE != 0 => true,
            Some(target) => {
                flags & RENAME_NOREPLACE == 0 && is_folder(target) == is_folder(self.source)
            }
        }
    }
}

fn identity(file: &File) -> Option<(u64, u64)> {
    file.inode.map(|inode| (inode.number, inode.volume))
}

fn child(folder: &File, last: &[u8]) -> Name {
    Name { path: join(&folder.name.path, last), ..folder.name.clone() }
}

impl<'a> Stamped<'a> {
    /// Latest first: overlayfs may stamp others on its way, as it copies folders up.
    fn folders(&self) -> impl Iterator<Item = &'a File> + Clone {
        self.0.iter().rev().filter(|file| file.kind == FileType::Dir)
    }

    /// A name that is gone can linger in the cache, so one that is in use comes first.
    fn at(&self, name: &Name) -> Option<&'a File> {
        self.0.iter().filter(|file| file.name == *name).min_by_key(|file| file.unlinked)
    }

    /// What an unlink or rmdir removed. If the string has changed since, it is the only file that fits.
    pub fn victim(&self, last: Option<&[u8]>) -> Option<&'a File> {
        let by_name =
            last.and_then(|last| self.folders().find_map(|folder| self.at(&child(folder, last))));
        by_name.or_else(|| {
            let in_folder = |file: &&File| {
                split(&file.name.path)
                    .is_some_and(|(parent, _)| self.folders().any(|it| it.name.path == parent))
            };
            let mut fits = self.0.iter().filter(in_folder);
            let first = fits.next()?;
            fits.all(|other| other.name == first.name).then_some(first)
        })
    }

    /// The name that was made or removed in the stamped folder.
    pub fn entry(&self, last: &[u8]) -> Option<Name> {
        let is_the_entry =
            |folder: &File| self.folders().any(|parent| child(parent, last) == folder.name);
        self.folders().find(|folder| !is_the_entry(folder)).map(|folder| child(folder, last))
    }

    /// Whether the folder that holds `name` was stamped.
    pub fn has_folder_of(&self, name: &Name) -> bool {
        let holds = |folder: &File, parent: &[u8]| {
            folder.name.filesystem == name.filesystem && folder.name.path == parent
        };
        split(&name.path)
            .is_some_and(|(parent, _)| self.folders().any(|folder| holds(folder, parent)))
    }

    /// The names of the inode that was stamped last, among the files that `wanted` lets through.
    pub fn subject(&self, wanted: impl Fn(&File) -> bool) -> Vec<&'a File> {
        let Some(latest) = self.0.iter().rfind(|file| wanted(file)) else { return Vec::new() };
        self.0.iter().filter(|file| identity(file) == identity(latest)).collect()
    }

    /// The readings of a rename that account for the most stamps.
    pub fn moves(&self, from: &[u8], to: &[u8], flags: u32) -> Vec<Move<'a>> {
        let (mut best, mut most) = (Vec::new(), 0);
        for old in self.folders() {
            let Some(source) = self.at(&child(old, from)) else { continue };
            for new in self.folders() {
                let to = child(new, to);
                let is_inside =
                    |a: &Name, b: &Name| crate::paths::within(&a.path, &b.path).is_some();
                if is_inside(&to, &source.name) || is_inside(&source.name, &to) {
                    continue;
                }
                let reading = Move { source, target: self.at(&to), to };
                if !reading.is_possible(flags) {
                    continue;
                }
                let explained =
                    2 + usize::from(old.name != new.name) + usize::from(reading.target.is_some());
                if explained > most {
                    (best, most) = (Vec::new(), explained);
                }
                if explained == most && !best.contains(&reading) {
                    best.push(reading);
                }
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::{FilesystemId, Inode};

    /// A trailing slash marks a folder.
    fn files(paths: &[&str]) -> Vec<File> {
        let file = |path: &&str| File {
            name: Name {
                filesystem: FilesystemId(0),
                path: path.trim_end_matches('/').into(),
                certain: true,
            },
            kind: if path.ends_with('/') { FileType::Dir } else { FileType::File },
            inode: None,
            unlinked: false,
        };
        paths.iter().map(file).collect()
    }

    fn moves(stamped: &[&str], from: &str, to: &str) -> Vec<String> {
        let describe =
            |it: &Move| format!("{} {} {}", it.source.name.path, it.to.path, it.target.is_some());
        Stamped(&files(stamped))
            .moves(from.as_bytes(), to.as_bytes(), 0)
            .iter()
            .map(describe)
            .collect()
    }

    #[test]
    fn the_victim_is_the_link_in_the_stamped_folder() {
        let stamped = files(&["/a/", "/b/f", "/a/f", "/a/g"]);
        assert_eq!(Stamped(&stamped).victim(Some(b"f")).unwrap().name.path, "/a/f");
    }

    #[test]
    fn a_string_that_changed_does_not_hide_the_victim() {
        assert_eq!(
            Stamped(&files(&["/a/", "/a/f"])).victim(Some(b"other")).unwrap().name.path,
            "/a/f"
        );
        assert_eq!(Stamped(&files(&["/a/", "/a/f", "/a/g"])).victim(Some(b"other")), None);
    }

    #[test]
    fn a_folder_is_not_mistaken_for_its_namesake_inside() {
        assert_eq!(moves(&["/p/", "/p/a/", "/p/a/a"], "a", "b"), ["/p/a/a /p/b false"]);
        assert_eq!(moves(&["/p/", "/p/a/"], "a", "b"), ["/p/a /p/b false"]);
    }

    #[test]
    fn a_folder_is_not_mistaken_for_a_hard_link_inside_it() {
        let mut stamped = files(&["/p/", "/p/c/", "/p/c/c", "/p/a"]);
        let inode = Some(Inode { number: 7, generation: 0, volume: 0, linked: true });
        (stamped[2].inode, stamped[3].inode) = (inode, inode);
        let [reading] = &Stamped(&stamped).moves(b"c", b"a", RENAME_EXCHANGE)[..] else { panic!() };
        assert_eq!(reading.source.name.path, "/p/c");
    }

    #[test]
    fn a_file_cannot_have_replaced_a_folder() {
        assert_eq!(moves(&["/p/", "/p/a/", "/p/b"], "b", "a"), ["/p/b /p/a/a false"]);
    }

    #[test]
    fn a_move_over_a_namesake_can_be_read_both_ways() {
        assert_eq!(moves(&["/x/", "/y/", "/x/f"], "f", "f"), ["/x/f /y/f false"]);
        assert_eq!(moves(&["/x/", "/y/", "/x/f", "/y/f"], "f", "f").len(), 2);
    }
}
