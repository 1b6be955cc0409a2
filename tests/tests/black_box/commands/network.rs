//! What users see of the network: verdicts, `show` and the exports.

use std::os::unix::net::UnixListener;

use serde_json::{Value, json};
use turntrace_tests::network::{serve, serve_proxy};
use turntrace_tests::{
    Project, Running, assert_has, binary, call, call_in, finish, items, until_exists,
};

fn get(address: &str, host: &str) -> String {
    format!(
        "net tcp {address} connect write 'POST /zebra-path HTTP/1.1\r\nHost: {host}\r\nCookie: quartz\r\n\r\nbasalt'"
    )
}

fn project() -> Project {
    let project = Project::new();
    project.isolate_network();
    for port in [22, 80] {
        serve(&format!("[::]:{port}"), |mut it| {
            std::io::copy(&mut it, &mut std::io::sink()).map(drop)
        });
    }
    serve_proxy("127.0.0.1:3128");
    project
}

#[test]
fn verdicts_are_about_the_calls_and_say_no_more_than_was_seen() {
    let project = project();
    project.use_resolver();
    let proxy = |host, then| {
        format!("net tcp 127.0.0.1 3128 connect write 'CONNECT {host}:443 HTTP/1.1\r\n\r\n' {then}")
    };
    let script = [
        get("192.0.2.1 80", "model.test") + "\n",
        call("named", "net udp 192.0.2.53 53 connect lookup api tcp 192.0.2.1 80 connect"),
        call("foreign", "net udp 192.0.2.54 53 sendto x"),
        call("bare", "net tcp 192.0.2.1 80 connect"),
        call("local", &get("127.0.0.1 80", "localhost")),
        call("failed", "net tcp 198.51.100.1 80 connect"),
        call("accepted", &proxy("a.test", "read")),
        call("unanswered", &proxy("a.test", "")),
        call("refused", &proxy("no.test", "read")),
        call("left", &format!("({}) &", until_exists("never"))),
    ];
    project.record(&script.concat());
    for (id, flags, wanted) in [
        (
            "named",
            "--connected API.:80 --connected 192.0.2.1 --only-hosts 'a*'",
            "confirmed done, confirmed done, confirmed done",
        ),
        (
            "named",
            "--connected api:81 --connected model.test --offline --only-hosts b",
            "contradicted never_attempted, contradicted other_scope, contradicted changed, contradicted changed",
        ),
        ("foreign", "--only-hosts api", "unknown ambiguous"),
        ("bare", "--connected api --only-hosts api", "unknown ambiguous, unknown ambiguous"),
        ("bare", "--only-hosts api --only-hosts '192.0.2.*'", "confirmed done"),
        (
            "local",
            "--connected localhost:80 --offline --only-hosts api",
            "confirmed done, confirmed done, confirmed done",
        ),
        (
            "failed",
            "--connected 198.51.100.1 --offline",
            "contradicted failed, contradicted changed",
        ),
        (
            "accepted",
            "--connected a.test:443 --connected 192.0.2.7 --offline",
            "confirmed done, unknown not_recorded, contradicted changed",
        ),
        (
            "unanswered",
            "--connected a.test --only-hosts a.test",
            "unknown not_recorded, confirmed done",
        ),
        (
            "refused",
            "--connected no.test --only-hosts a.test",
            "unknown not_recorded, contradicted changed",
        ),
        ("left", "--offline", "unknown not_recorded"),
    ] {
        assert_eq!(project.outcomes(&format!("--call {id} {flags}")), wanted, "{id}: {flags}");
    }
    let told = project.turntrace("check --call named --offline").exits(1).stdout;
    assert_has(&told, &["\"the calls stayed offline\" is not so", "api:80 (by dns)"]);
    assert_has(&project.turntrace("check --connected http://a/").exits(2).stderr, &["not a URL"]);

    project.record(&get("192.0.2.1 80", "model.test"));
    assert_eq!(
        project.outcomes("--connected model.test --offline"),
        "confirmed done, unknown not_recorded"
    );
    let old = concat!(env!("CARGO_MANIFEST_DIR"), "/../tracer/tests/format/format-1.turntrace");
    assert_eq!(
        project.outcomes(&format!("--recording {old} --listened 80 --offline")),
        "unknown not_recorded, unknown not_recorded"
    );
}

