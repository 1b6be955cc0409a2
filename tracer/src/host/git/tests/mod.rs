//! Repositories are built by the real git, and every restore command is run by the real shell.
#![cfg(target_os = "linux")]

use std::process::Command;

use super::database::Database;
use super::names::on_disk;
use super::*;

mod formats;

/// A hash, and a way to keep refs.
type Format = (&'static str, &'static str);

const FORMATS: [Format; 4] =
    [("sha1", "files"), ("sha256", "files"), ("sha1", "reftable"), ("sha256", "reftable")];

struct Sandbox {
    _folder: tempfile::TempDir,
    root: BString,
}

impl Sandbox {
    /// Runs `script` in a new repository, `main`, in which `save` commits everything.
    fn new(script: &str) -> Self {
        Self::in_format(FORMATS[0], script)
    }

    fn in_format((hash, refs): Format, script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().into_os_string().into_encoded_bytes();
        let sandbox = Self { _folder: folder, root: root.into() };
        let save = "save() { git add -A; git commit -qm saved; }";
        let format = format!("export GIT_DEFAULT_HASH={hash} GIT_DEFAULT_REF_FORMAT={refs}");
        let check = format!("test $(git rev-parse --show-ref-format) = {refs}");
        let check = if refs == "files" { ":" } else { &check };
        let script =
            format!("{check} || {{ echo reftables take git 2.45 >&2; exit 1; }}; {script}");
        sandbox.sh(b"", &format!("{format}; {save}; git init -qb trunk main; cd main; {script}"));
        sandbox
    }

    fn path(&self, name: impl AsRef<[u8]>) -> BString {
        paths::join(&self.root, name.as_ref())
    }

    fn sh(&self, folder: &[u8], script: &str) -> BString {
        let identity =
            ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        let output = Command::new("sh")
            .args(["-ec", script])
            .current_dir(on_disk(&self.path(folder)))
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(identity.map(|name| (name, "test")))
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}\n{}", output.stderr.as_bstr());
        output.stdout.into()
    }

    fn standing(&self, name: impl AsRef<[u8]>) -> Standing {
        Git::default().standing(&self.path(name), &self.path("main")).unwrap()
    }

    /// Restores `name` from the folder `caller`, and returns its standing before.
    fn restore(&self, name: impl AsRef<[u8]>, caller: &str) -> Standing {
        let path = self.path(name);
        assert!(!on_disk(&path).exists(), "{path} is there already");
        assert_eq!(Git::default().restorable(&[&path]), [Restorable::Yes], "{path}");
        let standing = Git::default().standing(&path, &self.path(caller)).unwrap();
        self.sh(caller.as_bytes(), standing.restore.as_ref().unwrap());
        standing
    }

    fn read(&self, name: impl AsRef<[u8]>) -> String {
        std::fs::read_to_string(on_disk(&self.path(name))).unwrap().trim_end().to_owned()
    }

    /// Checks the state of the deleted `name`, and what its command brings back.
    #[track_caller]
    fn brings_back(&self, name: &str, state: State, content: &str) -> Standing {
        let standing = self.restore(name, "main");
        assert_eq!((standing.state, &*self.read(name)), (state, content), "{name}");
        standing
    }
}

#[test]
fn what_git_does_not_hold_has_no_command() {
    for format in FORMATS {
        let sandbox = Sandbox::in_format(
            format,
            "echo '*.o' >.gitignore; save; touch new a.o promised ../outside; git add -N promised",
        );
        let states = [
            ("main/new", State::Untracked),
            ("main/promised", State::Untracked),
            ("main/a.o", State::Ignored),
            ("main/gone.o", State::Ignored),
            ("main/gone/too", State::None),
            ("main/.git/config", State::None),
            ("outside", State::None),
        ];
        for (name, state) in states {
            let standing = sandbox.standing(name);
            assert_eq!(
                (standing.state, standing.restore, standing.gave_up),
                (state, None, false),
                "{name}"
            );
            assert_eq!(
                Git::default().restorable(&[&sandbox.path(name)]),
                [Restorable::No],
                "{name}"
            );
        }
    }
}

