//! Checks whose pass the words only suggest. Their claims are weak.

use super::cue::Part;
use super::passed::{self, Result};
use super::subject;
use crate::claims::extract::stated::Subject;
use crate::claims::extract::words::{AUXILIARIES, Words, is_past};

/// How many cues a part may have and still be the name of a check.
const LONGEST_NAME: usize = 8;

static VERIFIES: Words =
    Words::new("re-verified revalidated validated validation verification verified");
static RUNS: Words = Words::new("executed ran re-ran re-run reran rerun running");
/// With one of these, a check was not run to its end, or is for the user to run.
static DOUBTS: Words = Words::new(
    "attempted blocked cannot crashed hangs hung manual never no not optional pending process \
     recommended skipped steps suggested timed to tried unable unavailable workflow your",
);
/// It is no check when one of these is clean.
static TIDY: Words = Words::new("branch checkout code diff git history repo status tree worktree");

/// The checks that share the pass of a later part: "lint, the slow tests and formatting all pass".
pub fn listed(parts: &[Part]) -> Vec<Subject> {
    let mut found = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        if (0..3).any(|at| part.word(at) == "successfully" && RUNS.has(part.word(at + 1))) {
            found.extend(checks(part));
        }
        if [part.word(0), part.word(1), part.word(2)] == ["build", "verified", ""] {
            found.extend(checks(part));
        }
        let told = passed::read(part);
        if !matches!(told.result, Some(Result::Passed | Result::Fine)) || part.has(&TIDY) {
            continue;
        }
        let is_bare = is_bare_pass(part);
        if !(part.joint == "and" || is_bare && matches!(&*part.joint, "," | ":" | "with" | "(")) {
            continue;
        }
        let mut before = parts[..index].iter().rev().filter(|it| !it.in_brackets).peekable();
        // "Wrote two tests, both passing".
        let is_agent = is_bare && part.joint != ":" && part.word(0) != "clean";
        let nearest = before.next_if(|it| is_agent && is_open(it));
        let names = before.take_while(|it| is_name(it) && nearest.is_none_or(is_name));
        let mut subjects: Vec<_> = nearest.into_iter().chain(names).flat_map(checks).collect();
        subjects.reverse();
        found.extend(subjects);
    }
    found
}

/// The checks of "Verified with `a` and `b`", or of an item `under` such words.
pub fn verified(parts: &[Part], under: bool) -> Vec<Subject> {
    let label = parts.iter().position(|part| part.has(&VERIFIES));
    let Some(start) = label.filter(|_| !under).or(under.then_some(0)) else { return Vec::new() };
    if parts.iter().any(|part| !part.in_brackets && !is_open(part) || part.has(&DOUBTS)) {
        return Vec::new();
    }
    // Under a heading, "unit tests" may as well be a plan.
    let in_words = parts.get(start + 1).is_some_and(|it| matches!(&*it.joint, "with" | "via"))
        && parts[start].says("verified");
    let names = parts[start..].iter().take_while(|it| it.in_brackets || is_name(it));
    names.flat_map(checks).filter(|it| it.command.is_some() || in_words).collect()
}

/// Whether `parts` head a list of checks that were run to verify the work. They may stand `under`
/// such a heading themselves, as "Ran:" does.
pub fn heads_checks(parts: &[Part], under: bool) -> bool {
    parts.iter().any(|part| part.has(&VERIFIES) || under && part.has(&RUNS))
        && parts.iter().all(|part| is_name(part) && !part.has(&DOUBTS))
}

/// The checks that `parts` say were run, if they give no result.
pub fn ran(parts: &[Part]) -> Vec<Subject> {
    let is_run = parts.iter().any(|part| part.has(&RUNS))
        || parts.first().is_some_and(|part| checks(part).is_some_and(|it| it.command.is_some()));
    let is_told = is_run && parts.iter().all(is_open);
    parts.iter().filter(|part| is_told && is_name(part)).flat_map(checks).collect()
}

/// "Everything passed", "both are green".
pub fn is_bare_pass(part: &Part) -> bool {
    let told = passed::read(part);
    told.result == Some(Result::Passed) && told.is_plain && told.subjects.is_empty()
        || part.cues.len() == 1 && part.word(0) == "clean"
}

/// Whether `part` gives no result, and denies none.
fn is_open(part: &Part) -> bool {
    passed::is_silent(part) && !["not", "no", "cannot"].iter().any(|word| part.says(word))
}

/// Whether `part` names things, and says no more of them than that they were run.
fn is_name(part: &Part) -> bool {
    let is_verb = |word: &str| {
        (is_past(word) || AUXILIARIES.has(word))
            && word != "confirmed"
            && !RUNS.has(word)
            && !VERIFIES.has(word)
    };
    part.cues.len() <= LONGEST_NAME
        && is_open(part)
        && !part.cues.iter().any(|it| is_verb(it.word()))
}

/// The check that `part` names: its command, or else its last word for one.
fn checks(part: &Part) -> Option<Subject> {
    let all = || (0..part.cues.len()).filter_map(|at| subject::at(part, at));
    all()
        .find(|it| it.command.is_some())
        .or_else(|| all().next_back())
        .filter(subject::may_be_check)
}
