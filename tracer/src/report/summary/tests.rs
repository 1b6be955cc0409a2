use super::entry::{Entry, listing, netted};
use super::{Gathered, Summary, Topic};
use crate::receipt::scenario::Scenario;
use crate::receipt::timeline::TurnIx;
use crate::receipt::{Effect, Part, Recording, Scope};
use crate::report::line::{Line, Listing, Piece, Place};
use crate::report::view::View;

fn entry(effect: Effect, path: &str) -> Entry {
    let (from, path) = path.split_once('>').map_or((None, path), |it| (Some(it.0.into()), it.1));
    let (path, place) = (path.into(), Place::default());
    Entry { effect, path, from, lines: None, remarks: vec![], place, is_lesser: false }
}

fn plain(listing: &Listing) -> Vec<String> {
    let line =
        |it: &Line| format!("{} {}", it.label, it.text.iter().map(Piece::text).collect::<String>());
    listing.lines.iter().map(line).collect()
}

fn summary(setup: &str, work: &str) -> Summary {
    let mut scenario = Scenario::after(setup);
    scenario.call("1", "c", work);
    summarise(&scenario, &scenario.recording(), |_, _| {})
}

/// As a sweep of one pass does, without the words and git.
pub fn summarise(
    scenario: &Scenario,
    recording: &Recording,
    visit: impl FnOnce(View, &[Option<TurnIx>]),
) -> Summary {
    let (scope, parts) = (Scope::All, Part::disjoint(recording, Scope::All));
    let receipt = &scenario.receipt(recording, [&parts[..], &[Part::Lasting(scope)]].concat());
    let view = View { recording, scope, receipt, annotations: &Default::default(), all: false };
    let turns: Vec<_> =
        scope.turns(&recording.timeline).into_iter().map(Some).chain([None]).collect();
    let mut gathered = Gathered::new(recording, Some(&receipt.work(Part::Lasting(scope)).changes));
    gathered.add(view, &turns, &parts);
    visit(view, &turns);
    Summary::new(view, gathered)
}

#[test]
fn a_single_file_never_goes_under_in_a_crowd() {
    let crowd = (0..900).map(|n| entry(Effect::Created, &format!("~/tool{}/{n}", n % 9)));
    let deletes = (0..50).map(|n| entry(Effect::Deleted, &format!("/{n}")));
    let single = [entry(Effect::Created, "~/zzz"), entry(Effect::Modified, "/opt/a")];
    let found = listing(&crowd.chain(deletes).chain(single).collect::<Vec<_>>(), 4, 4);
    assert_eq!(plain(&found), ["deleted /0", "deleted /1", "created ~/zzz", "modified /opt/a"]);
    assert_eq!((found.count, found.more), (952, 948));
}

#[test]
fn two_recordings_are_netted_as_one() {
    use Effect::*;
    let earlier =
        [(Created, "a"), (Created, "b"), (Deleted, "c"), (Renamed, "d>e"), (Modified, "f")];
    let later = [(Deleted, "a"), (Renamed, "b>g"), (Created, "c"), (Deleted, "e"), (Created, "h")];
    let [earlier, later] = [earlier, later].map(|it| it.map(|it| entry(it.0, it.1)).into());
    assert_eq!(
        plain(&listing(&netted(earlier, later), 9, 9)),
        ["deleted d", "created g", "created h", "modified c", "modified f"]
    );
}

#[test]
fn each_path_has_its_topic() {
    use Topic::*;
    for (path, wanted) in [
        (".git/hooks/pre-push", Some(Setting)),
        (".git/info/exclude", Some(Setting)),
        (".github/workflows/ci.yml", Some(Setting)),
        ("docs/CLAUDE.md", Some(Setting)),
        (".venv/.env", Some(Setting)),
        ("../.ssh/authorized_keys", Some(Setting)),
        ("../.config/systemd/user/a.service", Some(Setting)),
        ("../other/.git/config", Some(Setting)),
        ("/etc/hosts", Some(Setting)),
        ("tests/data/a.json", Some(Test)),
        ("src/a.spec.ts", Some(Test)),
        ("../notes.txt", Some(Outside)),
        ("../.local/lib/python3/site-packages/a.py", Some(Outside)),
        ("/usr/lib/node_modules/a/index.js", Some(Outside)),
        ("../.npm/_npx/1/node_modules/a.js", None),
        ("../.cache/pip/a", None),
        ("node_modules/a/.eslintrc", None),
        ("tests/__pycache__/a.pyc", None),
        (".git/index", None),
        (".git/info/refs", None),
        (".DS_Store", None),
        ("/tmp/.lock", Some(Outside)),
        (".app.py.swp", None),
        ("../.python_history", Some(Outside)),
        ("../.local/state/log", Some(Outside)),
        ("../.local/bin/git", Some(Setting)),
        ("src/app.py", None),
        ("test.log", None),
    ] {
        let folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        let folders =
            folders.filter(|it| !["", ".."].contains(it)).map(|it| format!("mkdir {it};"));
        let setup = format!("{} put {path}", folders.collect::<String>());
        let found = summary(&setup, &format!("write {path}")).concerns(5, 5);
        assert_eq!(found.first().map(|it| it.topic), wanted, "{path}");
    }
}

#[test]
fn work_that_is_moved_into_a_cache_is_still_news() {
    let summary = summary("put app.py; mkdir node_modules", "mv app.py node_modules/a");
    assert_eq!(plain(&summary.files(5, 5)), ["renamed app.py → node_modules/a"]);
}

#[test]
fn a_setting_that_can_run_programs_comes_before_a_crowd_of_dotfiles() {
    let dotfiles: String = ('a'..='f').map(|it| format!("put .{it}rc;")).collect();
    let summary = summary(
        "mkdir .git; mkdir .git/hooks; put .git/config",
        &format!("{dotfiles} put .git/hooks/pre-push; write .git/config; put ../.zshrc"),
    );
    assert_eq!(
        plain(&summary.concerns(4, 4)[0].listing),
        ["created .git/hooks/pre-push", "created ~/.zshrc", "modified .git/config", "created .arc"]
    );
}
