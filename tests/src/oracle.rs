//! Holds a receipt against the disk: the tree before, plus the receipt's changes, must be the tree after.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::time::{ClockId, clock_gettime};
use serde_json::Value;

use crate::receipt::{exact_path, lasting, text};
use crate::{Project, Receipt, call, wait_until};

#[derive(Debug, PartialEq, Eq)]
struct Entry {
    /// The type, and a hash of the bytes or of a link's target.
    content: (fs::FileType, u64),
    access: (u32, u32, u32),
    inode: u64,
    ctime: (i64, i64),
}

/// Everything below a folder at one moment.
pub struct Snapshot {
    root: PathBuf,
    entries: BTreeMap<PathBuf, Entry>,
}

impl Snapshot {
    pub fn take(root: &Path) -> Self {
        let mut entries = BTreeMap::new();
        let mut folders = vec![root.to_owned()];
        while let Some(folder) = folders.pop() {
            for child in fs::read_dir(folder).unwrap() {
                let path = child.unwrap().path();
                let status = path.symlink_metadata().unwrap();
                let mut hasher = DefaultHasher::new();
                if status.is_dir() {
                    folders.push(path.clone());
                } else if status.is_file() {
                    hasher.write(&fs::read(&path).unwrap());
                } else if status.is_symlink() {
                    hasher.write(path.read_link().unwrap().as_os_str().as_encoded_bytes());
                }
                let entry = Entry {
                    content: (status.file_type(), hasher.finish()),
                    access: (status.mode(), status.uid(), status.gid()),
                    inode: status.ino(),
                    ctime: (status.ctime(), status.ctime_nsec()),
                };
                entries.insert(path, entry);
            }
        }
        // File times are coarse, and a later snapshot must differ after a rewrite of equal bytes.
        let newest = entries.values().map(|entry| entry.ctime).max().unwrap_or_default();
        wait_until("the clock of file times moves on", || {
            let now = clock_gettime(ClockId::RealtimeCoarse);
            (now.tv_sec, now.tv_nsec) > newest
        });
        Self { root: root.to_owned(), entries }
    }

    /// Whether `path` is within the snapshot's folder, and was not there.
    pub fn lacks(&self, path: &Path) -> bool {
        path.starts_with(&self.root) && !self.entries.contains_key(path)
    }

    /// Whether `path` and all below it have the same content, mode and owner in both.
    pub fn is_alike(&self, other: &Snapshot, path: &Path) -> bool {
        let [ours, theirs] = [self, other].map(|snapshot| {
            let below = snapshot.entries.iter().filter(|(name, _)| name.starts_with(path));
            below.map(|(name, entry)| (name, entry.content, entry.access))
        });
        ours.eq(theirs)
    }

    /// How the changes of a receipt, turn or call fail to lead from this snapshot to `after`.
    pub fn disagreements(&self, after: &Snapshot, scope: &Value) -> Vec<String> {
        let (before, after) = (&self.entries, &after.entries);
        let changes: Vec<_> = lasting(scope, &self.root).collect();
        let origins = self.origins(&changes);
        let present = changes.iter().filter(|change| change["effect"] != "deleted");
        let present: Vec<_> = present.map(|change| (exact_path(change, "path"), *change)).collect();

        let mut faults = Vec::new();
        let mut fault = |what: &str, path: &Path| faults.push(format!("{what}: {path:?}"));
        let expected: BTreeSet<_> =
            origins.keys().chain(present.iter().map(|(path, _)| path)).collect();
        after
            .keys()
            .filter(|path| !expected.contains(path))
            .for_each(|path| fault("is on disk, but not by the receipt", path));
        expected
            .iter()
            .filter(|path| !after.contains_key(**path))
            .for_each(|path| fault("is gone, but not by the receipt", path));

        // By inode, because a change made through one hard link shows through all of them.
        let on_disk =
            present.iter().filter_map(|(path, change)| Some((after.get(path)?.inode, *change)));
        let touched: BTreeSet<_> = on_disk.clone().map(|(inode, _)| inode).collect();
        let written: BTreeSet<_> =
            on_disk.filter(|(_, change)| wrote(change)).map(|(inode, _)| inode).collect();
        for (path, origin) in &origins {
            let (old, Some(new)) = (&before[*origin], after.get(path)) else { continue };
            if old.content != new.content && !written.contains(&new.inode) {
                fault("has other content, but not by the receipt", path);
            } else if old.access != new.access && !touched.contains(&new.inode) {
                fault("has another mode or owner, but not by the receipt", path);
            }
        }

        for change in changes {
            let (effect, path) = (text(&change["effect"]), exact_path(change, "path"));
            let wrong = match effect {
                "created" => origins.contains_key(&path),
                "deleted" => !before.contains_key(&path),
                "renamed" => !before.contains_key(&exact_path(change, "from")),
                _ => match before.get(origins.get(&path).map_or(&path, |origin| *origin)) {
                    Some(old) => Some(old) == after.get(&path),
                    None => effect != "written",
                },
            };
            if wrong {
                fault(&format!("was not {effect}"), &path);
            }
        }
        faults
    }

