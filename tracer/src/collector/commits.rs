//! Notices the commits that the recorded tree makes.
//!
//! Git and its libraries store a commit as the last object before they move a branch or `HEAD`, and
//! an object's name is its ID. So neither a later commit nor a rewritten log can be taken for it.

use std::io::Read;

use bstr::{BString, ByteSlice};
use flate2::read::ZlibDecoder;
use foldhash::HashMap;

use super::view::View;
use super::work_trees::shown;
use crate::facts::{Commit, Event, Mount, Name, Operation, ProcessId};
use crate::paths::{components, split};
use crate::redact;

/// How much of a commit is unpacked. A signature may stand before its message.
const LONGEST: u64 = 16 << 10;
const LONGEST_SUBJECT: usize = 500;

/// The last object that each living process stored.
#[derive(Default)]
pub struct Commits(HashMap<ProcessId, Name>);

impl Commits {
    pub fn see(&mut self, event: &Event, view: &View, mounts: &[Mount]) -> Option<Commit> {
        let (from, to) = match &event.operation {
            Operation::Exit(_) | Operation::Exec(_) => {
                return self.0.remove(&event.process).and(None);
            }
            _ if event.errno.is_some() => return None,
            Operation::Rename { from, to, .. } | Operation::Link { from, to } => {
                (Some(&from.name), to)
            }
            // An object that is there already is only freshened.
            Operation::Utime { file } => (None, &file.name),
            _ => return None,
        };
        if object(&to.path).is_some() {
            // A push moves others' objects out of quarantine, under the names that they have.
            if from.is_none_or(|it| !is_hex(split(&it.path).map_or(&[][..], |it| it.1))) {
                self.0.insert(event.process, to.clone());
            }
            return None;
        }
        self.0.get(&event.process).and(from).filter(|it| it.path.ends_with(b".lock"))?;
        let branch = match to.path.split_once_str("/refs/heads/") {
            Some((_, branch)) => Some(BString::from(redact::bytes(branch).into_owned())),
            None if to.path.ends_with(b"/HEAD") || to.path.ends_with(b"/reftable/tables.list") => {
                None
            }
            None => return None,
        };
        let stored = self.0.remove(&event.process)?;
        let subject = subject(&view.read_small(&shown(mounts, &stored)?)?)?;
        Some(Commit { process: event.process, id: object(&stored.path)?, branch, subject })
    }
}

fn is_hex(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_hexdigit)
}

/// The ID of a loose object, by SHA-1 or SHA-256.
fn object(path: &[u8]) -> Option<String> {
    let mut parts = components(path).rev();
    let (rest, start) = (parts.next().filter(|it| matches!(it.len(), 38 | 62))?, parts.next()?);
    let id = [start, rest].concat();
    (parts.next()? == b"objects" && start.len() == 2 && is_hex(&id))
        .then(|| id.to_str_lossy().into())
}

/// The first line of the message, if these bytes are the start of a commit.
fn subject(packed: &[u8]) -> Option<String> {
    let mut text = Vec::new();
    // The start of a stream ends in an error, after all that it holds.
    let _ = ZlibDecoder::new(packed).take(LONGEST).read_to_end(&mut text);
    let (_, message) = text.strip_prefix(b"commit ")?.split_once_str("\n\n").unwrap_or_default();
    let line = redact::bytes(message.lines().next().unwrap_or_default());
    Some(line.to_str_lossy().chars().take(LONGEST_SUBJECT).collect())
}
