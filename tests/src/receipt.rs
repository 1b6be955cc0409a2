//! Reading the JSON that the binary prints.

use std::ffi::OsString;
use std::ops::Deref;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// The output of `show --json`.
pub struct Receipt(pub Value);

impl Deref for Receipt {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl Receipt {
    pub fn calls(&self) -> impl Iterator<Item = &Value> {
        items(&self["turns"]).iter().flat_map(|turn| items(&turn["calls"]))
    }

    #[track_caller]
    pub fn call(&self, id: &str) -> &Value {
        let Some(call) = self.calls().find(|call| call["id"] == id) else {
            panic!(
                "no call {id} among {:?}",
                self.calls().map(|call| text(&call["id"])).collect::<Vec<_>>()
            )
        };
        call
    }

    #[track_caller]
    pub fn turn(&self, id: &str) -> &Value {
        items(&self["turns"]).iter().find(|turn| turn["id"] == id).expect("no such turn")
    }
}

#[track_caller]
pub fn items(value: &Value) -> &[Value] {
    let Some(items) = value.as_array() else { panic!("not an array: {value}") };
    items
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else { panic!("not a string: {value}") };
    text
}

/// A `path` or `from` field, byte for byte.
#[track_caller]
pub fn exact_path(change: &Value, field: &str) -> PathBuf {
    match change[format!("{field}_bytes")].as_str() {
        Some(encoded) => OsString::from_vec(BASE64_STANDARD.decode(encoded).unwrap()).into(),
        None => text(&change[field]).into(),
    }
}

/// The changes of a scope that lie below `folder` and outlast the scope.
#[track_caller]
pub(crate) fn lasting<'a>(scope: &'a Value, folder: &Path) -> impl Iterator<Item = &'a Value> {
    items(&scope["changes"]).iter().filter(move |change| {
        let path = exact_path(change, "path");
        change["effect"] != "transient" && path.starts_with(folder) && path != folder
    })
}

#[track_caller]
pub(crate) fn change_at<'a>(scope: &'a Value, path: &Path) -> &'a Value {
    let found: Vec<_> = items(&scope["changes"])
        .iter()
        .filter(|change| exact_path(change, "path") == path)
        .collect();
    let [change] = found[..] else {
        panic!("{} changes to {path:?} in {:#}", found.len(), scope["changes"])
    };
    change
}

/// A change in a few words, with paths from `folder` and other than printable ASCII escaped.
pub(crate) fn describe(change: &Value, folder: &Path) -> String {
    let name = |field| relative(&exact_path(change, field), folder);
    match text(&change["effect"]) {
        "renamed" => format!("renamed {} -> {}", name("from"), name("path")),
        effect => format!("{effect} {}", name("path")),
    }
}

#[track_caller]
pub(crate) fn describe_all(scope: &Value, folder: &Path) -> Vec<String> {
    let mut lines: Vec<_> = lasting(scope, folder).map(|change| describe(change, folder)).collect();
    lines.sort();
    lines
}

/// Every lasting change of a scope, sorted: `created /workspace/a volume`.
pub fn changes_and_durability(scope: &Value) -> Vec<String> {
    let lasting = items(&scope["changes"]).iter().filter(|change| change["effect"] != "transient");
    let describe =
        |change: &Value| ["effect", "path", "durability"].map(|it| text(&change[it])).join(" ");
    let mut lines: Vec<_> = lasting.map(describe).collect();
    lines.sort();
    lines
}

/// Such as `confirmed done`.
pub fn describe_verdict(verdict: &Value) -> String {
    format!("{} {}", text(&verdict["verdict"]), text(&verdict["reason"]))
}

pub(crate) fn relative(path: &Path, folder: &Path) -> String {
    path.strip_prefix(folder)
        .unwrap_or(path)
        .as_os_str()
        .as_encoded_bytes()
        .escape_ascii()
        .to_string()
}
