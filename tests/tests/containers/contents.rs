//! Comparing a container's files.

use turntrace_tests::items;

use crate::engine::Engine;

crate::on_both_engines!(its_files_are_compared_with_its_own_repository);

fn its_files_are_compared_with_its_own_repository(engine: &Engine) {
    engine.sh("ln -s /usr/bin/git ../bin");
    engine.sh("git init -q .; echo a > clean; echo b > kept; git add -A; git commit -qm start");
    engine.sh("echo mine > draft; echo c > staged; git add staged");
    engine.start_idle("box");
    let attach = engine.attach("--container box", 1);
    engine.call("box", 1, "c1", "echo b > kept; rm clean draft staged");
    engine.cli("rm -f box");
    attach.ends();
    let receipt = engine.receipt_of("box");
    let changes = items(&receipt.call("c1")["changes"]).iter();
    let found: Vec<_> = changes.map(|it| format!("{} {}", it["same"], it["discarded"])).collect();
    assert_eq!(found, ["false null", "false true", "true null", "false null"]);
}
