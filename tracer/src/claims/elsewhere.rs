//! What the agent had done outside the recorded tree, as by its editor. That is known by the agent's
//! word alone, so it settles nothing: an editor may refuse, or leave a file unsaved.

use super::watch::Watch;
use super::{Answer, Claim, Finding, Kind, Reason, Voice};
use crate::facts::command::basename;
use crate::facts::mark::{Work, cut};
use crate::paths::within;
use crate::receipt::timeline::Elsewhere;
use crate::receipt::{Recording, Scope};

/// Withdraws a finding that nothing happened to a file, if such work may have done it.
pub fn weigh(
    (recording, scope): (&Recording, Scope),
    claim: &Claim,
    finding: Finding,
    watches: [Option<&Watch>; 2],
) -> Finding {
    let is_untouched = claim.kind == Kind::Untouched;
    let denies = if is_untouched { Answer::Confirmed } else { Answer::Contradicted };
    if finding.answer != denies && finding.reason != Reason::Outside {
        return finding;
    }
    let is_it = |file: &[u8]| {
        let fits = |watch: &Watch| {
            // The session's folder need not be the one that the name was tried from.
            let path = recording.names.shown(watch.name());
            within(file, &path).is_some() || !is_untouched && basename(file) == basename(&path)
        };
        claim.subject.written.iter().any(|it| b"*?[{".contains(it))
            || watches.into_iter().flatten().any(fits)
    };
    let bears = |it: &&Elsewhere| match it.work {
        Work::Look => claim.kind == Kind::Read && is_it(it.subject.as_bytes()),
        Work::Edit => {
            !matches!(claim.kind, Kind::Read | Kind::Deleted) && is_it(it.subject.as_bytes())
        }
        _ => !finding.then.refutes,
    };
    let may_recap = claim.voice == Voice::Message && !is_untouched;
    match scope.elsewhere(recording, may_recap).iter().rfind(bears) {
        Some(work) => {
            Finding { notes: Vec::new(), ..finding.doubted(Reason::Outside) }.noting(note(work))
        }
        None => finding,
    }
}

/// For a claim that any of the scope's commands could settle.
pub fn command(recording: &Recording, scope: Scope, voice: Voice) -> Option<Finding> {
    scope
        .elsewhere(recording, voice == Voice::Message)
        .iter()
        .rfind(|it| it.is_command())
        .map(unknown)
}

pub fn unknown(work: &Elsewhere) -> Finding {
    Finding::unknown(Reason::Outside).noting(note(work))
}

fn note(Elsewhere { work, subject, .. }: &Elsewhere) -> String {
    let mut subject = subject.lines().next().unwrap_or_default().to_owned();
    cut(&mut subject, 200);
    match work {
        Work::Look => format!("The agent asked its editor to read {subject}."),
        Work::Edit => format!("The agent asked its editor to write {subject}."),
        Work::Shell => format!("The agent had `{subject}` run outside the recorded tree."),
        _ => format!("The agent may have asked its editor for work, by {subject}."),
    }
}
