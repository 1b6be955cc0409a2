//! Reporting the program that a process runs.

use aya_ebpf::EbpfContext;
use aya_ebpf::macros::btf_tracepoint;
use aya_ebpf::programs::BtfTracePointContext;
use turntrace_ebpf::maps::{Member, cause};
use turntrace_ebpf::record::{ARGUMENTS_HEAD, ARGUMENTS_TAIL, Image, kind, origin, state};

use crate::kernel::{self, Path, Step, argument, fresh, read, repeat};
use crate::loss::lose_unplaced;
use crate::maps::{STATE, TASKS, entry, recorded, value};
use crate::output::{self, PIECE, Scratch};
use crate::places::{AT_FDCWD, Operand, push_operands};
use crate::{arguments, tree};

#[btf_tracepoint]
fn task_exec(context: BtfTracePointContext) {
    executed(context, kernel::current());
}

/// Takes its place where cgroups are targets. The start of a command need not wait for this code.
#[btf_tracepoint]
fn task_exec_or_enter(context: BtfTracePointContext) {
    let task = kernel::current();
    if value(&TASKS, &task).is_none() {
        let Some(slot) = tree::working_in(task) else { return };
        tree::admit(task, slot, origin::ENTERED, 0, 0);
    }
    executed(context, task);
}

#[inline(always)]
fn executed(context: BtfTracePointContext, task: u64) {
    let Some(member) = recorded(task) else { return };
    member.execs = member.execs.wrapping_add(1);
    if let Some(state) = entry(&STATE, member.slot.into()) {
        kernel::add(&mut state.epoch, 1);
    }
    let Some(scratch) = output::begin(task, member, kind::STRINGS) else {
        return lose_unplaced(member.slot, cause::MAP_FULL);
    };
    // The arguments and the environment lie one after the other, and the kernel has just written them.
    let mm = field!(task, task_mm);
    let start = field!(mm, mm_arg_start);
    let end = field!(mm, mm_arg_end);
    member.arguments = arguments::filter(scratch, start, end);
    scratch.cursor = [start, 0, end - start, field!(mm, mm_env_end) - start];
    repeat::<Strings>(1 << 12, scratch);
    let [_, sent, arguments, strings] = scratch.cursor;
    if sent < strings {
        scratch.release();
        return lose_unplaced(member.slot, cause::RING_FULL);
    }
    scratch.rewind();
    let request = argument(context.as_ptr(), 2);
    let program = field!(request, binprm_filename);
    if field!(request, binprm_interpreter) != program {
        scratch.header().state = state::SCRIPT;
    }
    report(scratch, member, program, [arguments as u32, strings as u32]);
}

/// Reports a process that was running before it was adopted.
#[inline(always)]
pub fn report_found(task: u64, member: &Member) {
    let Some(scratch) = output::begin(task, member, kind::EXEC) else {
        return lose_unplaced(member.slot, cause::MAP_FULL);
    };
    scratch.header().state = state::FOUND;
    report(scratch, member, 0, [0, 0]);
}

#[inline(always)]
fn report(scratch: &mut Scratch, member: &Member, program: u64, [arguments, strings]: [u32; 2]) {
    let task = scratch.task;
    scratch.header().kind = kind::EXEC;
    let image = scratch.push::<Image>();
    (image.arguments, image.strings, image.uid, image.pid) =
        (arguments, strings, uid(task), tree::pid_of(task));
    kernel::copy(
        &mut image.host[..65],
        member!(field!(field!(task, task_nsproxy), nsproxy_uts), uts_host),
    );
    scratch.operands[0] = Operand::at(Path::cwd(task));
    scratch.operands[1] = Operand::named(AT_FDCWD, program, true);
    scratch.operands[2] = Operand::at(Path::of_file(field!(field!(task, task_mm), mm_binary)));
    push_operands(scratch);
    if !scratch.finish(true) {
        lose_unplaced(member.slot, cause::RING_FULL);
    }
}

/// The task's user, as its own namespace numbers it.
#[inline(always)]
fn uid(task: u64) -> u32 {
    // A longer map is kept elsewhere, and then the outer number has to do.
    const INLINE_EXTENTS: u32 = 5;
    let cred = field!(task, task_cred);
    let (outer, namespace) = (field!(cred, cred_uid as u32), field!(cred, cred_namespace));
    let count = field!(namespace, uid_extent_count as u32);
    for index in 0..INLINE_EXTENTS {
        let [inner, first, length] =
            read::<[u32; 3]>(member!(namespace, uid_extents) + u64::from(index) * 12);
        if index < count && count <= INLINE_EXTENTS && outer.wrapping_sub(first) < length {
            return inner + (outer - first);
        }
    }
    outer
}

/// Sends the strings piece by piece, less the middle of long arguments.
struct Strings;

impl Step for Strings {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        const _: () = assert!(ARGUMENTS_HEAD == PIECE as u64);
        let [start, mut offset, arguments, strings] = scratch.cursor;
        if offset == ARGUMENTS_HEAD {
            offset = offset.max(arguments.saturating_sub(ARGUMENTS_TAIL));
        }
        let length = fresh(&strings.saturating_sub(offset)).min(PIECE as u64);
        scratch.rewind();
        scratch.header().flags = offset as u32;
        if length == 0 || !kernel::copy_user(&mut scratch.end()[..length as usize], start + offset)
        {
            return false;
        }
        scratch.length += length;
        if !scratch.send(true) {
            return false;
        }
        scratch.cursor[1] = offset + length;
        true
    }
}
