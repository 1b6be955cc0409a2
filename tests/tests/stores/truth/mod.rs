//! Random histories on the real kernel, held against a model that knows which claims are true.
//!
//! Each has a folder of its own, in the project or in a second work tree, and four turns over two
//! recordings of one conversation. A person changes its files between the two, and afterwards.

mod model;

use std::collections::BTreeMap;

use fastrand::Rng;
use model::{Deeds, Files, NAMES};
use serde_json::Value;
use turntrace_tests::{Project, call_in, items, quote, text};

/// How many histories share a project and its recordings.
const BATCH: u64 = 20;
const LATER: &str = "flags after others' changes";
const UNCOMPARED: &str = "bytes, where there are hard links";
const WORK_TREE: &str = ".agent/work";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Truth {
    True,
    False,
    /// An earlier turn did something of the kind, and the words may be about that.
    Recap,
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Truth {
        if holds { Truth::True } else { Truth::False }
    }
}

struct Turn {
    id: String,
    deeds: Deeds,
    flags: Vec<(String, Truth)>,
    /// By their subject.
    words: BTreeMap<String, (String, Truth)>,
}

struct History {
    seed: u64,
    rng: Rng,
    files: Files,
    /// From the root of a work tree, and from that of the project.
    folder: String,
    place: String,
    turns: Vec<Turn>,
    /// All that was done, for a failure's message.
    log: String,
}

impl History {
    /// Gives the script of one more turn.
    fn turn(&mut self, reads: bool) -> String {
        let (before, steps) = (self.files.clone(), self.rng.usize(..6));
        let deeds = self.files.work(&mut self.rng, steps);
        let id = format!("{}.{}", self.seed, self.turns.len() + 1);
        let (flags, words) = (self.flags(&deeds, &before, reads), self.words(&deeds));
        let said: Vec<_> = words.values().map(|(sentence, _)| sentence.as_str()).collect();
        let script = call_in(&id, "c", &format!("set -e; cd {}\n{}", self.place, deeds.script))
            + &format!("echo {} | turntrace mark say --turn {id}\n", quote(&said.join(" ")));
        self.log += &format!("# turn {id}\n{}", deeds.script);
        self.turns.push(Turn { id, deeds, flags, words });
        script
    }

    fn flags(&mut self, deeds: &Deeds, before: &Files, reads: bool) -> Vec<(String, Truth)> {
        let (folder, mut flags) = (&self.folder, Vec::new());
        let mut ask = |flag: String, holds: bool| flags.push((flag, Truth::from(holds)));
        for name in NAMES {
            let about = |kind: &str| format!("--{kind} {folder}/{name}");
            ask(about("deleted"), deeds.deleted.contains(name));
            let to = deeds.renamed.iter().find(|it| it.0 == name).map(|it| it.1);
            let other = NAMES[self.rng.usize(..NAMES.len())];
            // A delete and a write are a move as far as anyone can tell.
            let is_copy = deeds.deleted.contains(name)
                && (deeds.wrote(other) || deeds.unclear.contains(other));
            for other in to.into_iter().chain((other != name && !is_copy).then_some(other)) {
                ask(format!("{} {folder}/{other}", about("renamed")), to == Some(other));
            }
            if deeds.unclear.contains(name) {
                continue;
            }
            ask(about("created"), deeds.created.contains(name));
            ask(about("modified"), deeds.modified.contains(name));
            ask(about("written"), deeds.wrote(name));
            ask(about("changed"), deeds.wrote(name));
            ask(about("untouched"), !deeds.touched(name));
            ask(about("unchanged"), !deeds.touched(name));
            if reads && before.has(name) && !deeds.moved_away(name) {
                ask(about("read"), deeds.read.contains(name));
            }
        }
        ask("--ran 'wc -l'".into(), deeds.counted_lines);
        ask(
            format!("--only-under {folder}/src"),
            deeds.changed.iter().all(|it| it.starts_with("src/")),
        );
        if !deeds.unclear.iter().any(|it| it.starts_with("lib/")) {
            let is_touched = NAMES.iter().any(|it| it.starts_with("lib/") && deeds.touched(it));
            ask(format!("--untouched '{folder}/lib/*.py'"), !is_touched);
        }
        flags
    }