#[test]
fn the_index_comes_before_head() {
    for format in FORMATS {
        let sandbox = Sandbox::in_format(
            format,
            "echo 1 | tee a b c skipped; save; echo 2 | tee b d; git add b d; git rm -q c; git update-index --skip-worktree skipped; rm a b d skipped",
        );
        let standing = sandbox.brings_back("main/a", State::Committed, "1");
        assert_eq!(standing.restore.unwrap(), "git restore --source=HEAD -- a");
        sandbox.brings_back("main/b", State::Staged, "2");
        sandbox.brings_back("main/c", State::Committed, "1");
        sandbox.brings_back("main/d", State::Staged, "2");
        sandbox.brings_back("main/skipped", State::Committed, "1");
    }
}

#[test]
fn an_unborn_head_has_only_its_index() {
    for format in FORMATS {
        let sandbox = Sandbox::in_format(format, "echo 1 | tee a b; git add a; rm a");
        sandbox.brings_back("main/a", State::Staged, "1");
        assert_eq!(sandbox.standing("main/b").state, State::Untracked);
        assert_eq!(sandbox.standing("main/c").state, State::None);
        assert_eq!(Sandbox::in_format(format, "true").standing("main").state, State::Untracked);
    }
}

#[test]
fn a_conflicted_file_comes_back_as_ours() {
    let sandbox = Sandbox::new(
        "echo 0 >a; save; git switch -qc side; echo theirs >a; save; git switch -q trunk; echo ours >a; save; git merge side || rm a",
    );
    sandbox.brings_back("main/a", State::Staged, "ours");
}

#[test]
fn stashes_hold_staged_and_untracked_files() {
    for format in FORMATS {
        let sandbox = Sandbox::in_format(
            format,
            "touch base; save; echo 1 >added; git add added; echo 2 >loose; git stash -qu; echo 3 >later; git stash -qu",
        );
        for (name, content, revision) in [
            ("added", "1", "stash@{1}"),
            ("loose", "2", "stash@{1}^3"),
            ("later", "3", "stash@{0}^3"),
        ] {
            let standing = sandbox.brings_back(&format!("main/{name}"), State::History, content);
            assert_eq!(standing.source, Some(Source::Stash(revision.into())));
        }
    }
}

#[test]
fn history_gives_the_last_version_on_any_line() {
    for format in FORMATS {
        let sandbox = Sandbox::in_format(
            format,
            "touch base; echo 1 >a; save; git tag -am old old; echo 2 >a; save; rm a; save
         git switch -qc side; echo 3 >b; save; git switch -q trunk; git gc -q
         echo 4 >c; save; git reset -q --hard HEAD^",
        );
        for (name, content) in [("main/a", "2"), ("main/b", "3"), ("main/c", "4")] {
            sandbox.brings_back(name, State::History, content);
        }
    }
}

#[test]
fn a_search_that_gives_up_says_so() {
    let sandbox = Sandbox::new(
        "touch a; save; rm a; for n in 1 2 3; do touch $n; save; done; git clone -q --depth 1 file://$PWD ../shallow",
    );
    let path = sandbox.path("main/a");
    let mut git = Git { most_commits: 3, ..Git::default() };
    let standing = git.standing(&path, b"/").unwrap();
    assert_eq!((standing.state, standing.gave_up), (State::None, true));
    assert_eq!(
        git.restorable(&[&path, &sandbox.path("main/1")]),
        [Restorable::Unknown, Restorable::Yes]
    );
    git.most_commits = 4;
    assert_eq!(git.standing(&path, b"/").unwrap().state, State::History);
    assert_eq!(sandbox.standing("shallow/a").state, State::None);
}

