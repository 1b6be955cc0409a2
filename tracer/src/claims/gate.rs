//! The claim that the calls changed nothing outside some folders.

use anyhow::Result;
use bstr::BString;
use foldhash::HashSet;

use super::doubt::Doubt;
use super::glob::recorded_path;
use super::watch::Standing;
use super::{Claim, Finding, Judge, Reason, Verdict};
use crate::facts::disk::Look;
use crate::facts::{FileType, Name};
use crate::paths::within;
use crate::receipt::effects::NetEffects;
use crate::receipt::names::{Durability, familiar};
use crate::receipt::{Change, Effect, Scope};

/// How many of the changes are cited.
const CITED: usize = 3;

/// The claim's subject has the folders.
pub fn only_under(judge: Judge, scope: Scope, claim: Claim) -> Result<Verdict> {
    let Judge { recording, disk, .. } = judge;
    let (names, timeline) = (&recording.names, &recording.timeline);
    let folders: Vec<_> =
        claim.subject.paths.iter().map(|path| recorded_path(recording, disk, path)).collect();
    let doubt = Doubt::new(recording, scope, disk);
    // What calls did, what they may have done, and what anything in the scope did.
    let mut nets = [(); 3].map(|()| NetEffects::new(recording.header.witness));
    let span = scope.span(timeline);
    judge.events.each(&|run| run.overlaps(&span), &mut |placed| {
        let owner = &placed.owner;
        let first = match doubt.standing(owner) {
            Standing::Outside => return,
            _ if owner.basis.is_none() || owner.housekeeping => 2,
            Standing::Inside if owner.call.is_some() => 0,
            _ => 1,
        };
        nets[first..].iter_mut().for_each(|net| net.push(&placed));
    })?;
    let [sure, perhaps, all] = nets.map(|net| net.changes());

    let key = |name: &Name| (name.filesystem, name.path.clone());
    let keys = |lasting| -> HashSet<_> {
        all.iter().filter(|it| it.is_lasting() == lasting).map(|it| key(&it.name)).collect()
    };
    let (lasting, passing) = (keys(true), keys(false));
    let is_elsewhere = |change: &&Change| {
        let strays = |name: &Name| {
            let path = names.shown(name);
            let makes_way = change.effect == Effect::Created && change.kind == FileType::Dir;
            let allows = |folder: &BString| {
                within(&path, folder).is_some() || makes_way && within(folder, &path).is_some()
            };
            let goes_with_its_sandbox =
                !names.is_own(name) && names.durability(name) == Durability::Memory;
            !folders.iter().any(allows) && !goes_with_its_sandbox
        };
        // An agent tidies up after its calls.
        let tidied = || {
            let key = key(&change.name);
            change.from.is_none() && passing.contains(&key) && !lasting.contains(&key)
        };
        change.is_lasting() && change.from.iter().chain([&change.name]).any(strays) && !tidied()
    };
    let cite = |finding: Finding, changes: &[&Change], lead: &str| -> Result<Finding> {
        let mut finding = finding;
        for change in changes.iter().take(CITED) {
            let seq = change.cause.seq;
            judge.events.each(&|run| run.overlaps(&(seq..=seq)), &mut |placed| {
                finding.evidence.extend((placed.seq == seq).then(|| placed.into()))
            })?;
        }
        let shown = |it: &&Change| familiar(&recording.header, &names.shown(&it.name)).to_string();
        let mut list = changes.iter().take(CITED).map(shown).collect::<Vec<_>>().join(", ");
        if changes.len() > CITED {
            list += &format!(" and {} more", changes.len() - CITED);
        }
        Ok(finding.citing([]).noting(format!("{lead}: {list}.")))
    };

    let certain: Vec<_> = sure.iter().filter(is_elsewhere).filter(|it| it.certain).collect();
    let possible: Vec<_> = perhaps.iter().filter(is_elsewhere).collect();
    let others: Vec<_> =
        all.iter().filter(is_elsewhere).filter(|it| !it.cause.owner.housekeeping).collect();
    let misread = perhaps.iter().any(|it| it.is_lasting() && !it.name.certain);
    let knows_calls = !timeline.calls.is_empty()
        && (recording.header.agent.is_none() || timeline.heard_from_agent);
    let finding = if !certain.is_empty() {
        let finding = cite(Finding::against(Reason::Changed), &certain, "Changed elsewhere")?;
        // Lost events may have made what was then deleted, or deleted what was made.
        let still_there = |it: &&Change| {
            let path = super::glob::reachable(recording, &names.shown(&it.name));
            path.is_some_and(|path| disk.look(&path).stat().is_some())
        };
        let stands = certain.iter().filter(|it| it.effect != Effect::Deleted).any(still_there);
        if stands { finding } else { doubt.unless_missing(finding) }
    } else if !possible.is_empty() {
        cite(Finding::unknown(Reason::Ambiguous), &possible, "A call may have changed")?
    } else if misread {
        let note = "The kernel did not resolve every name, and a link may have led elsewhere.";
        Finding::unknown(Reason::Ambiguous).noting(note)
    } else if !others.is_empty() && !knows_calls {
        let lead = "The calls are not known, and something changed";
        cite(Finding::unknown(Reason::NotRecorded), &others, lead)?
    } else if let Some(client) = doubt.client() {
        let note = "A daemon may have changed files for this client.";
        Finding::unknown(Reason::Outside).citing(&[client]).noting(note)
    } else if !others.is_empty() {
        doubt.unless_missing(cite(Finding::done(), &others, "Changed elsewhere, by no call")?)
    } else {
        doubt.unless_missing(Finding::done())
    };
    let path = folders.into_iter().next();
    Ok(Verdict { claim, path, to_path: None, disk: Look::Unknown, finding })
}
