//! Copies and connections under load, while a person saves the same files.

use std::fs::{self, File};
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError::Timeout, channel};
use std::time::Duration;

use turntrace_tests::{Filesystem, Project, quote};

use super::truth::{Server, Truth, Versions, edit, files};
use super::{count_events, scaled};

const FOLDERS: [&str; 4] = ["a", "b", "c", "d"];

/// Saves one file after another, in place or by a rename, until the channel closes. Gives how many.
fn save_until(root: &Path, over: Receiver<()>) -> usize {
    let (mut random, mut saves) = (fastrand::Rng::with_seed(5), 0);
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

#[test]
fn every_version_and_connection_is_right_or_said_to_be_unknown() {
    let mut project = Project::new();
    project.move_to(Filesystem::Tmpfs);
    let server = Server::start(&project);
    project.sh(&FOLDERS.map(files).concat());
    let (each, mut random) = (scaled(100, 4), fastrand::Rng::with_seed(3));
    // The calls are long and short in turn.
    let long = scaled(5_000_000, 0).div_ceil(FOLDERS.len() * each / 2);
    let mut writer = |folder| {
        let mut call = |number: usize| {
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
        format!("sh -ec {} &\n", quote(&(0..each).map(&mut call).collect::<String>()))
    };
    let script = FOLDERS.map(&mut writer).concat() + "wait";
    let (root, (running, over)) = (project.root.clone(), channel());
    let person = std::thread::spawn(move || save_until(&root, over));
    let done = project.start("--contents", &script).finish();
    drop(running);
    let saves = person.join().unwrap();
    let warnings: Vec<_> = done.stderr.lines().filter(|it| it.contains("warning:")).collect();
    println!("{warnings:?}");
    done.succeeds();
    project.turntrace("verify").succeeds();

    let (receipt, counts) = (project.receipt(), count_events(&project));
    let (mut events, mut connections, mut unseen, mut versions) = (0, 0, 0, Versions::default());
    for (folder, number) in FOLDERS.iter().flat_map(|it| (0..each).map(move |n| (it, n))) {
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
        truth.check(&project, call, &mut versions);
        (events, connections) = (events + truth.events, connections + made);
        unseen += missing + lacking;
    }
    let lost = receipt["lost_events"].as_u64().unwrap();
    println!(
        "{events} events, {connections} connections and {saves} saves of a person: {unseen} unseen, \
         {lost} counted as lost, {versions:?}"
    );
    assert!(lost >= unseen);
    // To call everything unknown would pass the rest.
    assert!(versions.right * scaled(1, 10) >= versions.unknown, "{versions:?}");
}