#[test]
fn folders_come_back_whole_from_any_folder() {
    let sandbox = Sandbox::new(
        "mkdir -p d/e old here; echo 1 | tee d/a d/e/b d.txt old/c; save; rm -r old; save; echo 2 >d.txt; git add d.txt",
    );
    for caller in ["main", "main/here", "main/.git", ""] {
        sandbox.sh(b"main", "rm -r d");
        assert_eq!(sandbox.restore("main/d", caller).state, State::Committed);
        assert_eq!(sandbox.read("main/d/e/b"), "1");
    }
    sandbox.sh(b"main", "echo 3 >d/e/b; git add d; rm -r d/e");
    assert_eq!(sandbox.restore("main/d/e", "main/d").restore.unwrap(), "git restore -- e");
    assert_eq!(sandbox.read("main/d/e/b"), "3");
    assert_eq!(sandbox.restore("main/old", "main").state, State::History);
    assert_eq!(sandbox.read("main/old/c"), "1");
}

#[test]
fn a_hostile_name_restores_that_file_alone() {
    let names: [&[u8]; 17] = [
        b"*",
        b"[b]ystander",
        b":!x",
        b":(glob)*",
        b"-f",
        b"it's",
        b"a b",
        b"$(touch ran)",
        b"`touch ran`",
        b"~",
        b"back\\slash",
        b"new\nline",
        b"-last\n",
        b"\x1b[2J%s",
        b"\xff\xfe",
        "é\u{202e}".as_bytes(),
        b"--source=x;",
    ];
    let sandbox = Sandbox::new("true");
    let root = b"it's\n";
    sandbox.sh(b"", "mv main \"it's\n\"");
    let inside = |name: &[u8]| paths::join(root, name);
    for name in names {
        std::fs::write(on_disk(&sandbox.path(inside(name))), "kept").unwrap();
    }
    sandbox.sh(root, "touch bystander; git add -A; git commit -qm saved; echo edited >bystander");
    for (name, caller) in names.iter().flat_map(|name| [(name, "it's\n"), (name, "")]) {
        std::fs::remove_file(on_disk(&sandbox.path(inside(name)))).unwrap();
        let command = sandbox.restore(inside(name), caller).restore.unwrap();
        assert!(command.chars().all(|c| c == ' ' || c.is_ascii_graphic()), "{command:?}");
        assert_eq!(
            sandbox.sh(root, "git status --short; ls .."),
            " M bystander\nit's\n\n",
            "{command}"
        );
    }
}

#[test]
fn the_innermost_work_tree_answers() {
    for format in FORMATS {
        let sandbox = Sandbox::in_format(
            format,
            "git init -q ../library; (cd ../library; echo 1 >a; save); echo 0 >a
         git -c protocol.file.allow=always submodule -q add ../library module; save
         git worktree add -q ../linked; echo 2 >../linked/a; git -C ../linked add a
         git init -q nested; (cd nested; echo 3 >a; save); rm module/a nested/a ../linked/a",
        );
        sandbox.brings_back("main/module/a", State::Committed, "1");
        sandbox.brings_back("linked/a", State::Staged, "2");
        sandbox.brings_back("main/nested/a", State::Committed, "3");
        sandbox.sh(b"main", "rm -rf module nested");
        assert_eq!(sandbox.standing("main/module/never").state, State::None);
        assert_eq!(sandbox.standing("main/nested/a").state, State::None);
        assert_eq!(
            sandbox.brings_back("main/module/a", State::Committed, "1").source,
            Some(Source::Submodule)
        );
    }
}

#[test]
fn ignoring_agrees_with_git() {
    for format in FORMATS {
        let sandbox = Sandbox::in_format(format,
        "printf 'build/\\n!build/keep/\\n*.log\\n!main.log\\n/top\\n' >.gitignore; echo private >.git/info/exclude
         mkdir -p build/keep src/build; echo '*.gen' >src/.gitignore
         touch build/a build/keep/b build/forced a.log main.log top private a.gen src/top src/a.gen src/build/c
         git add -f build/forced",
    );
        let ignored = sandbox.sh(b"main", "git ls-files --others --ignored --exclude-standard");
        assert_eq!(ignored.lines().count(), 7);
        let mut git = Git::default();
        for name in sandbox.sh(b"main", "git ls-files --others --cached").lines() {
            let expected = ignored.lines().any(|line| line == name);
            assert_eq!(
                git.is_ignored(&paths::join(&sandbox.path("main"), name), false),
                expected,
                "{}",
                name.as_bstr()
            );
        }
        assert!(git.is_ignored(&sandbox.path("main/gone/build"), true));
        assert!(!git.is_ignored(&sandbox.path("main/gone/build"), false));
    }
}

