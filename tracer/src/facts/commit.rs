//! A commit that a recorded process made.

use bstr::BString;

use super::ProcessId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub process: ProcessId,
    /// In hexadecimal.
    pub id: String,
    pub branch: Option<BString>,
    /// Redacted.
    pub subject: String,
}
