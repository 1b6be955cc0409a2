//! Every reader at ten times the events, turns, claims and processes.

use std::fs;

use anyhow::Result;

use super::{PREVIOUS, Rig, megabytes, milliseconds, quartiles, ratio, row, scale, unpair};

struct Shape {
    noun: &'static str,
    /// The larger of the two.
    size: usize,
    /// Shell that makes `$1` of them, and a file `README.md`.
    job: &'static str,
}

/// Each turn has true and false claims, some about the same files as every other's.
const TURNS: Shape = Shape {
    noun: "turns",
    size: 2000,
    job: r#"for n in $(seq $1); do
        TURNTRACE_TURN=$n TURNTRACE_CALL=call sh -c "echo $n >> README.md; : > a$n.py; : > b$n.py; rm a$n.py"
        echo "I created b$n.py, deleted a$n.py and updated README.md and NOTES.md. All tests pass." |
            turntrace mark say --turn $n
    done"#,
};

const SHAPES: [Shape; 4] = [
    Shape {
        noun: "events",
        size: 1_000_000,
        job: r#"for n in $(seq $(($1 / 10000))); do
            TURNTRACE_TURN=$n TURNTRACE_CALL=call sh -c "work turn $n; echo $n >> README.md"
            echo "I created \`./turn$n/file7\`. All tests pass." | turntrace mark say --turn $n
        done"#,
    },
    TURNS,
    Shape {
        noun: "claims",
        size: 2000,
        job: r#"for turn in $(seq 10); do
            TURNTRACE_TURN=$turn TURNTRACE_CALL=call sh -c "seq -f m$turn-%g.py $(($1 / 20)) | xargs touch README.md"
            seq $(($1 / 20)) | sed "s/.*/- Created m$turn-&.py and deleted old&.py/" | turntrace mark say --turn $turn
        done"#,
    },
    Shape {
        noun: "processes",
        size: 30_000,
        job: r#"for n in $(seq $(($1 / 100))); do
            TURNTRACE_CALL=c$n sh -c 'for _ in $(seq 98); do work nothing; done; echo >> README.md'
        done
        echo "I updated README.md. All tests pass." | turntrace mark say --turn 1"#,
    },
];

const READERS: [&str; 12] = [
    "show",
    "show --json",
    "check --said",
    "check --modified README.md",
    "where README.md",
    "state",
    "verify",
    "export --format html",
    "export --format markdown",
    "export --format jsonl",
    "export --format otlp",
    "export --format ocsf",
];

pub fn growth(rig: &Rig) -> Result<()> {
    for Shape { noun, size, job } in SHAPES {
        rig.reset()?;
        fs::write(rig.on_disk("job"), job)?;
        let sizes = [size / 10, size];
        for size in sizes {
            let record = format!("turntrace run --name size-{size} -- sh -e ~/job {size}");
            rig.figures(&format!("git init -q {size}; cd {size}; {record}"))?;
            rig.facts()?;
        }
        println!("At {size} {noun}, and against a tenth of them");
        for words in READERS {
            let scripts = sizes.map(|size| {
                format!("cd {size}; work read turntrace {words} --recording size-{size}")
            });
            let all = rig.in_turn(&scripts, rig.rounds.min(3))?;
            let ((few, little), (many, much)) = (unpair(&all[0]), unpair(&all[1]));
            let grown = quartiles(much.clone())[1] / quartiles(little)[1];
            let time = format!("{}, {}", milliseconds(&many), ratio(&many, &few));
            row(words, &format!("{time}; {}, {grown:.1} times", megabytes(&much)));
        }
        if noun == TURNS.noun && rig.has_previous {
            let record = format!("turntrace run -- sh -e ~/job {size}");
            rig.figures(&format!("{PREVIOUS} git init -q ../earlier; cd ../earlier; {record}"))?;
            scale::read(rig, "show", 1)?;
            rig.figures("rm -rf ../earlier")?;
        }
    }
    Ok(())
}
