//! The real `git apply` is the judge.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Stdio};

use bstr::{BString, ByteSlice};
use fastrand::Rng;

use super::{Audience, Entry, FilePatch, Stat, lines};

pub type Tree = BTreeMap<BString, Entry>;

pub fn file(text: impl AsRef<[u8]>) -> Entry {
    Entry::File { mode: 0o644, bytes: text.as_ref().to_vec().into() }
}

pub fn plant(root: &Path, tree: &Tree) {
    for (path, entry) in tree {
        let path = root.join(path.to_path_lossy());
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match entry {
            Entry::Absent => {}
            Entry::Folder { .. } => fs::create_dir(&path).unwrap(),
            Entry::File { bytes, .. } => fs::write(&path, bytes).unwrap(),
            Entry::Link { target } => symlink(target.to_path_lossy(), &path).unwrap(),
        }
        if let Some(mode) = entry.mode() {
            fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        }
    }
}

pub fn survey(root: &Path) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
            let found = path.symlink_metadata().unwrap();
            let mode = found.permissions().mode() & 0o7777;
            let entry = match path.read_link() {
                Ok(to) => Entry::Link { target: to.as_os_str().as_bytes().to_vec().into() },
                _ if found.is_dir() => Entry::Folder { mode },
                _ => Entry::File { mode, bytes: fs::read(&path).unwrap().into() },
            };
            folders.extend(entry.is_folder().then(|| path.clone()));
            tree.insert(path.strip_prefix(root).unwrap().as_os_str().as_bytes().into(), entry);
        }
    }
    tree
}

const LINES: [&[u8]; 14] = [
    b"\n",
    b"a\n",
    b"b\n",
    b"}\n",
    b"dos\r\n",
    b"\r",
    b"-- x\n",
    b"++ y\n",
    b"@@ -1 +1 @@\n",
    b"\\ No newline at end of file\n",
    b"diff --git a/x b/x\n",
    b"caf\xe9\n",
    b" \t \n",
    b"open",
];

const NAMES: [&[u8]; 14] = [
    b"plain",
    b"a b",
    b" lead",
    b"trail ",
    b"q\"uote",
    b"back\\slash",
    b"tab\there",
    b"new\nline",
    b"\xff\xfe",
    "日本".as_bytes(),
    b"-dash",
    b"x b",
    b"cr\r",
    b"\x1b[2J",
];

fn entry(rng: &mut Rng, like: Option<&Entry>) -> Entry {
    let mode = if rng.u8(..4) == 0 { 0o755 } else { 0o644 };
    let mut text = like.and_then(Entry::bytes).map_or(Vec::new(), |it| lines::split(it));
    for _ in 0..if text.is_empty() { rng.usize(..40) } else { rng.usize(..4) } {
        let at = rng.usize(..=text.len());
        text.splice(at..text.len().min(at + rng.usize(..2)), rng.choice(LINES));
    }
    let bytes = match rng.u8(..10) {
        0 => return Entry::Link { target: rng.choice(NAMES).unwrap().into() },
        1 => Vec::new(),
        2 => (0..rng.usize(..300)).map(|_| rng.u8(..)).chain([0]).collect(),
        _ => text.concat(),
    };
    Entry::File { mode, bytes: bytes.into() }
}

/// Changes in a folder of their own, among them a file that becomes a folder and the reverse.
fn changes(rng: &mut Rng, folder: usize) -> Vec<FilePatch> {
    let mut names =
        NAMES.map(|name| BString::from([format!("{folder}/").as_bytes(), name].concat()));
    rng.shuffle(&mut names);
    let mut all = Vec::new();
    let mut add = |from: &BString, path: &BString, before: &Entry, after: &Entry| {
        let (from, path, before, after) =
            (from.clone(), path.clone(), before.clone(), after.clone());
        all.push(FilePatch { from, path, before, after });
    };
    for pair in names.chunks(2) {
        let old = entry(rng, None);
        let (new, name) = (entry(rng, Some(&old)), &pair[0]);
        let inner = &crate::paths::join(name, b"inner");
        match rng.u8(..8) {
            0 => add(name, name, &Entry::Absent, &new),
            1 => add(name, name, &old, &Entry::Absent),
            2 => add(name, &pair[1], &old, &old),
            3 => add(name, &pair[1], &old, &new),
            4 => {
                let (gone, made) = if rng.bool() { (name, inner) } else { (inner, name) };
                add(gone, gone, &old, &Entry::Absent);
                add(made, made, &Entry::Absent, &new);
            }
            _ => add(name, name, &old, &new),
        }
    }
    all.sort_by(|a, b| a.path.cmp(&b.path));
    all
}

