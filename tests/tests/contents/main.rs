//! What changed in a file, and taking it back.

mod diff;
mod shown;
mod undo;
mod undo_faults;
mod undo_random;
mod undo_rig;
mod verdicts;
