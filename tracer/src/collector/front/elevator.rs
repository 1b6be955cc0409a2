//! The programs through which a user becomes root, and the tickets that they leave.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Searched after `PATH`: an agent finds a program here whatever that says.
const SYSTEM_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
const DOAS_RULES: [&str; 2] = ["/etc/doas.conf", "/usr/local/etc/doas.conf"];

/// sudo-rs takes sudo's options and rules. Where both are installed, one has another name.
const PROGRAMS: [(&str, Kind); 4] =
    [("sudo", Kind::Sudo), ("sudo-rs", Kind::Sudo), ("sudo.ws", Kind::Sudo), ("doas", Kind::Doas)];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Sudo,
    Doas,
}

/// Whether a password may be asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prompt {
    Allowed,
    Never,
}

/// An installed sudo or doas.
pub struct Elevator {
    pub name: &'static str,
    kind: Kind,
    path: PathBuf,
}

/// Each of them once, with those on `PATH` first.
fn installed() -> Vec<Elevator> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    let folders: Vec<_> = folders.chain(SYSTEM_FOLDERS.map(PathBuf::from)).collect();
    let (mut all, mut files) = (Vec::new(), Vec::new());
    for (name, kind) in PROGRAMS {
        for path in folders.iter().map(|folder| folder.join(name)) {
            let is_program = rustix::fs::access(&path, rustix::fs::Access::EXEC_OK).is_ok();
            let file = is_program.then(|| path.canonicalize().ok()).flatten();
            if let Some(file) = file.filter(|file| file.is_file() && !files.contains(file)) {
                // Some systems without sudo have a link of that name.
                let is_doas = file.file_name() == Some(OsStr::new("doas"));
                let (name, kind) = if is_doas { ("doas", Kind::Doas) } else { (name, kind) };
                all.push(Elevator { name, kind, path: if is_doas { file.clone() } else { path } });
                files.push(file);
            }
        }
    }
    all
}

impl Elevator {
    /// The ones to try, in order. doas is first if it has rules, since it refuses a user without
    /// asking for a password, and sudo asks before it refuses.
    pub fn candidates() -> Vec<Elevator> {
        let (doas, sudo): (Vec<_>, Vec<_>) =
            installed().into_iter().partition(|it| it.kind == Kind::Doas);
        let is_in_use = sudo.is_empty() || DOAS_RULES.iter().any(|it| Path::new(it).exists());
        let doas = doas.into_iter().next().filter(|_| is_in_use);
        doas.into_iter().chain(sudo.into_iter().next()).collect()
    }

    /// A command that runs its further arguments as root.
    pub fn command(&self, prompt: Prompt) -> Command {
        let mut command = Command::new(&self.path);
        if self.kind == Kind::Sudo {
            // With a command, -k neither uses a ticket nor leaves one.
            command.args(["-k", "-p", "[turntrace] password for %p, to load the probe: "]);
        }
        if prompt == Prompt::Never {
            command.arg("-n").stderr(Stdio::null());
        } else if self.kind == Kind::Sudo && std::env::var_os("SUDO_ASKPASS").is_some() {
            command.arg("-A");
        }
        command.arg("--");
        command
    }

    /// How to let `user` run `binary verb`, and nothing else, with no password.
    pub fn rule(&self, user: &str, binary: &Path, verb: &str) -> String {
        let binary = binary.display();
        match self.kind {
            Kind::Sudo => {
                format!("add this with visudo:\n{user} ALL=(root) NOPASSWD: {binary} {verb}")
            }
            // The last rule that matches counts, and a user's number has no sign before it.
            Kind::Doas => format!(
                "add this at the end of doas.conf:\npermit nopass {} as root cmd {binary} args {verb}",
                user.trim_start_matches('#')
            ),
        }
    }
}

/// Makes sudo and doas forget that this user gave a password, so that the agent must give it too.
pub fn drop_tickets() {
    if rustix::process::getuid().is_root() {
        return;
    }
    for Elevator { kind, path, .. } in installed() {
        // -k would spare the tickets of other terminals, and under `sudo turntrace` the user's is one.
        let option = if kind == Kind::Sudo { "-K" } else { "-L" };
        let mut command = Command::new(path);
        command.arg(option).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        // One that cannot run here cannot give the agent anything either.
        _ = command.status();
    }
}
