//! What makes a verdict `unknown`, and which file a name means.

use super::*;

#[test]
fn another_program_may_have_done_it() {
    let mut scenario =
        Scenario::after("put victim; put edited; put locked; mkdir quiet; put later");
    scenario.begin("1", "c", "").run("!rm locked").unrecorded("rm victim; rm locked; write edited");
    scenario.exit(0).call("2", "d", "").unrecorded("write later");
    expect(
        &scenario,
        "1",
        &[
            "deleted victim: unknown outside",
            "deleted locked: unknown outside",
            "modified edited: unknown outside",
            "untouched edited: unknown outside",
            "untouched later: confirmed done",
            "deleted quiet/invented: contradicted never_attempted",
        ],
    );
}

#[test]
fn a_folder_that_only_the_recording_changed_clears_nobody() {
    let mut scenario = Scenario::after("put real");
    scenario.call("1", "c", "rm real");
    expect(&scenario, "1", &["deleted invented: contradicted never_attempted"]);
}

#[test]
fn an_earlier_turns_work_does_not_rule_out_another_program() {
    let mut scenario = Scenario::after("");
    scenario.call("1", "c", "mkdir d; put d/gone; put d/edited; put d/kept").begin("2", "d", "");
    scenario.unrecorded("rm d/gone; write d/edited").exit(0);
    expect(
        &scenario,
        "2",
        &[
            "deleted d/gone: unknown outside",
            "modified d/edited: unknown outside",
            "modified d/kept: contradicted other_scope",
            "deleted d/invented: contradicted never_attempted",
        ],
    );
}

#[test]
fn a_change_that_may_be_either_calls_settles_only_their_turn() {
    let mut scenario = Scenario::after("put a; put b");
    for id in ["x", "y"] {
        let call = ToolCall { turn: Some("1".into()), id: Some(id.into()), ..ToolCall::default() };
        scenario.mark(Statement::CallBegan(call));
    }
    scenario.run("rm a");
    expect(&scenario, "1", &["deleted a: confirmed done"]);
    expect(
        &scenario,
        "1/x",
        &["deleted a: unknown ambiguous", "deleted b: contradicted never_attempted"],
    );
}

#[test]
fn a_claim_about_contents_follows_a_symbolic_link() {
    /// The model's disk, on which `link` leads to `a`.
    struct Linked(Files);
    impl Disk for Linked {
        fn look(&self, path: &[u8]) -> Look {
            match self.0.look(path) {
                Look::Present(stat) if path.ends_with(b"/link") => {
                    Look::Present(Stat { kind: FileType::Symlink, ..stat })
                }
                look => look,
            }
        }
        fn link(&self, path: &[u8]) -> Option<BString> {
            path.ends_with(b"/link").then(|| "a".into())
        }
    }
    let mut scenario = Scenario::after("put a; put link");
    scenario.call("1", "c", "write a").call("2", "d", "rm a");
    let disk = Linked(scenario.files.clone());
    expect_on(
        &scenario,
        &disk,
        "1",
        &["untouched link: contradicted changed", "modified link: confirmed done"],
    );
    expect_on(&scenario, &disk, "2", &["deleted link: contradicted never_attempted"]);
}

#[test]
fn with_the_disk_out_of_sight_a_daemons_client_leaves_it_open() {
    let mut scenario = Scenario::after("put a");
    scenario.call("1", "c", "").begin("2", "d", "").start(&["docker", "run"], &[]).exit(0).exit(0);
    expect_on(&scenario, &Files::default(), "1", &["deleted a: contradicted never_attempted"]);
    expect_on(
        &scenario,
        &Files::default(),
        "2",
        &["deleted a: unknown outside", "untouched a: unknown outside"],
    );
}

#[test]
fn loss_unsettles_its_own_turn_and_only_what_it_could_overturn() {
    let mut scenario = Scenario::after("put a; put b; put back; put kept; put edited");
    scenario
        .begin("1", "c", "")
        .run("rm a; rm back")
        .lose("rm b; put back; rm edited")
        .run("put edited")
        .exit(0);
    scenario.call("2", "d", "");
    expect(
        &scenario,
        "1",
        &[
            "deleted a: confirmed done",
            "deleted b: unknown events_lost",
            "deleted back: unknown events_lost",
            "created edited: unknown events_lost",
            "written edited: confirmed done",
            "untouched kept: unknown events_lost",
        ],
    );
    expect(
        &scenario,
        "2",
        &[
            "deleted kept: contradicted never_attempted",
            "said deleted kept: contradicted never_attempted",
            "said deleted b: unknown events_lost",
        ],
    );
}

