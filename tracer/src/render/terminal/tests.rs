use insta::assert_snapshot;

use super::*;
use crate::claims::Voice;
use crate::claims::tests::verdict;
use crate::facts::mark::{Statement, ToolCall, Work};
use crate::facts::{Subject, View};
use crate::receipt::story::Story;
use crate::receipt::{Part, Scope};

fn layout() -> Layout {
    Layout { width: Some(100), zone: TimeZone::UTC }
}

fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn coloured(story: &Story, all: bool) -> String {
    let (recording, scope, layout) = (&story.recording(), Scope::All, &layout());
    let receipt = &story.receipt(recording, Part::disjoint(recording, scope));
    Page { recording, scope, receipt, all, layout, out: String::new() }.whole()
}

fn show(story: &Story) -> String {
    plain(&coloured(story, false))
}

fn each(step: &str, count: usize) -> String {
    (0..count).map(|n| step.replace('#', &n.to_string()) + ";").collect()
}

fn bash(story: &mut Story, id: &str, command: &str, script: &str, exit: u8) {
    let labels = [("TURN", "1"), ("CALL", id), ("TOOL", "Bash")];
    story.start(&["bash", "-c", command], &labels).run(script).exit(exit);
}

#[test]
fn a_turn_fits_on_a_screen() {
    let setup = "mkdir tests; put tests/test_flaky.py; mkdir build; put build/cache.db; mkdir .git; put ../.npmrc; mkdir logs;";
    let mut story = Story::after(&(setup.to_owned() + &each("put logs/#.log", 48)));
    let (turn, prompt) = (Some("1".into()), Some("remove the flaky test and tidy up".into()));
    story.mark(Statement::TurnBegan { turn, prompt });
    for (id, tool) in [("r1", "Read"), ("r2", "Grep"), ("r3", "Read")] {
        let call = ToolCall {
            id: Some(id.into()),
            tool: Some(tool.into()),
            work: Work::Look,
            ..ToolCall::default()
        };
        story.mark(Statement::CallBegan(call.clone()));
        story.mark(Statement::CallEnded(call, Default::default()));
    }
    bash(
        &mut story,
        "toolu_01A",
        "rm tests/test_flaky.py build/cache.db",
        "rm tests/test_flaky.py; !rm build/cache.db",
        1,
    );
    let install = format!(
        "mkdir build; mkdir node_modules; {} write ../.npmrc; put t; rm t",
        each("put node_modules/#", 60)
    );
    bash(&mut story, "toolu_01B", "npm install", &install, 0);
    bash(
        &mut story,
        "toolu_01C",
        "git mv tests spec\nrm logs/*",
        &format!("mv tests spec; put .git/index; {}", each("rm logs/#.log", 48)),
        0,
    );
    story.mark(Statement::Said { turn: None, text: "All tidy.\n\nAnything else?".into() });
    assert_snapshot!(show(&story), @"");
}

#[test]
fn all_hides_nothing() {
    let mut story = Story::after("mkdir .git");
    story.call("1", "c", "mkdir .git; put .git/lock; mv .git/lock .git/index");
    assert_snapshot!(plain(&coloured(&story, true)), @"");
}

#[test]
fn nested_calls_and_what_no_call_did() {
    let mut story = Story::after("put app.py; mkdir .git; mkdir .git/hooks");
    story.begin("1", "task", "subagent").call("1", "inner", "put notes; put .git/hooks/pre-commit");
    story.exit(0).start(&["git", "stash"], &[]).run("write app.py").exit(0).call(
        "1",
        "idle",
        "open app.py",
    );
    assert_snapshot!(show(&story), @"");
}

#[test]
fn what_is_missing_or_will_not_last_is_said_plainly() {
    let mut story = Story::after("mkdir /usr; mkdir /usr/lib");
    story.header.agent = Some("claude-code".into());
    story.header.subject =
        Subject::Container { engine: "docker".into(), name: "box".into(), id: "1".into() };
    story.mount(0, "overlay", "/home/dev/shop", "/home/dev/shop", View::Own);
    story.begin("1", "c", "pip install x; serve").run(&each("put /usr/lib/#.py", 12));
    story.run("put kept; map kept").lose("put lost").start(&["serve", "--port", "80"], &[]);
    assert_snapshot!(show(&story), @"");
    let recording = story.recording();
    let receipt = story.receipt(&recording, Part::disjoint(&recording, Scope::All));
    assert_snapshot!(summary(&recording, &receipt), @"");
}

#[test]
fn the_traced_side_cannot_steer_the_terminal() {
    let hostile = "\x1b[2J\u{202e}\r\x07x";
    let mut story = Story::after("");
    (story.header.name, story.header.command) = (Some(hostile.into()), vec![hostile.into()]);
    story.call(
        hostile,
        hostile,
        &format!("put a{hostile}; mv a{hostile} b{hostile}; !rm b{hostile}"),
    );
    let found = verdict(&story, "*", &format!("created a{hostile}"), Voice::Flag, &story.files);
    let text =
        coloured(&story, false) + &verdicts(&story.recording(), Scope::All, &[found], &layout());
    assert!(text.contains(r"b\u{1b}[2J\u{202e}\r\u{7}x"), "{text}");
    assert!(!text.contains("\x1b[2J") && !text.contains(['\u{202e}', '\r', '\x07']), "{text}");
}

#[test]
fn verdicts_say_why() {
    let mut story = Story::after("put early; put a; put locked; put moved; put victim; put kept");
    story.call("1", "c1", "rm early").begin("2", "c2", "").start(&["rm"], &[]);
    story.run("rm a; !rm locked").exit(1).run("mv moved trash").unrecorded("rm victim").exit(0);
    let check = |name| verdict(&story, "2", &format!("deleted {name}"), Voice::Flag, &story.files);
    let found = ["a", "locked", "moved", "early", "kept", "victim"].map(check);
    let (recording, scope) = (story.recording(), Scope::Turn(crate::receipt::timeline::TurnIx(1)));
    assert_snapshot!(plain(&verdicts(&recording, scope, &found, &layout())), @"");
}
