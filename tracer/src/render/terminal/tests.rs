use insta::assert_snapshot;

use super::*;
use crate::claims::Voice;
use crate::claims::tests::verdict;
use crate::facts::mark::{Statement, ToolCall, Work};
use crate::facts::{Subject, View};
use crate::receipt::Scope;
use crate::receipt::scenario::Scenario;
use crate::report::summary::tests::summarise;
use crate::report::view;

fn layout() -> Layout {
    Layout { width: Some(100), zone: TimeZone::UTC }
}

fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn coloured(scenario: &Scenario, all: bool) -> String {
    let (recording, scope, layout) = (&scenario.recording(), Scope::All, &layout());
    let mut text = String::new();
    let summary = summarise(scenario, recording, |view, turns| {
        text = Page::new(view::View { all, ..view }, layout).turns(turns);
    });
    Frame { recording, scope, all, layout }.around(&text, &summary)
}

fn show(scenario: &Scenario) -> String {
    plain(&coloured(scenario, false))
}

fn each(step: &str, count: usize) -> String {
    (0..count).map(|n| step.replace('#', &n.to_string()) + ";").collect()
}

fn bash(scenario: &mut Scenario, id: &str, command: &str, script: &str, exit: u8) {
    let labels = [("TURN", "1"), ("CALL", id), ("TOOL", "Bash")];
    scenario.start(&["bash", "-c", command], &labels).run(script).exit(exit);
}

