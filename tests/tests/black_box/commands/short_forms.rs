//! The short ways to say things, and suggestions for what was mistyped.

use turntrace_tests::{Project, call, call_in, say};

use super::{assert_has, assert_lacks};

fn recorded() -> Project {
    let project = Project::new();
    project.sh("mkdir src; touch src/client.py src/server.py");
    let script = call_in("setup", "toolu_01AbC", "rm src/client.py")
        + &say("setup", "I deleted `src/server.py`.");
    project.record_with("--name nightly --contents", &(script + &call_in("next", "c2", "touch b")));
    project
}

#[test]
fn an_agents_name_stands_for_run() {
    let mut project = Project::new();
    project.sh("mkdir ../bin; printf '#!/bin/sh\\necho \"$@\"; exit 7' > ../bin/claude; chmod +x ../bin/claude");
    let path = format!("{}/bin:{}", project.top().display(), project.env["PATH"]);
    project.env.insert("PATH".into(), path);
    assert_eq!(
        project.turntrace("claude --help -v --store x").exits(7).stdout,
        "--help -v --store x\n"
    );
    assert_eq!(project.receipt()["recording"]["agent"], "claude-code");
    project.turntrace("--store ../other claude").exits(7);
    assert_has(&project.turntrace("list --store ../other").stdout, &["claude"]);
    project.turntrace("--store /dev/null claude").exits(125);
}

#[test]
fn verbs_have_defaults() {
    let project = recorded();
    assert_eq!(
        project.turntrace("check").exits(1).stdout,
        project.turntrace("check --said").stdout
    );
    assert_eq!(project.json("show 2"), project.json("show --turn 2"));
    assert_eq!(project.json("log"), project.json("list"));
    for (file, format) in
        [("a.HTML", "html"), ("a.md", "markdown"), ("a.ndjson", "jsonl"), ("a.csv", "csv")]
    {
        project.sh(&format!(
            "turntrace export -o ../{file}; turntrace export --format {format} | cmp - ../{file}"
        ));
    }
}

#[test]
fn open_hands_a_private_page_to_the_browser() {
    let mut project = Project::new();
    project.record(&call("c", "touch new"));
    project.env.insert("TMPDIR".into(), project.home.display().to_string());
    project.sh("BROWSER='missing:cp -p %s ../seen' turntrace open 1; turntrace export --turn 1 --format html | cmp - ../seen");
    assert_eq!(project.sh("stat -c %a ../seen"), "600\n");
    project.env.insert("BROWSER".into(), "false".into());
    assert_has(
        &project.turntrace("open").exits(2).stderr,
        &["the page is /", "false ended", "BROWSER"],
    );
}

#[test]
fn what_is_mistyped_gets_a_suggestion() {
    let project = recorded();
    for (words, meant) in [
        ("shwo", "`turntrace show`"),
        ("cluade", "`turntrace claude`"),
        ("aider", "`turntrace run -- aider`"),
        ("show lsat", "\"last\"?"),
        ("show --turn steup", "\"setup\"?"),
        ("show 9", "turns 1 to 2"),
        ("show nightly", "--recording nightly"),
        ("show --recording nigthly", "\"nightly\"?"),
        ("show --call toolu_01A", "\"toolu_01AbC\"?"),
        ("check --deleted src/cleint.py", "Did you mean src/client.py?"),
        ("check --deleted client.py", "Did you mean src/client.py?"),
        ("where scr/server.py", "Did you mean src/server.py?"),
        ("diff src/clint.py", "Did you mean src/client.py?"),
        ("undo -n src/clint.py", "Did you mean src/client.py?"),
    ] {
        assert_has(&project.turntrace(words).stderr, &[meant]);
    }
    for words in
        ["check --deleted src/server.py", "check --created src/client.py", "where nothing-like-it"]
    {
        assert_lacks(&project.turntrace(words).stderr, &["Did you mean"]);
    }
}
