//! Connections and listeners, by every way that a program has of making them.

use std::os::unix::net::{UnixDatagram, UnixListener};

use turntrace_tests::network::{connections, listeners, resolve, serve, serve_proxy};
use turntrace_tests::{FIND_COLLECTOR, Project, Witness, call, items, until_exists};

const REQUEST: &str = "'GET /secret-path HTTP/1.1\r\nHost: Web.Test:80\r\n\r\n'";

/// Port 80 takes connections and reads them to their end.
fn project() -> Project {
    let project = Project::new();
    project.isolate_network();
    serve("[::]:80", |mut stream| std::io::copy(&mut stream, &mut std::io::sink()).map(drop));
    project
}

/// Records each command as a call, and holds its connections against those that are wanted.
#[track_caller]
fn check(project: &Project, flags: &str, cases: &[(&str, &[&str])]) {
    let each = |(id, case): (usize, &(&str, _))| {
        call(&id.to_string(), &case.0.replace("REQUEST", REQUEST))
    };
    let receipt =
        project.record_with(flags, &cases.iter().enumerate().map(each).collect::<String>());
    let root = format!("{}/", project.root.display());
    let found =
        |id: usize| connections(receipt.call(&id.to_string())).join(", ").replace(&root, "./");
    let cases = cases.iter().enumerate().map(|(id, case)| (case.0, found(id), case.1.join(", ")));
    let wrong: Vec<_> = cases.filter(|it| it.1 != it.2).collect();
    assert!(wrong.is_empty(), "{flags}: found, and wanted: {wrong:#?}");
    assert_eq!(receipt["complete"], true);
}

#[test]
fn each_way_to_connect_is_seen_with_its_real_result() {
    let project = project();
    let _servers = (UnixListener::bind(project.path("s")), UnixDatagram::bind(project.path("d")));
    project.sh("mkdir sub");
    let cases: &[(&str, &[&str])] = &[
        ("net tcp 127.0.0.1 80 connect", &["tcp 127.0.0.1:80"]),
        ("net tcp ::1 80 connect", &["tcp ::1:80"]),
        ("net tcp ::ffff:192.0.2.1 80 connect", &["tcp 192.0.2.1:80"]),
        ("net tcp 127.0.0.1 1 connect", &["tcp 127.0.0.1:1 ECONNREFUSED"]),
        ("net tcp ::ffff:127.0.0.1 1 nonblocking connect wait", &["tcp 127.0.0.1:1 ECONNREFUSED"]),
        ("net tcp 127.0.0.1 80 nonblocking connect wait connect connect", &["tcp 127.0.0.1:80"]),
        (
            "net tcp 127.0.0.1 79 connect next connect",
            &["tcp 127.0.0.1:79 ECONNREFUSED", "tcp 127.0.0.1:80"],
        ),
        ("net tcp 198.51.100.1 80 connect", &["tcp 198.51.100.1:80 ENETUNREACH"]),
        ("net repeat 3 tcp 127.0.0.1 80 connect close", &["tcp 127.0.0.1:80 x3"]),
        ("net tcp 127.0.0.1 80 fastopen REQUEST", &["tcp 127.0.0.1:80 web.test by http"]),
        ("net tcp 127.0.0.1 1 fastopen x", &["tcp 127.0.0.1:1 ECONNREFUSED"]),
        ("net udp 192.0.2.1 80 connect udp 198.51.100.1 80 connect", &[]),
        ("net udp ::1 9 connect write x", &["udp ::1:9"]),
        ("net udp 127.0.0.1 9 repeat 50 sendto x", &["udp 127.0.0.1:9"]),
        ("net udp ::ffff:127.0.0.1 9 sendmsg x", &["udp 127.0.0.1:9"]),
        ("net udp 127.0.0.1 9 sendmmsg x", &["udp 127.0.0.1:9", "udp 127.0.0.1:10"]),
        ("net udp 198.51.100.1 9 sendto x", &["udp 198.51.100.1:9 ENETUNREACH"]),
        ("net ping 192.0.2.1 sendto 12345678", &["ip 192.0.2.1:0"]),
        ("cd sub; net unix ../s connect write x", &["unix ./s"]),
        (
            "net unix @none connect unix gone connect",
            &["unix @none ECONNREFUSED", "unix ./gone ENOENT"],
        ),
        ("net unixgram d connect; net unixgram d sendto x", &["unix ./d"]),
        ("net ring tcp 127.0.0.1 80 connect write REQUEST", &["tcp 127.0.0.1:80 web.test by http"]),
        ("net ring tcp ::1 1 connect unix s connect", &["tcp ::1:1 ECONNREFUSED", "unix ./s"]),
        (
            "net ring udp 127.0.0.1 9 sendmsg x next sendto x",
            &["udp 127.0.0.1:9", "udp 127.0.0.1:10"],
        ),
        ("net32", &["tcp 127.0.0.1:80 old.test by http", "udp 127.0.0.1:81", "udp 127.0.0.1:82"]),
        ("turntrace mark begin --turn 1", &[]),
    ];
    for witness in Witness::available() {
        check(&project, &witness.flag(), cases);
    }
    assert_eq!(listeners(&project.receipt()), ["tcp 127.0.0.1:83"]);
}

