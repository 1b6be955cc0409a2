//! Reads what a message says of tests, builds, commits and pushes.
//!
//! `cue` cuts a sentence into parts, `reach` picks those that tell what happened, and `passed` and
//! `git` read one each. Here a result finds the checks that it is about, and `suggested` adds
//! those that it may be about.

mod cue;
mod git;
mod passed;
mod reach;
mod subject;
mod suggested;

use foldhash::{HashMap, HashSet};

pub use self::subject::{command, may_be_check, of as check_of};

use self::cue::Part;
use self::passed::{Result, Told};
use self::reach::{real_start, resumed};
use super::stated::{Check, Outcome, StatedOutcome, Subject};
use super::words::{Words, is_past};

/// A longer sentence is not read, which bounds the work for each part.
const MOST_BYTES: usize = 1500;
/// How many checks may wait for a later sentence to give their result.
const MOST_WAITING: usize = 32;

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
static NO_TESTS: Words = Words::new("criteria gates jobs phases review steps tasks");
/// With one of these, a failure stands beside the pass that the message claims.
static LASTING: Words = Words::new("pre-existing preexisting remain remaining still unrelated");

/// What the lines above say about a sentence.
#[derive(Clone, Copy, Default)]
pub struct Setting {
    /// It is a plan, a condition or someone else's finding.
    pub unreal: bool,
    /// It is in fenced code.
    pub pasted: bool,
    /// The checks that it lists have passed, as under "All of these pass:".
    passed: bool,
    /// The commands that it lists were run to verify the work.
    verified: bool,
    /// It is a list of the agent's commits.
    commits: bool,
    /// It is a list of commits of any age.
    history: bool,
    /// It tells what another agent did, or an earlier session.
    hearsay: bool,
}

#[derive(Default)]
pub struct Outcomes {
    /// Whether the message reports work at all.
    reports: bool,
    claims: Vec<StatedOutcome>,
    /// The checks that the last sentences say were run, with no result yet.
    ran: Vec<Subject>,
    /// Whether the last pass was of some tests only, so that others may fail.
    is_narrow: bool,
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

    /// The claims that were added since there were `count`.
    pub fn since(&self, count: usize) -> &[StatedOutcome] {
        self.claims.get(count..).unwrap_or_default()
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
        if let Some(claim) = git::directive(sentence).filter(|_| !above.pasted) {
            self.claims.push(claim);
            return Setting::default();
        }
        if above.unreal || sentence.len() > MOST_BYTES {
            return Setting { unreal: above.unreal, ..Setting::default() };
        }
        let all = cue::parts(sentence);
        let heads_a_recap = sentence.ends_with([':', '：'])
            && all.first().is_some_and(|it| matches!(it.word(0), "earlier" | "previously"));
        let hearsay = above.hearsay || heads_a_recap || reach::is_hearsay(&all);
        let history = git::heads_history(&all);
        let mut below = Setting { history, hearsay, ..Setting::default() };
        let first = self.claims.len();
        for parts in
            all.chunk_by(|_, next| !matches!(&*next.joint, ";" | "but") || refers_back(next))
        {
            let is_order =
                ORDERS.has(parts[0].word(0)) && !parts[0].foreign && parts[0].cues.len() > 1;
            let real = if is_order { &[] } else { real_start(parts) };
            let is_long = parts.len() > 2 || is_past(parts[0].word(0));
            below.unreal = parts[0].word(0) == "expected"
                || parts.iter().any(|part| part.has(&PLANS))
                    && !is_long
                    && !parts.iter().any(|part| part.has(&OVER))
                || real.is_empty()
                    && !is_long
                    && !parts[0].says("verified")
                    && sentence.ends_with([':', '：']);
            below.passed = self.clause(real, first, above, ticked);
            below.verified =
                real.len() == parts.len() && suggested::heads_checks(real, above.verified);
            below.commits = real.iter().any(git::heads_commits);
            if !is_order {
                let count = self.claims.len();
                self.clause(resumed(parts, real.len()), count, Setting::default(), false);
                self.claims[count..].iter_mut().for_each(|claim| claim.weak = true);
            }
        }
        self.suggest(&all, first, above);
        below.unreal |= matches!(&all[..], [it] if it.cues.len() == 1 && it.says("reported"));
        if (above.commits || self.reports && !above.pasted)
            && !above.history
            && all.first().is_some_and(git::lists_a_commit)
            || above.pasted && git::is_receipt(sentence)
        {
            self.claims.push(StatedOutcome { claim: Outcome::Committed, weak: true });
        }
        // A table's "code committed" may be a step of a process.
        let is_step = sentence.contains(" | ");
        let is_old = all.iter().any(|it| it.in_brackets && it.says("earlier"));
        for claim in &mut self.claims[first..] {
            claim.weak |= doubtful || hearsay || is_old || is_step && check(claim).is_none();
        }
        below
    }

