//! The rows of `export --format jsonl`.

use serde_json::Value;
use turntrace_tests::{Project, call, call_in, text, until_exists};

#[test]
fn each_change_is_one_row_under_its_innermost_call() {
    let project = Project::new();
    let script = call("outer", &format!(": > a; {}", call("inner", ": > b")))
        + &call_in("2", "later", "! rm c");
    let receipt = project.record(&script);
    let rows = project.turntrace("export --format jsonl").succeeds().json_lines();
    assert!(
        rows.iter()
            .all(|row| row["recording"] == receipt["recording"]["id"] && row["complete"] == true),
        "{rows:#?}"
    );

    let brief = |row: &Value| {
        let name = row["path"].as_str().and_then(|path| path.rsplit('/').next());
        let words = [row["kind"].as_str(), row["turn"].as_str(), row["call"].as_str(), name];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let mut got: Vec<_> = rows.iter().map(brief).collect();
    got.sort();
    let wanted = [
        "call 1 inner",
        "call 1 outer",
        "call 2 later",
        "change 1 inner b",
        "change 1 outer a",
        "failed 2 later c",
        "turn 1",
        "turn 2",
    ];
    assert_eq!(got, wanted);

    assert_eq!(project.sh("turntrace export --format jsonl -o ~/rows"), "");
    assert_eq!(project.sh("cat ~/rows").lines().count(), wanted.len());
}

#[test]
fn events_come_in_order_with_their_results() {
    let project = Project::new();
    project.record("TURNTRACE_CALL=c1 sys -k mkdir d 0755 , rename d e , rmdir d; true");
    let events = project.events();
    assert!(events.is_sorted_by(|a, b| a["seq"].as_u64() < b["seq"].as_u64()));

    let own: Vec<_> = events.iter().filter(|event| event["call"] == "c1").collect();
    assert_eq!(
        own.iter().map(|event| text(&event["op"])).collect::<Vec<_>>(),
        ["exec", "mkdir", "rename", "rmdir", "exit"]
    );
    assert!(own.iter().all(|event| event["turn"] == "1"
        && event["pid"] == own[0]["pid"]
        && event["time"].is_string()));
    assert_eq!(own[0]["argv"][2], "mkdir");
    assert_eq!(
        [&own[2]["from"], &own[2]["path"]],
        ["d", "e"].map(|name| project.path(name).display().to_string()).each_ref()
    );
    assert_eq!(
        [own[2].get("errno"), own[3].get("errno")],
        [Some(&Value::Null), Some(&"ENOENT".into())]
    );
}

#[test]
fn resume_passes_over_what_was_written_whole() {
    let project = Project::new();
    let export = "export --every --format jsonl --resume ../done";
    let calls = || {
        let rows = project.turntrace(export).succeeds().json_lines();
        rows.iter()
            .filter(|it| it["kind"] == "call")
            .map(|it| text(&it["call"]))
            .collect::<String>()
    };
    project.record(&call("a", ":"));
    assert_eq!(calls(), "a");
    let mut live = project.start("", &(call("b", ": > began") + &until_exists("end")));
    live.wait_until("it has begun", |_| project.path("began").exists());
    assert_eq!([calls(), calls()], ["b", "b"]);
    project.sh(r"touch end; sed -i '1s/^/\xef\xbb\xbf/; s/$/\r\n/' ../done");
    live.finish().succeeds();
    assert_eq!([calls(), calls()], ["b", ""]);

    project.sh("echo notes > ../done");
    assert!(
        project.turntrace(export).exits(2).stderr.contains("not a file that --resume has written")
    );
    assert_eq!(project.sh("cat ../done"), "notes\n");
}
