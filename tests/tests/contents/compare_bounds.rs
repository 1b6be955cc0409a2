//! What comparing reads, stores and leaves alone.

use std::fs;
use std::os::unix::fs::MetadataExt;

use turntrace_tests::{Project, call};

use crate::{Person, commit, compared, marked};

fn stored(project: &Project) -> u64 {
    project.recordings().iter().map(|it| it.metadata().unwrap().len()).sum()
}

#[test]
fn no_contents_and_no_digest_are_stored_unless_asked() {
    let project = Project::new();
    project.sh("head -c 200000 /dev/urandom > blob; head -c 20 /dev/urandom > ../secret");
    let script = call("c1", "head -c 200000 /dev/urandom > blob; cat ../secret > pin");
    assert_eq!(compared(&project, &project.record(&script), "blob"), "differs 200000 200000");
    assert!(stored(&project) < 100_000);
    let digest = project.sh("git hash-object pin");
    let file = fs::read(&project.recordings()[0]).unwrap();
    let hex: String = file.iter().map(|byte| format!("{byte:02x}")).collect();
    assert!(!hex.contains(&digest[..16]));
    assert_eq!(compared(&project, &project.record_with("--no-compare", &script), "blob"), "? ? ?");
}

#[test]
fn only_versions_that_changed_are_kept_each_once_and_within_the_hash_chain() {
    let project = Project::new();
    commit(&project, "for f in a b idle; do head -c 100000 /dev/urandom > $f; done; cp a ..");
    let script =
        marked("1", "c1", "cp a twin; touch idle") + &marked("1", "c2", "rm -rf a b twin .git");
    project.record_with("--contents", &script);
    assert!((200_000..260_000).contains(&stored(&project)), "{}", stored(&project));
    let file = &project.recordings()[0];
    assert_eq!(
        (file.metadata().unwrap().mode() & 0o77, project.sh("ls -A ../store | wc -l")),
        (0, "1\n".into())
    );
    project.turntrace("verify").succeeds();
    let mut bytes = fs::read(file).unwrap();
    // Random bytes are stored as they are.
    let original = fs::read(project.top().join("a")).unwrap();
    let find = |piece| bytes.windows(16).position(|it| it == piece);
    let at = original.chunks(16).find_map(find).unwrap();
    bytes[at] ^= 1;
    fs::write(file, bytes).unwrap();
    let found = project.turntrace("verify").exits(1);
    let said = found.stdout + &found.stderr;
    assert!(said.contains("the copy of version"), "{said}");
}

#[test]
fn the_cap_on_copies_is_a_warning_and_comparing_goes_on() {
    let project = Project::new();
    project.sh("for f in a b c; do head -c 100000 /dev/urandom > $f; done");
    let script = call("c1", "for f in a b c; do head -c 100000 /dev/urandom > $f; done");
    let done = project.start("--contents --max-contents 150000", &script).finish().succeeds();
    assert_eq!(
        done.stderr.matches("warning: --max-contents is reached").count(),
        1,
        "{}",
        done.stderr
    );
    assert!(stored(&project) < 200_000);
    assert_eq!(compared(&project, &project.receipt(), "c"), "differs 100000 100000");
}

#[test]
fn what_is_huge_or_no_regular_file_is_not_read() {
    let project = Project::new();
    project.sh("truncate -s 1T sparse; mkfifo fifo; mknod zero c 1 5; ln -s fifo link; echo a > a; ln a twin");
    let script = "printf x | dd of=sparse conv=notrunc status=none; touch fifo zero; mkfifo new; echo a > twin";
    let receipt = project.record_with("--contents", &call("c1", script));
    assert_eq!(compared(&project, &receipt, "sparse"), "? 1099511627776 1099511627776");
    for path in ["fifo", "zero", "twin"] {
        assert_eq!(compared(&project, &receipt, path), "? ? ?", "{path}");
    }
}

#[test]
fn the_home_folder_and_the_root_are_not_compared() {
    for folder in ["~", "/"] {
        let project = Project::new();
        project.sh("echo a > ~/a");
        let said =
            project.sh(&format!("cd {folder}; turntrace run --contents -- sed -i s/x/y/ ~/a 2>&1"));
        assert!(said.contains("warning: files are not compared"), "{said}");
        assert_eq!(
            compared(&project, &project.receipt(), project.home.join("a").to_str().unwrap()),
            "? ? ?"
        );
    }
}

