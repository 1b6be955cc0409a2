//! The collector or the front process is killed at a random moment.

use std::collections::BTreeMap;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use rustix::process::{Signal, kill_process};
use turntrace_tests::{Project, call, wait_until};

use super::truth::{Server, Truth, Versions, edit, files};
use super::{judge, scaled};
use crate::Collector;

#[test]
fn kills_at_random_moments() {
    const FILES: usize = 30;
    const EDIT_EVERY: usize = 5;
    let (kills, mut random) = (scaled(200, 4), fastrand::Rng::with_seed(8));
    let (mut span, mut outcomes) = (Duration::from_secs(1), BTreeMap::<_, usize>::new());
    let (mut versions, mut connections) = (Versions::default(), 0);
    for _ in 0..kills {
        let project = Project::new();
        let server = Server::start(&project);
        project.sh(&format!("touch kept; seq {FILES} | xargs touch; {}", files("e")));
        // Some runs are long enough to show that only the last second can be missing.
        let pause = if random.usize(..8) == 0 { 0.07 } else { 0.003 };
        let step = |n: usize| {
            // With so few events it writes no file twice, so a call that is cut off has no third version.
            let edit = edit("e", &format!("e{n}"), random.u32(..1 << 30), 7);
            let edit =
                if n.is_multiple_of(EDIT_EVERY) { edit + "sleep 0.03\n" } else { String::new() };
            call(&format!("c{n}"), &format!("rm {n}"))
                + &edit
                + &format!(": > ~/{n}; sleep {pause}\n")
        };
        let work =
            format!("touch ~/began\n{}touch ~/ended", (1..=FILES).map(step).collect::<String>());
        let begun = SystemTime::now();
        let run = project.start("--contents", &work);
        let mut collector = None;
        wait_until("the collector starts", || {
            collector = Collector::of(run.pid());
            collector.is_some()
        });
        let collector = collector.unwrap();
        sleep(
            (span + Duration::from_secs_f64((pause + 0.01) * FILES as f64)).mul_f64(random.f64()),
        );
        // Neither has been waited for, so neither ID can be another's yet, unless the front process has ended.
        let victim = if random.bool() && Collector::of(run.pid()).is_some() {
            collector.0
        } else {
            run.pid()
        };
        let killed = SystemTime::now();
        let _ = kill_process(victim, Signal::KILL);
        run.finish();
        collector.wait_until_gone();
        let made =
            |name: &str| project.home.join(name).metadata().and_then(|it| it.modified()).ok();
        wait_until("the workload is over, or never began", || {
            let is_running = project
                .sh("ls -l /proc/[0-9]*/cwd 2> /dev/null || true")
                .matches(project.root.to_str().unwrap())
                .count()
                > 2;
            made("ended").is_some() || !(made("began").is_some() || is_running)
        });
        let Some(began) = made("began") else {
            assert!(project.path("1").exists());
            *outcomes.entry("before the command ran").or_default() += 1;
            continue;
        };
        span = began.duration_since(begun).unwrap_or(span).mul_f64(1.3);

        project.turntrace("verify").succeeds();
        let receipt = project.receipt();
        let mut seen = project.changes(&receipt);
        seen.retain(|change| !change.contains(" e/"));
        assert!(
            seen.len() == FILES || receipt["complete"] == false,
            "a silent loss: {:#}",
            *receipt
        );
        let mut missing: Vec<_> =
            (1..=FILES).filter(|n| !seen.contains(&format!("deleted {n}"))).collect();
        for n in (EDIT_EVERY..=FILES).step_by(EDIT_EVERY) {
            let id = format!("e{n}");
            let call = receipt.calls().find(|call| call["id"] == id);
            let (made, lacking) = server.check(&id, call);
            let scope = call.unwrap_or(&receipt);
            assert!(lacking == 0 || scope["complete"] == false, "a silent loss: {id}'s connection");
            missing.extend((lacking > 0).then_some(n));
            connections += made - lacking;
            call.inspect(|call| Truth::of(&project, "e", &id).check(&project, call, &mut versions));
        }
        for n in missing {
            let age = killed.duration_since(made(&n.to_string()).unwrap()).unwrap_or_default();
            // A busy machine may keep the collector from running, so only the soak holds it to its second.
            assert!(
                scaled(1, 0) == 0 || age < Duration::from_secs(1),
                "a part of step {n} is missing, {age:?} before the kill"
            );
        }
        let claims = (1..=FILES)
            .flat_map(|n| [(format!("--deleted {n}"), true), (format!("--untouched {n}"), false)]);
        judge(&project, "", &claims.chain([("--deleted kept".into(), false)]).collect::<Vec<_>>());
        *outcomes
            .entry(if receipt["complete"] == true { "whole" } else { "ended early" })
            .or_default() += 1;
    }
    println!("{kills} kills: {outcomes:?}, with {connections} connections and {versions:?}");
    assert!(scaled(1, 0) == 0 || versions.right > versions.unknown && connections > 0);
}
