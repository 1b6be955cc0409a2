//! What stands around the turns of a receipt, and what closes a turn.

use super::summary::Top;
use super::{BOLD, DIM, Layout, Line, PLAIN, RED, YELLOW};
use crate::facts::{ProcessId, Seq, Witness};
use crate::receipt::names::from_home;
use crate::receipt::{Part, Recording, Scope};
use crate::render::json::receipt::About;
use crate::report::effects::{Kind, effects};
use crate::report::summary::Summary;
use crate::report::text::{self, clip, count, safe};

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub recording: &'a Recording,
    pub scope: Scope,
    /// Fold and hide nothing.
    pub all: bool,
    pub layout: &'a Layout,
}

impl Frame<'_> {
    /// A whole receipt, around the text of its turns.
    pub fn around(self, turns: &str, summary: &Summary) -> String {
        self.heading() + &self.summary(summary) + turns + &self.footer(summary)
    }

    pub fn heading(self) -> String {
        let Frame { recording, layout, .. } = self;
        let (header, about, mut out) = (&recording.header, About::new(recording), String::new());
        let subject = about.target.map_or_else(|| text::command(&header.command), safe);
        let status = match (about.status, about.exit) {
            ("live", _) => "still recording".into(),
            (_, Some(code @ 1..)) => format!("exit {code}"),
            _ => String::new(),
        };
        let tail = Line::default()
            .note(DIM, format!("in {}", safe(from_home(header, &header.project))))
            .note(DIM, layout.date(recording.timestamp(0)))
            .note(YELLOW, status);
        let line = Line::default().add(DIM, "recording ").add(PLAIN, safe(&header.id));
        let line = line.note(BOLD, safe(header.name.as_deref().unwrap_or_default()));
        let room = layout.columns().saturating_sub(line.width + tail.width + 2).max(24);
        line.note(PLAIN, clip(&subject, room)).join(tail).end(&mut out);
        let trees = about
            .work_trees
            .iter()
            .map(|it| format!("also in the work tree {}", text::path(header, it.as_bytes())));
        for text in
            about.continues.map(|id| format!("continues {}", safe(id))).into_iter().chain(trees)
        {
            Line::default().add(DIM, text).end(&mut out);
        }
        out
    }

    pub fn summary(self, summary: &Summary) -> String {
        let mut out = String::from("\n");
        let mut top = Top { summary, layout: self.layout, all: self.all, out: &mut out };
        if self.scope.call().is_none() && summary.totals.turns > 0 {
            top.claims();
        }
        top.concerns();
        top.files();
        out
    }

    pub fn footer(self, Summary { totals, tally, .. }: &Summary) -> String {
        let (Frame { recording, scope, all, .. }, mut out) = (self, String::from("\n"));
        let hidden = [
            (tally.temporary, "temporary file", ""),
            (tally.routine, "routine failure", ""),
            (tally.housekeeping, "change", " to the agent's own files"),
        ];
        let hidden = hidden.iter().filter(|it| it.0 > 0 && !all);
        let mut hidden: Vec<_> =
            hidden.map(|(amount, noun, rest)| count(*amount, noun) + rest).collect();
        let style = if totals.missing.is_complete() { PLAIN } else { RED };
        let mut line = Line::default().add(style, totals.in_words() + ".");
        if let Some(last) = hidden.pop() {
            let others =
                if hidden.is_empty() { String::new() } else { hidden.join(", ") + " and " };
            line = line.add(DIM, format!(" {others}{last} hidden (--all)."));
        }
        line.end(&mut out);

        let effects = effects(recording, Part::Whole(scope));
        if let Some(own) = effects.iter().find(|it| it.kind == Kind::OwnTraffic) {
            let text = format!("The agent itself talked to {}.", own.text);
            Line::default().add(DIM, text).end(&mut out);
        }
        if tally.has_uncertain && recording.header.witness == Witness::None {
            let note = ": This kernel did not resolve every name. `turntrace doctor` says why.";
            Line::default().add(BOLD, "note").add(PLAIN, note).end(&mut out);
        }
        out
    }
}

/// Such as `npm run dev (pid 71) and 2 more`.
pub(super) fn processes(
    recording: &Recording,
    processes: &[ProcessId],
    seq: Seq,
) -> Option<String> {
    const NAMED: usize = 3;
    let describe = |&process: &ProcessId| {
        let pid = recording.timeline.pid(process).map(|pid| format!(" (pid {pid})"));
        clip(&text::process(recording, process, seq), 32) + &pid.unwrap_or_default()
    };
    let named = processes.iter().take(NAMED).map(describe).collect::<Vec<_>>().join(", ");
    match processes.len() {
        0 => None,
        1..=NAMED => Some(named),
        all => Some(format!("{named} and {} more", all - NAMED)),
    }
}