#[test]
fn access_times_and_the_index_stay_as_they_are() {
    let project = Project::new();
    commit(&project, "mkdir d; echo a > d/tracked; echo a > written");
    project.sh("echo b > d/theirs; chown 61001 d/theirs; touch -a -d 2001-01-01 d d/* written");
    let look = || project.sh("stat -c '%n %x' d d/tracked d/theirs written; stat -c %z .git/index");
    let before = look();
    for flags in ["", "--contents"] {
        project.start(flags, &call("c1", "echo b >> written")).finish().succeeds();
        assert_eq!(look(), before);
    }
}

#[test]
fn nothing_is_read_that_the_user_could_not() {
    let project = Project::new();
    project.sh("echo open > open; head -c 100000 /dev/urandom > closed; chmod 600 closed; ln -s closed link
        mkdir ../store; chown 61001 . ../store; cp $(command -v turntrace) ../turntrace");
    let sudo = "SUDO_UID=61001 SUDO_GID=61001 SUDO_USER=dev";
    project.sh(&format!(
        "{sudo} ../turntrace run --contents -- sh -c 'mv closed moved; mv open too; rm link'"
    ));
    let receipt = project.receipt();
    assert_eq!(compared(&project, &receipt, "too"), "same 5 5");
    assert_eq!(compared(&project, &receipt, "moved"), "? 100000 100000");
    assert!(stored(&project) < 100_000);
}

#[test]
fn comparing_goes_on_after_a_flood_of_new_files() {
    let project = Project::new();
    project.sh("echo a > a");
    let flood = marked("1", "c1", "mkdir many; cd many; seq 6000 | xargs touch");
    let done =
        project.start("", &(flood + &marked("1", "c2", "sed -i s/x/y/ a"))).finish().succeeds();
    assert!(done.stderr.contains("warning: very many files are new"), "{}", done.stderr);
    assert_eq!(compared(&project, project.receipt().call("c2"), "a"), "same 2 2");
}

#[test]
fn a_folder_is_heard_again_after_a_flood_and_during_one_if_it_has_a_file() {
    let wanted = ["differs 2 6", "differs 7 2", "differs 7 2", "differs 7 2", "differs ? 2"];
    let mut tries = Vec::new();
    // A comparer that a flood has overrun gives up. It may then say less, and never anything else.
    while tries.len() < 3 && tries.last().is_none_or(|told| *told != wanted) {
        let told = compared_after_floods();
        let mut words = told.iter().zip(wanted).flat_map(|(a, b)| a.split(' ').zip(b.split(' ')));
        assert!(words.all(|(told, wanted)| told == wanted || told == "?"), "{told:?}");
        tries.push(told);
    }
    assert_eq!(tries[tries.len() - 1], wanted, "{tries:?}");
}

fn compared_after_floods() -> [String; 5] {
    let project = Project::new();
    project.sh("mkdir empty moved kept; echo a > kept/a; echo b > kept/b");
    let saves = ["echo person > kept/a", "echo person | tee empty/a > there/a"];
    let _person = Person::new(&project, &saves);
    // A folder is silenced only once the names that are still followed have been read.
    let flood = |folder: &str| {
        let burst =
            |n| format!("seq -f {folder}/{n}-%g 3000 | xargs touch; rm {folder}/*-*; sleep 0.2");
        (0..4).map(burst).collect::<Vec<_>>().join("\n") + "\n"
    };
    let floods = ["empty", "moved", "kept"].map(flood).concat();
    let first = floods + Person::ACTS + "echo agent > kept/b; mv moved there";
    let second = "for f in empty/a there/a kept/a; do echo x > $f; done; echo x > empty/new";
    let receipt =
        project.record(&(marked("1", "c1", &first) + Person::ACTS + &marked("1", "c2", second)));
    let asked = [
        ("c1", "kept/b"),
        ("c2", "empty/a"),
        ("c2", "there/a"),
        ("c2", "kept/a"),
        ("c2", "empty/new"),
    ];
    asked.map(|(call, path)| compared(&project, receipt.call(call), path))
}
