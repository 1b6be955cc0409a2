//! From the records of one tree to its facts. The disk is reached only through [`LiveSystem`].

pub mod arrival;
mod files;
mod filesystems;
mod guess;
mod image;
pub mod network;
mod operations;
mod order;
mod pending;
mod processes;
mod program;
mod roles;
mod system;
#[cfg(test)]
mod tests;
mod wire;

use std::sync::Arc;

use bstr::ByteSlice;
use foldhash::HashMap;
use turntrace_ebpf::record::{
    Header, Image, Signalled, Started, flag, kind, op, origin, place, state,
};

use self::files::Files;
use self::filesystems::Filesystems;
use self::image::Strings;
use self::network::Network;
use self::order::Order;
pub use self::processes::Processes;
use self::program::Program;
pub use self::system::LiveSystem;
use self::wire::Parts;
use super::losses::RawLoss;
use super::units::Slot;
use crate::facts::MountEntry;
use crate::facts::command::basename;
use crate::facts::network::Signal;
use crate::facts::{
    Exec, ExitStatus, Fact, Loss, LossCause, Operation, Origin, ProcessId, Start, Time, Witness,
};

/// How long an operation may hold back the events behind it, and how many.
const WAIT: Time = 400_000_000;
const BACKLOG: usize = 1 << 16;
/// How long it may if one of them is on the same name. Freeing a very large file takes seconds.
const LONG_WAIT: Time = 30_000_000_000;

pub struct Decoder {
    /// The probe's clock at the recording's time 0.
    epoch: u64,
    files: Files,
    network: Network,
    processes: Processes,
    order: Order,
    /// By process: the execs of which only a part has arrived.
    strings: HashMap<u64, Strings>,
    programs: HashMap<u64, Program>,
    latest: Time,
}

/// The slot that a record belongs to.
pub fn slot_of(record: &[u8]) -> Option<Slot> {
    Parts::of(record).take::<Header>().map(|header| header.slot)
}

impl Decoder {
    /// Without `own_view`, that of the first process is taken. `host` is for a container's volumes.
    pub fn new(
        epoch: u64,
        witness: Witness,
        own_view: Option<u64>,
        system: Box<dyn LiveSystem + Send>,
        host: &[MountEntry],
    ) -> Decoder {
        let filesystems = Filesystems::new(own_view, system.mounts(), host);
        let files = Files::new(witness, system, filesystems);
        let (network, processes, order, strings, programs) = Default::default();
        Decoder { epoch, files, network, processes, order, strings, programs, latest: 0 }
    }

    /// Carries on in a container that was restarted, which has the `same_layer`, or made anew.
    /// The next process to start gives the own view.
    pub fn move_to(
        &mut self,
        system: Box<dyn LiveSystem + Send>,
        host: &[MountEntry],
        same_layer: bool,
    ) {
        self.files.filesystems.move_to(system.mounts(), host, same_layer);
        self.files.system = system;
    }

    pub fn processes(&self) -> &Processes {
        &self.processes
    }

    /// The recording's time at this reading of the probe's clock.
    pub fn time(&self, clock: u64) -> Time {
        clock.saturating_sub(self.epoch)
    }

    pub fn record(&mut self, record: &[u8]) {
        let mut parts = Parts::of(record);
        let Some(mut header) = parts.take::<Header>() else {
            return self.order.lose(None, self.latest, LossCause::Undecoded);
        };
        let time = self.time(header.time);
        header.time = time;
        self.latest = self.latest.max(time);
        // These can change whose a connection is, and who holds a listener.
        if matches!(header.kind, kind::START | kind::EXEC | kind::EXIT) {
            self.store_network();
            self.network.forget(self.processes.id(header.process));
        }
        let understood = match header.kind {
            kind::START => self.start(&header, parts),
            kind::STRINGS => {
                self.strings
                    .entry(header.process)
                    .or_default()
                    .add(header.flags as usize, parts.rest());
                Some(())
            }
            kind::EXEC => self.exec(&header, parts),
            kind::EXIT => {
                self.exit(&header);
                Some(())
            }
            kind::SETTLED => {
                self.network.settle(&header);
                Some(())
            }
            kind::SOCKET => self.socket(&header, parts),
            kind::SIGNAL => self.signal(&header, Some(parts)),
            kind::DONE if header.op == op::KILL => self.signal(&header, None),
            _ => self.operation(&header, parts),
        };
        if understood.is_none() {
            self.order.lose(None, time, LossCause::Undecoded);
        }
    }

    pub fn loss(&mut self, loss: RawLoss) {
        let process = loss.process.and_then(|key| self.processes.id(key));
        let (from, to) = (self.time(loss.from), self.time(loss.to));
        self.order.push(Fact::Loss(Loss {
            from,
            to,
            count: loss.count,
            process,
            cause: loss.cause,
        }));
    }

