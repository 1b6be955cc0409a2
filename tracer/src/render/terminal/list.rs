//! `list`: a table of recordings.

use super::{BOLD, DIM, Layout, Line, PLAIN, RED, YELLOW};
use crate::render::json::receipt::{List, Listed};
use crate::report::text::{self, clip, number, safe};
use unicode_width::UnicodeWidthStr;

pub fn list(list: &List, layout: &Layout) -> String {
    let mut out = String::new();
    let titles =
        ["ID", "NAME", "CONTINUES", "STARTED", "STATUS", "TURNS", "CALLS", "PROJECT", "COMMAND"];
    let rows: Vec<_> = list.recordings.iter().map(|it| (Some(it), cells(it, layout))).collect();
    let widths: [_; 9] = std::array::from_fn(|column| {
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
    for file in &list.unreadable {
        Line::default()
            .add(YELLOW.bold(), "warning")
            .add(PLAIN, format!(": {}", safe(&file.error)))
            .end(&mut out);
    }
    out
}

fn cells(listed: &Listed, layout: &Layout) -> [String; 9] {
    let about = &listed.about;
    let command: Vec<_> = about.command.iter().map(|word| word.as_str().into()).collect();
    let status = match (about.status, about.exit) {
        ("ended_early", _) => "ended early".into(),
        (_, Some(code)) => format!("exit {code}"),
        (status, None) => status.to_owned(),
    };
    let lossy = !listed.complete && about.status != "ended_early";
    [
        safe(&about.id),
        clip(&safe(about.name.as_deref().unwrap_or_default()), 24),
        safe(about.continues.as_deref().unwrap_or_default()),
        about.started_at.parse().map(|time| layout.date(time)).unwrap_or_default(),
        status + if lossy { ", incomplete" } else { "" },
        number(listed.turns as u64),
        number(listed.calls as u64),
        clip(&safe(about.project.rsplit('/').find(|it| !it.is_empty()).unwrap_or("/")), 20),
        about.target.as_ref().map_or_else(|| text::command(&command), safe),
    ]
}
