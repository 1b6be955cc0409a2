//! The HTML page, in Chromium.

use serde_json::json;
use turntrace_tests::{Project, Terminal, call, call_in};

use crate::browser::Browser;
use crate::{HOSTILE, assert_has, export, story};

#[test]
fn a_reviewer_searches_filters_and_unfolds() {
    let project = story();
    export(&project, "html -o ../page.html");
    let mut page = Browser::open(&project, &project.top().join("page.html"));
    let tiles = ["1 Contradicted claims", "1 Unclaimed deletes", "1 Outside the project", "0 Lost"];
    assert_has(&page.text("#tiles"), &tiles);
    assert_has(&page.text("#findings"), &["deleted build/cache", "secret.env", "~/.npmrc"]);

    page.click(".call summary", "rm old.txt");
    page.until("!!document.querySelector('.call[open] .body')");
    assert_has(&page.text(".call[open] .body"), &["deleted secret.env", "failed build/cache"]);
    page.click(".processes summary", "programs");
    page.until("!!document.querySelector('.process')");
    assert_has(&page.text(".processes"), &["rm old.txt secret.env"]);

    page.click("#filters button", "renamed");
    assert_eq!(page.text("#status"), "Found 1 path in 1 call.");
    page.click("#timeline .path", "src/main.py");
    assert_has(&page.text("dialog[open]"), &["modified src/app.py", "renamed src/main.py"]);
    page.click("dialog .jump", "Turn 1");
    assert_has(&page.text("summary:focus"), &["echo 1 >> src/app.py"]);
    page.press("j");
    page.press("Enter");
    page.until("document.querySelectorAll('.call[open] .body').length == 2");

    let timeline = page.text("#timeline");
    assert_has(&timeline, &HOSTILE[..4]);
    assert_has(
        &timeline,
        &["line\\n# heading\\u{1b}[2J", "txt.\\u{202e}exe", "bad\\xff", "<script>alert(2)"],
    );
    assert_eq!(page.value("document.querySelectorAll('img, a, #timeline script').length"), 0);

    assert!(!timeline.contains("transient"));
    page.search("SCRATCH");
    assert_has(&page.text("#timeline"), &["transient scratch"]);
    page.search("no such thing");
    assert_eq!(page.text("#status"), "Nothing matches.");
    page.search("<img");
    assert_eq!(page.text("#status"), "Found 1 path in 1 call.");

    let phone = json!({ "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": true });
    page.ask("Emulation.setDeviceMetricsOverride", phone);
    assert_eq!(page.value("document.documentElement.scrollWidth"), 360);
    page.ask("Page.printToPDF", json!({}));
    assert_eq!(page.value("document.querySelectorAll('.call').length"), 1);
    assert!(page.incidents.is_empty(), "{:#?}", page.incidents);
}

#[test]
fn a_hundred_thousand_changes_are_drawn_as_they_are_unfolded() {
    let project = Project::new();
    project.mount("-t tmpfs tmpfs", project.root.clone());
    let flood = |folder| {
        format!(
            "mkdir {folder}; cd {folder}; seq -f file-%g 50000 | xargs sh -c 'for f; do : > $f; done' sh"
        )
    };
    let script = call("first", &flood("a")) + &call_in("2", "second", &flood("b"));
    project.start("--buffer 134217728", &script).finish().succeeds();
    Terminal::start(&project, "turntrace export --format html -o ../page.html")
        .exits(0)
        .find("exporting")
        .unwrap();

    let mut page = Browser::open(&project, &project.top().join("page.html"));
    assert_has(&page.text("#filters"), &["100,002 created"]);
    page.click("#unfold", "Unfold");
    page.click(".folder summary", "b/");
    page.until("!!document.querySelector('.folder[open] .more')");
    assert_eq!(page.text(".folder[open] .more"), "49,900 more…");
    page.search("file-4999");
    assert_eq!(page.text("#status"), "Found 22 paths in 2 calls.");
    page.search("file-");
    assert!(page.value("document.querySelectorAll('*').length").as_u64() < Some(2_000));
    assert!(page.incidents.is_empty(), "{:#?}", page.incidents);
}
