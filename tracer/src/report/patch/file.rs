//! One file that a scope altered, and its versions.

use std::collections::BTreeMap;

use anyhow::Result;
use bstr::BString;

use crate::contents::merge::Step;
use crate::contents::patch::Entry;
use crate::contents::restore::Reason;
use crate::facts::version::{LARGEST_VERSION, State};
use crate::facts::{FileType, Seq, View};
use crate::receipt::Recording;
use crate::receipt::versions::Edit;
use crate::report::open::Report;

/// By their paths, as the recorded command saw them.
pub type Files = BTreeMap<BString, Altered>;

#[derive(Default)]
pub struct Altered {
    /// Empty if it was not compared.
    pub edits: Vec<Edit>,
    /// The same work with the versions in between, where there are any.
    pub pieces: Vec<Edit>,
    /// The name that the file which was here at the start has at the end.
    pub moved_to: Option<BString>,
    /// It came from outside the project, or from what is passed over.
    pub is_moved_in: bool,
    /// The name from which a rename brought the edits of others here, by a way that is not followed.
    pub others_from: Option<BString>,
    pub is_folder: bool,
}

impl Altered {
    pub fn is_new(&self) -> bool {
        self.edits.first().is_some_and(|edit| edit.before == State::Absent)
    }

    pub fn is_gone(&self) -> bool {
        self.edits.last().is_some_and(|edit| edit.after == State::Absent)
    }

    pub fn states(&self) -> impl Iterator<Item = &State> {
        self.edits.iter().flat_map(|edit| [&edit.before, &edit.after])
    }

    /// How many bytes its steps hold.
    pub fn size(&self) -> u64 {
        self.states().filter_map(|it| Some(it.held()?.size)).fold(0, u64::saturating_add)
    }

    /// The number of the first event that worked on what others had changed in between.
    pub fn after_others(&self) -> Option<Seq> {
        self.edits.windows(2).find(|it| !it[0].after.equals(&it[1].before)).map(|it| it[1].first)
    }

    /// Why the recording cannot give all of its steps.
    pub fn lack(&self, recording: &Recording) -> Option<Reason> {
        let lack = |state: &State| match state {
            State::Absent => None,
            State::Present(held) if held.kind == FileType::Dir => None,
            State::Present(held) if held.size > LARGEST_VERSION => Some(Reason::TooLarge),
            State::Unknown if recording.versions.has_copies() => Some(Reason::NotKnown),
            _ => {
                let copy = state.held().and_then(|held| recording.versions.copy(held.version?));
                copy.is_none().then_some(Reason::NoCopy)
            }
        };
        if self.edits.is_empty() { Some(Reason::NoCopy) } else { self.states().find_map(lack) }
    }

    /// The outer error says that the recording is damaged.
    pub fn steps(&self, report: &Report) -> Result<Result<Vec<Step>, Reason>> {
        if let Some(reason) = self.lack(&report.recording) {
            return Ok(Err(reason));
        }
        let entry = |state: &State| -> Result<Entry> {
            let Some(held) = state.held() else { return Ok(Entry::Absent) };
            let mode = u32::from(held.mode) & 0o7777;
            let copy = held.version.and_then(|it| report.recording.versions.copy(it));
            Ok(match (held.kind, copy.map(|it| report.journal.copy(it)).transpose()?) {
                (FileType::Dir, _) | (_, None) => Entry::Folder { mode },
                (FileType::Symlink, Some(target)) => Entry::Link { target: target.into() },
                (_, Some(bytes)) => Entry::File { mode, bytes: bytes.into() },
            })
        };
        let step = |it: &Edit| Ok(Step { before: entry(&it.before)?, after: entry(&it.after)? });
        self.edits.iter().map(step).collect::<Result<_>>().map(Ok)
    }
}

/// The new name of a file that left this one free, and took one that was free.
pub fn renamed_to<'a>(files: &'a Files, path: &BString) -> Option<&'a BString> {
    let old = files.get(path).filter(|it| it.is_gone() && !it.is_folder)?;
    let new = files.get(old.moved_to.as_ref()?)?;
    old.moved_to.as_ref().filter(|_| new.is_new() && !new.is_gone() && !new.is_folder)
}

/// Where this machine has one of the recorded command's paths.
pub fn on_host(recording: &Recording, path: &[u8]) -> Option<BString> {
    let names = &recording.names;
    if names.is_container() {
        names.host_path(&names.at(path, View::Own)?)
    } else {
        Some(path.into())
    }
}
