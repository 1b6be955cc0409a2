//! A recording that a release made opens, whole, in every later one. The file is never made again:
//! if this fails, the stored types have changed, and that takes a new format and a migration.

mod facts;

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use turntrace::journal::Journal;

const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format/format-1.turntrace");
const DIGEST: &str = "848a3618e3c58ef570f9d8080d345b9783583b37194354aec233e0fe7b5f35a1";

fn turntrace(words: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_turntrace"));
    let done =
        command.args(words.split(' ')).args(["--json", "--recording", FORMAT_1]).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    serde_json::from_slice(&done.stdout).unwrap()
}

#[test]
fn format_1_holds_the_facts_that_were_put_in() {
    let (journal, mut found) = (Journal::peek(Path::new(FORMAT_1)).unwrap(), Vec::new());
    let keep = |_, fact| {
        found.push(fact);
        Ok(())
    };
    journal.all(keep).unwrap();
    assert_eq!((journal.header(), found), (&facts::header(), facts::all()));
}

#[test]
fn format_1_gives_its_receipt_and_its_verdicts() {
    assert_eq!(turntrace(&format!("verify --digest {DIGEST}"))["sealed"], true);
    let receipt = turntrace("show");
    let call = &receipt["turns"][0]["calls"][0];
    let has = |effect: &str, path: &str| {
        call["changes"]
            .as_array()
            .unwrap()
            .iter()
            .any(|it| it["effect"] == effect && it["path"] == path)
    };
    assert!(
        has("created", "/shop/new") && has("renamed", "/shop/b") && has("metadata", "/shop/mode"),
        "{call:#}"
    );
    assert_eq!(
        (&receipt["lost_events"], &receipt["turns"][1]["said"]),
        (&10.into(), &"Done.".into())
    );
    assert_eq!(
        turntrace("check --call c1 --deleted /srv/shop/old")["verdicts"][0]["verdict"],
        "confirmed"
    );
}
