mod doubt;
mod model;
mod rules;

use super::*;
use crate::facts::disk::{Disk, Stat};
use crate::facts::mark::{Statement, ToolCall};
use crate::facts::{
    BatchIndex, Fact, File, FileType, FilesystemId, Name, Operation, Status, Subject, View, Witness,
};
use crate::journal::Index;
use crate::paths::{join, within};
use crate::receipt::Scope;
use crate::receipt::scenario::{Files, PROJECT, Scenario, path, random};

/// Checks a claim such as `renamed a b` against `TURN` or `TURN/CALL`, or with `*` against the recording.
/// Passing over events must not change the verdict.
pub fn verdict(
    scenario: &Scenario,
    turn: &str,
    claim: &str,
    voice: Voice,
    disk: &dyn Disk,
) -> Verdict {
    let (verb, rest) = claim.split_once(' ').unwrap();
    let kinds = [
        Kind::Deleted,
        Kind::Created,
        Kind::Modified,
        Kind::Written,
        Kind::Renamed,
        Kind::Untouched,
        Kind::Read,
        Kind::Ran,
    ];
    let kind = kinds.into_iter().find(|kind| word(kind) == verb).unwrap();
    let mention =
        |text: &str| Mention { written: text.into(), paths: text.split('|').map(path).collect() };
    let (subject, to) = match rest.split_once(' ').filter(|_| kind == Kind::Renamed) {
        Some((from, to)) => (mention(from), Some(mention(to))),
        None => (mention(rest), None),
    };
    let recording = scenario.recording();
    let (turn, call) = turn.split_once('/').map_or((turn, None), |(turn, call)| (turn, Some(call)));
    let scope = Scope::find(&recording, (turn != "*").then_some(turn), call).unwrap();
    let case = (Claim { kind, subject, to, voice, compares: false }, None);
    let [narrow, whole] = [false, true].map(|all| {
        let events = &Runs(scenario.file_events(&recording), all);
        let judge = Judge { recording: &recording, events, disk };
        let asked = vec![(super::judge::Question::new(scope, disk), vec![case.clone()])];
        let verdicts =
            if all { judge.decide_within(asked, |_, _| Ok(None)) } else { judge.decide(asked) };
        verdicts.unwrap().remove(0).remove(0)
    });
    assert_eq!(format!("{narrow:?}"), format!("{whole:?}"), "{claim}");
    narrow
}

/// Events, each in a run of its own, and whether none is ever passed over.
struct Runs(Vec<Placed>, bool);

impl Events for Runs {
    fn each(
        &self,
        wanted: &dyn Fn(BatchIndex) -> bool,
        visit: &mut dyn FnMut(Placed),
    ) -> anyhow::Result<()> {
        for placed in &self.0 {
            let mut index = Index::default();
            index.add(&placed.event);
            let keys = index.pack();
            let run = BatchIndex { first: placed.seq, last: placed.seq, keys: keys.as_chunks().0 };
            if self.1 || wanted(run) {
                visit(placed.clone());
            }
        }
        Ok(())
    }
}

fn word(value: &impl Serialize) -> String {
    serde_json::to_value(value).unwrap().as_str().unwrap().into()
}

fn brief(verdict: Verdict) -> String {
    let errno = verdict.finding.errno.map(|errno| format!(" {}", errno.name())).unwrap_or_default();
    format!("{} {}{errno}", word(&verdict.finding.answer), word(&verdict.finding.reason))
}

/// Each row is a claim, a colon and its verdict. One that starts with `said` is in a message.
#[track_caller]
fn expect_on(scenario: &Scenario, disk: &dyn Disk, turn: &str, rows: &[&str]) {
    let judge = |row: &&str| {
        let (claim, _) = row.split_once(": ").unwrap();
        let voice = if claim.starts_with("said ") { Voice::Message } else { Voice::Flag };
        let found = verdict(scenario, turn, claim.trim_start_matches("said "), voice, disk);
        format!("{claim}: {}", brief(found))
    };
    assert_eq!(rows.iter().map(judge).collect::<Vec<_>>(), rows);
}

#[track_caller]
fn expect(scenario: &Scenario, turn: &str, rows: &[&str]) {
    expect_on(scenario, &scenario.files, turn, rows);
}

#[track_caller]
fn after(setup: &str, script: &str, rows: &[&str]) {
    expect(Scenario::after(setup).call("1", "c", script), "1", rows);
}
