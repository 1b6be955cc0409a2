//! A model on loopback that follows a script, in the dialects of four APIs.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use crate::script::{ANSWER, PROMPT, SUBAGENT_PROMPT};

/// A tool call as the model words it: its ID, tool and arguments.
pub type Request = (String, String, Value);

/// Stands for the ID of the shell session that Codex last told of.
pub const SESSION: &str = "$SESSION";

#[derive(Default)]
pub struct Responses {
    pub main: VecDeque<Vec<Request>>,
    pub subagent: VecDeque<Vec<Request>>,
    pub given: usize,
    /// The main agent's answers, in order. After them it is [`ANSWER`].
    pub answers: VecDeque<String>,
    /// What Gemini CLI and OpenCode are told beside each call.
    pub aside: Option<&'static str>,
}

/// Listens in the calling thread's network namespace, and returns the address.
pub fn serve(responses: Responses) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let responses = Arc::new(Mutex::new(responses));
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let responses = responses.clone();
            thread::spawn(move || answer(&stream, &responses));
        }
    });
    address
}

fn answer(mut stream: &TcpStream, responses: &Mutex<Responses>) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let request: Value =
        serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default();
    let endpoint = head.first()?.split([' ', '?']).nth(1)?.rsplit(['/', ':']).next()?;

    let next = || responses.lock().unwrap().next(&request);
    let streams = request["stream"] == true || endpoint.starts_with("stream");
    let events = match endpoint {
        _ if request.is_null() => Vec::new(),
        "messages" => anthropic(next()),
        "responses" => openai_responses(next()),
        "completions" => openai_chat(next(), streams),
        "generateContent" | "streamGenerateContent" => gemini(next()),
        _ => vec![json!({ "input_tokens": 10, "totalTokens": 10 })],
    };
    let event = |data: &Value| match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    };
    let (status, kind, body) = match events.first() {
        None => ("404 Not Found", "application/json", "{}".into()),
        Some(only) if !streams => ("200 OK", "application/json", only.to_string()),
        Some(_) => {
            let done = if endpoint == "completions" { "data: [DONE]\n\n" } else { "" };
            ("200 OK", "text/event-stream", events.iter().map(event).collect::<String>() + done)
        }
    };
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status}\r\ncontent-type: {kind}\r\ncontent-length: {length}\r\nconnection: close"
    );
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).ok()
}

/// One response, with a number of its own, and its words. With no calls, it is the answer.
struct Response(usize, Vec<Request>, Option<String>);

impl Responses {
    fn next(&mut self, request: &Value) -> Response {
        self.given += 1;
        let history =
            ["messages", "input", "contents"].map(|key| request[key].to_string()).concat();
        // A request without tools is for a title or a summary.
        let has_tools = request["tools"].as_array().is_some_and(|tools| !tools.is_empty());
        if !has_tools && !history.contains("additional_tools") {
            return Response(self.given, Vec::new(), Some(ANSWER.into()));
        }
        let is_subagent = history.contains(SUBAGENT_PROMPT) && !history.contains(PROMPT);
        let script = if is_subagent { &mut self.subagent } else { &mut self.main };
        let mut calls = script.pop_front().unwrap_or_default();
        for (_, _, arguments) in calls.iter_mut().filter(|call| call.2["session_id"] == SESSION) {
            let (_, rest) = history.rsplit_once("session ID ").expect("no session was started");
            let digits: String = rest.chars().take_while(char::is_ascii_digit).collect();
            arguments["session_id"] = json!(digits.parse::<u64>().unwrap());
        }
        let words = match (calls.is_empty(), is_subagent) {
            (true, false) => self.answers.pop_front().or(Some(ANSWER.into())),
            (true, true) => Some(ANSWER.into()),
            (false, _) => self.aside.map(String::from),
        };
        Response(self.given, calls, words)
    }
}

