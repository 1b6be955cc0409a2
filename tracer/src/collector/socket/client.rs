//! Talking to a collector. Nothing here starts a runtime or opens a journal, so a hook stays quick.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::net::SocketAddrUnix;

use super::protocol::{Line, MALFORMED, Reply, VERSION};
use crate::error::hinted;
use crate::facts::Header;
use crate::facts::SOCKET_PREFIX;
use crate::facts::mark::Statement;
use crate::host::rights::peer_of;

/// `run` puts the name of its collector's socket into the command's environment under this name.
pub const SOCKET_VARIABLE: &str = "TURNTRACE_SOCKET";

/// The verb that a collector is started with.
pub const COLLECT: &str = "collect";

/// How long a reader waits for a busy collector.
const PATIENCE: Duration = Duration::from_secs(30);

const NOBODY: u32 = 65534;

fn connect(socket: &str, patience: Duration) -> std::io::Result<UnixStream> {
    connect_to(&SocketAddrUnix::new_abstract_name(socket.as_bytes())?, patience)
}

/// No step on this stream waits for longer than `patience`.
pub fn connect_to(address: &SocketAddrUnix, patience: Duration) -> std::io::Result<UnixStream> {
    use rustix::net::{AddressFamily, SocketFlags, SocketType};
    let stream = UnixStream::from(rustix::net::socket_with(
        AddressFamily::UNIX,
        SocketType::STREAM,
        SocketFlags::CLOEXEC,
        None,
    )?);
    // Set first, because connecting waits too when a stopped collector's queue is full.
    stream.set_write_timeout(Some(patience))?;
    stream.set_read_timeout(Some(patience))?;
    rustix::net::connect(&stream, address)?;
    Ok(stream)
}

fn ask(mut stream: &UnixStream, request: &Line<&Statement>) -> Result<Reply> {
    let mut line = serde_json::to_string(request)? + "\n";
    // A collector that refuses does so without reading, and its reason is the better error.
    let sent = stream.write_all(line.as_bytes());
    if sent.as_ref().is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock) {
        sent?;
    }
    line.clear();
    BufReader::new(stream.take(1 << 16)).read_line(&mut line)?;
    serde_json::from_str(&line).context("the collector gave no answer")
}

/// A recording may come from anyone, and must not send us to another program's socket.
fn connect_to_collector(header: &Header, patience: Duration) -> Option<UnixStream> {
    let stream =
        header.socket.starts_with(SOCKET_PREFIX).then(|| connect(&header.socket, patience));
    stream?.ok().filter(|stream| !is_stranger(stream, header.uid))
}

/// Whether the listener is plainly not a collector for `user`. From inside a sandbox, neither its
/// user nor its command may show.
fn is_stranger(stream: &UnixStream, user: u32) -> bool {
    let Ok((uid, pid @ 1..)) = peer_of(stream) else { return false };
    let users = std::fs::read_to_string("/proc/self/uid_map").unwrap_or_default();
    let sees_users = users.split_whitespace().eq(["0", "0", "4294967295"]);
    let command = std::fs::read(format!("/proc/{pid}/cmdline"));
    let collects = |line: &[u8]| line.split(|&byte| byte == 0).any(|it| it == COLLECT.as_bytes());
    sees_users && ![0, user].contains(&uid)
        || command.is_ok_and(|line| !line.is_empty() && !collects(&line))
}

pub fn is_listening(header: &Header) -> bool {
    connect_to_collector(header, Duration::from_secs(1)).is_some()
}

/// Has the recording's collector store every event up to now. False when there is no collector.
pub fn flush(header: &Header) -> Result<bool> {
    let Some(stream) = connect_to_collector(header, PATIENCE) else { return Ok(false) };
    match ask(&stream, &Line::Flush) {
        Ok(Reply::Refused { reason }) => bail!("the collector refused: {reason}"),
        Ok(_) => Ok(true),
        Err(_) if !is_listening(header) => Ok(false),
        Err(_) => Err(hinted(
            format!("the collector of recording {} does not answer", header.id),
            "It may be stopped. Its latest events cannot be read until it runs again.",
        )),
    }
}

