//! `where PATH`: a few lines for each store.

use super::{BOLD, CYAN, DIM, GREEN, Layout, Line, PLAIN, RED, YELLOW};
use crate::host::git::State;
use crate::paths::within;
use crate::receipt::Effect;
use crate::receipt::names::Durability;
use crate::render::json::place::{InGit, Past, Where};
use crate::report::text::{clip, count, safe};

const MARGIN: usize = "  history  ".len();
/// How many lines a store gets. The JSON has the rest.
const LINES: usize = 12;

/// Paths below `caller` are shown from there.
pub fn place(it: &Where, caller: &[u8], layout: &Layout) -> String {
    let short = |path: &Option<String>| {
        let path = path.as_deref().unwrap_or_default().as_bytes();
        safe(within(path, caller).filter(|rest| !rest.is_empty() && caller != b"/").unwrap_or(path))
    };
    let plain = |text: String| Line::default().add(PLAIN, text);
    let mut out = String::new();
    let container = it.container.as_ref().map(|name| format!("in container {}", safe(name)));
    Line::default()
        .add(BOLD, safe(it.path.path.as_deref().unwrap_or_default()))
        .note(DIM, container.unwrap_or_default())
        .end(&mut out);
    let mut store = |label: &str, mut lines: Vec<Line>| {
        if lines.len() > LINES {
            let hidden = format!("… {} (--json)", count(lines.len() - LINES + 1, "more line"));
            lines.splice(2..lines.len() - LINES + 3, [Line::default().add(DIM, hidden)]);
        }
        for (index, line) in lines.into_iter().enumerate() {
            let label = if index == 0 { label } else { "" };
            Line::at(2).add(BOLD, label).pad(MARGIN).join(line).end(&mut out);
        }
    };

    let named = it.chat.chunk_by(|a, b| (&a.recording, a.by) == (&b.recording, b.by)).map(|run| {
        let numbers: Vec<_> = run.iter().map(|turn| turn.label.to_string()).collect();
        let turns = if run.len() == 1 { "turn" } else { "turns" };
        plain(format!("the {} named it in {turns} {}", run[0].by, numbers.join(", ")))
            .note(DIM, format!("recording {}", safe(&run[0].recording)))
    });
    store("chat", or(named.collect(), "no recorded turn names it"));

    let mut disk = vec![match it.disk {
        "present" => Line::default().add(GREEN, "it is there"),
        "absent" => Line::default().add(RED, "there is no such file"),
        _ => Line::default().add(YELLOW, "it cannot be seen from here"),
    }];
    disk.extend(it.host_path.iter().map(|path| plain(format!("on the host: {}", safe(path)))));
    let link = if it.disk == "present" { "it is also" } else { "it lives on as" };
    disk.extend(
        it.links.iter().map(|it| plain(format!("{link} {}, a hard link", short(&it.path)))),
    );
    disk.extend(it.open.iter().map(|it| {
        let holder = format!("{} (pid {})", safe(&it.program), it.pid);
        plain(format!("{holder} has the deleted file open; copy it from {}", it.descriptor))
    }));
    store("disk", disk);

    let mut git = vec![plain(in_git(&it.git, it.disk))];
    git.extend(it.git.doubt.iter().map(|doubt| Line::default().add(YELLOW, safe(doubt))));
    if let Some(restore) = &it.git.restore {
        let lead = if it.disk == "present" {
            "to overwrite it with that copy: "
        } else {
            "to restore it: "
        };
        git.push(Line::default().add(DIM, lead).add(CYAN, restore));
    }
    store("git", git);

    if let Some(restore) = &it.restore {
        let lead =
            if it.disk == "present" { "to take its last change back: " } else { "to restore it: " };
        let kept = plain("a recording has it from before its last change".into());
        store("copy", vec![kept, Line::default().add(DIM, lead).add(CYAN, restore)]);
    }

    let (style, lasts) = match (it.durability, it.container.is_some()) {
        (Durability::Disk, _) => {
            (PLAIN, "its folder is on a disk, and outlives every chat and shell")
        }
        (Durability::Volume, _) => (PLAIN, "its folder is on a volume, and outlives the container"),
        (Durability::Container, _) => {
            (YELLOW, "its folder is in the container's own layer, and goes when that is recreated")
        }
        (Durability::Memory, true) => {
            (YELLOW, "its folder is in memory, and goes when the container stops")
        }
        (Durability::Memory, false) => {
            (YELLOW, "its folder is in memory, and goes when the machine restarts")
        }
    };
    store("lasts", vec![Line::default().add(style, lasts)]);

    let same_step = |a: &Past, b: &Past| {
        (&a.recording, &a.turn, &a.call, a.change.effect)
            == (&b.recording, &b.turn, &b.call, b.change.effect)
    };
    let steps = it.history.chunk_by(same_step).map(|run| {
        let (past, change) = (&run[0], &run[0].change);
        let object = match &change.from.from {
            _ if run.len() > 1 => format!(" {}", count(run.len(), "path")),
            Some(_) => format!(" {} → {}", short(&change.from.from), short(&change.path.path)),
            None if change.path.path == it.path.path => String::new(),
            None => format!(" {}", short(&change.path.path)),
        };
        let (style, effect) = match change.effect {
            Effect::Deleted => (RED, "deleted"),
            Effect::Created => (GREEN, "created"),
            Effect::Transient => (DIM, "made and removed"),
            effect => (CYAN, effect.name()),
        };
        let mut who = vec![format!("recording {}", safe(&past.recording))];
        who.extend(past.label.map(|number| format!("turn {number}")));
        who.push(match (&past.call, change.attribution.basis) {
            (Some(call), _) => format!("call {}", safe(call)),
            (None, None) => "no call".into(),
            (None, Some(_)) => "call unclear".into(),
        });
        who.extend(change.attribution.late.then(|| "after it ended".into()));
        who.extend((!change.certain).then(|| "uncertain".into()));
        let time = past.time.parse::<jiff::Timestamp>().unwrap_or_default();
        let by = past.command.as_ref().map(|it| format!(" by {}", clip(&safe(it), 32)));
        Line::default()
            .add(
                DIM,
                time.to_zoned(layout.zone.clone()).strftime("%Y-%m-%d %H:%M:%S  ").to_string(),
            )
            .add(style, effect)
            .add(PLAIN, object + &by.unwrap_or_default())
            .note(DIM, who.join(", "))
    });
    let mut history = or(steps.collect(), "no recording changed it");
    if !it.complete {
        history.push(Line::default().add(YELLOW, "some events are missing, or cannot be read"));
    }
    store("history", history);
    out
}

fn or(lines: Vec<Line>, otherwise: &str) -> Vec<Line> {
    if lines.is_empty() { vec![Line::default().add(PLAIN, otherwise)] } else { lines }
}

fn in_git(git: &InGit, disk: &str) -> String {
    match (git.state, &git.source) {
        (State::None, _) if disk == "unknown" => "no repository can be seen from here".into(),
        (State::None, _) if git.doubt.is_some() => "no copy was found".into(),
        (State::None, _) => "git has no copy".into(),
        (State::Untracked, Some(source)) => format!("untracked; an older copy is in {source}"),
        (State::Untracked, None) => "untracked: git has no copy".into(),
        (State::Ignored, _) => "ignored: git has no copy".into(),
        (State::Staged, _) => "staged, and not committed".into(),
        (State::Committed, _) => "committed".into(),
        (State::History, source) => {
            format!("not in HEAD, but in {}", source.as_deref().unwrap_or("its history"))
        }
    }
}
