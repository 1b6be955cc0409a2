//! The user behind `sudo turntrace` or `doas turntrace`, whom we record for and run the command as.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};

use crate::host::rights::User;

/// The user on whose behalf this process runs: under `sudo` or `doas`, the one who typed it.
pub fn invoking_user() -> u32 {
    static BEHIND_ROOT: LazyLock<u32> =
        LazyLock::new(|| by_sudo().or_else(|| by_doas("-u")).unwrap_or(0));
    let uid = rustix::process::getuid().as_raw();
    if uid == 0 { *BEHIND_ROOT } else { uid }
}

fn by_sudo() -> Option<u32> {
    std::env::var("SUDO_UID").ok()?.parse().ok().filter(|uid| *uid != 0)
}

/// doas gives only the user's name. `option` asks `id` for the user's number or the group's.
fn by_doas(option: &str) -> Option<u32> {
    ask("id", &[option, "--", &std::env::var("DOAS_USER").ok()?]).parse().ok()
}

pub struct Invoker {
    pub user: User,
    name: String,
    pub home: Option<PathBuf>,
}

impl Invoker {
    /// `None` unless this process is root by way of sudo or doas.
    pub fn find() -> Result<Option<Invoker>> {
        let (uid, own) = (invoking_user(), rustix::process::getuid().as_raw());
        if uid == own {
            // Else the command would run as root, which nobody asked for.
            let is_lost =
                own == 0 && std::env::var_os("DOAS_USER").is_some() && by_doas("-u").is_none();
            ensure!(!is_lost, "DOAS_USER is set, and `id` knows no such user");
            return Ok(None);
        }
        let (gid, name) = if by_sudo().is_some() {
            let gid = std::env::var("SUDO_GID").ok().and_then(|gid| gid.parse().ok());
            (gid.context("SUDO_UID is set, and SUDO_GID is not")?, "SUDO_USER")
        } else {
            (by_doas("-g").context("cannot find the group of DOAS_USER")?, "DOAS_USER")
        };
        // These programs know the system's name service, which a static binary cannot load.
        let entry = ask("getent", &["passwd", &uid.to_string()]);
        let entry: Vec<_> = entry.split(':').collect();
        let name = std::env::var(name).unwrap_or_else(|_| entry[0].into());
        let groups = ask("id", &["-G", "--", &name])
            .split(' ')
            .filter_map(|group| group.parse().ok())
            .collect();
        Ok(Some(Invoker {
            user: User { uid, gid, groups },
            name,
            home: entry.get(5).map(PathBuf::from),
        }))
    }

    /// Makes this process the user. It must have no other threads yet.
    pub fn step_down(&self) -> Result<()> {
        self.user.become_user()
    }

    /// Undoes what sudo or doas did to the environment, as far as that is known.
    pub fn restore(&self, command: &mut Command) {
        let sudos = ["SUDO_UID", "SUDO_GID", "SUDO_USER", "SUDO_COMMAND", "SUDO_HOME", "MAIL"];
        for name in sudos.into_iter().chain(["DOAS_USER"]) {
            command.env_remove(name);
        }
        command
            .env("USER", &self.name)
            .env("LOGNAME", &self.name)
            .envs(self.home.iter().map(|home| ("HOME", home)));
    }
}

/// What a program prints, or nothing.
fn ask(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).trim().into()).unwrap_or_default()
}
