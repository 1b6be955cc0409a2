//! The user behind `sudo turntrace`, who is the one to record for and to run the command as.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::host::rights::User;

/// The user on whose behalf this process runs: under `sudo`, the one who typed it.
pub fn invoking_user() -> u32 {
    let uid = rustix::process::getuid().as_raw();
    let behind_sudo = || std::env::var("SUDO_UID").ok()?.parse().ok();
    if uid == 0 { behind_sudo().unwrap_or(0) } else { uid }
}

pub struct Invoker {
    pub user: User,
    name: String,
    pub home: Option<PathBuf>,
}

impl Invoker {
    /// `None` unless this process is root by way of sudo.
    pub fn find() -> Result<Option<Invoker>> {
        let uid = invoking_user();
        if uid == rustix::process::getuid().as_raw() {
            return Ok(None);
        }
        let gid = std::env::var("SUDO_GID").ok().and_then(|gid| gid.parse().ok());
        let gid = gid.context("SUDO_UID is set, and SUDO_GID is not")?;
        // These programs know the system's name service, which a static binary cannot load.
        let entry = ask("getent", &["passwd", &uid.to_string()]);
        let entry: Vec<_> = entry.split(':').collect();
        let name = std::env::var("SUDO_USER").unwrap_or_else(|_| entry[0].into());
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

    /// Makes this process the user, and takes away the ticket that would let the agent use sudo.
    /// It must have no other threads yet.
    pub fn step_down(&self) -> Result<()> {
        self.user.become_user()?;
        ask("sudo", &["-k"]);
        Ok(())
    }

    /// Undoes what sudo did to the environment, as far as that is known.
    pub fn restore(&self, command: &mut Command) {
        for name in ["SUDO_UID", "SUDO_GID", "SUDO_USER", "SUDO_COMMAND", "SUDO_HOME", "MAIL"] {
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
