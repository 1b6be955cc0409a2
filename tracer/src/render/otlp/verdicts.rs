//! The verdicts on a turn's words, as events of its span.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::proto::{Event, Span, attributes};
use crate::render::json::outcomes::AboutOutcome;
use crate::render::json::verdicts::AboutVerdict;
use crate::report::section::Section;

/// The fields of `check --json` that an event has.
const FIELDS: [&str; 6] = ["claim", "subject", "to", "verdict", "reason", "note"];

/// Counts all of them, and lists at most `most`, the contradicted first.
pub fn add(span: &mut Span, section: &Section, most: usize) {
    let (recording, Some(review)) = (section.excerpt.recording, section.review) else { return };
    let verdicts = review.verdicts.iter().map(|it| json!(AboutVerdict::new(recording, it)));
    let outcomes = review.outcomes.iter().map(|it| json!(AboutOutcome::new(recording, it)));
    let mut all: Vec<_> = verdicts.chain(outcomes).collect();
    all.sort_by_key(|it| it["verdict"] != "contradicted");

    let mut counts = BTreeMap::<_, usize>::new();
    for verdict in all.iter().filter_map(|it| it["verdict"].as_str()) {
        *counts.entry(format!("turntrace.count.{verdict}")).or_default() += 1;
    }
    span.attributes.extend(attributes(counts.into_iter().collect()));

    let event = |it: &Value| Event {
        time_unix_nano: span.end_time_unix_nano,
        name: "turntrace.verdict".into(),
        attributes: attributes(
            FIELDS.iter().map(|field| (format!("turntrace.{field}"), it[field].clone())).collect(),
        ),
    };
    span.events.extend(all.iter().take(most).map(event).collect::<Vec<_>>());
    let dropped = u32::try_from(all.len().saturating_sub(most)).unwrap_or(u32::MAX);
    span.dropped_events_count = span.dropped_events_count.saturating_add(dropped);
}
