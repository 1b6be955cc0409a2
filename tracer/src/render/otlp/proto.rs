//! The part of OTLP's trace messages that we use, in both of its encodings: protobuf and JSON.

use prost::{Message, Oneof};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    #[prost(message, repeated, tag = "1")]
    pub resource_spans: Vec<ResourceSpans>,
}

#[derive(Clone, Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ResourceSpans {
    #[prost(message, required, tag = "1")]
    pub resource: Resource,
    #[prost(message, repeated, tag = "2")]
    pub scope_spans: Vec<ScopeSpans>,
}

#[derive(Clone, Message, Serialize)]
pub struct Resource {
    #[prost(message, repeated, tag = "1")]
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Message, Serialize)]
pub struct ScopeSpans {
    #[prost(message, required, tag = "1")]
    pub scope: Instrumentation,
    #[prost(message, repeated, tag = "2")]
    pub spans: Vec<Span>,
}

#[derive(Clone, Message, Serialize)]
pub struct Instrumentation {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub version: String,
}

pub const KIND_INTERNAL: i32 = 1;
pub const STATUS_ERROR: i32 = 2;

#[derive(Clone, Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Span {
    #[prost(bytes = "vec", tag = "1")]
    #[serde(serialize_with = "hexadecimal")]
    pub trace_id: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    #[serde(serialize_with = "hexadecimal")]
    pub span_id: Vec<u8>,
    #[prost(bytes = "vec", tag = "4")]
    #[serde(serialize_with = "hexadecimal", skip_serializing_if = "Vec::is_empty")]
    pub parent_span_id: Vec<u8>,
    #[prost(string, tag = "5")]
    pub name: String,
    #[prost(int32, tag = "6")]
    pub kind: i32,
    #[prost(fixed64, tag = "7")]
    #[serde(serialize_with = "decimal")]
    pub start_time_unix_nano: u64,
    #[prost(fixed64, tag = "8")]
    #[serde(serialize_with = "decimal")]
    pub end_time_unix_nano: u64,
    #[prost(message, repeated, tag = "9")]
    pub attributes: Vec<Attribute>,
    #[prost(message, repeated, tag = "11")]
    pub events: Vec<Event>,
    #[prost(uint32, tag = "12")]
    pub dropped_events_count: u32,
    #[prost(message, optional, tag = "15")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
}

#[derive(Clone, Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    #[prost(fixed64, tag = "1")]
    #[serde(serialize_with = "decimal")]
    pub time_unix_nano: u64,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "3")]
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Message, Serialize)]
pub struct Status {
    #[prost(string, tag = "2")]
    pub message: String,
    #[prost(int32, tag = "3")]
    pub code: i32,
}

#[derive(Clone, Message, Serialize)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(message, required, tag = "2")]
    pub value: Any,
}

#[derive(Clone, Message, Serialize)]
pub struct Any {
    #[prost(oneof = "Value", tags = "1, 2, 3, 5")]
    #[serde(flatten)]
    pub value: Option<Value>,
}

#[derive(Clone, Oneof, Serialize)]
pub enum Value {
    #[prost(string, tag = "1")]
    #[serde(rename = "stringValue")]
    Text(String),
    #[prost(bool, tag = "2")]
    #[serde(rename = "boolValue")]
    Flag(bool),
    #[prost(int64, tag = "3")]
    #[serde(rename = "intValue", serialize_with = "decimal")]
    Number(i64),
    #[prost(message, tag = "5")]
    #[serde(rename = "arrayValue")]
    List(List),
}

#[derive(Clone, Message, Serialize)]
pub struct List {
    #[prost(message, repeated, tag = "1")]
    pub values: Vec<Any>,
}

#[derive(Clone, Message, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Response {
    #[prost(message, optional, tag = "1")]
    pub partial_success: Option<PartialSuccess>,
}

#[derive(Clone, Message, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PartialSuccess {
    #[prost(int64, tag = "1")]
    #[serde(deserialize_with = "number_or_decimal")]
    pub rejected_spans: i64,
    #[prost(string, tag = "2")]
    pub error_message: String,
}

/// `google.rpc.Status`, the body of a refusal.
#[derive(Clone, Message, Deserialize)]
#[serde(default)]
pub struct Refusal {
    #[prost(string, tag = "2")]
    pub message: String,
}

impl Request {
    pub fn spans(&self) -> usize {
        self.resource_spans.iter().flat_map(|it| &it.scope_spans).map(|it| it.spans.len()).sum()
    }
}

/// The fields of a JSON object as attributes, less those that are null.
pub fn attributes(object: serde_json::Value) -> Vec<Attribute> {
    let serde_json::Value::Object(fields) = object else { return Vec::new() };
    let known = fields.into_iter().filter(|(_, value)| !value.is_null());
    known.map(|(key, value)| Attribute { key, value: any(value) }).collect()
}

fn any(value: serde_json::Value) -> Any {
    use serde_json::Value as Json;
    let value = match value {
        Json::Null => None,
        Json::Bool(flag) => Some(Value::Flag(flag)),
        Json::Number(number) => Some(Value::Number(number.as_i64().unwrap_or(i64::MAX))),
        Json::String(text) => Some(Value::Text(text)),
        Json::Array(items) => {
            Some(Value::List(List { values: items.into_iter().map(any).collect() }))
        }
        Json::Object(_) => Some(Value::Text(value.to_string())),
    };
    Any { value }
}

fn hexadecimal<S: Serializer>(id: &[u8], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&id.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}

/// JSON's numbers do not hold 64 bits everywhere.
fn decimal<S: Serializer>(number: &impl std::fmt::Display, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(number)
}

fn number_or_decimal<'de, D: Deserializer<'de>>(input: D) -> Result<i64, D::Error> {
    let value = serde_json::Value::deserialize(input)?;
    let number = value.as_i64().or_else(|| value.as_str()?.parse().ok());
    number.ok_or_else(|| serde::de::Error::custom("not a whole number"))
}
