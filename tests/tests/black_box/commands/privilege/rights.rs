//! Who may read, alter and mark a recording, and with whose rights files are written.

use super::*;

#[test]
fn the_agent_cannot_alter_or_delete_its_recording() {
    let project = machine(WITHOUT_PASSWORD);
    let vandalism = format!(
        "rm old; d=/var/lib/turntrace/{DEV}
        for f in $d/*; do
            echo found
            for act in 'echo x >> $f' 'truncate -s 0 $f' 'chmod 666 $f' 'mv $f $f.moved' 'rm -f $f'; do
                (eval \"$act\") 2> /dev/null && echo could $act
            done
        done
        for act in 'touch $d/planted' 'chmod 777 $d' 'mv $d $d.moved'; do (eval \"$act\") 2> /dev/null && echo could $act; done
        rm -rf ~/.[a-z]*; true"
    );
    let said = run_as(
        &project,
        "dev",
        &format!("turntrace run -- sh -c {}", quote(&call("c1", &vandalism))),
    )
    .succeeds()
    .stdout;
    assert_has(&said, &["found"]);
    assert_lacks(&said, &["could"]);
    assert_eq!(recording(&project).metadata().unwrap().uid(), 0);
    assert_eq!(users_changes(&project), ["deleted old"]);
}

#[test]
fn the_user_reads_it_without_sudo_and_nobody_else_can() {
    let project = machine(WITHOUT_PASSWORD);
    let agent = format!("rm old; echo ready; {}", until_exists("~/go"));
    let script = as_user("dev", &format!("turntrace run -- sh -c {}", quote(&agent)));
    let mut run = turntrace_tests::Running::start(project.command("sh").args(["-c", &script]), "");
    run.wait_until("the agent runs", |run| run.stdout() == "ready\n");
    project.sh("chmod 640 /etc/sudoers; : > /etc/sudoers");

    let file = recording(&project).display().to_string();
    let only_the_user_reads = || {
        assert_eq!(users_changes(&project), ["deleted old"]);
        assert_eq!(run_as(&project, "other", &format!("cat {file} {file}-wal")).stdout, "");
        assert_has(
            &run_as(&project, "other", &format!("turntrace show --recording {file}"))
                .exits(2)
                .stderr,
            &["ermission"],
        );
    };
    only_the_user_reads();
    project.sh("touch ~/go");
    run.finish().succeeds();
    only_the_user_reads();
}

#[test]
fn under_sudo_the_command_runs_as_the_invoking_user() {
    let project = machine(WITHOUT_PASSWORD);
    let bare = run_as(&project, "dev", "id; echo $HOME").succeeds().stdout;
    assert_eq!(
        run_as(&project, "dev", "sudo turntrace run -- sh -c 'id; echo $HOME; rm old'")
            .succeeds()
            .stdout,
        bare
    );
    assert_eq!(users_changes(&project), ["deleted old"]);
}

#[test]
fn an_undo_is_kept_in_the_users_home_where_nobody_else_reads_it() {
    let project = machine(WITHOUT_PASSWORD);
    run_as(&project, "dev", "turntrace run --contents -- rm old").succeeds();
    let mut scope = String::new();
    for (sudo, left) in [("sudo", "old\n"), ("", ""), ("sudo", "old\n")] {
        let undo = run_as(&project, "dev", &format!("{sudo} turntrace undo -y --json {scope}"));
        scope = format!("--recording {}", undo.succeeds().json()["recording"]);
        assert_eq!(project.sh("ls"), left);
    }
    assert_eq!(project.sh("find . ~ ! -user dev; find ~/.local/state/turntrace -perm /77"), "");
    assert_eq!(project.sh("ls ~/.local/state/turntrace").lines().count(), 3);
}

#[test]
fn a_named_store_is_written_with_the_users_rights() {
    let project = machine(WITHOUT_PASSWORD);
    project.sh("mkdir ../roots; ln -s ../roots link");
    for sudo in ["", "sudo"] {
        for store in ["../roots", "../roots/new", "link"] {
            run_as(&project, "dev", &format!("{sudo} turntrace run --store {store} -- rm old"))
                .exits(125);
        }
        run_as(&project, "dev", &format!("{sudo} turntrace run --store ~/mine -- true")).succeeds();
    }
    assert_eq!(project.sh("find ../roots -mindepth 1; find ~/mine ! -user dev; ls old"), "old\n");
    assert_eq!(project.sh("ls ~/mine").lines().count(), 2);
}

#[test]
fn a_user_who_may_not_trace_is_told_so_and_the_command_is_not_run() {
    for rule in ["", WITH_PASSWORD] {
        let project = machine(rule);
        assert_has(
            &run_as(&project, "dev", "turntrace run -- rm old").exits(125).stderr,
            &["error", "hint", "sudo"],
        );
        assert!(project.path("old").exists());
        let doctor = run_as(&project, "dev", "turntrace doctor");
        assert_has(&(doctor.stdout + &doctor.stderr), &["sudo"]);
    }
}

#[test]
fn with_the_capabilities_there_is_no_sudo_step() {
    let project = machine("");
    project.sh("setpriv --reuid=dev --regid=dev --init-groups --inh-caps=+bpf,+perfmon --ambient-caps=+bpf,+perfmon turntrace run -- rm old");
    assert_eq!(users_changes(&project), ["deleted old"]);
}

#[test]
fn the_agent_cannot_signal_the_collector_and_a_stranger_cannot_mark() {
    let project = machine(WITHOUT_PASSWORD);
    // The kernel says who listens at a socket.
    let find = "import os, socket; s = socket.socket(socket.AF_UNIX); s.connect(chr(0) + os.environ['TURNTRACE_SOCKET']); \
        print(s.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED))";
    let agent = format!(
        "pid=$(python3 -c {}) || exit; for task in /proc/$pid/task/*; do kill -STOP ${{task##*/}}; done
        turntrace mark begin --turn own; echo $TURNTRACE_SOCKET; {}",
        quote(find),
        until_exists("~/go")
    );
    let script = as_user("dev", &format!("turntrace run -- sh -c {}", quote(&agent)));
    let mut run = turntrace_tests::Running::start(project.command("sh").args(["-c", &script]), "");
    run.wait_until("the agent has tried", |run| run.stdout().ends_with('\n'));
    let mark = |user| {
        run_as(
            &project,
            user,
            &format!("TURNTRACE_SOCKET={} turntrace mark begin --turn {user}", run.stdout().trim()),
        )
    };
    assert_has(&mark("other").exits(2).stderr, &["refused"]);
    mark("dev").succeeds();
    project.sh("touch ~/go");
    assert_has(&run.finish().succeeds().stderr, &["not permitted"]);
    let shown = run_as(&project, "dev", "turntrace show --json").succeeds().json();
    let turns: Vec<_> =
        turntrace_tests::items(&shown["turns"]).iter().map(|turn| &turn["id"]).collect();
    assert_eq!(turns, ["own", "dev"]);
}

