//! Each agent does the same work with and without turntrace.

use serde_json::{Value, json};
use turntrace_tests::{Receipt, finish, items, text, until_exists};

use crate::agent::Agent::{self, *};
use crate::model::SESSION;
use crate::rig::{Rig, recorded};
use crate::script::{Action, Script, call, shell};
use crate::user::codex_trust;

/// Waits until a later call creates `go`.
const HELD: &str = "until test -e go; do sleep 0.05; done; touch late.txt";

fn release() -> String {
    format!("touch go; {}", until_exists("late.txt"))
}

fn compare(agent: Agent, script: Script, sandbox: bool) -> (Rig, Receipt) {
    let [mut plain, mut rig] = [(); 2].map(|()| Rig { sandbox, ..Rig::new(agent, script.clone()) });
    let (without, with) = (plain.untraced().succeeds(), rig.traced().succeeds());
    assert_eq!(rig.effects(), plain.effects(), "{}{}", with.stdout, with.stderr);
    // Claude Code answers again if a background job's end is told after its answer.
    let lines = |text: &str| {
        let mut lines: Vec<_> =
            text.lines().filter(|it| !it.is_empty()).map(String::from).collect();
        lines.dedup();
        lines
    };
    match agent {
        Claude => assert_eq!(lines(&with.stdout), lines(&without.stdout)),
        // It prints the names of its scratch folders.
        Mini => {}
        _ => assert_eq!(with.stdout, without.stdout),
    }
    let receipt = rig.check(&[]);
    (rig, receipt)
}

fn basic(agent: Agent) {
    let mut script = Script::of([
        shell("delete", "rm victim.txt", &["deleted victim.txt"]),
        call("write", Action::Write("new.txt", "fresh"), &["created new.txt"]),
        call("read", Action::Read("edit.txt"), &[]),
        call("edit", Action::Edit("edit.txt", "hello old", "hello new"), &["modified edit.txt"]),
        call("background", Action::Background(HELD), &["created late.txt"]),
        shell("release", &release(), &["created go"]),
        shell("fails", "rm missing.txt", &[]),
        shell("quotes", "echo 'it'\"'\"'s' \"done\" '!' | cat > 'a b.txt'", &["created a b.txt"]),
        shell("heredoc", "cat > h.txt <<'E'\nit's\nE", &["created h.txt"]),
    ]);
    script.main.extend([
        vec![
            shell("slow", "sleep 0.5; touch a.txt", &["created a.txt"]),
            shell("quick", "sleep 0.2; touch b.txt", &["created b.txt"]),
        ],
        vec![shell("cat", "sleep 0.5; cat keep.txt", &[]), shell("ls", "sleep 0.2; ls sub", &[])],
        vec![shell("cd", "cd sub && export FOO=bar && touch here.txt", &["created sub/here.txt"])],
    ]);
    let (rig, receipt) = compare(agent, script, false);

    let found = |id| rig.find(&receipt, rig.calls().find(|call| call.id == id).unwrap()).unwrap();
    let basis = |id, path| text(&rig.project.change(found(id), path)["basis"]);
    let expected = match agent {
        Claude | Gemini | Pi | Copilot | Qwen => ["command", "path"],
        Codex | OpenCode => ["env", "path"],
        Mini => ["inferred", "inferred"],
    };
    assert_eq!([basis("delete", "victim.txt"), basis("edit", "edit.txt")], expected);
    assert_eq!(
        items(&found("fails")["failed"])
            .iter()
            .filter(|failed| failed["errno"] == "ENOENT")
            .count(),
        1
    );
    // Codex never says that it has stopped waiting, so there the call lasts as long as its command.
    assert_eq!(rig.project.change(found("background"), "late.txt")["late"], agent != Codex);
    assert_eq!(rig.project.verdict("--deleted victim.txt"), "confirmed done");
    if agent == Gemini {
        // Its chats were written to a stand-in for the home folder.
        rig.project.sh(
            "grep -q MAINTASK ~/.gemini/tmp/*/chats/*; test ! -e ~/.gemini/extensions/turntrace",
        );
    }
}

fn edge(agent: Agent) {
    let denied: &[&str] = if agent == Mini { &["deleted keep.txt"] } else { &[] };
    let mut script = Script::of([
        shell("refused_by_hook", "rm keep.txt # DENYME", denied),
        call("read", Action::Read("edit.txt"), &[]),
        call(
            "refused_edit",
            Action::Edit("edit.txt", "no such text", "x"),
            if agent == Mini { &["modified edit.txt"] } else { &[] },
        ),
        call("retry", Action::Edit("edit.txt", "hello old", "hello new"), &["modified edit.txt"]),
        call("timeout", Action::Slow(HELD), &["created late.txt"]),
        call("delete", Action::Delete("gone.txt"), &["deleted gone.txt"]),
        call("server", Action::Server("touch", "served.txt"), &["created served.txt"]),
        call("delegate", Action::Subagent, &["deleted sub/inner.txt"]),
        shell("release", &release(), &["created go"]),
    ]);
    script.subagent = vec![vec![shell("inner", "rm sub/inner.txt", &["deleted sub/inner.txt"])]];
    let delegates = !matches!(agent, Pi | Mini);
    if delegates {
        script.main.push(vec![shell(
            "join",
            "while test -e sub/inner.txt; do sleep 0.05; done",
            &[],
        )]);
    }
    let (rig, receipt) = compare(agent, script, false);

    if agent != Mini {
        let found =
            |id| rig.find(&receipt, rig.calls().find(|call| call.id == id).unwrap()).unwrap();
        if delegates {
            assert_eq!(found("inner")["parent"], found("delegate")["id"]);
        }
        assert_eq!(rig.project.change(found("server"), "served.txt")["basis"], "window");
        assert_eq!(rig.project.verdict("--deleted keep.txt"), "contradicted never_attempted");
    }
}

