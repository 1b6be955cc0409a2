//! Holds what the tree did to some names against what inotify heard of them.

use super::act::{Clock, Deed, Stamp};
use super::watch::Notice;
use crate::facts::ProcessId;

/// Each count is the tree's events less the notices, so that one below zero is somebody else's work.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    names: i64,
    carried: i64,
    attributes: i64,
    /// Opens for writing, less closes.
    pub opens: i64,
    /// The tree did what can change bytes.
    wrote: bool,
    /// How many of the names were written to, though not by the tree.
    pub strays: usize,
    /// The tree did what is heard as a write that no close follows.
    needs_no_close: bool,
    /// No close has followed the last write.
    pub is_unfinished: bool,
    pub is_mapped: bool,
    /// Somebody else was at work, as the counts showed when every event was in.
    pub has_had_others: bool,
    /// Something else stands against it.
    pub is_doubted: bool,
    /// Events were lost meanwhile, so that the tree's work may look like that of others.
    pub is_lost: bool,
    /// It may have changed without a notice that counts.
    pub is_stale: bool,
    /// The processes that may write again without an event, with their PIDs.
    pub writers: Vec<(ProcessId, u32)>,
    /// When the tree's last event was, its last write, and by when the last notice had come.
    pub acted: Clock,
    pub written: Clock,
    pub noticed: Clock,
}

impl Tally {
    pub fn did(&mut self, stamp: Stamp, deed: Deed) {
        self.acted = self.acted.max(stamp.time);
        self.wrote |= deed.is_heard_as_write();
        match deed {
            Deed::Opened { write, created, .. } => {
                self.opens += i64::from(write);
                self.names += i64::from(created);
            }
            Deed::Wrote { mapped } => {
                self.written = self.written.max(stamp.time);
                self.is_mapped |= mapped;
            }
            Deed::Truncated | Deed::Attributes => {
                self.needs_no_close = true;
                self.attributes += i64::from(deed == Deed::Attributes);
            }
            Deed::Made | Deed::Removed | Deed::MovedAway | Deed::MovedHere { .. } => {
                self.names += 1
            }
            Deed::Exchanged => self.names += 2,
            Deed::Carried { .. } => self.carried += 1,
            Deed::Linked => self.is_stale = true,
        }
        let writer = (stamp.process, stamp.pid);
        if matches!(deed, Deed::Opened { write: true, .. } | Deed::Wrote { .. })
            && self.writers.last() != Some(&writer)
        {
            self.writers.push(writer);
        }
    }

    pub fn hear(&mut self, notice: Notice, time: Clock) {
        self.noticed = time;
        match notice {
            Notice::Named => self.names -= 1,
            Notice::Modified => self.is_unfinished = true,
            Notice::Closed => (self.opens, self.is_unfinished) = (self.opens - 1, false),
            Notice::Attributes => self.attributes -= 1,
            Notice::Carried => self.carried -= 1,
            Notice::Listed => self.is_stale = true,
        }
    }

    pub fn add(&mut self, other: Tally) {
        self.names += other.names;
        self.carried += other.carried;
        self.attributes += other.attributes;
        self.opens += other.opens;
        self.wrote |= other.wrote;
        self.strays += other.strays;
        self.needs_no_close |= other.needs_no_close;
        // A file that is renamed while it is open is closed under its new name.
        self.is_unfinished = (self.is_unfinished || other.is_unfinished) && self.opens > 0;
        self.has_had_others |= other.has_had_others;
        self.is_mapped |= other.is_mapped;
        self.is_doubted |= other.is_doubted;
        self.is_lost |= other.is_lost;
        self.is_stale |= other.is_stale;
        self.writers.extend(other.writers);
        self.acted = self.acted.max(other.acted);
        self.written = self.written.max(other.written);
        self.noticed = self.noticed.max(other.noticed);
    }

    /// Whether somebody else was at work.
    pub fn has_others(&self) -> bool {
        let least = self.names.min(self.carried).min(self.attributes).min(self.opens);
        let is_held = self.is_unfinished && self.opens <= 0 && !self.needs_no_close;
        least < 0 || self.strays > 0 || is_held || self.has_had_others
    }

    /// Whether a process of the tree may have it open, and write again without an event.
    pub fn is_open(&self) -> bool {
        !self.writers.is_empty() && self.opens > 0
    }

    /// Whether nothing has happened to it but that the tree has opened it.
    pub fn is_blank(&self) -> bool {
        !(self.wrote || self.is_stale || self.has_others() || self.names > 0)
    }

    /// Whether the tree worked unheard, as in a folder that took the place of the watched one. Equal
    /// notices in a row are heard as one, so only the count of names must come out even.
    pub fn has_unheard(&self) -> bool {
        self.names > 0 || self.noticed == 0
    }
}
