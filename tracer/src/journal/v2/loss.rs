use super::layout::{record, variants};
use crate::facts::{Loss, LossCause, ProcessId};

record!(Loss { from: u64, to: u64, count: u64, process: Option<ProcessId>, cause: LossCause });

variants!(LossCause {
    0 => RingFull,
    1 => MapFull,
    2 => ProgramSkipped,
    3 => NameTooLong,
    4 => Undecoded,
    5 => JournalFull,
    6 => Detached,
    7 => NewerRelease,
} else NewerRelease);
