//! An engine that nothing else on the machine can see, with one image.

use std::ops::Deref;
use std::path::PathBuf;
use std::{env, fs};

use rustix::process::Signal;
use rustix::thread::UnshareFlags;
use turntrace_tests::{Cgroup, Project, Running, finish, quote};

pub struct Engine {
    /// `docker` or `podman`.
    pub program: &'static str,
    /// In the order that they were started.
    daemons: Vec<Running>,
    /// The cgroup that holds its containers.
    cgroup: Cgroup,
    project: Project,
}

impl Deref for Engine {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

fn tools() -> PathBuf {
    env::var_os("TURNTRACE_CONTAINERS").expect("run `cargo xtask test --containers`").into()
}

/// A project from which the usual places of the engines look empty.
pub fn secluded() -> Project {
    let mut project = Project::new();
    for folder in ["/run", "/var/lib", "/dev/shm"] {
        project.mount("-t tmpfs -o mode=755 tmpfs", folder);
    }
    #[expect(deprecated, reason = "only unsharing the descriptor table is unsound")]
    rustix::thread::unshare(UnshareFlags::NEWNET).unwrap();
    // Only what is linked from here can be found, so no engine of the machine's own is.
    project.sh(&format!(
        "mkdir ../bin; ln -s {} $(which busybox sh setpriv sudo mount) ../bin; busybox --install -s ../bin",
        turntrace_tests::binary().display()
    ));
    project.env.insert("PATH".into(), project.top().join("bin").display().to_string());
    project
}

impl Engine {
    fn new(program: &'static str, programs: &str, variables: &[(&str, &str)]) -> Engine {
        let mut project = secluded();
        let top = project.top().display().to_string();
        let variable =
            |(name, value): &(&str, &str)| (name.to_string(), value.replace("TOP", &top));
        project.env.extend(variables.iter().map(variable));
        project.sh(&format!(
            "for program in {programs}; do ln -sf {}/usr/$program ../bin; done
            mkdir -p ../shared ../image/bin ../image/tmp ../image/root ../image/usr/lib; cd ../image
            cp $(readlink -f ../bin/busybox) bin; chroot . /bin/busybox --install -s /bin
            echo old > usr/lib/old; echo kept > usr/lib/kept; tar -cf ../image.tar .",
            tools().display()
        ));
        let cgroup = Cgroup::new();
        Engine { program, daemons: Vec::new(), cgroup, project }
    }

    pub fn docker() -> Engine {
        let programs =
            "sbin/dockerd bin/docker bin/containerd bin/containerd-shim-runc-v2 bin/runc";
        let mut engine =
            Engine::new("docker", programs, &[("DOCKER_HOST", "unix://TOP/engine.sock")]);
        let top = engine.top().to_owned();
        let containerd = "version = 2\ndisabled_plugins = ['io.containerd.grpc.v1.cri', 'io.containerd.internal.v1.opt']";
        fs::write(top.join("containerd.toml"), containerd).unwrap();
        let settings = serde_json::json!({
            "data-root": top.join("engine"), "deprecated-key-path": top.join("key.json"),
            "containerd": "/run/containerd/containerd.sock", "cgroup-parent": format!("/{}", engine.cgroup.name()),
            "exec-opts": ["native.cgroupdriver=cgroupfs"], "storage-driver": "overlay2",
            "bridge": "none", "iptables": false, "ip-forward": false, "ip-masq": false, "userland-proxy": false,
            // Only the name of gVisor's runtime.
            "runtimes": { "runsc": { "path": top.join("bin/runc") } },
        });
        fs::write(top.join("daemon.json"), settings.to_string()).unwrap();
        engine.serve("containerd --config ../containerd.toml", "successfully booted");
        engine.serve("dockerd --config-file ../daemon.json -H $DOCKER_HOST", "API listen on");
        engine.cli("import ../image.tar image");
        engine
    }

