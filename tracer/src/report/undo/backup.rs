//! The recording of an undo. It is on the disk, whole, before the first file is touched.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result};
use bstr::BString;
use bytes::Bytes;
use foldhash::HashMap;

use crate::contents::patch::Entry;
use crate::contents::restore::{Plan, Restore};
use crate::error::hinted;
use crate::facts::version::{Held, State, Step, Version};
use crate::facts::{
    self, End, Event, Exec, ExitStatus, Fact, FileType, Filesystem, FilesystemId, Header, Mount,
    MountEntry, Name, Operation, Origin, ProcessId, Seq, Start, Subject, View, WorkTree,
};
use crate::host::disk::current_folder;
use crate::host::mountinfo;
use crate::journal::store::Store;
use crate::journal::{EXTENSION, Packed, Writer};

/// A folder of the store, in which the recording is until it is whole.
const DRAFTS: &str = ".undo";

/// Gives the new recording's ID.
pub fn store(
    store: &Store,
    undone: &Header,
    project: &BString,
    roots: &BTreeSet<&BString>,
    plan: &Plan,
) -> Result<String> {
    let folder =
        store.writable().context("there is no home folder to keep what undo overwrites")?;
    let header = header(undone, project)?;
    let write = || -> Result<()> {
        let mut private = DirBuilder::new();
        private.recursive(true).mode(0o700).create(&folder)?;
        let (lock, drafts) = (File::open(&folder)?, folder.join(DRAFTS));
        // Some network filesystems cannot lock a folder.
        let _ = lock.lock();
        private.create(&drafts)?;
        let name = format!("{}.{EXTENSION}", header.id);
        let outcome = record(&drafts.join(&name), &header, roots, plan).and_then(|()| {
            // A log that could not be folded in holds a part of the recording.
            let is_whole = fs::metadata(drafts.join(format!("{name}-wal"))).is_err();
            anyhow::ensure!(is_whole, "it could not be finished; the disk may be full");
            File::open(drafts.join(&name))?.sync_all()?;
            fs::rename(drafts.join(&name), folder.join(&name))?;
            Ok(lock.sync_all()?)
        });
        let _ = fs::remove_dir_all(drafts);
        outcome
    };
    write().map_err(|error| {
        hinted(
            format!("cannot store in {} what undo would overwrite: {error:#}", folder.display()),
            "Nothing was changed. Make room there, or give the recording's file with --recording and another folder with --store.",
        )
    })?;
    Ok(header.id)
}

/// Removes the draft of a run that was killed.
pub fn sweep(store: &Store) {
    if let Some(folder) = store.writable()
        && let Ok(lock) = File::open(&folder)
        && lock.try_lock().is_ok()
    {
        let _ = fs::remove_dir_all(folder.join(DRAFTS));
    }
}

fn header(undone: &Header, project: &BString) -> Result<Header> {
    let system = rustix::system::uname();
    let arguments: Vec<_> = std::env::args_os().skip(1).map(OsStringExt::into_vec).collect();
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    Ok(Header {
        id: format!("{:012x}", fastrand::u64(..1 << 48)),
        started_at: jiff::Timestamp::now().as_nanosecond() as i64,
        subject: Subject::Undo { of: undone.id.clone() },
        command: ["turntrace".into()].into_iter().chain(crate::redact::argv(&arguments)).collect(),
        cwd: current_folder().unwrap_or_else(|_| project.clone()),
        project: project.clone(),
        home: std::env::home_dir().map(|it| it.into_os_string().into_vec().into()),
        witness: undone.witness,
        uid: rustix::process::getuid().as_raw(),
        host: system.nodename().to_string_lossy().into(),
        boot_id: boot.trim().into(),
        kernel: system.release().to_string_lossy().into(),
        version: env!("CARGO_PKG_VERSION").into(),
        compared: true,
        contents: true,
        ..Header::default()
    })
}

