//! `undo`, as a user meets it.

use turntrace_tests::{Project, Terminal, call, finish, items, text, until_exists};

use crate::undo_rig::{Story, conflicts, record, tree};

#[test]
fn an_undo_is_a_private_recording_that_takes_it_back_and_is_no_default() {
    let project = Project::new();
    project.sh("mkdir -p d/e; echo a > d/e/f; chmod 640 d/e/f; chmod 550 d/e; ln -s d link; echo b > g; echo c > h");
    let before = tree(&project.root);
    record(
        &project,
        "rm -r d link g; echo file > d; mkdir g; echo x > g/x; ln -s h link; chmod 700 h",
    );
    let (after, id) = (tree(&project.root), project.json("show")["recording"]["id"].clone());
    project.turntrace("undo --dry-run").succeeds();
    assert!(project.turntrace("undo").exits(2).stderr.contains("--yes"));
    assert_eq!((tree(&project.root), project.recordings().len()), (after.clone(), 1));

    let undo = project.json("undo --yes");
    let undo = text(&undo["recording"]);
    assert_eq!(tree(&project.root), before);
    assert!(id.is_string() && project.json("show")["recording"]["id"] == id);
    assert!(project.json("undo --yes")["recording"].is_null());
    assert_eq!(project.sh(&format!("stat -c %a ../store/{undo}*")), "600\n");
    project.turntrace(&format!("verify --recording {undo}")).succeeds();
    assert_eq!(project.verdict(&format!("--recording {undo} --deleted g/x")), "confirmed done");
    project.turntrace(&format!("undo --yes --recording {undo}")).succeeds();
    assert_eq!(tree(&project.root), after);
}

#[test]
fn it_asks_on_a_terminal_and_looks_again_before_it_writes() {
    let project = Project::new();
    project.sh("seq 5 > f");
    record(&project, "sed -i s/1/agent/ f");
    let answer = |meanwhile: &str, answer: &str, code| {
        let mut terminal = Terminal::start(&project, "turntrace undo");
        terminal.expect("[y/N]");
        project.sh(meanwhile);
        terminal.send(answer);
        terminal.exits(code);
        project.sh("echo $(cat f)")
    };
    assert_eq!(answer("true", "\n", 1), "agent 2 3 4 5\n");
    assert_eq!(answer("echo person >> f", "y\n", 2), "agent 2 3 4 5 person\n");
    assert_eq!(answer("true", "y\n", 0), "1 2 3 4 5 person\n");
}

#[test]
fn later_edits_follow_a_file_back_to_its_old_name() {
    let project = Project::new();
    project.sh("mkdir old; seq 5 > old/f");
    Story::default()
        .call("c1", "mv old new")
        .call("c2", "sed -i s/1/agent/ new/f")
        .record(&project);
    project.sh("echo person >> new/f");
    for _ in 0..2 {
        project.turntrace("undo --yes").succeeds();
        assert_eq!(project.sh("echo * $(cat old/f)"), "old 1 2 3 4 5 person\n");
    }
}

#[test]
fn one_conflict_stops_all_and_paths_undo_the_rest() {
    let project = Project::new();
    project.sh("mkdir -m 750 d; echo a | tee edited deleted taken ../data d/fine > moved");
    record(
        &project,
        "echo b | tee edited > deleted; rm -r taken d; mv ../data .; mv moved there; truncate -s 17M huge",
    );
    project.sh("echo c | tee edited > taken; rm deleted");
    let wanted =
        ["data moved_in", "deleted deleted", "edited edited", "huge no_copy", "taken in_the_way"];
    assert_eq!(conflicts(&project, ""), wanted);
    assert!(project.turntrace("undo --yes d/fine typo").exits(2).stderr.contains("typo"));
    project.sh("rm huge; turntrace undo --yes d/fine there huge");
    assert_eq!(project.sh("stat -c %a d; cat d/fine moved; echo th*"), "750\na\na\nth*\n");
}

#[test]
fn a_file_that_was_moved_in_from_another_filesystem_stays() {
    let project = Project::new();
    project.sh("mkdir ../disk");
    project.mount("-t tmpfs tmpfs", "../disk");
    project.sh("echo only > ../disk/data");
    record(&project, "mv ../disk/data .");
    assert_eq!(conflicts(&project, ""), ["data moved_in"]);
}

#[test]
fn a_name_that_was_moved_away_and_made_again_is_no_source_from_outside() {
    let project = Project::new();
    project.sh("mkdir d; echo a | tee f > d/g");
    let before = tree(&project.root);
    record(&project, "mv f f.bak; cp f.bak f; mv d e; mkdir d");
    project.turntrace("undo --yes").succeeds();
    assert_eq!(tree(&project.root), before);
}

