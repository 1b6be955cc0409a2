//! The witnesses. They run inside an operation, under its locks, and report what the kernel resolved.
//! A sighting's place in the ring is therefore the operation's place in the order of effects.

use core::ffi::c_void;

use aya_ebpf::EbpfContext;
use aya_ebpf::macros::{btf_tracepoint, fentry};
use aya_ebpf::programs::{BtfTracePointContext, FEntryContext};
use turntrace_ebpf::config::witness;
use turntrace_ebpf::maps::{Member, cause};
use turntrace_ebpf::record::{kind, op, state};

use crate::kernel::{self, Path, argument};
use crate::loss::lose;
use crate::maps::recorded;
use crate::output::{self, Scratch};
use crate::places::{Operand, push_paths};
use crate::syscalls::{Syscall, is_filtered};
use crate::{mounts, uring};

/// An operation under way that needs a witness.
pub struct Watched {
    task: u64,
    member: &'static mut Member,
    pub op: u8,
    token: u64,
}

impl Watched {
    #[inline(always)]
    pub fn current() -> Option<Watched> {
        let task = kernel::current();
        // Looking the task up costs most, and most runs of a hook are for other operations.
        let member = |op| (1..=op::LAST_WITNESSED).contains(&op).then(|| recorded(task))?;
        if let Some((op, token)) = uring::at_work(task) {
            return Some(Watched { task, member: member(op)?, op, token });
        }
        let syscall = Syscall::current(kernel::current_registers())?;
        let op = kernel::fresh(&syscall.shape.op);
        let member = member(op)?;
        let wanted = match op {
            op::BIND => syscall.binds_a_path(),
            ..=op::LAST_NAMING => true,
            // A descriptor names its file exactly. Only whether the syscall ran at all can be in doubt.
            _ => syscall.text(0) != 0 || is_filtered(task),
        };
        wanted.then_some(Watched { task, member, op, token: task })
    }

    #[inline(always)]
    pub fn report(self, fill: impl FnOnce(&mut Scratch)) {
        let cause = match output::begin(self.task, self.member, kind::SIGHTING) {
            Some(scratch) => {
                (scratch.header().op, scratch.header().token) = (self.op, self.token);
                fill(scratch);
                if scratch.finish(false) {
                    return;
                }
                cause::RING_FULL
            }
            None => cause::MAP_FULL,
        };
        self.member.dropped = 1;
        // The end of a syscall says that its sightings are not whole. That of a request cannot.
        if self.token != self.task {
            lose(self.member, cause);
        }
    }
}

/// Reports the operands that a security hook was given: for each, the arguments that hold the path
/// of its folder and its dentry. A source that has no folder is on the mount of its target.
#[inline(always)]
fn hooked(context: *mut c_void, first: (u32, u32), second: Option<(u32, u32)>) {
    let Some(watched) = Watched::current().filter(|_| config!(muted) & witness::FENTRY == 0) else {
        return;
    };
    let operand = |(folder, dentry)| {
        Operand::at(Path {
            mount: Path::at(argument(context, folder)).mount,
            dentry: argument(context, dentry),
        })
    };
    watched.report(|scratch| {
        scratch.header().state = state::ROLES;
        scratch.operands[0] = operand(first);
        scratch.operands[1] = second.map_or(Operand::NONE, operand);
        push_paths(scratch);
    });
}

/// Reports the file that a hook on inodes was given. These hooks also run for a side effect of
/// another operation, such as the copy of a file to overlayfs's upper layer.
#[inline(always)]
fn hooked_inode(context: *mut c_void, index: u32) {
    let Some(watched) = Watched::current().filter(|_| config!(muted) & witness::FENTRY == 0) else {
        return;
    };
    if watched.op <= op::LAST_NAMING {
        return;
    }
    let dentry = argument(context, index);
    watched.report(|scratch| {
        scratch.header().state = state::ROLES;
        let mount = mounts::find(scratch, field!(dentry, dentry_super));
        scratch.operands[0] = Operand::at(Path { mount, dentry });
        push_paths(scratch);
    });
}

/// A program is tied to one function when it is loaded, so each hook needs its own.
macro_rules! hooks {
    ($($name:ident: $report:ident($($argument:expr),+),)+) => {$(
        #[fentry]
        fn $name(context: FEntryContext) {
            $report(context.as_ptr(), $($argument),+);
        }
    )+};
}

hooks! {
    path_unlink: hooked((0, 1), None),
    path_rmdir: hooked((0, 1), None),
    path_mkdir: hooked((0, 1), None),
    path_mknod: hooked((0, 1), None),
    path_symlink: hooked((0, 1), None),
    path_link: hooked((1, 0), Some((1, 2))),
    path_rename: hooked((0, 1), Some((2, 3))),
    inode_setattr: hooked_inode(config!(dentry_argument[0])),
    inode_setxattr: hooked_inode(config!(dentry_argument[1])),
    inode_removexattr: hooked_inode(config!(dentry_argument[2])),
    inode_set_acl: hooked_inode(config!(dentry_argument[3])),
    inode_remove_acl: hooked_inode(config!(dentry_argument[4])),
}

/// Stands in when there is no witness. It shows when an operation began, and so which overlapped.
#[btf_tracepoint]
fn syscall_enter(context: BtfTracePointContext) {
    let naming = Syscall::current(context.arg(0))
        .is_some_and(|it| kernel::fresh(&it.shape.op) <= op::LAST_NAMING);
    if naming && let Some(watched) = Watched::current() {
        watched.report(|_| {});
    }
}
