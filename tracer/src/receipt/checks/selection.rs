//! Which part of the work a command asks for, so that a run can stand for an earlier one.

use bstr::{BString, ByteSlice};

use crate::facts::command::is_among;
use crate::paths::{normalize, within};
use crate::receipt::programs::{Key, Program, Trait, Word};

/// Folders that are given to mean all that there is.
const WHOLE: &str = "test tests spec specs __tests__ src";

/// Options that only change what is printed are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    pub program: BString,
    pub(super) verb: BString,
    pub folder: BString,
    /// Files and names, as paths from the folder.
    pub(super) parts: Vec<BString>,
    pub(super) filters: Vec<BString>,
    /// The other options, any of which may add work.
    settings: Vec<BString>,
}

impl Selection {
    pub fn new(program: &Program, folder: &BString) -> Selection {
        let entry = program.entry;
        let verb = entry.and_then(|it| it.verbs.first()).copied().unwrap_or_default();
        let (program_name, folder) = (program.short_name().into(), folder.clone());
        let mut it =
            Selection { program: program_name, verb: verb.into(), folder, ..Selection::default() };
        let scripts = scripts(program);
        if program.does(Trait::Named) || !scripts.is_empty() {
            it.verb =
                if scripts.is_empty() { verb.into() } else { bstr::join(" ", &scripts).into() };
        }
        for word in program.words() {
            let is = |key| entry.is_some_and(|entry| word.is(entry, key));
            match word {
                Word::Operand(text) if scripts.contains(text) => {}
                Word::Operand(text) if entry.is_some_and(|it| it.has(Key::Whole, text)) => {}
                Word::Operand(text) => it.choose(text),
                Word::Option { value: Some(text), .. } if is(Key::Folder) => it.choose(text),
                Word::Option { .. } if is(Key::Quiet) => {}
                Word::Option { name, value } => {
                    let text = BString::from([name, &b"="[..], value.unwrap_or_default()].concat());
                    let narrows = is(Key::Selects) || is(Key::Narrows);
                    it.filters.extend(narrows.then(|| text.clone()));
                    it.settings.extend((!narrows || is(Key::Adds)).then_some(text));
                }
            }
        }
        [&mut it.parts, &mut it.filters, &mut it.settings].into_iter().for_each(|it| it.sort());
        it
    }

    fn choose(&mut self, text: &[u8]) {
        let path = normalize(&self.folder, &text.replace("::", "/"));
        if !within(&path, &self.folder).is_some_and(|it| it.is_empty() || is_among(it, WHOLE)) {
            self.parts.push(path);
        }
    }

    pub fn is_part(&self) -> bool {
        !self.parts.is_empty() || !self.filters.is_empty()
    }

    /// Whether all that `other` checks is checked here too. With `any_verb`, this is known to do
    /// the other's kind of work on the way.
    pub fn covers(&self, other: &Selection, any_verb: bool) -> bool {
        let has_part = |part: &BString| self.parts.iter().any(|it| within(part, it).is_some());
        (&self.program, &self.folder) == (&other.program, &other.folder)
            && (any_verb || self.verb == other.verb)
            && self.filters.iter().all(|it| other.filters.contains(it))
            && other.settings.iter().all(|it| self.settings.contains(it))
            && (self.parts.is_empty()
                || !other.parts.is_empty() && other.parts.iter().all(has_part))
    }

    /// The files and names that it chose, as absolute paths.
    pub fn parts(&self) -> &[BString] {
        &self.parts
    }
}

/// The names of the scripts that a script runner was given.
pub fn scripts<'a>(program: &Program<'a>) -> Vec<&'a [u8]> {
    let is_name = |it: &&[u8]| {
        !it.contains(&b'=')
            && *it != b"clean"
            && !program.entry.is_some_and(|entry| entry.has(Key::Whole, it))
    };
    match program.does(Trait::Tasks) {
        true => program.operands().filter(is_name).collect(),
        false => program.operands().take(usize::from(program.does(Trait::Task))).collect(),
    }
}
