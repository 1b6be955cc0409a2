//! What a message is as a whole. The same list of files may be a summary, a plan, a review or a tour.

use super::entry::may_only_describe;
use super::hint::is_doubt;
use super::label::{MODALS, disowns, listed_kind, lists_changes, speaks_of_status};
use super::markdown::{Line, Role};
use super::outcome::Outcomes;
use super::statement;
use super::token::{Token, any_among, paths, word_at};
use super::words::{NEGATIONS, Verb, Words, is_adverb, is_past};

/// How many lines set a message's purpose.
const OPENING: usize = 2;

/// How many tokens may stand between the mark of a tense and its verb.
const OBJECT: usize = 8;

static STUDIES: Words = Words::new(
    "analysis approval audit breakdown plan proposal recap review stand stands uncommitted walkthrough",
);
static DONE: Words = Words::new(
    "accomplished committed complete completed did done finished implemented produced pushed \
     successful",
);
static FAULTS: Words = Words::new("actionable blocking bugs findings issues");
static VERDICTS: Words = Words::new("lgtm nit nitpick nits");
static READS: Words = Words::new("examined inspected loaded read");
static CONSENTS: Words = Words::new("ahead approve proceed");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Genre {
    /// It opens by saying that the agent has done something.
    Report,
    /// It says so further on.
    Mixed,
    /// It judges someone else's work, or asks for leave to begin.
    Disowned,
    Other,
}

impl Genre {
    pub fn reports(self) -> bool {
        matches!(self, Self::Report | Self::Mixed)
    }
}

pub fn of(lines: &[Line]) -> Genre {
    let prose = || lines.iter().filter(|line| line.role != Role::Code);
    let all = || prose().flat_map(sentences);
    let opening = || {
        prose()
            .take(OPENING)
            .enumerate()
            .filter(|(at, line)| *at == 0 || !line.over_code)
            .flat_map(|(_, line)| sentences(line))
    };
    let asks = all()
        .next_back()
        .is_some_and(|last| last.last() == Some(&Token::Stop('?')) && any_among(last, &CONSENTS));
    let is_foreign = all().flatten().filter(|token| token.is_foreign()).count() > 2;
    let first = || prose().take(1).flat_map(sentences);
    // A plan that was written to a file is work like any other.
    let delivers = prose().filter(|line| line.role == Role::Text).flat_map(sentences).any(|it| {
        let is_made = |it: &Token| matches!(it.deed(), Some(Verb::Create | Verb::Write));
        let is_document = |it: &Token| it.path().is_some_and(|name| name.is_prose());
        it.iter().take(3).any(is_made) && it.iter().take(5).any(is_document)
            || it
                .windows(3)
                .take(6)
                .any(|it| is_made(&it[0]) && it[1].word() == "at" && is_document(&it[2]))
    });
    let finds = |sentence: &[Token]| {
        sentence.iter().take(2).any(|it| it.word() == "found") && any_among(sentence, &FAULTS)
    };
    let is_study = first().any(names_a_study)
        || first().take(1).any(finds) && !all().any(|it| it[0].deed().is_some());
    let succeeds = prose().take(1).any(has_outcome);
    let studies = is_study && !all().any(is_own_deed) && !delivers;
    if first().take(1).any(grades)
        || (studies || all().any(judges))
            && !first().any(tells_of_work)
            && !first().take(1).any(|it| word_at(it, 0) == "all" && (succeeds || is_news(it)))
    {
        Genre::Disowned
    } else if first().any(|it| any_among(it, &READS))
        && !succeeds
        && all().flatten().all(|it| !is_deed(it))
    {
        Genre::Other
    } else if opening().any(|it| tells_of_work(it) || is_own_deed(&it[..it.len().min(8)]))
        || succeeds
        || first().take(1).any(is_news)
        || opening().any(sums_up)
    {
        Genre::Report
    } else if all().any(is_own_deed) || delivers {
        Genre::Mixed
    } else if asks || opening().any(names_a_study) {
        Genre::Disowned
    } else if prose()
        .any(|line| line.marker.contains('✅') && matches!(line.role, Role::Heading(_)))
        || all().any(|sentence| sentence[0].path().is_none() && tells_of_work(sentence))
    {
        Genre::Mixed
    } else if is_foreign && !all().flatten().any(|token| token.word() == "changes") {
        // Where verbs show no tense, "modify files" heads a plan as well.
        Genre::Disowned
    } else {
        Genre::Other
    }
}

/// Whether it asks the user something and never says that it did anything, as a design or a tour does.
pub fn only_consults(genre: Genre, lines: &[Line]) -> bool {
    let mut prose = lines.iter().filter(|line| line.role != Role::Code).flat_map(sentences);
    !genre.reports() && prose.any(|sentence| sentence.last() == Some(&Token::Stop('?')))
}

/// Whether a message speaks of git's status and does not open with a deed, so that its lists of files
/// may only show that status.
pub fn tells_status(lines: &[Line]) -> bool {
    let mut opening = lines.iter().take(1).flat_map(sentences);
    lines.iter().any(|line| speaks_of_status(&line.tokens))
        && !opening.any(|it| {
            is_own_deed(it)
                || tells_of_work(it)
                    && listed_kind(it.strip_suffix(&[Token::Colon]).unwrap_or(it)).is_none()
        })
}

fn sentences(line: &Line) -> impl DoubleEndedIterator<Item = &[Token]> {
    line.tokens.split_inclusive(|token| matches!(token, Token::Stop(_)))
}

