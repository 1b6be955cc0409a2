//! The claim reader, for the scripts in `xtask/tagger`. It takes a JSON string on each line, and
//! prints the tagger's `input`, the claims of the `rules` alone, or those of the whole `reader`.

use std::io::{BufWriter, Write, stdin, stdout};

use anyhow::{Result, bail};
use serde_json::{Value, json};
use turntrace::claims::extract::{Reading, read, read_by_rules, tagger_input};

fn main() -> Result<()> {
    let stage: fn(&str) -> Value = match std::env::args().nth(1).as_deref() {
        Some("input") => |text| json!({ "rows": tagger_input(text) }),
        Some("rules") => |text| claims(&read_by_rules(text)),
        Some("reader") => |text| claims(&read(text)),
        _ => bail!("usage: read_claims input|rules|reader"),
    };
    let mut output = BufWriter::new(stdout().lock());
    for line in stdin().lines() {
        writeln!(output, "{}", stage(&serde_json::from_str::<String>(&line?)?))?;
    }
    Ok(output.flush()?)
}

fn claims(reading: &Reading) -> Value {
    let files = reading.files.iter().map(|it| {
        let (kind, to) = (format!("{:?}", it.kind).to_lowercase(), it.to.as_ref());
        json!({ "claim": kind, "subject": it.subject.text, "to": to.map(|to| &to.text), "weak": it.weak })
    });
    let outcomes = (reading.outcomes.iter())
        .filter_map(|it| Some(json!({ "claim": it.claim.label()?, "weak": it.weak })));
    json!({ "claims": Value::from_iter(files), "outcomes": Value::from_iter(outcomes) })
}
