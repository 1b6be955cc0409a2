//! Random process trees, held against a model that knows what each process is really in.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[derive(Clone)]
struct Real {
    process: ProcessId,
    variables: String,
    /// The IDs of its calls, from the innermost out.
    calls: Vec<String>,
}

/// Each move is what to do, to which live process, and a number to pick a variant by.
type Moves = Vec<(u8, usize, u8)>;

/// Plays the moves, and returns each write with the calls that it was in. With `lossy`, some forks
/// and execs are lost.
fn play(moves: &Moves, lossy: bool) -> (Scenario, Vec<(Seq, Vec<String>)>) {
    let mut scenario = Scenario::new();
    scenario.call("TURN=0 CALL=first");
    let mut alive = vec![Real { process: ROOT, variables: String::new(), calls: Vec::new() }];
    let mut writes = Vec::new();
    for (number, &(what, which, variant)) in moves.iter().enumerate() {
        let which = which % alive.len();
        let mut real = alive[which].clone();
        let lost = lossy && variant % 3 == 0;
        match what {
            0..3 => {
                if lost && variant % 2 == 0 {
                    scenario.lose(scenario.now(), None);
                    real.process = scenario.start(Origin::Unknown);
                } else {
                    real.process = scenario.fork(real.process);
                }
                match what {
                    0 => {
                        real.calls.insert(0, format!("c{number}"));
                        real.variables = format!("TURN={} CALL=c{number}", number / 8);
                    }
                    1 if variant % 5 == 0 => real.variables.clear(),
                    _ => {}
                }
                if lost && variant % 2 == 1 {
                    scenario.lose(scenario.now(), Some(real.process));
                    scenario.event(real.process, Operation::UnseenExec);
                } else {
                    scenario.exec(real.process, &["work"], &real.variables);
                }
                alive.push(real);
            }
            3 if which > 0 => scenario.exit(alive.remove(which).process),
            _ => writes.push((scenario.write(real.process, "f"), real.calls)),
        }
    }
    (scenario, writes)
}

fn moves() -> impl Strategy<Value = Moves> {
    prop::collection::vec((0..6u8, any::<usize>(), any::<u8>()), 0..80)
}

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        cases: 400,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_event_is_in_exactly_its_calls(moves in moves()) {
        let (scenario, writes) = play(&moves, false);
        let told = scenario.finish();
        prop_assert!(told.incomplete().is_empty());
        for (seq, real) in writes {
            let calls: Vec<_> = told.timeline.lineage(told.owner(seq).call).map(|call| &told.timeline.calls[call.0]).collect();
            prop_assert!(calls.iter().map(|call| &call.id).eq(&real));
            prop_assert!(calls.iter().all(|call| told.timeline.turns[call.turn.0].span.contains(&seq)));
        }
    }

    #[test]
    fn a_loss_never_puts_an_event_in_a_wrong_call_or_hides_it_from_a_complete_one(moves in moves()) {
        let (scenario, writes) = play(&moves, true);
        let told = scenario.finish();
        let calls = &told.timeline.calls;
        for (seq, real) in writes {
            let owner = told.owner(seq);
            let found: Vec<_> = told.timeline.lineage(owner.call).map(|call| &calls[call.0].id).collect();
            prop_assert!(found.iter().all(|id| real.contains(id)), "{found:?} for {real:?}");
            prop_assert!(owner.basis.is_some() || real.is_empty());
            for call in calls.iter().filter(|call| real.contains(&call.id) && !found.contains(&&call.id)) {
                prop_assert!(!call.missing.is_complete(), "{} lacks event {seq}", call.id);
            }
        }
    }

    /// The traced side can send any marks, and a damaged file can hold any order.
    #[test]
    fn no_order_of_facts_breaks_the_timeline(moves in moves(), swaps in prop::collection::vec(any::<(usize, usize)>(), 0..6)) {
        use crate::facts::mark::{Caller, Work};
        let (mut scenario, _) = play(&moves, true);
        for &(what, place, variant) in &moves {
            let pick = |shift: usize| Some(ProcessId((place >> shift) as u32 % (scenario.processes + 1)));
            let (sender, named) = (pick(8), pick(16).filter(|_| variant % 4 == 0));
            let id = format!("c{}", variant % 16);
            let call = ToolCall {
                turn: (variant % 2 == 0).then(|| (variant % 5).to_string()),
                work: [Work::Any, Work::Shell, Work::Edit, Work::Delegate, Work::Other][place % 5],
                caller: [Caller::Agent, Caller::Subagent(Some("s".into())), Caller::Call(id.clone())][place % 3].clone(),
                command: Some("work".into()),
                ..told(&id)
            };
            let statement = match what {
                0 | 1 => Statement::CallBegan(call),
                2 => Statement::CallEnded(call, Outcome { subagent: Some("s".into()), ..Outcome::default() }),
                3 => Statement::TurnBegan { turn: call.turn, prompt: None },
                4 => Statement::TurnEnded { turn: call.turn },
                _ => Statement::Hook { agent: "codex".into() },
            };
            scenario.tell(sender, named, statement);
            let mark = scenario.facts.pop().unwrap();
            scenario.facts.insert(place % scenario.facts.len(), mark);
        }
        let length = scenario.facts.len();
        swaps.iter().for_each(|swap| scenario.facts.swap(swap.0 % length, swap.1 % length));
        let told = scenario.finish();
        for (index, call) in told.timeline.calls.iter().enumerate() {
            prop_assert!(call.parent < Some(CallIx(index)));
        }
        for (seq, _) in (1..).zip(&told.facts).filter(|fact| matches!(fact.1, Fact::Event(_))) {
            let owner = told.owner(seq);
            prop_assert!(owner.call.is_none() || owner.candidates.is_empty());
        }
    }
}
