//! Turns' numbers, answers and conversations, and processes that name a turn.

use super::*;

#[test]
fn a_turns_number_is_no_other_turns_id_and_leads_back_to_it() {
    for (ids, expected) in [
        ("a b", [1, 2].as_slice()),
        ("0 1", &[0, 1]),
        ("a 7", &[1, 2]),
        ("setup 1 2", &[0, 1, 2]),
        ("a b 0 1 2 01", &[7, 8, 0, 1, 2, 6]),
    ] {
        let mut scenario = Scenario::new();
        ids.split(' ').for_each(|id| scenario.begin_turn(id));
        let timeline = scenario.finish().timeline;
        for (turn, &label) in expected.iter().enumerate() {
            let by_id = ids.split(' ').position(|id| id == label.to_string()).map(TurnIx);
            assert_eq!(timeline.label(TurnIx(turn)), label, "{ids}");
            assert_eq!(by_id.or(timeline.numbered(label)), Some(TurnIx(turn)), "{ids}");
        }
    }
}

#[test]
fn a_process_that_names_a_turn_is_in_no_open_call_of_another() {
    for pid in [None, Some(ROOT)] {
        let mut scenario = Scenario::new();
        let earlier = scenario.shell(ROOT, "TURN=2");
        scenario.begin("a", pid);
        let (same, other) = (scenario.shell(ROOT, "TURN=1"), scenario.shell(ROOT, "TURN=2"));
        let child = scenario.shell(other, "TURN=2");
        let events = [earlier, other, child, same].map(|process| scenario.write(process, "f"));
        let its = if pid.is_some() { "1/a Pid" } else { "1/a Window" };
        assert_eq!(scenario.finish().all(events), ["2", "2", "2", its]);
    }
}

#[test]
fn a_harnesss_mark_overrules_the_turn_that_it_was_started_with() {
    let mut scenario = Scenario::new();
    scenario.exec(ROOT, &["harness"], "TURN=0");
    scenario.begin("a", None);
    let write = scenario.write(ROOT, "f");
    assert_eq!(scenario.finish().whose(write), "1/a Window");
}

impl Scenario {
    fn answer(&mut self, turn: Option<&str>, again: bool, text: &str) {
        let turn = || turn.map(String::from);
        again.then(|| self.hook(ROOT, Statement::SentBack { turn: turn() }));
        self.hook(ROOT, Statement::Said { turn: turn(), text: text.into() });
        self.stop();
    }
}

#[test]
fn only_an_answer_that_was_sent_back_is_kept_and_only_once() {
    let mut scenario = Scenario::of_claude();
    for (again, text) in [(false, "draft"), (false, "a"), (true, "a"), (true, "b")] {
        (0..2).for_each(|_| scenario.answer(Some("1"), again, text));
    }
    let turn = scenario.finish().timeline.turns.remove(0);
    assert_eq!((turn.said_before, turn.said), (vec!["a".into(), "a".into()], Some("b".into())));
}

#[test]
fn the_reason_for_sending_an_agent_back_is_no_prompt() {
    let mut scenario = Scenario::new();
    for (again, text) in [(false, "a"), (true, "a\nb"), (false, "c")] {
        scenario.hook(ROOT, Statement::TurnBegan { turn: None, prompt: None });
        scenario.answer(None, again, text);
    }
    let turns = scenario.finish().timeline.turns;
    let turns: Vec<_> =
        turns.iter().map(|it| (it.said_before.concat(), it.said.as_deref())).collect();
    assert_eq!(turns, [("a".into(), Some("b")), (String::new(), Some("c"))]);
}

#[test]
fn a_conversation_is_resumed_only_if_that_is_said_before_its_first_turn() {
    let mut scenario = Scenario::new();
    for (id, resumed) in [("a", false), ("b", true), ("a", true)] {
        let conversation = |resumed| Statement::Conversation { id: id.into(), resumed };
        scenario.hook(ROOT, conversation(resumed));
        scenario.hook(ROOT, Statement::TurnBegan { turn: None, prompt: None });
        scenario.hook(ROOT, conversation(true));
    }
    let timeline = scenario.finish().timeline;
    let ids: Vec<_> = timeline.turns.iter().filter_map(|it| it.conversation.as_deref()).collect();
    assert_eq!((ids, timeline.resumed), (vec!["a", "b", "a"], vec!["b".into()]));
}
