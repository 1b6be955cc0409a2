use super::layout::{record, variants};
use crate::facts::ProcessId;
use crate::facts::mark::{Caller, Mark, Outcome, Statement, ToolCall, Work};

record!(Mark {
    time: u64,
    sender: Option<ProcessId>,
    process: Option<ProcessId>,
    statement: Statement;
});

variants!(Statement {
    0 => Said { turn: Option<String>, text: String },
    1 => Hook { agent: String },
    2 => TurnBegan { turn: Option<String>, prompt: Option<String> },
    3 => TurnEnded { turn: Option<String> },
    4 => CallBegan(call: ToolCall),
    5 => CallEnded(call: ToolCall, outcome: Outcome),
    6 => SubagentEnded { subagent: String },
    7 => Conversation { id: String, resumed: bool },
    8 => SentBack { turn: Option<String> },
    9 => Streamed { early: u64 },
    10 => Elsewhere { work: Work, subject: String },
    11 => Touches { turn: Option<String>, call: Option<String>, paths: Vec<String> },
    12 => Starts { turn: Option<String>, call: Option<String>, argv: Vec<String> },
});

record!(ToolCall {
    turn: Option<String>,
    id: Option<String>,
    tool: Option<String>,
    work: Work,
    command: Option<String>,
    paths: Vec<String>,
    cwd: Option<String>,
    caller: Caller;
});

variants!(Work {
    0 => Any,
    1 => Shell,
    2 => Edit,
    3 => Look,
    4 => Server,
    5 => Delegate,
    6 => Other,
    7 => Shared,
} else Other);

variants!(Caller {
    0 => Agent,
    1 => Subagent(id: Option<String>),
    2 => Call(id: String),
});

record!(Outcome {
    abandoned: bool,
    exit: Option<u8>,
    subagent: Option<String>;
    denied: Option<bool>,
});
