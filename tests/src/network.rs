//! A network that only one test can reach, and its servers. They last as long as the test binary.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::path::PathBuf;
use std::{fs, thread};

use rustix::thread::UnshareFlags;
use serde_json::Value;

use crate::{Project, finish, items, text};

/// An address that is not loopback's, and which every name has.
pub const REMOTE: &str = "192.0.2.1";

impl Project {
    /// Moves this thread to a network of its own, which has loopback and [`REMOTE`]'s neighbourhood.
    pub fn isolate_network(&self) {
        enter_a_new_network();
        self.sh(&format!("busybox ip link set lo up; busybox ip address add {REMOTE}/24 dev lo"));
    }

    /// Gives [`REMOTE`] to a second network, one link away, which serves the project's files on the
    /// ports 80 and 443.
    pub fn serve_files_from_afar(&self) {
        let (near, root) = (rustix::thread::gettid().as_raw_nonzero(), self.root.clone());
        let mut link = self.command("sh");
        link.arg("-ec").arg(format!(
            "ip link add far type veth peer name near netns {near}
            ip address add {REMOTE}/24 dev far; ip link set far up"
        ));
        let far = move || {
            enter_a_new_network();
            finish(&mut link).succeeds();
            [80, 443]
                .iter()
                .for_each(|port| serve_files(&format!("{REMOTE}:{port}"), root.clone()));
        };
        thread::spawn(far).join().unwrap();
        self.sh(&format!(
            "ip address del {REMOTE}/24 dev lo; ip address add 192.0.2.53/24 dev near; ip link set near up"
        ));
    }

    /// In that network, starts a resolver and makes it this thread's.
    pub fn use_resolver(&self) {
        resolve("192.0.2.53:53");
        fs::write(self.top().join("resolv.conf"), "nameserver 192.0.2.53\n").unwrap();
        self.mount("--bind ../resolv.conf", fs::canonicalize("/etc/resolv.conf").unwrap());
    }

    /// The verdicts on outcomes, with commas between them.
    #[track_caller]
    pub fn outcomes(&self, flags: &str) -> String {
        let answer = self.json(&format!("check {flags}"));
        let each = items(&answer["outcomes"]).iter().map(crate::receipt::describe_verdict);
        each.collect::<Vec<_>>().join(", ")
    }
}

fn enter_a_new_network() {
    #[expect(deprecated, reason = "only unsharing the descriptor table is unsound")]
    rustix::thread::unshare(UnshareFlags::NEWNET).unwrap();
}

/// Each connection of a scope, as in `tcp 127.0.0.1:80 a.test by http ECONNREFUSED x2`.
pub fn connections(scope: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        let host = it["host"].as_str().map(|host| format!("{host} by {}", text(&it["host_from"])));
        let accepted = it["accepted"].as_bool().map(|it| if it { "accepted" } else { "refused" });
        let count = (it["count"] != 1).then(|| format!("x{}", it["count"]));
        let remarks = [host.as_deref(), accepted, it["errno"].as_str(), count.as_deref()];
        remarks.into_iter().flatten().fold(socket(it), |all, it| format!("{all} {it}"))
    };
    // The C library asks for a cache of names that is not there.
    let is_meant = |it: &&Value| !it["path"].as_str().is_some_and(|it| it.contains("/nscd/"));
    items(&scope["connections"]).iter().filter(is_meant).map(describe).collect()
}

pub fn listeners(scope: &Value) -> Vec<String> {
    let describe = |it: &Value| socket(it) + if it["outlived"] == true { " outlived" } else { "" };
    items(&scope["listeners"]).iter().map(describe).collect()
}

fn socket(it: &Value) -> String {
    let address = it["address"].as_str().map(|address| format!("{address}:{}", it["port"]));
    let place = address.as_deref().or(it["path"].as_str()).unwrap_or("many");
    format!("{} {place}", text(&it["protocol"]))
}

/// Has `answer` take each connection, on a thread of its own.
pub fn serve(
    address: &str,
    answer: impl Fn(TcpStream) -> std::io::Result<()> + Clone + Send + 'static,
) {
    let listener = TcpListener::bind(address).unwrap();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = answer.clone();
            thread::spawn(move || answer(stream));
        }
    });
}

/// Reads the head of a request, and gives its target.
fn target(stream: &TcpStream) -> std::io::Result<String> {
    let mut lines = BufReader::new(stream);
    // A TLS client is sent away.
    if lines.fill_buf()?.first().is_none_or(|it| !it.is_ascii_uppercase()) {
        return Err(std::io::ErrorKind::InvalidData.into());
    }
    let head: Vec<_> =
        lines.lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    Ok(head[0].split([' ', '?']).nth(1).unwrap_or_default().into())
}

/// Serves the files of a folder by HTTP.
pub fn serve_files(address: &str, folder: PathBuf) {
    serve(address, move |mut stream| {
        let path = folder.join(target(&stream)?.trim_start_matches('/'));
        let kind = if path.is_dir() { "text/html" } else { "application/octet-stream" };
        let body = fs::read(if path.is_dir() { path.join("index.html") } else { path });
        let (status, body) = body.map_or(("404 No", Vec::new()), |body| ("200 OK", body));
        let head =
            format!("Content-Type: {kind}\r\nContent-Length: {}\r\nConnection: close", body.len());
        stream
            .write_all(&[format!("HTTP/1.1 {status}\r\n{head}\r\n\r\n").as_bytes(), &body].concat())
    });
}

/// A proxy for HTTP and SOCKS 5, which refuses hosts that begin with `no.` and then hangs up on the rest.
pub fn serve_proxy(address: &str) {
    serve(address, |mut stream| {
        let mut bytes = [0; 512];
        if stream.peek(&mut bytes[..1])? == 1 && bytes[0] == 5 {
            let _greeting = stream.read(&mut bytes)?;
            stream.write_all(&[5, 0])?;
            let _request = stream.read(&mut bytes)?;
            let status = if bytes[5..].starts_with(b"no.") { 2 } else { 0 };
            return stream.write_all(&[5, status, 0, 1, 0, 0, 0, 0, 0, 0]);
        }
        let status = if target(&stream)?.starts_with("no.") { "403 No" } else { "200 OK" };
        stream.write_all(format!("HTTP/1.1 {status}\r\n\r\n").as_bytes())
    });
}

/// A resolver to which every name is an alias of one that has the address [`REMOTE`].
pub fn resolve(address: &str) {
    let socket = UdpSocket::bind(address).unwrap();
    thread::spawn(move || {
        let mut query = [0; 512];
        while let Ok((_, asker)) = socket.recv_from(&mut query) {
            let end = 12 + query[12..].iter().position(|&it| it == 0).unwrap() + 5;
            let count = if query[end - 3] == 1 { 2 } else { 0 };
            let head = [query[0], query[1], 0x81, 0x80, 0, 1, 0, count, 0, 0, 0, 0];
            let records = b"\xc0\x0c\0\x05\0\x01\0\0\0\x09\0\x05\x03cdn\0\x03cdn\0\0\x01\0\x01\0\0\0\x09\0\x04\xc0\0\x02\x01";
            let answer =
                [&head[..], &query[12..end], if count > 0 { records } else { &[] }].concat();
            socket.send_to(&answer, asker).unwrap();
        }
    });
}
