//! Reads what a message says of tests, builds, commits and pushes.
//!
//! `cue` cuts a sentence into parts, and `passed` and `git` read one each. Here a result finds the
//! checks that it is about.

mod cue;
mod git;
mod passed;
mod subject;

use foldhash::{HashMap, HashSet};

use self::cue::Part;
use self::passed::{Result, Told};
use super::stated::{Check, Outcome, StatedOutcome};
use super::words::{Words, is_past};

/// A longer sentence is not read, which bounds the work for each part.
const MOST_BYTES: usize = 1500;

/// From one of these on, a sentence is about what is wanted, supposed or found by others.
static UNREAL: Words = Words::new(
    "acceptance according actions ago assume assuming before can ci claimed claims confirm could \
     criteria earlier ensure ensures ensuring expect expected get getting goal how i'd i'll if \
     initially keep let let's likely make makes making may might must need needs next once \
     originally pipeline plan please probably recommend require required requirements requires \
     said says should suggest suppose sure todo try unless until verifies verify wait want when \
     whenever whether will wish would yesterday you you'll you're",
);
/// A heading with one of these is over what is wanted, or what others found.
static PLANS: Words = Words::new(
    "acceptance ci criteria expect expected goal goals metrics next plan requirements should \
     suggest will",
);
/// With one of these as well, it is over how a plan went.
static OVER: Words = Words::new("complete completed done implemented results");
/// A sentence that opens with one of these tells the user what to do.
static ORDERS: Words = Words::new("add check fix open re-run rerun run then use watch");
static EXCEPTIONS: Words = Words::new("apart aside besides except excluding than");
/// With one of these, a failure stands beside the pass that the message claims.
static LASTING: Words = Words::new("pre-existing preexisting remain remaining still unrelated");

/// What the lines above say about a sentence.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    /// It is a plan, a condition or someone else's finding.
    pub unreal: bool,
    /// The checks that it lists have passed, as under "All of these pass:".
    passed: bool,
    /// It is a list of the agent's commits.
    commits: bool,
}

#[derive(Default)]
pub struct Outcomes {
    /// Whether the message reports work at all.
    reports: bool,
    claims: Vec<StatedOutcome>,
    /// How many claims there were when a check of each kind was last said to fail.
    failures: HashMap<Option<Check>, usize>,
}

impl Outcomes {
    pub fn new(reports: bool) -> Self {
        Self { reports, ..Self::default() }
    }

    pub fn add(&mut self, claim: StatedOutcome) {
        self.claims.push(claim);
    }

    pub fn count(&self) -> usize {
        self.claims.len()
    }

    /// Reads `sentence`, whose line opens with `marker`. Returns what it would pass on as a heading.
    /// If it is `doubtful`, its claims are weak.
    pub fn read(
        &mut self,
        sentence: &str,
        marker: &str,
        above: Setting,
        doubtful: bool,
    ) -> Setting {
        let ticked = cue::is_ticked(marker);
        if above.unreal || sentence.len() > MOST_BYTES {
            return Setting { unreal: above.unreal, ..Setting::default() };
        }
        let all = cue::parts(sentence);
        let mut below = Setting::default();
        let first = self.claims.len();
        for parts in
            all.chunk_by(|_, next| !matches!(&*next.joint, ";" | "but") || refers_back(next))
        {
            let is_order =
                ORDERS.has(parts[0].word(0)) && !parts[0].foreign && parts[0].cues.len() > 1;
            let real = parts.iter().take_while(|part| !is_order && !is_unreal(part)).count();
            let is_long = parts.len() > 2 || is_past(parts[0].word(0));
            below.unreal = parts.iter().any(|part| part.has(&PLANS))
                && !is_long
                && !parts.iter().any(|part| part.has(&OVER))
                || real == 0 && !is_long && sentence.ends_with([':', '：']);
            let parts = &parts[..real];
            below.passed = self.checks(parts, first, above.passed, ticked);
            self.claims.extend(
                (0..real)
                    .flat_map(|index| {
                        [git::implied(parts, index, self.reports), git::read(parts, index)]
                    })
                    .flatten(),
            );
            below.commits = parts.last().is_some_and(|last| {
                matches!(last.word(last.cues.len() - 1), "commit" | "commits")
                    && last.cues.len() <= 3
                    && !["recent", "last", "relevant", "previous"].iter().any(|it| last.says(it))
            });
        }
        if above.commits && all.first().is_some_and(|part| git::is_hash(&part.cues[0])) {
            self.claims.push(StatedOutcome { claim: Outcome::Committed, weak: true });
        }
        self.claims[first..].iter_mut().for_each(|claim| claim.weak |= doubtful);
        below
    }

