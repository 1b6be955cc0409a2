//! What comparing and copies cost, beside a shadow git repository as agents' checkpoints keep one.

use std::fmt::Write;
use std::fs;

use anyhow::{Context, Result};

use super::scale::MEASURE_COLLECTOR;
use super::{PAUSE, Rig, SNAPSHOT, milliseconds, ratio, row};
use crate::host::Run;

const FILES: usize = 12_000;
const CALLS: usize = 200;

/// Changes three files, and keeps the six versions' compressed sizes.
const EDIT: &str = r#"edit() {
    for file in $(($1 * 3)) $(($1 * 3 + 1)) $(($1 * 3 + 2)); do
        file=src/part$((file / 40))/file$file.rs
        gzip -nc $file | wc -c >> ~/sizes
        echo "// call $1" >> $file
        gzip -nc $file | wc -c >> ~/sizes
    done
}"#;

pub fn contents(rig: &Rig) -> Result<()> {
    rig.reset()?;
    let bytes = generate(rig, 0..FILES, 15_000)?;
    println!("A repository of {FILES} files and {} MB", bytes / 1_000_000);
    starts(rig)?;
    calls(rig)?;
    generate(rig, FILES..FILES * 10, 200)?;
    println!("With ten times the files");
    rig.sh(SNAPSHOT).run()?;
    calls(rig)
}

/// Commits files of about this size that compress as source code does, and gives their bytes.
fn generate(rig: &Rig, files: std::ops::Range<usize>, size: usize) -> Result<usize> {
    const WORDS: [&str; 8] = ["path", "state", "count", "index", "name", "result", "entry", "time"];
    let (mut seed, mut bytes) = (files.start as u64 + 1, 0);
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % below
    };
    for file in files {
        let (mut text, size) = (String::new(), size / 4 + random(size * 3 / 2));
        while text.len() < size {
            let ([a, b, c], number) = ([(); 3].map(|()| WORDS[random(8)]), random(100_000));
            writeln!(text, "    let {a}_{b} = self.{c}({a}, {number})?;")?;
        }
        let folder = rig.memory.join(format!("project/src/part{}", file / 40));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("file{file}.rs")), &text)?;
        bytes += text.len();
    }
    // Git does not trust what it knows of a file that is as young as its index.
    std::thread::sleep(PAUSE);
    rig.sh("git -c core.compression=1 add -A; git commit -qm start").run()?;
    Ok(bytes)
}

fn starts(rig: &Rig) -> Result<()> {
    let run = |flag| format!("work time 1 /dev/null turntrace run {flag} -- true");
    let first = format!("rm -rf ~/shadow; git init -q --bare ~/shadow; {}", timed(SNAPSHOT));
    let rivals = [run("--no-compare"), run(""), run("--contents"), first];
    let mut times = [const { Vec::new() }; 4];
    for round in 0..rig.rounds {
        for rival in (round..round + 4).map(|it| it % 4) {
            std::thread::sleep(PAUSE);
            times[rival].extend(rig.figures(&rivals[rival])?);
        }
    }
    let [plain, compared, copied, shadow] = &times;
    against("start", compared, "--no-compare", plain);
    against("start with --contents", copied, "git", shadow);
    Ok(())
}

/// A call waits for its two marks, and with the shadow repository for a snapshot.
fn calls(rig: &Rig) -> Result<()> {
    let mark = |verb| format!("work time 1 /dev/null turntrace mark {verb} --turn 1 --call $call");
    let (begin, end) = (mark("begin"), mark("end"));
    let job = format!(
        "{EDIT}\nfor call in $(seq {CALLS}); do {begin}; edit $call; {end}; done\n{MEASURE_COLLECTOR}"
    );
    fs::write(rig.on_disk("job"), job)?;
    let record = "rm -rf ~/sizes \"$TURNTRACE_STORE\"; turntrace run --contents -- sh -e ~/job";
    let figures = rig.figures(record)?;
    let (marks, [peak, ring]) = figures.split_last_chunk().context("the job printed too little")?;
    let ours: Vec<_> = marks.chunks(2).map(|pair| pair.iter().sum()).collect();
    rig.facts()?;
    let sizes = rig.figures("cat \"$TURNTRACE_STORE\"/* | wc -c; cat ~/sizes")?;
    let (stored, versions) = (sizes[0], sizes[1..].iter().sum::<f64>());
    let (steps, step) = (rig.rounds * 3, timed(SNAPSHOT));
    let theirs =
        format!("{EDIT}\n({SNAPSHOT}); for call in $(seq {steps}); do edit $call; {step}; done");
    against("a call that edits 3 files", &ours, "git", &rig.figures(&theirs)?);
    row("the collector's peak, besides the ring", &format!("{:.0} MiB", (peak - ring) / 1024.0));
    let label = format!("recording of {CALLS} calls ({:.1} MB)", stored / 1e6);
    row(&label, &format!("{:.2} times their versions, gzipped", stored / versions));
    Ok(())
}

fn timed(script: &str) -> String {
    format!("work time 1 /dev/null sh -ec '{script}'")
}

fn against(what: &str, ours: &[f64], rival: &str, theirs: &[f64]) {
    let times = format!("{}, against {} for {rival}", milliseconds(ours), milliseconds(theirs));
    row(what, &format!("{}: {times}", ratio(ours, theirs)));
}
