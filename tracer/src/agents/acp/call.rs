//! What is known of a call so far. Each update gives only the fields that have changed.

use std::path::Path;

use serde_json::{Value, json};

use crate::agents::payload::{real_paths, text, tool_call};
use crate::facts::mark::{PATHS_LIMIT, ToolCall, Work};

#[derive(Default)]
pub struct Call {
    kind: Option<String>,
    name: Option<String>,
    title: Option<String>,
    command: Option<String>,
    /// What the files that it names come to, for a tool that has no command.
    subject: Option<String>,
    paths: Vec<String>,
    described: Option<ToolCall>,
}

impl Call {
    /// Describes the call, if that tells something new.
    pub fn update(&mut self, update: &Value, cwd: Option<&str>) -> Option<ToolCall> {
        let input = &update["rawInput"];
        let name = text(&update["name"]).or_else(|| text(&update["_meta"]["toolName"]));
        self.kind = text(&update["kind"]).or(self.kind.take());
        self.name = name.or(self.name.take());
        self.title = text(&update["title"]).or(self.title.take());
        self.command = command(input).or(self.command.take());

        let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
        let diffs = update["content"].as_array().into_iter().flatten();
        let diffs = diffs.filter(|content| content["type"] == "diff");
        let places = list(&update["locations"]).into_iter().chain(diffs.flat_map(|it| {
            list(&it["changes"]).into_iter().chain([json!({ "path": it["path"] })])
        }));
        let names: Vec<_> =
            places.flat_map(|it| [&it["path"], &it["oldPath"]].map(text)).flatten().collect();
        let by_input = tool_call(&Value::Null, input, &json!(cwd), |_| Work::Edit);
        let folder = Path::new(cwd.unwrap_or("/"));
        let short =
            |name: &String| Path::new(name).strip_prefix(folder).ok()?.to_str().map(String::from);
        let first = names.first().map(|name| short(name).unwrap_or(name.clone()));
        self.subject = self.subject.take().or(first);
        let named = names.iter().take(PATHS_LIMIT).flat_map(|name| real_paths(&folder.join(name)));
        self.paths.extend(named.chain(by_input.paths));
        self.paths.sort();
        self.paths.dedup();
        self.paths.truncate(PATHS_LIMIT);

        let work = self.work();
        // The title of an edit may quote the file.
        let command = if work == Work::Shell { &self.command } else { &self.subject };
        let described = ToolCall {
            tool: self.name.clone().or(self.kind.clone()).or(Some("other".into())),
            work,
            command: command.clone().or(self.title.clone()),
            paths: self.paths.clone(),
            cwd: cwd.map(String::from),
            ..ToolCall::default()
        };
        (self.described.replace(described.clone()).as_ref() != Some(&described))
            .then_some(described)
    }

    fn work(&self) -> Work {
        match self.kind.as_deref().unwrap_or_default() {
            "execute" => Work::Shell,
            "edit" | "delete" | "move" if !self.paths.is_empty() => Work::Edit,
            "read" | "search" | "fetch" | "think" | "switch_mode" => Work::Look,
            _ => Work::Other,
        }
    }
}

/// A line of shell, or a program with its arguments.
fn command(input: &Value) -> Option<String> {
    let command = input.get("command").unwrap_or(&input["cmd"]);
    let Some(words) = command.as_array() else { return text(command) };
    let words: Vec<_> = words.iter().filter_map(Value::as_str).collect();
    let script = crate::facts::command::script(b"", &words);
    let script = script.map(|script| String::from_utf8_lossy(script).into_owned());
    script.or_else(|| shlex::try_join(words.iter().copied()).ok())
}
