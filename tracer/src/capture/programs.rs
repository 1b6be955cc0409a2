//! Loading the probe's programs into the kernel, and attaching them.

use anyhow::{Context, Result, anyhow, bail};
use aya::maps::{Map, MapError};
use aya::programs::links::FdLink;
use aya::programs::{Iter, Program, ProgramFd};
use aya::{Btf, Ebpf, EbpfLoader, VerifierLogLevel};
use object::{Object, ObjectSection, SectionKind};
use turntrace_ebpf::config::placeholder;
use turntrace_ebpf::maps::{ARRIVALS_BYTES, SCRATCHES_PER_CPU};
use turntrace_ebpf::object::{DIRECT, PORTABLE};

use super::options::Options;
use super::settings::{Cast, Hook, SOCKET_STATE, Settings};

const SEARCH: Hook = ("task_search", "task");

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
    pub fn open(options: &Options) -> Result<(Programs, Settings)> {
        let (settings, btf, mut loader) = std::thread::scope(|scope| -> Result<_> {
            let loader = std::thread::Builder::new().spawn_scoped(scope, loader_without_btf)?;
            let (settings, types) = Settings::for_this_kernel(options)?;
            let btf = Btf::parse(&types.for_attaching(), aya::Endianness::default())?;
            aya::features();
            Ok((
                settings,
                btf,
                loader.join().map_err(|_| anyhow!("cannot parse the kernel's BTF"))?,
            ))
        })?;
        let cpus = aya::util::nr_cpus().map_err(|(path, error)| anyhow!(error).context(path))?;
        let is_logging = tracing::enabled!(tracing::Level::TRACE);
        let level = if is_logging { aya_log::Level::Trace as u8 } else { 0 };
        loader
            .btf(None)
            .override_global(aya_log::LEVEL, &level, true)
            .map_max_entries("AYA_LOGS", if is_logging { 1 << 20 } else { 1 })
            .verifier_log_level(VerifierLogLevel::DEBUG)
            .override_global("CONFIG", bytemuck::bytes_of(&*settings.config), true)
            .map_max_entries("RING", options.buffer)
            .map_max_entries("ARRIVALS", if options.under { ARRIVALS_BYTES } else { 1 })
            .map_max_entries("SCRATCH", cpus as u32 * SCRATCHES_PER_CPU);
        let hooks = [&settings.backbone[..], &[SEARCH]].concat();
        let mut open = |object: &[u8]| -> Result<Ebpf> {
            let mut ebpf = loader.load(object)?;
            load(&mut ebpf, &btf, &hooks).map(|()| ebpf)
        };
        let direct = settings.cast.context("this kernel has no bpf_rdonly_cast");
        let direct = direct.and_then(|cast| open(&self::direct(cast)?));
        match &direct {
            Ok(_) => tracing::debug!("the direct probe is loaded"),
            Err(error) => tracing::debug!("loading the portable probe: {}", reason(error)),
        }
        let is_direct = direct.is_ok();
        let mut ebpf = direct.or_else(|_| open(PORTABLE))?;
        let mut log = is_logging.then(|| aya_log::EbpfLogger::init(&mut ebpf)).transpose()?;
        let flush_log = Box::new(move || log.iter_mut().for_each(|log| log.flush()));
        Ok((Programs { ebpf, btf, is_direct, flush_log }, settings))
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
    pub fn search(&mut self) -> Result<()> {
        let program: &mut Iter = self.program(SEARCH.0)?.try_into()?;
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

/// A new loader parses all of the kernel's BTF, for relocations that Rust cannot emit, unless it cannot
/// find that. So this gives its thread another root folder, where it may: that saves a sixth of the start.
fn loader_without_btf<'a>() -> EbpfLoader<'a> {
    #[expect(deprecated, reason = "only unsharing the descriptor table is unsound")]
    let is_apart = rustix::thread::unshare(rustix::thread::UnshareFlags::FS).is_ok();
    let _ = is_apart.then(|| rustix::process::chroot("/sys/kernel/btf"));
    EbpfLoader::new()
}

/// The direct object with its placeholders filled in.
fn direct(cast: Cast) -> Result<Vec<u8>> {
    const CALL: u8 = 0x85;
    const MOVE: [u8; 2] = [0xB4, 0xB7];
    /// In the source register's place: the callee is a function of the kernel, and no helper.
    const KERNEL_FUNCTION: u64 = 2 << 12;
    let fill = |word: [u8; 8]| {
        let (opcode, word) = (word[0], u64::from_le_bytes(word));
        let with = |operand: u32| u64::from(operand) << 32 | u64::from(word as u32);
        match (word >> 32) as u32 {
            placeholder::CAST if opcode == CALL => with(cast.function) | KERNEL_FUNCTION,
            placeholder::TWO_WORDS if MOVE.contains(&opcode) => with(cast.two_words),
            _ => word,
        }
    };
    let mut bytes = DIRECT.to_vec();
    for section in object::File::parse(DIRECT)?.sections() {
        if let (SectionKind::Text, Some((start, length))) = (section.kind(), section.file_range()) {
            let (instructions, _) = bytes[start as usize..][..length as usize].as_chunks_mut();
            instructions.iter_mut().for_each(|word| *word = fill(*word).to_le_bytes());
        }
    }
    Ok(bytes)
}

/// Loads those that are not loaded yet, side by side: the verifier takes most of the start.
fn load(ebpf: &mut Ebpf, btf: &Btf, hooks: &[Hook]) -> Result<()> {
    std::thread::scope(|scope| {
        let mut loading = Vec::new();
        for (name, program) in ebpf.programs_mut().filter(|(_, program)| program.fd().is_err()) {
            let Some(&(_, place)) = hooks.iter().find(|hook| hook.0 == name) else { continue };
            let load = move || {
                let outcome = match program {
                    Program::BtfTracePoint(program) => program.load(place, btf),
                    Program::FEntry(program) => program.load(place, btf),
                    Program::Iter(program) => program.load(place, btf),
                    Program::RawTracePoint(program) => program.load(),
                    _ => bail!("{name} is of an unknown type"),
                };
                outcome.with_context(|| place)
            };
            loading.push(std::thread::Builder::new().spawn_scoped(scope, load)?);
        }
        loading.into_iter().try_for_each(|it| it.join().map_err(|_| anyhow!("loading failed"))?)
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_placeholder_is_filled_and_nothing_else_changes() {
        let filled = direct(Cast { function: 7, two_words: 9 }).unwrap();
        let mut operands = std::collections::BTreeSet::new();
        for (before, after) in DIRECT.as_chunks().0.iter().zip(filled.as_chunks().0) {
            let [before, after] = [*before, *after].map(u64::from_le_bytes);
            let operand = (before >> 32) as u32;
            if [placeholder::CAST, placeholder::TWO_WORDS].contains(&operand) || before != after {
                operands.insert((operand, after >> 32));
            }
        }
        assert_eq!(operands, [(placeholder::CAST, 7), (placeholder::TWO_WORDS, 9)].into());
    }
}
