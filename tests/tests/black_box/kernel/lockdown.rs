//! Locks the kernel down until it is booted again, and so runs only in a guest, and last.

use turntrace_tests::{Project, call};

#[test]
fn lockdown_is_named_where_it_is_the_cause_alone_in_a_guest() {
    assert!(
        std::env::var_os("TURNTRACE_TEST_GUEST").is_some(),
        "this locks the kernel down: run it with `cargo xtask vm`"
    );
    let project = Project::new();
    project.sh("mkdir security; touch f");
    project.mount("-t securityfs securityfs", "security");
    project.sh("echo integrity > security/lockdown");
    assert_eq!(project.changes(&project.record(&call("c1", "rm f"))), ["deleted f"]);

    project.sh("echo confidentiality > security/lockdown");
    let run = project.turntrace("run -- true").exits(125);
    let doctor = project.turntrace("doctor");
    for said in [run.stderr, doctor.stdout] {
        assert!(said.contains("locked down") && said.contains("lockdown=integrity"), "{said}");
        assert!(!said.contains("CAP_BPF and") && !said.contains("Verifier"), "{said}");
    }
}
