//! Loading the probe's programs into the kernel, and attaching them.

use std::sync::Mutex;
use std::thread::ScopedJoinHandle;

use anyhow::{Context, Result, anyhow, bail};
use aya::maps::{Map, MapData, MapError, RingBuf};
use aya::programs::links::FdLink;
use aya::programs::{Iter, Program, ProgramFd};
use aya::{Btf, Ebpf, EbpfLoader, VerifierLogLevel};
use turntrace_ebpf::maps::{ARRIVALS_BYTES, SCRATCHES_PER_CPU};

use super::object::fitted;
use super::options::Options;
use super::settings::{Hook, SOCKET_STATE, Settings};
use crate::facts::Witness;

/// The programs that take the verifier longest, the slowest last. They go first, so that the cores end together.
const SLOW: [&str; 8] = [
    "fuse_request",
    "ctime",
    "uring_submit",
    "task_exec",
    "task_exec_or_enter",
    "task_search",
    "uring_complete",
    "syscall_exit",
];

/// Keeps a program attached until it is dropped.
pub type Attachment = Box<dyn std::any::Any + Send>;

pub struct Programs {
    ebpf: Ebpf,
    btf: Btf,
    /// Whether they read the kernel's memory without a helper.
    pub is_direct: bool,
    /// Passes on what they have logged, if that is wanted.
    pub flush_log: Box<dyn FnMut() + Send>,
}

impl Programs {
    /// Makes the maps and loads the backbone, in the quickest variant that the kernel takes.
    pub fn open(options: &Options) -> Result<(Programs, Settings, RingBuf<MapData>)> {
        let (settings, types, mut loader) = std::thread::scope(|scope| -> Result<_> {
            let loader = std::thread::Builder::new().spawn_scoped(scope, || {
                aya::features();
                Ok(loader_without_btf())
            })?;
            let (settings, types) = Settings::for_this_kernel(options)?;
            Ok((settings, types, join(loader)?))
        })?;
        let cpus = aya::util::nr_cpus().map_err(|(path, error)| anyhow!(error).context(path))?;
        loader
            .btf(None)
            .verifier_log_level(VerifierLogLevel::DEBUG)
            .override_global("CONFIG", bytemuck::bytes_of(&*settings.config), true)
            .map_max_entries("RING", options.buffer)
            .map_max_entries("ARRIVALS", if options.under { ARRIVALS_BYTES } else { 1 })
            .map_max_entries("SCRATCH", cpus as u32 * SCRATCHES_PER_CPU);
        let is_logging = tracing::enabled!(tracing::Level::TRACE);
        loader.map_max_entries("AYA_LOGS", if is_logging { 1 << 20 } else { 1 });
        let level = if is_logging { aya_log::Level::Trace as u8 } else { 0 };
        loader.override_global(aya_log::LEVEL, &level, is_logging);
        let mut open = |cast| -> Result<_> {
            let places = || types.for_attaching(settings.places());
            let parse = || Ok(Btf::parse(&places(), aya::Endianness::default())?);
            let (mut ebpf, btf) = std::thread::scope(|scope| -> Result<_> {
                let btf = std::thread::Builder::new().spawn_scoped(scope, parse)?;
                Ok((loader.load(&fitted(&settings.config.layout, cast)?)?, join(btf)?))
            })?;
            let needed = [&settings.backbone[..], &[settings.search]].concat();
            // The witness shares the cores with the rest. If it is refused, trying it will say so.
            let witness = likely_witness(&mut ebpf, &btf, &settings, options.witness);
            let ring = ebpf.take_map("RING").context("the probe has no ring")?;
            // Mapping it takes a while too, and leaves its descriptor open for the programs.
            let ring = std::thread::scope(|scope| {
                let map = || Ok(RingBuf::try_from(ring)?);
                let ring = std::thread::Builder::new().spawn_scoped(scope, map)?;
                let loaded = load(&mut ebpf, &btf, &[&needed, witness].concat())
                    .or_else(|_| load(&mut ebpf, &btf, &needed));
                join(ring).and_then(|ring| loaded.map(|()| ring))
            })?;
            Ok((ebpf, btf, ring))
        };
        let direct = match settings.cast {
            _ if is_logging => Err(anyhow!("only that one has a log")),
            None => Err(anyhow!("this kernel has no bpf_rdonly_cast")),
            cast => open(cast),
        };
        match &direct {
            Ok(_) => tracing::debug!("the direct probe is loaded"),
            Err(error) => tracing::debug!("loading the portable probe: {}", reason(error)),
        }
        let is_direct = direct.is_ok();
        let (mut ebpf, btf, ring) = direct.or_else(|_| open(None))?;
        let mut log = is_logging.then(|| aya_log::EbpfLogger::init(&mut ebpf)).transpose()?;
        let flush_log = Box::new(move || log.iter_mut().for_each(|log| log.flush()));
        Ok((Programs { ebpf, btf, is_direct, flush_log }, settings, ring))
    }

