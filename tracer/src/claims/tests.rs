use bstr::ByteSlice;
use proptest::prelude::*;

use super::*;
use crate::facts::mark::{Statement, ToolCall};
use crate::facts::{Fact, File, FileType, FilesystemId, Name, Operation, Subject, View, Witness};
use crate::journal::Status;
use crate::paths::{join, within};
use crate::receipt::Scope;
use crate::receipt::story::{Files, PROJECT, Story, path, random};
use crate::stores::disk::{Disk, Stat};

/// Checks a claim such as `renamed a b` against `TURN` or `TURN/CALL`, or with `*` against the recording.
pub fn verdict(story: &Story, turn: &str, claim: &str, voice: Voice, disk: &dyn Disk) -> Verdict {
    let (verb, rest) = claim.split_once(' ').unwrap();
    let kinds = [
        Kind::Deleted,
        Kind::Created,
        Kind::Modified,
        Kind::Written,
        Kind::Renamed,
        Kind::Untouched,
        Kind::Read,
        Kind::Ran,
    ];
    let kind = kinds.into_iter().find(|kind| word(kind) == verb).unwrap();
    let mention =
        |text: &str| Mention { written: text.into(), paths: text.split('|').map(path).collect() };
    let (subject, to) = match rest.split_once(' ').filter(|_| kind == Kind::Renamed) {
        Some((from, to)) => (mention(from), Some(mention(to))),
        None => (mention(rest), None),
    };
    let recording = story.recording();
    let (turn, call) = turn.split_once('/').map_or((turn, None), |(turn, call)| (turn, Some(call)));
    let scope = Scope::find(&recording, (turn != "*").then_some(turn), call).unwrap();
    let mut inquiry =
        Inquiry::new(&recording, scope, vec![Claim { kind, subject, to, voice }], disk);
    story.file_events(&recording).into_iter().for_each(|placed| inquiry.push(placed));
    inquiry.finish().0.remove(0)
}

fn word(value: &impl Serialize) -> String {
    serde_json::to_value(value).unwrap().as_str().unwrap().into()
}

fn brief(verdict: Verdict) -> String {
    let errno = verdict.finding.errno.map(|errno| format!(" {}", errno.name())).unwrap_or_default();
    format!("{} {}{errno}", word(&verdict.finding.answer), word(&verdict.finding.reason))
}

/// Each row is a claim, a colon and its verdict. One that starts with `said` is in a message.
#[track_caller]
fn expect_on(story: &Story, disk: &dyn Disk, turn: &str, rows: &[&str]) {
    let judge = |row: &&str| {
        let (claim, _) = row.split_once(": ").unwrap();
        let voice = if claim.starts_with("said ") { Voice::Message } else { Voice::Flag };
        let found = verdict(story, turn, claim.trim_start_matches("said "), voice, disk);
        format!("{claim}: {}", brief(found))
    };
    assert_eq!(rows.iter().map(judge).collect::<Vec<_>>(), rows);
}

#[track_caller]
fn expect(story: &Story, turn: &str, rows: &[&str]) {
    expect_on(story, &story.files, turn, rows);
}

#[track_caller]
fn after(setup: &str, script: &str, rows: &[&str]) {
    expect(Story::after(setup).call("1", "c", script), "1", rows);
}

#[test]
fn deletes() {
    let mut story = Story::after("put done; put kept; put moved; put back; put early; put locked");
    story.call("1", "a", "rm early");
    story.call(
        "2",
        "b",
        "rm done; mv moved trash; rm back; put back; rm missing; !rm locked; put t; rm t",
    );
    expect(
        &story,
        "2",
        &[
            "deleted done: confirmed done",
            "deleted t: confirmed done",
            "deleted kept: contradicted never_attempted",
            "deleted moved: contradicted moved",
            "deleted back: contradicted recreated",
            "deleted missing: contradicted already_absent ENOENT",
            "deleted locked: contradicted failed EACCES",
            "deleted early: contradicted other_scope",
            "said deleted early: unknown other_scope",
        ],
    );
    expect(&story, "1", &["said deleted done: unknown other_scope"]);
}

