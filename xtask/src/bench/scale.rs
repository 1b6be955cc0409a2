//! What a long recording takes: the collector's memory, the disk, and each reader's time.

use std::fs;

use anyhow::{Context, Result};

use super::latency::{TIME_HOOKS, report_hooks, write_payload};
use super::{Rig, milliseconds, row};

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
