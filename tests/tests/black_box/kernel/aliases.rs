//! One file under several names: mounts, sandboxes and hard links.

use turntrace_tests::Case;

const BOUND: &str = "mkdir src view; touch src/old src/gone; mount --bind src view";
const SANDBOX: &str = "bwrap --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 --bind src /workspace";

/// Either view of a bind mount is a right path for a change, so long as there is one change.
fn through_a_bind_mount(name: &str, script: &str, wanted: &'static [&str]) -> Case {
    Case::new(name).given(BOUND).when(script).without_snapshots().then(move |it| {
        let mut got: Vec<_> =
            it.changes().iter().map(|change| change.replace("view/", "src/")).collect();
        got.sort();
        assert!(got == wanted || it.admits_doubt(), "got {got:?}, wanted {wanted:?}");
    })
}

pub fn cases() -> Vec<Case> {
    vec![
        Case::new("a file with 400 links")
            .given("mkdir d; echo old > d/l0; sys $(seq -f 'link d/l0 d/l%g ,' 399); : > d/other")
            .when("rm d/l7; sys rename d/l8 d/moved , rename d/other d/l10")
            .changes(["deleted d/l7", "renamed d/l8 -> d/moved", "renamed d/other -> d/l10"])
            .claim("--deleted d/l7", "confirmed done"),
        Case::new("a file below a mount point")
            .given("mkdir m; mount -t tmpfs tmpfs m; : > m/f")
            .when("rm m/f; cd m; : > n")
            .changes(["deleted m/f", "created m/n"]),
        Case::new("two filesystems that hold the same names")
            .given("mkdir m n; mount -t tmpfs tmpfs m; mount -t tmpfs tmpfs n; touch m/f n/f")
            .when("rm m/f")
            .changes(["deleted m/f"])
            .claim("--deleted n/f", "contradicted never_attempted"),
        Case::new("mv to another filesystem")
            .given("mkdir m; mount -t tmpfs tmpfs m; echo x > f")
            .when("mv f m/f")
            .changes(["deleted f", "created m/f"])
            .claim("--renamed f m/f", "confirmed done"),
        through_a_bind_mount("changes through a bind mount", "echo x > view/f; rm view/gone", &["created src/f", "deleted src/gone"])
            .claim("--created src/f", "confirmed done")
            .claim("--created view/f", "confirmed done")
            .claim("--deleted src/gone", "confirmed done")
            .claim("--untouched src", "contradicted changed"),
        through_a_bind_mount("writes through both views of a bind mount", "echo x > view/old; echo y > src/old", &["modified src/old"]),
        through_a_bind_mount("made in one view of a bind mount, removed in the other", "echo x > view/t; rm src/t", &[])
            .claim("--created view/t", "contradicted"),
        Case::new("a chroot")
            .given("mkdir -p jail/d; touch f jail/f jail/g jail/d/m")
            .when("sys chroot jail , chdir /d , unlink /f , unlink ../../g , creat /d/n 0644 , rename m /moved")
            .changes(["deleted jail/f", "deleted jail/g", "created jail/d/n", "renamed jail/d/m -> jail/moved"])
            .claim("--deleted f", "contradicted never_attempted"),
        Case::new("a bubblewrap sandbox shows the project elsewhere")
            .given("mkdir src; touch src/gone src/old src/a")
            .when(&format!(": > src/t; {SANDBOX} sh -ec 'cd /workspace; rm gone /workspace/t; echo x > old; mv a b; mkdir n'"))
            .reaches_outside()
            .changes(["deleted src/gone", "modified src/old", "renamed src/a -> src/b", "created src/n"])
            .claim("--deleted src/gone", "confirmed done"),
        Case::new("a file that exists only in a bubblewrap sandbox")
            .given("mkdir src")
            .when(&format!("{SANDBOX} --tmpfs /scratch sh -c 'echo x > /scratch/f'"))
            .reaches_outside()
            .changes_nothing()
            .then(|it| assert_eq!(it.change("/scratch/f")["effect"], "created")),
        Case::new("a sandbox covers a folder with one of its own")
            .given("mkdir d; : > d/f")
            .when("bwrap --bind / / --tmpfs \"$PWD/d\" sh -ec ': > d/f; rm d/f'")
            .reaches_outside()
            .changes_nothing()
            // The name fits two files, whose verdicts differ.
.may_be_uncertain().claim("--deleted d/f", "contradicted"),
        Case::new("a write through a hard link")
            .given("echo old > a; ln a b")
            .when("echo new >> b")
            .changes(["modified b"])
            .claim("--untouched a", "contradicted changed")
            .claim("--modified a", "confirmed done"),
        Case::new("one of two hard links is deleted")
            .given("echo old > a; ln a b")
            .when("rm b")
            .changes(["deleted b"])
            .claim("--deleted b", "confirmed done")
            .claim("--deleted a", "contradicted"),
        Case::new("a write through a hard link that is then deleted")
            .given("echo old > a")
            .when("ln a b; echo new >> b; rm b")
            .changes(["modified a"])
            .claim("--untouched a", "contradicted changed"),
        Case::new("one hard link is renamed onto another, which does nothing")
            .given("echo old > a; ln a b")
            .when("sys rename a b")
            .changes_nothing()
            .claim("--renamed a b", "contradicted"),
    ]
}
