//! Commands that only ask a daemon or another machine to do the work, which `run` then cannot see.

use std::ffi::OsString;

use crate::facts::clients::{Server, server};
use crate::facts::command::{basename, launched, script};

const ATTACH: &str = "Record the container instead: turntrace attach --wait --container NAME";
const BY_CGROUP: &str = "Record the container on its own machine: turntrace attach --cgroup DIR";
const REMOTE: &str = "Run turntrace on that machine, around the command.";

/// What to tell a user who is about to record `argv`, if that is such a client.
pub fn advice(argv: &[OsString]) -> Option<String> {
    advise(&argv.iter().map(|word| word.as_encoded_bytes().into()).collect::<Vec<_>>())
}

fn advise(words: &[Vec<u8>]) -> Option<String> {
    let words = &words[launched(words, "sudo doas exec")?..];
    if let Some(script) = script(b"", words) {
        return advise(&shlex::bytes::split(script)?);
    }
    let remedy = match server(&words[0], &words[1..])? {
        Server::Engine => ATTACH,
        Server::Cluster => BY_CGROUP,
        Server::Machine => REMOTE,
        Server::Session => "Start turntrace inside the session, around the command.",
        Server::Service => return None,
    };
    let program = String::from_utf8_lossy(basename(&words[0]));
    Some(format!(
        "warning: {program} is only a client, so the work that it starts may not be recorded\n{remedy}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remedy(line: &str) -> Option<String> {
        Some(advise(&shlex::bytes::split(line.as_bytes()).unwrap())?.lines().last()?.into())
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
