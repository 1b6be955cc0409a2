//! Runs claims against the events of a recording.

use bstr::BString;

use super::doubt::Doubt;
use super::elsewhere;
use super::glob::other_trees;
use super::index::Index;
use super::judge::Question;
use super::links::{CHANGED, is_newer};
use super::rules::Rules;
use super::sighting::{Act, Relation, Sighting, Standing};
use super::subject::{Alias, Resolver, Role, Subject};
use super::watch::Watch;
use super::watch_index::WatchIndex;
use super::{Answer, Claim, Finding, Kind, Mention, Reason, Verdict, programs};
use crate::facts::disk::Look;
use crate::paths::{normalize, split};
use crate::receipt::effects::NetEffects;
use crate::receipt::{Placed, Recording};

/// Takes the scope's file events in order. Its watches are then given those of all scopes, since
/// another may have done what is claimed.
pub struct ScopeCheck<'a> {
    recording: &'a Recording,
    doubt: Doubt<'a>,
    cases: Vec<Case>,
    pub(super) watches: Vec<Watch>,
    by_place: WatchIndex,
    /// The events that are the scope's.
    net: NetEffects,
    /// Those and the ones that may be, once there are any.
    wider: Option<NetEffects>,
}

struct Case {
    claim: Claim,
    subjects: Vec<Watched>,
    destinations: Vec<Watched>,
}

/// A [`Subject`], with indexes into the watches for its aliases.
struct Watched {
    path: BString,
    watches: Vec<usize>,
    /// For the symbolic links that it is reached by.
    links: Vec<usize>,
}

