//! Copies and connections under load, while a person saves the same files.

use std::fs::{self, File};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError::Timeout, channel};
use std::time::Duration;

use fastrand::Rng;
use turntrace_tests::{Filesystem, Project, items, quote};

use super::truth::{Server, Truth, Versions, edit, files};
use super::{count_events, scaled};

const FOLDERS: [&str; 4] = ["a", "b", "c", "d"];
const CALLS: usize = 8;

/// Saves one file after another, in place or by a rename, until the channel closes. Gives how many.
fn save_until(root: &Path, mut random: Rng, over: Receiver<()>) -> usize {
    let mut saves = 0;
    while over.recv_timeout(Duration::from_millis(random.u64(..100))) == Err(Timeout) {
        let folder = root.join(FOLDERS[random.usize(..FOLDERS.len())]);
        let (lock, file) = (File::open(&folder).unwrap(), format!("f{}", random.usize(..16)));
        lock.lock().unwrap();
        let first = folder.join(if random.bool() { &file } else { "saved" });
        fs::write(&first, format!("person:{saves}\n")).unwrap();
        fs::rename(first, folder.join(file)).unwrap();
        saves += 1;
    }
    saves
}

#[derive(Debug, Default)]
struct Totals {
    events: u64,
    connections: u64,
    saves: usize,
    /// Of the events and connections, and how many the recordings count as lost.
    unseen: u64,
    lost: u64,
    versions: Versions,
}

/// Shell in which each folder gets `CALLS` calls, long and short in turn, side by side with the others.
fn script(random: &mut Rng, long: usize) -> String {
    let writer = |folder| {
        let call = |number: usize| {
            let id = format!("{folder}{number}");
            let events = if number.is_multiple_of(2) { long } else { random.usize(1..100) };
            let work = edit(folder, &id, random.u32(..1 << 30), events);
            let mark = |edge| format!("turntrace mark {edge} --turn {folder} --call {id}\n");
            // Some have only variables, so that nothing waits for their files to be read.
            if random.usize(..4) == 0 {
                work
            } else {
                mark("begin --pid $$") + &work + &mark("end")
            }
        };
        format!("sh -ec {} &\n", quote(&(0..CALLS).map(call).collect::<String>()))
    };
    FOLDERS.map(writer).concat() + "wait"
}

fn record_and_check(seed: u64, events: usize, totals: &mut Totals) {
    println!("seed {seed}");
    let (mut project, mut random) = (Project::new(), Rng::with_seed(seed));
    project.move_to(if seed.is_multiple_of(2) { Filesystem::Tmpfs } else { Filesystem::Ext4 });
    let server = Server::start(&project);
    project.sh(&FOLDERS.map(files).concat());
    let script = script(&mut random, events.div_ceil(FOLDERS.len() * CALLS / 2));
    let (root, (running, over)) = (project.root.clone(), channel());
    let person = std::thread::spawn(move || save_until(&root, random, over));
    let done = project.start("--contents", &script).finish().succeeds();
    drop(running);
    totals.saves += person.join().unwrap();
    done.stderr.lines().filter(|it| it.contains("warning:")).for_each(|it| println!("{it}"));
    project.turntrace("verify").succeeds();

    let (receipt, counts, mut unseen) = (project.receipt(), count_events(&project), 0);
    for (folder, number) in FOLDERS.iter().flat_map(|it| (0..CALLS).map(move |n| (it, n))) {
        let id = format!("{folder}{number}");
        let (call, truth) = (receipt.call(&id), Truth::of(&project, folder, &id));
        let own = counts.iter().filter(|((call, op), _)| *call == id && op != "chdir");
        let missing = truth.events.checked_sub(own.map(|(_, count)| count).sum());
        let missing = missing.expect("more events than were made");
        let (made, lacking) = server.check(&id, Some(call));
        assert!(
            missing + lacking == 0 || call["complete"] == false,
            "a silent loss: {id} lacks {missing} events and {lacking} connections"
        );
        truth.check(&project, call, &mut totals.versions);
        totals.events += truth.events;
        totals.connections += made;
        unseen += missing + lacking;
    }
    let lost = receipt["lost_events"].as_u64().unwrap();
    items(&receipt["losses"]).iter().for_each(|loss| println!("{loss}"));
    assert!(lost >= unseen, "{unseen} unseen, and {lost} counted as lost");
    (totals.unseen, totals.lost) = (totals.unseen + unseen, totals.lost + lost);
}

#[test]
fn every_version_and_connection_is_right_or_said_to_be_unknown() {
    // Several, since each call's patch takes a command that opens its whole recording.
    let (recordings, mut totals) = (scaled(20, 1), Totals::default());
    for seed in 0..recordings {
        record_and_check(seed as u64, scaled(5_000_000, 0) / recordings, &mut totals);
    }
    println!("{totals:?}");
    // To call everything unknown would pass the rest.
    assert!(totals.versions.right * scaled(1, 10) >= totals.versions.unknown);
}
