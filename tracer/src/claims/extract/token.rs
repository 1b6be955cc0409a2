//! Cuts a line into words, paths and punctuation.

use super::glossary;
use super::path::{self, Likeness};
use super::stated::Name;
use super::words::{FOLDER_NOUNS, Form, Verb, Words, verb};

static ABBREVIATIONS: Words = Words::new("e.g i.e etc vs cf approx incl");
static ELIDED: Words = Words::new("all d dell j l n nell");

/// A command with one of these leaves the disk alone, so it is kept as a word.
const TELLING_FLAGS: [&str; 2] = ["--cached", "--dry-run"];

/// A run of a line, as Markdown marks it.
pub enum Span {
    Text(String),
    Code(String),
    Link { text: String, target: String },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// In lower case, with contractions spelled out.
    Word {
        text: String,
        capital: bool,
        /// The text is the glossary's English for what was written.
        foreign: bool,
        deed: Option<Verb>,
    },
    Path(Name),
    /// Code or a quotation: a noun that is no path, whatever it says.
    Term,
    /// What stands in brackets. It holds no further asides.
    Aside(Vec<Token>),
    Comma,
    Colon,
    Dash,
    Arrow,
    Bar,
    Stop(char),
}

impl Token {
    /// The word, or nothing for another token.
    pub fn word(&self) -> &str {
        match self {
            Self::Word { text, .. } => text,
            _ => "",
        }
    }

    pub fn among(&self, words: &Words) -> bool {
        words.has(self.word())
    }

    pub fn path(&self) -> Option<&Name> {
        match self {
            Self::Path(name) => Some(name),
            _ => None,
        }
    }

    pub fn is_foreign(&self) -> bool {
        matches!(self, Self::Word { foreign: true, .. })
    }

    /// The verb, if it is in the past or in a language that shows no tense.
    pub fn deed(&self) -> Option<Verb> {
        if let Self::Word { deed, .. } = self { *deed } else { None }
    }

    /// What stands in an aside, or else the token itself.
    pub fn unfolded(&self) -> &[Token] {
        match self {
            Self::Aside(aside) => aside,
            token => std::slice::from_ref(token),
        }
    }

    pub fn is_punctuation(&self) -> bool {
        !matches!(self, Self::Word { .. } | Self::Path(_) | Self::Term)
    }
}

/// The word at `index`, or nothing.
pub fn word_at(tokens: &[Token], index: usize) -> &str {
    tokens.get(index).map_or("", Token::word)
}

pub fn any_among(tokens: &[Token], words: &Words) -> bool {
    tokens.iter().any(|token| token.among(words))
}

pub fn paths(tokens: &[Token]) -> impl Iterator<Item = &Name> {
    tokens.iter().filter_map(Token::path)
}

enum Piece {
    Token(Token),
    /// A path if its neighbours say so.
    Doubtful(Name, Likeness),
    Open,
    Close,
    Quote,
}

/// `of_branches` says that the message may name branches.
pub fn tokens(spans: &[Span], of_branches: bool) -> Vec<Token> {
    let mut lexer = Lexer { of_branches, ..Lexer::default() };
    for span in spans {
        match span {
            Span::Text(text) => lexer.text(&glossary::spaced(text)),
            Span::Code(code) => match TELLING_FLAGS.into_iter().find(|flag| code.contains(flag)) {
                Some(flag) => lexer.word(flag),
                None => lexer.name(code, true, None),
            },
            Span::Link { text, target } => lexer.name(text, true, path::link_target(target)),
        }
    }
    let mut pieces = lexer.pieces;
    settle_doubts(&mut pieces);
    group(pieces)
}

#[derive(Default)]
struct Lexer {
    pieces: Vec<Piece>,
    in_single_quotes: bool,
    of_branches: bool,
}

impl Lexer {
    fn push(&mut self, token: Token) {
        self.pieces.push(Piece::Token(token));
    }

    fn text(&mut self, text: &str) {
        // Some agents cite their sources between lenticular brackets.
        for prose in text.split(['【', '】']).step_by(2) {
            for run in prose.split_inclusive(['—', '→', '│']) {
                let words = run.trim_end_matches(['—', '→', '│']);
                words.split_whitespace().chain([&run[words.len()..]]).for_each(|c| self.chunk(c));
            }
        }
    }

