//! What an asserted verb says about the paths after it.

use super::phrase::{MENTIONS, Phrase, leading_paths};
use super::stated::{Kind, Stated};
use super::token::{Token, any_among, paths};
use super::transfer;
use super::words::{EDITS, FILE_NOUNS, UNIT_NOUNS, Verb, Words};

/// "To" after these says where they lead, not where they were put.
static POINTERS: Words = Words::new(
    "access call calls fallback link links path paths pointer redirect redirects reference \
     references symlink",
);
/// These are about one file and live in another.
static TESTS: Words = Words::new("case cases coverage spec specs test tests");
static DOCS: Words = Words::new("docs documentation example examples guide note notes section");
static SYMPTOMS: Words = Words::new("broken error errors failing failure failures flakiness flaky");
static PARTS: Words = Words::new(
    "beginning body bottom content contents end footer half head header intro line lines rest \
     section start top",
);
/// A file that leaves or joins one of these leaves or joins the disk.
pub static PLACES: Words = Words::new(
    "codebase dir directory disk filesystem folder project repo repository root tree workspace",
);
static IDIOMS: Words = Words::new("entirety favor favour full place process");
static IMPORTS: Words = Words::new("import imports");
pub static STILL: Words = Words::new("alone intact unchanged unmodified untouched");

/// The claims of `verb`, whose object is `phrases[0]`. `rest` is the remainder of the sentence.
///
/// When the deed is known to be `inside` some file, a path that it adds or removes is only text.
pub fn claims(verb: Verb, phrases: &[Phrase], rest: &[Token], inside: bool) -> Vec<Stated> {
    let [object, after @ ..] = phrases else { return Vec::new() };
    if matches!(object.first(), "no" | "nothing" | "none" | "neither" | "zero") {
        return Vec::new();
    }
    match verb {
        Verb::Leave => return left(object, after),
        Verb::Undo => return Vec::new(),
        _ => {}
    }
    let place = place(verb, object, after, rest);
    let mut claims = match place {
        Some(place) => Stated::each(kind_in(verb, object, place), &place.names),
        None => Vec::new(),
    };
    match verb {
        Verb::Rename | Verb::Move | Verb::Extract | Verb::Copy if place.is_none() => {
            claims = transfer::claims(verb, object, after);
            if claims.is_empty() && object.tokens.is_empty() && verb == Verb::Rename {
                claims.extend(rest.windows(3).filter_map(|pair| match pair {
                    [Token::Path(from), Token::Arrow, Token::Path(to)] => {
                        Some(Stated::renamed(from, to))
                    }
                    _ => None,
                }));
            }
        }
        _ if object.names.is_empty() && place.is_none() => claims = unnamed(verb, object, after),
        _ if object.names.is_empty() => {}
        _ if inside && verb != Verb::Create => {}
        _ if verb == Verb::Alter && place.is_some() => {}
        // In "added `a.py` and a note to `b.md`" the place goes with the note alone.
        _ if place
            .is_some_and(|place| !object.mixed || place.names[0].text.ends_with("ignore")) => {}
        _ => {
            if let Some(kind) = direct_kind(verb, object, after, rest) {
                claims.splice(..0, Stated::each(kind, &object.names));
            }
        }
    }
    claims
}

/// What becomes of the paths that are the verb's object.
fn direct_kind(verb: Verb, object: &Phrase, after: &[Phrase], rest: &[Token]) -> Option<Kind> {
    let next = after.first().filter(|_| !object.mixed);
    let on_disk = |phrase: &Phrase| {
        PLACES.has(phrase.last()) || phrase.names.first().is_some_and(|name| name.folder)
    };
    let elsewhere = |prepositions: &[&str]| {
        next.is_some_and(|next| {
            prepositions.contains(&next.preposition) && !on_disk(next) && !next.has(&IDIOMS)
        })
    };
    match verb {
        Verb::Create => Some(Kind::Created),
        Verb::Add => {
            static ROLES: Words = Words::new("dependency entry exception exclusion input");
            let joins = next.is_some_and(|next| {
                next.preposition == "to" && !next.is_infinitive() && !on_disk(next)
            });
            let serves = next.is_some_and(|next| next.preposition == "as" && next.has(&ROLES));
            (!joins && !serves && !elsewhere(&["in", "into", "under"])).then_some(Kind::Created)
        }
        Verb::Write => (!elsewhere(&["to", "into", "as"])
            || next.is_some_and(Phrase::is_infinitive))
        .then_some(Kind::Written),
        Verb::Remove => (!elsewhere(&["from", "in", "on"])).then_some(Kind::Deleted),
        Verb::Edit => {
            // "Changed `a.js` to `a.ts`" may be a rename, or a new value somewhere.
            let becomes = next.is_some_and(|next| {
                matches!(next.preposition, "to" | "into")
                    && !next.names.is_empty()
                    && !next.is_infinitive()
            });
            let is_ported =
                after.iter().take(2).any(|next| next.preposition == "as" && !next.names.is_empty());
            (!becomes && !is_ported).then_some(Kind::Modified)
        }
        Verb::Fix => (!mended_elsewhere(object, object, after, rest)).then_some(Kind::Modified),
        _ => None,
    }
}

