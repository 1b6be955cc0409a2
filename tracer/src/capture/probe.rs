//! The loaded probe: its ring, and the maps that say what it records.

use std::os::fd::{AsFd, OwnedFd};

use anyhow::{Context, Result, anyhow, bail};
use aya::maps::{Array, HashMap, MapData, RingBuf};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use turntrace_ebpf::maps::{Control, SLOTS, Sandbox, Search, search};
use turntrace_ebpf::record::{Header, kind};

use super::losses::{Losses, RawLoss};
use super::options::Options;
use super::programs::{Attachment, Programs};
use super::settings::{Hook, Settings};
use super::units::{AsPod, Slot, now};
use crate::facts::Witness;

/// What the self-test found.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct SelfTest {
    /// The one in use.
    pub witness: Witness,
    /// Each that was tried, with the reason if it does not work.
    pub tried: Vec<(Witness, Result<(), String>)>,
    /// Whether io_uring requests can be decoded.
    pub io_uring: bool,
    /// Whether the probe reads the kernel's memory without a helper.
    pub direct: bool,
    /// The collector's own [`view`](turntrace_ebpf::record::Header::view).
    pub view: u64,
}

pub struct Probe {
    pub(super) programs: Programs,
    pub(super) settings: Settings,
    pub(super) attachments: Vec<Attachment>,
    ring: RingBuf<MapData>,
    control: Array<MapData, AsPod<Control>>,
    search: Array<MapData, AsPod<Search>>,
    pub(super) cgroups: HashMap<MapData, u64, AsPod<Sandbox>>,
    losses: Losses,
    /// Slot 0 is the self-test's.
    free: std::collections::VecDeque<Slot>,
    pub(super) self_test: SelfTest,
}

impl Probe {
    /// Loads all but a witness.
    pub(super) fn load_backbone(options: &Options) -> Result<Probe> {
        Options::check_buffer(options.buffer.into()).map_err(|reason| anyhow!(reason))?;
        let (mut programs, settings, ring) = Programs::open(options)?;
        let mut probe = Probe {
            ring,
            control: programs.take_map("CONTROL")?,
            search: programs.take_map("SEARCH")?,
            cgroups: programs.take_map("CGROUPS")?,
            losses: Losses::new(
                programs.take_map("LOST")?,
                programs.take_map("LOSSES")?,
                programs.take_map("STATE")?,
            ),
            free: (1..SLOTS as Slot).collect(),
            attachments: Vec::new(),
            self_test: SelfTest { direct: programs.is_direct, ..SelfTest::default() },
            programs,
            settings,
        };
        probe.attachments = probe.attach(&probe.settings.backbone.clone())?;
        Ok(probe)
    }

    pub(super) fn attach(&mut self, hooks: &[Hook]) -> Result<Vec<Attachment>> {
        self.programs.attach(hooks, |program| self.losses.watch(program))
    }

    pub fn self_test(&self) -> &SelfTest {
        &self.self_test
    }

    pub fn open_slot(&mut self) -> Result<Slot> {
        let slot = self
            .free
            .pop_front()
            .with_context(|| format!("one probe serves at most {} targets", SLOTS - 1))?;
        self.losses.open(slot);
        Ok(slot)
    }

    /// Stops recording the slot's tree, and gives the slot back.
    pub fn close_slot(&mut self, slot: Slot) -> Result<()> {
        self.empty_slot(slot)?;
        self.losses.close(slot);
        self.free.push_back(slot);
        Ok(())
    }

    /// Stops recording the slot's tree, and keeps the slot for another.
    pub fn empty_slot(&mut self, slot: Slot) -> Result<()> {
        let cgroups = self.cgroups.iter().filter_map(Result::ok);
        for (id, _) in
            cgroups.filter(|(_, sandbox)| sandbox.0.slot == u32::from(slot)).collect::<Vec<_>>()
        {
            self.cgroups.remove(&id)?;
        }
        self.search_until_still(search::RELEASE, slot, |_| {})
    }

    /// Records the processes that `pid` starts from now on, and not `pid` itself.
    pub fn adopt_launcher(&mut self, slot: Slot, pid: u32) -> Result<()> {
        self.adopt_named(search::LAUNCHER, slot, pid)
    }

    /// Records the process, and those that it starts from now on.
    pub fn adopt_process(&mut self, slot: Slot, pid: u32) -> Result<()> {
        self.adopt_named(search::PROCESS, slot, pid)
    }

