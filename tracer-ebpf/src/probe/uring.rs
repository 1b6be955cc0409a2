//! io_uring, whose operations pass no syscall's end.

use core::ffi::c_void;

use aya_ebpf::EbpfContext;
use aya_ebpf::macros::btf_tracepoint;
use aya_ebpf::programs::BtfTracePointContext;
use turntrace_ebpf::config::{ABSENT, NONE, OPCODES, RequestShape, form};
use turntrace_ebpf::maps::{Member, cause};
use turntrace_ebpf::record::{Socket, SocketName, is_stream, kind, op};

use crate::files::{FMODE_WRITE, MADV_REMOVE, Outcome, Report, open_matters};
use crate::kernel::{self, CONFIG, argument, file_of, fresh, read};
use crate::loss::lose;
use crate::maps::{ADDRESSES, REQUESTS, recorded};
use crate::places::{AT_FDCWD, NO_BASE, Operand};
use crate::sockets;

/// What a request's completion needs, and the request by then no longer holds.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Request {
    flags: u32,
    file_slot: u32,
}

const REQ_F_FIXED_FILE: u32 = 1;
const REQ_F_CQE_SKIP: u32 = 1 << 6;

#[inline(always)]
fn shape(request: u64) -> &'static RequestShape {
    &CONFIG.requests[usize::from(field!(request, request_opcode as u8)) % OPCODES]
}

/// Whether the request works on a file that is already open.
#[inline(always)]
fn is_on_open_file(shape: &RequestShape) -> bool {
    fresh(&shape.name[0]) == NONE
}

/// If the task is one of io_uring's workers: the operation that it is running, and its request.
#[inline(always)]
pub fn at_work(task: u64) -> Option<(u8, u64)> {
    const PF_IO_WORKER: u32 = 0x10;
    if config!(layout.worker_work) == ABSENT || field!(task, task_flags as u32) & PF_IO_WORKER == 0
    {
        return None;
    }
    let request = container!(field!(field!(task, task_worker), worker_work), request_work);
    let shape = shape(request);
    Some((if is_on_open_file(shape) { 0 } else { fresh(&shape.op) }, request))
}

/// Reports a request's names, which are freed before it completes.
#[btf_tracepoint]
fn uring_submit(context: BtfTracePointContext) {
    let task = kernel::current();
    let Some(member) = recorded(task) else { return };
    let request = argument(context.as_ptr(), config!(request_argument[0]));
    let shape = shape(request);
    let mut report = Report::new(kind::SUBMITTED, fresh(&shape.op), request, 0);
    let outcome = submitted(task, request, shape, &mut report);
    report.conclude(outcome, task, member);
}

#[inline(always)]
fn submitted(task: u64, request: u64, shape: &RequestShape, report: &mut Report) -> Outcome {
    let word = |offset: &u8, otherwise| match fresh(offset) {
        NONE => otherwise,
        offset => read::<u32>(request + u64::from(offset)),
    };
    let name = |offset: &u8| field!(read::<u64>(request + u64::from(fresh(offset))), filename_text);
    if report.op == 0 || report.op == op::RECEIVE {
        return Outcome::Nothing;
    }
    if fresh(&shape.form) == form::ADDRESSED && config!(layout.send_name) == ABSENT {
        keep_address(request);
    }
    if report.op == op::ADVISE_ELSEWHERE {
        let punches = word(&shape.flags, MADV_REMOVE) == MADV_REMOVE;
        return if punches { Outcome::Undecoded } else { Outcome::Nothing };
    }
    let how = field!(request, request_flags as u32);
    if is_on_open_file(shape) {
        // Its completion tells all, if there is going to be one.
        let matters = || {
            let file = file_of(task, field!(request, request_fd as u32));
            let socket = field!(field!(file, file_private), socket_state);
            match kernel::type_of(file) {
                _ if matches!(report.op, op::BIND | op::OPAQUE | op::CONNECT | op::LISTEN) => true,
                kernel::S_IFSOCK => !is_stream(field!(socket, socket_kind as u16)),
                kind => kind == kernel::S_IFREG,
            }
        };
        let unseen = how & REQ_F_CQE_SKIP != 0 && (how & REQ_F_FIXED_FILE != 0 || matters());
        return if unseen { Outcome::Undecoded } else { Outcome::Nothing };
    }
    report.flags = word(&shape.flags, 0);
    if report.op == op::OPEN && !open_matters(report.flags) {
        let _ = REQUESTS.remove(request);
        return Outcome::Nothing;
    }
    let pending = Request { flags: report.flags, file_slot: word(&shape.file_slot, 0) };
    if how & REQ_F_CQE_SKIP != 0 || REQUESTS.insert(request, pending, 0).is_err() {
        return Outcome::Undecoded;
    }
    report.operands[0] = Operand::named(word(&shape.fd[0], AT_FDCWD), name(&shape.name[0]), true);
    if fresh(&shape.name[1]) != NONE {
        report.operands[1] =
            Operand::named(word(&shape.fd[1], NO_BASE), name(&shape.name[1]), true);
    }
    Outcome::Report
}