    /// Reads what stands between two spaces.
    fn chunk(&mut self, chunk: &str) {
        match chunk {
            "-" | "--" | "–" | "—" | "#" | "//" | "←" | "<-" | "<--" => {
                return self.push(Token::Dash);
            }
            "->" | "-->" | "=>" | "→" | "⇒" | "➜" => return self.push(Token::Arrow),
            "|" | "│" => return self.push(Token::Bar),
            "&" | "+" | "/" => return self.word("and"),
            "✨" | "🆕" => return self.push(Token::Dash),
            "'s" => return self.word(chunk),
            _ => {}
        }
        let is_route = chunk.starts_with('[') && (chunk.contains("].") || chunk.contains("]/"));
        let opened = if is_route { chunk } else { chunk.trim_start_matches(['(', '[', '"', '\'']) };
        let mut core = opened.trim_end_matches([')', ']', '"', '\'', ',', ':', ';', '.', '!', '?']);
        if core.contains('(') && !core.contains(')') && opened[core.len()..].starts_with(')') {
            core = &opened[..=core.len()];
        }
        chunk[..chunk.len() - opened.len()].chars().for_each(|mark| self.mark(mark, true));
        self.core(core);
        let marks = &opened[core.len()..];
        let marks = if ABBREVIATIONS.has(core) { marks.trim_start_matches('.') } else { marks };
        marks.chars().for_each(|mark| self.mark(mark, false));
    }

    fn mark(&mut self, mark: char, opening: bool) {
        self.pieces.push(match mark {
            '(' | '[' => Piece::Open,
            ')' | ']' => Piece::Close,
            '"' => Piece::Quote,
            '\'' if opening || self.in_single_quotes => {
                self.in_single_quotes = !self.in_single_quotes;
                Piece::Quote
            }
            '\'' => return,
            ',' => Piece::Token(Token::Comma),
            ':' => Piece::Token(Token::Colon),
            stop => Piece::Token(Token::Stop(stop)),
        });
    }

    fn core(&mut self, core: &str) {
        // French and Italian join a small word to the next: "l'ajout".
        if let Some((small, word)) = core.split_once('\'')
            && ELIDED.has(&small.to_lowercase())
            && word.chars().all(char::is_alphabetic)
            && word.len() > 1
        {
            self.word(&format!("{small}'"));
            return self.core(word);
        }
        let endings = [
            ("n't", "not"),
            ("'ve", "have"),
            ("'ll", "will"),
            ("'d", "would"),
            ("'m", "am"),
            ("'re", "are"),
            ("'s", "'s"),
        ];
        let contraction =
            endings.iter().find_map(|(ending, word)| Some((core.strip_suffix(ending)?, *word)));
        let stem = contraction.map_or(core, |(stem, _)| stem);
        let is_word =
            stem.chars().all(|c| c.is_alphanumeric() || c == '-' || glossary::is_optional(c))
                && !stem
                    .as_bytes()
                    .windows(2)
                    .any(|w| w[0].is_ascii_lowercase() && w[1].is_ascii_uppercase());
        if is_word && path::judge(stem, false).is_none() || ABBREVIATIONS.has(stem) {
            self.word(stem);
        } else if let Some((one, other)) = stem.split_once('/')
            && [one, other]
                .iter()
                .all(|it| *it == "New" || it.ends_with("ed") && verb(&it.to_lowercase()).is_some())
        {
            [one, "and", other].into_iter().for_each(|word| self.word(word));
        } else if stem.chars().any(char::is_alphanumeric) {
            self.name(stem, false, None);
        }
        if let Some((_, word)) = contraction {
            self.word(word);
        }
    }

    fn ends_with(&self, words: &[&str]) -> bool {
        let last = self.pieces.iter().rev().map(|piece| match piece {
            Piece::Token(token) => token.word(),
            _ => "",
        });
        last.take(words.len()).eq(words.iter().rev().copied())
    }

