//! An ordinary user with sudo, sudo-rs or doas. The users, their rules and the system's store exist only in the test's mounts.

mod rights;

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use turntrace_tests::{
    Done, Project, Receipt, Terminal, binary, call, finish, quote, until_exists,
};

use super::{assert_has, assert_lacks};

const DEV: u32 = 61001;
const PASSWORD: &str = "only-for-this-test";
const PROMPT: &str = "password for dev";

const WITH_PASSWORD: &str = "dev ALL=(ALL:ALL) ALL";
const WITHOUT_PASSWORD: &str = "dev ALL=(ALL:ALL) NOPASSWD: ALL";

/// A machine with the users `dev`, who owns the project, and `other`.
fn machine(sudo_rule: &str) -> Project {
    let mut project = Project::new();
    let layer = project.top().join("etc");
    project.sh("mkdir ../etc ../root");
    // Copied first, in case the mounts below cover it.
    std::fs::copy(binary(), project.top().join("binary")).unwrap();
    project.mount("-t tmpfs tmpfs", &layer);
    project.sh("mkdir ../etc/upper ../etc/work");
    project.mount(
        &format!(
            "-t overlay -o lowerdir=/etc,upperdir={0}/upper,workdir={0}/work overlay",
            layer.display()
        ),
        "/etc",
    );
    for folder in ["/var/lib", "/run", "/usr/local/bin"] {
        project.mount("-t tmpfs -o mode=755 tmpfs", folder);
    }
    project.sh(&format!(
        "cd /etc; rm -f passwd group shadow sudoers doas.conf hosts
        printf '%s\\n' root:x:0:0::${{HOME%/*}}/root:/bin/sh dev:x:{DEV}:{DEV}::$HOME:/bin/sh other:x:61002:61002::/:/bin/sh > passwd
        printf '%s\\n' root:x:0: dev:x:{DEV}: other:x:61002: staff:x:61003:dev,other > group
        printf '%s:*:1::::::\\n' root dev other > shadow; echo dev:{PASSWORD} | chpasswd -c SHA512
        echo 127.0.0.1 localhost $(uname -n) > hosts
        printf '%s\\n' 'Defaults env_reset, use_pty, !syslog, secure_path=/usr/local/bin:/usr/bin' '{sudo_rule}' > sudoers
        chmod 440 sudoers; install ~/../binary /usr/local/bin/turntrace"
    ));
    project.sh("touch old; chown -R dev:dev . ~");
    project.env.remove("TURNTRACE_STORE");
    project.env.insert("PATH".into(), "/the/users/own:/usr/local/bin:/usr/bin".into());
    project
}

/// The same machine, on which `sudo` is sudo-rs.
fn with_sudo_rs(rule: &str) -> Project {
    let default = || std::env::home_dir().unwrap().join(".cache/turntrace-tools/sudo-rs");
    let folder = std::env::var_os("TURNTRACE_SUDO_RS").map_or_else(default, PathBuf::from);
    let program =
        std::fs::read(folder.join("bin/sudo")).expect("`cargo xtask test` builds sudo-rs");
    let project = machine(rule);
    std::fs::write(project.top().join("sudo-rs"), program).unwrap();
    project
        .sh("install -m 4755 ../sudo-rs /usr/local/bin/sudo; sed -i 's/ !syslog,//' /etc/sudoers");
    project.mount("--bind /dev/null", "/usr/bin/sudo");
    assert_has(&run_as(&project, "dev", "sudo --version 2>&1").stdout, &["sudo-rs"]);
    project
}

/// The same machine with doas, and with no sudo unless that has a rule.
fn with_doas(rule: &str, sudo_rule: Option<&str>) -> Project {
    let project = machine(sudo_rule.unwrap_or(""));
    project.sh(&format!("echo '{rule}' > /etc/doas.conf"));
    if sudo_rule.is_none() {
        project.mount("--bind /dev/null", "/usr/bin/sudo");
    }
    project
}

/// Runs shell as `dev` on a terminal, and gives the password after each of `prompts`.
fn typed(project: &Project, script: &str, prompts: &[&str]) -> String {
    let mut terminal = Terminal::start(project, &as_user("dev", script));
    for prompt in prompts {
        terminal.expect(prompt);
        terminal.send(&format!("{PASSWORD}\n"));
    }
    terminal.exits(0)
}

fn as_user(user: &str, script: &str) -> String {
    format!("setpriv --reuid={user} --regid={user} --init-groups sh -c {}", quote(script))
}

/// Runs shell as that user, without a terminal.
fn run_as(project: &Project, user: &str, script: &str) -> Done {
    finish(project.command("setsid").args(["--wait", "sh", "-c", &as_user(user, script)]))
}

fn users_changes(project: &Project) -> Vec<String> {
    project.changes(&Receipt(run_as(project, "dev", "turntrace show --json").succeeds().json()))
}

fn recording(project: &Project) -> PathBuf {
    project.sh(&format!("ls /var/lib/turntrace/{DEV}/*.turntrace")).trim().into()
}

#[test]
fn the_agent_keeps_its_user_and_environment() {
    let project = machine(WITHOUT_PASSWORD);
    let report = "sh -c 'id; env -u TURNTRACE_SOCKET | sort; ls /proc/self/fd; grep -E \"^(Cap|NoNewPrivs)\" /proc/self/status' 7< /dev/null";
    let bare = run_as(&project, "dev", report).succeeds().stdout;
    assert_has(&bare, &["uid=61001(dev)", "staff", "/the/users/own"]);
    assert_eq!(
        run_as(&project, "dev", &format!("turntrace run -- {report}")).succeeds().stdout,
        bare
    );
}

#[test]
fn the_password_is_asked_once_and_leaves_the_agent_no_ticket() {
    let project = machine(WITH_PASSWORD);
    let try_sudo = "sudo -n true 2> /dev/null; echo sudo gave $?";
    // The last two steps show that this machine does keep tickets.
    let script =
        format!("turntrace run -- sh -c '{try_sudo}; read line; rm $line'; sudo true; {try_sudo}");
    let mut terminal = Terminal::start(&project, &as_user("dev", &script));
    for (text, keys) in [(PROMPT, PASSWORD), ("sudo gave 1", "old"), (PROMPT, PASSWORD)] {
        terminal.expect(text);
        terminal.send(&format!("{keys}\n"));
    }
    let screen = terminal.exits(0);
    assert_has(&screen, &["sudo gave 0"]);
    assert_lacks(&screen, &[PASSWORD]);
    assert_eq!(users_changes(&project), ["deleted old"]);
}

#[test]
fn a_ticket_from_before_is_gone_however_run_is_started() {
    for (machine, prompt) in [(machine as fn(&str) -> Project, ": "), (with_sudo_rs, "Password: ")]
    {
        for (start, prompts) in [("turntrace", 2), ("sudo turntrace", 1), ("./capable", 1)] {
            let project = machine(WITH_PASSWORD);
            project.sh(
                "cp /usr/local/bin/turntrace /usr/local/bin/capable; ln -s /usr/local/bin/capable",
            );
            let grant = "import os, struct; os.setxattr('capable', 'security.capability', \
                struct.pack('<5I', 0x2000001, 0, 0, 3 << 6, 0))";
            project.sh(&format!("python3 -c {}", quote(grant)));
            // The user's shell tries too, since under `sudo turntrace` the agent has another terminal.
            let script = format!(
                "sudo true; sudo -n true; echo before $?
                {start} run -- sh -c 'sudo -n true; echo during $?; rm old'; sudo -n true; echo after $?"
            );
            let screen = typed(&project, &script, &[prompt].repeat(prompts));
            assert_has(&screen, &["before 0", "during 1", "after 1"]);
            assert_eq!(users_changes(&project), ["deleted old"]);
        }
    }
}

#[test]
fn doas_leaves_the_agent_no_ticket() {
    let project = with_doas("permit persist dev", None);
    // A ticket is for the children of one process, which the shell stays through `exec`.
    let script = "doas true; doas echo before; exec turntrace run -- doas echo during";
    assert_has(&typed(&project, script, &["password: "; 2]), &["before", "during"]);
}

#[test]
fn sudo_rs_and_doas_start_the_collector_or_the_whole() {
    for program in ["sudo", "doas"] {
        let project = match program {
            "sudo" => with_sudo_rs(WITHOUT_PASSWORD),
            _ => with_doas("permit nopass dev", None),
        };
        let report = "id; echo $HOME $DOAS_USER $SUDO_USER";
        let bare = run_as(&project, "dev", report).succeeds().stdout;
        for (start, name) in [("", "a"), (program, "b")] {
            let script = format!("{start} turntrace run -- sh -c '{report}; touch {name}'");
            assert_eq!(run_as(&project, "dev", &script).succeeds().stdout, bare);
            assert_eq!(users_changes(&project), [format!("created {name}")]);
        }
        let pruned = run_as(&project, "dev", &format!("{program} turntrace prune --keep 0"));
        assert_has(&pruned.succeeds().stdout, &["removed 2 of 2"]);
    }
}

#[test]
fn the_rule_that_doctor_gives_is_enough() {
    let machines: [(fn() -> Project, _, _); 2] = [
        (|| with_doas("permit dev", None), "permit nopass", "doas.conf"),
        (|| with_sudo_rs(WITH_PASSWORD), "dev ALL=", "sudoers"),
    ];
    for (machine, start, file) in machines {
        let project = machine();
        let advice = run_as(&project, "dev", "USER=dev turntrace doctor").stdout;
        let rule = advice.lines().map(str::trim).find(|it| it.starts_with(start)).expect(&advice);
        run_as(&project, "dev", "turntrace run -- rm old").exits(125);
        project.sh(&format!("echo '{rule}' >> /etc/{file}"));
        run_as(&project, "dev", "turntrace run -- rm old").succeeds();
        assert_has(&run_as(&project, "dev", "turntrace doctor").stdout, &["with no password"]);
    }
}

#[test]
fn doctors_advice_works_for_a_binary_that_cargo_installed() {
    let mut project = machine(WITH_PASSWORD);
    project.sh("mkdir -p ~/.cargo/bin; mv /usr/local/bin/turntrace ~/.cargo/bin; chown -R dev ~");
    project.env.insert(
        "PATH".into(),
        format!("{}/.cargo/bin:/usr/local/bin:/usr/bin", project.home.display()),
    );
    let advice = run_as(&project, "dev", "USER=dev turntrace doctor").stdout;
    let line =
        |start| advice.lines().map(str::trim).find(|it| it.starts_with(start)).expect(&advice);
    typed(&project, line("sudo install"), &[PROMPT]);
    project.sh(&format!("echo '{}' >> /etc/sudoers", line("dev ALL=")));
    run_as(&project, "dev", "turntrace run -- rm old").succeeds();
    assert_lacks(
        &run_as(&project, "dev", "turntrace doctor").succeeds().stdout,
        &["could replace"],
    );
}

#[test]
fn of_sudo_and_doas_the_one_that_asks_least_is_used() {
    for (doas, sudo, prompts) in [
        ("permit dev", WITHOUT_PASSWORD, &[][..]),
        ("permit nopass dev", WITH_PASSWORD, &[]),
        ("permit other", WITH_PASSWORD, &[PROMPT]),
        ("permit dev", "", &["doas (dev@"]),
    ] {
        let project = with_doas(doas, Some(sudo));
        typed(&project, "turntrace run -- rm old", prompts);
        assert_eq!(users_changes(&project), ["deleted old"]);
    }
}

#[test]
fn an_unknown_user_of_doas_does_not_make_the_command_roots() {
    let project = machine("");
    let mut command = project.command("turntrace");
    let done = finish(command.env("DOAS_USER", "gone").args(["run", "--", "rm", "old"]));
    assert_has(&done.exits(125).stderr, &["DOAS_USER"]);
    assert!(project.path("old").exists());
}
