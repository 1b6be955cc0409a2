//! Judges the claims of any number of scopes in one pass over a recording's events.

use std::ops::RangeInclusive;
use std::rc::Rc;

use anyhow::Result;
use bstr::BString;

use super::glob::{self, Expansion, Glob, Members};
use super::sieve::Sieve;
use super::{Answer, Claim, Inquiry, Kind, Mention, Verdict, drift, gate};
use crate::facts::{Operation, Seq};
use crate::receipt::timeline::Owner;
use crate::receipt::{Change, Placed, Recording, Scope};
use crate::stores::disk::Disk;

/// A recording's file events, which can be read more than once.
pub trait Events {
    fn each(&self, span: RangeInclusive<Seq>, visit: &mut dyn FnMut(Placed)) -> Result<()>;
}

/// All that a verdict can rest on.
#[derive(Clone, Copy)]
pub struct Bench<'a> {
    pub recording: &'a Recording,
    pub events: &'a dyn Events,
    pub disk: &'a dyn Disk,
}

/// A claim, and the files that it stands for if its subject is a glob.
pub(super) type Case = (Claim, Option<Expansion>);

impl Bench<'_> {
    /// A verdict for each claim, in order. A claim that comes with a glob is about all that fits it.
    pub fn judge(self, scope: Scope, claims: Vec<(Claim, Option<Glob>)>) -> Result<Vec<Verdict>> {
        let Bench { recording, disk, .. } = self;
        let (mut gates, mut plain) = (Vec::new(), Vec::new());
        for (index, (claim, glob)) in claims.into_iter().enumerate() {
            match claim.kind {
                Kind::OnlyUnder => gates.push((index, gate::only_under(self, scope, claim)?)),
                _ => plain.push((claim, glob.map(|it| Members::new(it.in_view(recording, disk))))),
            }
        }
        if plain.iter().any(|(_, members)| members.is_some()) {
            self.survey(&[scope], |placed, paths, scopes| {
                let all = plain.iter_mut().filter_map(|(_, members)| members.as_mut());
                all.filter(|_| !scopes.is_empty()).for_each(|it| it.push(placed, paths));
            })?;
        }
        let expand = |(claim, members): (_, Option<Members>)| {
            (claim, members.map(|members| members.finish(recording, disk)))
        };
        let cases = plain.into_iter().map(expand).collect();
        let mut verdicts = self.hear(vec![(scope, cases)])?.remove(0).0;
        gates.into_iter().for_each(|(index, verdict)| verdicts.insert(index, verdict));
        Ok(verdicts)
    }

    /// Visits each attempt at a change, with its paths and the scopes that it may belong to.
    pub(super) fn survey(
        self,
        scopes: &[Scope],
        mut visit: impl FnMut(&Placed, &[BString], &[usize]),
    ) -> Result<()> {
        let mut router = Router::new(self.recording, scopes);
        self.events.each(1..=Seq::MAX, &mut |placed| {
            let operation = &placed.event.operation;
            let Some(file) = operation.file().filter(|file| !file.unlinked) else { return };
            if !matches!(
                operation,
                Operation::Open { write: false, created: false, truncated: false, .. }
            ) {
                let names = [&file.name].into_iter().chain(operation.destination());
                let paths: Vec<_> = names.map(|name| self.recording.names.shown(name)).collect();
                visit(&placed, &paths, router.route(&placed.owner));
            }
        })
    }

    /// For each scope, its verdicts and its changes.
    pub(super) fn hear(
        self,
        dockets: Vec<(Scope, Vec<Case>)>,
    ) -> Result<Vec<(Vec<Verdict>, Vec<Change>)>> {
        let scopes: Vec<_> = dockets.iter().map(|(scope, _)| *scope).collect();
        let (mut sieve, mut hearings) = (Sieve::default(), Vec::new());
        for (scope, cases) in dockets {
            let singles: Vec<_> = cases.iter().map(singles).collect();
            let sizes: Vec<_> = singles.iter().map(Vec::len).collect();
            let inquiry = Inquiry::new(self.recording, scope, singles.concat(), self.disk);
            inquiry.watches.iter().for_each(|watch| sieve.add(watch, hearings.len()));
            hearings.push((inquiry, cases, sizes, drift::Misses::default()));
        }
        let mut router = Router::new(self.recording, &scopes);
        self.events.each(1..=Seq::MAX, &mut |placed| {
            let ours = router.route(&placed.owner);
            ours.iter().for_each(|&index| hearings[index].3.push(&placed));
            let mut concerned = sieve.sift(&placed.event);
            concerned.retain(|index| !ours.contains(index));
            concerned.iter().chain(ours).for_each(|&index| hearings[index].0.push(placed.clone()));
        })?;
        let mut outcomes = Vec::new();
        for (inquiry, cases, sizes, misses) in hearings {
            let (singles, changes) = inquiry.finish();
            let (mut singles, mut verdicts) = (singles.into_iter(), Vec::new());
            for ((claim, expansion), size) in cases.into_iter().zip(sizes) {
                let open = expansion.as_ref().is_some_and(|it| it.open);
                let merged = glob::merge(singles.by_ref().take(size).collect(), open);
                verdicts.extend(merged.map(|verdict| Verdict { claim, ..verdict }));
            }
            let missed = verdicts.iter_mut().filter(|it| it.finding.answer != Answer::Confirmed);
            misses.explain(self, missed);
            outcomes.push((verdicts, changes));
        }
        Ok(outcomes)
    }
}

/// The claims, each about one file, that make up a case.
fn singles((claim, expansion): &Case) -> Vec<Claim> {
    let Some(Expansion { recorded, idle, .. }) = expansion else { return vec![claim.clone()] };
    // A claim to have made files does not speak of those that were there.
    let idle = idle.iter().filter(|_| claim.kind != Kind::Created || recorded.is_empty());
    let about = |path: &BString| {
        let subject = Mention { written: claim.subject.written.clone(), paths: vec![path.clone()] };
        Claim { subject, ..claim.clone() }
    };
    let mut singles: Vec<_> = recorded.iter().chain(idle).map(about).collect();
    // The words may also be a file's real name.
    let is_real = claim.kind == Kind::Untouched && claim.subject.written.contains(&b'[');
    if singles.is_empty() || is_real {
        singles.push(claim.clone());
    }
    singles
}

/// Finds the scopes that an event may belong to. Runs of events share an owner, and so an answer.
struct Router<'a> {
    recording: &'a Recording,
    scopes: &'a [Scope],
    owner: Option<Rc<Owner>>,
    route: Vec<usize>,
}

impl<'a> Router<'a> {
    fn new(recording: &'a Recording, scopes: &'a [Scope]) -> Router<'a> {
        Router { recording, scopes, owner: None, route: Vec::new() }
    }

    fn route(&mut self, owner: &Rc<Owner>) -> &[usize] {
        if !self.owner.replace(owner.clone()).is_some_and(|last| Rc::ptr_eq(&last, owner)) {
            let timeline = &self.recording.timeline;
            let has = |it: Scope| it.holds(timeline, owner) || it.may_hold(timeline, owner);
            self.route = (0..self.scopes.len()).filter(|&it| has(self.scopes[it])).collect();
        }
        &self.route
    }
}
