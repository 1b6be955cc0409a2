//! Net effects: from the events of one scope to its changes.
//!
//! The scope may share the disk with others, so an event can always contradict what the earlier
//! ones left. The kernel is then right, and someone else did the rest.

mod settle;
#[cfg(test)]
mod tests;
mod tree;

use std::sync::Arc;

use foldhash::HashMap;
use la_arena::Arena;

use super::names::below;
use super::versions::{Edit, Share, Versions};
use super::{Change, Placed};
use crate::facts::{File, FileType, Name, Operation, Target, Witness};
use tree::{Body, BodyIx, Found, Identity, NodeIx, SlotIx, Start, Touch, Tree};

/// Takes the events of a scope, in order.
#[derive(Clone)]
pub struct NetEffects {
    witness: Witness,
    tree: Tree,
    bodies: Arena<Body>,
    /// Those whose file came and went, and which can be used again.
    spare: Vec<BodyIx>,
    inodes: HashMap<Identity, BodyIx>,
    share: Share,
}

/// Whether a name is taken at the end of the scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Present,
    Absent,
    /// The scope's events do not say.
    Unseen,
}

impl NetEffects {
    pub fn new(witness: Witness) -> NetEffects {
        NetEffects {
            witness,
            tree: Tree::default(),
            bodies: Arena::new(),
            spare: Vec::new(),
            inodes: HashMap::default(),
            share: Share::default(),
        }
    }

    /// Has the changes say what became of the files' bytes. It comes before the first event.
    pub fn comparing(self, versions: &Arc<Versions>) -> NetEffects {
        NetEffects { share: Share::new(versions), ..self }
    }

    pub fn push(&mut self, placed: &Placed) {
        use Operation::*;
        if placed.event.errno.is_some() {
            return;
        }
        self.share.push(placed);
        match &placed.event.operation {
            Open { file, created: true, .. } => self.create(file, placed),
            Open { file, truncated: true, .. } | Truncate { file } => {
                self.touch(file, true, placed, |body| &mut body.written);
            }
            Open { file, write: true, .. } => _ = self.body_of(file),
            Write { file, mapped } => self.touch(file, !mapped, placed, |body| &mut body.written),
            Chmod { file } | Chown { file } | Utime { file } | Xattr { file } => {
                self.touch(file, true, placed, |body| &mut body.attributes);
            }
            Mkdir { file } => self.make(file, FileType::Dir, placed),
            Symlink { file, .. } => self.make(file, FileType::Symlink, placed),
            Mknod { file } => self.make(file, file.kind, placed),
            Unlink { file } => self.unlink(file, file.kind, placed),
            Rmdir { file } => self.unlink(file, FileType::Dir, placed),
            Rename { from, to, target } => self.rename(from, to, target, placed),
            Link { from, to } => self.link(from, to, placed),
            Open { .. } | Start(_) | Exec(_) | FailedExec { .. } | UnseenExec | Exit(_) => {}
            Chdir { .. } | OutputClosed | MissingArgument { .. } => {}
            Connect(_) | Listen(_) | Unlisten { .. } | Signal(_) => {}
        }
    }

    /// The changes so far, in the order of their names.
    pub fn changes(&self) -> Vec<Change> {
        self.settled(true)
    }

    /// The same without those that did not last.
    pub fn lasting_changes(&self) -> Vec<Change> {
        self.settled(false)
    }

    fn settled(&self, with_transient: bool) -> Vec<Change> {
        let mut changes = settle::changes(&self.tree, &self.bodies, with_transient);
        self.share.compare(&mut changes);
        changes
    }

    /// See [`Share::edits`].
    pub fn edits(&self) -> Vec<(Name, Vec<Edit>)> {
        self.share.edits()
    }

    /// See [`Share::pieces`].
    pub fn pieces(&self) -> Vec<(Name, Vec<Edit>)> {
        self.share.pieces()
    }

    pub fn presence(&self, name: &Name) -> Presence {
        match self.tree.find(name) {
            Found::Node(_) => Presence::Present,
            Found::Vacated | Found::NeverMade => Presence::Absent,
            Found::Unseen => Presence::Unseen,
        }
    }

    /// Where the file that last had `name` is now. `None` if it was removed, or was never met.
    pub fn whereabouts(&self, name: &Name) -> Option<Name> {
        let Found::Node(node) = self.tree.find_last(name) else { return None };
        let node = &self.tree.nodes[node];
        node.live.then(|| self.tree.name_now(node.place))
    }

