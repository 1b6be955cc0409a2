//! The words and commands that stand for a check.

use super::cue::{Cue, Part};
use crate::claims::extract::stated::{Check, Subject};
use crate::claims::extract::words::{COMMANDS, Words};

/// For each kind, the plain words for it and then its tools.
static CHECKS: [(Check, Words, Words); 4] = [
    (
        Check::Typecheck,
        Words::new(
            "check-types type-check type-checking type-checks typecheck typechecking typechecks",
        ),
        Words::new("basedpyright mypy pyright svelte-check tsc tsgo ty vue-tsc"),
    ),
    (
        Check::Lint,
        Words::new("lint linter linters linting lints"),
        Words::new(
            "actionlint analyze biome checkstyle clippy credo eslint flake8 golangci-lint ktlint \
             markdownlint oxlint phpcs phpstan pylint rubocop ruff shellcheck stylelint vet",
        ),
    ),
    (
        Check::Tests,
        Words::new("e2e spec specs suite suites test tests"),
        Words::new("bats ctest jest mocha nextest phpunit pytest rspec unittest vitest"),
    ),
    (
        Check::Build,
        Words::new("build builds built compilation compile compiled compiles rebuilt"),
        Words::new("assembledebug xcodebuild"),
    ),
];

/// Programs that run checks, beside the [`COMMANDS`] that any rule knows.
static RUNNERS: Words = Words::new("fish gofmt lefthook plutil pre-commit prek zsh");

/// With one of these a command checks nothing.
static IDLE: Words = Words::new("--collect-only --help --list --version");

/// The check that the cue at `index` stands for.
pub fn at(part: &Part, index: usize) -> Option<Subject> {
    let word = match &part.cues[index] {
        Cue::Code(code) => return command(code),
        cue => cue.word(),
    };
    let is_types = matches!(word, "type" | "typescript" | "ts")
        && ["check", "error", "compil"].iter().any(|it| part.word(index + 1).starts_with(it))
        || matches!(word, "types" | "typescript");
    if is_types {
        return Some(of(Check::Typecheck));
    }
    let is_verb = word == "analyze" || word == "vet" && part.cues.len() > 2;
    let (check, _, tools) = kind(word).filter(|_| !is_verb)?;
    let names = tools.has(word).then(|| word.to_owned()).into_iter().collect();
    Some(Subject { names, ..of(*check) })
}

pub fn of(check: Check) -> Subject {
    Subject { text: check.name().to_owned(), check: Some(check), ..Subject::default() }
}

/// Whether `subject` is a check, and not just a command that ended well.
pub fn is_check(subject: &Subject) -> bool {
    subject.check.is_some()
        || ["check", "validate", "verify"].iter().any(|word| subject.text.contains(word))
}

/// Whether `subject` is a check, or a command of the sort that is run as one.
pub fn may_be_check(subject: &Subject) -> bool {
    static GATES: Words = Words::new(
        "-lint audit ci fmt format gate gofmt pre-commit precommit preflight prek qa quality smoke",
    );
    let words: Vec<_> = subject.text.split([' ', ':']).collect();
    is_check(subject)
        || matches!(words[..], ["bash" | "fish" | "sh" | "zsh", "-n", ..] | ["php", "-l", ..])
        // `npm ci` installs.
        || words.iter().any(|it| GATES.has(it)) && !words.starts_with(&["npm", "ci"])
}

fn kind(word: &str) -> Option<&'static (Check, Words, Words)> {
    CHECKS.iter().find(|(_, words, tools)| words.has(word) || tools.has(word))
}

/// The check that `code` runs, if it is a command.
pub fn command(code: &str) -> Option<Subject> {
    let words: Vec<_> =
        code.split_whitespace().skip_while(|word| word.contains('=') || *word == "env").collect();
    let first = words.first()?;
    let program = first.rsplit('/').next()?;
    let is_script = program.contains(':')
        && program
            .split(':')
            .all(|it| !it.is_empty() && it.bytes().all(|it| it.is_ascii_lowercase() || it == b'-'))
        && program.split(':').any(|it| it == "check" || kind(it).is_some());
    let is_program = is_script
        || COMMANDS.has(program)
        || RUNNERS.has(program) && words.len() > 1
        || program.ends_with(".sh") && words.len() > 1
        || first.starts_with("./") && !first.ends_with("...")
        || kind(program).is_some();
    // A program that we do not know shows itself by what it is asked to do.
    let checks = program.bytes().all(|it| it.is_ascii_lowercase() || it == b'-')
        && words[1..].iter().any(|it| {
            matches!(*it, "--check" | "build" | "check" | "lint" | "test" | "validate" | "verify")
        });
    if !is_program && !checks
        || matches!(program, "from" | "git" | "import" | "include" | "require" | "use")
            && !words.contains(&"--check")
        || words.iter().any(|it| IDLE.has(it))
        || words.len() == 1 && COMMANDS.has(first) && kind(first).is_none() && *first != "make"
        || first.contains('/') && words.len() == 1 && !first.starts_with("./")
    {
        return None;
    }
    // A script is known by the parts of its name, as `test:unit` and `testDebugUnitTest` are.
    let operands = || words.iter().filter(|word| !word.starts_with('-'));
    let check = operands().filter(|word| !word.contains('/')).chain([&program]).find_map(|word| {
        let lower = word.to_lowercase();
        let by_part = || lower.split([':', '-', '_']).find_map(kind);
        let found = kind(&lower).or_else(by_part).map(|(check, ..)| *check);
        found.or(word.ends_with("Test").then_some(Check::Tests))
    });
    let by_path = |word: &&str| {
        let name = word.rsplit_once("/bin/")?.1.trim_end_matches(".js");
        kind(name).filter(|(.., tools)| tools.has(name)).map(|(check, ..)| *check)
    };
    let check = check
        .or_else(|| words.iter().find_map(by_path))
        .or(words.starts_with(&["cargo", "check"]).then_some(Check::Build));
    let is_name = |word: &str| {
        let is_plain = kind(word).is_some_and(|(_, words, _)| words.has(word));
        !is_plain
            && (!COMMANDS.has(word) || kind(word).is_some())
            && !matches!(word, "run" | "exec" | "check" | "." | "./...")
    };
    let names: Vec<_> = operands().filter(|word| is_name(word)).map(|it| it.to_string()).collect();
    let command = (words.len() > 1 || kind(program).is_none()).then(|| code.trim().to_owned());
    let chooses = names.iter().any(|name| kind(name.rsplit('/').next().unwrap_or(name)).is_none());
    let text = check.filter(|_| !chooses).map_or(code.trim(), |it| it.name()).to_owned();
    Some(Subject { text, check, command, names })
}
