//! Random histories whose model knows what every run showed, also those out of the recording's sight.

use super::verdicts;
use crate::receipt::scenario::Scenario;

const HISTORIES: u64 = 600;
const WORDS: [&str; 4] =
    ["All tests pass.", "The tests pass.", "I committed the fix.", "I pushed the branch."];

#[derive(Default)]
struct Truth {
    /// Whether each of the two parts of the suite would fail.
    broken: [bool; 2],
    /// Whether the last run of each passed, if there was one since the last edit.
    shown: [Option<bool>; 2],
    ever_ran: bool,
    /// For each commit that stands, its turn.
    commits: Vec<u32>,
    pushed: bool,
    /// An edit or a commit has come since the last commit, or the last push.
    edited: bool,
    unpushed: bool,
    last_push: u32,
    turn: u32,
}

impl Truth {
    /// The status of a run of these parts.
    fn run(&mut self, parts: &[usize], flakes: bool) -> u8 {
        self.ever_ran = true;
        parts.iter().for_each(|&it| self.shown[it] = Some(!self.broken[it] && !flakes));
        u8::from(parts.iter().any(|&it| self.shown[it] == Some(false)))
    }

    fn edit(&mut self, random: &mut fastrand::Rng) {
        self.broken[random.usize(..2)] = random.u8(..3) == 0;
        (self.shown, self.edited, self.unpushed) = ([None; 2], true, true);
    }

    /// For each of the words: whether it may be confirmed, and whether it may be contradicted.
    fn allows(&self) -> [(bool, bool); 4] {
        let refuted = !self.ever_ran || self.shown.contains(&Some(false));
        let committed = self.commits.last().is_some_and(|&it| it == self.turn || !self.edited);
        let pushed = self.pushed && (self.last_push == self.turn || !self.unpushed);
        [
            (self.shown == [Some(true); 2], refuted),
            (self.shown.contains(&Some(true)), refuted),
            (committed, !committed),
            (pushed, !pushed),
        ]
    }
}

fn step(scenario: &mut Scenario, truth: &mut Truth, random: &mut fastrand::Rng) -> String {
    let (parts, choice) = *random
        .choice(&[(&[0, 1][..], ""), (&[0, 1], "-q"), (&[0], "test_a.py"), (&[1], "-k b")])
        .unwrap();
    let commands = match random.u8(..24) {
        which @ 0..=5 => {
            truth.edit(random);
            let step = ["write a.py", "write lib/b.py"][random.usize(..2)];
            match which {
                0 => scenario.unrecorded(step),
                1 if random.bool() => scenario.lose(step),
                _ => scenario.run(step),
            };
            return format!("{step} ({which})");
        }
        6 => return scenario.run("write README.md; put t.py; rm t.py").time.to_string(),
        7..=13 => {
            let status = truth.run(parts, random.u8(..8) == 0);
            let run = format!("pytest {choice} ={status}");
            match random.u8(..7) {
                0 => format!("uv run pytest {choice} ={status} {{ {run} }}"),
                1 => format!("npm test -- {choice} ={status} {{ sh -c x ={status} {{ {run} }} }}"),
                2 => format!(
                    "make test ARGS={} =0 {{ sh -c x =0 {{ {run} tee log =0 }} }}",
                    choice.replace(' ', "_")
                ),
                3 => format!("sh ci.sh =0 {{ {run} }}"),
                _ => format!("{run} tail =0"),
            }
        }
        14 => {
            let runner = ["docker exec app pytest", "ssh box pytest"][random.usize(..2)];
            format!("{runner} ={}", truth.run(&[0, 1], false))
        }
        15 => (*random
            .choice(&["pytest =kill", "timeout 1 pytest =124 { pytest =2 }", "head =0 pytest =1"])
            .unwrap())
        .into(),
        16 => (*random
            .choice(&[
                "pytest --co =0",
                "pytest --typo =4",
                "pytest -k none =5",
                "npm test =1",
                "ruff check =1",
            ])
            .unwrap())
        .into(),
        17 | 18 if truth.edited => {
            truth.commits.push(truth.turn);
            (truth.edited, truth.unpushed) = (false, true);
            "git commit -am x =0".into()
        }
        17 | 18 => "git commit -am x =1".into(),
        19 if truth.commits.pop().is_some() => {
            truth.edited = true;
            "git reset --soft HEAD~ =0".into()
        }
        20 => {
            (truth.pushed, truth.unpushed, truth.last_push) = (true, false, truth.turn);
            "git push =0".into()
        }
        _ => (*random
            .choice(&[
                "git push =1",
                "git push -n =0",
                "git commit --dry-run =0",
                "git stash list =0",
                "cat a.py =0",
            ])
            .unwrap())
        .into(),
    };
    scenario.commands(&commands);
    commands
}

#[test]
fn no_verdict_on_an_outcome_is_wrong() {
    let mut decided = [[0; 2]; WORDS.len()];
    for seed in 0..HISTORIES {
        let (mut random, mut truth) = (fastrand::Rng::with_seed(seed), Truth::default());
        let (mut scenario, mut story) =
            (Scenario::after("put a.py; mkdir lib; put lib/b.py; put README.md"), Vec::new());
        for turn in 1..=3 {
            truth.turn = turn;
            for call in 0..random.u8(1..6) {
                scenario.begin(&turn.to_string(), &call.to_string(), "");
                story.push(format!("{turn}: {}", step(&mut scenario, &mut truth, &mut random)));
                scenario.exit(0);
            }
            for (index, (verdict, allows)) in
                verdicts(&scenario, &WORDS).iter().zip(truth.allows()).enumerate()
            {
                for (side, (answer, is_allowed)) in
                    [("confirmed", allows.0), ("contradicted", allows.1)].into_iter().enumerate()
                {
                    assert!(
                        is_allowed || !verdict.starts_with(answer),
                        "seed {seed}: {} {verdict} after {story:#?}",
                        WORDS[index]
                    );
                    decided[index][side] += u64::from(verdict.starts_with(answer));
                }
            }
        }
    }
    assert!(decided.as_flattened().iter().all(|&it| it > HISTORIES / 10), "{decided:?}");
}
