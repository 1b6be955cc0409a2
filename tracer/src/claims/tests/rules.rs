//! What each claim gets when the recording is whole and exact.

use super::*;

#[test]
fn deletes() {
    let mut scenario =
        Scenario::after("put done; put kept; put moved; put back; put early; put locked");
    scenario.call("1", "a", "rm early");
    scenario.call(
        "2",
        "b",
        "rm done; mv moved trash; rm back; put back; rm missing; !rm locked; put t; rm t",
    );
    expect(
        &scenario,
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
            "said deleted early: confirmed earlier",
        ],
    );
    expect(&scenario, "1", &["said deleted done: contradicted never_attempted"]);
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
    let mut scenario = Scenario::after("put a");
    scenario.header.witness = Witness::None;
    expect(
        scenario.call("1", "c", "put t; mv t a"),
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
    let mut scenario = Scenario::after("put a; put b");
    expect(scenario.call("1", "c", "read a; read x"), "1", &["read a: unknown not_recorded"]);
    scenario.header.reads = true;
    expect(
        &scenario,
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
    let mut scenario = Scenario::after("");
    scenario.begin("1", "a", "").start(&["make"], &[]).exit(0).exit(0).begin("2", "b", "jest");
    scenario
        .start(&["python3.13", "-m", "pytest", "-q"], &[])
        .exit(0)
        .start(&["cargo", "build"], &[])
        .exit(0);
    scenario
        .report(Operation::FailedExec { program: "/bin/ruff".into() }, Some(Errno::ENOENT))
        .exit(0);
    expect(
        &scenario,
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
