//! The part of the file tree that a scope has met, as it was and as it is.
//!
//! A name is a slot in a folder's node, so renaming a folder moves all beneath it in one step.

use std::rc::Rc;

use bstr::BString;
use foldhash::HashMap;
use la_arena::{Arena, Idx};

use crate::facts::{FileType, FilesystemId, Name, ProcessId};
use crate::paths::components;
use crate::receipt::Cause;

/// The component that stands for a filesystem's root.
const ROOT: &[u8] = b"/";

pub type NodeIx = Idx<Node>;
pub type SlotIx = Idx<Slot>;
pub type BodyIx = Idx<Body>;

/// A directory entry, which a rename moves from slot to slot.
#[derive(Clone)]
pub struct Node {
    /// The slot in which the scope first met it.
    pub origin: SlotIx,
    /// The slot that it is in, or was last in.
    pub place: SlotIx,
    pub live: bool,
    /// The scope made it.
    pub born: bool,
    pub kind: FileType,
    pub body: Option<BodyIx>,
    /// The last event that made, moved or removed it.
    pub cause: Option<Cause>,
    /// Whether the kernel resolved the names in all those events.
    pub certain: bool,
}

pub type Identity = (FilesystemId, u64, u32, u64);

/// A file's contents and attributes, which all of its hard links share.
#[derive(Clone, Default)]
pub struct Body {
    pub identity: Option<Identity>,
    /// The node through which the scope first met it.
    pub first: Option<NodeIx>,
    /// It has, or had, a name other than that.
    pub linked: bool,
    /// Its last name is gone, so its identity may come to mean another file.
    pub dead: bool,
    pub written: Option<Touch>,
    pub attributes: Option<Touch>,
}

#[derive(Clone)]
pub struct Touch {
    pub cause: Cause,
    pub certain: bool,
}

/// A name in a folder.
#[derive(Clone)]
pub struct Slot {
    pub parent: Parent,
    pub component: u32,
    pub start: Start,
    /// The node that is in it, or was last.
    pub last: Option<NodeIx>,
    pub taken: bool,
    /// This process created the name while we believed it taken, so an unlink is still to come.
    pub overtaken_by: Option<ProcessId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Parent {
    /// The slot holds the root of this filesystem.
    Root(FilesystemId),
    Folder(NodeIx),
}

/// What a slot held when the scope began.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Free,
    Held(NodeIx),
    Unknown,
}

/// What the scope's events say of a name now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Found {
    Node(NodeIx),
    /// It, or a folder above it, was vacated.
    Vacated,
    /// It is not among what the scope put in a folder that it made.
    NeverMade,
    Unseen,
}

#[derive(Clone, Default)]
pub struct Tree {
    pub nodes: Arena<Node>,
    pub slots: Arena<Slot>,
    /// By folder first, so that the part in use stays in the processor's cache.
    index: HashMap<Parent, HashMap<u32, SlotIx>>,
    symbols: HashMap<Rc<[u8]>, u32>,
    texts: Vec<Rc<[u8]>>,
    /// The last few folders that were looked up, latest first: events come in runs within those.
    recent: Vec<(FilesystemId, Vec<u8>, NodeIx)>,
    /// And the last slot, since a file is written right after it is opened.
    latest: Option<SlotIx>,
}

impl Tree {
    /// The slot of a name. The kernel went through its folders, so they exist.
    pub fn slot(&mut self, name: &Name) -> SlotIx {
        let root = Parent::Root(name.filesystem);
        let Some((folder, last)) = crate::paths::split(&name.path) else {
            return self.slot_in(root, ROOT);
        };
        let node = self.recent(name.filesystem, folder).unwrap_or_else(|| {
            let mut node = self.folder_in(root, ROOT);
            components(folder).for_each(|it| node = self.folder_in(Parent::Folder(node), it));
            self.recent.truncate(3);
            self.recent.insert(0, (name.filesystem, folder.to_vec(), node));
            node
        });
        self.slot_in(Parent::Folder(node), last)
    }

    fn recent(&self, filesystem: FilesystemId, folder: &[u8]) -> Option<NodeIx> {
        Some(self.recent.iter().find(|it| it.0 == filesystem && it.1 == folder)?.2)
    }

    fn folder_in(&mut self, parent: Parent, text: &[u8]) -> NodeIx {
        let slot = self.slot_in(parent, text);
        let node = self.occupant(slot);
        self.nodes[node].kind = FileType::Dir;
        node
    }

    fn slot_in(&mut self, parent: Parent, text: &[u8]) -> SlotIx {
        let is_it =
            |slot: &SlotIx| self.slots[*slot].parent == parent && self.component(*slot) == text;
        let slot = self.latest.filter(is_it).unwrap_or_else(|| self.any_slot_in(parent, text));
        *self.latest.insert(slot)
    }

    fn any_slot_in(&mut self, parent: Parent, text: &[u8]) -> SlotIx {
        let component = self.symbols.get(text).copied().unwrap_or_else(|| {
            let (symbol, text) = (self.texts.len() as u32, Rc::<[u8]>::from(text));
            self.texts.push(text.clone());
            self.symbols.insert(text, symbol);
            symbol
        });
        *self.index.entry(parent).or_default().entry(component).or_insert_with(|| {
            let (start, last, overtaken_by) = (Start::Unknown, None, None);
            self.slots.alloc(Slot { parent, component, start, last, taken: false, overtaken_by })
        })
    }

