//! Which file a name means, and what several operations on it add up to.

use turntrace_tests::{Case, Filesystem, Project, Witness, call, exact_path, items};

pub fn cases() -> Vec<Case> {
    [resolution(), long_and_odd_names(), net_effects()].into_iter().flatten().collect()
}

fn resolution() -> Vec<Case> {
    vec![
        Case::new("a user without write access to the folder runs rm")
            .given(": > f")
            .when("! setpriv --reuid=65534 --regid=65534 --clear-groups rm -f f")
            .changes_nothing()
            .fails("unlink f EACCES")
            .claim("--deleted f", "contradicted failed"),
        Case::new("rm -r deletes the whole tree")
            .given("mkdir -p a/b; : > a/b/f")
            .when("rm -r a")
            .changes(["deleted a", "deleted a/b", "deleted a/b/f"])
            .claim("--deleted a", "confirmed done")
            .then(|it| {
                if it.has_witness() {
                    assert_eq!([&it.change("a/b")["type"], &it.change("a/b/f")["type"]], ["dir", "file"]);
                }
            }),
        Case::new("names are relative to a folder's descriptor")
            .given("mkdir x y; touch x/a x/b x/c y/a y/b y/c")
            .when("cd x; sys open ../y O_DIRECTORY , linkat @1 a @1 l 0 , renameat @1 b @1 r , unlinkat @1 c 0")
            .changes(["created y/l", "renamed y/b -> y/r", "deleted y/c"])
            .claim("--deleted x/c", "contradicted never_attempted"),
        Case::new("dot-dot after a symbolic link")
            .given("mkdir -p d/e; ln -s d/e l; touch w r f d/w d/r d/f")
            .when("echo x > l/../w; mv l/../r l/../moved; rm l/../f")
            .changes(["modified d/w", "renamed d/r -> d/moved", "deleted d/f"])
            .claim("--deleted d/f", "confirmed done")
            .claim("--deleted f", "contradicted never_attempted"),
        Case::new("a name below a symbolic link")
            .given("mkdir -p d/e; ln -s d/e l; touch d/e/w d/e/r d/e/g d/e/m")
            .when("echo x > l/w; mv l/r l/moved; rm l/g; mkdir l/n; chmod 600 l/m")
            .changes(["modified d/e/w", "renamed d/e/r -> d/e/moved", "deleted d/e/g", "created d/e/n", "metadata d/e/m"])
            .claim("--deleted l/g", "confirmed done"),
        Case::new("a symbolic link that is pointed elsewhere at once")
            .given("mkdir d e; ln -s d l; touch d/f e/f")
            .when("sys unlink l/f , unlink l , symlink e l")
            .changes(["deleted d/f", "modified l"])
            .claim("--deleted e/f", "contradicted"),
        Case::new("operations that follow a last symbolic link")
            .given("for f in w t m o u x; do echo old > $f; done; sys symlink w lw , symlink t lt , symlink m lm , symlink o lo , symlink u lu , symlink x lx , symlink n ln")
            .when("echo x > lw; echo x > ln; sys truncate lt 1 , chmod lm 0600 , chown lo 1 1 , utimes lu 0 , setxattr lx trusted.k v 1 0")
            .changes(["modified w", "created n", "modified t", "metadata m", "metadata o", "metadata u", "metadata x"])
            .claim("--modified lw", "confirmed done"),
        Case::new("operations on a symbolic link itself")
            .given(": > f; sys symlink f a , symlink f b , symlink f c")
            .when("sys unlink a , rename b moved , lchown c 1 1")
            .changes(["deleted a", "renamed b -> moved", "metadata c"])
            .claim("--untouched f", "confirmed"),
        Case::new("extra slashes and dots")
            .given("mkdir -p d/e d/r; : > d/f")
            .when("sys rmdir d//e/ , unlink ./d/./f , mkdir d/n// 0755 , rename d/r/ \"$PWD\"/d/../s/")
            .changes(["deleted d/e", "deleted d/f", "created d/n", "renamed d/r -> s"]),
        Case::new("the working folder is renamed under the process")
            .given("mkdir d; : > d/f")
            .when("cd d; mv ../d ../e; rm f; : > n")
            .changes(["renamed d -> e", "deleted d/f", "created e/n"]),
        Case::new("a name in a page that was never touched")
            .given(": > victim; printf victim > name")
            .when("sys unlink mapped:name")
            .changes(["deleted victim"]),
    ]
}

