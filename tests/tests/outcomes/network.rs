//! The hosts that real clients name, with servers of the test's own.

use std::collections::BTreeMap;

use turntrace_tests::network::{connections, serve_files, serve_proxy};
use turntrace_tests::{Project, call, items, text};

use crate::tools::with_tools;

/// Every name leads to a server of the folder `../www`. Port 443 hangs up on a TLS client.
fn online() -> Project {
    let project = with_tools("mkdir ../www; echo hello > ../www/index.html");
    project.isolate_network();
    project.use_resolver();
    for port in [80, 443] {
        serve_files(&format!("192.0.2.1:{port}"), project.top().join("www"));
    }
    serve_proxy("127.0.0.1:3128");
    project
}

#[test]
fn each_client_names_its_host() {
    let project = online();
    let program = r#"package main
        import ("net"; "net/http"; "os"; "strings")
        func main() { if strings.HasPrefix(os.Args[1], "http") { http.Get(os.Args[1]) } else { net.Dial("tcp", os.Args[1]) } }"#;
    std::fs::write(project.top().join("get.go"), program).unwrap();
    project.sh("cd ..; CGO_ENABLED=0 go build -o get get.go");
    let python = |code| format!("python3 -c 'import socket, urllib.request as web; {code}'");
    let node = |code| format!("node -e '{code}.on(\"error\", () => {{}})'");
    let [by_dns, by_http, by_tls] = ["80 a.test by dns", "80 a.test by http", "443 a.test by tls"]
        .map(|it| format!("tcp 192.0.2.1:{it}"));
    let (by_proxy, proxy) =
        ("tcp 127.0.0.1:3128 a.test by proxy accepted", "https_proxy=http://127.0.0.1:3128");
    let cases: &[(&str, &str)] = &[
        ("curl -s a.test", &by_http),
        ("curl -s https://A.test", &by_tls),
        ("curl -s -H 'Host: innocent.test' a.test", &by_dns),
        ("curl -s -m 1 telnet://a.test:80 < /dev/null", &by_dns),
        (&format!("{proxy} curl -s https://a.test"), by_proxy),
        ("curl -s -x 127.0.0.1:3128 http://a.test", by_proxy),
        ("curl -s -x socks5h://127.0.0.1:3128 http://a.test", by_proxy),
        ("curl -s -x socks5://127.0.0.1:3128 http://a.test", by_proxy),
        (
            "curl -s -x socks5h://127.0.0.1:3128 http://no.test",
            "tcp 127.0.0.1:3128 no.test by proxy refused",
        ),
        ("git ls-remote https://a.test/r", &by_tls),
        (&format!("{proxy} git ls-remote https://a.test/r"), by_proxy),
        ("pip download -q --retries 0 -i https://a.test/ --disable-pip-version-check a", &by_tls),
        ("npm view a --fetch-retries 0 --registry https://a.test/", &by_tls),
        (&format!("{proxy} npm view a --fetch-retries 0 --registry https://a.test/"), by_proxy),
        (&python("socket.create_connection((\"a.test\", 80))"), &by_dns),
        (&python("web.urlopen(\"http://a.test\")"), &by_http),
        (&python("web.urlopen(\"https://a.test\")"), &by_tls),
        (&format!("{proxy} {}", python("web.urlopen(\"https://a.test\")")), by_proxy),
        (&node("net.connect(80, \"a.test\").end()"), &by_dns),
        (&node("http.get(\"http://a.test\", it => it.resume())"), &by_http),
        (&node("https.get(\"https://a.test\")"), &by_tls),
        ("node -e 'dns.resolve4(\"a.test\", (_, [ip]) => net.connect(80, ip).end())'", &by_dns),
        ("../get a.test:80", &by_dns),
        ("../get http://a.test", &by_http),
        ("../get https://a.test", &by_tls),
        (&format!("{proxy} ../get https://a.test"), by_proxy),
    ];
    let script = cases.iter().enumerate().map(|(id, it)| call(&id.to_string(), it.0));
    let receipt = project.record(&(script.collect::<String>() + "true"));
    let found = |id: usize| {
        let mut all = connections(receipt.call(&id.to_string()));
        all.retain(|it| it.starts_with("tcp"));
        all.join(", ").replace(" x2", "")
    };
    let all = cases.iter().enumerate().map(|(id, it)| (it.0, found(id), it.1));
    let wrong: Vec<_> = all.filter(|it| it.1 != it.2).collect();
    assert!(wrong.is_empty(), "found, and wanted: {wrong:#?}");
    assert_eq!(project.outcomes("--only-hosts a.test --only-hosts no.test"), "confirmed done");
}

#[test]
fn the_connections_of_a_clone_and_of_two_installs_are_those_that_strace_sees() {
    let project = online();
    project.sh(r#"git clone -q --bare . ../www/r.git; cd ../www; git -C r.git update-server-info
        mkdir -p simple/tiny tiny-1.dist-info package; touch tiny.py tiny-1.dist-info/RECORD
        printf 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n' > tiny-1.dist-info/METADATA
        printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > tiny-1.dist-info/WHEEL
        python3 -m zipfile -c tiny-1-py3-none-any.whl tiny.py tiny-1.dist-info
        echo '<a href="http://files.test/tiny-1-py3-none-any.whl">tiny-1-py3-none-any.whl</a>' > simple/tiny/index.html
        echo '{"name": "tiny", "version": "1.0.0"}' > package/package.json; tar -czf tiny.tgz package
        echo '{"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
            {"name": "tiny", "version": "1.0.0", "dist": {"tarball": "http://npm.test/tiny.tgz"}}}}' > tiny"#);
    let cases = [
        ("git", "git clone -q http://git.test/r.git copy", "copy/app.py", "git.test"),
        (
            "pip",
            "pip install -q --disable-pip-version-check -t site -i http://pip.test/simple --trusted-host pip.test --trusted-host files.test tiny",
            "site/tiny.py",
            "files.test pip.test",
        ),
        (
            "npm",
            "npm install --no-audit --registry http://npm.test/ tiny",
            "node_modules/tiny",
            "npm.test",
        ),
    ];
    let script = cases.map(|(id, command, ..)| {
        call(id, &format!("strace -f -yy -e connect -o ../{id}.log {command}"))
    });
    let receipt = project.record(&format!("set -e\n{}", script.concat()));
    for (id, _, made, hosts) in cases {
        let log = std::fs::read_to_string(project.top().join(format!("{id}.log"))).unwrap();
        let (mut theirs, mut ours) = (BTreeMap::new(), BTreeMap::new());
        for line in log.lines().filter(|it| it.contains("<TCP") || it.contains("<UNIX-STREAM")) {
            let port = line.split_once("htons(").and_then(|it| it.1.split(')').next());
            let peer = format!("{} {}", line.split('"').nth(1).unwrap(), port.unwrap_or("null"));
            *theirs.entry(peer).or_insert(0) += 1;
        }
        let found =
            items(&receipt.call(id)["connections"]).iter().filter(|it| it["protocol"] != "udp");
        for it in found.clone() {
            let peer = format!(
                "{} {}",
                it["address"].as_str().unwrap_or_else(|| text(&it["path"])),
                it["port"]
            );
            *ours.entry(peer).or_insert(0) += it["count"].as_u64().unwrap();
        }
        assert_eq!(ours, theirs, "{id}");
        let mut named: Vec<_> = found.filter_map(|it| it["host"].as_str()).collect();
        named.sort();
        assert_eq!((named.join(" "), project.path(made).exists()), (hosts.into(), true));
    }
}
