//! Reading an exec: its variables, and the script that it hands to a shell.

use bstr::ByteSlice;

use crate::facts::Exec;

const SHELLS: &[&[u8]] = &[b"sh", b"bash", b"dash", b"ash", b"zsh", b"ksh", b"mksh", b"fish"];

pub fn basename(path: &[u8]) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or(path)
}

/// The value of one of [`super::LABELS`]. An empty one names nothing.
pub fn label<'a>(exec: &'a Exec, name: &str) -> Option<&'a str> {
    let (_, value) = exec.labels.iter().find(|label| label.0 == name)?;
    (!value.is_empty()).then_some(value)
}

pub fn has_variable(exec: &Exec, name: &str) -> bool {
    exec.variables.split_str("\0").any(|variable| variable == name.as_bytes())
}

/// The script of `sh -c SCRIPT` and the like.
pub fn script(exec: &Exec) -> Option<&[u8]> {
    let mut words = exec.argv.iter().map(|word| word.as_slice());
    let mut name = basename(words.next()?);
    if name == b"busybox" {
        name = words.next()?;
    }
    if !SHELLS.contains(&name) && !SHELLS.contains(&basename(&exec.program)) {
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

/// Whether the program is one with which agents build their sandboxes.
pub fn builds_sandbox(exec: &Exec) -> bool {
    basename(&exec.program) == b"bwrap"
        || exec.argv.first().is_some_and(|name| basename(name) == b"codex-linux-sandbox")
}

/// The first word of `text`, as a shell would unquote it. It is empty if the quotes do not close.
pub fn first_word(text: &[u8]) -> Vec<u8> {
    shlex::bytes::Shlex::new(text).next().unwrap_or_default()
}
