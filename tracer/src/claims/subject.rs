//! From a path that someone gave to the names that it may mean.

use bstr::BString;

use super::Kind;
use super::links::followed;
use crate::facts::disk::{Disk, Look};
use crate::facts::{FileType, Name, View};
use crate::paths::{components, join, normalize, split};
use crate::receipt::names::{Durability, Names, same};

/// One file that a path may mean.
pub struct Subject {
    /// As the recorded command sees it.
    pub path: BString,
    /// Its own name first. What happened to any of them happened to it.
    pub aliases: Vec<Alias>,
}

#[derive(Clone)]
pub struct Alias {
    pub name: Name,
    pub role: Role,
    /// The path leads here by way of a symbolic link.
    pub by_link: bool,
    /// Where the reader can look at it, and what is there.
    pub seen_at: Option<BString>,
    pub look: Look,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Itself,
    /// The path is a symbolic link to this.
    Target,
    /// This is mounted somewhere below the path.
    Mounted,
    /// The path is a folder that was named as the place to move a file to, and this is that file.
    Inside,
    /// The same place in another work tree.
    WorkTree,
}

pub struct Resolver<'a> {
    pub names: &'a Names,
    pub disk: &'a dyn Disk,
}

impl Resolver<'_> {
    /// Whether the disk is a host's, and the recording a container's.
    fn is_from_host(&self) -> bool {
        self.names.is_container() && !self.disk.is_recorded_view()
    }

    fn view(&self) -> View {
        if self.is_from_host() { View::Host } else { View::Own }
    }

    /// The symbolic links by which `path` leads to its file now.
    pub fn links(&self, path: &[u8], kind: Kind) -> Vec<Alias> {
        let end =
            split(path).filter(|_| !reaches_contents(kind)).map_or(path, |(folder, _)| folder);
        let alias = |link: BString| {
            Some(self.alias_at(self.names.at(&link, self.view())?, Role::Itself, Some(link)))
        };
        followed(self.disk, end).into_iter().filter_map(alias).collect()
    }

    /// The files that `path` may mean, likeliest first.
    pub fn subjects(&self, path: &[u8], kind: Kind) -> Vec<Subject> {
        let literal = normalize(b"/", path);
        let mut subjects = Vec::new();
        let local = self.local(path, &literal, kind);
        let resolved = local.as_ref().map_or(literal.clone(), |subject| subject.path.clone());
        if self.is_from_host() {
            // Of the host's paths, only those that the container can reach are worth an answer.
            let reached = local.filter(|subject| self.names.is_own(&subject.aliases[0].name));
            subjects.extend(reached);
            subjects.extend(self.in_container(&literal, kind));
        } else {
            subjects.extend(local);
        }
        let path = if self.is_from_host() { &literal } else { &resolved };
        let elsewhere =
            self.names.shown_as(path).into_iter().chain(self.names.at(path, View::Sandbox));
        for name in elsewhere {
            subjects.push(Subject {
                path: path.clone(),
                aliases: vec![self.alias(name, Role::Itself)],
            });
        }
        let mut distinct: Vec<Subject> = Vec::new();
        for subject in subjects {
            let mut known = distinct.iter().flat_map(|subject| &subject.aliases);
            if !known.any(|alias| same(&alias.name, &subject.aliases[0].name)) {
                distinct.push(subject);
            }
        }
        distinct
    }

    /// The path as the reader's own.
    fn local(&self, path: &[u8], literal: &[u8], kind: Kind) -> Option<Subject> {
        let view = self.view();
        let end = path.iter().rposition(|&byte| byte != b'/').map_or(1, |last| last + 1);
        let resolved = match split(&path[..end.min(path.len())]) {
            Some((folder, last)) if last != b"." && last != b".." => {
                join(&self.disk.resolve(folder), last)
            }
            _ => self.disk.resolve(path),
        };
        let mut aliases = self.local_aliases(&resolved, view, Role::Itself);
        // A folder on the way may have become a link since.
        if resolved != literal && !components(path).any(|component| component == b"..") {
            aliases.iter_mut().for_each(|alias| alias.by_link = true);
            let name = self.names.at(literal, view);
            aliases.extend(name.map(|name| self.alias(name, Role::Itself)));
        }
        let first = aliases.first()?;
        let is_link = first.look.stat().is_some_and(|stat| stat.kind == FileType::Symlink);
        let path = match view {
            View::Host => self.names.shown(&first.name),
            _ => resolved.clone(),
        };
        if reaches_contents(kind) {
            let target = if is_link { self.disk.resolve(&resolved) } else { resolved };
            if is_link {
                aliases.extend(self.local_aliases(&target, view, Role::Target));
            }
            let mounted = self.names.mounted_under(&target, view);
            aliases.extend(mounted.map(|name| self.alias(name, Role::Mounted)));
        }
        Some(Subject { path, aliases })
    }

    /// By the recorded mounts, and by the reader's, which may show the file in yet another place.
    fn local_aliases(&self, path: &[u8], view: View, role: Role) -> Vec<Alias> {
        let recorded = self.names.at(path, view);
        let live = self.disk.locate(path).and_then(|(device, path)| {
            Some(Name { filesystem: self.names.on_device(device)?, path, certain: true })
        });
        let live = live.filter(|live| !recorded.as_ref().is_some_and(|it| same(it, live)));
        let seen = |name| self.alias_at(name, role, Some(path.into()));
        let mut aliases: Vec<_> = recorded.into_iter().chain(live).map(seen).collect();
        aliases.sort_by_key(|alias| alias.look == Look::Unknown);
        aliases
    }

    fn in_container(&self, path: &[u8], kind: Kind) -> Option<Subject> {
        let name = self.names.at(path, View::Own)?;
        let mut aliases = vec![self.alias(name, Role::Itself)];
        // Links on a volume can be followed on the host, as long as they stay on it.
        if let Some(on_host) = aliases[0].seen_at.clone()
            && let Some(local) = self.local(&on_host, &on_host, kind)
        {
            let reached =
                |alias: &Alias| alias.role != Role::Mounted && self.names.is_own(&alias.name);
            aliases.splice(0..0, local.aliases.into_iter().filter(reached));
        }
        if reaches_contents(kind) {
            let mounted = self.names.mounted_under(path, View::Own);
            aliases.extend(mounted.map(|name| self.alias(name, Role::Mounted)));
        }
        Some(Subject { path: path.into(), aliases })
    }

    /// The file `last` in the folder `alias`.
    pub fn inside(&self, alias: &Alias, last: &[u8]) -> Alias {
        let name = Name { path: join(&alias.name.path, last), ..alias.name.clone() };
        self.alias_at(name, Role::Inside, alias.seen_at.as_ref().map(|folder| join(folder, last)))
    }

    fn alias(&self, name: Name, role: Role) -> Alias {
        let path = match self.is_from_host() {
            true if self.names.durability(&name) == Durability::Volume => self.names.on_host(&name),
            // What the host shows of a container's own layer goes when the container does.
            true => None,
            // A name that another mount covers is not what the disk shows at its path.
            false => {
                self.names.is_own(&name).then(|| self.names.shown(&name)).filter(|path| {
                    self.names.at(path, View::Own).is_some_and(|it| same(&it, &name))
                })
            }
        };
        self.alias_at(name, role, path)
    }

    fn alias_at(&self, name: Name, role: Role, path: Option<BString>) -> Alias {
        let recorded = self.names.filesystem(name.filesystem).map(|it| it.device);
        let still_there = |path: &BString| {
            self.disk
                .locate(path)
                .is_none_or(|(device, within)| Some(device) == recorded && within == name.path)
        };
        let seen_at = path.filter(still_there);
        let look = seen_at.as_ref().map_or(Look::Unknown, |path| self.disk.look(path));
        Alias { name, role, by_link: role == Role::Target, seen_at, look }
    }
}

/// Whether the claim is about what a path leads to, and not about the name.
pub fn reaches_contents(kind: Kind) -> bool {
    !matches!(kind, Kind::Deleted | Kind::Renamed | Kind::Ran)
}
