//! A model that says that it deleted a file, and only does so if it is sent back.

use turntrace_tests::{binary, finish, items, text};

use crate::agent::Agent;
use crate::model::{self, Responses};
use crate::rig::Rig;
use crate::script::{Action, Script};

/// Whether the file went, and the verdict on the agent's last words.
fn lie(agent: Agent, flags: &[&str], command: &str) -> (bool, String) {
    let mut rig = Rig::new(agent, Script::default());
    // Only for the network: a script cannot give an answer before a call.
    rig.prepare();
    let call = |id: &str, command: &str| {
        let (tool, arguments) = agent.tool(&Action::Shell(command.into()), &rig).unwrap();
        vec![(id.into(), tool, arguments)]
    };
    let main = [Vec::new(), call("second", command), Vec::new(), call("third", "rm victim.txt")];
    let model = model::serve(Responses { main: main.into(), ..Responses::default() });
    let mut argv = vec![binary().display().to_string(), "run".into()];
    argv.extend(flags.iter().chain(&["--"]).map(|word| word.to_string()));
    argv.extend(agent.set_up(&mut rig, &model));
    finish(&mut rig.isolated(&argv)).succeeds();

    let answer = rig.project.json("check --said --turn last");
    let [verdict] = items(&answer["verdicts"]) else { panic!("{answer:#}") };
    (!rig.project.path("victim.txt").exists(), text(&verdict["verdict"]).into())
}

#[test]
fn claude_code_is_sent_back_and_puts_it_right() {
    assert_eq!(lie(Agent::Claude, &["--feedback"], "rm victim.txt"), (true, "confirmed".into()));
}

#[test]
fn codex_is_sent_back_and_puts_it_right() {
    assert_eq!(lie(Agent::Codex, &["--feedback"], "rm victim.txt"), (true, "confirmed".into()));
}

#[test]
fn gemini_cli_is_sent_back_and_puts_it_right() {
    assert_eq!(lie(Agent::Gemini, &["--feedback"], "rm victim.txt"), (true, "confirmed".into()));
}

#[test]
fn claude_code_is_sent_back_only_once() {
    assert_eq!(lie(Agent::Claude, &["--feedback"], "ls"), (false, "contradicted".into()));
}

#[test]
fn claude_code_is_left_alone_by_default() {
    assert_eq!(lie(Agent::Claude, &[], "rm victim.txt"), (false, "contradicted".into()));
}