    /// Returns whether `parts` end in a pass whose checks are yet to be listed.
    fn checks(&mut self, parts: &[Part], first: usize, mut passing: bool, ticked: bool) -> bool {
        // The checks that have been named, and wait for their result.
        let mut waiting = Told::default();
        let mut opens = false;
        // Whether the last pass takes in the checks after it: "`make ci` passes, including lint".
        let mut covers = false;
        let is_denied =
            parts.iter().any(|part| ["no", "not", "skipped"].iter().any(|it| part.says(it)));
        for part in parts {
            let mut told = passed::read(part);
            // After "tsc:", a "clean compile" is no second check.
            if part.joint == ":" && part.says("compile") && parts[0].says("tsc") {
                told.subjects.clear();
            }
            let (has_own, is_plain) = (!told.subjects.is_empty(), told.is_plain);
            let Some(result) = told.result else {
                let is_command = told.subjects.iter().any(|it| it.command.is_some());
                if has_own && told.is_plain && (passing || ticked && is_command && parts.len() == 1)
                {
                    self.pass(told, !(passing && is_command) || part.in_brackets);
                } else if has_own && told.is_plain && covers && !is_command && !is_denied {
                    self.pass(told, true);
                } else if has_own && !(told.is_plain && waiting.is_plain) {
                    waiting = told;
                } else if told.is_plain {
                    waiting.join(told);
                } else if !part.in_brackets
                    && !part.cues.iter().any(|it| matches!(it, cue::Cue::Count(_)))
                {
                    waiting = Told::default();
                }
                continue;
            };
            let waited = std::mem::take(&mut waiting);
            covers = result != Result::Failed
                && (told.is_object || has_own && told.subjects.iter().all(|it| it.check.is_none()));
            let refers =
                told.all || told.counts || ["they", "both", "which"].iter().any(|it| part.says(it));
            let shares = match has_own {
                true => {
                    waited.is_plain
                        && (matches!(&*part.joint, "," | "and")
                            || waited.subjects.iter().any(|it| {
                                it.command.is_some() || it.check == told.subjects[0].check
                            }))
                }
                false => {
                    told.is_plain
                        && (waited.is_plain || refers)
                        && (part.joint != "," || !part.in_brackets || refers)
                        || result == Result::Failed
                }
            };
            if shares {
                let own = std::mem::replace(&mut told, waited);
                told.join(own);
            }
            if result == Result::Failed {
                self.fail(&told, part, first);
                passing = false;
                continue;
            }
            let names_a_test = told
                .names
                .iter()
                .any(|name| name.to_lowercase().contains("test") && name.contains(['.', '_']));
            if told.subjects.is_empty()
                && (told.counts || names_a_test && told.is_plain && result == Result::Passed)
            {
                told.subjects.push(subject::of(Check::Tests));
            }
            opens = told.subjects.is_empty()
                && result == Result::Passed
                && part.cues.iter().any(|it| it.word().starts_with("pass") || it.word() == "green");
            passing = opens || passing && part.in_brackets;
            // An editor shows "no lint errors" without running a program, and "the test" may be one by hand.
            let is_unnamed =
                told.subjects.iter().all(|it| it.command.is_none() && it.names.is_empty());
            let weak = result == Result::Fine
                && told.subjects.iter().all(|it| it.command.is_none())
                || is_unnamed
                    && told.subjects.iter().all(|it| it.check != Some(Check::Tests))
                    && part.cues.iter().any(|it| it.word().starts_with("error"))
                || is_unnamed
                    && (part.says("test") || part.says("spec"))
                    && !part.says("suite")
                    && !part.says("failures")
                    && !told.counts
                || !is_plain
                || part.foreign
                || part.says("already");
            // "Module specs ✅" ticks off a piece of work.
            if result != Result::Fine || !told.some || !is_unnamed {
                self.pass(told, weak);
            }
        }
        opens
    }

