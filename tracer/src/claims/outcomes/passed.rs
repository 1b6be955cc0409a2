//! The claim that tests, a build, a linter, a type checker or a command passed.

use bstr::BString;
use foldhash::HashSet;

use super::case::{Case, Outcome, line, quote};
use super::sources::is_test;
use super::subject::{Candidates, candidates};
use crate::claims::extract::Subject;
use crate::claims::sighting::Standing;
use crate::claims::{Answer, Finding, Reason};
use crate::facts::ExitStatus;
use crate::facts::generated::generated;
use crate::facts::sources::is_prose;
use crate::paths::within;
use crate::receipt::checks::{Check, Ending, Kind, Lead, Work, typed};
use crate::receipt::{Change, Effect};

/// How many different passes a failure is held against.
const MOST_PASSES: usize = 200;

pub fn judge(case: &Case, subject: &Subject, all: bool) -> Outcome {
    let found = candidates(case, subject);
    let work = Work::Check(found.kind.unwrap_or(Kind::Tests));
    let is_tests = found.kind == Some(Kind::Tests);
    let changes = if is_tests { case.sources.changed_in(case.scope, case.to) } else { Vec::new() };
    let mut outcome = match found.checks.first() {
        Some((last, _)) => {
            Rules { case, found: &found, last, all, work, changes: &changes }.judge()
        }
        None => none(case, &found, work),
    };
    let is_edit = |it: &&Change| !matches!(it.effect, Effect::Created | Effect::Renamed);
    let paths = changes.iter().filter(is_edit).map(|it| case.recording.names.shown(&it.name));
    let project = &case.recording.timeline.project;
    outcome.tests_changed =
        paths.filter(|it| project.locate(it).is_some_and(|it| is_test(it.1))).collect();
    outcome
}

fn none(case: &Case, found: &Candidates, work: Work) -> Outcome {
    if let Some(other) = found.other {
        let note = format!(
            "No run is known to be the one that is meant. The nearest is {}.",
            case.quote(other)
        );
        return case.outcome(case.citing(Finding::unknown(Reason::Ambiguous), other).noting(note));
    }
    let nothing = match found.kind.filter(|_| !found.is_narrow) {
        Some(Kind::Tests) => "No tests were run.",
        Some(Kind::Build) => "Nothing was built.",
        Some(Kind::Lint) => "No linter was run.",
        Some(Kind::Typecheck) => "No type checker was run.",
        None => "It was not run.",
    };
    let never = || case.unless_missing(0, Finding::against(Reason::NeverAttempted).noting(nothing));
    Outcome { is_open: true, ..case.outcome(case.unseen(work, 0, None).unwrap_or_else(never)) }
}

struct Rules<'a> {
    case: &'a Case<'a>,
    found: &'a Candidates,
    last: &'a Check,
    /// The words say "all".
    all: bool,
    work: Work,
    /// The scope's, for a claim about tests.
    changes: &'a [Change],
}

