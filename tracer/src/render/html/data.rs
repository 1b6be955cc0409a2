//! What the page's script is given; `script/model.js` has the same types. All text is [`safe`], and
//! times are milliseconds since 1970.

use foldhash::HashMap;
use serde::Serialize;

use super::items::{Item, clock, items};
use super::words::{Token, prose, words};
use crate::facts::{Seq, Status};
use crate::receipt::checks::Doer;
use crate::receipt::names::from_home;
use crate::receipt::timeline::CallIx;
use crate::receipt::{Part, Recording};
use crate::report::deeds::deeds;
use crate::report::line::{Line, Listing, Place};
use crate::report::patch::{Diffs, FileDiff};
use crate::report::section::{Excerpt, Section};
use crate::report::summary::{Concern, Summary, Totals, part, title};
use crate::report::text::{self, one_line, safe};
use crate::report::view::{Annotations, review_of};
use crate::report::wording::claims;

/// How many lines a topic and the list of files show at first, as in `script/overview.js`.
const TOPIC: usize = 4;
const FILES: usize = 24;
/// How many each has in all.
const MOST: usize = 2_000;

/// One recording on the page.
pub struct Chapter<'a> {
    pub excerpt: Excerpt<'a>,
    pub annotations: Annotations,
    /// With `--diffs`.
    pub diffs: HashMap<Part, Vec<FileDiff>>,
}

#[derive(Serialize)]
pub struct Overview<'a> {
    totals: Totals,
    in_words: [String; 3],
    contradicted: &'a [Line],
    unknown: &'a [Line],
    concerns: Vec<Concern>,
    files: Listing,
    generated: Option<&'a Line>,
    results: &'a [Line],
    left_out: usize,
}

#[derive(Serialize)]
pub struct About<'a> {
    title: String,
    id: String,
    digest: Option<&'a str>,
    command: String,
    project: String,
    started: i64,
    ended: Option<i64>,
    part: Option<String>,
    complete: bool,
    live: bool,
    /// Whether it has copies, from which `--diffs` could be made.
    contents: bool,
    diffs: Option<Diffs>,
}

#[derive(Serialize)]
pub struct Turn<'a> {
    /// `None` for what is outside every turn.
    number: Option<usize>,
    id: Option<String>,
    prompt: Option<String>,
    said: Option<Vec<Token>>,
    /// The answers that were sent back.
    before: Vec<Vec<Token>>,
    claims: Vec<Line>,
    unchecked: Vec<String>,
    /// Only the start of the words was stored.
    cut: bool,
    started: i64,
    complete: bool,
    calls: Vec<Call<'a>>,
}

/// A call, or without an ID the work of no call.
#[derive(Default, Serialize)]
struct Call<'a> {
    id: Option<String>,
    tool: Option<String>,
    command: Option<String>,
    cwd: Option<String>,
    depth: usize,
    started: Option<i64>,
    ended: Option<i64>,
    exit: Option<u8>,
    complete: bool,
    denied: bool,
    /// One of its processes was alive when the recording ended, or is now.
    running: bool,
    processes: Vec<Process>,
    deeds: Vec<Line>,
    items: Vec<Item>,
    diffs: &'a [FileDiff],
}

/// A program that was run. Each follows the one that started it.
#[derive(Serialize)]
struct Process {
    depth: usize,
    pid: Option<u32>,
    command: String,
    exit: Option<u8>,
}

impl<'a> Overview<'a> {
    pub fn new(summary: &'a Summary, left_out: usize) -> Overview<'a> {
        Overview {
            totals: summary.totals,
            in_words: [
                summary.totals.in_words(),
                summary.claims_in_words(),
                summary.files_in_words(),
            ],
            contradicted: &summary.contradicted,
            unknown: &summary.unknown,
            concerns: summary.concerns(TOPIC, MOST),
            files: summary.files(FILES, MOST),
            generated: summary.generated(),
            results: &summary.results,
            left_out,
        }
    }
}

impl<'a> About<'a> {
    pub fn new(excerpt: Excerpt<'a>, diffs: Option<Diffs>) -> About<'a> {
        let Excerpt { recording, scope, digest } = excerpt;
        let (header, (started, ended)) = (&recording.header, scope.period(recording));
        About {
            title: title(recording),
            id: safe(&header.id),
            digest,
            command: text::command(&header.command),
            project: safe(from_home(header, &header.project)),
            started: clock(recording, started),
            ended: ended.map(|time| clock(recording, time)),
            part: part(recording, scope),
            complete: excerpt.is_complete(),
            live: recording.status == Status::Live,
            contents: header.contents,
            diffs,
        }
    }
}

impl<'a> Turn<'a> {
    pub fn new(chapter: &'a Chapter, section: &Section) -> Turn<'a> {
        let (recording, annotations) = (section.excerpt.recording, &chapter.annotations);
        let turn = section.turn.map(|turn| &recording.timeline.turns[turn.0]);
        let call = |(call, work): (Option<CallIx>, _)| {
            let part = call.map_or(Part::NoCall(section.turn), Part::Own);
            let deeds = deeds(recording, call.map_or(Doer::NoCall(section.turn), Doer::Call));
            Call {
                complete: section.is_complete(call),
                deeds: deeds.into_iter().map(|it| Line::of(it, Place::default())).collect(),
                items: items(section, annotations, part, work),
                diffs: chapter.diffs.get(&part).map_or(&[], Vec::as_slice),
                ..call.map(|call| Call::new(recording, call)).unwrap_or_default()
            }
        };
        let calls = section.works().map(call);
        let calls =
            calls.filter(|it| it.id.is_some() || !it.items.is_empty() || !it.deeds.is_empty());
        let review = section.turn.and_then(|turn| review_of(&annotations.reviews, turn));
        let unchecked = review.into_iter().flat_map(|review| &review.unchecked);
        Turn {
            number: section.turn.map(|turn| recording.timeline.label(turn)),
            id: turn.map(|turn| safe(&turn.id)),
            prompt: turn.and_then(|turn| turn.prompt.as_deref()).map(prose),
            said: turn.and_then(|turn| turn.said.as_deref()).map(|said| words(said, review)),
            before: turn
                .into_iter()
                .flat_map(|it| &it.said_before)
                .map(|it| words(it, None))
                .collect(),
            claims: review.map(|review| claims(recording, review)).unwrap_or_default(),
            unchecked: unchecked.map(|sentence| one_line(sentence.as_bytes())).collect(),
            cut: review.is_some_and(|review| review.cut),
            started: clock(recording, turn.map_or(0, |turn| turn.started)),
            complete: section.is_complete(None),
            calls: calls.collect(),
        }
    }
}

impl Call<'_> {
    fn new(recording: &Recording, index: CallIx) -> Self {
        let timeline = &recording.timeline;
        let call = &timeline.calls[index.0];
        let is_alive = |&it: &usize| timeline.ended(timeline.commands[it].process).is_none();
        let survivors = timeline.end.iter().flat_map(|end| &end.survivors);
        let mut owners = survivors.filter_map(|&it| timeline.command_at(it, Seq::MAX)?.owner.call);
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
            denied: call.denied,
            running: call.quiet.is_none()
                && (call.commands.iter().any(is_alive) || owners.any(|it| it == index)),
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
