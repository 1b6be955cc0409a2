//! The files that only caught what a command printed.

use std::cell::Cell;

use anyhow::Result;
use bstr::{BString, ByteSlice};
use foldhash::{HashMap, HashSet};

use super::changes::is_temporary;
use crate::claims::Judge;
use crate::claims::focus::Focus;
use crate::facts::command::{basename, is_among};
use crate::facts::{BatchIndex, Operation, Subject};
use crate::paths::{split, upwards};
use crate::receipt::{Change, Effect};

/// What these print is meant for the file: `echo x > app.py` is an edit.
const WRITERS: &str = ": awk base64 cat curl cut dd echo envsubst false gzip head jq openssl paste \
    printf sed seq sort tail tar tr true uniq wget yes yq";
const LEADS: &str = "! command do else env exec if sudo then";
const EXTENSIONS: &str = "err log out output stderr stdout";
/// Past this many files, looking each up in the index is slower than reading every event.
const FOCUSED: usize = 256;

/// Whether nobody would keep work in a file of this name or place.
pub fn is_scratch(path: &[u8]) -> bool {
    let Some((_, name)) = split(path) else { return false };
    !name.starts_with(b".")
        && (is_temporary(path)
            || name.rsplit_once_str(".").is_some_and(|it| is_among(it.1, EXTENSIONS)))
}

/// The last components of the files to which a line of shell sends what its programs print.
pub fn targets(script: &str) -> HashSet<&[u8]> {
    let mut found = HashSet::default();
    for pipeline in script.split(['\n', ';']).flat_map(|it| it.split("&&")) {
        for pipeline in pipeline.split("||") {
            let mut words = pipeline.split([' ', '(', '{']).map(str::as_bytes);
            let program =
                words.find(|it| !it.is_empty() && !it.contains(&b'=') && !is_among(it, LEADS));
            if program.is_none_or(|it| it.starts_with(b">") || is_among(basename(it), WRITERS)) {
                continue;
            }
            let after = pipeline.split('>').skip(1).chain(pipeline.split("tee ").skip(1));
            let names = after.filter_map(|it| it.split(' ').find(|it| !["", "-a"].contains(it)));
            let names = names.map(|it| it.trim_matches(['"', '\'', '&', ')', '|']));
            found.extend(names.map(|it| basename(it.as_bytes())));
        }
    }
    found
}

/// Those of the changed files that were open before the command of `run` began: its own output.
pub fn inherited<'a>(
    Judge { recording, events, .. }: Judge,
    changes: impl Iterator<Item = &'a Change>,
) -> Result<Vec<BString>> {
    if recording.header.subject != Subject::Command || !recording.timeline.missing.is_complete() {
        return Ok(Vec::new());
    }
    let written = changes.filter(|it| it.effect == Effect::Modified && it.replaced != Some(true));
    let mut names: HashMap<_, _> =
        written.map(|it| ((it.name.filesystem, it.name.path.clone()), &it.name)).collect();
    if names.is_empty() {
        return Ok(Vec::new());
    }
    let (mut focus, is_focused) = (Focus::default(), names.len() <= FOCUSED);
    names.values().filter(|_| is_focused).for_each(|name| focus.add_name(name));
    // A file whose folder moved was opened under another name.
    let (mut moved, is_settled) = (HashSet::default(), Cell::new(false));
    let wanted = |run: BatchIndex| !is_settled.get() && (!is_focused || focus.may_be_in(run));
    events.each(&wanted, &mut |placed| match &placed.event.operation {
        Operation::Write { mapped: false, .. }
        | Operation::Open { write: false, truncated: false, .. } => {}
        operation => {
            if let Operation::Rename { to, .. } = operation {
                moved.insert(to.path.clone());
            }
            operation.names().for_each(|it| _ = names.remove(&(it.filesystem, it.path.clone())));
            is_settled.set(names.is_empty());
        }
    })?;
    names.retain(|(_, path), _| !upwards(path).any(|it| moved.contains(it.as_bstr())));
    Ok(names.into_values().map(|name| recording.names.shown(name)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_program_prints_is_told_from_what_is_written_on_purpose() {
        for (script, wanted) in [
            ("pytest -q > /tmp/out.txt 2>&1", "1 out.txt"),
            ("cd a && npm test 2>&1 | tee -a 'test.log'", "1 test.log"),
            ("timeout 5 make >>build.log; echo done > notes.log", "build.log"),
            ("cat > app.log <<E\nx\nE", ""),
            (": > a.log; > b.log", ""),
        ] {
            let mut found: Vec<_> =
                targets(script).into_iter().filter(|it| !it.is_empty()).collect();
            found.sort();
            assert_eq!(bstr::join(" ", found).as_bstr(), wanted, "{script}");
        }
    }
}
