//! What the probe has written down of a container at its first instruction.

use bstr::{BString, ByteSlice};
use foldhash::HashMap;
use turntrace_ebpf::maps::UNRECORDED;
use turntrace_ebpf::record::{Arrived, Header, kind, state};

use super::filesystems::kind_by_magic;
use super::wire::{Parts, major_minor};
use crate::capture::units::Slot;
use crate::facts::MountEntry;

pub struct Arrival {
    /// What the probe knows it by.
    pub container: u64,
    /// Where its records go. The probe may have had none to spare.
    pub slot: Option<Slot>,
    /// By the probe's clock.
    pub time: u64,
    /// Whether it was running already.
    pub is_found: bool,
    /// Its first process, with the inode number of its mount namespace, and the parent of that.
    pub pid: u32,
    pub namespace: u32,
    pub runtime: u32,
    /// The names of its cgroup and of those above, nearest first.
    pub cgroups: [String; 3],
    pub cwd: Option<BString>,
    /// Also those that others cover.
    pub mounts: Option<Vec<MountEntry>>,
}

/// By slot: the mounts of the containers that are about to arrive, each with the kernel's names for
/// it and its parent.
#[derive(Default)]
pub struct Gathering(HashMap<Slot, Vec<(u64, u64, MountEntry)>>);

impl Gathering {
    pub fn take(&mut self, record: &[u8]) -> Option<Arrival> {
        let mut parts = Parts::of(record);
        let header: Header = parts.take()?;
        if header.kind == kind::MOUNT {
            let (parent, place) = (parts.take()?, parts.place()?);
            let (root, point) = place.mount()?;
            let (device, kind) = (major_minor(place.raw.device), kind_by_magic(place.raw.magic));
            let entry = MountEntry { id: 0, parent: 0, device, root, point, kind: kind.into() };
            self.0.entry(header.slot).or_default().push((header.token, parent, entry));
            return None;
        }
        let (arrived, folder): (Arrived, _) = (parts.take()?, parts.place()?);
        let mounts = self.0.remove(&header.slot).filter(|_| arrived.has_mounts != 0);
        let name = |name: [u8; 128]| {
            name.split_str("\0").next().unwrap_or_default().to_str_lossy().into_owned()
        };
        Some(Arrival {
            container: arrived.container,
            slot: (u32::from(header.slot) != UNRECORDED).then_some(header.slot),
            time: header.time,
            is_found: header.state & state::FOUND != 0,
            pid: arrived.pid,
            namespace: arrived.namespace,
            runtime: arrived.runtime,
            cgroups: arrived.cgroups.map(name),
            cwd: folder.visible(),
            mounts: mounts.map(numbered),
        })
    }
}

fn numbered(mounts: Vec<(u64, u64, MountEntry)>) -> Vec<MountEntry> {
    let ids: HashMap<_, _> = mounts.iter().map(|it| it.0).zip(1..).collect();
    let id = |mount| ids.get(&mount).copied().unwrap_or(0);
    let number = |(own, parent, entry)| MountEntry { id: id(own), parent: id(parent), ..entry };
    mounts.into_iter().map(number).collect()
}
