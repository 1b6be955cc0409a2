use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use bstr::{BString, ByteSlice};
use fastrand::Rng;

use super::{History, Plan, Reason, apply, sweep};
use crate::contents::merge::Step;
use crate::contents::patch::Entry;
use crate::contents::patch::tests::{Tree, file, plant, survey};
use crate::paths::{join, split};

const FOLDER: Entry = Entry::Folder { mode: 0o755 };

fn tree(entries: &[(&str, Entry)]) -> Tree {
    entries.iter().map(|(path, entry)| (BString::from(*path), entry.clone())).collect()
}

/// A project that a scope took from `before` to `after`, and that holds `now`.
struct Project {
    top: tempfile::TempDir,
    root: BString,
    histories: BTreeMap<BString, History>,
}

impl Project {
    fn new(before: &Tree, after: &Tree, now: &Tree) -> Project {
        let top = tempfile::tempdir().unwrap();
        let root = top.path().canonicalize().unwrap().join("project");
        fs::create_dir(&root).unwrap();
        plant(&root, now);
        let (root, mut histories) = (BString::from(root.as_os_str().as_bytes()), BTreeMap::new());
        for path in before.keys().chain(after.keys()).filter(|it| before.get(*it) != after.get(*it))
        {
            let [before, after] =
                [before, after].map(|it| it.get(path).cloned().unwrap_or(Entry::Absent));
            let (is_new, steps) = (before.is_absent(), Ok(vec![Step { before, after }]));
            histories.insert(
                join(&root, path),
                History { root: root.clone(), steps, is_new, moved_to: None },
            );
        }
        Project { top, root, histories }
    }

    fn path(&self, path: &str) -> BString {
        join(&self.root, path.as_bytes())
    }

    fn tree(&self) -> Tree {
        survey(&self.root.to_path_lossy())
    }

    fn undo(&self) -> Tree {
        let plan = Plan::new(&self.histories);
        assert_eq!(plan.conflicts, BTreeMap::new());
        sweep(self.histories.keys());
        apply(&plan).unwrap();
        self.tree()
    }

    fn conflicts(&self) -> Vec<Reason> {
        Plan::new(&self.histories).conflicts.into_values().collect()
    }
}

fn random_tree(rng: &mut Rng) -> Tree {
    let mut tree = Tree::new();
    for path in ["a", "a/a", "a/a/a", "a/a/b", "a/b", "a.b", "b", "b/a", "b/b", "c"] {
        let has_folder = split(path.as_bytes())
            .is_none_or(|(folder, _)| tree.get(folder.as_bstr()).is_some_and(Entry::is_folder));
        let entry = match rng.u8(..8) {
            _ if !has_folder => continue,
            0 => continue,
            1 => Entry::Link { target: rng.choice(["b", "..", "gone"]).unwrap().into() },
            2..5 => Entry::Folder { mode: rng.choice([0o755, 0o700, 0o775]).unwrap() },
            _ => Entry::File {
                mode: rng.choice([0o644, 0o400, 0o751]).unwrap(),
                bytes: vec![rng.u8(..3)].into(),
            },
        };
        tree.insert(path.into(), entry);
    }
    tree
}

#[test]
fn any_tree_is_brought_back_from_any_other() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let (before, after) = (random_tree(rng), random_tree(rng));
        let project = Project::new(&before, &after, &after);
        assert_eq!(project.undo(), before, "seed {seed}");
        assert_eq!(Plan::new(&project.histories).restores, BTreeMap::new(), "seed {seed}");
        assert_eq!(fs::read_dir(&project.top).unwrap().count(), 1, "seed {seed}");
    }
}

#[test]
fn a_file_that_is_saved_after_the_plan_was_made_is_left_alone() {
    for (before, after) in
        [(file("old"), file("new")), (Entry::Absent, file("new")), (file("old"), Entry::Absent)]
    {
        let after = tree(&[("f", after)]);
        let project = Project::new(&tree(&[("f", before)]), &after, &after);
        let plan = Plan::new(&project.histories);
        plant(&project.root.to_path_lossy(), &tree(&[("f", file("own"))]));
        assert_eq!(apply(&plan), Err((project.path("f"), Reason::ChangedMeanwhile)));
        assert_eq!(project.tree(), tree(&[("f", file("own"))]));
    }
}

#[test]
fn no_link_is_followed_before_or_after_the_plan() {
    let folder = tree(&[("d", FOLDER)]);
    let project = Project::new(&tree(&[("d", FOLDER), ("d/f", file("a"))]), &folder, &folder);
    let plan = Plan::new(&project.histories);
    fs::remove_dir(project.path("d").to_path_lossy()).unwrap();
    std::os::unix::fs::symlink("..", project.path("d").to_path_lossy()).unwrap();
    assert_eq!(apply(&plan).unwrap_err().1, Reason::NoFolder(project.path("d")));
    assert_eq!(project.conflicts(), [Reason::NoFolder(project.path("d"))]);
    assert_eq!(fs::read_dir(&project.top).unwrap().count(), 1);
}

#[test]
fn a_folder_that_holds_the_files_of_others_stays() {
    let after = tree(&[("d", FOLDER), ("d/f", file("a"))]);
    let now = tree(&[("d", FOLDER), ("d/f", file("a")), ("d/own", file("b"))]);
    let rest = tree(&[("d", FOLDER), ("d/own", file("b"))]);
    assert_eq!(Project::new(&Tree::new(), &after, &now).undo(), rest);
    assert_eq!(
        Project::new(&tree(&[("d", file("c"))]), &after, &now).conflicts(),
        [Reason::NotEmpty]
    );
}

#[test]
fn edits_under_the_new_name_move_back_wherever_a_run_stopped() {
    let (before, after) =
        (tree(&[("old", file("1\n2\n3\n"))]), tree(&[("new", file("X\n2\n3\n"))]));
    let (edited, back) = (("new", file("X\n2\nP\n")), ("old", file("1\n2\nP\n")));
    let draft = (".turntrace-undo.tmp", file("1"));
    let stops = [vec![edited.clone(), draft], vec![edited, back.clone()], vec![back.clone()]];
    for now in stops {
        let mut project = Project::new(&before, &after, &tree(&now));
        let (old, new) = (project.path("old"), project.path("new"));
        project.histories.get_mut(&old).unwrap().moved_to = Some(new);
        assert_eq!(project.undo(), tree(std::slice::from_ref(&back)));
    }
}

#[test]
fn a_project_that_was_moved_away_is_not_made_again() {
    let project = Project::new(&tree(&[("f", file("a"))]), &Tree::new(), &Tree::new());
    fs::remove_dir(project.root.to_path_lossy()).unwrap();
    assert_eq!(project.conflicts(), [Reason::ProjectGone]);
}