    /// The recording ends.
    pub fn finish(&mut self, time: Time) {
        self.files.finish(&mut self.order, time);
    }

    /// Hands out the facts that are ready at `now`.
    pub fn release(&mut self, now: Time, take: impl FnMut(Fact)) {
        if self.order.waiting() > BACKLOG {
            return self.release_all(take);
        }
        if self.network.has_waited(now.saturating_sub(WAIT)) {
            self.store_network();
        }
        self.files.give_way(&mut self.order, now.saturating_sub(WAIT));
        self.hand_out(now.saturating_sub(LONG_WAIT), take);
    }

    /// Whether facts wait behind an operation that is still under way.
    pub fn is_holding_back(&self) -> bool {
        self.order.waiting() > 0
    }

    /// Hands out every fact. The operations that are under way keep their places behind them.
    pub fn release_all(&mut self, take: impl FnMut(Fact)) {
        self.store_network();
        self.network.pass_mark();
        self.files.give_way(&mut self.order, Time::MAX);
        self.files.conclude_unlinks(&mut self.order);
        // One that was concluded no longer stands in the way of those before it.
        self.files.give_way(&mut self.order, Time::MAX);
        self.hand_out(Time::MAX, take);
    }

    fn store_network(&mut self) {
        self.network.facts(&*self.files.system).for_each(|fact| self.order.push(fact));
    }

    fn socket(&mut self, header: &Header, mut parts: Parts) -> Option<()> {
        let (socket, process) = (parts.take()?, self.process(header, header.execs));
        let folder = self.processes.alive_mut(header.process).and_then(|it| it.folder.as_deref());
        let system = &*self.files.system;
        if !self.network.take(header, process, &socket, parts.rest(), folder, system) {
            self.order.lose(Some(process), header.time, LossCause::Undecoded);
        }
        Some(())
    }

    /// Without `parts` it was refused, and the probe knows only the PID that the sender gave.
    fn signal(&mut self, header: &Header, parts: Option<Parts>) -> Option<()> {
        let process = self.process(header, header.execs);
        let (pid, target, name) = match parts {
            Some(mut parts) => {
                let Signalled { process, pid, name } = parts.take()?;
                (pid as u32, self.processes.id(process), bytemuck::bytes_of(&name).to_vec())
            }
            None => {
                let given = (header.token as i32).max(0) as u32;
                let sender = self.processes.alive_mut(header.process).cloned()?;
                let target = self.processes.by_pid_for(Some(&sender), given);
                let pid = target.map(|it| it.pid);
                let pid = pid.unwrap_or(if sender.pid == sender.inner_pid { given } else { 0 });
                let [_, arguments, _] = self.files.system.image(pid);
                (pid, target.map(|it| it.id), arguments)
            }
        };
        let name = name.split_str("\0").next().map(basename).filter(|it| !it.is_empty());
        let signal = Signal {
            number: header.flags as u8,
            pid: (pid != 0).then_some(pid),
            program: name
                .map(|it| crate::redact::bytes(&it[..it.len().min(15)]).into_owned().into()),
            target: target.map(|it| it.0),
            count: 0,
        };
        self.network.signal(header, process, signal);
        Some(())
    }

    fn hand_out(&mut self, stale: Time, mut take: impl FnMut(Fact)) {
        self.files.filesystems.facts.drain(..).for_each(&mut take);
        self.order.release(stale, take);
    }

    /// The process behind a record that should have made `execs` execs. Says so if we missed its
    /// fork or an exec, so that what follows is not put under the wrong call.
    fn process(&mut self, header: &Header, execs: u16) -> ProcessId {
        if let Some(process) = self.processes.alive_mut(header.process) {
            let (id, known) = (process.id, std::mem::replace(&mut process.execs, header.execs));
            if known != execs {
                self.order.event(header.time, id, Operation::UnseenExec);
            }
            return id;
        }
        self.processes.ended(header.process).unwrap_or_else(|| {
            let id = self.processes.start(header.process, header.execs, [0; 3]);
            self.order.event(
                header.time,
                id,
                Operation::Start(Start { origin: Origin::Unknown, pid: 0, inner_pid: 0 }),
            );
            id
        })
    }

    fn start(&mut self, header: &Header, mut parts: Parts) -> Option<()> {
        let Started { parent, pid, inner_pid, pid_namespace, origin } = parts.take()?;
        self.files.filesystems.own_view.get_or_insert(header.view);
        // Each thread of a process whose leader has gone is adopted by itself.
        if self.processes.id(header.process).is_some() {
            return Some(());
        }
        let origin = match (origin, self.processes.id(parent)) {
            (origin::FORKED, Some(parent)) => Origin::Forked { parent },
            (origin::LAUNCHED, _) => Origin::Launched,
            (origin::FOUND, parent) => Origin::Found { parent },
            (origin::ENTERED, _) => Origin::Entered,
            _ => Origin::Unknown,
        };
        // A child inherits its parent's call, so the parent's program must be the one that we know.
        if let Origin::Forked { .. } = origin {
            self.process(&Header { process: parent, ..*header }, header.execs);
        }
        let id =
            self.processes.start(header.process, header.execs, [pid, inner_pid, pid_namespace]);
        let folder = self.processes.alive_mut(parent).and_then(|it| it.folder.clone());
        self.processes.move_to(header.process, folder);
        self.order.event(header.time, id, Operation::Start(Start { origin, pid, inner_pid }));
        Some(())
    }

