//! A repository's objects, refs and logs, in either hash and either format of refs.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bstr::{BString, ByteSlice};
use gix::ObjectId;

use super::names::is_special;
pub use super::reftable::Move;
use super::reftable::{Stack, Target};

/// The extensions that are read here, or that change nothing for a reader.
const EXTENSIONS: &[&str] = &[
    "compatObjectFormat",
    "noop",
    "noop-v1",
    "objectFormat",
    "partialClone",
    "preciousObjects",
    "refStorage",
    "relativeWorktrees",
    "worktreeConfig",
];

/// Git follows no more symbolic refs in a row.
const MOST_HOPS: usize = 5;

/// Every question about refs reads them anew.
pub struct Database {
    /// For objects, the index and the configuration. Never ask it about refs: it knows no reftable,
    /// and would take such a repository for an empty one.
    pub git: gix::Repository,
    has_reftables: bool,
}

impl Database {
    /// `git_dir` is a work tree's `.git`, whether that is a folder or a file.
    pub fn open(git_dir: &Path) -> Result<Database> {
        let only_files = |folder: &Path, names: &[&str]| {
            let special = names.iter().find(|name| is_special(&folder.join(name)));
            special.map_or(Ok(()), |name| bail!("its {name} is not a regular file"))
        };
        let names = ["HEAD", "commondir", "config", "index", "info/exclude", "packed-refs"];
        only_files(git_dir, &names)?;
        let mut permissions = gix::open::Permissions::all();
        // These two would ask the git program where it keeps its files.
        permissions.config.git_binary = false;
        permissions.attributes.git_binary = false;
        let git = gix::open_opts(git_dir, gix::open::Options::default().permissions(permissions))?;
        // A linked work tree has its files in two other folders.
        only_files(git.git_dir(), &names)?;
        only_files(git.common_dir(), &names)?;
        Database::new(git)
    }

    pub(super) fn new(git: gix::Repository) -> Result<Database> {
        Ok(Database { has_reftables: has_reftables(&git)?, git })
    }

    /// The commit that is checked out; none on a branch that has no commit yet.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        if !self.has_reftables {
            return Ok(self.git.head()?.id().map(gix::Id::detach));
        }
        let mut name = BString::from("HEAD");
        for _ in 0..MOST_HOPS {
            match self.stack_of(&name)?.refs(|it| it == name)?.remove(&name) {
                Some(Target::Object(id)) => return Ok(Some(id)),
                Some(Target::Symbolic(next)) => name = next,
                None if name == "HEAD" => bail!("it has no HEAD"),
                None => return Ok(None),
            }
        }
        bail!("its HEAD leads in a circle")
    }

    /// The full name of the branch that is checked out; none if HEAD is detached.
    pub fn branch(&self) -> Result<Option<BString>> {
        if !self.has_reftables {
            return Ok(self.git.head_name()?.map(Into::into));
        }
        match self.stack_of(b"HEAD")?.refs(|it| it == b"HEAD")?.into_values().next() {
            Some(Target::Symbolic(name)) => Ok(Some(name)),
            head => head.map(|_| None).context("it has no HEAD"),
        }
    }

    /// Each ref below `refs/`, with what it leads to past any tag. A symbolic one may be left out.
    pub fn refs(&self) -> Result<Vec<(BString, ObjectId)>> {
        if !self.has_reftables {
            let peeled = |mut it: gix::Reference| {
                Some((it.name().as_bstr().into(), it.peel_to_id().ok()?.detach()))
            };
            return Ok(self.git.references()?.all()?.flatten().filter_map(peeled).collect());
        }
        let mut refs = self.stack(self.git.common_dir())?.refs(|name| !is_private(name))?;
        refs.extend(self.stack(self.git.git_dir())?.refs(is_private)?);
        let direct = refs.into_iter().filter_map(|(name, target)| match target {
            Target::Object(id) if name.starts_with(b"refs/") => Some((name, id)),
            _ => None,
        });
        Ok(direct.collect())
    }

    /// The moves of the ref with this full name, newest first.
    pub fn log(&self, name: &str) -> Result<Vec<Move>> {
        if self.has_reftables {
            return self.stack_of(name.as_bytes())?.log(name.as_bytes());
        }
        let path = self.folder_of(name.as_bytes()).join("logs").join(name);
        ensure!(!is_special(&path), "its logs/{name} is not a regular file");
        let text = match std::fs::read(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            text => text?,
        };
        let lines = gix::refs::file::log::iter::forward(&text).flatten();
        let mut moves: Vec<_> = (lines.map(|line| Move {
            old: line.previous_oid(),
            new: line.new_oid(),
            time: line.signature.seconds(),
            message: line.message.into(),
        }))
        .collect();
        moves.reverse();
        Ok(moves)
    }

    fn folder_of(&self, name: &[u8]) -> &Path {
        if is_private(name) { self.git.git_dir() } else { self.git.common_dir() }
    }

    fn stack_of(&self, name: &[u8]) -> Result<Stack> {
        self.stack(self.folder_of(name))
    }

    fn stack(&self, folder: &Path) -> Result<Stack> {
        Stack::read(&folder.join("reftable"), self.git.object_hash())
    }
}

/// Whether each work tree has its own ref of this name.
fn is_private(name: &[u8]) -> bool {
    let folders = ["refs/bisect/", "refs/rewritten/", "refs/worktree/"];
    !name.starts_with(b"refs/") || folders.iter().any(|it| name.starts_with(it.as_bytes()))
}

/// An extension that is not known may change the meaning of anything, so it is an error.
fn has_reftables(git: &gix::Repository) -> Result<bool> {
    let config = git.config_snapshot();
    let sections = config.plumbing().sections_by_name("extensions").into_iter().flatten();
    // As for git, only the repository's own file counts, without what that includes.
    let own = sections
        .filter(|it| it.meta().source == gix::config::Source::Local && it.meta().level == 0);
    let mut storage = BString::from("files");
    for section in own {
        for name in section.value_names() {
            let is_known = EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(&name));
            ensure!(is_known, "it has the extension {name:?}, which turntrace does not know");
        }
        storage = section.value("refStorage").unwrap_or(storage);
    }
    match storage.as_bytes() {
        b"files" => Ok(false),
        b"reftable" => Ok(true),
        _ => bail!("it keeps its refs in {storage:?}, which turntrace does not know"),
    }
}
