//! The part of the probe that gives each container below some cgroups a slot.

use std::os::fd::{AsFd, BorrowedFd};

use anyhow::Result;
use aya::maps::{HashMap, MapData, Queue, RingBuf};
use bytemuck::Zeroable;
use turntrace_ebpf::maps::{SPARE_SLOTS, Sandbox, UNRECORDED, search};

use super::decode::arrival::{Arrival, Gathering};
use super::probe::Probe;
use super::units::{AsPod, Slot};

pub struct Containers {
    slots: HashMap<MapData, u64, u32>,
    spare: Queue<MapData, u32>,
    /// How many slots were handed to the probe, and have not come back with an arrival.
    lent: u32,
}

/// Its descriptor becomes readable when a container arrives.
pub struct Arrivals {
    ring: RingBuf<MapData>,
    gathering: Gathering,
}

impl Containers {
    /// It can be had once, of a probe that was loaded for it.
    pub fn of(probe: &mut Probe) -> Result<(Containers, Arrivals)> {
        let programs = &mut probe.programs;
        let (slots, spare) = (programs.take_map("CONTAINERS")?, programs.take_map("SPARE")?);
        let ring = programs.take_map("ARRIVALS")?;
        Ok((
            Containers { slots, spare, lent: 0 },
            Arrivals { ring, gathering: Gathering::default() },
        ))
    }

    /// Fills up the spare slots. Records may come for each as soon as `expect` has been told of it.
    pub fn restock(
        &mut self,
        probe: &mut Probe,
        expect: impl FnOnce(Vec<Slot>) -> Result<()>,
    ) -> Result<()> {
        let slots: Vec<_> =
            (self.lent..SPARE_SLOTS).map_while(|_| probe.open_slot().ok()).collect();
        self.lent += slots.len() as u32;
        expect(slots.clone())?;
        slots.into_iter().try_for_each(|slot| Ok(self.spare.push(u32::from(slot), 0)?))
    }

    /// Has every container arrive that is below one of the cgroups, now or later. `between` should
    /// empty the ring.
    pub fn watch(
        &mut self,
        probe: &mut Probe,
        cgroups: &[u64],
        between: impl FnMut(&mut Probe),
    ) -> Result<()> {
        for id in cgroups {
            probe.cgroups.insert(id, AsPod(Sandbox::zeroed()), 0)?;
        }
        probe.search_until_still(search::CONTAINERS, 0, between)
    }

    pub fn has_arrived(&mut self, arrival: &Arrival) {
        self.lent -= u32::from(arrival.slot.is_some());
    }

    /// No more of the container's processes come into its slot, and it does not arrive again.
    pub fn leave_alone(&mut self, container: u64) -> Result<()> {
        Ok(self.slots.insert(container, UNRECORDED, 0)?)
    }

    pub fn forget(&mut self, container: u64) {
        // One that met a full map has no entry.
        let _ = self.slots.remove(&container);
    }
}

impl Iterator for Arrivals {
    type Item = Arrival;

    /// The next of those that are there now.
    fn next(&mut self) -> Option<Arrival> {
        loop {
            if let Some(arrival) = self.gathering.take(&self.ring.next()?) {
                return Some(arrival);
            }
        }
    }
}

impl AsFd for Arrivals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.ring.as_fd()
    }
}
