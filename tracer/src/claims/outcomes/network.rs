//! The rules for `--connected`, `--listened`, `--offline` and `--only-hosts`.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::rc::Rc;

use crate::claims::doubt::Doubt;
use crate::claims::judge::Question;
use crate::claims::network::{NetworkClaim, Peer};
use crate::claims::sighting::Standing;
use crate::claims::{Finding, Judge, Reason};
use crate::claims::{Voice, elsewhere};
use crate::facts::Errno;
use crate::facts::command::basename;
use crate::facts::network::{Address, Connection, Service, Source};
use crate::receipt::{Placed, Scope};

const NAMED: usize = 3;

/// Whether an event is what a claim speaks of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Yes,
    Perhaps,
    No,
}

pub fn judge(judge: Judge, scope: Scope, claim: &NetworkClaim) -> Finding {
    if !judge.recording.header.network {
        let note = "This recording was made by a release that did not record the network.";
        return Finding::unknown(Reason::NotRecorded).noting(note);
    }
    let rules = Rules { doubt: Doubt::new(judge.recording, Question::new(scope, judge.disk)) };
    match claim {
        NetworkClaim::Connected(peer) => {
            rules.happened(|it| it.connection().map_or(Fit::No, |it| leads_to(it, peer)))
        }
        NetworkClaim::Listened(port) => rules.happened(|it| {
            let is_it = it.listener().is_some_and(|it| it.address.port() == Some(*port));
            if is_it { Fit::Yes } else { Fit::No }
        }),
        NetworkClaim::Offline => rules.never(|_| Fit::Yes),
        NetworkClaim::OnlyHosts(globs) => {
            let allows_addresses = globs.iter().any(|it| it.is_for_addresses());
            let globs: Vec<_> = globs.iter().map(|it| it.matcher()).collect();
            let is_allowed = |name: &str| globs.iter().any(|glob| glob.is_match(name));
            rules.never(|it| {
                let address = it.address.ip().filter(|_| it.proxied().is_none());
                match it.name() {
                    _ if it.service == Some(Service::Resolver) => Fit::No,
                    _ if address.is_some_and(|it| is_allowed(&it.to_string())) => Fit::No,
                    Some(name) if is_allowed(name) => Fit::No,
                    // Only the proxy knows the address of a name.
                    _ if allows_addresses && it.proxied().is_some() => Fit::Perhaps,
                    Some("localhost") if it.address.is_local() => Fit::Perhaps,
                    _ if short_names(it).any(is_allowed) => Fit::Perhaps,
                    Some(name) if name.parse::<IpAddr>().is_err() => Fit::Yes,
                    _ => Fit::Perhaps,
                }
            })
        }
    }
}

/// What the program may have asked for, before the resolver added a domain of its search list.
fn short_names(connection: &Connection) -> impl Iterator<Item = &str> {
    let host = connection.host.as_ref().filter(|it| it.source == Source::Dns);
    host.into_iter().flat_map(|it| {
        let in_a_cluster =
            [".svc.cluster.local", ".cluster.local"].map(|end| it.name.strip_suffix(end));
        in_a_cluster.into_iter().flatten().chain(it.name.split('.').next())
    })
}

