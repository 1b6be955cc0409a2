//! Renames, copies, and code that went from one file to another.

use super::phrase::Phrase;
use super::stated::{Kind, Name, Stated};
use super::token::Token;
use super::words::{FILE_NOUNS, Verb, Words};

static CODE_NOUNS: Words = Words::new(
    "block call check class classes code constant constants declaration definition definitions \
     enum function functions handler handlers helper helpers import imports interface logic \
     method methods parsing rules section setup struct styles type types validation",
);

/// The claims of `verb`, which takes `object` somewhere.
pub fn claims(verb: Verb, object: &Phrase, after: &[Phrase]) -> Vec<Stated> {
    let near = &after[..after
        .iter()
        .position(|p| {
            p.is_infinitive() && p.names.is_empty() || p.is_infinitive() && p.tokens.len() > 2
        })
        .unwrap_or(after.len())];
    let named = |prepositions: &[&str]| {
        near.iter().find(|p| prepositions.contains(&p.preposition) && !p.names.is_empty())
    };
    let (source, target) = (named(&["from"]), named(&["to", "into", "under"]));
    let renames = matches!(verb, Verb::Rename | Verb::Move);
    if renames && !object.names.is_empty() {
        return renamed(&object.names, near);
    }
    if renames && let (Some(source), Some(target)) = (source, target) {
        let is_file = object.tokens.is_empty() || object.has(&FILE_NOUNS);
        let same_name = source.names[0].base() == target.names[0].base();
        // "Renamed the artifact from `a.zip` to `b.zip` in the workflow" changes a setting.
        let is_setting = !object.tokens.is_empty() && near.iter().any(|p| p.preposition == "in");
        if is_setting && verb == Verb::Rename {
            return Vec::new();
        }
        if verb == Verb::Rename
            || is_file
                && source.holds_files() == target.holds_files()
                && (source.holds_files() || !object.last().ends_with('s'))
            || same_name && !object.has(&CODE_NOUNS)
        {
            return renamed(&source.names[..1], std::slice::from_ref(target));
        }
    }
    let is_code = object.tokens.contains(&Token::Term) || object.has(&CODE_NOUNS);
    if verb == Verb::Rename || verb == Verb::Move && !is_code {
        return Vec::new();
    }
    let mut claims = Vec::new();
    if let Some(source) =
        source.filter(|source| verb != Verb::Copy && is_code && source.holds_files())
    {
        claims = Stated::each(Kind::Modified, &source.names);
    }
    if let Some(target) = target.filter(|target| target.holds_files()) {
        let kind = match verb {
            _ if target.says("existing") => Kind::Modified,
            _ if target.says("new")
                || target.says("own")
                || target.is_called_new()
                || !object.names.is_empty() =>
            {
                Kind::Created
            }
            Verb::Move => Kind::Modified,
            _ => Kind::Written,
        };
        claims.extend(Stated::each(kind, &target.names));
    }
    claims
}

/// Pairs `sources` with their targets, also along "`a` to `b` and `c` to `d`".
fn renamed(sources: &[&Name], after: &[Phrase]) -> Vec<Stated> {
    let mut claims = Vec::new();
    let mut sources = sources;
    let mut targets =
        after.iter().filter(|p| matches!(p.preposition, "to" | "into" | "under" | "as")).peekable();
    while let Some(target) = targets.next() {
        match &target.names[..] {
            names
                if names.len() == sources.len()
                    && (names.len() == 1 || targets.peek().is_none()) =>
            {
                claims
                    .extend(sources.iter().zip(names).map(|(from, to)| Stated::renamed(from, to)));
                break;
            }
            [to, others @ ..] if sources.len() == 1 || to.folder => {
                claims.extend(sources.iter().map(|from| Stated::renamed(from, to)));
                sources = others;
            }
            _ => break,
        }
    }
    claims
}
