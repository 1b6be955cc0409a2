//! The facts in the checked-in recordings: every variant that format 1 has, at least once.

#![allow(clippy::needless_update, reason = "the types of `facts` may gain fields")]

use turntrace::facts::mark::{Caller, Outcome, Statement, ToolCall, Work};
use turntrace::facts::*;

pub fn header() -> Header {
    Header {
        id: "0123456789ab".into(),
        name: Some("fixture".into()),
        started_at: 1_800_000_000_000_000_000,
        subject: Subject::Container {
            engine: "docker".into(),
            name: "box".into(),
            id: "c0ffee".into(),
        },
        command: vec!["agent".into(), b"\xff"[..].into()],
        agent: Some("claude-code".into()),
        cwd: "/shop".into(),
        project: "/shop".into(),
        home: Some("/home/dev".into()),
        reads: true,
        witness: Witness::Fentry,
        uid: 1000,
        host: "elsewhere".into(),
        boot_id: "boot".into(),
        kernel: "6.12.0".into(),
        version: "0.1.0".into(),
        socket: "turntrace/fixture".into(),
        ..Header::default()
    }
}

fn name(path: &str) -> Name {
    Name {
        filesystem: FilesystemId(0),
        path: format!("/shop/{path}").into(),
        certain: !path.starts_with("guess"),
    }
}

pub fn file(path: &str, kind: FileType) -> File {
    let number = path.bytes().fold(0, |sum, byte| sum * 31 % 9973 + u64::from(byte));
    let inode = (kind != FileType::Unknown).then_some(Inode {
        number,
        generation: 7,
        volume: 3,
        linked: path == "linked",
    });
    File { name: name(path), kind, inode, unlinked: path == "nameless" }
}

fn operations() -> Vec<Operation> {
    use Operation::*;
    let plain = |path| file(path, FileType::File);
    let rename =
        |from, to, target| Rename { from: plain(from), to: name(to), target: Box::new(target) };
    vec![
        FailedExec { program: "/bin/gone".into() },
        Chdir { to: name("src") },
        Open { file: plain("new"), read: false, write: true, created: true, truncated: false },
        Open { file: plain("emptied"), read: true, write: true, created: false, truncated: true },
        Write { file: plain("mapped"), mapped: true },
        Write { file: plain("nameless"), mapped: false },
        Truncate { file: plain("cut") },
        Unlink { file: plain("old") },
        Unlink { file: file("guess", FileType::Unknown) },
        Rmdir { file: file("old-folder", FileType::Dir) },
        Mkdir { file: file("new-folder", FileType::Dir) },
        Mknod { file: file("pipe", FileType::Other) },
        rename("a", "b", Target::Free),
        rename("c", "d", Target::Replaced(plain("d"))),
        rename("e", "f", Target::Exchanged(plain("f"))),
        rename("g", "g", Target::Same),
        rename("h", "i", Target::Unknown),
        Link { from: plain("linked"), to: name("link") },
        Symlink { file: file("symlink", FileType::Symlink), target: "new".into() },
        Chmod { file: plain("mode") },
        Chown { file: plain("owner") },
        Utime { file: plain("times") },
        Xattr { file: plain("attributes") },
    ]
}

fn statements() -> Vec<Statement> {
    let turn = || Some(String::from("2"));
    let callers = [Caller::Agent, Caller::Subagent(Some("s".into())), Caller::Call("m0".into())];
    let works =
        [Work::Any, Work::Shell, Work::Edit, Work::Look, Work::Server, Work::Delegate, Work::Other];
    let call = |(number, work): (usize, Work)| {
        let call = ToolCall {
            turn: turn(),
            id: Some(format!("m{number}")),
            tool: Some("Tool".into()),
            work,
            command: Some("true".into()),
            paths: vec!["/shop/new".into()],
            cwd: Some("/shop".into()),
            caller: callers[number % 3].clone(),
            ..ToolCall::default()
        };
        let outcome = Outcome {
            abandoned: number == 1,
            exit: Some(2),
            subagent: (number == 5).then(|| "s".into()),
            ..Outcome::default()
        };
        [Statement::CallBegan(call.clone()), Statement::CallEnded(call, outcome)]
    };
    let mut all = vec![
        Statement::Hook { agent: "claude-code".into() },
        Statement::TurnBegan { turn: turn(), prompt: Some("tidy".into()) },
    ];
    all.extend(works.into_iter().enumerate().flat_map(call));
    all.extend([
        Statement::SubagentEnded { subagent: "s".into() },
        Statement::Said { turn: turn(), text: "Done.".into() },
        Statement::TurnEnded { turn: turn() },
    ]);
    all
}

