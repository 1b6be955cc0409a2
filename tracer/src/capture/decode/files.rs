//! Joining the records of one operation on files: its submission, its sightings and its end.

use foldhash::HashMap;
use turntrace_ebpf::record::{Header, flag, kind, op, place, state};

use super::filesystems::Filesystems;
use super::guess::{Guesser, Operand};
use super::operations::{Ignored, Observed, Sightings};
use super::order::Order;
use super::pending::Pending;
use super::system::LiveSystem;
use super::wire::{Parts, Place};
use crate::facts::{
    Errno, Event, Fact, File, FileType, LossCause, Name, Operation, ProcessId, Time, Witness,
};
use crate::paths::{join, normalize, split, within};

const PATH_MAX: usize = 4096;

pub struct Files {
    witness: Witness,
    pub system: Box<dyn LiveSystem + Send>,
    pub filesystems: Filesystems,
    /// By token.
    pending: HashMap<u64, Pending>,
}

impl Files {
    pub fn new(
        witness: Witness,
        system: Box<dyn LiveSystem + Send>,
        filesystems: Filesystems,
    ) -> Files {
        Files { witness, system, filesystems, pending: HashMap::default() }
    }

    /// The header's time is the recording's.
    pub fn record(
        &mut self,
        order: &mut Order,
        header: &Header,
        process: ProcessId,
        mut parts: Parts,
    ) -> Option<()> {
        let mut pending = match self.pending.remove(&header.token) {
            Some(pending) if pending.includes(header, process) => pending,
            stale => {
                stale.into_iter().for_each(|stale| stale.give_up(order, header.time));
                Pending::new(process, header)
            }
        };
        let places: Vec<_> = std::iter::from_fn(|| parts.place()).collect();
        match header.kind {
            kind::SIGHTING => {
                pending.reservation.get_or_insert_with(|| order.reserve(header.time));
                self.sight(header, &places, &mut pending);
            }
            kind::SUBMITTED => {
                pending.submitted = Some(self.operands(header, &places, &mut pending))
            }
            kind::DONE | kind::COMPLETED => {
                self.conclude(order, header, &places, pending);
                return Some(());
            }
            _ => return None,
        }
        self.pending.insert(header.token, pending);
        Some(())
    }

    /// Has the operations that began before `time` give way.
    pub fn give_way(&mut self, order: &mut Order, time: Time) {
        let mut old: Vec<_> = self.pending.values_mut().filter(|it| it.since < time).collect();
        // None passes another, so the last goes first.
        old.sort_by_key(|it| std::cmp::Reverse(it.reservation));
        old.into_iter().for_each(|it| it.give_way(order));
    }

    /// Concludes the unlinks that are known to have had their effect.
    pub fn conclude_unlinks(&mut self, order: &mut Order) {
        let is_gone = |name: &Name| {
            let path = self.filesystems.own_path(name.filesystem, &name.path);
            // Elsewhere the question could wait for the unlink itself.
            self.filesystems.stamps_exactly(name.filesystem)
                && path.is_some_and(|path| {
                    split(&path).is_some_and(|(folder, _)| self.system.exists(&join(folder, b".")))
                        && !self.system.exists(&path)
                })
        };
        self.pending.values_mut().for_each(|it| it.conclude_unlink(order, is_gone));
    }

    /// Stops waiting for the operations of one process, or of all.
    pub fn abandon(&mut self, order: &mut Order, process: Option<ProcessId>, time: Time) {
        let is_theirs = |_: &u64, pending: &mut Pending| {
            process.is_none_or(|process| pending.process == process)
        };
        for (_, pending) in self.pending.extract_if(is_theirs).collect::<Vec<_>>() {
            pending.give_up(order, time);
        }
    }

    /// The recording ends. An operation that is still under way may or may not have its effect.
    pub fn finish(&mut self, order: &mut Order, time: Time) {
        let unfinished = self
            .pending
            .values()
            .filter(|it| it.sightings.fired && it.submitted.is_none() && it.removed.is_none());
        unfinished.for_each(|it| order.lose(Some(it.process), time, LossCause::Undecoded));
        self.abandon(order, None, time);
    }

    fn file(&mut self, place: &Place, view: u64, pending: &mut Pending) -> Option<File> {
        if place.is(place::TOO_LONG) || place.visible_length() > PATH_MAX {
            pending.too_long = true;
            return None;
        }
        let name = self.filesystems.name(place, view, &*self.system)?;
        Some(File {
            name,
            kind: place.kind(),
            inode: place.inode(),
            unlinked: place.is(place::UNLINKED),
        })
    }

    fn sight(&mut self, header: &Header, places: &[Place], pending: &mut Pending) {
        let Some(depth) = places.first().map(|place| place.raw.depth) else { return };
        let roles = header.state & state::ROLES != 0;
        let seen = &mut pending.sightings;
        // The hooks on inodes run again for the layers below. Those on paths only for a retry.
        if seen.fired && (depth < seen.depth || (roles && header.op > op::LAST_NAMING)) {
            return;
        }
        if !seen.fired || depth > seen.depth || roles {
            *seen = Sightings { roles, depth, fired: true, ..Sightings::default() };
            pending.too_long = false;
        }
        pending.sightings.partial |= header.state & state::DROPPED != 0;
        // What follows a stamped folder are those of its children that the operation holds.
        let is_folder = !roles && places[0].kind() == FileType::Dir;
        for place in places {
            let Some(mut file) = self.file(place, header.view, pending) else {
                pending.sightings.partial = true;
                continue;
            };
            if is_folder && file.inode.is_none() {
                pending.sightings.free.push(file.name);
                continue;
            }
            // Some filesystems count a name off before they stamp its inode.
            if let Some(inode) = file.inode.as_mut().filter(|_| !roles && !is_folder) {
                let counted_off =
                    matches!(self.filesystems.kind(file.name.filesystem), "ext4" | "overlay");
                inode.linked |= counted_off && header.op == op::UNLINK && place.raw.links > 0;
            }
            pending.sightings.files.push(file);
        }
    }

