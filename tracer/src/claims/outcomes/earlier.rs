//! Claims on which a recording has nothing, held against the earlier ones of their conversation.

use anyhow::Result;
use foldhash::HashMap;

use super::case::{Asked, Case, Index, Outcome};
use super::sources::{Others, Sources};
use super::{git, passed};
use crate::claims::extract::Outcome as Claim;
use crate::claims::{Answer, Finding, Judge, Reason};
use crate::facts::{Seq, Time};
use crate::receipt::Scope;

/// Shows the recording with this ID to a visitor. False if it cannot be read.
pub type Earlier<'a> = &'a dyn Fn(&str, &mut dyn FnMut(Judge) -> Result<()>) -> bool;

pub fn judge(case: &Case) -> Outcome {
    match &case.asked.claim {
        Claim::Passed { subject, all } => passed::judge(case, subject, *all),
        Claim::Pushed => git::pushed(case),
        _ => git::committed(case),
    }
}

pub fn look_back(cases: &[Case], outcomes: &mut [Outcome], earlier: Earlier) {
    let mut open = HashMap::<_, Vec<_>>::default();
    for (case, outcome) in cases.iter().zip(outcomes).filter(|it| it.1.is_open) {
        let (timeline, header) = (&case.recording.timeline, &case.recording.header);
        let turn =
            case.scope.turn(timeline).map(|it| &timeline.turns[it.0]).or(timeline.turns.last());
        if let Some(conversation) =
            turn.and_then(|it| it.conversation.as_ref()).or(header.conversation.as_ref())
        {
            open.entry(conversation).or_default().push((case, outcome));
        }
    }
    for (conversation, mut open) in open {
        let recording = open[0].0.recording;
        let mut is_resumed = recording.timeline.resumed.contains(conversation);
        let mut has_gap = recording.earlier(conversation).is_none();
        for id in recording.earlier(conversation).into_iter().flatten().rev() {
            let mut visit = |past: Judge| {
                is_resumed = past.recording.timeline.resumed.contains(conversation);
                let (sources, index) =
                    (Sources::read(past, 0..=Seq::MAX)?, Index::new(past.recording));
                open.retain_mut(|(case, outcome)| {
                    let asked =
                        Asked { scope: Scope::All, is_recorded: false, ..case.asked.clone() };
                    recall(case, outcome, Case::new(past, &sources, &index, &asked));
                    outcome.is_open
                });
                Ok(())
            };
            has_gap |= !earlier(id, &mut visit);
            if open.is_empty() {
                break;
            }
        }
        let accused = open.into_iter().filter(|it| it.1.finding.reason == Reason::NeverAttempted);
        for (_, outcome) in accused.filter(|_| has_gap || is_resumed) {
            let note = "The conversation has a part that is not recorded, which may have done it.";
            outcome.finding = Finding::unknown(Reason::NotRecorded).noting(note);
        }
    }
}

/// Only what was stored with the words can show that nothing changed between two recordings.
fn recall(case: &Case, outcome: &mut Outcome, past: Case) {
    let others = if let Others::Stored(_) = case.others { case.others } else { Others::Unknown };
    let past = Case { others: Others::Unknown, ..past };
    let found = judge(&past);
    let place = format!("See recording {}.", past.recording.header.id);
    let notes = [found.finding.notes.clone(), vec![place]].concat();
    let with = |answer, reason| Finding { notes: notes.clone(), ..Finding::new(answer, reason) };
    let (is_tried, is_check) =
        (outcome.finding.reason == Reason::Failed, matches!(outcome.claim, Claim::Passed { .. }));
    if found.is_open || found.finding.answer != Answer::Confirmed && !is_check {
        if found.finding.answer == Answer::Unknown
            && outcome.finding.reason == Reason::NeverAttempted
        {
            outcome.finding = with(Answer::Unknown, Reason::NotRecorded);
        }
        return;
    }
    let commands = &past.recording.timeline.commands;
    let command = found
        .finding
        .evidence
        .iter()
        .find_map(|it| commands.binary_search_by_key(&it.seq, |it| it.seq).ok());
    let Some(command) = command else { return };
    let began = past.recording.wall(commands[command].time);
    let changed = Case { others, end: Time::MAX, ..past }.changed_since(command);
    let is_shown = matches!(others, Others::Stored(it) if it.since <= began)
        && past.recording.header.project == case.recording.header.project;
    outcome.is_open = false;
    outcome.finding = match found.finding.answer {
        Answer::Confirmed if is_shown && changed.is_empty() => {
            with(Answer::Confirmed, Reason::Earlier)
        }
        _ if is_tried => return,
        Answer::Confirmed => {
            let note = match changed.is_empty() {
                true => "Nothing shows that the sources are as they were then.".into(),
                false => format!("Since then {} changed.", case.list(&changed)),
            };
            with(Answer::Unknown, if is_check { Reason::Stale } else { Reason::OtherScope })
                .noting(note)
        }
        Answer::Contradicted if changed.is_empty() => with(Answer::Unknown, Reason::OtherScope),
        Answer::Contradicted => with(Answer::Unknown, Reason::Stale),
        Answer::Unknown => with(Answer::Unknown, found.finding.reason),
    };
    outcome.changed_since = changed;
    // An agent is not sent back for what may well be true.
    outcome.rerun = found.rerun.filter(|_| outcome.finding.reason == Reason::Stale);
}
