//! A verdict in words, for every view.

use super::deeds::Tone;
use super::line::{Line, Piece, Place};
use super::text::{self, count, safe};
use crate::claims::extract::Outcome as Claim;
use crate::claims::message::Review;
use crate::claims::network::NetworkClaim;
use crate::claims::outcomes::Outcome;
use crate::claims::{Answer, Finding, Kind, Reason, Verdict};
use crate::receipt::{Recording, Scope};

/// The JSON's word for a claim, and its subject.
pub fn named(claim: &Claim) -> (&'static str, Option<String>) {
    match claim {
        Claim::Passed { subject, .. } => ("passed", Some(subject.text.clone())),
        Claim::Committed => ("committed", None),
        Claim::Pushed => ("pushed", None),
        Claim::Network(NetworkClaim::Connected(peer)) => ("connected", Some(peer.written.clone())),
        Claim::Network(NetworkClaim::Listened(port)) => ("listened", Some(port.to_string())),
        Claim::Network(NetworkClaim::Offline) => ("offline", None),
        Claim::Network(NetworkClaim::OnlyHosts(globs)) => {
            let globs: Vec<_> = globs.iter().map(|it| it.written.as_str()).collect();
            ("only_hosts", Some(globs.join(", ")))
        }
        Claim::Only(names) => {
            ("only", Some(names.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(", ")))
        }
    }
}

/// The claim in words, before and after the part of it that is the agent's own text.
pub fn wording(claim: &Claim) -> (&'static str, Option<String>, &'static str) {
    let subject = named(claim).1.map(safe);
    let fixed = match (claim, subject.as_deref()) {
        (Claim::Only(_), _) => return ("only ", subject, " changed"),
        (Claim::Network(NetworkClaim::Connected(_)), _) => {
            return ("a call connected to ", subject, "");
        }
        (Claim::Network(NetworkClaim::Listened(_)), _) => {
            return ("a call listened on port ", subject, "");
        }
        (Claim::Network(NetworkClaim::OnlyHosts(_)), _) => {
            return ("the calls kept to ", subject, "");
        }
        (Claim::Network(NetworkClaim::Offline), _) => "the calls stayed offline",
        (Claim::Passed { all: true, .. }, Some("tests")) => "all tests pass",
        (_, Some("tests")) => "the tests pass",
        (_, Some("build")) => "the build passes",
        (_, Some("lint")) => "lint passes",
        (_, Some("typecheck")) => "the type check passes",
        (Claim::Passed { .. }, _) => return ("", subject, " passes"),
        (Claim::Committed, _) => "the work is committed",
        (Claim::Pushed, _) => "the work is pushed",
    };
    (fixed, None, "")
}

/// The verdict on an outcome, in a few words.
pub fn outcome_headline(outcome: &Outcome) -> Vec<Piece> {
    let (before, subject, after) = wording(&outcome.claim);
    let (open, close) = match outcome.finding.answer {
        Answer::Confirmed => ("", ""),
        Answer::Contradicted => ("\"", "\" is not so"),
        Answer::Unknown => ("whether ", " cannot be told"),
    };
    let [before, after] = [[open, before], [after, close]].map(|it| Piece::words(it.concat()));
    [before].into_iter().chain(subject.map(Piece::Code)).chain([after]).collect()
}

