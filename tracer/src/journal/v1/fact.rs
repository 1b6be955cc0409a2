//! The facts, in postcard's encoding: fields in order, and a variant led by its number.

use crate::facts::mark::{Caller, Outcome, Statement, ToolCall, Work};
use crate::facts::{
    End, Event, Exec, ExitStatus, Fact, File, FileType, Filesystem, Inode, Loss, LossCause, Mark,
    Mount, Name, Operation, Origin, Start, Target, View,
};
use crate::journal::wire::{Fault, Frame, Input};

type Taken<T> = Result<T, Fault>;

pub fn take_frame(it: &mut Input) -> Taken<Frame> {
    let (offset, fact) = (it.take::<u32>()?.into(), fact(it)?);
    Ok(Frame { offset, is_end: matches!(fact, Fact::End(_)), fact: Some(fact), skipped: None })
}

fn optional<T>(it: &mut Input, take: impl FnOnce(&mut Input) -> Taken<T>) -> Taken<Option<T>> {
    it.take::<bool>()?.then(|| take(it)).transpose()
}

fn one_of<T: Copy>(it: &mut Input, variants: &[T]) -> Taken<T> {
    variants.get(usize::from(it.take::<u8>()?)).copied().ok_or(Fault::Malformed)
}

fn fact(it: &mut Input) -> Taken<Fact> {
    use LossCause::*;
    const CAUSES: [LossCause; 7] =
        [RingFull, MapFull, ProgramSkipped, NameTooLong, Undecoded, JournalFull, Detached];
    Ok(match it.take::<u8>()? {
        0 => Fact::Event(Event {
            time: it.take()?,
            process: it.take()?,
            operation: operation(it)?,
            errno: it.take()?,
        }),
        1 => Fact::Mark(Box::new(Mark {
            time: it.take()?,
            sender: it.take()?,
            process: it.take()?,
            statement: statement(it)?,
        })),
        2 => Fact::Loss(Loss {
            from: it.take()?,
            to: it.take()?,
            count: it.take()?,
            process: it.take()?,
            cause: one_of(it, &CAUSES)?,
        }),
        3 => Fact::Filesystem(Filesystem { id: it.take()?, device: it.take()?, kind: it.take()? }),
        4 => Fact::Mount(Mount {
            filesystem: it.take()?,
            root: it.take()?,
            point: it.take()?,
            view: one_of(it, &[View::Own, View::Sandbox, View::Host])?,
        }),
        5 => Fact::Clock { time: it.take()?, wall: it.take()? },
        6 => Fact::End(End {
            time: it.take()?,
            status: optional(it, exit_status)?,
            early: it.take()?,
            survivors: it.take()?,
            ..End::default()
        }),
        _ => return Err(Fault::Malformed),
    })
}

fn operation(it: &mut Input) -> Taken<Operation> {
    Ok(match it.take::<u8>()? {
        0 => {
            Operation::Start(Start { origin: origin(it)?, pid: it.take()?, inner_pid: it.take()? })
        }
        1 => Operation::Exec(Box::new(Exec {
            program: it.take()?,
            argv: it.take()?,
            argv_cut: it.take()?,
            cwd: optional(it, name)?,
            uid: it.take()?,
            host: it.take()?,
            variables: it.take()?,
            labels: it.take()?,
            ..Exec::default()
        })),
        2 => Operation::FailedExec { program: it.take()? },
        3 => Operation::UnseenExec,
        4 => Operation::Exit(exit_status(it)?),
        5 => Operation::Chdir { to: name(it)? },
        6 => Operation::Open {
            file: file(it)?,
            read: it.take()?,
            write: it.take()?,
            created: it.take()?,
            truncated: it.take()?,
        },
        7 => Operation::Write { file: file(it)?, mapped: it.take()? },
        8 => Operation::Truncate { file: file(it)? },
        9 => Operation::Unlink { file: file(it)? },
        10 => Operation::Rmdir { file: file(it)? },
        11 => Operation::Mkdir { file: file(it)? },
        12 => Operation::Mknod { file: file(it)? },
        13 => Operation::Rename { from: file(it)?, to: name(it)?, target: Box::new(target(it)?) },
        14 => Operation::Link { from: file(it)?, to: name(it)? },
        15 => Operation::Symlink { file: file(it)?, target: it.take()? },
        16 => Operation::Chmod { file: file(it)? },
        17 => Operation::Chown { file: file(it)? },
        18 => Operation::Utime { file: file(it)? },
        19 => Operation::Xattr { file: file(it)? },
        _ => return Err(Fault::Malformed),
    })
}

fn target(it: &mut Input) -> Taken<Target> {
    Ok(match it.take::<u8>()? {
        0 => Target::Free,
        1 => Target::Replaced(file(it)?),
        2 => Target::Exchanged(file(it)?),
        3 => Target::Same,
        4 => Target::Unknown,
        _ => return Err(Fault::Malformed),
    })
}

fn origin(it: &mut Input) -> Taken<Origin> {
    Ok(match it.take::<u8>()? {
        0 => Origin::Forked { parent: it.take()? },
        1 => Origin::Launched,
        2 => Origin::Found { parent: it.take()? },
        3 => Origin::Entered,
        4 => Origin::Unknown,
        _ => return Err(Fault::Malformed),
    })
}

fn exit_status(it: &mut Input) -> Taken<ExitStatus> {
    Ok(one_of(it, &[ExitStatus::Code, ExitStatus::Signal])?(it.take()?))
}

fn name(it: &mut Input) -> Taken<Name> {
    Ok(Name { filesystem: it.take()?, path: it.take()?, certain: it.take()? })
}

fn file(it: &mut Input) -> Taken<File> {
    use FileType::{Dir, Other, Symlink, Unknown};
    let (name, kind) = (name(it)?, one_of(it, &[FileType::File, Dir, Symlink, Other, Unknown])?);
    Ok(File { name, kind, inode: optional(it, inode)?, unlinked: it.take()? })
}

fn inode(it: &mut Input) -> Taken<Inode> {
    Ok(Inode { number: it.take()?, generation: it.take()?, volume: it.take()?, linked: it.take()? })
}

fn statement(it: &mut Input) -> Taken<Statement> {
    Ok(match it.take::<u8>()? {
        0 => Statement::Said { turn: it.take()?, text: it.take()? },
        1 => Statement::Hook { agent: it.take()? },
        2 => Statement::TurnBegan { turn: it.take()?, prompt: it.take()? },
        3 => Statement::TurnEnded { turn: it.take()? },
        4 => Statement::CallBegan(call(it)?),
        5 => Statement::CallEnded(
            call(it)?,
            Outcome {
                abandoned: it.take()?,
                exit: it.take()?,
                subagent: it.take()?,
                ..Outcome::default()
            },
        ),
        6 => Statement::SubagentEnded { subagent: it.take()? },
        _ => return Err(Fault::Malformed),
    })
}

fn call(it: &mut Input) -> Taken<ToolCall> {
    use Work::*;
    Ok(ToolCall {
        turn: it.take()?,
        id: it.take()?,
        tool: it.take()?,
        work: one_of(it, &[Any, Shell, Edit, Look, Server, Delegate, Other])?,
        command: it.take()?,
        paths: it.take()?,
        cwd: it.take()?,
        caller: match it.take::<u8>()? {
            0 => Caller::Agent,
            1 => Caller::Subagent(it.take()?),
            2 => Caller::Call(it.take()?),
            _ => return Err(Fault::Malformed),
        },
        ..ToolCall::default()
    })
}
