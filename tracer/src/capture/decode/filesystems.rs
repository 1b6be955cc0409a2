//! Numbering the filesystems that events touch, and noting the mounts that they go through.

use std::hash::BuildHasher;

use bstr::BString;
use foldhash::{HashMap, HashSet};
use turntrace_ebpf::record::{BTRFS, FUSE, OVERLAY, TMPFS, place};

use super::system::LiveSystem;
use super::wire::{Place, major_minor};
use crate::facts::MountEntry;
use crate::facts::{Fact, Filesystem, FilesystemId, Mount, Name, View};
use crate::paths::{join, within};

/// A table that would outgrow this starts again, at the cost of repeating some facts.
const REMEMBERED: usize = 1 << 14;

/// Where no files are kept, only the kernel's own state.
const NOT_STORAGE: &str = "proc sysfs devpts cgroup cgroup2 debugfs tracefs securityfs bpf mqueue configfs selinuxfs \
                           nsfs pidfs binfmt_misc fusectl efivarfs pstore autofs resctrl pipefs sockfs anon_inodefs";

pub fn kind_by_magic(magic: u32) -> &'static str {
    match magic {
        0xEF53 => "ext4",
        TMPFS => "tmpfs",
        0x8584_58F6 => "ramfs",
        0x9584_58F6 => "hugetlbfs",
        OVERLAY => "overlay",
        0x5846_5342 => "xfs",
        BTRFS => "btrfs",
        FUSE => "fuse",
        0x6969 => "nfs",
        0x9FA0 => "proc",
        0x6265_6572 => "sysfs",
        0x1CD1 => "devpts",
        0x0027_E0EB => "cgroup",
        0x6367_7270 => "cgroup2",
        0x6462_6720 => "debugfs",
        0x7472_6163 => "tracefs",
        0x7363_6673 => "securityfs",
        0xCAFE_4A11 => "bpf",
        0x1980_0202 => "mqueue",
        0x6265_6570 => "configfs",
        0xF97C_FF8C => "selinuxfs",
        0x6E73_6673 => "nsfs",
        0x4249_4E4D => "binfmt_misc",
        0x6573_5543 => "fusectl",
        _ => "unknown",
    }
}

struct Known {
    kind: String,
    is_storage: bool,
}

#[derive(Default)]
pub struct Filesystems {
    /// By ID.
    known: Vec<Known>,
    /// By device, UUID and magic number.
    seen: HashMap<(u32, u64, u32), FilesystemId>,
    /// Those that were mounted at the start and that no event has touched yet, by device. The mount
    /// table does not give their UUIDs.
    untouched: HashMap<(u32, u32), FilesystemId>,
    initial: Vec<MountEntry>,
    /// The one at the own view's root, and those that the host has too, by its mount and device.
    layer: Option<FilesystemId>,
    lent: HashMap<(u32, (u32, u32)), FilesystemId>,
    /// The mounts of each view, latest last.
    own: Vec<Mount>,
    others: HashMap<u64, Vec<Mount>>,
    /// Digests of the mounts that are in those lists.
    noted: HashSet<u64>,
    /// The token of the own view.
    pub own_view: Option<u64>,
    /// Facts that must be stored before the next event.
    pub facts: Vec<Fact>,
}

impl Filesystems {
    pub fn new(own_view: Option<u64>, own: Vec<MountEntry>, host: &[MountEntry]) -> Filesystems {
        let mut all = Filesystems::default();
        all.move_to(own, host, false);
        Filesystems { own_view, ..all }
    }

    /// Takes `own` as the own view's mounts. Of the filesystems so far, only those that the host lent
    /// are still the same, and with `same_layer` the one at the root.
    pub fn move_to(&mut self, own: Vec<MountEntry>, host: &[MountEntry], same_layer: bool) {
        let old = std::mem::take(self);
        (self.known, self.facts) = (old.known, old.facts);
        // A container's own layer is mounted on the host too, and is no volume.
        let layer = own
            .iter()
            .find(|entry| entry.point == "/" && entry.root == "/")
            .map(|entry| entry.device);
        let host: Vec<_> = host.iter().filter(|entry| Some(entry.device) != layer).collect();
        let still_lent =
            |entry: &&MountEntry| Some((entry.device, *old.lent.get(&(entry.id, entry.device))?));
        self.untouched.extend(host.iter().filter_map(still_lent));
        self.untouched.extend(layer.zip(old.layer).filter(|_| same_layer));
        for entry in &own {
            let filesystem = match self.untouched.get(&entry.device) {
                Some(&id) => id,
                None => self.add(entry.device, &entry.kind),
            };
            self.untouched.insert(entry.device, filesystem);
            let mount = Mount {
                filesystem,
                root: entry.root.clone(),
                point: entry.point.clone(),
                view: View::Own,
            };
            self.facts.push(Fact::Mount(mount.clone()));
            self.own.push(mount);
        }
        for entry in host {
            if let Some(&filesystem) = self.untouched.get(&entry.device) {
                let (root, point) = (entry.root.clone(), entry.point.clone());
                self.facts.push(Fact::Mount(Mount { filesystem, root, point, view: View::Host }));
                self.lent.insert((entry.id, entry.device), filesystem);
            }
        }
        self.layer = layer.map(|device| self.untouched[&device]);
        self.initial = own;
    }

