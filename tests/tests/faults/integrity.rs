//! `verify`, and the digest that `run` gives.

use std::io::{BufRead, BufReader, Write};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use rustix::process::Signal;
use turntrace_tests::{Project, call};

use crate::Stepper;

fn recorded() -> (Project, String) {
    let project = Project::new();
    project.sh("touch old");
    let said = project.start("", &call("c1", "rm old")).finish().succeeds().stderr;
    let digest = said.split("digest ").nth(1).unwrap().trim().to_owned();
    project.sh("cp \"$TURNTRACE_STORE\"/* ../copy.turntrace");
    (project, digest)
}

#[test]
fn a_copy_is_held_against_the_digest() {
    let (project, digest) = recorded();
    project
        .turntrace(&format!("verify --recording ../copy.turntrace --digest {digest}"))
        .succeeds();
    assert!(project.turntrace("export --format jsonl").succeeds().stdout.contains(&digest));
    project.record("true");
    assert!(
        project
            .turntrace(&format!("verify --digest {digest}"))
            .exits(1)
            .stdout
            .contains(&format!("not {digest}"))
    );
    assert!(
        project.turntrace("verify --digest abc").exits(2).stderr.contains("64 hexadecimal digits")
    );
}

#[test]
fn damage_exits_1_and_no_reader_answers_from_it() {
    let sql = |statement: &str| {
        format!(
            "python3 -c \"import sqlite3; db = sqlite3.connect('../copy.turntrace'); db.execute('{statement}'); db.commit()\""
        )
    };
    for damage in [
        sql("DELETE FROM batches"),
        sql("UPDATE batches SET files = outline"),
        "sed -i s/c1/c2/ ../copy.turntrace".into(),
        "truncate -s -4096 ../copy.turntrace".into(),
        "truncate -s 0 ../copy.turntrace".into(),
    ] {
        let (project, _) = recorded();
        project.sh(&damage);
        assert!(
            project.turntrace("verify ../copy.turntrace").exits(1).stdout.starts_with("damaged"),
            "{damage}"
        );
        project.turntrace("check --recording ../copy.turntrace --deleted old").exits(2);
    }
}

#[test]
fn what_is_not_there_or_not_a_recording_is_an_error() {
    let project = Project::new();
    project.sh("echo text > notes");
    assert!(project.turntrace("verify ./notes").exits(2).stderr.contains("is not a recording"));
    assert!(project.turntrace("verify ./gone.turntrace").exits(2).stderr.contains("No such file"));
}

#[test]
fn the_recording_outlives_the_agents_home() {
    let mut project = Project::new();
    project.env.remove("TURNTRACE_STORE");
    project.mount("-t tmpfs -o mode=755 tmpfs", "/var/lib");
    project.sh("mkdir ~/.claude; touch ~/.claude/log");
    project.record(&call("c1", "rm -r ~"));
    assert_eq!(project.verdict("--deleted ../home"), "confirmed done");
    project.turntrace("verify").succeeds();
}

#[test]
fn neither_a_copy_nor_another_listener_passes_for_a_live_recording() {
    let project = Project::new();
    project.sh("touch late");
    let steps = ["printf %s \"$TURNTRACE_SOCKET\" > ~/socket".into(), call("c1", "rm late")];
    let mut script = Stepper::start(&project, "--name it", &steps);
    assert_eq!(project.receipt()["complete"], true);
    project.sh("cp -r \"$TURNTRACE_STORE\" ../copy");
    assert_eq!(project.json("show --store ../copy")["complete"], false);

    script.collector.signal(Signal::KILL);
    script.collector.wait_until_gone();
    script.step();
    script.finish().succeeds();
    let address = SocketAddr::from_abstract_name(project.sh("cat ~/socket")).unwrap();
    let listener = UnixListener::bind_addr(&address).unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().next();
            let _ = stream.write_all(b"\"Done\"\n");
        }
    });
    assert_eq!(project.verdict("--deleted late"), "unknown not_recorded");
    let marked = project.turntrace("mark begin --turn 2 --recording it").exits(2);
    assert!(marked.stderr.contains("is not running"));
}
