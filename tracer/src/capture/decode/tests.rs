use bstr::BString;
use bytemuck::{Zeroable, bytes_of};
use turntrace_ebpf::record::{Place, flag, op, place};

use super::*;
use crate::facts::Event;

struct Nowhere;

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
}

fn record(header: Header, name: &str) -> Vec<u8> {
    let path = name.len() as u16 + 1;
    let place = Place { flags: place::FOUND, mode: 0o100_644, path, ..Place::zeroed() };
    [bytes_of(&header), bytes_of(&place), name.as_bytes(), b"/"].concat()
}

/// The operations that are handed out during an unlink of `big` that takes 2 s, and those after it.
fn around_a_slow_unlink(created: &str) -> [Vec<&'static str>; 2] {
    let mut decoder = Decoder::new(0, Witness::Fentry, None, Box::new(Nowhere), &[]);
    let unlink = Header { op: op::UNLINK, token: 1, time: 1, ..Header::zeroed() };
    let open = Header { kind: kind::DONE, op: op::OPEN, token: 2, time: 2, ..unlink };
    let open = Header { flags: flag::O_CREAT, state: state::CREATED | state::OPEN_FILE, ..open };
    decoder.record(&record(Header { kind: kind::SIGHTING, state: state::ROLES, ..unlink }, "big"));
    [record(open, created), record(Header { kind: kind::DONE, ..unlink }, "big")].map(|record| {
        let mut released = Vec::new();
        decoder.record(&record);
        decoder.release(2_000_000_000, |fact| match fact {
            Fact::Event(Event { operation: Operation::Open { .. }, .. }) => released.push("open"),
            Fact::Event(Event { operation: Operation::Unlink { .. }, .. }) => {
                released.push("unlink")
            }
            _ => {}
        });
        released
    })
}

#[test]
fn a_slow_unlink_holds_back_only_a_create_of_its_own_name() {
    assert_eq!(around_a_slow_unlink("big"), [vec![], vec!["unlink", "open"]]);
    assert_eq!(around_a_slow_unlink("other"), [["open"], ["unlink"]]);
}
