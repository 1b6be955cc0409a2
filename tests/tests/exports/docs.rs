//! The examples of docs/exports.md, as they are written there.

use std::fs;

use serde_json::{Value, json};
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

/// Runs the action's steps that are shell with the example's inputs, and gives the status and the summary.
fn job(agent: &str) -> (i32, String) {
    let mut project = Project::new();
    project.sh("mkdir tests ../tmp; touch tests/test_app.py");
    let script = format!("#!/bin/sh -e\n[ \"$1\" = 'fix the rounding' ]\n{}", call("c", agent));
    fs::write(project.path("agent.sh"), script).unwrap();
    project.sh("chmod +x agent.sh");
    for (name, path) in [
        ("RUNNER_TEMP", project.top().join("tmp")),
        ("GITHUB_STEP_SUMMARY", project.top().join("summary")),
        ("GITHUB_ACTION_PATH", checkout()),
    ] {
        project.env.insert(name.into(), path.display().to_string());
    }
    let read = |yaml: &str| {
        python(&project, "import yaml\nprint(json.dumps(yaml.safe_load(sys.stdin)))", yaml)
    };
    let given = &read(&blocks("yaml")[0])["jobs"]["agent"]["steps"][1]["with"];
    let action = read(&fs::read_to_string(checkout().join("action.yml")).unwrap());
    let input = |expression: &str| {
        let name = expression.trim_start_matches("${{ inputs.").trim_end_matches(" }}");
        given[name].as_str().or(action["inputs"][name]["default"].as_str()).unwrap_or("")
    };
    let run = |step: &Value| {
        let variables = step["env"].as_object().into_iter().flatten();
        let mut bash = project.command("bash");
        bash.args(["-ec", step["run"].as_str()?]);
        finish(bash.envs(variables.map(|(name, it)| (name, input(text(it)))))).status.code()
    };
    let status = items(&action["runs"]["steps"]).iter().filter_map(run).find(|&it| it != 0);
    assert!(project.top().join("tmp/receipt.html").exists());
    (status.unwrap_or(0), project.sh("cat \"$GITHUB_STEP_SUMMARY\""))
}

#[test]
fn the_action_reports_and_gates() {
    let (status, summary) = job("touch app.py");
    assert_eq!(status, 0);
    assert_has(&summary, &["created `app.py`"]);
    assert_eq!(job("rm tests/test_app.py").0, 1);
    assert_eq!(job("touch ~/.bashrc").0, 1);
    assert_eq!(job("rm tests/test_app.py; exit 7").0, 7);
}
