//! What keeps an agent's hooks from arriving, and reading the flags and settings that show it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::facts::Habits;

/// The most bytes of a settings file that are read.
const SETTINGS_LIMIT: u64 = 4 << 20;

#[derive(Debug, PartialEq)]
pub struct Obstacle {
    pub effect: Effect,
    /// Names the flag, variable or setting. It never quotes a value.
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// The user has switched hooks off.
    Off,
    /// The user has listed the extensions to load, without ours.
    LeftOut,
    /// An administrator has switched hooks off.
    Forbidden,
    /// An administrator has made the agent refuse to start with ours.
    Refused,
    /// A process outside the recorded tree does the work.
    Elsewhere,
}

impl Effect {
    pub fn by(self, cause: impl Into<String>) -> Obstacle {
        Obstacle { effect: self, cause: cause.into() }
    }
}

impl Obstacle {
    pub fn finding(&self, agent: &str) -> String {
        let cause = &self.cause;
        match self.effect {
            Effect::Off | Effect::LeftOut => {
                format!("{agent} will not run turntrace's hooks, because of {cause}")
            }
            Effect::Forbidden | Effect::Refused => {
                format!("an administrator has forbidden turntrace's hooks in {agent}, by {cause}")
            }
            Effect::Elsewhere => {
                format!("{agent} will work outside the recorded tree, because of {cause}")
            }
        }
    }

    pub fn hint(&self) -> &'static str {
        match self.effect {
            Effect::Off => {
                "Its calls are inferred from its shells, and its words are not recorded. Take that away to get both."
            }
            Effect::LeftOut => {
                "Add turntrace to that list, or its calls are inferred from its shells."
            }
            Effect::Forbidden | Effect::Refused => {
                "Its calls are inferred from its shells, and its words are not recorded. The administrator can add the hooks that `turntrace hook AGENT --config` prints."
            }
            Effect::Elsewhere => {
                "That work is not recorded. Do without it, or record the process that does the work with `turntrace attach`."
            }
        }
    }

    /// Whether the agent must start without our settings. A process elsewhere would outlast them.
    pub fn bars_our_settings(&self) -> bool {
        matches!(self.effect, Effect::Refused | Effect::Elsewhere)
    }
}

/// Which word of `argv` is the agent.
pub fn find(agent: &dyn Habits, argv: &[OsString]) -> Option<usize> {
    agent.place_in(&argv.iter().map(|word| word.as_encoded_bytes().into()).collect::<Vec<_>>())
}

/// How and where an agent is about to be started.
pub struct Situation {
    /// The words before the agent's own, such as `env A=1`.
    launcher: Vec<String>,
    /// Those after it, up to `--`.
    words: Vec<String>,
    pub variables: BTreeMap<OsString, OsString>,
    pub home: Option<PathBuf>,
    pub cwd: PathBuf,
    pub etc: PathBuf,
}

impl Situation {
    pub fn here(agent: &dyn Habits, argv: &[OsString], home: Option<PathBuf>) -> Situation {
        let at = find(agent, argv).unwrap_or(0);
        let words = || argv.iter().map(|word| word.to_string_lossy().into_owned());
        Situation {
            launcher: words().take(at).collect(),
            words: words().skip(at + 1).take_while(|word| word != "--").collect(),
            variables: std::env::vars_os().collect(),
            home,
            cwd: std::env::current_dir().unwrap_or_default(),
            etc: "/etc".into(),
        }
    }

