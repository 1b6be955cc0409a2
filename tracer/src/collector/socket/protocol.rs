//! What is said over a collector's socket: one line of JSON each way.
//!
//! The two ends may be of different releases. So a line of version 1, which had no number, stays
//! valid, unknown fields are ignored, and a reply has only a form that the request's version knows.

use bstr::BString;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::facts::mark::Statement;

pub const VERSION: u32 = 2;

/// The longest request that a collector reads.
pub const REQUEST_LIMIT: usize = 4 << 20;

/// How every release's refusal of a line that it cannot read begins.
pub const MALFORMED: &str = "the request is malformed";

#[derive(Debug)]
pub enum Request {
    /// Store every event up to now.
    Flush,
    /// Store these after every event up to now, and before any that follows the reply.
    Mark { statements: Vec<Statement>, pid: Option<u32> },
    /// Say where the recording is, if the caller is one of its processes.
    Locate,
    /// Put a hook's lines into the log, if there is one.
    Log { lines: Vec<String> },
}

/// A request as it is sent.
#[derive(Serialize, Deserialize)]
pub enum Line<S> {
    Flush,
    Mark { statements: Vec<S>, pid: Option<u32>, version: Option<u32> },
    Locate,
    Log { lines: Vec<String> },
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Heard {
    Known(Box<Statement>),
    Unknown(IgnoredAny),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Done,
    /// A mark is done, but for the statements that this collector does not know. Since version 2.
    Marked {
        version: u32,
        skipped: usize,
    },
    Inside {
        file: BString,
    },
    Refused {
        reason: String,
    },
}

impl Request {
    /// Gives the request, and the reply that says to its sender that it is done. The error is a refusal.
    pub fn read(line: &[u8]) -> Result<(Request, Reply), Reply> {
        match serde_json::from_slice::<Line<Heard>>(line) {
            Ok(Line::Flush) => Ok((Request::Flush, Reply::Done)),
            Ok(Line::Locate) => Ok((Request::Locate, Reply::Done)),
            Ok(Line::Log { lines }) => Ok((Request::Log { lines }, Reply::Done)),
            Ok(Line::Mark { statements, pid, version }) => {
                let sent = statements.len();
                let known = |heard| if let Heard::Known(it) = heard { Some(*it) } else { None };
                let statements: Vec<_> = statements.into_iter().filter_map(known).collect();
                let marked = Reply::Marked { version: VERSION, skipped: sent - statements.len() };
                Ok((Request::Mark { statements, pid }, version.map_or(Reply::Done, |_| marked)))
            }
            Err(_) => Err(Reply::Refused {
                reason: format!(
                    "{MALFORMED}, or over {REQUEST_LIMIT} bytes, or of a later version than this collector's {VERSION}"
                ),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every statement, as version 1 sends it.
    const STATEMENTS: &str = r#"{"Hook":{"agent":"codex"}},{"TurnBegan":{"turn":"t","prompt":null}},
        {"CallBegan":{"turn":null,"id":"c","tool":"Bash","work":"Shell","command":"ls","paths":[],"cwd":null,"caller":"Agent"}},
        {"CallEnded":[{"turn":null,"id":"c","tool":null,"work":"Any","command":null,"paths":["/a"],"cwd":"/","caller":{"Call":"p"}},
            {"abandoned":false,"exit":7,"subagent":null}]},
        {"SubagentEnded":{"subagent":"s"}},{"Said":{"turn":null,"text":"Done."}},{"TurnEnded":{"turn":null}}"#;

    fn heard(statements: &str, more: &str) -> (Vec<Statement>, Reply) {
        let line = format!(r#"{{"Mark":{{"statements":[{statements}],"pid":null{more}}}}}"#);
        let Ok((Request::Mark { statements, .. }, done)) = Request::read(line.as_bytes()) else {
            panic!("{line}")
        };
        (statements, done)
    }

    #[test]
    fn version_1_is_heard_whole_and_answered_in_its_own_words() {
        let (statements, done) = heard(STATEMENTS, "");
        assert_eq!((statements.len(), done), (7, Reply::Done));
        let Statement::CallEnded(call, outcome) = &statements[3] else { panic!() };
        assert_eq!((&call.paths[..], outcome.exit), (&["/a".to_owned()][..], Some(7)));
    }

    #[test]
    fn a_later_versions_statement_is_skipped_and_the_others_are_kept() {
        let later =
            format!(r#"{{"Dreamt":{{"of":[1]}}}},{STATEMENTS},{{"CallBegan":{{"work":"Magic"}}}}"#);
        let later = later.replace(r#""exit":7"#, r#""exit":7,"mood":"glad""#);
        let marked = Reply::Marked { version: VERSION, skipped: 2 };
        assert_eq!(heard(&later, r#","version":9,"more":1"#), (heard(STATEMENTS, "").0, marked));
    }
}
