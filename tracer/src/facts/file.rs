//! Files, and the names that they go by.

use bstr::BString;

/// Numbers the filesystems of one recording. A reused device number gets a new ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FilesystemId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filesystem {
    pub id: FilesystemId,
    /// Major and minor, as in `/proc/PID/mountinfo`.
    pub device: (u32, u32),
    /// Such as `ext4`, `tmpfs` or `overlay`.
    pub kind: String,
}

/// Says that, in some view, the folder or file `root` of a filesystem shows at `point`.
///
/// A recording has one for each mount that the recorded command could see at the start, and for each
/// other mount that an event went through. Of two with the same view and point, the later replaced
/// or covered the earlier.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mount {
    pub filesystem: FilesystemId,
    pub root: BString,
    pub point: BString,
    pub view: View,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    /// That of the recorded command, or of the attached container.
    Own,
    /// That of a process in a nested sandbox or chroot.
    Sandbox,
    /// That of the collector, where the own view is a container's.
    Host,
}

/// A filesystem plus a path within it: one name, however many mounts show it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Name {
    pub filesystem: FilesystemId,
    /// From the filesystem's root: `/`, or `/a/b` with no `.`, `..` or doubled slash.
    pub path: BString,
    /// False when this is our reading of a program's string, and not what the kernel resolved.
    pub certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileType {
    File,
    Dir,
    Symlink,
    Other,
    Unknown,
}

/// Tells files apart within a filesystem. Where `generation` is 0, as on overlayfs, a new file may
/// get the very identity of one whose last name was removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inode {
    pub number: u64,
    pub generation: u32,
    /// On btrfs the subvolume's device as `stat` gives it, else 0.
    pub volume: u64,
    /// Whether the file has, or may have, other names than the one used.
    pub linked: bool,
}

/// A file, as an operation met it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub name: Name,
    pub kind: FileType,
    /// Absent where the kernel did not show it: after a failure, with no witness, and mostly for a
    /// new folder, node or symbolic link.
    pub inode: Option<Inode>,
    /// The file was reached by a descriptor and no longer has `name`, or never had one
    /// (`O_TMPFILE`). Only `inode` says which file it is.
    pub unlinked: bool,
}

/// A line of a process's mount table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MountEntry {
    pub id: u32,
    pub parent: u32,
    pub device: (u32, u32),
    /// The folder or file of the filesystem that is mounted.
    pub root: BString,
    pub point: BString,
    pub kind: String,
}
