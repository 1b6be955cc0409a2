//! Judges the claims of any number of scopes together, in a few passes over a recording's events.

use std::rc::Rc;

use anyhow::Result;
use bstr::BString;
use foldhash::HashMap;

use super::check::ScopeCheck;
use super::focus::Focus;
use super::glob::{self, Expansion};
use super::judge::{Events, Judge, Question, Router};
use super::trail::{Neighbours, Trail, namings};
use super::watch::Watch;
use super::watch_index::WatchIndex;
use super::{Answer, Claim, Kind, Mention, Verdict, drift};
use crate::facts::{BatchIndex, FileType, Key};
use crate::receipt::Scope;

/// A claim, and the files that it stands for if its subject is a glob.
pub(super) type Case = (Claim, Option<Expansion>);

type Widen = fn(Focus, &dyn Events) -> Result<Option<Focus>>;

impl Judge<'_> {
    /// For each scope, its verdicts.
    pub(super) fn decide(self, scoped: Vec<(Question, Vec<Case>)>) -> Result<Vec<Vec<Verdict>>> {
        self.decide_within(scoped, Focus::widened)
    }

    /// `widen` says which events are netted, or with `None` that all are.
    pub(super) fn decide_within(
        self,
        scoped: Vec<(Question, Vec<Case>)>,
        widen: Widen,
    ) -> Result<Vec<Vec<Verdict>>> {
        let scopes: Vec<_> = scoped.iter().map(|(question, _)| question.scope).collect();
        let (mut checks, mut sizes) = (Vec::new(), Vec::new());
        for (question, cases) in &scoped {
            let singles: Vec<_> = cases.iter().map(singles).collect();
            sizes.push(singles.iter().map(Vec::len).collect::<Vec<_>>());
            checks.push(ScopeCheck::new(self.recording, *question, singles.concat()));
        }
        self.feed(&mut checks, &scopes, widen)?;
        self.look_around(checks.iter_mut().flat_map(ScopeCheck::unexplained).collect())?;
        let mut outcomes = Vec::new();
        for ((check, (Question { scope, disk, .. }, cases)), sizes) in
            checks.into_iter().zip(scoped).zip(sizes)
        {
            let (mut singles, mut verdicts) = (check.finish().into_iter(), Vec::new());
            for ((claim, expansion), size) in cases.into_iter().zip(sizes) {
                let open = expansion.as_ref().is_some_and(|it| it.open);
                let fits = expansion
                    .as_ref()
                    .is_some_and(|it| !it.recorded.is_empty() || !it.idle.is_empty());
                let merged = glob::merge(singles.by_ref().take(size).collect(), open);
                verdicts.extend(merged.map(|verdict| Verdict {
                    claim,
                    fits: fits || verdict.fits,
                    ..verdict
                }));
            }
            let missed = verdicts.iter_mut().filter(|it| it.finding.answer != Answer::Confirmed);
            drift::explain(Judge { disk, ..self }, scope, missed)?;
            outcomes.push(verdicts);
        }
        Ok(outcomes)
    }

    /// Gives each check, which is about the scope in the same place, the events that concern it.
    fn feed(self, checks: &mut [ScopeCheck], scopes: &[Scope], widen: Widen) -> Result<()> {
        let (mut watched, mut focus, mut keys) = (WatchIndex::default(), Focus::default(), vec![]);
        let (mut trails, mut places) = (Vec::new(), HashMap::default());
        let place = |watch: &Watch| (watch.name().filesystem, watch.name().path.clone());
        for check in checks.iter() {
            for watch in &check.watches {
                places.entry(place(watch)).or_insert_with(|| {
                    watched.add(watch.name(), trails.len());
                    trails.push(Trail::new(watch.name().clone()));
                    trails.len() - 1
                });
                focus.add_name(watch.name());
                match watch.look().stat() {
                    // Any of the files in it may have been written through another link.
                    Some(stat) if stat.kind == FileType::Dir => keys = vec![Key::LINKED],
                    Some(stat) => focus.add_inode(watch.name().filesystem, stat.inode),
                    None => {}
                }
            }
        }
        if trails.is_empty() {
            return Ok(());
        }
        keys.push(Key::GUESSED);
        let focus = widen(focus, self.events)?;
        let wanted = |run: BatchIndex| {
            keys.iter().any(|&key| run.has(key))
                || focus.as_ref().is_none_or(|focus| focus.may_be_in(run))
        };
        let mut router = Router::new(self.recording, scopes);
        self.events.each(&wanted, &mut |placed| {
            let netted = focus.as_ref().is_none_or(|it| it.holds(&placed.event));
            let concerned = watched.concerned(&placed.event);
            if netted || !concerned.is_empty() {
                router.route(&placed.owner).iter().for_each(|&it| checks[it].push(&placed, netted));
            }
            if !concerned.is_empty() {
                let placed = Rc::new(placed);
                concerned.into_iter().for_each(|it| trails[it].push(&placed));
            }
        })?;
        let shared = |trail: Trail| (trail.sightings.into(), trail.linked.into());
        let trails: Vec<(Rc<[_]>, Rc<[_]>)> = trails.into_iter().map(shared).collect();
        for watch in checks.iter_mut().flat_map(|check| &mut check.watches) {
            (watch.sightings, watch.linked) = trails[places[&place(watch)]].clone();
        }
        Ok(())
    }

    /// Shows each watch what happened in the folder that lacks its file.
    fn look_around(self, watches: Vec<&mut Watch>) -> Result<()> {
        let mut folders = HashMap::<_, HashMap<Vec<u8>, (Neighbours, Vec<_>)>>::default();
        let mut keys = Vec::new();
        for watch in watches {
            let (filesystem, Some(folder)) = (watch.name().filesystem, watch.folder.clone()) else {
                continue;
            };
            let key = Key::folder(filesystem, &folder);
            let (_, watches) = folders.entry(filesystem).or_default().entry(folder).or_default();
            keys.extend(watches.is_empty().then_some(key));
            watches.push(watch);
        }
        if keys.is_empty() {
            return Ok(());
        }
        self.events.each(&|run| keys.iter().any(|&key| run.has(key)), &mut |placed| {
            for (filesystem, folder, last) in namings(&placed.event) {
                if let Some((found, _)) =
                    folders.get_mut(&filesystem).and_then(|it| it.get_mut(folder))
                {
                    found.changed = Some(placed.event.time);
                    found.names.insert(last.to_vec());
                }
            }
        })?;
        for (found, watches) in folders.into_values().flat_map(HashMap::into_values) {
            let found = Rc::new(found);
            watches.into_iter().for_each(|watch| watch.neighbours = found.clone());
        }
        Ok(())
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