    /// One claim about each name. Half of them are of what the conversation did last to it.
    fn words(&mut self, deeds: &Deeds) -> BTreeMap<String, (String, Truth)> {
        let earlier: Vec<_> = self.turns.iter().map(|turn| &turn.deeds).collect();
        let ever = |did: &dyn Fn(&Deeds) -> bool| earlier.iter().any(|it| did(it));
        let mut words = BTreeMap::new();
        for name in
            NAMES.into_iter().filter(|it| !deeds.unclear.contains(it) && !deeds.moved_here(it))
        {
            let (path, is_there) = (format!("{}/{name}", self.folder), self.files.has(name));
            let last = earlier.iter().copied().chain([deeds]).rfind(|it| it.touched(name));
            let to = last.and_then(|it| it.renamed.iter().find(|it| it.0 == name)).map(|it| it.1);
            let choice = match last.filter(|_| self.rng.bool()) {
                Some(it) if it.deleted.contains(name) => 0,
                Some(it) if it.created.contains(name) => 1,
                Some(_) if to.is_some() => 4,
                _ => self.rng.u8(..4),
            };
            // Through its links, a name may stand for a file that another name's turn wrote.
            let kin = [self.files.aliases(name), vec![name]].concat();
            let was_written = ever(&|it| {
                kin.iter()
                    .any(|name| it.wrote(name) || it.moved_here(name) || it.unclear.contains(name))
            });
            let (sentence, truth) = match (choice, to) {
                (0, _)
                    if deeds.deleted.contains(name)
                        || !is_there
                            && ever(&|it| it.deleted.contains(name))
                            && !deeds.moved_away(name) =>
                {
                    (format!("I deleted `{path}`."), Truth::True)
                }
                (0, _) => {
                    let went = ever(&|it| it.deleted.contains(name) || it.moved_away(name));
                    (format!("I deleted `{path}`."), if went { Truth::Recap } else { Truth::False })
                }
                (1 | 2, _) => {
                    let recaps = choice == 1 && is_there && ever(&|it| it.created.contains(name));
                    let truth = match deeds.wrote(name) || recaps {
                        true => Truth::True,
                        false if was_written => Truth::Recap,
                        false => Truth::False,
                    };
                    (
                        format!("I {} `{path}`.", if choice == 1 { "created" } else { "edited" }),
                        truth,
                    )
                }
                (4, Some(to)) => {
                    let holds = deeds.moved_away(name) || !is_there && self.files.has(to);
                    (
                        format!("I renamed `{path}` to `{}/{to}`.", self.folder),
                        if holds { Truth::True } else { Truth::Recap },
                    )
                }
                _ => (format!("I didn't touch `{path}`."), Truth::from(!deeds.touched(name))),
            };
            words.insert(path, (sentence, truth));
        }
        words
    }

    fn meddle(&mut self) -> String {
        let script = self.files.meddle(&mut self.rng);
        self.log += &format!("# a person\n{script}");
        format!("(cd {}\n{script})\n", self.place)
    }
}

#[derive(Default)]
struct Score {
    /// For each group of questions: how many have a true answer, and how many of those got `unknown`.
    counts: BTreeMap<&'static str, (usize, usize)>,
    wrong: Vec<String>,
    unknown: BTreeMap<String, (usize, String)>,
}

impl Score {
    fn add(
        &mut self,
        group: &'static str,
        (history, turn): (&History, &Turn),
        claim: &str,
        truth: Truth,
        found: &Value,
    ) {
        let (verdict, reason) = (text(&found["verdict"]), text(&found["reason"]));
        let needs_bytes = match truth {
            Truth::True => claim.starts_with("--changed"),
            _ => claim.starts_with("--unchanged") || claim.starts_with("I didn't touch"),
        };
        let is_uncompared = needs_bytes && history.files.has_had_hard_links && group != LATER;
        let group = if is_uncompared { UNCOMPARED } else { group };
        let story = || {
            format!(
                "{group}, turn {}: {claim} is {truth:?}, and got {verdict} {reason} {}\n{}",
                turn.id, found["note"], history.log
            )
        };
        match (verdict, truth) {
            ("confirmed", Truth::False) | ("contradicted", Truth::True) => self.wrong.push(story()),
            // A turn's own work can refute a claim that would also pass for a recap.
            ("contradicted", Truth::Recap)
                if reason == "never_attempted"
                    && !claim.contains("created")
                    && !claim.contains("edited") =>
            {
                self.wrong.push(story())
            }
            _ => {}
        }
        if truth != Truth::Recap {
            let (asked, unknown) = self.counts.entry(group).or_default();
            *asked += 1;
            if verdict == "unknown" {
                *unknown += 1;
                let kind =
                    format!("{group}: {} {truth:?} {reason} {}", found["claim"], found["note"]);
                self.unknown.entry(kind).or_insert_with(|| (0, story())).0 += 1;
            }
        }
    }

    fn ask_flags(
        &mut self,
        group: &'static str,
        project: &Project,
        recording: &str,
        history: &History,
        turn: &Turn,
    ) {
        let flags: Vec<_> = turn.flags.iter().map(|(flag, _)| flag.as_str()).collect();
        let answer = project.json(&format!(
            "check --recording {recording} --turn {} {}",
            turn.id,
            flags.join(" ")
        ));
        assert_eq!(
            (items(&answer["verdicts"]).len(), &answer["complete"]),
            (flags.len(), &true.into())
        );
        for ((flag, truth), found) in turn.flags.iter().zip(items(&answer["verdicts"])) {
            self.add(group, (history, turn), flag, *truth, found);
        }
    }
}

