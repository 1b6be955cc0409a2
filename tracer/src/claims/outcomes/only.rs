//! The claim that no other file of the project was changed.

use bstr::{BString, ByteSlice};
use globset::GlobBuilder;

use super::case::{Case, Ignored, Outcome};
use super::sources::Others;
use crate::claims::elsewhere;
use crate::claims::extract::Name;
use crate::claims::mentions::names_path;
use crate::claims::{Finding, Reason};
use crate::facts::command::basename;
use crate::facts::mark;
use crate::facts::sources::is_lock_file;
use crate::paths::upwards;
use crate::receipt::checks::{Lead, Work};
use crate::receipt::{Change, Effect};

/// More of the other files than this are not looked into.
const MOST: usize = 50;

pub fn judge(case: &Case, names: &[Name], ignored: Ignored) -> Outcome {
    let (recording, timeline) = (case.recording, &case.recording.timeline);
    let pattern = |it: &Name| {
        let text = it.text.trim_start_matches("./").trim_start_matches(['~', '/']);
        let glob = |text: &str| {
            GlobBuilder::new(&format!("**/{text}")).literal_separator(true).build().ok()
        };
        [glob(text), glob(&globset::escape(text))]
    };
    let globs: Vec<_> =
        names.iter().flat_map(pattern).flatten().map(|it| it.compile_matcher()).collect();
    let is_named = |path: &BString| {
        let mut places = upwards(path)
            .take_while(|it| timeline.project.locate(it).is_some_and(|it| !it.1.is_empty()));
        names_path(recording, case.asked.words, path)
            || places.any(|it| globs.iter().any(|glob| glob.is_match(it.to_path_lossy())))
    };
    let is_ignored = |path: &BString, change: &Change| {
        let stored = match case.others {
            Others::Stored(newest) => {
                newest.files.iter().find(|it| it.path == *path).map(|it| it.is_ignored)
            }
            _ => None,
        };
        stored
            .or(recording.versions.was_in_git(&change.name, change.cause.seq).then_some(false))
            .or_else(|| ignored(path))
    };
    let changes = case.sources.changed_in(case.scope, case.to);
    let (mut sure, mut perhaps) = (Vec::new(), Vec::new());
    for change in changes.iter().filter(|it| {
        it.cause.owner.basis.is_some()
            || timeline.calls.is_empty()
            || timeline.may_be_untold(&it.cause.owner)
    }) {
        let (path, from) = (
            recording.names.shown(&change.name),
            change.from.as_ref().map(|it| recording.names.shown(it)),
        );
        if sure.len() + perhaps.len() >= MOST
            || is_lock_file(&path)
            || is_named(&path)
            || from.as_ref().is_some_and(is_named)
        {
            continue;
        }
        let by_git =
            timeline.command_at(change.cause.process, change.cause.seq).is_some_and(|it| {
                basename(&it.exec.program) == b"git"
                    && !it.exec.argv.iter().any(|it| it == "rm" || it == "mv")
            });
        let differs = change.compared().same == Some(false)
            || !matches!(change.effect, Effect::Modified | Effect::Written);
        let is_ours = change.cause.owner.call.is_some()
            && case.scope.must_hold(timeline, &change.cause.owner)
            || timeline.calls.is_empty();
        match is_ignored(&path, change) {
            Some(true) => {}
            Some(false) if differs && change.certain && is_ours && !by_git => {
                sure.push((path, change))
            }
            _ => perhaps.push((path, change)),
        }
    }
    let tell = |finding: Finding, found: Vec<(BString, &Change)>, lead: &str| {
        let events: Vec<_> =
            found.iter().filter_map(|it| case.sources.event(it.1.cause.seq)).collect();
        let paths: Vec<_> = found.into_iter().map(|it| it.0).collect();
        finding.citing(&events).noting(format!("{lead} {}.", case.list(&paths)))
    };
    let daemon = || {
        case.unseen(Work::Commit, case.start, Some(&[Lead::Remote]))
            .map(|it| it.doubted(Reason::Outside))
    };
    let finding = if !sure.is_empty() {
        tell(Finding::against(Reason::Changed), sure, "A call also changed")
    } else if !perhaps.is_empty() {
        tell(
            Finding::unknown(Reason::Ambiguous),
            perhaps,
            "It cannot be told whether the agent really changed",
        )
    } else {
        let mut handed = case.scope.elsewhere(recording, false).iter();
        let other = handed
            .rfind(|it| it.work == mark::Work::Edit && !is_named(&it.subject.as_str().into()));
        other.map(elsewhere::unknown).or_else(daemon).unwrap_or_else(Finding::done)
    };
    case.outcome(case.unless_missing(case.start, finding))
}