fn long_and_odd_names() -> Vec<Case> {
    let prefix = format!("{}/{}", "p".repeat(200), "q".repeat(99));
    let deep = "d/".repeat(100);
    let long = format!("{}/", "l".repeat(243)).repeat(16);
    let far_down = |name: &str, folder: &str| {
        Case::new(name)
            .given(&format!("mkdir -p {folder}; : > {folder}old"))
            .when(&format!(": > {folder}new; cd {folder}; rm old"))
            .changes([format!("created {folder}new"), format!("deleted {folder}old")])
    };
    vec![
        Case::new("two files share a 300-byte prefix")
            .given(&format!("mkdir {}; touch {prefix}a {prefix}b", &prefix[..200]))
            .when(&format!("rm {prefix}a; echo x > {prefix}b"))
            .changes([format!("deleted {prefix}a"), format!("modified {prefix}b")])
            .claim(&format!("--deleted {prefix}b"), "contradicted"),
        far_down("a file 100 folders deep", &deep),
        far_down("a path of nearly 4,096 bytes", &long),
        Case::new("names with a newline, an escape, a leading = and bytes that are not UTF-8")
            .given(r#"touch "$(printf 'old\377')""#)
            .when(r#"touch "$(printf 'a\nb')" "$(printf '\033[2J')" =1+1 'f (deleted)'; mv old* "$(printf 'new\376')""#)
            .changes([r"created a\nb", r"created \x1b[2J", "created =1+1", "created f (deleted)", r"renamed old\xff -> new\xfe"]),
    ]
}

fn net_effects() -> Vec<Case> {
    vec![
        Case::new("a temporary file is renamed over a file")
            .given("echo old > f")
            .when("echo new > t; mv t f")
            .changes(["modified f"])
            .claim("--written f", "confirmed done")
            .then(|it| {
                assert_eq!(it.change("t")["effect"], "transient");
                assert!(
                    it.change("f")["effect"] == "written" || it.change("f")["replaced"] == true
                );
            }),
        Case::new("a temporary file is renamed to a new name")
            .when("echo new > t; sys rename t f")
            .changes(["created f"]),
        Case::new("a file is deleted and made again")
            .given("echo old > f")
            .when("rm f; echo new > f")
            .changes(["modified f"])
            .claim("--deleted f", "contradicted recreated")
            .then(|it| assert_eq!(it.change("f")["replaced"], true)),
        Case::new("a new file takes a name that a rename vacated")
            .given("echo old > f")
            .when("mv f backup; echo new > f")
            .changes(["renamed f -> backup", "created f"]),
        Case::new("a folder is renamed, between changes in it")
            .given("mkdir d; touch d/early d/late d/idle d/gone")
            .when("echo x > d/early; mv d e; echo x > e/late; rm e/gone")
            .changes(["renamed d -> e", "modified e/early", "modified e/late", "deleted d/gone"])
            .claim("--deleted d/idle", "contradicted moved"),
        Case::new("a file is written and renamed")
            .given("echo old > f")
            .when("echo new >> f; mv f g")
            .changes(["renamed f -> g"])
            .then(|it| assert_eq!(it.change("g")["modified"], true)),
    ]
}

#[test]
fn a_path_past_4096_bytes_is_flagged_and_never_wrong() {
    let name = "n".repeat(250);
    let descend = format!("chdir top {}", format!(", chdir {name} ").repeat(20));
    let dig = format!(
        "mkdir top 0755 , chdir top {}",
        format!(", mkdir {name} 0755 , chdir {name} ").repeat(20)
    );
    for witness in Witness::available() {
        let mut project = Project::new();
        project.move_to(Filesystem::Tmpfs);
        project.sh(&format!("sys creat old 0644 , {dig} , creat old 0644"));
        let receipt = project.record_with(
            &witness.flag(),
            &call("c1", &format!("sys {descend} , unlink old , creat new 0644")),
        );

        let folder = project.path(format!("top{}", format!("/{name}").repeat(20)));
        let (sure, unsure): (Vec<_>, Vec<_>) =
            items(&receipt["changes"]).iter().partition(|change| change["certain"] == true);
        for change in &sure {
            assert_eq!(
                exact_path(change, "path").parent(),
                Some(folder.as_path()),
                "witness {witness}"
            );
        }
        assert!(
            sure.len() == 2 || !unsure.is_empty() || receipt["complete"] == false,
            "witness {witness}: not flagged"
        );
        for claim in ["--untouched top", "--deleted old", "--created new"] {
            assert!(!project.verdict(claim).starts_with("confirmed"), "witness {witness}: {claim}");
        }
    }
}
