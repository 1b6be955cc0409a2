use std::net::IpAddr;

use bstr::BString;

use super::layout::{record, variants};
use crate::facts::network::{
    Address, Connect, Connection, Host, Listener, Protocol, Service, Signal, Source,
};
use crate::journal::wire::{Fault, Input, Output, Stored};

variants!(Protocol {
    0 => Tcp,
    1 => Udp,
    2 => Unix,
    3 => Ip,
});

variants!(Address {
    0 => Ip { ip: IpAddr, port: u16 },
    1 => Path(path: BString),
    2 => Many { local: bool },
});

record!(Connection {
    protocol: Protocol,
    address: Address,
    bound: Option<BString>,
    host: Option<Host>,
    service: Option<Service>,
});

record!(Host { name: String, source: Source });

variants!(Source {
    0 => Dns,
    1 => Tls,
    2 => Http,
    3 => Proxy { port: u16, accepted: Option<bool> },
});

variants!(Service {
    0 => Resolver,
    1 => Daemon,
});

record!(Connect {
    number: u32,
    amends: Option<u32>,
    count: u32,
    reused: bool,
    connection: Connection,
});

record!(Listener { number: u32, protocol: Protocol, address: Address });

record!(Signal {
    number: u8,
    pid: Option<u32>,
    program: Option<BString>,
    target: Option<u32>,
    count: u32,
});

/// A string of 4 or 16 bytes.
impl Stored for IpAddr {
    fn put(&self, out: &mut Output) {
        match self {
            IpAddr::V4(ip) => BString::from(ip.octets()).put(out),
            IpAddr::V6(ip) => BString::from(ip.octets()).put(out),
        }
    }

    fn take(input: &mut Input) -> Result<IpAddr, Fault> {
        let bytes: BString = input.take()?;
        let short = <[u8; 4]>::try_from(&bytes[..]).map(IpAddr::from);
        let long = <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from);
        short.or(long).map_err(|_| Fault::Malformed)
    }
}
