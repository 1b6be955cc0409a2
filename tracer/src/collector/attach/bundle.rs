//! Who a container is, by the OCI bundle that its runtime was given. No engine is asked.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use serde_json::Value;

use super::process::Process;
use crate::collector::view::View;
use crate::facts::disk::Disk;
use crate::facts::mark::{NAME_LIMIT, cut};
use crate::paths::{join, normalize};

const FILE_LIMIT: u64 = 4 << 20;

/// How containerd's annotations about a pod begin.
const POD: &str = "io.kubernetes.cri.";

const ATTRIBUTES: [(&str, &str); 4] = [
    ("k8s.namespace.name", "sandbox-namespace"),
    ("k8s.pod.name", "sandbox-name"),
    ("k8s.pod.uid", "sandbox-uid"),
    ("k8s.container.name", "container-name"),
];

#[derive(Default)]
pub struct Bundle {
    /// The engine that has a name for it, and that name.
    pub known_as: Option<(&'static str, String)>,
    /// Its own and its pod's.
    pub annotations: BTreeMap<String, String>,
    pub cwd: Option<BString>,
}

/// A container's ID, out of the names of its cgroup and of those above.
pub fn id_among(cgroups: &[String]) -> Option<&str> {
    let mut words = cgroups.iter().flat_map(|name| name.split(|c: char| !c.is_ascii_hexdigit()));
    words.find(|word| word.len() == 64)
}

impl Bundle {
    /// `None` once the `runtime` or the bundle has gone.
    pub fn read(runtime: Process, id: Option<&str>) -> Option<Bundle> {
        let (view, line) = (View::of(&runtime.0.to_string()).ok()?, runtime.read("cmdline"));
        let file = |path: &[u8]| -> Option<Value> {
            serde_json::from_slice(&view.read_up_to(&view.resolve(path), FILE_LIMIT)?).ok()
        };
        let given = |flags: &[&str]| {
            let mut words = line.split_str("\0");
            words.find(|word| flags.iter().any(|flag| flag.as_bytes() == *word))?;
            words.next()
        };
        // containerd's shim works in the bundle of its first container, and the others lie beside that.
        let cwd = runtime.cwd()?;
        let beside = |id: &str| file(&normalize(&cwd, format!("../{id}/config.json").as_bytes()));
        let config = match given(&["-b", "--bundle"]) {
            Some(folder) => file(&join(&normalize(&cwd, folder), b"config.json")),
            None => id.map_or_else(|| file(&join(&cwd, b"config.json")), beside),
        }?;
        let mut annotations = annotations_of(&config);
        let pod = annotations.get(&format!("{POD}sandbox-id")).and_then(|id| beside(id));
        for (key, value) in pod.iter().flat_map(annotations_of) {
            annotations.entry(key).or_insert(value);
        }
        let by_conmon = || Some(("podman", given(&["-n"])?.to_str_lossy().into()));
        let by_docker = || {
            let mounts = config["mounts"].as_array()?;
            let lent = mounts.iter().find(|it| it["destination"] == "/etc/hostname")?;
            let state =
                file(&normalize(lent["source"].as_str()?.as_bytes(), b"../config.v2.json"))?;
            Some(("docker", state["Name"].as_str()?.trim_start_matches('/').into()))
        };
        let in_pod = name_in_pod(&annotations).map(|name| ("containerd", name));
        let known_as = in_pod.or_else(by_conmon).or_else(by_docker);
        Some(Bundle {
            known_as,
            annotations,
            cwd: config["process"]["cwd"].as_str().map(Into::into),
        })
    }

    /// What it says of its pod, under OpenTelemetry's names.
    pub fn attributes(&self) -> Vec<(String, String)> {
        let known = ATTRIBUTES.iter().filter_map(|(name, key)| {
            let mut value = self.annotations.get(&format!("{POD}{key}"))?.clone();
            cut(&mut value, NAME_LIMIT);
            Some((name.to_string(), value))
        });
        known.collect()
    }

    /// Whether it only holds a pod's namespaces.
    pub fn is_pause(&self) -> bool {
        self.annotations.get(&format!("{POD}container-type")).is_some_and(|it| it == "sandbox")
    }
}

fn annotations_of(config: &Value) -> BTreeMap<String, String> {
    serde_json::from_value(config["annotations"].clone()).unwrap_or_default()
}

fn name_in_pod(annotations: &BTreeMap<String, String>) -> Option<String> {
    let part = |key| annotations.get(&format!("{POD}{key}"));
    let [namespace, pod, container] =
        ["sandbox-namespace", "sandbox-name", "container-name"].map(part);
    Some(format!("{}/{}/{}", namespace?, pod?, container?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_cgroup_with_an_id_names_the_container() {
        let (own, other) = ("0123456789abcdef".repeat(4), "f".repeat(64));
        let found = |names: &str| {
            let names = names.replace("OWN", &own).replace("OTHER", &other);
            id_among(&names.split(' ').map(String::from).collect::<Vec<_>>()).map(String::from)
        };
        for names in ["OWN docker", "container libpod-OWN.scope OTHER", "cri-containerd-OWN.scope"]
        {
            assert_eq!(found(names).as_ref(), Some(&own), "{names}");
        }
        assert_eq!(found("pod0123abcd-ef01 user.slice OWN0"), None);
    }
}
