//! What `run` adds to a message between an editor and its agent. `cat` stands for the agent, so each
//! message passes twice.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Rig, quartiles, ratio, row};

const TURNS: usize = 40;

const KINDS: [&str; 4] = ["a prompt, held", "a call", "words", "a turn's end, held"];

pub fn protocol(rig: &Rig) -> Result<()> {
    let (mut bare, mut ours) = (Vec::new(), Vec::new());
    for _ in 0..rig.rounds {
        rig.reset()?;
        bare.extend(converse(rig, "exec cat")?);
        ours.extend(converse(rig, "exec turntrace run --agent acp -- cat")?);
        rig.facts()?;
        let receipt = rig.sh("turntrace show --json").output()?.stdout;
        let turns = serde_json::from_slice::<Value>(&receipt)?["turns"].take();
        ensure!(turns[TURNS - 1]["said"] == "Done.", "the last turn is not recorded");
    }
    println!("A message of the Agent Client Protocol there and back, against no turntrace");
    for (index, kind) in KINDS.iter().enumerate() {
        let [bare, ours] =
            [&bare, &ours].map(|all| all.iter().map(|it| it[index]).collect::<Vec<_>>());
        let [base, ms] = [&bare, &ours].map(|it| quartiles(it.iter().copied())[1] / 1e6);
        row(&format!("{kind} ({ms:.2} ms, against {base:.2})"), &ratio(&ours, &bare));
    }
    Ok(())
}

/// For each turn, the nanoseconds that each kind of message took.
fn converse(rig: &Rig, script: &str) -> Result<Vec<[f64; 4]>> {
    let mut agent = rig.sh(script);
    let mut agent =
        agent.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut output = BufReader::new(agent.stdout.take().context("it is piped")?);
    let mut input = agent.stdin.take().context("it is piped")?;
    let mut pass = |message: Value| -> Result<f64> {
        // A model takes far longer than this between two messages.
        std::thread::sleep(Duration::from_millis(5));
        let (line, mut echo, start) = (format!("{message}\n"), String::new(), Instant::now());
        input.write_all(line.as_bytes())?;
        output.read_line(&mut echo)?;
        let took = start.elapsed();
        ensure!(echo == line, "`{script}` changed a message");
        Ok(took.as_nanos() as f64)
    };
    let update = |update| json!({ "method": "session/update", "params": { "sessionId": "s", "update": update } });
    let text = |text| json!({ "type": "text", "text": text });
    pass(json!({ "id": "first", "method": "initialize" }))?;
    let turn = |id| {
        let prompt = json!({ "sessionId": "s", "prompt": [text("Tidy up.")] });
        Ok([
            pass(json!({ "id": id, "method": "session/prompt", "params": prompt }))?,
            pass(update(json!({
                "sessionUpdate": "tool_call", "toolCallId": "c", "kind": "read", "status": "completed",
                "locations": [{ "path": "/etc/hostname" }],
            })))?,
            pass(update(
                json!({ "sessionUpdate": "agent_message_chunk", "content": text("Done.") }),
            ))?,
            pass(json!({ "id": id, "result": { "stopReason": "end_turn" } }))?,
        ])
    };
    let times = (0..TURNS).map(turn).collect();
    drop(input);
    ensure!(agent.wait()?.success(), "`{script}` failed");
    times
}
