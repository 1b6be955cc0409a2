//! Fitting the probe to the running kernel: its settings, and where each program is attached.

use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result, ensure};
use bytemuck::Zeroable;
use turntrace_ebpf::config::{ABSENT, Config, witness};

use super::btf::{REQUIREMENT, Types};
use super::options::Options;
use super::{arch, ioctls, uring};
use crate::error::hinted;
use crate::facts::Witness;

/// A program of the probe, and the kernel's tracepoint or function that runs it.
pub type Hook = (&'static str, &'static str);

pub struct Settings {
    pub config: Box<Config>,
    pub backbone: Vec<Hook>,
    /// The program that goes through all tasks.
    pub search: Hook,
    /// For each witness its hooks, or what the kernel lacks for it.
    pub fentry: Result<Vec<Hook>, String>,
    pub ctime: Result<Vec<Hook>, String>,
    pub has_io_uring: bool,
    pub cast: Option<Cast>,
}

/// The IDs that fill the [placeholders](turntrace_ebpf::config::placeholder) of the direct probe.
#[derive(Clone, Copy)]
pub struct Cast {
    pub function: u32,
    pub two_words: u32,
}

/// With the structures that their arguments must point to.
const PATH_HOOKS: [(Hook, &[&str]); 7] = [
    (("path_unlink", "security_path_unlink"), &["path", "dentry"]),
    (("path_rmdir", "security_path_rmdir"), &["path", "dentry"]),
    (("path_mkdir", "security_path_mkdir"), &["path", "dentry"]),
    (("path_mknod", "security_path_mknod"), &["path", "dentry"]),
    (("path_symlink", "security_path_symlink"), &["path", "dentry"]),
    (("path_link", "security_path_link"), &["dentry", "path", "dentry"]),
    (("path_rename", "security_path_rename"), &["path", "dentry", "path", "dentry"]),
];

/// Times and attributes reach no `security_path_*`. In the order of [`Config::dentry_argument`].
/// Older kernels lack the last two, and pass ACLs through the two before.
const INODE_HOOKS: [Hook; 5] = [
    ("inode_setattr", "security_inode_setattr"),
    ("inode_setxattr", "security_inode_setxattr"),
    ("inode_removexattr", "security_inode_removexattr"),
    ("inode_set_acl", "security_inode_set_acl"),
    ("inode_remove_acl", "security_inode_remove_acl"),
];

const CTIME_HOOKS: [Hook; 3] =
    [("ctime", "inode_set_ctime_to_ts"), ("ctime", "ctime_ns_xchg"), ("ctime", "ctime_xchg_skip")];

/// Any traffic on the machine can interrupt it, so that the kernel skips a run. That loses no event:
/// a connection then has no result, and says so.
pub const SOCKET_STATE: Hook = ("socket_state", "inet_sock_set_state");

/// Stands in where there is no witness.
pub const NO_WITNESS: Hook = ("syscall_enter", "sys_enter");

const FUSE_HOOK: Hook = ("fuse_request", "fuse_request_send");

/// Whether this kernel could run the probe, as far as that shows without privilege.
pub fn check_kernel() -> Result<()> {
    Settings::for_this_kernel(&Options::default()).map(drop)
}

impl Settings {
    pub fn for_this_kernel(options: &Options) -> Result<(Settings, Types)> {
        let system = rustix::system::uname();
        let (arch, types) =
            arch::tables(&system.machine().to_string_lossy(), Types::of_this_kernel)?;
        if types.function("bpf_loop").is_none() {
            let release = system.release().to_string_lossy();
            return Err(hinted(
                format!("this kernel ({release}) is too old: it has no bpf_loop"),
                REQUIREMENT,
            ));
        }
        let mut config = Box::new(Config { arch, ioctls: ioctls::table(), ..Config::zeroed() });
        for (field, path, optional) in config.layout.fields() {
            let offset = types.offset(path).or(optional.then_some(ABSENT));
            *field = offset
                .ok_or_else(|| hinted(format!("this kernel has no `{path}`"), REQUIREMENT))?;
        }
        config.reads = options.reads.into();
        config.cgroups = options.cgroups.into();
        config.under = options.under.into();
        ensure!(
            !options.under || config.layout.mount_namespace_serial != ABSENT,
            "this kernel does not number its mount namespaces, which tells containers apart"
        );
        let namespace =
            std::fs::metadata("/proc/self/ns/pid").context("cannot read /proc: is it mounted?")?;
        config.pid_namespace = namespace.ino() as u32;
        // Room for a few execs even in the smallest ring.
        config.ring_limit = options.buffer - (options.buffer / 4).max(32 << 10);
        config.socket_limit = config.ring_limit / 2;
        config.wake_shift = (options.buffer / 8).min(1 << 20).ilog2();
        config.muted = match options.muted {
            Some(Witness::Fentry) => witness::FENTRY,
            Some(Witness::Ctime) => witness::CTIME,
            _ => 0,
        };
        let mut backbone = vec![
            ("task_exit", "sched_process_exit"),
            ("task_new", "task_newtask"),
            (
                if options.cgroups { "task_exec_or_enter" } else { "task_exec" },
                "sched_process_exec",
            ),
            ("syscall_exit", "sys_exit"),
            ("signal_sent", "signal_generate"),
            SOCKET_STATE,
        ];
        if options.cgroups && !options.under {
            backbone.push(("task_moved", "cgroup_attach_task"));
        }
        let uring = uring::hooks(&types, &mut config);
        let has_io_uring = !uring.is_empty();
        backbone.extend(uring);
        let fentry = fentry_hooks(&types, &mut config);
        let ctime = match CTIME_HOOKS.iter().find(|(_, name)| !types.has_tracepoint(name)) {
            Some((_, name)) => Err(format!("this kernel has no tracepoint {name}")),
            None => {
                let fuse = Some(FUSE_HOOK).filter(|hook| types.has_tracepoint(hook.1));
                Ok(CTIME_HOOKS.into_iter().chain(fuse).collect())
            }
        };
        let cast = types.function("bpf_rdonly_cast").zip(types.named("timespec64").next());
        let cast = cast.map(|(function, two_words)| Cast { function, two_words });
        let search = (if options.running { "task_search" } else { "task_pick" }, "task");
        Ok((Settings { config, backbone, search, fentry, ctime, has_io_uring, cast }, types))
    }

    /// The names by which the kernel's BTF knows the places of the hooks.
    pub fn places(&self) -> impl Iterator<Item = String> {
        let tracepoints = self.backbone.iter().chain([&NO_WITNESS]);
        let functions = self.fentry.iter().flatten().map(|hook| hook.1.into());
        let search = format!("bpf_iter_{}", self.search.1);
        tracepoints.map(|hook| format!("btf_trace_{}", hook.1)).chain(functions).chain([search])
    }
}

fn fentry_hooks(types: &Types, config: &mut Config) -> Result<Vec<Hook>, String> {
    let mut hooks = Vec::new();
    for (hook @ (_, function), expected) in PATH_HOOKS {
        let arguments =
            types.arguments(function).ok_or_else(|| format!("this kernel has no {function}"))?;
        if !arguments.iter().map(String::as_str).take(expected.len()).eq(expected.iter().copied()) {
            return Err(format!("this kernel's {function} has other arguments"));
        }
        hooks.push(hook);
    }
    for (hook, argument) in INODE_HOOKS.into_iter().zip(&mut config.dentry_argument) {
        if let Some(index) =
            types.arguments(hook.1).and_then(|all| all.iter().position(|it| it == "dentry"))
        {
            *argument = index as u32;
            hooks.push(hook);
        }
    }
    Ok(hooks)
}
