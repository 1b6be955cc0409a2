//! The claim that the calls changed nothing outside some folders.

mod linked;

use anyhow::Result;
use bstr::BString;
use foldhash::HashSet;

use super::doubt::Doubt;
use super::glob::{other_trees, reachable, recorded_path};
use super::ignore::Ignore;
use super::judge::Question;
use super::sighting::Standing;
use super::{Claim, Finding, Judge, Mention, Reason, Verdict, elsewhere};
use crate::facts::disk::Look;
use crate::facts::mark::Work;
use crate::facts::{FileType, Key, Name};
use crate::paths::within;
use crate::receipt::effects::NetEffects;
use crate::receipt::names::{Durability, familiar};
use crate::receipt::timeline::{Elsewhere, Role};
use crate::receipt::{Change, Effect};
use linked::Linked;

/// How many of the changes are cited.
const CITED: usize = 3;

/// Each of the claims, of which there is at least one, allows a folder.
pub fn only_under(judge: Judge, doubt: &Doubt, claims: Vec<Claim>) -> Result<Verdict> {
    let (Judge { recording, disk, .. }, Question { scope, ignore, .. }) = (judge, doubt.question);
    let (names, timeline, mut folders) = (&recording.names, &recording.timeline, Vec::new());
    for Claim { subject, .. } in &claims {
        for folder in subject.paths.iter().map(|path| recorded_path(recording, disk, path)) {
            let others = other_trees(recording, subject, &folder);
            folders.extend([folder].into_iter().chain(others));
        }
    }
    let written = bstr::join(", ", claims.iter().map(|it| &it.subject.written)).into();
    let claim = Claim { subject: Mention { written, paths: folders.clone() }, ..claims[0].clone() };
    let is_allowed = |path: &[u8]| folders.iter().any(|folder| within(path, folder).is_some());
    let mut linked = Linked::default();
    // What calls did, what they may have done, and what anything in the scope did.
    let mut nets = [(); 3].map(|()| NetEffects::new(recording.header.witness));
    let span = scope.span(timeline);
    judge.events.each(&|run| run.overlaps(&span) || run.has(Key::LINKED), &mut |placed| {
        let owner = &placed.owner;
        let first = match doubt.standing(owner) {
            Standing::Outside => 3,
            _ if owner.basis.is_none() || owner.housekeeping => 2,
            Standing::Inside if owner.call.is_some() => 0,
            _ => 1,
        };
        linked.push(&placed, first);
        nets[first..].iter_mut().for_each(|net| net.push(&placed));
    })?;
    let [sure, perhaps, all] = nets.map(|net| net.changes());

    let key = |name: &Name| (name.filesystem, name.path.clone());
    let keys = |lasting| -> HashSet<_> {
        all.iter().filter(|it| it.is_lasting() == lasting).map(|it| key(&it.name)).collect()
    };
    let (lasting, passing) = (keys(true), keys(false));
    let is_beyond = |change: &&Change| {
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
    let is_elsewhere = |it: &&Change| is_beyond(it) && !ignore.passes_over(recording, disk, it);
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
    let is_setting =
        |it: &&Change| timeline.housekeeping.role(&names.shown(&it.name)) == Role::Settings;
    let settings: Vec<_> = others.iter().copied().filter(is_setting).collect();
    let untold: Vec<_> =
        others.iter().copied().filter(|it| timeline.may_be_untold(&it.cause.owner)).collect();
    let misread = perhaps.iter().any(|it| it.is_lasting() && !it.name.certain);
    let knows_calls = !timeline.calls.is_empty()
        && (recording.header.agent.is_none() || timeline.heard_from_agent);
    let may_change = |path: &[u8]| is_allowed(path) || ignore.covers(recording, disk, path, false);
    let may_stray = |it: &&Elsewhere| {
        it.is_command() || it.work == Work::Edit && !may_change(it.subject.as_bytes())
    };
    let by_link = linked.finding(doubt, is_allowed, may_change);
    let mut finding = if !certain.is_empty() {
        let finding = cite(Finding::against(Reason::Changed), &certain, "Changed elsewhere")?;
        // Lost events may have made what was then deleted, or deleted what was made.
        let still_there = |it: &&Change| {
            let path = reachable(recording, disk, &names.shown(&it.name));
            path.is_some_and(|path| disk.look(&path).stat().is_some())
        };
        let stands = certain.iter().filter(|it| it.effect != Effect::Deleted).any(still_there);
        if stands { finding } else { doubt.unless_missing(finding) }
    } else if let Some(finding) = by_link {
        finding
    } else if !possible.is_empty() {
        cite(Finding::unknown(Reason::Ambiguous), &possible, "A call may have changed")?
    } else if !settings.is_empty() {
        let lead =
            "A process that the agent started, perhaps for an earlier call, changed its settings";
        cite(Finding::unknown(Reason::Ambiguous), &settings, lead)?
    } else if misread {
        let note = "The kernel did not resolve every name, and a link may have led elsewhere.";
        Finding::unknown(Reason::Ambiguous).noting(note)
    } else if !others.is_empty() && !knows_calls {
        let lead = "The calls are not known, and something changed";
        cite(Finding::unknown(Reason::NotRecorded), &others, lead)?
    } else if !untold.is_empty() {
        let lead = "A call that the agent did not tell of may have changed";
        cite(Finding::unknown(Reason::Ambiguous), &untold, lead)?
    } else if let Some(work) = scope.elsewhere(recording, false).iter().rfind(may_stray) {
        elsewhere::unknown(work)
    } else if let Some(client) = doubt.client() {
        let note = "A daemon may have changed files for this client.";
        Finding::unknown(Reason::Outside).citing(&[client]).noting(note)
    } else if !others.is_empty() {
        doubt.unless_missing(cite(Finding::done(), &others, "Changed elsewhere, by no call")?)
    } else {
        doubt.unless_missing(Finding::done())
    };
    finding.notes.extend(Ignore::note(
        perhaps.iter().filter(|it| is_beyond(it) && !is_elsewhere(it)).count(),
    ));
    let path = folders.first().cloned();
    Ok(Verdict { claim, path, to_path: None, disk: Look::Unknown, fits: true, finding })
}
