//! A folder of the cgroup v2 hierarchy.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;

use super::process::Process;
use crate::error::hinted;
use crate::host::mountinfo;
use crate::paths::{join, within};

pub struct Cgroup {
    /// Everything is read through this, so that a name which is swapped later changes nothing.
    folder: File,
    pub path: PathBuf,
    /// The kernel's own number for it, which is never reused.
    pub id: u64,
    pub owner: u32,
}

impl Cgroup {
    pub fn open(path: &Path) -> Result<Cgroup> {
        let folder = File::options().read(true).custom_flags(libc::O_DIRECTORY).open(path)?;
        if rustix::fs::fstatfs(&folder)?.f_type != libc::CGROUP2_SUPER_MAGIC {
            return Err(hinted(
                "it is not a folder of the cgroup v2 hierarchy",
                "`findmnt -t cgroup2` shows where that is, and the `0::` line of /proc/PID/cgroup \
                 a process's place in it.",
            ));
        }
        let (status, path) = (folder.metadata()?, fs::read_link(through(&folder))?);
        Ok(Cgroup { folder, path, id: status.ino(), owner: status.uid() })
    }

    /// The cgroup that an engine made for the container `id`, whose first process is `init`.
    pub fn of_container(id: &str, init: Process) -> Result<Cgroup> {
        let table = init.read("cgroup");
        let place = containers_place(&table, id).ok_or_else(|| {
            hinted(
                format!("process {} is in no cgroup of that container", init.0),
                "The engine may run on another kernel, as with Docker Desktop, or turntrace in \
                 another PID namespace: run it beside the container, with the host's PIDs. If the \
                 container has no cgroup of its own, attach with --pid.",
            )
        })?;
        let mounts = mountinfo::own()?;
        let mut hierarchy = mounts.iter().filter(|mount| mount.kind == "cgroup2");
        let path = hierarchy.find_map(|it| Some(join(&it.point, within(place, &it.root)?)));
        let path = path.filter(|_| !place.starts_with(b"/../")).ok_or_else(|| {
            hinted(
                "its cgroup is out of sight",
                "turntrace needs the host's cgroup v2 hierarchy. In a container, give it \
                 --cgroupns host.",
            )
        })?;
        Cgroup::open(&path.to_path_lossy()).with_context(|| format!("cannot open {path}"))
    }

    pub fn exists(&self) -> bool {
        rustix::fs::statat(&self.folder, "cgroup.procs", rustix::fs::AtFlags::empty()).is_ok()
    }

    /// Whether a container's first process is right here, or only as far down as systemd and crun put it.
    pub fn is_home_of(&self, init: Process) -> bool {
        let own = through(&self.folder);
        ["", "init.scope", "container", "container/init.scope"].iter().any(|below| {
            let listed = fs::read_to_string(own.join(below).join("cgroup.procs"));
            listed.is_ok_and(|listed| listed.lines().any(|pid| pid.parse() == Ok(init.0)))
        })
    }

    /// Those in it and below it. One from another PID namespace has the number 0.
    pub fn processes(&self) -> Result<Vec<Process>> {
        let (mut processes, mut folders) = (Vec::new(), vec![through(&self.folder)]);
        while let Some(folder) = folders.pop() {
            let mut visit = || -> std::io::Result<()> {
                for entry in fs::read_dir(&folder)? {
                    let entry = entry?;
                    folders.extend(entry.file_type()?.is_dir().then(|| entry.path()));
                }
                let listed = fs::read_to_string(folder.join("cgroup.procs"))?;
                processes.extend(listed.lines().filter_map(|pid| pid.parse().ok()).map(Process));
                Ok(())
            };
            match visit().map_err(|error| (error.raw_os_error(), error)) {
                // It was just removed, or it is threaded and its parent lists its processes.
                Ok(()) | Err((Some(libc::ENOENT | libc::ENODEV | libc::EOPNOTSUPP), _)) => {}
                Err((_, error)) => return Err(error).context("cannot list its processes"),
            }
        }
        Ok(processes)
    }
}

fn through(folder: &File) -> PathBuf {
    format!("/proc/self/fd/{}", folder.as_raw_fd()).into()
}

/// The path in a `/proc/PID/cgroup`, down to the folder that is named after the container. Its
/// processes may have moved further down.
fn containers_place<'a>(table: &'a [u8], id: &str) -> Option<&'a [u8]> {
    let path = table.lines().find_map(|line| line.strip_prefix(b"0::"))?;
    let named = path.find(id).filter(|_| id.len() >= 32)?;
    Some(&path[..path[named..].find("/").map_or(path.len(), |rest| named + rest)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_containers_cgroup_is_the_folder_with_its_id() {
        let id = "0123456789abcdef".repeat(4);
        let place = |table: &str, id: &str| {
            let table = table.replace("ID", id);
            containers_place(table.as_bytes(), id)
                .map(|it| it.as_bstr().to_string().replace(id, "ID"))
        };
        assert_eq!(place("1:cpu:/x\n0::/docker/ID\n", &id).unwrap(), "/docker/ID");
        assert_eq!(place("0::/m/libpod-ID.scope/init.scope\n", &id).unwrap(), "/m/libpod-ID.scope");
        assert_eq!(place("1:cpu:/docker/ID\n0::/user.slice\n", &id), None);
        assert_eq!(place("0::/system.slice\n", "system"), None);
    }
}