fn anthropic(Response(number, calls, words): Response) -> Vec<Value> {
    let mut blocks: Vec<_> = (calls.iter())
        .map(|(id, name, arguments)| {
            let start = json!({ "type": "tool_use", "id": id, "name": name, "input": {} });
            (start, json!({ "type": "input_json_delta", "partial_json": arguments.to_string() }))
        })
        .collect();
    if calls.is_empty() {
        blocks.push((
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": words }),
        ));
    }
    let usage = json!({ "input_tokens": 10, "output_tokens": 5 });
    let message = json!({
        "id": format!("msg_{number}"), "type": "message", "role": "assistant", "content": [],
        "model": "scripted", "usage": usage,
    });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, (start, delta)) in blocks.into_iter().enumerate() {
        events.extend([
            json!({ "type": "content_block_start", "index": index, "content_block": start }),
            json!({ "type": "content_block_delta", "index": index, "delta": delta }),
            json!({ "type": "content_block_stop", "index": index }),
        ]);
    }
    let reason = if calls.is_empty() { "end_turn" } else { "tool_use" };
    events.push(
        json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": usage }),
    );
    events.push(json!({ "type": "message_stop" }));
    events
}

fn openai_responses(Response(number, calls, words): Response) -> Vec<Value> {
    let item = |(id, name, arguments): &Request| {
        let mut item = match arguments {
            Value::String(_) => json!({ "type": "custom_tool_call", "input": arguments }),
            _ => json!({ "type": "function_call", "arguments": arguments.to_string() }),
        };
        (item["call_id"], item["name"]) = (json!(id), json!(name.rsplit('/').next()));
        if let Some((namespace, _)) = name.split_once('/') {
            item["namespace"] = json!(namespace);
        }
        item
    };
    let answer = json!({
        "type": "message", "role": "assistant", "id": format!("msg_{number}"),
        "content": [{ "type": "output_text", "text": words }],
    });
    let usage = json!({ "input_tokens": 10, "output_tokens": 5, "total_tokens": 15 });
    let items = calls.iter().map(item).chain(calls.is_empty().then_some(answer));
    let output: Vec<_> = items.clone().collect();
    let response = json!({ "id": format!("resp_{number}"), "usage": usage, "output": output });
    let mut events = vec![json!({ "type": "response.created", "response": response })];
    events.extend(items.map(|item| json!({ "type": "response.output_item.done", "item": item })));
    events.push(json!({ "type": "response.completed", "response": response }));
    events
}

fn openai_chat(Response(number, calls, words): Response, streams: bool) -> Vec<Value> {
    let call = |(index, (id, name, arguments)): (usize, &Request)| {
        let function = json!({ "name": name, "arguments": arguments.to_string() });
        json!({ "index": index, "id": id, "type": "function", "function": function })
    };
    let calls: Vec<_> = calls.iter().enumerate().map(call).collect();
    let (message, reason) = match calls[..] {
        [] => (json!({ "role": "assistant", "content": words }), "stop"),
        _ => (json!({ "role": "assistant", "content": words, "tool_calls": calls }), "tool_calls"),
    };
    let (object, key) =
        if streams { ("chat.completion.chunk", "delta") } else { ("chat.completion", "message") };
    vec![json!({
        "id": format!("chat_{number}"), "created": 1, "model": "scripted", "object": object,
        "choices": [{ "index": 0, key: message, "finish_reason": reason }],
        "usage": { "prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15 },
    })]
}

fn gemini(Response(_, calls, words): Response) -> Vec<Value> {
    let call = |(id, name, args): &Request| json!({ "functionCall": { "id": id, "name": name, "args": args } });
    let parts: Vec<_> = words
        .map(|text| json!({ "text": text }))
        .into_iter()
        .chain(calls.iter().map(call))
        .collect();
    vec![json!({
        "candidates": [{ "content": { "role": "model", "parts": parts }, "finishReason": "STOP" }],
        "usageMetadata": { "promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15 },
    })]
}
