//! What inotify says of the project's folders. It tells of everybody's work, and never whose it is.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};

use super::act::{Clock, now};
use super::disk::{Folder, path_of};
use super::limits;
use crate::paths::{join, within};

/// How many notices are taken at a time, so that a flood holds nothing up.
const MOST: usize = 20_000;

/// All that is heard of a folder, but for writes.
const MUTED: WatchFlags = (WatchFlags::CREATE.union(WatchFlags::DELETE).union(WatchFlags::MOVE))
    .union(WatchFlags::CLOSE_WRITE.union(WatchFlags::ATTRIB));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The name was made or removed.
    Named,
    Modified,
    /// By one who had it open for writing.
    Closed,
    Attributes,
    /// A folder above it was moved away.
    Carried,
    /// It is in a folder that has just come.
    Listed,
}

#[derive(Default)]
pub struct Heard {
    pub notices: Vec<(BString, Notice)>,
    /// The folders that were made or moved in, and those that were moved away.
    pub came: Vec<BString>,
    pub went: Vec<BString>,
    /// The kernel dropped some.
    pub overflowed: bool,
    /// There are more.
    pub is_cut: bool,
}

pub struct Watch {
    pub inotify: OwnedFd,
    paths: HashMap<i32, BString>,
    /// Each folder's watch, and since when it has had it.
    folders: BTreeMap<BString, (i32, Clock)>,
    muted: Vec<i32>,
    /// Those of which only moves are heard.
    silenced: Vec<i32>,
}

/// The paths below a folder sort within this.
pub fn below(folder: &[u8]) -> std::ops::Range<BString> {
    [folder, b"/"].concat().into()..[folder, b"0"].concat().into()
}

impl Watch {
    pub fn new() -> std::io::Result<Watch> {
        let inotify = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?;
        Ok(Watch {
            inotify,
            paths: HashMap::default(),
            folders: BTreeMap::new(),
            muted: Vec::new(),
            silenced: Vec::new(),
        })
    }

    /// False if there is no room for it.
    pub fn add(&mut self, path: &[u8], folder: &Folder) -> bool {
        if self.paths.len() >= limits::FOLDERS && self.since(path).is_none() {
            return false;
        }
        let Ok(id) =
            inotify::add_watch(&self.inotify, path_of(&folder.0), MUTED | WatchFlags::MODIFY)
        else {
            return false;
        };
        let earlier = self.paths.insert(id, path.into());
        let since = earlier.and_then(|it| self.forget(&it, id)).unwrap_or_else(now);
        self.folders.insert(path.into(), (id, since));
        true
    }

    pub fn mute(&mut self, path: &[u8], folder: &Folder) {
        if self.folders.get(path.as_bstr()).is_some_and(|(id, _)| !self.muted.contains(id)) {
            self.muted.extend(inotify::add_watch(&self.inotify, path_of(&folder.0), MUTED));
        }
    }

    /// Where the muted folders are now. To add one again ends that.
    pub fn take_muted(&mut self) -> Vec<BString> {
        self.muted.drain(..).filter_map(|id| self.paths.get(&id).cloned()).collect()
    }

    /// False if `folder` is no longer the one that is watched there, so that another may have gone unheard.
    pub fn silence(&mut self, path: &[u8], folder: &Folder) -> bool {
        let Some(&(id, _)) = self.folders.get(path.as_bstr()) else { return true };
        self.silenced.extend((!self.silenced.contains(&id)).then_some(id));
        inotify::add_watch(&self.inotify, path_of(&folder.0), WatchFlags::MOVE) == Ok(id)
    }

    /// Hears all of those folders again. One that is not found at its path loses its watch.
    pub fn end_silence(&mut self, find: impl Fn(&[u8]) -> Option<Folder>) {
        for id in std::mem::take(&mut self.silenced) {
            let Some(path) = self.paths.get(&id).cloned() else { continue };
            let is_added = find(&path).is_some_and(|folder| self.add(&path, &folder));
            if !is_added || self.folders.get(&path).is_none_or(|it| it.0 != id) {
                self.paths.remove(&id);
                self.forget(&path, id);
                let _ = inotify::remove_watch(&self.inotify, id);
            }
        }
    }

    pub fn since(&self, folder: &[u8]) -> Option<Clock> {
        self.folders.get(folder.as_bstr()).map(|it| it.1)
    }

    pub fn clear(&mut self) {
        self.folders.clear();
        self.paths.drain().for_each(|(id, _)| _ = inotify::remove_watch(&self.inotify, id));
    }

    fn forget(&mut self, path: &BString, id: i32) -> Option<Clock> {
        self.folders.get(path).filter(|it| it.0 == id)?;
        self.folders.remove(path).map(|it| it.1)
    }

    pub fn listen(&mut self) -> Heard {
        let (mut buffer, mut raw) = ([MaybeUninit::uninit(); 32 << 10], Vec::new());
        let mut reader = inotify::Reader::new(&self.inotify, &mut buffer);
        let mut heard = Heard::default();
        while let Ok(it) = reader.next() {
            let name = it.file_name().map(|name| BString::from(name.to_bytes()));
            raw.push((it.wd(), it.events(), it.cookie(), name));
            if raw.len() >= MOST && reader.is_buffer_empty() {
                heard.is_cut = true;
                break;
            }
        }
        // The watches of folders that are on their way, by the move's cookie.
        let mut moving = HashMap::<u32, Vec<(BString, (i32, Clock))>>::default();
        for (id, flags, cookie, name) in raw {
            heard.overflowed |= flags.contains(ReadFlags::QUEUE_OVERFLOW);
            if flags.contains(ReadFlags::IGNORED) {
                self.paths.remove(&id).and_then(|path| self.forget(&path, id));
            }
            let (Some(folder), Some(name)) = (self.paths.get(&id), name) else { continue };
            let (path, is_folder) = (join(folder, &name), flags.contains(ReadFlags::ISDIR));
            if is_folder && flags.contains(ReadFlags::MOVED_FROM) {
                moving.insert(cookie, self.take_tree(&path));
                heard.went.push(path.clone());
            } else if is_folder && flags.intersects(ReadFlags::CREATE | ReadFlags::MOVED_TO) {
                for (rest, watch) in moving.remove(&cookie).unwrap_or_default() {
                    self.paths.insert(watch.0, join(&path, &rest));
                    self.folders.insert(join(&path, &rest), watch);
                }
                heard.came.push(path.clone());
            }
            let notice = match flags {
                _ if flags.contains(ReadFlags::CLOSE_WRITE) => Notice::Closed,
                _ if flags.contains(ReadFlags::MODIFY) => Notice::Modified,
                _ if flags.contains(ReadFlags::ATTRIB) => Notice::Attributes,
                _ => Notice::Named,
            };
            heard.notices.push((path, notice));
        }
        for (_, (id, _)) in moving.into_values().flatten() {
            let _ = inotify::remove_watch(&self.inotify, id);
        }
        heard
    }

    /// Takes out the watches of a folder and of all in it, each with its path from there.
    fn take_tree(&mut self, top: &BString) -> Vec<(BString, (i32, Clock))> {
        let mut taken: Vec<_> = self.folders.extract_if(below(top), |_, _| true).collect();
        taken.extend(self.folders.remove_entry(top));
        for (path, (id, _)) in &mut taken {
            self.paths.remove(id);
            *path = within(path, top).unwrap_or_default().into();
        }
        taken
    }
}
