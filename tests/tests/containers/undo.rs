//! `diff` and `undo` from the host, for a container's volume.

use crate::engine::Engine;

crate::on_both_engines!(a_volume_is_put_back_from_the_host);

fn a_volume_is_put_back_from_the_host(engine: &Engine) {
    engine.sh("mkdir src; echo a > src/a; echo b > src/b");
    engine.start_idle("box");
    let attach = engine.attach("--container box --contents", 1);
    engine.call("box", 1, "c1", "echo new > src/a; rm src/b; echo key > /root/key");
    attach.interrupt();
    engine.cli("rm -f box");

    assert!(
        engine
            .turntrace("diff src/a")
            .succeeds()
            .stdout
            .ends_with("+++ b/src/a\n@@ -1 +1 @@\n-a\n+new\n")
    );
    let undo = engine.json("undo --yes");
    assert!(undo["notes"].to_string().contains("/root/key"), "{undo}");
    assert_eq!(engine.sh("cat src/*"), "a\nb\n");
    engine.turntrace(&format!("undo --yes --recording {}", undo["recording"])).succeeds();
    assert_eq!(engine.sh("cat src/*"), "new\n");
}
