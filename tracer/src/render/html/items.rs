//! What a call did to files, as the page is given it.

use foldhash::HashSet;
use serde::Serialize;

use crate::contents::patch::Stat;
use crate::facts::generated::{Generated, generated};
use crate::facts::{FileType, Name, Seq, Time};
use crate::host::git::Restorable;
use crate::paths::within;
use crate::receipt::names::Durability;
use crate::receipt::timeline::Basis;
use crate::receipt::{Change, Effect, Part, Recording, Work};
use crate::report::folding::Class;
use crate::report::noise;
use crate::report::section::Section;
use crate::report::text::{self, safe};
use crate::report::view::Annotations;

/// Every program reads some of these.
const SYSTEM: [&str; 9] =
    ["/usr", "/lib", "/lib64", "/bin", "/opt", "/etc", "/proc", "/sys", "/dev"];

/// A change, or with the effect `failed` an attempt, or with `read` an open for reading.
#[derive(Serialize)]
pub struct Item {
    effect: &'static str,
    path: String,
    seq: Seq,
    time: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<(usize, usize)>,
    /// Any of `d` for a folder, `o` for outside the project, `g` for generated, and `n` for noise.
    #[serde(skip_serializing_if = "String::is_empty")]
    flags: String,
}

pub fn items(section: &Section, annotations: &Annotations, part: Part, work: &Work) -> Vec<Item> {
    let recording = section.excerpt.recording;
    let item = |effect, name, from: Option<&Name>, seq, flags: [bool; 4]| Item {
        effect,
        path: text::name(recording, name),
        seq,
        time: clock(recording, section.time(seq)),
        from: from.map(|from| text::name(recording, from)),
        notes: Vec::new(),
        lines: None,
        flags: "dogn".chars().zip(flags).filter_map(|(flag, set)| set.then_some(flag)).collect(),
    };
    let changes = work.changes.iter().map(|it| {
        let (class, path) =
            (annotations.folding.class(recording, it), recording.names.shown(&it.name));
        let is_noise = matches!(class, Class::Git | Class::Hidden);
        let flags = [
            it.kind == FileType::Dir,
            class == Class::Outside,
            class == Class::Generated,
            is_noise,
        ];
        let lost = annotations.in_git.lost.get(&path).filter(|_| it.effect == Effect::Deleted);
        let lines = match annotations.lines.get(part, &path) {
            Some(Stat::Lines { added, removed }) => Some((added, removed)),
            _ => None,
        };
        let plain = item(it.effect.name(), &it.name, it.from.as_ref(), it.cause.seq, flags);
        Item { notes: notes(recording, it, lost), lines, ..plain }
    });
    let notable: HashSet<_> =
        noise::notable(recording, work).iter().map(|it| it.cause.seq).collect();
    let failures = work.failed.iter().map(|it| {
        let flags = [false, false, false, !notable.contains(&it.cause.seq)];
        let notes = vec![format!("{}: {}", it.op, it.errno.meaning())];
        Item { notes, ..item("failed", &it.name, it.from.as_ref(), it.cause.seq, flags) }
    });
    let reads = section.reads.get(&part).into_iter().flatten().map(|(seq, name)| {
        let (path, timeline) = (recording.names.shown(name), &recording.timeline);
        let inside = timeline.project.locate(&path).map(|it| it.1);
        let is_system = || SYSTEM.iter().any(|it| within(&path, it.as_bytes()).is_some());
        let is_noise = generated(inside.unwrap_or(&path)).is_some_and(|it| it != Generated::Output)
            || inside.is_none() && is_system()
            || !matches!(part, Part::Own(_)) && timeline.housekeeping.is_own(&path);
        item("read", name, None, *seq, [false, false, false, is_noise])
    });
    changes.chain(failures).chain(reads).collect()
}

/// In words that need no manual.
fn notes(recording: &Recording, change: &Change, lost: Option<&Restorable>) -> Vec<String> {
    let (owner, names) = (&change.cause.owner, &recording.names);
    let (durability, is_discarded) = (names.durability(&change.name), change.compared().discarded);
    let notes = [
        (is_discarded, "discarded work that git had no copy of"),
        (lost == Some(&Restorable::No) && !is_discarded, "git has no copy"),
        (lost == Some(&Restorable::Unknown), "no copy was found in git"),
        (change.was_emptied(), "emptied"),
        (change.is_same(), "written, and the same as before"),
        (change.effect == Effect::Metadata, "only its mode, owner or times"),
        (change.effect == Effect::Written, "created or replaced: the kernel did not show which"),
        (change.effect == Effect::Transient, "made and removed again"),
        (change.kind == FileType::Symlink, "symbolic link"),
        (change.modified, "and modified"),
        (change.from.is_some() && change.replaced == Some(true), "replaced what was there"),
        (owner.late, "by a background job, after the call ended"),
        (!change.certain, "uncertain: the kernel did not confirm this"),
        (owner.basis == Some(Basis::Window), "put under this call because no other was open"),
        (owner.basis == Some(Basis::Ambiguous), "which call did it is not known"),
        (owner.housekeeping, "one of the agent's own logs or settings"),
        (owner.checkout, "part of making or removing a work tree"),
        (!names.is_own(&change.name), "only inside a sandbox"),
        (durability == Durability::Container, "goes with the container"),
        (durability == Durability::Memory, "kept in memory only"),
    ];
    let notes = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.into());
    let calls = owner.candidates.iter().map(|call| &recording.timeline.calls[call.0]);
    notes.chain(calls.map(|call| format!("perhaps {}", safe(&call.id)))).collect()
}

pub fn clock(recording: &Recording, time: Time) -> i64 {
    recording.timestamp(time).as_millisecond()
}
