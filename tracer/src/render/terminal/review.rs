//! A message's verdicts and what it left out: in full for `check`, and in brief for `show`.

use super::verdicts::{MARGIN, brief, verdicts};
use super::work::Lines;
use super::{BOLD, DIM, GREEN, Layout, Line, PLAIN, YELLOW};
use crate::claims::Answer;
use crate::claims::message::Review;
use crate::facts::FileType;
use crate::receipt::{Change, Effect, Scope};
use crate::report::answers::{Answers, Words};
use crate::report::git::InGit;
use crate::report::text::{self, clip, count, one_line};
use crate::report::view::View;

const CUT: &str = "Only the start of these words was stored. The rest is not checked.";

/// Recorded words stand each under their turn.
pub fn answers(answers: &Answers, in_git: &InGit, layout: &Layout) -> String {
    let Answers { recording, scope, words, reviews, .. } = answers;
    let flagged = verdicts(recording, *scope, &answers.verdicts, layout);
    if answers.is_silent() {
        return flagged
            + "The agent's words were not recorded here. Pass them with --text FILE, \
            or record them with `turntrace mark say`.\n";
    }
    let (headed, mut out) = (*words == Some(Words::Recorded), String::new());
    for review in reviews {
        if let (Scope::Turn(turn), true) = (review.scope, headed) {
            out += if out.is_empty() { "" } else { "\n" };
            let said = recording.timeline.turns[turn.0].said.as_deref().unwrap_or_default();
            let said = clip(&one_line(said.as_bytes()), layout.columns() - 16);
            let line =
                Line::default().add(BOLD, format!("turn {}", recording.timeline.label(turn)));
            line.note(DIM, format!("\"{said}\"")).end(&mut out);
        }
        if review.verdicts.is_empty() {
            Line::default().add(DIM, "These words make no claim about a file.").end(&mut out);
        }
        out += &verdicts(recording, review.scope, &review.verdicts, layout);
        let (minor, major) = in_git.part(recording, &review.unclaimed);
        if !review.unclaimed.is_empty() {
            let line = Line::default()
                .add(if major.is_empty() { DIM } else { YELLOW.bold() }, "unclaimed");
            let folded =
                format!("{} to ignored or generated files (--json)", count(minor.len(), "change"));
            if major.is_empty() {
                line.pad(MARGIN).add(DIM, folded).end(&mut out);
            } else {
                let text = format!("the words leave out {}", count(major.len(), "change"));
                line.pad(MARGIN).add(PLAIN, text).end(&mut out);
                Lines {
                    recording,
                    in_git,
                    counts: &Default::default(),
                    all: false,
                    indent: MARGIN,
                    out: &mut out,
                }
                .changes(&major);
                if !minor.is_empty() {
                    Line::at(MARGIN).add(DIM, format!("and {folded}")).end(&mut out);
                }
            }
        }
        if review.cut {
            Line::default().add(YELLOW, CUT).end(&mut out);
        }
    }
    flagged + &out
}

/// The lines under a turn's words. The changes themselves stand above them.
pub(super) fn under_turn(view: View, review: &Review, out: &mut String) {
    const CONFIRMED: usize = 4;
    const NAMED: usize = 3;
    let recording = view.recording;
    let is_confirmed = |it: &&crate::claims::Verdict| it.finding.answer == Answer::Confirmed;
    let confirmed = review.verdicts.iter().filter(is_confirmed).count();
    let folds = confirmed > CONFIRMED && !view.all;
    if folds {
        let line = Line::at(4).add(GREEN.bold(), "confirmed").pad(4 + MARGIN);
        line.add(PLAIN, count(confirmed, "claim")).end(out);
    }
    for verdict in review.verdicts.iter().filter(|it| !(folds && is_confirmed(it))) {
        Line::at(4).join(brief(verdict)).end(out);
    }
    let (_, mut major) = view.annotations.in_git.part(recording, &review.unclaimed);
    if major.iter().any(|it| it.kind != FileType::Dir) {
        major.retain(|it| it.kind != FileType::Dir || it.effect != Effect::Deleted);
    }
    major.sort_by_key(|change| change.effect);
    if !major.is_empty() {
        let name = |it: &&Change| {
            format!(
                "{} {}",
                it.effect.name(),
                text::name(recording, it.from.as_ref().unwrap_or(&it.name))
            )
        };
        let mut list = major.iter().take(NAMED).map(name).collect::<Vec<_>>().join(", ");
        if major.len() > NAMED {
            list += &format!(" and {} more", text::number((major.len() - NAMED) as u64));
        }
        Line::at(4).add(YELLOW.bold(), "unclaimed").pad(4 + MARGIN).add(PLAIN, list).end(out);
    }
    if review.cut {
        Line::at(4).add(YELLOW, CUT).end(out);
    }
}
