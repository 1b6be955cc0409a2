use bstr::BString;

use super::*;
use crate::facts::{Fact, Operation};
use crate::receipt::scenario::Scenario;

/// `ran` is the arguments, after `ASKED=` if the kernel was not asked for the first of them.
fn fit(ran: &str, status: u8, wanted: &str) -> &'static str {
    let (asked, argv) = ran.split_once("= ").map_or((None, ran), |it| (Some(it.0), it.1));
    let argv = shlex::split(argv).unwrap();
    let mut scenario = Scenario::after("");
    scenario.start(&argv.iter().map(String::as_str).collect::<Vec<_>>(), &[]);
    if let (Some(asked), Some(Fact::Event(event))) = (asked, scenario.facts.last_mut())
        && let Operation::Exec(exec) = &mut event.operation
    {
        exec.program = asked.into();
    }
    let recording = scenario.exit(status).recording();
    let command = recording.timeline.commands.last().unwrap();
    match Wanted::new(wanted.as_bytes(), &[]).fit(&recording.names, &recording.scripts, command) {
        Fit::Yes => "yes",
        Fit::Perhaps(_) => "perhaps",
        Fit::No | Fit::Absent => "no",
    }
}

/// Each row is what ran, and lists of what does, may and does not fit it.
#[track_caller]
fn expect(status: u8, rows: &[(&str, &str, &str, &str)]) {
    for (ran, yes, perhaps, no) in rows {
        for (list, answer) in [(yes, "yes"), (perhaps, "perhaps"), (no, "no")] {
            for wanted in list.split(", ").filter(|it| !it.is_empty()) {
                assert_eq!(fit(ran, status, wanted), answer, "{wanted:?} for {ran:?}");
            }
        }
    }
}

#[test]
fn claude_code_is_the_search_program_that_it_is_started_as() {
    assert_eq!(fit("/opt/claude/versions/2.1.0= ugrep -rn x .", 0, "ugrep -rn"), "yes");
}

#[test]
fn the_subcommand_comes_first() {
    expect(
        0,
        &[
            (
                "git stash push -q",
                "git, git stash, git stash push, git -q",
                "",
                "git push, git stash pop",
            ),
            (
                "git -C push -c a=b --no-pager status",
                "git status, git -C push status",
                "",
                "git push",
            ),
            ("git --no-pager log push", "git log", "", "git push"),
            ("git --git-dir=x commit -m push", "git commit", "", "git push"),
            (
                "cargo +nightly --color never t -p x",
                "cargo test, cargo t, cargo test -p x",
                "",
                "cargo x",
            ),
            ("cargo --unheard-of value build", "cargo build", "", "cargo test"),
            ("cargo --offline run build", "cargo run", "", "cargo build"),
            ("npm run test", "npm test, npm run test, npm run", "", "npm install"),
            ("npm install test", "npm install", "", "npm test"),
            ("docker compose up", "docker compose up", "", "docker up"),
            ("rm -f a b", "rm b, rm -f, rm b a", "", "rm c"),
            ("make clean all", "make all", "", ""),
            ("deploy stash push a.txt", "deploy stash, deploy a.txt", "deploy push", "deploy pull"),
        ],
    );
}