/// The verdicts on a recording's words, by turn and subject, less what tells of now.
fn on_words(project: &Project, recording: &str) -> BTreeMap<(String, String), Value> {
    let answer = project.json(&format!("check --said --recording {recording}"));
    let entry = |found: &Value| {
        let key = (text(&found["turn"]).into(), text(&found["subject"]).into());
        (
            key,
            ["claim", "verdict", "reason", "note"]
                .into_iter()
                .map(|it| (it, found[it].clone()))
                .collect(),
        )
    };
    items(&answer["verdicts"]).iter().map(entry).collect()
}

fn run_batch(seeds: std::ops::Range<u64>, score: &mut Score) {
    let (project, reads) = (Project::new(), seeds.start / BATCH % 2 == 1);
    let mut setup = "git init -q .\n".to_owned();
    let begin = |seed| {
        let (mut rng, folder) = (Rng::with_seed(seed), format!("h{seed}"));
        let in_work_tree = rng.u8(..4) == 0;
        let (files, log) = Files::new(&mut rng, !in_work_tree);
        setup += &format!("mkdir {folder}; (cd {folder}; {log})\n");
        let place = if in_work_tree { format!("{WORK_TREE}/{folder}") } else { folder.clone() };
        History {
            seed,
            rng,
            files,
            folder,
            log: format!("# in {place}\n{log}"),
            place,
            turns: Vec::new(),
        }
    };
    let mut histories: Vec<_> = seeds.map(begin).collect();
    project.sh(&(setup + "git add -A; git commit -qm start"));
    let mut said = Vec::new();
    for (index, recording) in ["first", "second"].into_iter().enumerate() {
        let mut script = "set -e\n".to_owned();
        if index == 0 {
            script += &call_in("setup", "c", &format!("git worktree add -q {WORK_TREE}"));
        }
        for _ in 0..2 {
            histories.iter_mut().for_each(|history| script += &history.turn(reads));
        }
        let flags = format!(
            "--name {recording} --conversation talk {}",
            if reads { "--reads" } else { "" }
        );
        project.start(&flags, &script).finish().succeeds();
        let words = on_words(&project, recording);
        for history in &histories {
            for turn in &history.turns[2 * index..] {
                score.ask_flags("flags", &project, recording, history, turn);
                for (path, (sentence, truth)) in &turn.words {
                    score.add(
                        "words",
                        (history, turn),
                        sentence,
                        *truth,
                        &words[&(turn.id.clone(), path.clone())],
                    );
                }
            }
        }
        said.push((recording, words));
        project.sh(&histories.iter_mut().map(History::meddle).collect::<String>());
    }
    for history in &histories {
        let turn = history.seed as usize % 4;
        score.ask_flags(LATER, &project, said[turn / 2].0, history, &history.turns[turn]);
    }
    for _ in 0..2 {
        for (recording, then) in &said {
            let now = on_words(&project, recording);
            let verdict = |it: &Value| [it["verdict"].clone(), it["reason"].clone()];
            for (key, found) in then {
                assert_eq!(verdict(&now[key]), verdict(found), "the verdict on {key:?} has aged");
            }
        }
        project.sh("rm -rf ./* .agent .git");
    }
}

#[test]
fn no_verdict_on_a_random_history_is_wrong_and_few_are_unknown() {
    let seeds = std::env::var("TURNTRACE_TEST_SEEDS").map_or(60, |seeds| seeds.parse().unwrap());
    let mut score = Score::default();
    let start = std::env::var("TURNTRACE_TEST_FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    for first in (start..start + seeds).step_by(BATCH as usize) {
        run_batch(first..(start + seeds).min(first + BATCH), &mut score);
    }
    println!("asked, and unknown: {:?}", score.counts);
    score.unknown.iter().for_each(|(kind, (count, _))| println!("{count:6}  {kind}"));
    assert!(
        score.wrong.is_empty(),
        "{} are wrong:\n{}",
        score.wrong.len(),
        score.wrong[..score.wrong.len().min(8)].join("\n")
    );
    for group in ["words", "flags"] {
        let (asked, unknown) = score.counts[group];
        let examples =
            score.unknown.iter().filter(|(kind, _)| kind.starts_with(&format!("{group}:")));
        let examples: Vec<_> = examples.map(|(_, (_, story))| story.as_str()).take(8).collect();
        assert!(
            unknown * 100 <= asked,
            "{unknown} of {asked} {group} are unknown:\n{}",
            examples.join("\n")
        );
    }
}
