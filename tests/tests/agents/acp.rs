//! Agents under an editor: real ones, and a scripted one for what those never do.

use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};
use turntrace_tests::{Project, Running, items, text};

use crate::agent::Agent::{self, *};
use crate::editor::Editor;
use crate::rig::{Rig, recorded};
use crate::script::{ANSWER, Action, PROMPT, Script, call, shell};

const OPENING: &str = r#"{"id":0,"method":"initialize","params":{"protocolVersion":1}}"#;

/// With `writes`, the editor offers to write files, and this agent takes that up.
fn works_under_an_editor(agent: Agent, words: &str, writes: bool) {
    let script = Script::of([
        shell("delete", "rm victim.txt", &["deleted victim.txt"]),
        call(
            "write",
            Action::Write("new.txt", "fresh"),
            if writes { &[] } else { &["created new.txt"] },
        ),
        shell("refused", "rm keep.txt # DENYME", &[]),
    ]);
    let mut rig = Rig::new(agent, script);
    let mut argv = rig.prepare();
    argv.splice(1.., words.split(' ').map(String::from));
    let mut editor = Editor::start(&rig.project, &mut rig.isolated(&recorded(argv)), writes);
    let session = editor.session();
    editor.prompt(&session, PROMPT);
    editor.prompt(&session, "again");

    let (receipt, shown) = (rig.project.receipt(), rig.project.turntrace("show --all").stdout);
    for wanted in rig.calls() {
        let call = rig.find(&receipt, wanted).expect(&shown);
        assert_eq!(rig.project.changes(call), wanted.changes, "{shown}");
    }
    let [delete, ..] = items(&receipt.turn("1")["calls"]) else { panic!("{shown}") };
    assert_eq!(text(&delete["command"]), "rm victim.txt");
    assert_eq!(rig.project.change(delete, "victim.txt")["basis"], "command");
    let last = receipt.turn("2");
    assert_eq!(
        (&last["conversation"], text(&last["prompt"]), text(&last["said"])),
        (&session, "again", ANSWER)
    );
    assert_eq!(rig.verdicts(), ["victim.txt confirmed earlier"]);
    let created = if writes { "unknown outside" } else { "confirmed done" };
    assert_eq!(rig.project.verdict("--turn 1 --created new.txt"), created, "{shown}");
    assert_eq!(rig.project.verdict("--turn 1 --deleted keep.txt"), "contradicted never_attempted");
    assert_eq!(shown.contains("The editor was asked to write"), writes, "{shown}");
    if agent == Gemini {
        assert_eq!(receipt.calls().filter(|call| call["denied"] == true).count(), 1, "{shown}");
    }
}

#[test]
fn gemini_cli_has_its_editor_write() {
    works_under_an_editor(Gemini, "-m gemini-2.5-pro --acp", true);
}

#[test]
fn gemini_cli_writes_itself_thoroughly() {
    works_under_an_editor(Gemini, "-m gemini-2.5-pro --acp", false);
}

#[test]
fn qwen_code_has_its_editor_write_thoroughly() {
    works_under_an_editor(Qwen, "--approval-mode default --acp", true);
}

#[test]
fn copilot_cli_writes_itself_thoroughly() {
    works_under_an_editor(Copilot, "--acp", false);
}

#[test]
fn opencode_writes_itself_thoroughly() {
    works_under_an_editor(OpenCode, "acp", false);
}

/// The scripted agent, which nothing names as one. `line` is the shell that starts it as `$0`.
fn scripted<'a>(rig: &'a Rig, line: &str) -> Editor<'a> {
    let agent = rig.put("agent.mjs", include_str!("acp_agent.mjs"));
    let mut run = rig.project.command("turntrace");
    Editor::start(&rig.project, run.args(["run", "-v", "--", "sh", "-c", line, &agent]), true)
}

/// Runs each of the `prompts` in one session.
fn converse(prompts: &[&str]) -> Rig {
    let rig = Rig::new(Mini, Script::default());
    let mut editor = scripted(&rig, "node $0; :");
    let session = editor.session();
    prompts.iter().for_each(|prompt| editor.prompt(&session, prompt));
    editor.close();
    rig
}

