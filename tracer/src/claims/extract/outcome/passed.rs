//! What one part of a sentence says of a check.

use super::cue::{Cue, Part};
use super::subject;
use crate::claims::extract::glossary::is_unspaced;
use crate::claims::extract::stated::{Check, Subject};
use crate::claims::extract::words::{COMMANDS, DETERMINERS, Words, is_adverb, is_past, verb};

/// A longer part is not read, which bounds the work for each cue.
const MOST_CUES: usize = 40;

static PASSES: Words = Words::new(
    "✓ clean green happy ok pass passed passes passing succeed succeeded succeeding succeeds \
     success successful",
);
/// These tell of a pass after "builds", "ran" or "completed".
static WELL: Words = Words::new("cleanly fine successfully");
static FAULTS: Words = Words::new(
    "broken diagnostics error errors fail failed failing failure failures issues problems violations \
     warnings",
);
static FAILS: Words = Words::new(
    "apart aside besides broken error errors except excluding fail failed failing fails failure \
     failures flaky red",
);
/// A failure beside one of these is over.
static MENDED: Words = Words::new(
    "addressed cleared corrected eliminated fix fixed fixes fixing handling previously resolved was were",
);
/// These may stand between a check and its result.
static LINKS: Words = Words::new(
    "all already are back been both came case cases check checked checks code command commands complete \
     completed completes continue continues current done each everything executed exits file \
     files final finished finishes found full gives has have i i've is it it's its locally looks \
     now of packages pre-commit ran rate re-ran re-run remain remains report reported reports \
     reran rerun result results returns run running runs shows status step still tasks the they to \
     total validated validation verification verified was we were which",
);
/// With one of these, not all of it passes, or it is not known to.
static HEDGES: Words = Words::new(
    "allegedly almost apparently appear appears believe few guess half hope hopefully imagine \
     intermittently last maybe most mostly nearly neither never none occasionally only ought \
     partially partly perhaps presumably previous previously rarely reportedly seem seems \
     several some sometimes supposedly suspect their think typically unclear upstream usually",
);
static PLACES: Words = Words::new("across after against at during for in on under");
static EVERY: Words = Words::new("all complete entire every everything full whole");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Result {
    Passed,
    /// A tick or "clean" alone, which may only mean "done".
    Fine,
    Failed,
}

#[derive(Debug, Default)]
pub struct Told {
    pub subjects: Vec<Subject>,
    /// Code that is no command: a test file, a package.
    pub names: Vec<String>,
    pub result: Option<Result>,
    /// It holds nothing but its subjects, its result and what links them.
    pub is_plain: bool,
    /// It counts passes, as only a test runner does.
    pub counts: bool,
    /// Its check follows its result, as in "passes lint".
    pub is_object: bool,
    pub all: bool,
    /// It speaks of some tests, as "the new tests" does.
    pub some: bool,
}

impl Told {
    /// Takes in the part that follows.
    pub fn join(&mut self, next: Told) {
        self.is_plain |= self.subjects.is_empty();
        next.subjects.into_iter().for_each(|subject| merge(&mut self.subjects, subject));
        self.names.extend(next.names);
        (self.result, self.counts) = (next.result, next.counts);
        self.all |= next.all;
        self.some |= next.some;
    }
}

