//! What must be known of an agent to read a recording of it.

pub trait Habits: Sync + std::fmt::Debug {
    /// As `--agent` and `hook` take it, and as recordings store it.
    fn name(&self) -> &'static str;

    /// The command inside `script`, if that is how this agent wraps the commands of its shell tool.
    fn unwrap(&self, _script: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// Globs for the files that the agent keeps for itself. One that starts with `./` is for the
    /// project, and the rest are for anywhere else.
    fn own_files(&self) -> &'static [&'static str];

    /// Globs for the temporary files through which the agent hears from a command's shell.
    fn plumbing(&self) -> &'static [&'static str] {
        &[]
    }

    /// Whether its wrapper runs the command in a subshell.
    fn uses_a_subshell(&self) -> bool {
        false
    }
}
