//! Which connections lead to something that may work for its client, out of the recording's sight.

use bstr::ByteSlice;

use super::network::{Address, Connection, Protocol, Service};

/// Parts of the paths of sockets that only log, look up names, sign or play sound. A program talks
/// to these without meaning to.
const ROUTINE: [&str; 14] = [
    "/dev/log",
    "/run/nscd/",
    "/run/systemd/journal/",
    "/run/systemd/notify",
    "/run/systemd/resolve/",
    "/run/systemd/userdb/",
    "/run/avahi-daemon/",
    "/lib/sss/pipes/",
    "/run/nslcd/",
    "/S.gpg-agent",
    "/S.keyboxd",
    "/tmp/ssh-",
    "/keyring/ssh",
    "/pulse/native",
];

/// Those of SSH, Docker and Kubernetes; and of MySQL, PostgreSQL, Redis and MongoDB.
const ANYWHERE: [u16; 4] = [22, 2375, 2376, 6443];
const ON_THIS_MACHINE: [u16; 4] = [3306, 5432, 6379, 27017];

impl Connection {
    /// Any Unix socket may, since its program is on this machine and could do anything.
    pub fn may_reach_a_daemon(&self) -> bool {
        let is_routine = |path: &[u8]| ROUTINE.iter().any(|part| path.contains_str(part));
        match (&self.address, self.port()) {
            _ if self.service == Some(Service::Daemon) => true,
            (_, Some(port)) => {
                let is_local = self.is_local() && ON_THIS_MACHINE.contains(&port);
                self.protocol != Protocol::Udp && (ANYWHERE.contains(&port) || is_local)
            }
            (Address::Path(path), _) => !is_routine(self.bound.as_ref().unwrap_or(path)),
            _ => false,
        }
    }
}
