//! Following a program's string ourselves, where the kernel did not say what it led to.
//!
//! The disk may have changed since, so the result is a guess unless there was nothing to follow.

use bstr::{BString, ByteSlice};

use super::filesystems::Filesystems;
use super::system::LiveSystem;
use crate::facts::{File, Name};
use crate::paths::{components, join, normalize, split, within};

/// As in the kernel.
const MOST_LINKS: usize = 40;

/// A string, and where it starts from.
#[derive(Clone, Debug)]
pub struct Operand {
    /// `None` when that could not be named.
    pub base: Option<File>,
    /// The base as the process sees it.
    pub visible: Option<BString>,
    pub text: BString,
}

impl Operand {
    /// Where the string leads in the base's filesystem, if it meets no symbolic link and no mount.
    pub fn spelled(&self) -> Option<BString> {
        let climbs = components(&self.text).any(|part| part == b"..");
        let base = self.base.as_ref().filter(|_| !climbs)?;
        Some(normalize(&base.name.path, self.text.trim_start_with(|c| c == '/')))
    }

    /// The name that the string ends in.
    pub fn last(&self) -> Option<&[u8]> {
        components(&self.text).next_back().filter(|last| *last != b"..")
    }
}

pub struct Guesser<'a> {
    pub filesystems: &'a Filesystems,
    pub system: &'a dyn LiveSystem,
    pub view: u64,
}

impl Guesser<'_> {
    /// `follow` is whether a symbolic link at the string's end is followed too.
    pub fn name(&self, operand: &Operand, follow: bool) -> Option<Name> {
        let base = &operand.base.as_ref()?.name;
        let parts: Vec<_> = components(&operand.text).collect();
        match parts[..] {
            [] => return Some(base.clone()),
            [bare] if bare != b".." && !follow => {
                return Some(Name { path: join(&base.path, bare), ..base.clone() });
            }
            _ => {}
        }
        let lexical = |base: &Name| Name {
            path: normalize(&base.path, operand.text.trim_start_with(|c| c == '/')),
            certain: false,
            ..base.clone()
        };
        if self.filesystems.is_own(self.view) {
            return match &operand.visible {
                Some(start) => self.walk(start.clone(), &parts, follow),
                None => Some(lexical(base)),
            };
        }
        let seen = operand
            .visible
            .as_ref()
            .map(|start| normalize(start, operand.text.trim_start_with(|c| c == '/')));
        let Some((mount, name)) =
            seen.as_ref().and_then(|seen| self.filesystems.locate(Some(self.view), seen))
        else {
            return Some(lexical(base));
        };
        let in_own_view =
            |path: &[u8]| self.walk("/".into(), &components(path).collect::<Vec<_>>(), follow);
        match (self.filesystems.own_path(base.filesystem, &base.path), seen) {
            // It stays on the mount that it started on, which the own view has too.
            (Some(start), _)
                if operand
                    .visible
                    .as_ref()
                    .is_some_and(|it| within(it, &mount.point).is_some()) =>
            {
                self.walk(start, &parts, follow)
            }
            (_, Some(seen)) => match self.filesystems.own_path(name.filesystem, &name.path) {
                Some(path) => in_own_view(&path),
                // A sandbox's root mostly holds folders from outside, under their own paths.
                None if mount.point == "/" && self.has_folder_for(&seen) => in_own_view(&seen),
                None => Some(name),
            },
            (_, None) => Some(name),
        }
    }

    fn has_folder_for(&self, path: &[u8]) -> bool {
        split(path).is_some_and(|(folder, _)| folder != b"/" && self.system.exists(folder))
    }

    /// Whether the name is taken now.
    pub fn exists(&self, name: &Name) -> bool {
        self.filesystems
            .own_path(name.filesystem, &name.path)
            .is_some_and(|path| self.system.exists(&path))
    }

    /// Follows `parts` from the folder `start` of the own view.
    fn walk(&self, start: BString, parts: &[&[u8]], follow: bool) -> Option<Name> {
        let mut at = start.clone();
        let mut ahead: Vec<BString> = parts.iter().rev().map(|&part| part.into()).collect();
        let mut links = 0;
        while let Some(part) = ahead.pop() {
            let next = normalize(&at, &part);
            let target = (part != ".." && (follow || !ahead.is_empty()))
                .then(|| self.system.link(&next))
                .flatten();
            let Some(target) = target else {
                at = next;
                continue;
            };
            links += 1;
            // The loop may have been made since, and then the spelling is the best guess.
            if links > MOST_LINKS {
                at = normalize(&start, &bstr::join("/", parts));
                break;
            }
            // A link in /proc means one thing to the process, and another to us.
            let (mount, _) = self.filesystems.locate(None, &next)?;
            if self.filesystems.kind(mount.filesystem) == "proc" {
                return None;
            }
            if target.starts_with(b"/") {
                at = "/".into();
            }
            ahead.extend(components(&target).rev().map(BString::from));
        }
        Some(self.filesystems.locate(None, &at)?.1)
    }
}
