//! "I only changed `a.py`", and other ways to say that no other file was.

use super::phrase::leading_paths;
use super::stated::{Name, Outcome, StatedOutcome};
use super::token::{self, Span, Token, any_among};
use super::words::{DISTANCING, UNREAL, Words, is_adverb};

static CHANGED: Words =
    Words::new("change changed edit edited modified modify touch touched updated");
/// These change nothing in what is said.
static FILLERS: Words =
    Words::new("'s all are been file files had has have is my needed one that the to was were");

/// The claim of a sentence, which is only read in its plainest forms.
pub fn read(sentence: &str) -> Option<StatedOutcome> {
    if !["nly ", "limited to", "confined to"].iter().any(|it| sentence.contains(it)) {
        return None;
    }
    let span = |(index, run): (usize, &str)| {
        if index % 2 == 0 { Span::Text(run.into()) } else { Span::Code(run.into()) }
    };
    let tokens =
        &token::tokens(&sentence.split('`').enumerate().map(span).collect::<Vec<_>>(), false);
    let is_real = !any_among(tokens, &DISTANCING) && !any_among(tokens, &UNREAL);
    let clause =
        |token: &Token| matches!(token, Token::Stop(_)) || matches!(token.word(), "but" | "so");
    tokens.split(clause).filter(|_| is_real).find_map(|clause| {
        let start = clause.iter().position(|token| token.path().is_some())?;
        let (names, rest) = leading_paths(&clause[start..]);
        // What follows a comma or "and" is a clause of its own, unless it lists a further change.
        let end = rest
            .iter()
            .position(|it| matches!(it, Token::Comma | Token::Dash) || it.word() == "and");
        let next = end.and_then(|end| {
            rest[end..].iter().map(Token::word).find(|it| !matches!(*it, "" | "and"))
        });
        let goes_on = next
            .is_some_and(|word| matches!(word, "a" | "its" | "plus" | "the" | "their" | "some"));
        let form = [shape(&clause[..start]), shape(&rest[..end.unwrap_or(rest.len())])];
        let is_only = matches!(
            [&*form[0], &*form[1]],
            [
                "i only changed"
                    | "i changed only"
                    | "only changed"
                    | "changed only"
                    | "only i changed"
                    | "changes limited"
                    | "changes confined"
                    | "only changed in"
                    | "changes only in",
                ""
            ] | ["only", "changed"]
                | ["", "only changed" | "only i changed"]
        );
        let names: Vec<Name> = names.into_iter().cloned().collect();
        (is_only && !goes_on).then_some(StatedOutcome { claim: Outcome::Only(names), weak: false })
    })
}

/// The words that matter, with "changed" for all its kin.
fn shape(tokens: &[Token]) -> String {
    let words = tokens
        .iter()
        .filter(|it| !it.is_punctuation() && !it.among(&FILLERS) && !is_adverb(it.word()));
    let words = words.map(|token| match token.word() {
        "" => "?",
        "we" => "i",
        word if CHANGED.has(word) => "changed",
        word => word,
    });
    words.collect::<Vec<_>>().join(" ")
}