    fn operands(
        &mut self,
        header: &Header,
        places: &[Place],
        pending: &mut Pending,
    ) -> Vec<Operand> {
        let operand = |place: &Place| {
            let base = self.file(place, header.view, pending);
            let mut text = place.text();
            let visible = (!text.is_empty() && base.is_some()).then(|| place.visible()).flatten();
            if header.op == op::BIND {
                // The address need not end in a NUL. Its length counts two bytes for its family.
                text = &text[..text.len().min((header.flags as usize).saturating_sub(2))];
            }
            Operand { base, visible, text: text.into() }
        };
        places.iter().map(operand).collect()
    }

    fn conclude(
        &mut self,
        order: &mut Order,
        header: &Header,
        places: &[Place],
        mut pending: Pending,
    ) {
        let mut header = *header;
        let operands = match pending.submitted.take() {
            Some(operands) if places.is_empty() => {
                // These strings were read from the kernel's own copy.
                header.state &= !state::SHARED;
                operands
            }
            _ => self.operands(&header, places, &mut pending),
        };
        let errno = (header.result < 0).then(|| Errno(header.result.unsigned_abs() as u16));
        let mut operation = self.operation(&header, places, &operands, &mut pending);
        if let Some(removed) = &pending.removed {
            match (&operation, errno) {
                (Some(Ok(Operation::Unlink { file })), None) if file.name == *removed => {
                    operation = Some(Err(Ignored))
                }
                // What was handed out is not what happened.
                _ => order.lose(Some(pending.process), pending.since, LossCause::Undecoded),
            }
        }
        let operation = match operation {
            Some(Ok(operation)) => operation,
            unnamed => {
                pending.reservation.into_iter().for_each(|reservation| order.cancel(reservation));
                if unnamed.is_none() && errno.is_none() && header.op != op::CHDIR {
                    let cause = if pending.too_long {
                        LossCause::NameTooLong
                    } else {
                        LossCause::Undecoded
                    };
                    order.lose(Some(pending.process), header.time, cause);
                }
                return;
            }
        };
        let whiteout = operation
            .file()
            .filter(|_| header.op == op::RENAME && header.flags & flag::RENAME_WHITEOUT != 0);
        let whiteout =
            whiteout.map(|file| File { kind: FileType::Other, inode: None, ..file.clone() });
        let event = Event { time: header.time, process: pending.process, operation, errno };
        match pending.reservation {
            Some(reservation) => {
                let Sightings { fired, files, .. } = &pending.sightings;
                order.fill(reservation, event, fired.then_some(files));
            }
            None => order.push(Fact::Event(event)),
        }
        if let (Some(file), None) = (whiteout, errno) {
            order.event(header.time, pending.process, Operation::Mknod { file });
        }
    }

    /// `None` when it is not known which file was touched.
    fn operation(
        &self,
        header: &Header,
        places: &[Place],
        operands: &[Operand],
        pending: &mut Pending,
    ) -> Option<Result<Operation, Ignored>> {
        if header.op == op::EXEC {
            let text = places.first()?.whole_text();
            let folder = operands.first()?.visible.as_ref().filter(|_| !text.starts_with(b"/"));
            let program = folder.map_or(text.into(), |folder| normalize(folder, text));
            let program = crate::redact::bytes(&program).into_owned().into();
            return Some(Ok(Operation::FailedExec { program }));
        }
        let is_pipe_or_memory = places.first().is_some_and(|place| place.is(place::INTERNAL));
        let opened_no_file = header.op == op::OPEN && header.result >= 0 && places.is_empty();
        if is_pipe_or_memory || opened_no_file {
            return Some(Err(Ignored));
        }
        let guesser =
            Guesser { filesystems: &self.filesystems, system: &*self.system, view: header.view };
        let observed = Observed {
            header,
            operands,
            sightings: &pending.sightings,
            witness: self.witness,
            guesser,
        };
        let Ok(operation) = observed.operation()? else { return Some(Err(Ignored)) };
        let Some(name) = operation.file().map(|file| &file.name) else {
            return Some(Ok(operation));
        };
        // A name that we put together must be no longer than one that the kernel gives.
        let shown = |name: &Name| self.filesystems.own_path(name.filesystem, &name.path);
        let too_long = |name: &Name| {
            name.path.len() > PATH_MAX / 2
                && shown(name).map_or(name.path.len(), |path| path.len()) > PATH_MAX
        };
        if too_long(name) || operation.destination().is_some_and(too_long) {
            pending.too_long = true;
            return None;
        }
        let is_device = || {
            shown(name).is_some_and(|path| {
                within(&path, b"/dev").is_some_and(|it| !it.starts_with(b"shm"))
            })
        };
        let is_file =
            self.filesystems.is_storage(name.filesystem) && !(header.result < 0 && is_device());
        Some(if is_file { Ok(operation) } else { Err(Ignored) })
    }
}
