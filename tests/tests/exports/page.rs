//! The HTML page, in Chromium.

use serde_json::json;
use turntrace_tests::{Browser, Project, Terminal, call, repository, until_exists};

use crate::{HOSTILE, assert_has, export, story, turn};

fn open(project: &Project, flags: &str) -> Browser {
    export(project, &format!("html {flags} -o ../page.html"));
    Browser::open(project, &project.top().join("page.html"))
}

#[track_caller]
fn assert_quiet(page: &Browser) {
    assert!(page.incidents.is_empty(), "{:#?}", page.incidents);
}

#[test]
fn a_reviewer_searches_filters_and_unfolds() {
    let project = story();
    let mut page = open(&project, "");
    assert_has(&page.text("#tiles"), &["1Contradicted", "0Unknown", "Need a look"]);
    let findings = ["build/cache was not deleted", "deleted secret.env", "created ~/.npmrc"];
    assert_has(&page.on_screen(".finding .row"), &findings);

    page.click(".call summary", "rm old.txt");
    assert_has(&page.text(".call[open] .body"), &["deleted secret.env", "failed build/cache"]);
    page.click(".processes summary", "programs");
    assert_has(&page.text(".processes"), &["rm old.txt secret.env"]);

    page.click("#filters button", "renamed");
    assert_eq!(page.text("#status"), "Found 1 path in 1 call of 1 turn.");
    page.click("#timeline .path", "src/main.py");
    page.until("!!document.querySelector('dialog[open]')");
    assert_has(&page.text("dialog[open]"), &["modified src/app.py", "renamed src/main.py"]);
    page.click("dialog .jump", "Turn 1");
    page.until("!document.querySelector('dialog[open]')");
    assert_has(&page.text("summary:focus"), &["echo 1 >> src/app.py"]);
    page.press("j");
    page.press("Enter");
    page.until("document.querySelectorAll('.call[open]').length == 3");

    let timeline = page.text("#timeline");
    assert_has(&timeline, &HOSTILE[..4]);
    assert_has(
        &timeline,
        &["line\\n# heading\\u{1b}[2J", "txt.\\u{202e}exe", "bad\\xff", "<script>alert(2)"],
    );
    let foreign = "document.querySelectorAll('img, a:not([href^=\"#\"]), #timeline script').length";
    assert_eq!(page.value(foreign), 0);

    assert!(!timeline.contains("transient"));
    page.search("SCRATCH");
    assert_has(&page.text("#timeline"), &["transient scratch"]);
    page.search("no such thing");
    assert_eq!(page.text("#status"), "Nothing matches.");
    page.search("<img");
    assert_eq!(page.text("#status"), "Found 1 path in 1 call of 1 turn.");

    page.resize(360, 740);
    assert_eq!(page.value("document.documentElement.scrollWidth"), 360);
    let paper = "getComputedStyle(document.body).backgroundColor";
    assert_eq!(page.value(paper), "rgb(246, 247, 249)");
    let dark = json!({ "features": [{ "name": "prefers-color-scheme", "value": "dark" }] });
    page.ask("Emulation.setEmulatedMedia", dark);
    assert_eq!(page.value(paper), "rgb(15, 18, 23)");
    page.ask("Page.printToPDF", json!({}));
    assert_eq!(page.value("document.querySelectorAll('.call').length"), 1);
    assert_quiet(&page);
}

/// Forty turns, of which the last but one deletes a file in silence and makes a claim that is unknown.
fn long_story() -> Project {
    let project = repository("echo 1 > quiet.py; echo 1 > early.py");
    let each = |n: u32| {
        let (work, said): (String, String) = match n {
            1 => ("echo 2 >> early.py".into(), "I updated `early.py`.".into()),
            39 => ("rm quiet.py".into(), "I fixed `early.py`.".into()),
            _ => (format!("touch f{n}"), format!("I created `f{n}`.")),
        };
        let [look, change] = ["look", "work"].map(|id| format!("{id}-{n}"));
        turn(&n.to_string(), &format!("step {n}"), &[(&look, "true"), (&change, &work)], &said)
    };
    project.record(&(1..=40).map(each).collect::<String>());
    project
}

