//! For tests: a model filesystem that reports what is done to it as the probe would.

mod commands;
mod files;
pub mod random;

use bstr::{BString, ByteSlice};

use super::{Ledger, Outline, Part, Placed, Receipt, Recording};
use crate::facts::*;
use crate::paths::{join, normalize, split, within};
pub use files::{Files, Node};

pub const PROJECT: &[u8] = b"/home/dev/shop";
const STARTED_AT: i64 = 1_700_000_000_123_456_789;
/// Each step takes longer than a file's clock may lag.
const STEP: Time = 100_000_000;

pub struct Scenario {
    pub header: Header,
    pub facts: Vec<Fact>,
    pub files: Files,
    /// As on overlayfs: inode numbers are given out again at once, with no generation.
    pub reuses_inodes: bool,
    pub status: Status,
    pub time: Time,
    processes: u32,
    /// The process at work, and above it its ancestors.
    running: Vec<ProcessId>,
}

pub fn path(text: &str) -> BString {
    normalize(PROJECT, text.as_bytes())
}

pub fn name(text: &str) -> Name {
    Name { filesystem: FilesystemId(0), path: path(text), certain: true }
}

impl Scenario {
    /// A recording that starts after `setup`.
    pub fn after(setup: &str) -> Scenario {
        let header = Header {
            id: "r1".into(),
            started_at: STARTED_AT,
            command: vec!["agent".into()],
            project: PROJECT.into(),
            cwd: PROJECT.into(),
            home: Some("/home/dev".into()),
            witness: Witness::Fentry,
            ..Header::default()
        };
        let (facts, files, running) = Default::default();
        let status = Status::Ended;
        let mut scenario = Scenario {
            header,
            facts,
            files,
            running,
            status,
            reuses_inodes: false,
            time: 0,
            processes: 0,
        };
        scenario.add(b"/", FileType::Dir);
        scenario.unrecorded("mkdir /home; mkdir /home/dev; mkdir .; mkdir /tmp").unrecorded(setup);
        scenario.mount(0, "ext4", "/", "/", View::Own);
        scenario.start(&["agent"], &[]);
        scenario
    }

    pub fn mount(
        &mut self,
        id: u32,
        kind: &str,
        root: &str,
        point: &str,
        view: View,
    ) -> &mut Scenario {
        let (filesystem, root, point) = (FilesystemId(id), root.into(), point.into());
        let about = Filesystem { id: filesystem, device: (0, id), kind: kind.into() };
        self.facts.extend([
            Fact::Filesystem(about),
            Fact::Mount(Mount { filesystem, root, point, view }),
        ]);
        self
    }

    pub fn start(&mut self, argv: &[&str], labels: &[(&str, &str)]) -> &mut Scenario {
        let origin =
            self.running.last().map_or(Origin::Launched, |&parent| Origin::Forked { parent });
        self.running.push(ProcessId(self.processes));
        self.processes += 1;
        let pid = 100 + self.processes;
        self.emit(Operation::Start(Start { origin, pid, inner_pid: pid }));
        let label = |(name, value): &(&str, &str)| (format!("TURNTRACE_{name}"), value.to_string());
        self.emit(Operation::Exec(Box::new(Exec {
            program: normalize(b"/bin", argv[0].as_bytes()),
            argv: argv.iter().map(|&word| word.into()).collect(),
            cwd: Some(name(".")),
            uid: 1000,
            host: "box".into(),
            variables: Default::default(),
            labels: labels.iter().map(label).collect(),
            ..Exec::default()
        })))
    }

    pub fn exit(&mut self, code: u8) -> &mut Scenario {
        self.emit(Operation::Exit(ExitStatus::Code(code))).running.pop();
        self
    }

    /// Starts a call's shell, which the steps that follow are those of.
    pub fn begin(&mut self, turn: &str, call: &str, command: &str) -> &mut Scenario {
        self.start(&["sh", "-c", command], &[("TURN", turn), ("CALL", call)])
    }

    pub fn call(&mut self, turn: &str, call: &str, script: &str) -> &mut Scenario {
        self.begin(turn, call, script).run(script).exit(0)
    }

    pub fn mark(&mut self, statement: mark::Statement) {
        let mark = Mark { time: self.time, sender: Some(ProcessId(0)), process: None, statement };
        self.facts.push(Fact::Mark(Box::new(mark)));
    }

    pub fn emit(&mut self, operation: Operation) -> &mut Scenario {
        self.time += STEP;
        self.report(operation, None)
    }

