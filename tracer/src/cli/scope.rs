//! The flags that say which recording, turn or call is meant.

use std::path::PathBuf;

use anyhow::Result;

use crate::error::suggesting;
use crate::journal::store::Store;
use crate::receipt::{Recording, Scope};
use crate::report::{self, Report};

#[derive(clap::Args)]
#[command(next_help_heading = "Scope")]
pub struct ScopeArgs {
    /// An ID or its start, a name, or a file [default: the one that you are in, else this
    /// project's newest, else the newest]
    #[arg(long, value_name = "R")]
    recording: Option<String>,

    /// A turn's ID or number, or `last`
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    turn: Option<String>,

    /// A tool call's ID
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    call: Option<String>,
}

impl ScopeArgs {
    /// For a verb that also takes the turn as a plain word.
    pub fn or_turn(self, turn: Option<String>) -> ScopeArgs {
        ScopeArgs { turn: self.turn.or(turn), ..self }
    }

    pub fn open(&self, store: &Store) -> Result<(&'static mut Report, Scope)> {
        let report = Report::open_for_good(&self.path(store)?)?;
        let scope = self.find(&report.recording).map_err(|error| {
            let is_recording = |word: &&String| word.len() > 3 && store.find(Some(word)).is_ok();
            let meant =
                self.turn.as_ref().filter(is_recording).map(|it| format!("--recording {it}"));
            suggesting(error, meant.as_deref())
        })?;
        Ok((report, scope))
    }

    pub fn path(&self, store: &Store) -> Result<PathBuf> {
        report::find(store, self.recording.as_deref())
    }

    pub fn find(&self, recording: &Recording) -> Result<Scope> {
        Scope::find(recording, self.turn.as_deref(), self.call.as_deref())
    }
}
