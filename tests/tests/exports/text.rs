//! CSV, Markdown and OCSF.

use serde_json::{Value, json};
use turntrace_tests::{Project, call_in, items, text};

use crate::{HOSTILE, assert_has, export, python, story};

const READ_CSV: &str = "import csv, io
print(json.dumps(list(csv.DictReader(io.TextIOWrapper(sys.stdin.buffer, 'utf-8-sig', newline=''), strict=True))))";

/// The fields that are lists of objects, and so have no column.
const LISTS: [&str; 3] = ["commands", "survivors", "evidence"];

#[test]
fn csv_has_the_rows_of_jsonl_and_no_formula() {
    let (project, eventful) = (story(), crate::rows::eventful());
    let head = export(&eventful, "csv");
    for row in eventful.turntrace("export --format jsonl").json_lines() {
        let has =
            |field: &str| head.lines().next().unwrap().split(',').any(|it| it.ends_with(field));
        let mut fields = row.as_object().unwrap().keys();
        assert_eq!(fields.find(|it| !LISTS.contains(&it.as_str()) && !has(it)), None);
    }
    for flags in ["", "--events"] {
        let table = export(&project, &format!("csv {flags}"));
        assert!(table.starts_with("\u{feff}kind,"));
        let table = python(&project, READ_CSV, &table);
        let rows = project.turntrace(&format!("export --format jsonl {flags}")).json_lines();
        assert_eq!(items(&table).len(), rows.len());
        for (cells, row) in items(&table).iter().zip(&rows) {
            assert_eq!(cells["kind"], row["kind"]);
            let cells = cells.as_object().unwrap();
            assert!(cells.values().all(|cell| !text(cell).starts_with(['=', '+', '-', '@'])));
            let fields = row.as_object().unwrap().keys();
            let mut wanted = fields.filter(|field| !LISTS.contains(&field.as_str()));
            assert_eq!(wanted.find(|field| !cells.contains_key(*field)), None);
        }
        let has = |name: &str| {
            let path = project.path(name).display().to_string();
            items(&table).iter().any(|row| row["path"] == path && row["call"] == "'=1+1")
        };
        assert!(has(HOSTILE[3]) && has("line\n# heading\\u{1b}[2J") && has("txt.\\u{202e}exe"));
    }
}

#[test]
fn markdown_opens_with_what_to_worry_about() {
    let summary = export(&story(), "markdown");
    let (top, turns) = summary.split_once("### Turn 1").unwrap();
    assert_has(
        top,
        &[
            "1 contradicted, 1 confirmed",
            "**contradicted**: `build/cache` was not deleted (directory not empty",
            "- deleted `secret.env` (unclaimed) · turn 2",
            "- created `~/.npmrc` · turn 1",
            "- deleted `old.txt`",
        ],
    );
    assert!(top.find("contradicted**") < top.find("secret.env"), "{top}");
    assert_has(
        turns,
        &[
            "- created `<img src=x onerror=alert(1)>`\n",
            "- created ``` ``[a](b) @someone | #1 ` ```\n",
            "- created `line\\n# heading\\u{1b}[2J`\n",
            "````text\n</script>",
            "- renamed `src/app.py` → `src/main.py`\n",
            "- **failed** to rmdir `build/cache`",
        ],
    );
}

#[test]
fn markdown_fits_a_comment_and_says_what_it_left_out() {
    let project = Project::new();
    let script =
        |n| format!("for i in 1 2 3; do : > {}-{n}-$i; done # {}", "n".repeat(30), "x".repeat(120));
    project
        .record(&(1..=250).map(|n| call_in(&n.to_string(), "c", &script(n))).collect::<String>());
    let summary = export(&project, "markdown");
    assert!(summary.len() < 65_536, "{} bytes", summary.len());
    assert_has(&summary, &["250 turns", "Turn 250", "to fit a comment, the calls"]);
    assert!(!export(&project, "markdown --turn 7").contains("to fit a comment"));
}

#[test]
fn ocsf_has_file_and_process_activity() {
    let project = story();
    let events = project.turntrace("export --format ocsf --turn 2").succeeds().json_lines();
    let find = |kind: u32, object: &str, name: &str| -> &Value {
        let found = events.iter().find(|it| it["type_uid"] == kind && it[object]["name"] == name);
        found.unwrap_or_else(|| panic!("no {kind} of {name} in {events:#?}"))
    };
    let rename = find(100105, "file", "app.py");
    assert_eq!(
        [&rename["file_result"]["name"], &rename["actor"]["process"]["name"]],
        ["main.py", "mv"]
    );
    assert_eq!(rename["unmapped"]["turntrace"]["call"], "move");
    let refused = find(100104, "file", "cache");
    assert_eq!([&refused["status_id"], &refused["status_code"]], [&json!(2), &json!("ENOTEMPTY")]);
    assert_eq!(find(100701, "process", "rm")["actor"]["process"]["name"], "sh");
    assert_eq!(find(100702, "process", "rmdir")["exit_code"], 1);
    assert_eq!(find(100101, "file", "scratch")["file"]["type_id"], 1);
}
