//! Copies one direction of a stream, and shows each line before its end is passed on.

use std::os::fd::BorrowedFd;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// As for a hook's payload.
const LINE_LIMIT: usize = 32 << 20;

/// How often a silent stream is seen to be silent, which bounds when a message was written.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

/// More than a pipe holds. What comes after that is from a process that the agent left behind.
const LAST_BYTES: usize = 1 << 20;

pub enum Line<'a> {
    Whole(&'a [u8]),
    TooLong,
}

/// Returns when either end is closed, or when all that was written before `is_over` is passed on.
/// `see` also gets a moment at which the line had not yet been written.
pub fn pump(
    from: BorrowedFd,
    to: BorrowedFd,
    is_over: &AtomicBool,
    mut see: impl FnMut(Line, Instant),
) {
    let (mut buffer, mut line, mut length) = (vec![0; 64 << 10], Vec::new(), 0);
    let (mut since, mut left) = (Instant::now(), LAST_BYTES);
    let mut end_line = |line: &mut Vec<u8>, length: &mut usize, since| {
        see(if *length > LINE_LIMIT { Line::TooLong } else { Line::Whole(line) }, since);
        (*line, *length) = (Vec::new(), 0);
    };
    while left > 0 {
        let (was_over, looked) = (is_over.load(Relaxed), Instant::now());
        let patience = if was_over { Timespec::default() } else { TICK };
        match poll(&mut [PollFd::new(&from, PollFlags::IN)], Some(&patience)) {
            Ok(0) if was_over => break,
            Ok(0) => since = looked,
            Err(_) => {}
            Ok(_) => {
                let looked = Instant::now();
                let count = match rustix::io::read(from, &mut buffer[..]) {
                    Err(Errno::INTR | Errno::AGAIN) => continue,
                    Ok(0) | Err(_) => break,
                    Ok(count) => count,
                };
                for piece in buffer[..count].split_inclusive(|&byte| byte == b'\n') {
                    length += piece.len();
                    if length <= LINE_LIMIT {
                        line.extend_from_slice(piece);
                    }
                    if piece.ends_with(b"\n") {
                        end_line(&mut line, &mut length, since);
                    }
                }
                if write_all(to, &buffer[..count]).is_err() {
                    return;
                }
                since = if count < buffer.len() && length == 0 { looked } else { since };
                left -= if was_over { count.min(left) } else { 0 };
            }
        }
    }
    end_line(&mut line, &mut length, since);
}

/// The editor may have made its end non-blocking.
fn write_all(to: BorrowedFd, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        match rustix::io::write(to, bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(Errno::AGAIN) => _ = poll(&mut [PollFd::new(&to, PollFlags::OUT)], None),
            Err(Errno::INTR) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
