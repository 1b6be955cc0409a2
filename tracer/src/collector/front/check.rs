//! One line of `doctor`'s answer.

use serde::Serialize;

#[derive(Serialize, schemars::JsonSchema)]
pub struct Check {
    pub name: &'static str,
    pub level: Level,
    pub finding: String,
    pub hint: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    Error,
}

impl Check {
    pub fn ok(name: &'static str, finding: impl Into<String>) -> Check {
        Check { name, level: Level::Ok, finding: finding.into(), hint: None }
    }

    pub fn warning(
        name: &'static str,
        finding: impl Into<String>,
        hint: impl Into<String>,
    ) -> Check {
        Check { level: Level::Warning, hint: Some(hint.into()), ..Check::ok(name, finding) }
    }

    pub fn error(name: &'static str, error: &anyhow::Error) -> Check {
        Check {
            level: Level::Error,
            hint: crate::error::hint(error).map(String::from),
            ..Check::ok(name, format!("{error:#}"))
        }
    }
}
