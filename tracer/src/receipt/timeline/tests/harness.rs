//! A harness that sends its own marks.

use super::*;
use crate::facts::mark::Work;

impl Scenario {
    fn own(&mut self, statement: Statement) {
        self.tell(Some(ROOT), Some(ROOT), statement);
    }

    fn open(&mut self, turn: &str, id: Option<&str>, work: Work) {
        self.own(Statement::TurnBegan { turn: Some(turn.into()), prompt: None });
        if let Some(id) = id {
            self.own(Statement::CallBegan(ToolCall { turn: Some(turn.into()), work, ..told(id) }));
        }
    }

    fn touches(&mut self, turn: Option<&str>, call: Option<&str>, path: &str) -> Seq {
        let (turn, call) = (turn.map(Into::into), call.map(Into::into));
        self.own(Statement::Touches { turn, call, paths: vec![format!("/work/{path}")] });
        self.write(ROOT, path)
    }

    fn starts(&mut self, turn: &str, call: Option<&str>, program: &str) {
        let (turn, call) = (Some(turn.into()), call.map(Into::into));
        self.own(Statement::Starts { turn, call, argv: vec![program.into()] });
    }

    fn child_writes(&mut self, program: &str) -> Seq {
        let child = self.spawn(ROOT, &[program], "");
        self.write(child, "f")
    }
}

#[test]
fn a_call_that_has_the_process_to_itself_has_all_of_its_work() {
    let mut scenario = Scenario::new();
    let server = scenario.spawn(ROOT, &["server"], "");
    scenario.open("1", Some("a"), Work::Any);
    let events = [scenario.write(ROOT, "f"), scenario.write(server, "f")];
    let told = scenario.finish();
    assert_eq!(told.all(events), ["1/a Pid", "1 Ambiguous a"]);
    assert_eq!(told.call("a").process, None);
}

#[test]
fn an_agent_that_starts_beside_a_call_is_no_part_of_it() {
    let mut scenario = Scenario::new();
    scenario.open("1", Some("a"), Work::Shared);
    let agent = scenario.spawn(ROOT, &["claude"], "");
    let hook = scenario.spawn(agent, &["turntrace", "hook"], "");
    scenario.tell(Some(hook), None, Statement::Hook { agent: "claude-code".into() });
    scenario.tell(Some(hook), None, Statement::TurnBegan { turn: Some("2".into()), prompt: None });
    let write = scenario.write(agent, "f");
    assert_eq!(scenario.finish().whose(write), "2");
}

#[test]
fn what_a_shared_process_does_not_name_is_uncertain() {
    let mut scenario = Scenario::new();
    scenario.open("1", Some("a"), Work::Shared);
    let one_turn = [scenario.write(ROOT, "f"), scenario.child_writes("job")];
    scenario.open("2", None, Work::Shared);
    let two_turns = [scenario.write(ROOT, "f"), scenario.child_writes("job")];
    scenario.end("a");
    let no_call = [scenario.write(ROOT, "f"), scenario.child_writes("job")];
    let told = scenario.finish();
    assert_eq!(told.all(one_turn), ["1 Ambiguous a"; 2]);
    assert_eq!(told.all(two_turns), ["- Ambiguous a"; 2]);
    assert_eq!(told.all(no_call), ["-"; 2]);
}

#[test]
fn a_named_file_is_its_partys_until_another_names_it() {
    let mut scenario = Scenario::new();
    scenario.open("1", Some("a"), Work::Shared);
    scenario.open("2", Some("b"), Work::Shared);
    scenario.open("3", None, Work::Shared);
    let events = [
        scenario.touches(Some("1"), Some("a"), "x"),
        scenario.touches(Some("2"), Some("b"), "y"),
        scenario.touches(Some("3"), None, "z"),
        scenario.touches(Some("2"), Some("b"), "x"),
        scenario.touches(None, None, "y"),
    ];
    scenario.end("a");
    let after = scenario.write(ROOT, "x");
    let told = scenario.finish();
    let unsure = "- Ambiguous a b";
    assert_eq!(told.all(events), ["1/a Path", "2/b Path", "3", unsure, unsure]);
    assert_eq!(told.whose(after), "2/b Path");
}

#[test]
fn an_announced_child_is_its_partys_unless_two_are_alike() {
    let mut scenario = Scenario::new();
    scenario.open("1", Some("a"), Work::Shared);
    scenario.open("2", Some("b"), Work::Shared);
    scenario.open("3", None, Work::Shared);
    let mut events = Vec::new();
    for (turn, call) in [("1", Some("a")), ("2", Some("b")), ("2", None), ("3", None)] {
        scenario.starts(turn, call, "job");
        events.push(scenario.child_writes("job"));
    }
    scenario.starts("1", Some("a"), "job");
    scenario.starts("2", Some("b"), "job");
    events.extend([scenario.child_writes("job"), scenario.child_writes("job")]);
    let told = scenario.finish();
    let unsure = "- Ambiguous a b";
    assert_eq!(
        events.into_iter().map(|it| told.whose(it)).collect::<Vec<_>>(),
        ["1/a Command", "2/b Command", "2 Ambiguous b", "3", unsure, unsure]
    );
}

#[test]
fn a_child_for_nobody_cannot_take_the_place_of_an_announced_one() {
    let mut scenario = Scenario::new();
    scenario.open("1", Some("a"), Work::Shared);
    scenario.starts("1", Some("a"), "job");
    scenario.own(Statement::Starts { turn: None, call: None, argv: vec!["job".into()] });
    let alike = [scenario.child_writes("job"), scenario.child_writes("job")];
    scenario.starts("1", Some("a"), "job");
    scenario.spawn(ROOT, &["job"], "TURN=1 CALL=b");
    let next = scenario.child_writes("job");
    let told = scenario.finish();
    assert_eq!(told.all(alike), ["1 Ambiguous a"; 2]);
    assert_eq!(told.whose(next), "1/a Command");
}

#[test]
fn a_program_that_never_started_is_forgotten_with_its_call() {
    let mut scenario = Scenario::new();
    scenario.open("1", Some("a"), Work::Shared);
    scenario.starts("1", Some("a"), "job");
    scenario.own(Statement::CallEnded(told("a"), Outcome::default()));
    scenario.open("1", Some("b"), Work::Any);
    let write = scenario.child_writes("job");
    assert_eq!(scenario.finish().whose(write), "1/b Pid");
}

#[test]
fn a_turn_lasts_until_its_harness_ends_it_or_dies() {
    let mut scenario = Scenario::new();
    let worker = scenario.fork(ROOT);
    let began = Statement::TurnBegan { turn: Some("1".into()), prompt: None };
    scenario.tell(Some(worker), Some(worker), began);
    scenario.open("2", None, Work::Any);
    let bystander = scenario.fork(ROOT);
    let both = [worker, ROOT, bystander].map(|process| scenario.write(process, "f"));
    assert_eq!(scenario.so_far(false).timeline.turns[0].ended, None);
    scenario.exit(worker);
    let after = scenario.write(bystander, "f");
    let told = scenario.finish();
    assert_eq!(
        (told.all(both), told.whose(after)),
        (["1", "2", "-"].map(String::from), "2".into())
    );
}
