//! Claims that flags make, whose paths are the caller's.

use anyhow::Result;
use bstr::{BString, ByteSlice};
use foldhash::HashSet;

use super::doubt::Doubt;
use super::glob::{Glob, Members, other_trees, reachable, recorded_path};
use super::ignore::Ignore;
use super::judge::{Judge, Question};
use super::links::{CHANGED, followed, is_newer};
use super::{Answer, Claim, Finding, Kind, Mention, Reason, Verdict, gate};
use crate::facts::Operation;
use crate::facts::disk::Look;
use crate::paths::{components, join, normalize, within};
use crate::receipt::Scope;
use crate::receipt::names::{familiar, from_home};

#[derive(Default)]
pub struct Flags {
    /// One that comes with a glob is about all that fits it. All `--only-under` make up one claim.
    pub claims: Vec<(Claim, Option<Glob>)>,
    /// As they were written.
    pub ignored: Vec<String>,
    pub ignore_generated: bool,
    /// The folder that relative paths are from.
    pub caller: BString,
}

impl Judge<'_> {
    /// A verdict for each claim, in order.
    pub fn verdicts(self, scope: Scope, flags: Flags) -> Result<Vec<Verdict>> {
        let Judge { recording, disk, .. } = self;
        let is_outside =
            !recording.timeline.project.holds(&recorded_path(recording, disk, &flags.caller));
        let ignore = &self.ignore(&flags, is_outside)?;
        let question = Question { ignore, ..Question::new(scope, disk) };
        let (doubt, mut claims) = (Doubt::new(recording, question), flags.claims);
        let moved =
            if is_outside { self.try_from_root(&mut claims)? } else { vec![false; claims.len()] };
        let is_relinked = |path: &BString| {
            followed(disk, path)
                .iter()
                .any(|it| disk.look(it).stat().is_some_and(|it| is_newer(recording, it, doubt.end)))
        };

        // For each verdict: whether its path is from the project's root, and whether a link on it is new.
        let (mut folders, mut gate_at, mut plain, mut remarks) =
            (Vec::new(), None, Vec::new(), Vec::new());
        for ((claim, glob), moved) in claims.into_iter().zip(moved) {
            if claim.kind == Kind::OnlyUnder {
                let at = *gate_at.get_or_insert(remarks.len());
                remarks.resize(remarks.len().max(at + 1), (false, false));
                remarks[at] = (
                    remarks[at].0 || moved,
                    remarks[at].1 || claim.subject.paths.iter().any(is_relinked),
                );
                folders.push(claim);
            } else {
                remarks.push((moved, glob.as_ref().is_some_and(|it| is_relinked(it.parts().0))));
                let members = glob.map(|glob| Members::new(self.place(glob, &claim.subject)));
                plain.push((claim, members, HashSet::default()));
            }
        }
        if plain.iter().any(|(_, members, _)| members.is_some()) {
            self.survey(&[scope], None, |placed, paths, scopes| {
                let is_ignored = |path: &BString| ignore.covers(recording, disk, path, false);
                for (_, members, ignored) in &mut plain {
                    match members {
                        Some(members) if scopes.is_empty() => {
                            members.overhear(paths);
                            members.overhear_link(placed, paths);
                        }
                        Some(members) if paths.iter().all(is_ignored) => ignored.extend(
                            paths.iter().filter(|it| members.glob.fit(it).is_some()).cloned(),
                        ),
                        Some(members) => members.push(placed, paths),
                        None => {}
                    }
                }
            })?;
        }
        let expand = |(claim, members, _): &(Claim, Option<Members>, _)| {
            let expand = |members: &Members| {
                let mut expansion = members.finish(recording, disk, claim.compares);
                let links = members.links(recording).filter(|it| !expansion.idle.contains(it));
                expansion.idle.extend(links.collect::<Vec<_>>());
                expansion
            };
            (claim.clone(), members.as_ref().map(expand))
        };
        let cases = plain.iter().map(expand).collect();
        let mut verdicts = self.decide(vec![(question, cases)])?.remove(0);
        for (verdict, (_, members, ignored)) in verdicts.iter_mut().zip(&plain) {
            if members.is_some() {
                verdict.finding.notes.retain(|note| !note.ends_with("passed over."));
                verdict.finding.notes.extend(Ignore::note(ignored.len()));
            }
            let is_known = !ignored.is_empty() || members.as_ref().is_some_and(Members::is_known);
            if verdict.claim.kind == Kind::Untouched && !verdict.fits && !is_known {
                let note = self.fits_nothing(verdict, members.as_ref().map(|it| &it.glob))?;
                verdict.finding.notes.push(note);
            }
        }
        if let Some(at) = gate_at {
            verdicts.insert(at, gate::only_under(self, &doubt, folders)?);
        }

        for (Verdict { claim, finding, .. }, (moved, is_relinked)) in
            verdicts.iter_mut().zip(remarks)
        {
            let vouches = matches!(claim.kind, Kind::Untouched | Kind::OnlyUnder)
                && finding.answer == Answer::Confirmed;
            if is_relinked {
                *finding = Finding::unknown(Reason::Ambiguous).noting(CHANGED);
            } else if let Some(survivor) = vouches.then(|| doubt.survivor()).flatten() {
                let note = "That process outlived the recording, and may have done more.";
                *finding =
                    finding.clone().doubted(Reason::NotRecorded).citing(&[survivor]).noting(note);
            }
            let root = from_home(&recording.header, &recording.header.project);
            finding.notes.extend(
                moved.then(|| format!("The path was taken from the project's root, {root}.")),
            );
        }
        Ok(verdicts)
    }

    /// The glob as the recorded command would see it, in each work tree that it stands for.
    fn place(self, glob: Glob, mention: &Mention) -> Glob {
        let glob = glob.in_view(self.recording, self.disk);
        match other_trees(self.recording, mention, glob.parts().0).is_empty() {
            true => glob,
            false => glob.in_project(self.recording),
        }
    }

    fn ignore(self, flags: &Flags, is_outside: bool) -> Result<Ignore> {
        let mut globs = Vec::new();
        for pattern in &flags.ignored {
            let mention = Mention { written: pattern.as_str().into(), paths: Vec::new() };
            for folder in [&flags.caller]
                .into_iter()
                .chain(is_outside.then_some(&self.recording.header.project))
            {
                globs.push(self.place(Glob::new(folder, pattern)?, &mention));
            }
        }
        Ok(Ignore { globs, generated: flags.ignore_generated })
    }

    /// Takes from the project's root each relative path that the recording knows only that way, and
    /// says which those are.
    fn try_from_root(self, claims: &mut [(Claim, Option<Glob>)]) -> Result<Vec<bool>> {
        let Judge { recording, disk, events } = self;
        let root = &recording.header.project;
        let rooted = |(claim, glob): &(Claim, Option<Glob>)| {
            let mention =
                |it: &Mention| Mention { paths: vec![normalize(root, &it.written)], ..it.clone() };
            let to =
                claim.to.as_ref().map(|to| if to.is_relative() { mention(to) } else { to.clone() });
            let glob = glob
                .as_ref()
                .and_then(|_| Glob::new(root, &claim.subject.written.to_str_lossy()).ok());
            let applies = claim.kind != Kind::Ran && claim.subject.is_relative();
            applies.then(|| (Claim { subject: mention(&claim.subject), to, ..claim.clone() }, glob))
        };
        let others: Vec<_> = claims.iter().map(rooted).collect();
        // A plain path is looked for as a glob that fits all that is in it.
        let area = |(claim, glob): &(Claim, Option<Glob>)| {
            let own = || Glob::new(&normalize(b"/", claim.subject.paths.first()?), "**").ok();
            Some((self.place(glob.clone().or_else(own)?, &claim.subject), glob.is_none(), false))
        };
        let pair = |(own, other): (_, &Option<_>)| Some([area(own)?, area(other.as_ref()?)?]);
        let (mut pairs, mut has_links): (Vec<_>, _) =
            (claims.iter().zip(&others).map(pair).collect(), false);
        if pairs.iter().any(Option::is_some) {
            events.each(&|_| true, &mut |placed| {
                let operation = &placed.event.operation;
                has_links |= operation.inodes().any(|(_, inode)| inode.linked);
                for path in operation.names().map(|name| recording.names.shown(name)) {
                    for (glob, is_plain, is_known) in pairs.iter_mut().flatten().flatten() {
                        let is_moved = matches!(operation, Operation::Rename { .. })
                            && glob.reaches_into(&path);
                        let is_itself = *is_plain
                            && glob.starts_within(&path)
                            && glob.reaches_into(&join(&path, b"\0"));
                        *is_known |= is_moved || is_itself || glob.fit(&path).is_some();
                    }
                }
            })?;
        }
        let exists = |glob: &Glob| {
            reachable(recording, disk, glob.parts().0)
                .is_some_and(|it| disk.look(&it).stat().is_some())
        };
        let mut moved = Vec::new();
        for ((claim, other), pair) in claims.iter_mut().zip(others).zip(pairs) {
            // A write through a hard link is not known by the names that it reaches.
            let is_meant = |[own, other]: [(Glob, bool, bool); 2]| {
                !own.2
                    && (other.2
                        || claim.0.kind == Kind::Untouched
                            && exists(&other.0)
                            && (has_links || !exists(&own.0)))
            };
            let other = other.filter(|_| pair.is_some_and(is_meant));
            moved.push(other.map(|other| *claim = other).is_some());
        }
        Ok(moved)
    }

    /// Says that a gate guards nothing, since it may be mistyped.
    fn fits_nothing(self, verdict: &Verdict, glob: Option<&Glob>) -> Result<String> {
        let Judge { recording, disk, .. } = self;
        let path = match glob.map(Glob::parts) {
            Some((base, rest)) => join(base, rest.as_bytes()),
            None => verdict.path.clone().unwrap_or_default(),
        };
        let seen = reachable(recording, disk, &path).map(|seen| (disk.look(&seen), seen));
        let (note, mut names, rest) = match &seen {
            Some((Look::Absent { folder, .. }, seen)) => {
                let names = disk.list(folder).into_iter().map(|(name, _)| name).collect();
                ("Nothing fits that, in the recording or on the disk.", names, within(seen, folder))
            }
            _ => (
                "Nothing in the recording fits that, and the disk is out of sight.",
                HashSet::default(),
                None,
            ),
        };
        let rest =
            rest.or(recording.timeline.project.locate(&path).map(|it| it.1)).unwrap_or_default();
        let folder = normalize(b"/", path.strip_suffix(rest).unwrap_or(&path));
        self.survey(&[], None, |_, paths, _| {
            let inside = paths.iter().filter_map(|path| components(within(path, &folder)?).next());
            names.extend(inside.map(BString::from));
        })?;
        let wanted =
            components(rest).find(|part| *part != b"**").unwrap_or_default().to_str_lossy();
        let nearest = names
            .iter()
            .min_by_key(|name| (strsim::osa_distance(&wanted, &name.to_str_lossy()), *name));
        let nearest = nearest.map(|name| familiar(&recording.header, &join(&folder, name)));
        Ok(nearest.map_or(note.into(), |name| format!("{note} The nearest name is {name}.")))
    }
}
