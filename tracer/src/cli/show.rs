//! `turntrace show`.

use anyhow::Result;

use super::output;
use super::scope::ScopeArgs;
use crate::journal::store::Store;
use crate::render::json;
use crate::render::terminal::{Follower, Frame, Page};
use crate::report::follow::{Due, Shown, follow};
use crate::report::view::View;
use crate::report::{Detail, Report};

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
        let (layout, mut text) = (&output::layout(), String::new());
        let (summary, annotations) = report.sweep(scope, Detail::Turns, |view, turns| {
            text += &Page::new(View { all, ..view }, layout).turns(turns);
            Ok(())
        })?;
        let text = Frame { recording, scope, all, layout }.around(&text, &summary);
        // Freeing them just before the exit would only take time.
        std::mem::forget((summary, annotations));
        output::text(&text)
    }

    fn follow(&self, store: &Store) -> Result<()> {
        let (mut shown, mut follower, mut begun) = (Shown::default(), Follower::default(), false);
        let mut show = |report: &Report, scope, mut due: &[Due], last: bool| {
            let (recording, all, layout) = (&report.recording, self.all, &output::layout());
            let frame = Frame { recording, scope, all, layout };
            if !std::mem::replace(&mut begun, true) {
                output::text(&frame.heading())?;
            }
            if !last {
                let (receipt, annotations) = &report.work_due(scope, due)?;
                let view = View { recording, scope, receipt, annotations, all };
                return output::text(&follower.step(Page::new(view, layout), due));
            }
            let (summary, _) = report.sweep(scope, Detail::Turns, |view, turns| {
                let page = Page::new(View { all, ..view }, layout);
                let Some(Some(end)) = turns.last() else { return output::text(&page.turns(turns)) };
                let ours = due.split_off(..due.partition_point(|it| it.0 <= *end));
                output::text(&follower.step(page, ours.unwrap_or_default()))
            })?;
            // It cannot come first, since it is known only now.
            output::text(&(frame.summary(&summary) + &frame.footer(&summary)))
        };
        let step = |report: &Report, scope, last| {
            shown.catch_up(report, scope, last, &mut |it, scope, due| show(it, scope, due, last))
        };
        follow(&self.scope.path(store)?, |it| self.scope.find(it), step)
    }
}
