//! Signals to processes that are not the call's own.

use serde_json::Value;
use turntrace_tests::{Project, Running, call, items, text};

fn signals(scope: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        let (signal, program) = (text(&it["signal"]), text(&it["program"]));
        format!("{signal} {program} outside={} {} x{}", it["outside"], it["errno"], it["count"])
    };
    items(&scope["signals"]).iter().map(describe).collect()
}

#[test]
fn a_signal_is_seen_as_it_reaches_each_process() {
    let project = Project::new();
    let [one, group] = ["exec sleep 600", "sleep 600 & echo up; exec sleep 600"]
        .map(|script| Running::start(project.command("sh").args(["-c", script]), ""));
    turntrace_tests::wait_until("both are asleep", || {
        let name =
            |pid: &str| std::fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default();
        let pid = group.pid().as_raw_nonzero();
        let child = std::fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
        [&one.pid().as_raw_nonzero().to_string(), &pid.to_string(), child.trim()]
            .iter()
            .all(|it| name(it) == "sleep\n")
    });
    let [pid, leader] = [&one, &group].map(|it| it.pid().as_raw_nonzero().get());
    let script = [
        call("starts", "sleep 600 & echo $! > pid; until grep -q sleep /proc/$!/comm; do :; done"),
        call("own", &format!("sleep 600 & kill $!; wait; kill $!; kill -0 {pid}; kill -CONT $$")),
        call("other", "kill $(cat pid)"),
        call("refused", &format!("setpriv --reuid 65534 sh -c 'kill -INT {pid}'")),
        // The name of a process that got no signal is looked up a little later.
        "turntrace mark begin --turn 1\n".into(),
        call("outside", &format!("kill -CONT {pid}; kill -CONT {pid}; kill -KILL {pid}")),
        call("group", &format!("kill -30 -{leader}")),
    ];
    let receipt = project.record(&script.concat());
    let found = ["own", "other", "refused", "outside", "group"]
        .map(|id| signals(receipt.call(id)).join(", "));
    assert_eq!(
        found,
        [
            "",
            "SIGTERM sleep outside=false null x1",
            "SIGINT sleep outside=true \"EPERM\" x1",
            "SIGCONT sleep outside=true null x2, SIGKILL sleep outside=true null x1",
            "SIGPWR sleep outside=true null x1, SIGPWR sleep outside=true null x1",
        ]
    );
    assert_eq!(receipt.call("outside")["signals"][0]["pid"], pid);
}
