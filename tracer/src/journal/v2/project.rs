use bstr::BString;

use super::layout::record;
use crate::facts::disk::{Observation, Observed, Stat};
use crate::facts::sources::{Newest, Recent};
use crate::facts::{Conversation, FileType, FoundLink, ProcessId, WorkTree};

record!(WorkTree { root: BString, made_by: Option<ProcessId>, removed_by: Option<ProcessId>; });

record!(FoundLink { path: BString, inode: Option<u64>; });

record!(Conversation { id: String, earlier: Vec<String>; });

record!(Observation { entries: Vec<Observed>; newest: Option<Newest> });

record!(Newest { files: Vec<Recent>, since: i128; });

record!(Recent { path: BString, changed: i128, is_folder: bool, is_ignored: bool; });

record!(Observed { path: BString, stat: Option<Stat>, link: Option<BString>; });

record!(Stat {
    kind: FileType,
    device: u64,
    inode: u64,
    links: u64,
    changed: i128,
    modified: i128,
    born: Option<i128>;
});