#[test]
fn a_host_is_named_by_what_the_program_sent_or_was_told() {
    let project = project();
    resolve("127.0.0.1:5300");
    serve_proxy("127.0.0.1:3128");
    let by_dns = "udp 127.0.0.1 5300 connect lookup db tcp 192.0.2.1 80 connect";
    let looked_up: &[&str] = &["udp 127.0.0.1:5300", "tcp 192.0.2.1:80 db by dns"];
    let proxy = |host| {
        format!("net tcp 127.0.0.1 3128 connect write 'CONNECT {host} HTTP/1.1\r\n\r\n' read")
    };
    let whole_url = |host| {
        format!("write 'DELETE http://{host}.test/ HTTP/1.1\r\n\r\n' {}", "write body ".repeat(8))
    };
    let cases: &[(&str, &[&str])] = &[
        (
            "net tcp ::1 80 connect writev 'GET / HTTP/1.1\r\nHo' 'st: a.test\r\n'",
            &["tcp ::1:80 a.test by http"],
        ),
        (
            "net ring tcp ::1 80 connect writev 'GET / HTTP/1.0\n' 'host: a.test\n'",
            &["tcp ::1:80 a.test by http"],
        ),
        (
            "net tcp ::1 80 connect write 'GET / HTTP/1.0\n' write 'Host: a.test\n'",
            &["tcp ::1:80 a.test by http"],
        ),
        (&format!("net {by_dns}"), looked_up),
        (&format!("net ring {by_dns}"), looked_up),
        (&format!("net {by_dns} write REQUEST"), looked_up),
        ("net tcp 192.0.2.1 80 connect", &["tcp 192.0.2.1:80"]),
        (&proxy("a.test:443"), &["tcp 127.0.0.1:3128 a.test by proxy accepted"]),
        (&proxy("no.test:443"), &["tcp 127.0.0.1:3128 no.test by proxy refused"]),
        (
            &format!("net tcp ::1 80 connect {}", ["a", "a", "b"].map(whole_url).concat()),
            &["tcp ::1:80 a.test by proxy", "tcp ::1:80 b.test by proxy"],
        ),
    ];
    check(&project, "", cases);
}

/// A listener whose queue is full drops the handshake, which is tried again a second later.
#[test]
fn a_connect_that_ends_later_has_its_result_and_stays_its_calls() {
    let project = project();
    let server = |port, then| {
        let (fill, wait) = (
            format!("net tcp ::1 {port} connect; touch full{port}"),
            until_exists(&format!("asked{port}")),
        );
        format!(
            "net tcp ::1 {port} bind listen sh '{fill}; {wait}' {then} &\n{}\n",
            until_exists(&format!("full{port}"))
        )
    };
    let client = |port, then| {
        let waits = format!(
            "net tcp ::1 {port} nonblocking connect sh 'turntrace mark begin --turn 1; touch asked{port}' {then}"
        );
        call(&format!("c{port}"), &waits)
    };
    let linger = format!("accept sh '{}'", until_exists("over"));
    let script = [
        (1, &*linger, "wait"),
        (2, "close", "wait"),
        (3, &format!("sh '{}'", until_exists("over")), "close"),
    ]
    .map(|(port, then, last)| server(port, then) + &client(port, last));
    let receipt = project.record(&(script.concat() + "touch over; wait"));
    let found = ["c1", "c2", "c3"].map(|id| connections(receipt.call(id)).concat());
    assert_eq!(found, ["tcp ::1:1", "tcp ::1:2 ECONNREFUSED", "tcp ::1:3 ECONNABORTED"]);
    let events =
        project.events().into_iter().filter(|it| it["op"] == "connect" && it["call"] == "c2");
    assert_eq!(
        events
            .filter(|it| it["protocol"] == "tcp")
            .map(|it| it["errno"].clone())
            .collect::<Vec<_>>(),
        ["ECONNREFUSED"]
    );
}

