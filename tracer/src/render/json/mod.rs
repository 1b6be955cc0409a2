//! The JSON outputs. `docs/json.md` describes them; a field that has been released stays.

pub mod effects;
pub mod event;
pub mod outcomes;
pub mod place;
pub mod receipt;
pub mod state;
pub mod verdicts;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::{BString, ByteSlice};
use schemars::JsonSchema;
use serde::Serialize;

use crate::facts::{FileType, Name};
use crate::receipt::names::Durability;
use crate::receipt::timeline::{Basis, Owner};
use crate::receipt::{self as net, Effect, Recording};

/// A path. Where it is not UTF-8, `path` is lossy and `path_bytes` has it exactly, in base64.
#[derive(Default, Serialize, JsonSchema)]
pub struct Path {
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_bytes: Option<String>,
}

impl Path {
    pub fn new(path: BString) -> Path {
        let (path, path_bytes) = text_and_bytes(path);
        Path { path: Some(path), path_bytes }
    }
}

/// The old name in a rename, or the existing one in a link.
#[derive(Default, Serialize, JsonSchema)]
pub struct Source {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_bytes: Option<String>,
}

impl Source {
    fn new(recording: &Recording, name: Option<&Name>) -> Source {
        let Some(name) = name else { return Source::default() };
        let (from, from_bytes) = text_and_bytes(recording.names.shown(name));
        Source { from: Some(from), from_bytes }
    }
}

/// How something was tied to its call.
#[derive(Serialize, JsonSchema)]
pub struct Attribution {
    /// Null for what is known to belong to no call.
    pub basis: Option<&'static str>,
    /// With the basis `ambiguous`, the calls that it may belong to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
    /// It happened after its call ended.
    pub late: bool,
    /// It is the agent's own housekeeping.
    #[serde(skip_serializing_if = "is_false")]
    pub housekeeping: bool,
}

impl Attribution {
    fn new(recording: &Recording, owner: &Owner) -> Attribution {
        let calls = &recording.timeline.calls;
        Attribution {
            basis: owner.basis.map(basis),
            candidates: owner.candidates.iter().map(|call| calls[call.0].id.clone()).collect(),
            late: owner.late,
            housekeeping: owner.housekeeping,
        }
    }
}

/// The net effect on one path.
#[derive(Serialize, JsonSchema)]
pub struct Change {
    pub effect: Effect,
    #[serde(flatten)]
    pub path: Path,
    #[serde(flatten)]
    pub from: Source,
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// It took the name of another file.
    #[serde(skip_serializing_if = "is_false")]
    pub replaced: bool,
    /// It was renamed, and also written.
    #[serde(skip_serializing_if = "is_false")]
    pub modified: bool,
    /// Whether it has the bytes that it had just before the scope's first write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_before: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    /// It held work that git had no copy of and that the agent had not written, and it was deleted,
    /// emptied or put back to git's version.
    #[serde(skip_serializing_if = "is_false")]
    pub discarded: bool,
    /// It was of this other type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub type_before: Option<&'static str>,
    /// False when the change rests on a guess.
    pub certain: bool,
    #[serde(flatten)]
    pub attribution: Attribution,
    pub durability: Durability,
    /// Where the host has a container's file, on a bind mount or a volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_path_bytes: Option<String>,
    /// The file exists only in a nested sandbox, and `path` is what that called it.
    #[serde(skip_serializing_if = "is_false")]
    pub sandboxed: bool,
}

impl Change {
    pub fn new(recording: &Recording, change: &net::Change) -> Change {
        let names = &recording.names;
        let (host_path, host_path_bytes) =
            names.host_path(&change.name).map(text_and_bytes).unzip();
        let compared = change.compared();
        let name_of = |kind| match kind {
            FileType::File => "file",
            FileType::Dir => "dir",
            FileType::Symlink => "symlink",
            FileType::Other => "other",
            FileType::Unknown => "unknown",
        };
        Change {
            effect: change.effect,
            path: Path::new(names.shown(&change.name)),
            from: Source::new(recording, change.from.as_ref()),
            kind: name_of(change.kind),
            replaced: change.replaced == Some(true),
            modified: change.modified,
            same: compared.same,
            size_before: compared.size_before,
            size: compared.size,
            discarded: compared.discarded,
            type_before: compared.type_before.map(name_of),
            certain: change.certain,
            attribution: Attribution::new(recording, &change.cause.owner),
            durability: names.durability(&change.name),
            host_path,
            host_path_bytes: host_path_bytes.flatten(),
            sandboxed: !names.is_own(&change.name),
        }
    }
}

/// An operation that the kernel refused.
#[derive(Serialize, JsonSchema)]
pub struct Failure {
    pub op: &'static str,
    #[serde(flatten)]
    pub path: Path,
    #[serde(flatten)]
    pub from: Source,
    pub errno: String,
}

impl Failure {
    pub fn new(recording: &Recording, failure: &net::Failure) -> Failure {
        Failure {
            op: failure.op,
            path: Path::new(recording.names.shown(&failure.name)),
            from: Source::new(recording, failure.from.as_ref()),
            errno: failure.errno.name().into_owned(),
        }
    }
}

pub fn basis(basis: Basis) -> &'static str {
    match basis {
        Basis::Env => "env",
        Basis::Pid => "pid",
        Basis::Command => "command",
        Basis::Path => "path",
        Basis::Window => "window",
        Basis::Inferred => "inferred",
        Basis::Ambiguous => "ambiguous",
    }
}

fn text_and_bytes(path: BString) -> (String, Option<String>) {
    match String::from_utf8(path.into()) {
        Ok(text) => (text, None),
        Err(error) => (lossy(error.as_bytes()), Some(BASE64_STANDARD.encode(error.as_bytes()))),
    }
}

fn lossy(bytes: &[u8]) -> String {
    bytes.to_str_lossy().into_owned()
}

fn words(argv: &[BString]) -> Vec<String> {
    argv.iter().map(|word| lossy(word)).collect()
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// A list whose items are made as they are written, so that a large one is not held twice.
pub struct Each<'a, S, T> {
    recording: &'a Recording,
    items: &'a [S],
    convert: fn(&Recording, &S) -> T,
}

impl<S, T: Serialize> Serialize for Each<'_, S, T> {
    fn serialize<O: serde::Serializer>(&self, out: O) -> Result<O::Ok, O::Error> {
        out.collect_seq(self.items.iter().map(|item| (self.convert)(self.recording, item)))
    }
}

impl<S, T: JsonSchema> JsonSchema for Each<'_, S, T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        Vec::<T>::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        Vec::<T>::json_schema(generator)
    }
}

pub type Changes<'a> = Each<'a, net::Change, Change>;
pub type Failures<'a> = Each<'a, net::Failure, Failure>;

pub fn changes<'a>(recording: &'a Recording, items: &'a [net::Change]) -> Changes<'a> {
    Each { recording, items, convert: Change::new }
}