impl<'a> ScopeCheck<'a> {
    pub fn new(
        recording: &'a Recording,
        question: Question<'a>,
        claims: Vec<Claim>,
    ) -> ScopeCheck<'a> {
        let resolver = Resolver { names: &recording.names, disk: question.disk };
        let mut watches: Vec<Watch> = Vec::new();
        let mut known = foldhash::HashMap::default();
        let mut watch = |alias: Alias| {
            let key = (alias.name.filesystem, alias.name.path.clone(), alias.role, alias.by_link);
            *known.entry(key).or_insert_with(|| {
                watches.push(Watch::new(alias));
                watches.len() - 1
            })
        };
        let mut watched = |(subject, links): (Subject, Vec<Alias>)| Watched {
            path: subject.path,
            watches: subject.aliases.into_iter().map(&mut watch).collect(),
            links: links.into_iter().map(&mut watch).collect(),
        };
        let mut cases = Vec::new();
        for claim in claims {
            let subjects = |mention: &Mention| -> Vec<(Subject, Vec<Alias>)> {
                let mut found = Vec::new();
                for path in mention.paths.iter().filter(|_| claim.kind != Kind::Ran) {
                    for (rank, mut subject) in
                        resolver.subjects(path, claim.kind).into_iter().enumerate()
                    {
                        let mut others = other_trees(recording, mention, &subject.path);
                        // The other readings are names that a mount covers, or a sandbox's own.
                        others.retain(|_| rank == 0);
                        let places = [path].into_iter().chain(&others);
                        let links = places.flat_map(|it| resolver.links(it, claim.kind)).collect();
                        let others = others
                            .iter()
                            .filter_map(|it| resolver.subjects(it, claim.kind).into_iter().next());
                        let aliases = others.flat_map(|it| it.aliases);
                        subject
                            .aliases
                            .extend(aliases.map(|it| Alias { role: Role::WorkTree, ..it }));
                        found.push((subject, links));
                    }
                }
                found
            };
            let sources = subjects(&claim.subject);
            let mut destinations = claim.to.as_ref().map(subjects).unwrap_or_default();
            if let Some((_, last)) = sources.first().and_then(|(source, _)| split(&source.path)) {
                for (destination, _) in &mut destinations {
                    let aliases = destination.aliases.iter().enumerate();
                    let folders =
                        aliases.filter(|(index, it)| *index == 0 || it.role == Role::WorkTree);
                    let inside: Vec<_> =
                        folders.map(|(_, folder)| resolver.inside(folder, last)).collect();
                    destination.aliases.extend(inside);
                }
            }
            let subjects = sources.into_iter().map(&mut watched).collect();
            let destinations = destinations.into_iter().map(&mut watched).collect();
            cases.push(Case { claim, subjects, destinations });
        }
        let (doubt, net) = (
            Doubt::new(recording, question),
            NetEffects::new(recording.header.witness).comparing(&recording.versions),
        );
        let mut by_place = WatchIndex::default();
        watches.iter().enumerate().for_each(|(index, watch)| by_place.add(watch.name(), index));
        ScopeCheck { recording, doubt, cases, by_place, watches, net, wider: None }
    }

    /// Unless it is `netted`, the event comes without the rest of its file's history.
    pub fn push(&mut self, placed: &Placed, netted: bool) {
        let standing = self.doubt.standing(&placed.owner);
        match standing {
            Standing::Outside => return,
            _ if !netted => {}
            Standing::Inside => {
                self.net.push(placed);
                self.wider.iter_mut().for_each(|wider| wider.push(placed));
            }
            Standing::Perhaps => self.wider.get_or_insert_with(|| self.net.clone()).push(placed),
        }
        for index in self.by_place.concerned(&placed.event) {
            self.watches[index].own(placed.seq, standing);
        }
    }

    /// The watches on absent files whose absence the events so far do not explain.
    pub fn unexplained(&mut self) -> impl Iterator<Item = &mut Watch> {
        self.watches.iter_mut().filter(|watch| self.doubt.may_have_gone(watch))
    }

    /// A verdict for each claim, in order.
    pub fn finish(mut self) -> Vec<Verdict> {
        self.watches.iter_mut().for_each(|watch| {
            watch.follow_links(self.recording, self.doubt.question.disk, self.doubt.end)
        });
        let changes = Index::new(self.net.changes());
        let wider = self.wider.as_ref().map(|net| Index::new(net.changes())).unwrap_or_default();
        self.cases.iter().map(|case| self.verdict(case, &changes, &wider)).collect()
    }

    fn verdict(&self, case: &Case, changes: &Index, wider: &Index) -> Verdict {
        let claim = &case.claim;
        let pathless = |finding| {
            let normal = |mention: &Mention| Some(normalize(b"/", mention.paths.first()?));
            let path = normal(&claim.subject).filter(|_| claim.kind != Kind::Ran);
            let to_path = claim.to.as_ref().and_then(normal);
            Verdict {
                claim: claim.clone(),
                path,
                to_path,
                disk: Look::Unknown,
                fits: true,
                finding,
            }
        };
        if claim.kind == Kind::Ran {
            return pathless(programs::ran(&self.doubt, claim));
        }
        let destinations: Vec<_> = match claim.to {
            Some(_) => case.destinations.iter().map(Some).collect(),
            None => vec![None],
        };
        let mut verdicts = Vec::new();
        for subject in &case.subjects {
            for to in &destinations {
                verdicts.extend(self.about(claim, subject, *to, changes, wider));
            }
        }
        // A reading of the claim drops out if its file neither exists nor was tried.
        let fits = verdicts.iter().any(|(real, _)| *real);
        if fits {
            verdicts.retain(|(real, _)| *real);
        } else {
            verdicts.truncate(1);
        }
        let mut verdicts = verdicts.into_iter().map(|(_, verdict)| verdict);
        let Some(mut verdict) = verdicts.next() else {
            let note = "No recorded filesystem holds that path.";
            return pathless(Finding::unknown(Reason::NotRecorded).noting(note));
        };
        if let Some(other) = verdicts.find(|it| it.finding.answer != verdict.finding.answer) {
            let finding = Finding::unknown(Reason::Ambiguous).citing(&verdict.finding.evidence);
            let note = "That fits more than one file, and their verdicts differ.";
            verdict.finding = finding.citing(&other.finding.evidence).noting(note);
        }
        Verdict { fits, ..verdict }
    }

    /// The verdict on one file, and whether that file exists or was tried.
    fn about(
        &self,
        claim: &Claim,
        subject: &Watched,
        to: Option<&Watched>,
        changes: &Index,
        wider: &Index,
    ) -> Option<(bool, Verdict)> {
        let late = |it: &Watched| {
            it.links.iter().map(|&it| &self.watches[it]).find(|it| self.doubt.is_late(it))
        };
        let watches = |it: &Watched| -> Vec<_> {
            let (all, is_late) =
                (it.watches.iter().map(|&it| &self.watches[it]), late(it).is_some());
            let own: Vec<_> =
                all.clone().filter(|watch| !(is_late && watch.alias.by_link)).collect();
            if own.is_empty() { all.collect() } else { own }
        };
        let sources = watches(subject);
        let targets = to.map_or(vec![None], |to| watches(to).into_iter().map(Some).collect());
        let pairs = sources.iter().flat_map(|&watch| targets.iter().map(move |&to| (watch, to)));
        let found: Vec<_> = pairs
            .map(|(watch, to)| (self.find(claim, watch, to, changes, wider), watch, to))
            .collect();
        let is_own = |watch: &Watch| matches!(watch.alias.role, Role::Itself | Role::WorkTree);
        let refutes =
            found.iter().filter(|(_, watch, _)| is_own(watch)).all(|(it, ..)| it.then.refutes);
        let rank = |(finding, watch, to): &(Finding, &Watch, Option<&Watch>)| {
            let role = to.unwrap_or(watch).alias.role;
            let happened = (finding.answer == Answer::Confirmed) != (claim.kind == Kind::Untouched);
            match finding.answer {
                // Neither a mount inside a folder nor a file inside it is the folder itself.
                _ if role == Role::Mounted && claim.kind == Kind::Created => 6,
                Answer::Unknown if role == Role::Mounted && finding.reason == Reason::Outside => 6,
                Answer::Unknown => 1,
                _ if happened => 0,
                _ if !finding.is_idle(claim.kind) => 2,
                // What is on the disk for a link is what is there for its target.
                _ if role == Role::Target => 3,
                _ => 4,
            }
        };
        let (mut finding, watch, target) = found.into_iter().min_by_key(rank)?;
        finding.then.refutes = refutes;
        if let Some(link) = late(subject).or(to.and_then(late)) {
            // The recording may show that the name was free until the link was made.
            let mut later = self.doubt.later_namings(link);
            let was_free = later.next().is_some_and(|first| first.act == Act::Make)
                && !link.look().stat().is_some_and(|it| {
                    is_newer(
                        self.recording,
                        it,
                        self.recording.timeline.end.as_ref().map(|end| end.time),
                    )
                });
            let is_by_link = watch.alias.by_link || target.is_some_and(|it| it.alias.by_link);
            if is_by_link || finding.is_idle(claim.kind) && !was_free {
                finding = Finding::unknown(Reason::Ambiguous).noting(CHANGED);
            }
        }
        let shown = self.recording.names.shown(watch.name());
        if !finding.evidence.is_empty() {
            finding.notes.extend(match watch.alias.role {
                Role::WorkTree => Some(format!("That was in another work tree, as {shown}.")),
                Role::Target => Some(format!("It is a symbolic link to {shown}.")),
                Role::Itself if !self.recording.names.is_own(watch.name()) => {
                    Some("It is a file of a sandbox's own.".into())
                }
                Role::Itself
                    if !claim.subject.paths.iter().any(|it| normalize(b"/", it) == shown) =>
                {
                    Some(format!("The recording knows it as {shown}."))
                }
                _ => None,
            });
        }
        let in_other_tree = watch.alias.role == Role::WorkTree && !finding.evidence.is_empty();
        let disk = if in_other_tree { watch } else { sources.first()? }.look().clone();
        let tried = sources.iter().any(|watch| watch.was_tried());
        // What befell the destination, or a name that only looks alike, shows no file here.
        let cited: foldhash::HashSet<_> = finding.evidence.iter().map(|it| it.seq).collect();
        let mut sightings = sources.iter().flat_map(|watch| watch.sightings.iter());
        let real = sources.iter().any(|it| is_own(it) && it.look().stat().is_some())
            || disk.stat().is_some()
            || tried
            || !finding.is_idle(claim.kind)
                && finding.reason != Reason::Outside
                && sightings
                    .any(|it| it.relation != Relation::Lookalike && cited.contains(&it.placed.seq));
        let reached = targets
            .iter()
            .flatten()
            .any(|to| to.look().stat().is_some() || to.sightings.iter().any(Sighting::took_place));
        let to_path = match target {
            Some(target) if matches!(target.alias.role, Role::Inside | Role::WorkTree) => {
                Some(self.recording.names.shown(target.name()))
            }
            _ => to.map(|to| to.path.clone()),
        };
        let path = Some(if in_other_tree { shown } else { subject.path.clone() });
        Some((
            real && (to.is_none() || reached),
            Verdict { claim: claim.clone(), path, to_path, disk, fits: real, finding },
        ))
    }

    fn find(
        &self,
        claim: &Claim,
        watch: &Watch,
        to: Option<&Watch>,
        changes: &Index,
        wider: &Index,
    ) -> Finding {
        let (recording, voice, compares) = (self.recording, claim.voice, claim.compares);
        if claim.kind == Kind::Read && !recording.header.reads {
            return Finding::unknown(Reason::NotRecorded)
                .noting("Reads are recorded with --reads.");
        }
        let judge = |net, changes, standing| {
            Rules {
                recording,
                question: self.doubt.question,
                net,
                changes,
                standing,
                voice,
                compares,
            }
            .judge(claim.kind, watch, to)
        };
        let mut finding = judge(&self.net, changes, Standing::Inside);
        if let Some(other) = self.wider.as_ref().map(|net| judge(net, wider, Standing::Perhaps))
            && other.answer != finding.answer
        {
            let note = "It cannot be told which call did that.";
            finding = Finding::unknown(Reason::Ambiguous).citing(&other.evidence).noting(note);
        }
        let finding = self.doubt.weigh(claim, finding, watch, to);
        elsewhere::weigh(
            (self.doubt.recording, self.doubt.question.scope),
            claim,
            finding,
            [Some(watch), to],
        )
    }
}
