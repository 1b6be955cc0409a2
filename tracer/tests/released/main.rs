//! Real recordings that a release made, with what that release said of them. They are never made
//! again. A later release may add fields and rows of new kinds, and must give all that is here.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

const RECORDINGS: [&str; 5] = ["agent", "harness", "container", "losses", "ended-early"];

/// Each command, under the name that its output has in the JSON beside a recording.
const COMMANDS: [(&str, &str); 4] = [
    ("verify", "verify --json"),
    ("show", "show --json"),
    ("state", "state --json"),
    ("events", "export --format jsonl --events"),
];

/// The first place where `found` lacks something of `wanted`.
fn difference(wanted: &Value, found: &Value) -> Option<String> {
    match (wanted, found) {
        (Value::Object(wanted), Value::Object(found)) => wanted.iter().find_map(|(name, value)| {
            let inner =
                found.get(name).map_or(Some(" is missing".into()), |it| difference(value, it));
            Some(format!(".{name}{}", inner?))
        }),
        (Value::Array(wanted), Value::Array(found)) if wanted.len() == found.len() => {
            let mut pairs = wanted.iter().zip(found).enumerate();
            pairs.find_map(|(index, (a, b))| Some(format!("[{index}]{}", difference(a, b)?)))
        }
        _ => (wanted != found).then(|| format!(" was {wanted}, and is {found}")),
    }
}

#[test]
fn released_recordings_verify_and_say_what_they_did() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/format-1");
    // Reading a recording that has a log writes beside it.
    let scratch = tempfile::tempdir().unwrap();
    for entry in std::fs::read_dir(&folder).unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), scratch.path().join(entry.file_name())).unwrap();
    }
    for name in RECORDINGS {
        let released = std::fs::read(folder.join(format!("{name}.json"))).unwrap();
        let released: Value = serde_json::from_slice(&released).unwrap();
        for (output, words) in COMMANDS {
            let mut command = Command::new(env!("CARGO_BIN_EXE_turntrace"));
            command.args(words.split(' ')).args(["--recording", &format!("./{name}.turntrace")]);
            let done = command.current_dir(&scratch).output().unwrap();
            assert!(done.status.success(), "{name}: {done:?}");
            let values = serde_json::Deserializer::from_slice(&done.stdout).into_iter::<Value>();
            let found = values.map(Result::unwrap).collect();
            assert_eq!(difference(&released[output], &found), None, "`{words}` of {name}");
        }
    }
}