#[inline(never)]
fn keep_address(request: u64) {
    let message = field!(request, request_message);
    let length = field!(message, message_name_length as u32).into();
    if length == 0 {
        let _ = ADDRESSES.remove(request);
    } else {
        let name = SocketName { length, words: read(field!(message, message_name)) };
        #[expect(clippy::needless_borrows_for_generic_args, reason = "a copy would take stack")]
        let _ = ADDRESSES.insert(request, &name, 0);
    }
}

#[btf_tracepoint]
fn uring_complete(context: BtfTracePointContext) {
    let task = kernel::current();
    let Some(member) = recorded(task) else { return };
    let request = argument(context.as_ptr(), config!(request_argument[1]));
    let shape = shape(request);
    let mut report =
        Report::new(kind::DONE, fresh(&shape.op), request, field!(request, request_result as i32));
    if request == 0 || report.op == 0 {
        return;
    }
    let file = field!(request, request_file);
    let outcome = match report.op {
        op::OPAQUE => Outcome::Undecoded,
        op::WRITE if report.result == 0 => Outcome::Nothing,
        op::ADVISE_ELSEWHERE => Outcome::Nothing,
        op::BIND | op::MAP if report.result < 0 => Outcome::Nothing,
        op::BIND => report.bound(file),
        op::CONNECT..=op::RECEIVE => Outcome::Socket,
        op::MAP if field!(file, file_mode as u32) & FMODE_WRITE == 0 => Outcome::Nothing,
        op::WRITE | op::ALLOCATE | op::MAP => {
            report.op = if report.op == op::MAP { op::MAP } else { op::WRITE };
            report.written(member, file)
        }
        _ if is_on_open_file(shape) => report.on_file(file),
        _ => completed(task, request, &mut report),
    };
    if outcome == Outcome::Socket {
        return on_socket(context.as_ptr(), member);
    }
    report.conclude(outcome, task, member);
}

/// It reads the request anew, so that the verifier reads this once however it was reached.
#[inline(never)]
fn on_socket(context: *mut c_void, member: &Member) {
    let request = argument(context, config!(request_argument[1]));
    let (shape, file) = (shape(request), field!(request, request_file));
    let result = field!(request, request_result as i32);
    let Some(scratch) = sockets::begin(member, file, fresh(&shape.op), result) else { return };
    let transfer = &mut scratch.transfer;
    (transfer.form, transfer.width, transfer.flags) = (fresh(&shape.form).into(), 8, 0);
    transfer.data = read(request + u64::from(fresh(&shape.data)));
    transfer.count = read::<u32>(request + u64::from(fresh(&shape.length))).into();
    if fresh(&shape.form) == form::ADDRESSED {
        if config!(layout.send_name) != ABSENT {
            let length = field!(request, send_name_length as u16);
            sockets::read_address(scratch, field!(request, send_name), length.into());
        // SAFETY: the map is preallocated, and the value is copied at once.
        } else if let Some(name) = unsafe { ADDRESSES.get(request) } {
            scratch.first::<Socket>().asked = *name;
        }
    }
    sockets::finish(scratch);
}

#[inline(always)]
fn completed(task: u64, request: u64, report: &mut Report) -> Outcome {
    // SAFETY: the map is preallocated, and the value is copied at once.
    let Some(&Request { flags, file_slot }) = (unsafe { REQUESTS.get(request) }) else {
        return Outcome::Nothing;
    };
    let _ = REQUESTS.remove(request);
    (report.kind, report.flags) = (kind::COMPLETED, flags);
    if report.op != op::OPEN || report.result < 0 {
        return Outcome::Report;
    }
    const IORING_FILE_INDEX_ALLOC: u32 = u32::MAX;
    let file = match file_slot {
        0 => file_of(task, report.result as u32),
        IORING_FILE_INDEX_ALLOC => registered_file(request, report.result as u32),
        slot => registered_file(request, slot - 1),
    };
    // The collector awaits this completion even if what was opened is of no interest.
    match report.opened(file) {
        Outcome::Undecoded => Outcome::Undecoded,
        _ => Outcome::Report,
    }
}

/// A file of the ring's own table, whose entries keep flags in their low bits.
#[inline(always)]
fn registered_file(request: u64, slot: u32) -> u64 {
    let ring = field!(request, request_ring);
    let entry = if config!(layout.ring_nodes) == ABSENT {
        read::<u64>(field!(ring, ring_files) + u64::from(slot) * 8)
    } else {
        field!(read::<u64>(field!(ring, ring_nodes) + u64::from(slot) * 8), node_file)
    };
    entry & !7
}

/// A completion that did not fit into its queue passes no other tracepoint.
#[btf_tracepoint]
fn uring_overflow(_context: BtfTracePointContext) {
    if let Some(member) = recorded(kernel::current()) {
        lose(member, cause::UNDECODED);
    }
}
