//! Claims about the network, as flags give them.

use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NetworkClaim {
    Connected(Peer),
    Listened(u16),
    Offline,
    OnlyHosts(Vec<HostGlob>),
}

/// A name or an address with perhaps a port, or a Unix socket's path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Peer {
    pub written: String,
    /// As a recording would have it.
    pub host: String,
    pub port: Option<u16>,
}

impl Peer {
    pub fn is_path(&self) -> bool {
        self.host.starts_with(['/', '@'])
    }
}

impl FromStr for Peer {
    type Err = String;

    fn from_str(written: &str) -> Result<Peer, String> {
        let text = written.trim();
        let (host, port) = if text.starts_with(['/', '@']) {
            (text.into(), None)
        } else if let Ok(socket) = text.parse::<SocketAddr>() {
            (socket.ip().to_canonical().to_string(), Some(socket.port()))
        } else if let Some(address) = address(text) {
            (address, None)
        } else {
            let (host, port) = text.rsplit_once(':').filter(|_| !text.contains('/')).unzip();
            let port = port.map(|it| it.parse().map_err(|_| format!("{it:?} is no port")));
            (name(host.unwrap_or(text), "")?, port.transpose()?)
        };
        Ok(Peer { written: written.into(), host, port })
    }
}

/// It fits names and addresses, and its `*` crosses dots.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HostGlob {
    pub written: String,
    glob: globset::Glob,
}

impl HostGlob {
    /// Whether it is meant for the addresses of other machines, and not for names.
    pub fn is_for_addresses(&self) -> bool {
        let pattern = self.glob.glob();
        let is_numeric = pattern.contains(|it: char| it.is_ascii_digit())
            && !pattern.contains(|it: char| it.is_ascii_alphabetic());
        (is_numeric || pattern.contains(':')) && !pattern.starts_with("127.") && pattern != "::1"
    }

    pub fn matcher(&self) -> GlobMatcher {
        self.glob.compile_matcher()
    }
}

impl FromStr for HostGlob {
    type Err = String;

    fn from_str(written: &str) -> Result<HostGlob, String> {
        let address = address(written.trim());
        let text = address.as_deref().unwrap_or(written.trim());
        let pattern = match text.matches(':').count() {
            _ if text.contains(',') && !text.contains('{') => {
                return Err("give the flag once for each host".into());
            }
            _ if text.parse::<SocketAddr>().is_ok() => return Err("it takes no port".into()),
            0 if text.len() > 1 && text.starts_with('.') => {
                return Err(format!("for the hosts under a domain, give '*{text}'"));
            }
            1 if !text.contains('/') => return Err("it takes no port".into()),
            _ => name(text, ":*?[]{},!")?,
        };
        let glob = GlobBuilder::new(&pattern).build().map_err(|error| error.kind().to_string())?;
        Ok(HostGlob { written: written.into(), glob })
    }
}

/// As a recording would have it.
fn address(text: &str) -> Option<String> {
    Some(text.trim_matches(['[', ']']).parse::<IpAddr>().ok()?.to_canonical().to_string())
}

fn name(text: &str, marks: &str) -> Result<String, String> {
    let is_odd =
        |it: &char| !it.is_ascii_alphanumeric() && !".-_".contains(*it) && !marks.contains(*it);
    match text.chars().find(is_odd) {
        _ if text.is_empty() => Err("it names no host".into()),
        _ if text.contains("://") => Err("give the host, not a URL".into()),
        Some(odd) if odd.is_ascii() => Err(format!("no host's name has {odd:?}")),
        Some(_) => Err("give the name in ASCII, as in xn--bcher-kva.example".into()),
        None if text.starts_with('.') || text.contains("..") => {
            Err("a dot has no name before it".into())
        }
        None => Ok(text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peer_is_read_as_people_type_it() {
        let read = |text: &str| match text.parse::<Peer>() {
            Ok(Peer { host, port, .. }) => format!("{host} {port:?}"),
            Err(error) => error,
        };
        for (text, wanted) in [
            (" API.Example.com.:443\r", "api.example.com Some(443)"),
            ("[::ffff:127.0.0.1]:80", "127.0.0.1 Some(80)"),
            ("[0::1]", "::1 None"),
            ("/run/A.sock", "/run/A.sock None"),
            ("https://example.com/a", "give the host, not a URL"),
            ("example.com:http", "\"http\" is no port"),
            ("*.example.com", "no host's name has '*'"),
            (":80", "it names no host"),
            (".", "a dot has no name before it"),
        ] {
            assert_eq!(read(text), wanted);
        }
    }

    #[test]
    fn a_glob_fits_names_or_says_what_is_wrong() {
        let glob = "*.Example.{com,org}".parse::<HostGlob>().unwrap().matcher();
        assert_eq!(["a.b.example.org", "example.com"].map(|it| glob.is_match(it)), [true, false]);
        assert!("[2001:DB8:0::1]".parse::<HostGlob>().unwrap().matcher().is_match("2001:db8::1"));
        let errors = ["a.com,b.com", "a.com:443", "[::1]:443", "10.0.0.0/8", ".a.com"]
            .map(|it| it.parse::<HostGlob>().unwrap_err());
        assert_eq!(
            errors,
            [
                "give the flag once for each host",
                "it takes no port",
                "it takes no port",
                "no host's name has '/'",
                "for the hosts under a domain, give '*.a.com'"
            ]
        );
    }
}
