//! What needs a look and is no file, and what the checks and git came to.

use std::collections::{BTreeMap, BTreeSet};

use super::topic::Topic;
use crate::claims::Answer;
use crate::facts::mark::Work;
use crate::facts::{Seq, Status};
use crate::receipt::checks::{Action, Ending};
use crate::receipt::timeline::{CallIx, Owner};
use crate::receipt::{Part, Recording, Scope};
use crate::report::deeds::{Tone, deeds_of};
use crate::report::effects::{Kind, every_effect};
use crate::report::fleeting::fleeting;
use crate::report::line::{Line, Piece, Place};
use crate::report::text::{self, clip, one_line, safe};
use crate::report::view::View;

pub fn concerns(view: View) -> BTreeMap<Topic, Vec<Line>> {
    let View { recording, scope, receipt, annotations, .. } = view;
    // A contradicted claim that cites the check already tells of its failure.
    let is_cited = |command: usize| {
        let findings = annotations.reviews.last().into_iter().flat_map(|it| &it.outcomes);
        let refuted = findings.map(|it| &it.finding).filter(|it| it.answer == Answer::Contradicted);
        let seq = recording.timeline.commands[command].seq;
        refuted.flat_map(|it| &it.evidence).any(|it| it.seq == seq)
    };
    let failed =
        last_checks(recording, scope).filter(|it| it.1 == Ending::Failed && !is_cited(it.0));
    let fleeting = fleeting(recording, &receipt.work(Part::Lasting(scope)).changes).into_iter();
    let mut all = BTreeMap::from([
        (Topic::Failing, failed.flat_map(|it| told(recording, it.0)).collect()),
        (Topic::Running, survivors(recording, scope)),
        (Topic::Denied, denied(recording, scope)),
        (Topic::Fleeting, fleeting.map(|it| warning(vec![Piece::Note(it)])).collect()),
        (Topic::Missing, gaps(recording, scope)),
    ]);
    all.retain(|_, lines: &mut Vec<_>| !lines.is_empty());
    for effect in every_effect(recording, Part::Whole(scope)) {
        let (topic, label) = match effect.kind {
            Kind::Host => (Topic::Host, ""),
            Kind::Daemon => (Topic::Host, effect.kind.label()),
            Kind::Listener if effect.is_warning => (Topic::Listener, ""),
            Kind::Signal if effect.is_warning => (Topic::Signal, ""),
            _ => continue,
        };
        let place = Place::of(&recording.timeline, &effect.first.owner);
        all.entry(topic).or_default().push(Line { label, ..Line::of(effect.into(), place) });
    }
    all
}

/// The last check of each kind, and every commit and push.
pub fn results(recording: &Recording, scope: Scope) -> Vec<Line> {
    let (outcomes, timeline) = (recording.outcomes(), &recording.timeline);
    let pushes = outcomes.git.iter().filter(|it| it.action == Action::Push).map(|it| it.command);
    let mut git: Vec<_> = outcomes.commits.iter().map(|it| it.command).chain(pushes).collect();
    git.retain(|&it| scope.holds(timeline, &timeline.commands[it].owner));
    git.sort_unstable();
    git.dedup();
    let commands = last_checks(recording, scope).map(|it| it.0).chain(git);
    commands.flat_map(|command| told(recording, command)).collect()
}

fn last_checks(recording: &Recording, scope: Scope) -> impl Iterator<Item = (usize, Ending)> {
    let timeline = &recording.timeline;
    let checks = recording.outcomes().checks.iter().filter(|it| it.is_listed && it.in_project);
    let checks = checks.filter(|it| scope.holds(timeline, &timeline.commands[it.command].owner));
    let last: BTreeMap<_, _> =
        checks.filter_map(|it| Some((it.kind?.name(), (it.command, it.ending)))).collect();
    last.into_values()
}

fn told(recording: &Recording, command: usize) -> Vec<Line> {
    let place = Place::of(&recording.timeline, &recording.timeline.commands[command].owner);
    deeds_of(recording, &[command]).into_iter().map(|it| Line::of(it, place.clone())).collect()
}

fn warning(text: Vec<Piece>) -> Line {
    Line::new("", Tone::Warn, text, Place::default())
}

