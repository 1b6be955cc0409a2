//! Random histories, against what the files really held after each operation.
//!
//! Operations take turns under a lock outside the project, and each logs the whole project before it
//! lets go. Calls, background jobs and the editor still overlap freely with the collector's reading.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use serde_json::Value;
use turntrace_tests::{Project, items, text};

use crate::{Person, commit, marked};

const FILES: [&str; 6] = ["a", "b", "c", "d/a", "d/b", "e/a"];
/// Two of each size, so that a size does not give `same` away.
const TEXTS: [&str; 4] = ["one", "two", "three", "seven"];

/// A checksum and a size.
type Version = (u64, u64);

struct Logged {
    /// A call's ID, which is its turn, a dot and a number; or `editor`.
    by: String,
    touched: Vec<String>,
    after: BTreeMap<String, Version>,
}

/// Shell that does `work` and logs it, with the `paths` that it touches if it succeeds.
fn logged(by: &str, work: &str, paths: &str) -> String {
    format!(
        "{{ flock 9; if {{ {work}; }} 2> /dev/null; then t='{paths}'; else t=; fi
        {{ echo = {by} $t; cksum log {} e/b 2> /dev/null || :; }} >> ~/truth; }} 9> ~/lock\n",
        FILES.join(" ")
    )
}

fn operation(random: &mut Rng, by: &str) -> String {
    let ([a, b], text) = ([(); 2].map(|()| FILES[random.usize(..6)]), TEXTS[random.usize(..4)]);
    let (work, paths) = match random.usize(..20) {
        0..4 => (format!("echo {text} | tee {a} > /dev/null"), a.into()),
        4..6 => (format!("[ -f {a} ] && echo {text} > {a}"), a.into()),
        6..8 => (format!("[ -f {a} ] && echo {text} >> {a}"), a.into()),
        8..12 => (format!("sed -i s/{text}/one/ {a}"), a.into()),
        12..14 => (format!("[ -f {a} ] && echo {text} > new && mv new {a}"), a.into()),
        14 => (format!("rm {a}"), a.into()),
        15 => (format!("mv {a} {b}"), format!("{a} {b}")),
        16 => (format!("cp {a} {b}"), b.into()),
        17 => (format!("chmod 600 {a}"), a.into()),
        18 => ("if [ -d d ]; then mv d e; else mv e d; fi".into(), String::new()),
        _ => {
            // Only the first of these writes makes an event.
            let write = logged(by, "echo x >&3", "log");
            return format!("(exec 3>> log\n{write}sleep 0.0{}\n{write})\n", random.usize(..4));
        }
    };
    logged(by, &work, &paths)
}

/// Gives the script to record, and those of the editor.
fn history(random: &mut Rng, overlaps: bool) -> (String, Vec<String>) {
    let (mut script, mut edits) = (String::new(), Vec::new());
    let mut edit = |random: &mut Rng| {
        let (save, pause) = (operation(random, "editor"), random.usize(..30));
        let is_late = overlaps && random.bool();
        edits.push(if is_late { format!("(sleep 0.0{pause:02}; {save}) &") } else { save });
        Person::ACTS
    };
    for number in 0..12 {
        let turn = (number / 4 + 1).to_string();
        let id = format!("{turn}.{number}");
        let kind = if overlaps { random.usize(..6) } else { 0 };
        let mut work = String::new();
        for _ in 0..random.usize(1..4) {
            work += &operation(random, &id);
            work += if kind == 1 { edit(random) } else { "" };
        }
        script += &match kind {
            2 => format!("({}) &\n", marked(&turn, &id, &work)),
            3 => {
                let job = format!("(sleep 0.0{}\n{work}) &", random.usize(..6));
                // The shell cannot wait for it, so it holds a lock until it has logged its work.
                marked(&turn, &id, &format!("exec 6> ~/jobs; flock -s 6; {job}"))
            }
            4 => turntrace_tests::call_in(&turn, &id, &work),
            _ => marked(&turn, &id, &work),
        };
        script += if random.usize(..3) == 0 { edit(random) } else { "" };
    }
    (script + if overlaps { "wait; flock ~/jobs true\n" } else { "" }, edits)
}

fn read_truth(project: &Project) -> Vec<Logged> {
    let mut all: Vec<Logged> = Vec::new();
    for line in fs::read_to_string(project.home.join("truth")).unwrap().lines() {
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["=", by, ref touched @ ..] => {
                let touched = touched.iter().map(|it| it.to_string()).collect();
                all.push(Logged { by: by.into(), touched, after: BTreeMap::new() });
            }
            [sum, size, path] => {
                let version = (sum.parse().unwrap(), size.parse().unwrap());
                all.last_mut().unwrap().after.insert(path.into(), version);
            }
            _ => panic!("{line}"),
        }
    }
    all
}

