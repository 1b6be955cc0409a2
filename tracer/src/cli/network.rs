//! The claims about the network that `check` is given.

use crate::claims::extract::Outcome;
use crate::claims::network::{HostGlob, NetworkClaim, Peer};

#[derive(clap::Args)]
#[command(next_help_heading = "The network, as the calls used it")]
pub struct Network {
    /// A call connected to this name, address or Unix socket
    #[arg(long, value_name = "HOST[:PORT]")]
    connected: Vec<Peer>,

    /// A call listened on this port
    #[arg(long, value_name = "PORT", value_parser = clap::value_parser!(u16).range(1..))]
    listened: Vec<u16>,

    /// No call tried anything but loopback and Unix sockets
    #[arg(long)]
    offline: bool,

    /// No call tried another machine but these, such as '*.example.com'
    #[arg(long, value_name = "GLOB")]
    only_hosts: Vec<HostGlob>,
}

impl Network {
    pub fn claims(self) -> impl Iterator<Item = Outcome> {
        let only =
            (!self.only_hosts.is_empty()).then_some(NetworkClaim::OnlyHosts(self.only_hosts));
        let connected = self.connected.into_iter().map(NetworkClaim::Connected);
        let listened = self.listened.into_iter().map(NetworkClaim::Listened);
        let offline = self.offline.then_some(NetworkClaim::Offline);
        connected.chain(listened).chain(offline).chain(only).map(Outcome::Network)
    }
}
