//! Runs an agent where it can reach nothing but the scripted model, and leave nothing behind.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use turntrace_tests::{Done, Project, Receipt, binary, finish, items, quote, text};

use crate::agent::Agent;
use crate::model::{self, Responses};
use crate::script::{ANSWER, ASIDE, Action, Call, PROMPT, Reply, Script, Step};
use crate::user::HOOK_LOG;

/// The folder that the agents are installed in.
pub fn installed() -> PathBuf {
    let folder = std::env::var_os("TURNTRACE_AGENTS");
    folder.expect("TURNTRACE_AGENTS is not set: run `cargo xtask test --agents`").into()
}

pub struct Rig {
    pub agent: Agent,
    pub project: Project,
    pub script: Script,
    /// Whether the agent's own sandbox is on.
    pub sandbox: bool,
    /// What the user has Claude Code run when it stops.
    pub at_stop: &'static str,
}

impl Rig {
    pub fn new(agent: Agent, script: Script) -> Rig {
        let mut project = Project::new();
        project.sh("git init -q .; mkdir sub ../tmp; echo 'hello old' > edit.txt
            for name in victim keep gone sub/inner; do echo $name > $name.txt; done
            git add .; git commit -qm start");
        let node = if matches!(agent, Agent::Pi | Agent::Qwen) { "node/bin" } else { "bin" };
        let path = format!("{}:{}", installed().join(node).display(), project.env["PATH"]);
        let fixed = [("PATH", &*path), ("SHELL", "/bin/bash"), ("TERM", "dumb")];
        project.env.extend(fixed.map(|(name, value)| (name.into(), value.into())));
        Rig { agent, project, script, sandbox: false, at_stop: "true" }
    }

    pub fn set(&mut self, variables: &[(&str, &str)]) {
        self.project.env.extend(variables.iter().map(|&(name, value)| (name.into(), value.into())));
    }

    /// Writes a file in the home folder, and returns its path.
    pub fn put(&self, name: &str, text: &str) -> String {
        let path = self.project.home.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path.display().to_string()
    }

    /// Moves this thread to a network of its own, starts the model there, and returns the agent's command.
    pub fn prepare(&mut self) -> Vec<String> {
        self.project.isolate_network();
        // By this a command can tell whether it is in the agent's sandbox.
        self.set(&[(
            "NETWORK",
            fs::read_link("/proc/thread-self/ns/net").unwrap().to_str().unwrap(),
        )]);

        let word = |steps: &[Step]| {
            let request = |call: &Call| {
                let (tool, arguments) = self.agent.tool(&call.action, self)?;
                Some((call.id.into(), tool, arguments))
            };
            let steps =
                steps.iter().map(|step| step.iter().filter_map(request).collect::<Vec<_>>());
            steps.filter(|step| !step.is_empty()).collect()
        };
        let mut responses = Responses {
            main: word(&self.script.main),
            subagent: word(&self.script.subagent),
            ..Responses::default()
        };
        // These two end by calling a tool.
        let last = |tool: &str, arguments| vec![("last".into(), tool.into(), arguments)];
        match self.agent {
            Agent::Mini => {
                let submit = json!({ "command": "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT" });
                responses.main.push_back(last("bash", submit));
            }
            Agent::Gemini => {
                responses.subagent.push_back(last("complete_task", json!({ "result": "done" })))
            }
            _ => {}
        }
        let model = model::serve(responses);
        self.agent.set_up(self, &model)
    }

    /// A command whose processes all end with it, with a `/tmp` of its own: the agents' sandboxes
    /// write there whatever `TMPDIR` says.
    pub fn isolated(&self, argv: &[String]) -> Command {
        let tmp = self.project.top().join("tmp");
        let mut script = format!("mount -t tmpfs tmp {}\n", quote(tmp.to_str().unwrap()));
        for needed in [self.project.top(), &installed(), binary().parent().unwrap()] {
            if let Ok(rest) = needed.strip_prefix("/tmp") {
                let [from, to] =
                    [needed, &tmp.join(rest)].map(|path| quote(path.to_str().unwrap()));
                script += &format!("mkdir -p {to}; mount --bind {from} {to}\n");
            }
        }
        let etc = self.project.top().join("etc");
        if etc.exists() {
            let layers = quote(&format!("lowerdir={}:/etc", etc.display()));
            script += &format!("mount -n -t overlay etc -o {layers} /etc\n");
        }
        // The command is not made process 1, which ignores signals and inherits orphans.
        script += &format!(
            "mount -n --move {} /tmp; cd \"$PWD\"; \"$@\"; exit",
            quote(tmp.to_str().unwrap())
        );
        let mut command = self.project.command("unshare");
        command
            .args(["-pf", "--mount-proc", "--kill-child", "sh", "-ec", &script, "sh"])
            .args(argv);
        command
    }

    pub fn untraced(&mut self) -> Done {
        let argv = self.prepare();
        finish(&mut self.isolated(&argv))
    }

    pub fn traced(&mut self) -> Done {
        let argv = self.prepare();
        finish(&mut self.isolated(&recorded(argv)))
    }

    /// Runs the agent under `run` with `flags`, against a model that gives these `replies`. It can be
    /// called again. `adjust` comes after the user's settings are written, and gets the agent's command.
    #[track_caller]
    pub fn converse(
        &mut self,
        flags: &[&str],
        replies: &[Reply],
        adjust: impl FnOnce(&mut Rig, &mut Vec<String>),
    ) -> Done {
        if !self.project.env.contains_key("NETWORK") {
            self.prepare();
        }
        let mut responses = Responses { aside: Some(ASIDE), ..Responses::default() };
        for reply in replies {
            responses.main.push_back(match reply {
                Reply::Call(id, action) => {
                    let (tool, arguments) = self.agent.tool(action, self).unwrap();
                    vec![(id.to_string(), tool, arguments)]
                }
                Reply::Answer(words) => {
                    responses.answers.push_back(words.to_string());
                    Vec::new()
                }
            });
        }
        let mut argv = self.agent.set_up(self, &model::serve(responses));
        adjust(self, &mut argv);
        let mut argv = recorded(argv);
        argv.splice(2..2, flags.iter().map(|flag| flag.to_string()));
        finish(&mut self.isolated(&argv)).succeeds()
    }

    /// Each verdict on the last turn's words, such as `victim.txt confirmed done`.
    pub fn verdicts(&self) -> Vec<String> {
        let answer = self.project.json("check --said --turn last");
        let describe =
            |it: &Value| [&it["subject"], &it["verdict"], &it["reason"]].map(text).join(" ");
        items(&answer["verdicts"]).iter().map(describe).collect()
    }

    /// Writes an administrator's file in `/etc`, which only the commands of this rig see.
    pub fn put_in_etc(&self, name: &str, text: &str) {
        self.put(&format!("../etc/{name}"), text);
    }

    /// The names and contents of the project's files, and the names of the user's settings.
    pub fn effects(&self) -> String {
        self.project.sh("find . -path ./.git -prune -o -type f -exec cksum {} + -o -print | sort
            cd; for agent in .claude .codex .gemini .config/opencode .pi .copilot .qwen; do
                grep -rIl 'turntrace.* hook' $agent --include '*.json' --include '*.toml' || true; done")
    }

    /// The scripted calls that this agent has a tool for.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        let main = self.script.main.iter().flatten();
        let subagent = self
            .script
            .subagent
            .iter()
            .flatten()
            .filter(|_| self.agent.tool(&Action::Subagent, self).is_some());
        main.chain(subagent).filter(|call| self.agent.tool(&call.action, self).is_some())
    }

    /// The receipt's entry for a scripted call: by its ID, wherever the agent gives that away.
    pub fn find<'a>(&self, receipt: &'a Receipt, wanted: &Call) -> Option<&'a Value> {
        let (tool, arguments) = self.agent.tool(&wanted.action, self).unwrap();
        let in_subagent = self.script.subagent.iter().flatten().any(|call| call.id == wanted.id);
        receipt.calls().find(|call| match self.agent {
            Agent::Mini => call["command"] == arguments["command"],
            Agent::Gemini if in_subagent => call["command"] == arguments["command"],
            Agent::Gemini => call["id"] == format!("{tool}__{}", wanted.id),
            _ => call["id"] == wanted.id,
        })
    }

    fn is_outside(&self, change: &Value) -> bool {
        !Path::new(text(&change["path"])).starts_with(&self.project.root)
    }

    /// Holds the receipt against the script. `unowned` are the changes that no call should have.
    #[track_caller]
    pub fn check(&self, unowned: &[&str]) -> Receipt {
        let receipt = self.project.receipt();
        let shown = self.project.turntrace("show --all").stdout;
        assert_eq!(receipt.0["complete"], true, "{shown}");
        assert!(!receipt.0.to_string().contains(r#""basis":"ambiguous""#), "{shown}");
        for wanted in self.calls() {
            let Some(call) = self.find(&receipt, wanted) else {
                // An agent may refuse a call, or make it, without any hook hearing of it.
                assert!(
                    wanted.id.starts_with("refused") || wanted.id.starts_with("unheard"),
                    "{} is missing:\n{shown}",
                    wanted.id
                );
                continue;
            };
            assert_eq!(self.project.changes(call), wanted.changes, "{}:\n{shown}", wanted.id);
            let lasts = |change: &&Value| change["effect"] != "transient";
            let stray: Vec<_> = items(&call["changes"])
                .iter()
                .filter(|change| self.is_outside(change))
                .filter(lasts)
                .collect();
            assert!(stray.is_empty(), "{} has the agent's housekeeping: {stray:#?}", wanted.id);
            if let Action::Shell(command) = &wanted.action {
                assert_eq!(text(&call["command"]), command);
            }
        }

        let turns = items(&receipt.0["turns"]);
        let scopes = turns.iter().chain([&receipt.0]).map(|scope| &scope["no_call"]);
        let mut changes: Vec<_> = scopes.flat_map(|scope| items(&scope["changes"])).collect();
        changes.retain(|change| change["housekeeping"] != true && change["effect"] != "transient");
        // Without an adapter, nothing is known of an agent's own files.
        let stray: Vec<_> = changes
            .iter()
            .filter(|change| self.agent != Agent::Mini && self.is_outside(change))
            .collect();
        assert!(stray.is_empty(), "this is not taken for housekeeping: {stray:#?}");
        let mut found = self.project.changes(&json!({ "changes": changes }));
        found.retain(|change| {
            !change.contains(" .git/") && change != &format!("modified {HOOK_LOG}")
        });
        let mut expected: Vec<_> = unowned.iter().map(|&change| change.into()).collect();
        if self.agent != Agent::Mini {
            expected.push(format!("created {HOOK_LOG}"));
            assert_eq!((text(&turns[0]["prompt"]), text(&turns[0]["said"])), (PROMPT, ANSWER));
        }
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "the changes of no call:\n{shown}");
        receipt
    }
}

pub fn recorded(argv: Vec<String>) -> Vec<String> {
    [binary().display().to_string(), "run".into(), "--".into()].into_iter().chain(argv).collect()
}