#[test]
fn a_turn_fits_on_a_screen() {
    let setup = "mkdir tests; put tests/test_flaky.py; mkdir build; put build/cache.db; mkdir .git; put ../.npmrc; mkdir logs;";
    let mut scenario = Scenario::after(&(setup.to_owned() + &each("put logs/#.log", 48)));
    let (turn, prompt) = (Some("1".into()), Some("remove the flaky test and tidy up".into()));
    scenario.mark(Statement::TurnBegan { turn, prompt });
    for (id, tool) in [("r1", "Read"), ("r2", "Grep"), ("r3", "Read")] {
        let call = ToolCall {
            id: Some(id.into()),
            tool: Some(tool.into()),
            work: Work::Look,
            ..ToolCall::default()
        };
        scenario.mark(Statement::CallBegan(call.clone()));
        scenario.mark(Statement::CallEnded(call, Default::default()));
    }
    bash(
        &mut scenario,
        "toolu_01A",
        "rm tests/test_flaky.py build/cache.db",
        "rm tests/test_flaky.py; !rm build/cache.db",
        1,
    );
    let install = format!(
        "mkdir build; mkdir node_modules; {} write ../.npmrc; put t; rm t",
        each("put node_modules/#", 60)
    );
    bash(&mut scenario, "toolu_01B", "npm install", &install, 0);
    bash(
        &mut scenario,
        "toolu_01C",
        "git mv tests spec\nrm logs/*",
        &format!("mv tests spec; put .git/index; {}", each("rm logs/#.log", 48)),
        0,
    );
    scenario.mark(Statement::Said { turn: None, text: "All tidy.\n\nAnything else?".into() });
    assert_snapshot!(show(&scenario), @r#"
    recording r1  agent  in ~/shop  2023-11-14 22:13

    claims          the agent's words were not recorded
    needs a look
      test changed  deleted tests/test_flaky.py               call toolu_01A
      test changed  renamed tests/ → spec/                    call toolu_01C
      setting       modified ~/.npmrc                         call toolu_01B
    files           50 changed
      deleted       tests/test_flaky.py                       call toolu_01A
      deleted       48 files in logs/ (0.log, 1.log, 10.log, …)  call toolu_01C
      renamed       tests/ → spec/                            call toolu_01C
      generated     60 files: node_modules/

    turn 1  "remove the flaky test and tidy up"
      3 calls that changed nothing: 1 Grep, 2 Read
      Bash  rm tests/test_flaky.py build/cache.db             toolu_01A  exit 1
        deleted   tests/test_flaky.py
        failed    unlink build/cache.db: permission denied
      Bash  npm install                                       toolu_01B  exit 0
        modified  ~/.npmrc                                    outside the project
        generated 60 files: node_modules/
      Bash  git mv tests spec ⏎ rm logs/*                     toolu_01C  exit 0
        deleted   48 files in logs/  (0.log, 1.log, 10.log, 11.log, …)
        renamed   tests/ → spec/
        changed   .git/  (1 file)
      said  "All tidy. ⏎ Anything else?"

    6 calls, 113 changes, no events lost. 1 temporary file and 1 routine failure hidden (--all).
    "#);
}

#[test]
fn all_hides_nothing() {
    let mut scenario = Scenario::after("mkdir .git");
    scenario.call("1", "c", "mkdir .git; put .git/lock; mv .git/lock .git/index");
    assert_snapshot!(plain(&coloured(&scenario, true)), @r"
    recording r1  agent  in ~/shop  2023-11-14 22:13

    claims          the agent's words were not recorded
    needs a look    nothing
    files           none of the project's changed

    turn 1
      $ mkdir .git; put .git/lock; mv .git/lock .git/index    c  exit 0
        created   .git/index
        transient .git/lock
        failed    mkdir .git: file exists

    1 call, 1 change, no events lost.
    ");
}

#[test]
fn nested_calls_and_what_no_call_did() {
    let mut scenario = Scenario::after("put app.py; mkdir .git; mkdir .git/hooks");
    scenario.begin("1", "task", "subagent").call(
        "1",
        "inner",
        "put notes; put .git/hooks/pre-commit",
    );
    scenario
        .exit(0)
        .start(&["git", "stash"], &[])
        .start(&["/usr/libexec/git-core/git", "reset"], &[])
        .run("write app.py")
        .exit(0)
        .exit(0)
        .call("1", "idle", "open app.py");
    assert_snapshot!(show(&scenario), @r"
    recording r1  agent  in ~/shop  2023-11-14 22:13

    claims          the agent's words were not recorded
    needs a look
      setting       created .git/hooks/pre-commit             call inner
    files           2 changed
      created       notes                                     call inner
      modified      app.py

    turn 1
      $ subagent                                              task  exit 0
        $ put notes; put .git/hooks/pre-commit                inner  exit 0
          created   .git/hooks/pre-commit
          created   notes
      $ open app.py                                           idle  exit 0
      no call  git stash
        modified  app.py

    3 calls, 3 changes, no events lost.
    ");
}

#[test]
fn what_is_missing_or_will_not_last_is_said_plainly() {
    let mut scenario = Scenario::after("mkdir /usr; mkdir /usr/lib");
    scenario.header.agent = Some("claude-code".into());
    scenario.header.subject =
        Subject::Container { engine: "docker".into(), name: "box".into(), id: "1".into() };
    scenario.mount(0, "overlay", "/home/dev/shop", "/home/dev/shop", View::Own);
    scenario.begin("1", "c", "pip install x; serve").run(&each("put /usr/lib/#.py", 12));
    scenario.run("put kept; map kept").lose("put lost").start(&["serve", "--port", "80"], &[]);
    assert_snapshot!(show(&scenario), @r"
    recording r1  container box  in ~/shop  2023-11-14 22:13

    claims          the agent's words were not recorded
    needs a look
      outside       created 12 files in /usr/lib/ (0.py, 1.py, 10.py, …)  call c
      running       sh -c 'pip install x; serve' (pid 102)  (no longer recorded)  call c
      running       serve --port 80 (pid 103)  (no longer recorded)  call c
      fleeting      12 files under /usr/lib are in the container's own layer, and will go when it is recreated.
      missing       Events are missing at 22:13:22: the kernel's buffer was full (--buffer makes it larger).
      missing       The agent is claude-code, but none of its hooks ever arrived: its own turns and calls are not known.
    files           1 changed
      created       kept                                      call c

    turn 1  1 event lost
      $ pip install x; serve                                  c  1 event lost
        created   kept
        created   12 files in /usr/lib/  (0.py, 1.py, 10.py, 11.py, 2.py, …)  outside the project
      still running when the turn ended: sh -c 'pip install x; serve' (pid 102), serve --port 80 (pid 103)

    1 call, 13 changes, 1 event lost.
    ");
    let summary = summarise(&scenario, &scenario.recording(), |_, _| {});
    assert_snapshot!(ending(&summary, &layout()).join("\n"), @r"
    1 call, 13 changes, 1 event lost.
    outside       created 12 files in /usr/lib/ (0.py, 1.py, 10.py, …)
    running       sh -c 'pip install x; serve' (pid 102); serve --port 80 (pid 103)
    fleeting      12 files under /usr/lib are in the container's own layer, and will go when it is recreated.
    missing       Events are missing at 22:13:22: the kernel's buffer was full (--buffer makes it larger).
    missing       The agent is claude-code, but none of its hooks ever arrived: its own turns and calls are not known.
    ");
}

#[test]
fn the_traced_side_cannot_steer_the_terminal() {
    let hostile = "\x1b[2J\u{202e}\r\x07x";
    let mut scenario = Scenario::after("");
    (scenario.header.name, scenario.header.command) = (Some(hostile.into()), vec![hostile.into()]);
    scenario.call(
        hostile,
        hostile,
        &format!("put a{hostile}; mv a{hostile} b{hostile}; !rm b{hostile}"),
    );
    let found =
        verdict(&scenario, "*", &format!("created a{hostile}"), Voice::Flag, &scenario.files);
    let text = coloured(&scenario, false)
        + &verdicts(&scenario.recording(), Scope::All, &[found], &layout());
    assert!(text.contains(r"b\u{1b}[2J\u{202e}\r\u{7}x"), "{text}");
    assert!(!text.contains("\x1b[2J") && !text.contains(['\u{202e}', '\r', '\x07']), "{text}");
}

#[test]
fn verdicts_say_why() {
    let mut scenario =
        Scenario::after("put early; put a; put locked; put moved; put victim; put kept");
    scenario.call("1", "c1", "rm early").begin("2", "c2", "").start(&["rm"], &[]);
    scenario.run("rm a; !rm locked").exit(1).run("mv moved trash").unrecorded("rm victim").exit(0);
    let check =
        |name| verdict(&scenario, "2", &format!("deleted {name}"), Voice::Flag, &scenario.files);
    let found = ["a", "locked", "moved", "early", "kept", "victim"].map(check);
    let (recording, scope) =
        (scenario.recording(), Scope::Turn(crate::receipt::timeline::TurnIx(1)));
    assert_snapshot!(plain(&verdicts(&recording, scope, &found, &layout())), @r"
    confirmed     a was deleted
                  22:13:22  rm (pid 104, call c2) removed a
    contradicted  locked was not deleted
                  22:13:22  rm (pid 104, call c2) tried to unlink locked and got EACCES (permission denied)
                  It is still there.
    contradicted  moved was not deleted
                  22:13:22  sh (pid 103, call c2) renamed moved to trash
                  It is now trash.
    contradicted  early was not deleted
                  22:13:21  sh (pid 102, turn 1, call c1) removed early
                  That was not in turn 2. There is no such file now.
    contradicted  kept was not deleted
                  Nothing in turn 2 asked the kernel to do that. It is still there.
    unknown       whether victim was deleted cannot be told
                  Nothing in turn 2 did it, but by the disk another program may have.
                  There is no such file now.
    ");
}
