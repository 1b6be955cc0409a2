//! What the lines above say about a sentence.

use super::stated::Name;

#[derive(Clone, Copy, Default)]
pub struct Setting<'a> {
    /// The file that is being described.
    pub file: Option<&'a Name>,
    /// Whether "Adds x" describes the agent's change, as against a program's behaviour.
    pub summary: bool,
    /// Whether the line is an item of the agent's work.
    pub listed: bool,
    /// Whether the message reports work at all.
    pub reports: bool,
    /// Whether it opens by doing so, and is no diagnosis.
    pub is_report: bool,
    /// Whether the heading is about something else than the work, such as how things stand.
    pub digresses: bool,
}
