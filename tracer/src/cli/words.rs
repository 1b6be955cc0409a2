//! The command line before it is parsed: which word is the verb, and what an agent's name stands for.

use std::ffi::OsString;

use crate::agents::ADAPTERS;
use crate::error::nearest;

fn agents() -> impl Iterator<Item = &'static str> {
    ADAPTERS.iter().map(|adapter| adapter.installed_as().0)
}

/// Our arguments, with `run --` before an agent's command, and the verb among them.
pub fn read() -> (Vec<OsString>, Option<String>) {
    let (mut words, mut at) = (std::env::args_os().collect::<Vec<_>>(), 1);
    while let Some(flag) = words.get(at).filter(|word| word.as_encoded_bytes().starts_with(b"-")) {
        at += if flag == "--store" { 2 } else { 1 };
    }
    if words.get(at).is_some_and(|word| agents().any(|agent| word == agent)) {
        words.splice(at..at, ["run".into(), "--".into()]);
    }
    let verb = words.get(at).map(|verb| verb.to_string_lossy().into());
    (words, verb)
}

/// What to do about a word that is no verb of `command`.
pub fn advice(word: &str, command: &clap::Command) -> String {
    let verbs = || command.get_subcommands().filter(|verb| !verb.is_hide_set());
    let names = verbs().flat_map(|verb| verb.get_visible_aliases().chain([verb.get_name()]));
    let names: Vec<_> = names.chain(agents().map(|agent| -> &str { agent })).collect();
    let begun = names.iter().copied().find(|name| word.len() > 1 && name.starts_with(word));
    match nearest(word, names.iter().copied()).or(begun) {
        Some(meant) => format!("Did you mean `turntrace {meant}`?"),
        None => format!(
            "To record that command: `turntrace run -- {word}`. `turntrace --help` lists the verbs."
        ),
    }
}
