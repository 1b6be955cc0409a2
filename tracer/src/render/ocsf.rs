//! `export --format ocsf`: events in the Open Cybersecurity Schema Framework, one on each line.

use bstr::ByteSlice;
use serde_json::{Value, json};

use super::json::event::Event;
use crate::facts::{Errno, FileType, Loss, Operation, ProcessId, Seq, Time};
use crate::receipt::{Placed, Recording};
use crate::report::section::Excerpt;
use crate::report::text;

/// The oldest release that SIEMs commonly take. Later ones keep all that is used here.
const VERSION: &str = "1.1.0";

/// A number of the schema, and its caption.
type Named = (u32, &'static str);

const BASE: Named = (0, "Base Event");
const FILE: Named = (1001, "File System Activity");
const PROCESS: Named = (1007, "Process Activity");
const NETWORK: Named = (4001, "Network Activity");

/// `None` for an event that has no class, such as a change of folder.
pub fn event(excerpt: &Excerpt, complete: bool, placed: &Placed) -> Option<Value> {
    let recording = excerpt.recording;
    let Placed { seq, event, .. } = placed;
    let (class, activity) = classify(&event.operation, event.errno)?;
    let row = Event::new(recording, placed)?;
    let mut out = common(excerpt, complete, (class, activity), event.time, &row);
    let own = process(recording, event.process, *seq);
    let path = row.path.path.as_deref().unwrap_or_default();
    match (event.operation.file(), &event.operation) {
        (Some(subject), operation) => {
            out["actor"] = json!({ "process": own });
            out["file"] = file(path, subject.kind);
            if let (Operation::Rename { .. }, Some(from)) = (operation, &row.from.from) {
                out["file_result"] = std::mem::replace(&mut out["file"], file(from, subject.kind));
            }
        }
        (None, Operation::Connect(_) | Operation::Listen(_)) => {
            out["actor"] = json!({ "process": own });
            network(&mut out, &recording.header.host, &row);
        }
        (None, Operation::Signal(signal)) => {
            let uid = signal.target.map(|it| format!("{}/p{it}", recording.header.id));
            // A process must have one of the two.
            let uid = uid.or(signal.pid.is_none().then(|| "unknown".into()));
            out["process"] = json!({ "uid": uid, "pid": signal.pid, "name": row.detail.program });
            out["actor"] = json!({ "process": own });
            out["message"] = format!("{} was sent.", signal.name()).into();
            out["count"] = signal.count.into();
        }
        (None, Operation::FailedExec { .. }) => {
            let program = file(path, FileType::Unknown);
            out["process"] = json!({ "uid": own["uid"], "name": program["name"], "file": program });
            out["actor"] = json!({ "process": own });
        }
        (None, operation) => {
            let is_launch = matches!(operation, Operation::Exec(_));
            let parent = recording.parent(event.process).filter(|_| is_launch);
            let actor = parent.map_or_else(|| own.clone(), |it| process(recording, it, *seq));
            out["actor"] = json!({ "process": actor });
            out["process"] = own;
            out["exit_code"] = row.detail.exit.into();
        }
    }
    (out["status_id"], out["status"]) = match event.errno {
        None => (1.into(), "Success".into()),
        Some(Errno::EINPROGRESS) => (0.into(), "Unknown".into()),
        Some(_) => (2.into(), "Failure".into()),
    };
    out["status_code"] = row.errno.into();
    out["status_detail"] = event.errno.map(|errno| errno.meaning()).into();
    Some(without_nulls(out))
}

/// No class is about a sensor's own gaps, and a SIEM must still hear of them.
pub fn lost(excerpt: &Excerpt, seq: Seq, loss: &Loss) -> Value {
    let row = Event::lost(excerpt.recording, seq, loss);
    let mut out = common(excerpt, false, (BASE, (99, "Events Lost")), loss.from, &row);
    out["message"] = format!("Events are missing: {}.", text::loss(loss.cause)).into();
    (out["severity_id"], out["severity"]) = (3.into(), "Medium".into());
    without_nulls(out)
}

/// The listening end is the destination, as it would be of a connection to it.
fn network(out: &mut Value, machine: &str, Event { detail, path, op, .. }: &Event) {
    let peer = detail.peer.as_ref();
    let mut endpoint = json!({ "ip": detail.address, "port": detail.port, "name": path.path });
    if detail.address.is_none() && path.path.is_none() {
        endpoint["name"] = "many".into();
    }
    let host = peer.and_then(|it| it.host.as_ref());
    if let Some(peer) = peer.filter(|it| it.is_proxied()) {
        let is_address = host.is_some_and(|it| it.parse::<std::net::IpAddr>().is_ok());
        let name = host.is_none().then_some("unknown");
        let target = json!({ if is_address { "ip" } else { "hostname" }: host, "port": peer.host_port, "name": name });
        out["proxy"] = std::mem::replace(&mut endpoint, target);
    } else {
        endpoint["hostname"] = json!(host);
    }
    let is_inbound = *op == "listen";
    let direction_id = match peer.is_some_and(|it| it.local) {
        _ if is_inbound => 1,
        true => 3,
        false => 2,
    };
    let version = detail.address.as_ref().map(|it| if it.contains(':') { 6 } else { 4 });
    out["connection_info"] = json!({ "direction_id": direction_id, "protocol_name": detail.protocol, "protocol_ver_id": version });
    (out["src_endpoint"], out["dst_endpoint"]) = (json!({ "hostname": machine }), endpoint);
    out["count"] = detail.count.into();
    // In this class, the actor and the device come with a profile.
    out["metadata"]["profiles"] = json!(["host"]);
}

fn classify(operation: &Operation, errno: Option<Errno>) -> Option<(Named, Named)> {
    use Operation::*;
    Some(match operation {
        Connect(connect) => match errno {
            None if connect.reused => (NETWORK, (6, "Traffic")),
            None | Some(Errno::EINPROGRESS) => (NETWORK, (1, "Open")),
            Some(Errno::ECONNREFUSED) => (NETWORK, (5, "Refuse")),
            Some(_) => (NETWORK, (4, "Fail")),
        },
        Listen(_) => (NETWORK, (99, "Listen")),
        Signal(_) => (PROCESS, (99, "Signal")),
        Unlisten { .. } => return None,
        Start(_) | UnseenExec | Chdir { .. } | OutputClosed | MissingArgument { .. } => {
            return None;
        }
        Exec(_) | FailedExec { .. } => (PROCESS, (1, "Launch")),
        Exit(_) => (PROCESS, (2, "Terminate")),
        Open { created: true, .. } | Mkdir { .. } | Mknod { .. } | Link { .. } | Symlink { .. } => {
            (FILE, (1, "Create"))
        }
        Open { truncated: true, .. } | Write { .. } | Truncate { .. } => (FILE, (3, "Update")),
        Unlink { .. } | Rmdir { .. } => (FILE, (4, "Delete")),
        Rename { .. } => (FILE, (5, "Rename")),
        Utime { .. } | Xattr { .. } => (FILE, (6, "Set Attributes")),
        Chmod { .. } | Chown { .. } => (FILE, (7, "Set Security")),
        Open { .. } => (FILE, (14, "Open")),
    })
}

fn common(
    excerpt: &Excerpt,
    complete: bool,
    (class, activity): (Named, Named),
    time: Time,
    row: &Event,
) -> Value {
    let header = &excerpt.recording.header;
    let category = match class {
        BASE => (0, "Uncategorized"),
        NETWORK => (4, "Network Activity"),
        _ => (1, "System Activity"),
    };
    let mut own = json!(row);
    own["recording"] = header.id.as_str().into();
    own["complete"] = complete.into();
    own["digest"] = excerpt.digest.into();
    let device =
        json!({ "type_id": 0, "hostname": header.host, "os": { "name": "Linux", "type_id": 200 } });
    json!({
        "category_uid": category.0,
        "category_name": category.1,
        "class_uid": class.0,
        "class_name": class.1,
        "activity_id": activity.0,
        "activity_name": activity.1,
        "type_uid": class.0 * 100 + activity.0,
        "time": excerpt.recording.timestamp(time).as_millisecond(),
        "severity_id": 1,
        "severity": "Informational",
        "metadata": {
            "version": VERSION,
            "product": { "name": "turntrace", "vendor_name": "turntrace", "version": header.version },
            "uid": format!("{}/{}", header.id, row.seq),
            "sequence": row.seq,
            "correlation_uid": header.id,
        },
        "device": (class != BASE).then_some(device),
        "unmapped": { "turntrace": own },
    })
}

fn process(recording: &Recording, process: ProcessId, seq: Seq) -> Value {
    let exec = recording.timeline.command_at(process, seq).map(|command| &command.exec);
    let program = exec.map(|exec| file(&exec.program.to_str_lossy(), FileType::File));
    json!({
        "uid": format!("{}/p{}", recording.header.id, process.0),
        "pid": recording.timeline.pid(process),
        "name": program.as_ref().map(|program| &program["name"]),
        "file": program,
        "cmd_line": exec.map(|exec| text::command(&exec.argv)),
        "user": exec.map(|exec| json!({ "uid": exec.uid.to_string() })),
    })
}

fn file(path: &str, kind: FileType) -> Value {
    let (folder, name) = path.rsplit_once('/').unzip();
    json!({
        "path": path,
        "name": name.filter(|name| !name.is_empty()).unwrap_or(path),
        "parent_folder": folder.map(|folder| if folder.is_empty() { "/" } else { folder }),
        "type_id": match kind {
            FileType::Unknown => 0,
            FileType::File => 1,
            FileType::Dir => 2,
            FileType::Symlink => 7,
            FileType::Other => 99,
        },
    })
}

/// OCSF leaves out what it does not know.
fn without_nulls(value: Value) -> Value {
    let Value::Object(fields) = value else { return value };
    let known = fields.into_iter().filter(|(_, field)| !field.is_null());
    Value::Object(known.map(|(name, field)| (name, without_nulls(field))).collect())
}
