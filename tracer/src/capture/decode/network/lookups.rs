//! The names that one process has looked up, and which of them a connection is for.

use std::net::IpAddr;

use foldhash::{HashMap, HashSet};

/// How many addresses are remembered with their names, and how many names for each.
const MOST_ADDRESSES: usize = 4096;
const MOST_NAMES: usize = 8;

#[derive(Default)]
pub struct Lookups {
    /// The latest last.
    names: HashMap<IpAddr, Vec<String>>,
    /// Those that no connection is known to have been for since.
    unused: HashSet<String>,
}

impl Lookups {
    pub fn learn(&mut self, name: &str, addresses: &[IpAddr]) {
        if self.names.len().max(self.unused.len()) > MOST_ADDRESSES {
            *self = Lookups::default();
        }
        for &address in addresses {
            let names = self.names.entry(address).or_default();
            names.retain(|it| it != name);
            names.drain(..names.len().saturating_sub(MOST_NAMES - 1));
            names.push(name.into());
            self.unused.insert(name.into());
        }
    }

    /// The name that a new connection to the address is for. There is none if several await theirs.
    pub fn name(&mut self, address: IpAddr) -> Option<String> {
        let names = self.names.get(&address)?;
        let mut unused = names.iter().filter(|it| self.unused.contains(*it));
        let name = match (unused.next(), unused.next()) {
            (None, _) => names.last()?,
            (Some(only), None) => only,
            _ => return None,
        };
        self.unused.remove(name);
        Some(name.clone())
    }

    /// A program can put any name into a request. One that it looked up is where that went.
    pub fn bears_out(&mut self, address: IpAddr, name: &str) -> bool {
        let names = self.names.get(&address);
        let is_so =
            names.is_none_or(|all| all.len() == MOST_NAMES || all.iter().any(|it| it == name));
        if is_so {
            self.unused.remove(name);
        }
        is_so
    }
}
