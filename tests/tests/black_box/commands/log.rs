//! The log of `-v`, with a script in the agent's place.

use serde_json::{Value, json};
use turntrace_tests::{Project, call, finish, quote};

use super::{assert_has, assert_lacks};

/// A hook of Claude Code, which swallows what its hooks print.
fn hook(payload: &str) -> String {
    format!("printf %s {} | turntrace hook claude-code 2>/dev/null\n", quote(payload))
}

fn event(name: &str, mut fields: Value) -> String {
    fields["hook_event_name"] = json!(name);
    hook(&fields.to_string())
}

fn logged(project: &Project, flags: &str, script: &str) -> String {
    project.start(flags, script).finish().succeeds().stderr
}

#[test]
fn a_hooks_lines_reach_the_person_who_ran_it() {
    let script = event("SessionStart", json!({}))
        + &event("Dream", json!({}))
        + &hook("{ cut off")
        + "mkfifo ../never; turntrace hook claude-code 0<>../never 2>/dev/null";
    let lines = ["claude-code sent SessionStart", "not understood", "is not JSON", "gave up"];
    assert_has(&logged(&Project::new(), "-v", &script), &lines);
}

#[test]
fn a_hook_succeeds_with_a_bad_filter_and_keeps_its_lines_if_the_collector_has_no_log() {
    let script =
        r#"echo '{"hook_event_name":"Stop"}' | TURNTRACE_LOG='=,=loud' turntrace hook codex"#;
    let done = Project::new().start("", script).finish().succeeds();
    assert_has(&done.stderr, &["codex sent Stop"]);
    assert_eq!(done.stdout, "");
}

#[test]
fn the_reason_for_no_call_is_in_the_log() {
    let input =
        json!({ "tool_use_id": "c1", "tool_name": "Bash", "tool_input": { "command": "ls" } });
    let prompt = event("UserPromptSubmit", json!({ "prompt_id": "p" }));
    let other = format!(
        "{prompt}{}touch a\n{}",
        event("PreToolUse", input.clone()),
        event("PostToolUse", input)
    );
    for (flags, script, reason) in [
        ("", call("c1", "true") + "touch a", "it started without TURNTRACE_CALL"),
        ("--agent claude-code", "touch a".into(), "none of the agent's hooks arrived"),
        ("", format!("{prompt}{prompt}touch a"), "its hooks had no call open"),
        ("", other, "neither runs the command nor touches a file of c1"),
    ] {
        let project = Project::new();
        project.record_with(flags, &script);
        let log = project.turntrace("show -v").succeeds().stderr;
        let line = log.lines().find(|line| line.contains("touch (pid")).unwrap_or(&log);
        assert_has(line, &["no call, as", reason]);
        assert_lacks(&project.turntrace("show").stderr, &[reason]);
    }
}

#[test]
fn no_log_holds_a_secret_an_argument_a_prompt_or_words() {
    // Redaction would not know it for a secret.
    let secret = "marmalade";
    let mut project = Project::new();
    project.env.insert("BREAKFAST".into(), secret.into());
    project.sh("touch kept.py");
    let command = format!("echo {secret} > a");
    let input =
        json!({ "tool_use_id": "c1", "tool_name": "Bash", "tool_input": { "command": command } });
    let script = [
        event("UserPromptSubmit", json!({ "prompt": secret })),
        event("PreToolUse", input.clone()),
        format!("sh -c {}\n", quote(&command)),
        event("PostToolUse", input),
        event(secret, json!({})),
        hook(&format!("{{ {secret}")),
        hook(&json!(secret).to_string()),
        format!("turntrace hook {secret} </dev/null 2>/dev/null\n"),
        event("Stop", json!({ "last_assistant_message": format!("Deleted `kept.py`. {secret}") })),
    ];
    let words = ["run", "-vv", "--feedback", "--", "sh", "-c", &script.concat()];
    let run = finish(project.command("turntrace").args(words)).succeeds().stderr;
    // The summary that follows is no part of the log.
    let is_log = |line: &&str| line.contains("DEBUG") || line.contains("TRACE");
    let mut log = run.lines().filter(is_log).collect::<Vec<_>>().join("\n");
    assert_has(&log, &["sent UserPromptSubmit", "names no known agent", "the answer is sent back"]);
    for verb in ["show -vv", "check --said -vv", "export --format jsonl -vv"] {
        log += &project.turntrace(verb).stderr;
    }
    assert_has(&log, &["call c1, as"]);
    assert_lacks(&log, &[secret]);
}