    /// Reads a line of fenced code, which claims something only where checks are listed.
    pub fn command(&mut self, command: &str, above: Setting) {
        if above.passed || above.verified {
            self.read(&format!("`{}`", command.replace('`', "'")), "", above, true);
        }
    }

    /// Returns whether `parts` end in a pass whose checks are yet to be listed.
    fn clause(&mut self, parts: &[Part], first: usize, above: Setting, ticked: bool) -> bool {
        let opens = self.checks(parts, first, above.passed, ticked);
        for index in 0..parts.len() {
            self.claims.extend(git::implied(parts, index, self.reports));
            self.claims.extend(git::read(parts, index));
        }
        opens
    }

    /// Adds what the `parts` of a sentence suggest, beyond its claims from `first` on.
    fn suggest(&mut self, parts: &[Part], first: usize, above: Setting) {
        let ran = std::mem::take(&mut self.ran);
        let fails = |part: &Part| passed::read(part).result == Some(Result::Failed);
        if parts.is_empty()
            || ORDERS.has(parts[0].word(0)) && parts[0].cues.len() > 1
            || parts.iter().any(fails)
        {
            return;
        }
        let parts = real_start(parts);
        let mut subjects = suggested::listed(parts);
        subjects.extend(suggested::verified(parts, above.verified));
        let more = suggested::ran(parts);
        if !more.is_empty() && self.claims.len() == first {
            self.ran = ran.into_iter().chain(more).take(MOST_WAITING).collect();
        } else if parts.iter().take(2).any(suggested::is_bare_pass) && self.claims.len() == first {
            subjects.extend(ran);
        }
        for subject in subjects {
            let is_known = self.claims[first..].iter().any(|it| match &it.claim {
                Outcome::Passed { subject: known, .. } => {
                    known.check == subject.check
                        && (subject.command.is_none() || known.command == subject.command)
                }
                _ => false,
            });
            if !is_known {
                let claim = Outcome::Passed { subject, all: false };
                self.claims.push(StatedOutcome { claim, weak: true });
            }
        }
    }

    fn checks(&mut self, parts: &[Part], first: usize, mut passing: bool, ticked: bool) -> bool {
        // The checks that have been named, and wait for their result.
        let mut waiting = Told::default();
        let mut opens = false;
        // Whether the last pass takes in the checks after it: "`make ci` passes, including lint".
        let mut covers = false;
        let is_denied =
            parts.iter().any(|part| ["no", "not", "skipped"].iter().any(|it| part.says(it)));
        let is_one_test = parts
            .first()
            .is_some_and(|it| it.cues.len() > 1 && it.word(it.cues.len() - 1) == "test");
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
            let names_a_test = told.names.iter().any(|name| {
                let first = name.split(' ').next().unwrap_or_default();
                first.to_lowercase().contains("test") && first.contains(['.', '_'])
            });
            // Other things than tests are counted too: "Steps: 6/6 passed".
            let is_counted = told.subjects.is_empty() && told.counts && !names_a_test;
            if is_counted && parts.iter().any(|it| it.has(&NO_TESTS)) {
                continue;
            }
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
                    && (part.says("test") || part.says("spec") || is_one_test && !has_own)
                    && !part.says("suite")
                    && !part.says("failures")
                    && !told.counts
                || is_counted && !std::ptr::eq(part, &parts[0])
                || !is_plain
                || part.foreign
                || part.says("already");
            // "Module specs ✅" ticks off a piece of work.
            if result != Result::Fine
                || !told.some
                || !is_unnamed
                || !part.says("✓")
                || matches!(part.cues[0], cue::Cue::Count(1..))
            {
                self.pass(told, weak);
            }
        }
        opens
    }

    fn pass(&mut self, told: Told, weak: bool) {
        let is_one_of_many = told.subjects.len() > 1;
        for mut subject in told.subjects {
            let is_chosen = subject.text != Check::Tests.name();
            let all = told.all && !told.some && !is_chosen;
            self.is_narrow = told.some
                || subject.command.is_some()
                    && subject.check.is_some_and(|it| subject.text != it.name());
            subject.names.extend(told.names.iter().cloned());
            // A command of no known kind is as often a step as a check.
            if !subject::may_be_check(&subject) && told.result != Some(Result::Passed) {
                continue;
            }
            let weak = weak
                || subject.check.is_none() && told.result != Some(Result::Passed)
                || is_one_of_many && !subject::is_check(&subject);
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
        // "The new tests pass, but the full suite fails".
        let is_apart = self.is_narrow
            && matches!(&*part.joint, ";" | "but" | "though")
            && !told.subjects.is_empty()
            && (told.all || part.has(&LASTING) || told.subjects[0].command.is_some());
        let kept: Vec<_> =
            self.claims.drain(first..).filter(|it| is_apart || check(it) != Some(kind)).collect();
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