    /// The slot of `component` in a folder, if the scope has met it.
    pub fn known_slot(&self, parent: Parent, component: u32) -> Option<SlotIx> {
        self.index.get(&parent)?.get(&component).copied()
    }

    pub fn holder(&self, slot: SlotIx) -> Option<NodeIx> {
        self.slots[slot].last.filter(|_| self.slots[slot].taken)
    }

    /// The node in a slot that the kernel found taken. If the scope did not put one there, it was
    /// there before, or someone else put it there.
    pub fn occupant(&mut self, slot: SlotIx) -> NodeIx {
        self.holder(slot).unwrap_or_else(|| {
            let node = self.add(slot, false);
            self.enter(node, slot, Start::Held(node));
            node
        })
    }

    /// A node that has yet to enter `slot`.
    pub fn add(&mut self, slot: SlotIx, born: bool) -> NodeIx {
        self.nodes.alloc(Node {
            origin: slot,
            place: slot,
            live: false,
            born,
            kind: FileType::Unknown,
            body: None,
            cause: None,
            certain: true,
        })
    }

    /// Puts a node in a free slot. `start` counts only if the slot is new to the scope.
    pub fn enter(&mut self, node: NodeIx, slot: SlotIx, start: Start) {
        let it = &mut self.slots[slot];
        if it.last.is_none() {
            it.start = start;
        }
        (it.last, it.taken) = (Some(node), true);
        (self.nodes[node].place, self.nodes[node].live) = (slot, true);
    }

    pub fn leave(&mut self, node: NodeIx) {
        let it = &mut self.nodes[node];
        it.live = false;
        self.slots[it.place].taken = false;
        if it.kind == FileType::Dir {
            self.recent.clear();
        }
    }

    /// Whether the slot is in a folder that the scope made.
    pub fn is_in_new_folder(&self, slot: SlotIx) -> bool {
        matches!(self.slots[slot].parent, Parent::Folder(folder) if self.nodes[folder].born)
    }

    pub fn component(&self, slot: SlotIx) -> &[u8] {
        &self.texts[self.slots[slot].component as usize]
    }

    pub fn find(&self, name: &Name) -> Found {
        let enter = |slot| self.holder(slot);
        let near = crate::paths::split(&name.path)
            .and_then(|(folder, last)| Some((self.recent(name.filesystem, folder)?, last)));
        match near {
            Some((folder, last)) => self.descend(Parent::Folder(folder), components(last), enter),
            None => self.descend(Parent::Root(name.filesystem), from_root(name), enter),
        }
    }

    /// Like [`Tree::find`], but a vacated slot stands for the node that was last in it.
    pub fn find_last(&self, name: &Name) -> Found {
        self.descend(Parent::Root(name.filesystem), from_root(name), |slot| self.slots[slot].last)
    }

    fn descend<'a>(
        &self,
        mut parent: Parent,
        texts: impl Iterator<Item = &'a [u8]>,
        enter: impl Fn(SlotIx) -> Option<NodeIx>,
    ) -> Found {
        for text in texts {
            let slot = self.symbols.get(text).and_then(|&symbol| self.known_slot(parent, symbol));
            match (slot.map(&enter), parent) {
                (Some(Some(node)), _) => parent = Parent::Folder(node),
                (Some(None), _) => return Found::Vacated,
                (None, Parent::Folder(it)) if self.nodes[it].born => return Found::NeverMade,
                (None, _) => return Found::Unseen,
            }
        }
        if let Parent::Folder(node) = parent { Found::Node(node) } else { Found::Unseen }
    }

    /// The slot's name with its folders where they were at the start.
    pub fn name_at_start(&self, slot: SlotIx) -> Name {
        self.name(slot, |folder| folder.origin)
    }

    /// The slot's name with its folders where they are now, or last were.
    pub fn name_now(&self, slot: SlotIx) -> Name {
        self.name(slot, |folder| folder.place)
    }

    fn name(&self, slot: SlotIx, slot_of: impl Fn(&Node) -> SlotIx) -> Name {
        let up = |slot: SlotIx| match self.slots[slot].parent {
            Parent::Folder(folder) => Ok(slot_of(&self.nodes[folder])),
            Parent::Root(filesystem) => Err(filesystem),
        };
        let (mut top, mut end) = (slot, 0);
        let filesystem = loop {
            match up(top) {
                Ok(above) => (top, end) = (above, end + 1 + self.component(top).len()),
                Err(filesystem) => break filesystem,
            }
        };
        let (mut slot, mut path) = (slot, vec![b'/'; end.max(1)]);
        while let Ok(above) = up(slot) {
            let text = self.component(slot);
            path[end - text.len()..end].copy_from_slice(text);
            (slot, end) = (above, end - text.len() - 1);
        }
        Name { filesystem, path: BString::from(path), certain: true }
    }
}

fn from_root(name: &Name) -> impl Iterator<Item = &[u8]> {
    std::iter::once(ROOT).chain(components(&name.path))
}
