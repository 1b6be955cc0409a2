//! Compares the tree at the end of a scope with the tree at its start.

use foldhash::{HashMap, HashSet};
use la_arena::{Arena, ArenaMap};

use super::tree::{Body, Node, NodeIx, Parent, SlotIx, Start, Touch, Tree};
use crate::facts::{FileType, Name};
use crate::receipt::names::same;
use crate::receipt::{Cause, Change, Effect};

pub fn changes(tree: &Tree, bodies: &Arena<Body>, with_transient: bool) -> Vec<Change> {
    let mut ending = Ending {
        tree,
        bodies,
        was: ArenaMap::new(),
        accounted: HashSet::default(),
        relinked: HashMap::default(),
    };
    ending.follow_links();
    ending.find_heirs();
    let mut changes = Vec::new();
    for (node, it) in tree.nodes.iter() {
        changes.extend(if it.live { ending.survivor(node) } else { ending.deleted(node) });
    }
    changes.extend(tree.slots.iter().filter_map(|(slot, _)| ending.passing(slot, with_transient)));
    changes.sort_unstable_by(|a, b| order(a).cmp(&order(b)));
    // Folders that took one name in turn can each have had a file of one name.
    changes.dedup_by(|b, a| same(&a.name, &b.name) && (a.effect == b.effect || !b.is_lasting()));
    changes
}

fn order(change: &Change) -> impl Ord {
    (change.name.filesystem, &change.name.path, change.effect, change.cause.seq)
}

struct Ending<'a> {
    tree: &'a Tree,
    bodies: &'a Arena<Body>,
    /// For each live node, once known, what its name held at the start.
    was: ArenaMap<NodeIx, Start>,
    /// Removed nodes that another node's change tells of.
    accounted: HashSet<NodeIx>,
    /// New hard links, each with the removed name of the same file that it stands for.
    relinked: HashMap<NodeIx, NodeIx>,
}

