//! What is known of programs, read from the files in `table/`.
//!
//! An entry starts with `[names]` or `[names: subcommands]`, where `a/b` is a subcommand of two
//! words. Each line after that is a [`Key`] and its words, in which a `*` at either end stands for
//! any text. Entries for the bare program add up. One for a subcommand, or with `when`, takes over
//! how that reads its arguments, and says anew what it does.

use std::sync::LazyLock;

use bstr::ByteSlice;
use foldhash::HashMap;
use serde::Deserialize;
use serde::de::IntoDeserializer;

use crate::facts::command::basename;

const FILES: [&str; 5] = [
    include_str!("table/system.txt"),
    include_str!("table/python.txt"),
    include_str!("table/javascript.txt"),
    include_str!("table/compiled.txt"),
    include_str!("table/ruby-php.txt"),
];

/// What most programs have, unless their entry gives the word another meaning.
const COMMON: [(Key, &str); 3] = [
    (Key::Idle, "--help -h --version"),
    (Key::Quiet, "-q -qq -v -vv -vvv --quiet --verbose --silent --color --no-color --reporter"),
    // A shell's or a version manager's statuses for a program that it cannot start.
    (Key::Usage, "126 127"),
];

/// Where JavaScript's programs are installed.
const PACKAGES: [&str; 4] = ["node_modules/", "/nodejs/", "/corepack/", ".yarn/"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Key {
    /// The entry holds only with one of these options.
    When,
    /// Its [`Trait`]s.
    Does,
    /// The kind of check that it is.
    Is,
    /// The kinds that have passed if it has.
    Implies,
    /// What it may do unseen: kinds of check, `commit`, `push`, or `all`.
    May,
    /// The kind of a script runner's work when no script is named.
    Default,
    /// The programs that its name is often a link to.
    Links,
    /// Some of its subcommands, which tell one from the value of an unknown option.
    Verbs,
    /// Options that take no value.
    Flags,
    /// Options that take a value, which may be the next word.
    Valued,
    /// Options whose value can only be in the same word.
    Attached,
    /// Options that take the next word if that is a number.
    Counted,
    /// Options whose value is the module to run.
    Module,
    /// Options that give the program's text, so that no script is run.
    Inline,
    /// Options with which it does not do its work.
    Idle,
    /// Options whose value chooses a part of the work.
    Selects,
    /// Options that choose a part of it by themselves.
    Narrows,
    /// Those of these two kinds that may also add work.
    Adds,
    /// Options whose value is as an operand.
    Folder,
    /// Options that do not bear on whether it passes.
    Quiet,
    /// Operands that choose no part.
    Whole,
    /// The modules that come with an interpreter.
    Bundled,
    /// The statuses with which an interpreter ends when its script is not there.
    Absent,
    /// The statuses that say that it checked nothing.
    Usage,
    /// Those of its program's `usage` that are failures of this subcommand.
    Fails,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trait {
    /// It runs no check in its own process.
    Plain,
    /// Nor is anything that it starts a check.
    Hides,
    /// It runs the script that its first operand names.
    Script,
    Shell,
    /// It runs, in its own process, the program that its first operand names.
    Applet,
    /// Or the one that `argv[0]` names.
    Multicall,
    /// A script runner that is known only by what it starts.
    Starts,
    /// A script runner whose first operand names the script.
    Task,
    /// One whose operands all do.
    Tasks,
    /// One whose subcommand does.
    Named,
    /// A compiler: a check if someone gave the command, and otherwise a part of other work.
    Part,
    /// The checks that it starts are checks too.
    Suite,
    /// A status other than 0 is often its answer, and no failure.
    Asks,
    Subcommands,
    /// Any of its operands may be the subcommand.
    Goals,
    /// `-ab` is `-a -b`.
    Clusters,
    /// If it fails without having started a program, it never got to its work.
    Spawns,
}

#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// The ways to write its subcommand. None for the bare program.
    pub verbs: Vec<&'static str>,
    traits: Vec<Trait>,
    words: Vec<(Key, Vec<&'static str>)>,
}

/// The entries of one program.
#[derive(Debug, Default)]
pub struct Known {
    pub bare: Entry,
    /// Those with `when` come first.
    pub others: Vec<Entry>,
}

impl Entry {
    pub fn does(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }

    pub fn words(&self, key: Key) -> impl Iterator<Item = &'static str> {
        self.words.iter().filter(move |it| it.0 == key).flat_map(|it| &it.1).copied()
    }

    pub fn has(&self, key: Key, word: &[u8]) -> bool {
        self.words(key).any(|pattern| match pattern.as_bytes() {
            [start @ .., b'*'] => word.starts_with(start),
            [b'*', end @ ..] => word.ends_with(end),
            whole => word == whole,
        })
    }

    pub fn has_status(&self, key: Key, status: u8) -> bool {
        self.words(key).any(|it| it.parse() == Ok(status))
    }

    fn add(&mut self, other: &Entry) {
        self.traits.extend(&other.traits);
        self.words.extend(other.words.iter().cloned());
    }

    fn inherit(&mut self, bare: &Entry) {
        use {Key::*, Trait::*};
        let is_reading = |it: &&Trait| matches!(it, Subcommands | Goals | Clusters | Spawns);
        self.traits.extend(bare.traits.iter().filter(is_reading));
        let words = bare.words.iter().filter(|it| !matches!(it.0, Is | Implies | May | Default));
        self.words.extend(words.cloned());
    }
}

/// The entries for a program's path, a script's, or a module's name.
pub fn known(program: &[u8]) -> Option<&'static Known> {
    static TABLE: LazyLock<HashMap<&[u8], Known>> = LazyLock::new(read);
    let name = packaged_name(program);
    TABLE.get(name).or_else(|| TABLE.get(plain_name(name)))
}