    pub fn report(&mut self, operation: Operation, errno: Option<Errno>) -> &mut Scenario {
        let process = self.running.last().copied().unwrap_or(ProcessId(0));
        self.facts.push(Fact::Event(Event { time: self.time, process, operation, errno }));
        self
    }

    /// Takes steps such as `mv a b`, with a `;` between them. One that starts with `!` is denied.
    pub fn run(&mut self, script: &str) -> &mut Scenario {
        for step in script.split(';').map(str::trim).filter(|step| !step.is_empty()) {
            self.time += STEP;
            let words: Vec<_> = step.trim_start_matches('!').split(' ').collect();
            let before = self.files.clone();
            let (operation, errno) = self.step(words[0], words[1], words.get(2).unwrap_or(&""));
            let errno = if step.starts_with('!') { Some(Errno::EACCES) } else { errno };
            if errno.is_some() {
                self.files = before;
            }
            self.report(operation, errno);
        }
        self
    }

    /// Steps by a program outside the recorded tree.
    pub fn unrecorded(&mut self, script: &str) -> &mut Scenario {
        let kept = self.facts.len();
        self.run(script).facts.truncate(kept);
        self
    }

    /// Steps whose events the ring had no room for.
    pub fn lose(&mut self, script: &str) -> &mut Scenario {
        let (from, process) = (self.time + STEP, self.running.last().copied());
        let (to, count) = (self.unrecorded(script).time, script.split(';').count() as u64);
        self.facts.push(Fact::Loss(Loss { from, to, count, process, cause: LossCause::RingFull }));
        self
    }

    /// The file as a descriptor shows it.
    pub fn file(&self, text: &str) -> File {
        let index = self.files.paths.get(&path(text)).copied();
        let inode = index.map(|index| Inode {
            number: self.files.nodes[index].number,
            generation: if self.reuses_inodes { 0 } else { index as u32 },
            volume: 0,
            linked: self.files.paths.values().filter(|&&other| other == index).count() > 1,
        });
        let kind = index.map_or(FileType::Unknown, |index| self.files.nodes[index].kind);
        File { name: name(text), kind, inode, unlinked: false }
    }

    /// The file as a syscall that takes its name shows it.
    fn named(&self, text: &str) -> File {
        match self.header.witness {
            Witness::None => File { kind: FileType::Unknown, inode: None, ..self.file(text) },
            _ => self.file(text),
        }
    }

    fn step(&mut self, verb: &str, a: &str, b: &str) -> (Operation, Option<Errno>) {
        use FileType::{Dir, File as Regular};
        let (first, second, file) = (path(a), path(b), self.named(a));
        let (kind, other) = (self.files.kind(&first), self.files.kind(&second));
        let unless = |possible: bool, errno| (!possible).then_some(errno);
        let absent = unless(kind.is_some(), Errno::ENOENT);
        let regular = absent.or(unless(kind != Some(Dir), Errno::EISDIR));
        let open = |file, read, created, truncated| Operation::Open {
            file,
            read,
            write: !read,
            created,
            truncated,
        };
        match verb {
            "put" if kind.is_none() => {
                let errno = self.files.vacancy(&first);
                self.add(&first, Regular);
                (open(self.file(a), false, true, false), errno)
            }
            "put" | "write" | "map" => {
                self.touch(&first, |node| &mut node.written);
                let file = self.file(a);
                let write = Operation::Write { file: file.clone(), mapped: verb == "map" };
                (if verb == "put" { open(file, false, false, true) } else { write }, regular)
            }
            "open" | "read" => (open(self.file(a), verb == "read", false, false), regular),
            "chmod" => {
                self.touch(&first, |node| &mut node.mode);
                (Operation::Chmod { file }, absent)
            }
            "mkdir" => {
                let errno = self.files.vacancy(&first);
                self.add(&first, Dir);
                (Operation::Mkdir { file }, errno)
            }
            "rm" => {
                self.remove(&first);
                (Operation::Unlink { file }, regular)
            }
            "rmdir" => {
                let errno = absent.or(unless(kind == Some(Dir), Errno::ENOTDIR));
                let errno = errno.or(unless(self.remove(&first).len() == 1, Errno::ENOTEMPTY));
                (Operation::Rmdir { file }, errno)
            }
            "ln" => {
                let errno = regular.or(self.files.vacancy(&second));
                let node = self.files.paths.get(&first).map(|&index| (BString::default(), index));
                self.insert(&second, node.into_iter().collect());
                (Operation::Link { from: file, to: name(b) }, errno)
            }
            "mv" | "swap" => {
                let same =
                    kind.is_some() && self.files.paths.get(&first) == self.files.paths.get(&second);
                let target = Box::new(match other {
                    _ if same => Target::Same,
                    _ if verb == "swap" => Target::Exchanged(self.named(b)),
                    _ if self.header.witness == Witness::None => Target::Unknown,
                    Some(_) => Target::Replaced(self.file(b)),
                    None => Target::Free,
                });
                let nested = within(&first, &second).or(within(&second, &first)).is_some();
                let mut errno = absent.or(unless(same || !nested, Errno::EINVAL));
                errno = errno.or(match other {
                    None if verb == "swap" => Some(Errno::ENOENT),
                    None => self.files.vacancy(&second),
                    Some(other) => unless(verb == "swap" || kind == Some(other), Errno::EISDIR),
                });
                if !same {
                    let (moved, replaced) = (self.remove(&first), self.remove(&second));
                    errno =
                        errno.or(unless(verb == "swap" || replaced.len() < 2, Errno::ENOTEMPTY));
                    self.insert(&second, moved);
                    if verb == "swap" {
                        self.insert(&first, replaced);
                    }
                }
                (Operation::Rename { from: file, to: name(b), target }, errno)
            }
            _ => panic!("no step is called {verb}"),
        }
    }

