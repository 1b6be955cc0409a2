//! An OTLP/HTTP receiver on loopback that answers from a script.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use rustls::{ServerConfig, ServerConnection, StreamOwned};

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
    pub arrived: Instant,
}

/// The status line's code and any headers, then the body. An empty head hangs up instead.
pub type Answer = (&'static str, &'static [u8]);

pub struct Receiver {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Receiver {
    /// After the scripted answers, it accepts everything.
    pub fn start(answers: &[Answer], tls: Option<ServerConfig>) -> Receiver {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let (log, answers, tls) = (requests.clone(), answers.to_vec(), tls.map(Arc::new));
        let answer = move |request| {
            let mut log = log.lock().unwrap();
            log.push(request);
            answers.get(log.len() - 1).copied().unwrap_or(("200 OK", b""))
        };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                // A client that does not trust us hangs up, and its own error is what is tested.
                let _ = match tls.clone().map(|config| ServerConnection::new(config).unwrap()) {
                    Some(session) => serve(StreamOwned::new(session, stream), &answer),
                    None => serve(stream, &answer),
                };
            }
        });
        Receiver { url, requests }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(stream: impl Read + Write, answer: impl Fn(Request) -> Answer) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let head = (&mut stream).lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    let path =
        head.first().and_then(|line| line.split(' ').nth(1)).ok_or(io::ErrorKind::NotFound)?;
    let fields = head.iter().filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<_, String> =
        fields.map(|(name, it)| (name.to_lowercase(), it.into())).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
    stream.read_exact(&mut body)?;
    let (head, body) =
        answer(Request { path: path.into(), headers, body, arrived: Instant::now() });
    if head.is_empty() {
        return Ok(());
    }
    let head =
        format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len());
    stream.get_mut().write_all(&[head.as_bytes(), body].concat())?;
    stream.get_mut().flush()
}
