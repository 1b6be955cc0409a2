//! `check --claims`: the claims that another program has read in a message.

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde::de::IntoDeserializer;

use crate::claims::Kind;
use crate::claims::extract::{Check, Name, Outcome, Reading, Stated, StatedOutcome, Subject};
use crate::error::hinted;

const HINT: &str = r#"Write one on each line, as in {"claim": "deleted", "subject": "a.py"} or {"claim": "passed", "subject": "tests"}."#;

#[derive(Deserialize)]
#[serde(expecting = "an object with a claim")]
struct Line {
    claim: String,
    subject: Option<Subjects>,
    to: Option<String>,
    /// The words said "all tests".
    #[serde(default)]
    all: bool,
    #[serde(default)]
    weak: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "the subject is neither text nor a list of texts")]
enum Subjects {
    One(String),
    Many(Vec<String>),
}

pub fn read(text: &str) -> Result<Reading> {
    let mut reading = Reading::default();
    for (index, line) in
        text.split_terminator('\n').flat_map(|it| it.trim_end().split('\r')).enumerate()
    {
        if !line.trim().is_empty() {
            add(&mut reading, line).map_err(|error| {
                hinted(format!("line {} of the claims: {error}", index + 1), HINT)
            })?;
        }
    }
    Ok(reading)
}

fn add(reading: &mut Reading, line: &str) -> Result<()> {
    let Line { claim, subject, to, all, weak } = serde_json::from_str(line).map_err(|error| {
        anyhow::anyhow!(error.to_string().replace(" at line 1 column", " at column"))
    })?;
    let word = claim.trim().to_lowercase();
    let subjects = match subject {
        Some(Subjects::One(text)) => vec![text],
        Some(Subjects::Many(texts)) => texts,
        None => Vec::new(),
    };
    let is_whole = !subjects.is_empty() && subjects.iter().all(|it| !it.trim().is_empty());
    let needs_subject = || -> Result<()> {
        ensure!(is_whole, "{claim:?} needs a subject");
        Ok(())
    };
    let outcomes = match word.as_str() {
        "committed" => vec![Outcome::Committed],
        "pushed" => vec![Outcome::Pushed],
        "passed" => {
            needs_subject().map(|()| subjects.iter().map(|it| passed(it, all)).collect())?
        }
        "only" => needs_subject()
            .map(|()| vec![Outcome::Only(subjects.iter().map(|it| name(it)).collect())])?,
        word => {
            let kind: Result<_, serde::de::value::Error> =
                Kind::deserialize(word.into_deserializer());
            let Some(kind) = kind.ok().filter(|it| *it != Kind::OnlyUnder) else {
                bail!("no claim is called {claim:?}");
            };
            needs_subject()?;
            let to = to.filter(|it| kind == Kind::Renamed && !it.is_empty()).map(|it| name(&it));
            ensure!(kind != Kind::Renamed || to.is_some(), "{claim:?} needs \"to\"");
            let stated = |it: &String| Stated {
                kind,
                subject: name(it),
                to: to.clone(),
                weak,
                mechanical: false,
            };
            reading.files.extend(subjects.iter().map(stated));
            Vec::new()
        }
    };
    reading.outcomes.extend(outcomes.into_iter().map(|claim| StatedOutcome { claim, weak }));
    Ok(())
}

fn name(text: &str) -> Name {
    let bare = Some(text.trim_end_matches('/')).filter(|it| !it.is_empty()).unwrap_or(text);
    Name { text: bare.into(), link: None, folder: text.ends_with('/') }
}

/// `what` is a kind of check, or else a command.
pub fn passed(what: &str, all: bool) -> Outcome {
    let kinds = [Check::Tests, Check::Build, Check::Lint, Check::Typecheck];
    let check = kinds.into_iter().find(|it| it.name().eq_ignore_ascii_case(what.trim()));
    let (text, command) =
        (check.map_or(what, |it| it.name()).into(), check.is_none().then(|| what.into()));
    Outcome::Passed {
        subject: Subject { text, check, command, names: Vec::new() },
        all: all && check.is_some(),
    }
}
