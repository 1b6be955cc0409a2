//! Serving a recording's socket. Anyone on the machine can connect, so every step is bounded.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{Semaphore, mpsc, oneshot};

use super::protocol::{REQUEST_LIMIT, Reply, Request};
use crate::capture::Slot;
use crate::host::rights::status_field;

/// How many requests are read at once, and how long each may take to arrive.
const CONNECTIONS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(2);

/// Who sent a request, by the kernel's word.
#[derive(Clone, Copy)]
pub struct Peer {
    pub uid: u32,
    pub pid: u32,
}

impl Peer {
    /// Whether it is in our own PID namespace, and so in no container that we see from outside.
    pub fn is_beside_us(self) -> bool {
        let depth = |pid: u32| {
            let status = std::fs::read(format!("/proc/{pid}/status")).ok()?;
            Some(status_field(&status, "NSpid")?.split('\t').count())
        };
        depth(self.pid).is_some_and(|theirs| Some(theirs) == depth(std::process::id()))
    }
}

/// What a connection wants of the collector's loop.
pub enum Question {
    /// May this stranger ask anything?
    Knock {
        slot: Slot,
        peer: Peer,
        reply: oneshot::Sender<bool>,
    },
    Request {
        slot: Slot,
        peer: Peer,
        request: Request,
        reply: oneshot::Sender<Reply>,
    },
}

/// The socket is abstract, so that nothing is left of it however the collector ends.
pub fn bind(name: &str) -> Result<std::os::unix::net::UnixListener> {
    let listener =
        std::os::unix::net::UnixListener::bind_addr(&SocketAddr::from_abstract_name(name)?);
    let listener = listener.context("cannot open the collector's socket")?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

/// The recording's user, the `owner`, and root need not knock. Without an owner everyone must, since
/// being root in a container gives no say over another's recording.
pub async fn serve(
    listener: UnixListener,
    slot: Slot,
    owner: Option<u32>,
    service: mpsc::Sender<Question>,
) {
    let reading = Arc::new(Semaphore::new(CONNECTIONS));
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                _ = tokio::spawn(converse(stream, slot, owner, service.clone(), reading.clone()))
            }
            // Out of descriptors. Some will be free soon.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

async fn converse(
    mut stream: UnixStream,
    slot: Slot,
    owner: Option<u32>,
    service: mpsc::Sender<Question>,
    reading: Arc<Semaphore>,
) -> Result<()> {
    let credentials = stream.peer_cred()?;
    let peer = Peer { uid: credentials.uid(), pid: credentials.pid().unwrap_or(0) as u32 };
    let admitted = owner.is_some_and(|owner| [0, owner].contains(&peer.uid)) || {
        let (reply, answer) = oneshot::channel();
        service.send(Question::Knock { slot, peer, reply }).await?;
        answer.await?
    };
    let reply = if admitted {
        let permit = reading.acquire().await?;
        let mut line = Vec::new();
        let mut limited = BufReader::new((&mut stream).take(REQUEST_LIMIT as u64));
        tokio::time::timeout(PATIENCE, limited.read_until(b'\n', &mut line)).await??;
        match Request::read(&std::mem::take(&mut line)) {
            Ok((request, done)) => {
                let (reply, answer) = oneshot::channel();
                service.send(Question::Request { slot, peer, request, reply }).await?;
                drop(permit);
                Some(answer.await?).filter(|reply| *reply != Reply::Done).unwrap_or(done)
            }
            Err(refusal) => refusal,
        }
    } else {
        Reply::Refused {
            reason: "only the recording's user, root and its own processes may ask".into(),
        }
    };
    let line = serde_json::to_string(&reply)? + "\n";
    Ok(tokio::time::timeout(PATIENCE, stream.write_all(line.as_bytes())).await??)
}
