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
        let address = |ip: IpAddr| ip.to_canonical().to_string();
        let (host, port) = if text.starts_with(['/', '@']) {
            (text.into(), None)
        } else if let Ok(socket) = text.parse::<SocketAddr>() {
            (address(socket.ip()), Some(socket.port()))
        } else if let Ok(ip) = text.trim_matches(['[', ']']).parse() {
            (address(ip), None)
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
    pub fn matcher(&self) -> GlobMatcher {
        self.glob.compile_matcher()
    }
}

impl FromStr for HostGlob {
    type Err = String;

    fn from_str(written: &str) -> Result<HostGlob, String> {
        let text = written.trim();
        let pattern = match text.matches(':').count() {
            _ if text.contains(',') && !text.contains('{') => {
                return Err("give the flag once for each host".into());
            }
            1 if !text.contains('/') => return Err("it takes no port".into()),
            _ => name(text, ":*?[]{},!")?,
        };
        let glob = GlobBuilder::new(&pattern).build().map_err(|error| error.kind().to_string())?;
        Ok(HostGlob { written: written.into(), glob })
    }
}

fn name(text: &str, marks: &str) -> Result<String, String> {
    let is_odd =
        |it: &char| !it.is_ascii_alphanumeric() && !".-_".contains(*it) && !marks.contains(*it);
    match text.chars().find(is_odd) {
        _ if text.is_empty() => Err("it names no host".into()),
        _ if text.contains("://") => Err("give the host, not a URL".into()),
        Some(odd) if odd.is_ascii() => Err(format!("no host's name has {odd:?}")),
        Some(_) => Err("give the name in ASCII, as in xn--bcher-kva.example".into()),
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
        ] {
            assert_eq!(read(text), wanted);
        }
    }

    #[test]
    fn a_glob_fits_names_or_says_what_is_wrong() {
        let glob = "*.Example.{com,org}".parse::<HostGlob>().unwrap().matcher();
        assert_eq!(["a.b.example.org", "example.com"].map(|it| glob.is_match(it)), [true, false]);
        let errors = ["a.com,b.com", "a.com:443", "10.0.0.0/8"]
            .map(|it| it.parse::<HostGlob>().unwrap_err());
        assert_eq!(
            errors,
            ["give the flag once for each host", "it takes no port", "no host's name has '/'"]
        );
    }
}
