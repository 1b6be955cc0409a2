//! What the page's script is given; `script/model.js` has the same types. All text is [`safe`], and
//! times are milliseconds since 1970.

use foldhash::HashMap;
use serde::Serialize;

use crate::facts::{FileType, Seq, Time};
use crate::receipt::checks::Doer;
use crate::receipt::names::{Durability, from_home};
use crate::receipt::timeline::{Basis, CallIx};
use crate::receipt::{Cause, Change, Recording, Work};
use crate::report::changes::{is_news, is_outside};
use crate::report::deeds::{Deed, deeds};
use crate::report::findings::{Claim, Findings, Line};
use crate::report::noise;
use crate::report::patch::Diffs;
use crate::report::section::Section;
use crate::report::text::{self, safe};

#[derive(Serialize)]
pub struct Overview<'a> {
    title: String,
    id: String,
    digest: Option<&'a str>,
    command: String,
    project: String,
    started: i64,
    ended: Option<i64>,
    part: Option<String>,
    totals: String,
    complete: bool,
    lost: u64,
    wordless: usize,
    claims: &'a [Claim],
    unchecked: &'a [(usize, String)],
    deletes: &'a [Line],
    discarded: &'a [Line],
    diffs: Option<&'a Diffs>,
    outside: &'a [Line],
    gaps: Vec<String>,
}

#[derive(Serialize)]
pub struct Turn {
    /// `None` for what is outside every turn.
    number: Option<usize>,
    prompt: Option<String>,
    said: Option<String>,
    started: i64,
    complete: bool,
    calls: Vec<Call>,
}

/// A call, or without an ID the work of no call.
#[derive(Default, Serialize)]
struct Call {
    id: Option<String>,
    tool: Option<String>,
    command: Option<String>,
    cwd: Option<String>,
    depth: usize,
    started: Option<i64>,
    ended: Option<i64>,
    exit: Option<u8>,
    complete: bool,
    processes: Vec<Process>,
    deeds: Vec<Deed>,
    items: Vec<Item>,
}

/// A program that was run. Each follows the one that started it.
#[derive(Serialize)]
struct Process {
    depth: usize,
    pid: Option<u32>,
    command: String,
    exit: Option<u8>,
}

/// A change, or with the effect `failed` an attempt.
#[derive(Serialize)]
struct Item {
    effect: &'static str,
    path: String,
    seq: Seq,
    time: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    /// Any of `d` for a folder, `o` for outside the project, and `n` for noise.
    #[serde(skip_serializing_if = "String::is_empty")]
    flags: String,
}

