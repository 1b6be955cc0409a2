//! An editor that speaks the Agent Client Protocol. It refuses calls that hold `DENYME`, and leaves
//! files called `unsaved.txt` in its buffers.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use turntrace_tests::{Project, items, text};

pub struct Editor<'a> {
    project: &'a Project,
    agent: Child,
    output: Lines<BufReader<ChildStdout>>,
    asked: u64,
}

impl<'a> Editor<'a> {
    /// Starts the agent. With `writes`, it offers to read and write the agent's files.
    pub fn start(project: &'a Project, command: &mut Command, writes: bool) -> Editor<'a> {
        let errors = fs::File::create(project.top().join("errors")).unwrap();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(errors).process_group(0);
        let mut agent = command.spawn().unwrap();
        let output = BufReader::new(agent.stdout.take().unwrap()).lines();
        let mut editor = Editor { project, agent, output, asked: 0 };
        let offers = json!({ "fs": { "readTextFile": writes, "writeTextFile": writes } });
        editor.ask("initialize", json!({ "protocolVersion": 1, "clientCapabilities": offers }));
        editor
    }

    pub fn session(&mut self) -> Value {
        let params = json!({ "cwd": self.project.root, "mcpServers": [] });
        self.ask("session/new", params)["sessionId"].take()
    }

    pub fn prompt(&mut self, session: &Value, prompt: &str) {
        self.begin_prompt(session, prompt);
        assert_eq!(self.answer()["stopReason"], "end_turn");
    }

    pub fn begin_prompt(&mut self, session: &Value, prompt: &str) {
        let prompt = json!([{ "type": "text", "text": prompt }]);
        self.request("session/prompt", json!({ "sessionId": session, "prompt": prompt }));
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.request(method, params);
        self.answer()
    }

    fn request(&mut self, method: &str, params: Value) {
        self.asked += 1;
        self.send(json!({ "id": self.asked, "method": method, "params": params }));
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.agent.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// Serves the agent until it answers a request.
    pub fn answer(&mut self) -> Value {
        loop {
            let line = self.output.next().unwrap_or_else(|| panic!("it ended: {}", self.errors()));
            let mut message: Value = serde_json::from_str(&line.unwrap()).unwrap();
            match message["method"].as_str() {
                None if message["error"].is_null() => return message["result"].take(),
                None => panic!("{message}"),
                Some(_) if message["id"].is_null() => {}
                Some(method) => {
                    let mut reply = match self.serve(method, &message["params"]) {
                        Some(result) => json!({ "result": result }),
                        None => json!({ "error": { "code": -32601, "message": "no such method" } }),
                    };
                    reply["id"] = message["id"].take();
                    self.send(reply);
                }
            }
        }
    }

    fn serve(&self, method: &str, params: &Value) -> Option<Value> {
        Some(match method {
            "session/request_permission" => {
                let refuses = params.to_string().contains("DENYME");
                let kind = if refuses { "reject_once" } else { "allow_once" };
                let option = items(&params["options"]).iter().find(|it| it["kind"] == kind)?;
                json!({ "outcome": { "outcome": "selected", "optionId": option["optionId"] } })
            }
            "fs/read_text_file" => {
                json!({ "content": fs::read_to_string(text(&params["path"])).unwrap_or_default() })
            }
            "fs/write_text_file" => {
                if !text(&params["path"]).ends_with("unsaved.txt") {
                    fs::write(text(&params["path"]), text(&params["content"])).unwrap();
                }
                json!({})
            }
            "terminal/create" => json!({ "terminalId": self.project.sh(text(&params["command"])) }),
            _ => return None,
        })
    }

    fn errors(&self) -> String {
        fs::read_to_string(self.project.top().join("errors")).unwrap()
    }

    /// Closes the agent's input, waits for its end, and gives its standard error.
    pub fn close(mut self) -> String {
        drop(self.agent.stdin.take());
        assert!(self.agent.wait().unwrap().success(), "{}", self.errors());
        self.errors()
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        if let Ok(None) = self.agent.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.agent), Signal::KILL);
            let _ = self.agent.wait();
        }
    }
}
