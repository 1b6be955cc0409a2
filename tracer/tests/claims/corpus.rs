//! Scores the extractor on labelled messages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use turntrace::claims::extract::extract;

/// Names a file of messages to use in place of ours.
const OTHER_CORPUS: &str = "TURNTRACE_CLAIMS_CORPUS";

#[derive(Deserialize)]
pub struct Message {
    pub text: String,
    claims: BTreeSet<Label>,
}

#[derive(Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    claim: String,
    subject: String,
    to: Option<String>,
}

pub fn found(text: &str) -> BTreeSet<Label> {
    let labels = extract(text).into_iter().map(|stated| Label {
        claim: format!("{:?}", stated.kind).to_lowercase(),
        subject: stated.subject.text,
        to: stated.to.map(|to| to.text),
    });
    labels.collect()
}

fn files() -> Vec<PathBuf> {
    if let Some(file) = std::env::var_os(OTHER_CORPUS) {
        return vec![file.into()];
    }
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/claims/data");
    let mut files: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    assert!(!files.is_empty(), "{} is empty", folder.display());
    files
}

fn messages_in(file: &Path) -> Vec<Message> {
    let lines = std::fs::read_to_string(file).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

pub fn messages() -> Vec<Message> {
    files().iter().flat_map(|file| messages_in(file)).collect()
}

/// A claim is right when its kind, its subject and its target all equal a label's.
#[test]
fn precision_and_recall() {
    // Our own messages include, on purpose, wordings that are too doubtful to read.
    let least_recall = if std::env::var_os(OTHER_CORPUS).is_some() { 0.95 } else { 0.85 };
    let mut short = Vec::new();
    for file in files() {
        let messages = messages_in(&file);
        let (mut right, mut made, mut labelled) = (0, 0, 0);
        for Message { text, claims } in &messages {
            let found = found(text);
            right += found.intersection(claims).count();
            made += found.len();
            labelled += claims.len();
            if found != *claims {
                println!("{text:?}");
                found.difference(claims).for_each(|label| println!("  wrong  {label:?}"));
                claims.difference(&found).for_each(|label| println!("  missed {label:?}"));
            }
        }
        let (precision, recall) = (right as f64 / made as f64, right as f64 / labelled as f64);
        println!(
            "{}: {} messages, precision {precision:.3} ({right}/{made}), recall {recall:.3} ({right}/{labelled})",
            file.display(),
            messages.len(),
        );
        if !(precision >= 0.99 && recall >= least_recall) {
            short.push(file);
        }
    }
    assert!(short.is_empty(), "below 0.99 precision or {least_recall} recall: {short:?}");
}

#[test]
fn the_examples_in_the_manual_hold() {
    let manual = include_str!("../../../docs/claims.md");
    let rows = |heading: &str| {
        let lines = manual.split_once(heading).unwrap().1.lines();
        let table = lines.skip_while(|line| !line.starts_with("| ---")).skip(1);
        let rows =
            table.map_while(|line| line.strip_prefix("| ")?.strip_suffix(" |")?.split_once(" | "));
        let rows: Vec<_> = rows.collect();
        assert!(rows.len() > 5, "{heading}");
        rows
    };
    for (examples, claim) in rows("## What is read") {
        let kind = claim.split('`').nth(1).unwrap_or("deleted");
        for example in examples.split(" · ") {
            let found = found(example);
            assert!(!found.is_empty() && found.iter().all(|it| it.claim == kind), "{example}");
        }
    }
    for (_, examples) in rows("## What is not read") {
        examples.split(" · ").for_each(|example| assert_eq!(extract(example), [], "{example}"));
    }
}
