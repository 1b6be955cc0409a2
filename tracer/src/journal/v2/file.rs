use bstr::BString;

use super::layout::{record, variants};
use crate::facts::{File, FileType, Filesystem, FilesystemId, Inode, Mount, Name, View};

record!(Filesystem { id: FilesystemId, device: (u32, u32), kind: String });

record!(Mount { filesystem: FilesystemId, root: BString, point: BString, view: View });

variants!(View {
    0 => Own,
    1 => Sandbox,
    2 => Host,
});

record!(Name { filesystem: FilesystemId, path: BString, certain: bool });

variants!(FileType {
    0 => File,
    1 => Dir,
    2 => Symlink,
    3 => Other,
    4 => Unknown,
});

record!(Inode { number: u64, generation: u32, volume: u64, linked: bool });

record!(File { name: Name, kind: FileType, inode: Option<Inode>, unlinked: bool });
