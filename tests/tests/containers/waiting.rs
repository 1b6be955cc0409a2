//! `--wait`.

use turntrace_tests::changes_and_durability as changes;

use crate::engine::Engine;

crate::on_both_engines!(a_container_is_followed_through_its_breaks);

fn a_container_is_followed_through_its_breaks(engine: &Engine) {
    let mut attach = engine.attach("--wait --container box", 0);
    attach.says("waiting for container box", 1);
    let marked = |turn: u32, work: &dyn Fn()| {
        engine.turntrace(&format!("mark begin --recording box --turn {turn}")).succeeds();
        work();
        engine.turntrace(&format!("mark end --recording box --turn {turn}")).succeeds();
    };
    engine.start("box", "", "touch unseen; exec sleep 600");
    attach.recordings(1);
    marked(1, &|| engine.call("box", 1, "c1", "touch a b /root/a /root/b"));

    engine.turntrace("mark begin --recording box --turn 2").succeeds();
    engine.cli("restart -t 0 box");
    attach.recordings(2);
    engine.turntrace("mark end --recording box --turn 2").succeeds();
    marked(3, &|| engine.call("box", 3, "c3", "rm a /root/a"));

    engine.cli("rm -f box");
    attach.says("has ended", 2);
    engine.start_idle("box");
    let ids = attach.recordings(3);
    marked(4, &|| engine.call("box", 4, "c4", "rm b; touch c /root/c"));
    engine.cli("rm -f box");
    attach.says("has ended", 3);
    attach.interrupt();

    assert!(ids.iter().all(|id| *id == ids[0]) && engine.recordings().len() == 1);
    let receipt = engine.receipt();
    let complete = ["1", "2", "3", "4"].map(|turn| receipt.turn(turn)["complete"] == true);
    assert_eq!((complete, &receipt["complete"]), ([true, false, true, true], &false.into()));
    assert_eq!(
        changes(receipt.call("c3")),
        ["deleted /root/a container", "deleted /workspace/a volume"]
    );
    // A volume is the same after either kind of break, and the layer after a restart.
    let mut all = changes(&receipt);
    all.retain(|change| !change.contains("unseen"));
    assert_eq!(
        all,
        ["created /root/b container", "created /root/c container", "created /workspace/c volume"]
    );
    for (claim, verdict) in [
        ("--turn 2 --deleted /usr/lib/old", "unknown not_recorded"),
        ("--turn 3 --deleted /usr/lib/old", "contradicted never_attempted"),
        ("--turn 3 --deleted /root/a", "confirmed done"),
        ("--turn 4 --deleted b", "confirmed done"),
        ("--turn 4 --created /root/c", "confirmed done"),
    ] {
        assert_eq!(engine.verdict(claim), verdict, "{claim}");
    }
}

#[test]
fn what_a_container_did_before_it_was_noticed_is_not_recorded() {
    let engine = Engine::docker();
    let mut attach = engine.attach("--wait --container box", 0);
    attach.says("waiting", 1);
    attach.0.signal(rustix::process::Signal::STOP);
    engine.start_idle("box");
    engine.call("box", 1, "early", "rm /usr/lib/old");
    attach.0.signal(rustix::process::Signal::CONT);
    attach.recordings(1);
    engine.call("box", 1, "c1", "true");
    engine.call("box", 2, "c2", "true");
    assert_eq!(engine.verdict("--turn 1 --deleted /usr/lib/old"), "unknown not_recorded");
    assert_eq!(engine.receipt().turn("2")["complete"], true);

    // A whole run between two looks.
    engine.cli("kill box");
    attach.says("has ended", 1);
    attach.0.signal(rustix::process::Signal::STOP);
    engine.cli("start box");
    engine.call("box", 2, "missed", "rm /usr/lib/kept");
    engine.cli("kill box");
    attach.0.signal(rustix::process::Signal::CONT);
    attach.says("before it could be attached to", 1);
    attach.interrupt();
    assert_eq!(engine.verdict("--turn 2 --deleted /usr/lib/kept"), "unknown not_recorded");
}
