//! Noticing that a program did not find a file that its arguments name, such as its script.
//!
//! Failed lookups are common, so only those that pass a filter are reported. The collector compares the paths.

use turntrace_ebpf::maps::Member;
use turntrace_ebpf::record::{SCANNED_ARGUMENTS, WATCHED_ARGUMENTS};

use crate::kernel::{self, Step, fresh, mix, repeat};
use crate::output::{self, Scratch};

const PATH_MAX: usize = 4096;

/// The filter for the arguments that lie between these addresses.
#[inline(always)]
pub fn filter(scratch: &mut Scratch, start: u64, end: u64) -> u64 {
    scratch.cursor = [start, end, 0, 0];
    repeat::<Arguments>(SCANNED_ARGUMENTS as u32, scratch);
    scratch.cursor[2]
}

/// Whether the string may end in the same name as one of the member's arguments.
#[inline(always)]
pub fn may_include(member: &Member, text: u64) -> bool {
    if member.arguments == 0 {
        return false;
    }
    let Some(scratch) = output::claim() else { return false };
    scratch.rewind();
    let passes = read(scratch, text).is_some_and(|word| word.bits & !member.arguments == 0);
    scratch.release();
    passes
}

struct Arguments;

impl Step for Arguments {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        let Some(word) = read(scratch, fresh(&scratch.cursor[0])) else { return false };
        let [at, end, filter, count] = &mut scratch.cursor;
        *at += word.length as u64 + 1;
        // The first is the program's own name.
        if *count == 0 || word.first != b'-' {
            *filter |= if *count == 0 { 0 } else { word.bits };
            *count += 1;
        }
        *at < *end && *count <= WATCHED_ARGUMENTS as u64
    }
}

struct Word {
    length: usize,
    first: u8,
    /// Two bits, which depend on the last component's last eight bytes.
    bits: u64,
}

#[inline(always)]
fn read(scratch: &mut Scratch, text: u64) -> Option<Word> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let buffer = scratch.end();
    buffer[7] = b'/';
    let copied = kernel::copy_string(&mut buffer[8..][..=PATH_MAX], text, false);
    let length = fresh(&(copied.max(1) as usize - 1));
    if copied < 0 || length >= PATH_MAX {
        return None;
    }
    let tail = kernel::word_at(buffer, length);
    // Without a branch, for the verifier's sake: the top bit of each slash, and then of all before one.
    let (other, low) = (tail ^ (EACH * u64::from(b'/')), EACH * 0x7F);
    let mut before = !(((other & low) + low) | other | low);
    for shift in [8, 16, 32] {
        before |= before >> shift;
    }
    let hash = mix(tail & !((before >> 7) * 0xFF));
    Some(Word { length, first: buffer[8], bits: 1 << (hash >> 58) | 1 << (hash >> 52 & 63) })
}
