//! Programs that only ask a daemon or another machine to do their work, which is then not recorded.
//!
//! Where sockets were recorded, `daemons` tells whether a file may have been changed for a client.

use super::command::{is_among, is_one_of};

/// Where a client's work is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Server {
    Engine,
    Cluster,
    Machine,
    Session,
    Service,
}

/// The programs, and those of their verbs that start a command there (none: they always do).
const CLIENTS: [(&str, &str, Server); 7] = [
    (
        "docker docker-compose podman podman-compose podman-remote",
        "run exec start up attach",
        Server::Engine,
    ),
    ("devcontainer", "up exec", Server::Engine),
    ("kubectl oc nerdctl ctr crictl lxc incus", "run exec attach debug rsh shell", Server::Cluster),
    ("ssh mosh autossh", "", Server::Machine),
    ("vagrant gcloud multipass limactl", "ssh shell exec", Server::Machine),
    ("tmux screen", "", Server::Session),
    (
        "machinectl systemctl systemd-run service busctl dbus-send gdbus scp sftp at psql mysql redis-cli",
        "",
        Server::Service,
    ),
];

pub fn is_client(program: &[u8]) -> bool {
    CLIENTS.iter().any(|(names, ..)| is_one_of(program, names))
}

/// Where the command is run that this one only asks for.
pub fn server(program: &[u8], arguments: &[impl AsRef<[u8]>]) -> Option<Server> {
    let (_, verbs, server) = CLIENTS.iter().find(|(names, ..)| is_one_of(program, names))?;
    (verbs.is_empty() || arguments.iter().any(|it| is_among(it.as_ref(), verbs))).then_some(*server)
}
