//! How the collector gets its rights, and what an agent could do with the user's.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::check::Check;
use super::elevator::Elevator;
use super::launch::{VERB, needs_sudo};
use crate::host::git::quote;
use crate::host::invoker::invoking_user;
use crate::journal::store::{Store, personal_folder, system_folder};

const INSTALLED: &str = "/usr/local/bin/turntrace";

/// The folder that is written with the user's rights, unless it is the system's store.
pub fn store_folder(store: &Store) -> Result<Option<std::path::PathBuf>> {
    match store.named() {
        Some(folder) => Ok(Some(std::path::absolute(folder).context("cannot find the store")?)),
        None if needs_sudo() || rustix::process::geteuid().is_root() => Ok(None),
        None => personal_folder()
            .map(Some)
            .context("there is no home folder for recordings; name one with --store"),
    }
}

/// `unattended` is the program that started a collector with no password, if one did.
pub(super) fn privilege(unattended: Option<&str>) -> Vec<Check> {
    if !needs_sudo() {
        let how =
            if rustix::process::geteuid().is_root() { "root" } else { "CAP_BPF and CAP_PERFMON" };
        return vec![Check::ok("privilege", format!("{how}, so there is no sudo step"))];
    }
    let exe = std::env::current_exe().unwrap_or_default();
    let overwritable = exe.ancestors().find(|path| is_ours_to_change(path));
    let all = Elevator::candidates();
    let names = all.iter().map(|it| it.name).collect::<Vec<_>>().join(" or ");
    let name = unattended.unwrap_or(if all.is_empty() { "sudo or doas" } else { &names });
    let how = if unattended.is_some() { "with no password" } else { "if it grants that" };
    let mut checks = vec![Check::ok("privilege", format!("{name} starts the collector, {how}"))];
    if unattended.is_none() && !all.is_empty() {
        let user = std::env::var("USER").unwrap_or_else(|_| format!("#{}", invoking_user()));
        let binary = if overwritable.is_some() { Path::new(INSTALLED) } else { &exe };
        let when = if overwritable.is_some() { "install it as said below, and then " } else { "" };
        let rules: Vec<_> = all.iter().map(|it| it.rule(&user, binary, VERB)).collect();
        checks[0].hint = Some(format!("For unattended runs, {when}{}", rules.join("\nOr ")));
    }
    let program = unattended.or(all.first().map(|it| it.name)).unwrap_or("sudo");
    checks.extend(overwritable.map(|path| {
        Check::warning(
            "binary",
            format!(
                "you can change {}, so an agent could replace what {program} runs",
                path.display()
            ),
            installation(program, &exe),
        )
    }));
    checks
}

/// How to get a copy that root owns, and that is then the one which `turntrace` runs.
fn installation(program: &str, exe: &Path) -> String {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found: Vec<_> = std::env::split_paths(&path).map(|it| it.join("turntrace")).collect();
    let word = |path: &Path| quote(path.as_os_str().as_encoded_bytes());
    // As that of `cargo install` does. A rule for the copy would not cover it.
    let earlier =
        found.iter().take_while(|it| *it != Path::new(INSTALLED)).filter(|it| it.exists());
    let mut earlier: Vec<_> = earlier.map(|it| word(it)).collect();
    earlier.dedup();
    let mut command = format!("{program} install -m 755 {} {INSTALLED}", word(exe));
    let mut why = "Use a copy that root owns";
    if !found.iter().any(|it| it == Path::new(INSTALLED)) {
        why = "Use a copy that root owns, and put its folder first on your PATH";
    } else if !earlier.is_empty() {
        why = "Use a copy that root owns, and remove what comes before it on your PATH";
        command += &format!(" && rm -f {} && hash -r", earlier.join(" "));
    }
    format!("{why}:\n{command}")
}

/// What to type for turntrace after sudo, which searches only the system's folders.
pub fn name_for_root() -> String {
    let exe = std::env::current_exe().unwrap_or(INSTALLED.into());
    match exe == Path::new(INSTALLED) || exe == Path::new("/usr/bin/turntrace") {
        true => "turntrace".into(),
        false => quote(exe.as_os_str().as_encoded_bytes()),
    }
}

fn is_ours_to_change(path: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    let writable = rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    std::fs::metadata(path).is_ok_and(|found| {
        found.uid() == rustix::process::getuid().as_raw()
            || (writable && found.mode() & STICKY == 0)
    })
}

pub(super) fn storage(store: &Store) -> Check {
    let exposed = |folder: PathBuf| {
        let finding = format!("{}, which an agent that runs as you can alter", folder.display());
        Check::warning(
            "store",
            finding,
            "Recordings are out of its reach in the default store, when sudo or doas starts the collector.",
        )
    };
    match store_folder(store) {
        Ok(None) if invoking_user() == 0 => exposed(system_folder(0)),
        Ok(None) => Check::ok(
            "store",
            format!("{}, which only root can alter", system_folder(invoking_user()).display()),
        ),
        Ok(Some(folder)) => exposed(folder),
        Err(error) => Check::error("store", &error),
    }
}
