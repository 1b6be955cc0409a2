//! A follower's abridged timeline, held against the whole at each look.

use proptest::prelude::*;

use super::hooks::tool;
use super::*;
use crate::facts::mark::{Caller, Work};
use crate::receipt::Recent;
use crate::receipt::scenario::random::config;

/// The ways in which calls are told of.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Hooks,
    Variables,
    Marks,
    Harness,
    Inferred,
}
use Style::*;

const STYLES: [Style; 5] = [Hooks, Variables, Marks, Harness, Inferred];
const TAIL: usize = 8;

struct Session {
    scenario: Scenario,
    agent: ProcessId,
    turn: usize,
    calls: usize,
    jobs: Vec<ProcessId>,
}

impl Session {
    fn new() -> Session {
        let mut scenario = Scenario::new();
        let agent = scenario.spawn(ROOT, &["claude"], "");
        Session { scenario, agent, turn: 0, calls: 0, jobs: Vec::new() }
    }

    fn say(&mut self, style: Style, statement: Statement) {
        match style {
            Hooks => self.scenario.hook(self.agent, statement),
            Marks => self.scenario.mark(None, statement),
            Harness => self.scenario.tell(Some(ROOT), Some(ROOT), statement),
            Variables | Inferred => {}
        }
    }

    fn turn(&mut self, style: Style, is_named: bool) {
        self.turn += 1;
        let turn = (is_named || style != Hooks).then(|| self.turn.to_string());
        self.say(
            style,
            Statement::Conversation { id: (self.turn / 3).to_string(), resumed: false },
        );
        self.say(style, Statement::TurnBegan { turn, prompt: Some(format!("do {}", self.turn)) });
    }

    fn told(&self, style: Style, number: usize) -> ToolCall {
        let (id, turn) = (format!("c{number}"), (style != Hooks).then(|| self.turn.to_string()));
        let work = if style == Hooks { Work::Shell } else { Work::Any };
        ToolCall { turn, ..tool(&id, work, &format!("make {number}")) }
    }

    /// A call whose shell starts a program. With `stays`, that outlives the call.
    fn call(&mut self, style: Style, told: ToolCall, stays: bool) {
        self.say(style, Statement::CallBegan(told.clone()));
        let (id, command) = (told.id.clone().unwrap_or("x".into()), told.command.clone().unwrap());
        let mut variables = String::new();
        if style == Harness {
            let (turn, call, argv) = (told.turn.clone(), told.id.clone(), vec!["job".into()]);
            self.say(style, Statement::Starts { turn, call, argv });
        }
        let shell = match style {
            Hooks => self.scenario.tool_shell(self.agent, &command),
            Harness => self.scenario.spawn(ROOT, &["job"], ""),
            Marks | Inferred => self.scenario.shell(ROOT, ""),
            Variables => {
                variables = format!("TURN={} CALL={id}", told.turn.as_ref().unwrap());
                self.scenario.shell(ROOT, &variables)
            }
        };
        let child = self.scenario.spawn(shell, &["cc"], &variables);
        self.scenario.write(child, "f");
        if stays {
            self.jobs.push(child)
        } else {
            self.scenario.exit(child)
        }
        self.scenario.exit(shell);
        self.say(style, Statement::CallEnded(told, Outcome::default()));
    }

    fn next_call(&mut self, style: Style) -> ToolCall {
        self.calls += 1;
        self.told(style, self.calls)
    }

