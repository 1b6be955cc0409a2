//! What the tests with real agents do not reach: odd command lines and odd payloads.

use std::fs;

use super::adapter::put;
use super::*;
use crate::facts::mark::ToolCall;
use serde_json::json;
use std::path::Path;

fn words(line: &str) -> Vec<OsString> {
    line.split(' ').map(OsString::from).collect()
}

fn began(agent: &str, payload: &str) -> ToolCall {
    match read(named(agent).unwrap(), payload.as_bytes()).unwrap().1.pop() {
        Some(Statement::CallBegan(call)) => call,
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_agent_is_recognised_through_launchers_but_not_as_an_argument() {
    for (line, expected) in [
        ("/opt/bin/claude -p hi", Some("claude-code")),
        ("/home/a@b/bin/claude", Some("claude-code")),
        ("env -u X A=/b timeout 5m npx -y @openai/codex@0.1 exec", Some("codex")),
        ("npx -p @google/gemini-cli gemini", Some("gemini-cli")),
        ("node /lib/node_modules/@google/gemini-cli/dist/index.js", Some("gemini-cli")),
        ("pnpm dlx opencode-ai@latest run", Some("opencode")),
        ("npx @earendil-works/pi-coding-agent@1 -p hi", Some("pi")),
        ("npx @github/copilot", Some("copilot-cli")),
        ("/opt/bin/qwen", Some("qwen-code")),
        ("npm install claude", None),
        ("python3 harness.py claude", None),
        ("env A=claude rm codex", None),
    ] {
        assert_eq!(recognise(None, &words(line)).unwrap().map(|it| it.name()), expected, "{line}");
    }
}

#[test]
fn a_named_agent_wins_and_an_unknown_one_is_an_error() {
    let name =
        |named| recognise(Some(named), &words("claude")).map(|found| found.map(|it| it.name()));
    assert_eq!((name("gemini").unwrap(), name("none").unwrap()), (Some("gemini-cli"), None));
    assert!(crate::error::hint(&name("hal").unwrap_err()).unwrap().contains("claude-code, codex"));
}

#[test]
fn the_settings_for_codex_go_beside_the_users_own() {
    let setup = Setup { exe: Path::new("/my bin/turntrace"), scratch: Path::new("/"), home: None };
    for (line, before) in [
        ("codex", 1),
        ("npx codex exec hi", 2),
        ("npm exec codex -- exec hi", 4),
        ("codex -c a=1 exec -c b=2 -- -c", 4),
    ] {
        let mut argv = named("codex").unwrap().switch_on(&setup, &words(line)).unwrap().argv;
        let added = argv.len() - words(line).len();
        let ours: Vec<_> = argv.drain(before..before + added).collect();
        assert_eq!(argv, words(line));
        assert!(ours[1].to_string_lossy().contains(r#"command="'/my bin/turntrace' hook codex""#));
    }
}

#[test]
fn a_patch_names_its_files_as_the_kernel_will_and_its_text_is_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    fs::create_dir(root.join("real")).unwrap();
    std::os::unix::fs::symlink("real", root.join("link")).unwrap();
    let patch =
        "*** Begin Patch\n*** Update File: link/a\n*** Move to: new/../b\n+secret\n*** End Patch";
    let payload = json!({
        "hook_event_name": "PreToolUse", "tool_name": "apply_patch", "cwd": root,
        "tool_input": { "command": patch },
    });
    let call = began("codex", &payload.to_string());
    assert_eq!(call.paths, ["real/a", "b"].map(|name| root.join(name).display().to_string()));
    assert_eq!(call.command.as_deref(), Some("link/a new/../b"));
}

#[test]
fn half_of_a_surrogate_pair_does_not_cost_the_payload() {
    let payload = r#"{"hook_event_name":"PreToolUse","tool_input":{"command":"\ud83d\ude00 \\ud83d \ud83d"}}"#;
    assert_eq!(began("claude-code", payload).command.unwrap(), "😀 \\ud83d \u{fffd}");
}

#[test]
fn what_gemini_cli_saves_in_its_stand_in_home_reaches_the_real_one() {
    let [home, scratch] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let setup =
        Setup { exe: Path::new("/turntrace"), scratch: scratch.path(), home: Some(home.path()) };
    put(&home.path().join(".gemini/settings.json"), "old").unwrap();
    put(&home.path().join(".gemini/extensions/theirs/manifest"), "theirs").unwrap();
    let gemini = named("gemini").unwrap();
    let stand_in = Path::new(&gemini.switch_on(&setup, &[]).unwrap().env[0].1).join(".gemini");
    assert_eq!(fs::read(stand_in.join("extensions/theirs/manifest")).unwrap(), b"theirs");

    put(&stand_in.join("draft"), "new").unwrap();
    fs::rename(stand_in.join("draft"), stand_in.join("settings.json")).unwrap();
    put(&stand_in.join("tmp/chat"), "hello").unwrap();
    Unsaved::save(&gemini.unsaved(&setup)).unwrap();
    let saved = |name| fs::read_to_string(home.path().join(".gemini").join(name)).unwrap();
    assert_eq!([saved("settings.json"), saved("tmp/chat")], ["new", "hello"]);
    assert!(!home.path().join(".gemini/extensions/turntrace").exists());
}

#[test]
fn an_agents_own_folder_is_not_housekeeping_in_a_project() {
    let header = crate::facts::Header {
        project: "/home/shop".into(),
        home: Some("/home".into()),
        ..Default::default()
    };
    let mut housekeeping = crate::receipt::timeline::Housekeeping::new(&header);
    ADAPTERS.iter().for_each(|adapter| housekeeping.learn(*adapter));
    let own = |path: &str| housekeeping.is_own(path.as_bytes());
    assert!(
        ["/home/.claude.json.tmp.1", "/home/.codex/a/b", "/home/shop/.git/opencode"]
            .into_iter()
            .all(own)
    );
    assert!(
        !["/home/shop/.claude/settings.json", "/home/notes", "/home/shop/a"].into_iter().any(own)
    );
}

fn statements(agent: &str, payload: Value) -> Vec<Statement> {
    read(named(agent).unwrap(), payload.to_string().as_bytes()).unwrap().1.split_off(1)
}

#[test]
fn a_conversation_is_resumed_by_its_start_or_else_by_its_transcript() {
    let transcript = tempfile::NamedTempFile::new().unwrap();
    let resumed = |event: &str, source: &str, subagent: Option<&str>| {
        let payload = json!({
            "hook_event_name": event, "session_id": "s", "source": source, "agent_id": subagent,
            "transcript_path": transcript.path(),
        });
        match statements("codex", payload).first() {
            Some(Statement::Conversation { resumed, .. }) => Some(*resumed),
            _ => None,
        }
    };
    let starts = ["startup", "clear", "resume", "fork"].map(|it| resumed("SessionStart", it, None));
    assert_eq!(starts, [false, false, true, true].map(Some));
    assert_eq!(resumed("UserPromptSubmit", "", Some("helper")), None);
    fs::write(&transcript, json!({ "role": "user", "text": r#""role":"assistant""# }).to_string())
        .unwrap();
    assert_eq!(resumed("UserPromptSubmit", "", None), Some(false));
    fs::write(&transcript, json!({ "payload": { "role": "assistant" } }).to_string()).unwrap();
    assert_eq!(resumed("UserPromptSubmit", "", None), Some(true));
}

/// What is in the way of `line`, among `files` below a folder that has `home`, `etc` and `work`.
fn obstacles(line: &str, files: &[(&str, &str)]) -> Vec<String> {
    let top = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| put(&top.path().join(name), text).unwrap());
    let adapter = recognise(None, &words(line)).unwrap().unwrap();
    let mut situation = Situation::here(adapter, &words(line), Some(top.path().join("home")));
    (situation.etc, situation.cwd) = (top.path().join("etc"), top.path().join("work"));
    situation.variables.clear();
    let top = format!("{}/", top.path().display());
    let describe = |it: Obstacle| format!("{:?} {}", it.effect, it.cause.replace(&top, ""));
    adapter.obstacles(&situation).into_iter().map(describe).collect()
}

#[test]
fn a_flag_or_a_variable_that_is_in_the_way_is_named() {
    for (line, expected) in [
        ("claude -p attach -- --bare", ""),
        ("claude --bg hi", "Elsewhere `--bg`"),
        ("claude attach 1", "Elsewhere `attach`"),
        ("env CLAUDE_CODE_SIMPLE=True claude", "Off CLAUDE_CODE_SIMPLE"),
        ("env CLAUDE_CODE_SIMPLE=0 claude", ""),
        (r#"claude --settings={"disableAllHooks":true}"#, "Off disableAllHooks in `--settings`"),
        ("codex exec --disable hooks", "Off features.hooks in `--disable`"),
        ("codex -cfeatures.hooks=false", "Off features.hooks in `-c`"),
        ("codex -c features.hooks=false --enable hooks", ""),
        ("codex --remote=unix://", "Elsewhere `--remote`"),
        ("gemini -e a,TurnTrace", ""),
        ("gemini --extensions=none", "LeftOut `--extensions`"),
        ("gemini -s", "Elsewhere `--sandbox`"),
        ("gemini --sandbox=false", ""),
        ("qwen --bare", "Off `--bare`"),
        ("env QWEN_SANDBOX=docker qwen", "Elsewhere QWEN_SANDBOX"),
        ("opencode run --attach x", "Elsewhere `--attach`"),
        ("env -i opencode", "Off `env` in the command, which replaces OPENCODE_CONFIG_CONTENT"),
    ] {
        assert_eq!(obstacles(line, &[]).concat(), expected, "{line}");
    }
}

#[test]
fn the_strongest_settings_decide() {
    let (off, on) = (r#"{"disableAllHooks":true}"#, r#"{"disableAllHooks":false}"#);
    let (user, managed) = ("home/.claude/settings.json", "etc/claude-code/managed-settings.json");
    let named = |line, files: &[(&str, &str)]| obstacles(line, files).concat();
    assert_eq!(
        named("claude", &[(user, &format!("\u{feff}{off}\r\n"))]),
        format!("Off disableAllHooks in {user}")
    );
    assert_eq!(
        named("claude", &[(user, on), (managed, off)]),
        format!("Forbidden disableAllHooks in {managed}")
    );
    assert_eq!(named("claude", &[(user, off), ("work/.claude/settings.local.json", on)]), "");
    assert_eq!(named("claude --setting-sources project", &[(user, off)]), "");
    // Claude Code passes over both of these.
    assert_eq!(named("claude", &[(user, &format!("// no\n{off}"))]), "");
    assert_eq!(named("claude", &[(user, r#"{"disableSideloadFlags":true}"#)]), "");

    let (off, required) = ("features.hooks = false", "etc/codex/requirements.toml");
    assert_eq!(
        named("codex --enable hooks", &[(required, off)]),
        format!("Forbidden features.hooks in {required}")
    );
    assert_eq!(named("codex", &[("work/.codex/config.toml", off)]), "");
    assert_ne!(named("codex -p a", &[("home/.codex/a.config.toml", off)]), "");
}

#[test]
fn a_flag_is_added_only_where_the_agent_takes_it() {
    let scratch = tempfile::tempdir().unwrap();
    let setup = Setup { exe: Path::new("/turntrace"), scratch: scratch.path(), home: None };
    for (line, place) in [
        ("pi hello", Some(1)),
        ("npm exec pi -- -p hi", Some(4)),
        ("pi --agent-dir x install y", None),
        ("copilot", Some(1)),
        ("copilot svc deploy", None),
    ] {
        let adapter = ADAPTERS.iter().find(|it| obstacle::find(**it, &words(line)).is_some());
        let argv = adapter.unwrap().switch_on(&setup, &words(line)).unwrap().argv;
        let added = argv.iter().position(|it| it == "--extension" || it == "--plugin-dir");
        assert_eq!(added, place, "{line}");
    }
}

#[test]
fn another_program_that_is_called_pi_is_not_the_agent() {
    let folder = tempfile::tempdir().unwrap();
    let pi = [folder.path().join("pi").into_os_string()];
    fs::write(&pi[0], b"\x7fELF").unwrap();
    assert!(recognise(None, &pi).unwrap().is_none());
    fs::write(folder.path().join("package.json"), "{}").unwrap();
    assert!(recognise(None, &pi).unwrap().is_some());
}
