//! Turns, calls and commands, and whose an event is.

use bstr::BString;

use crate::facts::mark::Work;
use crate::facts::{ExitStatus, Name, ProcessId, Seq, Time};

/// An index into `Timeline::turns`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TurnIx(pub usize);

/// An index into `Timeline::calls`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallIx(pub usize);

#[derive(Debug)]
pub struct Turn {
    pub id: String,
    pub prompt: Option<String>,
    pub conversation: Option<String>,
    pub said: Option<String>,
    /// The number of the mark with those words.
    pub said_at: Option<Seq>,
    /// The answers that `--feedback` sent back, in order.
    pub said_before: Vec<String>,
    pub started: Time,
    pub ended: Option<Time>,
    /// Nested calls too.
    pub calls: Vec<CallIx>,
    /// Every event of the turn is numbered within this, late ones too.
    pub span: std::ops::RangeInclusive<Seq>,
    pub missing: Missing,
    /// Its processes that were alive when it ended.
    pub survivors: Vec<ProcessId>,
}

#[derive(Debug)]
pub struct Call {
    pub id: String,
    pub turn: TurnIx,
    /// The call that this one ran inside, which comes before it and may be in another turn. Nothing
    /// leaves its call, so an ID that is named inside two unrelated calls gives a call in each.
    pub parent: Option<CallIx>,
    pub tool: Option<String>,
    pub command: Option<String>,
    /// Where it started: by the kernel, or for a call with no process, by the agent's word.
    pub cwd: Option<Folder>,
    /// No event of it is numbered lower.
    pub first: Seq,
    pub started: Time,
    pub ended: Option<Time>,
    /// When the last of its processes, or of a nested call's, ended. `None` while one is alive.
    pub quiet: Option<Time>,
    /// Its first process, such as the shell, and how that ended.
    pub process: Option<ProcessId>,
    pub exit: Option<ExitStatus>,
    /// Indexes into `Timeline::commands`, without those of nested calls.
    pub commands: Vec<usize>,
    /// Counts the losses of nested calls too.
    pub missing: Missing,
    /// The agent's permissions or a hook refused it.
    pub denied: bool,
}

impl Call {
    /// Whether its tool is one with which the agent itself gets a page.
    pub fn fetches(&self) -> bool {
        let tool = self.tool.as_deref().unwrap_or_default().to_lowercase();
        matches!(tool.as_str(), "webfetch" | "web_fetch" | "fetch")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Folder {
    Seen(Name),
    Told(BString),
}

/// One program that a process ran.
#[derive(Debug)]
pub struct Command {
    pub seq: Seq,
    pub time: Time,
    pub process: ProcessId,
    pub exec: Box<crate::facts::Exec>,
    /// How its process ended, also when that ran another program in between.
    pub exit: Option<ExitStatus>,
    pub owner: Owner,
}

/// Work that the agent had done outside the recorded tree, as by its editor.
#[derive(Debug)]
pub struct Elsewhere {
    pub time: Time,
    pub work: Work,
    /// A file's path, or a command.
    pub subject: String,
}

impl Elsewhere {
    /// Whether it may have done anything, and not only read or write its file.
    pub fn is_command(&self) -> bool {
        !matches!(self.work, Work::Look | Work::Edit)
    }
}

/// What a scope may lack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Missing {
    /// How many events that may be the scope's were lost.
    pub lost: u64,
    /// Whether a stretch of it was not recorded at all.
    pub gap: bool,
}

impl Missing {
    pub fn is_complete(self) -> bool {
        self == Missing::default()
    }
}

/// How an event was tied to its call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Basis {
    Env,
    Pid,
    Command,
    Path,
    Window,
    Inferred,
    Ambiguous,
}

/// Whose an event is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Owner {
    pub turn: Option<TurnIx>,
    /// The innermost call. The event also counts for that call's ancestors, and for their turns.
    /// `None` for an ambiguous event, which is shown under no call.
    pub call: Option<CallIx>,
    /// `None` when it is known to belong to no call.
    pub basis: Option<Basis>,
    /// With [`Basis::Ambiguous`], the calls that it may belong to.
    pub candidates: Vec<CallIx>,
    /// It happened after its call ended.
    pub late: bool,
    /// It belongs to no call, and is the agent's own housekeeping: its logs, settings and placeholders.
    pub housekeeping: bool,
    /// It fills a new work tree, or removes one, and is no edit.
    pub checkout: bool,
}
