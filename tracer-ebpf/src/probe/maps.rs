//! The maps. `turntrace_ebpf::maps` describes those that the collector uses too.

use aya_ebpf::macros::map;
use aya_ebpf::maps::{Array, HashMap, LruHashMap, Queue, RingBuf};
use turntrace_ebpf::maps::{
    Control, LossKey, Lost, Member, SLOTS, SPARE_SLOTS, Sandbox, Search, State,
};
use turntrace_ebpf::record::SocketName;

use crate::output::Scratch;
use crate::sockets::Tracked;
use crate::uring::Request;

/// The loader sets the sizes of these three.
#[map]
pub static ARRIVALS: RingBuf = RingBuf::with_byte_size(1 << 16, 0);
#[map]
pub static RING: RingBuf = RingBuf::with_byte_size(1 << 16, 0);
#[map]
pub static SCRATCH: Array<Scratch> = Array::with_max_entries(1, 0);

#[map]
pub static TASKS: HashMap<u64, Member> = HashMap::with_max_entries(1 << 15, 0);
#[map]
pub static CONTROL: Array<Control> = Array::with_max_entries(SLOTS, 0);
#[map]
pub static STATE: Array<State> = Array::with_max_entries(SLOTS, 0);
#[map]
pub static LOSSES: HashMap<LossKey, Lost> = HashMap::with_max_entries(4096, 0);
/// Counts every loss, so that the collector need only watch one number.
#[map]
pub static LOST: Array<u64> = Array::with_max_entries(1, 0);
#[map]
pub static CGROUPS: HashMap<u64, Sandbox> = HashMap::with_max_entries(SLOTS, 0);
#[map]
pub static CONTAINERS: HashMap<u64, u32> = HashMap::with_max_entries(SLOTS, 0);
#[map]
pub static SPARE: Queue<u32> = Queue::with_max_entries(SPARE_SLOTS, 0);
#[map]
pub static SEARCH: Array<Search> = Array::with_max_entries(1, 0);

/// The io_uring requests on names that are under way. The collector counts one that drops out as lost.
#[map]
pub static REQUESTS: LruHashMap<u64, Request> = LruHashMap::with_max_entries(8192, 0);

/// The addresses of the sends among them, where the kernel lets go of those before the completion.
#[map]
pub static ADDRESSES: LruHashMap<u64, SocketName> = LruHashMap::with_max_entries(1024, 0);

/// By their address in the kernel: the sockets that were used last. One that drops out may lack its
/// name or its result.
#[map]
pub static SOCKETS: LruHashMap<u64, Tracked> = LruHashMap::with_max_entries(4096, 0);

/// By the low bits of its PID: a process that has asked a resolver or a proxy. Only its reads are looked at.
#[map]
pub static ASKERS: Array<u32> = Array::with_max_entries(1 << STAMP_BITS, 0);

pub const STAMP_BITS: u32 = 15;

/// Two tables for telling a first write from the rest. A collision only repeats a report.
/// By a file's address: how often a file there was opened.
#[map]
pub static OPENED: Array<u64> = Array::with_max_entries(1 << STAMP_BITS, 0);
/// By a file's address, or a socket's and its peer's, and a process: a digest of all that held at the last report.
#[map]
pub static WRITTEN: Array<u64> = Array::with_max_entries(1 << STAMP_BITS, 0);

#[inline(always)]
pub fn entry<T>(array: &Array<T>, index: u32) -> Option<&'static mut T> {
    // SAFETY: a map's memory outlives the program. Words that others write too are changed atomically,
    // or can bear a race.
    array.get_ptr_mut(index).map(|value| unsafe { &mut *value })
}

#[inline(always)]
pub fn value<K, V>(map: &HashMap<K, V>, key: &K) -> Option<&'static mut V> {
    // SAFETY: as in `entry`. The maps are preallocated, so a deleted value is still memory of its type.
    map.get_ptr_mut(key).map(|value| unsafe { &mut *value })
}

/// The task's entry, if it is recorded.
#[inline(always)]
pub fn recorded(task: u64) -> Option<&'static mut Member> {
    value(&TASKS, &task).filter(|member| member.launcher == 0)
}
