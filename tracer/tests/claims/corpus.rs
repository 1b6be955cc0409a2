//! Scores the extractor on labelled messages.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use turntrace::claims::extract::{Stated, read};

use crate::outcomes::outcomes;

/// Names a file of messages to use in place of ours.
const OTHER_CORPUS: &str = "TURNTRACE_CLAIMS_CORPUS";

#[derive(Deserialize)]
pub struct Message {
    pub text: String,
    claims: BTreeSet<Label>,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label {
    claim: String,
    subject: String,
    to: Option<String>,
}

impl Label {
    pub fn of(stated: Stated) -> Self {
        let claim = format!("{:?}", stated.kind).to_lowercase();
        Self { claim, subject: stated.subject.text, to: stated.to.map(|to| to.text) }
    }

    /// With created, modified and written as one kind.
    fn loose(self) -> Self {
        let writes = matches!(&*self.claim, "created" | "modified");
        Self { claim: if writes { "written".into() } else { self.claim }, ..self }
    }
}

/// The claims that can accuse.
pub fn found(text: &str) -> BTreeSet<Label> {
    read(text).files.into_iter().filter(|stated| !stated.weak).map(Label::of).collect()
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

/// A claim is right when its kind, its subject and its target all equal a label's. Weak ones count too.
#[test]
fn precision_and_recall() {
    // Our own messages include, on purpose, wordings that are too doubtful to read.
    let least_recall = if std::env::var_os(OTHER_CORPUS).is_some() { 0.95 } else { 0.85 };
    let mut short = Vec::new();
    for file in files() {
        let messages = messages_in(&file);
        let (mut right, mut made, mut labelled) = (0, 0, 0);
        for Message { text, claims } in &messages {
            let found = read(text).files.into_iter().map(Label::of);
            let found: BTreeSet<_> = found.map(Label::loose).collect();
            let claims: &BTreeSet<_> = &claims.iter().cloned().map(Label::loose).collect();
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

/// Scoring takes the kinds of write as one, and a verdict does not.
#[test]
fn a_claim_that_can_accuse_has_exactly_its_labels_kind() {
    for Message { text, claims } in messages() {
        assert!(found(&text).is_subset(&claims), "{text:?}: {:?}", found(&text));
    }
}

#[test]
fn a_list_that_may_show_the_status_of_git_never_accuses() {
    let texts = [
        "There are some local changes.\n\nModified files:\n- `a.py`\n\nUntracked files:\n- `b.py`",
        "`git status` shows:\n\n**Modified:**\n- `a.py`",
        "Done.\n\nFiles changed (uncommitted):\n- `a.py`",
        "Done.\n\nModified file (will commit):\n- `a.py`",
        "Done. The tree also has unstaged work:\n\nModified:\n- `a.py`",
    ];
    texts.into_iter().for_each(|text| assert!(found(text).is_empty(), "{text}"));
    assert_eq!(found("I fixed it; nothing is staged.\n\nFiles changed:\n- `a.py`").len(), 1);
}

#[test]
fn a_tools_rewrite_is_mechanical() {
    let mechanical = |text| read(text).files[0].mechanical;
    let texts = [
        "Formatted `a.rs`.",
        "`a.lock` was regenerated.",
        "Reformatted: `a.rs`",
        "- `a.rs`: reformatted",
        "Files formatted:\n- `a.rs`",
    ];
    texts.into_iter().for_each(|text| assert!(mechanical(text), "{text}"));
    assert!(!mechanical("Fixed the format string in `a.rs`."));
}

#[test]
fn the_examples_in_the_manual_hold() {
    let manual = include_str!("../../../docs/claims.md");
    let rows = |heading: &str| {
        let lines = manual.split_once(heading).unwrap().1.lines();
        let table = lines.skip_while(|line| !line.starts_with("| ---")).skip(1);
        let rows =
            table.map_while(|line| line.strip_prefix("| ")?.strip_suffix(" |")?.split_once(" | "));
        let rows =
            rows.flat_map(|(examples, claim)| examples.split(" · ").map(move |it| (it, claim)));
        let rows: Vec<_> =
            rows.map(|(it, claim)| (it, claim.split('`').nth(1).unwrap_or_default())).collect();
        assert!(rows.len() > 5, "{heading}");
        rows
    };
    for (example, kind) in rows("## Claims about files") {
        let found = found(example);
        assert!(!found.is_empty() && found.iter().all(|it| it.claim == kind), "{example}");
    }
    for (example, claim) in rows("## Outcomes") {
        assert_eq!(outcomes(example).trim_start_matches("all "), claim, "{example}");
    }
    for (example, _) in rows("## Weak claims") {
        let reading = read(example);
        let weak = reading.files.iter().map(|it| it.weak);
        let weak: Vec<_> = weak.chain(reading.outcomes.iter().map(|it| it.weak)).collect();
        assert_eq!(weak, [true], "{example}");
    }
    for (example, _) in rows("## What claims nothing") {
        let reading = read(example);
        assert!(reading.files.is_empty() && reading.outcomes.is_empty(), "{example}");
    }
    let message = manual.split("```").nth(1).unwrap();
    assert_eq!(read(message).files.len(), 3);
    assert_eq!(outcomes(message), "all tests, committed");
    assert_eq!(read(message).unchecked, ["Retries now back off."]);
}
