use std::collections::{BTreeMap, BTreeSet};

use bstr::BString;
use proptest::prelude::*;

use crate::facts::{File, FileType, Operation, Witness};
use crate::paths::{join, split, within};
use crate::receipt::scenario::{Files, PROJECT, Scenario, name, random};
use crate::receipt::{Change, Effect, Part, Scope, Work};

fn changes_of(scenario: &Scenario, call: Option<&str>) -> Vec<Change> {
    let recording = scenario.recording();
    let part = Part::Whole(Scope::find(&recording, None, call).unwrap());
    scenario.receipt(&recording, vec![part]).work(part).changes.clone()
}

fn describe(changes: &[Change]) -> Vec<String> {
    let short = |path: &BString| BString::from(within(path, PROJECT).unwrap_or(path));
    let one = |it: &Change| {
        let from = it.from.as_ref().map(|from| format!("{} -> ", short(&from.path)));
        let marks = [
            (it.replaced == Some(true), " replaced"),
            (it.modified, " modified"),
            (!it.certain, "?"),
        ];
        let marks: String = marks.iter().filter(|(set, _)| *set).map(|(_, mark)| *mark).collect();
        format!("{} {}{}{marks}", it.effect.name(), from.unwrap_or_default(), short(&it.name.path))
    };
    changes.iter().map(one).collect()
}

fn told(scenario: &Scenario) -> Vec<String> {
    describe(&changes_of(scenario, None))
}

fn net(setup: &str, script: &str) -> Vec<String> {
    told(Scenario::after(setup).run(script))
}

fn unwitnessed(setup: &str) -> Scenario {
    let mut scenario = Scenario::after(setup);
    scenario.header.witness = Witness::None;
    scenario
}

fn created(file: File) -> Operation {
    Operation::Open { file, read: false, write: true, created: true, truncated: false }
}

#[test]
fn a_temp_file_renamed_over_a_file_is_one_modification() {
    assert_eq!(net("put a", "put a.tmp; mv a.tmp a"), ["modified a replaced", "transient a.tmp"]);
}

#[test]
fn delete_and_create_is_a_modification() {
    assert_eq!(net("put a", "rm a; put a"), ["modified a replaced"]);
    assert_eq!(net("put a", "mv a a~; put a; rm a~"), ["modified a replaced"]);
}

#[test]
fn a_name_that_a_rename_vacated_is_created() {
    assert_eq!(net("put a", "mv a b; put a"), ["created a", "renamed a -> b"]);
}

#[test]
fn a_chain_of_renames_is_one_and_a_round_trip_is_none() {
    assert_eq!(net("put a", "mv a b; write b; mv b c"), ["renamed a -> c modified"]);
    assert!(net("put a", "mv a b; mv b a").is_empty());
}

#[test]
fn an_open_a_failure_and_a_rename_onto_itself_change_nothing() {
    assert!(net("put a; ln a b", "open a; !rm a; rm c; mv a a; mv a b").is_empty());
}

#[test]
fn deletes_under_a_renamed_folder_keep_their_old_names() {
    assert_eq!(
        net("mkdir d; put d/f; put d/g; put d/h", "write d/f; mv d e; rm e/g; put e/n"),
        ["deleted d/g", "renamed d -> e", "modified e/f", "created e/n"]
    );
}

#[test]
fn a_file_can_leave_a_folder_that_goes_for_one_that_is_new() {
    assert_eq!(
        net("mkdir d; put d/f", "mkdir n; mv d/f n/f; rmdir d"),
        ["deleted d", "created n", "renamed d/f -> n/f"]
    );
}

#[test]
fn a_rebuilt_folder_has_modified_files() {
    assert_eq!(
        net(
            "mkdir d; put d/f; put d/old",
            "rm d/f; rm d/old; rmdir d; mkdir d; put d/f; put d/new"
        ),
        ["modified d replaced", "modified d/f replaced", "created d/new", "deleted d/old"]
    );
}

#[test]
fn an_exchange_is_two_renames() {
    assert_eq!(net("put a; mkdir b", "swap a b"), ["renamed b -> a", "renamed a -> b"]);
}

#[test]
fn a_rename_says_when_it_took_a_name() {
    assert_eq!(net("put a; put b", "mv a b"), ["renamed a -> b replaced"]);
}

#[test]
fn a_write_through_one_link_modifies_the_others_that_were_seen() {
    assert_eq!(net("put a", "ln a b; write b"), ["modified a", "created b"]);
    assert_eq!(net("put a; ln a b", "write a; rm a; chmod b"), ["deleted a", "modified b"]);
}

#[test]
fn link_and_unlink_is_a_rename_unless_it_was_a_backup() {
    assert_eq!(net("put a", "ln a b; rm a"), ["renamed a -> b"]);
    assert_eq!(net("put a", "ln a b; rm a; put a"), ["modified a replaced", "created b"]);
}