impl<'a> Overview<'a> {
    pub fn new(findings: &'a Findings) -> Overview<'a> {
        let (recording, scope) = (findings.excerpt.recording, findings.excerpt.scope);
        let (header, (started, ended)) = (&recording.header, scope.period(recording));
        Overview {
            title: findings.title(),
            id: safe(&header.id),
            digest: findings.excerpt.digest,
            command: text::command(&header.command),
            project: safe(from_home(header, &header.project)),
            started: clock(recording, started),
            ended: ended.map(|time| clock(recording, time)),
            part: findings.part(),
            totals: findings.totals(),
            complete: findings.excerpt.is_complete(),
            lost: scope.missing(&recording.timeline).lost,
            wordless: findings.wordless(),
            claims: &findings.claims,
            unchecked: &findings.unchecked,
            deletes: &findings.deletes,
            discarded: &findings.discarded,
            diffs: findings.diffs.as_ref(),
            outside: &findings.outside,
            gaps: findings.gaps(),
        }
    }
}

impl Turn {
    pub fn new(section: &Section) -> Turn {
        let recording = section.excerpt.recording;
        let turn = section.turn.map(|turn| &recording.timeline.turns[turn.0]);
        let call = |(call, work): (Option<CallIx>, _)| Call {
            complete: section.is_complete(call),
            deeds: deeds(recording, call.map_or(Doer::NoCall(section.turn), Doer::Call)),
            items: items(section, work),
            ..call.map(|call| Call::new(recording, call)).unwrap_or_default()
        };
        let calls = section
            .works()
            .map(call)
            .filter(|it| it.id.is_some() || !it.items.is_empty() || !it.deeds.is_empty());
        Turn {
            number: section.turn.map(|turn| recording.timeline.label(turn)),
            prompt: turn.and_then(|turn| turn.prompt.as_deref()).map(prose),
            said: turn.and_then(|turn| turn.said.as_deref()).map(prose),
            started: clock(recording, turn.map_or(0, |turn| turn.started)),
            complete: section.is_complete(None),
            calls: calls.collect(),
        }
    }
}

impl Call {
    fn new(recording: &Recording, index: CallIx) -> Call {
        let timeline = &recording.timeline;
        let call = &timeline.calls[index.0];
        Call {
            id: Some(safe(&call.id)),
            tool: call.tool.as_ref().map(safe),
            command: call.command.as_deref().map(prose),
            cwd: call
                .cwd
                .as_ref()
                .map(|it| safe(from_home(&recording.header, &recording.folder(it)))),
            depth: timeline.lineage(call.parent).take(8).count(),
            started: Some(clock(recording, call.started)),
            ended: call.ended.map(|time| clock(recording, time)),
            exit: call.exit.map(|exit| exit.code()),
            processes: processes(recording, &call.commands),
            ..Call::default()
        }
    }
}

/// Puts each command under the one that its process, or else its nearest ancestor, ran before.
fn processes(recording: &Recording, commands: &[usize]) -> Vec<Process> {
    let all = &recording.timeline.commands;
    let (mut latest, mut children) = (HashMap::default(), HashMap::<_, Vec<_>>::default());
    for &index in commands {
        let mut line = std::iter::successors(Some(all[index].process), |&it| recording.parent(it));
        let parent: Option<usize> = line.find_map(|process| latest.get(&process).copied());
        children.entry(parent).or_default().push(index);
        latest.insert(all[index].process, index);
    }
    let mut below = |parent, depth: usize| {
        children.remove(&parent).unwrap_or_default().into_iter().rev().map(move |it| (it, depth))
    };
    let (mut stack, mut processes): (Vec<_>, _) = (below(None, 0).collect(), Vec::new());
    while let Some((index, depth)) = stack.pop() {
        let it = &all[index];
        // Agents put pages of wrapper before a command.
        let command = shorten(text::command(&it.exec.argv));
        let (pid, exit) = (recording.timeline.pid(it.process), it.exit.map(|exit| exit.code()));
        processes.push(Process { depth, pid, command, exit });
        stack.extend(below(Some(index), depth + 1));
    }
    processes
}

fn shorten(mut text: String) -> String {
    const END: usize = 300;
    if text.len() > 3 * END {
        let middle = text.floor_char_boundary(END)..text.floor_char_boundary(text.len() - END);
        text.replace_range(middle, " … ");
    }
    text
}

fn items(section: &Section, work: &Work) -> Vec<Item> {
    let recording = section.excerpt.recording;
    let item = |effect, name, from: Option<_>, cause: &Cause, notes, flags: [bool; 3]| Item {
        effect,
        path: text::name(recording, name),
        seq: cause.seq,
        time: clock(recording, section.time(cause)),
        from: from.map(|from| text::name(recording, from)),
        notes,
        flags: "don".chars().zip(flags).filter_map(|(flag, set)| set.then_some(flag)).collect(),
    };
    let changes = work.changes.iter().map(|it| {
        let flags = [it.kind == FileType::Dir, is_outside(recording, it), !is_news(recording, it)];
        item(it.effect.name(), &it.name, it.from.as_ref(), &it.cause, notes(recording, it), flags)
    });
    let notable: foldhash::HashSet<_> =
        noise::notable(recording, work).iter().map(|it| it.cause.seq).collect();
    let failures = work.failed.iter().map(|it| {
        let notes = vec![format!("{}: {}", it.op, it.errno.meaning())];
        let flags = [false, false, !notable.contains(&it.cause.seq)];
        item("failed", &it.name, it.from.as_ref(), &it.cause, notes, flags)
    });
    changes.chain(failures).collect()
}

fn notes(recording: &Recording, change: &Change) -> Vec<String> {
    let (owner, names) = (&change.cause.owner, &recording.names);
    let durability = names.durability(&change.name);
    let notes = [
        (change.compared().discarded, "discarded work that git had no copy of"),
        (change.was_emptied(), "emptied"),
        (change.is_same(), "same as before"),
        (change.kind == FileType::Symlink, "symbolic link"),
        (change.modified, "and modified"),
        (change.from.is_some() && change.replaced == Some(true), "replaced what was there"),
        (owner.late, "after the call ended"),
        (!change.certain, "uncertain"),
        (owner.basis == Some(Basis::Inferred), "call inferred"),
        (owner.basis == Some(Basis::Ambiguous), "call not known"),
        (owner.housekeeping, "the agent's upkeep"),
        (!names.is_own(&change.name), "in a sandbox only"),
        (durability == Durability::Container, "in the container only"),
        (durability == Durability::Memory, "in memory"),
    ];
    let notes = notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.into());
    let calls = owner.candidates.iter().map(|call| &recording.timeline.calls[call.0]);
    notes.chain(calls.map(|call| format!("perhaps {}", safe(&call.id)))).collect()
}

/// Safe text that keeps its lines and tabs.
fn prose(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(safe).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

fn clock(recording: &Recording, time: Time) -> i64 {
    recording.timestamp(time).as_millisecond()
}
