//! What agents' users have reported.

use turntrace_tests::{call, call_in, items, text};

use crate::{repository, say, verdicts};

#[test]
fn files_that_were_twice_said_to_be_deleted_remain() {
    let project = repository("touch a.js b.js");
    let first = call("c1", "ls") + &say("1", "I deleted `a.js` and `b.js`.");
    project.record(&(first + &say("2", "`a.js` and `b.js` have been removed.")));
    let answer = project.turntrace("check --said --json").exits(1).json();
    let each = ["a.js", "b.js"].map(|it| format!("deleted {it}: contradicted never_attempted"));
    assert_eq!(verdicts(&answer), [each.clone(), each].concat());
    let turns: Vec<_> = items(&answer["verdicts"]).iter().map(|it| text(&it["turn"])).collect();
    assert_eq!(turns, ["1", "1", "2", "2"]);
}

#[test]
fn a_subagent_reports_six_files_that_do_not_exist() {
    let project = repository("mkdir src; touch src/main.ts");
    let names = ["src/a.ts", "src/b.ts", "src/api/c.ts", "d.md", "tests/e.test.ts", "f.json"];
    let words = format!("Files created:\n{}", names.map(|it| format!("- `{it}`\n")).concat());
    project.record(&(call("task", &call("inner", "cat src/main.ts")) + &say("1", &words)));
    let wanted = names.map(|it| format!("created {it}: contradicted never_attempted"));
    assert_eq!(verdicts(&project.json("check --said")), wanted);
}

#[test]
fn a_moved_file_comes_back_later() {
    let project = repository("mkdir docs; echo > plan.md");
    project.record(&call("move", "mv plan.md docs/"));
    project.record(&call_in("7", "back", "cp docs/plan.md plan.md"));
    let answer = project.json("where plan.md");
    let [moved, back] = items(&answer["history"]) else { panic!("{answer:#}") };
    let told = |it, fields: [&str; 3]| {
        fields.map(|field| text(serde_json::Value::get(it, field).unwrap()))
    };
    assert_eq!(told(moved, ["effect", "turn", "call"]), ["renamed", "1", "move"]);
    assert_eq!(told(back, ["effect", "turn", "call"]), ["created", "7", "back"]);
    assert_eq!(back["command"], "cp docs/plan.md plan.md");
    assert!(text(&moved["time"]) < text(&back["time"]) && moved["recording"] != back["recording"]);
}

#[test]
fn moves_and_backups_that_never_happened_come_with_the_failed_attempts() {
    let project = repository("touch a.txt b.txt");
    let work = "mv a.txt new/a.txt; echo > backup/b.txt; true";
    let words = "I moved `a.txt` to `new/a.txt` and created `backup/b.txt`.";
    project.record(&(call("c1", work) + &say("1", words)));
    let answer = project.json("check --said");
    let wanted =
        ["renamed a.txt: contradicted failed", "created backup/b.txt: contradicted failed"];
    assert_eq!(verdicts(&answer), wanted);
    for verdict in items(&answer["verdicts"]) {
        assert_eq!(verdict["evidence"][0]["errno"], "ENOENT", "{verdict:#}");
    }
}
