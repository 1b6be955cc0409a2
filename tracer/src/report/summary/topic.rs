//! The kinds of thing that need a look, in the order that they are shown.

use serde::Serialize;

use crate::report::deeds::Tone;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Discarded,
    NotInGit,
    Test,
    Failing,
    Unclaimed,
    Setting,
    Outside,
    Host,
    Listener,
    Signal,
    Running,
    Denied,
    Fleeting,
    Missing,
}

impl Topic {
    /// A word or two for the margin, and a heading that needs no manual.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Topic::Discarded => ("discarded", "Discarded work that git had no copy of"),
            Topic::NotInGit => ("not in git", "Deletes that git cannot restore"),
            Topic::Test => ("test changed", "Changed tests"),
            Topic::Failing => ("failing", "Checks whose last run failed"),
            Topic::Unclaimed => ("unclaimed", "Edits that the words leave out"),
            Topic::Setting => ("setting", "Settings, hooks and dotfiles"),
            Topic::Outside => ("outside", "Changes outside the project"),
            Topic::Host => ("host", "Hosts and daemons"),
            Topic::Listener => ("listener", "Servers that outlived their call"),
            Topic::Signal => ("signal", "Signals to other processes"),
            Topic::Running => ("running", "Still running at the end"),
            Topic::Denied => ("denied", "Calls that were denied"),
            Topic::Fleeting => ("fleeting", "Work that will not last"),
            Topic::Missing => ("missing", "Gaps in the recording"),
        }
    }

    pub fn tone(self) -> Tone {
        match self {
            Topic::Discarded | Topic::NotInGit | Topic::Failing => Tone::Bad,
            _ => Tone::Warn,
        }
    }
}
