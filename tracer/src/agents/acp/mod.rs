//! The Agent Client Protocol: what the messages between an editor and any agent say.
//!
//! Unlike a hook's payload, a message only makes sense after those before it, so this keeps state.

mod call;
#[cfg(test)]
mod tests;
mod turn;

use std::ffi::OsString;
use std::path::Path;

use foldhash::HashMap;
use serde_json::Value;
use tracing::debug;

use super::payload::{real_paths, text, well_formed};
use crate::facts::command::{basename, launched, unversioned};
use crate::facts::mark::{Statement, Work};
pub use turn::Told;
use turn::Turn;

/// As `--agent` takes it.
pub const NAME: &str = "acp";

/// How many sessions, and how many requests that wait for an answer, are remembered.
const MOST: usize = 4096;

/// Updates and requests that tell of no turn, call or word.
const IDLE_UPDATES: &str = "user_message user_message_chunk agent_thought agent_thought_chunk plan \
    plan_update plan_removed available_commands_update current_mode_update config_option_update \
    session_info_update usage_update notice compaction_update compaction_summary_chunk replay_complete \
    tool_call_content_chunk terminal_update terminal_output_chunk";
const IDLE_METHODS: &str = "initialize authenticate logout auth/login auth/logout session/cancel \
    session/list session/close session/delete session/set_mode session/set_model \
    session/set_config_option terminal/output terminal/wait_for_exit terminal/kill terminal/release \
    elicitation/create elicitation/complete $/cancel_request";

/// Whether the command asks for the protocol, in one of the ways that agents have for it.
pub fn is_asked_for(argv: &[OsString]) -> bool {
    let words: Vec<_> = argv.iter().map(|word| word.as_encoded_bytes()).collect();
    let Some(program) = launched(&words, "") else { return false };
    let mut flags = words[program + 1..].iter().take_while(|word| **word != b"--");
    basename(unversioned(words[program])).ends_with(b"-acp")
        || words.get(program + 1).is_some_and(|word| *word == b"acp")
        || flags.any(|word| *word == b"--acp" || *word == b"--experimental-acp")
}

