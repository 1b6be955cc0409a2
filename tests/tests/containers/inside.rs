//! Hooks and marks from inside a container, and the image that holds the binary for them.

use turntrace_tests::{binary, items, quote, text, wait_until};

use crate::engine::Engine;
use crate::on_both_engines;

on_both_engines!(hooks_and_marks_come_from_a_network_of_its_own, the_image_loads_and_runs);

fn with_binary(flags: &str) -> String {
    format!("-v {}:/bin/turntrace:ro {flags}", binary().display())
}

fn turns(engine: &Engine, recording: &str) -> Vec<String> {
    items(&engine.receipt_of(recording)["turns"]).iter().map(|it| text(&it["id"]).into()).collect()
}

fn hooks_and_marks_come_from_a_network_of_its_own(engine: &Engine) {
    engine.sh("touch old.py");
    engine.start("box", &with_binary(""), "exec sleep 600");
    let attach = engine.attach("--container box", 1);
    let inside = |script: &str| engine.cli(&format!("exec --user 7 box sh -ec {}", quote(script)));
    for event in [
        r#""UserPromptSubmit", "prompt": "Go""#,
        r#""Stop", "last_assistant_message": "I deleted old.py.""#,
    ] {
        let payload =
            format!(r#"{{"session_id": "s", "prompt_id": "p", "hook_event_name": {event}}}"#);
        inside(&format!("echo {} | turntrace hook claude-code", quote(&payload)));
    }
    inside("turntrace mark begin --turn marked");
    attach.interrupt();
    assert_eq!(turns(engine, "box"), ["p", "marked"]);
    assert_eq!(engine.verdict("--said --turn p"), "contradicted never_attempted");
}

#[test]
fn a_container_labels_only_its_own_recording() {
    let engine = Engine::podman();
    let mut attach = engine.attach_under(&format!("{} --annotation record=yes", engine.cgroups()));
    // Its first instruction is a mark.
    let start = |name: &str, network: &str, flags: &str| {
        let layout = engine.layout().replace("--network none", &format!("--network {network}"));
        let script =
            format!("turntrace mark begin --turn {name} || true; touch {name}; exec sleep 600");
        let script = if flags.is_empty() { "exec sleep 600" } else { &script };
        engine.cli(&format!(
            "run -d --name {name} {layout} {} image sh -c {}",
            with_binary(flags),
            quote(script)
        ));
    };
    start("first", "none", "--annotation record=yes");
    start("beside", "container:first", "--annotation record=yes");
    start("unrecorded", "container:first", "");
    start("on-host", "host", "");
    attach.recordings(2);
    wait_until("both have marked", || {
        ["first", "beside"].iter().all(|it| engine.path(it).exists())
    });

    let id = text(&engine.receipt_of("first")["recording"]["id"]).to_owned();
    for other in ["beside", "unrecorded", "on-host"] {
        let script = format!(
            "export TURNTRACE_SOCKET=$(grep -om1 'turntrace/.*{id}' /proc/net/unix)
            ! turntrace mark begin --turn forged 2>&1"
        );
        let said = engine.cli(&format!("exec {other} sh -c {}", quote(&script)));
        assert!(said.contains("the collector refused"), "{other}: {said}");
    }
    engine.turntrace("mark begin --recording first --turn outside").succeeds();
    attach.interrupt();
    assert_eq!(turns(&engine, "first"), ["first", "outside"]);
    assert_eq!(turns(&engine, "beside"), ["beside"]);
}

fn the_image_loads_and_runs(engine: &Engine) {
    let image = std::env::var("TURNTRACE_IMAGE").expect("run `cargo xtask test --containers`");
    let policy = if engine.program == "podman" { "--signature-policy ../policy.json" } else { "" };
    engine.cli(&format!("load {policy} -i {image}"));
    let version = env!("CARGO_PKG_VERSION");
    let said = engine
        .cli(&format!("run --rm {} localhost/turntrace:{version} --version", engine.layout()));
    assert_eq!(said, format!("turntrace {version}"));
}
