//! Weak claims: a path that stands where a deed would put it.

use super::label::MODALS;
use super::stated::{Kind, Name, Stated};
use super::token::{Token, any_among, paths, word_at};
use super::words::{
    AUXILIARIES, DETERMINERS, DISTANCING, EDITS, FILE_NOUNS, Form, NEGATIONS, PREPOSITIONS,
    SUBORDINATORS, UNIT_NOUNS, UNREAL, Verb, Words, is_adverb, is_past, verb,
};

/// After these, a path is something that the work refers to.
pub static ASIDES: Words = Words::new(
    "against as attempted based by checked confirmed defined described documented existing following \
     found from inspected instead last like listed looked looking match matches matching mirroring mirrors per \
     previous ran rather read reviewed run same searched see so tested than using verified via",
);
static OTHERS: Words =
    Words::new("how let next plan please pre-existing suggest uncommitted unrelated you");
/// An item with one of these tells of a check, and not of an edit.
pub static CHECKS: Words = Words::new("history pass passed passing");
/// What is done with these leaves a file as it is.
static NO_EDITS: Words = Words::new(
    "analyzed audited caught caused compared copied deployed detected diagnosed did discovered \
     examined executed failed flagged happened identified ignored installed investigated \
     launched loaded located noted noticed observed opened passed posted pushed replied reported \
     reproduced reran re-ran restarted returned saw scanned showed skipped spawned spotted staged started \
     stashed stopped traced tracked tried used validated",
);
/// These may stand between a file and what became of it.
static BEEN: Words = Words::new("also and are been both file has have is was were");
/// What is added with one of these after a path is added to that file.
static PARTS: Words = Words::new("entries entry note section target");
static PLACES: Words = Words::new("across at in inside into through throughout to under within");
/// After "the fix", these say where it is.
static IS: Words = Words::new("applied are is landed live lives made went");
/// With a colon, these label what the work drew on.
static INPUTS: Words = Words::new("input inputs reference references source sources");

/// Whether an item tells what a program does, what the user should do or what was read, or maps one
/// path to another.
pub fn describes(tokens: &[Token]) -> bool {
    let first = word_at(tokens, 0);
    // "Reads the key" opens with a verb, and "Settings page (`a.tsx`)" does not.
    let is_titled = tokens.iter().take(4).any(|it| matches!(it, Token::Aside(_)));
    let is_verb = verb(first).map_or(first.ends_with('s') && !is_titled, |(_, form)| {
        matches!(form, Form::Base | Form::Present)
    });
    is_verb
        && ![&EDITS, &FILE_NOUNS, &UNIT_NOUNS].iter().any(|words| words.has(first))
        && tokens.get(1).is_some_and(|next| !next.is_punctuation())
        || INPUTS.has(first) && tokens.get(1) == Some(&Token::Colon)
        || tokens.windows(2).any(|pair| matches!(pair, [Token::Path(_), Token::Arrow]))
}