/// Sends marks, and returns once they stand in order with the kernel's events. `pid` is in the
/// caller's PID namespace.
pub fn mark(
    socket: &str,
    statements: Vec<Statement>,
    pid: Option<u32>,
    patience: Duration,
) -> Result<()> {
    let send = |statements: Vec<&Statement>| {
        let stream =
            connect(socket, patience).context("the recording's collector is not running")?;
        ask(&stream, &Line::Mark { statements, pid, version: Some(VERSION) })
    };
    let is_unread =
        |reply: &Reply| matches!(reply, Reply::Refused { reason } if reason.starts_with(MALFORMED));
    let mut replies = vec![send(statements.iter().collect())?];
    // A collector of version 1 refuses them all for one that it does not know.
    if is_unread(&replies[0]) && statements.len() > 1 {
        replies = statements.iter().map(|it| send(vec![it])).collect::<Result<_>>()?;
    }
    let mut unknown = 0;
    for reply in replies {
        match reply {
            _ if is_unread(&reply) => unknown += 1,
            Reply::Refused { reason } => bail!("the collector refused the mark: {reason}"),
            Reply::Marked { skipped, .. } => unknown += skipped,
            _ => {}
        }
    }
    if unknown > 0 && unknown == statements.len() {
        return Err(hinted(
            "the collector is of an earlier release and does not know this mark, or the mark is too long",
            "Use the turntrace that started the recording.",
        ));
    }
    Ok(())
}

/// Hands a hook's lines to the collector's log. False if it keeps none.
pub fn log(socket: &str, lines: Vec<String>, patience: Duration) -> Result<bool> {
    Ok(ask(&connect(socket, patience)?, &Line::Log { lines })? == Reply::Done)
}

/// The socket of the recording that the caller runs inside. Nothing holds a new container back until
/// its collector listens, so this waits for one until the container is as old as `patience`.
pub fn enclosing_socket(patience: Duration) -> Option<String> {
    let named = std::env::var(SOCKET_VARIABLE).ok().filter(|socket| !socket.is_empty());
    let look = || listening().into_iter().find(|socket| locate(socket).is_some());
    let mut found = named.or_else(look);
    while found.is_none() && age_of_first_process().is_some_and(|age| age < patience) {
        std::thread::sleep(Duration::from_millis(10));
        found = look();
    }
    found
}

fn age_of_first_process() -> Option<Duration> {
    const TICK: Duration = Duration::from_millis(10);
    let started = crate::host::process::started(1)?;
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Boottime);
    Duration::try_from(now).ok()?.checked_sub(TICK.checked_mul(started.try_into().ok()?)?)
}

/// The file of the recording that the caller runs inside.
pub fn enclosing_recording() -> Option<PathBuf> {
    let named = std::env::var(SOCKET_VARIABLE).ok();
    named
        .and_then(|socket| locate(&socket))
        .or_else(|| listening().iter().find_map(|socket| locate(socket)))
}

fn locate(socket: &str) -> Option<PathBuf> {
    let stream = connect(socket, Duration::from_secs(2)).ok()?;
    // Anyone can listen under such a name. Only root and we may say where our recording is. From a
    // container with users of its own, whoever is outside shows as nobody.
    let (user, pid) = peer_of(&stream).ok()?;
    if ![0, rustix::process::getuid().as_raw()].contains(&user) && (user, pid) != (NOBODY, 0) {
        return None;
    }
    match ask(&stream, &Line::Locate) {
        Ok(Reply::Inside { file }) => Some(bstr::ByteVec::into_path_buf_lossy(Vec::from(file))),
        _ => None,
    }
}

/// The sockets of the collectors whose tree may hold the caller, for one that lost its environment
/// or was attached to. Newest first, so that of nested recordings the inner one wins.
fn listening() -> Vec<String> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let names = table.lines().filter_map(|line| line.rsplit_once(" @")).map(|(_, name)| name);
    let mut sockets: Vec<_> =
        names.filter(|name| name.starts_with(SOCKET_PREFIX)).map(String::from).collect();
    sockets.sort_by(|a, b| b.cmp(a));
    sockets.dedup();
    sockets
}

#[cfg(test)]
mod tests {
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixListener};

    use super::*;

    #[test]
    fn a_collector_of_version_1_gets_the_statements_that_it_knows() {
        let socket = format!("turntrace-test/{}", std::process::id());
        let listener = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&socket).unwrap());
        let collector = std::thread::spawn(move || {
            let mut kept = Vec::new();
            for mut stream in listener.unwrap().incoming().take(5).flatten() {
                let line = BufReader::new(&stream).lines().next().unwrap().unwrap();
                if line.contains("Said") {
                    writeln!(stream, r#"{{"Refused":{{"reason":"the request is malformed, or over 4194304 bytes"}}}}"#).unwrap();
                } else {
                    kept.push(line.contains("TurnEnded"));
                    writeln!(stream, r#""Done""#).unwrap();
                }
            }
            kept
        });
        let unknown = Statement::Said { turn: None, text: String::new() };
        let began = Statement::TurnBegan { turn: None, prompt: None };
        let all = vec![began, unknown.clone(), Statement::TurnEnded { turn: None }];
        mark(&socket, all, None, PATIENCE).unwrap();
        let error = mark(&socket, vec![unknown], None, PATIENCE).unwrap_err();
        assert!(error.to_string().contains("an earlier release"), "{error}");
        assert_eq!(collector.join().unwrap(), [false, true]);
    }
}
