//! Files that are reached through a descriptor, whose name may have changed since it was opened.

use turntrace_tests::{Case, Project, Witness, binary, call, finish};

pub fn cases() -> Vec<Case> {
    vec![
        Case::new("an edit through /proc/self/fd/N/name")
            .given("mkdir d; echo old > d/f")
            .when("exec 7< d; echo new > /proc/self/fd/7/f.tmp; sys chmod /proc/self/fd/7/f.tmp 0600 , rename /proc/self/fd/7/f.tmp /proc/self/fd/7/f")
            .changes(["modified d/f"])
            .claim("--written d/f", "confirmed done"),
        Case::new("names below /proc/self/fd/N")
            .given("mkdir -p d/e; touch d/f d/e/g")
            .when("sys unlink /proc/self/fd/7/f , mkdir /proc/self/fd/7/n 0755 , utimes /proc/self/fd/7/e/g 0 7< d")
            .changes(["deleted d/f", "created d/n", "metadata d/e/g"]),
        Case::new("a failure below /proc/self/fd/N")
            .given("mkdir d")
            .when("sys -k unlink /proc/self/fd/7/f 7< d")
            .changes_nothing()
            .fails("unlink d/f ENOENT"),
        Case::new("/proc/self/fd/N as the file itself")
            .given("for f in m u w; do echo old > $f; done")
            .when("exec 6< m 7< u 8< w; sys chmod /proc/self/fd/6 0600 , utimes /proc/self/fd/7 0; echo x > /proc/self/fd/8")
            .changes(["metadata m", "metadata u", "modified w"]),
        Case::new("other spellings of a descriptor")
            .given("mkdir d; touch d/a d/b d/c e")
            .when("exec 7< d; sys unlink /dev/fd/7/a , unlink /proc/thread-self/fd/7/b , unlink /proc/$$/fd/7/c , unlink /proc/self/cwd/e")
            .changes(["deleted d/a", "deleted d/b", "deleted d/c", "deleted e"]),
        Case::new("a write after the open file was renamed")
            .given("echo old > f")
            .when("exec 7>> f; mv f g; echo new >&7")
            .changes(["renamed f -> g"])
            .then(|it| assert_eq!(it.change("g")["modified"], true)),
        Case::new("a write after the open file was deleted")
            .given("echo old > f")
            .when("exec 7>> f; rm f; echo new >&7")
            .changes(["deleted f"])
            .claim("--deleted f", "confirmed done"),
        Case::new("a write to an open file whose name another has taken")
            .given("echo old > f; echo other > g")
            .when("exec 7>> f; mv g f; echo new >&7")
            .changes(["renamed g -> f"])
            .then(|it| assert!(it.change("f")["modified"] != true || it.admits_doubt(), "the write went to the old file")),
        Case::new("one descriptor number serves several files in turn")
            .given("touch a b c")
            .when("for f in a b c; do echo x >> $f; done")
            .changes(["modified a", "modified b", "modified c"]),
    ]
}

#[test]
fn a_write_belongs_to_the_call_that_makes_it_whoever_opened_the_file() {
    for witness in Witness::available() {
        let project = Project::new();
        project.sh("touch log inherited");
        let script = [
            "exec 7>> log; echo agent >&7\n".into(),
            call("first", "echo one >&7"),
            call("idle", ":"),
            call("second", "echo two >&7; echo two >&8"),
            // A process that becomes a call by its exec keeps the descriptor that it has already written to.
            "exec env TURNTRACE_CALL=third sh -c 'echo three >&7'".into(),
        ];
        let run = format!("\"$0\" run {} -- sh -c \"$1\" 8>> inherited", witness.flag());
        finish(project.command("sh").args(["-c", &run]).arg(binary()).arg(script.concat()))
            .succeeds();

        let receipt = project.receipt();
        let changes = ["first", "idle", "second", "third"]
            .map(|id| project.changes(receipt.call(id)).join(", "));
        assert_eq!(
            changes,
            ["modified log", "", "modified inherited, modified log", "modified log"],
            "witness {witness}"
        );
    }
}