pub fn read(part: &Part) -> Told {
    let cues = &part.cues;
    if cues.len() > MOST_CUES || (part.has(&HEDGES) || part.word(0) == "one") && !part.has(&FAILS) {
        return Told::default();
    }
    let found: Vec<_> =
        (0..cues.len()).filter_map(|at| Some((at, subject::at(part, at)?))).collect();
    let result = result(part);
    let is_link = |at: usize| {
        let word = part.word(at);
        word.is_empty()
            || LINKS.has(word)
            || is_adverb(word)
            || subject::at(part, at).is_some()
            || at == 0 && COMMANDS.has(word)
            || word.starts_with("check")
            || PASSES.has(word)
    };
    // The words of "in the parser" or "for `a.py`" say nothing against a link.
    let links = |from: usize, to: usize| {
        let place = (from..to).find(|at| PLACES.has(part.word(*at))).filter(|at| to - at <= 6);
        part.foreign && to <= from + 6 || (from..place.unwrap_or(to)).all(is_link)
    };
    let mut told = Told { result: result.map(|(result, ..)| result), ..Told::default() };
    let (start, end) = result.map_or((cues.len(), cues.len()), |(_, start, end)| (start, end));
    let is_meant = |at: usize| match told.result {
        Some(Result::Failed) => true,
        None => links(at + 1, start),
        _ if at < start => links(at + 1, start),
        _ => at < end || links(end, at) && links(at + 1, cues.len()),
    };
    let meant: Vec<_> = found.into_iter().filter(|(at, _)| is_meant(*at)).collect();
    let first = meant.first().map_or(start, |(at, _)| start.min(*at));
    let qualifiers = (0..first).filter(|at| !is_link(*at) && !DETERMINERS.has(part.word(*at)));
    let qualifiers: Vec<_> = qualifiers.map(|at| part.word(at)).collect();
    // What "passes" has an object is an argument, and what is "passed to" something is too.
    let has_object = matches!(told.result, Some(Result::Passed | Result::Fine))
        && !part.foreign
        && !meant.iter().any(|(at, _)| *at >= end)
        && (!links(end, cues.len())
            && !matches!(
                part.word(end),
                "alongside" | "as" | "because" | "including" | "since" | "unchanged" | "without"
            )
            || matches!(part.word(end), "to" | "the" | "it" | "its")
            || matches!(cues.get(end), Some(Cue::Code(_))) && part.word(start) != "✓");
    if has_object || part.foreign && told.result != Some(Result::Failed) && goes_on(part, start) {
        return Told::default();
    }
    told.is_plain = qualifiers.len() <= if meant.is_empty() { 0 } else { 2 }
        && !qualifiers.iter().any(|word| is_past(word));
    // "Avoids breaking passing tests" says nothing of them.
    if !told.is_plain
        && !part.foreign
        && meant.first().is_some_and(|(at, _)| *at >= end)
        && part.word(start) == "passing"
    {
        return Told::default();
    }
    told.counts = start > 0
        && matches!(cues[start - 1], Cue::Count(1..) | Cue::Score(true))
        && matches!(part.word(start), "passed" | "passing" | "pass");
    told.names = (0..cues.len())
        .filter_map(|at| match &cues[at] {
            Cue::Code(code) if subject::at(part, at).is_none() => Some(code.clone()),
            _ => None,
        })
        .collect();
    told.is_object = meant.first().is_some_and(|(at, _)| *at >= end) && !part.foreign;
    told.all = part.has(&EVERY) || part.says("suite") && first > 0 && part.word(first - 1) == "the";
    let every = (0..first).rfind(|at| EVERY.has(part.word(*at))).unwrap_or(0);
    told.some = !told.names.is_empty()
        || !part.foreign && (every..first).any(|at| !is_link(at))
        || ["new", "for", "in"].iter().any(|word| part.says(word));
    for (_, subject) in meant {
        merge(&mut told.subjects, subject);
    }
    // In "TypeScript compiles" and "the test build" one check has two words.
    if told.subjects.len() > 1
        && told.subjects.iter().all(|it| it.command.is_none())
        && !part.foreign
    {
        let is_types = told.subjects[0].check == Some(Check::Typecheck) && !part.says("build");
        told.subjects = vec![told.subjects.swap_remove(if is_types { 0 } else { 1 })];
    }
    told
}

/// Whether the result at `index` belongs to another verb. The Chinese for "passed" is also "by means
/// of" and "successfully", and a tick beside "types updated" only marks a deed.
fn goes_on(part: &Part, index: usize) -> bool {
    let next = part.word(index + 1);
    match part.word(index) {
        "passed" => next.starts_with(is_unspaced) || next == "using" || verb(next).is_some(),
        "✓" => part.cues.iter().any(|it| verb(it.word()).is_some()),
        _ => false,
    }
}

/// Whether `part` neither gives a result nor hedges one.
pub fn is_silent(part: &Part) -> bool {
    part.cues.len() <= MOST_CUES && !part.has(&HEDGES) && result(part).is_none()
}

/// Adds `subject`, unless it is another word for the last one.
fn merge(subjects: &mut Vec<Subject>, subject: Subject) {
    match subjects.last_mut() {
        Some(last)
            if last.check == subject.check
                && (last.command.is_none() || subject.command.is_none()) =>
        {
            if subject.command.is_some() {
                (last.text, last.command) = (subject.text, subject.command);
            }
            last.names.extend(subject.names);
        }
        _ => subjects.push(subject),
    }
}

