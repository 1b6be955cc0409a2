//! `turntrace where`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use bstr::ByteSlice;

use super::claims::filled;
use super::output;
use crate::console::tell;
use crate::error::hinted;
use crate::host::disk::{absolute, current_folder};
use crate::journal::store::Store;
use crate::receipt::shells::{is_left_out, shells};
use crate::render::{json, terminal};
use crate::report::locate::locate;
use crate::report::suggest::suggestions;
use crate::report::{self, Report};

#[derive(clap::Args)]
pub struct Where {
    /// A file or folder, yours or a recorded container's. It need not exist
    #[arg(required_unless_present = "env", value_parser = filled())]
    path: Option<OsString>,

    /// Tell of an environment variable instead
    #[arg(long, value_name = "NAME", conflicts_with = "path", value_parser = filled())]
    env: Option<OsString>,

    /// Look in this recording only [default: for a path all, for a variable the one that `show` takes]
    #[arg(long, value_name = "R")]
    recording: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Where {
    pub fn run(self, store: &Store) -> Result<()> {
        match (&self.env, &self.path) {
            (Some(name), _) => self.variable(store, name)?,
            (None, path) => self.file(store, path.as_deref().unwrap_or_default())?,
        }
        Ok(())
    }

    fn variable(&self, store: &Store, name: &OsStr) -> Result<()> {
        let name = name.as_bytes().strip_prefix(b"$").unwrap_or(name.as_bytes());
        if name.contains(&b'=') {
            return Err(hinted("--env takes a name alone", "Values are never recorded."));
        }
        if is_left_out(name) {
            let message = format!("{} is the shell's own variable, or turntrace's", name.as_bstr());
            return Err(hinted(message, "`turntrace state` shows each call's folder."));
        }
        let recording =
            &Report::open_for_good(&report::find(store, self.recording.as_deref())?)?.recording;
        let answer = json::state::Variable::new(recording, &shells(recording), name.into());
        if self.json { output::json(&answer) } else { output::text(&terminal::variable(&answer)) }
    }

    fn file(&self, store: &Store, written: &OsStr) -> Result<()> {
        let mut answer = json::place::Where::default();
        let located =
            locate(store, self.recording.as_deref(), &absolute(written)?, |recording, trace| {
                answer.add(recording, trace)
            })?;
        answer.conclude(located);
        if self.json {
            return output::json(&answer);
        }
        output::text(&terminal::place(&answer, &current_folder()?, &output::layout()))?;
        if answer.history.is_empty() && answer.git.restore.is_none() {
            let report =
                report::find(store, self.recording.as_deref()).and_then(|it| Report::peek(&it));
            let questions = suggestions(report.ok().as_ref(), [written.as_bytes()].into_iter());
            questions.iter().for_each(|question| tell(question));
        }
        Ok(())
    }
}
