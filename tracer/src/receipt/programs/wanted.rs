//! A command as someone names it, held against those that ran.

use bstr::{BString, ByteSlice};

use super::program::{Program, Role, is_nameless, programs};
use super::scripts::{Scripts, Sure};
use super::table::{Key, Trait, known, packaged_name, plain_name};
use crate::facts::command::{basename, is_called};
use crate::paths::normalize;
use crate::receipt::names::Names;
use crate::receipt::timeline::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// An interpreter was told to run it, and it was not there.
    Absent,
    /// With the reason for the doubt.
    Perhaps(&'static str),
    Yes,
}

/// A program, and words that its arguments must include.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub program: BString,
    /// Where a program with a slash in it may be, from the folders that the words may mean.
    paths: Vec<BString>,
    pub words: Vec<BString>,
}

impl Wanted {
    /// `written` is a line of shell, and `paths` are where all of it would lead if it were a path.
    pub fn new(written: &[u8], paths: &[BString]) -> Wanted {
        let words = shlex::bytes::split(written).unwrap_or_default().into_iter();
        let is_setting =
            |word: &BString| word.find_byte(b'=').is_some_and(|at| !word[..at].contains(&b'/'));
        let mut words = words.map(BString::from).skip_while(is_setting);
        let program = words.next().unwrap_or(written.into());
        let rest = written.trim_start().strip_prefix(program.as_slice()).unwrap_or_default();
        let path = |it: &BString| normalize(b"/", it.strip_suffix(rest).unwrap_or(it));
        Wanted { program, paths: paths.iter().map(path).collect(), words: words.collect() }
    }

    /// What it would run, outermost first.
    pub fn chain(&self) -> impl Iterator<Item = Program<'_>> {
        Program::new(&self.program, &self.words).chain()
    }

    pub fn fit(&self, names: &Names, scripts: &Scripts, command: &Command) -> Fit {
        let exec = &command.exec;
        let is_it = |name: &[u8]| {
            if !self.program.contains(&b'/') {
                return is_called(name, &self.program)
                    || [packaged_name(name), plain_name(basename(name))]
                        .contains(&&self.program[..]);
            }
            let cwd = exec.cwd.as_ref().map_or("/".into(), |cwd| names.shown(cwd));
            let path = normalize(&cwd, name);
            path == normalize(&cwd, &self.program) || self.paths.contains(&path)
        };
        let all = programs(exec);
        let fit = |(index, program): (usize, &Program)| {
            if !is_it(program.name) {
                return Fit::No;
            }
            // `python missing.py` is about the script too.
            let is_named = |it: &Program| {
                it.role != Role::Started
                    && self.words.iter().any(|word| is_called(word, basename(it.name)))
            };
            let last = all.iter().rposition(is_named).unwrap_or(0).max(index);
            let ran = match scripts.ran(command, &all[..=last]) {
                Sure::Yes => Fit::Yes,
                Sure::Perhaps => {
                    Fit::Perhaps("It ended as it does when there is no such script or module.")
                }
                Sure::No => Fit::Absent,
            };
            ran.min(fit_words(&self.words, program, exec.argv_cut))
        };
        let best = all.iter().enumerate().map(fit).max().unwrap_or(Fit::No);
        let Some(last) = all.last().filter(|_| best == Fit::No) else { return best };

        let (asked, rest) = (&exec.program, exec.argv.get(1..).unwrap_or_default());
        let has_words =
            || fit_words(&self.words, &Program::new(&self.program, rest), exec.argv_cut) != Fit::No;
        let links = |from: &[u8], to: &[u8]| {
            let to = plain_name(basename(to));
            known(from).is_some_and(|it| it.bare.has(Key::Links, to))
        };
        let is_resolved = exec.executable.is_some();
        let calls_itself_so = exec.argv.first().is_some_and(|it| is_it(it));
        let is_file = self.program.find_byteset(b"./").is_some();
        let why = if is_nameless(asked) && (!is_resolved || exec.script_at.is_some()) && has_words()
        {
            "A program was started by a descriptor, and its name was not recorded."
        } else if !is_resolved && links(asked, &self.program) && has_words() {
            "That name is often a link to it, and where it led was not recorded."
        } else if calls_itself_so
            && (last.known.is_none() || links(&self.program, asked))
            && has_words()
        {
            "Another program was started under its name, and may answer to it."
        } else if is_file && last.known.is_none() && last.operands().any(is_it) {
            "It was given to a program that may be an interpreter."
        } else if is_file && exec.script().is_some_and(|text| sourced(text).any(is_it)) {
            "A shell may have read it, which starts no program."
        } else {
            return Fit::No;
        };
        Fit::Perhaps(why)
    }
}