    pub fn podman() -> Engine {
        let settings = [
            ("CONTAINERS_CONF", "TOP/containers.conf"),
            ("CONTAINERS_STORAGE_CONF", "TOP/storage.conf"),
        ];
        let engine = Engine::new("podman", "bin/podman bin/conmon bin/runc", &settings);
        let top = engine.top().display();
        let containers = format!(
            "[containers]\ndefault_ulimits = ['nofile=1024:1024', 'nproc=1024:1024']\nlog_driver = 'k8s-file'
            [engine]\ncgroup_manager = 'cgroupfs'\nevents_logger = 'file'\nconmon_path = ['{top}/bin/conmon']
            runtime = 'runc'\nruntimes.runc = ['{top}/bin/runc']\nruntimes.runsc = ['{top}/bin/runc']
            [network]\nnetwork_backend = 'cni'\nnetwork_config_dir = '{top}/networks'"
        );
        let storage = format!(
            "[storage]\ndriver = 'overlay'\ngraphroot = '{top}/engine'\nrunroot = '/run/storage'"
        );
        let policy = r#"{"default": [{"type": "insecureAcceptAnything"}]}"#;
        for (name, text) in [
            ("containers.conf", &containers[..]),
            ("storage.conf", &storage),
            ("policy.json", policy),
        ] {
            fs::write(engine.top().join(name), text).unwrap();
        }
        engine.cli("import --signature-policy ../policy.json ../image.tar image");
        engine
    }

    /// Gives a user Podman and the image, and a way to run it as them in a cgroup. None of their
    /// containers has a cgroup of its own.
    pub fn rootless(&self, user: u32, cgroup: &Cgroup) -> impl Fn(&str) {
        self.sh(&format!(
            "cd ..; mkdir own /run/own; for it in podman conmon runc; do cp -L bin/$it copy; mv copy bin/$it; done
            sed 's|/engine|/own/engine|; s|/run/|/run/own/|' storage.conf > own/storage.conf
            chown -R {user} own /run/own /dev/shm shared networks; chmod a+r image.tar"
        ));
        let top = self.top().display();
        let start = format!(
            "{}exec setpriv --reuid={user} --regid={user} --clear-groups env HOME={top}/own \
             XDG_RUNTIME_DIR=/run/own CONTAINERS_STORAGE_CONF={top}/own/storage.conf podman",
            cgroup.enter()
        );
        let run = move |words: &str| _ = self.sh(&format!("{start} {words}"));
        run("import --signature-policy ../policy.json ../image.tar image");
        run
    }

    /// Starts a daemon, and waits until it has logged `ready`.
    pub fn serve(&mut self, command: &str, ready: &str) {
        let script = format!("exec {command}");
        let mut daemon = Running::start(self.command("sh").args(["-c", &script]), "");
        daemon.wait_until(ready, |daemon| daemon.stderr().contains(ready));
        self.daemons.push(daemon);
    }

    /// Runs the engine's program, which must succeed, and gives its output.
    #[track_caller]
    pub fn cli(&self, words: &str) -> String {
        self.sh(&format!("{} {words}", self.program)).trim().into()
    }

    /// The flags of a container that has the project as /workspace, `../shared` as /shared, and a tmpfs.
    pub fn layout(&self) -> String {
        format!(
            "--pull never --network none --cgroup-parent /{} --stop-signal KILL -w /workspace \
             -v {}:/workspace -v {}/shared:/shared --tmpfs /tmp",
            self.cgroup.name(),
            self.root.display(),
            self.top().display()
        )
    }

    /// Starts such a container, and gives its ID.
    #[track_caller]
    pub fn start(&self, name: &str, flags: &str, script: &str) -> String {
        self.cli(&format!(
            "run -d --name {name} {} {flags} image sh -c {}",
            self.layout(),
            quote(script)
        ))
    }

    #[track_caller]
    pub fn start_idle(&self, name: &str) -> String {
        self.start(name, "", "exec sleep 600")
    }

    /// The folder of the cgroup v2 hierarchy that holds its containers.
    pub fn cgroups(&self) -> String {
        self.cgroup.path().display().to_string()
    }

    /// A container's folder in that.
    pub fn cgroup_of(&self, id: &str) -> String {
        format!("{}/{id}", self.cgroups())
    }

    /// Runs a tool call in a container.
    #[track_caller]
    pub fn call(&self, container: &str, turn: u32, id: &str, script: &str) {
        let labels = format!("-e TURNTRACE_TURN={turn} -e TURNTRACE_CALL={id}");
        self.cli(&format!("exec {labels} {container} sh -ec {}", quote(script)));
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let attempt = |script: &str| finish(self.project.command("sh").args(["-c", script]));
        attempt(&format!("{0} rm -f $({0} ps -aq)", self.program));
        while let Some(daemon) = self.daemons.pop() {
            daemon.signal(Signal::TERM);
            daemon.finish();
        }
        attempt("umount -l ../engine/overlay ../engine");
        self.cgroup.remove_from_all_hierarchies();
    }
}
