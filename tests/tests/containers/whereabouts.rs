//! `where`, `state` and a message's claims, in a container's own paths.

use turntrace_tests::{items, text};

use crate::engine::Engine;

crate::on_both_engines!(a_containers_paths_are_understood);

fn a_containers_paths_are_understood(engine: &Engine) {
    engine.sh("mkdir src; touch src/old.py src/kept.py; echo 'Deleted `old.py` and `src/k*.py`.' > ../words");
    engine.start_idle("box");
    let _attach = engine.attach("--container box", 1);
    engine.call("box", 1, "c1", "cd src; rm old.py; echo key > /root/key; echo x > /tmp/cache");

    let host = engine.path("src/old.py").display().to_string();
    for (path, wanted) in [
        ("/workspace/src/old.py", ["/workspace/src/old.py", "absent", "volume", "deleted"]),
        (&host, ["/workspace/src/old.py", "absent", "volume", "deleted"]),
        ("/root/key", ["/root/key", "unknown", "container", "created"]),
        ("/tmp/cache", ["/tmp/cache", "unknown", "memory", "created"]),
    ] {
        let it = engine.json(&format!("where {path}"));
        let found = [&it["path"], &it["disk"], &it["durability"], &it["history"][0]["effect"]];
        assert_eq!((found.map(text), text(&it["container"])), (wanted, "box"));
    }
    assert_eq!(engine.json("where /workspace/src/kept.py")["disk"], "present");
    assert_eq!(engine.json("state")["calls"][0]["cwd_at_end"], "/workspace/src");

    let answer = engine.json("check --text ../words");
    let verdicts: Vec<_> =
        items(&answer["verdicts"]).iter().map(|it| text(&it["verdict"])).collect();
    assert_eq!(verdicts, ["confirmed", "contradicted"]);
    assert_eq!(engine.verdict("--untouched 'src/*.py'"), "contradicted changed");
    assert_eq!(engine.verdict("--only-under ."), "contradicted changed");
    assert_eq!(
        engine.verdict("--only-under . --only-under /root --only-under /tmp"),
        "confirmed done"
    );
}
