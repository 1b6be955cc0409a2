//! Asking Docker or Podman about a container, with the rights of the calling thread.

use std::io::{ErrorKind, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bstr::ByteSlice;
use rustix::net::SocketAddrUnix;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::collector::socket::client::connect_to;
use crate::error::hinted;

const PATIENCE: Duration = Duration::from_secs(10);
const ANSWER_LIMIT: u64 = 16 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Engine {
    /// Docker's API, which Podman serves too.
    Socket(PathBuf),
    /// Podman needs no daemon, so often there is only its program.
    Podman(PathBuf),
}

/// What an engine says of a container.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Container {
    pub engine: Engine,
    /// `docker` or `podman`.
    pub brand: String,
    pub id: String,
    pub name: String,
    /// Its first process, while it runs.
    pub pid: Option<u32>,
    pub status: String,
    /// When it last started, if ever. The text is only compared.
    pub started: Option<String>,
    pub folder: String,
    pub runtime: String,
}

/// Whether Docker and Podman allow this name or ID.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "_.-".contains(it))
}

impl Engine {
    /// Those that the environment names, or that are in their usual places. Docker comes first.
    pub fn find() -> Result<Vec<Engine>> {
        let own = std::env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
        let sockets = |name: &str| -> Vec<Engine> {
            let places = ["/run".into()].into_iter().chain(own.clone());
            places.map(|it| it.join(name)).filter(|it| it.exists()).map(Engine::Socket).collect()
        };
        let programs = std::env::var_os("PATH").unwrap_or_default();
        let podman = std::env::split_paths(&programs).map(|it| it.join("podman"));
        let podman = podman.filter(|it| it.is_absolute() && it.is_file()).take(1);
        let podman = podman.map(Engine::Podman).chain(sockets("podman/podman.sock")).collect();
        let docker = named("DOCKER_HOST")?.unwrap_or_else(|| sockets("docker.sock"));
        let engines = [docker, named("CONTAINER_HOST")?.unwrap_or(podman)].concat();
        if engines.is_empty() {
            return Err(hinted(
                "found neither Docker's socket nor Podman",
                "Name the engine's socket with DOCKER_HOST=unix://PATH, or attach with --cgroup.",
            ));
        }
        Ok(engines)
    }

    /// `None` if it has no container of that name or ID.
    pub fn inspect(&self, name: &str) -> Result<Option<Container>> {
        ensure!(is_name(name), "no container can have that name");
        let found = match self {
            Engine::Socket(socket) => Answer::of(socket, name).and_then(|it| it.container(self)),
            Engine::Podman(program) => ask_podman(program, name)
                .and_then(|found| found.map(|it| self.describe("podman", &it[0])).transpose()),
        };
        found.map_err(|error| self.explain(error))
    }

    /// Whether this thread can reach an engine that is root's, and that agrees about the container.
    /// Whoever can do so is as good as root.
    pub fn vouches_for(&self, claimed: &Container) -> Result<bool> {
        let Engine::Socket(socket) = self else { return Ok(false) };
        if !is_name(&claimed.id) || std::fs::metadata(socket)?.uid() != 0 {
            return Ok(false);
        }
        let answer = Answer::of(socket, &claimed.id)?;
        let is_engine = answer.from_root && answer.brand().is_some();
        let found = answer.container(self)?.filter(|_| is_engine);
        Ok(found.is_some_and(|it| (&it.id, it.pid) == (&claimed.id, claimed.pid)))
    }

    fn describe(&self, brand: &str, found: &Value) -> Result<Container> {
        let text = |pointer| found.pointer(pointer).and_then(Value::as_str);
        let pid = found["State"]["Pid"].as_u64().and_then(|pid| u32::try_from(pid).ok());
        let status = text("/State/Status").context("its answer describes no container")?;
        Ok(Container {
            engine: self.clone(),
            brand: brand.into(),
            id: text("/Id").context("its answer has no ID")?.into(),
            name: text("/Name").unwrap_or_default().trim_start_matches('/').into(),
            // Podman has a process for a container that is only being set up.
            pid: pid.filter(|&pid| pid != 0 && ["running", "paused"].contains(&status)),
            status: status.into(),
            started: text("/State/StartedAt").filter(|it| !it.starts_with("0001-")).map(Into::into),
            folder: text("/Config/WorkingDir").filter(|it| !it.is_empty()).unwrap_or("/").into(),
            runtime: text("/OCIRuntime").or(text("/HostConfig/Runtime")).unwrap_or_default().into(),
        })
    }

    fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let (Engine::Socket(place) | Engine::Podman(place)) = self;
        let engine = format!("the engine at {}", place.display());
        match error.downcast_ref::<std::io::Error>().map(std::io::Error::kind) {
            Some(ErrorKind::PermissionDenied) => hinted(
                format!("you have no permission to use {engine}"),
                "You can attach only to containers that you can control. Try it with sudo.",
            ),
            Some(ErrorKind::WouldBlock | ErrorKind::TimedOut) => hinted(
                format!("{engine} does not answer within {} seconds", PATIENCE.as_secs()),
                "It may be stuck. --cgroup and --pid need no engine.",
            ),
            Some(_) => hinted(
                format!("{engine} does not answer: {error}"),
                "Start it, or name its socket with DOCKER_HOST or CONTAINER_HOST.",
            ),
            None => error.context(format!("cannot use {engine}")),
        }
    }
}

fn named(variable: &str) -> Result<Option<Vec<Engine>>> {
    let Some(address) = std::env::var(variable).ok().filter(|it| !it.is_empty()) else {
        return Ok(None);
    };
    let socket = address.strip_prefix("unix://").ok_or_else(|| {
        hinted(
            format!("{variable} names no unix:// socket"),
            "turntrace sees only its own kernel. Run it on the engine's machine.",
        )
    })?;
    Ok(Some(vec![Engine::Socket(std::path::absolute(socket)?)]))
}

/// The reply of an engine's socket.
struct Answer {
    from_root: bool,
    head: String,
    body: Vec<u8>,
}

impl Answer {
    fn of(socket: &Path, name: &str) -> Result<Answer> {
        let address = SocketAddrUnix::new(socket).map_err(std::io::Error::from)?;
        let mut stream = connect_to(&address, PATIENCE)?;
        let from_root = rustix::net::sockopt::socket_peercred(&stream)?.uid.is_root();
        // In HTTP/1.0 the body is all that follows the head, which spares us a client library.
        let request = format!("GET /containers/{name}/json HTTP/1.0\r\nHost: engine\r\n\r\n");
        stream.write_all(request.as_bytes())?;
        let mut reply = Vec::new();
        stream.take(ANSWER_LIMIT).read_to_end(&mut reply)?;
        let (head, body) = reply.split_once_str("\r\n\r\n").context("its answer is not HTTP")?;
        Ok(Answer { from_root, head: head.to_str_lossy().to_lowercase(), body: body.into() })
    }

    fn brand(&self) -> Option<&'static str> {
        [("\nserver: libpod/", "podman"), ("\nserver: docker/", "docker")]
            .into_iter()
            .find_map(|(header, brand)| self.head.contains(header).then_some(brand))
    }

    fn container(&self, engine: &Engine) -> Result<Option<Container>> {
        let body = || serde_json::from_slice::<Value>(&self.body).context("its answer is not JSON");
        match self.head.split(' ').nth(1) {
            Some("200") => engine.describe(self.brand().unwrap_or("docker"), &body()?).map(Some),
            Some("404") => Ok(None),
            _ => Err(anyhow!("it says: {}", body()?["message"].as_str().unwrap_or("nothing"))),
        }
    }
}

fn ask_podman(program: &Path, name: &str) -> Result<Option<Value>> {
    // Files, since a pipe would have to be read while we keep an eye on the time.
    let mut outputs = [tempfile::tempfile()?, tempfile::tempfile()?];
    let mut podman = Command::new(program);
    podman.args(["container", "inspect", "--", name]).stdin(Stdio::null());
    // In a group of its own, a Ctrl-C that is meant for us does not look like a failure of it.
    std::os::unix::process::CommandExt::process_group(&mut podman, 0);
    let mut child =
        podman.stdout(outputs[0].try_clone()?).stderr(outputs[1].try_clone()?).spawn()?;
    let asked = Instant::now();
    while child.try_wait()?.is_none() {
        if asked.elapsed() > PATIENCE {
            let _ = (child.kill(), child.wait());
            return Err(std::io::Error::from(ErrorKind::TimedOut).into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let [found, complaint] = outputs.each_mut().map(|file| {
        file.rewind()?;
        std::io::read_to_string(file)
    });
    match complaint? {
        _ if child.wait()?.success() => Ok(Some(serde_json::from_str(&found?)?)),
        complaint if complaint.contains("no such container") => Ok(None),
        complaint => bail!("it says: {}", complaint.trim()),
    }
}
