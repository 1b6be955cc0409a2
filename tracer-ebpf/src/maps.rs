//! The keys and values of the maps that both sides use.

use bytemuck::{Pod, Zeroable};

/// How many trees one probe serves. Each has a slot, which its records carry.
pub const SLOTS: u32 = 4096;

/// How many slots wait in `SPARE` for containers that are still to come.
pub const SPARE_SLOTS: u32 = 1024;

/// In `CONTAINERS`, by the serial number of a container's mount namespace, in the place of its slot.
pub const UNRECORDED: u32 = 0;

/// The size of `ARRIVALS`.
pub const ARRIVALS_BYTES: u32 = 8 << 20;

/// A program can be interrupted by another on its processor, so each has several scratch spaces.
pub const SCRATCHES_PER_CPU: u32 = 4;

/// In `TASKS`, by the task's address: a thread of a recorded tree.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Member {
    /// Tells processes apart, even when PIDs are reused.
    pub process: u64,
    /// A Bloom filter of the names that its arguments end in.
    pub arguments: u64,
    pub slot: u16,
    /// How often the process has exec'd, so that a lost exec shows.
    pub execs: u16,
    /// Counts the thread's witnessed syscalls, so that sightings are joined to the right one.
    pub serial: u16,
    /// The thread is not recorded, and the processes that it starts are.
    pub launcher: u8,
    /// A sighting of the running syscall was lost.
    pub dropped: u8,
}

/// In `CONTROL`, by slot. Only the collector writes it.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Control {
    /// Raised by each mark, so that the next write to every open file is reported again.
    pub epoch: u64,
    /// How much of [`State::unplaced`] the collector has seen.
    pub acknowledged: u64,
}

/// In `STATE`, by slot. Only the probe writes it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct State {
    /// Like [`Control::epoch`], for each exec, since that may begin a turn.
    pub epoch: u64,
    /// Whether there was a shared mapping that `mprotect` could make writable.
    pub dormant_mapping: u64,
    /// Losses that belong to no known process.
    pub unplaced: Lost,
    pub unplaced_cause: u64,
}

/// In `LOSSES`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct LossKey {
    pub process: u64,
    pub slot: u32,
    pub cause: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Lost {
    pub count: u64,
    pub first: u64,
    pub last: u64,
}

pub mod cause {
    pub const RING_FULL: u32 = 0;
    pub const MAP_FULL: u32 = 1;
    pub const UNDECODED: u32 = 2;
}

/// In `CGROUPS`, by cgroup ID: whoever is in this cgroup or below it is recorded.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sandbox {
    pub slot: u32,
    /// For a container, the mount namespace of its runtime. A process then joins only by an exec
    /// outside that namespace, which leaves the runtime's set-up out. With 0 it joins as it enters.
    pub runtime: u32,
}

/// In `SEARCH`: what the next pass over all tasks does.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Search {
    /// One of [`search`].
    pub mode: u32,
    pub slot: u32,
    pub pid: u32,
    /// How many tasks the pass adopted, or let go.
    pub adopted: u32,
    /// How many tasks of the process `pid` belong to another slot.
    pub taken: u32,
}

pub mod search {
    /// The process becomes a launcher.
    pub const LAUNCHER: u32 = 1;
    /// The process alone is adopted.
    pub const PROCESS: u32 = 2;
    /// The children of the slot's members are adopted.
    pub const TREE: u32 = 3;
    /// The tasks of the slot's cgroup are adopted.
    pub const CGROUPS: u32 = 4;
    /// The slot's members are let go.
    pub const RELEASE: u32 = 5;
    /// The containers below the cgroups arrive, and their tasks are adopted.
    pub const CONTAINERS: u32 = 6;
    /// The process is adopted, and no record says so.
    pub const SELF_TEST: u32 = 7;
}
