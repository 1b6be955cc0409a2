//! Judges the claims of any number of scopes together, in a few passes over a recording's events.

use std::rc::Rc;

use anyhow::Result;
use bstr::BString;

use super::check::ScopeCheck;
use super::focus::Focus;
use super::glob::{self, Expansion};
use super::judge::{Judge, Question, Router};
use super::watch::Watch;
use super::watch_index::WatchIndex;
use super::{Answer, Claim, Kind, Mention, Verdict, drift};
use crate::facts::{BatchIndex, FileType, Key};
use crate::receipt::{Change, Scope};

/// A claim, and the files that it stands for if its subject is a glob.
pub(super) type Case = (Claim, Option<Expansion>);

/// Which changes are worked out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// At least those that bear on the claims.
    Claims,
    /// All that the scopes made.
    Scopes,
}

impl Judge<'_> {
    /// For each scope, its verdicts and its changes.
    pub(super) fn decide(
        self,
        scoped: Vec<(Question, Vec<Case>)>,
        reach: Reach,
    ) -> Result<Vec<(Vec<Verdict>, Vec<Change>)>> {
        let scopes: Vec<_> = scoped.iter().map(|(question, _)| question.scope).collect();
        let (mut checks, mut sizes) = (Vec::new(), Vec::new());
        for (question, cases) in &scoped {
            let singles: Vec<_> = cases.iter().map(singles).collect();
            sizes.push(singles.iter().map(Vec::len).collect::<Vec<_>>());
            checks.push(ScopeCheck::new(self.recording, *question, singles.concat()));
        }
        self.feed(&mut checks, &scopes, reach)?;
        self.look_around(checks.iter_mut().flat_map(ScopeCheck::unexplained).collect())?;
        let mut outcomes = Vec::new();
        for ((check, (Question { scope, disk, .. }, cases)), sizes) in
            checks.into_iter().zip(scoped).zip(sizes)
        {
            let (singles, changes) = check.finish();
            let (mut singles, mut verdicts) = (singles.into_iter(), Vec::new());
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
            outcomes.push((verdicts, changes));
        }
        Ok(outcomes)
    }

    /// Gives each check, which is about the scope in the same place, the events that concern it.
    fn feed(self, checks: &mut [ScopeCheck], scopes: &[Scope], reach: Reach) -> Result<()> {
        let (mut watched, mut focus, mut keys) = (WatchIndex::default(), Focus::default(), vec![]);
        for (index, check) in checks.iter().enumerate() {
            for watch in &check.watches {
                watched.add(watch, index);
                focus.add_name(watch.name());
                match watch.look().stat() {
                    // Any of the files in it may have been written through another link.
                    Some(stat) if stat.kind == FileType::Dir => keys = vec![Key::LINKED],
                    Some(stat) => focus.add_inode(watch.name().filesystem, stat.inode),
                    None => {}
                }
            }
        }
        keys.push(Key::GUESSED);
        let focus = if reach == Reach::Claims { focus.widened(self.events)? } else { Some(focus) };
        let whole = scopes.iter().filter(|_| reach == Reach::Scopes);
        let spans: Vec<_> = whole.map(|scope| scope.span(&self.recording.timeline)).collect();
        let wanted = |run: BatchIndex| {
            spans.iter().any(|span| run.overlaps(span))
                || keys.iter().any(|&key| run.has(key))
                || focus.as_ref().is_none_or(|focus| focus.may_be_in(run))
        };
        let mut router = Router::new(self.recording, scopes);
        self.events.each(&wanted, &mut |placed| {
            let netted =
                reach == Reach::Scopes || focus.as_ref().is_none_or(|it| it.holds(&placed.event));
            let ours = if netted { router.route(&placed.owner) } else { &[] };
            let mut concerned = watched.concerned(&placed.event);
            concerned.retain(|index| !ours.contains(index));
            let placed = Rc::new(placed);
            concerned.iter().chain(ours).for_each(|&it| checks[it].push(&placed, netted));
        })
    }

    /// Shows each watch what happened in the folder that lacks its file.
    fn look_around(self, watches: Vec<&mut Watch>) -> Result<()> {
        let mut folders = foldhash::HashMap::<_, Vec<_>>::default();
        for watch in watches {
            if let Some(folder) = &watch.folder {
                folders
                    .entry(Key::folder(watch.name().filesystem, folder))
                    .or_default()
                    .push(watch);
            }
        }
        let keys: Vec<_> = folders.keys().copied().collect();
        if keys.is_empty() {
            return Ok(());
        }
        self.events.each(&|run| keys.iter().any(|&key| run.has(key)), &mut |placed| {
            for name in placed.event.operation.names() {
                let Some((folder, _)) = crate::paths::split(&name.path) else { continue };
                let watches = folders.get_mut(&Key::folder(name.filesystem, folder));
                watches.into_iter().flatten().for_each(|it| it.push_neighbour(&placed.event));
            }
        })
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
