//! What a look at the disk can tell. Only metadata is read.

use bstr::BString;

use super::FileType;

/// The reader's view of the files. Paths are absolute.
pub trait Disk {
    /// Does not follow a symbolic link in the last component.
    fn look(&self, path: &[u8]) -> Look;

    /// Resolves `..` and every symbolic link, as far as the path exists.
    fn resolve(&self, path: &[u8]) -> BString;

    /// The device that holds a resolved path, and the path within it. `None` unless device numbers
    /// still mean what they did in the recording.
    fn locate(&self, path: &[u8]) -> Option<((u32, u32), BString)>;

    /// Every file below a folder that has more than one name.
    fn hard_links(&self, folder: &[u8]) -> Vec<Stat>;

    /// The names in a folder, in order, and whether each is a folder.
    fn list(&self, _folder: &[u8]) -> Vec<(BString, bool)> {
        Vec::new()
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