    fn pass(&mut self, told: Told, weak: bool) {
        for mut subject in told.subjects {
            let is_chosen = subject.text != Check::Tests.name();
            let all = told.all && !told.some && !is_chosen;
            subject.names.extend(told.names.iter().cloned());
            // A command of no known kind is as often a step as a check.
            let weak = weak || subject.check.is_none() && told.result != Some(Result::Passed);
            self.claims.push(StatedOutcome { claim: Outcome::Passed { subject, all }, weak });
        }
    }

    /// Takes back what this sentence, whose claims start at `first`, has claimed of the same check.
    fn fail(&mut self, told: &Told, part: &Part, first: usize) {
        let last = self.claims[first..].last().and_then(check);
        let is_exception = part.has(&EXCEPTIONS)
            || part.cues.len() == 1
            || matches!(&*part.joint, "but" | "though") && told.subjects.is_empty()
            || part.cues.iter().any(|it| matches!(it, cue::Cue::Count(_) | cue::Cue::Score(_)))
            || part.has(&LASTING);
        let kind = told.subjects.last().map(|it| it.check).or(last.filter(|_| is_exception));
        let Some(kind) = kind else { return };
        let kept: Vec<_> =
            self.claims.drain(first..).filter(|it| check(it) != Some(kind)).collect();
        self.claims.extend(kept);
        let reach = if part.has(&LASTING) { usize::MAX } else { self.claims.len() };
        let known = self.failures.entry(kind).or_default();
        *known = reach.max(*known);
    }

    /// Each claim once. A pass that the message goes on to qualify can no longer accuse.
    pub fn finish(mut self) -> Vec<StatedOutcome> {
        for (index, claim) in self.claims.iter_mut().enumerate() {
            let failure = check(claim).and_then(|kind| self.failures.get(&kind));
            claim.weak |= failure.is_some_and(|reach| index < *reach);
        }
        let strong: HashSet<_> =
            self.claims.iter().filter(|it| !it.weak).map(|it| &it.claim).collect();
        let mut seen = HashSet::default();
        let stands = |it: &&StatedOutcome| !(it.weak && strong.contains(&it.claim));
        self.claims.iter().filter(stands).filter(|it| seen.insert(&it.claim)).cloned().collect()
    }
}

/// "Ran `a` and `b`; both passed."
fn refers_back(part: &Part) -> bool {
    part.joint == ";"
        && matches!(part.word(0), "all" | "both" | "each" | "they")
        && (0..part.cues.len()).all(|at| subject::at(part, at).is_none())
}

fn check(stated: &StatedOutcome) -> Option<Option<Check>> {
    match &stated.claim {
        Outcome::Passed { subject, .. } => Some(subject.check),
        _ => None,
    }
}

fn is_unreal(part: &Part) -> bool {
    let is_told =
        |at: usize| matches!(part.word(at.wrapping_sub(1)), "confirmed" | "verified" | "checked");
    part.has(&UNREAL)
        || (1..part.cues.len()).any(|at| {
            part.word(at) == "that"
                && !is_told(at)
                && !matches!(part.word(at - 1), "in" | "for" | "of" | "after")
        })
}
