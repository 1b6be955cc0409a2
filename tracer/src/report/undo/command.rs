//! Command lines for `undo` that are safe to paste.

use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use bstr::ByteSlice;

use super::plan::Undo;
use crate::host::git::quote;
use crate::journal::store::Store;
use crate::paths::within;
use crate::receipt::Scope;
use crate::report::open::Report;

/// The command that undoes all of `recording`, in the same store.
pub fn command(store: &Store, recording: &str) -> String {
    let is_set =
        |it: &&std::path::Path| std::env::var_os("TURNTRACE_STORE").is_some_and(|set| set == **it);
    let flag = store
        .named()
        .filter(|it| !is_set(it))
        .map(|it| format!(" --store {}", quote(it.as_os_str().as_bytes())));
    format!(
        "turntrace undo{} --recording {}",
        flag.unwrap_or_default(),
        quote(recording.as_bytes())
    )
}

/// The rest of a command for the folder `caller` that brings back what `path` held before `scope`, if that would work now.
pub fn bringing_back(
    report: &Report,
    scope: Scope,
    path: &[u8],
    caller: &[u8],
) -> Result<Option<String>> {
    let undo = Undo::new(report, scope, &[path.to_os_str_lossy().into()])?;
    let comes_back = undo
        .plan
        .restores
        .iter()
        .any(|(at, it)| within(at, path).is_some() && !it.wanted.is_absent());
    if undo.is_blocked() || !comes_back {
        return Ok(None);
    }
    let timeline = &report.recording.timeline;
    let turn = scope
        .turn(timeline)
        .map(|it| format!(" --turn {}", quote(timeline.turns[it.0].id.as_bytes())));
    let call =
        scope.call().map(|it| format!(" --call {}", quote(timeline.calls[it.0].id.as_bytes())));
    let short = within(path, caller).filter(|it| !it.is_empty() && !it.starts_with(b"-"));
    Ok(Some(format!(
        "{}{} {}",
        turn.unwrap_or_default(),
        call.unwrap_or_default(),
        quote(short.unwrap_or(path))
    )))
}