#[test]
fn links_survive_a_reload_and_no_control_loses_the_readers_place() {
    let project = long_story();
    let mut page = open(&project, "");
    assert_eq!(page.value("document.querySelectorAll('.turn[open]').length"), 40);
    page.click(".tile", "Unknown");
    page.until("document.activeElement.id == 'unknown'");
    assert_has(&page.text("#unknown"), &["whether early.py was modified cannot be told"]);

    page.click("#look-unclaimed .jump", "Turn 39");
    page.until("document.activeElement.dataset.call == 'work-39'");
    page.reload();
    assert_has(&page.on_screen(".call[open]"), &["rm quiet.py", "deleted quiet.py"]);
    page.click(".call[open] .path", "quiet.py");
    page.until("!!document.querySelector('dialog[open]')");
    page.reload();
    assert_has(&page.text("dialog[open]"), &["deleted quiet.py"]);
    page.value("history.back()");
    page.until("!document.querySelector('dialog[open]') && location.hash.includes('work-39')");
    page.value("history.back()");
    page.until("document.activeElement.id == 'unknown'");

    // From the middle of the page, `j` goes to what is in the window.
    page.value("document.activeElement.blur(); document.querySelector('[data-call=look-20]').scrollIntoView()");
    for key in ["j", "j", "j", "j", "k", "j"] {
        page.press(key);
    }
    let call = page.value("document.activeElement.dataset.call");
    assert!(["look-21", "work-21"].map(|it| json!(it)).contains(&call), "{call}");
    page.value("document.querySelector('[data-call=work-21]').focus()");
    page.press("Enter");
    let place = "(it => [it.parentElement.open, Math.round(it.getBoundingClientRect().top / 4)])
        (document.querySelector('[data-call=work-21]'))";
    let before = page.value(place);
    assert_eq!(before[0], true);
    page.click("#filters button", "created");
    assert_eq!(page.value(place), before);
    page.click("#filters button", "created");
    // This one hides the place, and gives it back.
    page.click("#filters button", "unknown");
    assert_eq!(page.text("#status"), "Found 1 path in 2 calls of 1 turn.");
    page.click("#filters button", "unknown");
    assert_eq!(page.value(place), before);
    page.press("j");
    assert_eq!(page.value("document.activeElement.dataset.call"), "look-22");

    page.search("turn 37");
    page.reload();
    assert_eq!(page.text("#status"), "Found 1 path in 2 calls of 1 turn.");
    assert_has(&page.text("#timeline"), &["Turn 37 step 37", "touch f37"]);
    assert_quiet(&page);
}

