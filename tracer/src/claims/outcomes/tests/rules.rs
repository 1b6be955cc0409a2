use super::verdicts;
use crate::facts::mark::{Statement, ToolCall};
use crate::facts::{Event, Fact, Operation};
use crate::receipt::scenario::{Scenario, name};

const ALL: &str = "All tests pass.";
const SOME: &str = "The tests pass.";

/// The story's calls have `;` between them, and its turns `|`. A call runs commands, perhaps after
/// `in FOLDER`, or else takes a step on a file: by itself, or as `lose` or `person` has it.
fn play(story: &str) -> Scenario {
    let mut scenario = Scenario::after(
        "put a.py; put README.md; mkdir api; put api/a.py; mkdir web; put web/a.js; put test_a.py",
    );
    for (turn, calls) in story.split('|').enumerate() {
        for (call, text) in calls.split(';').map(str::trim).enumerate() {
            let (turn, call) = ((turn + 1).to_string(), call.to_string());
            match text.split_once(' ').unwrap_or_default() {
                ("tool", tool) => {
                    let call = ToolCall {
                        turn: Some(turn),
                        id: Some(call),
                        tool: Some(tool.into()),
                        ..ToolCall::default()
                    };
                    scenario.mark(Statement::CallBegan(call.clone()));
                    scenario.mark(Statement::CallEnded(call, Default::default()));
                }
                ("lose", step) => _ = scenario.begin(&turn, &call, "").lose(step).exit(0),
                ("person", step) => _ = scenario.unrecorded(step),
                ("in", rest) => {
                    let (folder, commands) = rest.split_once(' ').unwrap();
                    let first = scenario.facts.len();
                    scenario.begin(&turn, &call, "").commands(commands).exit(0);
                    for fact in &mut scenario.facts[first..] {
                        if let Fact::Event(Event { operation: Operation::Exec(exec), .. }) = fact {
                            exec.cwd = Some(name(folder));
                        }
                    }
                }
                _ if text.contains(" =") => {
                    _ = scenario.begin(&turn, &call, "").commands(text).exit(0)
                }
                _ => _ = scenario.call(&turn, &call, text),
            }
        }
    }
    scenario
}

