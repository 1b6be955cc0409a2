//! The name of a host, in a connection's first bytes or in a resolver's answer. No other byte is kept.

use std::net::IpAddr;

use bstr::ByteSlice;
use http::uri::Authority;
use simple_dns::rdata::RData;
use simple_dns::{Packet, PacketFlag};
use turntrace_ebpf::record::FIRST_BYTES;

use crate::facts::network::{Host, Service, Source};

const TLS_HANDSHAKE: u8 = 0x16;
const MOST_HEADERS: usize = 128;

/// What a connection's first bytes tell.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Opening {
    pub host: Option<Host>,
    pub service: Option<Service>,
}

/// `None` while more bytes may yet tell something.
pub fn opening(sent: &[u8]) -> Option<Opening> {
    let host = match sent {
        [] => return None,
        [TLS_HANDSHAKE, ..] => tls(sent)?,
        [4, ..] => socks4(sent),
        [5, rest @ ..] => socks5(rest)?,
        [b'S', b'S', b'H', b'-', ..] => {
            return Some(Opening { host: None, service: Some(Service::Daemon) });
        }
        _ => match forwarded(sent)? {
            None => return request(sent),
            host => host,
        },
    };
    Some(Opening { host, service: None })
}

/// The hosts that a proxy is asked for in one more send. `unread` keeps a request's unfinished line.
pub fn requests(unread: &mut Vec<u8>, sent: &[u8]) -> Vec<Host> {
    let joined = [&std::mem::take(unread), sent].concat();
    // What was kept may have been the end of a body.
    let starts_anew = forwarded(sent).flatten().is_some() || forwarded(&joined) == Some(None);
    let (mut rest, mut hosts) = (if starts_anew { sent } else { &joined }, Vec::new());
    while let Some(host) = forwarded(rest) {
        let has_no_body =
            host.is_some() && (rest.starts_with(b"GET ") || rest.starts_with(b"HEAD "));
        hosts.extend(host);
        rest = rest.split_once_str("\r\n\r\n").filter(|_| has_no_body).unwrap_or_default().1;
    }
    *unread = rest.into();
    hosts
}

/// Whether what a proxy was `sent` is a request that it passes on, and none for a tunnel.
pub fn asks_for_a_url(sent: &[u8]) -> bool {
    !matches!(sent, [4 | 5, ..]) && !sent.starts_with(b"CONNECT ")
}

/// Whether the proxy that was `sent` a request has agreed to it, once that shows.
pub fn accepted(sent: &[u8], received: &[u8]) -> Option<bool> {
    match (sent.first()?, received) {
        (4, [0, status, ..]) => Some(*status == 0x5A),
        (5, [5, 0, 5, status, ..] | [5, 2, _, 0, 5, status, ..]) => Some(*status == 0),
        (4 | 5, _) => None,
        _ => {
            let mut response = httparse::Response::new(&mut []);
            // The headers do not matter, so neither does an error in them.
            let _ = response.parse(received);
            match (response.code?, !asks_for_a_url(sent)) {
                (200..300, _) | (300..400, false) => Some(true),
                // The program may ask again with a password. Or the host itself has answered.
                (407, _) | (_, false) => None,
                _ => Some(false),
            }
        }
    }
}

/// The name that a DNS answer is about, and its addresses.
pub fn answer(message: &[u8]) -> Option<(String, Vec<IpAddr>)> {
    let packet = Packet::parse(message).ok().filter(|it| it.has_flags(PacketFlag::RESPONSE))?;
    let addresses = packet.answers.iter().filter_map(|record| match &record.rdata {
        RData::A(it) => Some(IpAddr::V4(it.address.into())),
        RData::AAAA(it) => Some(IpAddr::V6(it.address.into()).to_canonical()),
        _ => None,
    });
    Some((name(packet.questions.first()?.qname.to_string().as_bytes())?, addresses.collect()))
}

/// Text that is a host's name, and no address.
fn name(text: &[u8]) -> Option<String> {
    let text = str::from_utf8(text.strip_suffix(b".").unwrap_or(text)).ok()?;
    let is_plain = text.bytes().all(|it| it.is_ascii_alphanumeric() || b".-_".contains(&it));
    let is_name = is_plain && (1..=253).contains(&text.len()) && text.parse::<IpAddr>().is_err();
    is_name.then(|| text.to_ascii_lowercase())
}

/// A target that is neither a name nor an address gives a host without a name.
fn by_proxy(target: &[u8], port: u16) -> Host {
    let address = target.trim_with(|it| it == '[' || it == ']').to_str_lossy().parse::<IpAddr>();
    let name = address.map(|it| it.to_canonical().to_string()).ok().or_else(|| name(target));
    Host { name: name.unwrap_or_default(), source: Source::Proxy { port, accepted: None } }
}

