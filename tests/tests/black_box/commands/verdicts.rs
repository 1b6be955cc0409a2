//! Every reason that `check` can give.

use turntrace_tests::{Project, call, call_in, items, until_exists};

#[track_caller]
fn assert_verdicts(project: &Project, wanted: &[(&str, &str)]) {
    let got: Vec<_> =
        wanted.iter().map(|(claim, _)| format!("{claim}: {}", project.verdict(claim))).collect();
    let wanted: Vec<_> =
        wanted.iter().map(|(claim, verdict)| format!("{claim}: {verdict}")).collect();
    let wrong: Vec<_> = got.iter().zip(&wanted).filter(|(got, wanted)| got != wanted).collect();
    assert!(wrong.is_empty(), "(got, wanted): {wrong:#?}");
}

#[test]
fn a_claimed_delete() {
    let project = Project::new();
    project.sh("mkdir full half all above; touch done kept moved back early full/f half/a half/b all/f above/f");
    let script = "rm -r done half/a all; mv moved trash; mv above aside; rm back; touch back; unlink missing; rmdir full; true";
    project.record(&(call("c1", "rm early") + &call_in("2", "c2", script)));
    assert_verdicts(
        &project,
        &[
            ("--deleted done", "confirmed done"),
            ("--deleted all", "confirmed done"),
            ("--deleted all/f", "confirmed done"),
            ("--deleted kept", "contradicted never_attempted"),
            ("--deleted half", "contradicted partial"),
            ("--deleted full", "contradicted failed"),
            ("--deleted missing", "contradicted already_absent"),
            ("--deleted moved", "contradicted moved"),
            ("--deleted above/f", "contradicted moved"),
            ("--deleted back", "contradicted recreated"),
            ("--turn 1 --deleted early", "confirmed done"),
            ("--turn 2 --deleted early", "contradicted other_scope"),
            ("--turn last --deleted done", "confirmed done"),
            ("--call c1 --deleted done", "contradicted other_scope"),
        ],
    );
}

#[test]
fn a_claimed_write() {
    let project = Project::new();
    project.sh("mkdir d; for f in old idle mode; do echo x > $f; done");
    project.record(&call(
        "c1",
        "echo y > old; echo y > new; echo y > d/inner; chmod 600 mode; echo y > nowhere/f; true",
    ));
    assert_verdicts(
        &project,
        &[
            ("--created new", "confirmed done"),
            ("--created old", "contradicted existed"),
            ("--created absent", "contradicted never_attempted"),
            ("--created nowhere/f", "contradicted failed"),
            ("--modified old", "confirmed done"),
            ("--modified new", "contradicted new"),
            ("--modified idle", "contradicted never_attempted"),
            ("--written old", "confirmed done"),
            ("--written new", "confirmed done"),
            ("--written d", "confirmed done"),
            ("--written idle", "contradicted never_attempted"),
        ],
    );
    assert!(project.verdict("--modified mode").starts_with("contradicted"));
}

#[test]
fn a_claimed_rename() {
    let project = Project::new();
    project.sh("mkdir d; touch a idle stuck d/f");
    project.record(&call("c1", "mv a b; mv d e; sys rename stuck nowhere/f; true"));
    assert_verdicts(
        &project,
        &[
            ("--renamed a b", "confirmed done"),
            ("--renamed d/f e/f", "confirmed done"),
            ("--renamed idle other", "contradicted never_attempted"),
            ("--renamed stuck nowhere/f", "contradicted failed"),
        ],
    );
    assert!(project.verdict("--renamed a c").starts_with("contradicted"));
}

#[test]
fn a_claim_that_nothing_was_touched() {
    let project = Project::new();
    project.sh("mkdir quiet busy; touch idle mode gone busy/f");
    project.record(&call(
        "c1",
        "cat idle; chmod 600 mode; rm gone; echo x > busy/f; touch quiet/t; rm quiet/t",
    ));
    assert_verdicts(
        &project,
        &[
            ("--untouched idle", "confirmed done"),
            ("--untouched quiet", "confirmed done"),
            ("--untouched mode", "contradicted changed"),
            ("--untouched gone", "contradicted changed"),
            ("--untouched busy", "contradicted changed"),
        ],
    );
}

