//! The English that more than one rule needs.

use std::sync::{LazyLock, OnceLock};

use foldhash::{HashMap, HashSet};

/// A set of words, written with spaces between them.
pub struct Words {
    list: &'static str,
    set: OnceLock<HashSet<&'static str>>,
}

impl Words {
    pub const fn new(list: &'static str) -> Self {
        Self { list, set: OnceLock::new() }
    }

    pub fn has(&self, word: &str) -> bool {
        !word.is_empty() && self.set.get_or_init(|| self.list.split(' ').collect()).contains(word)
    }
}

pub static DETERMINERS: Words = Words::new(
    "a all an another any both each every its my our some the their these this those your",
);
pub static PREPOSITIONS: Words = Words::new(
    "across as at by called for from in inside into named near of on onto out throughout to \
     under with within",
);
/// Words that open a clause with a subject of its own.
pub static SUBORDINATORS: Words = Words::new(
    "after although because before how if once since that though unless until what whatever when \
     whenever where whereas whether which whichever while who whose why",
);
pub static AUXILIARIES: Words = Words::new(
    "am are be been can cannot could did do does had has have is may might must shall should \
     was were will would",
);
pub static NEGATIONS: Words = Words::new("neither never no none nor not nothing");
pub static FOLDER_NOUNS: Words =
    Words::new("dir directories directory dirs folder folders subdirectory subfolder");
/// Nouns that can only mean something on disk.
pub static FILE_NOUNS: Words = Words::new(
    "artefact artefacts artifact artifacts assets backup backups copies copy dir directories \
     directory dirs duplicate duplicates file files folder folders leftovers lockfile script \
     scripts snapshot snapshots stylesheet subdirectory subfolder symlink",
);
/// Nouns that mean a whole file when they stand beside its name.
pub static UNIT_NOUNS: Words = Words::new(
    "component components config configuration doc docs document documentation fixture fixtures \
     guide helper helpers image images memory migration migrations module modules notebook \
     package page pages report shim spec stub suite template templates test tests utility \
     workflow workflows",
);
/// Words that put a deed in another turn, or say that it did not last or was not real.
pub static DISTANCING: Words = Words::new(
    "ago already briefly earlier hypothetically initially originally previously supposedly \
     temporarily upstream yesterday",
);
pub static COMMANDS: Words = Words::new(
    "bash bun bundle bunx cargo cat cd chmod cmake composer cp curl dart deno docker dotnet echo \
     eslint flutter from gcc git go gradle gradlew grep import include java jest just less ls \
     make mise mix mkdir mv mvn mvnw mypy nano next node nox npm npx open php pip pnpm poetry \
     prettier psql pytest python python3 rake require rm ruby ruff sed sh source sudo swift tail \
     task touch tox tsc tsx turbo use uv vim vite vitest yarn",
);
pub static EDITS: Words =
    Words::new("adjustments change changes edit edits fix fixes improvements tweak tweaks updates");
/// What follows one of these in its sentence is supposed, reported or yet to come.
pub static UNREAL: Words = Words::new(
    "assume assumed assuming believe believed claim claimed claims if imagine maybe perhaps \
     pretend probably said say says suppose think thought told unless until whether wish",
);

/// What a verb does to a path that is its object, and to a file in which it acts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Create,
    /// Creates a file, or puts something into one.
    Add,
    /// Puts something into a file; a path that is its object is only referred to.
    Insert,
    Write,
    /// Deletes a file, or takes something out of one.
    Remove,
    Edit,
    /// As `Edit`, but the fault may show in one file and be mended in another.
    Fix,
    /// Edits a file in which it acts; what becomes of a path that is its object is not said.
    Alter,
    /// As `Alter`, by taking something out.
    Strip,
    Rename,
    Move,
    Extract,
    Copy,
    Leave,
    Undo,
}

