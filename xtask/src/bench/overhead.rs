//! How much slower work gets when it is watched, by turntrace and by its peers.

use std::fs;
use std::process::Child;

use anyhow::{Result, ensure};

use super::{PAUSE, PREVIOUS, Rig, SNAPSHOT, milliseconds, ratio, row};
use crate::host::Run;

/// Those that the probe looks at, as strace names them.
const SYSCALLS: &str = "open,creat,openat,openat2,write,pwrite64,writev,pwritev,pwritev2,sendfile,\
    splice,copy_file_range,fallocate,ioctl,mmap,mprotect,truncate,ftruncate,unlink,unlinkat,rmdir,\
    mkdir,mkdirat,mknod,mknodat,bind,rename,renameat,renameat2,link,linkat,symlink,symlinkat,chmod,\
    fchmod,fchmodat,chown,lchown,fchown,fchownat,utime,utimes,utimensat,setxattr,lsetxattr,\
    fsetxattr,removexattr,lremovexattr,fremovexattr,chdir,fchdir,execve,execveat,\
    connect,listen,sendto,sendmsg,sendmmsg,kill,tgkill";

pub struct Workload {
    title: &'static str,
    calls: &'static [&'static str],
    /// How many of the peers see such work: strace alone, or all three.
    peers: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Watcher {
    Nobody,
    Turntrace,
    Previous,
    Strace,
    Fatrace,
    ShadowGit,
}

pub fn build(rig: &Rig) -> Result<Workload> {
    let sources = rig.memory.join("sources");
    fs::create_dir_all(&sources)?;
    let function = |n| {
        format!(
            "static int order{n}(const void *a, const void *b) {{ return strcmp(a, b) * {n}; }}\n\
            int sum{n}(char *text, int count) {{ int sum = 0; qsort(text, count, 8, order{n});\n\
            for (int i = 0; i < count; i++) sum += printf(\"%d\", text[i] % {n}); return sum; }}\n"
        )
    };
    for unit in 0..100 {
        let includes = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
        let body: String = (1..=12).map(|n| function(unit * 12 + n)).collect();
        fs::write(sources.join(format!("unit{unit}.c")), includes.to_owned() + &body)?;
    }
    let rules = "VPATH = ../sources\nCFLAGS = -O2 -fPIC\n\
        lib.so: $(patsubst ../sources/%.c,%.o,$(wildcard ../sources/*.c))\n\t$(CC) -shared -o $@ $^\n";
    fs::write(sources.join("Makefile"), rules)?;
    Ok(Workload {
        title: "Build 100 C files",
        calls: &["make -s -j2 -f ../sources/Makefile"],
        peers: 3,
    })
}

pub fn tree(rig: &Rig) -> Result<Workload> {
    for file in 0..20_000 {
        let folder = rig.memory.join(format!("tree/package{}/src", file / 50));
        fs::create_dir_all(&folder)?;
        let text: String =
            (0..40).map(|line| format!("export const a{line} = {file};\n")).collect();
        fs::write(folder.join(format!("module{file}.js")), text)?;
    }
    rig.sh("tar -C .. -cf ../tree.tar tree; rm -r ../tree").run()?;
    let calls = &["tar -xf ../tree.tar", "git add tree", "rm -r tree"];
    Ok(Workload { title: "Unpack 20,000 files, git add them, rm -r", calls, peers: 3 })
}

pub fn churn() -> Workload {
    Workload {
        title: "Create, write, close, unlink 200,000 times",
        calls: &["work churn 200000"],
        peers: 3,
    }
}

pub fn writes() -> Workload {
    Workload {
        title: "A million writes to one open file",
        calls: &["work append 1000000"],
        peers: 3,
    }
}

pub fn connections() -> Workload {
    Workload {
        title: "50,000 short connections on loopback",
        calls: &["work connect 50000"],
        peers: 1,
    }
}

pub fn transfer() -> Workload {
    Workload {
        title: "2 GB on one connection, in writes of 64 KB",
        calls: &["work transfer 30518"],
        peers: 1,
    }
}

impl Workload {
    pub fn compare(&self, rig: &Rig, peers: bool) -> Result<()> {
        use Watcher::*;
        let all = [Nobody, Turntrace, Previous, Strace, Fatrace, ShadowGit];
        let mut watchers = all[..3 + if peers { self.peers } else { 0 }].to_vec();
        watchers.retain(|&it| it != Previous || rig.has_previous);
        let (mut times, mut whole, mut facts) = (all.map(|_| Vec::new()), Vec::new(), 0);
        for round in 0..rig.rounds {
            for &watcher in watchers.iter().cycle().skip(round).take(watchers.len()) {
                // It takes many times as long as the others, and is nowhere near them.
                if watcher == Strace && round >= 3 {
                    continue;
                }
                rig.reset()?;
                let figures = self.time(rig, watcher)?;
                times[watcher as usize].push(figures[0]);
                if watcher == Turntrace {
                    whole.push(figures[1]);
                    facts = rig.facts()?;
                }
            }
        }
        let [bare, ours, theirs @ ..] = &times;
        println!("{}: {} bare", self.title, milliseconds(bare));
        row(&format!("turntrace ({facts} facts, none lost)"), &ratio(ours, bare));
        row("turntrace, with its start and exit", &ratio(&whole, bare));
        if rig.has_previous {
            row("turntrace, against the earlier release", &ratio(ours, &theirs[0]));
        }
        let names = ["the earlier release", "strace", "fatrace", "a shadow git repository"];
        for (name, times) in names.into_iter().zip(theirs) {
            if !times.is_empty() {
                row(name, &ratio(times, bare));
            }
        }
        Ok(())
    }

    /// The time of the calls, and for turntrace then that of the whole run.
    fn time(&self, rig: &Rig, watcher: Watcher) -> Result<Vec<f64>> {
        let after = format!("({SNAPSHOT} --allow-empty);");
        let after = if watcher == Watcher::ShadowGit { after.as_str() } else { "" };
        let call = |(id, call)| format!("TURNTRACE_CALL={id} {call}; {after}");
        let calls: String = self.calls.iter().enumerate().map(call).collect();
        let work = format!("work time 1 /dev/null sh -ec '{calls}'");
        match watcher {
            Watcher::Nobody => rig.figures(&work),
            Watcher::ShadowGit => {
                rig.figures(&format!("rm -rf ~/shadow; git init -q --bare ~/shadow; {work}"))
            }
            Watcher::Turntrace | Watcher::Previous => {
                let release = if watcher == Watcher::Previous { PREVIOUS } else { "" };
                fs::write(rig.on_disk("job"), format!("{work} >&3"))?;
                rig.figures(&format!(
                    "{release} work time 1 /dev/null turntrace run -- sh ~/job 3>&1"
                ))
            }
            Watcher::Strace => {
                rig.figures(&format!("strace -f --seccomp-bpf -y -e {SYSCALLS} -o ~/log {work}"))
            }
            Watcher::Fatrace => {
                // With -c it watches only the tmpfs that it is started on.
                let fatrace = Watching(rig.sh("rm -f ~/log; exec fatrace -c -o ~/log").spawn()?);
                std::thread::sleep(PAUSE);
                let figures = rig.figures(&work);
                drop(fatrace);
                ensure!(fs::metadata(rig.on_disk("log"))?.len() > 0, "fatrace saw nothing");
                figures
            }
        }
    }
}

struct Watching(Child);

impl Drop for Watching {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}