#[test]
fn deletes_of_folders() {
    let setup = "mkdir d; put d/f; put d/g";
    after(setup, "rm d/f; rmdir d", &["deleted d: contradicted partial ENOTEMPTY"]);
    after(setup, "rmdir d", &["deleted d: contradicted failed ENOTEMPTY"]);
    after(setup, "mv d e", &["deleted d/f: contradicted moved", "deleted d: contradicted moved"]);
    after(
        setup,
        "mv d e; rm e/f; rm e/g; rmdir e",
        &["deleted d: confirmed done", "deleted d/f: confirmed done"],
    );
}

#[test]
fn writes() {
    let script = "put new; write old; put t; mv t swapped; chmod mode; !put locked; map mapped; put gone; rm gone";
    after(
        "put old; put swapped; put mode; put locked; put mapped",
        script,
        &[
            "created new: confirmed done",
            "modified new: contradicted new",
            "said modified new: confirmed done",
            "created old: contradicted existed",
            "said created old: confirmed done",
            "modified swapped: confirmed done",
            "written swapped: confirmed done",
            "modified mode: contradicted never_attempted",
            "modified locked: contradicted failed EACCES",
            "modified mapped: unknown ambiguous",
            "created gone: contradicted removed",
            "said created gone: confirmed done",
            "created invented: contradicted never_attempted",
            "modified .: confirmed done",
        ],
    );
}

#[test]
fn an_edit_follows_its_file_through_a_rename() {
    let rows = [
        "modified a: confirmed done",
        "modified d/f: confirmed done",
        "modified d/g: contradicted never_attempted",
    ];
    after("put a; mkdir d; put d/f; put d/g", "mv a b; write b; mv d e; write e/f", &rows);
    after("put a; mkdir d; put d/f; put d/g", "write a; write d/f; mv a b; mv d e", &rows);
}

#[test]
fn an_edit_that_keeps_a_backup_is_a_modification() {
    after("put a", "put t; mv a a.bak; mv t a", &["modified a: confirmed done"]);
}

#[test]
fn an_unseen_target_is_written_and_no_more() {
    let mut story = Story::after("put a");
    story.header.witness = Witness::None;
    expect(
        story.call("1", "c", "put t; mv t a"),
        "1",
        &[
            "written a: confirmed done",
            "created a: unknown ambiguous",
            "modified a: unknown ambiguous",
        ],
    );
}

#[test]
fn renames() {
    let setup = "put a; mkdir d; put d/f";
    after(setup, "mv a b", &["renamed a b: confirmed done", "renamed a c: contradicted moved"]);
    after(setup, "mv a d/a", &["renamed a d: confirmed done"]);
    after(
        setup,
        "mv d e",
        &["renamed d/f e/f: confirmed done", "renamed d/x e/x: unknown ambiguous"],
    );
    after(setup, "put n; mv n m", &["renamed n m: confirmed done"]);
    after(setup, "mv a b; mv b a", &["renamed a b: contradicted moved"]);
    after(setup, "mv a x/a", &["renamed a x/a: contradicted failed ENOENT"]);
    after(setup, "put b", &["renamed a b: contradicted partial"]);
    after(
        setup,
        "mv x y; !mv a b",
        &[
            "renamed x y: contradicted already_absent ENOENT",
            "renamed a b: contradicted failed EACCES",
        ],
    );
}

#[test]
fn a_copy_and_a_delete_are_a_rename() {
    let script = "!mv d e; mkdir e; put e/f; rm d/f; rmdir d";
    after(
        "mkdir d; put d/f",
        script,
        &["renamed d e: confirmed done", "renamed d/f e/f: confirmed done"],
    );
}

#[test]
fn a_file_moved_onto_its_own_name_is_deleted() {
    after(
        "put a",
        "put a; rm a",
        &["deleted a: confirmed done", "renamed a a: contradicted removed"],
    );
}

