//! What the tests of this folder share: pieces of format 2, and the binary under a memory cap.

use std::path::Path;
use std::process::Command;

use turntrace::facts::{Fact, Header, Status};
use turntrace::journal::{Journal, Writer};

pub fn number(value: usize) -> Vec<u8> {
    match value {
        ..0x80 => vec![value as u8],
        _ => [vec![value as u8 | 0x80], number(value >> 7)].concat(),
    }
}

/// A string or a record: the parts, led by their length.
pub fn sized(parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [number(body.len()), body].concat()
}

/// A column's first fact.
pub fn frame(time: usize, process: Option<u8>, kind: u8, body: &[&[u8]]) -> Vec<u8> {
    let process = process.map_or(vec![0], |process| vec![1, process]);
    [vec![0], number(time * 2), vec![0], process, vec![kind], sized(body)].concat()
}

/// Each run of facts becomes a batch. The last ends with the end.
pub fn write(path: &Path, header: &Header, batches: &[&[Fact]]) {
    let mut writer = Writer::create(path, 0o644, header).unwrap();
    for facts in batches {
        writer.flush().unwrap();
        facts.iter().for_each(|fact| writer.append(fact));
    }
    writer.finish().unwrap();
}

pub fn read(path: &Path) -> anyhow::Result<(Header, Status, Vec<Fact>)> {
    let (journal, mut facts) = (Journal::peek(path)?, Vec::new());
    journal.all(|_, fact| {
        facts.push(fact);
        Ok(())
    })?;
    Ok((journal.header().clone(), journal.status(), facts))
}

/// Gives the status and all that was printed. The limits are 1 GB and 20 s of processor time.
pub fn capped(words: &str, path: &Path) -> (Option<i32>, String) {
    let script = format!(
        "ulimit -c 0; ulimit -t 20; ulimit -v 1048576; exec \"$0\" {words} --recording \"$1\" 2>&1"
    );
    let mut command = Command::new("sh");
    let done = command.args(["-c", &script, env!("CARGO_BIN_EXE_turntrace")]).arg(path).output();
    let done = done.unwrap();
    (done.status.code(), String::from_utf8_lossy(&done.stdout).into())
}
