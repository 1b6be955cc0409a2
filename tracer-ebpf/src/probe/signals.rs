//! The signals that a recorded process sends, as each reaches a process.

use aya_ebpf::EbpfContext;
use aya_ebpf::macros::btf_tracepoint;
use aya_ebpf::programs::BtfTracePointContext;
use turntrace_ebpf::maps::cause;
use turntrace_ebpf::record::{Signalled, kind, op};

use crate::kernel::{self, argument, fresh, read};
use crate::loss::lose;
use crate::maps::recorded;
use crate::syscalls::Syscall;
use crate::{output, tree};

/// Stands in the place of a signal's details. With 0 there, they read as those of a plain `kill`.
const SEND_SIG_PRIV: u64 = 1;

#[btf_tracepoint]
fn signal_sent(context: BtfTracePointContext) {
    let syscall = Syscall::current(kernel::current_registers());
    if syscall.is_none_or(|it| fresh(&it.shape.op) != op::KILL) {
        return;
    }
    let task = kernel::current();
    let Some(member) = recorded(task) else { return };
    let (info, target) = (argument(context.as_ptr(), 1), argument(context.as_ptr(), 2));
    // The kernel sends signals of its own meanwhile: of a timer, of I/O, or to a stopped process's parent.
    let is_the_kernels = info == SEND_SIG_PRIV || matches!(read::<i32>(info + 8), 1.. | -5..=-2);
    let process = tree::process_of(target);
    if is_the_kernels || process == member.process {
        return;
    }
    let Some(scratch) = output::begin(task, member, kind::SIGNAL) else {
        return lose(member, cause::MAP_FULL);
    };
    scratch.header().flags = argument(context.as_ptr(), 0) as u32;
    let name = field!(field!(target, task_leader), task_name as [u64; 2]);
    *scratch.push() = Signalled { process, pid: tree::pid_of(target).into(), name };
    if !scratch.send_last() {
        lose(member, cause::RING_FULL);
    }
    scratch.release();
}