#[test]
fn a_connection_that_was_open_counts_for_each_call_that_sends_on_it() {
    let project = project();
    let mark = |words: &str| format!("sh 'turntrace mark {words} --turn 1'");
    let steps = ["used", "idle"].map(|id| {
        let work = if id == "used" { "write more" } else { "" };
        format!(
            "{} {work} {}",
            mark(&format!("begin --call {id}")),
            mark(&format!("end --call {id}"))
        )
    });
    let receipt = project
        .record(&format!("net tcp 192.0.2.1 80 connect write {REQUEST} {}", steps.join(" ")));
    let wanted = ["tcp 192.0.2.1:80 web.test by http"];
    assert_eq!(
        (connections(receipt.call("used")), connections(&receipt)),
        (wanted.map(String::from).into(), wanted.map(String::from).into())
    );
    let verdicts = ["used", "idle"].map(|id| project.outcomes(&format!("--call {id} --offline")));
    assert_eq!(verdicts, ["contradicted changed", "confirmed done"]);
}

#[test]
fn a_listener_is_seen_and_whether_it_outlived_its_call() {
    let project = project();
    let stays = |socket| format!("net {socket} detach sh '{}' close", until_exists("over"));
    let script = [
        call(
            "brief",
            "net tcp ::1 1 bind listen listen; net unix s bind listen; net udp 127.0.0.1 2 bind udp ::1 0 bind",
        ),
        call("closed", &stays("tcp ::1 3 bind listen close")),
        call("left", &[stays("tcp 0.0.0.0 4 bind listen"), stays("unix @t bind listen")].join(";")),
        call("taken", "net tcp 0.0.0.0 4 bind"),
        call(
            "serves",
            "net tcp ::1 5 bind listen sh 'net tcp ::1 5 connect detach read' accept write hello",
        ),
    ];
    let receipt = project.record(&(script.concat() + "sleep 0.3; touch over"));
    let found =
        ["brief", "closed", "left", "taken"].map(|id| listeners(receipt.call(id)).join(", "));
    let brief = format!("tcp ::1:1, unix {}, udp 127.0.0.1:2", project.path("s").display());
    assert_eq!(found, [&brief, "tcp ::1:3", "tcp 0.0.0.0:4 outlived, unix @t outlived", ""]);
    assert_eq!(connections(receipt.call("serves")), ["tcp ::1:5"]);
    assert_eq!(
        project.outcomes("--call taken --listened 4 --listened 1 --listened 9"),
        "contradicted failed, contradicted other_scope, contradicted never_attempted"
    );
}

#[test]
fn a_flood_is_folded_natively() {
    let project = project();
    let script = [
        call("same", "net repeat 20000 tcp 127.0.0.1 1 connect close"),
        call("datagrams", "net udp 127.0.0.1 9 repeat 200000 sendto x"),
        call("scan", "net udp 192.0.2.1 0 repeat 20000 next sendto x"),
    ];
    let receipt = project.record(&script.concat());
    assert_eq!(connections(receipt.call("same")), ["tcp 127.0.0.1:1 ECONNREFUSED x20000"]);
    assert_eq!(connections(receipt.call("datagrams")), ["udp 127.0.0.1:9"]);
    let scan = connections(receipt.call("scan"));
    assert_eq!(
        (scan.len(), &*scan[1024], &receipt["complete"]),
        (1025, "udp many x18976", &true.into())
    );
    assert!(project.json("verify")["facts"].as_u64() < Some(1500));
    assert_eq!(
        project.outcomes("--call scan --connected 192.0.2.1:9999 --offline"),
        "unknown ambiguous, contradicted changed"
    );
}

#[test]
fn a_flood_that_fills_the_ring_is_counted_and_leaves_room_for_files() {
    let project = project();
    project.sh("touch old");
    let flood =
        "kill -STOP $0; net repeat 3000 tcp 192.0.2.1 1 connect close; rm old; kill -CONT $0";
    let script = format!(
        "{FIND_COLLECTOR}\n{}TURNTRACE_CALL=flood sh -c '{flood}' $c",
        call("before", "true")
    );
    let receipt = project.record_with("--buffer 262144", &script);
    let flood = receipt.call("flood");
    assert_eq!(project.changes(flood), ["deleted old"]);
    let counts = items(&flood["connections"]).iter().chain(items(&flood["signals"]));
    let seen: u64 = counts.map(|it| it["count"].as_u64().unwrap()).sum();
    assert!(flood["lost_events"] != 0 && receipt.call("before")["complete"] == true, "{flood:#}");
    assert_eq!(seen + flood["lost_events"].as_u64().unwrap(), 3002);
    assert_eq!(project.outcomes("--call flood --connected 192.0.2.9"), "unknown events_lost");
}
