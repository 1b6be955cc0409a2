//! Membership: which tasks are recorded.

use core::ffi::c_void;

use aya_ebpf::EbpfContext;
use aya_ebpf::macros::btf_tracepoint;
use aya_ebpf::programs::BtfTracePointContext;
use turntrace_ebpf::maps::{Member, Sandbox, cause, search};
use turntrace_ebpf::record::{Started, kind, origin};

use crate::kernel::{self, Step, argument, read, repeat};
use crate::loss::{lose, lose_unplaced};
use crate::maps::{CGROUPS, SEARCH, TASKS, entry, value};
use crate::{containers, exec, log, output};

/// Identifies the task's process. A thread that execs takes over both parts from its leader.
#[inline(always)]
pub fn process_of(task: u64) -> u64 {
    field!(field!(task, task_leader), task_start_time) << 22
        | u64::from(field!(task, task_tgid as u32))
}

/// Where the task's process keeps its number and namespace for each level of PID namespaces.
#[inline(always)]
fn numbers(task: u64) -> (u64, u32) {
    let pid = field!(field!(task, task_leader), task_pid);
    (member!(pid, pid_numbers), field!(pid, pid_level as u32))
}

/// A `struct upid`: the number, and the namespace's inode number.
#[inline(always)]
fn number_at(numbers: u64, level: u32) -> (u32, u32) {
    let [number, namespace] = read::<[u64; 2]>(numbers + u64::from(level) * 16);
    (number as u32, field!(namespace, pid_namespace_number as u32))
}

/// The task's PID in its own namespace, and the inode number of that.
#[inline(always)]
pub fn inner_number(task: u64) -> (u32, u32) {
    let (numbers, level) = numbers(task);
    number_at(numbers, level)
}

#[inline(always)]
pub fn mount_namespace(task: u64) -> u64 {
    field!(field!(task, task_nsproxy), nsproxy_mounts)
}

#[inline(always)]
pub fn cgroup(task: u64) -> u64 {
    field!(field!(task, task_cgroups), cgroups_unified)
}

/// The task's PID in the collector's namespace, or 0 if it has none there.
#[inline(always)]
pub fn pid_of(task: u64) -> u32 {
    struct Levels;
    impl Step for Levels {
        type State = [u64; 3];

        #[inline(always)]
        fn step([numbers, level, found]: &mut [u64; 3]) -> bool {
            let (number, namespace) = number_at(*numbers, *level as u32);
            if namespace == config!(pid_namespace) {
                *found = number.into();
                return false;
            }
            *level = level.wrapping_sub(1);
            true
        }
    }
    let (numbers, level) = numbers(task);
    let mut state = [numbers, level.into(), 0];
    repeat::<Levels>(level + 1, &mut state);
    state[2] as u32
}

/// The target whose cgroup holds the task.
#[inline(always)]
pub fn sandbox_of(task: u64) -> Option<Sandbox> {
    struct Ancestors;
    impl Step for Ancestors {
        type State = [u64; 2];

        #[inline(always)]
        fn step([cgroup, id]: &mut [u64; 2]) -> bool {
            *id = field!(field!(*cgroup, cgroup_node), node_id);
            // A cgroup starts with its own state, so the parent state's address is the parent's.
            *cgroup = field!(*cgroup, cgroup_parent);
            *cgroup != 0 && value(&CGROUPS, id).is_none()
        }
    }
    if config!(cgroups) == 0 {
        return None;
    }
    let mut state = [cgroup(task), 0];
    repeat::<Ancestors>(64, &mut state);
    value(&CGROUPS, &state[1]).copied()
}

/// The slot of the sandbox that the task is at work in, as opposed to being set up for by its runtime.
#[inline(always)]
pub fn working_in(task: u64) -> Option<u16> {
    if config!(under) != 0 {
        return containers::slot_of(task, false);
    }
    let sandbox = sandbox_of(task)?;
    let namespace = field!(mount_namespace(task), mount_namespace_number as u32);
    (namespace != sandbox.runtime).then_some(sandbox.slot as u16)
}