#[test]
fn a_file_with_no_name_counts_once_it_is_linked() {
    let mut scenario = Scenario::after("");
    let file = scenario.unrecorded("put #7").file("#7");
    let file = File { unlinked: true, ..file };
    scenario
        .emit(created(file.clone()))
        .emit(Operation::Write { file: file.clone(), mapped: false });
    assert!(told(&scenario).is_empty());
    assert_eq!(told(scenario.emit(Operation::Link { from: file, to: name("f") })), ["created f"]);
}

#[test]
fn a_nameless_file_that_reuses_an_inode_does_not_hide_a_delete() {
    let mut scenario = Scenario::after("put a");
    scenario.reuses_inodes = true;
    let file = File { name: name("#7"), unlinked: true, ..scenario.file("a") };
    assert_eq!(told(scenario.run("rm a").emit(created(file))), ["deleted a"]);
}

#[test]
fn a_write_to_a_removed_file_does_not_touch_its_successor() {
    let mut scenario = Scenario::after("put a; put b");
    let file = File { unlinked: true, ..scenario.file("a") };
    scenario.run("mv b a").emit(Operation::Write { file, mapped: false });
    assert_eq!(told(&scenario), ["renamed b -> a replaced"]);
}

#[test]
fn a_mapping_is_uncertain_until_a_write_is_seen() {
    assert_eq!(net("put a", "map a"), ["modified a?"]);
    assert_eq!(net("put a", "map a; write a"), ["modified a"]);
}

#[test]
fn a_create_that_returns_late_is_still_a_birth() {
    for reuses_inodes in [false, true] {
        let mut scenario = Scenario::after("put a; put b");
        scenario.reuses_inodes = reuses_inodes;
        let gone = File { unlinked: true, ..scenario.file("a") };
        let moved = scenario.run("rm a; mv b c").file("c");
        scenario.emit(created(gone)).emit(created(moved));
        assert_eq!(told(&scenario), ["transient a", "transient b", "created c"]);
    }
}

#[test]
fn a_write_may_follow_a_rename_under_the_old_name() {
    let mut scenario = Scenario::after("put a");
    let file = scenario.file("a");
    scenario.run("mv a b").emit(Operation::Write { file, mapped: false });
    assert_eq!(told(&scenario), ["renamed a -> b modified"]);
}

#[test]
fn a_rename_to_a_misread_name_is_not_dropped() {
    let mut scenario = Scenario::after("put b");
    let (from, target) = (scenario.file("b"), Box::new(crate::facts::Target::Unknown));
    scenario.emit(Operation::Rename { from, to: name("b/a"), target });
    assert_eq!(told(&scenario), ["deleted b?"]);
}

#[test]
fn an_unseen_target_is_written() {
    assert_eq!(told(unwitnessed("put a").run("put t; mv t a")), ["written a", "transient t"]);
    assert_eq!(
        told(unwitnessed("put a").run("put t; mv t a; rm a")),
        ["deleted a?", "transient t"]
    );
    assert_eq!(told(unwitnessed("").run("mkdir d; put t; mv t d/a"))[1], "created d/a");
}

#[test]
fn a_create_of_a_taken_name_shows_that_an_unlink_is_still_to_come() {
    let mut scenario = unwitnessed("put a");
    scenario.run("write a").unrecorded("rm a").run("put a").start(&["rm"], &[]);
    let file = File { name: name("a"), kind: FileType::Unknown, inode: None, unlinked: false };
    assert_eq!(told(scenario.emit(Operation::Unlink { file }).exit(0)), ["modified a replaced?"]);
}

#[test]
fn a_call_answers_only_for_what_it_did_to_a_shared_name() {
    let mut scenario = Scenario::after("put a");
    scenario.begin("1", "c", "").run("mkdir d; rm a").unrecorded("put d/f; put a");
    scenario.run("rm d/f; chmod a").exit(0);
    assert_eq!(told(&scenario), ["deleted a", "metadata a", "created d", "deleted d/f"]);
}

#[test]
fn a_nested_calls_changes_count_for_the_outer_one() {
    let mut scenario = Scenario::after("");
    scenario.begin("1", "outer", "").run("put a").call("1", "inner", "write a; put b").exit(0);
    assert_eq!(describe(&changes_of(&scenario, Some("outer"))), ["created a", "created b"]);
    assert_eq!(describe(&changes_of(&scenario, Some("inner"))), ["modified a", "created b"]);
}

#[test]
fn calls_of_one_id_in_one_turn_are_one_scope() {
    let mut scenario = Scenario::after("");
    scenario.begin("1", "x", "").call("1", "twin", "put a").exit(0);
    scenario.begin("1", "y", "").run("put c").call("1", "twin", "put b").exit(0);
    assert_eq!(describe(&changes_of(&scenario, Some("twin"))), ["created a", "created b"]);
}