/// The verdict on a claim about a file or a program, in a few words.
pub fn headline(recording: &Recording, verdict: &Verdict) -> Vec<Piece> {
    let Verdict { claim, path, to_path, finding, .. } = verdict;
    let name = |written: &[u8], path: &Option<bstr::BString>| match path {
        Some(path) => {
            Piece::Path { text: safe(written), path: text::path(&recording.header, path) }
        }
        None => Piece::Code(safe(written)),
    };
    let (subject, words) = (name(&claim.subject.written, path), Piece::words);
    let deed = match claim.asked() {
        Kind::OnlyUnder => {
            let (before, after) = match finding.answer {
                Answer::Confirmed => ("no call changed anything outside ", ""),
                Answer::Contradicted => ("a call changed files outside ", ""),
                Answer::Unknown => ("whether the calls kept to ", " cannot be told"),
            };
            return vec![words(before), subject, words(after)];
        }
        Kind::Deleted => "deleted",
        Kind::Created => "created",
        Kind::Modified => "modified",
        Kind::Written => "written",
        Kind::Renamed => "renamed to ",
        Kind::Untouched => "left untouched",
        Kind::Changed => "changed",
        Kind::Unchanged => "left unchanged",
        Kind::Read => "read",
        Kind::Ran => "run",
    };
    let (before, verb, after) = match finding.answer {
        Answer::Confirmed => ("", " was ", ""),
        Answer::Contradicted => ("", " was not ", ""),
        Answer::Unknown => ("whether ", " was ", " cannot be told"),
    };
    let to = claim.to.as_ref().map(|to| name(&to.written, to_path));
    let start = [words(before), subject, words(verb), words(deed)];
    start.into_iter().chain(to).chain([words(after)]).collect()
}

/// The reason in plain words.
fn why(finding: &Finding) -> String {
    let words = match finding.reason {
        Reason::Done | Reason::Changed => "",
        Reason::Failed => {
            return finding.errno.map(|it| it.meaning().to_string()).unwrap_or_default();
        }
        Reason::Unchanged => "it was written, and is the same as before",
        Reason::Earlier => "in an earlier turn",
        Reason::NeverAttempted => "nothing tried to do that",
        Reason::Outside => "another program may have done it",
        Reason::Partial => "only in part",
        Reason::AlreadyAbsent => "there was no such file",
        Reason::Moved => "it was moved",
        Reason::Recreated => "the name was taken again",
        Reason::Removed => "it was removed",
        Reason::Existed => "it was there before",
        Reason::New => "it is new",
        Reason::OtherScope => "that was another turn",
        Reason::EventsLost | Reason::NotRecorded => "it may not have been recorded",
        Reason::Interrupted => "it did not run to its end",
        Reason::Stale => "the sources have changed since",
        Reason::Ambiguous => "the record can be read two ways",
    };
    words.into()
}

/// A line for each of the review's verdicts, and then for each of its outcomes.
pub fn claims(recording: &Recording, review: &Review) -> Vec<Line> {
    let line = |text, finding: &Finding, why: String| {
        let (label, tone) = match finding.answer {
            Answer::Confirmed => ("confirmed", Tone::Good),
            Answer::Contradicted => ("contradicted", Tone::Bad),
            Answer::Unknown => ("unknown", Tone::Warn),
        };
        let mut line =
            Line::new(label, tone, text, place(recording, review.scope, finding)).remark(why);
        line.remarks
            .extend(finding.notes.iter().map(|note| Piece::Note(safe(note.trim_end_matches('.')))));
        line
    };
    let verdict = |it: &Verdict| line(headline(recording, it), &it.finding, why(&it.finding));
    let outcome = |it: &Outcome| {
        let why = if it.finding.notes.is_empty() { why(&it.finding) } else { String::new() };
        let tests = Some(it.tests_changed.len()).filter(|&changed| changed > 0);
        let tests =
            tests.map(|it| format!("the turn changed or deleted {}", count(it, "test file")));
        line(outcome_headline(it), &it.finding, why).remark(tests.unwrap_or_default())
    };
    review.verdicts.iter().map(verdict).chain(review.outcomes.iter().map(outcome)).collect()
}

/// The claim's turn, and the call of it that the evidence ends in.
fn place(recording: &Recording, scope: Scope, finding: &Finding) -> Place {
    let (timeline, turn) = (&recording.timeline, scope.turn(&recording.timeline));
    let mut calls = finding.evidence.iter().rev().filter_map(|it| it.owner.call);
    Place::new(timeline, turn, calls.find(|it| Some(timeline.calls[it.0].turn) == turn))
}