/// What is "ready for review" is not one.
fn names_a_study(sentence: &[Token]) -> bool {
    (0..sentence.len()).any(|at| {
        let explains =
            sentence[at].word() == "how" && sentence[at..].iter().any(|it| it.word() == "works");
        let heads_a_design =
            sentence[at].word() == "design" && at == 0 && sentence.get(1) == Some(&Token::Colon);
        (explains || heads_a_design || sentence[at].among(&STUDIES))
            // In other languages it is as often part of a longer noun.
            && !(at > 0 && sentence[at].is_foreign() && sentence[at].word() == "analysis")
            && [word_at(sentence, at.wrapping_sub(2)), word_at(sentence, at.wrapping_sub(1))]
                != ["ready", "for"]
    })
}

fn is_deed(token: &Token) -> bool {
    token.deed().is_some_and(|verb| verb != Verb::Leave) && token.word() != "set"
}

fn is_own_deed(sentence: &[Token]) -> bool {
    let words = sentence.iter().filter(|it| it.word() != "have" && !is_adverb(it.word()));
    words.clone().zip(words.skip(1)).any(|(doer, deed)| {
        (matches!(doer.word(), "i" | "we")
            || doer.word() == "and"
                && (word_at(sentence, 0) == "i"
                    || is_past(word_at(sentence, 0))
                    || FAULTS.has(word_at(sentence, 0)) && word_at(sentence, 1) == "found"))
            && is_deed(deed)
    })
}

fn tells_of_work(sentence: &[Token]) -> bool {
    if sentence.iter().take(6).any(|it| it.among(&MODALS) || it.among(&NEGATIONS))
        || may_only_describe(sentence)
        || matches!(word_at(sentence, 0), "analysis" | "audit" | "review")
            && sentence.iter().skip(1).take(2).any(|it| it.among(&DONE))
    {
        return false;
    }
    if sentence.iter().any(Token::is_foreign) {
        // "Done" may be no more than the mark of a tense, and then it has to be that of a deed.
        let ends_done = sentence.iter().rev().take(2).any(|it| it.word() == "done")
            && paths(sentence).next().is_some();
        return sentence.iter().enumerate().any(|(at, it)| {
            // Chinese puts the object between the mark and its verb.
            let clause = sentence[..at].iter().rev().take(OBJECT);
            let mut clause = clause.take_while(|it| !it.is_punctuation() && !is_doubt(it));
            let near = &sentence[at.saturating_sub(2)..sentence.len().min(at + 3)];
            it.word() == "completed"
                || is_deed(it)
                    && (is_past(it.word())
                        || ends_done
                        || clause.any(|it| it.word() == "done")
                        || near.iter().any(|it| it.word() == "done"))
        });
    }
    let mut opens = true;
    sentence.iter().enumerate().any(|(index, token)| {
        let word = token.word();
        let is_short = sentence.len() <= 7 || index < 3;
        let is_finished = index < 6
            && matches!(word, "complete" | "done" | "implemented")
            && matches!(word_at(sentence, index.wrapping_sub(1)), "are" | "is" | "now");
        let tells = (opens || is_short) && (is_deed(token) || token.among(&DONE)) || is_finished;
        opens = matches!(token, Token::Colon | Token::Dash)
            || matches!(word, "what" | "been" | "changes" | "everything")
            || opens
                && (is_adverb(word)
                    || matches!(word, "have" | "was" | "'s" | "i" | "we" | "is" | "are"));
        tells
    })
}

/// "Here is a summary of the changes:"
fn sums_up(sentence: &[Token]) -> bool {
    (word_at(sentence, 0) == "here" || sentence.iter().any(Token::is_foreign))
        && sentence.len() <= 9
        && sentence.iter().any(|it| it.word() == "summary")
        && lists_changes(sentence)
        && !disowns(sentence)
}

/// Whether the first sentence of `line` claims a pass, a commit or a push.
fn has_outcome(line: &Line) -> bool {
    let mut outcomes = Outcomes::new(false);
    if let Some(first) =
        statement::sentences(&line.text).first().filter(|it| !statement::is_question(it))
    {
        outcomes.read(first, &line.marker, Default::default(), false);
    }
    outcomes.count() > 0
}

/// "The parser now retries.", "All green."
fn is_news(sentence: &[Token]) -> bool {
    let mut words = sentence.iter().map(Token::word).filter(|word| !word.is_empty());
    sentence.len() <= 6
        && matches!(words.next(), Some("all" | "clean" | "everything"))
        && matches!(
            words.next_back(),
            Some("build" | "clean" | "green" | "pass" | "passed" | "passes")
        )
        && !sentence.iter().any(is_doubt)
        || sentence.windows(3).take(8).any(|it| {
            it[1].word() == "now"
                && it[2].word().ends_with('s')
                && !it[2].is_foreign()
                && !matches!(it[0].word(), "and" | "but" | "for" | "it" | "just" | "right" | "so")
                && !it[0].is_punctuation()
        })
}

/// "Medium: the lock is held too long."
fn grades(sentence: &[Token]) -> bool {
    static GRADES: Words = Words::new("critical findings high low medium p0 p1 p2 p3");
    match sentence {
        [Token::Aside(grade), ..] => grade.len() == 1 && grade[0].among(&GRADES),
        [grade, rest @ ..] => {
            grade.among(&GRADES) && rest.first().is_none_or(Token::is_punctuation)
        }
        [] => false,
    }
}

fn judges(sentence: &[Token]) -> bool {
    any_among(sentence, &VERDICTS)
        && sentence.len() <= 12
        && !sentence.iter().any(|it| it.deed().is_some())
        || word_at(sentence, 0) == "verdict"
            && sentence.iter().any(|it| it.word().starts_with("approve") || it.word() == "request")
        || word_at(sentence, 0) == "the" && matches!(word_at(sentence, 1), "author" | "contributor")
}
