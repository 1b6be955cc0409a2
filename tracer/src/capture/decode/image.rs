//! The arguments and the environment of a new program, cut down to what may be stored.

use bstr::{BString, ByteSlice};

use crate::facts::command::LABELS;
use crate::facts::{Exec, Name, mark};
use crate::redact;

/// Agents put tens of kilobytes of wrapper before the command, so the end matters most.
const HEAD: usize = 4 << 10;
const TAIL: usize = 28 << 10;
const NAMES: usize = 32 << 10;

/// A shorter value would turn up in arguments by chance.
const SHORTEST_SECRET: usize = 8;

/// A program's strings as they arrive: the arguments, then the environment, each ended by a NUL.
#[derive(Default)]
pub struct Strings {
    bytes: Vec<u8>,
    /// Where in `bytes` a stretch of the arguments is left out, and how long that is.
    gap: Option<(usize, usize)>,
}

impl Strings {
    /// Adds the piece that lies at `offset` in the program's memory.
    pub fn add(&mut self, offset: usize, piece: &[u8]) {
        if offset == 0 {
            *self = Strings::default();
        }
        if self.gap.is_none() && offset > self.bytes.len() {
            self.gap = Some((self.bytes.len(), offset - self.bytes.len()));
        }
        self.bytes.extend_from_slice(piece);
    }

    /// How many bytes of the program's memory this stands for.
    pub fn extent(&self) -> usize {
        self.bytes.len() + self.gap.map_or(0, |(_, length)| length)
    }

    /// Which argument after the first is `word`.
    pub fn position(&self, word: &[u8]) -> Option<u32> {
        (0..).zip(self.bytes.split_str("\0")).skip(1).find(|it| it.1 == word).map(|it| it.0)
    }

    /// The first `arguments` bytes of the program's memory are its arguments.
    pub fn into_exec(
        self,
        arguments: usize,
        program: &[u8],
        cwd: Option<Name>,
        uid: u32,
        host: &[u8],
    ) -> Exec {
        let arguments = arguments
            .saturating_sub(self.gap.map_or(0, |(_, length)| length))
            .min(self.bytes.len());
        let (arguments, environment) = self.bytes.split_at(arguments);
        let (mut variables, mut labels, mut secrets) =
            (Vec::new(), Vec::<(String, String)>::new(), Vec::new());
        for (name, value) in
            environment.split_str("\0").filter_map(|entry| entry.split_once_str("="))
        {
            if variables.len() + name.len() < NAMES {
                variables.extend_from_slice(name);
                variables.push(0);
            }
            if let Some(label) = LABELS.iter().find(|label| label.as_bytes() == name) {
                // As with getenv, the first of a name counts.
                if labels.iter().all(|(known, _)| known != label) {
                    let mut value = value.to_str_lossy().into_owned();
                    mark::cut(&mut value, mark::NAME_LIMIT);
                    labels.push((label.to_string(), value));
                }
            } else if value.len() >= SHORTEST_SECRET
                && !value.starts_with(b"/")
                && redact::is_secret_name(name)
            {
                secrets.push(value);
            }
        }
        let (argv, argv_cut) = argv(
            arguments.strip_suffix(b"\0").unwrap_or(arguments),
            self.gap.map(|(at, _)| at),
            &secrets,
        );
        let program = redact::bytes(program).into_owned().into();
        Exec {
            program,
            argv,
            argv_cut,
            cwd,
            uid,
            host: host.into(),
            variables: variables.into(),
            labels,
            executable: None,
            script_at: None,
        }
    }
}

/// Redacts before it cuts, so that a cut cannot part a secret from what gives it away.
fn argv(arguments: &[u8], gap: Option<usize>, secrets: &[&[u8]]) -> (Vec<BString>, bool) {
    let clean = |run: &[u8]| {
        let run =
            secrets.iter().fold(run.to_vec(), |run, secret| run.replace(secret, redact::REDACTED));
        bstr::join("\0", redact::argv(&run.split_str("\0").collect::<Vec<_>>()))
    };
    let cut = |head: &[u8], tail: &[u8]| {
        [&head[..head.len().min(HEAD)], "…".as_bytes(), &tail[tail.len().saturating_sub(TAIL)..]]
            .concat()
    };
    let (joined, is_cut) = match gap.and_then(|at| arguments.split_at_checked(at)) {
        Some((head, tail)) => (cut(&clean(head), &clean(tail)), true),
        None => match clean(arguments) {
            long if long.len() > HEAD + TAIL => (cut(&long, &long), true),
            whole => (whole, false),
        },
    };
    (joined.split_str("\0").map(BString::from).collect(), is_cut)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exec(pieces: &[(usize, &[u8])], arguments: usize) -> Exec {
        let mut strings = Strings::default();
        pieces.iter().for_each(|(offset, piece)| strings.add(*offset, piece));
        strings.into_exec(arguments, b"/bin/x", None, 0, b"box")
    }

    #[test]
    fn only_names_and_labels_are_kept_of_the_environment() {
        let exec = exec(&[(0, b"x\0\0-H x:opensesame\0MY_TOKEN=opensesame\0TURNTRACE_CALL=c1\0TURNTRACE_CALL=c2\0")], 19);
        assert_eq!(exec.argv, ["x", "", "-H x:[redacted]"]);
        assert_eq!(exec.variables, "MY_TOKEN\0TURNTRACE_CALL\0TURNTRACE_CALL\0");
        assert_eq!(exec.labels, [("TURNTRACE_CALL".into(), "c1".into())]);
    }

    #[test]
    fn long_arguments_keep_their_head_and_tail() {
        let exec = exec(&[(0, b"sh\0-c\0start"), (1000, b"end\0A=1\0")], 1004);
        assert_eq!(
            (exec.argv, exec.argv_cut),
            (vec!["sh".into(), "-c".into(), "start…end".into()], true)
        );
        assert_eq!(exec.variables, "A\0");
    }
}
