//! A recording that a release made opens, whole, in every later one. The two files are never made
//! again: if a test of them fails, a stored layout has changed.

mod bytes;
mod craft;
mod damage;
mod facts;
mod newer;

use std::path::Path;

use serde_json::Value;
use turntrace::facts::Status;

/// A recording of each format, with its digest.
const FIXTURES: [(&str, &str); 2] = [
    (
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format/format-1.turntrace"),
        "848a3618e3c58ef570f9d8080d345b9783583b37194354aec233e0fe7b5f35a1",
    ),
    (
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/format/format-2.turntrace"),
        "7d63d31e3172432d4539339c612d27152c73389da1a1c9efce64058c554e6466",
    ),
];

#[test]
fn each_format_holds_the_facts_that_were_put_in() {
    let folder = tempfile::tempdir().unwrap();
    let new = folder.path().join("new.turntrace");
    bytes::write(&new, &facts::header(), &[&facts::all()]);
    for path in [Path::new(FIXTURES[0].0), Path::new(FIXTURES[1].0), &new] {
        assert_eq!(bytes::read(path).unwrap(), (facts::header(), Status::Ended, facts::all()));
    }
}

#[test]
fn each_format_gives_its_receipt_and_its_verdicts() {
    FIXTURES.into_iter().for_each(assert_answers);
}

fn assert_answers((path, digest): (&str, &str)) {
    let turntrace = |words: &str| -> Value {
        let (status, said) = bytes::capped(&format!("{words} --json"), Path::new(path));
        assert_eq!(status, Some(0), "{said}");
        serde_json::from_str(&said).unwrap()
    };
    assert_eq!(turntrace(&format!("verify --digest {digest}"))["sealed"], true);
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