fn record(path: &Path, header: &Header, roots: &BTreeSet<&BString>, plan: &Plan) -> Result<()> {
    let mut out = Scribe {
        writer: Writer::create(path, 0o600, header)?,
        mounts: mountinfo::own()?,
        filesystems: HashMap::default(),
        versions: HashMap::default(),
    };
    let (pid, cwd) = (std::process::id(), out.name(&header.cwd).ok());
    out.event(Operation::Start(Start { origin: Origin::Launched, pid, inner_pid: pid }));
    out.event(Operation::Exec(Box::new(Exec {
        program: std::env::current_exe().unwrap_or_default().into_os_string().into_vec().into(),
        argv: header.command.clone(),
        argv_cut: false,
        executable: None,
        script_at: None,
        cwd,
        uid: header.uid,
        host: header.host.as_str().into(),
        variables: Default::default(),
        labels: Vec::new(),
    })));
    for &root in roots.iter().filter(|root| ***root != header.project) {
        let tree = WorkTree { root: root.clone(), made_by: None, removed_by: None };
        out.writer.append(&Fact::WorkTree(tree));
    }
    // A folder goes after its files and comes before them, so a change of type has its events apart.
    let mut removals = HashMap::default();
    for (path, it) in plan.restores.iter().rev().filter(|(_, it)| is_replaced(it)) {
        let file = out.file(path, &it.now)?;
        let is_folder = it.now.is_folder();
        let seq = out.event(if is_folder {
            Operation::Rmdir { file }
        } else {
            Operation::Unlink { file }
        });
        removals.insert(path, seq);
    }
    for (path, it) in &plan.restores {
        let made = making(it, out.file(path, &it.wanted)?).map(|operation| out.event(operation));
        let events = removals.remove(path).into_iter().chain(made).collect();
        let (name, before, after) = (out.name(path)?, out.keep(&it.now)?, out.keep(&it.wanted)?);
        out.writer.append(&Fact::Step(Box::new(Step { time: 0, name, events, before, after })));
        if out.writer.is_due() {
            out.writer.flush()?;
        }
    }
    let status = ExitStatus::Code(0);
    out.event(Operation::Exit(status));
    out.writer.append(&Fact::End(End { status: Some(status), ..End::default() }));
    out.writer.finish().map(drop)
}

fn is_replaced(it: &Restore) -> bool {
    !it.now.is_absent() && (!it.now.is_same_type(&it.wanted) || it.now.mode().is_none())
}

fn making(it: &Restore, file: facts::File) -> Option<Operation> {
    let is_there = !it.now.is_absent() && !is_replaced(it);
    Some(match &it.wanted {
        Entry::Absent => return None,
        _ if is_there && it.now.bytes() == it.wanted.bytes() => Operation::Chmod { file },
        Entry::Folder { .. } => Operation::Mkdir { file },
        Entry::Link { target } => Operation::Symlink { file, target: target[..].into() },
        Entry::File { .. } => Operation::Open {
            file,
            read: false,
            write: true,
            created: !is_there,
            truncated: is_there,
        },
    })
}

fn kind(entry: &Entry) -> FileType {
    match entry {
        Entry::Absent => FileType::Unknown,
        Entry::Folder { .. } => FileType::Dir,
        Entry::File { .. } => FileType::File,
        Entry::Link { .. } => FileType::Symlink,
    }
}

/// Writes the facts that a collector would have.
struct Scribe {
    writer: Writer,
    mounts: Vec<MountEntry>,
    filesystems: HashMap<u32, FilesystemId>,
    versions: HashMap<Bytes, Version>,
}

impl Scribe {
    fn event(&mut self, operation: Operation) -> Seq {
        let seq = self.writer.next_seq();
        let event = Event { time: 0, process: ProcessId(0), operation, errno: None };
        self.writer.append(&Fact::Event(event));
        seq
    }

    /// Each mount counts as a filesystem, so that a name leads back to the very path that was written.
    fn name(&mut self, path: &BString) -> Result<Name> {
        let (mount, path) =
            mountinfo::locate(&self.mounts, path).context("no mount holds the project")?;
        let next = FilesystemId(self.filesystems.len() as u32);
        let filesystem = *self.filesystems.entry(mount.id).or_insert_with(|| {
            let MountEntry { device, root, point, kind, .. } = mount.clone();
            self.writer.append(&Fact::Filesystem(Filesystem { id: next, device, kind }));
            self.writer.append(&Fact::Mount(Mount {
                filesystem: next,
                root,
                point,
                view: View::Own,
            }));
            next
        });
        Ok(Name { filesystem, path, certain: true })
    }

    fn file(&mut self, path: &BString, entry: &Entry) -> Result<facts::File> {
        Ok(facts::File { name: self.name(path)?, kind: kind(entry), inode: None, unlinked: false })
    }

    fn keep(&mut self, entry: &Entry) -> Result<State> {
        if entry.is_absent() {
            return Ok(State::Absent);
        }
        let next = Version(self.versions.len() as u32);
        let version = entry.bytes().map(|it| *self.versions.entry(it.clone()).or_insert(next));
        let bytes = entry.bytes().map_or(&[][..], |it| it);
        if version == Some(next) {
            self.writer.keep(Packed::new(next, bytes)?)?;
        }
        let (mode, size) = (entry.mode().unwrap_or(0o777) as u16, bytes.len() as u64);
        Ok(State::Present(Held {
            kind: kind(entry),
            mode,
            size,
            version,
            in_git: false,
            unsaved: false,
        }))
    }
}