#[test]
fn thousands_of_paths_are_answered_together() {
    let sandbox =
        Sandbox::new("echo vendor >.gitignore; mkdir src; touch src/7 src/8; save; rm src/7; save");
    let names =
        (0..10_000).flat_map(|n| [format!("main/src/{n}"), format!("main/vendor/{}/{n}", n % 100)]);
    let paths: Vec<_> = names.map(|name| sandbox.path(name)).collect();
    let paths: Vec<_> = paths.iter().map(|path| path.as_bytes()).collect();
    let mut git = Git::default();
    let answers = git.restorable(&paths).into_iter().enumerate();
    let held: Vec<_> = answers.filter(|(_, answer)| *answer != Restorable::No).collect();
    assert_eq!(held, [(14, Restorable::Yes), (16, Restorable::Yes)]);
    assert_eq!(paths.iter().filter(|path| git.is_ignored(path, false)).count(), 10_000);
}

#[test]
fn nothing_that_the_repository_names_is_run() {
    let sandbox = Sandbox::new(
        "echo '* filter=f diff=f' >.gitattributes; touch a; save; echo 1 >a
         for key in core.fsmonitor core.pager filter.f.clean filter.f.smudge diff.f.textconv; do
           git config $key \"touch $PWD/../ran; false\"
         done",
    );
    assert_eq!(sandbox.standing("main/a").state, State::Committed);
    assert_eq!(sandbox.standing("main/b").state, State::None);
    assert_eq!(sandbox.sh(b"", "ls"), "main\n");
    assert_eq!(sandbox.sh(b"", "git -C main status >/dev/null; ls"), "main\nran\n");
}

#[test]
fn a_damaged_repository_is_an_error_and_not_an_answer() {
    for damage in [
        ": >.git/index",
        "seq 99 >.git/index",
        "rm .git/index; mkfifo .git/index",
        "rm -r .git/objects/??",
        "rm -r .git; echo gitdir: gone >.git",
    ] {
        let sandbox = Sandbox::new(&format!("touch a; save; {damage}"));
        let (mut git, path) = (Git::default(), sandbox.path("main/b"));
        let error = git.standing(&path, b"/").unwrap_err().to_string();
        assert!(error.starts_with("cannot read the git repository in"), "{damage}: {error}");
        assert_eq!(git.restorable(&[&path]), [Restorable::Unknown], "{damage}");
    }
}

#[test]
fn a_pipe_in_place_of_ignore_rules_is_not_read() {
    let sandbox = Sandbox::new("mkdir d; mkfifo d/.gitignore; touch d/a");
    assert_eq!(sandbox.standing("main/d/a").state, State::Untracked);
    assert_eq!(sandbox.standing("main/d").state, State::Untracked);
}

/// Only root can give a repository away. For others, gix is told that it is not theirs.
#[test]
fn a_repository_of_another_user_is_read() {
    let sandbox = Sandbox::new("echo b >.gitignore; touch a b; save; rm a");
    if rustix::process::geteuid().is_root() {
        sandbox.sh(b"", "chown -R 65534 main; ! git -C main status");
        assert_eq!(sandbox.standing("main/a").state, State::Committed);
        assert_eq!(sandbox.standing("main/b").state, State::Ignored);
    }
    let options = gix::open::Options::default().with(gix::sec::Trust::Reduced);
    let git = gix::open_opts(on_disk(&sandbox.path("main")), options).unwrap();
    let database = Database::new(git).unwrap();
    let mut search = history::Search::new(&database, [&b"a"[..]]);
    search.in_head().unwrap();
    assert_eq!(search.found[&b"a"[..]].0, Source::Head);
}
