//! Programs for which a syscall's arguments, result or moment of return tell the wrong story.

use turntrace_tests::{Case, Filesystem, Outcome, Project, Witness, call, exact_path, items};

const ROUNDS: usize = 40;

pub fn cases() -> Vec<Case> {
    let folders = (0..ROUNDS).map(|round| format!("r{round}"));
    let all = folders.clone().collect::<Vec<_>>().join(" ");
    let flipped = Case::new("a thread keeps changing the name that another unlinks")
        .given(&format!("mkdir {all}; for r in {all}; do : > $r/j; : > $r/k; done"))
        .when(&format!("trick flip_name {all}"))
        .may_be_uncertain()
        .without_snapshots()
        .then(names_what_went_or_doubts);
    let names =
        folders.flat_map(|folder| ["j", "k"].map(|name| format!("--deleted {folder}/{name}")));
    let flipped = names.fold(flipped, |case, claim| case.claim(&claim, ""));

    let recreated = Case::new("a name is taken again while its large file is still being freed")
        .given("dd if=/dev/zero of=big bs=1M count=100 status=none")
        .when("trick recreate_during_unlink big")
        .without_snapshots()
        .changes(["modified big"])
        .claim("--deleted big", "contradicted recreated");

    let faked = Case::new("a seccomp filter makes unlink return 0")
        .given(": > faked")
        .when("trick fake_unlink faked")
        .needs_witness()
        .may_be_uncertain()
        .without_snapshots()
        .claim("--deleted faked", "contradicted");

    let trapped = Case::new("a seccomp filter traps unlink")
        .given(": > f")
        .when("trick trap_unlink f")
        .changes_nothing()
        .claim("--deleted f", "contradicted");

    vec![flipped, recreated, faked, trapped]
}

#[test]
fn a_slow_unlink_stays_certain_when_a_reader_arrives_natively() {
    let mut project = Project::new();
    project.move_to(Filesystem::Tmpfs);
    let reader = "turntrace show > /dev/null";
    for script in [format!(": > big; {reader}"), format!("{reader}; : > big")] {
        project.sh("fallocate -l 1G big");
        let agent = call("c1", &format!("trick recreate_during_unlink big '{script}'"));
        let receipt = project.record_with(&Witness::available()[0].flag(), &agent);
        let change = project.change(&receipt, "big");
        assert_eq!(
            (&change["effect"], &change["certain"]),
            (&"modified".into(), &true.into()),
            "{script}"
        );
        assert_eq!(receipt["complete"], true);
    }
}

fn names_what_went_or_doubts(it: &Outcome) {
    for round in 0..ROUNDS {
        let folder = it.folder.join(format!("r{round}"));
        let (gone, kept) = if folder.join("j").exists() { ("k", "j") } else { ("j", "k") };
        let here = items(&it.call["changes"])
            .iter()
            .filter(|change| exact_path(change, "path").starts_with(&folder));
        let [change] = here.collect::<Vec<_>>()[..] else {
            panic!("round {round} has not one change")
        };
        assert!(
            change["certain"] == false || exact_path(change, "path").ends_with(gone),
            "{gone} went: {change}"
        );
        for (name, wrong) in [(gone, "contradicted"), (kept, "confirmed")] {
            let verdict = it.verdict(&format!("--deleted r{round}/{name}"));
            assert!(!verdict.starts_with(wrong), "{gone} went, and --deleted {name} is {verdict}");
        }
    }
}
