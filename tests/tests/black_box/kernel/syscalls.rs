//! Every way to change a file, one at a time.

use turntrace_tests::{Case, Filesystem, Project, call};

/// The arguments of `sys`, the change that they make to a folder with the files `f` and `g`
/// and the empty folder `d`, and the event.
const SYSCALLS: &[(&str, &str, &str)] = &[
    ("open n O_WRONLY+O_CREAT 0644", "created n", "open n"),
    ("open n O_RDONLY+O_CREAT 0644", "created n", "open n"),
    ("creat n 0644", "created n", "open n"),
    ("openat AT_FDCWD n O_WRONLY+O_CREAT+O_EXCL 0644", "created n", "open n"),
    ("openat2 AT_FDCWD n how:O_WRONLY+O_CREAT 24", "created n", "open n"),
    ("creat f 0644", "modified f", ""),
    ("open f O_WRONLY+O_TRUNC", "modified f", ""),
    ("openat2 AT_FDCWD f how:O_WRONLY+O_TRUNC 24", "modified f", ""),
    ("open f O_WRONLY , write @1 x 1", "modified f", "write f"),
    ("open f O_WRONLY+O_CREAT 0644 , write @1 x 1", "modified f", "write f"),
    ("open f O_WRONLY , pwrite64 @1 x 1 1", "modified f", "write f"),
    ("open f O_WRONLY , writev @1 iov:x 1", "modified f", "write f"),
    ("open f O_WRONLY , pwritev @1 iov:x 1 1 0", "modified f", "write f"),
    ("open f O_WRONLY , pwritev2 @1 iov:x 1 1 0 0", "modified f", "write f"),
    ("open f O_WRONLY , fallocate @1 0 0 8192", "modified f", ""),
    ("open f O_WRONLY , open g O_RDONLY , sendfile @1 @2 0 4", "modified f", "write f"),
    ("open f O_WRONLY , open g O_RDONLY , copy_file_range @2 0 @1 0 4 0", "modified f", "write f"),
    ("truncate f 1", "modified f", "truncate f"),
    ("open f O_WRONLY , ftruncate @1 1", "modified f", "truncate f"),
    ("unlink f", "deleted f", "unlink f"),
    ("unlinkat AT_FDCWD f 0", "deleted f", "unlink f"),
    ("rmdir d", "deleted d", "rmdir d"),
    ("unlinkat AT_FDCWD d AT_REMOVEDIR", "deleted d", "rmdir d"),
    ("mkdir n 0755", "created n", "mkdir n"),
    ("open d O_PATH , mkdirat @1 n 0755", "created d/n", "mkdir d/n"),
    ("mknod n S_IFREG+0644 0", "created n", "mknod n"),
    ("open d O_PATH , mknodat @1 n S_IFIFO+0644 0", "created d/n", "mknod d/n"),
    ("rename f n", "renamed f -> n", "rename n"),
    ("rename f g", "renamed f -> g", "rename g"),
    ("open d O_PATH , renameat AT_FDCWD f @1 n", "renamed f -> d/n", "rename d/n"),
    ("renameat2 AT_FDCWD d AT_FDCWD n RENAME_NOREPLACE", "renamed d -> n", "rename n"),
    ("link f n", "created n", "link n"),
    ("open d O_PATH , linkat AT_FDCWD f @1 n 0", "created d/n", "link d/n"),
    ("symlink f n", "created n", "symlink n"),
    ("open d O_PATH , symlinkat f @1 n", "created d/n", "symlink d/n"),
    ("chmod f 0600", "metadata f", "chmod f"),
    ("open f O_RDONLY , fchmod @1 0600", "metadata f", "chmod f"),
    ("fchmodat AT_FDCWD d 0700", "metadata d", "chmod d"),
    ("chown f 1 1", "metadata f", "chown f"),
    ("lchown f 1 1", "metadata f", "chown f"),
    ("open f O_RDONLY , fchown @1 1 1", "metadata f", "chown f"),
    ("fchownat AT_FDCWD f 1 1 0", "metadata f", "chown f"),
    ("open f O_PATH , fchownat @1 '' 1 1 AT_EMPTY_PATH", "metadata f", "chown f"),
    ("utime f 0", "metadata f", "utime f"),
    ("utimes f 0", "metadata f", "utime f"),
    ("futimesat AT_FDCWD f 0", "metadata f", "utime f"),
    ("utimensat AT_FDCWD f 0 0", "metadata f", "utime f"),
    ("open f O_RDONLY , utimensat @1 0 0 0", "metadata f", "utime f"),
    ("setxattr f trusted.new v 1 0", "metadata f", "xattr f"),
    ("lsetxattr f trusted.new v 1 0", "metadata f", "xattr f"),
    ("open f O_RDONLY , fsetxattr @1 trusted.new v 1 0", "metadata f", "xattr f"),
    ("removexattr f trusted.old", "metadata f", "xattr f"),
    ("lremovexattr f trusted.old", "metadata f", "xattr f"),
    ("open f O_RDONLY , fremovexattr @1 trusted.old", "metadata f", "xattr f"),
    ("open d O_PATH , fchdir @1 , mkdir n 0755", "created d/n", "chdir d"),
    ("chdir d , unlink ../f", "deleted f", "chdir d"),
];