    fn create(&mut self, file: &File, placed: &Placed) {
        if let Some(node) = self.met_before_its_birth(file) {
            let it = &mut self.tree.nodes[node];
            it.born = true;
            it.cause.get_or_insert_with(|| placed.cause());
            let origin = &mut self.tree.slots[it.origin];
            if origin.start == Start::Held(node) {
                origin.start = Start::Free;
            }
        } else if file.unlinked {
            self.new_body(file, None);
        } else {
            self.make(file, file.kind, placed);
        }
    }

    /// An open is stamped when it returns, by when another process may have used the new file.
    fn met_before_its_birth(&self, file: &File) -> Option<NodeIx> {
        let node = self.bodies[self.known_body(file)?].first?;
        let it = &self.tree.nodes[node];
        // Without a generation, a new file can have the identity of one that was just removed.
        let has_the_name = || {
            let last = crate::paths::split(&file.name.path).map(|(_, last)| last);
            it.live != file.unlinked && last == Some(self.tree.component(it.place))
        };
        (!it.born && (file.inode?.generation != 0 || has_the_name())).then_some(node)
    }

    fn make(&mut self, file: &File, kind: FileType, placed: &Placed) {
        let node = self.bear(&file.name, kind, placed);
        if file.inode.is_some() {
            self.new_body(file, Some(node));
        }
    }

    fn link(&mut self, from: &File, to: &Name, placed: &Placed) {
        let body = self.body_of(from);
        let node = self.bear(to, from.kind, placed);
        self.tree.nodes[node].body = Some(body);
        let body = &mut self.bodies[body];
        (body.linked, body.dead) = (true, false);
    }

    /// Gives a new node a name that the kernel found free.
    fn bear(&mut self, name: &Name, kind: FileType, placed: &Placed) -> NodeIx {
        let slot = self.tree.slot(name);
        if self.evict(slot, placed) && self.witness == Witness::None {
            self.tree.slots[slot].overtaken_by = Some(placed.event.process);
        }
        let node = self.tree.add(slot, true);
        self.tree.enter(node, slot, Start::Free);
        self.tree.nodes[node].kind = kind;
        self.stamp(node, name.certain, placed);
        node
    }

    fn unlink(&mut self, file: &File, kind: FileType, placed: &Placed) {
        let slot = self.tree.slot(&file.name);
        let overtaken_by = self.tree.slots[slot].overtaken_by.take();
        if let Some(successor) = self.tree.holder(slot)
            && overtaken_by.is_some_and(|creator| creator != placed.event.process)
        {
            // It most likely removed the file before this one, and was slow to return.
            self.tree.nodes[successor].certain = false;
            return;
        }
        let node = self.meet(slot, file);
        if kind != FileType::Unknown {
            self.tree.nodes[node].kind = kind;
        }
        self.remove(node, file, placed);
    }

    fn rename(&mut self, from: &File, to: &Name, target: &Target, placed: &Placed) {
        let nested = below(to, &from.name).or(below(&from.name, to));
        if nested.is_some_and(<[u8]>::is_empty) || *target == Target::Same {
            return;
        }
        if nested.is_some() {
            // The kernel refuses that, so a name is misread: the file left for we know not where.
            let name = Name { certain: false, ..from.name.clone() };
            return self.unlink(&File { name, ..from.clone() }, from.kind, placed);
        }
        let certain = from.name.certain && to.certain;
        let source = self.tree.slot(&from.name);
        let node = self.meet(source, from);
        let slot = self.tree.slot(to);
        let mut start = Start::Free;
        let mut exchanged = None;
        match target {
            Target::Replaced(file) => {
                let victim = self.meet(slot, file);
                self.remove(victim, file, placed);
            }
            Target::Exchanged(file) => exchanged = Some(self.meet(slot, file)),
            Target::Unknown => {
                let body = self.tree.nodes[node].body;
                let holder = self.tree.holder(slot).map(|holder| &self.tree.nodes[holder]);
                if body.is_some() && holder.is_some_and(|holder| holder.body == body) {
                    return;
                }
                self.evict(slot, placed);
                if !self.tree.is_in_new_folder(slot) {
                    start = Start::Unknown;
                }
            }
            Target::Free | Target::Same => _ = self.evict(slot, placed),
        }
        self.tree.leave(node);
        if let Some(other) = exchanged {
            self.tree.leave(other);
            self.tree.enter(other, source, start);
            self.stamp(other, certain, placed);
        }
        self.tree.enter(node, slot, start);
        self.stamp(node, certain, placed);
    }

    /// Empties a slot that is about to be taken, and says whether there was anything in it.
    fn evict(&mut self, slot: SlotIx, placed: &Placed) -> bool {
        let Some(node) = self.tree.holder(slot) else { return false };
        self.tree.leave(node);
        self.stamp(node, true, placed);
        true
    }

