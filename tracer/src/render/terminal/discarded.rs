//! Work that is gone and that git cannot bring back, which a receipt tells first.

use super::{DIM, Line, PLAIN, RED};
use crate::receipt::{Change, Recording, Work};
use crate::report::text::{self, count, safe};
use crate::report::view::{View, works};

const NAMED: usize = 8;

fn discarded<'a>(works: &[&'a Work]) -> Vec<&'a Change> {
    works.iter().flat_map(|it| &it.changes).filter(|it| it.compared().discarded).collect()
}

pub(super) fn list(View { recording, scope, receipt, all, .. }: View, out: &mut String) {
    let changes = discarded(&works(recording, scope, receipt));
    if changes.is_empty() {
        return;
    }
    out.push('\n');
    let heading =
        format!("discarded: work that git had no copy of, in {}", count(changes.len(), "file"));
    Line::default().add(RED.bold(), heading).end(out);
    let named = if all { changes.len() } else { changes.len().min(NAMED) };
    for change in &changes[..named] {
        let call = change.cause.owner.call.map(|it| &recording.timeline.calls[it.0]);
        let by = call.map(|it| format!("by call {}", safe(&it.id))).unwrap_or_default();
        Line::at(2).add(PLAIN, text::name(recording, &change.name)).note(DIM, by).end(out);
    }
    if named < changes.len() {
        Line::at(2).add(DIM, format!("… and {} more (--all)", changes.len() - named)).end(out);
    }
}

/// For the end of `run`.
pub(super) fn sentence(recording: &Recording, works: &[&Work]) -> Option<String> {
    let changes = discarded(works);
    let first = text::name(recording, &changes.first()?.name);
    let others = match changes.len() - 1 {
        0 => String::new(),
        more => format!(" and {}", count(more, "other file")),
    };
    Some(format!("Work that git had no copy of was discarded, in {first}{others}."))
}