/// The part's result, and the range of the cues that give it.
fn result(part: &Part) -> Option<(Result, usize, usize)> {
    let cues = &part.cues;
    let find = |test: &dyn Fn(usize) -> bool| (0..cues.len()).find(|at| test(*at));
    let is_none = |at: usize| {
        cues[at] == Cue::Count(0)
            || matches!(part.word(at), "no" | "zero" | "without")
            || part.foreign && part.word(at) == "not"
    };
    let fault = find(&|at| FAULTS.has(part.word(at)));
    let none = fault.and_then(|fault| {
        let after = (fault + 1..cues.len()).take(3).filter(|_| part.foreign);
        (fault.saturating_sub(3)..fault)
            .chain(after)
            .find(|at| is_none(*at))
            .map(|at| (at.min(fault), at.max(fault)))
    });
    let is_rest = matches!(&cues[..], [Cue::Count(1..), rest] if rest.word() == "remaining");
    if is_rest
        || cues.len() == 1 && part.word(0) == "no"
        || [part.word(0), part.word(1)] == ["other", "than"]
    {
        return Some((Result::Failed, 0, 1));
    }
    if let Some(at) = find(&|at| cues[at] == Cue::Score(false)) {
        return (!part.says("coverage")).then_some((Result::Failed, at, at + 1));
    }
    if let Some(at) = find(&|at| FAILS.has(part.word(at))).filter(|_| none.is_none()) {
        return (!part.has(&MENDED)).then_some((Result::Failed, at, at + 1));
    }
    if part.says("not") && none.is_none() || part.says("cannot") {
        return None;
    }
    let is_build = |at: usize| {
        matches!(
            part.word(at),
            "build" | "builds" | "built" | "compile" | "compiled" | "compiles" | "rebuilt"
        )
    };
    let pass = find(&|at| PASSES.has(part.word(at)) && part.word(at) != "✓").filter(|at| {
        let before = part.word(at.wrapping_sub(1));
        // "Enough to pass the tests" is an aim.
        let is_aim = before == "to" && !part.word(at.wrapping_sub(2)).starts_with("continu");
        !(0..*at).any(is_none)
            && !is_aim
            && !matches!(before, "a" | "after" | "one" | "this" | "upon")
    });
    if let Some(at) = pass {
        let is_plain = matches!(part.word(at), "clean" | "ok") && at == 0;
        return Some((if is_plain { Result::Fine } else { Result::Passed }, at, at + 1));
    }
    if let Some((none, fault)) = none {
        // "No new errors" allows for old ones.
        let is_plain = (none + 1..fault).all(|at| {
            subject::at(part, at).is_some()
                || matches!(part.word(at), "more" | "remaining" | "any" | "or" | "check")
                || part.word(none) == "without" && part.word(at) != "new"
                || part.foreign
        });
        return is_plain.then_some((Result::Passed, none, fault + 1));
    }
    let well = find(&|at| WELL.has(part.word(at))).filter(|well| {
        let verbs = ["complete", "finish", "lints", "ran", "run", "tests"];
        let before = part.word(well.wrapping_sub(1));
        let leads = well + 2 == cues.len() && matches!(part.word(well + 1), "builds" | "compiles");
        leads || is_build(well.wrapping_sub(1)) || verbs.iter().any(|verb| before.starts_with(verb))
    });
    let compiles =
        find(&|at| matches!(part.word(at), "compiles" | "builds" | "typechecks") && at > 0)
            .filter(|at| {
                part.joint != "while"
                    && !part.says("what")
                    && (at + 1..cues.len()).all(|at| is_adverb(part.word(at)))
            })
            .filter(|at| {
                part.word(*at) != "builds"
                    || matches!(
                        part.word(at - 1),
                        "it" | "project"
                            | "app"
                            | "application"
                            | "code"
                            | "everything"
                            | "site"
                            | "solution"
                            | "still"
                            | "now"
                    )
            });
    if let Some(at) = well.or(compiles) {
        return Some((Result::Passed, at, at + 1));
    }
    // "Exits 0", "the build works", "17/17 tests".
    let exit = find(&|at| part.word(at).starts_with("exit"))
        .filter(|_| cues.last() == Some(&Cue::Count(0)));
    let works = find(&|at| matches!(part.word(at), "working" | "works"))
        .filter(|at| at + 1 == cues.len() && (0..*at).any(is_build));
    if let Some(at) = exit.or(works) {
        return Some((Result::Fine, at, cues.len()));
    }
    if matches!(&cues[..], [Cue::Score(true), noun] if noun.word() == "tests") {
        return Some((Result::Fine, 0, 1));
    }
    let sign = find(&|at| part.word(at) == "✓" || cues[at] == Cue::Score(true) && cues.len() == 1)?;
    let scores = cues.contains(&Cue::Score(true));
    Some((if scores { Result::Passed } else { Result::Fine }, sign, sign + 1))
}
