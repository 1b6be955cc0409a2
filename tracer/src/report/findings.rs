//! What a reviewer should see first, gathered turn by turn for the page and the summary.

use serde::Serialize;

use super::changes::{Zone, each_group, is_news, is_outside, item};
use super::patch::Diffs;
use super::section::{Excerpt, Section};
use super::text::{self, count, safe};
use super::warnings::{ENDED_EARLY, Gap, gaps};
use crate::claims::message::Review;
use crate::claims::{Answer, Kind, Reason, Verdict};
use crate::facts::FileType;
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Change, Effect, Recording, Scope};

/// How many lines one turn may add to one list.
const LINES: usize = 6;

pub struct Findings<'a> {
    pub excerpt: Excerpt<'a>,
    reviews: Vec<Review>,
    pub claims: Vec<Claim>,
    /// The deletes that the words of their turn do not cover.
    pub deletes: Vec<Line>,
    /// The files that held work of which nobody has a copy.
    pub discarded: Vec<Line>,
    /// With `--diffs`.
    pub diffs: Option<Diffs>,
    pub outside: Vec<Line>,
    /// The lasting changes of every call, as `show` counts them, and how many of them are no news.
    changes: (usize, usize),
    turns: usize,
    calls: usize,
}

/// A claim and its verdict. All text here is [`safe`].
#[derive(Serialize)]
pub struct Claim {
    pub turn: usize,
    pub answer: Answer,
    /// Such as `deleted`.
    pub deed: &'static str,
    pub subject: String,
    pub path: Option<String>,
    pub why: String,
    /// These may quote the traced side, which `why` never does.
    pub notes: Vec<String>,
}

/// One change, or many with one effect in a folder.
#[derive(Serialize)]
pub struct Line {
    pub turn: Option<usize>,
    pub effect: &'static str,
    /// A folder's ends in a slash. `None` for what did not fit in the other lines.
    pub path: Option<String>,
    pub from: Option<String>,
    pub changes: usize,
    pub outside: bool,
    pub certain: bool,
    /// Each was written, and has the bytes that it had.
    pub same: bool,
}

