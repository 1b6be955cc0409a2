//! `where PATH`.

use serde_json::json;
use turntrace_tests::{Project, call, call_in, items, text};

use crate::{assert_has, repository, say};

#[test]
fn each_place_in_git_has_a_command_that_restores_it() {
    let project = repository("echo '*.o' > .gitignore; echo head > head; echo old > old");
    project.sh("git rm -q old; git commit -qm drop; echo stash > stash; git stash -qu
        echo index > index; git add index; touch x.o loose");
    project.record(&call("c1", "rm head index"));
    for (name, state) in
        [("head", "committed"), ("index", "staged"), ("old", "history"), ("stash", "history")]
    {
        let answer = project.json(&format!("where {name}"));
        assert_eq!((text(&answer["disk"]), text(&answer["git"]["state"])), ("absent", state));
        assert_eq!(
            project.sh(&format!("{}; cat {name}", text(&answer["git"]["restore"]))).trim(),
            name
        );
    }
    let states = ["x.o", "loose", "never"]
        .map(|it| project.json(&format!("where {it}"))["git"]["state"].clone());
    assert_eq!(states, ["ignored", "untracked", "none"]);
}

#[test]
fn either_hash_and_either_format_of_refs_is_read() {
    for flag in ["--object-format=sha256", "--ref-format=reftable"] {
        let project = Project::new();
        project.sh(&format!(
            "git init -q {flag}; echo kept > kept; git add .
            git -c user.name=a -c user.email=a@b commit -qm a; touch loose"
        ));
        project.record(&call("c1", "git rm -q kept; rm loose"));
        let shown = project.turntrace("show").succeeds().stdout;
        let lost: Vec<_> = shown.lines().filter(|line| line.contains("in git")).collect();
        assert!(!lost.is_empty() && !lost.concat().contains("kept"), "{shown}");
        assert!(!shown.contains("perhaps"), "{shown}");
        let git = &project.json("where kept")["git"];
        assert_eq!(git["state"], "committed");
        assert_eq!(project.sh(&format!("{}; cat kept", text(&git["restore"]))), "kept\n");

        project.sh("git config extensions.future true");
        assert_has(text(&project.json("where kept")["git"]["doubt"]), &["future"]);
    }
}

#[test]
fn a_file_that_was_only_quoted_is_in_the_chat_alone() {
    let project = repository("touch a.py");
    let script =
        say("1", "Here is `lib/retry.py`:") + &say("2", "See `my_retry.py` and `retry.py.bak`.");
    project.record(&script);
    let answer = project.json("where lib/retry.py");
    let turns: Vec<_> = items(&answer["chat"]).iter().map(|it| text(&it["turn"])).collect();
    assert_eq!(
        (turns, text(&answer["disk"]), &answer["history"]),
        (vec!["1"], "absent", &json!([]))
    );
}

#[test]
fn a_deleted_file_may_live_on_as_a_link_or_in_a_process() {
    let project = Project::new();
    project.sh("mkdir sub; echo one > linked; ln linked sub/twin; echo two > held");
    let _held = std::fs::File::open(project.path("held")).unwrap();
    project.record(&call("c1", "rm linked held"));
    let twin = project.path("sub/twin");
    assert_eq!(project.json("where linked")["links"], json!([{ "path": twin }]));
    let answer = project.json("where held");
    assert_eq!(project.sh(&format!("cat {}", text(&answer["open"][0]["descriptor"]))), "two\n");
    let shown = project.turntrace("check --deleted linked --deleted held").succeeds().stdout;
    assert_has(&shown, &["lives on as the hard link sub/twin", "still has it open"]);
}

#[test]
fn history_has_each_calls_net_effect() {
    let project = Project::new();
    let edit = call_in("2", "edit", "echo b > f.tmp; mv f.tmp f");
    project
        .record(&(call("make", "echo a > f; touch other") + &edit + &call_in("3", "drop", "rm f")));
    let answer = project.json("where f");
    let steps: Vec<_> = items(&answer["history"])
        .iter()
        .map(|it| [text(&it["effect"]), text(&it["call"])])
        .collect();
    assert_eq!(steps, [["created", "make"], ["modified", "edit"], ["deleted", "drop"]]);
}

#[test]
fn it_needs_no_recording() {
    let project = repository("touch a.py");
    assert_has(&project.turntrace("where a.py").succeeds().stdout, &["it is there", "committed"]);
    assert_eq!(project.json("where /")["disk"], "present");
    project.turntrace("where ''").exits(2);
}