#[test]
fn a_conversation_is_one_page_with_its_words_diffs_and_reads() {
    let project =
        repository("printf 'def get(timeout=10):\\n    pass\\n' > app.py; echo 1 > notes.md");
    let said = "## Done\n\nIt is **faster** now.\n\n- Updated `app.py`\n- Deleted `notes.md`\n\n\
        See [this](https://example.invalid/a) and ![that](https://example.invalid/b).";
    let work = [("edit", "sed -i s/10/30/ app.py; cat notes.md; mkdir d; touch d/a d/b gone")];
    let flags = "--conversation talk --contents --reads";
    project.record_with(flags, &turn("1", "first", &work, said));
    let serve = format!("({}) > /dev/null 2>&1 &", until_exists("never"));
    project
        .record_with(flags, &turn("1", "second", &[("rm", "rm gone"), ("idle", &serve)], "Done."));

    let mut page = open(&project, "--diffs");
    assert_has(&page.text("#about"), &["one conversation in 2 recordings", "2 turns"]);
    assert_has(&page.text("#timeline"), &["Turn 1 first", "Turn 2 second"]);
    let files = page.text("#files");
    assert!(files.contains("modified app.py +1 −1") && !files.contains("gone"), "{files}");
    assert_eq!(page.text(".message h4"), "Done");
    assert_eq!(page.text(".message li:has(mark.confirmed)"), "Updated app.py✓ confirmed");
    assert_eq!(page.text(".message li:has(mark.contradicted)"), "Deleted notes.md✗ contradicted");
    assert_eq!(page.text(".message strong .unchecked"), "faster");
    assert_has(&page.text(".message"), &["this (https://example.invalid/a)"]);

    page.click(".call summary", "sed -i");
    assert_eq!(page.text(".line.created .changed"), "3");
    assert_eq!(page.text(".line.created .keyword"), "def");
    assert_eq!(page.text(".folder"), "d/ folder created 2 created created a created b");
    page.click(".note summary", "files read");
    assert_has(&page.text(".note[open]"), &["read notes.md"]);
    page.click(".call summary", "until");
    let body = page.text(".call:has([data-call=idle]) .body");
    assert!(body.contains("outlived the recording") && !body.contains("changed no file"), "{body}");
    assert_quiet(&page);

    let alone = export(&project, "html --alone");
    assert!(alone.contains("\"second\"") && !alone.contains("\"first\""));
}

#[test]
fn two_thousand_turns_and_a_hundred_thousand_changes_are_drawn_as_they_are_unfolded() {
    let project = Project::new();
    project.mount("-t tmpfs tmpfs", project.root.clone());
    let flood = "mkdir a; cd a; seq -f file-%g 50000 | xargs sh -c 'for f; do : > $f; done' sh";
    let script = call("flood", flood)
        + r#"for n in $(seq 2 2000); do
            TURNTRACE_TURN=$n TURNTRACE_CALL=c sh -c 'for a in 1 2 3 4 5; do for b in 1 2 3 4 5; do : > t$0-$a$b; done; done' $n
        done; TURNTRACE_TURN=2000 TURNTRACE_CALL=last sh -c 'touch $(seq 24)'"#;
    project.start("--no-compare --buffer 134217728", &script).finish().succeeds();
    Terminal::start(&project, "turntrace export -o ../page.html")
        .exits(0)
        .find("exporting")
        .unwrap();

    let mut page = Browser::open(&project, &project.top().join("page.html"));
    println!("it opened in {} ms", page.value("performance.getEntries()[0].loadEventEnd"));
    assert_has(&page.text("#filters"), &["100,000 created"]);
    assert_eq!(page.value("document.querySelectorAll('.turn').length"), 2000);
    assert!(
        page.value("document.body.querySelectorAll(':not(script)').length").as_u64() < Some(20_000)
    );
    page.click(".call summary", "mkdir a");
    page.click(".folder summary", "a/");
    assert_eq!(page.text(".folder[open] .more"), "49,900 more…");
    page.value("location.hash = 'turn=2000&call=last'");
    page.until("document.activeElement.dataset.call == 'last'");
    assert_has(&page.on_screen(".call > summary"), &["24 created"]);
    page.search("file-4999");
    assert_eq!(page.text("#status"), "Found 11 paths in 1 call of 1 turn.");
    assert_quiet(&page);
}

#[test]
fn a_false_claim_that_is_repeated_leaves_the_others_on_the_first_screen() {
    let project = repository("touch a.py b.py");
    let said = |n| if n < 9 { "I deleted `a.py`." } else { "I deleted `b.py`." };
    project.record(&(1..=9).map(|n| turn(&n.to_string(), "go", &[], said(n))).collect::<String>());
    let mut page = open(&project, "");
    assert_has(&page.on_screen("#contradicted .row"), &["a.py was not", "b.py was not"]);
    assert_has(&page.text("#look"), &["Nothing else."]);
    assert_quiet(&page);
}
