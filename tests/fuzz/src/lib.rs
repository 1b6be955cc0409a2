//! What each fuzz target does with its bytes. None may panic, and each goes on to the code that takes
//! the parser's result.

mod journal;

use bstr::BString;
use turntrace::capture::decode::network::hosts;
use turntrace::capture::decode::{Decoder, LiveSystem};
use turntrace::claims::extract;
use turntrace::collector::socket::protocol::Request;
use turntrace::facts::MountEntry;
use turntrace::facts::mark::Statement;
use turntrace::facts::{Fact, Header, Mark, Status, Witness};
use turntrace::host::mountinfo;
use turntrace::receipt::{Ledger, Outline, Part, Scope};
use turntrace::{agents, paths};
use turntrace_ebpf::record;

/// A disk on which every name that ends in `l` is a symbolic link.
struct Disk;

impl LiveSystem for Disk {
    fn link(&self, path: &[u8]) -> Option<BString> {
        path.ends_with(b"l").then(|| "../a/l".into())
    }

    fn exists(&self, path: &[u8]) -> bool {
        path.len().is_multiple_of(2)
    }

    fn mounts(&self) -> Vec<MountEntry> {
        mountinfo::parse(b"1 0 0:0 / / rw - ext4 a rw\n2 1 0:1 / /p rw - proc p rw\n3 1 0:0 /a /b rw - ext4 a rw")
    }

    fn image(&self, _pid: u32) -> [Vec<u8>; 3] {
        [b"/bin/sh".into(), b"sh\0-c\0x\0".into(), b"TURNTRACE_CALL=c\0".into()]
    }

    fn resolvers(&self) -> Vec<std::net::IpAddr> {
        vec![[192, 0, 2, 53].into()]
    }

    fn without_rights(&self, work: &mut (dyn FnMut() + Send)) {
        work();
    }
}

/// The first byte picks the witness. Each record is then led by two bytes: its length, and a choice
/// between raw bytes and a short form, without which a fuzzer seldom gets two records to meet.
pub fn ring(bytes: &[u8]) {
    let Some((witness, mut rest)) = bytes.split_first() else { return };
    let witness = [Witness::Fentry, Witness::Ctime, Witness::None][usize::from(witness % 3)];
    let (mut decoder, mut facts) =
        (Decoder::new(0, witness, None, Box::new(Disk), &[]), Vec::new());
    while let [length, form, after @ ..] = rest {
        let body;
        (body, rest) = after.split_at(usize::from(*length).min(after.len()));
        decoder.record(&if form % 8 == 0 {
            body.to_vec()
        } else {
            expand(body, facts.len() as u64)
        });
        decoder.release(u64::from(*form) << 22, |fact| facts.push(fact));
    }
    decoder.finish(1 << 40);
    decoder.release_all(|fact| facts.push(fact));
    for fact in &facts {
        let Fact::Event(event) = fact else { continue };
        for name in event
            .operation
            .file()
            .map(|file| &file.name)
            .into_iter()
            .chain(event.operation.destination())
        {
            assert_eq!(
                name.path,
                paths::normalize(b"/", &name.path),
                "a stored name is absolute and plain"
            );
        }
    }
    receipt(&Header { witness, ..Header::default() }, facts);
}

/// A record from six bytes for its header, and eight for each place.
fn expand(short: &[u8], time: u64) -> Vec<u8> {
    let Some((&[kind, op, who, result, flags, state], places)) = short.split_first_chunk() else {
        return Vec::new();
    };
    let header = record::Header {
        kind: kind % 12,
        op: op % 36,
        execs: (who >> 7).into(),
        process: (who & 3).into(),
        token: (who >> 2 & 3).into(),
        view: (who >> 4 & 1).into(),
        result: i32::from(result as i8).min(0),
        flags: u32::from(flags & 7) | u32::from(flags >> 3) << 6,
        state: state.into(),
        time,
        ..bytemuck::Zeroable::zeroed()
    };
    let mut record = bytemuck::bytes_of(&header).to_vec();
    if let (record::kind::SOCKET, [family, state, port, name, bytes @ ..]) = (header.kind, places) {
        let mut socket = record::Socket {
            family: [1, 2, 10][usize::from(family % 3)],
            kind: u16::from(family >> 7) + 1,
            protocol: [6, 17][usize::from(family >> 7)],
            state: (state & 15).into(),
            peer_port: u16::from(*port).to_be(),
            ..bytemuck::Zeroable::zeroed()
        };
        socket.asked.length = (name & 31).into();
        socket.asked.words[0] = u64::from(socket.family) | u64::from(*name) << 16;
        return [&record[..], bytemuck::bytes_of(&socket), bytes].concat();
    }
    if ![
        record::kind::DONE,
        record::kind::SIGHTING,
        record::kind::SUBMITTED,
        record::kind::COMPLETED,
    ]
    .contains(&header.kind)
    {
        return [&record[..], places].concat();
    }
    let spell = |code: u8, words: [&str; 4]| {
        (0..4).map(|at| words[usize::from(code >> (2 * at) & 3)]).collect::<String>()
    };
    for &[text, path, inside, point, flags, mode, inode, device] in places.as_chunks().0 {
        let text = spell(text, ["", "a/", "l/", "../"]);
        let [path, point] = [path, point].map(|code| spell(code, ["", "a/", "b/", "l/"]));
        let place = record::Place {
            inode: (inode & 7).into(),
            links: (inode >> 6).into(),
            device: (device & 3).into(),
            depth: device >> 7,
            mode: u16::from(mode) << 8,
            flags,
            text: text.len() as u16,
            path: path.len() as u16,
            inside: u16::from(inside % 5 * 2).min(path.len() as u16),
            point: point.len() as u16,
            ..bytemuck::Zeroable::zeroed()
        };
        record.resize(record.len().next_multiple_of(8), 0);
        record.extend(
            [bytemuck::bytes_of(&place), text.as_bytes(), path.as_bytes(), point.as_bytes()]
                .concat(),
        );
    }
    record
}