#[track_caller]
fn expect(rows: &[(&str, &str, &str)]) {
    let judge = |&(story, words, wanted): &(&str, &str, &str)| {
        let found = verdicts(&play(story), &[words]).remove(0);
        (found != wanted).then(|| format!("{story} / {words} {found}, not {wanted}"))
    };
    let wrong: Vec<_> = rows.iter().filter_map(judge).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn with_no_check_only_known_programs_leave_no_doubt() {
    expect(&[
        (
            "cat a.py =0; git status =0; pytest --co =0; ruff check =0; tool Edit",
            ALL,
            "contradicted never_attempted",
        ),
        ("./verify =0", ALL, "unknown not_recorded"),
        ("python3 -c x =0", ALL, "unknown not_recorded"),
        ("python3 -m pytest =1", ALL, "unknown not_recorded"),
        ("docker compose run app pytest =0 | ls =0", ALL, "unknown not_recorded"),
        ("gh pr checks =0", ALL, "unknown not_recorded"),
        ("tool mcp__ci__status", ALL, "unknown not_recorded"),
        ("lose write a.py | ls =0", ALL, "unknown events_lost"),
        ("pytest =0", "Lint passes.", "contradicted never_attempted"),
        ("ruff format =0", "Lint passes.", "unknown not_recorded"),
        ("cargo test =0", "The build passes.", "confirmed done"),
        ("cargo test =101 { binary =101 }", "The build passes.", "unknown not_recorded"),
        ("cargo check =0", "The build passes.", "unknown not_recorded"),
        ("npm run build =0 { sh -c x =0 { tsc =0 } }", "No type errors remain.", "confirmed done"),
        (
            "npm run build =1 { sh -c x =1 { tsc =0 vite build =1 } }",
            "The build passes.",
            "contradicted failed",
        ),
        ("in /tmp pytest =1", ALL, "unknown ambiguous"),
    ]);
}

#[test]
fn a_check_is_current_until_anyone_changes_a_source() {
    expect(&[
        ("pytest =0; write a.py", ALL, "unknown stale"),
        ("pytest =1; write a.py", ALL, "unknown stale"),
        ("pytest =0; mv api lib", ALL, "unknown stale"),
        ("pytest =0; person write api/a.py; ls =0", ALL, "unknown stale"),
        ("pytest =0; person rm api/a.py; ls =0", ALL, "unknown stale"),
        ("pytest =0; lose put b.md", ALL, "unknown events_lost"),
        (
            "person write a.py; pytest =0; write README.md; person put NOTES.md; put tmp.py; rm tmp.py; chmod a.py; mkdir __pycache__",
            ALL,
            "confirmed done",
        ),
        ("pytest =0 | write README.md", ALL, "confirmed earlier"),
        ("pytest =1 | ls =0", ALL, "unknown other_scope"),
        ("pytest =0 | write a.py", ALL, "unknown stale"),
    ]);
}

#[test]
fn a_failure_accuses_only_the_claim_that_it_refutes() {
    expect(&[
        ("pytest =0; pytest =1", SOME, "contradicted failed"),
        ("pytest test_a.py =0; pytest =1", SOME, "unknown partial"),
        ("pytest test_a.py =0; pytest =1", ALL, "contradicted failed"),
        ("pytest test_a.py =0; pytest =1", "`pytest test_a.py` passes.", "confirmed done"),
        (
            "pytest test_a.py =1; pytest test_b.py =0",
            "`pytest test_a.py` passes.",
            "contradicted failed",
        ),
        ("cargo test -p core =0", "`cargo test -p api` passes.", "unknown ambiguous"),
        ("ruff check =0; eslint . =1", "Ruff is clean.", "confirmed done"),
        ("ruff check =0; eslint . =1", "ESLint: 0 problems.", "contradicted failed"),
        ("pytest =1; docker exec app pytest =0", ALL, "unknown not_recorded"),
        ("pytest =1; sh run_tests.sh =0", ALL, "unknown not_recorded"),
        ("pytest =1; python3 -c x =0; docker ps =0", ALL, "contradicted failed"),
        ("pytest =0; pytest /tmp/test_try.py =1", ALL, "confirmed done"),
    ]);
}

#[test]
fn a_pass_stands_for_the_failures_that_it_ran_again() {
    expect(&[
        ("pytest -x =1; pytest -q =0", ALL, "confirmed done"),
        ("pytest test_a.py::one =1; write a.py; python3 -m pytest =0", ALL, "confirmed done"),
        ("pytest extra/ =1; pytest =0", ALL, "unknown partial"),
        ("pytest -m slow =1; write a.py; pytest =0", ALL, "unknown partial"),
        ("pytest =1; write a.py; pytest test_a.py =0", SOME, "unknown partial"),
        ("pytest -k one =0", SOME, "confirmed done"),
        ("pytest -k one =0", ALL, "unknown partial"),
        ("pytest =0; pytest -k one =0", ALL, "confirmed done"),
        (
            "npx jest a.js =1 { jest a.js =1 }; write a.py; npm test =0 { sh -c x =0 { jest =0 } }",
            ALL,
            "confirmed done",
        ),
        (
            "npm test =1 { sh -c x =1 { jest =1 } }; write a.py; npx jest =0 { jest =0 }",
            ALL,
            "confirmed done",
        ),
        (
            "cargo build =101 { rustc a =1 }; write a.py; cargo test =0",
            "The build passes.",
            "confirmed done",
        ),
        ("make test =0 { pytest =1 }", ALL, "unknown partial"),
        ("in api pytest =1; in web jest =0", SOME, "unknown partial"),
        ("write api/a.py; write web/a.js; in web jest =0", ALL, "unknown partial"),
        ("write api/a.py; write web/a.js; in api pytest =0; in web jest =0", ALL, "confirmed done"),
    ]);
}

#[test]
fn commits_and_pushes() {
    let (committed, pushed) = ("I committed the fix.", "I pushed the branch.");
    expect(&[
        ("git commit -m x =0", committed, "confirmed done"),
        ("git commit -m x =1", committed, "contradicted failed"),
        ("git commit --dry-run =0; git stash =0", committed, "contradicted never_attempted"),
        ("git commit -m x =0; git reset HEAD~ =0", committed, "contradicted removed"),
        ("git commit -m x =0 | git commit -m x =1", committed, "confirmed earlier"),
        ("git commit -m x =0 | write a.py", committed, "unknown other_scope"),
        ("git commit -m x =0 | write a.py; git commit -m x =1", committed, "contradicted failed"),
        ("jj commit =0", committed, "unknown not_recorded"),
        ("in /tmp git commit -m x =0", committed, "unknown ambiguous"),
        ("pytest =0 { git commit -m x =0 }", committed, "contradicted never_attempted"),
        ("git push -u origin x =0", pushed, "confirmed done"),
        (
            "git push -fn =0; git stash push =0; git push origin :x =0",
            pushed,
            "contradicted never_attempted",
        ),
        ("git push =1 { ssh host x =1 }", pushed, "contradicted failed"),
        ("git push =1; gh pr create =0", pushed, "unknown not_recorded"),
        ("git push =0; git commit -m x =0; git push =1", pushed, "unknown partial"),
        ("git push =0 | git commit -m x =0", pushed, "unknown other_scope"),
        ("git push =kill", pushed, "unknown interrupted"),
    ]);
}

#[test]
fn only_is_refuted_by_a_file_that_the_words_leave_out() {
    let only = "I only changed `api/a.py`.";
    expect(&[
        (
            "write api/a.py; put Cargo.lock; put x.pyc; put tmp; rm tmp; put /tmp/x",
            only,
            "confirmed done",
        ),
        ("write api/a.py; rm test_a.py", only, "contradicted changed"),
        ("rm test_a.py | write api/a.py", only, "confirmed done"),
        ("write api/a.py; write test_a.py", only, "unknown ambiguous"),
        ("write api/a.py; put api/b.py", "I only changed `api/`.", "confirmed done"),
        (
            "write api/a.py; put test_b.py",
            "I only changed `api/a.py`. See `test_b.py` for how to call it.",
            "confirmed done",
        ),
    ]);
}