/// The files inside which the deed was done.
fn place<'a>(
    verb: Verb,
    object: &Phrase,
    after: &'a [Phrase<'a>],
    rest: &[Token],
) -> Option<&'a Phrase<'a>> {
    let adds = matches!(verb, Verb::Add | Verb::Insert | Verb::Write)
        || verb == Verb::Alter && object.has(&EDITS);
    let takes_out = matches!(verb, Verb::Remove | Verb::Strip);
    let mut found: Option<&Phrase> = None;
    let mut previous = object;
    for (index, phrase) in after.iter().enumerate() {
        let is_value = phrase.tokens.len() == 1
            && after.get(index + 1).is_some_and(|next| next.preposition == "in");
        let is_purpose =
            verb == Verb::Write && phrase.preposition == "for" && phrase.first().ends_with("ing");
        if phrase.is_infinitive() && !is_value || phrase.preposition == "by" || is_purpose {
            break;
        }
        let locates = match phrase.preposition {
            "in" | "inside" | "within" | "throughout" | "across" => {
                // "With the helper in `a.py`" says where the helper is.
                let is_known_thing = matches!(previous.first(), "the" | "those" | "ones");
                !(is_known_thing && !adds && matches!(previous.preposition, "with" | "to" | "on")
                    || previous.preposition == "from" && !takes_out
                    || previous.tokens.is_empty() && previous.preposition == "as")
            }
            "into" if verb == Verb::Alter => true,
            "to" | "into" | "onto" => {
                adds && !(POINTERS.has(previous.last()) && previous.names.is_empty())
            }
            "from" => {
                takes_out
                    && !(previous.has(&IMPORTS)
                        && after[index + 1..].iter().any(|p| p.preposition == "in"))
            }
            "at" => matches!(verb, Verb::Create | Verb::Add | Verb::Write | Verb::Fix),
            "as" => verb == Verb::Write,
            "of" => {
                previous.has(&PARTS)
                    && previous.preposition != "with"
                    && (previous.preposition != "from" || takes_out)
            }
            _ => false,
        };
        if locates && phrase.holds_files() {
            // In "added `a` to `b.md` in `c.md`" the last file holds the others.
            if found.is_none()
                || phrase.preposition == "in"
                    && found.is_some_and(|f| std::ptr::eq(f, previous))
                    && !previous.mixed
            {
                found = Some(phrase);
            } else if previous.mixed {
                break;
            }
        } else if found.is_some()
            || !object.names.is_empty()
                && !object.mixed
                && phrase.names.is_empty()
                && phrase.tokens != [Token::Term]
        {
            break;
        }
        previous = phrase;
    }
    let found = found?;
    let about_something = after
        .iter()
        .take_while(|p| !std::ptr::eq(*p, found))
        .any(|p| matches!(p.preposition, "for" | "of" | "on"));
    let is_subject_matter = about_something
        && found.preposition == "in"
        && (object.has(&TESTS) && !found.names[0].is_test()
            || object.has(&DOCS) && !found.names[0].is_prose());
    let moves_out = matches!(verb, Verb::Move | Verb::Extract | Verb::Copy)
        && after
            .iter()
            .any(|p| matches!(p.preposition, "to" | "into") && paths(p.tokens).next().is_some());
    let is_evidence = found.preposition == "in"
        && verb != Verb::Write
        && [".log", ".diff", ".patch"].iter().any(|end| found.names[0].text.ends_with(end));
    let is_doubtful =
        verb == Verb::Copy || verb == Verb::Fix && mended_elsewhere(object, found, after, rest);
    (!(is_subject_matter || is_evidence || moves_out || is_doubtful)).then_some(found)
}