fn survivors(recording: &Recording, scope: Scope) -> Vec<Line> {
    let timeline = &recording.timeline;
    let line = |&process| {
        let command = timeline.command_at(process, Seq::MAX);
        let owner = command.map_or_else(Owner::default, |it| it.owner.clone());
        let pid = timeline.pid(process).map(|pid| Piece::words(format!(" (pid {pid})")));
        let text = [Piece::Code(clip(&text::process(recording, process, Seq::MAX), 60))];
        let line = warning(text.into_iter().chain(pid).collect()).remark("no longer recorded");
        scope.holds(timeline, &owner).then(|| Line { place: Place::of(timeline, &owner), ..line })
    };
    timeline.end.iter().flat_map(|end| &end.survivors).filter_map(line).collect()
}

fn denied(recording: &Recording, scope: Scope) -> Vec<Line> {
    let timeline = &recording.timeline;
    let calls = scope.turns(timeline).into_iter().flat_map(|turn| scope.calls(timeline, turn));
    let line = |index: CallIx| {
        let call = Some(&timeline.calls[index.0]).filter(|call| call.denied)?;
        let words = call.tool.iter().chain(&call.command).map(|it| one_line(it.as_bytes()));
        let words = Some(words.collect::<Vec<_>>().join(" ")).filter(|it| !it.is_empty());
        let text = vec![Piece::Code(clip(&words.unwrap_or_else(|| safe(&call.id)), 120))];
        Some(Line { place: Place::new(timeline, None, Some(index)), ..warning(text) })
    };
    calls.filter_map(line).collect()
}

/// Why something may have happened that is not shown.
fn gaps(recording: &Recording, scope: Scope) -> Vec<Line> {
    let (timeline, words, mut causes) = (&recording.timeline, Piece::words, BTreeMap::new());
    for (_, loss) in scope.losses(recording) {
        let (from, to) = causes.entry(text::loss(loss.cause)).or_insert((loss.from, loss.to));
        (*from, *to) = (loss.from.min(*from), loss.to.max(*to));
    }
    let lost = |(cause, (from, to))| {
        let [from, to] = recording.stretch(from, to);
        let [start, end] = [from, to].map(|it| Piece::Clock(it.as_millisecond()));
        let when = match from.as_second() == to.as_second() {
            true => vec![words("Events are missing at "), start],
            false => vec![words("Events are missing between "), start, words(" and "), end],
        };
        [when, vec![Piece::Words(format!(": {cause}."))]].concat()
    };
    let mut all: Vec<_> = causes.into_iter().map(lost).collect();
    if !scope.missing(timeline).is_complete() && recording.ended_early() {
        all.push(vec![words("The recording ended early. What happened after that is not in it.")]);
    } else if !scope.missing(timeline).is_complete() && all.is_empty() {
        all.push(vec![words("A stretch was not recorded.")]);
    }
    if let Some(agent) = recording.header.agent.as_ref().filter(|_| !timeline.heard_from_agent) {
        let so_far =
            if recording.status == Status::Live { "has arrived yet" } else { "ever arrived" };
        let rest =
            format!(", but none of its hooks {so_far}: its own turns and calls are not known.");
        all.push(vec![words("The agent is "), Piece::Code(safe(agent)), Piece::Words(rest)]);
    }
    for (work, lead) in [
        (Work::Edit, "The editor was asked to write "),
        (Work::Shell, "Run outside the recorded tree: "),
        (Work::Other, "The editor may have been asked for work, by "),
    ] {
        let found = scope.elsewhere(recording, false).iter().filter(|it| it.work == work);
        let found: BTreeSet<_> = found.map(|it| it.subject.as_bytes()).collect();
        let shown =
            |it| if work == Work::Edit { text::path(&recording.header, it) } else { one_line(it) };
        let named = found.iter().take(3).map(|it| Piece::Code(clip(&shown(it), 80)));
        let mut line: Vec<_> = named.flat_map(|it| [words(", "), it]).skip(1).collect();
        line.extend(
            (found.len() > 3).then(|| Piece::Words(format!(" and {} more", found.len() - 3))),
        );
        all.extend((!line.is_empty()).then(|| [vec![words(lead)], line].concat()));
    }
    all.into_iter().map(warning).collect()
}
