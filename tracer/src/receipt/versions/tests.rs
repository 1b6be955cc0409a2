//! What steps say of the changes of a scope.

use std::sync::Arc;

use super::Versions;
use crate::facts::version::{Held, State, Step, Version};
use crate::facts::{Event, File, FileType, FilesystemId, Name, Operation, ProcessId, Seq};
use crate::facts::{Target, Witness};
use crate::receipt::Placed;
use crate::receipt::effects::NetEffects;

fn file(path: &str) -> File {
    let name = Name { filesystem: FilesystemId(0), path: path.into(), certain: true };
    File { name, kind: FileType::File, inode: None, unlinked: false }
}

fn write(path: &str) -> Operation {
    Operation::Write { file: file(path), mapped: false }
}

fn rename(from: &str, to: &str) -> Operation {
    Operation::Rename { from: file(from), to: file(to).name, target: Target::Free.into() }
}

/// A digit is a version, `-` is absent, and `?` is unknown.
fn state(text: char) -> State {
    let (kind, mode, size, in_git, unsaved) = (FileType::File, 0o644, 1, false, false);
    match (text, text.to_digit(10).map(Version)) {
        ('-', _) => State::Absent,
        (_, None) => State::Unknown,
        (_, version) => State::Present(Held { kind, mode, size, version, in_git, unsaved }),
    }
}

/// Nets the events that are numbered `own`, from 1. A step is a path, its events, and two states.
fn net(events: &[Operation], steps: &[(&str, &[Seq], [char; 2])], own: &[Seq]) -> NetEffects {
    let mut versions = Versions::default();
    for &(path, events, states) in steps {
        let ([before, after], events) = (states.map(state), events.to_vec());
        versions.add_step(Step { time: 0, name: file(path).name, events, before, after });
    }
    let mut net = NetEffects::new(Witness::Ctime).comparing(&Arc::new(versions));
    for &seq in own {
        let operation = events[seq as usize - 1].clone();
        let event = Event { time: 0, process: ProcessId(0), operation, errno: None };
        net.push(&Placed { seq, event, owner: Arc::default() });
    }
    net
}

fn same(net: &NetEffects) -> Vec<Option<bool>> {
    net.changes().iter().map(|it| it.compared().same).collect()
}

#[test]
fn each_scope_compares_its_own_ends() {
    let events = [write("/a"), write("/a")];
    let steps: &[(_, &[_], _)] = &[("/a", &[1], ['1', '2']), ("/a", &[2], ['2', '1'])];
    assert_eq!(same(&net(&events, steps, &[1])), [Some(false)]);
    let whole = net(&events, steps, &[1, 2]);
    assert_eq!((same(&whole), whole.edits()[0].1.len()), (vec![Some(true)], 1));
}

#[test]
fn what_others_did_between_two_steps_is_not_the_scopes() {
    let events = [write("/a"), write("/a")];
    let with = |first, second| net(&events, &[("/a", &[1], first), ("/a", &[2], second)], &[1, 2]);
    assert_eq!(with(['1', '1'], ['2', '2']).edits()[0].1.len(), 2);
    assert_eq!(same(&with(['1', '1'], ['2', '2'])), [Some(true)]);
    assert_eq!(same(&with(['1', '2'], ['3', '3'])), [Some(false)]);
    assert_eq!(same(&with(['1', '2'], ['1', '1'])), [None]);
}

#[test]
fn a_shared_step_an_event_in_none_and_a_loss_each_leave_it_unknown() {
    let (events, kept) = ([write("/a"), write("/a")], ['1', '1']);
    assert_eq!(same(&net(&events, &[("/a", &[1, 2], kept)], &[1, 2])), [Some(true)]);
    assert_eq!(same(&net(&events, &[("/a", &[1, 2], kept)], &[1])), [None]);
    assert_eq!(same(&net(&events, &[("/a", &[1], kept)], &[1, 2])), [None]);
    assert_eq!(same(&net(&events, &[("/a", &[1], kept), ("/a", &[], ['?'; 2])], &[1])), [None]);
}

#[test]
fn a_file_that_others_changed_under_another_name_does_not_bring_that_back_as_the_scopes() {
    let events = [rename("/a", "/b"), rename("/b", "/a"), write("/a")];
    let with = |found| {
        let steps: &[(_, &[_], _)] = &[
            ("/a", &[1], ['1', '-']),
            ("/b", &[1], ['-', '1']),
            ("/b", &[2], [found, '-']),
            ("/a", &[2, 3], ['-', found]),
        ];
        let net = net(&events, steps, &[1, 2, 3]);
        (same(&net), net.edits()[0].1.len())
    };
    assert_eq!((with('1'), with('2')), ((vec![Some(true)], 1), (vec![None], 2)));
}

#[test]
fn a_step_between_two_events_that_are_in_none_gives_neither_end() {
    let events = [write("/a"), write("/a"), write("/a")];
    let known = net(&events, &[("/a", &[2], ['1', '2'])], &[1, 2, 3]).changes()[0].compared();
    assert_eq!((known.size_before, known.size), (None, None));
}
