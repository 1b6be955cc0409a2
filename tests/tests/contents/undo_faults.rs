//! An undo that is killed, or that meets a full disk.

use std::time::{Duration, Instant};

use rustix::process::Signal;
use turntrace_tests::{Project, Running, binary};

use crate::undo_rig::{Tree, record, tree};

/// Each path has one of its two versions. Gives whether there are some of each.
#[track_caller]
fn is_mixed(now: &Tree, old: &Tree, new: &Tree) -> bool {
    let paths = now.keys().chain(old.keys()).chain(new.keys());
    let paths: Vec<_> = paths.filter(|it| !it.ends_with(".turntrace-undo.tmp")).collect();
    for &path in &paths {
        assert!(
            [old, new].iter().any(|it| it.get(path) == now.get(path)),
            "{path:?} is in neither version"
        );
    }
    [old, new].iter().all(|side| paths.iter().any(|&path| side.get(path) != now.get(path)))
}

#[test]
fn wherever_it_is_killed_every_file_is_whole_and_the_next_run_finishes() {
    let project = Project::new();
    project.sh(
        "for i in $(seq 10 39); do mkdir d$i; cd d$i; mkdir folder; seq $i 900 | tee edited moved gone folder/f > file; cd ..; done",
    );
    record(
        &project,
        "for d in d*; do cd $d; sed -i s/^50$/agent/ edited; mv moved there; rm -r gone folder file
        mkdir file; echo x | tee folder file/f > new; cd ..; done",
    );
    project.sh("for f in */edited */there; do echo person >> $f; done; cp -a . ../wreck");
    let wreck = tree(&project.root);
    let began = Instant::now();
    project.turntrace("undo --yes").succeeds();
    let (took, wanted) = (began.elapsed(), tree(&project.root));
    assert_eq!(project.sh("cat */edited */moved | grep -c person"), "60\n");

    let (mut rng, mut midway) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..16 {
        project.sh("rm -r ./*; cp -a ../wreck/. .");
        let undo = Running::start(project.command(binary()).args(["undo", "--yes"]), "");
        let (began, sign) = (Instant::now(), project.path(format!("d{}/gone", rng.u8(10..35))));
        // Every other time at a sign of progress, since most of a run's time goes by before it writes.
        let (limit, is_timed) = (Duration::from_secs(60), round % 2 == 0);
        let delay = if is_timed { took.mul_f64(rng.f64()) } else { limit };
        while began.elapsed() < delay && (is_timed || !sign.exists()) {
            std::thread::sleep(Duration::from_micros(50));
        }
        undo.signal(Signal::KILL);
        undo.finish();
        midway += u32::from(is_mixed(&tree(&project.root), &wreck, &wanted));
        project.turntrace("undo --yes").succeeds();
        assert_eq!(tree(&project.root), wanted, "round {round}");
        assert_eq!(project.sh("ls -A ../store | grep -v '^[0-9a-f]*.turntrace$' || true"), "");
    }
    assert!(midway > 0, "no run was killed while it wrote");
}

#[test]
fn on_a_full_disk_every_file_is_whole_and_the_next_run_finishes() {
    let project = Project::new();
    project.mount("-t tmpfs -o size=2m,mode=755 tmpfs", &project.root);
    project.sh("for f in a b c d; do head -c 300000 /dev/urandom > $f; done");
    let before = tree(&project.root);
    record(&project, "echo short | tee a > c; rm b d");
    let after = tree(&project.root);
    project.sh("head -c 1300000 /dev/zero > filler");
    let said = project.turntrace("undo --yes").exits(2).stdout;
    assert!(said.contains("no space left") && said.contains("--recording"), "{said}");
    assert_eq!(project.sh("rm filler; ls -A"), "a\nb\nc\n");
    assert!(is_mixed(&tree(&project.root), &before, &after));
    project.turntrace("undo --yes").succeeds();
    assert_eq!(tree(&project.root), before);
}

#[test]
fn without_room_for_its_own_recording_it_changes_nothing() {
    let project = Project::new();
    project.sh("mkdir ../store");
    project.mount("-t tmpfs -o size=4m tmpfs", &project.store);
    record(&project, "head -c 200000 /dev/urandom > f");
    let after = tree(&project.root);
    // The last of these holds the recording's log, and not the recording as well.
    for room in [0, 30_000, 150_000, 400_000] {
        project
            .sh(&format!("cat /dev/zero > ../store/filler || truncate -s -{room} ../store/filler"));
        assert!(project.turntrace("undo --yes").exits(2).stderr.contains("Nothing was changed"));
        assert_eq!(tree(&project.root), after);
        assert_eq!(project.sh("rm ../store/filler; ls -A ../store").lines().count(), 1);
    }
    assert_eq!(project.sh("turntrace undo --yes >&2; ls"), "");
}
