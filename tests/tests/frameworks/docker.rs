//! A Docker Engine that is new enough for Inspect, and that nothing else on the machine can see.

use std::fs;

use rustix::process::Signal;
use turntrace_tests::{Cgroup, Project, Running, finish};

const COMPOSE: &str = "\
services:
  default:
    image: image
    x-local: true
    command: sleep 600
    stop_signal: SIGKILL
    working_dir: /workspace
    network_mode: none
";

pub struct Engine {
    daemon: Option<Running>,
    cgroup: Cgroup,
    pub project: Project,
}

impl Engine {
    /// The project must have a network of its own. `../compose.yaml` then describes one sandbox, and
    /// `../two.yaml` two.
    pub fn start(mut project: Project) -> Engine {
        for folder in ["/run", "/var/lib", "/dev/shm"] {
            project.mount("-t tmpfs -o mode=755 tmpfs", folder);
        }
        let (top, usr) = (project.top().to_owned(), crate::tools().join("docker/usr"));
        let path = format!("{0}/bin:{0}/sbin:{1}", usr.display(), project.env["PATH"]);
        project.env.insert("PATH".into(), path);
        project.env.insert("DOCKER_HOST".into(), format!("unix://{}/engine.sock", top.display()));
        let cgroup = Cgroup::new();
        let settings = serde_json::json!({
            "data-root": top.join("engine"), "cgroup-parent": format!("/{}", cgroup.name()),
            "exec-opts": ["native.cgroupdriver=cgroupfs"], "storage-driver": "overlay2",
            "bridge": "none", "iptables": false, "ip-forward": false, "ip-masq": false,
            "userland-proxy": false, "containerd": "/run/containerd/containerd.sock",
        });
        let containerd = "version = 2\ndisabled_plugins = ['io.containerd.grpc.v1.cri', 'io.containerd.internal.v1.opt']";
        fs::write(top.join("containerd.toml"), containerd).unwrap();
        fs::write(top.join("daemon.json"), settings.to_string()).unwrap();
        fs::write(top.join("compose.yaml"), COMPOSE).unwrap();
        let other = COMPOSE.replace("services:\n  default", "  other");
        fs::write(top.join("two.yaml"), format!("{COMPOSE}{other}")).unwrap();

        let script = "containerd --config ../containerd.toml & below=$!
            until [ -e /run/containerd/containerd.sock ]; do kill -0 $below || exit; sleep 0.05; done
            dockerd --config-file ../daemon.json -H $DOCKER_HOST & above=$!
            trap 'kill $above' TERM; wait $above; wait $above; kill $below; wait";
        let mut daemon = Running::start(project.command("sh").args(["-c", script]), "");
        daemon.wait_until("the engine", |it| it.stderr().contains("API listen on"));
        let engine = Engine { daemon: Some(daemon), cgroup, project };
        engine.project.sh(&format!(
            "mkdir -p ~/.docker ../image/bin ../image/tmp ../image/usr ../image/workspace; cd ../image
            ln -s {}/libexec/docker/cli-plugins ~/.docker; ln -s ../bin usr/bin
            cp $(which busybox) $(which bash) bin; cp --parents $(ldd bin/bash | grep -o '/[^ ]*') .
            chroot . /bin/busybox --install -s /bin; tar -c . | docker import - image",
            usr.display()
        ));
        engine
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let attempt = |script: &str| finish(self.project.command("sh").args(["-c", script]));
        attempt("docker rm -f $(docker ps -aq)");
        if let Some(daemon) = self.daemon.take() {
            daemon.signal(Signal::TERM);
            daemon.finish();
        }
        attempt("umount -l ../engine");
        self.cgroup.remove_from_all_hierarchies();
    }
}
