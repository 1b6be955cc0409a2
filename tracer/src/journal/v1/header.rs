//! The header, which is JSON.

use bstr::BString;
use serde::Deserialize;

use crate::facts;
use crate::journal::wire::{Fault, Input};

#[derive(Deserialize)]
struct Header {
    id: String,
    name: Option<String>,
    started_at: i64,
    subject: Subject,
    command: Vec<BString>,
    agent: Option<String>,
    cwd: BString,
    project: BString,
    home: Option<BString>,
    reads: bool,
    witness: Witness,
    uid: u32,
    host: String,
    boot_id: String,
    kernel: String,
    version: String,
    socket: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Subject {
    Command,
    Pid(u32),
    Cgroup(BString),
    Container { engine: String, name: String, id: String },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Witness {
    Fentry,
    Ctime,
    None,
}

pub fn take_header(input: &mut Input) -> Result<facts::Header, Fault> {
    // Each word of the command opens with one of these.
    let words = input.bytes.iter().filter(|byte| b"[\"".contains(byte)).count();
    input.weigh(words as u64 * 48)?;
    let it: Header = serde_json::from_slice(input.bytes).map_err(|_| Fault::Malformed)?;
    Ok(facts::Header {
        id: it.id,
        name: it.name,
        started_at: it.started_at,
        subject: match it.subject {
            Subject::Command => facts::Subject::Command,
            Subject::Pid(pid) => facts::Subject::Pid(pid),
            Subject::Cgroup(folder) => facts::Subject::Cgroup(folder),
            Subject::Container { engine, name, id } => {
                facts::Subject::Container { engine, name, id }
            }
        },
        command: it.command,
        agent: it.agent,
        cwd: it.cwd,
        project: it.project,
        home: it.home,
        reads: it.reads,
        witness: match it.witness {
            Witness::Fentry => facts::Witness::Fentry,
            Witness::Ctime => facts::Witness::Ctime,
            Witness::None => facts::Witness::None,
        },
        uid: it.uid,
        host: it.host,
        boot_id: it.boot_id,
        kernel: it.kernel,
        version: it.version,
        socket: it.socket,
        ..Default::default()
    })
}
