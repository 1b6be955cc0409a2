//! Reads a long recording a few turns at a time, so that no reader holds all of its changes.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::open::{Report, hand_over};
use crate::facts::Seq;
use crate::facts::span::{joined, length};
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Part, Receipt, Scope};

/// Neighbouring turns are read in one pass while they span no more facts than this.
const PASS: Seq = 40_000;
/// Background jobs make turns overlap. Passes grow until a fact is read this often on average.
const REREADS: Seq = 3;

/// Neighbouring turns, and the facts that hold their events. `None` is what lies outside every turn.
pub struct Pass {
    pub span: RangeInclusive<Seq>,
    pub turns: Vec<Option<TurnIx>>,
}

impl Pass {
    pub fn length(&self) -> Seq {
        length(&self.span)
    }
}

impl Report {
    pub fn passes(&self, scope: Scope, turns: &[TurnIx]) -> Vec<Pass> {
        // A call is netted with those nested in it, which may be in other turns.
        let mut most = if scope.call().is_some() { Seq::MAX } else { PASS };
        loop {
            let passes = self.passes_of(turns, most);
            if passes.iter().map(Pass::length).sum::<Seq>() <= REREADS * self.journal.facts() {
                return passes;
            }
            most *= 2;
        }
    }

    fn passes_of(&self, turns: &[TurnIx], most: Seq) -> Vec<Pass> {
        let mut passes: Vec<Pass> = Vec::new();
        for &turn in turns {
            let span = &self.recording.timeline.turns[turn.0].span;
            let span = *span.start()..=self.journal.facts().min(*span.end());
            if let Some(Pass { span: held, turns }) = passes.last_mut() {
                let both = joined(held, &span);
                if length(&both) <= most {
                    *held = both;
                    turns.push(Some(turn));
                    continue;
                }
            }
            passes.push(Pass { span, turns: vec![Some(turn)] });
        }
        passes
    }

    /// Runs `work`, while another thread nets the `wanted` receipts a step ahead of it. Each call of
    /// the function that `work` gets gives the next.
    pub(super) fn netting<T>(
        &self,
        wanted: Vec<(RangeInclusive<Seq>, Vec<Part>)>,
        work: impl FnOnce(&dyn Fn() -> Result<Arc<Receipt>>) -> Result<T>,
    ) -> Result<T> {
        let (mut netted, receipts) = hand_over(0);
        let net = move || {
            for (span, parts) in wanted {
                if !netted(self.receipt(span, parts)?) {
                    break;
                }
            }
            Ok(())
        };
        std::thread::scope(move |scope| {
            let netter = Cell::new(Some(std::thread::Builder::new().spawn_scoped(scope, net)?));
            work(&move || match receipts.recv() {
                Ok(receipt) => Ok(receipt),
                Err(_) => match netter.take().map(|it| it.join()) {
                    Some(Ok(Err(error))) => Err(error),
                    Some(Err(panic)) => std::panic::resume_unwind(panic),
                    _ => bail!("the events could not be netted"),
                },
            })
        })
    }
}
