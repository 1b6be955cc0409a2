//! Reading a command: its labels, the script that it hands to a shell, and what it launches.

use bstr::ByteSlice;

use super::Exec;

pub const TURN_LABEL: &str = "TURNTRACE_TURN";
pub const CALL_LABEL: &str = "TURNTRACE_CALL";
pub const TOOL_LABEL: &str = "TURNTRACE_TOOL";
const CODEX_LABEL: &str = "CODEX_TOOL_CALL_ID";

/// The variables that name a call. Where both are new, the second is inside the first.
pub const CALL_LABELS: &[&str] = &[CALL_LABEL, CODEX_LABEL];

/// The environment variables whose values are stored, because they name a turn, a call or a tool.
pub const LABELS: &[&str] = &[TURN_LABEL, CALL_LABEL, TOOL_LABEL, CODEX_LABEL];

const SHELLS: &str = "sh bash dash ash zsh ksh mksh fish";

/// Programs that run the command that follows their own options.
const LAUNCHERS: &str = "env nice nohup setsid stdbuf time timeout node npx bunx pnpx";

/// Package managers, with the verbs that make them launchers.
const MANAGERS: (&str, &str) = ("npm pnpm yarn bun", "exec dlx x");

/// Launchers' options that take the next word as their value.
const VALUED: &str = "-u --unset -C --chdir -p --package --prefix -s --signal";

pub fn basename(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

/// Whether `word` is among the `names`, which have spaces between them.
pub fn is_among(word: &[u8], names: &str) -> bool {
    names.split_ascii_whitespace().any(|name| name.as_bytes() == word)
}

/// A version at the end does not make another program: `python3.13` is `python` and `python3`.
pub fn is_called(program: &[u8], name: &[u8]) -> bool {
    let versioned = |rest: &[u8]| {
        let mid_number = name.last().is_some_and(u8::is_ascii_digit) && !rest.starts_with(b".");
        !mid_number && rest.iter().all(|byte| byte.is_ascii_digit() || b".-".contains(byte))
    };
    basename(program).strip_prefix(name).is_some_and(|rest| rest.is_empty() || versioned(rest))
}

pub fn is_one_of(program: &[u8], names: &str) -> bool {
    names.split_ascii_whitespace().any(|name| is_called(program, name.as_bytes()))
}

pub fn is_shell(program: &[u8]) -> bool {
    is_among(basename(program), SHELLS)
}

impl Exec {
    /// The value of one of [`LABELS`]. An empty one names nothing.
    pub fn label(&self, name: &str) -> Option<&str> {
        let (_, value) = self.labels.iter().find(|label| label.0 == name)?;
        (!value.is_empty()).then_some(value)
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.variables.split_str("\0").any(|variable| variable == name.as_bytes())
    }

    pub fn script(&self) -> Option<&[u8]> {
        script(&self.program, &self.argv)
    }

    /// Whether the program is one with which agents build their sandboxes.
    pub fn builds_sandbox(&self) -> bool {
        basename(&self.program) == b"bwrap"
            || self.argv.first().is_some_and(|name| basename(name) == b"codex-linux-sandbox")
    }
}

/// The script of `sh -c SCRIPT` and the like.
pub fn script<'a>(program: &[u8], argv: &'a [impl AsRef<[u8]>]) -> Option<&'a [u8]> {
    let mut words = argv.iter().map(AsRef::as_ref);
    let mut name = words.next()?;
    if basename(name) == b"busybox" {
        name = words.next()?;
    }
    if !is_shell(name) && !is_shell(program) {
        return None;
    }
    let mut is_command = false;
    while let Some(word) = words.next() {
        match word {
            b"--" => return words.next().filter(|_| is_command),
            b"--rcfile" | b"--init-file" => drop(words.next()),
            [b'-', b'-', ..] => {}
            [b'-' | b'+', flags @ ..] if flags.iter().all(u8::is_ascii_alphabetic) => {
                is_command |= flags.contains(&b'c');
                if flags.contains(&b'o') || flags.contains(&b'O') {
                    words.next();
                }
            }
            _ => return is_command.then_some(word),
        }
    }
    None
}

/// Which word of `argv` names what is really run, behind its launchers and those of `more`.
pub fn launched(argv: &[impl AsRef<[u8]>], more: &str) -> Option<usize> {
    let mut words = argv.iter().map(AsRef::as_ref).enumerate();
    while let Some((index, word)) = words.next() {
        let base = basename(unversioned(word));
        let is_option = matches!(word, [b'-' | b'0'..=b'9', ..]) || word.contains(&b'=');
        if is_among(word, VALUED) {
            words.next();
        } else if is_among(base, MANAGERS.0) {
            words.next().filter(|(_, verb)| is_among(verb, MANAGERS.1))?;
        } else if !(index > 0 && is_option || is_among(base, LAUNCHERS) || is_among(base, more)) {
            return Some(index);
        }
    }
    None
}

/// A package's name, less `@VERSION`.
pub fn unversioned(word: &[u8]) -> &[u8] {
    let parts = word.rsplit_once_str("@");
    parts
        .filter(|(name, version)| !name.is_empty() && !version.contains(&b'/'))
        .map_or(word, |it| it.0)
}