impl Verb {
    /// Whether a file is written by it, and stays where it is.
    pub fn writes(self) -> bool {
        use Verb::{Copy, Leave, Move, Remove, Rename, Strip, Undo};
        !matches!(self, Copy | Leave | Move | Remove | Rename | Strip | Undo)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Past,
    /// "Adds".
    Present,
    Gerund,
    Base,
}

/// Regular verbs by their base form; irregular past forms stand as they are.
static VERBS: [(Verb, Words); 15] = [
    (Verb::Create, Words::new("create scaffold")),
    (Verb::Add, Words::new("add introduce")),
    (Verb::Insert, Words::new("append apply insert place prepend put register wire")),
    (
        Verb::Write,
        Words::new("capture draft dump export generate record save store write written wrote"),
    ),
    (Verb::Remove, Words::new("delete drop eliminate erase nuke purge remove trash unlink wipe")),
    (
        Verb::Edit,
        Words::new(
            "adapt adjust alter amend annotate bump change condense configure deduplicate edit \
             enhance expand extend format harden improve modernize modify optimise optimize overhaul \
             overwrite overwritten overwrote patch point polish populate redesign refactor \
             refine reformat refresh regenerate reorder repoint restructure retune revamp \
             revise rewire reword rework rewrite rewritten rewrote shorten simplify slim sort \
             streamline switch tidy tighten touch trim tune tweak update",
        ),
    ),
    (Verb::Fix, Words::new("address correct fix repair resolve")),
    (
        Verb::Alter,
        Words::new(
            "built cache cap centralize clarify collapse combine comment consolidate convert \
             cover declare decouple decrease define deprecate disable document double downgrade \
             enable escape expose fill filter flatten flip fold guard halve handle hook \
             implement include incorporate increase initialize inline integrate lengthen limit \
             loosen lower made mark memoize merge migrate mock mount narrow normalize \
             parameterize pin port raise reduce relax replace restrict sanitize set silence \
             specify standardize stub suppress swap tick toggle translate turn uncomment unify upgrade \
             widen wrap",
        ),
    ),
    (Verb::Strip, Words::new("clean clear cut prune scrub strip took")),
    (Verb::Rename, Words::new("rename")),
    (Verb::Move, Words::new("move relocate")),
    (Verb::Extract, Words::new("extract factor pull split")),
    (Verb::Copy, Words::new("copy duplicate")),
    (Verb::Leave, Words::new("keep kept leave left")),
    (Verb::Undo, Words::new("discard restore revert roll undid undone")),
];
static IRREGULAR: Words = Words::new(
    "began broke brought built caught chose cut did found gave gone got kept left made \
     overwritten overwrote put ran read rebuilt reran rewritten rewrote saw set split threw \
     took undid undone went written wrote",
);

/// Whether `word` is the past form of some verb.
pub fn is_past(word: &str) -> bool {
    static ADJECTIVES: Words = Words::new(
        "advanced affected associated automated based dedicated detailed focused gated hardcoded nested orphaned \
         outdated related shared targeted unneeded unrelated untracked unused",
    );
    IRREGULAR.has(word)
        || word.len() > 3 && word.ends_with("ed") && !word.ends_with("eed") && !ADJECTIVES.has(word)
}

/// Whether `word` tells of a tool's rewrite, which may well leave the same bytes.
pub fn is_mechanical(word: &str) -> bool {
    let stems =
        ["format", "generat", "lint", "built", "build", "fresh", "sync", "sort", "normaliz"];
    let word = word.trim_start_matches("auto-").trim_start_matches("re").trim_start_matches('-');
    stems.iter().any(|stem| word.starts_with(stem))
}

pub fn is_adverb(word: &str) -> bool {
    static ADVERBS: Words =
        Words::new("again ahead also altogether first further just next now then therefore too");
    static NOT_ADVERBS: Words =
        Words::new("almost apply early family nearly nightly only reply supply weekly");
    ADVERBS.has(word) || word.ends_with("ly") && !NOT_ADVERBS.has(word)
}

/// The verb that `word` is a form of.
pub fn verb(word: &str) -> Option<(Verb, Form)> {
    static BASES: LazyLock<HashMap<&str, Verb>> = LazyLock::new(|| {
        VERBS
            .iter()
            .flat_map(|(verb, words)| words.list.split(' ').map(|word| (word, *verb)))
            .collect()
    });
    let find = |base: &str| BASES.get(base).copied();
    if let Some(verb) = find(word) {
        return Some((verb, if IRREGULAR.has(word) { Form::Past } else { Form::Base }));
    }
    let endings =
        [("ed", Form::Past), ("ing", Form::Gerund), ("es", Form::Present), ("s", Form::Present)];
    endings.into_iter().find_map(|(ending, form)| {
        let stem = word.strip_suffix(ending).filter(|stem| stem.is_ascii())?;
        let undoubled = || match stem.as_bytes() {
            [.., a, b] if a == b => find(&stem[..stem.len() - 1]),
            [.., b'i'] => find(&format!("{}y", &stem[..stem.len() - 1])),
            _ => None,
        };
        Some((find(stem).or_else(|| find(&format!("{stem}e"))).or_else(undoubled)?, form))
    })
}