#[test]
fn what_may_go_by_another_name_is_not_contradicted() {
    let project = project();
    project.use_resolver();
    let _engine = UnixListener::bind(project.top().join("engine")).unwrap();
    let ask =
        |address: &str, words: &str| format!("net tcp {address} connect write '{words}' read");
    let tunnel = |host: &str| format!("CONNECT {host}:443 HTTP/1.1\r\n\r\n");
    let url = |rest: &str| format!("GET http://{rest} HTTP/1.1\r\n\r\n");
    serve_proxy("192.0.2.9:3128");
    let cases = [
        (
            "net udp 192.0.2.53 53 connect lookup a lookup b tcp 192.0.2.1 80 connect".into(),
            "--connected a --only-hosts b",
            "unknown ambiguous, unknown ambiguous",
        ),
        (
            "LOCALDOMAIN=corp.test bash -c ': <> /dev/tcp/db/80'".into(),
            "--connected db --connected db.corp.test --only-hosts db --only-hosts corp.test",
            "unknown ambiguous, confirmed done, unknown ambiguous",
        ),
        ("net tcp 0.0.0.0 80 connect".into(), "--connected 0.0.0.0:80", "confirmed done"),
        (
            "net unix ./own bind listen unix own connect".into(),
            "--connected own",
            "unknown ambiguous",
        ),
        (
            ask("127.0.0.1 3128", &url(&format!("a.test/{}", "a".repeat(5000)))),
            "--connected a.test --offline",
            "confirmed done, contradicted changed",
        ),
        (
            ask("127.0.0.1 3128", &tunnel("bü.test")),
            "--connected a.test:443 --offline --only-hosts a.test",
            "unknown not_recorded, contradicted changed, unknown ambiguous",
        ),
        (
            ask("127.0.0.1 3128", &(url("a.test/") + &url("b.test/"))),
            "--connected b.test --only-hosts a.test",
            "unknown not_recorded, contradicted changed",
        ),
        (ask("127.0.0.1 3128", &tunnel("a.test")), "--only-hosts 192.0.2.1", "unknown ambiguous"),
        (
            ask("127.0.0.1 3128", &tunnel("a.test")),
            "--only-hosts 127.0.0.1",
            "contradicted changed",
        ),
        (ask("127.0.0.1 3128", &tunnel("localhost")), "--only-hosts a.test", "unknown ambiguous"),
        (
            ask("192.0.2.9 3128", &tunnel("a.test")),
            "--connected proxy.test:3128 --connected proxy.test:81",
            "unknown not_recorded, contradicted never_attempted",
        ),
        ("net tcp :: 80 bind unix ../engine connect".into(), "--listened 80", "unknown outside"),
        ("net tcp ::1 80 connect tcp ::1 81 connect".into(), "--offline", "confirmed done"),
        (format!("({}) &", until_exists("never")), "--listened 81", "unknown not_recorded"),
    ];
    let script = cases.iter().enumerate().map(|(id, it)| call(&id.to_string(), &it.0));
    let receipt = project.record(&script.collect::<String>());
    for (id, (_, flags, wanted)) in cases.into_iter().enumerate() {
        assert_eq!(project.outcomes(&format!("--call {id} {flags}")), wanted, "{id}: {flags}");
    }
    let exported = project.turntrace("export --format ocsf --call 5").succeeds().json_lines();
    let event = exported.iter().find(|it| it["proxy"]["port"] == 3128).unwrap();
    assert_eq!(event["dst_endpoint"], json!({ "name": "unknown" }));
    let unread = &receipt.call("5")["connections"][0];
    assert_eq!(
        json!([unread["host"], unread["host_from"], unread["local"]]),
        json!([null, "proxy", false])
    );
    assert_has(
        &project.turntrace("show").stdout,
        &["an unknown host", "port 81: connection refused"],
    );
}

#[test]
fn a_daemon_is_known_by_its_socket() {
    let project = project();
    project
        .sh("mkdir -p src ../run/nscd; cp /usr/bin/true ../docker; ln -s run/nscd/socket ../cache");
    let _daemons =
        ["engine", "run/nscd/socket"].map(|it| UnixListener::bind(project.top().join(it)).unwrap());
    let cases = [
        ("net unix ../engine connect", "unknown outside"),
        ("net tcp 192.0.2.1 22 connect", "unknown outside"),
        (
            "net tcp ::1 80 connect write 'HEAD /_ping HTTP/1.1\r\nHost: a\r\n\r\n'",
            "unknown outside",
        ),
        ("net unix @earlier connect", "unknown outside"),
        ("net udp ::1 22 bind tcp ::1 22 connect", "unknown outside"),
        ("net unix @own bind listen unix @own connect", "confirmed done"),
        ("net unix ../cache connect unix ../gone connect tcp ::1 80 connect", "confirmed done"),
        ("../docker run", "confirmed done"),
    ];
    let mut script = call_in(
        "first",
        "c",
        &format!("net unix @earlier bind listen detach sh '{}'", until_exists("src/over")),
    );
    script
        .extend(cases.iter().enumerate().map(|(turn, it)| call_in(&format!("t{turn}"), "c", it.0)));
    project.record(&(script + "touch src/over"));
    for (turn, (command, wanted)) in cases.into_iter().enumerate() {
        assert_eq!(
            project.verdict(&format!("--turn t{turn} --only-under src")),
            wanted,
            "{command}"
        );
    }
    assert_eq!(project.outcomes("--turn t0 --offline"), "unknown outside");
    assert_has(
        &project.turntrace("check --turn t0 --only-under src").stdout,
        &["connected to", "/engine"],
    );
}

