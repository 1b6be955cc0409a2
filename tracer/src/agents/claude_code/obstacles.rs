//! What keeps Claude Code from running our plugin's hooks.

use std::path::{Path, PathBuf};

use crate::agents::obstacle::{Effect, Layer, Obstacle, Situation, decided, json};

/// With each of these, a daemon or another machine has the session.
const ELSEWHERE: &[&str] = &[
    "--bg",
    "--background",
    "--cloud",
    "--environment",
    "--desktop",
    "--tmux",
    "attach",
    "agents",
    "respawn",
];

/// `plugins` is the variable that names our plugin.
pub fn find(situation: &Situation, plugins: &str) -> Vec<Obstacle> {
    let mut found =
        Vec::from_iter(situation.flag(ELSEWHERE).map(|it| Effect::Elsewhere.by(format!("`{it}`"))));
    found.extend(
        situation.flag(&["--bare", "--safe-mode"]).map(|it| Effect::Off.by(format!("`{it}`"))),
    );
    let variables = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"].into_iter();
    found.extend(variables.filter(|it| situation.is_on(it)).map(|it| Effect::Off.by(it)));
    found.extend(situation.replaces(plugins));

    let folder = situation.folder("CLAUDE_CONFIG_DIR", ".claude");
    let mut layers = own(situation, folder.as_deref());
    let first_managed = layers.len();
    layers.extend(managed(situation, folder.as_deref()));
    let managed = &layers[first_managed..];
    for (layers, setting) in [(&layers[..], "disableAllHooks"), (managed, "allowManagedHooksOnly")]
    {
        found.extend(decided(layers, setting, true).map(|layer| layer.blame(setting)));
    }
    // Any one of them is enough, since to be wrong here would keep the agent from starting.
    let refusing = managed.iter().find(|layer| layer.settings["disableSideloadFlags"] == true);
    found.extend(
        refusing.map(|it| Obstacle { effect: Effect::Refused, ..it.blame("disableSideloadFlags") }),
    );
    let replacing = layers.iter().rfind(|layer| layer.settings["env"][plugins].is_string());
    found.extend(replacing.map(|layer| layer.blame(&format!("env.{plugins}"))));
    found
}

/// The user's settings, weakest first. Claude Code passes over a file that has comments.
fn own(situation: &Situation, folder: Option<&Path>) -> Vec<Layer> {
    let files = [
        ("user", folder.map(|folder| folder.join("settings.json"))),
        ("project", Some(situation.cwd.join(".claude/settings.json"))),
        ("local", Some(situation.cwd.join(".claude/settings.local.json"))),
        ("local", Some(situation.project().join(".claude/settings.local.json"))),
    ];
    let sources =
        situation.flag(&["--restricted"]).map(|_| "").or(situation.value(&["--setting-sources"]));
    let is_read = |source| sources.is_none_or(|all| all.split(',').any(|it| it.trim() == source));
    let files = files.into_iter().filter(|it| is_read(it.0)).filter_map(|it| it.1);
    let given = situation.value(&["--settings"]).and_then(|given| match json(given) {
        Some(settings) => {
            Some(Layer { place: "in `--settings`".into(), settings, by_administrator: false })
        }
        None => Layer::read(&situation.cwd.join(given), json),
    });
    files.filter_map(|file| Layer::read(&file, json)).chain(given).collect()
}

/// The administrator's: files, and last the copy of those that the organisation's server gave.
fn managed(situation: &Situation, folder: Option<&Path>) -> Vec<Layer> {
    let etc = situation.etc.join("claude-code");
    let entries = std::fs::read_dir(etc.join("managed-settings.d")).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it == "json"));
    files.sort();
    files.insert(0, etc.join("managed-settings.json"));
    files.extend(folder.map(|folder| folder.join("remote-settings.json")));
    files.iter().filter_map(|file| Some(Layer::read(file, json)?.managed())).collect()
}
