//! An outcome in words, for every view.

use super::text::safe;
use crate::claims::Answer;
use crate::claims::extract::Outcome as Claim;
use crate::claims::network::NetworkClaim;
use crate::claims::outcomes::Outcome;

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

/// The verdict in a few words.
pub fn headline(outcome: &Outcome) -> String {
    let (before, subject, after) = wording(&outcome.claim);
    let claim = format!("{before}{}{after}", subject.unwrap_or_default());
    match outcome.finding.answer {
        Answer::Confirmed => claim,
        Answer::Contradicted => format!("\"{claim}\" is not so"),
        Answer::Unknown => format!("whether {claim} cannot be told"),
    }
}