/// Claude Code and Codex have a sandbox that needs no container engine.
fn sandbox(agent: Agent) {
    let outside = "test \"$(readlink /proc/self/ns/net)\" = \"$NETWORK\" || touch confined.txt";
    let script = Script::of([
        shell("delete", "rm victim.txt", &["deleted victim.txt"]),
        call(
            "write",
            Action::Write("deep/new.txt", "fresh"),
            &["created deep", "created deep/new.txt"],
        ),
        call("background", Action::Background(HELD), &["created late.txt"]),
        shell("release", &release(), &["created go"]),
        shell("confined", outside, &["created confined.txt"]),
    ]);
    let (rig, _) = compare(agent, script, true);
    assert_eq!(rig.project.verdict("--deleted victim.txt"), "confirmed done");
    let shown = rig.project.turntrace("show").stdout;
    assert!(!shown.contains(".bashrc") && !shown.contains(".agents"), "{shown}");
}

/// With the settings of `hook --config`, which must also get along with those of `run`.
fn permanent(agent: Agent) {
    for adapter in [&["--agent", "none"][..], &[]] {
        let mut rig = Rig::new(
            agent,
            Script::of([shell("delete", "rm victim.txt", &["deleted victim.txt"])]),
        );
        let mut argv = recorded(rig.prepare());
        argv.splice(2..2, adapter.iter().map(|&word| word.into()));
        let name = format!("{agent:?}").to_lowercase();
        let printed = rig.project.turntrace(&format!("hook {name} --config")).succeeds().stdout;
        let read = |name| std::fs::read_to_string(rig.project.home.join(name)).unwrap();
        let hooks = || serde_json::from_str::<Value>(&printed).unwrap()["hooks"].take();
        let (file, text) = match agent {
            OpenCode => (".config/opencode/plugins/turntrace.js", printed),
            Pi => (".pi/agent/extensions/turntrace.js", printed),
            Codex => {
                rig.put(".codex/hooks.json", &printed);
                let command = hooks()["Stop"][0]["hooks"][0]["command"].take();
                let trust = |event| codex_trust(&rig, "hooks.json", event, text(&command));
                let events = ["user_prompt_submit", "pre_tool_use", "post_tool_use", "stop"];
                (".codex/config.toml", read(".codex/config.toml") + &events.map(trust).concat())
            }
            _ => {
                let file = match agent {
                    Claude => ".claude/settings.json",
                    Copilot => ".copilot/settings.json",
                    Qwen => ".qwen/settings.json",
                    _ => ".gemini/settings.json",
                };
                let mut settings: Value = serde_json::from_str(&read(file)).unwrap();
                for (event, ours) in hooks().as_object().unwrap() {
                    let theirs = settings["hooks"][event].as_array().into_iter().flatten();
                    settings["hooks"][event] = theirs.chain(items(ours)).cloned().collect();
                }
                (file, settings.to_string())
            }
        };
        rig.put(file, &text);
        finish(&mut rig.isolated(&argv)).succeeds();
        let receipt = rig.check(&[]);
        assert_eq!((items(&receipt.0["turns"]).len(), receipt.calls().count()), (1, 1));
    }
}

/// One short run that shows that hooks arrive, with IDs and words.
fn quick(agent: Agent) {
    let script = Script::of([
        shell("delete", "rm victim.txt", &["deleted victim.txt"]),
        call("write", Action::Write("new.txt", "fresh"), &["created new.txt"]),
    ]);
    let mut rig = Rig::new(agent, script);
    rig.traced().succeeds();
    rig.check(&[]);
    assert_eq!(rig.verdicts(), ["victim.txt confirmed done"]);
}

macro_rules! for_agents {
    ($($name:ident: $scenario:ident($agent:ident),)*) => {
        $(#[test]
        fn $name() {
            $scenario($agent);
        })*
    };
}