#[test]
fn a_link_in_an_exports_path_makes_root_write_nothing() {
    let project = machine(WITHOUT_PASSWORD);
    project.sh("mkdir ../roots; echo kept > ../roots/file; ln -s ../roots folder; ln -s ../roots/file link");
    run_as(&project, "dev", "turntrace run -- rm old").succeeds();
    for output in ["folder/new", "folder/file", "link --follow", "link"] {
        run_as(&project, "dev", &format!("sudo turntrace export --format jsonl -o {output}"));
    }
    run_as(&project, "dev", "sudo turntrace export --format jsonl -o mine").succeeds();
    assert_eq!(
        project.sh("ls -A ../roots; cat ../roots/file; stat -c %U mine"),
        "file\nkept\ndev\n"
    );
}

#[test]
fn pruning_takes_more_than_the_rule_for_unattended_runs() {
    let project = machine("dev ALL=(root) NOPASSWD: /usr/local/bin/turntrace collect");
    run_as(&project, "dev", "turntrace run -- rm old").succeeds();
    assert_has(
        &run_as(&project, "dev", "turntrace prune --keep 0").exits(2).stderr,
        &["sudo turntrace prune"],
    );
    run_as(&project, "dev", "sudo -n turntrace prune --keep 0").exits(1);
    assert_eq!(users_changes(&project), ["deleted old"]);
    project.sh(&format!("echo '{WITHOUT_PASSWORD}' >> /etc/sudoers"));
    assert_has(
        &run_as(&project, "dev", "sudo turntrace prune --keep 0").succeeds().stdout,
        &["removed 1 of 1"],
    );
}
