//! FUSE, which sets no change times and so needs a witness of its own.

use rustix::mount::{UnmountFlags, unmount};
use turntrace_tests::{Project, Witness, call, items};

/// Its daemon ends with it.
struct Mounted(std::path::PathBuf);

impl Drop for Mounted {
    fn drop(&mut self) {
        let _ = unmount(&self.0, UnmountFlags::FORCE | UnmountFlags::DETACH);
    }
}

#[test]
fn names_in_a_subfolder_are_exact_natively() {
    for witness in Witness::available().iter().filter(|it| **it != Witness::None) {
        let project = Project::new();
        project.sh("mkdir m");
        project.mount("-t tmpfs tmpfs", "m");
        project.sh("fuse m");
        let _mounted = Mounted(project.path("m"));
        project.sh("cd m; mkdir -p src/a src/empty; ln -s src/a l; for f in a/x a/y b c d kept; do sys mknod src/$f S_IFREG 0; done");
        let script = "cd m; rm src/b l/x; rm $PWD/src/a/y; rmdir src/empty; mkdir src/a/new; ln -s x src/soft
            sys rename src/c src/a/c , rename src/a/c src/d";
        let receipt = project.record_with(&witness.flag(), &call("c1", script));
        let mut changes = project.changes(&receipt);
        changes.sort();
        assert_eq!(
            changes,
            [
                "created m/src/a/new",
                "created m/src/soft",
                "deleted m/src/a/x",
                "deleted m/src/a/y",
                "deleted m/src/b",
                "deleted m/src/empty",
                "renamed m/src/c -> m/src/d"
            ]
        );
        assert!(items(&receipt["changes"]).iter().all(|it| it["certain"] == true), "{}", receipt.0);
        project.turntrace("check --deleted m/src/a/x --renamed m/src/c m/src/d").exits(0);
        project.turntrace("check --deleted m/src/kept").exits(1);
    }
}
