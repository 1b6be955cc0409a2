//! `run` is transparent: the command cannot tell, and nor can the caller.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;
use turntrace_tests::{Project, Running, Terminal, binary, call, until_exists};

use super::{assert_has, assert_lacks};

/// Asserts that `command` prints the same under `run`, when `prefix` sets the scene for both, and returns that.
#[track_caller]
fn same_under_run(prefix: &str, command: &str) -> String {
    let project = Project::new();
    let bare = project.sh(&format!("{prefix} {command}"));
    assert_eq!(project.sh(&format!("{prefix} turntrace run -- {command}")), bare);
    bare
}

#[test]
fn input_and_output_pass_through_and_the_summary_goes_to_standard_error() {
    let project = Project::new();
    let script = "cat; echo complaint >&2; touch new";
    let done = Running::start(
        project.command(binary()).args(["run", "--", "sh", "-c", script]),
        "a\0b\nc",
    )
    .finish()
    .succeeds();
    assert_eq!(done.stdout, "a\0b\nc");
    assert_has(&done.stderr, &["complaint\n", "1 change"]);
}

#[test]
fn arguments_arrive_as_they_were_given() {
    let printed = same_under_run(
        "",
        r#"sh -c 'printf "[%s]" "$0" "$@" | od -c' '' --help 'a b' "$(printf '\377')" --"#,
    );
    assert_has(&printed, &["377"]);
}

#[test]
fn the_environment_gains_only_the_address_of_the_collector() {
    assert_has(
        &same_under_run(
            "ODD='a=b\nc' EMPTY= LD_LIBRARY_PATH=/nowhere",
            "env -0 -u TURNTRACE_SOCKET | sort -z",
        ),
        &["ODD=a=b\nc"],
    );
}

#[test]
fn the_umask_limits_and_folder_are_kept() {
    let printed = same_under_run(
        "umask 027; ulimit -Sn 333; cd ..;",
        "sh -c 'umask; pwd; cat /proc/self/limits'",
    );
    assert_has(&printed, &["0027", "333"]);
}

#[test]
fn open_descriptors_are_kept_and_none_is_added() {
    assert_has(&same_under_run("exec 7< /dev/null;", "ls /proc/self/fd"), &["\n7\n"]);
}

#[test]
fn ignored_and_blocked_signals_are_kept() {
    let masks = "grep -E '^Sig(Ign|Blk)' /proc/self/status";
    let plain = same_under_run("env --default-signal", masks);
    assert_ne!(
        same_under_run("env --ignore-signal=HUP,INT,PIPE,CHLD --block-signal=USR1,TERM", masks),
        plain
    );
}

#[test]
fn the_exit_status_is_the_commands() {
    let project = Project::new();
    for code in [0, 1, 7, 255] {
        project.turntrace(&format!("run -- sh -c 'exit {code}'")).exits(code);
    }
}

#[test]
fn a_command_that_cannot_start_exits_as_env_does() {
    let project = Project::new();
    project.sh("touch data");
    assert_has(
        &project.turntrace("run -- no-such-program").exits(127).stderr,
        &["no-such-program"],
    );
    assert_has(&project.turntrace("run -- ./data").exits(126).stderr, &["data"]);
}

#[test]
fn death_by_a_signal_shows_in_the_status() {
    let status = Project::new().turntrace("run -- sh -c 'kill -KILL $$'").status;
    assert_eq!(status.signal().map(|signal| 128 + signal).or(status.code()), Some(137));
}

#[test]
fn a_signal_to_run_reaches_the_command_and_its_clean_up_is_recorded() {
    for (signal, name) in
        [(Signal::TERM, "TERM"), (Signal::HUP, "HUP"), (Signal::INT, "INT"), (Signal::USR1, "USR1")]
    {
        let project = Project::new();
        let script =
            format!("trap ': > cleaned; exit 9' {name}; echo ready; {}", until_exists("never"));
        let mut command = project.command("env");
        let mut run = Running::start(
            command.args(["--default-signal", "turntrace", "run", "--", "sh", "-c", &script]),
            "",
        );
        run.wait_until("the command is ready", |run| run.stdout() == "ready\n");
        run.signal(signal);
        run.finish().exits(9);
        assert_eq!(project.changes(&project.receipt()), ["created cleaned"], "SIG{name}");
    }
}

#[test]
fn the_command_keeps_the_terminal() {
    let project = Project::new();
    let script = "test -t 0 && test -t 1 && test -t 2 && printf name: && read name < /dev/tty && echo hello $name";
    let mut terminal = Terminal::start(&project, &format!("turntrace run -- sh -c '{script}'"));
    terminal.expect("name:");
    terminal.send("you\n");
    assert_has(&terminal.exits(0), &["hello you"]);
}

#[test]
fn control_c_interrupts_the_command_once_and_the_recording_goes_on() {
    let project = Project::new();
    let agent = "import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print('ready')
signal.sigwait([signal.SIGINT])
print('interrupted')
input()
open('after', 'w')
print('again' if signal.sigpending() else 'once')";
    std::fs::write(project.home.join("agent.py"), agent).unwrap();
    let mut terminal =
        Terminal::start(&project, "exec env --default-signal turntrace run -- python3 ~/agent.py");
    terminal.expect("ready");
    terminal.send("\x03");
    terminal.expect("interrupted");
    terminal.send("\n");
    assert_has(&terminal.exits(0), &["once"]);
    assert_eq!(project.changes(&project.receipt()), ["created after"]);
}

#[test]
fn control_z_stops_the_job_and_fg_resumes_it() {
    let project = Project::new();
    let job = "env --default-signal turntrace run -- sh -c 'echo ready; read line; : > $line'";
    let mut terminal = Terminal::start(&project, &format!("set -m; {job}; echo suspended; fg"));
    terminal.expect("ready");
    terminal.send("\x1a");
    terminal.expect("suspended");
    terminal.send("resumed\n");
    terminal.exits(0);
    assert_eq!(project.changes(&project.receipt()), ["created resumed"]);
}

#[test]
fn run_ends_with_the_command_and_names_what_is_still_alive() {
    let project = Project::new();
    project.sh("mkfifo ~/pipe; cp /bin/cat ~/straggler");
    // The straggler lives until this end of its pipe is closed.
    let mut pipe =
        std::fs::File::options().read(true).write(true).open(project.home.join("pipe")).unwrap();
    pipe.write_all(b"alive").unwrap();
    let script = "$HOME/strag*er ~/pipe > ~/heard & until [ -s ~/heard ]; do sleep 0.02; done";
    assert!(project.record(&call("c1", script))["recording"]["ended_at"].is_string());
    assert_has(&project.turntrace("show").succeeds().stdout, &["straggler"]);
}

#[test]
fn a_pipe_from_run_closes_when_the_command_ends() {
    let output = Project::new().sh("turntrace run -- echo done 2>&1 | cat");
    assert_has(&output, &["done"]);
    assert_lacks(&output, &["\x1b["]);
}

/// Some allocators switch huge pages off, for their process and all that it starts.
#[test]
fn the_command_keeps_its_huge_pages() {
    assert_has(&same_under_run("", "grep THP /proc/self/status"), &["THP_enabled"]);
}