#[test]
fn a_claimed_command() {
    let project = Project::new();
    project.record(&call("c1", "git --version; cd /; echo make"));
    assert_verdicts(
        &project,
        &[
            ("--ran git", "confirmed done"),
            ("--ran make", "contradicted never_attempted"),
            ("--ran cd", "unknown not_recorded"),
        ],
    );
}

#[test]
fn what_another_program_did_is_neither_credited_nor_denied() {
    let project = Project::new();
    project.sh("touch victim");
    let mut run =
        project.start("", &call("c1", &format!("echo ready; {}", until_exists("outsider"))));
    run.wait_until("the call runs", |run| run.stdout() == "ready\n");
    project.sh("rm victim; touch outsider");
    run.finish().succeeds();
    assert_eq!(project.changes(&project.receipt()), [""; 0]);
    assert_verdicts(&project, &[("--deleted victim", "unknown outside")]);
}

#[test]
fn a_change_that_is_a_guess_decides_nothing() {
    let project = Project::new();
    project.sh("echo x > mapped; echo x > target");
    let script = "sys open mapped O_RDWR , mmap 0 4096 3 1 @1 0; echo y > t; sys rename t target";
    let receipt = project.record_with("--witness none", &call("c1", script));
    assert_eq!(project.change(&receipt, "mapped")["certain"], false);
    assert_eq!(project.change(&receipt, "target")["effect"], "written");
    assert_verdicts(
        &project,
        &[
            ("--modified mapped", "unknown ambiguous"),
            ("--untouched mapped", "unknown ambiguous"),
            ("--created target", "unknown ambiguous"),
            ("--modified target", "unknown ambiguous"),
        ],
    );
}

#[test]
fn a_verdict_comes_with_its_evidence_and_sets_the_exit_status() {
    let project = Project::new();
    project.sh("mkdir sub; touch gone sub/locked");
    project.record(&call("c1", "rm gone; ! setpriv --reuid=65534 rm -f sub/locked"));

    let answer = project.json("check --deleted sub/locked");
    let verdict = &answer["verdicts"][0];
    let path = project.path("sub/locked");
    assert_eq!(answer["schema"], "turntrace.verdicts/1");
    let fields = ["claim", "subject", "path", "errno", "disk"].map(|field| &verdict[field]);
    assert_eq!(fields, ["deleted", "sub/locked", path.to_str().unwrap(), "EACCES", "present"]);
    assert!(
        items(&verdict["evidence"])
            .iter()
            .any(|it| it["op"] == "unlink" && it["errno"] == "EACCES" && it["call"] == "c1")
    );

    project.turntrace("check --deleted gone").exits(0);
    project.turntrace("check --deleted gone --ran cd").exits(3);
    let told =
        project.turntrace("check --deleted gone --ran cd --deleted sub/locked").exits(1).stdout;
    super::assert_has(&told, &["confirmed", "unknown", "contradicted", "sub/locked", "EACCES"]);
    assert!(project.sh("cd sub; turntrace check --deleted ../gone").starts_with("confirmed"));
}

/// A file's times come from a coarse clock, so the stranger's file can seem older than the recording.
#[test]
fn a_strangers_work_in_the_first_milliseconds_is_noticed() {
    let project = Project::new();
    project.sh("touch victim");
    let work = "until [ -e ready ] || [ ! -d \"$HOME\" ]; do :; done; : > outsider; rm victim; : > ../done";
    let stranger = turntrace_tests::Running::start(project.command("sh").args(["-c", work]), "");
    project
        .record(&call("c1", &format!(": > ready; {}", turntrace_tests::until_exists("../done"))));
    stranger.finish().succeeds();
    assert_eq!(project.verdict("--deleted victim"), "unknown outside");
}