#[test]
fn a_turn_can_be_undone_before_the_whole() {
    let project = Project::new();
    project.sh("echo a > f");
    Story::default().call("c1", "echo b > f").call("c2", "echo c > f").record(&project);
    assert_eq!(conflicts(&project, "--turn c1"), ["f edited"]);
    assert_eq!(
        project.sh("for scope in '--turn c2' ''; do turntrace undo -y $scope >&2; cat f; done"),
        "b\na\n"
    );
}

#[test]
fn nothing_outside_is_touched_and_that_is_said() {
    let project = Project::new();
    project.sh("echo a > f; echo a > ../other");
    record(&project, "echo b | tee f > ../other; mkdir d; echo x > d/x");
    project.sh("ln f ../link; echo mine > d/mine");
    let said = project.turntrace("undo --yes").succeeds().stdout;
    assert!(
        said.contains("1 change outside the project") && said.contains("keeps 1 new folder"),
        "{said}"
    );
    assert_eq!(project.sh("cat f ../other ../link d/*"), "a\nb\nb\nmine\n");
}

#[test]
fn it_refuses_while_a_call_runs_and_works_between_calls() {
    let project = Project::new();
    let [first, second] = ["../go", "../stop"].map(until_exists);
    let work = call("c1", &format!("echo a > f; echo working; {first}"));
    let scope = "--turn 1 --call c1";
    let script = format!(
        "turntrace mark begin {scope}\n{work}turntrace mark end {scope}; echo idle; {second}"
    );
    let mut run = project.start("--contents", &script);
    run.wait_until("the call works", |run| run.stdout().contains("working"));
    assert_eq!(conflicts(&project, ""), [" running"]);
    project.sh("touch ../go");
    run.wait_until("the call has ended", |run| run.stdout().contains("idle"));
    assert_eq!(project.sh("turntrace undo --yes >&2; ls; touch ../stop"), "");
    run.finish().succeeds();
}

#[test]
fn it_works_in_every_work_tree() {
    let project = Project::new();
    project.sh("git init -q; echo a > f; git add f; git commit -qm start");
    let story = Story::default().call("c1", "git worktree add -q ../second");
    story.call("c2", "echo b > f; cd ../second; echo c > f").record(&project);
    let patch = project.turntrace("diff ../second").succeeds().stdout;
    assert!(patch.starts_with("diff --git a/f b/f\n") && patch.ends_with("-a\n+c\n"), "{patch}");
    assert_eq!(items(&project.json("undo --yes")["steps"]).len(), 2);
    assert_eq!(project.sh("cat f ../second/f"), "a\na\n");
}

#[test]
fn under_sudo_it_has_the_users_rights_and_no_more() {
    let project = Project::new();
    project.sh("mkdir roots; echo a | tee own > roots/f; chown 61001:61001 . own");
    record(&project, "rm own roots/f");
    project.sh("chown -R 61001:61001 ../store");
    let sudo = |words: &str| {
        let mut shell = project.command("sh");
        finish(shell.args(["-c", words]).env("SUDO_UID", "61001").env("SUDO_GID", "61001"))
    };
    assert!(sudo("turntrace undo --yes").exits(1).stdout.contains("roots/f: it cannot be changed"));
    sudo("turntrace undo --yes own").succeeds();
    assert_eq!(project.sh("stat -c %u own ../store/* | uniq"), "61001\n");
}

#[test]
fn where_gives_the_command_that_brings_a_file_back() {
    let project = Project::new();
    project.sh("echo draft > \"it's mine\"");
    record(&project, "rm it*; echo junk > junk");
    assert!(project.json("where junk")["restore"].is_null());
    project.sh(&format!("{} --yes", text(&project.json("where \"it's mine\"")["restore"])));
    assert_eq!(project.sh("cat *"), "draft\njunk\n");
    assert!(project.json("where \"it's mine\"")["restore"].is_null());
}

#[test]
fn the_projects_own_folder_comes_back_only_if_the_scope_deleted_it() {
    let project = Project::new();
    project.sh("mkdir d; echo a > d/f; echo b > g");
    let before = tree(&project.root);
    record(&project, "rm g");
    project.sh(
        "cd ..; mv project away; turntrace undo --yes && exit 1; [ ! -e project ]; mv away project",
    );
    record(&project, "echo b > g");
    record(&project, "cd ..; rm -r project");
    finish(project.command("turntrace").args(["undo", "--yes"]).current_dir(project.top()))
        .succeeds();
    assert_eq!(tree(&project.root), before);
}
