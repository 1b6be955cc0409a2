//! Giving each container below the cgroups a slot of its own, before its first instruction.
//!
//! The collector hears of it afterwards, when it may have gone. So all that its recording cannot do
//! without is written down here.

use bytemuck::Zeroable;
use turntrace_ebpf::maps::{ARRIVALS_BYTES, Member, UNRECORDED};
use turntrace_ebpf::record::{Arrived, kind, state};

use crate::kernel::{self, Path, Step, repeat};
use crate::maps::{CONTAINERS, SPARE, value};
use crate::output::{self, Scratch};
use crate::places::{Operand, push_paths};
use crate::{mounts, tree};

/// The slot of the container that the task works in. It has just exec'd, or else was `found` running.
#[inline(always)]
pub fn slot_of(task: u64, found: bool) -> Option<u16> {
    if config!(under) == 0 || tree::sandbox_of(task).is_none() {
        return None;
    }
    // Unlike its inode number, this is never given to another.
    let container = field!(tree::mount_namespace(task), mount_namespace_serial);
    let slot = match value(&CONTAINERS, &container) {
        Some(slot) => *slot,
        None if is_first(task) => arrive(task, container, found),
        None => UNRECORDED,
    };
    (slot != UNRECORDED).then_some(slot as u16)
}

/// Whether a runtime has given the task mounts and a root of its own, and a cgroup or PIDs as well.
#[inline(always)]
fn is_first(task: u64) -> bool {
    let runtime = field!(task, task_parent);
    let (own, outer) = (tree::mount_namespace(task), tree::mount_namespace(runtime));
    let outer_root = Path::root(runtime).dentry;
    // A parent that is ending has neither.
    if own == outer || outer == 0 || outer_root == 0 || outer_root == Path::root(task).dentry {
        return false;
    }
    tree::cgroup(task) != tree::cgroup(runtime) || tree::inner_number(task).0 == 1
}

#[inline(never)]
fn arrive(task: u64, container: u64, found: bool) -> u32 {
    const BPF_NOEXIST: u64 = 1;
    let Some(scratch) = output::begin(task, &Member::zeroed(), kind::MOUNT) else {
        return UNRECORDED;
    };
    let mut slot = SPARE.pop().ok().flatten().unwrap_or(UNRECORDED);
    if CONTAINERS.insert(container, slot, BPF_NOEXIST).is_err() {
        if slot != UNRECORDED {
            let _ = SPARE.push(slot, 0);
        }
        // Another of its processes came first, or the map is full.
        if let Some(theirs) = value(&CONTAINERS, &container) {
            scratch.release();
            return *theirs;
        }
        slot = UNRECORDED;
    }
    scratch.header().slot = slot as u16;
    scratch.cursor = [scratch.root.mount, 0, 0, 0];
    if slot != UNRECORDED {
        repeat::<Mounts>(1 << 12, scratch);
    }
    scratch.rewind();
    (scratch.header().kind, scratch.header().state) =
        (kind::ARRIVED, if found { state::FOUND } else { 0 });
    let arrived = scratch.push::<Arrived>();
    arrived.container = container;
    arrived.namespace = field!(tree::mount_namespace(task), mount_namespace_number as u32);
    arrived.pid = tree::pid_of(task);
    arrived.runtime = tree::pid_of(field!(task, task_parent));
    arrived.has_mounts = scratch.cursor[3] as u32;
    let mut cgroup = tree::cgroup(task);
    for name in &mut arrived.cgroups {
        kernel::copy_string(name, field!(field!(cgroup, cgroup_node), node_name), true);
        cgroup = field!(cgroup, cgroup_parent);
    }
    scratch.operands[0] = Operand::at(Path::cwd(task));
    push_paths(scratch);
    scratch.announce(ARRIVALS_BYTES);
    scratch.release();
    slot
}

/// Reports each mount, and leaves room for the arrivals themselves.
struct Mounts;

impl Step for Mounts {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        let [mount, _, returning, _] = scratch.cursor;
        if returning == 0 {
            scratch.rewind();
            scratch.header().token = mount;
            *scratch.push() = field!(mount, mount_parent);
            let own = Path { mount, dentry: field!(mount, mount_root) };
            scratch.operands[0] =
                Operand::at(if mount == scratch.root.mount { scratch.root } else { own });
            push_paths(scratch);
            if !scratch.announce(ARRIVALS_BYTES / 4 * 3) {
                return false;
            }
        }
        let [mount, _, returning, is_whole] = &mut scratch.cursor;
        let goes_on = mounts::advance(mount, returning, scratch.root.mount);
        *is_whole = (!goes_on).into();
        goes_on
    }
}
