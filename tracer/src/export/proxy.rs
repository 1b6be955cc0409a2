//! The proxy variables, and the way to a receiver through a proxy.

use std::net::IpAddr;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use ureq::config::ConfigBuilder;
use ureq::http::{HeaderMap, HeaderValue, Uri, header};
use ureq::typestate::AgentScope;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, DefaultConnector, NextTimeout, Transport,
};
use ureq::{Agent, Proxy};

use crate::error::hinted;

/// The proxy for `url`, by the variables that `variable` looks up.
pub fn choose(url: &Uri, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>> {
    let either_case = |name: &str| {
        let names = [name.to_owned(), name.to_uppercase()];
        names.into_iter().find_map(|name| Some((variable(&name)?, name)))
    };
    let own = format!("{}_proxy", url.scheme_str().unwrap_or_default());
    let Some((value, name)) = either_case(&own).or_else(|| either_case("all_proxy")) else {
        return Ok(None);
    };
    if either_case("no_proxy").is_some_and(|(list, _)| is_exempt(url, &list)) {
        return Ok(None);
    }
    // The value is never quoted, since it may hold a password.
    let proxy = Proxy::new(&value).ok().filter(|proxy| {
        matches!(proxy.uri().scheme_str(), Some("http" | "https")) && !proxy.host().is_empty()
    });
    let hint = "It looks like http://proxy:3128. SOCKS is not supported. To use no proxy, name the \
        receiver in no_proxy.";
    proxy.map(Some).ok_or_else(|| hinted(format!("{name} is not an http or https URL"), hint))
}

/// Whether a `no_proxy` list covers `url`.
fn is_exempt(url: &Uri, list: &str) -> bool {
    let bare = |host: &str| host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
    let host = bare(url.host().unwrap_or_default());
    let port = url.port_u16().unwrap_or(if url.scheme_str() == Some("https") { 443 } else { 80 });
    list.split(|it: char| it == ',' || it.is_whitespace()).any(|entry| {
        // An IPv6 address has a port only after brackets.
        let split = entry.rsplit_once(':').filter(|(it, _)| it.ends_with(']') || !it.contains(':'));
        let name = match split {
            Some((_, only)) if only.parse() != Ok(port) => return false,
            Some((name, _)) => name,
            None => entry,
        };
        name == "*"
            || match host.parse() {
                Ok(address) => is_in_network(address, &name.replace(['[', ']'], "")) == Some(true),
                Err(_) => {
                    let domain = bare(name.trim_start_matches(['*', '.']));
                    !domain.is_empty() && (host == domain || host.ends_with(&format!(".{domain}")))
                }
            }
    })
}

/// `network` is an address, or one with the length of its prefix.
fn is_in_network(address: IpAddr, network: &str) -> Option<bool> {
    let (start, prefix) = network.split_once('/').map_or((network, None), |(a, b)| (a, Some(b)));
    let (shared, all) = match (address, start.parse().ok()?) {
        (IpAddr::V4(a), IpAddr::V4(b)) => ((a.to_bits() ^ b.to_bits()).leading_zeros(), 32),
        (IpAddr::V6(a), IpAddr::V6(b)) => ((a.to_bits() ^ b.to_bits()).leading_zeros(), 128),
        _ => return None,
    };
    Some(shared >= prefix.map_or(Some(all), |it| it.parse().ok())?)
}

/// What it takes to post to a receiver.
pub struct Route {
    pub agent: Agent,
    pub url: Uri,
    pub headers: HeaderMap,
}

impl Route {
    pub fn new(
        config: ConfigBuilder<AgentScope>,
        url: &Uri,
        proxy: Option<Proxy>,
    ) -> Result<Route> {
        let Some(proxy) = proxy.clone().filter(|_| url.scheme_str() == Some("http")) else {
            let agent = config.proxy(proxy).build().new_agent();
            return Ok(Route { agent, url: url.clone(), headers: HeaderMap::new() });
        };
        // ureq would ask for a tunnel, which proxies commonly allow only to port 443. So the request
        // goes to the proxy as to a server, with the whole URL in its first line.
        let (user, host) = user_and_host(url);
        let (proxy_user, proxy_host) = user_and_host(proxy.uri());
        let mut headers = HeaderMap::from_iter([(header::HOST, host.parse()?)]);
        for (name, user) in
            [(header::AUTHORIZATION, user), (header::PROXY_AUTHORIZATION, proxy_user)]
        {
            headers.extend(user.map(basic).transpose()?.map(|value| (name, value)));
        }
        let scheme = proxy.uri().scheme_str().unwrap_or("http");
        let query = url.query().map(|it| format!("?{it}")).unwrap_or_default();
        let connector = DefaultConnector::new().chain(WholeUrl(format!("http://{host}")));
        // Only the first request on a connection is rewritten.
        let config = config.proxy(None).max_idle_connections(0).max_idle_connections_per_host(0);
        Ok(Route {
            agent: Agent::with_parts(config.build(), connector, DefaultResolver::default()),
            url: format!("{scheme}://{proxy_host}{}{query}", url.path()).parse()?,
            headers,
        })
    }
}

/// What is before the `@` in a URL, and its host with any port.
pub fn user_and_host(url: &Uri) -> (Option<&str>, &str) {
    let authority = url.authority().map_or("", |it| it.as_str());
    authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host))
}