fn text(files: &[FilePatch], audience: Audience) -> BString {
    let mut text = Vec::new();
    for file in files {
        file.write(audience, &mut |_, line| text.write_all(&[line, b"\n"].concat())).unwrap();
    }
    text.into()
}

fn git_apply(root: &Path, flags: &[&str], patch: &[u8]) {
    let mut git = Command::new("sh");
    git.args(["-c", "umask 022; exec git apply --whitespace=nowarn \"$@\"", "sh"]).args(flags);
    git.current_dir(root).env_clear().envs(std::env::var_os("PATH").map(|it| ("PATH", it)));
    let mut git = git.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(patch).unwrap();
    let done = git.wait_with_output().unwrap();
    assert!(done.status.success(), "git apply {flags:?}: {}", done.stderr.as_bstr());
}

#[test]
fn git_applies_every_patch_both_ways() {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let files: Vec<_> = (0..12).flat_map(|folder| changes(rng, folder)).collect();
        let side = |of: fn(FilePatch) -> (BString, Entry)| -> Tree {
            files.iter().cloned().map(of).filter(|it| !it.1.is_absent()).collect()
        };
        let (before, after) = (side(|it| (it.from, it.before)), side(|it| (it.path, it.after)));
        let (root, patch) = (tempfile::tempdir().unwrap(), text(&files, Audience::Git));
        plant(root.path(), &before);
        for (flags, wanted) in [(&[][..], &after), (&["-R"], &before)] {
            git_apply(root.path(), flags, &patch);
            let mut found = survey(root.path());
            found.retain(|_, entry| !entry.is_folder());
            for path in found.keys().chain(wanted.keys()) {
                assert_eq!(found.get(path), wanted.get(path), "seed {seed}, {flags:?}, {path:?}");
            }
        }
    }
}

#[test]
fn a_person_gets_no_digest_and_no_binary_data() {
    let change = |path: &str, before, after| FilePatch {
        from: path.into(),
        path: path.into(),
        before,
        after,
    };
    let files = [change("a", file("1\n2\n"), file("1\n3")), change("b", Entry::Absent, file("\0"))];
    let wanted = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n 1\n-2\n+3\n\
        \\ No newline at end of file\n\
        diff --git a/b b/b\nnew file mode 100644\nBinary files /dev/null and b/b differ\n";
    assert_eq!(text(&files, Audience::Person), wanted);
    let stats = [Stat::Lines { added: 1, removed: 1 }, Stat::Binary { size_before: 0, size: 1 }];
    assert_eq!(files.map(|it| it.stat()), stats);
}

#[test]
fn edits_are_right_across_windows() {
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let before: Vec<_> = (0..rng.usize(..60)).map(|_| rng.choice(LINES).unwrap()).collect();
        let mut after = before.clone();
        for _ in 0..rng.usize(..6) {
            let at = rng.usize(..=after.len());
            let put: Vec<_> = (0..rng.usize(..12)).map(|_| rng.choice(LINES).unwrap()).collect();
            after.splice(at..after.len().min(at + rng.usize(..12)), put);
        }
        let edits = lines::in_windows(&before, &after, rng.usize(1..70));
        assert!(edits.windows(2).all(|it| it[0].before.end < it[1].before.start), "seed {seed}");
        let mut rebuilt = before.clone();
        for edit in edits.into_iter().rev() {
            rebuilt.splice(edit.before, after[edit.after].iter().copied());
        }
        assert_eq!(rebuilt, after, "seed {seed}");
    }
}

#[test]
fn small_edits_of_a_long_file_stay_small() {
    let text: Vec<_> = (0..1000).map(|it| format!("{it}\n")).collect();
    let before: Vec<_> = text.iter().map(String::as_bytes).collect();
    let after = [&[&b"new\n"[..]; 7], &before[..500], &before[503..999]].concat();
    let sizes = |it: &lines::Edit| (it.before.len(), it.after.len());
    let edits = lines::in_windows(&before, &after, 64);
    assert_eq!(edits.iter().map(sizes).collect::<Vec<_>>(), [(0, 7), (3, 0), (1, 0)]);
}