/// The arguments of `sys`, and the failure that is all they bring about.
const FAILURES: &[(&str, &str)] = &[
    ("unlink n", "unlink n ENOENT"),
    ("unlink d", "unlink d EISDIR"),
    ("rmdir f", "rmdir f ENOTDIR"),
    ("mkdir d 0755", "mkdir d EEXIST"),
    ("mkdir n/n 0755", "mkdir n/n ENOENT"),
    ("open f O_WRONLY+O_CREAT+O_EXCL 0644", "open f EEXIST"),
    ("creat n/n 0644", "open n/n ENOENT"),
    ("renameat2 AT_FDCWD f AT_FDCWD g RENAME_NOREPLACE", "rename g EEXIST"),
    ("link f g", "link g EEXIST"),
    ("symlink f g", "symlink g EEXIST"),
    ("truncate d 0", "truncate d EISDIR"),
    ("chmod n 0600", "chmod n ENOENT"),
];

/// One process sets it all up, since each costs much under emulation.
const FILES: &str =
    "echo first > f; echo second > g; sys mkdir d 0755 , setxattr f trusted.old v 1 0";

fn case(name: &str) -> Case {
    Case::new(name).given(FILES)
}

/// Shell that runs `script`, and `fallback` only if that fails with `refusal`.
fn unless_refused(script: &str, refusal: &str, fallback: &str) -> String {
    format!("error=$({script} 2>&1) || case $error in *'{refusal}') {fallback};; *) exit 1;; esac")
}

pub fn cases(filesystem: Filesystem) -> Vec<Case> {
    let mut cases = Vec::new();
    for (syscall, change, event) in SYSCALLS {
        let case = case(syscall).when(&format!("sys {syscall}")).changes([change]);
        cases.push(if event.is_empty() { case } else { case.event(event) });
    }
    for (syscall, failure) in FAILURES {
        cases.push(
            case(syscall).when(&format!("sys -k {syscall}")).changes_nothing().fails(failure),
        );
    }
    for (new, old) in [
        ("sys fchmodat2 AT_FDCWD f 0600 0", "sys chmod f 0600"),
        ("sys removexattrat AT_FDCWD f 0 trusted.old", "sys removexattr f trusted.old"),
    ] {
        cases.push(
            case(new).when(&unless_refused(new, "not implemented", old)).changes(["metadata f"]),
        );
    }
    cases.extend(other_routes(filesystem));
    cases.extend(unnamed_files(filesystem));
    cases.extend(no_changes());
    cases
}