/// Each line is a payload, which every adapter reads, and a message of the Agent Client Protocol.
pub fn hook(bytes: &[u8]) {
    for adapter in agents::ADAPTERS {
        let statements = bytes
            .split(|&byte| byte == b'\n')
            .filter_map(|payload| Some(agents::read(adapter, payload).ok()?.1));
        stated(statements.flatten());
        adapter.unwrap(bytes);
    }
    let mut reader = agents::acp::Reader::default();
    let told = bytes.split(|&byte| byte == b'\n').flat_map(|line| {
        let sides = [agents::acp::Side::Editor, agents::acp::Side::Agent];
        sides.map(|side| reader.read(side, line).statements).concat()
    });
    stated([Statement::Streamed { early: 1 }].into_iter().chain(told));
}

/// Each line is a request to the collector.
pub fn mark(bytes: &[u8]) {
    let statements = |line| match Request::read(line) {
        Ok((Request::Mark { statements, .. }, _)) => statements,
        _ => Vec::new(),
    };
    stated(bytes.split(|&byte| byte == b'\n').flat_map(statements));
}

pub fn journal(bytes: &[u8]) {
    if let Some((header, facts)) = journal::read_edited(bytes) {
        receipt(&header, facts);
    }
}

pub fn claims(bytes: &[u8]) {
    for claim in extract::decode(bytes).map(|text| extract::read(&text).files).unwrap_or_default() {
        assert!(!claim.subject.text.is_empty(), "a claim is about something");
    }
}

/// What a program sends first, what a proxy replies, and a DNS answer.
pub fn traffic(bytes: &[u8]) {
    let (before, after) = bytes.split_at(bytes.len() / 2);
    let later = hosts::requests(&mut before.into(), after);
    let named = hosts::opening(bytes).and_then(|it| it.host).into_iter().chain(later);
    for name in named.map(|it| it.name).chain(hosts::answer(bytes).map(|it| it.0)) {
        let is_plain = |it: u8| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-' | b'_' | b':');
        assert!(name.len() <= 253 && name.bytes().all(is_plain), "only a name is kept");
    }
    for sent in [&b"CONNECT "[..], b"GET http", &[4], &[5]] {
        hosts::accepted(sent, bytes);
    }
}

pub fn mountinfo(bytes: &[u8]) {
    let mounts = mountinfo::parse(bytes);
    for mount in &mounts {
        assert!(mountinfo::locate(&mounts, &mount.point).is_some(), "a mount holds its own point");
    }
}

fn stated(statements: impl Iterator<Item = Statement>) {
    let mark = |(time, mut statement): (u64, Statement)| {
        statement.clean();
        Fact::Mark(Box::new(Mark { time, sender: None, process: None, statement }))
    };
    receipt(&Header::default(), (0..).zip(statements).map(mark).collect());
}

/// Attributes and nets the facts, as a reader would.
fn receipt(header: &Header, facts: Vec<Fact>) {
    let (events, outline): (Vec<_>, Vec<_>) =
        (1..).zip(facts).partition(|(_, fact)| fact.is_file_event());
    let mut builder = Outline::new(header, agents::habits);
    outline.into_iter().for_each(|(seq, fact)| builder.push(seq, fact));
    let recording = builder.finish(Status::Cut);
    let (mut ledger, mut placer) =
        (Ledger::new(&recording, Part::disjoint(&recording, Scope::All)), recording.placer());
    for (seq, fact) in events {
        if let Fact::Event(event) = fact {
            ledger.push(&placer.place(seq, event));
        }
    }
    ledger.finish();
}
