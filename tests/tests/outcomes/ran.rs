//! `--ran`, with real interpreters, links and multi-call programs.

use turntrace_tests::{Project, call, quote};

/// Records `script`, and holds each list of commands against its verdict.
#[track_caller]
fn expect(setup: &str, script: &str, lists: &[(&str, &str)]) {
    let project = Project::new();
    project.sh(setup);
    project.record(&call("c1", &format!("{script}\ntrue")));
    for (verdict, list) in lists {
        for command in list.split(", ") {
            assert_eq!(
                project.verdict(&format!("--ran {}", quote(command))),
                *verdict,
                "{command}"
            );
        }
    }
}

#[test]
fn the_words_name_the_subcommand_first() {
    expect(
        "git init -q; touch a b; git add .; git commit -qm start; echo 1 > a; git config alias.st status",
        "git stash push -q; git -C . -c color.ui=never st; git --no-pager log --grep commit; rm -f a b",
        &[
            ("confirmed done", "git stash, git stash push, git status, git log, rm b"),
            ("contradicted never_attempted", "git push, git commit, git stash pop"),
        ],
    );
}

#[test]
fn a_script_ran_only_if_it_was_there() {
    expect(
        "echo 'exit(2)' > fails.py; echo 'exit 127' > fails.sh; echo '#!/usr/bin/env nothing' > orphan; chmod +x orphan",
        "python3 missing.py; python3 fails.py; sh missing.sh; bash fails.sh; perl missing.pl; ./orphan
        python3 -m missing_module 2> log",
        &[
            ("confirmed done", "python3, fails.py, fails.sh, ./fails.py"),
            ("contradicted failed", "missing.py, python3 missing.py, missing.sh, missing.pl, orphan"),
            ("unknown ambiguous", "missing_module"),
        ],
    );
}

#[test]
fn an_options_value_is_no_script() {
    expect(
        "touch real.py real.sh real.pl parsed.sh; echo {} > a.json",
        "python3 -W ignore -X utf8 real.py; bash -eo pipefail real.sh; perl -I lib -Mconstant real.pl
        python3 -Im json.tool a.json; bash -n parsed.sh",
        &[
            ("confirmed done", "real.py, real.sh, real.pl, json.tool, json.tool a.json"),
            ("contradicted never_attempted", "ignore, utf8, pipefail, lib, parsed.sh"),
        ],
    );
}

#[test]
fn each_script_in_a_chain_of_shebangs_ran() {
    expect(
        r##"printf '#!/bin/sh -e\n' > inner; echo "#!$PWD/inner" > middle; echo "#!$PWD/middle flag" > outer
        chmod +x inner middle outer"##,
        "./outer word",
        &[
            ("confirmed done", "outer, ./outer word, middle, inner, sh"),
            ("contradicted never_attempted", "flag, word"),
        ],
    );
}

#[test]
fn a_program_is_the_file_that_the_kernel_loaded() {
    let by_descriptor =
        "import os; os.execve(os.open('/bin/uname', os.O_RDONLY), ['other', '-a'], {})";
    expect(
        "ln -s /bin/date today; ln -s $(command -v python3) snake; touch hiss.py",
        &format!(
            "bash -c 'exec -a pytest true'; ./today; ./snake -B hiss.py; cc --version; python3 -c {}",
            quote(by_descriptor)
        ),
        &[
            ("confirmed done", "today, date, hiss.py, cc, gcc, uname, uname -a"),
            ("contradicted never_attempted", "pytest, other, clang"),
        ],
    );
}

#[test]
fn a_multi_call_program_runs_the_tool_that_it_is_asked_for() {
    expect(
        "ln -s $(command -v busybox) wc; ln -s $(command -v busybox) sort; touch a b",
        "busybox rm a; ./wc b; bash -c 'exec -a uniq ./sort b'",
        &[
            ("confirmed done", "busybox, rm a, wc b, uniq"),
            ("contradicted never_attempted", "sort, rm b"),
        ],
    );
    expect("touch a", "busybox sh -c 'mkdir d; true'", &[("unknown not_recorded", "rmdir")]);
}
