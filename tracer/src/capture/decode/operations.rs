//! From what the probe saw of a syscall or a request to the operation that it was.

use turntrace_ebpf::record::{Header, flag, op, state};

use super::guess::{Guesser, Operand};
use super::roles::{Move, Stamped};
use super::wire::kind_of;
use crate::facts::{File, FileType, Name, Operation, Target, Witness};

/// What the witness showed of one operation.
#[derive(Default)]
pub struct Sightings {
    /// With `roles`, the operands in order. Otherwise every name of every inode that was stamped.
    pub files: Vec<File>,
    pub roles: bool,
    /// Names that were seen to be free.
    pub free: Vec<Name>,
    /// That of the topmost filesystem seen. Files of the layers below it are left out.
    pub depth: u8,
    /// Whether it fired at all.
    pub fired: bool,
    /// Whether some of what it saw is missing.
    pub partial: bool,
}

pub struct Observed<'a> {
    pub header: &'a Header,
    pub operands: &'a [Operand],
    pub sightings: &'a Sightings,
    pub witness: Witness,
    pub guesser: Guesser<'a>,
}

/// The operation did nothing, or nothing that is recorded.
pub struct Ignored;

fn unseen(name: Name, kind: FileType) -> File {
    File { name, kind, inode: None, unlinked: false }
}

/// An operand of an operation on names has its name, whatever became of its dentry.
fn named(file: &File) -> File {
    File { unlinked: false, ..file.clone() }
}

