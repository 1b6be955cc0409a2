//! What a long recording takes: the collector's memory, the disk, and each reader's time.

use std::fs;

use anyhow::{Context, Result};

use super::latency::{TIME_HOOKS, report_hooks, write_payload};
use super::{Rig, milliseconds, ratio, row};

/// Prints the most that the collector has had in memory, in KiB, and how much of that is the ring.
pub const MEASURE_COLLECTOR: &str = r#"
    for child in $(cat /proc/$PPID/task/*/children); do
        grep -q collect /proc/$child/cmdline || continue
        awk '/^VmHWM/ { print $2 }' /proc/$child/status
        awk '/^[0-9a-f]+-/ { ring = /bpf-map/ } ring && /^Rss/ { sum += $2 } END { print sum + 0 }' \
            /proc/$child/smaps
    done"#;

/// Records turns of 10,000 events each.
pub fn history(rig: &Rig, turns: usize) -> Result<()> {
    rig.reset()?;
    write_payload(rig)?;
    let job = format!(
        "for turn in $(seq {turns}); do
            TURNTRACE_TURN=$turn TURNTRACE_CALL=call work turn $turn
            echo \"I created turn$turn/file7.\" | turntrace mark say --turn $turn
        done
        {MEASURE_COLLECTOR}
        {TIME_HOOKS}"
    );
    fs::write(rig.on_disk("job"), job)?;
    let figures = rig.figures("turntrace run -- sh -e ~/job")?;
    let ([peak, ring], hooks) =
        figures.split_first_chunk().context("the job printed too little")?;
    let facts = rig.facts()?;
    let files = fs::read_dir(rig.on_disk("store"))?.map(|file| Ok(file?.metadata()?.len()));
    let bytes = files.sum::<Result<u64>>()?;

    println!("A recording of {facts} facts, in {turns} turns");
    row("the collector's peak, besides the ring", &format!("{:.0} MiB", (peak - ring) / 1024.0));
    row("on disk", &format!("{:.1} bytes a fact", bytes as f64 / facts as f64));
    report_hooks(hooks);
    let middle = turns / 2;
    for (words, rounds) in [
        (format!("check --deleted turn{middle}/file7"), rig.rounds),
        (format!("check --turn {} --deleted turn{middle}/file7", middle + 1), rig.rounds),
        (format!("show --turn {middle}"), rig.rounds),
        ("show".into(), rig.rounds.min(3)),
        ("show --json".into(), 1),
    ] {
        let times = rig.figures(&format!("work time {rounds} /dev/null turntrace {words}"))?;
        row(&words, &milliseconds(&times));
    }
    Ok(())
}

/// Each turn has true and false claims, some about the same files as every other's.
pub fn turns(rig: &Rig) -> Result<()> {
    rig.reset()?;
    let job = r#"for n in $(seq $1); do
        TURNTRACE_TURN=$n TURNTRACE_CALL=call sh -c "echo $n >> README.md; : > a$n.py; : > b$n.py; rm a$n.py"
        echo "I created b$n.py, deleted a$n.py and updated README.md and NOTES.md. All tests pass." |
            turntrace mark say --turn $n
    done"#;
    fs::write(rig.on_disk("job"), job)?;
    rig.figures(
        "for n in 200 2000; do rm -f *; turntrace run --name $n-turns -- sh -e ~/job $n; done",
    )?;
    println!("2,000 turns with claims, and against 200");
    for words in ["show", "export --format html", "export --format jsonl", "where README.md"] {
        let time = |turns| {
            let reader = format!("turntrace {words} --recording {turns}-turns");
            rig.figures(&format!("work time {} /dev/null {reader}", rig.rounds))
        };
        let (few, many) = (time(200)?, time(2000)?);
        row(words, &format!("{}, {}", milliseconds(&many), ratio(&many, &few)));
    }
    Ok(())
}