/// The slot of the plain cgroup that the task has just entered.
#[inline(always)]
fn entering(task: u64) -> Option<u16> {
    if config!(under) != 0 {
        return None;
    }
    sandbox_of(task).filter(|sandbox| sandbox.runtime == 0).map(|sandbox| sandbox.slot as u16)
}

#[inline(always)]
fn insert(task: u64, member: &Member) -> bool {
    let inserted = TASKS.insert(task, member, 0).is_ok();
    if !inserted {
        lose_unplaced(member.slot, cause::MAP_FULL);
    }
    inserted
}

#[inline(always)]
fn new_member(task: u64, slot: u16) -> Member {
    Member {
        process: process_of(task),
        arguments: 0,
        slot,
        execs: 0,
        serial: 0,
        launcher: 0,
        dropped: 0,
    }
}

/// Records the task, as the first of a process that descends from `parent`, and carries on its
/// count of execs.
#[inline(never)]
pub fn admit(task: u64, slot: u16, origin: u32, parent: u64, execs: u16) {
    let member = Member { execs, ..new_member(task, slot) };
    if !insert(task, &member) {
        return;
    }
    log::admitted(member.process, slot, origin);
    let Some(scratch) = output::begin(task, &member, kind::START) else {
        return lose_unplaced(slot, cause::MAP_FULL);
    };
    let (inner_pid, pid_namespace) = inner_number(task);
    *scratch.push() = Started { parent, pid: pid_of(task), inner_pid, pid_namespace, origin };
    if !scratch.finish(true) {
        lose_unplaced(slot, cause::RING_FULL);
    }
}

#[btf_tracepoint]
fn task_new(context: BtfTracePointContext) {
    const CLONE_THREAD: u64 = 0x1_0000;
    let task = argument(context.as_ptr(), 0);
    let is_thread = argument(context.as_ptr(), 1) & CLONE_THREAD != 0;
    // The address may be that of a member whose exit was missed.
    if value(&TASKS, &task).is_some() {
        let _ = TASKS.remove(task);
    }
    let (slot, origin, parent, execs) = match value(&TASKS, &kernel::current()) {
        Some(parent) if is_thread => {
            insert(task, &Member { dropped: 0, ..*parent });
            return;
        }
        Some(parent) if parent.launcher != 0 => (parent.slot, origin::LAUNCHED, 0, 0),
        Some(parent) => (parent.slot, origin::FORKED, parent.process, parent.execs),
        None => match entering(task) {
            Some(slot) => (slot, origin::ENTERED, 0, 0),
            None => return,
        },
    };
    admit(task, slot, origin, parent, execs);
}

/// A process was moved into a cgroup.
#[btf_tracepoint]
fn task_moved(context: BtfTracePointContext) {
    let task = argument(context.as_ptr(), 2);
    if value(&TASKS, &task).is_none()
        && let Some(slot) = entering(task)
    {
        admit(task, slot, origin::ENTERED, 0, 0);
        let mut state = [task, task, slot.into()];
        repeat::<Threads>(1 << 15, &mut state);
    }
}

/// Records the other threads of a process that was moved as a whole.
struct Threads;

impl Step for Threads {
    type State = [u64; 3];

    #[inline(always)]
    fn step([first, at, slot]: &mut [u64; 3]) -> bool {
        let head = member!(field!(*first, task_signal), signal_threads);
        let mut next = field!(*at, task_thread);
        if next == head {
            next = read(head);
        }
        *at = container!(next, task_thread);
        next != 0 && *at != *first && insert(*at, &new_member(*at, *slot as u16))
    }
}