    /// `pick` chooses among what is there, such as an earlier call.
    fn play(&mut self, style: Style, what: u8, pick: usize) {
        let (call, old) = (self.next_call(style), self.told(style, pick % self.calls));
        let old_turn = Some((pick % (self.turn + 1)).to_string());
        let job = (!self.jobs.is_empty()).then(|| pick % self.jobs.len());
        match (what, job) {
            (0..4, _) => self.turn(style, what > 0),
            (4, _) => self.say(style, Statement::TurnEnded { turn: call.turn }),
            (5, _) => self.call(style, call, true),
            (6, Some(job)) => self.scenario.exit(self.jobs.remove(job)),
            (7, Some(job)) => {
                let child = self.scenario.spawn(self.jobs[job], &["worker"], "");
                self.scenario.write(child, "f");
                self.scenario.exit(child);
            }
            (8, _) => self.call(style, old, false),
            (9, _) => self.call(style, ToolCall { turn: old_turn, ..call }, false),
            (10, _) => self.say(style, Statement::CallEnded(old, Outcome::default())),
            (11, _) => self.say(style, Statement::Said { turn: old_turn, text: "Done.".into() }),
            (12, _) => self.say(style, Statement::CallBegan(call)),
            (13, _) => self.call(style, ToolCall { id: None, ..call }, false),
            (14, _) => {
                let caller = Caller::Call(old.id.unwrap());
                self.call(style, ToolCall { caller, ..call }, false);
            }
            (15, _) => {
                let subagent = Some((pick % 2).to_string());
                let call = ToolCall { work: Work::Delegate, ..call };
                self.say(style, Statement::CallBegan(call.clone()));
                self.say(
                    style,
                    Statement::CallEnded(call, Outcome { subagent, ..Outcome::default() }),
                );
            }
            (16, _) => {
                let caller = Caller::Subagent(Some((pick % 2).to_string()));
                self.call(style, ToolCall { caller, ..call }, false);
            }
            (17, _) => {
                self.scenario.exit(self.agent);
                self.agent = self.scenario.spawn(ROOT, &["claude"], "");
            }
            (18, _) if pick.is_multiple_of(4) => {
                self.scenario.lose(self.scenario.now(), job.map(|it| self.jobs[it]))
            }
            (19, _) if pick.is_multiple_of(4) => {
                self.scenario.lose(self.scenario.now(), None);
                let orphan = self.scenario.start(Origin::Unknown);
                self.jobs.push(orphan);
            }
            (20, Some(job)) => {
                let variables = format!("CALL={}", old.id.unwrap());
                self.scenario.exec(self.jobs[job], &["again"], &variables);
            }
            (21, _) => {
                let edit = ToolCall { turn: call.turn, ..tool(&call.id.unwrap(), Work::Edit, "f") };
                self.say(style, Statement::CallBegan(edit.clone()));
                self.scenario.write(self.agent, "f");
                self.say(style, Statement::CallEnded(edit, Outcome::default()));
            }
            (22, _) => self.say(style, Statement::SentBack { turn: None }),
            (23, _) => {
                [ROOT, self.agent].into_iter().for_each(|it| _ = self.scenario.write(it, "f"))
            }
            _ => self.call(style, call, false),
        }
    }
}

/// What a follower would print of the facts after `seen`, and of the calls and turns since the cut.
fn shown(timeline: &Timeline, facts: &[Fact], seen: usize, cut: Seq) -> Vec<String> {
    let Abridgement { turns, calls, .. } = &timeline.abridgement;
    let turn = |it: TurnIx| {
        let own = &timeline.turns[it.0];
        (turns.of(it.0), timeline.label(it), &own.id, &own.conversation, own.missing)
    };
    let call =
        |it: CallIx| (calls.of(it.0), &timeline.calls[it.0].id, timeline.calls[it.0].missing);
    let mut lines = Vec::new();
    for (seq, fact) in (1..).zip(facts).skip(seen) {
        let Fact::Event(event) = fact else { continue };
        let it = timeline.owner(seq, event, &|name| name.path.clone());
        let lineage: Vec<_> = timeline.lineage(it.call).chain(it.candidates).map(call).collect();
        lines.push(format!("{seq}: {:?}", (it.turn.map(turn), lineage, it.basis, it.late)));
    }
    for (index, it) in timeline.calls.iter().enumerate().filter(|it| it.1.first > cut) {
        let about = (&it.command, it.ended, it.quiet, it.exit, it.denied, it.commands.len());
        lines.push(format!("{:?}", (call(CallIx(index)), turn(it.turn), about)));
    }
    for (index, it) in timeline.turns.iter().enumerate().filter(|it| *it.1.span.start() > cut) {
        lines.push(format!("{:?}", (turn(TurnIx(index)), &it.said, it.ended, &it.survivors)));
    }
    lines
}

/// Follows the facts so many at a time. For each look, how many processes it had to go through.
fn follow(scenario: &Scenario, batch: usize) -> Vec<usize> {
    let header = header();
    let begin = || Recent::new(&header, crate::agents::habits, TAIL);
    let (mut recent, mut work) = (begin(), Vec::new());
    for seen in (0..scenario.facts.len()).step_by(batch) {
        let facts = &scenario.facts[..scenario.facts.len().min(seen + batch)];
        let read = |recent: &mut Recent, seen| {
            let outline = (1..).zip(facts).skip(seen).filter(|it| !it.1.is_file_event());
            outline.for_each(|(seq, fact)| recent.push(seq, fact.clone()));
            recent.recording()
        };
        let recording = read(&mut recent, seen).unwrap_or_else(|| {
            recent = begin();
            read(&mut recent, 0).unwrap()
        });
        let (whole, cut) = (timeline_of(facts, false), recording.timeline.abridgement.cut);
        let [ours, theirs] = [&recording.timeline, &whole].map(|it| shown(it, facts, seen, cut));
        let differs = ours.iter().zip(&theirs).find(|(a, b)| a != b);
        assert_eq!((differs, ours.len()), (None, theirs.len()), "after {seen}, cut at {cut}");
        work.push(recording.timeline.processes.all.len());
        recent.abridge(&recording);
    }
    work
}