/// The claims of an English sentence. `listed` says that it is an item of the agent's work,
/// `reports` that the message tells of work, and `is_report` that it opens with that. The grammar
/// has passed over the paths in `weighed`.
pub fn english(
    tokens: &[Token],
    listed: bool,
    reports: bool,
    is_report: bool,
    weighed: &[&Name],
) -> Vec<Stated> {
    if word_at(tokens, 0) == "your" && any_among(&tokens[..tokens.len().min(3)], &EDITS)
        || [word_at(tokens, 0), word_at(tokens, 1)] == ["set", "your"]
    {
        return Vec::new();
    }
    let listed = listed && !describes(tokens) && !any_among(tokens, &CHECKS);
    // "File: `a.py`" and "Files touched: `a.py`", at the end of an item.
    let is_label =
        matches!(word_at(tokens, 0), "artifact" | "artifacts" | "file" | "files" | "location")
            && tokens.iter().take(3).skip(1).find(|it| !it.deed().is_some_and(Verb::writes))
                == Some(&Token::Colon);
    let mut names = Vec::new();
    // Whether the words so far tell of a deed, and whether a path here would be where it was done.
    let (mut done, mut placed, mut opens) = (
        listed || is_label && (reports || word_at(tokens, 0).starts_with("artifact")),
        false,
        true,
    );
    // An agent links the files that it worked on, unless the words say that it only refers to them.
    let mut links = is_report;
    // What a program "saves to" was not edited, so in the present only "in" tells a place.
    let mut is_present = false;
    // The deed in whose object a path here would be.
    let mut object = None;
    // Whether the deed is one that we do not know, so that only its nearest place counts.
    let mut is_vague = false;
    let is_saved = tokens
        .iter()
        .take(5)
        .any(|it| matches!(it.word(), "created" | "edits" | "saved" | "updated" | "written"));
    let is_real = |token: &Token| !is_doubt(token) || token.word() == "plan" && is_saved;
    for (index, token) in tokens.iter().enumerate().take_while(|(_, token)| is_real(token)) {
        let (before, word) = (word_at(tokens, index.wrapping_sub(1)), token.word());
        let next = word_at(tokens, index + 1);
        let is_passive = tokens[..index]
            .iter()
            .rev()
            .take(2)
            .any(|it| matches!(it.word(), "been" | "was" | "were"));
        match token {
            Token::Path(name) => {
                let is_subject = AUXILIARIES.has(next)
                    || index == 1 && word_at(tokens, 3) == "you"
                    || next.ends_with('s') && !matches!(next, "as" | "files" | "plus");
                let is_linked = links
                    && name.link.is_some()
                    && !matches!(next, "had" | "still" | "was" | "were")
                    && (listed
                        || !before.is_empty()
                        || !names.is_empty()
                        || tokens[..index].iter().any(|it| it.deed().is_some()));
                let is_new = listed
                    || !weighed.contains(&name)
                    || before == "under"
                    || tokens[..index].iter().any(|it| it.word() == "through");
                // "Updated the `a.md` rules".
                let is_part = match object.take() {
                    Some(Verb::Edit | Verb::Fix) => {
                        tokens.get(index + 1).is_some_and(|it| !it.is_punctuation())
                            && next != "and"
                            && ![&PREPOSITIONS, &AUXILIARIES].iter().any(|it| it.has(next))
                    }
                    Some(Verb::Add) => {
                        UNIT_NOUNS.has(next)
                            || PARTS.has(next)
                            || verb(next).is_some_and(|it| it.1 == Form::Gerund)
                    }
                    Some(_) => UNIT_NOUNS.has(next) || next == "to",
                    None => false,
                };
                // "New module `a.py` parses it", "`a.py` is a new module".
                let is_called_new = word_at(tokens, 0) == "new"
                    && (index == 1
                        || index == 2 && (UNIT_NOUNS.has(before) || FILE_NOUNS.has(before)))
                    || index == 0
                        && [next, word_at(tokens, 2), word_at(tokens, 3)] == ["is", "a", "new"];
                if is_part
                    || reports && is_called_new
                    || is_label && done && tokens[..index].iter().any(|it| it.word() == "and")
                    || reports
                        && (opens || matches!(before, "at" | "file" | "files" | "in"))
                        && is_changed(&tokens[index + 1..])
                    || placed && (is_linked || done && !is_subject && is_new)
                {
                    names.push(name);
                }
                continue;
            }
            Token::Aside(aside)
                if done
                    && aside.iter().take(2).any(|it| it.word() == "in")
                    && !aside[0].among(&ASIDES) =>
            {
                names.extend(paths(aside))
            }
            Token::Aside(aside)
                if reports
                    && (0..aside.len().min(2))
                        .any(|at| aside[at].path().is_some() && is_changed(&aside[at + 1..])) =>
            {
                names.extend(paths(aside).take(1))
            }
            // "Added it to the shell config (`.zshrc`)".
            Token::Aside(aside)
                if done
                    && matches!(aside[..], [Token::Path(_)])
                    && next != "to"
                    && (UNIT_NOUNS.has(before)
                        || FILE_NOUNS.has(before)
                        || tokens[..index].last() == Some(&Token::Term)) =>
            {
                names.extend(paths(aside))
            }
            _ if matches!(word, "after" | "before" | "when") => {}
            _ if !opens && is_headline(&tokens[..=index], tokens.get(index + 1)) => {
                done |= is_report || reports && token.deed().is_some()
            }
            _ if token.deed() == Some(Verb::Remove) && FILE_NOUNS.has(before) => done = false,
            // "To tune it, edit in `a.py`".
            _ if before == "edit" && (index == 1 || tokens[index - 2].is_punctuation()) => {}
            _ if word == "checked" && next == "off" => done |= reports,
            _ if word == "existing" && done && !placed => {}
            _ if token.among(&ASIDES) || token.deed() == Some(Verb::Leave) => {
                (done, links) = (false, links && matches!(word, "by" | "so" | "via"))
            }
            _ if token.among(&SUBORDINATORS)
                || is_vague
                    && (matches!(word, "about" | "for" | "with") || *token == Token::Colon) =>
            {
                done = false
            }
            _ if word == "new" && index == 0 => done |= reports,
            _ if (token.among(&IS)
                || token.among(&PLACES)
                || verb(word).is_some_and(|it| it.1 == Form::Present))
                && (EDITS.has(before) || before == "implementation") =>
            {
                done |= reports
            }
            _ if matches!(word, "saved" | "written" | "ready") && PLACES.has(next)
                || [before, word, next] == ["is", "created", "at"] =>
            {
                let says = |word: &str| tokens.iter().any(|it| it.word().starts_with(word));
                done = (reports
                    || tokens.windows(2).any(|it| {
                        matches!(it[0].word(), "ready" | "saved") && it[1].word() == "at"
                    }))
                    && !says("when")
                    && !says("every");
            }
            _ if token.among(&AUXILIARIES) && word != "have" => done = false,
            // "The parser now retries in `a.py`".
            _ if word == "now" && before != "you" => done |= reports,
            _ if matches!(word, "committed" | "pushed") && before == "and" => {}

            _ if (opens || is_passive || before == "what") && is_past(word) => {
                // Whatever else a report says was done to a file is likely an edit.
                is_vague = token.deed().is_none();
                let is_edit = is_report && opens && !token.among(&NO_EDITS);
                done = reports && token.deed().map_or(is_edit, Verb::writes);
                object = token.deed().filter(|verb| {
                    done && (matches!(verb, Verb::Add | Verb::Create | Verb::Edit | Verb::Fix)
                        || matches!(word, "built" | "implemented"))
                });
                (placed, opens, is_present) = (listed, false, false);
                continue;
            }
            _ => {}
        }
        let goes_on = matches!(word, "and" | "new" | "file" | "files" | "up")
            || matches!(token, Token::Comma | Token::Aside(_))
            || token.among(&DETERMINERS);
        is_present |= opens
            && verb(word).is_some_and(|it| it.1 == Form::Present)
            && !EDITS.has(word)
            || before == "now" && !word.starts_with("live") && !PLACES.has(word) && !is_past(word);
        object = object.filter(|_| goes_on);
        placed = token.among(&PLACES) && !(is_present && matches!(word, "at" | "into" | "to"))
            || matches!(token, Token::Colon | Token::Dash)
            || placed && goes_on;
        opens = token.is_punctuation()
            || matches!(word, "i" | "we" | "and")
            || opens && (is_adverb(word) || matches!(word, "both" | "each" | "have" | "the"));
    }
    names
        .into_iter()
        .filter(|name| name.is_file())
        .map(|name| Stated::weak(Kind::Written, name))
        .collect()
}