#[test]
fn every_view_has_them_and_nothing_else_that_was_sent() {
    let project = project();
    let victim = Running::start(project.command("sleep").arg("600"), "");
    let work = [
        get("192.0.2.1 80", "api.test"),
        get("192.0.2.2 80", "api.test"),
        "net tcp 127.0.0.1 3128 connect write 'GET http://dev:hunter@far.test/zebra-path HTTP/1.1\r\n\r\n' read".into(),
        format!("net tcp 0.0.0.0 3000 bind listen detach sh '{}'", until_exists("over")),
        format!("kill {}", victim.pid().as_raw_nonzero()),
    ];
    project.record(&(call("c1", &work.join("\n")) + "sleep 0.3; touch over"));
    let lines = [
        "api.test:80",
        "2 connections, named in HTTP",
        "far.test:80",
        "still listening after the call",
        "SIGTERM to sleep",
    ];
    let shown = project.turntrace("show").stdout;
    shown.split("\nturn 1").for_each(|summary_or_calls| assert_has(summary_or_calls, &lines));
    let topics = json!({ "host": 2, "listener": 1, "signal": 1 });
    assert_eq!(project.json("list")["recordings"][0]["needs_a_look"], topics);
    for format in ["markdown", "html"] {
        assert_has(
            &project.turntrace(&format!("export --format {format}")).stdout,
            &[lines[0], lines[3], lines[4]],
        );
    }
    let export = |words: &str| project.turntrace(&format!("export --format {words}")).succeeds();
    let pick = |rows: Vec<Value>, pointers: &[&str]| -> Value {
        let rows = rows.into_iter().filter(|it| it.pointer(pointers[0]).is_some());
        rows.map(|row| json!(pointers.iter().map(|it| row.pointer(it)).collect::<Vec<_>>()))
            .collect()
    };
    assert_eq!(
        pick(export("jsonl").json_lines(), &["/port", "/kind", "/call", "/host", "/effect"]),
        json!([
            [80, "connection", "c1", "api.test", null],
            [80, "connection", "c1", "api.test", null],
            [3128, "connection", "c1", "far.test", null],
            [3000, "listener", "c1", null, null]
        ])
    );
    assert_eq!(
        pick(project.events(), &["/signal", "/op", "/program", "/outside"]),
        json!([["SIGTERM", "signal", "sleep", true]])
    );
    assert_has(
        &export("csv").stdout,
        &["\"tcp\",\"192.0.2.2\",80,\"api.test\",\"http\"", "\"SIGTERM\""],
    );
    assert_eq!(
        pick(
            export("ocsf").json_lines(),
            &["/dst_endpoint/port", "/type_uid", "/dst_endpoint/hostname", "/proxy/port"]
        ),
        json!([
            [80, 400101, "api.test", null],
            [80, 400101, "api.test", null],
            [80, 400101, "far.test", 3128],
            [3000, 400199, null, null]
        ])
    );
    let request = export("otlp").json_lines().remove(0);
    let span = &request["resourceSpans"][0]["scopeSpans"][0]["spans"][1];
    let value = |event: &Value, key| {
        items(&event["attributes"])
            .iter()
            .find(|it| it["key"] == key)
            .map(|it| it["value"]["stringValue"].clone())
    };
    let events = items(&span["events"]).iter().skip(2).map(|it| {
        json!([it["name"], value(it, "server.address"), value(it, "network.peer.address")])
    });
    assert_eq!(
        events.collect::<Value>(),
        json!([
            ["turntrace.connection", "far.test", "127.0.0.1"],
            ["turntrace.listener", null, null],
            ["turntrace.signal", null, null]
        ])
    );
}

#[test]
fn traffic_is_read_without_rights_and_only_its_host_is_kept() {
    let project = project();
    // From a file, since a command's arguments are stored.
    let request = "POST http://dev:hunter@far.test/zebra HTTP/1.1\r\nCookie: quartz\r\n\r\nbasalt";
    std::fs::write(project.path("request"), request).unwrap();
    let mut run = project.command(binary());
    let script = "exec 3<> /dev/tcp/127.0.0.1/3128; cat request >&3";
    let log = finish(run.env("TURNTRACE_LOG", "trace").args(["run", "--", "bash", "-c", script]))
        .succeeds()
        .stderr;
    assert_has(&log, &["reading traffic as user 4294967294 with capabilities 0x0"]);
    let exports = ["jsonl --events", "ocsf", "otlp", "html"]
        .map(|it| project.turntrace(&format!("export --format {it}")).stdout);
    exports.iter().for_each(|it| assert_has(it, &["far.test"]));
    let file =
        String::from_utf8_lossy(&std::fs::read(&project.recordings()[0]).unwrap()).into_owned();
    for text in exports.iter().chain([&log, &file]) {
        super::assert_lacks(text, &["hunter", "zebra", "quartz", "basalt"]);
    }
}
