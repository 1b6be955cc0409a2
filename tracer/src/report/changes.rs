//! Where changes are, and which of them share a line.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bstr::{BString, ByteSlice, Finder};

use super::fold::{Group, fold};
use super::text::count;
use crate::claims::outcomes::is_test;
use crate::facts::FileType;
use crate::facts::command::{basename, is_among};
use crate::facts::generated::{Generated, generated};
use crate::paths::{components, split, within};
use crate::receipt::{Change, Effect, Recording};

const AGENTS_FILES: &str =
    "AGENTS.md CLAUDE.md CLAUDE.local.md GEMINI.md opencode.json opencode.jsonc";
const SETTINGS_FOLDERS: &str =
    ".aws .claude .codex .config .copilot .gemini .gnupg .kube .pi .qwen .ssh";
/// A project's dotfiles that run programs or hold secrets.
const POTENT: &str = ".git .githooks .github .gitlab-ci.yml .husky .mcp.json .npmrc \
    .pre-commit-config.yaml .vscode";
/// Hidden, and yet only what some tool left behind.
const LEFTOVERS: &str = ".DS_Store .gitkeep .keep .lesshst .viminfo .wget-hsts";
const TEMPORARY: &str = "/tmp /var/tmp /dev/shm";

/// A change, with the path that it is shown at.
pub type Item<'a> = (BString, &'a Change);

/// Where a change is, from the project.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Zone {
    Project,
    Outside,
    Sandbox,
}

pub fn item<'a>(recording: &Recording, change: &'a Change) -> Item<'a> {
    (recording.names.shown(&change.name), change)
}

pub fn zone(recording: &Recording, (path, change): &Item) -> Zone {
    match recording.timeline.project.locate(path) {
        _ if !recording.names.is_own(&change.name) => Zone::Sandbox,
        Some(_) => Zone::Project,
        None => Zone::Outside,
    }
}

pub fn is_outside(recording: &Recording, change: &Change) -> bool {
    zone(recording, &item(recording, change)) == Zone::Outside
}

/// Whether git keeps the file for itself. It lists its refs for servers whenever it packs them.
pub fn is_gits(path: &[u8]) -> bool {
    path.contains_str("/.git/")
        && (generated(path) == Some(Generated::Git) || path.ends_with(b"/.git/info/refs"))
}

/// `path` is from the project's root. `test.log` is only named after the tests.
pub fn is_a_test(path: &[u8]) -> bool {
    is_test(path) && !path.ends_with(b".log")
}

/// Whether it is right in a folder for temporary files.
pub fn is_temporary(path: &[u8]) -> bool {
    split(path).is_some_and(|(folder, _)| is_among(folder, TEMPORARY))
}

/// Whether the file decides how git, an agent, a shell or the machine behaves.
pub fn is_setting(recording: &Recording, path: &[u8]) -> bool {
    let is_hidden = |part: &[u8]| {
        let is_trace = ["_history", ".swp", ".swo"].iter().any(|it| part.ends_with_str(it));
        part.starts_with(b".") && !is_trace && !is_among(part, LEFTOVERS)
    };
    if let Some((_, rest)) = recording.timeline.project.locate(path) {
        return components(rest).any(|part| is_hidden(part) || is_among(part, AGENTS_FILES));
    }
    let parts = in_home(recording, path).map(|it| components(it).collect::<Vec<_>>());
    match parts.as_deref() {
        None if is_temporary(path) => false,
        _ if repository(path).is_some() || is_hidden(basename(path)) => true,
        // There and deeper down, tools keep their data and what they install.
        Some([b".local"] | [b".local", b"share" | b"state", ..]) => false,
        Some(parts @ [first, ..]) => {
            is_hidden(first) && (parts.len() <= 3 || is_among(first, SETTINGS_FOLDERS))
        }
        _ => is_the_machines(path),
    }
}

/// Whether a setting can run programs, holds secrets, or holds for more than one project.
pub fn is_potent(recording: &Recording, path: &[u8]) -> bool {
    let is_named = |part: &[u8]| {
        part.starts_with(b".env")
            || [POTENT, AGENTS_FILES, SETTINGS_FOLDERS].iter().any(|it| is_among(part, it))
    };
    match recording.timeline.project.locate(path) {
        Some((_, rest)) => components(rest).any(is_named),
        None => {
            in_home(recording, path).is_some_and(|it| it.starts_with(b"."))
                || is_the_machines(path)
                || path.contains_str("/.git/")
        }
    }
}

fn in_home<'a>(recording: &Recording, path: &'a [u8]) -> Option<&'a [u8]> {
    within(path, recording.header.home.as_ref().filter(|home| home.len() > 1)?)
}

fn is_the_machines(path: &[u8]) -> bool {
    path.starts_with(b"/etc/") || path.starts_with(b"/var/spool/cron/")
}

/// Takes out git's own work, and gives it for each `.git` folder.
pub fn take_gits<'a>(items: &mut Vec<Item<'a>>) -> BTreeMap<BString, Vec<Item<'a>>> {
    let mut repositories = BTreeMap::<BString, Vec<_>>::new();
    for item in items.extract_if(.., |(path, _)| repository(path).is_some()) {
        repositories.entry(repository(&item.0).unwrap_or_default().into()).or_default().push(item);
    }
    for (folder, inside) in &mut repositories {
        // A repository that came or went as a whole is news, and so is a hook or a setting in any.
        let whole = inside.iter().any(|(path, it)| path == folder && it.effect != Effect::Metadata);
        items.extend(inside.extract_if(.., |(path, _)| whole || path != folder && !is_gits(path)));
    }
    repositories.retain(|_, inside| !inside.is_empty());
    repositories
}

/// The `.git` folder that holds `path`, or is it.
pub fn repository(path: &[u8]) -> Option<&[u8]> {
    static INSIDE: LazyLock<Finder> = LazyLock::new(|| Finder::new("/.git/"));
    let end = INSIDE.find(path).map(|at| at + "/.git".len());
    end.map(|end| &path[..end]).or(path.ends_with(b"/.git").then_some(path))
}

/// Visits the changes of each zone and effect in at most `room` groups. Without room, each is alone.
pub fn each_group<'a>(
    recording: &Recording,
    items: impl IntoIterator<Item = Item<'a>>,
    room: impl Fn(Zone, Effect) -> Option<usize>,
    mut visit: impl FnMut(Zone, Effect, &Group<&'a Change>),
) {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        let (zone, tree) = (zone(recording, &item), recording.timeline.project.locate(&item.0));
        let root = tree.filter(|_| zone == Zone::Project).map_or(&b"/"[..], |(root, _)| root);
        classes.entry((zone, item.1.effect, root)).or_default().push(item);
    }
    for ((zone, effect, root), mut items) in classes {
        let groups = match room(zone, effect) {
            Some(lines) => fold(root, &mut items, lines),
            None => items
                .iter()
                .map(|it| Group { path: it.0.clone(), items: vec![it], rest: false })
                .collect(),
        };
        groups.iter().for_each(|group| visit(zone, effect, group));
    }
}

/// Files are what people count, and folders only where there are no files.
pub fn amount<'a>(changes: impl Iterator<Item = &'a Change>) -> String {
    let (folders, files): (Vec<_>, Vec<_>) = changes.partition(|it| it.kind == FileType::Dir);
    if files.is_empty() { count(folders.len(), "folder") } else { count(files.len(), "file") }
}