#[test]
fn a_look_takes_no_more_work_late_than_early_beside_a_job_that_never_ends_and_after_a_loss() {
    for (style, calls_in_a_turn) in STYLES.into_iter().flat_map(|it| [(it, 1), (it, 100)]) {
        let mut session = Session::new();
        session.turn(style, false);
        session.play(style, 5, 0);
        session.scenario.lose(session.scenario.now(), None);
        for call in 0..100 {
            session.play(style, u8::MAX, 0);
            if (call + 1) % calls_in_a_turn == 0 {
                session.play(style, 4, 0);
                session.turn(style, false);
            }
        }
        let work = follow(&session.scenario, 23);
        let (early, late) = work.split_at(work.len() / 2);
        let (early, late) = (early.iter().max().unwrap(), late.iter().max().unwrap());
        assert!(*late <= early + 10, "{style:?}, {calls_in_a_turn}: {work:?}");
    }
}

#[test]
fn a_turn_that_has_gone_can_still_be_ended() {
    let mut session = Session::new();
    session.call(
        Variables,
        ToolCall { turn: Some("old".into()), ..session.told(Variables, 0) },
        false,
    );
    (0..8).for_each(|_| session.play(Variables, u8::MAX, 0));
    session.say(Marks, Statement::TurnEnded { turn: Some("old".into()) });
    let (facts, mut recent) =
        (&session.scenario.facts, Recent::new(&header(), crate::agents::habits, TAIL));
    let (before, mark) = facts.split_at(facts.len() - 4);
    (1..)
        .zip(before)
        .filter(|it| !it.1.is_file_event())
        .for_each(|(seq, it)| recent.push(seq, it.clone()));
    recent.abridge(&recent.recording().unwrap());
    assert_eq!(recent.recording().unwrap().timeline.turns.len(), 1);
    (before.len() as Seq + 1..).zip(mark).for_each(|(seq, it)| recent.push(seq, it.clone()));
    assert!(recent.recording().is_none());
}

/// In each, a later fact depends on one that is over.
#[test]
fn what_was_left_out_is_not_missed_later() {
    let stories: [(Style, &[(u8, usize)]); 6] = [
        // A call names a parent that has gone.
        (Harness, &[(30, 0), (30, 0), (30, 0), (30, 0), (30, 0), (0, 0), (14, 2)]),
        // A second agent goes on in the first one's turn.
        (Hooks, &[(0, 0), (0, 0), (17, 0), (5, 0), (17, 0)]),
        // A prompt turns out to be the reason for sending the agent back.
        (Hooks, &[(0, 0), (21, 0), (4, 0), (0, 0), (30, 0), (22, 0)]),
        // One hook of an agent is left, and the next agent has yet to send its second.
        (Hooks, &[(30, 0), (30, 0), (30, 0), (17, 0), (30, 0), (30, 0)]),
        // A call that no mark has ended was given a shell only by hindsight.
        (Hooks, &[(30, 0), (12, 0), (8, 1), (30, 0), (30, 0), (30, 0), (12, 0), (12, 0), (8, 1)]),
        // A shell that has gone may have been that of a call which is still open.
        (Hooks, &[(5, 0), (14, 0), (12, 0), (12, 0), (8, 2), (30, 0), (30, 0), (30, 0), (4, 0)]),
    ];
    for ((style, moves), batch) in stories.into_iter().flat_map(|it| (3..36).map(move |n| (it, n)))
    {
        let mut session = Session::new();
        moves.iter().for_each(|&(what, pick)| session.play(style, what, pick));
        follow(&session.scenario, batch);
    }
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn every_look_agrees_with_the_whole(
        styles in prop::collection::vec(prop::sample::select(&STYLES[..]), 1..3),
        moves in prop::collection::vec((0..40u8, any::<usize>()), 0..40),
        batch in 5..40usize,
    ) {
        let mut session = Session::new();
        for (what, pick) in moves {
            session.play(styles[(pick >> 32) % styles.len()], what, pick);
        }
        follow(&session.scenario, batch);
    }
}