/// Whether `tokens` end as "Plan refreshed" does, in a deed after its bare subject.
fn is_headline(tokens: &[Token], next: Option<&Token>) -> bool {
    let [subject @ .., deed] = tokens else { return false };
    let subject = subject.rsplit(Token::is_punctuation).next().unwrap_or_default();
    let is_small = |it: &Token| {
        [&AUXILIARIES, &DETERMINERS, &PREPOSITIONS, &SUBORDINATORS]
            .iter()
            .any(|words| it.among(words))
            || is_past(it.word())
            || matches!(it.word(), "'s" | "it")
    };
    let is_placed = next.is_some_and(|it| it.among(&PLACES) || it.word() == "as");
    deed.deed().map_or(is_placed && is_past(deed.word()), Verb::writes)
        && !deed.among(&NO_EDITS)
        && (!deed.among(&ASIDES) || deed.word() == "documented")
        && next.is_none_or(|it| it.path().is_none() && !it.among(&DETERMINERS))
        && (1..=4).contains(&subject.len())
        && !subject.iter().any(is_small)
}

/// Whether what follows a path says that it is another now: "now retries", "is updated".
fn is_changed(rest: &[Token]) -> bool {
    // "Is generated" and "is written" tell of a habit.
    let is_present = matches!(word_at(rest, 0), "is" | "are");
    // "`a.md` index updated".
    let is_noun = |it: &Token| {
        !it.word().is_empty()
            && verb(it.word()).is_none()
            && !it.word().ends_with('s')
            && !is_doubt(it)
            && !it.among(&PREPOSITIONS)
            && !it.among(&SUBORDINATORS)
    };
    let nouns = rest.iter().take(2).take_while(|it| is_noun(it)).count();
    if nouns > 0
        && !is_present
        && matches!(rest.get(nouns).and_then(Token::deed), Some(Verb::Edit | Verb::Add))
        && !rest[..nouns].iter().any(|it| it.among(&AUXILIARIES))
    {
        return true;
    }
    let is_last =
        matches!(rest, [.., last, Token::Stop(_)] | [.., last] if last.word() == "created");
    let mut rest = rest.iter().take(6).skip_while(|it| it.path().is_some() || it.among(&BEEN));
    let is_deed = |it: &Token| {
        it.word() == "now"
            || it.deed().is_some_and(|verb| {
                verb.writes()
                    && verb != Verb::Extract
                    && (!is_present || is_last || verb == Verb::Edit)
            })
    };
    rest.next().is_some_and(is_deed)
        && rest.next().is_none_or(|it| it.word() != "by" && it.path().is_none())
}

pub fn is_doubt(token: &Token) -> bool {
    [&MODALS, &NEGATIONS, &DISTANCING, &UNREAL, &OTHERS].into_iter().any(|words| token.among(words))
}
