//! `check --json`.

use schemars::JsonSchema;
use serde::Serialize;

use super::event::Event;
use super::outcomes::Outcome;
use super::{Change, Path, lossy};
use crate::claims::message::Review;
use crate::claims::{self, Answer, Kind, Reason};
use crate::receipt::{Recording, Scope};
use crate::report::answers::{Answers, Words};

#[derive(Serialize, JsonSchema)]
pub struct Verdicts {
    pub schema: &'static str,
    pub recording: String,
    /// False when anything in the scope was lost or not recorded.
    pub complete: bool,
    pub verdicts: Vec<Verdict>,
    /// On the claims that are not about one file.
    pub outcomes: Vec<Outcome>,
    /// For a message: the sentences that state something and gave no claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<Vec<Unchecked>>,
    /// For a message: the lasting deletes, renames and edits that none of its claims covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unclaimed: Option<Vec<Unclaimed>>,
    /// With `--said`: `recorded`, `not_recorded`, or `cut` when only the start of some words was stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub said: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub struct Unchecked {
    pub turn: Option<String>,
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Unclaimed {
    pub turn: Option<String>,
    pub call: Option<String>,
    /// If so: the words name the file, though no claim covers the change.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    pub mentioned: bool,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Serialize, JsonSchema)]
pub struct Verdict {
    #[serde(flatten)]
    pub about: AboutVerdict,
    /// The turn that it was checked against. Null for a whole recording.
    pub turn: Option<String>,
    /// Whether the path is there now: `present`, `absent` or `unknown`.
    pub disk: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct AboutVerdict {
    pub claim: Kind,
    /// As it was written.
    pub subject: String,
    /// The new name in a rename, as it was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// What the subject was taken to mean. Null for a program.
    #[serde(flatten)]
    pub path: Path,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to_path: Option<String>,
    pub verdict: Answer,
    pub reason: Reason,
    pub errno: Option<String>,
    /// For people. Its wording may change.
    pub note: Option<String>,
    /// At most 20 events, in order.
    pub evidence: Vec<Event>,
}

impl Verdicts {
    pub fn new(answers: &Answers) -> Verdicts {
        let Answers { recording, scope, verdicts, outcomes, words, reviews } = answers;
        let timeline = &recording.timeline;
        let stated =
            reviews.iter().flat_map(|it| it.verdicts.iter().map(|verdict| (it.scope, verdict)));
        let verdicts = verdicts.iter().map(|it| (*scope, it)).chain(stated);
        let outcomes = outcomes.iter().chain(reviews.iter().flat_map(|it| &it.outcomes));
        let unchecked = |review: &Review| {
            let turn = review.scope.turn(timeline).map(|turn| &timeline.turns[turn.0].id);
            let each = |text: &String| Unchecked { turn: turn.cloned(), text: text.clone() };
            review.unchecked.iter().map(each).collect::<Vec<_>>()
        };
        let unclaimed =
            reviews.iter().flat_map(|review| review.unclaimed.iter().map(move |it| (review, it)));
        let unclaimed = unclaimed.map(|(review, change)| Unclaimed {
            mentioned: review.mentions(recording, change),
            turn: change.cause.owner.turn.map(|turn| timeline.turns[turn.0].id.clone()),
            call: change.cause.owner.call.map(|call| timeline.calls[call.0].id.clone()),
            change: Change::new(recording, change),
        });
        Verdicts {
            schema: "turntrace.verdicts/1",
            recording: recording.header.id.clone(),
            complete: scope.missing(timeline).is_complete(),
            verdicts: verdicts.map(|(scope, it)| Verdict::new(recording, scope, it)).collect(),
            outcomes: outcomes.map(|it| Outcome::new(recording, it)).collect(),
            unchecked: words.map(|_| reviews.iter().flat_map(unchecked).collect()),
            unclaimed: words.map(|_| unclaimed.collect()),
            said: (*words == Some(Words::Recorded)).then_some(
                match (answers.is_silent(), answers.is_cut()) {
                    (true, _) => "not_recorded",
                    (false, true) => "cut",
                    (false, false) => "recorded",
                },
            ),
        }
    }
}

impl Verdict {
    pub fn new(recording: &Recording, scope: Scope, verdict: &claims::Verdict) -> Verdict {
        let timeline = &recording.timeline;
        Verdict {
            about: AboutVerdict::new(recording, verdict),
            turn: scope.turn(timeline).map(|turn| timeline.turns[turn.0].id.clone()),
            disk: verdict.disk.name(),
        }
    }
}

impl AboutVerdict {
    pub fn new(recording: &Recording, verdict: &claims::Verdict) -> AboutVerdict {
        let claims::Verdict { claim, path, to_path, finding, .. } = verdict;
        AboutVerdict {
            claim: claim.asked(),
            subject: lossy(&claim.subject.written),
            to: claim.to.as_ref().map(|to| lossy(&to.written)),
            path: path.clone().map(Path::new).unwrap_or_default(),
            to_path: to_path.as_ref().map(|path| lossy(path)),
            verdict: finding.answer,
            reason: finding.reason,
            errno: finding.errno.map(|errno| errno.name().into_owned()),
            note: (!finding.notes.is_empty()).then(|| finding.notes.join(" ")),
            evidence: finding.evidence.iter().filter_map(|it| Event::new(recording, it)).collect(),
        }
    }
}
