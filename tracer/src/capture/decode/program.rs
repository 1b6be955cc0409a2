//! What is noted about the program that a process runs, from its exec to the next or to its exit.

use bstr::BString;
use turntrace_ebpf::record::{SCANNED_ARGUMENTS, WATCHED_ARGUMENTS};

use crate::facts::Time;
use crate::paths::normalize;

#[derive(Default)]
pub struct Program {
    arguments: Vec<Argument>,
    pub output_closed: bool,
}

/// One that may name a file.
struct Argument {
    index: u32,
    path: BString,
    /// When the program first failed to find it.
    missed: Option<Time>,
}

impl Program {
    /// `folder` is the working folder, as the process sees it.
    pub fn new(argv: &[BString], folder: Option<&BString>) -> Program {
        let words = (0..).zip(argv).take(SCANNED_ARGUMENTS).skip(1);
        let words = words.filter(|(_, word)| !word.starts_with(b"-")).take(WATCHED_ARGUMENTS);
        let argument = |(index, word): (u32, &BString)| {
            let is_path = (1..libc::PATH_MAX as usize).contains(&word.len());
            Some(Argument {
                index,
                path: normalize(folder.filter(|_| is_path)?, word),
                missed: None,
            })
        };
        Program { arguments: words.filter_map(argument).collect(), output_closed: false }
    }

    /// The program looked for `path`, and it was not there.
    pub fn miss(&mut self, path: &[u8], time: Time) {
        for argument in self.arguments.iter_mut().filter(|it| it.path == path) {
            argument.missed.get_or_insert(time);
        }
    }

    /// The indices of the arguments that it did not find, and when.
    pub fn missed(&self) -> impl Iterator<Item = (u32, Time)> {
        self.arguments.iter().filter_map(|it| Some((it.index, it.missed?)))
    }
}
