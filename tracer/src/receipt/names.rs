//! Between names, which the kernel gives, and paths, which people use.

use std::cmp::Reverse;

use bstr::BString;
use foldhash::HashMap;

use crate::facts::{Filesystem, FilesystemId, Header, Mount, Name, Subject, View};
use crate::paths::{join, within};

/// What a file outlives.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Durability {
    #[default]
    Disk,
    Volume,
    Container,
    Memory,
}

impl Durability {
    /// Whether a kind of filesystem keeps its files in memory only.
    pub fn is_memory(kind: &str) -> bool {
        matches!(kind, "tmpfs" | "ramfs" | "devtmpfs" | "hugetlbfs")
    }
}

/// Engines mount these from the host, and make them anew for each container.
const ENGINE_FILES: [&str; 3] = ["/etc/hostname", "/etc/hosts", "/etc/resolv.conf"];

/// The filesystems and mounts of a recording.
#[derive(Debug, Default)]
pub struct Names {
    project: BString,
    container: bool,
    filesystems: HashMap<FilesystemId, Filesystem>,
    /// In the order that they were recorded.
    mounts: Vec<Mount>,
    /// For each filesystem, indexes into `mounts`.
    showing: HashMap<FilesystemId, Vec<usize>>,
}

impl Names {
    pub fn new(header: &Header) -> Names {
        let container = matches!(header.subject, Subject::Container { .. });
        Names { project: header.project.clone(), container, ..Names::default() }
    }

    pub fn add_filesystem(&mut self, filesystem: Filesystem) {
        self.filesystems.insert(filesystem.id, filesystem);
    }

    pub fn add_mount(&mut self, mount: Mount) {
        self.container |= mount.view == View::Host;
        self.showing.entry(mount.filesystem).or_default().push(self.mounts.len());
        self.mounts.push(mount);
    }

    /// Whether the recorded view is a container's, and so not the reader's.
    pub fn is_container(&self) -> bool {
        self.container
    }

    pub fn filesystem(&self, id: FilesystemId) -> Option<&Filesystem> {
        self.filesystems.get(&id)
    }

    /// Every path at which something is mounted, in any view.
    pub fn points(&self) -> impl Iterator<Item = &BString> {
        self.mounts.iter().map(|mount| &mount.point)
    }

    /// The filesystem that last had this device number.
    pub fn on_device(&self, device: (u32, u32)) -> Option<FilesystemId> {
        self.filesystems.values().filter(|it| it.device == device).map(|it| it.id).max()
    }

    /// The path as the recorded command sees it, else as the process that used it did.
    pub fn shown(&self, name: &Name) -> BString {
        if let Some(mount) = self.only_mount(name) {
            return through(mount, name);
        }
        let mut views = [View::Own, View::Sandbox, View::Host].into_iter();
        match views.find_map(|view| self.best(name, view)) {
            Some(mount) => through(mount, name),
            None => name.path.clone(),
        }
    }

    /// Whether the recorded command itself can reach the name, and not only a nested sandbox.
    pub fn is_own(&self, name: &Name) -> bool {
        self.only_mount(name).is_some() || self.aliases(name, View::Own).next().is_some()
    }

    /// Most filesystems show whole, and in one place.
    fn only_mount(&self, name: &Name) -> Option<&Mount> {
        let &[index] = &self.showing.get(&name.filesystem)?[..] else { return None };
        Some(&self.mounts[index]).filter(|it| it.view == View::Own && matches!(it.root[..], [b'/']))
    }

    /// Where the host has a container's file, if that is on a bind mount or a volume.
    pub fn host_path(&self, name: &Name) -> Option<BString> {
        self.on_host(name).filter(|_| self.durability(name) == Durability::Volume)
    }

    /// Where the host showed a container's file while it ran, whatever it is on.
    pub fn on_host(&self, name: &Name) -> Option<BString> {
        Some(through(self.best(name, View::Host)?, name))
    }

