//! Checks and commits through each agent's own shell, with all that it wraps around a command.

use turntrace_tests::{items, text};

use crate::agent::Agent;
use crate::rig::Rig;
use crate::script::{Script, shell};

#[test]
fn each_agents_shell_shows_a_failure_behind_a_pipe() {
    shows_a_failure_behind_a_pipe(&[Agent::Claude, Agent::Codex, Agent::Gemini, Agent::OpenCode]);
}

#[test]
fn each_agents_shell_shows_a_failure_behind_a_pipe_thoroughly() {
    shows_a_failure_behind_a_pipe(&[Agent::Pi, Agent::Copilot, Agent::Qwen]);
}

fn shows_a_failure_behind_a_pipe(agents: &[Agent]) {
    for &agent in agents {
        let script = Script::of([
            shell("test", "python3 -B -m unittest 2>&1 | tail -n 1", &[]),
            shell("commit", "git commit -q --allow-empty -m Finish", &[]),
        ]);
        let mut rig = Rig::new(agent, script);
        rig.project.sh("echo 'raise Exception' > test_a.py");
        rig.traced().succeeds();
        let (receipt, shown) = (rig.project.receipt(), rig.project.turntrace("show --all").stdout);
        let all = |list, field| {
            let found = receipt.calls().flat_map(|call| items(&call[list]));
            found.map(|it| it[field].to_string()).collect::<Vec<_>>().join(" ")
        };
        let found = [all("checks", "result"), all("masked", "exit"), all("commits", "subject")];
        assert_eq!(found, ["\"failed\"", "1", "\"Finish\""], "{shown}");

        let flags = "check --passed tests --passed lint --committed --pushed";
        let answer = rig.project.json(flags);
        let reasons: Vec<_> =
            items(&answer["outcomes"]).iter().map(|it| text(&it["reason"])).collect();
        let told = rig.project.turntrace(flags).stdout;
        assert_eq!(
            reasons,
            ["failed", "never_attempted", "done", "never_attempted"],
            "{shown}{told}"
        );
    }
}
