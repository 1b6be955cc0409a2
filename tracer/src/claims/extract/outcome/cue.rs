//! Cuts a sentence into the short parts in which an outcome is told.

use crate::claims::extract::glossary;
use crate::claims::extract::words::Words;

static JOINTS: Words = Words::new("and but however plus so then though via while with");
/// A slash between these means "and".
static PAIRED: Words =
    Words::new("build committed eslint lint mypy pushed ruff test tests tsc typecheck types vet");
const TICKS: [char; 5] = ['✅', '✓', '✔', '☑', '🟢'];
const CROSSES: [char; 5] = ['❌', '✗', '✘', '⚠', '🔴'];

#[derive(Clone, Debug, PartialEq)]
pub enum Cue {
    /// In lower case, and in English if the glossary has it. A tick is "✓", and a cross "failed".
    Word(String),
    /// Code, or a name that is no word.
    Code(String),
    Count(u32),
    /// "17/17" or "46 of 48", and whether the two are equal.
    Score(bool),
}

impl Cue {
    pub fn word(&self) -> &str {
        match self {
            Self::Word(word) => word,
            _ => "",
        }
    }
}

/// What stands between two punctuation marks or conjunctions.
#[derive(Debug, Default)]
pub struct Part {
    /// The mark or word before it.
    pub joint: String,
    /// Whether a comma stands before its joint, as in ", and".
    pub after_comma: bool,
    pub cues: Vec<Cue>,
    pub in_brackets: bool,
    /// Whether it is in another language, so that the order of its words tells little.
    pub foreign: bool,
}

impl Part {
    pub fn word(&self, index: usize) -> &str {
        self.cues.get(index).map_or("", Cue::word)
    }

    pub fn has(&self, words: &Words) -> bool {
        self.cues.iter().any(|cue| words.has(cue.word()))
    }

    pub fn says(&self, word: &str) -> bool {
        self.cues.iter().any(|cue| cue.word() == word)
    }
}

pub fn is_ticked(marker: &str) -> bool {
    marker.contains(TICKS)
}

/// The parts of `sentence`, less what it quotes.
pub fn parts(sentence: &str) -> Vec<Part> {
    let mut cutter =
        Cutter { ticks_part: sentence.matches(TICKS).count() > 1, ..Cutter::default() };
    for (index, run) in sentence.split('`').enumerate() {
        if index % 2 == 0 {
            glossary::spaced(run).split_whitespace().for_each(|chunk| cutter.chunk(chunk));
        } else if !cutter.in_quotes {
            cutter.code(run);
        }
    }
    cutter.cut("");
    cutter.parts
}

#[derive(Default)]
struct Cutter {
    parts: Vec<Part>,
    part: Part,
    in_quotes: bool,
    /// Whether a tick ends a part, as in "lint ✓ tests ✓".
    ticks_part: bool,
}

impl Cutter {
    fn cut(&mut self, joint: &str) {
        let in_brackets = joint == "(" || self.part.in_brackets && joint != ")";
        let after_comma = self.part.cues.is_empty() && self.part.joint == ",";
        let next = Part { joint: joint.to_owned(), after_comma, in_brackets, ..Part::default() };
        let part = std::mem::replace(&mut self.part, next);
        if !part.cues.is_empty() {
            self.parts.push(part);
        }
    }

    fn code(&mut self, code: &str) {
        // A runner's own figures, as in `34/34` and `12 passed`.
        let is_figure = |it: &str| it.split('/').all(|it| it.parse::<u32>().is_ok());
        if let Some(first) = code.split(' ').next().filter(|it| is_figure(it))
            && (code.contains(" passed") || first == code && code.contains('/'))
        {
            return code.split(' ').for_each(|chunk| self.chunk(chunk));
        }
        if code.starts_with("BUILD SUCCESS") {
            return code.split(' ').take(2).for_each(|word| self.word(word));
        }
        for (index, command) in code.split(" && ").filter(|it| !it.starts_with("cd ")).enumerate() {
            if index > 0 {
                self.cut("and");
            }
            self.part.cues.push(Cue::Code(command.to_owned()));
        }
    }

    fn chunk(&mut self, chunk: &str) {
        if matches!(chunk, "-" | "--" | "->" | "=>" | "=") {
            return self.cut(":");
        }
        if chunk == "/" && !matches!(self.part.cues.last(), Some(Cue::Count(_))) {
            return self.cut(",");
        }
        let is_mark = |it: char| !it.is_alphanumeric() && !"-_./'%@#".contains(it);
        for piece in chunk.split_inclusive(is_mark) {
            let word = piece.trim_end_matches(is_mark);
            if !self.in_quotes {
                self.word(word.trim_end_matches('.').trim_matches('\''));
            }
            match piece[word.len()..].chars().next() {
                Some('"') => self.in_quotes = !self.in_quotes,
                _ if self.in_quotes => {}
                Some(':' | '|' | '│' | '—' | '–' | '→') => self.cut(":"),
                Some('&' | '+' | '·') => self.cut("and"),
                Some(',' | ';' | '(' | ')') => self.cut(&piece[word.len()..]),
                Some(mark) if TICKS.contains(&mark) => {
                    self.word("✓");
                    if self.ticks_part && self.part.cues.len() > 1 {
                        self.cut(";");
                    }
                }
                Some(mark) if CROSSES.contains(&mark) => self.word("failed"),
                _ => {}
            }
        }
    }

    fn word(&mut self, written: &str) {
        let lower = written.to_lowercase();
        if lower.contains('/') && lower.split('/').all(|word| PAIRED.has(word)) {
            return lower
                .split('/')
                .for_each(|word| [word, "and"].into_iter().for_each(|it| self.word(it)));
        }
        let english = glossary::english(&lower);
        self.part.foreign |= english.is_some();
        let word = english.unwrap_or(if lower.ends_with("n't") { "not" } else { &lower });
        // "40 passed (95.2%)" leaves some that did not.
        let is_share = self.part.joint == "(" && self.part.cues.is_empty();
        let cues = &mut self.part.cues;
        let cue = match (word.parse(), word.split_once('/')) {
            _ if word.is_empty() => return,
            _ if JOINTS.has(word) => return self.cut(word),
            (Ok(whole), _) => match &cues[..] {
                [.., Cue::Count(some), of] if matches!(of.word(), "of" | "/") => {
                    let score = Cue::Score(*some == whole);
                    cues.truncate(cues.len() - 2);
                    score
                }
                _ => Cue::Count(whole),
            },
            _ if word == "of" && cues.pop_if(|last| last.word() == "out").is_some() => {
                Cue::Word(word.to_owned())
            }
            (_, Some((some, whole))) if some.parse::<u32>().and(whole.parse::<u32>()).is_ok() => {
                Cue::Score(some == whole)
            }
            _ if word.ends_with('%') && (!word.contains('.') || is_share) => {
                Cue::Score(matches!(word, "100%" | "100.0%" | "100.00%"))
            }
            _ if word.len() > 1 && word.contains(['/', '.', '_']) => Cue::Code(written.to_owned()),
            _ => Cue::Word(word.to_owned()),
        };
        cues.push(cue);
    }
}
