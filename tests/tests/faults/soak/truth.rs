//! What the calls of `edit` really did to files and to a server, and holding a recording against that.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::sync::{Arc, Mutex};

use serde_json::Value;
use turntrace_tests::{Project, call_in, items, network, text};

const PORT: u16 = 8080;

/// A file's lines, each followed by a comma, or `None` if there is no file.
type Version = Option<String>;

/// A server in a network of the test's own. It counts the connections by the host that each names.
pub struct Server(Arc<Mutex<BTreeMap<String, u64>>>);

impl Server {
    pub fn start(project: &Project) -> Server {
        project.isolate_network();
        let counts = Arc::<Mutex<BTreeMap<_, _>>>::default();
        let shared = counts.clone();
        network::serve(&format!("127.0.0.1:{PORT}"), move |stream| {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            for line in lines.take_while(|line| !line.is_empty()) {
                if let Some(host) = line.strip_prefix("Host: ") {
                    *shared.lock().unwrap().entry(host.into()).or_default() += 1;
                }
            }
            Ok(())
        });
        Server(counts)
    }

    /// Fails on a connection that the call did not make. Gives how many it made, and how many of
    /// those the receipt lacks.
    pub fn check(&self, id: &str, call: Option<&Value>) -> (u64, u64) {
        let host = format!("{id}.test");
        let made = self.0.lock().unwrap().remove(&host).unwrap_or(0);
        let mut seen = 0;
        for it in call.map_or(&[][..], |call| items(&call["connections"])) {
            if it["protocol"] == "tcp" {
                let is_unnamed = it["host"].is_null() && call.unwrap()["complete"] == false;
                assert!(it["port"] == PORT && (it["host"] == host || is_unnamed), "{id}: {it}");
                seen += it["count"].as_u64().unwrap();
            }
        }
        (made, made.checked_sub(seen).expect("more connections than were made"))
    }
}

/// Shell that makes the files that `edit` works on.
pub fn files(folder: &str) -> String {
    format!("mkdir {folder}; for n in $(seq 0 15); do echo first:$n > {folder}/f$n; done\n")
}

/// Shell for a call that makes about so many `events` in a folder, which is also its turn.
pub fn edit(folder: &str, id: &str, seed: u32, events: usize) -> String {
    call_in(folder, id, &format!("cd {folder}; edit {id} {seed} {events} {PORT} > ~/{id}.truth"))
}

/// What one call did.
pub struct Truth {
    id: String,
    pub events: u64,
    /// By path: each run of its own edits, from one version to another. Others wrote between any two.
    edits: BTreeMap<String, Vec<[Version; 2]>>,
}

/// How many of the files that calls changed were shown rightly, and how many were said to be unknown.
#[derive(Debug, Default)]
pub struct Versions {
    pub right: usize,
    pub unknown: usize,
    /// Also said to be unknown, as somebody else wrote between two of the call's edits.
    pub shared: usize,
}

impl Truth {
    pub fn of(project: &Project, folder: &str, id: &str) -> Truth {
        let log = fs::read_to_string(project.home.join(format!("{id}.truth"))).unwrap();
        let (mut lines, mut edits) = (log.lines(), BTreeMap::<_, Vec<_>>::new());
        let events = lines.next_back().unwrap().parse().unwrap();
        for line in lines {
            let [name, before, after] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
            let versions = [before, after].map(|it| (it != "-").then(|| it.to_owned()));
            edits.entry(format!("{folder}/{name}")).or_default().push(versions);
        }
        Truth { id: id.into(), events, edits }
    }

    /// Fails on a version or a size that the file did not have, and on a change that is passed over
    /// in silence.
    pub fn check(&self, project: &Project, call: &Value, count: &mut Versions) {
        let id = &self.id;
        let diff = project.turntrace(&format!("diff --call {id}"));
        let (mut shown, said) = (versions(&diff.stdout), &diff.stderr);
        let (is_cut, is_flagged) = (call["complete"] == false, diff.status.code() == Some(3));
        for (path, edits) in &self.edits {
            let (before, after) = (&edits[0][0], &edits[edits.len() - 1][1]);
            let about = format!("{path} of {id}, against {edits:?}: {diff:?}");
            match shown.remove(path) {
                Some([start, end]) if edits.len() == 1 => {
                    // A recording that ends in the middle of a write has the file as it was then.
                    let is_half = end.as_ref().zip(after.as_ref()).is_some_and(|(end, after)| {
                        after.starts_with(end.trim_end_matches(',')) && is_cut && is_flagged
                    });
                    assert!(start == *before && (end == *after || is_half), "wrong: {about}");
                }
                // The others' lines are taken out by a merge, so only the start is a version.
                Some([start, end]) => {
                    let is_own = |line: &str| {
                        line.starts_with(&format!("{id}:"))
                            || before.iter().any(|it| it.split(',').any(|it| it == line))
                    };
                    let mut lines = end.iter().flat_map(|it| it.split_terminator(','));
                    assert!(start == *before && lines.all(is_own), "{about}");
                }
                None if before == after => continue,
                None => {
                    let is_said = said.contains(&format!("left out {path}:")) || is_cut;
                    assert!(is_said && is_flagged, "a silent loss: {about}");
                    *if edits.len() == 1 { &mut count.unknown } else { &mut count.shared } += 1;
                    continue;
                }
            }
            count.right += 1;
        }
        // A recording that ended between a write and its rename has the temporary file.
        shown.retain(|path, _| !is_cut || !path.ends_with("/new"));
        assert!(shown.is_empty(), "{id} did not change {shown:?}");
        self.check_sizes(project, call);
    }

    fn check_sizes(&self, project: &Project, call: &Value) {
        let root = format!("{}/", project.root.display());
        for change in items(&call["changes"]) {
            let path = text(&change["path"]).strip_prefix(&root);
            let Some(edits) = path.and_then(|path| self.edits.get(path)) else { continue };
            let ends = [("size_before", &edits[0][0]), ("size", &edits[edits.len() - 1][1])];
            for (field, version) in ends {
                let (size, real) = (change[field].as_u64(), version.as_ref().map(String::len));
                let real = real.map(|it| it as u64);
                let is_half = field == "size" && call["complete"] == false && size < real;
                let is_right = size.is_none() || size == real || is_half;
                assert!(is_right, "{field} of {change} in {}, against {edits:?}", self.id);
            }
            assert!(change["same"] != true, "{change} in {}, against {edits:?}", self.id);
        }
    }
}

/// Both versions of each file in a patch whose hunks hold the whole files.
fn versions(patch: &str) -> BTreeMap<String, [Version; 2]> {
    let of_file = |part: &str| {
        let (head, hunk) = part.split_once("\n@@ ").unwrap_or((part, ""));
        let side = |sign: char, absent: &str| {
            let lines = hunk.lines().skip(1).filter_map(|line| line.strip_prefix([' ', sign]));
            (!head.contains(absent)).then(|| lines.map(|line| format!("{line},")).collect())
        };
        let path = head.split(' ').next().unwrap().to_owned();
        (path, [side('-', "\nnew file"), side('+', "\ndeleted file")])
    };
    patch.split("diff --git a/").skip(1).map(of_file).collect()
}
