//! Agents in a terminal, started from an interactive shell.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};
use turntrace_tests::{items, text, wait_until};

use crate::agent::Agent;
use crate::rig::{Rig, recorded};
use crate::script::{PROMPT, Script, shell};

struct Terminal {
    keyboard: File,
    output: Arc<Mutex<Vec<u8>>>,
    shell: Child,
}

impl Terminal {
    fn open(rig: &Rig) -> Terminal {
        let master =
            pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::unlockpt(&master).unwrap();
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let slave = pty::ioctl_tiocgptpeer(&master, flags).unwrap();
        let mut command =
            rig.isolated(&["setsid", "-wc", "bash", "--norc", "-i"].map(String::from));
        let [stdin, stdout, stderr] = [(); 3].map(|()| slave.try_clone().unwrap());
        command
            .envs([("TERM", "xterm-256color"), ("HISTFILE", "")])
            .stdin(stdin)
            .stdout(stdout)
            .stderr(stderr);
        let terminal = Terminal {
            keyboard: master.into(),
            output: Arc::default(),
            shell: command.spawn().unwrap(),
        };

        let (mut screen, output) =
            (terminal.keyboard.try_clone().unwrap(), terminal.output.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = screen.read(&mut buffer) {
                output.lock().unwrap().extend(&buffer[..length]);
                // Codex does not start until it is told where the cursor is.
                if buffer[..length].windows(4).any(|bytes| bytes == b"\x1b[6n") {
                    let _ = screen.write_all(b"\x1b[1;1R");
                }
            }
        });
        terminal.resize(100);
        terminal
    }

    fn resize(&self, columns: u16) {
        self.output.lock().unwrap().clear();
        let size = Winsize { ws_row: 40, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(&self.keyboard, size).unwrap();
    }

    fn press(&self, keys: &str) {
        self.output.lock().unwrap().clear();
        (&self.keyboard).write_all(keys.as_bytes()).unwrap();
    }

    fn run(&self, argv: &[String]) {
        self.press(&(shlex::try_join(argv.iter().map(String::as_str)).unwrap() + "\n"));
    }

    /// Types a word and, once that shows, presses Enter. Both at once would be taken for a paste.
    fn submit(&self, word: &str) {
        self.press(word);
        self.expect(word);
        self.press("\r");
    }

    fn screen(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned()
    }

    /// Waits until the text has been printed since the last key.
    #[track_caller]
    fn expect(&self, text: &str) {
        wait_until(&format!("the terminal shows {text:?}"), || self.screen().contains(text));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the terminal last showed {:?}", self.screen());
        }
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}

fn session(traced: bool) -> Rig {
    let script = Script::of([
        shell("hangs", "touch started.txt; tail -f keep.txt", &["created started.txt"]),
        shell("delete", "rm victim.txt", &["deleted victim.txt"]),
    ]);
    let mut rig = Rig { at_stop: "touch ~/stopped", ..Rig::new(Agent::Claude, script) };
    let mut argv = rig.prepare();
    argv.retain(|word| word != "-p" && word != PROMPT);
    let argv = if traced { recorded(argv) } else { argv };
    let rule = |columns| "─".repeat(columns);

    let terminal = Terminal::open(&rig);
    terminal.run(&argv);
    terminal.expect(&rule(100));
    terminal.submit(PROMPT);
    wait_until("the command starts", || rig.project.path("started.txt").exists());
    terminal.press("\x03");
    terminal.expect("Interrupted");

    terminal.resize(130);
    terminal.expect(&rule(130));

    terminal.press("\x1a");
    terminal.expect("Stopped");
    terminal.press("echo $((6 * 7))x\n");
    terminal.expect("42x");
    terminal.press("fg; echo status=$?.\n");
    terminal.expect(&rule(130));

    terminal.submit("again");
    wait_until("the file is deleted", || !rig.project.path("victim.txt").exists());
    wait_until("the turn ends", || rig.project.home.join("stopped").exists());
    terminal.submit("/exit");
    terminal.expect("status=0.");
    rig
}

#[test]
fn typing_interrupting_suspending_and_resizing_are_as_without_turntrace() {
    let (plain, rig) = (session(false), session(true));
    assert_eq!(rig.effects(), plain.effects());

    let receipt = rig.project.receipt();
    let turns: Vec<_> = (items(&receipt.0["turns"]).iter())
        .map(|turn| {
            let [call] = items(&turn["calls"]) else { panic!("not one call: {turn:#}") };
            assert!(turn["ended_at"].is_string() && call["ended_at"].is_string(), "{turn:#}");
            (text(&turn["prompt"]), text(&call["id"]), rig.project.changes(call).concat())
        })
        .collect();
    assert_eq!(
        turns,
        [
            (PROMPT, "hangs", "created started.txt".into()),
            ("again", "delete", "deleted victim.txt".into())
        ]
    );
}

/// `headless` is the word of the agent's command that `interactive` replaces.
fn works_in_a_terminal(agent: Agent, headless: &str, interactive: &[&str]) {
    let mut rig =
        Rig::new(agent, Script::of([shell("delete", "rm victim.txt", &["deleted victim.txt"])]));
    let mut argv = rig.prepare();
    let at = argv.iter().position(|word| word == headless).unwrap();
    argv.splice(at..=at, interactive.iter().map(|&word| word.into()));
    let terminal = Terminal::open(&rig);
    terminal.run(&recorded(argv));
    wait_until("the file is deleted", || !rig.project.path("victim.txt").exists());
    wait_until("the turn ends", || rig.project.receipt().0["turns"][0]["ended_at"].is_string());
    rig.check(&[]);
}

#[test]
fn codex_works_in_a_terminal() {
    // For a model that it knows, it would first offer a newer one.
    works_in_a_terminal(Agent::Codex, "exec", &["-m", "scripted"]);
}

#[test]
fn gemini_cli_works_in_a_terminal() {
    works_in_a_terminal(Agent::Gemini, "-p", &["-i"]);
}

#[test]
fn opencode_works_in_a_terminal() {
    works_in_a_terminal(Agent::OpenCode, "run", &["--prompt"]);
}

#[test]
fn pi_works_in_a_terminal_thoroughly() {
    works_in_a_terminal(Agent::Pi, "-p", &[]);
}

#[test]
fn copilot_cli_works_in_a_terminal_thoroughly() {
    works_in_a_terminal(Agent::Copilot, "-p", &["-i"]);
}

#[test]
fn qwen_code_works_in_a_terminal_thoroughly() {
    works_in_a_terminal(Agent::Qwen, "-p", &["-i"]);
}
