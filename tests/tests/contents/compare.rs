//! `same`, the sizes, `type_before` and `discarded`.

use turntrace_tests::{Cgroup, Filesystem, Project, call, items, quote};

use crate::{Person, commit, compared, marked};

#[test]
fn a_write_of_the_same_bytes_is_no_change_on_any_filesystem() {
    for filesystem in [None, Some(Filesystem::Tmpfs), Some(Filesystem::Overlay)] {
        let mut project = Project::new();
        filesystem.into_iter().for_each(|it| project.move_to(it));
        commit(&project, "for f in sed put back empty gone mode moved; do echo $f > $f; done");
        project.sh("echo loose > loose; ln -s loose link");
        let script = "sed -i s/absent/x/ sed loose link; echo PUT > put; echo x >> back
            git checkout -q back; : > empty; rm gone; chmod +x mode; mv moved here; echo n > new";
        let receipt = project.record(&call("c1", script));
        for (path, wanted) in [
            ("sed", "same 4 4"),
            ("loose", "same 6 6"),
            ("link", "differs 5 6"),
            ("put", "differs 4 4"),
            ("back", "same 5 5"),
            ("empty", "differs 6 0"),
            ("gone", "differs 5 ?"),
            ("mode", "same 5 5"),
            ("here", "same 6 6"),
            ("new", "differs ? 2"),
        ] {
            assert_eq!(compared(&project, receipt.call("c1"), path), wanted, "{path}");
        }
        assert_eq!(project.change(&receipt, "link")["type_before"], "symlink");
    }
}

#[test]
fn each_scope_has_its_own_before_and_after() {
    let project = Project::new();
    project.sh("echo one > a");
    let calls =
        [("1", "c1", "echo three > a"), ("1", "c2", "echo one > a"), ("2", "c3", "echo >> a")];
    let receipt = project.record(&calls.map(|(turn, id, it)| marked(turn, id, it)).concat());
    let scopes = [receipt.call("c1"), receipt.call("c2"), receipt.turn("1"), &receipt];
    let wanted = ["differs 4 6", "differs 6 4", "same 4 4", "differs 4 5"];
    assert_eq!(scopes.map(|scope| compared(&project, scope, "a")), wanted);
}

#[test]
fn a_call_that_only_variables_name_is_read_as_it_exits() {
    let project = Project::new();
    project.sh("echo one > a");
    let receipt = project
        .record(&[call("c1", "echo three > a"), call("c2", "echo one > a")].join("sleep 0.5\n"));
    let found = ["c1", "c2"].map(|id| compared(&project, receipt.call(id), "a"));
    assert_eq!(found, ["differs 4 6", "differs 6 4"]);
}

#[test]
fn files_are_followed_into_new_and_moved_folders() {
    let project = Project::new();
    project.sh("mkdir -p old/deep ../out; echo a > old/deep/a; echo b > ../out/b");
    let first = "mv old new; sed -i s/x/y/ new/deep/a; mkdir -p x/y; echo c > x/y/c; mv ../out in";
    let second = "sed -i s/x/y/ new/deep/a x/y/c in/b";
    let receipt = project.record(&(marked("1", "c1", first) + &marked("1", "c2", second)));
    assert_eq!(compared(&project, receipt.call("c1"), "new/deep/a"), "same 2 2");
    assert_eq!(compared(&project, receipt.call("c1"), "x/y/c"), "differs ? 2");
    for path in ["new/deep/a", "x/y/c", "in/b"] {
        assert_eq!(compared(&project, receipt.call("c2"), path), "same 2 2", "{path}");
    }
}

#[test]
fn a_persons_edit_just_before_a_call_is_where_the_call_begins() {
    let project = Project::new();
    commit(&project, "echo a > saved; echo a > swapped");
    let _person =
        Person::new(&project, &["echo b >> saved; echo bbbbb > t; mv t swapped; echo > new"]);
    let script = marked("1", "c1", "sed -i s/x/y/ saved swapped new");
    let receipt = project.record(&(Person::ACTS.to_owned() + &script));
    let found = ["saved", "swapped", "new"].map(|path| compared(&project, &receipt, path));
    assert_eq!(found, ["same 4 4", "same 6 6", "same 1 1"]);
}

#[test]
fn a_save_during_a_call_is_never_the_calls() {
    let acts = Person::ACTS;
    // The call writes the bytes that were there, so only the person's save could make them differ.
    for script in [
        format!("sed -i s/x/y/ a; {acts}"),
        format!("{acts} sed -i s/x/y/ a"),
        format!("echo one > a; {acts}"),
        format!("exec 3<> a; printf o >&3; {acts} printf n >&3"),
        format!("exec 3<> a; printf o >&3; {acts} sleep 0.4; printf n >&3"),
    ] {
        for save in ["echo two >> a", "cp a t; echo two >> t; mv t a", "exec 4>> a; echo two >&4"] {
            // A known limit: nothing shows a second writer who still has the file open.
            if script.starts_with("exec") && save.starts_with("exec") {
                continue;
            }
            let project = Project::new();
            project.sh("echo one > a");
            let _person = Person::new(&project, &[save]);
            let receipt = project.record(&marked("1", "c1", &script));
            let found = compared(&project, &receipt, "a");
            assert!(found.starts_with(['?', 's']), "{found} after {script} and {save}");
        }
    }
}