    fn remove(&mut self, node: NodeIx, file: &File, placed: &Placed) {
        self.tree.leave(node);
        self.stamp(node, file.name.certain, placed);
        if let (Some(body), Some(inode)) = (self.tree.nodes[node].body, file.inode) {
            let (it, node_is_new) = (&mut self.bodies[body], self.tree.nodes[node].born);
            it.dead = !inode.linked;
            // Nothing can lead to it again, and a build leaves millions of these.
            if node_is_new && it.dead && !it.linked && it.first == Some(node) {
                let identity = it.identity.filter(|it| self.inodes.get(it) == Some(&body));
                identity.inspect(|it| _ = self.inodes.remove(it));
                self.tree.nodes[node].body = None;
                self.spare.push(body);
            }
        }
    }

    fn stamp(&mut self, node: NodeIx, certain: bool, placed: &Placed) {
        let node = &mut self.tree.nodes[node];
        node.cause = Some(placed.cause());
        node.certain &= certain;
    }

    /// Keeps the first touch, unless a later one is surer.
    fn touch(
        &mut self,
        file: &File,
        happened: bool,
        placed: &Placed,
        aspect: impl Fn(&mut Body) -> &mut Option<Touch>,
    ) {
        let certain = happened && file.name.certain;
        let body = self.body_of(file);
        let touch = aspect(&mut self.bodies[body]);
        if touch.as_ref().is_none_or(|earlier| certain && !earlier.certain) {
            *touch = Some(Touch { cause: placed.cause(), certain });
        }
    }

    /// The body of a file that was used, and not named anew.
    fn body_of(&mut self, file: &File) -> BodyIx {
        let known = self.known_body(file);
        if file.unlinked {
            return known.unwrap_or_else(|| self.new_body(file, None));
        }
        // A rename is stamped before it takes effect, so a write may follow it under the old name.
        if let Some(body) = known.filter(|&body| !self.bodies[body].dead)
            && self.tree.find(&file.name) == Found::Vacated
            && file.inode.is_some_and(|inode| !inode.linked)
        {
            return body;
        }
        let slot = self.tree.slot(&file.name);
        let node = self.meet(slot, file);
        self.tree.nodes[node].body.unwrap_or_else(|| self.new_body(file, Some(node)))
    }

    /// The node in `slot`, with what the kernel showed of it.
    fn meet(&mut self, slot: SlotIx, file: &File) -> NodeIx {
        let node = self.tree.occupant(slot);
        let it = &mut self.tree.nodes[node];
        // A node that has been a folder stays one, or the cache of folders could miss its removal.
        if file.kind != FileType::Unknown && it.kind != FileType::Dir {
            it.kind = file.kind;
        }
        let (Some(identity), Some(inode)) = (identity(file), file.inode) else { return node };
        let (own, born) = (it.body, it.born);
        let shared = self.known_body(file).filter(|&body| {
            let body = &self.bodies[body];
            !born && !body.dead && (inode.linked || body.linked)
        });
        let body = match (own, shared) {
            (Some(own), Some(shared)) if self.bodies[own].identity.is_none() => {
                let Body { written, attributes, .. } = std::mem::take(&mut self.bodies[own]);
                let it = &mut self.bodies[shared];
                it.written = it.written.take().or(written);
                it.attributes = it.attributes.take().or(attributes);
                shared
            }
            (Some(body), _) | (None, Some(body)) => body,
            (None, None) => self.new_body(file, Some(node)),
        };
        self.tree.nodes[node].body = Some(body);
        self.bodies[body].linked |= inode.linked;
        if self.bodies[body].identity.replace(identity) != Some(identity) {
            self.inodes.insert(identity, body);
        }
        node
    }

    fn known_body(&self, file: &File) -> Option<BodyIx> {
        self.inodes.get(&identity(file)?).copied()
    }

    fn new_body(&mut self, file: &File, node: Option<NodeIx>) -> BodyIx {
        let (identity, linked) = (identity(file), file.inode.is_some_and(|inode| inode.linked));
        let body = self.spare.pop().unwrap_or_else(|| self.bodies.alloc(Body::default()));
        self.bodies[body] = Body { identity, first: node, linked, ..Body::default() };
        self.inodes.extend(identity.map(|identity| (identity, body)));
        if let Some(node) = node {
            self.tree.nodes[node].body = Some(body);
        }
        body
    }
}

fn identity(file: &File) -> Option<Identity> {
    let inode = file.inode?;
    Some((file.name.filesystem, inode.number, inode.generation, inode.volume))
}