fn leads_to(connection: &Connection, peer: &Peer) -> Fit {
    let Connection { address, bound, service, .. } = connection;
    let is_port = |port: Option<u16>| peer.port.is_none() || port.is_none() || port == peer.port;
    let (wanted, name) = (peer.host.parse::<IpAddr>().ok(), connection.name());
    let is_resolver = *service == Some(Service::Resolver);
    let is_address = match address {
        Address::Ip { ip, .. } => {
            // The kernel takes 0.0.0.0 for loopback.
            let wants_loopback =
                peer.host == "localhost" || wanted.is_some_and(|it| it.is_unspecified());
            let is_meant = !is_resolver || peer.port.is_some();
            wanted == Some(*ip) || wants_loopback && address.is_local() && is_meant
        }
        Address::Path(path) => bound.iter().chain([path]).any(|it| *it == peer.host),
        Address::Many { local } => {
            let is_apart =
                wanted.is_some_and(|it| (it.is_loopback() || it.is_unspecified()) != *local);
            return if is_apart { Fit::No } else { Fit::Perhaps };
        }
    };
    let proxied = connection.proxied();
    let has_name = name.is_some_and(|it| it.parse::<IpAddr>().is_err());
    // Its target has taken the place of a proxy's own name.
    let may_be_the_proxy = proxied.is_some()
        && wanted.is_none()
        && address
            .port()
            .is_some_and(|port| peer.port.map_or(!address.is_local(), |it| it == port));
    // A socket's file may be reached by a link, or be named from its folder.
    let is_same_file = |path| basename(path) == basename(peer.host.as_bytes());
    match () {
        () if is_address && is_port(address.port()) => Fit::Yes,
        () if address.path().is_some_and(|it| is_same_file(it)) => Fit::Perhaps,
        () if peer.is_path() => Fit::No,
        () if name == Some(&peer.host) && is_port(connection.port()) => match proxied {
            None | Some((_, Some(true))) => Fit::Yes,
            Some(_) => Fit::Perhaps,
        },
        () if may_be_the_proxy => Fit::Perhaps,
        () if !is_port(connection.port()) => Fit::No,
        () if short_names(connection).any(|it| it == peer.host) => Fit::Perhaps,
        // Only the proxy knows the address of a name.
        () if wanted.is_some() && proxied.is_some() && (has_name || name.is_none()) => Fit::Perhaps,
        () if wanted.is_some() || has_name || is_resolver => Fit::No,
        () if address.path().is_some() && proxied.is_none() => Fit::No,
        () => Fit::Perhaps,
    }
}

struct Rules<'a> {
    doubt: Doubt<'a>,
}