/// A program's name, less the extension that its package gives it. A project's own `tap.js` is no `tap`.
pub fn packaged_name(program: &[u8]) -> &[u8] {
    let name = basename(program);
    if !name.contains(&b'.') {
        return name;
    }
    let is_installed = PACKAGES.iter().any(|folder| program.contains_str(folder));
    let extensions: &[&str] = if is_installed { &[".js", ".cjs", ".mjs"] } else { &[".phar"] };
    extensions.iter().find_map(|it| name.strip_suffix(it.as_bytes())).unwrap_or(name)
}

/// `gcc` for `x86_64-linux-gnu-gcc-12`.
pub fn plain_name(name: &[u8]) -> &[u8] {
    let name = name.trim_end_with(|it| it.is_ascii_digit() || it == '.' || it == '-');
    let mut targets = ["-linux-gnu-", "-linux-musl-"].iter().filter(|_| name.contains(&b'-'));
    let native = targets.find_map(|it| name.split_once_str(it));
    native.map_or(name, |it| it.1)
}

fn parse<'a, T: Deserialize<'a>>(word: &'a str) -> T {
    let read: Result<T, serde::de::value::Error> = T::deserialize(word.into_deserializer());
    read.expect("the table is constant, and tested")
}

fn read() -> HashMap<&'static [u8], Known> {
    let mut entries: Vec<(&str, Entry)> = Vec::new();
    let lines = FILES.iter().flat_map(|file| file.lines());
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            let (names, verbs) = heading.split_once(": ").unwrap_or((heading, ""));
            let verbs = verbs.split_ascii_whitespace().collect();
            entries.push((names, Entry { verbs, ..Entry::default() }));
        } else if let (Some((key, words)), Some((_, entry))) =
            (line.split_once(' '), entries.last_mut())
        {
            match parse(key) {
                Key::Does => entry.traits.extend(words.split(' ').map(parse::<Trait>)),
                key => entry.words.push((key, words.split(' ').collect())),
            }
        }
    }
    let mut table = HashMap::<_, Known>::default();
    for (names, entry) in &entries {
        for name in names.split(' ') {
            let known = table.entry(name.as_bytes()).or_default();
            match (entry.words(Key::When).next(), entry.verbs.is_empty()) {
                (Some(_), _) => known.others.insert(0, entry.clone()),
                (None, false) => known.others.push(entry.clone()),
                (None, true) => known.bare.add(entry),
            }
        }
    }
    for Known { bare, others } in table.values_mut() {
        bare.words.extend(COMMON.map(|(key, words)| (key, words.split(' ').collect())));
        others.iter_mut().for_each(|it| it.inherit(bare));
    }
    table
}
