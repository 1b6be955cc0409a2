//! The small, fixed costs: to other processes, at the start, and for each hook.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use anyhow::{Context, Result};

use super::{Rig, milliseconds, quartiles, ratio, row, unpair};

const PAYLOAD: &str = r#"{"session_id": "s", "prompt_id": "p", "cwd": "/", "tool_name": "Read",
    "hook_event_name": "PreToolUse", "tool_use_id": "c", "tool_input": {"file_path": "/a"}}"#;

/// Prints, in turn, the time of an empty static program and that of a hook.
pub const TIME_HOOKS: &str = "for _ in $(seq 200); do work time 1 ~/payload work nothing; \
    work time 1 ~/payload turntrace hook claude-code; done";

pub fn bystander(rig: &Rig) -> Result<()> {
    const CALLS: u32 = 2_000_000;
    println!("A syscall in a process that is not traced");
    // The probe turns the first away by its number, and the second by its process.
    for syscall in ["getppid", "write"] {
        let work = format!("work {syscall} {CALLS}");
        let [mut bare, mut empty, mut ours] = [const { Vec::new() }; 3];
        for _ in 0..rig.rounds {
            rig.reset()?;
            bare.extend(rig.figures(&work)?);
            empty.extend(rig.figures(&format!("{work} beside-an-empty-program"))?);
            let mut run = rig.sh("exec turntrace run -- sh -c 'echo; cat'");
            let mut run =
                run.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
            BufReader::new(run.stdout.take().context("it is piped")?)
                .read_line(&mut String::new())?;
            std::thread::sleep(super::PAUSE);
            ours.extend(rig.figures(&work)?);
            run.wait()?;
        }
        let [bare_each, empty_each] =
            [&bare, &empty].map(|it| quartiles(it.iter().copied())[1] / f64::from(CALLS));
        let label =
            format!("{syscall} ({bare_each:.0} ns bare, {empty_each:.0} with an empty one)");
        row(&label, &ratio(&ours, &empty));
    }
    Ok(())
}

pub fn start(rig: &Rig) -> Result<()> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..rig.rounds {
        for (release, times) in rig.releases().iter().zip(&mut times) {
            rig.reset()?;
            let run = format!("{release} work time 1 /dev/null turntrace run -- true");
            times.extend(rig.figures(&run)?);
        }
    }
    println!("run -- true: {}", milliseconds(&times[0]));
    if rig.has_previous {
        let label = format!("against the earlier release's {}", milliseconds(&times[1]));
        row(&label, &ratio(&times[0], &times[1]));
    }
    Ok(())
}

pub fn hook(rig: &Rig) -> Result<()> {
    rig.reset()?;
    write_payload(rig)?;
    println!(
        "One hook, against an empty static program{}",
        if rig.has_previous { ", and then the earlier release's" } else { "" }
    );
    for release in rig.releases() {
        report_hooks(&rig.figures(&format!("{release} turntrace run -- sh -ec '{TIME_HOOKS}'"))?);
    }
    rig.facts().map(drop)
}

pub fn write_payload(rig: &Rig) -> Result<()> {
    Ok(fs::write(rig.on_disk("payload"), PAYLOAD)?)
}

/// Takes what [`TIME_HOOKS`] printed.
pub fn report_hooks(figures: &[f64]) {
    let (empty, hooks) = unpair(figures);
    let label = format!("hook ({}, against {})", milliseconds(&hooks), milliseconds(&empty));
    row(&label, &ratio(&hooks, &empty));
}

pub fn python(rig: &Rig) -> Result<()> {
    rig.reset()?;
    fs::write(rig.on_disk("marks.py"), include_str!("marks.py"))?;
    let package = crate::host::workspace().join("python");
    let package = shlex::try_quote(package.to_str().context("the checkout's path is not UTF-8")?)?;
    println!("A call's two marks from Python, against two `turntrace mark` processes");
    let figures =
        rig.figures(&format!("PYTHONPATH={package} turntrace run -- python3 -B ~/marks.py"))?;
    let (ours, processes) = unpair(&figures);
    let label = format!("marks ({}, against {})", milliseconds(&ours), milliseconds(&processes));
    row(&label, &ratio(&ours, &processes));
    rig.facts().map(drop)
}
