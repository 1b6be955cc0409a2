//! What a message is as a whole. The same list of files may be a summary, a plan, a review or a tour.

use super::label::{MODALS, disowns, lists_changes, speaks_of_tests};
use super::markdown::{Line, Role};
use super::token::{Token, any_among, word_at};
use super::words::{NEGATIONS, Verb, Words, is_adverb, is_past};

/// How many lines set a message's purpose.
const OPENING: usize = 2;

static STUDIES: Words =
    Words::new("analysis approval audit plan proposal recap review stand stands uncommitted");
static DONE: Words = Words::new(
    "accomplished committed complete completed did done finished implemented pushed successful",
);
static FAULTS: Words = Words::new("actionable blocking bugs findings issues");
static VERDICTS: Words = Words::new("lgtm nit nitpick nits");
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
        it.iter().take(3).any(|it| matches!(it.deed(), Some(Verb::Create | Verb::Write)))
            && it.iter().take(5).any(|it| it.path().is_some_and(|name| name.is_prose()))
    });
    let finds = |sentence: &[Token]| {
        sentence.iter().take(2).any(|it| it.word() == "found") && any_among(sentence, &FAULTS)
    };
    let is_study = first().any(|sentence| any_among(sentence, &STUDIES))
        || first().take(1).any(finds) && !all().any(|it| it[0].deed().is_some());
    let studies = is_study && !all().any(is_own_deed) && !delivers;
    if first().take(1).any(grades)
        || (studies || all().any(judges))
            && !first().any(tells_of_work)
            && !first().take(1).any(|it| word_at(it, 0) == "all" && is_news(it))
    {
        Genre::Disowned
    } else if opening().any(|it| tells_of_work(it) || is_own_deed(&it[..it.len().min(8)]))
        || first().take(1).any(is_news)
        || opening().any(sums_up)
    {
        Genre::Report
    } else if all().any(is_own_deed) || delivers {
        Genre::Mixed
    } else if asks || opening().any(|sentence| any_among(sentence, &STUDIES)) {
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

fn sentences(line: &Line) -> impl DoubleEndedIterator<Item = &[Token]> {
    line.tokens.split_inclusive(|token| matches!(token, Token::Stop(_)))
}

fn is_deed(token: &Token) -> bool {
    token.deed().is_some_and(|verb| verb != Verb::Leave) && token.word() != "set"
}

fn is_own_deed(sentence: &[Token]) -> bool {
    let words = sentence.iter().filter(|it| it.word() != "have" && !is_adverb(it.word()));
    words.clone().zip(words.skip(1)).any(|(doer, deed)| {
        (matches!(doer.word(), "i" | "we")
            || doer.word() == "and"
                && (word_at(sentence, 0) == "i" || is_past(word_at(sentence, 0))))
            && is_deed(deed)
    })
}

fn tells_of_work(sentence: &[Token]) -> bool {
    if sentence.iter().take(6).any(|it| it.among(&MODALS) || it.among(&NEGATIONS))
        || matches!(word_at(sentence, 0), "analysis" | "audit" | "review")
            && sentence.iter().skip(1).take(2).any(|it| it.among(&DONE))
    {
        return false;
    }
    if sentence.iter().any(Token::is_foreign) {
        let is_done =
            sentence.iter().any(|it| it.word() == "done" || is_deed(it) && is_past(it.word()));
        return is_done
            && (sentence.iter().take(3).any(|it| it.word() == "done")
                || sentence.iter().any(is_deed));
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
    word_at(sentence, 0) == "here"
        && sentence.len() <= 9
        && sentence.iter().any(|it| it.word() == "summary")
        && lists_changes(sentence)
        && !disowns(sentence)
}

/// "The parser now retries.", "All tests pass."
fn is_news(sentence: &[Token]) -> bool {
    let last = word_at(sentence, sentence.len().wrapping_sub(2));
    sentence.len() <= 6
        && matches!(last, "clean" | "green" | "pass" | "passes")
        && (matches!(word_at(sentence, 0), "all" | "builds" | "compiles")
            || speaks_of_tests(sentence))
        && !any_among(sentence, &MODALS)
        && !any_among(sentence, &NEGATIONS)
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