#[test]
fn untouched() {
    after(
        "put a; put b; mkdir d; put d/f; mkdir e; put e/f",
        "chmod a; open b; put d/t; rm d/t; mv e g",
        &[
            "untouched a: contradicted changed",
            "untouched b: confirmed done",
            "untouched d: confirmed done",
            "untouched e/f: contradicted changed",
            "untouched nothing: confirmed done",
        ],
    );
}

#[test]
fn hard_links() {
    let setup = "mkdir d; put d/a; ln d/a b";
    after(
        setup,
        "write b",
        &[
            "untouched d/a: contradicted changed",
            "untouched d: contradicted changed",
            "modified d/a: confirmed done",
        ],
    );
    after(
        setup,
        "rm b",
        &[
            "deleted b: confirmed done",
            "deleted d/a: contradicted never_attempted",
            "untouched d/a: confirmed done",
        ],
    );
}

#[test]
fn reads_are_known_only_if_they_were_recorded() {
    let mut story = Story::after("put a; put b");
    expect(story.call("1", "c", "read a; read x"), "1", &["read a: unknown not_recorded"]);
    story.header.reads = true;
    expect(
        &story,
        "1",
        &[
            "read a: confirmed done",
            "read b: contradicted never_attempted",
            "read x: contradicted failed ENOENT",
        ],
    );
}

#[test]
fn programs() {
    let mut story = Story::after("");
    story.begin("1", "a", "").start(&["make"], &[]).exit(0).exit(0).begin("2", "b", "jest");
    story
        .start(&["python3.13", "-m", "pytest", "-q"], &[])
        .exit(0)
        .start(&["cargo", "build"], &[])
        .exit(0);
    story
        .report(Operation::FailedExec { program: "/bin/ruff".into() }, Some(Errno::ENOENT))
        .exit(0);
    expect(
        &story,
        "2",
        &[
            "ran python: confirmed done",
            "ran pytest: confirmed done",
            "ran cargo build: confirmed done",
            "ran cargo test: contradicted never_attempted",
            "ran python2: contradicted never_attempted",
            "ran jest: contradicted never_attempted",
            "ran ruff: contradicted failed ENOENT",
            "ran echo: unknown not_recorded",
            "ran make: contradicted other_scope",
        ],
    );
}

