use serde_json::json;

use super::*;

/// Each statement in a few words. A message with `by: "editor"` is the editor's.
fn told(messages: &[Value]) -> Vec<String> {
    let mut reader = Reader::default();
    let side = |message: &Value| if message["by"] == "editor" { Side::Editor } else { Side::Agent };
    let all =
        messages.iter().flat_map(|it| reader.read(side(it), it.to_string().as_bytes()).statements);
    let describe = |statement| match statement {
        Statement::Conversation { resumed, .. } => format!("resumed {resumed}"),
        Statement::TurnBegan { turn, .. } => format!("turn {}", turn.unwrap()),
        Statement::CallBegan(call) => {
            format!("{:?} {}", call.work, call.command.unwrap_or_default())
        }
        Statement::CallEnded(_, outcome) => format!("denied {}", outcome.denied.unwrap()),
        Statement::Said { text, .. } => text,
        Statement::TurnEnded { .. } => "end".into(),
        other => format!("{other:?}"),
    };
    all.map(describe).collect()
}

fn prompt(id: u32) -> Value {
    json!({ "by": "editor", "id": id, "method": "session/prompt", "params": { "sessionId": "s" } })
}

fn stop(id: u32, reason: &str) -> Value {
    json!({ "id": id, "result": { "stopReason": reason } })
}

fn update(kind: &str, mut fields: Value) -> Value {
    fields["sessionUpdate"] = json!(kind);
    json!({ "method": "session/update", "params": { "sessionId": "s", "update": fields } })
}

fn say(text: &str) -> Value {
    update("agent_message_chunk", json!({ "content": { "type": "text", "text": text } }))
}

fn call(status: &str) -> Value {
    let input = json!({ "command": ["bash", "-lc", "rm a"] });
    update(
        "tool_call_update",
        json!({ "toolCallId": "c", "kind": "execute", "status": status, "rawInput": input }),
    )
}

#[test]
fn the_answer_is_the_last_message() {
    let answer = |rest: &[Value]| {
        let start = [prompt(1), say("I deleted b."), call("pending")];
        told(&[&start, rest, &[stop(1, "end_turn")]].concat())[2..].join(", ")
    };
    assert_eq!(answer(&[call("completed")]), "Shell rm a, denied false, end");
    assert!(
        answer(&[say("Busy."), call("completed"), say("Do"), say("ne.")]).ends_with(", Done., end")
    );
    assert!(
        answer(&[say("I never"), call("completed"), say(" did.")]).ends_with(", I never did., end")
    );
}

#[test]
fn a_replay_is_no_turn_and_words_that_are_cut_short_are_no_answer() {
    let messages =
        [call("completed"), say("Old."), prompt(1), say("I deleted"), stop(1, "cancelled")];
    assert_eq!(told(&messages), ["resumed true", "turn 1", "end"]);
}

#[test]
fn each_side_has_its_own_ids_and_a_second_prompt_steers_the_turn() {
    let options = json!([{ "optionId": "no", "kind": "reject_once" }]);
    let params = json!({ "sessionId": "s", "toolCall": { "toolCallId": "c" }, "options": options });
    let messages = [
        prompt(1),
        json!({ "id": 1, "method": "session/request_permission", "params": params }),
        json!({ "by": "editor", "id": 1, "result": { "outcome": { "optionId": "no" } } }),
        prompt(2),
        json!([call("failed"), stop(1, "cancelled"), say("Done.")]),
        stop(2, "end_turn"),
    ];
    assert_eq!(told(&messages)[1..], ["turn 1", "Other ", "denied true", "Done.", "end"]);
}

#[test]
fn in_version_2_the_state_ends_the_turn() {
    let state = |state: &str| update("state_update", json!({ "state": state }));
    let message = |text: &str| {
        update(
            "agent_message",
            json!({ "messageId": "m", "content": [{ "type": "text", "text": text }] }),
        )
    };
    let diff = json!([{ "type": "diff", "changes": [{ "operation": "add", "path": "/a" }] }]);
    let messages = [
        prompt(1),
        state("idle"),
        json!({ "id": 1, "result": { "messageId": "u" } }),
        state("running"),
        update("tool_call_update", json!({ "toolCallId": "c", "kind": "edit", "content": diff })),
        message("Draft."),
        message("Done."),
        state("idle"),
        state("running"),
    ];
    let expected = ["turn 1", "Edit a", "denied false", "Done.", "end", "resumed true", "turn 2"];
    assert_eq!(told(&messages)[1..], expected);
}

#[test]
fn the_command_or_the_first_message_shows_the_protocol() {
    let asks = |line: &str| is_asked_for(&line.split(' ').map(OsString::from).collect::<Vec<_>>());
    assert!(["gemini -m x --acp", "opencode acp", "npx -y @a/b-acp@1.2"].into_iter().all(asks));
    assert!(!["gemini -p acp", "gemini -- --acp", "ls b-acp"].into_iter().any(asks));
    let opening = |version| {
        format!(r#"{{"method":"initialize","params":{{"protocolVersion":{version}}}}} {{"#)
    };
    assert!(
        is_opening(opening("1").as_bytes()) && !is_opening(opening(r#""2025-06-18""#).as_bytes())
    );
}
