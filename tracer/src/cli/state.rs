//! `turntrace state`.

use anyhow::Result;

use super::output;
use super::scope::ScopeArgs;
use crate::journal::store::Store;
use crate::receipt::shells::shells;
use crate::render::{json, terminal};
use crate::report::locate::users;

#[derive(clap::Args)]
pub struct State {
    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    scope: ScopeArgs,
}

impl State {
    pub fn run(self, store: &Store) -> Result<()> {
        let (report, scope) = self.scope.open(store)?;
        let (recording, timeline) = (&report.recording, &report.recording.timeline);
        let all = shells(recording);
        let calls = scope.turns(timeline).into_iter().flat_map(|turn| scope.calls(timeline, turn));
        let listed: Vec<_> = calls.map(|call| &all[call.0]).collect();
        let state = json::state::State::new(recording, scope, &listed, &users(recording));
        match self.json {
            true => output::json(&state)?,
            false => output::text(&terminal::state(recording, &state, &listed, &all))?,
        }
        Ok(())
    }
}