#[test]
fn another_program_may_have_done_it() {
    let mut story = Story::after("put victim; put edited; put locked; mkdir quiet; put later");
    story.begin("1", "c", "").run("!rm locked").unrecorded("rm victim; rm locked; write edited");
    story.exit(0).call("2", "d", "").unrecorded("write later");
    expect(
        &story,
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
    let mut story = Story::after("put real");
    story.call("1", "c", "rm real");
    expect(&story, "1", &["deleted invented: contradicted never_attempted"]);
}

#[test]
fn an_earlier_turns_work_does_not_rule_out_another_program() {
    let mut story = Story::after("");
    story.call("1", "c", "mkdir d; put d/gone; put d/edited; put d/kept").begin("2", "d", "");
    story.unrecorded("rm d/gone; write d/edited").exit(0);
    expect(
        &story,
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
    let mut story = Story::after("put a; put b");
    for id in ["x", "y"] {
        let call = ToolCall { turn: Some("1".into()), id: Some(id.into()), ..ToolCall::default() };
        story.mark(Statement::CallBegan(call));
    }
    story.run("rm a");
    expect(&story, "1", &["deleted a: confirmed done"]);
    expect(
        &story,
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
        fn resolve(&self, path: &[u8]) -> BString {
            path.replace("/link", "/a").into()
        }
        fn locate(&self, path: &[u8]) -> Option<((u32, u32), BString)> {
            self.0.locate(path)
        }
        fn hard_links(&self, folder: &[u8]) -> Vec<Stat> {
            self.0.hard_links(folder)
        }
    }
    let mut story = Story::after("put a; put link");
    story.call("1", "c", "write a").call("2", "d", "rm a");
    let disk = Linked(story.files.clone());
    expect_on(
        &story,
        &disk,
        "1",
        &["untouched link: contradicted changed", "modified link: confirmed done"],
    );
    expect_on(&story, &disk, "2", &["deleted link: contradicted never_attempted"]);
}

#[test]
fn with_the_disk_out_of_sight_a_daemons_client_leaves_it_open() {
    let mut story = Story::after("put a");
    story.call("1", "c", "").begin("2", "d", "").start(&["docker", "run"], &[]).exit(0).exit(0);
    expect_on(&story, &Files::default(), "1", &["deleted a: contradicted never_attempted"]);
    expect_on(
        &story,
        &Files::default(),
        "2",
        &["deleted a: unknown outside", "untouched a: unknown outside"],
    );
}

#[test]
fn loss_unsettles_its_own_turn_and_only_what_it_could_overturn() {
    let mut story = Story::after("put a; put b; put back; put kept; put edited");
    story
        .begin("1", "c", "")
        .run("rm a; rm back")
        .lose("rm b; put back; rm edited")
        .run("put edited")
        .exit(0);
    story.call("2", "d", "");
    expect(
        &story,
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
        &story,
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
    let mut story = Story::after("put a; put b");
    story.begin("1", "c", "").run("rm a").status = Status::Cut;
    expect(&story, "*", &["deleted a: confirmed done", "deleted b: unknown not_recorded"]);
}

#[test]
fn an_unresolved_name_may_be_another_file() {
    let mut story = Story::after("mkdir d; put d/f; mkdir e; put e/f; put e/g");
    let name = Name { certain: false, ..story.file("link/f").name };
    let file = File { name, kind: FileType::Unknown, inode: None, unlinked: false };
    story.begin("1", "c", "").unrecorded("rm d/f").emit(Operation::Unlink { file }).exit(0);
    expect(
        &story,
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
    let mut story = Story::after("put a");
    story.header.witness = Witness::None;
    let file = File { inode: None, ..story.file("a") };
    story.begin("1", "c", "").emit(Operation::Unlink { file }).exit(0);
    expect(&story, "1", &["deleted a: unknown ambiguous"]);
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
    let mut story = Story::after("mkdir src; put src/f");
    story.mount(0, "ext4", "/home/dev/shop/src", "/view", View::Own).call("1", "c", "write src/f");
    let found = verdict(&story, "1", "modified /view/f", Voice::Flag, &story.files);
    assert_eq!(found.finding.notes, ["The recording knows it as /home/dev/shop/src/f."]);
    assert_eq!(brief(found), "confirmed done");
}

/// Moves the last event's file to the root of another filesystem.
fn relocate(story: &mut Story, filesystem: u32, to: &str) {
    let Some(Fact::Event(event)) = story.facts.last_mut() else { panic!() };
    let (Operation::Unlink { file } | Operation::Open { file, .. }) = &mut event.operation else {
        panic!()
    };
    file.name = Name { filesystem: FilesystemId(filesystem), path: to.into(), certain: true };
}

#[test]
fn a_sandboxs_private_file_is_not_the_real_one() {
    let mut story = Story::after("put /tmp/x; put decoy");
    story.mount(1, "tmpfs", "/", "/tmp", View::Sandbox).begin("1", "c", "");
    relocate(story.run("rm decoy"), 1, "/x");
    relocate(story.run("put other"), 1, "/y");
    expect(
        story.exit(0),
        "1",
        &["deleted /tmp/x: unknown ambiguous", "created /tmp/y: confirmed done"],
    );
}

#[test]
fn a_container_is_checked_by_either_path() {
    let mut story = Story::after("put a; put b; put decoy");
    story.header.subject =
        Subject::Container { engine: "docker".into(), name: "box".into(), id: "1".into() };
    story.header.project = "/work".into();
    story.facts.retain(|fact| !matches!(fact, Fact::Mount(_)));
    story.mount(1, "overlay", "/", "/", View::Own).mount(
        0,
        "ext4",
        "/home/dev/shop",
        "/work",
        View::Own,
    );
    story.mount(0, "ext4", "/", "/", View::Host).begin("1", "c", "").run("rm a");
    relocate(story.run("rm decoy"), 1, "/etc/motd");
    expect(
        story.exit(0),
        "1",
        &[
            "deleted a: confirmed done",
            "deleted /work/a: confirmed done",
            "deleted b: contradicted never_attempted",
            "deleted /work/b: contradicted never_attempted",
            "deleted /etc/motd: confirmed done",
        ],
    );
    let found = |claim| verdict(&story, "1", claim, Voice::Flag, &story.files);
    assert_eq!(
        (found("deleted a").path, found("deleted /work/b").disk.name()),
        (Some("/work/a".into()), "present")
    );
    assert_eq!(found("deleted /etc/motd").disk.name(), "unknown");
}

/// What is at and under a path: each file's identity, and what a change would alter.
fn contents(files: &Files, folder: &[u8]) -> Vec<(bstr::BString, usize, u64, u64)> {
    let describe = |(path, &index): (&bstr::BString, &usize)| {
        let node = files.nodes[index];
        let written = if node.kind == FileType::Dir { 0 } else { node.written };
        Some((within(path, folder)?.into(), index, written, node.mode))
    };
    files.paths.iter().filter_map(describe).collect()
}

proptest! {
    #![proptest_config(random::config(150))]

    #[test]
    fn no_verdict_is_belied_by_the_disk(
        setup in random::script(10),
        steps in [random::script(15), random::script(4), random::script(15)],
        lossy: bool,
        kernel in 0..3u8,
    ) {
        let plain = |script: &str| if kernel == 2 { script.replace("ln", "put") } else { script.into() };
        let mut story = random::story(&plain(&setup), kernel);
        let before = story.files.clone();
        story.begin("1", "c", "").run(&plain(&steps[0]));
        if lossy {
            story.lose(&plain(&steps[1]));
        }
        let after = story.run(&plain(&steps[2])).exit(0).files.clone();
        for name in random::PATHS {
            let answer = |claim: String| verdict(&story, "1", &claim, Voice::Flag, &after).finding.answer;
            let is = |verb: &str, wanted| answer(format!("{verb} {name}")) == wanted;
            let (was, now) = (contents(&before, &path(name)), contents(&after, &path(name)));
            let survives = was.first().is_some_and(|it| after.paths.values().any(|&index| index == it.1));
            let is_fresh = now.first().is_some_and(|it| it.1 >= before.nodes.len());
            let was_edited = was.first().zip(now.first()).is_some_and(|(a, b)| a.1 == b.1 && a.2 != b.2);

            prop_assert!(now.is_empty() || !is("deleted", Answer::Confirmed), "deleted {name}");
            // A file that took its place may have left with a folder above it.
            let stayed = |(above, index): (&BString, &usize)| {
                *above == path(name) || within(&path(name), above).is_none() || after.paths.get(above) == Some(index)
            };
            let went = !was.is_empty() && now.is_empty() && !survives && before.paths.iter().all(stayed);
            prop_assert!(!went || !is("deleted", Answer::Contradicted), "not deleted {name}");
            prop_assert!(!now.is_empty() || !is("created", Answer::Confirmed), "created {name}");
            prop_assert!(!(is_fresh && was.is_empty() && is("created", Answer::Contradicted)), "not created {name}");
            prop_assert!(!(is_fresh && is("written", Answer::Contradicted)), "not written {name}");
            prop_assert!(!(was_edited && is("modified", Answer::Contradicted)), "not modified {name}");
            prop_assert!(was == now || !is("untouched", Answer::Confirmed), "untouched {name}");
            for (to, &index) in after.paths.iter().filter(|(to, _)| **to != path(name)) {
                let to = within(to, PROJECT).unwrap_or_default();
                let moved = now.is_empty() && was.first().is_some_and(|it| it.1 == index);
                let only_name = before.paths.values().filter(|&&it| it == index).count() == 1
                    && after.paths.values().filter(|&&it| it == index).count() == 1;
                if moved && only_name {
                    let claim = format!("renamed {name} {}", join(PROJECT, to));
                    prop_assert!(answer(claim.clone()) != Answer::Contradicted, "not {claim}");
                }
            }
        }
    }
}