impl Rules<'_> {
    /// The agent's own traffic is no scope's, where that can be told from its calls'.
    fn standing(&self, placed: &Placed) -> Standing {
        let timeline = &self.doubt.recording.timeline;
        let is_untold =
            timeline.may_be_untold(&placed.owner) && !timeline.is_streaming(placed.event.process);
        match placed.owner.basis {
            None if is_untold && self.doubt.standing(&placed.owner) != Standing::Outside => {
                Standing::Perhaps
            }
            None if timeline.knows_calls() => Standing::Outside,
            _ => self.doubt.standing(&placed.owner),
        }
    }

    fn citing(&self, finding: Finding, events: &[&Placed]) -> Finding {
        let cited: Vec<_> = events.iter().take(NAMED).map(|&it| Rc::new(it.clone())).collect();
        finding.citing(&cited)
    }

    /// With a note that begins with `lead`, and names the first few peers.
    fn naming(&self, finding: Finding, lead: &str, events: &[&Placed]) -> Finding {
        let describe = |it: &&Placed| {
            let listener = it.listener().map(|it| it.address.to_string());
            let peer = it.connection().map(Connection::to_string).or(listener).unwrap_or_default();
            let source = it.connection().and_then(|it| it.host.as_ref()).map(|it| it.source.name());
            let errno = it.event.errno.filter(|&it| it != Errno::EINPROGRESS).map(Errno::meaning);
            let remarks: Vec<_> =
                source.map(|it| format!("by {it}")).into_iter().chain(errno).collect();
            if remarks.is_empty() { peer } else { format!("{peer} ({})", remarks.join(", ")) }
        };
        let peers: BTreeSet<_> = events.iter().map(describe).collect();
        let mut list = peers.iter().take(NAMED).cloned().collect::<Vec<_>>().join(", ");
        if peers.len() > NAMED {
            list += &format!(" and {} more", peers.len() - NAMED);
        }
        self.citing(finding, events).noting(format!("{lead}: {list}."))
    }

    /// For a claim that a call did something.
    fn happened(&self, fit: impl Fn(&Placed) -> Fit) -> Finding {
        let all =
            self.doubt.recording.network.all.iter().map(|it| (fit(it), self.standing(it), it));
        let all: Vec<_> = all.filter(|it| it.0 != Fit::No).collect();
        let those = |wanted: &dyn Fn(Fit, Standing, &Placed) -> bool| -> Option<Vec<&Placed>> {
            let found: Vec<_> =
                all.iter().filter(|it| wanted(it.0, it.1, it.2)).map(|it| it.2).collect();
            (!found.is_empty()).then_some(found)
        };
        let is_made = |it: &Placed| it.event.errno.is_none();
        let may_be_made = |it: &Placed| is_made(it) || it.event.errno == Some(Errno::EINPROGRESS);
        let is_proxied = |it: &Placed| it.connection().is_some_and(|it| it.proxied().is_some());
        let (unknown, inside) = (Finding::unknown, Standing::Inside);
        if let Some(found) = those(&|fit, by, it| (fit, by) == (Fit::Yes, inside) && is_made(it)) {
            return self.naming(Finding::done(), "Seen", &found);
        }
        let finding = if let Some(found) =
            those(&|fit, by, it| (fit, by) == (Fit::Yes, inside) && may_be_made(it))
        {
            self.naming(unknown(Reason::Interrupted), "Its result was not seen", &found)
        } else if let Some(found) =
            those(&|_, by, it| by == inside && may_be_made(it) && is_proxied(it))
        {
            self.naming(unknown(Reason::NotRecorded), "A proxy was not seen to reach it", &found)
        } else if let Some(found) = those(&|_, by, it| by == inside && may_be_made(it)) {
            self.naming(unknown(Reason::Ambiguous), "It may be this, by another name", &found)
        } else if let Some(found) = those(&|_, by, it| by == Standing::Perhaps && may_be_made(it)) {
            self.naming(unknown(Reason::Ambiguous), "It cannot be told which call did that", &found)
        } else if let Some(finding) = self.daemon() {
            finding
        } else if let Some(found) = those(&|fit, by, _| (fit, by) == (Fit::Yes, inside)) {
            let failed =
                Finding { errno: found[0].event.errno, ..Finding::against(Reason::Failed) };
            self.naming(failed, "Tried", &found)
        } else if let Some(finding) = self.survivor() {
            finding
        } else if let Some(found) = those(&|fit, _, it| fit == Fit::Yes && is_made(it)) {
            let by_a_call = found.iter().any(|it| it.owner.basis.is_some());
            let lead = if by_a_call { "Only in another call" } else { "Only by the agent itself" };
            self.naming(Finding::against(Reason::OtherScope), lead, &found)
        } else {
            Finding::against(Reason::NeverAttempted).noting("No call did that.")
        };
        self.doubt.unless_missing(finding)
    }

    /// For a claim that no call tried to leave the machine for a peer that `strays`.
    fn never(&self, strays: impl Fn(&Connection) -> Fit) -> Finding {
        let recording = self.doubt.recording;
        let those = |fit: Fit, standing: Standing| -> Option<Vec<&Placed>> {
            let fits = |it: &Connection| !it.is_local() && strays(it) == fit;
            let ours = recording.network.all.iter().filter(|it| self.standing(it) == standing);
            let found: Vec<_> = ours.filter(|it| it.connection().is_some_and(fits)).collect();
            (!found.is_empty()).then_some(found)
        };
        let unknown = Finding::unknown;
        let finding = if let Some(found) = those(Fit::Yes, Standing::Inside) {
            // Without calls, this may be an agent that talks to its model.
            return match recording.timeline.knows_calls() {
                true => self.naming(Finding::against(Reason::Changed), "A call tried", &found),
                false => {
                    let lead = "The calls are not known, and something tried";
                    self.naming(unknown(Reason::NotRecorded), lead, &found)
                }
            };
        } else if let Some(found) = those(Fit::Perhaps, Standing::Inside) {
            self.naming(unknown(Reason::Ambiguous), "It cannot be told which host this is", &found)
        } else if let Some(found) =
            those(Fit::Yes, Standing::Perhaps).or_else(|| those(Fit::Perhaps, Standing::Perhaps))
        {
            self.naming(unknown(Reason::Ambiguous), "A call may have tried", &found)
        } else {
            self.daemon().or_else(|| self.survivor()).unwrap_or_else(Finding::done)
        };
        self.doubt.unless_missing(finding)
    }

    fn survivor(&self) -> Option<Finding> {
        let note = "A process outlived the recording, and may have done more.";
        Some(Finding::unknown(Reason::NotRecorded).citing(&[self.doubt.survivor()?]).noting(note))
    }

    /// One on this machine, which may use the network for its client.
    fn daemon(&self) -> Option<Finding> {
        let daemons =
            self.doubt.recording.network.daemons(|it| self.standing(it) == Standing::Inside);
        let is_local = |it: &&Placed| it.connection().is_some_and(Connection::is_local);
        let found: Vec<_> =
            daemons.filter(|it| self.standing(it) != Standing::Outside).filter(is_local).collect();
        let lead = "A daemon may have used the network for a call";
        (!found.is_empty())
            .then(|| self.naming(Finding::unknown(Reason::Outside), lead, &found))
            .or_else(|| {
                elsewhere::command(self.doubt.recording, self.doubt.question.scope, Voice::Flag)
            })
    }
}