impl Ending<'_> {
    /// A link and an unlink of the old name are a rename in effect.
    fn follow_links(&mut self) {
        let tree = self.tree;
        let shared = |node: &Node| {
            node.body.filter(|&body| self.bodies[body].linked && node.kind != FileType::Dir)
        };
        let mut links = HashMap::<_, Vec<NodeIx>>::default();
        for (index, node) in tree.nodes.iter().filter(|(_, it)| it.live && it.born) {
            if let Some(body) = shared(node) {
                links.entry(body).or_default().push(index);
            }
        }
        let removed = || tree.nodes.iter().filter(|(_, it)| !it.live && !it.born);
        let mut pairs = Vec::new();
        let mut paired = HashSet::default();
        for (old, node) in removed() {
            if let Some(new) = tree.holder(node.origin)
                && shared(node).is_some()
                && tree.nodes[new].born
                && tree.nodes[new].body == node.body
                && paired.insert(new)
            {
                pairs.push((new, old));
            }
        }
        // If another file took the old name, the link is a backup and the name was rewritten.
        for (old, node) in removed().filter(|(_, it)| tree.holder(it.origin).is_none()) {
            let Some(links) = shared(node).and_then(|body| links.get_mut(&body)) else { continue };
            let new = std::iter::from_fn(|| links.pop()).find(|&new| paired.insert(new));
            pairs.extend(new.map(|new| (new, old)));
        }
        for (new, old) in pairs {
            self.relinked.insert(new, old);
            self.accounted.insert(old);
        }
    }

    /// Finds what each live node's name held at the start, folders first: a new folder in the place
    /// of a removed one counts as the same folder.
    fn find_heirs(&mut self) {
        let tree = self.tree;
        let relinked: HashSet<_> = self.relinked.values().copied().collect();
        let mut pending = Vec::new();
        for (node, _) in tree.nodes.iter().filter(|(_, it)| it.live) {
            let mut next = Parent::Folder(node);
            while let Parent::Folder(node) = next
                && !self.was.contains_idx(node)
            {
                pending.push(node);
                next = tree.slots[tree.nodes[node].place].parent;
            }
            while let Some(node) = pending.pop() {
                let was = match self.start_of(tree.nodes[node].place) {
                    Start::Held(old) if old == self.original(node) => Start::Held(old),
                    Start::Held(old) if tree.nodes[old].live || relinked.contains(&old) => {
                        Start::Free
                    }
                    start => start,
                };
                if let Start::Held(old) = was
                    && old != node
                    && tree.nodes[node].live
                {
                    self.accounted.insert(old);
                }
                self.was.insert(node, was);
            }
        }
    }

    fn original(&self, node: NodeIx) -> NodeIx {
        self.relinked.get(&node).copied().unwrap_or(node)
    }

    /// The slot that stood for this one at the start, if its folder has been replaced since.
    fn counterpart(&self, slot: SlotIx) -> Option<SlotIx> {
        let it = &self.tree.slots[slot];
        let Parent::Folder(folder) = it.parent else { return None };
        match self.was.get(folder).copied() {
            Some(Start::Held(old)) if self.tree.nodes[folder].born => {
                self.tree.known_slot(Parent::Folder(old), it.component)
            }
            _ => None,
        }
    }

    fn start_of(&self, slot: SlotIx) -> Start {
        self.tree.slots[self.counterpart(slot).unwrap_or(slot)].start
    }

    fn survivor(&self, index: NodeIx) -> Option<Change> {
        let tree = self.tree;
        let (node, original) = (&tree.nodes[index], &tree.nodes[self.original(index)]);
        let was = *self.was.get(index)?;
        let body = node.body.map(|body| &self.bodies[body]);
        let written = body.and_then(|body| body.written.as_ref());
        let mut certain = node.certain && original.certain;
        let replaced = match was {
            Start::Held(old) => {
                certain &= tree.nodes[old].certain;
                Some(true)
            }
            Start::Free => Some(false),
            Start::Unknown => None,
        };
        let change = |effect, cause: &Cause, certain| {
            change(effect, tree.name_now(node.place), node, cause, certain)
        };
        if original.born {
            let effect = match replaced {
                Some(true) => Effect::Modified,
                Some(false) => Effect::Created,
                None => Effect::Written,
            };
            return Some(Change { replaced, ..change(effect, node.cause.as_ref()?, certain) });
        }
        if original.origin != node.place && was != Start::Held(self.original(index)) {
            certain &= written.is_none_or(|touch| touch.certain);
            return Some(Change {
                from: Some(tree.name_at_start(original.origin)),
                replaced,
                modified: written.is_some(),
                ..change(Effect::Renamed, node.cause.as_ref()?, certain)
            });
        }
        let touched =
            |effect, touch: &Touch| change(effect, &touch.cause, touch.certain && certain);
        // Someone else put this file where the scope had removed one.
        let replaced = Some(replaced == Some(true) && was != Start::Held(self.original(index)));
        match (written, body?.attributes.as_ref()) {
            (Some(touch), _) => Some(Change { replaced, ..touched(Effect::Modified, touch) }),
            (None, touch) => Some(touched(Effect::Metadata, touch?)),
        }
    }

    fn deleted(&self, index: NodeIx) -> Option<Change> {
        let node = &self.tree.nodes[index];
        if node.born || self.is_told(index) {
            return None;
        }
        let name = self.tree.name_at_start(node.origin);
        Some(change(Effect::Deleted, name, node, node.cause.as_ref()?, node.certain))
    }

    /// A file that someone else put in a removed one's place does not undo the scope's delete.
    fn is_told(&self, removed: NodeIx) -> bool {
        let tree = self.tree;
        let origin = tree.nodes[removed].origin;
        let is_foreign = |heir: &Node| {
            let unwritten = heir.body.is_none_or(|body| self.bodies[body].written.is_none());
            !heir.born && heir.origin == origin && unwritten
        };
        self.accounted.contains(&removed)
            && !tree.holder(origin).is_some_and(|it| is_foreign(&tree.nodes[it]))
    }

    /// A name that was taken for a while.
    fn passing(&self, index: SlotIx, with_transient: bool) -> Option<Change> {
        let slot = &self.tree.slots[index];
        let node = &self.tree.nodes[slot.last.filter(|_| !slot.taken)?];
        let cause = node.cause.as_ref()?;
        match self.start_of(index) {
            Start::Free if node.born && with_transient => {
                let name = self.tree.name_now(index);
                Some(change(Effect::Transient, name, node, cause, node.certain))
            }
            // A rename onto it may have replaced a file.
            Start::Unknown => {
                Some(change(Effect::Deleted, self.tree.name_at_start(index), node, cause, false))
            }
            Start::Free | Start::Held(_) => None,
        }
    }
}

fn change(effect: Effect, name: Name, node: &Node, cause: &Cause, certain: bool) -> Change {
    let (kind, cause) = (node.kind, cause.clone());
    Change {
        effect,
        name,
        from: None,
        kind,
        replaced: Some(false),
        modified: false,
        certain,
        cause,
        comparison: None,
    }
}
