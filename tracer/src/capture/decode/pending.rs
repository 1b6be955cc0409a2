//! An operation on files that is under way, and its place in the order of effects.

use turntrace_ebpf::record::{Header, kind, op};

use super::guess::Operand;
use super::operations::Sightings;
use super::order::{Order, Reservation};
use super::roles::Stamped;
use crate::facts::{
    Event, Fact, File, FileType, Loss, LossCause, Name, Operation, ProcessId, Time,
};

/// An operation that has been seen to begin.
pub struct Pending {
    pub process: ProcessId,
    op: u8,
    serial: u16,
    pub since: Time,
    pub reservation: Option<Reservation>,
    pub sightings: Sightings,
    pub too_long: bool,
    /// The operands of an io_uring request.
    pub submitted: Option<Vec<Operand>>,
    /// The name of an unlink that was handed out before its end.
    pub removed: Option<Name>,
}

impl Pending {
    pub fn new(process: ProcessId, header: &Header) -> Pending {
        Pending {
            process,
            op: header.op,
            serial: header.serial,
            since: header.time,
            reservation: None,
            sightings: Sightings::default(),
            too_long: false,
            submitted: None,
            removed: None,
        }
    }

    /// Whether a record with its token is a part of it, and not of a later operation.
    pub fn includes(&self, header: &Header, process: ProcessId) -> bool {
        match self.submitted {
            Some(_) => matches!(header.kind, kind::SIGHTING | kind::COMPLETED),
            None => {
                header.kind != kind::SUBMITTED
                    && (self.process, self.serial) == (process, header.serial)
            }
        }
    }

    /// Lets the facts behind it go first, up to one that changed a name of its own.
    pub fn give_way(&mut self, order: &mut Order) {
        if let Some(reservation) = &mut self.reservation {
            order.give_way(reservation, &self.sightings.files);
        }
    }

    /// Fills the place of an unlink that has had its effect, and is only still freeing the file.
    pub fn conclude_unlink(&mut self, order: &mut Order, is_gone: impl Fn(&Name) -> bool) {
        let Sightings { files, roles, partial, .. } = &self.sightings;
        let (Some(reservation), op::UNLINK, false, None) =
            (self.reservation, self.op, partial, &self.removed)
        else {
            return;
        };
        let victim = if *roles { files.first() } else { Stamped(files).victim(None) };
        let Some(file) = victim.filter(|file| file.inode.is_some() && file.kind != FileType::Dir)
        else {
            return;
        };
        if order.is_followed_by(reservation, &file.name) || is_gone(&file.name) {
            let operation = Operation::Unlink { file: File { unlinked: false, ..file.clone() } };
            let event = Event { time: self.since, process: self.process, operation, errno: None };
            order.fill(reservation, event, Some(files));
            (self.reservation, self.removed) = (None, Some(file.name.clone()));
        }
    }

    /// The probe counts a syscall whose end it could not report. It cannot count a request that never
    /// passed its tracepoint.
    pub fn give_up(self, order: &mut Order, time: Time) {
        self.reservation.into_iter().for_each(|reservation| order.cancel(reservation));
        if self.submitted.is_some() {
            let (from, process, cause) = (self.since, Some(self.process), LossCause::Undecoded);
            order.push(Fact::Loss(Loss { from, to: time, count: 1, process, cause }));
        }
    }
}
