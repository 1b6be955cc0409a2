use std::collections::BTreeMap;

use bytemuck::Zeroable;
use turntrace_ebpf::record::{op, tcp};

use super::hosts::{accepted, answer, opening, requests};
use super::*;
use crate::capture::decode::tests::Nowhere;
use crate::facts::{Operation, network::Connect};

fn heard(sent: &[u8]) -> String {
    let Some(found) = opening(sent) else { return "more".into() };
    let host = found.host.map(|it| format!("{} {:?}", it.name, it.source));
    let told = host.or(found.service.map(|it| format!("{it:?}"))).unwrap_or_default();
    told.replace("{ port: ", "").replace(", accepted: None }", "")
}

fn client_hello(name: &'static str) -> Vec<u8> {
    #[expect(deprecated, reason = "the other provider takes minutes to compile")]
    let provider = rustls::crypto::ring::default_provider().into();
    let settings =
        rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let settings = settings.unwrap().with_root_certificates(rustls::RootCertStore::empty());
    let client = rustls::ClientConnection::new(
        settings.with_no_client_auth().into(),
        name.try_into().unwrap(),
    );
    let mut hello = Vec::new();
    client.unwrap().write_tls(&mut hello).unwrap();
    hello
}

#[test]
fn a_name_is_read_from_each_kind_of_opening_however_that_is_cut() {
    let long = |start: &[u8]| [start, &[b'a'; 4096]].concat()[..4096].to_vec();
    let cases: [(&[u8], &str); 21] = [
        (&client_hello("A.test"), "a.test Tls"),
        (&client_hello("192.0.2.1"), ""),
        (b"GET /a HTTP/1.1\r\nX-Host: b.test\r\nhOST: A.test.:8080\r\n", "a.test Http"),
        (b"GET /a HTTP/1.1\r\nHost: [::1]:80\r\n", ""),
        (b"GET /a HTTP/1.1\r\nHost: a b<i>\r\n", ""),
        (b"GET /a HTTP/1.0\r\n\r\n", ""),
        (b"PUT http://dev:word@a.test/a HTTP/1.1\r\n", "a.test Proxy 80"),
        (b"CONNECT [::ffff:192.0.2.1]:22 HTTP/1.1\r\n", "192.0.2.1 Proxy 22"),
        (b"GET /v1.43/containers/json HTTP/1.1\r\nHost: 127.0.0.1\r\n", "Daemon"),
        (b"\x05\x02\0\x02\x01\x03dev\x04word\x05\x01\0\x03\x06a.test\x01\xbb", "a.test Proxy 443"),
        (b"\x05\x01\0\x05\x01\0\x01\xc0\0\x02\x01\0\x50", "192.0.2.1 Proxy 80"),
        (b"SSH-", "Daemon"),
        (b"GET http://a.test/<a b>`\xff HTTP/1.1\r\n", "a.test Proxy 80"),
        (&long(b"GET HTTP://a.test?"), "a.test Proxy 80"),
        (&long(b"GET http://dev"), " Proxy 0"),
        (b"CONNECT b\xc3\xbc.test:443 HTTP/1.1\r\n", " Proxy 0"),
        (b"CONNECT a!b:22 HTTP/1.1\r\n", " Proxy 22"),
        (b"\x05\x01\0\x05\x03\0\x01", " Proxy 0"),
        (b"GET index.html HTTP/1.1\r\nHost: a.test\r\n", "a.test Http"),
        (b"GET a?to=http://b.test/ HTTP/1.0\r\n\r\n", ""),
        (b"CONNECT /_goRPC_ HTTP/1.0\n\n", ""),
    ];
    for (sent, wanted) in cases {
        assert_eq!(heard(sent), wanted);
        (0..sent.len())
            .for_each(|end| assert_eq!(heard(&sent[..end]), "more", "{wanted} at {end}"));
    }
    assert_eq!(heard(b"\x04\x01\0\x50\0\0\0\x01dev\0a.test\0"), "a.test Proxy 80");
    // MongoDB's length of 260, Redis, and HTTP/2.
    for other in
        [&b"\x04\x01\0\0\x07\0\0\0\0\0\0\0"[..], b"*1\r\n$4\r\nPING\r\n", b"PRI * HTTP/2.0\r\n"]
    {
        assert_eq!(heard(other), "");
    }
}

#[test]
fn each_request_to_a_proxy_names_its_host_and_no_body_does() {
    let sends = [
        "GET http://a/ HTTP/1.1\r\n\r\nGET http://b/ HTTP/1.1\r\n\r\nPU",
        "T http://",
        "c/ HTTP/1.1\r\n\r\nGET http://body/ HTTP/1.1\r\n\r\n",
        "more body",
        "GET http://d/ HTTP/1.1\r\nbad header\r\n\r\n",
    ];
    let mut unread = Vec::new();
    let hosts = sends.iter().flat_map(|it| requests(&mut unread, it.as_bytes()));
    assert_eq!(hosts.map(|it| it.name).collect::<Vec<_>>(), ["a", "b", "c", "d"]);
}

