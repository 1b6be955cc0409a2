//! What the tests of `diff` and `undo` share.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use turntrace_tests::{Project, Running, call_in, items, text};

/// Each path's type and mode, with its bytes or its target.
pub type Tree = BTreeMap<PathBuf, (u32, String)>;

/// All below `root` but `.git`.
pub fn tree(root: &Path) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
        for path in paths.filter(|it| !it.ends_with(".git")) {
            let found = path.symlink_metadata().unwrap();
            let holds = match path.read_link() {
                Ok(target) => format!("{target:?}"),
                _ if found.is_file() => fs::read(&path).unwrap().escape_ascii().to_string(),
                _ => String::new(),
            };
            tree.insert(path.strip_prefix(root).unwrap().into(), (found.mode(), holds));
            folders.extend(found.is_dir().then_some(path));
        }
    }
    tree
}

/// A script of calls, with edits by a person in between.
#[derive(Default)]
pub struct Story {
    agent: String,
    person: String,
}

impl Story {
    /// A call between marks, as hooks give it. Its turn has its ID.
    pub fn call(mut self, id: &str, command: &str) -> Story {
        let (scope, call) = (format!("--turn {id} --call {id}"), call_in(id, id, command));
        self.agent += &format!("turntrace mark begin {scope}\n{call}turntrace mark end {scope}\n");
        self
    }

    /// Shell that is not recorded, and that the agent waits for.
    pub fn person(mut self, command: &str) -> Story {
        self.agent += "echo > ../ask; read _ < ../done\n";
        self.person += &format!("read _ < ../ask\n{command}\necho > ../done\n");
        self
    }

    #[track_caller]
    pub fn record(self, project: &Project) {
        project.sh("rm -f ../ask ../done; mkfifo ../ask ../done");
        let person = Running::start(project.command("sh").args(["-c", &self.person]), "");
        project.start("--contents", &self.agent).finish().succeeds();
        person.finish().succeeds();
    }
}

/// Records one call.
#[track_caller]
pub fn record(project: &Project, command: &str) {
    Story::default().call("c1", &format!("set -e; {command}")).record(project);
}

/// Each path that `undo --yes` refuses, with the reason. Nothing may have changed.
#[track_caller]
pub fn conflicts(project: &Project, words: &str) -> Vec<String> {
    let before = tree(&project.root);
    let answer = project.turntrace(&format!("undo --yes --json {words}")).exits(1).json();
    assert_eq!((tree(&project.root), answer["recording"].is_null()), (before, true));
    let name = |path: Option<&str>| path.map_or("", |it| it.rsplit('/').next().unwrap()).to_owned();
    let conflicts = items(&answer["conflicts"]).iter();
    conflicts.map(|it| format!("{} {}", name(it["path"].as_str()), text(&it["reason"]))).collect()
}
