//! Recordings of a later release, which hold what this one does not know.

use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;
use turntrace::facts::*;

use crate::bytes::{capped, frame, read, sized, write};
use crate::craft::{Batch, Crafted};
use crate::facts;

/// When process 2 is at work in the call `c2`. Process 1 ran `c1` before.
const IN_C2: usize = 250;

/// Two calls that each delete a file, with `extra` in the middle of the second.
fn recording(extra: Option<Batch>, edit: impl FnOnce(&mut Crafted)) -> (TempDir, PathBuf) {
    let event = |time, process, operation| {
        Fact::Event(Event { time, process: ProcessId(process), operation, errno: None })
    };
    let start = |pid, origin| Operation::Start(Start { origin, pid, inner_pid: pid });
    let mut all = facts::all()[..2].to_vec();
    all.push(event(1, 0, start(10, Origin::Launched)));
    for call in 1..=2 {
        let time = u64::from(call) * 100;
        let labels = vec![("TURNTRACE_CALL".into(), format!("c{call}"))];
        let exec =
            Exec { program: "/bin/rm".into(), argv: vec!["rm".into()], labels, ..Exec::default() };
        let file = facts::file(&format!("f{call}"), FileType::File);
        all.extend([
            event(time, call, start(10 + call, Origin::Forked { parent: ProcessId(0) })),
            event(time + 1, call, Operation::Exec(Box::new(exec))),
            event(time + 2, call, Operation::Unlink { file }),
            event(time + 90, call, Operation::Exit(ExitStatus::Code(0))),
        ]);
    }
    all.push(Fact::End(End { time: 400, ..End::default() }));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("r.turntrace");
    let (before, after) = all.split_at(all.len() - 2);
    write(&path, &facts::header(), &[before, &after[..1], &after[1..]]);
    let mut crafted = Crafted::load(&path);
    crafted.batches.splice(1..1, extra);
    // The count of parts, which follows the format.
    let width = crafted.header[1..].iter().position(|byte| *byte < 0x80).unwrap();
    crafted.header.splice(1..=1 + width, [0xff, 0xff, 0x7f]);
    edit(&mut crafted);
    crafted.save(&path);
    (folder, path)
}

/// The completeness of the recording, `c1` and `c2`, then whether each left `/shop/kept` untouched.
fn judged(path: &std::path::Path) -> Value {
    let json = |words: &str| serde_json::from_str::<Value>(&capped(words, path).1).unwrap();
    assert_eq!(json("verify --json")["intact"], true);
    let receipt = json("show --json");
    let calls = &receipt["turns"][0]["calls"];
    if receipt["complete"] == false {
        assert_eq!(receipt["losses"][0]["cause"], "newer_release");
        assert!(capped("show", path).1.contains("a newer turntrace"));
    }
    assert_eq!(calls[1]["changes"][0]["path"], "/shop/f2");
    let verdict = |call| {
        json(&format!("check --json --call {call} --untouched /srv/shop/kept"))["verdicts"][0]["verdict"].take()
    };
    json!([
        receipt["complete"],
        calls[0]["complete"],
        calls[1]["complete"],
        verdict("c1"),
        verdict("c2")
    ])
}

/// A `Chmod` of `/shop/mode`, with its type and what follows the file.
fn chmod(kind: u8, more: &[u8]) -> Vec<u8> {
    let name = sized(&[&[0], &sized(&[b"/shop/mode"]), &[1]]);
    let file = sized(&[&name, &[kind, 0], &[0, 0]]);
    frame(IN_C2, Some(2), 0, &[&[16], &sized(&[&file, more]), &[0]])
}

fn in_files(files: Vec<u8>) -> Batch {
    let mut index = turntrace::journal::Index::default();
    let operation = Operation::Chmod { file: facts::file("mode", FileType::File) };
    index.add(&Event { time: 0, process: ProcessId(2), operation, errno: None });
    Batch { count: 1, keys: index.pack(), files, ..Batch::default() }
}

fn in_outline(outline: Vec<u8>) -> Batch {
    Batch { count: 1, outline, ..Batch::default() }
}

#[test]
fn a_newer_release_that_used_nothing_new_is_read_whole() {
    let (_folder, path) = recording(Some(in_files(chmod(0, &[]))), |_| {});
    let table =
        "CREATE TABLE copies (digest BLOB PRIMARY KEY, bytes BLOB); ALTER TABLE batches ADD more";
    rusqlite::Connection::open(&path).unwrap().execute_batch(table).unwrap();
    assert_eq!(judged(&path), json!([true, true, true, "confirmed", "confirmed"]));
}

#[test]
fn what_is_skipped_makes_its_own_call_unknown_and_no_other() {
    let statement = sized(&[&[0xfa, 1], &[0, 0], &[120], &sized(&[b"new"])]);
    for (what, batch, is_kept) in [
        ("a kind", in_outline(frame(IN_C2, None, 120, &[b"new"])), false),
        ("a kind among the files", in_files(frame(IN_C2, Some(2), 120, &[b"new"])), false),
        ("an operation", in_outline(frame(IN_C2, Some(2), 0, &[&[120, 1, 7, 0]])), false),
        ("a statement", in_outline(frame(IN_C2, None, 1, &[&statement])), false),
        ("a type of file", in_files(chmod(120, &[])), false),
        ("a field of a file event", in_files(chmod(0, b"new")), true),
        ("a field of a fact", in_outline(frame(IN_C2, None, 5, &[&[0xfa, 1, 0], b"new"])), true),
    ] {
        let (_folder, path) = recording(Some(batch), |_| {});
        assert_eq!(judged(&path), json!([false, true, false, "confirmed", "unknown"]), "{what}");
        assert_eq!(read(&path).unwrap().2.len(), 13 + usize::from(is_kept), "{what}");
    }
}

#[test]
fn a_field_of_the_header_bears_on_everything() {
    let (_folder, path) = recording(None, |it| {
        let width = it.header[4..].iter().position(|byte| *byte < 0x80).unwrap();
        // The known fields that were not stored take a zero each.
        let fields = sized(&[&it.header[5 + width..], &[0; 20], b"new"]);
        it.header = [&it.header[..4], &fields].concat();
    });
    assert_eq!(judged(&path), json!([false, false, false, "unknown", "unknown"]));
    assert_eq!(read(&path).unwrap().0, facts::header());
}

#[test]
fn an_end_that_cannot_be_read_still_seals() {
    let end = frame(400, None, 6, &[&sized(&[&[0x90, 3], &[1, 120, 0], &[0, 0]])]);
    let (_folder, path) = recording(None, |it| it.batches[2] = in_outline(end));
    assert_eq!(judged(&path), json!([false, true, true, "confirmed", "confirmed"]));
    assert_eq!(read(&path).unwrap().1, Status::Ended);
}
