//! `list`: a table of recordings.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, Layout, Line, PLAIN, RED, YELLOW};
use crate::render::json::receipt::{Listed, Unreadable};
use crate::report::text::{self, clip, number, safe};

const LOOK: &str = "NEEDS A LOOK";
const TITLES: [&str; 10] =
    ["ID", "NAME", "CONTINUES", "STARTED", "STATUS", "TURNS", "CALLS", LOOK, "PROJECT", "COMMAND"];

/// What the table shows of a recording.
#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    id: String,
    name: String,
    continues: String,
    started_at: String,
    status: String,
    complete: bool,
    turns: usize,
    calls: usize,
    project: String,
    command: String,
    conversations: Vec<String>,
    /// What needs a look, and whether a claim is contradicted. That depends on git as it is now.
    #[serde(skip)]
    pub look: Option<(String, bool)>,
}

impl Row {
    pub fn new(listed: &Listed) -> Row {
        let about = &listed.about;
        let command: Vec<_> = about.command.iter().map(|word| word.as_str().into()).collect();
        let status = match (about.status, about.exit) {
            ("ended_early", _) => "ended early".into(),
            (_, Some(code)) => format!("exit {code}"),
            (status, None) => status.to_owned(),
        };
        let lossy = !listed.complete && about.status != "ended_early";
        Row {
            id: about.id.clone(),
            name: about.name.clone().unwrap_or_default(),
            continues: about.continues.clone().unwrap_or_default(),
            started_at: about.started_at.clone(),
            status: status + if lossy { ", incomplete" } else { "" },
            complete: listed.complete,
            turns: listed.turns,
            calls: listed.calls,
            project: about.project.rsplit('/').find(|it| !it.is_empty()).unwrap_or("/").into(),
            command: about.target.clone().unwrap_or_else(|| text::command(&command)),
            conversations: listed.conversations.clone(),
            look: listed.is_judged.then(|| (look(listed), listed.claims.contradicted > 0)),
        }
    }

    fn cells(&self, is_earlier: bool, layout: &Layout) -> [String; TITLES.len()] {
        [
            format!("{}{}", if is_earlier { "└ " } else { "" }, safe(&self.id)),
            clip(&safe(&self.name), 24),
            safe(&self.continues),
            self.started_at.parse().map(|time| layout.date(time)).unwrap_or_default(),
            safe(&self.status),
            number(self.turns as u64),
            number(self.calls as u64),
            self.look.as_ref().map_or("?".into(), |it| it.0.clone()),
            clip(&safe(&self.project), 20),
            safe(&self.command),
        ]
    }
}

/// Only the first `searched` were looked into.
pub fn list(all: &[Row], unreadable: &[Unreadable], searched: usize, layout: &Layout) -> String {
    let mut out = String::new();
    let titles = TITLES;
    let row = |(row, is_earlier): (_, _)| (Some(row), Row::cells(row, is_earlier, layout));
    let rows: Vec<_> = by_conversation(all).into_iter().map(row).collect();
    let widths: [_; TITLES.len()] = std::array::from_fn(|column| {
        let widest = rows.iter().map(|(_, cells)| cells[column].width()).max().unwrap_or(0);
        if widest == 0 { 0 } else { widest.max(titles[column].len()) + 2 }
    });
    if rows.is_empty() {
        out += "There are no recordings. Make one with `turntrace run -- COMMAND`.\n";
    }
    let heading = (!rows.is_empty()).then(|| (None, titles.map(String::from)));
    for (listed, cells) in heading.into_iter().chain(rows) {
        let mut line = Line::default();
        for (column, cell) in cells.iter().enumerate().filter(|(column, _)| widths[*column] > 0) {
            let style = match (listed, titles[column]) {
                (None, _) => DIM,
                (Some(_), "ID") => BOLD,
                (Some(it), "STATUS") if !it.complete => RED,
                (Some(it), "STATUS") if it.status == "live" => YELLOW,
                (Some(it), LOOK) if matches!(it.look, Some((_, true))) => RED.bold(),
                (Some(_), LOOK) => YELLOW,
                _ => PLAIN,
            };
            line = if titles[column] == "COMMAND" {
                let room = layout.columns().saturating_sub(line.width).max(24);
                line.add(style, clip(cell, room))
            } else {
                let end = line.width + widths[column];
                line.add(style, cell).pad(end)
            };
        }
        line.end(&mut out);
    }
    if all.len() > searched {
        let note =
            format!("Only the newest {searched} were searched for what needs a look (--all).");
        Line::default().add(DIM, note).end(&mut out);
    }
    for file in unreadable {
        Line::default()
            .add(YELLOW.bold(), "warning")
            .add(PLAIN, format!(": {}", safe(&file.error)))
            .end(&mut out);
    }
    out
}

/// Each conversation where its newest recording is, with whether a recording is an earlier one.
fn by_conversation(recordings: &[Row]) -> Vec<(&Row, bool)> {
    let (mut groups, mut places) = (Vec::<Vec<_>>::new(), HashMap::default());
    for listed in recordings {
        let known = listed.conversations.iter().find_map(|id| places.get(id).copied());
        let place = known.unwrap_or(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push((listed, known.is_some()));
        listed.conversations.iter().for_each(|id| _ = places.entry(id).or_insert(place));
    }
    groups.concat()
}

/// What is wrong, the worst first, in as many words as fit.
fn look(Listed { claims, needs_a_look, files_searched, .. }: &Listed) -> String {
    const ROOM: usize = 30;
    let counted =
        |count: usize, word| (count > 0).then(|| format!("{} {word}", number(count as u64)));
    let topics = needs_a_look.keys().map(|topic| topic.names().0.to_owned());
    let mut kinds = (counted(claims.contradicted, "contradicted").into_iter().chain(topics))
        .chain(counted(claims.unknown, "unknown"))
        .chain((!files_searched).then(|| "files not searched".into()))
        .peekable();
    let mut text = kinds.next().unwrap_or_default();
    while let Some(kind) = kinds.next_if(|kind| text.len() + kind.len() + 2 <= ROOM) {
        text += &format!(", {kind}");
    }
    match kinds.count() {
        0 => text,
        more => format!("{text} +{more}"),
    }
}