/// The host in an HTTP request to a proxy. Only the first line is read, and leniently: whatever a
/// proxy might pass on must not look local.
fn forwarded(sent: &[u8]) -> Option<Option<Host>> {
    let line = sent.trim_ascii_start().lines_with_terminator().next().unwrap_or_default();
    let (method, rest) = line.split_once_str(" ").unwrap_or((line, b""));
    let has_ended = line.ends_with(b"\n");
    if !method.iter().all(|it| it.is_ascii_alphabetic() || b"-_".contains(it))
        || has_ended && !rest.contains_str(" HTTP/1.")
        || !has_ended && method.iter().any(u8::is_ascii_lowercase)
        || rest.starts_with(b"/")
    {
        return Some(None);
    }
    if !has_ended && sent.len() < FIRST_BYTES as usize {
        return None;
    }
    let (usual, rest) = match rest.trim_ascii_start().split_once_str("://") {
        Some((scheme, rest)) if scheme.iter().all(u8::is_ascii_alphabetic) => {
            (if scheme.eq_ignore_ascii_case(b"http") { 80 } else { 443 }, rest)
        }
        _ if method == b"CONNECT" => (443, rest.trim_ascii_start()),
        _ => return Some(None),
    };
    let place = rest.find_byteset("/?# ").and_then(|end| rest[..end].rsplit_str("@").next());
    Some(Some(match place.and_then(|it| Authority::try_from(it).ok()) {
        Some(it) => by_proxy(it.host().as_bytes(), it.port_u16().unwrap_or(usual)),
        None => by_proxy(b"", 0),
    }))
}

fn tls(mut sent: &[u8]) -> Option<Option<Host>> {
    let mut acceptor = rustls::server::Acceptor::default();
    while acceptor.read_tls(&mut sent).is_ok_and(|read| read > 0) {}
    let Ok(accepted) = acceptor.accept() else { return Some(None) };
    let name = accepted?.client_hello().server_name().and_then(|it| name(it.as_bytes()));
    Some(name.map(|name| Host { name, source: Source::Tls }))
}

/// Many a binary protocol begins with these bytes, so the request must be all that was sent.
fn socks4(sent: &[u8]) -> Option<Host> {
    let (&[4, 1, high, low, a, b, c, d], rest) = sent.split_first_chunk()? else { return None };
    let port = u16::from_be_bytes([high, low]);
    let strings: Vec<_> = rest.strip_suffix(b"\0")?.split_str("\0").collect();
    match (&strings[..], [a, b, c]) {
        _ if port == 0 || !strings[0].iter().all(u8::is_ascii_graphic) => None,
        ([_, host], [0, 0, 0]) if host.iter().min() > Some(&b' ') => Some(by_proxy(host, port)),
        ([_], [1..=255, _, _]) => {
            Some(by_proxy(IpAddr::from([a, b, c, d]).to_string().as_bytes(), port))
        }
        _ => None,
    }
}

/// What follows the version: the ways to log in, perhaps a user and a password, and the request.
fn socks5(sent: &[u8]) -> Option<Option<Host>> {
    fn counted(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
        let (length, rest) = bytes.split_first()?;
        rest.split_at_checked(usize::from(*length))
    }
    let mut rest = counted(sent)?.1;
    if let [1, login @ ..] = rest {
        rest = counted(counted(login)?.1)?.1;
    }
    let text = |ip: IpAddr| ip.to_string().into_bytes();
    let (target, rest) = match rest.split_first_chunk()? {
        ([5, 1, 0, 1], rest) => {
            rest.split_first_chunk::<4>().map(|it| (text((*it.0).into()), it.1))
        }
        ([5, 1, 0, 4], rest) => {
            rest.split_first_chunk::<16>().map(|it| (text((*it.0).into()), it.1))
        }
        ([5, 1, 0, 3], rest) => counted(rest).map(|it| (it.0.into(), it.1)),
        // It is asked to listen, or to pass datagrams on.
        ([5, 2 | 3, 0, 1 | 3 | 4], _) => return Some(Some(by_proxy(b"", 0))),
        _ => return Some(None),
    }?;
    Some(Some(by_proxy(&target, u16::from_be_bytes(*rest.first_chunk()?))))
}

fn request(sent: &[u8]) -> Option<Opening> {
    // The parser gives headers only of a head that has ended.
    let lines = &sent[..sent.rfind_byte(b'\n').map_or(0, |end| end + 1)];
    let head = if lines.is_empty() { sent.into() } else { [lines, b"\r\n"].concat() };
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let length = match request.parse(&head) {
        Ok(httparse::Status::Complete(length)) => length,
        Ok(httparse::Status::Partial) => return None,
        Err(_) => return Some(Opening::default()),
    };
    let target = request.path?;
    let header = request.headers.iter().find(|it| it.name.eq_ignore_ascii_case("host"));
    if header.is_none() && length > lines.len() {
        return None;
    }
    let authority = header.and_then(|it| Authority::try_from(it.value).ok());
    let name = authority.and_then(|it| name(it.host().as_bytes()));
    let is_engine =
        target.ends_with("/_ping") || target.starts_with("/v1.") && target.contains("/containers/");
    Some(Opening {
        host: name.map(|name| Host { name, source: Source::Http }),
        service: is_engine.then_some(Service::Daemon),
    })
}
