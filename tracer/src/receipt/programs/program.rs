//! What an exec really ran: the kernel's program, and each script or module that this runs in turn.

use bstr::{BString, ByteSlice};

use super::arguments::{self, Word};
use super::table::{Entry, Key, Known, Trait, known, packaged_name, plain_name};
use crate::facts::Exec;
use crate::facts::command::basename;

/// More scripts than this, each run by the last, are not followed.
const DEEPEST: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The kernel started it: by this name, through a link, or as a script's interpreter.
    Started,
    /// The program before it was told to run it. It need not have been there.
    Script,
    Module,
}

#[derive(Clone, Debug)]
pub struct Program<'a> {
    /// As it was given: a path from the command's folder, or a name.
    pub name: &'a [u8],
    pub arguments: &'a [BString],
    pub role: Role,
    pub known: Option<&'static Known>,
    /// What the table says of it with these arguments.
    pub entry: Option<&'static Entry>,
    /// Its arguments, less the subcommand that chose the entry. Each has the number of arguments
    /// up to its end.
    words: Vec<(Word<'a>, usize)>,
}

impl<'a> Program<'a> {
    pub fn new(name: &'a [u8], arguments: &'a [BString]) -> Program<'a> {
        // `./test` and `./install` are a project's own, whatever the system has of that name.
        let is_own = |it: &&Known| {
            let is_tool = it.others.is_empty() && it.bare.does(Trait::Plain);
            is_tool && name.contains(&b'/') && name[0] != b'/'
        };
        Program::known_as(name, arguments, known(name).filter(|it| !is_own(it)))
    }

    fn known_as(name: &'a [u8], arguments: &'a [BString], known: Option<&'static Known>) -> Self {
        let mut program =
            Program { name, arguments, role: Role::Started, known, entry: None, words: Vec::new() };
        let Some(known) = known else {
            return Program { words: arguments::read(&Entry::default(), arguments), ..program };
        };
        program.words = arguments::read(&known.bare, arguments);
        let chosen = known.others.iter().find_map(|it| Some((it, program.choose(it)?)));
        program.entry = Some(chosen.as_ref().map_or(&known.bare, |it| it.0));
        if let Some((entry, verbs)) = chosen {
            program.words = arguments::read(entry, arguments);
            program.words.retain(|(word, end)| word.operand().is_none() || !verbs.contains(end));
        }
        program
    }

    /// Where the entry's subcommand is, if the entry fits.
    fn choose(&self, entry: &Entry) -> Option<Vec<usize>> {
        let operands = || self.words.iter().filter_map(|(it, end)| Some((it.operand()?, *end)));
        let places = match (&entry.verbs[..], entry.does(Trait::Goals)) {
            ([], _) => Vec::new(),
            (verbs, true) => {
                // Gradle's `:app:test` is the task `test` of one project, which stays an operand.
                let is_verb = |goal: &[u8]| verbs.iter().any(|it| it.as_bytes() == goal);
                let task = |goal: &'a [u8]| goal.rsplit_str(":").next().filter(|_| goal[0] == b':');
                let (goal, end) = operands()
                    .filter(|it| !it.0.is_empty())
                    .find(|it| is_verb(it.0) || task(it.0).is_some_and(is_verb))?;
                Vec::from_iter(is_verb(goal).then_some(end))
            }
            (verbs, false) => verbs.iter().find_map(|verb| {
                let mut operands = operands();
                let next =
                    |part: &str| Some(operands.next().filter(|it| it.0 == part.as_bytes())?.1);
                verb.split('/').map(next).collect::<Option<Vec<_>>>()
            })?,
        };
        // What follows a script's name is the script's.
        let runs_scripts = self.known.is_some_and(|it| it.bare.does(Trait::Script));
        let own = self.words.iter().map(|it| &it.0);
        let mut own =
            own.take_while(|it| !runs_scripts || !places.is_empty() || it.operand().is_none());
        let holds =
            entry.words(Key::When).next().is_none() || own.any(|it| it.is(entry, Key::When));
        holds.then_some(places)
    }

    /// Its name without a folder or a version.
    pub fn short_name(&self) -> &'a [u8] {
        if self.known.is_some() {
            plain_name(packaged_name(self.name))
        } else {
            basename(self.name)
        }
    }

    pub fn does(&self, wanted: Trait) -> bool {
        self.entry.is_some_and(|it| it.does(wanted))
    }

    pub fn words(&self) -> impl Iterator<Item = &Word<'a>> {
        self.words.iter().map(|it| &it.0)
    }

    pub fn operands(&self) -> impl Iterator<Item = &'a [u8]> {
        self.words().filter_map(Word::operand)
    }

    /// Whether it has one of the options that its entry lists under `key`.
    pub fn has(&self, key: Key) -> bool {
        self.entry.is_some_and(|entry| self.words().any(|it| it.is(entry, key)))
    }

    /// The value of the first of these options, which is empty if it has none.
    pub fn option(&self, names: &[&str]) -> Option<&'a [u8]> {
        self.words().find_map(|word| match word {
            Word::Option { name, value } if names.iter().any(|it| name == it) => {
                Some(value.unwrap_or_default())
            }
            _ => None,
        })
    }

    /// The operands that may be its subcommand. There are several if the first ones may be the
    /// values of options that the table does not know.
    pub fn subcommands(&self) -> Vec<&'a [u8]> {
        let unknown = Entry::default();
        let bare = self.known.map_or(&unknown, |it| &it.bare);
        let (mut found, mut may_be_value) = (Vec::new(), false);
        for (word, _) in arguments::read(bare, self.arguments) {
            if let Word::Operand(operand) = word {
                found.push(operand);
                if !may_be_value || bare.has(Key::Verbs, operand) {
                    break;
                }
            }
            may_be_value = matches!(&word, Word::Option { name, value: None } if name[0] == b'-')
                && !word.is(bare, Key::Flags)
                && !word.is(bare, Key::Quiet);
        }
        found
    }

    /// The script, module or applet that it was told to run.
    pub fn inner(&self) -> Option<Program<'a>> {
        let entry = self.entry.filter(|it| it.does(Trait::Script) || it.does(Trait::Applet))?;
        for (word, end) in &self.words {
            let (name, role) = match word {
                _ if word.is(entry, Key::Inline) || word.is(entry, Key::Idle) => return None,
                Word::Option { value, .. } if word.is(entry, Key::Module) => {
                    ((*value)?, Role::Module)
                }
                Word::Option { .. } => continue,
                Word::Operand(b"-") => return None,
                // `bun dev` names a script of the package, and `bun dev.ts` a file.
                Word::Operand(name)
                    if entry.does(Trait::Subcommands)
                        && !entry.does(Trait::Applet)
                        && name.find_byteset(b"./").is_none() =>
                {
                    return None;
                }
                Word::Operand(name) => (*name, Role::Script),
            };
            let arguments = &self.arguments[*end..];
            let program = match role {
                Role::Module if name == b"build" => {
                    Program::known_as(name, arguments, known(b"pyproject-build"))
                }
                _ => Program::new(name, arguments),
            };
            return Some(Program { role, ..program });
        }
        None
    }

    /// It, and what it runs in its own process, outermost first.
    pub fn chain(self) -> impl Iterator<Item = Program<'a>> {
        std::iter::successors(Some(self), Program::inner).take(DEEPEST)
    }
}

