//! Calls that an agent's hooks tell of.

use super::*;
use crate::facts::mark::{Caller, Work};

pub(super) fn tool(id: &str, work: Work, about: &str) -> ToolCall {
    let paths = (work == Work::Edit).then(|| name(about).path.to_string()).into_iter().collect();
    ToolCall { work, command: Some(about.into()), paths, ..told(id) }
}

impl Scenario {
    pub(super) fn of_claude() -> Scenario {
        let mut scenario = Scenario::new();
        scenario.hook(ROOT, Statement::TurnBegan { turn: Some("1".into()), prompt: None });
        scenario
    }

    pub(super) fn hook(&mut self, agent: ProcessId, statement: Statement) {
        let shell = self.spawn(agent, &["sh", "-c", "turntrace hook claude-code"], "");
        let sender = self.spawn(shell, &["turntrace", "hook"], "");
        self.tell(Some(sender), None, Statement::Hook { agent: "claude-code".into() });
        self.tell(Some(sender), None, statement);
        self.exit(sender);
        self.exit(shell);
    }

    pub(super) fn pre(&mut self, id: &str, work: Work, about: &str) {
        self.hook(ROOT, Statement::CallBegan(tool(id, work, about)));
    }

    pub(super) fn post(&mut self, id: &str) {
        self.hook(ROOT, Statement::CallEnded(told(id), Outcome::default()));
    }

    pub(super) fn stop(&mut self) {
        self.hook(ROOT, Statement::TurnEnded { turn: None });
    }

    pub(super) fn tool_shell(&mut self, parent: ProcessId, command: &str) -> ProcessId {
        let script = format!(
            "source snapshot && eval '{command}' < /dev/null && pwd -P >| /tmp/claude-1a2b-cwd"
        );
        self.spawn(parent, &["bash", "-c", &script], "")
    }
}

#[test]
fn overlapping_commands_are_matched_by_text_and_nothing_else_joins_them() {
    let mut scenario = Scenario::of_claude();
    let server = scenario.spawn(ROOT, &["server"], "");
    scenario.pre("a", Work::Shell, "ls");
    scenario.pre("b", Work::Shell, "ls sub");
    let users_hook = scenario.spawn(ROOT, &["sh", "-c", "ls >> log"], "");
    let own = scenario.spawn(ROOT, &["ls"], "");
    let (second, first) = (scenario.tool_shell(ROOT, "ls sub"), scenario.tool_shell(ROOT, "ls"));
    let events =
        [first, second, users_hook, own, server, ROOT].map(|process| scenario.write(process, "f"));
    let told = scenario.finish();
    assert_eq!(told.all(events), ["1/a Command", "1/b Command", "1", "1", "1", "1"]);
    assert!(told.timeline.heard_from_agent);
}

#[test]
fn the_same_command_twice_at_once_is_ambiguous_unless_one_was_denied() {
    for (denied, whose) in [(false, "1 Ambiguous a b"), (true, "1/b Command")] {
        let mut scenario = Scenario::of_claude();
        scenario.pre("a", Work::Shell, "make");
        scenario.pre("b", Work::Shell, "make");
        let shell = scenario.tool_shell(ROOT, "make");
        let write = scenario.write(shell, "f");
        scenario.post("b");
        (!denied).then(|| scenario.post("a"));
        scenario.stop();
        assert_eq!(scenario.finish().whose(write), whose);
    }
}

#[test]
fn a_command_that_the_users_hook_rewrote_goes_to_the_only_call_that_waits() {
    let mut scenario = Scenario::of_claude();
    scenario.pre("a", Work::Shell, "git status");
    let shell = scenario.tool_shell(ROOT, "filter git status");
    let write = scenario.write(shell, "f");
    scenario.exit_with(shell, 3);
    scenario.post("a");
    let told = scenario.finish();
    assert_eq!(
        (&*told.whose(write), told.call("a").exit),
        ("1/a Window", Some(ExitStatus::Code(3)))
    );
}

