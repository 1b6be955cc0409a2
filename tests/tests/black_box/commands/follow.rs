//! Following a recording for long enough that most of it is left behind.

use serde_json::Value;
use turntrace_tests::{Project, Running, binary, call_in, until_exists};

/// Turn 1 leaves a job running until turn 5. Each turn has many calls, and then waits for the followers.
fn story() -> String {
    let job = format!("({}; touch late; touch ~/done) &", until_exists("~/release"));
    let mut script = call_in("1", "job", &job);
    for turn in 1..=5 {
        if turn == 5 {
            script += &format!("touch ~/release; {}\n", until_exists("~/done"));
        }
        script += &format!(
            "for n in $(seq 150); do TURNTRACE_TURN={turn} TURNTRACE_CALL=c$n sh -c \"touch f{turn}-$n; :\"; done
            echo 'I created `./f1-7` and deleted `./f{turn}-9`.' | turntrace mark say --turn {turn}
            echo; {}\n",
            until_exists(&format!("~/seen{turn}"))
        );
    }
    script
}

fn sorted_lines(text: &str) -> Vec<&str> {
    let mut lines: Vec<_> = text.lines().filter(|it| !it.is_empty()).collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}

#[test]
fn followers_print_what_a_reader_of_the_whole_does() {
    let project = Project::new();
    let mut run = project.start("", &story());
    run.wait_until("the first turn is done", |run| !run.stdout().is_empty());
    let readers = ["show --all", "show --all --turn 4", "export --format jsonl --events"];
    let follow = |words: &str| {
        Running::start(project.command(binary()).args(words.split(' ')).arg("--follow"), "")
    };
    let ([mut show, turn, mut events], rows) =
        (readers.map(follow), follow("export --format jsonl"));
    for turn in 1..=5 {
        let last = format!("f{turn}-150");
        show.wait_until("the turn's calls are shown", |it| it.stdout().contains(&last));
        events.wait_until("its events are written", |it| it.stdout().contains(&last));
        project.sh(&format!("touch ~/seen{turn}"));
    }
    run.finish().succeeds();

    for (follower, words) in [show, turn].into_iter().zip(readers) {
        let (followed, whole) = (follower.finish().succeeds(), project.turntrace(words).succeeds());
        let followed = sorted_lines(&followed.stdout);
        let of_turns = whole.stdout.lines().skip_while(|it| !it.starts_with("turn "));
        // The job is named by the last program that it ran.
        let of_turns = of_turns.filter(|it| !it.is_empty() && !it.contains("still running"));
        let lacking: Vec<_> = of_turns.filter(|it| followed.binary_search(it).is_err()).collect();
        assert_eq!(lacking, [""; 0], "{words}");
    }
    let without_digest = |mut row: Value| {
        row["digest"].take();
        row.to_string()
    };
    for (follower, words) in [(events, readers[2]), (rows, "export --format jsonl")] {
        let [followed, whole] = [follower.finish(), project.turntrace(words)].map(|done| {
            let rows = done.succeeds().json_lines().into_iter().map(without_digest);
            rows.collect::<std::collections::BTreeSet<_>>()
        });
        assert_eq!(followed.symmetric_difference(&whole).next(), None, "{words}");
    }
}