impl<'a> Findings<'a> {
    pub fn new(excerpt: Excerpt<'a>, reviews: Vec<Review>) -> Findings<'a> {
        let (claims, deletes, discarded, outside, diffs) = Default::default();
        let (changes, turns, calls) = Default::default();
        Findings {
            excerpt,
            reviews,
            claims,
            deletes,
            discarded,
            diffs,
            outside,
            changes,
            turns,
            calls,
        }
    }

    pub fn add(&mut self, section: &Section) {
        let (recording, turn) = (self.excerpt.recording, section.turn);
        self.turns += usize::from(turn.is_some());
        for (call, work) in section.works() {
            self.calls += usize::from(call.is_some());
            for it in
                work.changes.iter().filter(|it| it.is_lasting() && !it.cause.owner.housekeeping)
            {
                self.changes.0 += 1;
                self.changes.1 += usize::from(!is_news(recording, it));
            }
        }
        let net = section.net().map_or(&[][..], |work| &work.changes);
        let review = self.reviews.iter().find(|it| Some(it.scope) == turn.map(Scope::Turn));
        if let Some((review, turn)) = review.zip(turn) {
            self.claims.extend(review.verdicts.iter().map(|it| Claim::new(recording, turn, it)));
        }
        // Where the words are not known, no delete is known to be claimed.
        let unclaimed = review.filter(|it| !it.cut).map_or(net, |it| &it.unclaimed);
        let deletes = unclaimed.iter().filter(|it| it.effect == Effect::Deleted);
        let deletes = deletes.filter(|it| is_news(recording, it));
        self.deletes.extend(lines(recording, turn, deletes, LINES));
        let discarded = net.iter().filter(|it| it.compared().discarded);
        self.discarded.extend(lines(recording, turn, discarded, LINES));
        let outside = net.iter().filter(|it| is_news(recording, it) && is_outside(recording, it));
        self.outside.extend(lines(recording, turn, outside, LINES));
    }

    pub fn answered(&self, answer: Answer) -> impl Iterator<Item = &Claim> {
        self.claims.iter().filter(move |claim| claim.answer == answer)
    }

    /// How many turns have no words that claims could be read from.
    pub fn wordless(&self) -> usize {
        self.turns.saturating_sub(self.reviews.iter().filter(|review| !review.cut).count())
    }

    /// The recording's name, else what it recorded.
    pub fn title(&self) -> String {
        let header = &self.excerpt.recording.header;
        let named = header.name.clone().or(header.subject.target());
        let title =
            named.or(header.agent.clone()).map_or_else(|| text::command(&header.command), safe);
        text::clip(&title, 100)
    }

    /// Which part of the recording this is, unless it is all.
    pub fn part(&self) -> Option<String> {
        let Excerpt { recording, scope, .. } = self.excerpt;
        let turn = recording.timeline.label(scope.turn(&recording.timeline)?);
        Some(format!("only {}turn {turn}", if scope.call().is_some() { "a call of " } else { "" }))
    }

    pub fn totals(&self) -> String {
        let counts = [(self.turns, "turn"), (self.calls, "call"), (self.changes.0, "change")];
        let totals = counts.map(|(amount, noun)| count(amount, noun)).join(", ");
        match self.changes.1 {
            0 => totals,
            noise => format!("{totals} ({} in .git or a sandbox)", text::number(noise as u64)),
        }
    }

    /// Why something may have happened that is not shown. It never quotes the traced side.
    pub fn gaps(&self) -> Vec<String> {
        let Excerpt { recording, scope, digest } = self.excerpt;
        let words = |gap| match gap {
            Gap::Lost { cause, .. } => format!("Events are missing: {cause}."),
            Gap::Unexplained => "Events are missing.".into(),
            Gap::EndedEarly => ENDED_EARLY.into(),
            Gap::NoHooks => {
                "None of the agent's hooks arrived, so its turns and calls are not known.".into()
            }
            Gap::Survivors(all) => {
                format!("{} outlived the recording.", count(all.len(), "process"))
            }
        };
        let live = digest
            .is_none()
            .then(|| "The recording was still going on when this was written.".into());
        gaps(recording, scope).into_iter().map(words).chain(live).collect()
    }
}

impl Claim {
    fn new(recording: &Recording, turn: TurnIx, verdict: &Verdict) -> Claim {
        let Verdict { claim, finding, .. } = verdict;
        let to = claim.to.iter().map(|to| format!(" → {}", safe(&to.written)));
        let errno = finding.errno.map(|it| format!(": {} ({})", it.meaning(), it.name()));
        Claim {
            turn: recording.timeline.label(turn),
            answer: finding.answer,
            deed: match claim.asked() {
                Kind::Deleted => "deleted",
                Kind::Created => "created",
                Kind::Modified => "modified",
                Kind::Written => "wrote",
                Kind::Renamed => "renamed",
                Kind::Read => "read",
                Kind::Ran => "ran",
                Kind::Untouched => "did not touch",
                Kind::OnlyUnder => "changed only",
                Kind::Changed => "changed",
                Kind::Unchanged => "did not change",
            },
            subject: safe(&claim.subject.written) + &to.collect::<String>(),
            path: verdict.path.as_ref().map(|path| text::path(&recording.header, path)),
            why: match finding.reason {
                Reason::Failed => format!("The kernel refused{}.", errno.unwrap_or_default()),
                reason => why(reason).into(),
            },
            notes: finding.notes.iter().map(safe).collect(),
        }
    }
}

fn why(reason: Reason) -> &'static str {
    match reason {
        Reason::Done | Reason::Failed => "",
        Reason::Earlier => "An earlier turn did it.",
        Reason::NeverAttempted => "Nothing in the turn asked the kernel to do that.",
        Reason::Outside => "A program that was not recorded may have done it.",
        Reason::Partial => "Only a part of it went.",
        Reason::AlreadyAbsent => "There was no such file.",
        Reason::Moved => "It was renamed.",
        Reason::Recreated => "The name was taken again.",
        Reason::Removed => "It was removed.",
        Reason::Existed => "It was there before.",
        Reason::New => "It is new.",
        Reason::Changed => "It was changed.",
        Reason::Unchanged => "It was written, and is the same as before.",
        Reason::OtherScope => "That was not in this turn.",
        Reason::EventsLost => "Events that would tell may be missing.",
        Reason::NotRecorded => "What would tell was not recorded.",
        Reason::Ambiguous => "The events can be read in more than one way.",
    }
}

/// Folds changes into at most `most` lines for each effect, in the project and outside it.
pub fn lines<'c>(
    recording: &Recording,
    turn: Option<TurnIx>,
    changes: impl Iterator<Item = &'c Change>,
    most: usize,
) -> Vec<Line> {
    let (items, mut lines) = (changes.map(|it| item(recording, it)), Vec::new());
    each_group(
        recording,
        items,
        |_, _| Some(most),
        |zone, effect, group| {
            let only = (group.items.len() == 1).then(|| group.items[0]);
            let mut path = text::path(&recording.header, only.map_or(&group.path, |it| &it.0));
            if only.is_none_or(|it| it.1.kind == FileType::Dir) && !path.ends_with('/') {
                path.push('/');
            }
            lines.push(Line {
                turn: turn.map(|turn| recording.timeline.label(turn)),
                effect: effect.name(),
                path: (!group.rest || only.is_some()).then_some(path),
                from: only.and_then(|it| Some(text::name(recording, it.1.from.as_ref()?))),
                changes: group.items.len(),
                outside: zone == Zone::Outside,
                same: group.items.iter().all(|(_, change)| change.is_same()),
                certain: group.items.iter().all(|(_, change)| change.certain),
            });
        },
    );
    lines
}