    fn add(&mut self, path: &[u8], kind: FileType) {
        let Files { paths, nodes } = &mut self.files;
        let is_free = |number: &u64| paths.values().all(|&index| nodes[index].number != *number);
        let number = (1..).find(is_free).unwrap();
        nodes.push(Node { kind, number, written: self.time, changed: self.time, mode: 0 });
        self.insert(path, vec![(BString::default(), self.files.nodes.len() - 1)]);
    }

    fn insert(&mut self, path: &[u8], tree: Vec<(BString, usize)>) {
        self.files.paths.extend(tree.into_iter().map(|(rest, index)| (join(path, &rest), index)));
        self.touch_entry(path);
    }

    /// Takes out a file, or a folder with all in it.
    fn remove(&mut self, path: &[u8]) -> Vec<(BString, usize)> {
        self.touch_entry(path);
        let gone = self.files.paths.extract_if(.., |it, _| within(it, path).is_some());
        gone.map(|(it, index)| (within(&it, path).unwrap().into(), index)).collect()
    }

    fn touch_entry(&mut self, path: &[u8]) {
        self.touch(path, |node| &mut node.changed);
        if let Some((folder, _)) = split(path) {
            self.touch(folder, |node| &mut node.written);
        }
    }

    fn touch(&mut self, path: &[u8], field: fn(&mut Node) -> &mut Time) {
        if let Some(&index) = self.files.paths.get(path.as_bstr()) {
            let node = &mut self.files.nodes[index];
            (*field(node), node.changed) = (self.time, self.time);
        }
    }

    fn numbered(&self) -> impl Iterator<Item = (Seq, Fact)> {
        (1..).zip(self.facts.iter().cloned())
    }

    pub fn recording(&self) -> Recording {
        let mut outline = Outline::new(&self.header, crate::agents::habits);
        self.numbered()
            .filter(|(_, it)| !it.is_file_event())
            .for_each(|(seq, it)| outline.push(seq, it));
        if self.status == Status::Ended {
            let (seq, time, process) =
                (self.facts.len() as Seq + 1, self.time + STEP, ProcessId(0));
            let (status, survivors) = (ExitStatus::Code(0), self.running[1..].to_vec());
            outline.push(
                seq,
                Fact::Event(Event {
                    time,
                    process,
                    operation: Operation::Exit(status),
                    errno: None,
                }),
            );
            outline.push(
                seq + 1,
                Fact::End(End { time, status: Some(status), early: false, survivors }),
            );
        }
        let mut recording = outline.finish(self.status);
        self.numbered().for_each(|(seq, fact)| recording.scripts.settle(seq, &fact));
        recording
    }

    pub fn file_events(&self, recording: &Recording) -> Vec<Placed> {
        let mut placer = recording.placer();
        let place = |(seq, fact)| match fact {
            Fact::Event(event) if event.operation.is_on_file() => Some(placer.place(seq, event)),
            _ => None,
        };
        self.numbered().filter_map(place).collect()
    }

    pub fn receipt(&self, recording: &Recording, parts: Vec<Part>) -> Receipt {
        let mut ledger = Ledger::new(recording, parts);
        self.file_events(recording).iter().for_each(|placed| ledger.push(placed));
        ledger.finish()
    }
}
