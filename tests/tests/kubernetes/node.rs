//! A real node that nothing else on the machine can see.

use std::ops::Deref;
use std::path::PathBuf;
use std::{env, fs};

use serde_json::{Value, json};
use turntrace_tests::network::REMOTE;
use turntrace_tests::{Cgroup, Project, Running, binary, finish};

pub struct Node {
    /// Ending it ends every process of the node.
    init: Option<Running>,
    cgroup: Cgroup,
    project: Project,
}

impl Deref for Node {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Node {
    pub fn start() -> Node {
        let variable = |name| env::var(name).expect("run `cargo xtask test --kubernetes`");
        let (tools, mut project) = (variable("TURNTRACE_KUBERNETES"), Project::new());
        for folder in ["/run", "/var/lib", "/var/log"] {
            project.mount("-t tmpfs -o mode=755 tmpfs", folder);
        }
        project.isolate_network();
        let (folder, cgroup) = (project.top().join("node"), Cgroup::new());
        project.store = PathBuf::from("/var/lib/turntrace-pods");
        project.env.extend(
            [
                (
                    "PATH",
                    format!(
                        "{tools}/engines/usr/bin:{tools}/engines/usr/sbin:{}:{tools}/conda/bin",
                        project.env["PATH"]
                    ),
                ),
                ("KUBECONFIG", folder.join("config").display().to_string()),
                ("NODE_IP", REMOTE.into()),
                ("TURNTRACE_IMAGE", variable("TURNTRACE_IMAGE")),
                ("TURNTRACE_STORE", project.store.display().to_string()),
            ]
            .map(|(name, value)| (name.into(), value)),
        );
        fs::create_dir_all(folder.join("plugins")).unwrap();
        fs::write(folder.join("node.sh"), include_str!("node.sh")).unwrap();
        fs::write(folder.join("plugins/link"), include_str!("link.sh")).unwrap();
        project.sh(&format!(
            r#"cd ../node; chmod +x plugins/link; ln -s link plugins/loopback
            mkdir -p image/bin; cp $(which busybox) {} image/bin; chroot image /bin/busybox --install -s /bin
            tar -cf layer -C image .; digest=$(sha256sum layer | cut -c-64)
            echo '{{"os": "linux", "architecture": "'$(dpkg --print-architecture)'", "config": {{"Cmd": ["/bin/sleep", "3600"]}},
                "rootfs": {{"type": "layers", "diff_ids": ["sha256:'$digest'"]}}}}' > settings
            echo '[{{"Config": "settings", "RepoTags": ["localhost/agent:1"], "Layers": ["layer"]}}]' > manifest.json
            tar -cf agent.tar manifest.json settings layer"#,
            binary().display()
        ));
        let mut init = project.command("unshare");
        init.args(["--pid", "--uts", "--ipc", "--kill-child", "--mount-proc", "sh", "node.sh"]);
        let init = Running::start(init.arg(cgroup.name().to_string()).current_dir(folder), "");
        let mut node = Node { init: Some(init), cgroup, project };
        node.wait_until("it is ready", "kubectl get nodes | grep ' Ready'");
        node
    }

    /// Waits until the script succeeds.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, script: &str) {
        let holds =
            |_: &Running| finish(self.project.command("sh").args(["-ec", script])).status.success();
        self.init.as_mut().unwrap().wait_until(what, holds);
    }

    /// Applies the manual's manifest, as it is but for this node's cgroup, and waits until it records.
    pub fn install_turntrace(&mut self) {
        let pods = self.cgroup.path().join("kubepods");
        let manifest = include_str!("../../../docs/kubernetes.yaml");
        self.apply(&manifest.replace("/sys/fs/cgroup/kubepods.slice", pods.to_str().unwrap()));
        self.wait_until(
            "it records",
            "grep 'recording each container' /var/log/pods/turntrace_*/record/0.log",
        );
    }

    /// Removes the DaemonSet and its pod.
    pub fn remove_turntrace(&mut self) {
        self.sh("kubectl -n turntrace delete daemonset turntrace; kubectl -n turntrace delete pods --all
            rm -rf /var/log/pods/turntrace_*");
    }

    /// Starts a pod whose containers, each a name and a script, have the project as /workspace.
    pub fn run(&self, name: &str, annotations: Value, containers: &[(&str, &str)]) {
        let container = |(name, script): &(&str, &str)| {
            json!({
                "name": name, "image": "localhost/agent:1", "command": ["/bin/sh", "-ec", script],
                "workingDir": "/workspace", "volumeMounts": [{ "name": "work", "mountPath": "/workspace" }],
            })
        };
        let spec = json!({
            "restartPolicy": "Never",
            "containers": containers.iter().map(container).collect::<Vec<_>>(),
            "volumes": [{ "name": "work", "hostPath": { "path": self.root } }],
        });
        let metadata = json!({ "name": name, "annotations": annotations });
        self.apply(
            &json!({ "apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec })
                .to_string(),
        );
    }

    #[track_caller]
    pub fn wait_for_success(&mut self, pod: &str) {
        let phase = format!("kubectl get pod {pod} -o jsonpath={{.status.phase}}");
        self.wait_until("a pod has ended", &format!("{phase} | grep -E 'Succeeded|Failed'"));
        assert_eq!(
            self.sh(&phase),
            "Succeeded",
            "{}",
            self.sh(&format!("cat /var/log/pods/default_{pod}_*/*/*"))
        );
    }

    fn apply(&self, manifest: &str) {
        Running::start(self.command("kubectl").args(["apply", "-f", "-"]), manifest)
            .finish()
            .succeeds();
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let logs = "kubectl get pods -A; tail /var/log/pods/*/*/*.log ../node/kubelet.log";
            eprintln!("{}", finish(self.command("sh").args(["-c", logs])).stdout);
        }
        self.init = None;
        self.cgroup.remove_from_all_hierarchies();
    }
}
