//! What a script's name says of it.

use bstr::ByteSlice;

use super::check::Kind;
use super::selection::scripts;
use crate::facts::command::{basename, is_among};
use crate::receipt::programs::{Key, Program, Trait};

const KINDS: [(Kind, &str); 4] = [
    (
        Kind::Typecheck,
        "typecheck typechecks type-check check-types check-type types-check typing tsc mypy pyright",
    ),
    (Kind::Lint, "lint linter eslint clippy ruff flake8 vet fmt-check format-check check-format"),
    (Kind::Tests, "test tests spec specs pytest jest vitest unittest unittests"),
    (Kind::Build, "build compile"),
];

/// Words that may follow, and leave it all of that kind or a part of it. After any other, as in
/// `test-db-up` or `build:docs`, the name says nothing.
const WHOLE: &str =
    "all ci run once check coverage cov verbose quiet fix prod production release dev debug";
const PART: &str =
    "unit e2e integration smoke fast quick slow browser node client server frontend backend api ui";

/// The kind of a script, and whether it is only a part of that.
pub fn script(name: &[u8]) -> Option<(Kind, bool)> {
    let name = name.to_ascii_lowercase().replace(":", "-").replace("_", "-");
    let name = name.strip_prefix(b"run-").unwrap_or(&name);
    let of = |name: &[u8]| KINDS.iter().find(|it| is_among(name, it.1)).map(|it| it.0);
    if let Some(kind) = of(name) {
        return Some((kind, false));
    }
    let (first, rest) = name.split_once_str("-")?;
    match (of(first), of(rest)) {
        (Some(_), _) if rest == b"types" => Some((Kind::Typecheck, false)),
        (Some(Kind::Tests | Kind::Lint), Some(kind @ (Kind::Lint | Kind::Typecheck))) => {
            Some((kind, false))
        }
        (None, Some(Kind::Tests)) if is_among(first, PART) => Some((Kind::Tests, true)),
        (Some(kind), _)
            if rest.split_str("-").all(|it| is_among(it, WHOLE) || is_among(it, PART)) =>
        {
            Some((kind, rest.split_str("-").any(|it| is_among(it, PART))))
        }
        _ => None,
    }
}

/// Whether a file is named as a script that runs tests would be.
pub fn suggests_tests(path: &[u8]) -> bool {
    let name = basename(path).to_ascii_lowercase();
    let mut words = name.split(|byte| !byte.is_ascii_alphabetic());
    words.any(|word| is_among(word, "test tests spec runtests"))
}

/// The kind of a script runner's work by its name, and whether it is only a part of that.
pub fn runner(program: &Program) -> Option<(Kind, bool)> {
    let default = || Kind::listed(program.entry, Key::Default).next().map(|it| (it, false));
    match scripts(program)[..] {
        [] if program.operands().any(|it| it == b"clean") && !program.does(Trait::Named) => None,
        [] | [b"all"] => default(),
        [name] => script(name),
        _ => None,
    }
}

/// The kind of check that a command would be, as far as its words tell.
pub fn kind_of(program: &Program) -> Option<Kind> {
    Kind::listed(program.entry, Key::Is).next().or_else(|| Some(runner(program)?.0))
}