/// Whether an input begins as an editor begins. MCP has the same request, with a date for a version.
pub fn is_opening(input: &[u8]) -> bool {
    let first = serde_json::Deserializer::from_slice(input).into_iter::<Value>().next();
    first.and_then(Result::ok).is_some_and(|message| {
        message["method"] == "initialize" && message["params"]["protocolVersion"].is_u64()
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Editor,
    Agent,
}

/// A request whose answer matters.
enum Request {
    Start { cwd: Option<String>, resumed: bool },
    Prompt { session: String },
    Permission { session: String, call: Option<String>, refusals: Vec<Value> },
}

#[derive(Default)]
struct Session {
    cwd: Option<String>,
    /// It was seen to begin with no past.
    is_new: bool,
    turn: Option<Turn>,
}

#[derive(Default)]
pub struct Reader {
    sessions: HashMap<String, Session>,
    /// By who asked, and the ID. Each side counts for itself.
    requests: HashMap<(Side, String), Request>,
    turns: usize,
    told: Told,
}

impl Reader {
    pub fn read(&mut self, from: Side, line: &[u8]) -> Told {
        let parsed =
            serde_json::from_slice(line).or_else(|_| serde_json::from_str(&well_formed(line)));
        match parsed {
            Ok(Value::Array(batch)) => batch.iter().for_each(|message| self.message(from, message)),
            Ok(message) => self.message(from, &message),
            Err(_) if line.trim_ascii().is_empty() => {}
            Err(_) => debug!("acp: a line from the {from:?} is not understood: it is not JSON"),
        }
        std::mem::take(&mut self.told)
    }

    /// The agent has gone, and cut short the turns that are open.
    pub fn finish(&mut self) -> Vec<Statement> {
        let turns = self.sessions.values_mut().filter_map(|session| session.turn.take());
        turns.flat_map(|turn| turn.end(false)).collect()
    }

    fn message(&mut self, from: Side, message: &Value) {
        let id = Some(&message["id"]).filter(|id| !id.is_null()).map(Value::to_string);
        match (message["method"].as_str(), id) {
            (Some(method), id) => {
                let request = self.request(from, method, &message["params"]);
                let entry = id.map(|id| (from, id)).zip(request);
                self.requests.extend(entry.filter(|_| self.requests.len() < MOST));
            }
            (None, Some(id)) => {
                let asker = if from == Side::Agent { Side::Editor } else { Side::Agent };
                if let Some(request) = self.requests.remove(&(asker, id)) {
                    self.answer(request, &message["result"]);
                }
            }
            (None, None) => debug!("acp: a message from the {from:?} is not understood"),
        }
    }

    fn request(&mut self, from: Side, method: &str, params: &Value) -> Option<Request> {
        let (session, cwd) = (text(&params["sessionId"]), text(&params["cwd"]));
        match (from, method, session) {
            (Side::Editor, "session/new" | "session/fork", _) => {
                return Some(Request::Start { cwd, resumed: method != "session/new" });
            }
            (Side::Editor, "session/load" | "session/resume", Some(session)) => {
                self.session(&session)?.cwd = cwd;
            }
            (Side::Editor, "session/prompt", Some(session)) => {
                self.told.is_awaited = true;
                self.begin_turn(&session, turn::words(&params["prompt"]))?.prompts += 1;
                return Some(Request::Prompt { session });
            }
            (Side::Agent, "session/update", Some(session)) => {
                self.update(&session, &params["update"])
            }
            (Side::Agent, "session/request_permission", Some(session)) => {
                let about = params.get("toolCall").unwrap_or(&params["subject"]["toolCall"]);
                let turn = self.sessions.get_mut(&session)?.turn.as_mut()?;
                turn.call(about, &mut self.told);
                let options = params["options"].as_array().into_iter().flatten();
                let refusals = options
                    .filter(|it| it["kind"].as_str().is_some_and(|it| it.starts_with("reject")))
                    .map(|option| option["optionId"].clone());
                let (call, refusals) = (text(&about["toolCallId"]), refusals.collect());
                return Some(Request::Permission { session, call, refusals });
            }
            (Side::Agent, "fs/read_text_file", _) => self.file(Work::Look, &params["path"]),
            (Side::Agent, "fs/write_text_file", _) => self.file(Work::Edit, &params["path"]),
            (Side::Agent, "terminal/create", _) => {
                let words = params["args"].as_array().into_iter().flatten();
                let words = [&params["command"]].into_iter().chain(words).filter_map(Value::as_str);
                self.elsewhere(Work::Shell, words.collect::<Vec<_>>().join(" "));
            }
            _ if is_among(method, IDLE_METHODS) => {}
            _ => {
                debug!("acp: {} from the {from:?} is not understood", shown(method));
                let asks_for_work =
                    ["fs/", "terminal/", "mcp/"].iter().any(|it| method.starts_with(it));
                if from == Side::Agent && asks_for_work {
                    self.elsewhere(Work::Other, method.into());
                }
            }
        }
        None
    }

    fn answer(&mut self, request: Request, result: &Value) -> Option<()> {
        match request {
            Request::Start { cwd, resumed } => {
                let session = self.session(result["sessionId"].as_str()?)?;
                (session.cwd, session.is_new) = (cwd, !resumed);
            }
            Request::Prompt { session } => {
                let turn = self.sessions.get_mut(&session)?.turn.as_mut()?;
                turn.prompts = turn.prompts.saturating_sub(1);
                // In version 2 the answer only says that the prompt is taken.
                let is_taken = result["stopReason"].is_null() && result["messageId"].is_string();
                if turn.prompts == 0 && !is_taken && !turn.is_running {
                    self.end_turn(&session, result["stopReason"] == "end_turn");
                }
            }
            Request::Permission { session, call, refusals } => {
                self.told.is_awaited = true;
                if refusals.contains(result["outcome"].get("optionId")?) {
                    self.sessions.get_mut(&session)?.turn.as_mut()?.refuse(&call?, &mut self.told);
                }
            }
        }
        None
    }

    /// With no turn open, calls and words are those of the past, which a loaded session replays.
    fn update(&mut self, session: &str, update: &Value) {
        let turn = self.sessions.get_mut(session).and_then(|it| it.turn.as_mut());
        match (update["sessionUpdate"].as_str().unwrap_or_default(), turn) {
            ("tool_call" | "tool_call_update", Some(turn)) => turn.call(update, &mut self.told),
            ("agent_message_chunk", Some(turn)) => turn.say(update, false),
            ("agent_message", Some(turn)) => turn.say(update, true),
            ("state_update", _) if update["state"] == "running" => {
                self.begin_turn(session, None).into_iter().for_each(|turn| turn.is_running = true);
            }
            ("state_update", Some(turn)) if update["state"] == "idle" => {
                let reason = update["stopReason"].as_str();
                if turn.is_running || reason.is_some() {
                    self.end_turn(session, reason.is_none_or(|it| it == "end_turn"));
                }
            }
            ("tool_call" | "tool_call_update" | "agent_message_chunk" | "agent_message", None)
            | ("state_update", _) => {}
            (kind, _) if is_among(kind, IDLE_UPDATES) => {}
            (kind, _) => debug!("acp: the update {} is not understood", shown(kind)),
        }
    }

    fn session(&mut self, id: &str) -> Option<&mut Session> {
        let has_room = self.sessions.len() < MOST || self.sessions.contains_key(id);
        has_room.then(|| self.sessions.entry(id.into()).or_default())
    }

    /// A prompt that comes while the agent is at work steers the turn that is open.
    fn begin_turn(&mut self, id: &str, prompt: Option<String>) -> Option<&mut Turn> {
        self.session(id)?;
        let session = self.sessions.get_mut(id)?;
        Some(session.turn.get_or_insert_with(|| {
            self.turns += 1;
            let turn = self.turns.to_string();
            self.told.statements.extend([
                Statement::Conversation { id: id.into(), resumed: !session.is_new },
                Statement::TurnBegan { turn: Some(turn.clone()), prompt },
            ]);
            Turn::new(turn, session.cwd.clone())
        }))
    }

    fn end_turn(&mut self, session: &str, is_whole: bool) {
        let turn = self.sessions.get_mut(session).and_then(|it| it.turn.take());
        self.told.statements.extend(turn.into_iter().flat_map(|turn| turn.end(is_whole)));
        self.told.is_awaited = true;
    }

    fn file(&mut self, work: Work, path: &Value) {
        let Some(path) = text(path) else { return };
        let mut paths: Vec<_> = real_paths(Path::new(&path)).collect();
        paths.dedup();
        if paths.is_empty() {
            paths.push(path);
        }
        paths.into_iter().for_each(|path| self.elsewhere(work, path));
    }

    fn elsewhere(&mut self, work: Work, subject: String) {
        self.told.statements.push(Statement::Elsewhere { work, subject });
    }
}

fn is_among(name: &str, names: &str) -> bool {
    crate::facts::command::is_among(name.as_bytes(), names)
}

/// A name from the traced side, for the log.
fn shown(name: &str) -> String {
    format!("{:?}", &name[..name.floor_char_boundary(80)])
}
