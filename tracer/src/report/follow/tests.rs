use std::path::PathBuf;

use proptest::prelude::*;
use tempfile::TempDir;

use super::{Due, Growing, Shown};
use crate::facts::mark::Statement;
use crate::facts::{Fact, Seq};
use crate::journal::{Journal, Writer};
use crate::receipt::checks::Doer;
use crate::receipt::programs::{Sure, programs};
use crate::receipt::scenario::{Scenario, random};
use crate::receipt::{Part, Scope};
use crate::report::Report;
use crate::report::deeds::deeds;

/// A recording under way, and its follower.
struct Live {
    _folder: TempDir,
    path: PathBuf,
    writer: Writer,
    growing: Growing,
}

impl Live {
    fn of(scenario: &Scenario) -> Live {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("r.turntrace");
        let writer = Writer::create(&path, 0o600, &scenario.header).unwrap();
        let mut growing = Growing::new(&path);
        growing.tail = 4;
        Live { _folder: folder, growing, path, writer }
    }

    fn store(&mut self, facts: &[Fact]) {
        facts.iter().for_each(|fact| self.writer.append(fact));
        self.writer.flush().unwrap();
    }

    fn journal(&self) -> Journal {
        Journal::peek(&self.path).unwrap().taken_for_live()
    }

    fn look<T>(&mut self, ask: impl FnOnce(&Report) -> T) -> T {
        let report = self.growing.read(self.journal()).unwrap().unwrap();
        let answer = ask(&report);
        self.growing.put_back(report);
        answer
    }

    fn anew(&self) -> anyhow::Result<Report> {
        Report::new(self.journal().into())
    }
}

/// The parts that are due, by their IDs, each with its changes, its checks and its verdicts.
fn due(shown: &mut Shown, report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    let mut show = |report: &Report, scope, due: &[Due]| {
        let (recording, (receipt, notes)) = (&report.recording, report.work_due(scope, due)?);
        for &(turn, part, after) in due {
            let (id, doer) = match part {
                Part::Own(call) => (&recording.timeline.calls[call.0].id[..], Doer::Call(call)),
                _ => ("", Doer::NoCall(Some(turn))),
            };
            let changes = receipt.work(part).changes.iter().map(|it| (it.effect, &it.name));
            let deeds = deeds(recording, doer).into_iter().map(|it| (it.text, it.result));
            let work = (Vec::from_iter(changes), Vec::from_iter(deeds));
            lines.push(format!("{} {id} {after} {work:?}", recording.timeline.label(turn)));
        }
        for review in &notes.reviews {
            let files = review.verdicts.iter().map(|it| &it.finding);
            let findings = files.chain(review.outcomes.iter().map(|it| &it.finding));
            lines.extend(findings.map(|it| format!("{:?} {:?}", it.reason, it.notes)));
        }
        Ok(())
    };
    shown.catch_up(report, Scope::All, false, &mut show).unwrap();
    lines
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..random::config(0) })]

    #[test]
    fn each_look_shows_what_a_reading_from_the_start_would(
        calls in prop::collection::vec((0..3u8, random::script(4), 0..12u8), 12..20),
        batch in 3..12usize,
    ) {
        let (mut scenario, mut turn) = (random::scenario("", 0), 1);
        for (call, (step, script, how)) in calls.into_iter().enumerate() {
            turn += step / 2;
            scenario.begin(&turn.to_string(), &call.to_string(), &script);
            match how {
                0 if call < 4 => scenario.lose("put b"),
                1..4 => scenario.start(&["python3", "-m", "pytest"], &[]).run(&script).exit(1),
                _ => scenario.run(&script),
            };
            scenario.exit(0);
            if how % 3 == 1 {
                let text = "I deleted `./a`. All tests pass.".into();
                scenario.mark(Statement::Said { turn: Some(turn.to_string()), text });
            }
        }
        let (mut live, mut was_abridged) = (Live::of(&scenario), false);
        let (mut ours, mut theirs) = (Shown::default(), Shown::default());
        for facts in scenario.facts.chunks(batch) {
            live.store(facts);
            let shown = live.look(|report| {
                was_abridged |= !report.is_whole();
                due(&mut ours, report)
            });
            prop_assert_eq!(shown, due(&mut theirs, &live.anew().unwrap()));
        }
        prop_assert!(was_abridged);
    }
}

#[test]
fn a_look_reads_no_batch_that_an_earlier_one_has_read() {
    let mut scenario = Scenario::after("");
    scenario.begin("1", "a", "test").start(&["python3", "-m", "pytest"], &[]);
    scenario.run("put report.xml").exit(1).exit(1);
    let mut live = Live::of(&scenario);
    let before = scenario.facts.len();
    live.store(&scenario.facts);
    live.growing.tail = 100;
    live.look(|_| ());
    assert!(live.growing.read(live.journal()).unwrap().is_none());

    let db = rusqlite::Connection::open(&live.path).unwrap();
    db.execute("UPDATE batches SET outline = x'00', files = x'00'", []).unwrap();
    live.store(&scenario.call("2", "b", "put b").facts[before..]);
    assert!(live.anew().is_err());
    live.look(|Report { journal, recording }| {
        let ids: Vec<_> = recording.timeline.calls.iter().map(|it| &it.id).collect();
        assert_eq!(ids, ["a", "b"]);
        // Only an event of the first batch shows that the module was there.
        let pytest = &recording.timeline.commands[2];
        assert_eq!(recording.scripts.ran(pytest, &programs(&pytest.exec)), Sure::Yes);
        let mut facts = Vec::new();
        let keep = |_, fact| {
            facts.push(fact);
            Ok(())
        };
        journal.all_after(before as Seq, keep).unwrap();
        assert_eq!(facts, scenario.facts[before..]);
    });
}