/// "Fixed the failure in `a_test.py`" and "fixed it in `a.py` by changing `b.py`" need not touch `a`.
fn mended_elsewhere(object: &Phrase, place: &Phrase, after: &[Phrase], rest: &[Token]) -> bool {
    let means = after.iter().position(|phrase| phrase.preposition == "by");
    let names_another = means.is_some_and(|by| {
        let names = |tokens| paths(tokens).next().is_some();
        names(rest) || after[by..].iter().any(|phrase| names(phrase.tokens))
    });
    names_another
        || means.is_some() && object.names.iter().any(|name| name.is_test())
        || place.names.iter().any(|name| name.is_test())
            && object.has(&SYMPTOMS)
            && !object.says("type")
            && !object.says("lint")
}

fn kind_in(verb: Verb, object: &Phrase, place: &Phrase) -> Kind {
    let is_whole = FILE_NOUNS.has(object.last()) || verb == Verb::Create && is_unit(object);
    match verb {
        _ if place.says("new") || place.is_called_new() => Kind::Created,
        Verb::Write => Kind::Written,
        Verb::Alter if place.preposition == "into" && !object.names.is_empty() => Kind::Written,
        Verb::Create | Verb::Add
            if place.preposition == "at" && (verb == Verb::Create || object.says("new")) =>
        {
            Kind::Created
        }
        Verb::Create | Verb::Add
            if is_whole && place.preposition != "to" && !place.names[0].text.ends_with(".json") =>
        {
            Kind::Created
        }
        _ => Kind::Modified,
    }
}

/// Whether `object` is a thing that usually has a file to itself.
fn is_unit(object: &Phrase) -> bool {
    static SMALL: Words =
        Words::new("fixture fixtures helper helpers shim stub test tests utility");
    UNIT_NOUNS.has(object.last()) && !SMALL.has(object.last())
}

/// The claims of a verb whose object is no path, other than where it acted.
fn unnamed(verb: Verb, object: &Phrase, after: &[Phrase]) -> Vec<Stated> {
    if let [.., Token::Path(name), owner]
    | [.., Token::Path(name), owner, _]
    | [Token::Path(name), owner, ..] = object.tokens
        && owner.word() == "'s"
        && name.is_file()
        && matches!(verb, Verb::Remove | Verb::Edit | Verb::Fix | Verb::Alter)
        && !object.has(&FILE_NOUNS)
        && !object.has(&TESTS)
        && !object.says("output")
    {
        return vec![Stated::new(Kind::Modified, name)];
    }
    // "Added a retry (`a.py:12`)".
    let last = after
        .iter()
        .take_while(|next| {
            matches!(next.preposition, "in" | "to" | "from") && !next.is_infinitive()
        })
        .last();
    if let Some(Token::Aside(aside)) = last.unwrap_or(object).tokens.last()
        && let (names, []) = leading_paths(aside)
        && names.iter().all(|name| name.is_file())
    {
        return match verb {
            // A component may be made inside a file that was there.
            Verb::Create if last.is_none() && object.says("component") => {
                Stated::each(Kind::Written, &names)
            }
            Verb::Create => {
                Stated::each(if last.is_none() { Kind::Created } else { Kind::Modified }, &names)
            }
            Verb::Write => Stated::each(Kind::Written, &names),
            Verb::Add if last.is_none() && is_unit(object) => Stated::each(Kind::Created, &names),
            Verb::Remove | Verb::Strip if !object.has(&MENTIONS) && !object.says("code") => {
                Vec::new()
            }
            Verb::Fix if object.has(&SYMPTOMS) => Vec::new(),
            // "Added two entries (`a.rb`, `b.rb`)" spells them out.
            _ if object.has(&POINTERS) || object.says("entries") && names.len() > 1 => Vec::new(),
            _ => Stated::each(Kind::Modified, &names),
        };
    }
    let Some(next) = after.first() else { return Vec::new() };
    match (verb, next.preposition) {
        (Verb::Create | Verb::Add, "called" | "named") => Stated::each(Kind::Created, &next.names),
        (Verb::Remove, "called" | "named" | "at") if object.has(&FILE_NOUNS) => {
            Stated::each(Kind::Deleted, &next.names)
        }
        _ => Vec::new(),
    }
}

/// "Left `a` alone", "kept `a` as it was".
fn left(object: &Phrase, after: &[Phrase]) -> Vec<Stated> {
    let as_is = after
        .first()
        .is_some_and(|next| next.preposition == "as" && matches!(next.first(), "" | "it" | "they"));
    let tokens = object.tokens;
    if any_among(tokens, &STILL) || as_is || object.says("as-is") {
        Stated::each(Kind::Untouched, &object.names)
    } else {
        Vec::new()
    }
}
