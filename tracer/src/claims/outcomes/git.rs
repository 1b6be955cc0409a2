//! The claims that work was committed, and that it was pushed.

use super::case::{Case, Outcome};
use crate::claims::sighting::Standing;
use crate::claims::{Answer, Finding, Reason, Voice};
use crate::facts::ExitStatus;
use crate::receipt::checks::{Action, Commit, Ending, GitWork, Lead, Work};
use crate::receipt::programs::Sure;

/// How many of git's commands from before the scope are looked at.
const EARLIER: usize = 1000;

/// A commit or a push that succeeded.
struct Deed {
    command: usize,
    in_project: bool,
    /// The command that took it back.
    undone: Option<(usize, Sure)>,
    note: String,
}

pub fn committed(case: &Case) -> Outcome {
    let deed = |it: &Commit| {
        let id = it.id.as_deref().map_or("A commit", |id| id.get(..7).unwrap_or(id));
        let branch = it.branch.as_ref().map(|it| format!(" on {it}")).unwrap_or_default();
        let subject = it.subject.as_ref().map(|it| format!(" (\"{it}\")")).unwrap_or_default();
        let is_past =
            |it: &(usize, Sure)| case.is_past(case.command(it.0).seq, case.command(it.0).time);
        Deed {
            command: it.command,
            in_project: it.in_project,
            undone: it.undone.filter(is_past),
            note: format!("{id}{subject} was made{branch}"),
        }
    };
    let commits = near(case, &case.recording.outcomes().commits, |it| it.command);
    judge(case, Work::Commit, commits.map(deed).collect())
}

pub fn pushed(case: &Case) -> Outcome {
    let pushes =
        attempts(case, Work::Push).filter(|it| ending(case, it) == Ending::Passed && !it.is_idle);
    let deed = |it: &GitWork| Deed {
        command: it.command,
        in_project: it.in_project,
        undone: None,
        note: format!("{} succeeded", case.quote(it.command)),
    };
    judge(case, Work::Push, pushes.map(deed).collect())
}

/// The scope's items and the nearest earlier ones, newest first.
fn near<'a, T>(
    case: &Case,
    list: &'a [T],
    command: fn(&T) -> usize,
) -> impl Iterator<Item = &'a T> + use<'a, T> {
    let past = case.past(list, command);
    let first = past.partition_point(|it| case.command(command(it)).seq < case.from);
    past[first.saturating_sub(EARLIER)..].iter().rev()
}

fn attempts<'a>(case: &Case<'a>, work: Work) -> impl Iterator<Item = &'a GitWork> + use<'a> {
    let action = if work == Work::Push { Action::Push } else { Action::Commit };
    near(case, &case.recording.outcomes().git, |it| it.command)
        .filter(move |it| it.action == action)
}

fn ending(case: &Case, work: &GitWork) -> Ending {
    let ended = case.recording.timeline.ended(case.command(work.command).process);
    if ended.is_none_or(|it| case.is_past(it.0, it.1)) { work.ending } else { Ending::Running }
}

