//! What `--feedback` and `--follow` take early in a recording, and late.

use std::fs;

use anyhow::{Context, Result};

use super::{Rig, milliseconds, ratio, row};

/// Before and after `$1` turns that each run `$2`, it prints the times of `$3` stops on a false claim,
/// and then the processor time that a follower takes for one call, and for a turn with those claims.
const JOB: &str = r#"
    payload() { printf '{"session_id": "s", "prompt_id": "p%s", "hook_event_name": "%s", %s}' $n "$@"; }
    hook() { payload "$@" | turntrace hook claude-code; }
    call() {
        id=c$((calls += 1))
        tool="\"tool_name\": \"Bash\", \"tool_use_id\": \"$id\", \"tool_input\": {\"command\": \"$1\"}"
        hook PreToolUse "$tool"; sh -c "$1"; hook PostToolUse "$tool"
    }
    turn() { n=$((n + 1)); hook UserPromptSubmit '"prompt": "Go on"'; call "$1"; }
    words='"last_assistant_message": "I updated app.py and deleted kept.py. All tests pass."'
    edit='echo >> app.py'
    answer() { hook Stop "\"stop_hook_active\": true, ${words%?}$1\""; }
    followed() { until tail -n 30 ~/followed | grep -q "$1"; do kill -0 $follower; sleep 0.05; done; }
    one_call() { call "$edit"; followed " $id "; }
    one_turn() { turn "$edit"; answer " $n"; followed "pass. $n"; }
    busy() { awk '{ print $14 + $15 }' /proc/$follower/stat; }
    spent() {
        before=$(busy); for _ in $(seq $1); do $2; done
        echo $((($(busy) - before) * 1000000000 / $(getconf CLK_TCK) / $1))
    }
    measure() {
        for _ in $(seq $1); do
            turn "$edit"; payload Stop "$words" > ~/payload
            work time 1 ~/payload turntrace hook claude-code
        done
        : > ~/followed; turntrace show --follow > ~/followed & follower=$!
        turn "$edit"; one_call; spent $1 one_call; spent $1 one_turn; kill $follower
    }
    measure $3
    for at in $(seq $1); do turn "$2 $at"; answer; done
    measure $3"#;

const STOPS: usize = 20;

pub fn live(rig: &Rig) -> Result<()> {
    fs::write(rig.on_disk("job"), JOB)?;
    for (title, turns, work) in
        [("2,000 turns", 2000, "echo >> app.py"), ("a million events", 100, "work turn")]
    {
        rig.reset()?;
        let run = format!("turntrace run --feedback -- sh -e ~/job {turns} '{work}' {STOPS}");
        let figures = rig.figures(&format!("touch app.py kept.py; {run}"))?;
        let (early, late) =
            figures.split_at_checked(STOPS + 2).context("the job printed too little")?;
        println!("After {title}, and against the start");
        for (label, range) in [
            ("a stop, with --feedback", 0..STOPS),
            ("--follow, for a call", STOPS..STOPS + 1),
            ("--follow, for a turn with claims", STOPS + 1..STOPS + 2),
        ] {
            let (early, late) = (&early[range.clone()], &late[range]);
            let label = format!("{label} ({} at the start)", milliseconds(early));
            row(&label, &format!("{}, {}", milliseconds(late), ratio(late, early)));
        }
    }
    Ok(())
}
