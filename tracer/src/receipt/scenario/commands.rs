//! Trees of commands, written on one line.

use super::Scenario;
use crate::facts::{ExitStatus, Operation};

impl Scenario {
    /// Runs commands such as `make =2 { cc a.c =1 } ls =0`. Each ends in its status or `=kill`, and
    /// braces hold what it starts.
    pub fn commands(&mut self, text: &str) -> &mut Scenario {
        let (mut words, mut argv, mut open) = (text.split_whitespace().peekable(), vec![], vec![]);
        while let Some(word) = words.next() {
            if let Some(status) = word.strip_prefix('=') {
                self.start(&std::mem::take(&mut argv), &[]);
                open.push(status.parse().map_or(ExitStatus::Signal(9), ExitStatus::Code));
                if words.next_if_eq(&"{").is_some() {
                    continue;
                }
            } else if word != "}" {
                argv.push(word);
                continue;
            }
            self.emit(Operation::Exit(open.pop().unwrap())).running.pop();
        }
        self
    }
}