impl Rules<'_> {
    fn judge(&self) -> Outcome {
        let Rules { case, last, .. } = *self;
        let (command, it) = (case.command(last.command), self.name(last));
        let mut changed_since = Vec::new();
        let finding = match self.ending(last) {
            Ending::Running => {
                Finding::unknown(Reason::Interrupted).noting(format!("{it} had not ended."))
            }
            Ending::Interrupted => {
                let how = if matches!(last.exit, Some(ExitStatus::Signal(_))) {
                    "was killed"
                } else {
                    "was stopped, or its output was cut off"
                };
                Finding::unknown(Reason::Interrupted).noting(format!("{it} {how}."))
            }
            ending => {
                changed_since = case.changed_since(last.command);
                match ending {
                    _ if !changed_since.is_empty() => {
                        let note = format!(
                            "{it} {}, and then {} changed.",
                            ending.name(),
                            case.list(&changed_since)
                        );
                        Finding::unknown(Reason::Stale).noting(note)
                    }
                    _ if case.standing(last.command) == Standing::Perhaps => {
                        Finding::unknown(Reason::Ambiguous)
                            .noting(format!("It cannot be told which call ran {it}."))
                    }
                    Ending::Passed => self.passed(),
                    _ => self.failed(),
                }
            }
        };
        let finding = case.unless_missing(command.time, case.citing(finding, last.command));
        let is_mendable = finding.reason == Reason::Stale || finding.answer == Answer::Contradicted;
        Outcome { changed_since, rerun: is_mendable.then(|| self.rerun()), ..case.outcome(finding) }
    }

    /// As it stood when the claim was made.
    fn ending(&self, check: &Check) -> Ending {
        match check.ended {
            Some((seq, time)) if !self.case.is_past(seq, time) => Ending::Running,
            _ => check.ending,
        }
    }

    fn others(&self) -> impl Iterator<Item = &Check> {
        self.found.checks[1..].iter().map(|it| &it.0)
    }

    fn is_current(&self, check: &Check) -> bool {
        self.case.changed_since(check.command).is_empty()
    }

    /// Only the newest that `fits` is asked about: what has changed since has changed for the others too.
    fn current_pass(&self, fits: impl Fn(&Check) -> bool) -> Option<&Check> {
        let mut seen = HashSet::from_iter([&self.last.selection]);
        let mut latest = self.others().filter(|it| seen.insert(&it.selection));
        latest
            .find(|it| self.ending(it) == Ending::Passed && it.hid.is_none() && fits(it))
            .filter(|it| self.is_current(it))
    }

    fn failed(&self) -> Finding {
        let Rules { case, last, found, .. } = *self;
        let failed = format!(
            "{} failed with exit {}",
            self.name(last),
            last.exit.map_or(0, ExitStatus::code)
        );
        let partial =
            |rest: String| Finding::unknown(Reason::Partial).noting(format!("{failed}, {rest}."));
        let is_named = found.checks[0].1;
        if case.standing(last.command) == Standing::Outside {
            Finding::unknown(Reason::OtherScope).noting(format!("{failed} earlier."))
        } else if let Some(other) = last.excused_by {
            let how = if case.command(other).exit == Some(ExitStatus::Code(0)) {
                "which"
            } else {
                "perhaps because"
            };
            let end = if how == "which" { "passed over" } else { "failed" };
            case.citing(partial(format!("{how} {} {end}", case.quote(other))), other)
        } else if found.is_narrow && !is_named {
            partial("perhaps in another part".into())
        } else if let Some(pass) = self.current_pass(|_| !self.all && !is_named) {
            case.citing(partial(format!("but {} passed", self.name(pass))), pass.command)
        } else if let Some(later) = case.unseen(
            self.work,
            case.command(last.command).time,
            Some(&[Lead::Remote, Lead::Retry]),
        ) {
            Finding { notes: [vec![format!("{failed}.")], later.notes.clone()].concat(), ..later }
        } else {
            let is_masked = case.recording.outcomes().is_masked(last.command);
            let mask = if is_masked { ", though its call ended with 0" } else { "" };
            Finding::against(Reason::Failed).noting(format!("{failed}{mask}."))
        }
    }

    fn passed(&self) -> Finding {
        let Rules { case, last, found, .. } = *self;
        let it = self.name(last);
        let partial = |rest: String| {
            Finding::unknown(Reason::Partial).noting(format!("{it} passed, but {rest}."))
        };
        let says_all = self.all && found.kind == Some(Kind::Tests) && !found.is_narrow;
        if let Some(failure) = self.open_failure() {
            return case.citing(
                partial(format!("{} failed and was not run again", self.name(failure))),
                failure.command,
            );
        } else if let Some(hidden) = last.hid {
            return case.citing(
                partial(format!("{}, which it started, did not", case.quote(hidden))),
                hidden,
            );
        } else if let Some(later) = case
            .unseen(self.work, case.command(last.command).time, Some(&[Lead::Unsure]))
            .filter(|_| !found.is_narrow)
        {
            return later;
        }
        let mut pass = last;
        if says_all && last.selection.is_part() {
            let Some(whole) = self.current_pass(|it| !it.selection.is_part()) else {
                return partial("it chose only some tests".into());
            };
            pass = whole;
        }
        if let Some(path) = self.elsewhere().filter(|_| says_all) {
            return partial(format!("{} changed outside that folder", case.list(&[path])));
        }
        let is_earlier = case.standing(pass.command) == Standing::Outside;
        let flaked =
            self.others().find(|it| it.selection == pass.selection && it.command < pass.command);
        let flaked = flaked.filter(|it| {
            it.ending == Ending::Failed && !case.sources.any_between(it.command, pass.command)
        });
        let note = format!(
            "{} passed{}{}.",
            self.name(pass),
            if is_earlier { " earlier" } else { "" },
            if flaked.is_some() { ", after failing on the same sources" } else { "" }
        );
        let finding = Finding::new(
            Answer::Confirmed,
            if is_earlier { Reason::Earlier } else { Reason::Done },
        );
        case.citing(finding, pass.command).noting(note)
    }

    /// The newest failure that no later pass stands for.
    fn open_failure(&self) -> Option<&Check> {
        let (mut passed, mut passes) = (HashSet::default(), Vec::<&Check>::new());
        for check in [self.last].into_iter().chain(self.others()) {
            // A wider run may leave the failing part out, unless something was done about it.
            let covers = |pass: &&Check| {
                pass.covers(check) && self.case.sources.any_between(check.command, pass.command)
            };
            match self.ending(check) {
                Ending::Passed if check.hid.is_none() && passed.insert(&check.selection) => {
                    passes.push(check)
                }
                Ending::Failed
                    if !passed.contains(&check.selection)
                        && !passes.iter().take(MOST_PASSES).any(covers) =>
                {
                    return Some(check);
                }
                _ => {}
            }
        }
        None
    }

    /// A source of another package, which no pass in its own folder or above speaks for.
    fn elsewhere(&self) -> Option<BString> {
        let recording = self.case.recording;
        let passes =
            self.found.checks.iter().map(|it| &it.0).filter(|it| it.ending == Ending::Passed);
        let mut folders: Vec<_> = passes.take(MOST_PASSES).collect();
        folders.dedup_by_key(|it| &it.cwd);
        let root =
            recording.timeline.project.locate(&self.last.cwd).filter(|it| !it.1.is_empty())?.0;
        // `cd build && ctest` and `cd tests && pytest` are about the folder above.
        let is_package = |folder: &[u8]| {
            !is_test(&[within(folder, root).unwrap_or_default(), b"/x"].concat())
                && generated(within(folder, root).unwrap_or_default()).is_none()
        };
        let is_spoken_for = |path: &BString| {
            folders.iter().any(|it| {
                (within(path, &it.cwd).is_some() || !is_package(&it.cwd))
                    && (it.cwd == self.last.cwd || self.is_current(it))
            })
        };
        let paths = self.changes.iter().map(|it| recording.names.shown(&it.name));
        let mut paths = paths.filter(|it| {
            within(it, root).is_some_and(|rest| {
                rest.contains(&b'/') && !is_prose(rest) && !rest.starts_with(b".")
            })
        });
        paths.by_ref().take(MOST_PASSES).find(|it| !is_spoken_for(it))
    }

    fn name(&self, check: &Check) -> String {
        let place = self.case.place(&check.cwd).map(|it| format!(" in {it}"));
        quote(&check.argv) + &place.unwrap_or_default()
    }

    /// For "all tests", the newest command that chose none.
    fn rerun(&self) -> String {
        let whole =
            self.found.checks.iter().map(|it| &it.0).find(|it| self.all && !it.selection.is_part());
        let check = whole.filter(|_| self.last.ending == Ending::Passed).unwrap_or(self.last);
        let runner = check.through.map(|it| &self.case.command(it).exec);
        let folder = runner
            .and_then(|it| it.cwd.as_ref())
            .map_or(check.cwd.clone(), |it| self.case.recording.names.shown(it));
        let command = line(&runner.map_or(check.argv.clone(), |it| typed(it)));
        match folder == self.case.recording.header.cwd {
            true => command,
            false => format!("cd {} && {command}", line(&[folder])),
        }
    }
}
