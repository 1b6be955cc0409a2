use std::path::{Path, PathBuf};

use rusqlite::Connection;
use tempfile::TempDir;

use super::*;
use crate::facts::*;

fn unlink(number: u64) -> Fact {
    let name =
        Name { filesystem: FilesystemId(0), path: format!("/f{number}").into(), certain: true };
    let operation = Operation::Unlink {
        file: File { name, kind: FileType::File, inode: None, unlinked: false },
    };
    Fact::Event(Event { time: number, process: ProcessId(0), operation, errno: None })
}

/// Four batches, each of a clock step between two file events.
fn facts() -> Vec<Fact> {
    (0..4)
        .flat_map(|batch| [unlink(batch), Fact::Clock { time: batch, wall: 0 }, unlink(batch + 10)])
        .collect()
}

fn begin() -> (TempDir, PathBuf, Writer) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("r.turntrace");
    let header = Header { id: "r".into(), socket: "turntrace/nobody".into(), ..Header::default() };
    let mut writer = Writer::create(&path, 0o600, &header).unwrap();
    for batch in facts().chunks(3) {
        batch.iter().for_each(|fact| writer.append(fact));
        writer.flush().unwrap();
    }
    (folder, path, writer)
}

fn sealed() -> (TempDir, PathBuf, String) {
    let (folder, path, mut writer) = begin();
    writer.append(&Fact::End(End::default()));
    (folder, path, writer.finish().unwrap())
}

fn read(path: &Path) -> anyhow::Result<Vec<Fact>> {
    let mut all = Vec::new();
    Journal::peek(path)?.all(|_, fact| {
        all.push(fact);
        Ok(())
    })?;
    Ok(all)
}

#[test]
fn an_ended_recording_is_one_file_with_every_fact_in_order() {
    let (folder, path, digest) = sealed();
    assert_eq!(read(&path).unwrap()[..12], facts());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    assert_eq!(verify(&path).unwrap(), Intact { id: "r".into(), facts: 13, digest, sealed: true });
}

#[test]
fn a_recording_whose_collector_died_keeps_what_was_stored() {
    let (_folder, path, writer) = begin();
    drop(writer);
    assert_eq!(
        (read(&path).unwrap(), Journal::peek(&path).unwrap().status()),
        (facts(), Status::Cut)
    );
    assert!(!verify(&path).unwrap().sealed);
}

#[test]
fn a_reader_does_not_see_what_comes_after_it_opened() {
    let (_folder, path, mut writer) = begin();
    let journal = Journal::peek(&path).unwrap();
    writer.append(&unlink(99));
    writer.flush().unwrap();
    let mut numbers = Vec::new();
    let visit = |seq, _| {
        numbers.push(seq);
        Ok(())
    };
    journal.file_events(|run| run.last >= 6, visit).unwrap();
    assert_eq!(numbers, [4, 6, 7, 9, 10, 12]);
}

#[test]
fn every_kind_of_tampering_is_found_and_no_reader_believes_it() {
    for (tampering, finding) in [
        (
            "UPDATE recording SET header = CAST(replace(header, 'nobody', 'anyone') AS BLOB)",
            "the header or the first batch was altered",
        ),
        (
            "UPDATE batches SET files = (SELECT files FROM batches WHERE first = 1) WHERE first = 4",
            "at fact 4 was altered",
        ),
        ("UPDATE batches SET keys = x'' WHERE first = 7", "at fact 7 was altered"),
        ("UPDATE batches SET count = 2 WHERE first = 7", "at fact 7 was altered"),
        ("DELETE FROM batches WHERE first = 4", "fact 4 is missing"),
        ("DELETE FROM batches WHERE first = 1", "fact 1 is missing"),
        ("DELETE FROM batches WHERE first > 7", "cut off after fact 9"),
        ("UPDATE batches SET first = 5 WHERE first = 13", "fact 7 is missing"),
        ("PRAGMA user_version = 1", "its header is unreadable"),
        ("DELETE FROM batches", "cut off after fact 0"),
        (
            "UPDATE batches SET first = -first WHERE first IN (4, 7); UPDATE batches SET first = 11 + first WHERE first < 0",
            "at fact 4 was altered",
        ),
    ] {
        let (_folder, path, _) = sealed();
        Connection::open(&path).unwrap().execute_batch(tampering).unwrap();
        let error = format!("{:#}", verify(&path).unwrap_err());
        assert!(error.contains(finding), "{tampering}: {error}");
        assert!(format!("{:#}", read(&path).unwrap_err()).contains("is damaged"), "{tampering}");
    }
}

#[test]
fn a_batch_that_lacks_a_name_is_passed_over() {
    let (_folder, path, _) = sealed();
    let mut found = Vec::new();
    let visit = |_, fact| {
        found.push(fact);
        Ok(())
    };
    let journal = Journal::peek(&path).unwrap();
    journal.file_events(|run| run.has(Key::last(b"f12")), visit).unwrap();
    assert_eq!(found, [unlink(2), unlink(12)]);
}

#[test]
fn an_index_that_hides_an_event_is_found_even_in_a_sound_chain() {
    let (_folder, path, writer) = begin();
    drop(writer);
    let db = Connection::open(&path).unwrap();
    let column = |name: &str, first: i64| -> Vec<u8> {
        let query = format!("SELECT {name} FROM batches WHERE first = ?");
        db.query_one(&query, [first], |row| row.get(0)).unwrap()
    };
    let files_digest = column("files_digest", 10).try_into().unwrap();
    let outline = &column("outline", 10);
    let head = chain::Head { first: 10, count: 3, files_digest, keys: &[], outline };
    let digest = head.link(&column("digest", 7).try_into().unwrap());
    db.execute("UPDATE batches SET keys = x'', digest = ? WHERE first = 10", [digest]).unwrap();
    let error = format!("{:#}", verify(&path).unwrap_err());
    assert!(error.ends_with("its index disagrees with its events"), "{error}");
}

#[test]
fn additions_and_a_missing_seal_are_found() {
    for (tampering, finding) in [
        ("CREATE VIEW changes AS SELECT 1", "its tables are not those of a recording"),
        ("INSERT INTO recording SELECT * FROM recording", "its header is unreadable"),
        ("UPDATE recording SET digest = NULL", "its seal was removed"),
    ] {
        let (_folder, path, _) = sealed();
        Connection::open(&path).unwrap().execute_batch(tampering).unwrap();
        assert_eq!(verify(&path).unwrap_err().to_string(), finding);
    }
}

#[test]
fn a_newer_format_is_refused() {
    let (_folder, path, _) = sealed();
    Connection::open(&path).unwrap().pragma_update(None, "user_version", FORMAT + 1).unwrap();
    let error = read(&path).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("is a recording of format 3, and this turntrace reads formats 1 to 2"),
        "{error}"
    );
    assert_eq!(crate::error::hint(&error), Some("Upgrade turntrace to read it."));
}