fn basic(user: &str) -> Result<HeaderValue> {
    let mut pair: Vec<u8> = percent_decode_str(user).collect();
    pair.extend((!user.contains(':')).then_some(b':'));
    Ok(format!("Basic {}", BASE64_STANDARD.encode(pair)).parse()?)
}

/// Puts this scheme and host before the path of a request.
#[derive(Debug)]
struct WholeUrl(String);

impl<In: Transport> Connector<In> for WholeUrl {
    type Out = Rewriting<In>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        chained: Option<In>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        Ok(chained.map(|inner| Rewriting { inner, origin: Some(self.0.clone()) }))
    }
}

#[derive(Debug)]
struct Rewriting<T> {
    inner: T,
    /// Until the first line has gone.
    origin: Option<String>,
}

impl<T: Transport> Transport for Rewriting<T> {
    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        let Some(origin) = self.origin.take() else {
            return self.inner.transmit_output(amount, timeout);
        };
        let output = self.inner.buffers().output();
        let path = output[..amount].iter().position(|byte| *byte == b'/').unwrap_or(amount);
        let whole = [&output[..path], origin.as_bytes(), &output[path..amount]].concat();
        whole.chunks(output.len()).try_for_each(|part| {
            self.inner.buffers().output()[..part.len()].copy_from_slice(part);
            self.inner.transmit_output(part.len(), timeout)
        })
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.inner.await_input(timeout)
    }

    fn is_open(&mut self) -> bool {
        self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The host of the proxy that is chosen.
    fn chosen(url: &str, variables: &str) -> Result<Option<String>> {
        let pairs = || variables.split(' ').filter_map(|it| it.split_once('='));
        let variable = |name: &str| pairs().find(|it| it.0 == name).map(|it| it.1.to_owned());
        Ok(choose(&url.parse()?, variable)?.map(|proxy| proxy.host().into()))
    }

    #[test]
    fn the_scheme_chooses_the_variable_and_lower_case_wins() {
        for (url, variables, expected) in [
            ("http://r", "HTTPS_PROXY=a", None),
            ("https://r", "http_proxy=a", None),
            ("http://r", "HTTP_PROXY=a:1", Some("a")),
            ("https://r", "HTTPS_PROXY=a https_proxy=http://b", Some("b")),
            ("https://r", "all_proxy=socks5://a HTTPS_PROXY=b", Some("b")),
            ("http://r", "ALL_PROXY=a https_proxy=b", Some("a")),
            ("http://r", "ALL_PROXY=socks5://a NO_PROXY=r", None),
            ("http://r", "http_proxy=a NO_PROXY=r no_proxy=other", Some("a")),
        ] {
            assert_eq!(chosen(url, variables).unwrap().as_deref(), expected, "{url} {variables}");
        }
    }

    #[test]
    fn a_proxy_that_cannot_be_used_is_not_passed_by() {
        for value in ["socks5://dev:hunter2@a", "http://", "ftp://a", "/"] {
            let error = chosen("http://r", &format!("ALL_PROXY={value}")).unwrap_err();
            assert_eq!(error.to_string(), "ALL_PROXY is not an http or https URL");
        }
    }

    #[test]
    fn no_proxy_names_domains_addresses_networks_and_ports() {
        for (url, covering, others) in [
            (
                "https://Otel.Corp.test",
                "*|a, corp.test|a .CORP.test|*.corp.test|otel.corp.test.|corp.test:443",
                "|,|.|orp.test|otel|corp.test:80|x.otel.corp.test",
            ),
            (
                "http://10.1.2.3:4318",
                "10.1.2.3|10.1.2.3:4318|10.0.0.0/8|0.0.0.0/0",
                "2.3|10.1.2.30|10.1.2.3:80|10.0.0.0/16|10.1.2.3/x|::/0",
            ),
            (
                "http://[fd00::1]:4318",
                "fd00::1|[fd00:0::1]|[fd00::1]:4318|fc00::/7",
                "::1|[fd00::1]:1",
            ),
        ] {
            for (lists, expected) in [(covering, true), (others, false)] {
                for list in lists.split('|') {
                    assert_eq!(is_exempt(&url.parse().unwrap(), list), expected, "{url} {list:?}");
                }
            }
        }
    }
}
