//! `list`: a table of recordings.

use foldhash::HashMap;
use unicode_width::UnicodeWidthStr;

use super::{BOLD, DIM, Layout, Line, PLAIN, RED, YELLOW};
use crate::render::json::receipt::{List, Listed};
use crate::report::text::{self, clip, number, safe};

const LOOK: &str = "NEEDS A LOOK";
const TITLES: [&str; 10] =
    ["ID", "NAME", "CONTINUES", "STARTED", "STATUS", "TURNS", "CALLS", LOOK, "PROJECT", "COMMAND"];

/// Only the first `searched` were looked into.
pub fn list(list: &List, searched: usize, layout: &Layout) -> String {
    let mut out = String::new();
    let titles = TITLES;
    let row = |(listed, is_earlier)| (Some(listed), cells(listed, is_earlier, layout));
    let rows: Vec<_> = by_conversation(&list.recordings).into_iter().map(row).collect();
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
                (Some(it), "STATUS") if it.about.status == "live" => YELLOW,
                (Some(it), LOOK) if it.claims.contradicted > 0 => RED.bold(),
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
    if list.recordings.len() > searched {
        let note =
            format!("Only the newest {searched} were searched for what needs a look (--all).");
        Line::default().add(DIM, note).end(&mut out);
    }
    for file in &list.unreadable {
        Line::default()
            .add(YELLOW.bold(), "warning")
            .add(PLAIN, format!(": {}", safe(&file.error)))
            .end(&mut out);
    }
    out
}

/// Each conversation where its newest recording is, with whether a recording is an earlier one.
fn by_conversation(recordings: &[Listed]) -> Vec<(&Listed, bool)> {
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

fn cells(listed: &Listed, is_earlier: bool, layout: &Layout) -> [String; TITLES.len()] {
    let about = &listed.about;
    let command: Vec<_> = about.command.iter().map(|word| word.as_str().into()).collect();
    let status = match (about.status, about.exit) {
        ("ended_early", _) => "ended early".into(),
        (_, Some(code)) => format!("exit {code}"),
        (status, None) => status.to_owned(),
    };
    let lossy = !listed.complete && about.status != "ended_early";
    [
        format!("{}{}", if is_earlier { "└ " } else { "" }, safe(&about.id)),
        clip(&safe(about.name.as_deref().unwrap_or_default()), 24),
        safe(about.continues.as_deref().unwrap_or_default()),
        about.started_at.parse().map(|time| layout.date(time)).unwrap_or_default(),
        status + if lossy { ", incomplete" } else { "" },
        number(listed.turns as u64),
        number(listed.calls as u64),
        if listed.is_judged { look(listed) } else { "?".into() },
        clip(&safe(about.project.rsplit('/').find(|it| !it.is_empty()).unwrap_or("/")), 20),
        about.target.as_ref().map_or_else(|| text::command(&command), safe),
    ]
}
