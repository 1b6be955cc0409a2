//! Connections, listeners and signals, by OpenTelemetry's conventions for networks and processes.

use serde_json::{Value, json};

use crate::receipt::Recording;
use crate::receipt::network::Folded;
use crate::render::json::effects::{Connection, Effect, Listener, Socket};

/// The kind of a span's event, and its attributes.
pub fn event(recording: &Recording, folded: &Folded) -> Option<(&'static str, Value)> {
    Some(match Effect::new(recording, folded)? {
        Effect::Connection(Connection { socket, peer, errno, count }) => {
            let mut fields = network(&socket, "peer");
            // The server is what the program asked for, and the peer may be a proxy.
            (fields["server.address"], fields["server.port"]) = match peer.is_proxied() {
                true => (json!(peer.host), json!(peer.host_port)),
                false => (json!(peer.host.or(socket.address).or(socket.path)), json!(socket.port)),
            };
            fields["error.type"] = json!(errno);
            fields["turntrace.host_from"] = json!(peer.host_from);
            fields["turntrace.accepted"] = json!(peer.accepted);
            fields["turntrace.local"] = json!(peer.local);
            fields["turntrace.count"] = json!(count);
            ("connection", fields)
        }
        Effect::Listener(Listener { socket, outlived }) => {
            let mut fields = network(&socket, "local");
            fields["turntrace.outlived"] = json!(outlived);
            ("listener", fields)
        }
        Effect::Signal(it) => {
            let fields = json!({
                "process.pid": it.pid,
                "process.executable.name": it.program,
                "error.type": it.errno,
                "turntrace.signal": it.signal,
                "turntrace.outside": it.outside,
                "turntrace.count": it.count,
            });
            ("signal", fields)
        }
    })
}

fn network(Socket { protocol, address, port, path }: &Socket, end: &str) -> Value {
    json!({
        "network.transport": (*protocol != "ip").then_some(protocol),
        "network.type": address.as_ref().map(|it| if it.contains(':') { "ipv6" } else { "ipv4" }),
        format!("network.{end}.address"): address.as_ref().or(path.as_ref()),
        format!("network.{end}.port"): port,
    })
}
