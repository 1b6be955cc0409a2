//! Stories, and what the timeline makes of them.

mod abridged;
mod harness;
mod hooks;
mod labels;
mod loss;
mod marks;
mod model;
mod turns;

use super::*;
use crate::facts::mark::{Outcome, Statement, ToolCall};
use crate::facts::*;

/// The process that `run` started.
const ROOT: ProcessId = ProcessId(0);

/// Facts in order. Each one's time is its number.
struct Scenario {
    facts: Vec<Fact>,
    processes: u32,
    alive: Vec<ProcessId>,
}

fn name(path: &str) -> Name {
    let path = crate::paths::normalize(b"/work", path.as_bytes());
    Name { filesystem: FilesystemId(0), path, certain: true }
}

fn file(path: &str) -> File {
    File { name: name(path), kind: FileType::File, inode: None, unlinked: false }
}

impl Scenario {
    fn new() -> Scenario {
        let mut scenario = Scenario { facts: Vec::new(), processes: 0, alive: Vec::new() };
        scenario.start(Origin::Launched);
        scenario.exec(ROOT, &["agent"], "");
        scenario
    }

    fn now(&self) -> Time {
        self.facts.len() as Time + 1
    }

    fn event(&mut self, process: ProcessId, operation: Operation) -> Seq {
        let time = self.now();
        self.facts.push(Fact::Event(Event { time, process, operation, errno: None }));
        time
    }

    fn start(&mut self, origin: Origin) -> ProcessId {
        let process = ProcessId(self.processes);
        self.processes += 1;
        self.alive.push(process);
        let pid = 100 + process.0;
        self.event(process, Operation::Start(Start { origin, pid, inner_pid: pid }));
        process
    }

    fn fork(&mut self, parent: ProcessId) -> ProcessId {
        self.start(Origin::Forked { parent })
    }

    /// `variables` is like `TURN=1 CALL=a`, where capitals alone stand for turntrace's own.
    fn exec(&mut self, process: ProcessId, argv: &[&str], variables: &str) {
        let full = |(name, value): (&str, &str)| match name {
            "TURN" | "CALL" | "TOOL" => (format!("TURNTRACE_{name}"), value.to_owned()),
            _ => (name.to_owned(), value.to_owned()),
        };
        let labels: Vec<_> =
            variables.split(' ').filter_map(|word| word.split_once('=')).map(full).collect();
        let exec = Exec {
            program: format!("/bin/{}", argv[0]).into(),
            argv: argv.iter().map(|&word| word.into()).collect(),
            cwd: Some(name(".")),
            uid: 1000,
            host: "box".into(),
            variables: labels
                .iter()
                .map(|label| format!("{}\0", label.0))
                .collect::<String>()
                .into(),
            labels,
            ..Exec::default()
        };
        self.event(process, Operation::Exec(Box::new(exec)));
    }

    fn spawn(&mut self, parent: ProcessId, argv: &[&str], variables: &str) -> ProcessId {
        let child = self.fork(parent);
        self.exec(child, argv, variables);
        child
    }

    fn shell(&mut self, parent: ProcessId, variables: &str) -> ProcessId {
        self.spawn(parent, &["sh", "-c", "work"], variables)
    }

    fn exit(&mut self, process: ProcessId) {
        self.exit_with(process, 0);
    }

    fn exit_with(&mut self, process: ProcessId, code: u8) {
        self.forget(process);
        self.event(process, Operation::Exit(ExitStatus::Code(code)));
    }

    /// The process ends, and nothing records that.
    fn forget(&mut self, process: ProcessId) {
        self.alive.retain(|&other| other != process);
    }

    fn write(&mut self, process: ProcessId, path: &str) -> Seq {
        self.event(process, Operation::Write { file: file(path), mapped: false })
    }

    /// A whole call that writes one file.
    fn call(&mut self, variables: &str) -> Seq {
        let shell = self.shell(ROOT, variables);
        let write = self.write(shell, "f");
        self.exit(shell);
        write
    }

    fn tell(
        &mut self,
        sender: Option<ProcessId>,
        process: Option<ProcessId>,
        statement: Statement,
    ) {
        self.facts.push(Fact::Mark(Box::new(Mark {
            time: self.now(),
            sender,
            process,
            statement,
        })));
    }

