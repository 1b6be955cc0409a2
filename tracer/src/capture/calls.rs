//! What each syscall does and where its arguments are, by its name on any processor.

use turntrace_ebpf::config::{NONE, Shape, form};
use turntrace_ebpf::record::flag::{AT_REMOVEDIR, AT_SYMLINK_NOFOLLOW, O_CREAT, O_TRUNC, O_WRONLY};
use turntrace_ebpf::record::op;

/// Each shape, and the syscalls that have it.
pub const CALLS: &[(Shape, &str)] = &[
    (path(op::OPEN).flags(1), "open"),
    (path(op::OPEN).implies(O_CREAT | O_WRONLY | O_TRUNC), "creat"),
    (at(op::OPEN).flags(2), "openat"),
    (at(op::OPEN_HOW).flags(2), "openat2"),
    (fd(op::OPEN, 0).flags(2), "open_by_handle_at"),
    (socket(op::WRITE, form::BUFFER), "write pwrite64 send"),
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
    (at(op::LOOKUP), "newfstatat fstatat fstatat64 statx"),
    (path(op::EXEC), "execve"),
    (at(op::EXEC), "execveat"),
    (socket(op::CONNECT, form::ADDRESS), "connect"),
    (socket(op::LISTEN, form::NOTHING), "listen"),
    (socket(op::SEND, form::ADDRESSED), "sendto"),
    (socket(op::SEND, form::MESSAGE), "sendmsg"),
    (socket(op::SEND, form::MESSAGES), "sendmmsg"),
    (socket(op::RECEIVE, form::BUFFER), "read"),
    (socket(op::RECEIVE, form::VECTOR), "readv"),
    (socket(op::RECEIVE, form::BUFFER).flags(3), "recvfrom recv"),
    (socket(op::RECEIVE, form::MESSAGE).flags(2), "recvmsg"),
    (socket(op::RECEIVE, form::MESSAGES).flags(3), "recvmmsg recvmmsg_time64"),
    // The PID stands in a descriptor's place.
    (fd(op::KILL, 0).flags(1), "kill tkill rt_sigqueueinfo"),
    (fd(op::KILL, 0).flags(2), "tgkill rt_tgsigqueueinfo"),
    (Shape::of(op::KILL).flags(1), "pidfd_send_signal"),
];

/// What `socketcall` does, as the syscall that has the same arguments.
pub const SOCKET_CALLS: [(usize, &str); 11] = [
    (2, "bind"),
    (3, "connect"),
    (4, "listen"),
    (9, "send"),
    (10, "recv"),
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
