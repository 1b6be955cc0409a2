use bstr::BString;
use bytemuck::{Zeroable, bytes_of};
use turntrace_ebpf::record::{Place, flag, op, place};

use super::*;
use crate::facts::Event;

pub struct Nowhere;

impl LiveSystem for Nowhere {
    fn link(&self, _: &[u8]) -> Option<BString> {
        None
    }

    fn exists(&self, _: &[u8]) -> bool {
        false
    }

    fn mounts(&self) -> Vec<MountEntry> {
        Vec::new()
    }

    fn image(&self, _: u32) -> [Vec<u8>; 3] {
        Default::default()
    }

    fn resolvers(&self) -> Vec<std::net::IpAddr> {
        vec![[192, 0, 2, 53].into()]
    }

    fn without_rights(&self, work: &mut (dyn FnMut() + Send)) {
        work();
    }
}

fn record(header: Header, name: &str) -> Vec<u8> {
    let path = name.len() as u16 + 1;
    let place = Place { flags: place::FOUND, mode: 0o100_644, path, ..Place::zeroed() };
    [bytes_of(&header), bytes_of(&place), name.as_bytes(), b"/"].concat()
}

/// Tells a story in which `big` is being unlinked, and gives what was handed out. `ends` and `fails`
/// end the unlink, `mark` forces the facts out, and `wait` lets 2 s pass. Other words are new files.
fn around_a_slow_unlink(story: &str) -> String {
    let mut decoder = Decoder::new(0, Witness::Fentry, None, Box::new(Nowhere), &[]);
    let unlink = Header { kind: kind::DONE, op: op::UNLINK, token: 1, time: 1, ..Header::zeroed() };
    let open = Header { op: op::OPEN, token: 2, time: 2, ..unlink };
    let open = Header { flags: flag::O_CREAT, state: state::CREATED | state::OPEN_FILE, ..open };
    decoder.record(&record(Header { kind: kind::SIGHTING, state: state::ROLES, ..unlink }, "big"));
    let mut told = Vec::new();
    for word in story.split(' ').chain(["mark"]) {
        let take = |fact| match fact {
            Fact::Event(event) if event.is_guessed() => told.push("guess"),
            Fact::Event(Event { errno: Some(_), .. }) => told.push("failure"),
            Fact::Event(Event { operation: Operation::Open { .. }, .. }) => told.push("create"),
            Fact::Event(Event { operation: Operation::Unlink { .. }, .. }) => told.push("unlink"),
            Fact::Loss(_) => told.push("loss"),
            _ => {}
        };
        match word {
            "mark" => decoder.release_all(take),
            "wait" => decoder.release(2_000_000_000, take),
            "ends" => decoder.record(&record(unlink, "big")),
            "fails" => decoder.record(&record(Header { result: -1, ..unlink }, "big")),
            name => decoder.record(&record(open, name)),
        }
        told.extend(["mark", "wait"].contains(&word).then_some("|"));
    }
    told[..told.len() - 1].join(" ")
}

#[test]
fn a_slow_unlink_holds_back_only_a_create_of_its_own_name() {
    assert_eq!(around_a_slow_unlink("big wait ends"), "| unlink create");
    assert_eq!(around_a_slow_unlink("other wait ends"), "create | unlink");
    assert_eq!(around_a_slow_unlink("other wait big wait ends"), "create | | unlink create");
}

#[test]
fn a_slow_unlink_stays_certain_across_a_mark() {
    assert_eq!(around_a_slow_unlink("mark big ends"), "| unlink create");
    assert_eq!(around_a_slow_unlink("other mark big ends"), "create | unlink create");
    assert_eq!(around_a_slow_unlink("big mark ends"), "unlink create |");
    let crowded = around_a_slow_unlink(&("other ".repeat(5000) + "mark big ends"));
    assert!(crowded.ends_with("create | unlink create"));
}

#[test]
fn an_unlink_that_was_handed_out_and_then_failed_is_a_loss() {
    assert_eq!(around_a_slow_unlink("big mark fails"), "unlink create | loss failure");
}
