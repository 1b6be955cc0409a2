//! A container's own network.

use turntrace_tests::network::{connections, listeners};

use crate::engine::Engine;

crate::on_both_engines!(its_connections_listeners_and_signals_are_recorded);

fn its_connections_listeners_and_signals_are_recorded(engine: &Engine) {
    engine.start_idle("box");
    let attach = engine.attach("--container box", 1);
    engine.call(
        "box",
        1,
        "serve",
        "busybox httpd -f -p 127.0.0.1:80 > /dev/null 2>&1 & echo $! > /server",
    );
    let fetch = "busybox wget -q --header 'Host: shop.test' http://127.0.0.1/";
    engine.call(
        "box",
        2,
        "fetch",
        &format!("until busybox netstat -ltn | busybox grep -q :80; do sleep 0.1; done; sleep 0.2; set +e; {fetch}; busybox nc 192.0.2.1 80; kill $(cat /server)"),
    );
    engine.cli("rm -f box");
    attach.ends();
    let receipt = engine.receipt_of("box");
    assert_eq!(listeners(receipt.call("serve")), ["tcp 127.0.0.1:80 outlived"]);
    assert_eq!(connections(receipt.call("serve")), [""; 0]);
    let fetch = receipt.call("fetch");
    assert_eq!(
        connections(fetch),
        ["tcp 127.0.0.1:80 shop.test by http", "tcp 192.0.2.1:80 ENETUNREACH"]
    );
    assert_eq!(
        (&fetch["signals"][0]["signal"], &fetch["signals"][0]["outside"]),
        (&"SIGTERM".into(), &false.into())
    );
}