    /// The first of `names` that is a flag of the agent's, or for one without dashes, its subcommand.
    pub fn flag<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        names.iter().copied().find(|&name| match name.starts_with('-') {
            true => self.words.iter().any(|word| word.split('=').next() == Some(name)),
            false => self.words.first().is_some_and(|word| word == name),
        })
    }

    /// The values of the flag with these names, in order.
    pub fn values(&self, names: &[&str]) -> Vec<&str> {
        let value = |at: usize, name: &str| match self.words[at].strip_prefix(name)? {
            "" => self.words.get(at + 1).map(String::as_str),
            rest => rest.strip_prefix('=').or((name.len() == 2).then_some(rest)),
        };
        let at_place = |at| names.iter().find_map(|name| value(at, name));
        (0..self.words.len()).filter_map(at_place).collect()
    }

    pub fn value(&self, names: &[&str]) -> Option<&str> {
        self.values(names).pop()
    }

    fn assigned(&self, name: &str) -> Option<&str> {
        self.launcher.iter().rev().find_map(|word| word.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn variable(&self, name: &str) -> Option<OsString> {
        let inherited = || self.variables.get(std::ffi::OsStr::new(name)).cloned();
        self.assigned(name).map(OsString::from).or_else(inherited).filter(|it| !it.is_empty())
    }

    pub fn is_on(&self, variable: &str) -> bool {
        let value = self.variable(variable).unwrap_or_default();
        ["1", "true", "yes", "on"].iter().any(|on| value.eq_ignore_ascii_case(on))
    }

    /// If the command itself replaces the variable that switches our hooks on.
    pub fn replaces(&self, variable: &str) -> Option<Obstacle> {
        let drops = |word: &String| ["-i", "--ignore-environment", variable].contains(&&**word);
        (self.assigned(variable).is_some() || self.launcher.iter().any(drops))
            .then(|| Effect::Off.by(format!("`env` in the command, which replaces {variable}")))
    }

    /// The folder that `variable` names, or else the one at `usual` in the home folder.
    pub fn folder(&self, variable: &str, usual: &str) -> Option<PathBuf> {
        self.variable(variable).map(PathBuf::from).or(self.home.as_ref().map(|it| it.join(usual)))
    }

    pub fn project(&self) -> &Path {
        self.cwd.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&self.cwd)
    }
}

/// Settings from one place.
pub struct Layer {
    /// Such as `in /etc/x.json`.
    pub place: String,
    pub settings: Value,
    pub by_administrator: bool,
}

impl Layer {
    /// `None` unless it is a file that `parse` takes. Agents pass over any other, or say so themselves.
    pub fn read(path: &Path, parse: fn(&str) -> Option<Value>) -> Option<Layer> {
        path.metadata().ok().filter(|it| it.is_file() && it.len() <= SETTINGS_LIMIT)?;
        let settings = parse(&encoding_rs::UTF_8.decode(&std::fs::read(path).ok()?).0)?;
        let place = format!("in {}", path.to_string_lossy().escape_debug());
        Some(Layer { place, settings, by_administrator: false })
    }

    pub fn managed(self) -> Layer {
        Layer { by_administrator: true, ..self }
    }

    /// Its `setting` switches hooks off.
    pub fn blame(&self, setting: &str) -> Obstacle {
        let effect = if self.by_administrator { Effect::Forbidden } else { Effect::Off };
        effect.by(format!("{setting} {}", self.place))
    }
}

/// The last of `layers` that sets the switch with this dotted name, if it sets it to `value`.
pub fn decided<'a>(layers: &'a [Layer], name: &str, value: bool) -> Option<&'a Layer> {
    let pointer = format!("/{}", name.replace('.', "/"));
    let set = |layer: &'a Layer| Some((layer, layer.settings.pointer(&pointer)?.as_bool()?));
    layers.iter().rev().find_map(set).filter(|it| it.1 == value).map(|it| it.0)
}

/// What makes Gemini CLI, or an agent that descends from it, start itself again in a container.
pub fn container(situation: &Situation, layers: &[Layer], variable: &str) -> Option<String> {
    // It is in that container already.
    if situation.variable("SANDBOX").is_some() {
        return None;
    }
    if let Some(value) = situation.variable(variable) {
        return (value != "0" && !value.eq_ignore_ascii_case("false")).then(|| variable.into());
    }
    if situation.flag(&["--no-sandbox"]).is_some() {
        return None;
    }
    if situation.flag(&["-s", "--sandbox"]).is_some() {
        return (situation.value(&["-s", "--sandbox"]) != Some("false"))
            .then(|| "`--sandbox`".into());
    }
    let layer = layers.iter().rfind(|layer| !layer.settings["tools"]["sandbox"].is_null())?;
    let sandbox = &layer.settings["tools"]["sandbox"];
    let is_named = sandbox.as_str().is_some_and(|engine| !["", "0", "false"].contains(&engine));
    (*sandbox == true || sandbox["enabled"] == true || is_named)
        .then(|| format!("tools.sandbox {}", layer.place))
}

pub fn json(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok()
}

pub fn json_with_comments(text: &str) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).ok()
}
