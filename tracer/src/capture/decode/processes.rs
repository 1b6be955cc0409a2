//! From the probe's names for processes to the recording's.

use std::collections::VecDeque;
use std::sync::Arc;

use bstr::BString;
use foldhash::HashMap;

use crate::facts::ProcessId;

/// A loss can name a process after its exit, so this many of those are remembered.
const REMEMBERED: usize = 1 << 15;

#[derive(Clone)]
pub struct Process {
    pub id: ProcessId,
    /// How many execs it has made, by the probe's count.
    pub execs: u16,
    pub pid: u32,
    pub inner_pid: u32,
    pub pid_namespace: u32,
    /// Its working folder, as it sees that.
    pub folder: Option<Arc<BString>>,
}

#[derive(Default)]
pub struct Processes {
    alive: HashMap<u64, Process>,
    ended: HashMap<u64, ProcessId>,
    ended_in_order: VecDeque<u64>,
    count: u32,
}

impl Processes {
    pub fn start(
        &mut self,
        key: u64,
        execs: u16,
        [pid, inner_pid, pid_namespace]: [u32; 3],
    ) -> ProcessId {
        let id = ProcessId(self.count);
        self.count = self.count.wrapping_add(1);
        self.alive.insert(key, Process { id, execs, pid, inner_pid, pid_namespace, folder: None });
        id
    }

    pub fn move_to(&mut self, key: u64, folder: Option<Arc<BString>>) {
        self.alive.entry(key).and_modify(|it| it.folder = folder);
    }

    pub fn end(&mut self, key: u64) {
        let Some(process) = self.alive.remove(&key) else { return };
        if self.ended_in_order.len() == REMEMBERED
            && let Some(oldest) = self.ended_in_order.pop_front()
        {
            self.ended.remove(&oldest);
        }
        self.ended.insert(key, process.id);
        self.ended_in_order.push_back(key);
    }

    pub fn alive_mut(&mut self, key: u64) -> Option<&mut Process> {
        self.alive.get_mut(&key)
    }

    pub fn ended(&self, key: u64) -> Option<ProcessId> {
        self.ended.get(&key).copied()
    }

    pub fn id(&self, key: u64) -> Option<ProcessId> {
        self.alive.get(&key).map(|process| process.id).or_else(|| self.ended(key))
    }

    pub fn survivors(&self) -> Vec<ProcessId> {
        let mut ids: Vec<_> = self.alive.values().map(|process| process.id).collect();
        ids.sort();
        ids
    }

    /// Of the living, in the collector's namespace.
    pub fn pids(&self) -> impl Iterator<Item = u32> {
        self.alive.values().map(|process| process.pid)
    }

    /// The living process that has this PID in the collector's namespace.
    pub fn by_pid(&self, pid: u32) -> Option<&Process> {
        // If an exit was lost, the later process is the one that has the PID now.
        self.alive
            .values()
            .filter(|process| process.pid == pid && pid != 0)
            .max_by_key(|process| process.id)
    }

    /// The living process that `asker` knows by this PID. An asker from outside counts as the collector does.
    pub fn by_pid_for(&self, asker: Option<&Process>, pid: u32) -> Option<&Process> {
        let Some(asker) = asker.filter(|asker| asker.pid != asker.inner_pid) else {
            return self.by_pid(pid);
        };
        let beside = self
            .alive
            .values()
            .filter(|it| (it.pid_namespace, it.inner_pid) == (asker.pid_namespace, pid));
        beside.max_by_key(|process| process.id)
    }
}