    fn operation(&mut self, header: &Header, parts: Parts) -> Option<()> {
        let process = self.process(header, header.execs);
        if header.op == op::OUTPUT_CLOSED {
            let program = self.programs.entry(header.process).or_default();
            if !std::mem::replace(&mut program.output_closed, true) {
                tracing::trace!("process {} found its output closed", process.0);
                self.order.event(header.time, process, Operation::OutputClosed);
            }
            return Some(());
        }
        let is_read = header.op == op::OPEN && header.flags & flag::O_ACCMODE == 0;
        if (header.op == op::LOOKUP || is_read && header.result == -libc::ENOENT)
            && let Some(program) = self.programs.get_mut(&header.process)
            && let Some(path) = parts.clone().place().and_then(|place| place.spelled())
        {
            program.miss(&path, header.time);
        }
        if (header.op, header.result) == (op::CHDIR, 0) {
            let folder = parts.clone().place().and_then(|place| place.visible());
            self.processes.move_to(header.process, folder.map(Arc::new));
        }
        match header.op {
            op::LOOKUP => Some(()),
            _ => self.files.record(&mut self.order, header, process, parts),
        }
    }

    fn exec(&mut self, header: &Header, mut parts: Parts) -> Option<()> {
        let (image, folder, asked): (Image, _, _) = (parts.take()?, parts.place()?, parts.place()?);
        let executable = parts.place().and_then(|place| place.visible());
        let is_script = header.state & state::SCRIPT != 0;
        let mut strings = self.strings.remove(&header.process).unwrap_or_default();
        let mut program = asked.whole_text().to_vec();
        if asked.is(place::DESCRIPTOR) {
            // The exec may have closed the descriptor, but not if an interpreter is to read it.
            let real = asked.spelled().or(executable.clone().filter(|_| !is_script));
            program = real.map_or(program, Vec::from);
        }
        let mut arguments = image.arguments as usize;
        let mut execs = header.execs.wrapping_sub(1);
        if header.state & state::FOUND != 0 {
            let [found, argv, environment] = self.files.system.image(image.pid);
            strings.add(0, &[&argv[..], &environment].concat());
            (program, arguments, execs) = (found, argv.len(), header.execs);
        } else if strings.extent() != image.strings as usize {
            return None;
        }
        let process = self.process(header, execs);
        let cwd = self.files.filesystems.name(&folder, header.view, &*self.files.system);
        let host = image.host.split_str("\0").next().unwrap_or_default();
        let script_at = is_script.then(|| strings.position(asked.whole_text())).flatten();
        let executable = executable.map(|path| crate::redact::bytes(&path).into_owned().into());
        let exec = Exec {
            executable,
            script_at,
            ..strings.into_exec(arguments, &program, cwd, image.uid, host)
        };
        tracing::trace!(
            "process {} runs {:?} in {:?}{}",
            process.0,
            exec.program,
            exec.executable.clone().unwrap_or_default(),
            script_at.map(|at| format!(", as argument {at}")).unwrap_or_default()
        );
        let folder = folder.visible();
        self.programs.insert(header.process, Program::new(&exec.argv, folder.as_ref()));
        self.processes.move_to(header.process, folder.map(Arc::new));
        self.order.event(header.time, process, Operation::Exec(Box::new(exec)));
        Some(())
    }

    fn exit(&mut self, header: &Header) {
        // Two threads that end together may both believe that they are the last.
        if self.processes.ended(header.process).is_some() {
            return;
        }
        let process = self.process(header, header.execs);
        self.strings.remove(&header.process);
        self.files.abandon(&mut self.order, Some(process), header.time);
        let status = match header.result & 0x7F {
            0 => ExitStatus::Code((header.result >> 8) as u8),
            signal => ExitStatus::Signal(signal as u8),
        };
        // Many a program looks for what it is about to make, so only a failure makes this worth storing.
        let program = self.programs.remove(&header.process).filter(|_| header.result != 0);
        for (index, time) in program.iter().flat_map(Program::missed) {
            tracing::trace!("process {} did not find argument {index}", process.0);
            self.order.event(time, process, Operation::MissingArgument { index });
        }
        self.order.event(header.time, process, Operation::Exit(status));
        self.processes.end(header.process);
    }
}