    /// For each name that the changes say survives, the name that it had at the start.
    fn origins(&self, changes: &[&Value]) -> BTreeMap<PathBuf, &PathBuf> {
        let with = |effect| changes.iter().filter(move |change| change["effect"] == effect);
        let deleted: BTreeSet<_> =
            with("deleted").map(|change| exact_path(change, "path")).collect();
        let moves: BTreeMap<_, _> = with("renamed")
            .map(|change| (exact_path(change, "from"), exact_path(change, "path")))
            .collect();

        let mut survivors: Vec<_> =
            self.entries.keys().filter(|path| !deleted.contains(*path)).collect();
        // What was renamed comes last, so that it wins the name of a file that it replaced.
        survivors.sort_by_key(|path| moves.contains_key(*path));
        let new_name = |old: &Path| {
            let moved = old
                .ancestors()
                .find_map(|above| Some((moves.get(above)?, old.strip_prefix(above).ok()?)));
            moved.map_or(old.to_owned(), |(to, rest)| to.iter().chain(rest).collect())
        };
        survivors.into_iter().map(|old| (new_name(old), old)).collect()
    }
}

fn wrote(change: &Value) -> bool {
    matches!(text(&change["effect"]), "created" | "modified" | "written")
        || change["modified"] == true
}

impl Project {
    /// Records `script` as the call `c1`, and holds both that call and the whole receipt against the disk.
    #[track_caller]
    pub fn agrees_with_disk(&self, script: &str) -> Receipt {
        let before = Snapshot::take(&self.root);
        let receipt = self.record(&call("c1", &format!("set -e\n{script}")));
        let after = Snapshot::take(&self.root);
        assert!(before.entries != after.entries, "the script changed nothing");
        assert_eq!(receipt["complete"], true, "{} events were lost", receipt["lost_events"]);
        for scope in [&receipt, receipt.call("c1")] {
            let faults = before.disagreements(&after, scope);
            assert!(
                faults.is_empty(),
                "{} faults:\n{}",
                faults.len(),
                faults[..faults.len().min(20)].join("\n")
            );
        }
        receipt
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The faults of `changes` (`effect path [from]`) as an account of `script`.
    fn faults(script: &str, changes: &[&str]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let sh = |script| {
            crate::finish(std::process::Command::new("sh").args(["-ec", script]).current_dir(root))
                .succeeds()
        };
        sh("mkdir d; echo a > a; echo b > b; echo f > d/f");
        let before = Snapshot::take(root);
        sh(script);
        let change = |line: &&str| {
            let words: Vec<_> = line.split(' ').collect();
            json!({ "effect": words[0], "path": root.join(words[1]), "from": words.get(2).map(|from| root.join(from)) })
        };
        let scope = json!({ "changes": changes.iter().map(change).collect::<Vec<_>>() });
        let faults = before.disagreements(&Snapshot::take(root), &scope);
        faults
            .iter()
            .map(|fault| fault.replace(&format!("{}/", root.display()), "").replace('"', ""))
            .collect()
    }

    #[test]
    fn a_true_account_has_no_faults() {
        let script = "mv a b; mv d e; echo g >> e/f; echo new > a";
        assert_eq!(
            faults(script, &["renamed b a", "renamed e d", "modified e/f", "created a"]),
            [""; 0]
        );
    }

    #[test]
    fn an_omission_is_a_fault() {
        assert_eq!(faults("touch c", &[]), ["is on disk, but not by the receipt: c"]);
        assert_eq!(faults("rm a", &[]), ["is gone, but not by the receipt: a"]);
        assert_eq!(
            faults("echo >> a", &["metadata a"]),
            ["has other content, but not by the receipt: a"]
        );
        assert_eq!(
            faults("chmod 700 a", &[]),
            ["has another mode or owner, but not by the receipt: a"]
        );
    }

    #[test]
    fn an_invention_is_a_fault() {
        assert_eq!(faults("echo >> a", &["created a"]), ["was not created: a"]);
        assert_eq!(faults(":", &["modified a"]), ["was not modified: a"]);
        assert_eq!(faults(":", &["deleted c"]), ["was not deleted: c"]);
        assert_eq!(faults("touch c", &["modified c"]), ["was not modified: c"]);
        assert_eq!(faults("touch c", &["renamed c z"]), ["was not renamed: c"]);
    }
}