/// Whether the kernel was given a descriptor, or another path that does not name the program.
pub fn is_nameless(path: &[u8]) -> bool {
    let is_descriptor = basename(path).iter().all(u8::is_ascii_digit);
    path.starts_with(b"/dev/fd/") && is_descriptor
        || path.starts_with(b"/proc/") && (is_descriptor || path.ends_with(b"/exe"))
}

/// Claude Code's shell runs Claude Code itself under these names for `grep`, `find` and `rg`.
fn is_built_into_claude_code(executable: &[u8], name: &[u8]) -> bool {
    matches!(name, b"ugrep" | b"bfs" | b"rg") && executable.contains_str("claude")
}

/// All that the exec ran, outermost first. The last is the one that does the work.
pub fn programs(exec: &Exec) -> Vec<Program<'_>> {
    let executable = exec.executable.as_ref().map(|it| it.as_slice());
    let (argv, asked) = (&exec.argv, exec.program.as_slice());
    let after = |index: usize| argv.get(index + 1..).unwrap_or_default();
    let mut programs = Vec::from_iter(executable.map(|it| Program::new(it, after(0))));
    let loaded = programs.first().and_then(|it| it.known);

    // The kernel puts the interpreter of each `#!` line, and its one argument, before a script.
    // Format 1 does not say that it did.
    let is_rewritten = argv.first().is_some_and(|it| it.contains(&b'/') && *it != asked);
    let guess =
        || argv.iter().position(|it| *it == asked).filter(|_| is_rewritten && executable.is_none());
    let script = exec.script_at.map(|it| it as usize).filter(|it| *it < argv.len()).or_else(guess);
    let last = if let Some(script) = script {
        let interpreters = (0..script).filter(|&it| it == 0 || argv[it].starts_with(b"/"));
        programs.extend(interpreters.map(|it| Program::new(&argv[it], after(it))));
        Program::new(asked, after(script))
    } else if let Some(applet) = argv.first()
        && (loaded.or_else(|| known(asked)).is_some_and(|it| it.bare.does(Trait::Multicall))
            || is_built_into_claude_code(executable.unwrap_or(asked), applet))
    {
        programs.extend(executable.is_none().then(|| Program::new(asked, after(0))));
        Program::new(applet.strip_prefix(b"-").unwrap_or(applet), after(0))
    } else {
        let named = Program::new(asked, after(0));
        // A link of another name leads to a program that reads its arguments as always.
        let read_as = loaded.filter(|it| named.known.is_none() && !it.bare.does(Trait::Plain));
        read_as.map_or(named, |it| Program::known_as(asked, after(0), Some(it)))
    };
    programs.extend(last.chain());
    programs
}