#[test]
fn a_wrapper_that_we_do_not_know_is_not_taken_for_no_call() {
    let mut scenario = Scenario::of_claude();
    scenario.pre("known", Work::Shell, "ls");
    scenario.tool_shell(ROOT, "ls");
    scenario.pre("a", Work::Shell, "rm f");
    let shell = scenario.spawn(ROOT, &["bash", "-c", "new wrapper; rm f"], "");
    let write = scenario.write(shell, "f");
    scenario.post("a");
    assert_eq!(scenario.finish().whose(write), "1 Ambiguous a");
}

#[test]
fn a_background_command_is_found_though_its_sandbox_starts_after_the_call_has_ended() {
    let mut scenario = Scenario::of_claude();
    scenario.pre("a", Work::Shell, "serve");
    let sandbox = scenario.spawn(ROOT, &["bwrap", "--", "sh", "…"], "");
    scenario.post("a");
    let first = scenario.fork(sandbox);
    let Some(Fact::Event(Event { operation: Operation::Start(start), .. })) =
        scenario.facts.last_mut()
    else {
        panic!()
    };
    start.inner_pid = 1;
    let placeholder = scenario.event(first, Operation::Mkdir { file: file(".vscode") });
    let more = scenario.write(first, ".bashrc");
    let shell = scenario.tool_shell(sandbox, "serve");
    let pretender = scenario.spawn(shell, &["bwrap"], "");
    let events = [placeholder, more, scenario.write(shell, "f"), scenario.write(pretender, "f")];
    let its = "1/a Command late";
    assert_eq!(scenario.finish().all(events), ["1 housekeeping", "1", its, its]);
}

#[test]
fn an_edit_takes_its_file_its_draft_and_its_folders_from_the_agent_alone() {
    let mut scenario = Scenario::of_claude();
    scenario.pre("failed", Work::Edit, "d/a");
    scenario.pre("edit", Work::Edit, "d/a");
    let formatter = scenario.spawn(ROOT, &["sh", "-c", "format d/a"], "");
    let events = [
        scenario.event(ROOT, Operation::Mkdir { file: file("d") }),
        scenario.write(ROOT, "d/a.tmp.7.ab"),
        scenario.write(ROOT, "d/a"),
        scenario.write(formatter, "d/a"),
        scenario.write(ROOT, "/home/.claude/history"),
        scenario.write(ROOT, "d/ab"),
    ];
    scenario.post("edit");
    scenario.stop();
    let its = "1/edit Path";
    assert_eq!(
        scenario.finish().all(events),
        [its, its, its, "1", "1 housekeeping", "1 Ambiguous edit"]
    );
}

#[test]
fn a_servers_work_belongs_to_a_call_only_while_that_is_open() {
    let mut scenario = Scenario::of_claude();
    let server = scenario.spawn(ROOT, &["sh", "-c", "server"], "");
    let users_hook = scenario.spawn(ROOT, &["sh", "-c", "log"], "");
    scenario.pre("a", Work::Server, "");
    let during = [server, users_hook, ROOT].map(|process| scenario.write(process, "f"));
    scenario.exit(users_hook);
    scenario.post("a");
    let after = scenario.write(server, "f");
    let told = scenario.finish();
    assert_eq!(
        (told.all(during), &*told.whose(after)),
        (["1/a Window", "1", "1"].map(String::from), "1")
    );
}

#[test]
fn a_calls_shell_reports_to_the_agent_as_housekeeping_but_answers_for_the_agents_files() {
    let mut scenario = Scenario::of_claude();
    scenario.pre("a", Work::Shell, "x");
    let shell = scenario.tool_shell(ROOT, "x");
    let paths = ["/tmp/claude-1a2b-cwd", "claude-1a2b-cwd", "/home/.claude/settings.json"];
    let events = paths.map(|path| scenario.write(shell, path));
    assert_eq!(scenario.finish().all(events), ["1 housekeeping", "1/a Command", "1/a Command"]);
}

