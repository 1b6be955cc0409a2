//! What keeps Codex from running our hooks.

use std::path::Path;

use serde_json::Value;

use crate::agents::obstacle::{Effect, Layer, Obstacle, Situation, decided};

const SETTING: &[&str] = &["-c", "--config"];

pub fn find(situation: &Situation) -> Vec<Obstacle> {
    let elsewhere = situation.flag(&["--remote", "--cloud", "agents", "queue"]);
    let mut found = Vec::from_iter(elsewhere.map(|it| Effect::Elsewhere.by(format!("`{it}`"))));
    // Ours go just before the user's last.
    if situation
        .value(SETTING)
        .is_some_and(|it| it.starts_with("hooks.") || it.starts_with("hooks="))
    {
        found.push(Effect::Off.by("`-c hooks`, which replaces some of them"));
    }
    let etc = situation.etc.join("codex");
    let mut layers = Vec::from_iter(read(&etc.join("config.toml")).map(Layer::managed));
    layers.extend(files(situation));
    layers.extend(flags(situation));
    layers.extend(read(&etc.join("managed_config.toml")).map(Layer::managed));
    let required = Vec::from_iter(read(&etc.join("requirements.toml")).map(Layer::managed));
    let only = "allow_managed_hooks_only";
    found.extend(decided(&required, only, true).map(|layer| layer.blame(only)));
    layers.extend(required);
    // The second is its old name.
    for feature in ["features.hooks", "features.codex_hooks"] {
        found.extend(decided(&layers, feature, false).map(|layer| layer.blame(feature)));
    }
    found
}

fn parse(text: &str) -> Option<Value> {
    toml::from_str(text).ok()
}

fn read(path: &Path) -> Option<Layer> {
    Layer::read(path, parse)
}

/// The user's settings, a profile, and those of a project that the user trusts.
fn files(situation: &Situation) -> Vec<Layer> {
    let Some(folder) = situation.folder("CODEX_HOME", ".codex") else { return Vec::new() };
    let is_read = situation.flag(&["--ignore-user-config"]).is_none();
    let mut layers = Vec::from_iter(read(&folder.join("config.toml")).filter(|_| is_read));
    let profile = situation.value(&["-p", "--profile"]);
    layers.extend(profile.and_then(|name| read(&folder.join(format!("{name}.config.toml")))));

    let project = situation.project();
    let trusts = |layer: &Layer| {
        layer.settings["projects"][&*project.to_string_lossy()]["trust_level"] == "trusted"
    };
    if layers.iter().any(trusts) || situation.flag(&["--trust"]).is_some() {
        let inside: Vec<_> =
            situation.cwd.ancestors().filter(|it| it.starts_with(project)).collect();
        layers.extend(inside.iter().rev().filter_map(|it| read(&it.join(".codex/config.toml"))));
    }
    layers
}

/// In the order in which Codex applies them.
fn flags(situation: &Situation) -> Vec<Layer> {
    let mut layers = Vec::new();
    for (names, state) in
        [(SETTING, None), (&["--enable"], Some(true)), (&["--disable"], Some(false))]
    {
        for value in situation.values(names) {
            let line = state.map_or(value.into(), |state| format!("features.{value}={state}"));
            let place = format!("in `{}`", names[0]);
            layers.extend(parse(&line).map(|settings| Layer {
                place,
                settings,
                by_administrator: false,
            }));
        }
    }
    layers
}