#[test]
fn an_options_value_is_no_script() {
    expect(
        0,
        &[
            (
                "python3 -W ignore real.py other.py",
                "real.py, python real.py, ./real.py",
                "",
                "ignore",
            ),
            (
                "python3 -uWignore -X dev -Bm pytest -q",
                "pytest, pytest -q, python -m pytest",
                "",
                "dev",
            ),
            ("python3 -mcoverage run --source a -m pytest", "coverage run, pytest", "", "a"),
            (
                "python3 -m pip install pytest",
                "pip install, python -m pip",
                "",
                "pytest, python -m pytest",
            ),
            ("python3 -c pass a.py", "python", "", "a.py, pass"),
            ("python3 - a.py", "", "", "a.py"),
            ("bash -euo pipefail +O extglob a.sh -n", "a.sh", "", "pipefail, extglob"),
            ("bash -n a.sh", "", "", "a.sh"),
            ("sh -ec 'cat a.sh; . ./b.sh; sh < c.sh'", "", "b.sh, c.sh", "a.sh"),
            ("node -r hook.js --env-file .env main.js --check", "main.js", "", "hook.js, .env"),
            ("node --check main.js", "", "", "main.js"),
            ("node node_modules/jest/bin/jest.js --ci", "jest, jest --ci", "", ""),
            ("perl -Mconstant -I lib a.pl", "a.pl", "", "lib"),
            ("perl -ne print a.pl", "", "", "a.pl"),
            ("ruby -r a.rb /bin/bundle exec rspec", "bundle exec, rspec", "", "a.rb"),
            ("deno run --allow-all a.ts", "a.ts, deno run", "", "run"),
            ("java -cp lib.jar -jar app.jar", "app.jar", "", "lib.jar"),
            ("cat a.py", "", "", "a.py"),
            ("interpret a.py", "", "a.py", "b.py"),
        ],
    );
}

#[test]
fn a_name_counts_only_if_the_kernel_or_the_program_goes_by_it() {
    expect(
        0,
        &[
            ("/bin/true= pytest", "true", "", "pytest"),
            ("/opt/agent= rg x", "agent", "rg", "rg y"),
            ("busybox rm a", "busybox, rm, rm a", "", "a"),
            ("/bin/busybox= rm a", "busybox, rm a", "", ""),
            ("./top= /bin/sh -e /opt/middle ./top x", "top, top x, middle, sh", "", "x"),
            ("/bin/x86_64-linux-gnu-gcc-12= gcc a.c", "gcc", "", "clang"),
            ("cc a.c", "cc", "gcc, clang", "g++"),
            ("/dev/fd/3= anything a", "", "rm, rm a", "rm b"),
        ],
    );
}

#[test]
fn a_status_that_a_missing_script_gives_leaves_a_doubt() {
    expect(
        2,
        &[
            ("python3 a.py", "python", "a.py, python a.py", ""),
            ("python3 -m pytest", "pytest", "", ""),
        ],
    );
    expect(
        1,
        &[
            ("python3 a.py", "a.py", "", ""),
            ("python3 -m pytest", "python", "pytest", ""),
            ("python3 -m unittest", "unittest", "", ""),
        ],
    );
    expect(127, &[("./a= /usr/bin/env nothing ./a", "env", "", "a")]);
}

#[test]
fn a_module_that_made_a_file_or_ran_before_is_there() {
    let mut scenario = Scenario::after("mkdir __pycache__");
    for (module, work, status) in
        [("a", "put __pycache__/x", 1), ("b", "put cache", 1), ("c", "", 0), ("c", "", 1)]
    {
        scenario.start(&["python3", "-m", module], &[]).run(work).exit(status);
    }
    let recording = scenario.recording();
    let ran =
        |it: &crate::receipt::timeline::Command| recording.scripts.ran(it, &programs(&it.exec));
    let found: Vec<_> = recording.timeline.commands[1..].iter().map(ran).collect();
    assert_eq!(found, [Sure::Perhaps, Sure::Yes, Sure::Yes, Sure::Yes]);
}

proptest::proptest! {
    #![proptest_config(crate::receipt::scenario::random::config(2000))]
    #[test]
    fn any_arguments_are_read(
        name in "python|node|git|gradle|make|busybox|npm|cargo|sh|",
        words in proptest::collection::vec("-{0,2}[mcWj=:/+é]{0,3}|test|run", 0..6),
    ) {
        let words: Vec<_> = words.into_iter().map(BString::from).collect();
        for program in Program::new(name.as_bytes(), &words).chain() {
            assert!(program.subcommands().iter().all(|it| words.iter().any(|word| word == it)));
        }
    }
}
