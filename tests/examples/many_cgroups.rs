//! Measures what a syscall costs under one `attach` with 200 cgroups, against one with a single
//! cgroup. The two take turns, so that the machine's other work falls on both. It needs root.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use rustix::time::{ClockId, clock_gettime};
use turntrace_tests::{Cgroup, Project};

const ROUNDS: usize = 15;
const CGROUPS: usize = 200;
const WORKLOADS: [&str; 2] = ["write", "unlink"];

fn main() {
    if let Some(workload) = std::env::args().nth(1) {
        return println!("{}", work(&workload));
    }
    let (project, top) = (Project::new(), Cgroup::new());
    let cgroups: Vec<_> = (0..CGROUPS).map(|number| top.child(&number.to_string())).collect();
    let this = std::env::current_exe().unwrap();
    let places = [("inside", cgroups[0].enter()), ("outside", String::new())];
    let cases: Vec<_> = places.iter().flat_map(|place| WORKLOADS.map(|it| (place, it))).collect();
    let mut ratios = vec![Vec::new(); cases.len()];
    for round in 0..ROUNDS {
        let mut costs = [Vec::new(), Vec::new()];
        for side in [round % 2, 1 - round % 2] {
            let flags: Vec<_> = cgroups[..[1, CGROUPS][side]].iter().map(Cgroup::flag).collect();
            let attach = project.attach(&flags.join(" "), flags.len());
            for ((_, enter), workload) in &cases {
                let cost = project.sh(&format!("{enter}{} {workload}", this.display()));
                costs[side].push(cost.trim().parse::<f64>().unwrap());
            }
            if round == 0 {
                let footprint = project.sh(&format!(
                    "cd /proc/{}; echo $(ls fd | wc -l) descriptors, $(grep RssAnon status)",
                    attach.collector().as_raw_pid()
                ));
                print!("the collector of {} cgroups: {footprint}", flags.len());
            }
            attach.interrupt();
            fs::remove_dir_all(&project.store).unwrap();
        }
        (0..cases.len()).for_each(|case| ratios[case].push(costs[1][case] / costs[0][case]));
    }
    for (((place, _), workload), mut ratios) in cases.into_iter().zip(ratios) {
        ratios.sort_by(f64::total_cmp);
        let [low, median, high] = [1, 2, 3].map(|quarter| ratios[ROUNDS * quarter / 4]);
        println!(
            "{workload}, {place} a target: {median:.2} times (quartiles {low:.2} to {high:.2})"
        );
    }
}

/// Nanoseconds of processor time for one syscall. A repeated write is dropped in the kernel, and
/// each failed unlink is reported.
fn work(workload: &str) -> f64 {
    let now = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
    };
    let (file, count, start) = (File::create("file").unwrap(), 30_000, now());
    for _ in 0..count {
        match workload {
            "write" => file.write_all_at(b"x", 0).unwrap(),
            _ => _ = fs::remove_file("missing").unwrap_err(),
        }
    }
    (now() - start) / f64::from(count)
}
