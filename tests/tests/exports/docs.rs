//! The examples of docs/exports.md, as they are written there.

use std::fs;

use serde_json::json;
use turntrace_tests::{Project, call, finish, items, text};

use crate::{assert_has, checkout, python, story};

fn blocks(language: &str) -> Vec<String> {
    let page = fs::read_to_string(checkout().join("docs/exports.md")).unwrap();
    let fence = format!("```{language}\n");
    page.split(&fence).skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect()
}

#[test]
fn the_duckdb_queries_answer() {
    let project = story();
    project.record(&call("c", "rm src/main.py; echo 2 > ~/.npmrc"));
    project.sh(blocks("sh").iter().find(|block| block.contains("--every")).unwrap());
    let program = "import duckdb
print(json.dumps([duckdb.execute(query).fetchall() for query in json.load(sys.stdin)], default=str))";
    let answers = python(&project, program, &json!(blocks("sql")).to_string());
    let [_, false_claims, deletes, shared, refused, incomplete] = items(&answers) else {
        panic!("{answers:#}")
    };

    let first = &project.json("list")["recordings"][1]["id"];
    assert_eq!(*false_claims, json!([[first, "deleted", "failed", 1, ["build/cache"]]]));
    let path = |name| project.path(name).display().to_string();
    let deleted: Vec<_> = items(deletes).iter().map(|row| text(&row[0])).collect();
    assert_eq!(deleted, ["old.txt", "secret.env", "src/main.py"].map(path));
    assert_has(text(&deletes[2][1]), &["rm src/main.py"]);
    assert!(items(shared).contains(&json!([project.home.join(".npmrc"), 2])), "{shared}");
    assert!(items(refused).contains(&json!(["rmdir", "ENOTEMPTY", 1])), "{refused}");
    assert_eq!(*incomplete, json!([]));
}

/// Runs the steps that are shell, and gives their statuses and the summary.
fn job(agent: &str) -> (Vec<i32>, String) {
    let mut project = Project::new();
    project.sh("mkdir tests ../tmp; touch tests/test_app.py");
    fs::write(project.path("agent.sh"), format!("#!/bin/sh\n{}", call("c", agent))).unwrap();
    project.sh("chmod +x agent.sh");
    for (name, path) in [("RUNNER_TEMP", "tmp"), ("GITHUB_STEP_SUMMARY", "summary")] {
        project.env.insert(name.into(), project.top().join(path).display().to_string());
    }
    let workflow = python(
        &project,
        "import yaml\nprint(json.dumps(yaml.safe_load(sys.stdin)))",
        &blocks("yaml")[0],
    );
    let scripts =
        items(&workflow["jobs"]["agent"]["steps"]).iter().filter_map(|it| it["run"].as_str());
    let run = |script| finish(project.command("bash").args(["-ec", script])).status.code().unwrap();
    let statuses = scripts.map(run).collect();
    assert!(project.top().join("tmp/receipt.html").exists());
    (statuses, project.sh("cat \"$GITHUB_STEP_SUMMARY\""))
}

#[test]
fn the_actions_job_reports_and_gates() {
    let (statuses, summary) = job("touch app.py");
    assert_eq!(statuses, [0, 0, 0]);
    assert_has(&summary, &["created `app.py`"]);
    assert_eq!(job("rm tests/test_app.py").0, [0, 0, 1]);
    assert_eq!(job("touch ~/.bashrc").0, [0, 0, 1]);
}
