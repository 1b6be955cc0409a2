//! What differs between processors: syscall numbers, and the registers that hold arguments.

use anyhow::{Context, Result};
use bytemuck::Zeroable;
use turntrace_ebpf::config::{Arch, NONE, Shape, form};
use turntrace_ebpf::record::flag::{AT_REMOVEDIR, AT_SYMLINK_NOFOLLOW, O_CREAT, O_TRUNC, O_WRONLY};
use turntrace_ebpf::record::op;

use super::btf::Types;
use crate::error::hinted;

struct Processor {
    /// As `uname -m` has it.
    name: &'static str,
    number: &'static str,
    number_mask: u32,
    arguments: [[&'static str; 6]; 2],
    compat: (&'static str, u32),
    /// A syscall's numbers in the native ABI and in the 32-bit one, by its name.
    numbers: fn(&str) -> [Vec<usize>; 2],
}

const PROCESSORS: &[Processor] = &[Processor {
    name: "x86_64",
    number: "orig_ax",
    // x32 programs set bit 30.
    number_mask: !(1 << 30),
    arguments: [["di", "si", "dx", "r10", "r8", "r9"], ["bx", "cx", "dx", "si", "di", "bp"]],
    // TS_COMPAT
    compat: ("task_struct.thread_info.status", 2),
    numbers: x86_numbers,
}];

/// The calls that x32 programs make by numbers of their own.
const X32: [(&str, usize); 11] = [
    ("ioctl", 514),
    ("writev", 516),
    ("sendmsg", 518),
    ("execve", 520),
    ("rt_sigqueueinfo", 524),
    ("pwritev", 535),
    ("rt_tgsigqueueinfo", 536),
    ("sendmmsg", 538),
    ("io_submit", 544),
    ("execveat", 545),
    ("pwritev2", 547),
];

fn x86_numbers(name: &str) -> [Vec<usize>; 2] {
    let native = name.parse().ok().map(|call: syscalls::Sysno| call.id() as usize);
    let x32 = X32.iter().filter(|call| call.0 == name).map(|call| call.1);
    let i386 = match name {
        // The call that has this name there takes its arguments from memory.
        "mmap" => None,
        "old_mmap" => Some(syscalls::x86::Sysno::mmap),
        _ => name.parse().ok(),
    };
    [native.into_iter().chain(x32).collect(), Vec::from_iter(i386.map(|call| call.id() as usize))]
}

/// Each shape, and the syscalls that have it.
const CALLS: &[(Shape, &str)] = &[
    (path(op::OPEN).flags(1), "open"),
    (path(op::OPEN).implies(O_CREAT | O_WRONLY | O_TRUNC), "creat"),
    (at(op::OPEN).flags(2), "openat"),
    (at(op::OPEN_HOW).flags(2), "openat2"),
    (fd(op::OPEN, 0).flags(2), "open_by_handle_at"),
    (socket(op::WRITE, form::BUFFER), "write pwrite64"),
    (socket(op::WRITE, form::VECTOR), "writev pwritev pwritev2"),
    (fd(op::WRITE, 0), "sendfile sendfile64"),
    (fd(op::WRITE, 2), "splice copy_file_range"),
    (fd(op::ALLOCATE, 0), "fallocate"),
    (fd(op::IOCTL, 0).flags(1), "ioctl"),
    (Shape::of(op::MAP), "mmap mmap2"),
    (Shape::of(op::OLD_MAP), "old_mmap"),
    (Shape::of(op::PROTECT), "mprotect pkey_mprotect"),
    (Shape::of(op::ADVISE).flags(2), "madvise"),
    (Shape::of(op::ADVISE_ELSEWHERE).flags(3), "process_madvise"),
    (Shape::of(op::AIO), "io_submit"),
    (path(op::TRUNCATE), "truncate truncate64"),
    (fd(op::TRUNCATE, 0), "ftruncate ftruncate64"),
    (path(op::UNLINK), "unlink"),
    (path(op::UNLINK).implies(AT_REMOVEDIR), "rmdir"),
    (at(op::UNLINK).flags(2), "unlinkat"),
    (path(op::MKDIR), "mkdir"),
    (at(op::MKDIR), "mkdirat"),
    (path(op::MKNOD).flags(1), "mknod"),
    (at(op::MKNOD).flags(2), "mknodat"),
    (Shape::of(op::BIND).operand(0, NONE, 1).flags(2).form(form::ADDRESS), "bind"),
    (Shape::of(op::SOCKET_CALL).flags(0), "socketcall"),
    (path(op::RENAME).operand(1, NONE, 1), "rename"),
    (at(op::RENAME).operand(1, 2, 3), "renameat"),
    (at(op::RENAME).operand(1, 2, 3).flags(4), "renameat2"),
    (path(op::LINK).operand(1, NONE, 1), "link"),
    (at(op::LINK).operand(1, 2, 3).flags(4), "linkat"),
    (Shape::of(op::SYMLINK).operand(0, NONE, 1).operand(1, NONE, 0), "symlink"),
    (Shape::of(op::SYMLINK).operand(0, 1, 2).operand(1, NONE, 0), "symlinkat"),
    (path(op::CHMOD), "chmod"),
    (fd(op::CHMOD, 0), "fchmod"),
    (at(op::CHMOD), "fchmodat"),
    (at(op::CHMOD).flags(3), "fchmodat2"),
    (path(op::CHOWN), "chown chown32"),
    (path(op::CHOWN).implies(AT_SYMLINK_NOFOLLOW), "lchown lchown32"),
    (fd(op::CHOWN, 0), "fchown fchown32"),
    (at(op::CHOWN).flags(4), "fchownat"),
    (path(op::UTIME), "utime utimes"),
    (at(op::UTIME), "futimesat"),
    (at(op::UTIME).flags(3), "utimensat utimensat_time64"),
    (path(op::XATTR), "setxattr removexattr"),
    (path(op::XATTR).implies(AT_SYMLINK_NOFOLLOW), "lsetxattr lremovexattr"),
    (fd(op::XATTR, 0), "fsetxattr fremovexattr"),
    (at(op::XATTR).flags(2), "setxattrat removexattrat"),
    (at(op::XATTR).flags(4), "file_setattr"),
    (path(op::CHDIR), "chdir"),
    (fd(op::CHDIR, 0), "fchdir"),
    (path(op::LOOKUP), "stat lstat stat64 lstat64"),
    (at(op::LOOKUP), "newfstatat fstatat64 statx"),
    (path(op::EXEC), "execve"),
    (at(op::EXEC), "execveat"),
    (socket(op::CONNECT, form::ADDRESS), "connect"),
    (socket(op::LISTEN, form::NOTHING), "listen"),
    (socket(op::SEND, form::ADDRESSED), "sendto"),
    (socket(op::SEND, form::MESSAGE), "sendmsg"),
    (socket(op::SEND, form::MESSAGES), "sendmmsg"),
    (socket(op::RECEIVE, form::BUFFER), "read"),
    (socket(op::RECEIVE, form::VECTOR), "readv"),
    (socket(op::RECEIVE, form::BUFFER).flags(3), "recvfrom"),
    (socket(op::RECEIVE, form::MESSAGE).flags(2), "recvmsg"),
    (socket(op::RECEIVE, form::MESSAGES).flags(3), "recvmmsg recvmmsg_time64"),
    // The PID stands in a descriptor's place.
    (fd(op::KILL, 0).flags(1), "kill tkill rt_sigqueueinfo"),
    (fd(op::KILL, 0).flags(2), "tgkill rt_tgsigqueueinfo"),
    (Shape::of(op::KILL).flags(1), "pidfd_send_signal"),
];

/// What `socketcall` does, as the syscall that has the same arguments. A `send` is a `write` with flags.
const SOCKET_CALLS: [(usize, &str); 11] = [
    (2, "bind"),
    (3, "connect"),
    (4, "listen"),
    (9, "write"),
    (10, "recvfrom"),
    (11, "sendto"),
    (12, "recvfrom"),
    (16, "sendmsg"),
    (17, "recvmsg"),
    (19, "recvmmsg"),
    (20, "sendmmsg"),
];

const fn socket(op: u8, form: u8) -> Shape {
    fd(op, 0).form(form)
}

const fn path(op: u8) -> Shape {
    Shape::of(op).operand(0, NONE, 0)
}

const fn at(op: u8) -> Shape {
    Shape::of(op).operand(0, 0, 1)
}

const fn fd(op: u8, argument: u8) -> Shape {
    Shape::of(op).operand(0, argument, NONE)
}

/// The tables for the processor that `uname -m` calls `machine`.
pub fn tables(machine: &str, types: impl FnOnce() -> Result<Types>) -> Result<(Arch, Types)> {
    let Some(processor) = PROCESSORS.iter().find(|processor| processor.name == machine) else {
        return Err(hinted(
            format!("turntrace cannot record on {machine} processors yet"),
            "Recording needs x86-64. Recordings that were made there can be read here.",
        ));
    };
    let types = types()?;
    let offset =
        |path: &str| types.offset(path).with_context(|| format!("this kernel has no `{path}`"));
    let register = |name: &str| offset(&format!("pt_regs.{name}"));
    let mut arch = Arch {
        number: register(processor.number)?,
        number_mask: processor.number_mask,
        compat_word: offset(processor.compat.0)?,
        compat_bit: processor.compat.1,
        ..Arch::zeroed()
    };
    for (offset, name) in
        arch.arguments.as_flattened_mut().iter_mut().zip(processor.arguments.as_flattened())
    {
        *offset = register(name)?;
    }
    for (shape, names) in CALLS {
        for (number, _) in
            SOCKET_CALLS.iter().filter(|it| names.split(' ').any(|name| name == it.1))
        {
            arch.socket_calls[*number] = *shape;
        }
        for numbers in names.split(' ').map(processor.numbers) {
            for (table, numbers) in arch.calls.iter_mut().zip(numbers) {
                numbers.into_iter().for_each(|number| table[number] = *shape);
            }
        }
    }
    Ok((arch, types))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_is_a_syscall_and_stands_once() {
        let mut seen = std::collections::BTreeSet::new();
        for name in CALLS.iter().flat_map(|(_, names)| names.split(' ')) {
            assert!(seen.insert(name) && !x86_numbers(name).concat().is_empty(), "{name}");
        }
        assert!(X32.iter().all(|(name, _)| seen.contains(name)));
        assert!(SOCKET_CALLS.iter().all(|(_, name)| seen.contains(name)));
    }

    #[test]
    fn another_processor_is_refused() {
        let error = tables("aarch64", Types::of_this_kernel).err().unwrap();
        assert_eq!(error.to_string(), "turntrace cannot record on aarch64 processors yet");
    }
}