impl Observed<'_> {
    /// `None` when the files cannot be named.
    pub fn operation(&self) -> Option<Result<Operation, Ignored>> {
        let flags = self.header.flags;
        Some(Ok(match self.header.op {
            op::UNLINK if flags & flag::AT_REMOVEDIR != 0 => {
                Operation::Rmdir { file: File { kind: FileType::Dir, ..self.victim()? } }
            }
            op::UNLINK => Operation::Unlink { file: self.victim()? },
            op::MKDIR => Operation::Mkdir { file: unseen(self.entry(0)?, FileType::Dir) },
            op::BIND if self.is(state::OPEN_FILE) => {
                let file = self.operands.first()?.base.clone()?;
                // If the name is gone already, its removal may have been reported first.
                let name = Name { certain: !file.unlinked, ..file.name };
                Operation::Mknod { file: unseen(name, FileType::Other) }
            }
            op::BIND => Operation::Mknod { file: unseen(self.entry(0)?, FileType::Other) },
            op::MKNOD => {
                let kind = if flags & libc::S_IFMT == 0 { FileType::File } else { kind_of(flags) };
                Operation::Mknod { file: unseen(self.entry(0)?, kind) }
            }
            op::SYMLINK => Operation::Symlink {
                file: unseen(self.entry(0)?, FileType::Symlink),
                target: crate::redact::bytes(&self.operands.get(1)?.text).into_owned().into(),
            },
            op::LINK => self.link()?,
            op::RENAME => self.rename()?,
            op::OPEN => self.open()?,
            op::WRITE | op::MAP => {
                Operation::Write { file: self.subject()?, mapped: self.header.op == op::MAP }
            }
            op::TRUNCATE => Operation::Truncate { file: self.subject()? },
            op::CHMOD => Operation::Chmod { file: self.subject()? },
            op::CHOWN => Operation::Chown { file: self.subject()? },
            op::XATTR | op::ATTRIBUTES => Operation::Xattr { file: self.subject()? },
            op::UTIME => match self.subject()? {
                // Both times were to be left as they are.
                file if !self.is(state::OPEN_FILE) && self.did_nothing(&file.name) => {
                    return Some(Err(Ignored));
                }
                file => Operation::Utime { file },
            },
            op::CHDIR => Operation::Chdir { to: self.guesser.name(self.operands.first()?, true)? },
            _ => return None,
        }))
    }

    fn is(&self, state: u32) -> bool {
        self.header.state & state != 0
    }

    fn succeeded(&self) -> bool {
        self.header.result >= 0
    }

    fn is_whole(&self) -> bool {
        !self.sightings.partial && !self.is(state::DROPPED)
    }

    /// The operand as the fentry witness saw it, or as FUSE sent it. That may have been on behalf of
    /// a filesystem above it, which spells names in its own way.
    fn role(&self, index: usize) -> Option<&File> {
        let file = self
            .sightings
            .files
            .get(index)
            .filter(|_| self.sightings.roles && !self.sightings.partial)?;
        let last = || crate::paths::split(&file.name.path).map(|(_, last)| last);
        (self.witness == Witness::Fentry || last() == self.last(index)).then_some(file)
    }

    fn stamped(&self) -> Stamped<'_> {
        let usable = self.succeeded() && self.is_whole() && !self.sightings.roles;
        Stamped(if usable { &self.sightings.files } else { &[] })
    }

    fn last(&self, index: usize) -> Option<&[u8]> {
        self.operands.get(index)?.last()
    }

    /// Whether a real operation on this name could not have passed the witness unseen.
    fn is_watched(&self, name: &Name) -> bool {
        let stamps = self.guesser.filesystems.stamps_exactly(name.filesystem);
        self.witness == Witness::Fentry || (self.witness == Witness::Ctime && stamps)
    }

    /// Whether the kernel reported success and touched no inode.
    fn did_nothing(&self, name: &Name) -> bool {
        let silent = !self.sightings.fired && self.is_whole() && !self.is(state::FILTERED);
        self.witness == Witness::Ctime && self.succeeded() && silent && self.is_watched(name)
    }

    /// An operand's name by its string alone.
    fn guess(&self, index: usize, follow: bool) -> Option<Name> {
        let mut name = self.guesser.name(self.operands.get(index)?, follow)?;
        if self.succeeded() {
            let unwitnessed = self.witness != Witness::None
                && (self.is_watched(&name) || self.is(state::FILTERED));
            name.certain &= !unwitnessed && !self.is(state::SHARED);
        }
        Some(name)
    }

    fn victim(&self) -> Option<File> {
        if let Some(file) = self.role(0).or_else(|| self.stamped().victim(self.last(0))) {
            return Some(named(file));
        }
        // overlayfs does not stamp a file that is only in a lower layer.
        if let Some(name) = self
            .last(0)
            .and_then(|last| self.stamped().entry(last))
            .filter(|_| self.sightings.depth > 0)
        {
            return Some(unseen(
                Name { certain: !self.is(state::SHARED), ..name },
                FileType::Unknown,
            ));
        }
        let mut name = self.guess(0, false)?;
        name.certain &=
            !(self.succeeded() && self.is(state::FILTERED) && self.guesser.exists(&name));
        Some(unseen(name, FileType::Unknown))
    }

    /// The name that an operand asks to be made.
    fn entry(&self, index: usize) -> Option<Name> {
        let seen = self.role(index).map(|file| file.name.clone());
        seen.or_else(|| self.stamped().entry(self.last(index)?))
            .or_else(|| self.guess(index, false))
    }

    /// The existing file that the first operand leads to.
    fn existing(&self, follow: bool, wanted: impl Fn(&File) -> bool) -> Option<File> {
        let operand = self.operands.first()?;
        if let Some(file) = self.role(0).filter(|_| !self.is(state::OPEN_FILE)) {
            return Some(file.clone());
        }
        if operand.text.is_empty() {
            let mut file = operand.base.clone()?;
            let expected = self.header.op <= op::LAST_WITNESSED
                && self.is(state::FILTERED)
                && self.is_watched(&file.name);
            file.name.certain &= !(expected && self.succeeded() && !self.sightings.fired);
            return Some(file);
        }
        let names = self.stamped().subject(wanted);
        // Any of them is the right file. The one that the program used reads best.
        let guess = names
            .iter()
            .any(|file| file.name != names[0].name)
            .then(|| self.guess(0, follow))
            .flatten();
        let rank = |file: &&File| {
            (file.unlinked, guess.as_ref().is_none_or(|guess| guess.path != file.name.path))
        };
        match names.into_iter().min_by_key(rank) {
            Some(file) => Some(file.clone()),
            None => Some(unseen(self.guess(0, follow)?, FileType::Unknown)),
        }
    }

    fn subject(&self) -> Option<File> {
        self.existing(self.header.flags & flag::AT_SYMLINK_NOFOLLOW == 0, |_| true)
    }

    fn open(&self) -> Option<Operation> {
        let flags = self.header.flags;
        let mut file = self.existing(true, |_| false)?;
        // A filter that fakes success makes an open seem to give descriptor 0.
        file.name.certain &=
            !(self.is(state::FILTERED) && self.header.result == 0 && flags & flag::O_ACCMODE != 0);
        let created =
            if self.succeeded() { self.is(state::CREATED) } else { flags & flag::O_CREAT != 0 };
        let truncated = flags & flag::O_TRUNC != 0 && !self.is(state::CREATED);
        let access = flags & flag::O_ACCMODE;
        Some(Operation::Open {
            file,
            read: access != flag::O_WRONLY,
            write: access != 0,
            created,
            truncated,
        })
    }

    fn link(&self) -> Option<Operation> {
        let mut from = self.existing(self.header.flags & flag::AT_SYMLINK_FOLLOW != 0, |file| {
            file.kind != FileType::Dir
        })?;
        let to = self.entry(1)?;
        if self.sightings.depth > 0 && from.inode.is_none() && to.certain {
            // overlayfs does not stamp the source, and the new name shows that the link was made.
            from.name = self
                .guesser
                .name(self.operands.first()?, self.header.flags & flag::AT_SYMLINK_FOLLOW != 0)?;
        }
        if let Some(inode) = &mut from.inode {
            inode.linked |= self.succeeded() && !from.unlinked;
        }
        Some(Operation::Link { from, to })
    }

    /// Narrows the readings of a rename down by the folders in its strings: first as they are spelled,
    /// then as the disk has them now.
    fn likeliest<'m>(&self, mut moves: Vec<Move<'m>>, exchange: bool) -> Vec<Move<'m>> {
        // An exchange is the same both ways round.
        moves.dedup_by(|a, b| exchange && a.to == b.source.name && a.source.name == b.to);
        for (by_disk, index) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
            let Some(operand) = self.operands.get(index).filter(|_| moves.len() > 1) else { break };
            let path = if by_disk {
                self.guess(index, false).map(|name| name.path)
            } else {
                operand.spelled()
            };
            let fits = |it: &Move| path.as_ref() == Some(&[&it.source.name, &it.to][index].path);
            if moves.iter().any(fits) {
                moves.retain(fits);
            }
        }
        moves
    }

    fn rename(&self) -> Option<Operation> {
        let exchange = self.header.flags & flag::RENAME_EXCHANGE != 0;
        let no_replace = self.header.flags & flag::RENAME_NOREPLACE != 0;
        let taken = |file| if exchange { Target::Exchanged(file) } else { Target::Replaced(file) };
        let rename =
            |from, to, target| Some(Operation::Rename { from, to, target: Box::new(target) });
        if let (Some(from), Some(to)) = (self.role(0), self.role(1)) {
            let target = match to.inode {
                None => Target::Free,
                same if same == from.inode => Target::Same,
                _ => taken(named(to)),
            };
            return rename(named(from), to.name.clone(), target);
        }
        // An exchange needs a file at both names, so only its kind can be unknown.
        let unseen_target = |to: &Name| match (exchange, no_replace) {
            (true, _) => Target::Exchanged(unseen(to.clone(), FileType::Unknown)),
            (_, true) => Target::Free,
            _ => Target::Unknown,
        };
        let lasts = self.last(0).zip(self.last(1));
        let moves = lasts.map(|(from, to)| self.stamped().moves(from, to, self.header.flags));
        let moves = self.likeliest(moves.unwrap_or_default(), exchange);
        if let [reading] = &moves[..] {
            let target = match reading.target {
                Some(file) => taken(named(file)),
                None if self.sightings.depth == 0 || self.sightings.free.contains(&reading.to) => {
                    Target::Free
                }
                None => unseen_target(&reading.to),
            };
            return rename(named(reading.source), reading.to.clone(), target);
        }
        let (mut from, mut to) = (self.guess(0, false)?, self.guess(1, false)?);
        let is_same =
            (from.filesystem, &from.path) == (to.filesystem, &to.path) || self.did_nothing(&from);
        if !self.succeeded() {
            return rename(unseen(from, FileType::Unknown), to, Target::Unknown);
        }
        // No file lies inside the one that it is renamed to or from, so a link on the way has changed.
        let holds =
            |a: &Name, b: &Name| matches!(crate::paths::within(&b.path, &a.path), Some([_, ..]));
        if !is_same && (from.filesystem != to.filesystem || holds(&from, &to) || holds(&to, &from))
        {
            return None;
        }
        // xfs stamps only the folders of an exchange.
        if exchange && [&from, &to].iter().all(|name| self.stamped().has_folder_of(name)) {
            (from.certain, to.certain) = (true, true);
        }
        // A rename onto another link of the same file does nothing, and only leaves the old name to show it.
        if !no_replace && !exchange && (from.certain || to.certain) && self.guesser.exists(&from) {
            (from.certain, to.certain) = (false, false);
        }
        let target = if is_same { Target::Same } else { unseen_target(&to) };
        rename(unseen(from, FileType::Unknown), to, target)
    }
}