#[test]
fn an_address_has_no_name_while_several_await_their_connection() {
    let (mut lookups, address) = (lookups::Lookups::default(), IpAddr::from([192, 0, 2, 1]));
    let mut connect_after = |names: &[&str]| {
        names.iter().for_each(|name| lookups.learn(name, &[address]));
        lookups.name(address).unwrap_or_default()
    };
    assert_eq!([&["a"][..], &["b"], &[], &["c", "d"]].map(&mut connect_after), ["a", "b", "b", ""]);
    assert_eq!(["e", "d"].map(|name| lookups.bears_out(address, name)), [false, true]);
    assert_eq!(lookups.name(address).as_deref(), Some("c"));
}

#[test]
fn a_proxy_has_accepted_only_when_it_says_so() {
    let cases: [(&[u8], &[u8], _); 9] = [
        (b"CONNECT ", b"HTTP/1.1 200 Con", Some(true)),
        (b"CONNECT ", b"HTTP/1.1 20", None),
        (b"CONNECT ", b"HTTP/1.0 403 No\r", Some(false)),
        (b"CONNECT ", b"HTTP/1.1 407 Who", None),
        (b"GET http", b"HTTP/1.1 502 Bad", None),
        (b"\x05", b"\x05\0", None),
        (b"\x05", b"\x05\x02\x01\0\x05\0", Some(true)),
        (b"\x05", b"\x05\0\x05\x05", Some(false)),
        (b"\x04", b"\0\x5a", Some(true)),
    ];
    cases.iter().for_each(|it| assert_eq!(accepted(it.0, it.1), it.2, "{it:?}"));
}

#[test]
fn an_answer_is_about_the_name_that_was_asked_for() {
    let message = b"id\x81\x80\0\x01\0\x01\0\0\0\0\x01A\x04test\0\0\x01\0\x01\x03cdn\0\0\x01\0\x01\0\0\0\x09\0\x04\xc0\0\x02\x01";
    assert_eq!(answer(message), Some(("a.test".into(), vec![[192, 0, 2, 1].into()])));
    assert!((0..message.len()).all(|end| answer(&message[..end]).is_none()));
}

/// Sockets connect, settle and send in any order, and facts are stored at any moment.
#[test]
fn each_connection_is_counted_once_as_what_it_turned_out_to_be() {
    for seed in 0..300 {
        let (mut rng, mut network) = (fastrand::Rng::with_seed(seed), Network::default());
        let (mut truth, mut stories, mut facts) = (BTreeMap::new(), Vec::new(), Vec::new());
        for token in 0..rng.u64(1..12) {
            let (port, is_refused, host) =
                (rng.u16(80..82), rng.bool(), rng.choice(["a", "b", ""]).unwrap());
            let header =
                Header { token, op: op::CONNECT, result: -libc::EINPROGRESS, ..Header::zeroed() };
            let result = if is_refused { -libc::ECONNREFUSED } else { 0 };
            let mut story =
                vec![(header, String::new()), (Header { op: 0, result, ..header }, String::new())];
            rng.shuffle(&mut story);
            let host = Some(host).filter(|it| !is_refused && !it.is_empty());
            let lines = host
                .into_iter()
                .flat_map(|it| ["GET / HTTP/1.1\r\n".into(), format!("Host: {it}\r\n")]);
            story.extend(lines.map(|line| (Header { op: op::SEND, result: 1, ..header }, line)));
            story.reverse();
            stories.push((port, story));
            *truth.entry((port, is_refused, host.map(String::from))).or_insert(0) += 1;
        }
        while !stories.is_empty() {
            let index = rng.usize(..stories.len());
            let (peer_port, family, protocol) = (stories[index].0.to_be(), 2, 6);
            let socket = Socket {
                peer_port,
                family,
                protocol,
                kind: 1,
                state: tcp::SYN_SENT,
                ..Socket::zeroed()
            };
            match stories[index].1.pop() {
                None => _ = stories.swap_remove(index),
                Some((header, _)) if header.op == 0 => network.settle(&header),
                Some((header, line)) => assert!(network.take(
                    &header,
                    ProcessId(0),
                    &socket,
                    line.as_bytes(),
                    None,
                    &Nowhere
                )),
            }
            if rng.u8(..4) == 0 || stories.is_empty() {
                facts.extend(network.facts(&Nowhere));
            }
        }
        let mut stored = BTreeMap::<u32, (_, u32)>::new();
        for fact in facts {
            let Fact::Event(event) = fact else { panic!("{fact:?}") };
            let Operation::Connect(connect) = event.operation else { panic!() };
            let Connect { number, amends, count, connection, .. } = *connect;
            amends.inspect(|it| stored.get_mut(it).unwrap().1 -= count);
            let key = (
                connection.port().unwrap(),
                event.errno.is_some(),
                connection.host.map(|it| it.name),
            );
            assert!(stored.insert(number, (key, count)).is_none());
        }
        let mut found = BTreeMap::new();
        for (key, count) in stored.into_values().filter(|it| it.1 > 0) {
            *found.entry(key).or_insert(0) += count;
        }
        assert_eq!(found, truth, "seed {seed}");
    }
}