#[test]
fn a_cut_recording_cannot_say_what_did_not_happen() {
    let mut scenario = Scenario::after("put a; put b");
    scenario.begin("1", "c", "").run("rm a").status = Status::Cut;
    expect(&scenario, "*", &["deleted a: confirmed done", "deleted b: unknown not_recorded"]);
}

#[test]
fn an_unresolved_name_may_be_another_file() {
    let mut scenario = Scenario::after("mkdir d; put d/f; mkdir e; put e/f; put e/g");
    let name = Name { certain: false, ..scenario.file("link/f").name };
    let file = File { name, kind: FileType::Unknown, inode: None, unlinked: false };
    scenario.begin("1", "c", "").unrecorded("rm d/f").emit(Operation::Unlink { file }).exit(0);
    expect(
        &scenario,
        "1",
        &[
            "deleted link/f: unknown ambiguous",
            "deleted d/f: unknown ambiguous",
            "deleted e/f: contradicted never_attempted",
        ],
    );
}

#[test]
fn with_no_witness_the_disk_can_veto_a_delete() {
    let mut scenario = Scenario::after("put a");
    scenario.header.witness = Witness::None;
    let file = File { inode: None, ..scenario.file("a") };
    scenario.begin("1", "c", "").emit(Operation::Unlink { file }).exit(0);
    expect(&scenario, "1", &["deleted a: unknown ambiguous"]);
}

#[test]
fn a_name_that_fits_two_files_needs_them_to_agree() {
    after(
        "mkdir d; put d/a; put a; put d/b",
        "rm d/a; rm d/b",
        &["said deleted a|d/a: unknown ambiguous", "said deleted b|d/b: confirmed done"],
    );
}

#[test]
fn a_claim_matches_through_a_bind_mount() {
    let mut scenario = Scenario::after("mkdir src; put src/f");
    scenario.mount(0, "ext4", "/home/dev/shop/src", "/view", View::Own).call(
        "1",
        "c",
        "write src/f",
    );
    let found = verdict(&scenario, "1", "modified /view/f", Voice::Flag, &scenario.files);
    assert_eq!(found.finding.notes, ["The recording knows it as /home/dev/shop/src/f."]);
    assert_eq!(brief(found), "confirmed done");
}

/// Moves the last event's file to the root of another filesystem.
fn relocate(scenario: &mut Scenario, filesystem: u32, to: &str) {
    let Some(Fact::Event(event)) = scenario.facts.last_mut() else { panic!() };
    let (Operation::Unlink { file } | Operation::Open { file, .. }) = &mut event.operation else {
        panic!()
    };
    file.name = Name { filesystem: FilesystemId(filesystem), path: to.into(), certain: true };
}

#[test]
fn a_sandboxs_private_file_is_not_the_real_one() {
    let mut scenario = Scenario::after("put /tmp/x; put decoy");
    scenario.mount(1, "tmpfs", "/", "/tmp", View::Sandbox).begin("1", "c", "");
    relocate(scenario.run("rm decoy"), 1, "/x");
    relocate(scenario.run("put other"), 1, "/y");
    expect(
        scenario.exit(0),
        "1",
        &["deleted /tmp/x: unknown ambiguous", "created /tmp/y: confirmed done"],
    );
}

#[test]
fn a_container_is_checked_by_either_path() {
    let mut scenario = Scenario::after("put a; put b; put decoy");
    scenario.header.subject =
        Subject::Container { engine: "docker".into(), name: "box".into(), id: "1".into() };
    scenario.header.project = "/work".into();
    scenario.facts.retain(|fact| !matches!(fact, Fact::Mount(_)));
    scenario.mount(1, "overlay", "/", "/", View::Own).mount(
        0,
        "ext4",
        "/home/dev/shop",
        "/work",
        View::Own,
    );
    scenario.mount(0, "ext4", "/", "/", View::Host).begin("1", "c", "").run("rm a");
    relocate(scenario.run("rm decoy"), 1, "/etc/motd");
    expect(
        scenario.exit(0),
        "1",
        &[
            "deleted a: confirmed done",
            "deleted /work/a: confirmed done",
            "deleted b: contradicted never_attempted",
            "deleted /work/b: contradicted never_attempted",
            "deleted /etc/motd: confirmed done",
        ],
    );
    let found = |claim| verdict(&scenario, "1", claim, Voice::Flag, &scenario.files);
    assert_eq!(
        (found("deleted a").path, found("deleted /work/b").disk.name()),
        (Some("/work/a".into()), "present")
    );
    assert_eq!(found("deleted /etc/motd").disk.name(), "unknown");
}
