//! The loaded probe: its ring, and the maps that say what it records.

use std::os::fd::{AsFd, OwnedFd};

use anyhow::{Context, Result, anyhow, bail};
use aya::maps::{Array, HashMap, MapData, RingBuf};
use bytemuck::Pod;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use turntrace_ebpf::maps::{Control, SLOTS, Sandbox, Search, search};
use turntrace_ebpf::record::{Header, kind};

use super::losses::{Losses, RawLoss};
use super::programs::{Attachment, Programs};
use super::selftest::Trial;
use super::settings::{Hook, Settings};
use crate::error::hinted;
use crate::facts::Witness;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Options {
    /// The ring's size in bytes.
    pub buffer: u32,
    pub reads: bool,
    /// Whether cgroups may be adopted.
    pub cgroups: bool,
    /// Use this witness or fail, instead of the best that fires.
    pub witness: Option<Witness>,
    /// Attach this witness so that it never fires.
    pub muted: Option<Witness>,
}

impl Default for Options {
    fn default() -> Options {
        Options { buffer: 1 << 20, reads: false, cgroups: false, witness: None, muted: None }
    }
}

impl Options {
    pub const DEFAULT_BUFFER: u32 = 32 << 20;

    /// Gives the size back if a ring can have it.
    pub fn check_buffer(bytes: u64) -> Result<u32, String> {
        match bytes {
            ..65536 => Err("the ring needs 65536 bytes or more".into()),
            0x4000_0001.. => Err("the ring can have at most 1073741824 bytes".into()),
            _ if !bytes.is_power_of_two() => {
                Err(format!("not a power of two; try {}", bytes.next_power_of_two()))
            }
            _ => Ok(bytes as u32),
        }
    }
}

/// Stands for one recorded tree.
pub type Slot = u16;

/// The clock of the probe's records.
pub fn now() -> u64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Lets aya take the shared types, which know only bytemuck.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub(super) struct Plain<T>(pub T);

#[expect(unsafe_code, reason = "the two traits say the same")]
// SAFETY: `T` is plain data with no padding, and the wrapper adds nothing.
unsafe impl<T: Pod> aya::Pod for Plain<T> {}

pub struct Probe {
    programs: Programs,
    pub(super) settings: Settings,
    pub(super) attachments: Vec<Attachment>,
    ring: RingBuf<MapData>,
    control: Array<MapData, Plain<Control>>,
    search: Array<MapData, Plain<Search>>,
    cgroups: HashMap<MapData, u64, Plain<Sandbox>>,
    losses: Losses,
    /// Slot 0 is the self-test's.
    free: std::collections::VecDeque<Slot>,
    pub(super) trial: Trial,
}

impl Probe {
    /// Loads the probe and picks its witness. It records nothing until a tree is adopted.
    /// With `thorough`, it also tries the witnesses that it does not need.
    pub fn load(options: &Options, thorough: bool) -> Result<Probe> {
        let mut probe =
            Probe::load_backbone(options).map_err(explain).context("cannot load the probe")?;
        probe.choose_witness(options.witness, thorough)?;
        probe.programs.settle();
        Ok(probe)
    }

    fn load_backbone(options: &Options) -> Result<Probe> {
        Options::check_buffer(options.buffer.into()).map_err(|reason| anyhow!(reason))?;
        let (mut programs, settings) = Programs::open(options)?;
        let mut probe = Probe {
            ring: programs.take_map("RING")?,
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
            trial: Trial { direct: programs.is_direct, ..Trial::default() },
            programs,
            settings,
        };
        probe.attachments = probe.attach(&probe.settings.backbone.clone())?;
        Ok(probe)
    }

    pub(super) fn attach(&mut self, hooks: &[Hook]) -> Result<Vec<Attachment>> {
        self.programs.attach(hooks, |program| self.losses.watch(program))
    }

    /// What the self-test found.
    pub fn trial(&self) -> &Trial {
        &self.trial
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
        self.run_search(search::RELEASE, slot, 0).map(drop)
    }

    /// Records the processes that `pid` starts from now on, and not `pid` itself.
    pub fn adopt_launcher(&mut self, slot: Slot, pid: u32) -> Result<()> {
        self.adopt_named(search::LAUNCHER, slot, pid)
    }

    /// Records the process, and those that it starts from now on.
    pub fn adopt_process(&mut self, slot: Slot, pid: u32) -> Result<()> {
        self.adopt_named(search::PROCESS, slot, pid)
    }

    fn adopt_named(&mut self, mode: u32, slot: Slot, pid: u32) -> Result<()> {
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
            Plain(Sandbox { slot: slot.into(), runtime: runtime.unwrap_or(0) }),
            0,
        )?;
        self.search_until_still(search::CGROUPS, slot, between)
    }

    /// A task that forks just before its adoption leaves a child for the next pass.
    fn search_until_still(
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
            Plain(Search { mode, slot: slot.into(), pid, ..Search::default() }),
            0,
        )?;
        self.programs.search()?;
        Ok(self.search.get(&0, 0)?.0)
    }

    /// Has the next write to each of the slot's open files reported again.
    pub fn begin_epoch(&mut self, slot: Slot) -> Result<()> {
        let Plain(control) = self.control.get(&slot.into(), 0)?;
        Ok(self.control.set(
            slot.into(),
            Plain(Control { epoch: control.epoch + 1, ..control }),
            0,
        )?)
    }

    /// Hands over the records that are in the ring, and gives the losses since the last call.
    pub fn drain(&mut self, mut take: impl FnMut(&[u8])) -> Result<Vec<RawLoss>> {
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

/// Adds the remedy to the kernel's refusal.
fn explain(error: anyhow::Error) -> anyhow::Error {
    let errno =
        error.chain().find_map(|cause| cause.downcast_ref::<std::io::Error>()?.raw_os_error());
    match errno {
        Some(libc::EPERM) => hinted(
            "the kernel does not permit this process to use BPF",
            "It takes CAP_BPF and CAP_PERFMON outside any user namespace, and a kernel that is not locked down. \
             In a container, add those capabilities or run turntrace on the host.",
        ),
        Some(libc::ENOMEM) => hinted("the kernel has no memory for it", "Try a smaller --buffer."),
        Some(libc::ENOSYS) => hinted("this kernel has no BPF", super::btf::REQUIREMENT),
        _ => error,
    }
}