    pub(super) fn adopt_named(&mut self, mode: u32, slot: Slot, pid: u32) -> Result<()> {
        match self.run_search(mode, slot, pid)? {
            Search { taken: 1.., .. } => bail!("process {pid} belongs to another target"),
            Search { adopted: 0, .. } => bail!("there is no process {pid}"),
            _ => Ok(()),
        }
    }

    /// Records the present descendants of the slot's processes. `between` should empty the ring.
    pub fn adopt_descendants(&mut self, slot: Slot, between: impl FnMut(&mut Probe)) -> Result<()> {
        self.search_until_still(search::TREE, slot, between)
    }

    /// Records whoever is in the cgroup, now or later. For a container, `runtime` is the inode number
    /// of its runtime's mount namespace, in which processes are only being set up.
    pub fn adopt_cgroup(
        &mut self,
        slot: Slot,
        id: u64,
        runtime: Option<u32>,
        between: impl FnMut(&mut Probe),
    ) -> Result<()> {
        self.cgroups.insert(
            id,
            AsPod(Sandbox { slot: slot.into(), runtime: runtime.unwrap_or(0) }),
            0,
        )?;
        self.search_until_still(search::CGROUPS, slot, between)
    }

    /// A task that forks just before its adoption or release leaves a child for the next pass.
    pub(super) fn search_until_still(
        &mut self,
        mode: u32,
        slot: Slot,
        mut between: impl FnMut(&mut Probe),
    ) -> Result<()> {
        while self.run_search(mode, slot, 0)?.adopted > 0 {
            between(self);
        }
        Ok(())
    }

    pub(super) fn run_search(&mut self, mode: u32, slot: Slot, pid: u32) -> Result<Search> {
        self.search.set(
            0,
            AsPod(Search { mode, slot: slot.into(), pid, ..Search::default() }),
            0,
        )?;
        self.programs.search(self.settings.search)?;
        Ok(self.search.get(&0, 0)?.0)
    }

    /// Has the next write to each of the slot's open files reported again.
    pub fn begin_epoch(&mut self, slot: Slot) -> Result<()> {
        let AsPod(control) = self.control.get(&slot.into(), 0)?;
        Ok(self.control.set(
            slot.into(),
            AsPod(Control { epoch: control.epoch + 1, ..control }),
            0,
        )?)
    }

    /// Hands over the records that are in the ring, and gives the losses since the last call.
    pub fn drain(&mut self, mut take: impl FnMut(&[u8])) -> Result<Vec<RawLoss>> {
        (self.programs.flush_log)();
        let mut exited = Vec::new();
        self.read_ring(|header, record| {
            if header.kind == kind::EXIT {
                exited.push(header.process);
            }
            take(record);
        });
        let losses = self.losses.collect(&mut self.control, &exited)?;
        if !losses.is_empty() {
            // The start of the process that a loss names may have come since.
            self.read_ring(|_, record| take(record));
        }
        Ok(losses)
    }

    /// Reads every record that was begun before this call.
    pub(super) fn read_ring(&mut self, mut take: impl FnMut(&Header, &[u8])) {
        let begun = now();
        loop {
            while let Some(record) = self.ring.next() {
                let Some(header) =
                    record.get(..size_of::<Header>()).map(bytemuck::pod_read_unaligned::<Header>)
                else {
                    continue;
                };
                take(&header, &record);
                // A record's time is taken before its place, so one that is recent is behind all that we owe.
                if header.time > begun {
                    return;
                }
            }
            // A record that is still being written hides those behind it, for a moment.
            if !self.has_records() || now() - begun > 1_000_000_000 {
                return;
            }
            std::thread::yield_now();
        }
    }

    /// Becomes readable when the ring is filling.
    #[expect(unsafe_code, reason = "tokio cannot know that a descriptor stays open")]
    pub fn watch(&self) -> Result<AsyncFd<OwnedFd>> {
        let ring = self.ring.as_fd().try_clone_to_owned()?;
        // SAFETY: an `OwnedFd` keeps its descriptor open and the same for as long as it lives.
        Ok(unsafe { AsyncFd::register_with_interest(ring, Interest::READABLE) }?)
    }

    fn has_records(&self) -> bool {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        poll(&mut [PollFd::new(&self.ring, PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
    }
}
