//! What keeps Gemini CLI from running our extension's hooks.

use std::path::{Path, PathBuf};

use super::home::VARIABLE;
use crate::agents::obstacle::{
    Effect, Layer, Obstacle, Situation, container, decided, json_with_comments,
};

pub fn find(situation: &Situation) -> Vec<Obstacle> {
    let layers = layers(situation);
    let mut found = Vec::from_iter(
        container(situation, &layers, "GEMINI_SANDBOX").map(|it| Effect::Elsewhere.by(it)),
    );
    found.extend(situation.replaces(VARIABLE));
    let enabled = "hooksConfig.enabled";
    found.extend(decided(&layers, enabled, false).map(|layer| layer.blame(enabled)));
    let lists_ours = |layer: &&Layer| {
        let names = layer.settings["hooksConfig"]["disabled"].as_array().into_iter().flatten();
        names.filter_map(|name| name.as_str()).any(|name| name.ends_with(" hook gemini-cli"))
    };
    found.extend(layers.iter().rfind(lists_ours).map(|layer| layer.blame("hooksConfig.disabled")));
    let lists = situation.values(&["-e", "--extensions"]);
    let mut names = lists.iter().flat_map(|list| list.split(','));
    if !lists.is_empty() && !names.any(|name| name.trim().eq_ignore_ascii_case("turntrace")) {
        found.push(Effect::LeftOut.by("`--extensions`"));
    }
    found
}

/// Weakest first.
fn layers(situation: &Situation) -> Vec<Layer> {
    let read = |path: &Path| Layer::read(path, json_with_comments);
    let named = |variable| situation.variable(variable).map(PathBuf::from);
    let system = named("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        .unwrap_or(situation.etc.join("gemini-cli/settings.json"));
    let defaults = named("GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        .unwrap_or(system.with_file_name("system-defaults.json"));
    let layers = [
        read(&defaults),
        situation.folder(VARIABLE, "").and_then(|home| read(&home.join(".gemini/settings.json"))),
        read(&situation.cwd.join(".gemini/settings.json")),
        read(&system).map(Layer::managed),
    ];
    layers.into_iter().flatten().collect()
}
