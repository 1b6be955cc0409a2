//! `turntrace show`.

use std::mem::ManuallyDrop;

use anyhow::Result;

use super::output;
use super::scope::ScopeArgs;
use crate::journal::store::Store;
use crate::render::json;
use crate::render::terminal::{Follower, Page};
use crate::report::follow::{Shown, follow};
use crate::report::view::View;

#[derive(clap::Args)]
pub struct Show {
    /// The same as --turn
    #[arg(id = "number", value_name = "TURN", conflicts_with = "turn")]
    turn: Option<String>,

    /// Fold and hide nothing
    #[arg(long)]
    all: bool,

    /// Print each call as it ends, until the recording does
    #[arg(long, conflicts_with = "json")]
    follow: bool,

    /// Print JSON, which has everything
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    scope: ScopeArgs,
}

impl Show {
    pub fn run(mut self, store: &Store) -> Result<()> {
        self.scope = self.scope.or_turn(self.turn.take());
        if self.follow {
            return self.follow(store);
        }
        let ((report, scope), all) = (self.scope.open(store)?, self.all);
        let recording = &report.recording;
        if self.json {
            let parts = json::receipt::Receipt::parts(recording, scope);
            let receipt = report.receipt(scope.span(&recording.timeline), parts)?;
            return output::json(&json::receipt::Receipt::new(recording, scope, &receipt));
        }
        // Freeing millions of changes just before the exit would only take time.
        let whole = ManuallyDrop::new(report.reviewed(scope)?);
        let view = View { recording, scope, receipt: &whole.0, annotations: &whole.1, all };
        output::text(&Page::new(view, &output::layout()).whole())
    }

    fn follow(&self, store: &Store) -> Result<()> {
        let (mut shown, mut follower) = (Shown::default(), Follower::default());
        follow(
            &self.scope.path(store)?,
            |it| self.scope.find(it),
            |report, scope, last| {
                let due = shown.due(report, scope, last);
                if due.is_empty() && follower.begun && !last {
                    return Ok(());
                }
                let (receipt, annotations) = &report.catch_up(scope, &due, last)?;
                let view = View {
                    recording: &report.recording,
                    scope,
                    receipt,
                    annotations,
                    all: self.all,
                };
                output::text(&follower.step(Page::new(view, &output::layout()), due, last))
            },
        )
    }
}
