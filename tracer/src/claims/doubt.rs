//! Holds a finding against what the scope's events cannot show: other scopes, misread names, lost
//! events, and programs that were not recorded.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use bstr::BString;

use super::judge::Question;
use super::links::{CHANGED, is_newer};
use super::lost_link::lost_a_link;
use super::recap::{Past, deeds};
use super::sighting::Relation::{Above, At, Lookalike};
use super::sighting::{Act, Sighting, Standing};
use super::subject::reaches_contents;
use super::watch::Watch;
use super::{Answer, Claim, Finding, Kind, Reason, Voice, rules};
use crate::facts::clients::is_client;
use crate::facts::{File, FileType, FilesystemId, Operation, ProcessId, Seq, Time, Witness};
use crate::receipt::timeline::Owner;
use crate::receipt::{Placed, Recording, Scope};

pub struct Doubt<'a> {
    pub recording: &'a Recording,
    pub question: Question<'a>,
    scope: Scope,
    pub start: Time,
    pub end: Option<Time>,
    client: OnceCell<Option<Rc<Placed>>>,
    /// For each folder that has been listed, whether it has a new name that no event made.
    pub has_strangers: RefCell<foldhash::HashMap<(FilesystemId, BString), bool>>,
}

impl<'a> Doubt<'a> {
    pub fn new(recording: &'a Recording, question: Question<'a>) -> Doubt<'a> {
        let (start, end) = question.scope.period(recording);
        let (client, has_strangers) = Default::default();
        Doubt { recording, question, scope: question.scope, start, end, client, has_strangers }
    }

    pub fn standing(&self, owner: &Owner) -> Standing {
        let timeline = &self.recording.timeline;
        if owner.checkout || self.question.recalled_by.is_some() {
            Standing::Outside
        } else if self.scope.must_hold(timeline, owner) {
            Standing::Inside
        } else if self.scope.could_hold(timeline, owner) {
            Standing::Perhaps
        } else {
            Standing::Outside
        }
    }

    /// The scope's first connection to a daemon, or where sockets were not recorded, its first
    /// program that is known for a client.
    pub fn client(&self) -> Option<Rc<Placed>> {
        let Recording { header, timeline, network, .. } = self.recording;
        let is_ours = |owner: &Owner| self.standing(owner) != Standing::Outside;
        let by_socket = || {
            let is_inside = |listener: &Placed| self.standing(&listener.owner) == Standing::Inside;
            // An agent has its keyring and its editor to talk to.
            let is_own = |owner: &Owner| timeline.heard_from_agent && owner.basis.is_none();
            network.daemons(is_inside).find(|it| is_ours(&it.owner) && !is_own(&it.owner)).cloned()
        };
        let by_name = || {
            let mut ours = timeline.commands.iter().filter(|it| is_ours(&it.owner));
            ours.find(|it| is_client(&it.exec.program)).map(Placed::of)
        };
        let find = || if header.network { by_socket() } else { by_name() }.map(Rc::new);
        self.client.get_or_init(find).clone()
    }

    /// A process of one of the scope's calls that outlived the recording.
    pub fn survivor(&self) -> Option<Rc<Placed>> {
        let timeline = &self.recording.timeline;
        let is_ours = |&process: &ProcessId| {
            let owner = timeline.owner_at(process, Seq::MAX);
            owner.is_some_and(|it| it.basis.is_some() && self.standing(&it) != Standing::Outside)
        };
        let process = timeline.end.as_ref()?.survivors.iter().copied().find(is_ours)?;
        Some(Rc::new(Placed::of(timeline.command_at(process, Seq::MAX)?)))
    }

    /// Whether a symbolic link has been made, changed or moved since the scope.
    pub fn is_late(&self, link: &Watch) -> bool {
        link.look().stat().is_some_and(|it| is_newer(self.recording, it, self.end))
            || self.later_namings(link).next().is_some()
    }

    /// The events after the scope that gave the name to another file, or took it away.
    pub fn later_namings<'w>(&self, watch: &'w Watch) -> impl Iterator<Item = &'w Sighting> {
        let is_later = |it: &Sighting| {
            watch.standing(it) == Standing::Outside && self.end.is_some_and(|end| it.time() >= end)
        };
        watch
            .sightings
            .iter()
            .filter(move |it| it.succeeded() && it.is(Act::NAMING, &[At, Above]) && is_later(it))
    }

    pub fn weigh(
        &self,
        claim: &Claim,
        finding: Finding,
        watch: &Watch,
        to: Option<&Watch>,
    ) -> Finding {
        if claim.voice == Voice::Flag || claim.kind == Kind::Untouched {
            return self.weigh_own(claim, finding, watch, to);
        }
        let past = Past::new(self.recording, self.question);
        let then = past.then(claim.kind, watch, to);
        let recap = (finding.answer == Answer::Contradicted)
            .then(|| past.recap(claim.kind, &finding, watch, to, then));
        Finding {
            then,
            ..recap.flatten().unwrap_or_else(|| self.weigh_own(claim, finding, watch, to))
        }
    }

    fn weigh_own(
        &self,
        claim: &Claim,
        finding: Finding,
        watch: &Watch,
        to: Option<&Watch>,
    ) -> Finding {
        let kind = claim.kind;
        if finding.answer == Answer::Unknown {
            return self.unless_missing(finding);
        }
        // The finding says that the thing happened, where the others say that it did not.
        if (finding.answer == Answer::Confirmed) != (kind == Kind::Untouched) {
            return self.weigh_deed(kind, finding, watch, to);
        }
        let written_since = || {
            rules::acts(kind).contains(&Act::Make)
                && watch.look().stat().is_some()
                && self.was_disturbed(watch)
        };
        let elsewhere = || {
            let others = deeds(claim.kind, claim.voice, watch, to, |_| true);
            let found =
                Finding::against(Reason::OtherScope).citing(others.iter().map(|it| &it.placed));
            let counts = claim.voice == Voice::Flag && !others.is_empty() && finding.is_idle(kind);
            (counts && !written_since()).then_some(found)
        };
        let open =
            matches!(finding.reason, Reason::Failed | Reason::Partial) || finding.is_idle(kind);
        let follows = open && reaches_contents(kind) && kind != Kind::Created;
        let is_lost = follows && lost_a_link(self.recording, self.question.disk, watch, self.end);
        let doubted = (is_lost.then(|| Finding::unknown(Reason::Ambiguous).noting(CHANGED)))
            .or_else(elsewhere)
            .or_else(|| self.misread(kind, watch).filter(|_| open))
            .or_else(|| self.outside(kind, watch, to).filter(|_| open))
            .or_else(|| {
                let is_rewritten = finding.reason == Reason::Unchanged && self.was_disturbed(watch);
                is_rewritten.then(|| Finding::unknown(Reason::Outside))
            })
            .or_else(|| self.lost_elsewhere(claim, watch).filter(|_| finding.is_idle(kind)));
        self.unless_missing(doubted.map_or(finding.clone(), |it| it.citing(&finding.evidence)))
    }

    /// Withdraws a finding if the scope lacks events.
    pub fn unless_missing(&self, finding: Finding) -> Finding {
        let missing = self.scope.missing(&self.recording.timeline);
        if missing.is_complete() {
            return finding;
        }
        let reason = if missing.lost > 0 { Reason::EventsLost } else { Reason::NotRecorded };
        Finding { notes: Vec::new(), ..finding.doubted(reason) }
    }

    /// What was seen to happen did happen. Missing events matter if they could have undone it, or
    /// could change what it amounts to.
    fn weigh_deed(
        &self,
        kind: Kind,
        finding: Finding,
        watch: &Watch,
        to: Option<&Watch>,
    ) -> Finding {
        let first = finding.evidence.first().map_or(Time::MAX, |it| it.event.time);
        let last = finding.evidence.last().map_or(0, |it| it.event.time);
        // With no witness, a slow unlink can seem to remove the file that took its place.
        if kind == Kind::Deleted
            && self.recording.header.witness == Witness::None
            && watch.look().stat().is_some()
            && !watch.sightings.iter().any(|it| it.succeeded() && it.time() > last)
            && !self.changed_after(watch.look(), last)
        {
            return finding.doubted(Reason::Ambiguous).noting("The disk says otherwise.");
        }
        let losses: Vec<_> = self.scope.losses(self.recording).map(|(_, loss)| loss).collect();
        let unplaced = losses.is_empty() && !self.recording.ended_early();
        let before = unplaced || losses.iter().any(|loss| loss.from <= first);
        let after =
            unplaced || self.recording.ended_early() || losses.iter().any(|it| it.to >= last);
        let present = |watch: &Watch| watch.look().stat().is_some();
        let untroubled = |watch: &Watch| {
            !watch.sightings.iter().rev().any(|it| {
                it.succeeded() && it.time() > last && watch.standing(it) == Standing::Outside
            })
        };
        let made = || watch.sightings.iter().any(|it| it.act == Act::Make);
        let stands = match kind {
            Kind::Read | Kind::Ran | Kind::OnlyUnder => true,
            Kind::Deleted => !after || watch.look().is_absent() && untroubled(watch),
            Kind::Renamed => !after || to.is_some_and(|to| present(to) && untroubled(to)),
            Kind::Written | Kind::Changed => !after || present(watch) && untroubled(watch),
            Kind::Created | Kind::Modified => {
                !before && (!after || present(watch) && untroubled(watch))
            }
            Kind::Untouched | Kind::Unchanged => !before && (!after || !made() || present(watch)),
        };
        if stands { finding } else { self.unless_missing(finding) }
    }

    /// A message may recap what another scope did.
    pub fn recap(&self, finding: Finding, voice: Voice) -> Finding {
        match voice {
            Voice::Message => finding.doubted(Reason::OtherScope),
            Voice::Flag => finding,
        }
    }

    /// An event under another name may really have been this file's.
    fn misread(&self, kind: Kind, watch: &Watch) -> Option<Finding> {
        let undisturbed =
            watch.look().stat().is_some_and(|it| it.kind != FileType::Dir && !self.is_recent(it));
        if undisturbed && kind != Kind::Read {
            return None;
        }
        let ours = watch.ours(Standing::Perhaps).filter(|it| it.succeeded());
        let lookalikes = ours.filter(|it| it.is(rules::acts(kind), &[Lookalike]));
        let finding = Finding::unknown(Reason::Ambiguous).citing(lookalikes.map(|it| &it.placed));
        if !finding.evidence.is_empty() {
            return Some(
                finding.noting("The kernel did not resolve that name, which may be this file."),
            );
        }
        let drops_a_link = |it: &&Sighting| {
            let operation = &it.placed.event.operation;
            let displaced = match operation {
                Operation::Rename { target, .. } if it.act == Act::Arrive => target.file(),
                _ => operation.file().filter(|_| it.act != Act::Arrive),
            };
            let is_link = |file: Option<&File>| file.is_some_and(|it| it.kind == FileType::Symlink);
            let acts = &[Act::Remove, Act::Leave, Act::Arrive];
            it.succeeded()
                && (it.is(acts, &[Above]) && (is_link(operation.file()) || is_link(displaced))
                    || it.is(acts, &[At])
                        && is_link(displaced)
                        && reaches_contents(kind)
                        && kind != Kind::Created
                        && it.time() >= self.start)
        };
        let links = watch.sightings.iter().filter(drops_a_link).map(|it| &it.placed);
        let finding = Finding::unknown(Reason::Ambiguous).citing(links);
        (!finding.evidence.is_empty()).then(|| finding.noting(CHANGED))
    }

    /// A recap may be of something that another scope's lost events would show.
    fn lost_elsewhere(&self, claim: &Claim, watch: &Watch) -> Option<Finding> {
        let belied = match claim.kind {
            Kind::Untouched => true,
            Kind::Deleted | Kind::Renamed => watch.look().stat().is_some(),
            _ => watch.look().is_absent(),
        };
        let earlier = self.recording.losses.iter().find(|(_, loss)| loss.from <= self.start)?;
        let reason =
            if earlier.1.cause.is_gap() { Reason::NotRecorded } else { Reason::EventsLost };
        (claim.voice == Voice::Message && !belied).then(|| Finding::unknown(reason))
    }
}
