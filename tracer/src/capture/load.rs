//! Loading the probe with the best witness that really fires. A hook can attach and never run, as when the compiler
//! has inlined its function.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use turntrace_ebpf::maps::search;
use turntrace_ebpf::record::{kind, op, stamps_exactly};

use super::options::Options;
use super::probe::Probe;
use super::programs::{Attachment, reason};
use super::settings::NO_WITNESS;
use super::units::Slot;
use crate::error::hinted;
use crate::facts::Witness;

const SLOT: Slot = 0;

impl Probe {
    /// Loads the probe and picks its witness. It records nothing until a tree is adopted.
    /// With `thorough`, it also tries the witnesses that it does not need.
    pub fn load(options: &Options, thorough: bool) -> Result<Probe> {
        let mut probe =
            Probe::load_backbone(options).map_err(explain).context("cannot load the probe")?;
        probe.choose_witness(options.witness, thorough)?;
        probe.programs.free_types();
        Ok(probe)
    }

    fn choose_witness(&mut self, forced: Option<Witness>, thorough: bool) -> Result<()> {
        self.self_test.io_uring = self.settings.has_io_uring;
        self.adopt_named(search::SELF_TEST, SLOT, std::process::id())
            .context("the probe does not see this process")?;
        let mut chosen = None;
        for witness in [Witness::Fentry, Witness::Ctime] {
            if forced.is_some_and(|forced| forced != witness) || (chosen.is_some() && !thorough) {
                continue;
            }
            // One at a time, so that neither passes on the other's sightings.
            if let Some((_, attachments)) = &mut chosen {
                Vec::clear(attachments);
            }
            let outcome = self
                .try_witness(witness)
                .map(|attachments| _ = chosen.get_or_insert((witness, attachments)));
            let outcome = outcome.map_err(|error| reason(&error));
            let verdict = outcome.as_ref().err().map_or("it works", String::as_str);
            tracing::debug!("tried the {} witness: {verdict}", witness.name());
            self.self_test.tried.push((witness, outcome));
        }
        if let (Some(_), [(witness, Err(reason))]) = (forced, &self.self_test.tried[..]) {
            let message = format!("the {} witness does not work here: {reason}", witness.name());
            return Err(hinted(
                message,
                "Leave out --witness. `turntrace doctor` shows what this kernel has.",
            ));
        }
        let (witness, attachments) = match chosen {
            Some(chosen) => chosen,
            None => (Witness::None, self.attach(&[NO_WITNESS])?),
        };
        tracing::debug!("the witness is {}", witness.name());
        self.self_test.witness = witness;
        self.attachments.extend(attachments);
        // This needs no folder to write to, and shows that the backbone works.
        let _ = fs::remove_file("");
        ensure!(
            self.reported_ops(kind::DONE).contains(&op::UNLINK),
            "the probe is loaded, and reports no syscalls"
        );
        self.run_search(search::RELEASE, SLOT, 0)?;
        Ok(())
    }

    fn try_witness(&mut self, witness: Witness) -> Result<Vec<Attachment>> {
        let hooks = match witness {
            Witness::Fentry => self.settings.fentry.clone(),
            _ => self.settings.ctime.clone(),
        };
        let attachments = self.attach(&hooks.map_err(anyhow::Error::msg)?)?;
        let folder = scratch_folder()?;
        for (op, action) in ACTIONS {
            self.reported_ops(kind::SIGHTING);
            action(folder.path()).context("the self-test failed")?;
            ensure!(
                self.reported_ops(kind::SIGHTING).contains(&op),
                "it attaches, and does not fire"
            );
        }
        Ok(attachments)
    }

    /// Empties the ring, and gives the operations of the records of this kind.
    fn reported_ops(&mut self, wanted: u8) -> BTreeSet<u8> {
        let (mut ops, mut view) = (BTreeSet::new(), self.self_test.view);
        self.read_ring(|header, _| {
            view = header.view;
            if header.kind == wanted {
                ops.insert(header.op);
            }
        });
        self.self_test.view = view;
        ops
    }
}

type Action = fn(&Path) -> std::io::Result<()>;

/// Between them they pass every hook on paths.
const ACTIONS: [(u8, Action); 8] = [
    (op::MKDIR, |top| fs::create_dir(top.join("a"))),
    (op::CHMOD, |top| fs::set_permissions(top.join("a"), PermissionsExt::from_mode(0o700))),
    (op::UNLINK, |top| fs::remove_dir(top.join("a"))),
    (op::MKNOD, |top| {
        Ok(rustix::fs::mkfifoat(rustix::fs::CWD, top.join("b"), rustix::fs::Mode::RWXU)?)
    }),
    (op::LINK, |top| fs::hard_link(top.join("b"), top.join("c"))),
    (op::SYMLINK, |top| std::os::unix::fs::symlink("b", top.join("d"))),
    (op::RENAME, |top| fs::rename(top.join("d"), top.join("e"))),
    (op::UNLINK, |top| fs::remove_file(top.join("e"))),
];

/// A private folder on a filesystem where both witnesses work. The places are fixed, because the
/// environment is not to be trusted.
fn scratch_folder() -> Result<tempfile::TempDir> {
    let fits = |place: &&str| {
        rustix::fs::statfs(*place).is_ok_and(|found| stamps_exactly(found.f_type as u32))
    };
    let mut builder = tempfile::Builder::new();
    builder.prefix(".turntrace-").permissions(PermissionsExt::from_mode(0o700));
    let mut places = ["/dev/shm", "/run", "/tmp", "/var/tmp"].into_iter().filter(fits);
    places
        .find_map(|place| builder.tempdir_in(place).ok())
        .context("the self-test has no folder to write to")
}

/// Adds the remedy to the kernel's refusal.
fn explain(error: anyhow::Error) -> anyhow::Error {
    let errno =
        error.chain().find_map(|cause| cause.downcast_ref::<std::io::Error>()?.raw_os_error());
    match errno {
        Some(libc::EPERM) => hinted(
            "the kernel does not permit this process to use BPF",
            "It takes CAP_BPF and CAP_PERFMON outside any user namespace. \
             In a container, add those capabilities or run turntrace on the host.",
        ),
        Some(libc::ENOMEM) => hinted("the kernel has no memory for it", "Try a smaller --buffer."),
        Some(libc::ENOSYS) => hinted("this kernel has no BPF", super::btf::REQUIREMENT),
        // Every kernel that is new enough has this helper, and only lockdown takes it away.
        Some(libc::EINVAL) if !aya::features().bpf_probe_read_kernel() => hinted(
            "the kernel is locked down for confidentiality, which keeps BPF from reading its memory",
            "No privilege lifts that. Boot with lockdown=integrity, under which turntrace works. \
             /sys/kernel/security/lockdown shows the mode.",
        ),
        _ => error,
    }
}
