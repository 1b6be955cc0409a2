//! A damaged or crafted file gets an error that says so, within limits on memory and time.

use std::path::Path;

use turntrace::facts::*;
use turntrace::journal::verify;

use crate::bytes::{capped, frame, number, read, sized, write};
use crate::craft::{Batch, Crafted};
use crate::{FIXTURES, facts};

/// Two steps of the clock and the end, each in a batch.
fn small(format: usize) -> Crafted {
    let outlines = match format {
        1 => [vec![0, 5, 1, 0], vec![0, 5, 2, 0], vec![0, 6, 3, 0, 0, 0]],
        _ => [(5, &[1, 0][..]), (5, &[2, 0]), (6, &[4, 3, 0, 0, 0])]
            .map(|(kind, body)| frame(1, None, kind, &[body])),
    };
    let batches = outlines.map(|outline| Batch { count: 1, outline, ..Batch::default() }).into();
    Crafted { batches, ..Crafted::load(Path::new(FIXTURES[format - 1].0)) }
}

fn in_each_format(test: impl Fn(Crafted, &Path)) {
    for format in [1, 2] {
        test(small(format), &tempfile::tempdir().unwrap().path().join("r.turntrace"));
    }
}

#[track_caller]
fn assert_refused(path: &Path, cause: &str) {
    for (words, status) in [("show", 2), ("verify", 1)] {
        let (found, said) = capped(words, path);
        assert!(
            found == Some(status) && said.contains("damaged") && said.contains(cause),
            "{words}: {found:?} {said}"
        );
    }
}

#[test]
fn no_flipped_bit_and_no_cut_changes_what_a_recording_says() {
    use std::os::unix::fs::FileExt;
    in_each_format(|crafted, path| {
        crafted.save(path);
        let (bytes, whole, mut refused) = (std::fs::read(path).unwrap(), read(path).unwrap(), 0);
        let mut check = |what: String| match read(path) {
            Ok(found) => assert_eq!(found, whole, "{what}"),
            Err(_) => {
                assert!(refused % 9 != 0 || verify(path).is_err(), "{what}");
                refused += 1;
            }
        };
        let file = std::fs::File::options().write(true).open(path).unwrap();
        for (at, byte) in (0..).zip(&bytes) {
            // Most of the file is free space, where one bit of each byte must do.
            let is_free = bytes[at as usize..].starts_with(&[0; 12]);
            for bit in (0..8).filter(|bit| !is_free || *bit == at % 8) {
                file.write_all_at(&[byte ^ 1 << bit], at).unwrap();
                check(format!("bit {bit} of byte {at}"));
            }
            file.write_all_at(&[*byte], at).unwrap();
        }
        for length in (0..bytes.len() as u64 / 8).rev().map(|it| it * 8) {
            file.set_len(length).unwrap();
            check(format!("cut to {length}"));
        }
        assert!(refused > 4000, "only {refused} were refused");
    });
}

#[test]
fn a_seal_on_an_earlier_batch_is_no_end() {
    in_each_format(|mut crafted, path| {
        crafted.batches.pop();
        crafted.save(path);
        assert_refused(path, "cut off after fact 2");
    });
}

#[test]
fn many_small_batches_cannot_unpack_large() {
    in_each_format(|mut crafted, path| {
        let step = |offset| match crafted.format {
            1 => [number(offset), vec![5, 0, 0]].concat(),
            _ => frame(0, None, 5, &[&[0, 0]]),
        };
        // Facts that repeat, or in format 1, where their offsets cannot, commands of empty words.
        let words = [number(60_000), vec![0; 60_000]].concat();
        let (count, outline) = match crafted.format {
            1 => (1, [&[0, 0, 0, 0, 1, 0], &words[..], &[0; 7]].concat()),
            _ => (10_000, (0..10_000).flat_map(step).collect()),
        };
        crafted.batches.splice(..0, vec![Batch { count, outline, ..Batch::default() }; 400]);
        crafted.save(path);
        assert_refused(path, "unpacks to far more");
    });
}