#[test]
fn a_project_that_was_swapped_for_another_is_not_taken_for_the_old_one() {
    let project = Project::new();
    project.sh("echo one > a");
    let _person =
        Person::new(&project, &["cd ..; mv project old; mkdir project; echo two > project/a"]);
    let call = marked("1", "c1", "cd ../project; echo two > a");
    let receipt = project.record(&format!("sleep 0.1; {}{call}", Person::ACTS));
    assert_eq!(compared(&project, &receipt, "a"), "? ? ?");
}

#[test]
fn a_file_that_stays_open_is_read_at_each_mark() {
    let project = Project::new();
    let step = |id, text| {
        format!(
            "turntrace mark begin --turn 1 --call {id}; echo {text} >&3; echo {text} >&3; turntrace mark end --turn 1 --call {id}\n"
        )
    };
    let receipt = project.record(&format!("exec 3> log\n{}{}", step("c1", "a"), step("c2", "bb")));
    let found = ["c1", "c2"].map(|id| compared(&project, receipt.call(id), "log"));
    assert_eq!(found, ["differs 0 4", "differs 4 10"]);
}

#[test]
fn a_write_beside_a_stream_of_the_trees_is_noticed() {
    let project = Project::new();
    project.sh("echo one > a");
    let _person = Person::new(&project, &["exec 4>> a; echo two >&4"]);
    let stream = format!(
        "while :; do echo; done > log & sleep 0.2; {} kill $!; wait; : > log",
        Person::ACTS
    );
    let receipt = project.record(&(marked("1", "c1", &stream) + &marked("1", "c2", "rm a")));
    assert_eq!(compared(&project, receipt.call("c1"), "log"), "differs ? 0");
    assert_eq!(compared(&project, receipt.call("c2"), "a"), "? ? ?");
}

#[test]
fn only_work_of_others_that_git_lacks_is_discarded() {
    let project = Project::new();
    let tracked = "reverted stashed committed mixed its clean";
    commit(&project, &format!("for f in {tracked}; do echo $f > $f; done; echo .env > .gitignore"));
    project.sh("for f in reverted stashed committed mixed draft emptied edited .env; do echo mine $f >> $f; done");
    let _person = Person::new(&project, &["echo later > later"]);
    let script = marked("1", "c1", "echo x >> its; echo x >> mixed; echo x > made; mv draft moved")
        + Person::ACTS
        + &marked(
            "1",
            "c2",
            "git stash -q -- stashed; echo x >> committed; git commit -qm x committed
            git checkout -q .; rm clean made moved later .env; : > emptied; echo x >> edited",
        );
    let receipt = project.record(&script);
    let changes = items(&receipt.call("c2")["changes"]).iter().filter(|it| it["discarded"] == true);
    let names: Vec<_> =
        changes.map(|it| it["path"].as_str().unwrap().rsplit('/').next().unwrap()).collect();
    assert_eq!(names, [".env", "emptied", "later", "mixed", "moved", "reverted"]);
}

#[test]
fn a_blob_that_a_filter_made_does_not_stand_for_the_file() {
    let project = Project::new();
    commit(&project, "echo '* text' > .gitattributes; printf 'a\\r\\n' > crlf; sleep 0.05");
    let receipt = project.record(&call("c1", "sed -i s/x/y/ crlf"));
    assert_eq!(compared(&project, &receipt, "crlf"), "same 3 3");
}

#[test]
fn caches_are_not_compared_unless_git_tracks_them() {
    let project = Project::new();
    commit(&project, "mkdir build target; echo a > build/kept; echo target > .gitignore");
    project.sh("mkdir node_modules; echo a > node_modules/a; echo a > target/a");
    let receipt = project.record(&call("c1", "sed -i s/x/y/ build/kept node_modules/a target/a"));
    let found =
        ["build/kept", "node_modules/a", "target/a"].map(|it| compared(&project, &receipt, it));
    assert_eq!(found, ["same 2 2", "? ? ?", "? ? ?"]);
}

#[test]
fn another_work_tree_is_compared_once_it_is_checked_out() {
    let project = Project::new();
    commit(&project, "echo a > a");
    let add = marked("1", "c1", "git worktree add -q ../side; sleep 0.3");
    let receipt = project.record(&(add + &marked("1", "c2", "sed -i s/x/y/ ../side/a")));
    let path = project.top().join("side/a");
    assert_eq!(compared(&project, receipt.call("c2"), path.to_str().unwrap()), "same 2 2");
}

#[test]
fn attach_compares_too_and_a_live_reader_sees_it() {
    let (project, cgroup) = (Project::new(), Cgroup::new());
    commit(&project, "echo a > a");
    let attach = project.attach(&cgroup.flag(), 1);
    project.sh(&format!("{}\nsh -c {}", cgroup.enter(), quote("sed -i s/x/y/ a")));
    assert_eq!(compared(&project, &project.receipt(), "a"), "same 2 2");
    attach.interrupt();
}
