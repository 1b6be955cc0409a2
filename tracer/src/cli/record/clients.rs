//! Commands that only ask a daemon or another machine to do the work, which `run` then cannot see.

use std::ffi::OsString;

/// Programs that run the command in their arguments.
const WRAPPERS: &str = "sudo doas env nice nohup time timeout stdbuf setsid";

const ATTACH: &str = "Record the container instead: turntrace attach --wait --container NAME";
const BY_CGROUP: &str = "Record the container on its own machine: turntrace attach --cgroup DIR";
const REMOTE: &str = "Run turntrace on that machine, around the command.";

/// The programs, those of their verbs that start work elsewhere (none: they always do), and the remedy.
const CLIENTS: [(&str, &str, &str); 6] = [
    (
        "docker docker-compose podman podman-compose podman-remote",
        "run exec start up attach",
        ATTACH,
    ),
    ("devcontainer", "up exec", ATTACH),
    ("kubectl oc nerdctl ctr crictl lxc incus", "run exec attach debug rsh shell", BY_CGROUP),
    ("ssh mosh autossh", "", REMOTE),
    ("vagrant gcloud multipass limactl", "ssh shell exec", REMOTE),
    ("tmux screen", "", "Start turntrace inside the session, around the command."),
];

/// What to tell a user who is about to record `argv`, if that is such a client.
pub fn advice(argv: &[OsString]) -> Option<String> {
    let words: Vec<_> = argv.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    advise(&words)
}

fn advise(words: &[String]) -> Option<String> {
    let is_one_of = |names: &str, word: &str| names.split(' ').any(|name| name == word);
    let (program, arguments) = words.split_first()?;
    let program = program.rsplit('/').next()?;
    if let (true, [flags, script, ..]) = (is_one_of("sh bash dash zsh", program), arguments) {
        let script =
            shlex::split(script).filter(|_| flags.starts_with('-') && flags.ends_with('c'))?;
        return advise(script.strip_prefix(&["exec".into()]).unwrap_or(&script));
    }
    if is_one_of(WRAPPERS, program) {
        let is_setting = |word: &String| {
            word.contains('=')
                || word.starts_with(|first: char| first == '-' || first.is_ascii_digit())
        };
        return advise(&arguments[arguments.iter().take_while(|it| is_setting(it)).count()..]);
    }
    let (_, verbs, remedy) = CLIENTS.iter().find(|(names, ..)| is_one_of(names, program))?;
    (verbs.is_empty() || arguments.iter().any(|word| is_one_of(verbs, word))).then(|| {
        format!("warning: {program} is only a client, so the work that it starts may not be recorded\n{remedy}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remedy(line: &str) -> Option<String> {
        Some(advise(&shlex::split(line).unwrap())?.lines().last()?.into())
    }

    #[test]
    fn a_client_gets_its_remedy() {
        for (line, expected) in [
            ("docker run -it agent", ATTACH),
            ("/usr/bin/docker --context x compose up", ATTACH),
            ("sudo -E env A=1 timeout 60 podman exec box claude", ATTACH),
            ("bash -lc 'exec docker run agent'", ATTACH),
            ("kubectl -n x exec pod -- claude", BY_CGROUP),
            ("ssh box claude", REMOTE),
        ] {
            assert_eq!(remedy(line).as_deref(), Some(expected), "{line}");
        }
    }

    #[test]
    fn other_commands_get_none() {
        for line in ["claude -p 'docker run x'", "docker ps", "env", "sh docker run", "sh -c ''"] {
            assert_eq!(remedy(line), None, "{line}");
        }
    }
}