    /// Adds `word`; "along with" and "as well as" become "and".
    fn word(&mut self, word: &str) {
        let mut text = word.to_lowercase();
        text.retain(|it| !glossary::is_optional(it));
        if !text.is_empty() {
            let capital = word.starts_with(char::is_uppercase);
            let english = glossary::english(&text);
            let joint: &[&str] = match &*text {
                "with" if self.ends_with(&["along"]) => &["along"],
                "with" => &["together"],
                "as" => &["as", "well"],
                _ => &[],
            };
            if !joint.is_empty() && self.ends_with(joint) {
                self.pieces.truncate(self.pieces.len() - joint.len());
                text = "and".to_owned();
            }
            let text = english.map_or(text, str::to_owned);
            let foreign = english.is_some();
            let deed =
                verb(&text).filter(|(_, form)| *form == Form::Past || foreign).map(|it| it.0);
            self.push(Token::Word { text, capital, foreign, deed });
        }
    }

    fn name(&mut self, text: &str, marked: bool, link: Option<String>) {
        self.pieces.push(match path::judge(text, marked) {
            Some((name, _)) if self.of_branches && link.is_none() && path::may_be_branch(text) => {
                Piece::Doubtful(name, Likeness::Dotted)
            }
            Some((name, Likeness::Sure)) => Piece::Token(Token::Path(Name { link, ..name })),
            Some((name, _))
                if link.as_ref().is_some_and(|it| it.ends_with(&format!("/{}", name.text)))
                    && !name.text.starts_with('/') =>
            {
                Piece::Token(Token::Path(Name { link, folder: false, ..name }))
            }
            Some((name, likeness)) => Piece::Doubtful(Name { link, ..name }, likeness),
            None => Piece::Token(Token::Term),
        });
    }
}

/// "The `build` folder" names a path, and so does the last of "`a.log`, `b.log` and `core.12`".
fn settle_doubts(pieces: &mut [Piece]) {
    let mut listed = false;
    for index in 0..pieces.len() {
        let word = |index: usize| match pieces.get(index) {
            Some(Piece::Token(token)) => token.word(),
            _ => "",
        };
        let beside = [word(index.wrapping_sub(1)), word(index + 1)];
        let folder = beside.iter().any(|word| FOLDER_NOUNS.has(word));
        let file = beside.contains(&"file");
        match &mut pieces[index] {
            Piece::Doubtful(name, likeness) => {
                listed = match likeness {
                    Likeness::Word => folder,
                    Likeness::Dotted => folder || file,
                    _ => folder || file || listed,
                };
                if listed {
                    pieces[index] = Piece::Token(Token::Path(Name { folder, ..name.clone() }));
                }
            }
            Piece::Token(Token::Path(_)) => listed = true,
            Piece::Token(token) => listed &= *token == Token::Comma || token.word() == "and",
            _ => {}
        }
    }
}

/// Folds each quotation and each pair of brackets into one token.
fn group(pieces: Vec<Piece>) -> Vec<Token> {
    let (mut line, mut aside) = (Vec::new(), Vec::new());
    let mut quoted: Option<Vec<Token>> = None;
    let mut depth = 0_usize;
    for piece in pieces {
        let token = match piece {
            Piece::Token(token) => token,
            Piece::Doubtful(..) => Token::Term,
            Piece::Quote => {
                let Some(quotation) = quoted.take() else {
                    quoted = Some(Vec::new());
                    continue;
                };
                let out = if depth > 0 { &mut aside } else { &mut line };
                match &quotation[..] {
                    [Token::Path(_)] | [Token::Path(_), Token::Comma | Token::Stop(_)] => {
                        out.extend(quotation)
                    }
                    [.., stop @ Token::Stop(_)] => out.extend([Token::Term, stop.clone()]),
                    _ => out.push(Token::Term),
                }
                continue;
            }
            _ if quoted.is_some() => continue,
            Piece::Open => {
                depth += 1;
                continue;
            }
            Piece::Close => {
                depth = depth.saturating_sub(1);
                if depth > 0 || aside.is_empty() {
                    continue;
                }
                Token::Aside(std::mem::take(&mut aside))
            }
        };
        quoted.as_mut().unwrap_or(if depth > 0 { &mut aside } else { &mut line }).push(token);
    }
    if !aside.is_empty() {
        line.push(Token::Aside(aside));
    }
    line
}
