//! Flags and settings that switch hooks off. The agent starts, and the user is told why.

use serde_json::json;
use turntrace_tests::{Project, finish};

use crate::agent::Agent::{self, *};
use crate::rig::Rig;
use crate::script::{Script, run};

fn is_named(agent: Agent, cause: &str, adjust: impl FnOnce(&mut Rig, &mut Vec<String>)) {
    let mut rig = Rig::new(agent, Script::default());
    let done = rig.converse(&[], &[run("delete", "rm victim.txt")], adjust);
    let first = done.stderr.lines().next().unwrap_or_default();
    assert!(first.starts_with("turntrace: warning") && first.contains(cause), "{}", done.stderr);
    assert_eq!(rig.project.verdict("--deleted victim.txt"), "confirmed done");
    // Had a hook arrived, the warning would be false.
    let turn = &rig.project.receipt().0["turns"][0];
    assert_eq!((&turn["said"], turn["calls"][0].is_object()), (&json!(null), true));
}

#[test]
fn claude_code_starts_where_plugins_are_forbidden() {
    is_named(Claude, "an administrator has forbidden", |rig, _| {
        let policy = "\u{feff}{\r\n\"disableSideloadFlags\": true\r\n}";
        rig.put_in_etc("claude-code/managed-settings.d/10.json", policy);
    });
}

#[test]
fn claude_code_is_in_safe_mode() {
    is_named(Claude, "--safe-mode", |_, argv| argv.push("--safe-mode".into()));
}

#[test]
fn codex_has_its_hooks_off_in_the_project() {
    is_named(Codex, "features.hooks", |rig, _| {
        rig.put("../project/.codex/config.toml", "\u{feff}[features] # ours\r\nhooks = false\r\n");
    });
}

#[test]
fn codex_may_run_only_an_administrators_hooks() {
    is_named(Codex, "allow_managed_hooks_only", |rig, _| {
        rig.put_in_etc("codex/requirements.toml", "allow_managed_hooks_only = true");
    });
}

#[test]
fn gemini_cli_has_its_hooks_off_in_the_project() {
    is_named(Gemini, "hooksConfig.enabled", |rig, _| {
        let settings = "// ours\r\n{ \"hooksConfig\": { /* slow */ \"enabled\": false } }";
        rig.put("../project/.gemini/settings.json", settings);
    });
}

#[test]
fn gemini_cli_is_given_a_list_of_extensions() {
    is_named(Gemini, "--extensions", |_, argv| argv.extend(["-e".into(), "own".into()]));
}

#[test]
fn opencode_is_pure() {
    is_named(OpenCode, "--pure", |_, argv| argv.push("--pure".into()));
}

#[test]
fn an_agent_starts_though_its_settings_cannot_be_written() {
    let project = Project::new();
    for (agent, variable) in [("claude-code", "TMPDIR"), ("opencode", "OPENCODE_CONFIG_CONTENT")] {
        let mut run = project.command("turntrace");
        run.env(variable, "/no/such").args(["run", "--agent", agent, "--", "echo", "started"]);
        let done = finish(&mut run).succeeds();
        assert_eq!((&*done.stdout, done.stderr.contains(variable)), ("started\n", true));
    }
}

#[test]
fn doctor_names_the_cause() {
    let project = Project::new();
    project.sh("mkdir ~/.claude; echo '{\"disableAllHooks\": true}' > ~/.claude/settings.json");
    let told = project.turntrace("doctor").succeeds().stdout;
    assert!(
        told.contains("disableAllHooks in") && told.contains(".claude/settings.json"),
        "{told}"
    );
}

#[test]
fn copilot_cli_has_its_hooks_off_in_the_project_thoroughly() {
    is_named(Copilot, "disableAllHooks", |rig, _| {
        rig.put("../project/.github/copilot/settings.json", r#"{"disableAllHooks": true}"#);
    });
}

#[test]
fn copilot_cli_may_run_only_an_administrators_hooks_thoroughly() {
    is_named(Copilot, "allowManagedHooksOnly", |rig, _| {
        rig.put_in_etc(
            "github-copilot/managed-settings.json",
            r#"{"allowManagedHooksOnly": true}"#,
        );
    });
}

#[test]
fn qwen_code_has_its_hooks_off_in_the_project_thoroughly() {
    is_named(Qwen, "disableAllHooks", |rig, _| {
        rig.put("../project/.qwen/settings.json", r#"{"disableAllHooks": true}"#);
    });
}