    /// Attaches each program, and hands `watch` those of which a skipped run loses an event.
    pub fn attach(
        &mut self,
        hooks: &[Hook],
        mut watch: impl FnMut(ProgramFd),
    ) -> Result<Vec<Attachment>> {
        load(&mut self.ebpf, &self.btf, hooks)?;
        let mut attachments: Vec<Attachment> = Vec::new();
        for (index, &(name, place)) in hooks.iter().enumerate() {
            let program = self.program(name)?;
            // Without its fentry program an operation is still reported, and has no witness.
            let is_new = hooks[..index].iter().all(|(earlier, _)| *earlier != name);
            if is_new && name != SOCKET_STATE.0 && !matches!(program, Program::FEntry(_)) {
                watch(program.fd()?.try_clone()?);
            }
            attachments.push(attach(program, place).with_context(|| place)?);
        }
        Ok(attachments)
    }

    /// Frees the kernel's types, which only loading needs.
    pub fn free_types(&mut self) {
        self.btf = Btf::new();
    }

    /// Runs the search once for every task.
    pub fn search(&mut self, (name, _): Hook) -> Result<()> {
        let program: &mut Iter = self.program(name)?.try_into()?;
        let link = program.attach()?;
        std::io::copy(&mut program.take_link(link)?.into_file()?, &mut std::io::sink())?;
        Ok(())
    }

    pub fn take_map<M: TryFrom<Map, Error = MapError>>(&mut self, name: &str) -> Result<M> {
        let map = self.ebpf.take_map(name);
        Ok(map.with_context(|| format!("the probe has no map {name}"))?.try_into()?)
    }

    fn program(&mut self, name: &str) -> Result<&mut Program> {
        self.ebpf.program_mut(name).with_context(|| format!("the probe has no program {name}"))
    }
}

/// The hooks of the witness that will be tried first and not refused out of hand.
fn likely_witness<'a>(
    ebpf: &mut Ebpf,
    btf: &Btf,
    settings: &'a Settings,
    forced: Option<Witness>,
) -> &'a [Hook] {
    let is_allowed = |witness| forced.is_none_or(|forced| forced == witness);
    match (&settings.fentry, &settings.ctime) {
        (Ok(hooks), _) if is_allowed(Witness::Fentry) && load(ebpf, btf, &hooks[..1]).is_ok() => {
            hooks
        }
        (_, Ok(hooks)) if is_allowed(Witness::Ctime) => hooks,
        _ => &[],
    }
}

/// A new loader parses all of the kernel's BTF, for relocations that Rust cannot emit, unless it cannot
/// find that. So this gives its thread another root folder, where it may: that saves a sixth of the start.
fn loader_without_btf<'a>() -> EbpfLoader<'a> {
    #[expect(deprecated, reason = "only unsharing the descriptor table is unsound")]
    let is_apart = rustix::thread::unshare(rustix::thread::UnshareFlags::FS).is_ok();
    let _ = is_apart.then(|| rustix::process::chroot("/sys/kernel/btf"));
    EbpfLoader::new()
}

/// Loads those that are not loaded yet, on every core: the verifier takes most of the start. It
/// stops at the first that is refused.
fn load(ebpf: &mut Ebpf, btf: &Btf, hooks: &[Hook]) -> Result<()> {
    let place = |name: &str| hooks.iter().find(|hook| hook.0 == name).copied();
    let unloaded = ebpf.programs_mut().filter(|(_, program)| program.fd().is_err());
    let mut queue: Vec<_> = unloaded.filter_map(|(name, it)| Some((place(name)?, it))).collect();
    queue.sort_by_key(|((name, _), _)| SLOW.iter().position(|slow| slow == name));
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(queue.len());
    let queue = Mutex::new(queue);
    let work = || {
        while let Some(((name, place), program)) = queue.lock().ok().and_then(|mut it| it.pop()) {
            let outcome = match program {
                Program::BtfTracePoint(program) => program.load(place, btf),
                Program::FEntry(program) => program.load(place, btf),
                Program::Iter(program) => program.load(place, btf),
                Program::RawTracePoint(program) => program.load(),
                _ => bail!("{name} is of an unknown type"),
            };
            if outcome.is_err() {
                let _ = queue.lock().map(|mut queue| queue.clear());
            }
            outcome.with_context(|| place)?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let others: Vec<_> = (1..threads).filter_map(spawn).collect();
        work().and(others.into_iter().try_for_each(join))
    })
}

fn join<T>(thread: ScopedJoinHandle<Result<T>>) -> Result<T> {
    thread.join().map_err(|_| anyhow!("loading failed"))?
}

fn attach(program: &mut Program, place: &str) -> Result<Attachment> {
    Ok(match program {
        Program::BtfTracePoint(program) => {
            let link = program.attach()?;
            Box::new(FdLink::from(program.take_link(link)?))
        }
        Program::FEntry(program) => {
            let link = program.attach()?;
            Box::new(program.take_link(link)?)
        }
        Program::RawTracePoint(program) => {
            let link = program.attach(place)?;
            Box::new(program.take_link(link)?)
        }
        _ => bail!("its program is of an unknown type"),
    })
}

/// The cause in one line, without the verifier's log.
pub fn reason(error: &anyhow::Error) -> String {
    match error.root_cause().downcast_ref::<std::io::Error>() {
        Some(refusal) if error.downcast_ref::<aya::programs::ProgramError>().is_some() => {
            format!("the kernel refuses it: {refusal}")
        }
        _ => format!("{error:#}"),
    }
}
