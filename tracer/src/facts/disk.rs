//! What a look at the disk can tell. Only metadata is read.

use bstr::BString;

use super::FileType;
use super::generated::{Generated, generated};
use super::sources::Newest;
use crate::paths::{components, join, normalize, split, upwards, within};

/// The kernel's own limit on links in one path.
const MOST_LINKS: usize = 40;

/// A name in a folder, whether it is a folder, and when it last changed.
pub type Dated = (BString, bool, Option<i128>);

/// A view of the files. Paths are absolute.
pub trait Disk {
    /// Does not follow a symbolic link in the last component.
    fn look(&self, path: &[u8]) -> Look;

    /// The target of the symbolic link at `path`, whose folders are resolved.
    fn link(&self, _path: &[u8]) -> Option<BString> {
        None
    }

    /// The names in a folder, in order, and whether each is a folder.
    fn list(&self, _folder: &[u8]) -> Vec<(BString, bool)> {
        Vec::new()
    }

    /// Likewise for each of several folders, with the times of the names that are `wanted`. Once it
    /// has met `most` names, it may give no more folders.
    fn list_dated(
        &self,
        folders: &[BString],
        wanted: fn(&[u8]) -> bool,
        most: usize,
    ) -> Vec<Vec<Dated>> {
        let mut met = 0;
        let list = |folder: &BString| {
            let names = (met < most).then(|| self.list(folder))?;
            met += names.len();
            let date = |(name, is_folder): (BString, bool)| {
                let look = wanted(&name).then(|| self.look(&join(folder, &name)));
                (name, is_folder, look.and_then(|it| Some(it.stat()?.changed)))
            };
            Some(names.into_iter().map(date).collect())
        };
        folders.iter().map_while(list).collect()
    }

    /// The device that holds a resolved path, and the path within it. `None` unless device numbers
    /// still mean what they did in the recording.
    fn locate(&self, _path: &[u8]) -> Option<((u32, u32), BString)> {
        None
    }

    /// Whether paths mean what they did to the recorded command, also if that was in a container.
    fn is_recorded_view(&self) -> bool {
        false
    }

    /// Whether it is a cache, build output or git's own. `root` is that of the project's work tree.
    fn is_generated(&self, root: &[u8], path: &[u8], _is_folder: bool) -> bool {
        // Only git can tell build output from a person's files.
        generated(within(path, root).unwrap_or(path)).is_some_and(|it| it != Generated::Output)
    }

    /// Resolves `..` and every symbolic link, as far as the path exists.
    fn resolve(&self, path: &[u8]) -> BString {
        let reversed = |path: &[u8]| components(path).rev().map(BString::from).collect::<Vec<_>>();
        let (mut done, mut rest, mut links) = (BString::from("/"), reversed(path), 0);
        while let Some(component) = rest.pop() {
            let next = normalize(&done, &component);
            match self.link(&next).filter(|_| links < MOST_LINKS) {
                Some(target) => {
                    if target.starts_with(b"/") {
                        done = "/".into();
                    }
                    rest.extend(reversed(&target));
                    links += 1;
                }
                None => done = next,
            }
        }
        done
    }

    /// Every file below a folder that has more than one name.
    fn hard_links(&self, folder: &[u8]) -> Vec<(BString, Stat)> {
        let (mut found, mut folders) = (Vec::new(), vec![BString::from(folder)]);
        while let Some(folder) = folders.pop() {
            for (name, is_folder) in self.list(&folder) {
                let path = join(&folder, &name);
                if is_folder {
                    folders.push(path);
                } else if let Some(&stat) = self.look(&path).stat().filter(|it| it.links > 1) {
                    found.push((path, stat));
                }
            }
        }
        found
    }
}

/// A disk that is out of sight.
pub struct Blind;

impl Disk for Blind {
    fn look(&self, _path: &[u8]) -> Look {
        Look::Unknown
    }
}

/// What the disk showed, at the paths that the agent's words may mean, when it said them. It
/// follows the mark with the words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observation {
    /// As the recorded command sees them, in order of their paths.
    pub entries: Vec<Observed>,
    pub newest: Option<Newest>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observed {
    pub path: BString,
    /// `None` if there was no such file.
    pub stat: Option<Stat>,
    /// The target of a symbolic link.
    pub link: Option<BString>,
}

impl Observation {
    fn at(&self, path: &[u8]) -> Option<&Observed> {
        let found = self.entries.binary_search_by(|entry| entry.path.as_slice().cmp(path));
        self.entries.get(found.ok()?)
    }
}

impl Disk for Observation {
    fn look(&self, path: &[u8]) -> Look {
        let mut is_absent = false;
        for Observed { path: found, stat, .. } in upwards(path).filter_map(|it| self.at(it)) {
            match *stat {
                Some(stat) if found == path => return Look::Present(stat),
                Some(stat) if is_absent || stat.kind == FileType::File => {
                    return Look::Absent { folder: found.clone(), stat };
                }
                Some(_) => break,
                None => is_absent = true,
            }
        }
        Look::Unknown
    }

    fn link(&self, path: &[u8]) -> Option<BString> {
        self.at(path)?.link.clone()
    }

    /// Only those that were observed.
    fn list(&self, folder: &[u8]) -> Vec<(BString, bool)> {
        let child = |entry: &Observed| {
            let (_, name) = split(&entry.path).filter(|(parent, _)| *parent == folder)?;
            Some((name.into(), entry.stat?.kind == FileType::Dir))
        };
        let rest = &self.entries[self.entries.partition_point(|it| it.path.as_slice() < folder)..];
        rest.iter().take_while(|it| it.path.starts_with(folder)).filter_map(child).collect()
    }

    fn is_recorded_view(&self) -> bool {
        true
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Look {
    Present(Stat),
    /// With the nearest folder above it that exists.
    Absent {
        folder: BString,
        stat: Stat,
    },
    Unknown,
}

/// Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stat {
    pub kind: FileType,
    pub device: u64,
    pub inode: u64,
    /// How many names it has.
    pub links: u64,
    /// When anything about it last changed. No program can set this.
    pub changed: i128,
    pub modified: i128,
    pub born: Option<i128>,
}

impl Look {
    pub fn name(&self) -> &'static str {
        match self {
            Look::Present(_) => "present",
            Look::Absent { .. } => "absent",
            Look::Unknown => "unknown",
        }
    }

    pub fn stat(&self) -> Option<&Stat> {
        match self {
            Look::Present(stat) => Some(stat),
            _ => None,
        }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Look::Absent { .. })
    }
}