pub fn all() -> Vec<Fact> {
    let mut facts = vec![Fact::Filesystem(Filesystem {
        id: FilesystemId(0),
        device: (8, 1),
        kind: "ext4".into(),
    })];
    for (view, root, point) in [
        (View::Own, "/", "/"),
        (View::Sandbox, "/shop", "/work"),
        (View::Host, "/shop", "/srv/shop"),
    ] {
        facts.push(Fact::Mount(Mount {
            filesystem: FilesystemId(0),
            root: root.into(),
            point: point.into(),
            view,
        }));
    }
    let mut clock = (1..).map(|tick| tick * 1_000_000);
    let mut time = || clock.next().unwrap();
    let event = |time, process, operation, errno| {
        Fact::Event(Event { time, process: ProcessId(process), operation, errno })
    };
    let start = |process: u32, origin| {
        Operation::Start(Start { origin, pid: 100 + process, inner_pid: 1 + process })
    };
    let exec = Exec {
        program: "/bin/sh".into(),
        argv: vec!["sh".into(), "-c".into(), "work…".into()],
        argv_cut: true,
        cwd: Some(name("src")),
        uid: 1000,
        host: "box".into(),
        variables: "PATH\0TURNTRACE_CALL\0".into(),
        labels: vec![("TURNTRACE_CALL".into(), "c1".into())],
        ..Exec::default()
    };
    facts.push(event(time(), 0, start(0, Origin::Launched), None));
    facts.push(event(time(), 1, start(1, Origin::Forked { parent: ProcessId(0) }), None));
    facts.push(event(time(), 1, Operation::Exec(Box::new(exec)), None));
    for operation in operations() {
        let errno = matches!(operation, Operation::FailedExec { .. }).then_some(Errno::ENOENT);
        facts.push(event(time(), 1, operation, errno));
    }
    facts.push(event(
        time(),
        1,
        Operation::Unlink { file: file("stuck", FileType::Unknown) },
        Some(Errno::EACCES),
    ));
    facts.push(event(time(), 1, Operation::Exit(ExitStatus::Code(1)), None));
    for statement in statements() {
        let (sender, process) = (
            Some(ProcessId(0)),
            Some(ProcessId(0)).filter(|_| matches!(statement, Statement::CallBegan(_))),
        );
        facts.push(Fact::Mark(Box::new(Mark { time: time(), sender, process, statement })));
    }
    for (process, origin) in
        (2..).zip([Origin::Found { parent: Some(ProcessId(0)) }, Origin::Entered, Origin::Unknown])
    {
        facts.push(event(time(), process, start(process, origin), None));
    }
    facts.push(event(time(), 4, Operation::UnseenExec, None));
    facts.push(event(time(), 4, Operation::Exit(ExitStatus::Signal(9)), None));
    use LossCause::*;
    for cause in [RingFull, MapFull, ProgramSkipped, NameTooLong, Undecoded, JournalFull, Detached]
    {
        let (count, process) = if cause.is_gap() { (0, None) } else { (2, Some(ProcessId(3))) };
        facts.push(Fact::Loss(Loss { from: time(), to: time(), count, process, cause }));
    }
    facts.push(Fact::Clock { time: time(), wall: 1_900_000_000_000_000_000 });
    let survivors = [0, 2, 3].map(ProcessId).into();
    facts.push(Fact::End(End {
        time: time(),
        status: Some(ExitStatus::Code(0)),
        early: false,
        survivors,
        ..End::default()
    }));
    facts
}
