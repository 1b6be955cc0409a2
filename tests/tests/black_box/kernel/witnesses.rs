//! Choosing a witness by whether it really fires.

use turntrace_tests::{Project, Witness, call};

#[test]
fn doctor_and_run_choose_the_best_witness() {
    let project = Project::new();
    let best = Witness::available()[0].to_string();
    assert_eq!(project.json("doctor")["witness"], best);
    assert_eq!(project.record(":")["recording"]["witness"], best);
}

#[test]
fn a_witness_that_attaches_and_never_fires_gives_way_to_the_next() {
    let (best, next) = match Witness::available() {
        [best, next, ..] => (best, next),
        _ => (&Witness::Fentry, &Witness::None),
    };
    let project = Project::new();
    project.sh("touch f");
    let receipt = project.record_with(&format!("--mute-witness {best}"), &call("c1", "rm f"));
    assert_eq!(receipt["recording"]["witness"], next.to_string());
    assert_eq!(project.changes(&receipt), ["deleted f"]);
}

#[test]
fn forcing_a_witness_that_does_not_fire_is_an_error() {
    let project = Project::new();
    for witness in [Witness::Fentry, Witness::Ctime] {
        let mute = if Witness::available().contains(&witness) {
            format!("--mute-witness {witness}")
        } else {
            String::new()
        };
        let done =
            project.turntrace(&format!("run {} {mute} -- touch ran", witness.flag())).exits(125);
        assert!(done.stderr.contains(&witness.to_string()), "{}", done.stderr);
        assert!(!project.path("ran").exists());
    }
}

/// The other variant records the same, so nothing else would show that this one no longer loads.
#[test]
fn the_quicker_probe_is_used_wherever_the_kernel_has_its_function() {
    let types = std::fs::read("/sys/kernel/btf/vmlinux").unwrap();
    let has_it = String::from_utf8_lossy(&types).contains("\0bpf_rdonly_cast\0");
    let said = Project::new().turntrace("doctor").exits(0).stdout;
    assert_eq!(said.contains("reads the kernel directly"), has_it, "{said}");
}