#[test]
fn no_length_or_count_is_believed() {
    in_each_format(|sound, path| {
        let exec = |argv: &[u8]| match sound.format {
            1 => [&[0, 0, 0, 0, 1, 0], argv, &[0; 7]].concat(),
            _ => frame(0, Some(0), 0, &[&[1], &sized(&[&sized(&[&[0], argv, &[0; 6]])]), &[0]]),
        };
        let name = [&[0], &sized(&[&b"/a".repeat(1 << 20)])[..], &[1]].concat();
        let chmod = match sound.format {
            1 => [&[0, 0, 0, 0, 16], &name[..], &[0; 4]].concat(),
            _ => frame(
                0,
                Some(0),
                0,
                &[&[16], &sized(&[&sized(&[&sized(&[&name]), &[0; 4]])]), &[0]],
            ),
        };
        let one = |outline| Batch { count: 1, outline, ..Batch::default() };
        for (batch, cause) in [
            (one(exec(&number(u32::MAX as usize))), "unpacks to far more"),
            (one(exec(&[number(8 << 20), vec![0; 8 << 20]].concat())), "unpacks to far more"),
            (one(exec(&[vec![1], number(u32::MAX as usize)].concat())), "malformed"),
            (one(vec![0; 33 << 20]), "claims to hold"),
            (Batch { count: u32::MAX, ..sound.batches[0].clone() }, "claims 4294967295 facts"),
            (Batch { count: 2, ..sound.batches[0].clone() }, "misnumbered"),
            (Batch { count: 1, files: chmod.clone(), ..Batch::default() }, "malformed"),
        ] {
            let mut crafted = sound.clone();
            crafted.batches[0] = batch;
            crafted.save(path);
            assert_refused(path, cause);
        }
        let words = [&b"{\"command\":["[..], &b"[],".repeat(4 << 20)].concat();
        for header in [vec![b' '; 33 << 20], words] {
            Crafted { header, ..sound.clone() }.save(path);
            assert_refused(path, "its header is unreadable");
        }
    });
}

#[test]
fn tables_that_compute_are_refused() {
    const SLOW: &str = "instr(printf('%.*c', 200000 + n, 'a'), printf('%.*cb', 100000, 'a'))";
    let statistics = format!(
        "CREATE TABLE slow (n, tbl AS ({SLOW}), idx, stat);
         PRAGMA writable_schema = ON;
         CREATE TABLE sqlite_stat1 (n, idx, stat);
         WITH RECURSIVE many(n) AS (SELECT 1 UNION SELECT n + 1 FROM many LIMIT 5000)
         INSERT INTO sqlite_stat1 (n) SELECT n FROM many;
         UPDATE sqlite_schema SET sql = (SELECT replace(sql, 'slow', 'sqlite_stat1') FROM sqlite_schema WHERE name = 'slow')
         WHERE name = 'sqlite_stat1'"
    );
    in_each_format(|crafted, path| {
        for trick in [
            "ALTER TABLE batches RENAME TO rows; CREATE VIEW batches AS SELECT * FROM rows",
            "ALTER TABLE batches DROP keys; ALTER TABLE batches ADD keys AS (zeroblob(900000000))",
            "ALTER TABLE batches RENAME TO rows; CREATE TABLE batches AS SELECT * FROM rows",
            "DROP TABLE recording; CREATE VIRTUAL TABLE recording USING fts5(header, digest)",
            &statistics,
        ] {
            crafted.save(path);
            rusqlite::Connection::open(path).unwrap().execute_batch(trick).unwrap();
            assert_refused(path, "its tables are");
        }
    });
}

#[test]
fn what_a_collector_stores_is_read_however_well_it_packs() {
    let event =
        |operation| Fact::Event(Event { time: 1, process: ProcessId(0), operation, errno: None });
    let exec = Exec { argv: vec!["".into(); 40_000], ..Exec::default() };
    let (batch, end) =
        (vec![event(Operation::Exec(Box::new(exec))); 5], [Fact::End(End::default())]);
    let deep = [event(Operation::Chmod { file: facts::file(&"a/".repeat(9000), FileType::File) })];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("r.turntrace");
    write(&path, &facts::header(), &[vec![&batch[..]; 20], vec![&deep, &end]].concat());
    let found = read(&path).unwrap().2;
    assert_eq!((found.len(), &found[95..100]), (102, &batch[..]));
    assert!(matches!(found[100], Fact::Loss(Loss { cause: LossCause::NameTooLong, .. })));
}

#[test]
fn a_recording_that_is_too_large_for_the_memory_is_not_called_damaged() {
    let steps: Vec<_> = (0..5000).map(|time| Fact::Clock { time, wall: 0 }).collect();
    let (folder, end) = (tempfile::tempdir().unwrap(), [Fact::End(End::default())]);
    let path = folder.path().join("r.turntrace");
    write(&path, &facts::header(), &[vec![&steps[..]; 220], vec![&end]].concat());
    let (status, said) = capped("show", &path);
    assert!(
        status == Some(2) && said.contains("half of the memory") && !said.contains("damaged"),
        "{said}"
    );
}
