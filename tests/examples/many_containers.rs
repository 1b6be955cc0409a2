//! Measures `attach --under` with Docker: a container's start, and the collector's memory while 500
//! containers come and go. It needs root, and the engines of `cargo xtask test --containers`.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/containers/engine.rs"]
mod engine;

use std::time::Instant;

use engine::Engine;
use turntrace_tests::{Attach, changes_and_durability, items};

const ROUNDS: usize = 9;
const AT_A_TIME: usize = 50;
const CONTAINERS: usize = 500;

fn main() {
    let engine = Engine::docker();
    let run = format!("docker run --rm {}", engine.layout());
    start(&engine, &run);
    std::fs::remove_dir_all(&engine.store).unwrap();

    let mut attach = engine.attach_under(&engine.cgroups());
    println!("the collector at the start: {}", memory(&attach));
    let idle = (0..AT_A_TIME).map(|it| format!("{run} -d --name idle{it} image sleep 600\n"));
    engine.sh(&idle.collect::<String>());
    attach.recordings(AT_A_TIME);
    println!("with {AT_A_TIME} that run: {}", memory(&attach));
    engine.cli("rm -f $(docker ps -q)");
    let brief = CONTAINERS - AT_A_TIME;
    engine.sh(&format!("seq {brief} | xargs -P {AT_A_TIME} -n 1 {run} image touch"));
    attach.says("digest", CONTAINERS);
    println!("after all {CONTAINERS}: {}", memory(&attach));
    attach.interrupt();

    let list = engine.json("list");
    let all = items(&list["recordings"]);
    let made_one = |id: &str| changes_and_durability(&engine.receipt_of(id)).len() == 1;
    println!(
        "{} recordings: {} complete, {} with the engine's name, {} of {brief} with their one file",
        all.len(),
        all.iter().filter(|it| it["complete"] == true).count(),
        all.iter()
            .filter(|it| it["name"].as_str().is_some_and(|it| it.contains(['_', 'l'])))
            .count(),
        all.iter().filter(|it| it["id"].as_str().is_some_and(made_one)).count(),
    );
}

/// The two take turns, so that the machine's other work falls on both.
fn start(engine: &Engine, run: &str) {
    let time = |is_recorded: bool| {
        let attach = is_recorded.then(|| engine.attach_under(&engine.cgroups()));
        let began = Instant::now();
        engine.sh(&format!("for round in 1 2 3 4 5; do {run} image true; done"));
        let took = began.elapsed().as_secs_f64();
        attach.map(Attach::interrupt);
        took
    };
    let ratio = |round: usize| match [round % 2, 1 - round % 2].map(|side| time(side == 0)) {
        [recorded, bare] if round.is_multiple_of(2) => recorded / bare,
        [bare, recorded] => recorded / bare,
    };
    let mut ratios: Vec<_> = (0..ROUNDS).map(ratio).collect();
    ratios.sort_by(f64::total_cmp);
    let [low, median, high] = [1, 2, 3].map(|quarter| ratios[ROUNDS * quarter / 4]);
    println!("`docker run --rm image true`: {median:.2} times (quartiles {low:.2} to {high:.2})");
}

fn memory(attach: &Attach) -> String {
    let folder = format!("/proc/{}", attach.collector().as_raw_pid());
    let status = std::fs::read_to_string(format!("{folder}/status")).unwrap();
    let is_wanted =
        |line: &&str| ["RssAnon", "VmRSS", "VmHWM"].iter().any(|it| line.starts_with(it));
    let words: Vec<_> = status.lines().filter(is_wanted).flat_map(str::split_whitespace).collect();
    let descriptors = std::fs::read_dir(format!("{folder}/fd")).unwrap().count();
    format!("{}, {descriptors} descriptors", words.join(" "))
}
