//! What harnesses have said of whom they work for.

use bstr::BString;
use foldhash::{HashMap, HashSet};

use super::process::ProcessIx;
use super::{CallIx, TurnIx};
use crate::facts::Seq;

/// Whom a harness is working for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Party {
    pub turn: TurnIx,
    pub call: Option<CallIx>,
}

/// A child that a harness has announced.
#[derive(Debug)]
pub struct Start {
    pub seq: Seq,
    /// `None` if the harness did not know, or if the child can no longer be told from another.
    pub party: Option<Party>,
    pub argv: Vec<String>,
}

/// Whom a file was touched for from each moment on, if the harness knew.
type Touches = Vec<(Seq, Option<Party>)>;

#[derive(Debug, Default)]
pub struct Harnesses {
    pub processes: HashSet<ProcessIx>,
    /// The harness that began each of their turns.
    pub turns: HashMap<TurnIx, ProcessIx>,
    pub touches: HashMap<ProcessIx, HashMap<BString, Touches>>,
    pub starts: HashMap<ProcessIx, Vec<Start>>,
}
