//! What a long recording takes: the collector's memory, the disk, and each reader's time.

use std::fs;

use anyhow::{Context, Result};

use super::latency::{TIME_HOOKS, report_hooks, write_payload};
use super::{PREVIOUS, Rig, megabytes, milliseconds, ratio, row, unpair};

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
    if rig.has_previous {
        rig.figures(&format!(
            "{PREVIOUS} mkdir ../earlier; cd ../earlier; git init -q; turntrace run -- sh -e ~/job"
        ))?;
    }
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
        ("show --json".into(), rig.rounds.min(3)),
    ] {
        read(rig, &words, rounds)?;
    }
    rig.figures("rm -rf ../earlier").map(drop)
}

/// Times a reader, beside the earlier release on a recording of its own in the folder `earlier`.
pub fn read(rig: &Rig, words: &str, rounds: usize) -> Result<()> {
    let script = |(release, folder)| format!("{release} cd {folder}; work read turntrace {words}");
    let scripts: Vec<_> = rig.releases().iter().zip([".", "../earlier"]).map(script).collect();
    let all: Vec<_> = rig.in_turn(&scripts, rounds)?.iter().map(|it| unpair(it)).collect();
    let (times, memory) = &all[0];
    let mut figure = format!("{}, {}", milliseconds(times), megabytes(memory));
    for (their_times, their_memory) in &all[1..] {
        let theirs = format!("{}, {}", milliseconds(their_times), megabytes(their_memory));
        figure += &format!("; {} the earlier release ({theirs})", ratio(times, their_times));
    }
    row(words, &figure);
    Ok(())
}

/// A store of copies of one small recording.
pub fn list(rig: &Rig) -> Result<()> {
    rig.reset()?;
    rig.figures("mkdir -p ../earlier")?;
    for release in rig.releases() {
        let record = "TURNTRACE_CALL=call turntrace run -- sh -c 'echo a > a; cp a b'";
        let copy = "cd $TURNTRACE_STORE; mv *.turntrace ~/one; seq -f %g.turntrace 10000 | \
            xargs -n 500 sh -c 'tee \"$@\" < ~/one > /dev/null' sh";
        rig.figures(&format!("{release} {record}; {copy}"))?;
    }
    println!("A store of 10,000 recordings");
    let first = rig.figures("rm -rf ~/.cache; work time 1 /dev/null turntrace list")?;
    row("the first list", &milliseconds(&first));
    read(rig, "list", rig.rounds.min(3))?;
    rig.figures("rm -rf ../earlier").map(drop)
}