/// What the scope's operations made of a path. Others changed it between any two of these.
fn edits(truth: &[Logged], is_own: &dyn Fn(&str) -> bool, path: &str) -> Vec<[Option<Version>; 2]> {
    let mut edits: Vec<[_; 2]> = Vec::new();
    for pair in truth.windows(2).filter(|pair| is_own(&pair[1].by)) {
        let [before, after] = [0, 1].map(|at| pair[at].after.get(path).copied());
        match edits.last_mut() {
            _ if before == after && !pair[1].touched.iter().any(|it| it == path) => {}
            Some(last) if last[1] == before => last[1] = after,
            _ => edits.push([before, after]),
        }
    }
    edits
}

/// Gives for each changed file whether `same` is known.
fn check(
    project: &Project,
    truth: &[Logged],
    scope: &Value,
    is_own: &dyn Fn(&str) -> bool,
) -> Vec<bool> {
    let root = format!("{}/", project.root.display());
    let name = |path: &Value| Some(path.as_str()?.strip_prefix(&root)?.to_owned());
    let changes = items(&scope["changes"]).iter().filter(|it| it["effect"] != "transient");
    let changes: Vec<_> = changes.filter_map(|it| Some((name(&it["path"])?, it))).collect();
    let check_one = |(path, change): &(String, &Value)| {
        let in_moved_folder = changes.iter().find_map(|(folder, it)| {
            Some(name(&it["from"])? + "/" + path.strip_prefix(&format!("{folder}/"))?)
        });
        let effect = text(&change["effect"]);
        let from = name(&change["from"]).or(in_moved_folder);
        let from = from.filter(|_| !matches!(effect, "created" | "deleted"));
        let [first, last] =
            [from.as_ref().unwrap_or(path), path].map(|it| edits(truth, is_own, it));
        let before = first.first().and_then(|edit| edit[0]);
        let after = last.last().and_then(|edit| edit[1]).filter(|_| effect != "deleted");
        let about = format!("{change} of {}, against {first:?} and {last:?}", scope["id"]);
        for (field, version) in [("size_before", before), ("size", after)] {
            let size = change[field].as_u64();
            assert!(size.is_none() || size == version.map(|it| it.1), "{field}: {about}");
        }
        let kept = from.is_none() && last.iter().all(|[before, after]| before == after);
        let is_moved_back = last.len() > 1 && last.iter().any(|edit| edit.contains(&None));
        match change["same"].as_bool() {
            Some(true) => {
                assert!(kept || before == after && (last.len() == 1 || is_moved_back), "{about}")
            }
            Some(false) => {
                assert!(before != after && !kept || before.or(after).is_none(), "{about}")
            }
            None => return false,
        }
        true
    };
    changes.iter().filter(|(_, it)| it["type"] != "dir").map(check_one).collect()
}

/// Gives for each file that a call changed whether `same` is known.
fn run(seed: u64, overlaps: bool) -> Vec<bool> {
    eprintln!("seed {seed}");
    let (mut project, mut random) = (Project::new(), Rng::with_seed(seed));
    let setup = "mkdir d; echo one > a; echo two > b; echo three > d/a; : > log";
    if seed.is_multiple_of(2) {
        commit(&project, setup)
    } else {
        drop(project.sh(setup))
    }
    project.sh(&format!("echo seven > d/b\n{} true", logged("editor", "true", "")));
    let (script, saves) = history(&mut random, overlaps);
    let _editor = Person::new(&project, &saves);
    project.env.insert("TURNTRACE_LOG".into(), "contents=debug".into());
    let flags = if seed % 4 < 2 { "" } else { "--contents" };
    let log = project.start(flags, &script).finish().succeeds().stderr;
    let receipt = project.receipt();
    let truth = read_truth(&project);
    check(&project, &truth, &receipt, &|by| by != "editor");
    // A call that begins while a parallel one is open can be nested in it, and is then its work too.
    let lineage = |by: &str| -> Vec<String> {
        let parent = |id: &String| {
            receipt.calls().find(|it| it["id"] == *id)?["parent"].as_str().map(String::from)
        };
        std::iter::successors(Some(by.into()), parent).collect()
    };
    for turn in items(&receipt["turns"]) {
        let is_in_turn = |id: &String| id.split('.').next() == turn["id"].as_str();
        check(&project, &truth, turn, &|by| lineage(by).iter().any(is_in_turn));
    }
    let of_call = |call: &Value| {
        check(&project, &truth, call, &|by| lineage(by).iter().any(|id| call["id"] == *id))
    };
    let known: Vec<_> = receipt.calls().flat_map(of_call).collect();
    if !overlaps && known.contains(&false) {
        eprintln!("{known:?}\n{log}");
    }
    known
}

fn share_known(overlaps: bool) -> f64 {
    let seeds = std::env::var("TURNTRACE_TEST_SEEDS").map_or(8, |seeds| seeds.parse().unwrap());
    let all: Vec<_> = (0..seeds).flat_map(|seed| run(seed, overlaps)).collect();
    let known = all.iter().filter(|&&it| it).count();
    eprintln!("{known} of {} are known", all.len());
    known as f64 / all.len() as f64
}

#[test]
fn nearly_all_is_known_of_marked_calls_that_do_not_overlap() {
    assert!(share_known(false) >= 0.99);
}

#[test]
fn what_is_known_amid_parallel_calls_background_jobs_and_an_editor_is_right() {
    assert!(share_known(true) >= 0.3);
}