#[test]
fn subagents_are_put_under_the_calls_that_started_them_and_outlive_the_turn() {
    let mut scenario = Scenario::of_claude();
    scenario.pre("first", Work::Delegate, "");
    scenario.pre("second", Work::Delegate, "");
    let caller = Caller::Subagent(Some("helper".into()));
    scenario.hook(ROOT, Statement::CallBegan(ToolCall { caller, ..tool("edit", Work::Edit, "f") }));
    let outcome = Outcome { subagent: Some("helper".into()), ..Outcome::default() };
    scenario.hook(ROOT, Statement::CallEnded(told("first"), outcome));
    scenario.stop();
    let write = scenario.write(ROOT, "f");
    assert_eq!(scenario.finish().whose(write), "1/first/edit Path");
}

#[test]
fn an_agent_that_a_call_starts_has_turns_of_its_own_inside_that_call() {
    let mut scenario = Scenario::of_claude();
    scenario.pre("outer", Work::Shell, "claude");
    let shell = scenario.tool_shell(ROOT, "claude");
    let inner = scenario.spawn(shell, &["claude"], "");
    scenario.hook(inner, Statement::TurnBegan { turn: None, prompt: None });
    scenario.hook(
        inner,
        Statement::CallBegan(ToolCall { turn: None, ..tool("edit", Work::Edit, "f") }),
    );
    let events = [inner, ROOT].map(|process| scenario.write(process, "f"));
    assert_eq!(scenario.finish().all(events), ["2/outer/edit Path", "1"]);
}

#[test]
fn an_end_without_an_id_finds_its_call_by_what_it_ran() {
    let mut scenario = Scenario::of_claude();
    scenario.pre("a", Work::Shell, "one");
    scenario.pre("b", Work::Shell, "two");
    let ended = ToolCall { id: None, turn: None, ..tool("", Work::Shell, "one") };
    scenario.hook(ROOT, Statement::CallEnded(ended, Outcome::default()));
    let told = scenario.so_far(false);
    assert!(told.call("a").ended.is_some() && told.call("b").ended.is_none());
}

#[test]
fn a_call_whose_first_hook_came_too_late_or_never_is_not_complete() {
    let mut scenario = Scenario::of_claude();
    scenario.pre("prompt", Work::Look, "");
    scenario.tell(None, None, Statement::Hook { agent: "claude-code".into() });
    scenario.tell(None, None, Statement::CallBegan(tool("stale", Work::Edit, "f")));
    scenario.post("unannounced");
    assert_eq!(scenario.finish().incomplete(), ["1", "stale", "unannounced"]);
}

#[test]
fn an_agent_that_a_marked_call_starts_stays_inside_it() {
    let mut scenario = Scenario::new();
    scenario.begin("task", None);
    let agent = scenario.spawn(ROOT, &["claude"], "");
    scenario.hook(agent, Statement::TurnBegan { turn: Some("1".into()), prompt: None });
    scenario.hook(agent, Statement::CallBegan(tool("a", Work::Shell, "make")));
    let shell = scenario.tool_shell(agent, "make");
    let events = [shell, agent].map(|process| scenario.write(process, "f"));
    assert_eq!(scenario.finish().all(events), ["1/task/a Command", "1/task Window"]);
}

#[test]
fn only_the_agent_keeps_its_settings_and_a_server_answers_for_all_its_files() {
    let mut scenario = Scenario::of_claude();
    let server = scenario.spawn(ROOT, &["bwrap"], "");
    let (settings, state, log) =
        ("/home/.claude/settings.json", "/home/.claude.json", "/home/.claude/log");
    let between = [settings, state, log].map(|path| scenario.write(server, path));
    scenario.pre("a", Work::Server, "");
    let during = [settings, state, log].map(|path| scenario.write(server, path));
    scenario.post("a");
    scenario.pre("b", Work::Other, "");
    let itself = [settings, state, log].map(|path| scenario.write(ROOT, path));
    scenario.post("b");
    let told = scenario.finish();
    assert_eq!(told.all(between), ["1", "1", "1 housekeeping"]);
    assert_eq!(told.all(during), ["1/a Window"; 3]);
    assert_eq!(told.all(itself), ["1 Ambiguous b", "1 housekeeping", "1 housekeeping"]);
}