/// The tree before, plus the changes, must be the tree after.
fn disagreements(before: &Files, after: &Files, changes: &[Change]) -> Vec<String> {
    let lasting = || changes.iter().filter(|it| it.is_lasting());
    let deleted =
        |path: &BString| lasting().any(|it| it.effect == Effect::Deleted && it.name.path == *path);
    let moves: BTreeMap<_, _> =
        lasting().filter_map(|it| Some((&it.from.as_ref()?.path[..], &it.name.path))).collect();
    let mut survivors: Vec<_> = before.paths.keys().filter(|path| !deleted(path)).collect();
    survivors.sort_by_key(|path| moves.contains_key(&path[..]));
    let mut origins = BTreeMap::new();
    for old in survivors {
        let mut upwards = std::iter::successors(Some(&old[..]), |path| Some(split(path)?.0));
        let moved = upwards.find_map(|above| Some(join(moves.get(above)?, within(old, above)?)));
        origins.insert(moved.unwrap_or(old.clone()), old);
    }
    let present: Vec<_> = lasting().filter(|it| it.effect != Effect::Deleted).collect();
    let expected: BTreeSet<_> =
        origins.keys().chain(present.iter().map(|it| &it.name.path)).collect();
    let on_disk = after.paths.keys().collect();
    let mut faults: Vec<_> =
        expected.symmetric_difference(&on_disk).map(|it| format!("{it} is misplaced")).collect();

    for (path, old) in &origins {
        let (Some(was), Some(is)) = (before.node(old), after.node(path)) else { continue };
        let mut told =
            present.iter().filter(|it| after.paths.get(&it.name.path) == after.paths.get(path));
        let rewrites =
            |it: &&Change| it.modified || !matches!(it.effect, Effect::Renamed | Effect::Metadata);
        // What was done through another link, which then went, cannot be put down to this name.
        let shared = before.paths.values().filter(|&it| *it == before.paths[*old]).count() > 1;
        let other = before.paths[*old] != after.paths[path];
        let written = other || !shared && is.kind == FileType::File && was.written != is.written;
        if written && !told.clone().any(rewrites)
            || !shared && was.mode != is.mode && told.next().is_none()
        {
            faults.push(format!("{path} changed"));
        }
    }
    for change in lasting().filter(|it| it.certain) {
        let path = &change.name.path;
        let start = origins.get(path).copied().unwrap_or(path);
        let wrong = match change.effect {
            Effect::Created => origins.contains_key(path),
            Effect::Deleted | Effect::Renamed => {
                before.node(&change.from.as_ref().unwrap_or(&change.name).path).is_none()
            }
            effect => {
                before.node(start) == after.node(path)
                    || effect != Effect::Written && before.node(start).is_none()
            }
        };
        faults.extend(wrong.then(|| format!("{path} was not {}", change.effect.name())));
    }
    faults
}

proptest! {
    #![proptest_config(random::config(1500))]

    #[test]
    fn the_changes_of_each_scope_lead_from_its_start_to_its_end(
        setup in random::script(15),
        calls in [random::script(40), random::script(40)],
        kernel in 0..3u8,
    ) {
        // With no witness, hard links cannot be told from other files.
        let plain = |script: &str| if kernel == 2 { script.replace("ln", "put") } else { script.into() };
        let mut scenario = random::scenario(&plain(&setup), kernel);
        let start = scenario.files.clone();
        let middle = scenario.call("1", "first", &plain(&calls[0])).files.clone();
        let end = scenario.call("1", "second", &plain(&calls[1])).files.clone();
        for (call, before, after) in [(None, &start, &end), (Some("first"), &start, &middle), (Some("second"), &middle, &end)] {
            let changes = changes_of(&scenario, call);
            let faults = disagreements(before, after, &changes);
            prop_assert!(faults.is_empty(), "{call:?}: {faults:?} in {:?}", describe(&changes));
        }
    }
}

proptest! {
    #![proptest_config(random::config(300))]

    #[test]
    fn a_part_has_the_same_changes_whichever_are_netted_beside_it(
        calls in prop::collection::vec((1..3u8, 1..3u8, random::script(12)), 0..6),
        kernel in 0..3u8,
    ) {
        let mut scenario = random::scenario("", kernel);
        for (turn, call, script) in &calls {
            scenario.call(&turn.to_string(), &call.to_string(), script);
        }
        let recording = scenario.recording();
        let scopes = Scope::All.turns(&recording.timeline).into_iter().map(Scope::Turn).chain([Scope::All]);
        let wholes = scopes.flat_map(|it| [Part::Whole(it), Part::Lasting(it), Part::Certain(it)]);
        let parts: Vec<_> = wholes.chain(Part::disjoint(&recording, Scope::All)).collect();
        let together = scenario.receipt(&recording, parts.clone());
        for part in parts {
            let (alone, needs_all) = match part {
                Part::Lasting(scope) | Part::Certain(scope) => (Part::Whole(scope), false),
                _ => (part, true),
            };
            let told = |work: &Work| {
                let changes = work.changes.iter().filter(|it| needs_all || it.is_lasting());
                format!("{:?} {:?}", changes.collect::<Vec<_>>(), work.failed)
            };
            let wanted = told(scenario.receipt(&recording, vec![alone]).work(alone));
            prop_assert_eq!(told(together.work(part)), wanted, "{:?}", part);
            prop_assert_eq!(told(scenario.receipt(&recording, vec![part]).work(part)), told(together.work(part)));
        }
    }
}
