use bstr::BString;

use super::layout::{record, variants};
use crate::facts::{End, ExitStatus, Fact, Header, ProcessId, Subject, Witness};
use crate::journal::wire::{Fault, Input, Output, Stored};

record!(Header {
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
    socket: String;
    conversation: Option<String>,
    compared: bool,
    contents: bool,
    own_checks: Vec<String>,
    network: bool,
    attributes: Vec<(String, String)>,
});

// Every enum in the header needs an `else`, or an earlier release could not even name the recording.
variants!(Subject {
    0 => Command,
    1 => Pid(pid: u32),
    2 => Cgroup(folder: BString),
    3 => Container { engine: String, name: String, id: String },
    4 => Undo { of: String },
} else Command);

variants!(Witness {
    0 => Fentry,
    1 => Ctime,
    2 => None,
} else None);

record!(End {
    time: u64,
    status: Option<ExitStatus>,
    early: bool,
    survivors: Vec<ProcessId>;
});

/// The header is led by the format, which puts that into the hash chain.
const FORMAT: u32 = 2;

pub fn put_header(header: &Header) -> Vec<u8> {
    let mut out = Output::default();
    (FORMAT, Fact::PARTS).put(&mut out);
    header.put(&mut out);
    out.bytes
}

/// Also gives whether its writer knew kinds or fields of facts that this release does not.
pub fn take_header(input: &mut Input) -> Result<(Header, bool), Fault> {
    let (FORMAT, parts) = input.take::<(u32, u32)>()? else { return Err(Fault::Malformed) };
    let header = input.take()?;
    input.skipped |= !input.bytes.is_empty();
    Ok((header, parts > Fact::PARTS))
}