    pub fn durability(&self, name: &Name) -> Durability {
        let kind = self.filesystem(name.filesystem).map(|it| it.kind.as_str());
        let in_memory = kind.is_some_and(Durability::is_memory);
        if !self.container {
            return if in_memory { Durability::Memory } else { Durability::Disk };
        }
        let is_volume = |(_, mount): (usize, &Mount)| {
            mount.point != "/" && !ENGINE_FILES.iter().any(|file| mount.point == *file)
        };
        let on_volume = self.aliases(name, View::Own).any(is_volume);
        // A folder that the host lent outlives the container, even if the host keeps it in memory.
        let lent = || on_volume && self.aliases(name, View::Host).next().is_some();
        match (in_memory && !lent(), on_volume) {
            (true, _) => Durability::Memory,
            (false, true) => Durability::Volume,
            (false, false) => Durability::Container,
        }
    }

    /// The name that `path` has in `view` once every recorded mount is in place.
    pub fn at(&self, path: &[u8], view: View) -> Option<Name> {
        beneath(&self.mounts[self.top(path, view)?], path)
    }

    /// Every name that a receipt shows as `path`. There are several when a sandbox has a
    /// filesystem of its own there, or when one mount took the place of another.
    pub fn shown_as(&self, path: &[u8]) -> Vec<Name> {
        let mut names = Vec::new();
        for name in self.mounts.iter().filter_map(|mount| beneath(mount, path)) {
            if !names.contains(&name) && self.shown(&name) == path {
                names.push(name);
            }
        }
        names
    }

    /// The roots of what is mounted below the folder `path`.
    pub fn mounted_under(&self, path: &[u8], view: View) -> impl Iterator<Item = Name> {
        let is_under = move |mount: &&Mount| {
            mount.view == view && within(&mount.point, path).is_some_and(|rest| !rest.is_empty())
        };
        self.mounts.iter().filter(is_under).filter_map(|mount| beneath(mount, &mount.point))
    }

    fn aliases(&self, name: &Name, view: View) -> impl Iterator<Item = (usize, &Mount)> {
        let indexes = self.showing.get(&name.filesystem).into_iter().flatten();
        indexes.map(|&index| (index, &self.mounts[index])).filter(move |(_, mount)| {
            mount.view == view && within(&name.path, &mount.root).is_some()
        })
    }

    fn best(&self, name: &Name, view: View) -> Option<&Mount> {
        let mut aliases = self.aliases(name, view).peekable();
        let first = aliases.next()?;
        if aliases.peek().is_none() {
            return Some(first.1);
        }
        let rank = |(index, mount): &(usize, &Mount)| {
            let path = through(mount, name);
            let uncovered = self.at(&path, view).is_some_and(|top| same(&top, name));
            let in_project = view != View::Host && within(&path, &self.project).is_some();
            (uncovered, in_project, Reverse(mount.root.len()), *index)
        };
        std::iter::once(first).chain(aliases).max_by_key(rank).map(|(_, mount)| mount)
    }

    fn top(&self, path: &[u8], view: View) -> Option<usize> {
        let holds = |mount: &Mount| mount.view == view && within(path, &mount.point).is_some();
        let holders = self.mounts.iter().enumerate().filter(|(_, mount)| holds(mount));
        holders.max_by_key(|(index, mount)| (mount.point.len(), *index)).map(|(index, _)| index)
    }
}

/// A path as its user would write it: from the project, else from the home folder, else whole.
pub fn familiar(header: &Header, path: &[u8]) -> BString {
    match within(path, &header.project).filter(|_| header.project != "/") {
        Some([]) => ".".into(),
        // A file called `~` must not pass for the home folder.
        Some(rest) if rest.starts_with(b"~") => join(b".", rest),
        Some(rest) => rest.into(),
        None => from_home(header, path),
    }
}

pub fn from_home(header: &Header, path: &[u8]) -> BString {
    let home = header.home.as_ref().filter(|home| home.len() > 1);
    home.and_then(|home| within(path, home)).map_or_else(|| path.into(), |rest| join(b"~", rest))
}

/// Whether two names are one, however sure we are of each.
pub fn same(a: &Name, b: &Name) -> bool {
    a.filesystem == b.filesystem && a.path == b.path
}

