//! What must be known of an agent to read a recording of it.

use bstr::{BString, ByteSlice};

use super::command::{basename, launched, unversioned};

pub trait Habits: Sync + std::fmt::Debug {
    /// As `--agent` and `hook` take it, and as recordings store it.
    fn name(&self) -> &'static str;

    /// The agent's command, and its package on npm.
    fn installed_as(&self) -> (&'static str, &'static str);

    /// Which word of `argv` is this agent. It must be what gets run, not an argument of something else.
    fn place_in(&self, argv: &[BString]) -> Option<usize> {
        let (program, package) = self.installed_as();
        launched(argv, "").filter(|&index| {
            let name = unversioned(&argv[index]);
            basename(name) == program.as_bytes()
                || name == package.as_bytes()
                || argv[index].contains_str(format!("node_modules/{package}/"))
        })
    }

    /// The command inside `script`, if that is how this agent wraps the commands of its shell tool.
    fn unwrap(&self, _script: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// Globs for the files that the agent keeps for itself. One that starts with `./` is for the
    /// project, and the rest are for anywhere else.
    fn own_files(&self) -> &'static [&'static str];

    /// Globs for those among them that decide what it does: settings, hooks and instructions.
    fn settings(&self) -> &'static [&'static str];

    /// Globs for the settings that it saves all the time, because they also hold its state.
    fn state(&self) -> &'static [&'static str] {
        &[]
    }

    /// Globs for the files in which its sandbox keeps track of itself.
    fn sandbox_files(&self) -> &'static [&'static str] {
        &[]
    }

    /// Globs for the files that it opens as a command's standard output.
    fn outputs(&self) -> &'static [&'static str] {
        &[]
    }

    /// Globs for the temporary files that its wrapper writes to tell it of a command's shell.
    fn plumbing(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether every tool that was allowed to run gives a result, also when it fails.
    fn reports_failures(&self) -> bool {
        false
    }

    /// Whether its wrapper runs the command in a subshell.
    fn uses_a_subshell(&self) -> bool {
        false
    }
}