/// Whether `words` describe the arguments that a program was given.
fn fit_words(words: &[BString], ran: &Program, is_cut: bool) -> Fit {
    let asked = Program::new(ran.name, words);
    if let Some(script) = asked.inner() {
        // `python -m pytest` is not `python -m pip install pytest`.
        let own = &words[..words.len() - script.arguments.len()];
        let has_options = Program::new(ran.name, own)
            .words()
            .all(|word| word.operand().is_some() || ran.words().any(|it| it == word));
        let is_it =
            |it: &Program| normalize(b"/", it.name).ends_with(&normalize(b"/", script.name));
        return match ran.inner().filter(|it| has_options && is_it(it)) {
            Some(inner) => fit_words(script.arguments, &inner, is_cut),
            None => among(false, is_cut),
        };
    }
    let is_among = |word: &BString| ran.arguments.contains(word);
    let Some(&verb) = asked.subcommands().first() else {
        return among(words.iter().all(is_among), is_cut);
    };
    let has_verbs = ran.known.map(|it| it.bare.does(Trait::Subcommands));
    let verbs = ran.subcommands();
    // `cargo t` is `cargo test`.
    let is_alias = |it: &[u8]| {
        let spellings = ran.entry.map_or(&[][..], |entry| &entry.verbs);
        let is_short = |long: &[u8], short: &[u8]| short.len() == 1 && long.starts_with(short);
        [it, verb].iter().all(|word| spellings.iter().any(|it| it.as_bytes() == *word))
            && (is_short(it, verb) || is_short(verb, it))
    };
    // `npm run test` is `npm test`.
    let is_task = ran.does(Trait::Task) && ran.operands().next() == Some(verb);
    let place = verbs.iter().position(|it| *it == verb || is_alias(it));
    let has_rest = words.iter().all(|it| is_among(it) || it == verb && place.is_some());
    let is_word = |it: &[u8]| it.iter().all(|byte| byte.is_ascii_alphabetic() || *byte == b'-');
    let order = match (has_verbs, place) {
        (Some(false), _) | (_, Some(0)) => Fit::Yes,
        _ if is_task => Fit::Yes,
        (Some(true), Some(_)) if ran.entry.is_some_and(|it| it.has(Key::Verbs, verb)) => Fit::Yes,
        (Some(true), None) => Fit::No,
        (None, _)
            if !is_word(verb) || !ran.operands().take_while(|it| *it != verb).any(is_word) =>
        {
            Fit::Yes
        }
        _ => Fit::Perhaps("A word before that one may be the subcommand."),
    };
    order.min(among(has_rest, is_cut))
}

fn among(found: bool, is_cut: bool) -> Fit {
    match (found, is_cut) {
        (true, _) => Fit::Yes,
        (false, true) => Fit::Perhaps("Its arguments were cut."),
        (false, false) => Fit::No,
    }
}

/// The files that a line of shell may hand to a shell: `. a`, `source a`, `sh < a` and `cat a | sh`.
fn sourced(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let words = text.split(|byte| b" \t\n;&()'\"".contains(byte)).filter(|it| !it.is_empty());
    let words: Vec<_> = words.collect();
    let is_shell = |at: usize| {
        words.get(at).is_some_and(|it| known(it).is_some_and(|it| it.bare.does(Trait::Script)))
    };
    let handed = |&at: &usize| {
        matches!(words[at - 1], b"." | b"source")
            || words[at - 1] == b"<" && at > 1 && is_shell(at - 2)
            || words.get(at + 1).is_some_and(|it| it == b"|") && is_shell(at + 2)
    };
    (1..words.len()).filter(handed).map(|at| words[at]).collect::<Vec<_>>().into_iter()
}