    fn add(&mut self, device: (u32, u32), kind: &str) -> FilesystemId {
        let id = FilesystemId(self.known.len() as u32);
        self.known.push(Known {
            kind: kind.into(),
            is_storage: !NOT_STORAGE.split(' ').any(|it| it == kind),
        });
        self.facts.push(Fact::Filesystem(Filesystem { id, device, kind: kind.into() }));
        id
    }

    pub fn kind(&self, id: FilesystemId) -> &str {
        &self.known[id.0 as usize].kind
    }

    /// Whether it is one of those that the ctime witness can be believed on.
    pub fn stamps_exactly(&self, id: FilesystemId) -> bool {
        matches!(self.kind(id), "ext4" | "tmpfs" | "overlay" | "xfs" | "btrfs")
    }

    /// Whether what it holds counts as files.
    pub fn is_storage(&self, id: FilesystemId) -> bool {
        self.known[id.0 as usize].is_storage
    }

    pub fn is_own(&self, view: u64) -> bool {
        self.own_view == Some(view)
    }

    /// The name of a place, as a process with this view met it.
    pub fn name(&mut self, place: &Place, view: u64, system: &dyn LiveSystem) -> Option<Name> {
        if !place.is(place::FOUND)
            || place.is(place::TOO_LONG | place::UNREADABLE | place::INTERNAL)
        {
            return None;
        }
        let name = Name {
            path: place.path()?,
            filesystem: self.identify(place, view, system),
            certain: true,
        };
        if let Some(key) = place.mount_key() {
            let digest = self.noted.hasher().hash_one((name.filesystem, view, key));
            if self.noted.insert(digest)
                && let Some((root, point)) = place.mount()
            {
                self.note(name.filesystem, root, point, view);
            }
        }
        Some(name)
    }

    fn identify(&mut self, place: &Place, view: u64, system: &dyn LiveSystem) -> FilesystemId {
        let key = (place.raw.device, place.raw.uuid, place.raw.magic);
        if let Some(&id) = self.seen.get(&key) {
            return id;
        }
        let device = major_minor(place.raw.device);
        // The device's number may have gone to another filesystem since the start.
        let mut initial = self.initial.iter().filter(|entry| entry.device == device);
        let through = place.mount().filter(|_| self.is_own(view)).map(|(_, point)| point);
        let id = self.untouched.remove(&device).filter(|_| {
            initial.clone().any(|entry| Some(&entry.point) == through.as_ref()) || {
                let present = system.mounts();
                initial
                    .any(|entry| present.iter().any(|it| (it.id, it.device) == (entry.id, device)))
            }
        });
        let id = id.unwrap_or_else(|| self.add(device, kind_by_magic(place.raw.magic)));
        // Only the latest holder of a device number can still be met.
        self.seen.retain(|(other, ..), _| *other != place.raw.device);
        self.seen.insert(key, id);
        id
    }

    fn note(&mut self, filesystem: FilesystemId, root: BString, point: BString, view: u64) {
        if self.noted.len() > REMEMBERED {
            self.noted.clear();
            self.others.clear();
        }
        let is_own = self.is_own(view);
        let mount =
            Mount { filesystem, root, point, view: if is_own { View::Own } else { View::Sandbox } };
        if is_own {
            if self.own.iter().rfind(|known| known.point == mount.point) != Some(&mount) {
                self.own.retain(|known| known.point != mount.point);
                self.own.push(mount.clone());
                self.facts.push(Fact::Mount(mount));
            }
            return;
        }
        // A sandbox's path is only of use for a file that has no other.
        if self.own_path(filesystem, &mount.root).is_none() {
            self.facts.push(Fact::Mount(mount.clone()));
        }
        self.others.entry(view).or_default().push(mount);
    }

    /// A path by which the own view reaches this one of a filesystem.
    pub fn own_path(&self, filesystem: FilesystemId, path: &[u8]) -> Option<BString> {
        let shows = |mount: &Mount| Some(join(&mount.point, within(path, &mount.root)?));
        self.own
            .iter()
            .filter(|mount| mount.filesystem == filesystem)
            .filter_map(shows)
            .min_by_key(|it| it.len())
    }

    /// Where a path of a view leads, by the mounts that are known of it. `None` is the own view.
    pub fn locate(&self, view: Option<u64>, path: &[u8]) -> Option<(&Mount, Name)> {
        let mounts = view.map_or(Some(&self.own), |view| self.others.get(&view))?;
        let holders = mounts.iter().filter_map(|mount| Some((mount, within(path, &mount.point)?)));
        let (mount, rest) = holders.max_by_key(|(mount, _)| mount.point.len())?;
        Some((
            mount,
            Name { filesystem: mount.filesystem, path: join(&mount.root, rest), certain: false },
        ))
    }
}
