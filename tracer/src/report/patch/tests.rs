//! What `show` and the exports take, on the recording that an undo writes.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;

use bstr::BString;

use crate::contents::merge::Step;
use crate::contents::patch::Stat;
use crate::contents::patch::tests::{file, plant};
use crate::contents::restore::{History, Plan};
use crate::facts::{Header, Status};
use crate::journal::store::Store;
use crate::paths::join;
use crate::receipt::{Outline, Part, Scope};
use crate::report::Report;
use crate::report::undo::Undo;

/// A recording in which the file `f` went from `old` to `new`, and that file's path.
fn recorded(top: &std::path::Path, old: &str, new: &str) -> (Report, BString) {
    let root = BString::from(top.canonicalize().unwrap().as_os_str().as_bytes());
    plant(top, &[("f".into(), file(old))].into());
    let steps = Ok(vec![Step { before: file(new), after: file(old) }]);
    let (path, store) = (join(&root, b"f"), Store::new(Some(top.join("store")), 0));
    let history = History { root: root.clone(), steps, is_new: false, moved_to: None };
    let mut undo = Undo::default();
    (undo.plan, undo.root) = (Plan::new(&BTreeMap::from([(path.clone(), history)])), root);
    let undone = Outline::new(&Header::default(), crate::agents::habits).finish(Status::Ended);
    undo.carry_out(&store, &undone).unwrap();
    (Report::open(&store.find(undo.recording.as_deref()).unwrap()).unwrap(), path)
}

#[test]
fn lines_are_counted_for_each_part() {
    let top = tempfile::tempdir().unwrap();
    let (report, path) = recorded(top.path(), "a\nb\n", "a\nc\nd\n");
    let parts = [Part::Whole(Scope::All), Part::NoCall(None)];
    let mut counts = super::LineCounts::default();
    report.count_lines(Scope::All, 1..=u64::MAX, &parts, &mut counts).unwrap();
    let wanted = Some(Stat::Lines { added: 2, removed: 1 });
    assert_eq!(parts.map(|part| counts.get(part, &path)), [wanted; 2]);
}

#[test]
fn a_key_is_redacted_though_its_first_line_is_in_no_hunk() {
    let key = |last: &str| {
        let (kind, body) = ("PRIVATE KEY-----", "c2VjcmV0\n".repeat(9));
        format!("-----BEGIN {kind}\n{body}{last}\n-----END {kind}\n")
    };
    let [one, two] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (report, _) = recorded(one.path(), &key("b2xk"), &(key("bmV3") + "plain\n"));
    let diffs = report.diffs(Scope::All).unwrap();
    let text = diffs.files[0].lines.join("\n");
    assert!(text.contains("+plain") && diffs.missing.is_empty(), "{text}");
    assert!(["c2VjcmV0", "b2xk", "bmV3", "index"].iter().all(|it| !text.contains(it)), "{text}");
    let (report, _) = recorded(two.path(), &key("b2xk"), &key("bmV3"));
    assert_eq!(report.diffs(Scope::All).unwrap().files[0].lines, ["Only redacted text differs."]);
}
