//! Telling when the last process of a recording has ended.

use anyhow::Result;

use super::process::Process;
use crate::capture::Slot;
use crate::collector::service::Service;

/// The processes that, at the last look, were gone without an exit.
#[derive(Default)]
pub struct Stragglers(Option<Vec<u32>>);

impl Stragglers {
    pub fn are_gone(&mut self, service: &mut Service, slot: Slot) -> Result<bool> {
        service.drain()?;
        let mut left: Vec<u32> = service.recorder.call(move |recorder| {
            let recording = recorder.recordings.get(&slot);
            recording.into_iter().flat_map(|it| it.decoder.processes().pids()).collect()
        })?;
        left.sort();
        // An exit may have been lost. But one that came just after the drain may have left a child,
        // so it takes a second look to tell.
        let ended = left.is_empty() || self.0.as_ref() == Some(&left);
        self.0 = left.iter().all(|&pid| !Process(pid).exists()).then_some(left);
        Ok(ended)
    }
}