fn judge(case: &Case, work: Work, deeds: Vec<Deed>) -> Outcome {
    // Not the agent's own checkpoints.
    let by_a_call = |command: usize| {
        case.command(command).owner.basis.is_some() || case.recording.timeline.calls.is_empty()
    };
    let is_ours = |command| case.standing(command) != Standing::Outside && by_a_call(command);
    let ours = || deeds.iter().filter(|it| is_ours(it.command));
    let tried = attempts(case, work).find(|it| is_ours(it.command));
    let tell = |finding, deed: &Deed, rest: &str| {
        case.citing(finding, deed.command).noting(format!("{}{rest}.", deed.note))
    };
    let ambiguous = || Finding::unknown(Reason::Ambiguous);

    if let Some(deed) = ours().find(|it| it.in_project && it.undone.is_none()) {
        let refused = tried.filter(|it| it.command > deed.command && it.ending == Ending::Failed);
        let newer = near(case, &case.recording.outcomes().commits, |it| it.command)
            .next()
            .filter(|it| it.command > deed.command && it.in_project);
        let since = case.command(deed.command).time;
        return case.outcome(match (refused, newer) {
            _ if case.standing(deed.command) == Standing::Perhaps => {
                tell(ambiguous(), deed, ", and it cannot be told by which call")
            }
            (Some(refused), Some(_)) if work == Work::Push => {
                let rest =
                    format!(", but {} failed after another commit", case.quote(refused.command));
                case.citing(tell(Finding::unknown(Reason::Partial), deed, &rest), refused.command)
            }
            (_, Some(_)) if work == Work::Push => {
                tell(Finding::done(), deed, ", and a later commit was not pushed")
            }
            _ if work == Work::Push => tell(Finding::done(), deed, ""),
            _ => case.unless_missing(since, tell(Finding::done(), deed, "")),
        });
    }
    let since = tried.map(|it| case.command(it.command).time);
    let earlier = deeds.iter().find(|it| {
        case.standing(it.command) == Standing::Outside
            && it.undone.is_none_or(|it| it.1 != Sure::Yes)
            && it.in_project
            && by_a_call(it.command)
    });
    let is_message = case.asked.voice == Voice::Message;
    // With nothing to commit, git fails too.
    let recap = earlier.filter(|_| is_message).map(|it| (it, case.changed_since(it.command)));
    let stands = |deed: &Deed| {
        let mut commits = near(case, &case.recording.outcomes().commits, |it| it.command);
        let is_newest = commits.next().is_none_or(|it| it.command <= deed.command);
        deed.undone.is_none()
            && !case.is_beside(deed.command)
            && (is_newest || work == Work::Commit)
    };
    if let Some((deed, _)) =
        recap.as_ref().filter(|(deed, changed)| changed.is_empty() && stands(deed))
    {
        let finding = tell(Finding::new(Answer::Confirmed, Reason::Earlier), deed, " earlier");
        return case.outcome(case.unless_missing(case.command(deed.command).time, finding));
    }
    let finding = if let Some(deed) = ours().find(|it| it.undone.is_none()) {
        tell(ambiguous(), deed, ", outside the project")
    } else if let Some((deed, (by, sure))) =
        ours().filter_map(|it| Some((it, it.undone?))).min_by_key(|it| it.1.1)
    {
        let (finding, how) = if sure == Sure::Yes {
            (Finding::against(Reason::Removed), "took")
        } else {
            (ambiguous(), "may have taken")
        };
        case.citing(tell(finding, deed, &format!(", and {} {how} it back", case.quote(by))), by)
    } else if let Some(tried) = tried {
        let (it, status) = (
            case.quote(tried.command),
            case.command(tried.command).exit.map_or(0, ExitStatus::code),
        );
        let finding = match ending(case, tried) {
            Ending::Failed => {
                Finding::against(Reason::Failed).noting(format!("{it} failed with exit {status}."))
            }
            Ending::Passed => Finding::against(Reason::NeverAttempted)
                .noting(format!("{it} was a dry run, or sent no work.")),
            _ => Finding::unknown(Reason::Interrupted)
                .noting(format!("{it} was stopped, or had not ended.")),
        };
        case.citing(finding, tried.command)
    } else if let Some((deed, changed_since)) = recap {
        let rest = if changed_since.is_empty() {
            " earlier, and more was done since".into()
        } else {
            format!(" earlier, and then {} changed", case.list(&changed_since))
        };
        return Outcome {
            changed_since,
            ..case.outcome(tell(Finding::unknown(Reason::OtherScope), deed, &rest))
        };
    } else if let Some(deed) = deeds
        .iter()
        .find(|it| !by_a_call(it.command) && case.standing(it.command) != Standing::Outside)
    {
        tell(ambiguous(), deed, ", by no call")
    } else if let Some(deed) = earlier {
        tell(Finding::against(Reason::OtherScope), deed, " earlier")
    } else {
        let nothing =
            if work == Work::Push { "Nothing was pushed." } else { "Nothing was committed." };
        Finding::against(Reason::NeverAttempted).noting(nothing)
    };
    // After a refusal, only what looks like another try counts.
    let from = if is_message { 0 } else { case.start };
    let unseen = match since.filter(|_| finding.reason != Reason::NeverAttempted) {
        _ if finding.answer != Answer::Contradicted => None,
        Some(since) => case.unseen(work, since, Some(&[Lead::Remote, Lead::Able])),
        None => case.unseen(work, from, None),
    };
    let is_open = is_message && (finding.evidence.is_empty() || finding.reason == Reason::Failed);
    Outcome {
        is_open,
        ..case.outcome(unseen.unwrap_or_else(|| case.unless_missing(from, finding)))
    }
}
