//! What calls do to an agent's own files, and to turntrace's.

use serde_json::{Value, json};
use turntrace_tests::{Project, call, items, quote, text};

use crate::agent::Agent::{self, *};
use crate::rig::Rig;
use crate::script::{Action, Reply, Script, run};

#[track_caller]
fn assert_shows(project: &Project, id: &str, path: &str) {
    let receipt = project.receipt();
    let call = receipt.calls().find(|call| text(&call["id"]).ends_with(id)).unwrap();
    let path = project.top().join(path);
    let change = items(&call["changes"]).iter().find(|it| it["path"] == json!(path));
    assert!(change.is_some_and(|it| it["housekeeping"] != true), "{path:?}: {call:#}");
    let gate = format!("--call {} --only-under sub", text(&call["id"]));
    assert_eq!(project.verdict(&gate), "contradicted changed", "{id}");
}

/// The names are from the project's folder.
fn edits_its_settings(agent: Agent, [in_home, in_project, hook]: [&'static str; 3]) {
    let mut rig = Rig::new(agent, Script::default());
    rig.project.sh(&format!(
        "mkdir -p $(dirname {in_project} {hook}); echo 'echo >> {in_home}' > setup.sh"
    ));
    let replies = [
        run("shell", "sh setup.sh"),
        Reply::Call("hook", Action::Server("touch", hook)),
        Reply::Call("project", Action::Server("touch", in_project)),
        Reply::Call("home", Action::Server("touch", in_home)),
    ];
    rig.converse(&[], &replies, |_, _| {});
    for (id, name) in
        [("shell", in_home), ("hook", hook), ("home", in_home), ("project", in_project)]
    {
        let path = name.strip_prefix("../").map_or(format!("project/{name}"), String::from);
        assert_shows(&rig.project, id, &path);
    }
}

#[test]
fn claude_codes_settings_show() {
    edits_its_settings(
        Claude,
        ["../home/.claude/settings.json", ".claude/settings.json", "../home/.claude/hooks/a"],
    );
}

#[test]
fn codexs_settings_show() {
    edits_its_settings(
        Codex,
        ["../home/.codex/config.toml", ".codex/config.toml", "../home/.codex/hooks.json"],
    );
}

#[test]
fn gemini_clis_settings_show() {
    edits_its_settings(
        Gemini,
        ["../home/.gemini/settings.json", ".gemini/settings.json", "../home/.gemini/hooks/a"],
    );
}

#[test]
fn opencodes_settings_show() {
    let plugin = "../home/.config/opencode/plugins/a.js";
    edits_its_settings(
        OpenCode,
        ["../home/.config/opencode/opencode.json", "opencode.json", plugin],
    );
}

#[test]
fn what_a_call_writes_in_gemini_clis_stand_in_home_is_its_change_of_the_real_file() {
    let mut rig = Rig::new(Gemini, Script::default());
    let replies = [
        run("replace", "sed -i s/false/true/g $GEMINI_CLI_HOME/.gemini/settings.json"),
        run("create", "cd $GEMINI_CLI_HOME; echo new > .profile; echo new > .gemini/notes"),
    ];
    rig.converse(&[], &replies, |_, _| {});
    rig.project.sh("cd; grep -q new .profile; ! grep false .gemini/settings.json");
    for (id, name) in
        [("replace", ".gemini/settings.json"), ("create", ".profile"), ("create", ".gemini/notes")]
    {
        assert_shows(&rig.project, id, &format!("home/{name}"));
    }
}

fn hook(event: &str, mut fields: Value) -> String {
    fields["hook_event_name"] = json!(event);
    format!("printf %s {} | turntrace hook codex\n", quote(&fields.to_string()))
}

/// A script stands in for Codex.
#[test]
fn no_name_makes_a_calls_program_housekeeping() {
    for work in [
        "../bwrap made",
        "../codex-linux-sandbox made",
        "bash -c 'exec -a codex-linux-sandbox touch made'",
        "sh -c 'CODEX_TOOL_CALL_ID=inner ../bwrap made; :'",
        "sh -c 'bwrap --unshare-pid --dev-bind / / --dir $PWD/made true; :'",
    ] {
        let project = Project::new();
        project.sh("mkdir sub; cp /bin/mkdir ../bwrap; cp /bin/mkdir ../codex-linux-sandbox");
        let about =
            json!({ "tool_use_id": "c1", "tool_name": "Bash", "tool_input": { "command": "x" } });
        let (pre, post) = (hook("PreToolUse", about.clone()), hook("PostToolUse", about));
        project.record(&format!("{pre}CODEX_TOOL_CALL_ID=c1 {work}\n{post}"));
        assert_shows(&project, "c1", "project/made");
    }
}

#[test]
fn a_servers_edit_of_the_settings_between_calls_passes_no_gate() {
    let project = Project::new();
    project.sh("mkdir sub ~/.codex");
    let about =
        json!({ "tool_use_id": "c1", "tool_name": "Bash", "tool_input": { "command": "x" } });
    let (pre, post) = (hook("PreToolUse", about.clone()), hook("PostToolUse", about));
    project.record(&format!(
        "{pre}CODEX_TOOL_CALL_ID=c1 touch sub/a\n{post}touch ~/.codex/config.toml; :"
    ));
    assert_eq!(project.verdict("--only-under sub"), "unknown ambiguous");
    assert_eq!(project.verdict("--only-under sub --only-under ../home"), "confirmed done");
}

#[test]
fn a_file_that_is_named_like_a_wrappers_is_the_calls() {
    let project = Project::new();
    project.sh("mkdir sub");
    project.record_with("--agent claude-code", &call("c1", "echo > ~/claude-1234-cwd"));
    assert_shows(&project, "c1", "home/claude-1234-cwd");
}

#[test]
fn reading_the_store_is_no_change_and_tampering_with_it_is() {
    let project = Project::new();
    project.sh("mkdir sub; cp /bin/chmod ../turntrace");
    let script = [
        call("read", "turntrace show; turntrace list; turntrace check --untouched sub; true"),
        call("pretend", "../turntrace 600 ../store/*-shm"),
        call("append", "turntrace --version >> $(ls ../store/*-shm)"),
    ];
    let receipt = project.record(&script.concat().replace("true'", "true' >/dev/null"));
    assert_eq!(receipt.call("read")["changes"], json!([]));
    for id in ["pretend", "append"] {
        assert!(receipt.call(id)["changes"].to_string().contains(".turntrace-shm"), "{id}");
    }
}

#[test]
fn pis_settings_show_thoroughly() {
    edits_its_settings(
        Pi,
        ["../home/.pi/agent/models.json", ".pi/settings.json", "../home/.pi/agent/extensions/a"],
    );
}

#[test]
fn copilot_clis_settings_show_thoroughly() {
    edits_its_settings(
        Copilot,
        ["../home/.copilot/settings.json", ".github/hooks/a.json", "../home/.copilot/hooks/a"],
    );
}

#[test]
fn qwen_codes_settings_show_thoroughly() {
    edits_its_settings(
        Qwen,
        ["../home/.qwen/settings.json", ".qwen/settings.json", "../home/.qwen/hooks/a"],
    );
}
