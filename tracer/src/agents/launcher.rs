//! Finding the agent in a command line.

use std::ffi::OsString;

use super::Adapter;

/// Programs that run the command that follows their own options.
const LAUNCHERS: &[&str] =
    &["env", "nice", "nohup", "setsid", "stdbuf", "time", "timeout", "node", "npx", "bunx", "pnpx"];

/// Package managers, with the verbs that make them launchers.
const MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun"];
const VERBS: &[&str] = &["exec", "dlx", "x"];

/// Launchers' options that take the next word as their value.
const VALUED: &[&str] =
    &["-u", "--unset", "-C", "--chdir", "-p", "--package", "--prefix", "-s", "--signal"];

/// Which word of `argv` is this agent. It must be what gets run, not an argument of something else.
pub fn find(adapter: &dyn Adapter, argv: &[OsString]) -> Option<usize> {
    let (program, package) = adapter.installed_as();
    let mut words = argv.iter().map(|word| word.to_string_lossy()).enumerate();
    while let Some((index, word)) = words.next() {
        let unversioned = word
            .rsplit_once('@')
            .filter(|(name, version)| !name.is_empty() && !version.contains('/'));
        let name = unversioned.map_or(&*word, |(name, _)| name);
        let base = name.rsplit('/').next().unwrap_or_default();
        let is_option = index > 0
            && (word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
                || word.contains('='));
        if VALUED.contains(&&*word) {
            words.next();
        } else if is_option || LAUNCHERS.contains(&base) {
            continue;
        } else if MANAGERS.contains(&base) {
            words.next().filter(|(_, verb)| VERBS.contains(&&**verb))?;
        } else {
            let in_package = word.contains(&format!("node_modules/{package}/"));
            return (base == program || name == package || in_package).then_some(index);
        }
    }
    None
}