    /// What `turntrace mark` sends, when the harness runs it.
    fn mark(&mut self, process: Option<ProcessId>, statement: Statement) {
        let sender = self.spawn(ROOT, &["turntrace", "mark"], "");
        self.tell(Some(sender), process, statement);
        self.exit(sender);
    }

    fn begin(&mut self, id: &str, process: Option<ProcessId>) {
        self.mark(process, Statement::CallBegan(told(id)));
    }

    fn end(&mut self, id: &str) {
        self.mark(None, Statement::CallEnded(told(id), Outcome::default()));
    }

    fn begin_turn(&mut self, id: &str) {
        self.mark(None, Statement::TurnBegan { turn: Some(id.into()), prompt: None });
    }

    fn end_turn(&mut self, id: &str) {
        self.mark(None, Statement::TurnEnded { turn: Some(id.into()) });
    }

    /// Five events, since `from`.
    fn lose(&mut self, from: Time, process: Option<ProcessId>) {
        let loss = Loss { from, to: self.now(), count: 5, process, cause: LossCause::RingFull };
        self.facts.push(Fact::Loss(loss));
    }

    fn finish(mut self) -> Told {
        self.exit(ROOT);
        let end =
            End { time: self.now(), status: None, early: false, survivors: self.alive.clone() };
        self.facts.push(Fact::End(end));
        self.so_far(false)
    }

    fn so_far(&self, cut: bool) -> Told {
        Told { timeline: timeline_of(&self.facts, cut), facts: self.facts.clone() }
    }
}

fn header() -> Header {
    Header { project: "/work".into(), home: Some("/home".into()), ..Header::default() }
}

fn timeline_of(facts: &[Fact], cut: bool) -> Timeline {
    let mut builder = Builder::new(&header(), crate::agents::habits);
    let outline = (1..).zip(facts).filter(|(_, fact)| !fact.is_file_event());
    outline.for_each(|(seq, fact)| builder.push(seq, fact.clone()));
    builder.finish(cut)
}

fn told(id: &str) -> ToolCall {
    ToolCall { turn: Some("1".into()), id: Some(id.into()), ..ToolCall::default() }
}

struct Told {
    timeline: Timeline,
    facts: Vec<Fact>,
}

impl Told {
    fn owner(&self, seq: Seq) -> Owner {
        let Fact::Event(event) = &self.facts[seq as usize - 1] else { panic!("not an event") };
        self.timeline.owner(seq, event, &|name| name.path.clone())
    }

    /// Such as `1/outer/inner Env late`, `1 Ambiguous a b`, `1` for no call, and `-` for no turn.
    fn whose(&self, seq: Seq) -> String {
        let (owner, timeline) = (self.owner(seq), &self.timeline);
        let id = |call: CallIx| timeline.calls[call.0].id.clone();
        let mut path: Vec<_> = timeline.lineage(owner.call).map(id).collect();
        path.push(owner.turn.map_or("-".into(), |turn| timeline.turns[turn.0].id.clone()));
        path.reverse();
        let mut words = vec![path.join("/")];
        words.extend(owner.basis.map(|basis| format!("{basis:?}")));
        words.extend(owner.candidates.into_iter().map(id));
        words.extend(owner.late.then(|| "late".into()));
        words.extend(owner.housekeeping.then(|| "housekeeping".into()));
        words.join(" ")
    }

    fn all<const N: usize>(&self, events: [Seq; N]) -> [String; N] {
        events.map(|seq| self.whose(seq))
    }

    fn call(&self, id: &str) -> &Call {
        self.timeline.calls.iter().find(|call| call.id == id).expect("no such call")
    }

    /// The IDs of the turns, and then of the calls, that lack something.
    fn incomplete(&self) -> Vec<&str> {
        let turns = self.timeline.turns.iter().map(|turn| (&*turn.id, turn.missing));
        let calls = self.timeline.calls.iter().map(|call| (&*call.id, call.missing));
        turns.chain(calls).filter(|scope| !scope.1.is_complete()).map(|scope| scope.0).collect()
    }
}