#[btf_tracepoint]
fn task_exit(_context: BtfTracePointContext) {
    const SIGNAL_GROUP_EXIT: u32 = 4;
    let task = kernel::current();
    let Some(&mut member) = value(&TASKS, &task) else { return };
    let _ = TASKS.remove(task);
    let signal = field!(task, task_signal);
    if member.launcher != 0 || field!(signal, signal_live as u32) != 0 {
        return;
    }
    let Some(scratch) = output::begin(task, &member, kind::EXIT) else {
        return lose(&member, cause::MAP_FULL);
    };
    scratch.header().result = match field!(signal, signal_flags as u32) & SIGNAL_GROUP_EXIT {
        0 => field!(task, task_exit_code as i32),
        _ => field!(signal, signal_exit_code as i32),
    };
    if !scratch.finish(true) {
        lose(&member, cause::RING_FULL);
    }
}

/// Runs for every task when the collector asks, and adopts those that `SEARCH` describes. User space
/// cannot know a task's address, and looking for targets in each syscall would tax all of them.
#[unsafe(no_mangle)]
#[unsafe(link_section = "iter/task")]
fn task_search(context: *mut c_void) -> i32 {
    consider::<true>(argument(context, 1));
    0
}

/// The same without the searches that report running processes, for a quick start of a command.
#[unsafe(no_mangle)]
#[unsafe(link_section = "iter/task")]
fn task_pick(context: *mut c_void) -> i32 {
    consider::<false>(argument(context, 1));
    0
}

#[inline(always)]
fn consider<const REPORTS: bool>(task: u64) {
    const PF_EXITING: u32 = 4;
    let Some(search) = entry(&SEARCH, 0).filter(|_| task != 0) else { return };
    let mut slot = search.slot as u16;
    let is_named = search.pid != 0 && pid_of(task) == search.pid;
    if let Some(member) = value(&TASKS, &task) {
        if search.mode == search::RELEASE && member.slot == slot {
            search.adopted += u32::from(TASKS.remove(task).is_ok());
        }
        search.taken += u32::from(is_named && member.slot != slot);
        return;
    }
    if field!(task, task_flags as u32) & PF_EXITING != 0 {
        return;
    }
    if is_named && matches!(search.mode, search::LAUNCHER | search::SELF_TEST) {
        let launcher = u8::from(search.mode == search::LAUNCHER);
        search.adopted += u32::from(insert(task, &Member { launcher, ..new_member(task, slot) }));
        return;
    }
    if !REPORTS {
        return;
    }
    let parent = field!(task, task_parent);
    if config!(under) != 0 && search.mode == search::CONTAINERS {
        let Some(theirs) = found_in_container(task, parent) else { return };
        slot = theirs;
    }
    let kin = |relative: u64| value(&TASKS, &relative).is_some_and(|member| member.slot == slot);
    let wanted = match search.mode {
        search::PROCESS => is_named,
        search::TREE => kin(parent) || kin(field!(task, task_leader)),
        search::CGROUPS if config!(under) == 0 => working_in(task) == Some(slot),
        search::CONTAINERS => true,
        _ => false,
    };
    if !wanted {
        return;
    }
    if let Some(leader) = value(&TASKS, &field!(task, task_leader)) {
        search.adopted += u32::from(insert(task, &Member { dropped: 0, ..*leader }));
        return;
    }
    admit(task, slot, origin::FOUND, process_of(parent), 0);
    if let Some(member) = value(&TASKS, &task) {
        search.adopted += 1;
        exec::report_found(task, member);
    }
}

#[inline(always)]
fn found_in_container(task: u64, parent: u64) -> Option<u16> {
    const PF_FORKNOEXEC: u32 = 0x40;
    let leader = field!(task, task_leader);
    if let Some(kin) = value(&TASKS, &leader).or_else(|| value(&TASKS, &parent)) {
        return Some(kin.slot);
    }
    // One that has not exec'd yet is still the runtime's.
    if field!(leader, task_flags as u32) & PF_FORKNOEXEC != 0 {
        return None;
    }
    containers::slot_of(task, true)
}
