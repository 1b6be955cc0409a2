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

/// How many requests are read at once, and how long each may take to arrive.
const CONNECTIONS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(2);

/// Who sent a request, by the kernel's word.
#[derive(Clone, Copy)]
pub struct Peer {
    pub uid: u32,
    pub pid: u32,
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
pub fn listen(name: &str) -> Result<UnixListener> {
    let listener =
        std::os::unix::net::UnixListener::bind_addr(&SocketAddr::from_abstract_name(name)?);
    let listener = listener.context("cannot open the collector's socket")?;
    listener.set_nonblocking(true)?;
    Ok(UnixListener::from_std(listener)?)
}

/// `owner` is the recording's user.
pub async fn serve(
    listener: UnixListener,
    slot: Slot,
    owner: u32,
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
    owner: u32,
    service: mpsc::Sender<Question>,
    reading: Arc<Semaphore>,
) -> Result<()> {
    let credentials = stream.peer_cred()?;
    let peer = Peer { uid: credentials.uid(), pid: credentials.pid().unwrap_or(0) as u32 };
    let admitted = [0, owner].contains(&peer.uid) || {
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