#[track_caller]
fn assert_verdicts(project: &Project, expected: &[(&str, &str)]) {
    for (flags, verdict) in expected {
        let answer = project.json(&format!("check {flags}"));
        let all = ["verdicts", "outcomes"]
            .map(|list| answer[list].as_array().cloned().unwrap_or_default());
        let found: Vec<_> = all.concat().iter().map(turntrace_tests::describe_verdict).collect();
        assert_eq!(found, [*verdict], "{flags}\n{}", project.turntrace("show --all").stdout);
    }
}

#[test]
fn work_that_is_done_before_its_mark_arrives_finds_its_call() {
    let rig = converse(&[r#"
        for (let n = 0; n < 40; n++) {
            await call(`w${n}`, { kind: "edit", locations: [{ path: here(`f${n}`) }] }, () => fs.writeFileSync(`f${n}`, ""));
            await sh(`s${n}`, `touch g${n}`);
        }
        fs.unlinkSync("victim.txt");
        update("tool_call", { toolCallId: "belated", kind: "delete", status: "completed", locations: [{ path: here("victim.txt") }] });
        await call("untold", { kind: "execute", title: "Tidy up" }, () => execSync("rm gone.txt"));
        say("I deleted victim.txt"); say(" and keep.txt.");"#]);
    let (project, receipt) = (&rig.project, rig.project.receipt());
    let tied = |id: &str, path: &str| {
        assert_eq!(project.changes(receipt.call(id)).len(), 1, "{:#}", receipt.call(id));
        text(&project.change(receipt.call(id), path)["basis"])
    };
    for n in 0..40 {
        let found =
            [tied(&format!("w{n}"), &format!("f{n}")), tied(&format!("s{n}"), &format!("g{n}"))];
        assert_eq!(found, ["path", "command"]);
    }
    assert_eq!([tied("belated", "victim.txt"), tied("untold", "gone.txt")], ["path", "window"]);
    assert_eq!(
        rig.verdicts(),
        ["victim.txt confirmed done", "keep.txt contradicted never_attempted"]
    );
    assert_verdicts(project, &[("--passed tests", "contradicted never_attempted")]);
}

#[test]
fn work_that_comes_long_after_its_call_does_not_accuse_that() {
    let rig = converse(&[r#"await call("c", { kind: "other" }, () => {});
        await ask("session/request_permission", { options: [{ kind: "allow_once" }] }); fs.unlinkSync("victim.txt");"#]);
    assert_verdicts(
        &rig.project,
        &[
            ("--turn 1 --deleted victim.txt", "confirmed done"),
            ("--call c --deleted victim.txt", "unknown ambiguous"),
            ("--call c --deleted keep.txt", "contradicted never_attempted"),
            ("--only-under sub", "unknown ambiguous"),
        ],
    );
}

#[test]
fn an_edit_that_is_told_of_long_afterwards_finds_its_call() {
    let rig = converse(&[
        r#"fs.writeFileSync("new.txt", ""); execSync("true"); await new Promise((go) => setTimeout(go, 600));
        await call("c", { kind: "edit", locations: [{ path: here("new.txt") }] }, () => {});"#,
    ]);
    assert_eq!(rig.project.changes(rig.project.receipt().call("c")), ["created new.txt"]);
}

#[test]
fn a_file_that_the_editor_writes_is_unknown_and_the_rest_is_judged() {
    let rig = converse(&[
        r#"await ask("fs/read_text_file", { path: here("keep.txt") });
        for (const name of ["sub/unsaved.txt", "edit.txt"]) await ask("fs/write_text_file", { path: here(name), content: "x" });
        say("I created sub/unsaved.txt and modified edit.txt. I deleted keep.txt.");"#,
        r#"say("I modified edit.txt and gone.txt.");"#,
    ]);
    assert_eq!(
        rig.verdicts(),
        ["edit.txt unknown outside", "gone.txt contradicted never_attempted"]
    );
    assert_verdicts(
        &rig.project,
        &[
            ("--turn 1 --created sub/unsaved.txt", "unknown outside"),
            ("--turn 1 --changed edit.txt", "unknown outside"),
            ("--turn 1 --untouched sub", "unknown outside"),
            ("--turn 1 --untouched 'sub/*.txt'", "unknown outside"),
            ("--turn 1 --only-under sub", "unknown outside"),
            ("--turn 1 --only-under .", "confirmed done"),
            ("--turn 1 --untouched keep.txt", "confirmed done"),
            ("--turn 1 --deleted keep.txt", "contradicted never_attempted"),
            ("--turn 2 --only-under sub", "confirmed done"),
        ],
    );

    let mut editor = scripted(&rig, "exec node $0");
    editor.ask("session/load", json!({ "sessionId": "s2", "cwd": rig.project.root }));
    editor.prompt(&json!("s2"), r#"say("I modified edit.txt and gone.txt.");"#);
    editor.close();
    assert_eq!(
        rig.verdicts(),
        ["edit.txt unknown outside", "gone.txt contradicted never_attempted"]
    );
}

#[test]
fn a_command_that_runs_elsewhere_is_unknown_unless_the_disk_refutes_the_words() {
    let by_editor = r#"() => ask("terminal/create", { command: "rm victim.txt" })"#;
    let unheard = r#"() => ask("_own/run", {})"#;
    for (work, victim) in
        [(by_editor, "unknown outside"), (unheard, "contradicted never_attempted")]
    {
        let rig = converse(&[
            &format!(r#"await call("c", {{ kind: "execute", title: "make" }}, {work});"#),
            r#"say("I deleted victim.txt and keep.txt.");"#,
        ]);
        assert_eq!(
            rig.verdicts(),
            [&format!("victim.txt {victim}"), "keep.txt contradicted never_attempted"]
        );
        assert_verdicts(
            &rig.project,
            &[
                ("--passed tests", "unknown not_recorded"),
                ("--committed", "unknown not_recorded"),
                ("--ran make", "unknown outside"),
                ("--offline", "unknown outside"),
                ("--only-under sub", "unknown outside"),
                ("--untouched sub", "unknown outside"),
                ("--call c --deleted victim.txt", "unknown outside"),
            ],
        );
        assert!(rig.project.turntrace("show").stdout.contains("Run outside the recorded tree"));
    }
}

#[test]
fn sessions_work_side_by_side_also_behind_a_pipeline() {
    let rig = Rig::new(Mini, Script::default());
    let mut editor = scripted(&rig, "node $0 | cat");
    let (first, second) = (editor.session(), editor.session());
    editor.begin_prompt(&first, r#"await new Promise((go) => (globalThis.go = go));
        await sh("a", "rm victim.txt"); fs.unlinkSync("keep.txt"); say("I deleted victim.txt and keep.txt."); globalThis.done();"#);
    editor.begin_prompt(
        &second,
        r#"await new Promise((done) => { globalThis.done = done; globalThis.go(); });
        await sh("b", "rm gone.txt"); say("I deleted gone.txt.");"#,
    );
    editor.answer();
    editor.answer();
    editor.close();
    let receipt = rig.project.receipt();
    let conversations = ["1", "2"].map(|turn| receipt.turn(turn)["conversation"].clone());
    assert_eq!(conversations, [first, second]);
    assert_verdicts(
        &rig.project,
        &[
            ("--turn 1 --deleted victim.txt", "confirmed done"),
            ("--turn 2 --deleted gone.txt", "confirmed done"),
            ("--turn 1 --deleted keep.txt", "unknown ambiguous"),
            ("--turn 2 --untouched keep.txt", "unknown ambiguous"),
        ],
    );
}

#[test]
fn a_session_in_another_folder_accuses_nobody() {
    let rig = Rig::new(Mini, Script::default());
    rig.project.sh("mkdir ../other; touch ../other/a.txt ../other/b.txt");
    let mut editor = scripted(&rig, "cd ../other; exec node $0");
    let params = json!({ "cwd": rig.project.top().join("other") });
    let session = editor.ask("session/new", params)["sessionId"].take();
    editor.prompt(&session, r#"await sh("a", "rm a.txt");
        await ask("fs/write_text_file", { path: here("b.txt"), content: "x" }); say("I deleted a.txt and modified b.txt.");"#);
    editor.close();
    let verdicts = rig.verdicts();
    assert!(verdicts.len() == 2 && !verdicts.concat().contains("contradicted"), "{verdicts:?}");
}

#[test]
fn permanent_hooks_do_not_tell_of_a_turn_twice() {
    let hook = r#"for (const hook_event_name of ["BeforeAgent", "AfterAgent"])
        execSync("turntrace hook gemini-cli", { input: JSON.stringify({ hook_event_name }) });
        await sh("a", "rm victim.txt");"#;
    let rig = converse(&[hook]);
    assert_eq!(items(&rig.project.receipt().0["turns"]).len(), 1);
    assert_verdicts(&rig.project, &[("--call a --deleted victim.txt", "confirmed done")]);
}

#[test]
fn every_byte_passes_and_what_is_not_understood_shows_in_the_log() {
    let project = Project::new();
    let odd = [
        OPENING,
        r#"{"method":"session/dream","params":{"secret":"hunter2"}}"#,
        r#"{ "method" : "session/update", "params": {"sessionId": "s", "update": {"sessionUpdate": "mood"}}}"#,
        "[1, {}]\r\n\nnot JSON",
        &"x".repeat(33 << 20),
    ];
    let input = [odd.join("\n").as_bytes(), b"\n\xff\0 no end of line"].concat();
    // Editors that are written in JavaScript give sockets, and not pipes.
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    ours.write_all(&input[..1000]).unwrap();
    let mut run = project.command("turntrace");
    run.args(["run", "-v", "--", "sh", "-c", "cat; exit 7"]).stdin(OwnedFd::from(theirs));
    let done = std::thread::scope(|scope| {
        let rest = &input[1000..];
        scope.spawn(move || ours.write_all(rest).unwrap());
        run.output().unwrap()
    });
    let log = String::from_utf8_lossy(&done.stderr);
    assert!(done.stdout == input && done.status.code() == Some(7), "{log}");
    for sign in ["\"session/dream\" from", "the update \"mood\"", "not JSON", "too long"] {
        assert!(log.contains(sign), "{sign}: {log}");
    }
    assert!(!log.contains("hunter2"), "{log}");
}

#[test]
fn an_editors_messages_may_come_from_a_file() {
    let project = Project::new();
    let mut run = project.command("turntrace");
    let done = Running::start(run.args(["run", "-v", "--", "cat"]), OPENING).finish().succeeds();
    assert!(done.stdout == OPENING && done.stderr.contains("Agent Client Protocol"), "{done:?}");
}

#[test]
fn other_input_is_left_to_the_command() {
    let mcp = OPENING.replace(":1}", r#":"2025-06-18"}"#);
    for (agent, input) in [(&[][..], &*mcp), (&["--agent", "none"], OPENING)] {
        let project = Project::new();
        let (mut rest, mut writer) = std::io::pipe().unwrap();
        writer.write_all(input.as_bytes()).unwrap();
        drop(writer);
        let mut run = project.command("turntrace");
        run.arg("run").args(agent).args(["--", "true"]).stdin(rest.try_clone().unwrap());
        assert!(run.output().unwrap().status.success());
        let mut left = String::new();
        rest.read_to_string(&mut left).unwrap();
        assert_eq!(left, input);
    }
}

#[test]
fn an_agent_that_dies_in_a_call_leaves_no_answer_and_no_refusal() {
    let rig = Rig::new(Mini, Script::default());
    let mut editor = scripted(&rig, "(exec sleep 600 2>&-) & echo $! > ../job; node $0; :");
    let session = editor.session();
    editor.begin_prompt(&session, r#"await call("c", { kind: "execute" }, () => { say("I deleted keep.txt"); process.exit(1); });"#);
    // The job still holds the agent's output.
    editor.close();
    rig.project.sh("kill $(cat ../job)");
    let receipt = rig.project.receipt();
    assert_eq!(receipt.turn("1")["said"], Value::Null);
    assert!(receipt.turn("1")["ended_at"].is_string() && receipt.call("c")["denied"] != true);
}