for_agents! {
    claude_code_basic: basic(Claude),
    claude_code_edge: edge(Claude),
    claude_code_sandbox: sandbox(Claude),
    claude_code_permanent: permanent(Claude),
    codex_basic: basic(Codex),
    codex_edge: edge(Codex),
    codex_sandbox: sandbox(Codex),
    codex_permanent: permanent(Codex),
    gemini_cli_basic: basic(Gemini),
    gemini_cli_edge: edge(Gemini),
    gemini_cli_permanent: permanent(Gemini),
    opencode_basic: basic(OpenCode),
    opencode_edge: edge(OpenCode),
    opencode_permanent: permanent(OpenCode),
    pi_quick: quick(Pi),
    pi_basic_thoroughly: basic(Pi),
    pi_edge_thoroughly: edge(Pi),
    pi_permanent_thoroughly: permanent(Pi),
    copilot_cli_quick: quick(Copilot),
    copilot_cli_basic_thoroughly: basic(Copilot),
    copilot_cli_edge_thoroughly: edge(Copilot),
    copilot_cli_permanent_thoroughly: permanent(Copilot),
    qwen_code_quick: quick(Qwen),
    qwen_code_basic_thoroughly: basic(Qwen),
    qwen_code_edge_thoroughly: edge(Qwen),
    qwen_code_permanent_thoroughly: permanent(Qwen),
    mini_swe_agent_basic: basic(Mini),
    mini_swe_agent_edge: edge(Mini),
}

#[test]
fn codex_session() {
    let typed = |keys| {
        Action::Tool(
            "write_stdin",
            json!({ "session_id": SESSION, "chars": keys, "yield_time_ms": 500 }),
        )
    };
    let start = json!({ "cmd": "HISTFILE= bash --norc", "tty": true, "yield_time_ms": 300 });
    let patch = "apply_patch <<'E'\n*** Begin Patch\n*** Delete File: gone.txt\n*** End Patch\nE";
    // Codex has no hook for typing, so what is typed belongs to the call that started the shell.
    let script = Script::of([
        call("shell", Action::Tool("exec_command", start), &["deleted victim.txt"]),
        call("unheard_rm", typed("rm victim.txt\n"), &[]),
        shell("join", "while test -e victim.txt; do sleep 0.05; done", &[]),
        call("unheard_exit", typed("exit\n"), &[]),
        shell("patch", patch, &["deleted gone.txt"]),
    ]);
    let (_, receipt) = compare(Codex, script, false);
    let inner = receipt.calls().find(|call| call["tool"] == "apply_patch").unwrap();
    assert_eq!(inner["parent"], "patch");
}

#[test]
fn with_its_hooks_off_an_agents_commands_are_inferred_and_the_user_is_told() {
    let mut rig = Rig::new(Claude, Script::of([shell("delete", "rm victim.txt", &[])]));
    let mut argv = recorded(rig.prepare());
    argv.extend(["--settings".into(), r#"{"disableAllHooks":true}"#.into()]);
    let done = finish(&mut rig.isolated(&argv)).succeeds();
    assert!(done.stderr.contains("hook"), "{}", done.stderr);
    let receipt = rig.project.receipt();
    let call = receipt.calls().find(|call| call["command"] == "rm victim.txt").unwrap();
    assert_eq!(rig.project.change(call, "victim.txt")["basis"], "inferred");
}

#[test]
fn pi_runs_a_prefix_before_each_command_and_calls_tools_from_a_script_thoroughly() {
    let code = json!({ "code": "await tools.bash({ command: 'rm gone.txt' })" });
    let script = Script::of([
        shell("delete", "rm victim.txt", &["deleted victim.txt"]),
        call("script", Action::Tool("codemode", code), &["deleted gone.txt"]),
    ]);
    let mut rig = Rig::new(Pi, script);
    rig.put(
        ".pi/agent/settings.json",
        r#"{"shellCommandPrefix": "set -u", "defaultTools": ["+codemode"]}"#,
    );
    rig.traced().succeeds();
    let receipt = rig.check(&[]);
    assert_eq!(rig.project.change(receipt.call("delete"), "victim.txt")["basis"], "command");
    assert_eq!(receipt.call("script/1")["parent"], "script");
}

#[test]
fn copilot_cli_patches_and_detaches_thoroughly() {
    let patch = json!("*** Begin Patch\n*** Delete File: gone.txt\n*** End Patch\n");
    let detached =
        json!({ "command": HELD, "description": "run", "mode": "async", "detach": true });
    let script = Script::of([
        call("patch", Action::Tool("apply_patch", patch), &["deleted gone.txt"]),
        call("detach", Action::Tool("bash", detached), &["created late.txt"]),
        shell("release", &release(), &["created go"]),
    ]);
    let mut rig = Rig::new(Copilot, script);
    let argv = recorded(rig.prepare());
    // It has `apply_patch` only for models that it knows.
    rig.set(&[("COPILOT_MODEL", "gpt-5.4"), ("COPILOT_PROVIDER_WIRE_API", "responses")]);
    finish(&mut rig.isolated(&argv)).succeeds();
    let receipt = rig.project.receipt();
    let basis = |id, path| text(&rig.project.change(receipt.call(id), path)["basis"]);
    assert_eq!(
        [basis("custom_patch", "gone.txt"), basis("detach", "late.txt")],
        ["path", "command"]
    );
    assert_eq!(rig.project.sh("ls ~/.copilot/plugin-data/_direct"), "");
}
