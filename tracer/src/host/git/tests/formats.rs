//! Hashes, ways to keep refs, and other extensions.

use super::*;

fn open(sandbox: &Sandbox, tree: &str) -> Result<Database> {
    Database::open(&on_disk(&sandbox.path(tree)).join(".git"))
}

#[test]
fn refs_and_logs_are_as_git_lists_them() {
    // Many refs and a long log fill several blocks, and later tables delete from earlier ones.
    let script = "touch a; save; git tag -am t t; git worktree add -q ../linked
        seq 900 | sed 's,.*,create refs/heads/b& HEAD,' | git update-ref --stdin
        for n in $(seq 12); do git commit -q --allow-empty -m $(seq -s. 200); done
        for n in 1 2 3; do echo $n >a; git stash -q; done; git pack-refs --all
        git stash drop -q 'stash@{1}'; git branch -qD b7 b800; git branch -m b9 moved
        cd ../linked; git switch -q --detach; touch b; save; git update-ref refs/worktree/own HEAD";
    for format in FORMATS {
        let sandbox = Sandbox::in_format(format, script);
        for (tree, branch) in [("main", Some("refs/heads/trunk".into())), ("linked", None)] {
            let database = open(&sandbox, tree).unwrap();
            let git =
                |words: &str| sandbox.sh(tree.as_bytes(), &format!("git {words}")).to_string();
            assert_eq!(format!("{}\n", database.head().unwrap().unwrap()), git("rev-parse HEAD"));
            assert_eq!(database.branch().unwrap(), branch);
            let mut refs = database.refs().unwrap();
            refs.sort();
            let refs: String = refs.iter().map(|(name, id)| format!("{name} {id}\n")).collect();
            let peeled = "%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)";
            assert_eq!(refs, git(&format!("for-each-ref --format='%(refname) {peeled}'")));
            for name in ["HEAD", "refs/stash"] {
                let log = database.log(name).unwrap();
                let line = |it: &database::Move| {
                    format!("{} {name}@{{{}}} {}\n", it.new, it.time, it.message)
                };
                let listed = git(&format!("log -g --date=unix --format='%H %gD %gs' {name}"));
                assert_eq!(log.iter().map(line).collect::<String>(), listed, "{format:?} {tree}");
            }
            assert_eq!(database.log("refs/heads/b7").unwrap(), []);
        }
    }
}

#[test]
fn an_unknown_extension_gives_doubt() {
    for setting in ["future true", "refStorage future", "objectFormat future"] {
        let sandbox = Sandbox::new(&format!(
            "echo b >.gitignore; touch a b; save; rm a
            git config core.repositoryFormatVersion 1; git config extensions.{setting}"
        ));
        let (mut git, path) = (Git::default(), sandbox.path("main/a"));
        let error = git.standing(&path, b"/").unwrap_err().to_string();
        assert!(error.contains("future"), "{error}");
        assert_eq!(git.restorable(&[&path]), [Restorable::Unknown]);
        assert!(!git.is_ignored(&sandbox.path("main/b"), false));
    }
}

#[test]
fn damaged_reftables_are_an_error_and_not_an_answer() {
    for damage in [
        "rm *.ref",
        "rm tables.list",
        ": >tables.list",
        "echo ../HEAD >>tables.list",
        "mkfifo pipe; echo pipe >>tables.list",
        "truncate -s -1 *.ref",
        "truncate -s 1T *.ref",
    ] {
        let script = format!("touch a; save; git rm -q a; cd .git/reftable; {damage}");
        let sandbox = Sandbox::in_format(FORMATS[2], &script);
        let answers = Git::default().restorable(&[&sandbox.path("main/a")]);
        assert_eq!(answers, [Restorable::Unknown], "{damage}");
    }
}

/// Only a table's footer and logs have checksums, so a changed name or ID cannot be told.
#[test]
fn no_changed_byte_of_a_reftable_causes_a_panic() {
    let sandbox = Sandbox::in_format(FORMATS[3], "touch a; save; git pack-refs");
    let database = open(&sandbox, "main").unwrap();
    let name = sandbox.read("main/.git/reftable/tables.list");
    let path = on_disk(&sandbox.path(format!("main/.git/reftable/{name}")));
    let table = std::fs::read(&path).unwrap();
    for (at, flip) in (0..table.len()).flat_map(|at| [(at, 1), (at, 0x80), (at, 0xff)]) {
        let mut damaged = table.clone();
        damaged[at] ^= flip;
        std::fs::write(&path, damaged).unwrap();
        let is_refused = database.head().is_err() | database.log("HEAD").is_err();
        assert!(is_refused || (28..table.len() - 72).contains(&at), "{at}");
    }
}