fn other_routes(filesystem: Filesystem) -> Vec<Case> {
    let reflink = "open f O_WRONLY , open g O_RDONLY , ioctl @1 FICLONE @2";
    vec![
        case("splice fills a file").when("trick splice_into g f").changes(["modified f"]),
        match filesystem {
            Filesystem::Xfs | Filesystem::Btrfs => case("a reflink fills a file")
                .when(&format!("sys {reflink}"))
                .changes(["modified f"]),
            _ => case("a refused reflink changes nothing")
                .when(&format!("sys -k {reflink}"))
                .changes_nothing(),
        },
        case("a write through a shared mapping")
            .when("trick map_shared f")
            .changes(["modified f"])
            .may_be_uncertain()
            .claim("--untouched f", "contradicted"),
        case("a write through a shared mapping that became writable later")
            .when("trick map_then_protect f")
            .changes(["modified f"])
            .may_be_uncertain()
            .claim("--untouched f", "contradicted"),
        case("a write through the second mapping of a range that became writable")
            .when("trick protect_range f")
            .changes(["modified f"])
            .may_be_uncertain(),
        case("a hole is punched through a mapping")
            .when("trick punch f")
            .changes(["modified f"])
            .claim("--modified f", "confirmed done"),
        case("a hole is punched by an ioctl")
            .when("trick punch_by_ioctl f")
            .changes(["modified f"]),
        // Linux 6.11 brought the request.
        case("io_uring binds a socket")
            .when(&unless_refused("uring bind d/s bind @$PWD", "Invalid argument", "mkfifo d/s"))
            .changes(["created d/s"]),
        case("io_uring opens and writes")
            .when("uring write f write n")
            .changes(["modified f", "created n"])
            .claim("--created n", "confirmed done"),
        case("io_uring renames and unlinks")
            .when("uring rename f d/n unlink g")
            .changes(["renamed f -> d/n", "deleted g"])
            .claim("--deleted g", "confirmed done"),
        case("io_uring makes folders and links")
            .when("uring mkdir m link f hard symlink f soft")
            .changes(["created m", "created hard", "created soft"]),
        case("io_uring fails").when("! uring unlink n").changes_nothing().fails("unlink n ENOENT"),
        case("a 32-bit program")
            .when("files32 f g d/g n m d/s")
            .changes(["deleted f", "renamed g -> d/g", "created n", "created m", "created d/s"])
            .claim("--deleted f", "confirmed done"),
        case("pointers have tags").when("trick tagged f g n d/s").changes([
            "modified f",
            "deleted g",
            "created n",
            "created d/s",
        ]),
        case("two files are exchanged")
            .when("sys renameat2 AT_FDCWD f AT_FDCWD g RENAME_EXCHANGE")
            .changes(["renamed f -> g", "renamed g -> f"])
            .claim("--deleted g", "contradicted"),
        case("a file and a folder are exchanged")
            .when("sys renameat2 AT_FDCWD f AT_FDCWD d RENAME_EXCHANGE")
            .changes(["renamed f -> d", "renamed d -> f"]),
    ]
}

#[test]
fn a_hole_whose_file_cannot_be_named_is_a_loss() {
    let project = Project::new();
    project.sh("for f in a b c d; do echo old > $f; done");
    let calls = [("a", "trick punch a b"), ("c", "trick punch_by_pidfd c"), ("d", "uring punch d")];
    let script: String = calls.iter().map(|(id, script)| call(id, script)).collect();
    let receipt = project.record(&(script + &call("idle", ":")));
    for (id, _) in calls {
        assert_eq!(std::fs::read(project.path(id)).unwrap(), [0; 4]);
        let is_listed = id == "c" && project.changes(receipt.call(id)) == ["modified c"];
        assert_eq!(receipt.call(id)["complete"], is_listed, "{id}");
    }
    assert_eq!(receipt.call("idle")["complete"], true);
}

fn unnamed_files(filesystem: Filesystem) -> Vec<Case> {
    let endings = [
        ("O_TMPFILE, never linked", "close 9", None),
        (
            "O_TMPFILE, linked by descriptor",
            "linkat 9 '' AT_FDCWD n AT_EMPTY_PATH",
            Some("created n"),
        ),
        (
            "O_TMPFILE, linked through /proc",
            "linkat AT_FDCWD /proc/self/fd/9 AT_FDCWD n AT_SYMLINK_FOLLOW",
            Some("created n"),
        ),
    ];
    let cases = endings.map(|(name, ending, change)| {
        let script =
            format!("sys open . O_TMPFILE+O_WRONLY 0644 , dup2 @1 9 , write 9 x 1 , {ending}");
        // Overlayfs has had O_TMPFILE only since Linux 6.10.
        let fallback = if change.is_some() { ": > n" } else { ":" };
        let script = if filesystem == Filesystem::Overlay {
            unless_refused(&script, "not supported", fallback)
        } else {
            script
        };
        case(name).when(&script).changes(change)
    });
    cases.into()
}

fn no_changes() -> impl Iterator<Item = Case> {
    let scripts = [
        ("opening for append and closing", ": >> f"),
        ("opening for writing and closing", "sys open f O_RDWR+O_CREAT 0644 , close @1"),
        ("writing no bytes", "sys open f O_WRONLY , write @1 x 0"),
        ("a write that is refused", "sys -k open f O_RDONLY , write @1 x 1"),
        ("renaming a file onto itself", "sys rename f f , rename f ./f , rename f d/../f"),
        ("renaming a file away and back", "sys rename f n , rename n f"),
        ("a write to a private mapping", "trick map_private f"),
        ("advice that punches no hole", "trick advise f"),
        ("reading", "cat f g > /dev/null"),
        (
            "writing to a pipe, a device and /proc",
            "echo x | cat > /dev/null; echo x > /proc/self/comm",
        ),
    ];
    scripts.into_iter().map(|(name, script)| {
        case(name).when(script).changes_nothing().claim("--untouched f", "confirmed")
    })
}
