//! How many lines each part of a receipt added and removed.

use std::cell::Cell;
use std::ops::RangeInclusive;

use anyhow::Result;
use bstr::BString;
use foldhash::HashMap;

use super::altered::Alterations;
use super::compose::compose;
use super::net::Net;
use crate::contents::patch::{FilePatch, Stat};
use crate::facts::Seq;
use crate::receipt::{Part, Scope};
use crate::report::open::Report;

/// Counting is by the way, so it reads no more than this for one file, and for all.
const MOST_FOR_A_FILE: u64 = 2 << 20;
const MOST_FOR_ALL: u64 = 32 << 20;

#[derive(Default)]
pub struct LineCounts {
    parts: HashMap<Part, HashMap<BString, Stat>>,
    /// How many bytes that took.
    read: Cell<u64>,
}

impl LineCounts {
    /// `path` is a change's name as `Names::shown` gives it. There is no count for a file that is the
    /// same, is large or has no copy.
    pub fn get(&self, part: Part, path: &BString) -> Option<Stat> {
        self.parts.get(&part)?.get(path).copied()
    }
}

impl Report {
    /// Adds each of the scope's `parts`, whose events are in `span`. It costs nothing without copies.
    pub fn count_lines(
        &self,
        scope: Scope,
        span: RangeInclusive<Seq>,
        parts: &[Part],
        LineCounts { parts: counts, read }: &mut LineCounts,
    ) -> Result<()> {
        self.small_patches(scope, span, parts, read, &mut |part, patch| {
            counts.entry(part).or_default().insert(patch.path.clone(), patch.stat());
        })
    }

    /// Visits each part's patch of each file that is not large, with whole paths.
    pub(super) fn small_patches(
        &self,
        scope: Scope,
        span: RangeInclusive<Seq>,
        parts: &[Part],
        read: &Cell<u64>,
        visit: &mut dyn FnMut(Part, FilePatch),
    ) -> Result<()> {
        let recording = &self.recording;
        if !recording.versions.has_copies() || parts.is_empty() {
            return Ok(());
        }
        let timeline = &recording.timeline;
        let mut nets: HashMap<_, _> = parts.iter().map(|&it| (it, Net::new(recording))).collect();
        self.file_events(span, |placed| {
            let wholes = Scope::holding(timeline, &placed.owner, Some(scope)).into_iter();
            for part in wholes.map(Part::Whole).chain([Part::innermost(&placed.owner)]) {
                nets.get_mut(&part).into_iter().for_each(|net| net.push(recording, &placed));
            }
        })?;
        for (part, net) in parts.iter().filter_map(|part| Some((part, nets.remove(part)?))) {
            let all = Alterations::new(recording, &net, &mut |_, _, _| false);
            let is_cheap = |path: &BString| {
                let size = all.files[path].size();
                let fits = size <= MOST_FOR_A_FILE && read.get() + size <= MOST_FOR_ALL;
                read.set(read.get() + if fits { size } else { 0 });
                fits
            };
            compose(self, &all, &is_cheap, &mut |_, patch| {
                patch.into_iter().for_each(|patch| visit(*part, patch));
            })?;
        }
        Ok(())
    }
}