/// What is left of `name` below `folder`: empty for the folder itself.
pub fn below<'a>(name: &'a Name, folder: &Name) -> Option<&'a [u8]> {
    within(&name.path, &folder.path).filter(|_| name.filesystem == folder.filesystem)
}

fn through(mount: &Mount, name: &Name) -> BString {
    join(&mount.point, within(&name.path, &mount.root).unwrap_or_default())
}

fn beneath(mount: &Mount, path: &[u8]) -> Option<Name> {
    let path = join(&mount.root, within(path, &mount.point)?);
    Some(Name { filesystem: mount.filesystem, path, certain: true })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(mounts: &[(u32, &str, &str, View)]) -> Names {
        let mut names = Names::new(&Header { project: "/shop".into(), ..Header::default() });
        for (id, kind) in [(0, "ext4"), (1, "tmpfs"), (2, "overlay")] {
            let (id, device) = (FilesystemId(id), (0, id));
            names.add_filesystem(Filesystem { id, device, kind: kind.into() });
        }
        for &(id, root, point, view) in mounts {
            let filesystem = FilesystemId(id);
            names.add_mount(Mount { filesystem, root: root.into(), point: point.into(), view });
        }
        names
    }

    fn name(filesystem: u32, path: &str) -> Name {
        Name { filesystem: FilesystemId(filesystem), path: path.into(), certain: true }
    }

    #[test]
    fn among_aliases_the_project_wins_and_then_the_shortest_root() {
        let names = table(&[
            (0, "/", "/", View::Own),
            (0, "/data", "/shop/data", View::Own),
            (0, "/src", "/view", View::Own),
            (0, "/src", "/shop/boxed", View::Sandbox),
        ]);
        assert_eq!(names.shown(&name(0, "/data/f")), "/shop/data/f");
        assert_eq!(names.shown(&name(0, "/src/f")), "/src/f");
        assert_eq!(names.at(b"/view/f", View::Own), Some(name(0, "/src/f")));
    }

    #[test]
    fn a_covered_alias_is_the_last_choice() {
        let names = table(&[
            (0, "/", "/", View::Own),
            (0, "/shop/m", "/old", View::Own),
            (1, "/", "/shop/m", View::Own),
        ]);
        assert_eq!(names.shown(&name(0, "/shop/m/f")), "/old/f");
        assert_eq!(names.shown_as(b"/shop/m/f"), [name(1, "/f")]);
        assert_eq!(names.mounted_under(b"/shop", View::Own).collect::<Vec<_>>(), [name(1, "/")]);
    }

    #[test]
    fn a_private_tmp_is_another_file_at_the_same_path() {
        let names = table(&[(0, "/", "/", View::Own), (1, "/", "/tmp", View::Sandbox)]);
        assert_eq!(names.at(b"/tmp/x", View::Own), Some(name(0, "/tmp/x")));
        assert_eq!(names.shown_as(b"/tmp/x"), [name(0, "/tmp/x"), name(1, "/x")]);
        assert_eq!(names.durability(&name(1, "/x")), Durability::Memory);
        assert_eq!(names.durability(&name(0, "/tmp/x")), Durability::Disk);
    }

    #[test]
    fn only_a_containers_volumes_have_a_host_path() {
        let names = table(&[
            (2, "/", "/", View::Own),
            (0, "/srv/work", "/shop", View::Own),
            (0, "/engine/hosts", "/etc/hosts", View::Own),
            (1, "/", "/tmp", View::Own),
            (0, "/", "/", View::Host),
            (2, "/", "/engine/merged", View::Host),
        ]);
        let describe = |name| (names.shown(&name), names.host_path(&name), names.durability(&name));
        let on_volume = ("/shop/f".into(), Some("/srv/work/f".into()), Durability::Volume);
        assert_eq!(describe(name(0, "/srv/work/f")), on_volume);
        assert_eq!(describe(name(2, "/usr/f")), ("/usr/f".into(), None, Durability::Container));
        assert_eq!(describe(name(1, "/f")), ("/tmp/f".into(), None, Durability::Memory));
        assert_eq!(names.durability(&name(0, "/engine/hosts")), Durability::Container);
    }
}
