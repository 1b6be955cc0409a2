//! Copies that the recording does not need yet, in a file that has no name and dies with the collector.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use rustix::fs::FallocateFlags;

const BLOCK: u64 = 4096;

pub struct Scratch {
    file: File,
    end: u64,
    /// How many more bytes it may hold.
    room: u64,
}

impl Scratch {
    pub fn new(file: File, room: u64) -> Scratch {
        // The recording and the agent need the disk more.
        let free = rustix::fs::fstatvfs(&file).map(|it| it.f_bavail.saturating_mul(it.f_frsize));
        Scratch { file, end: 0, room: free.map_or(room, |free| room.min(free / 2)) }
    }

    /// Gives where the copy begins.
    pub fn keep(&mut self, bytes: &[u8]) -> Option<u64> {
        self.add(bytes.len() as u64, |file, start| file.write_all_at(bytes, start))
    }

    /// Has the kernel copy it, which shares the blocks where the filesystem can.
    pub fn keep_file(&mut self, from: &File, size: u64) -> Option<u64> {
        self.add(size, |mut file, start| {
            file.seek(SeekFrom::Start(start))?;
            let is_whole = io::copy(&mut from.take(size), &mut file)? == size;
            is_whole.then_some(()).ok_or(io::ErrorKind::UnexpectedEof.into())
        })
    }

    fn add(&mut self, size: u64, write: impl FnOnce(&File, u64) -> io::Result<()>) -> Option<u64> {
        let room = self.room.checked_sub(size)?;
        // Only whole blocks can be shared.
        let start = if size >= 4 * BLOCK { self.end.next_multiple_of(BLOCK) } else { self.end };
        if write(&self.file, start).is_err() {
            let _ = self.file.set_len(self.end);
            return None;
        }
        (self.end, self.room) = (start + size, room);
        Some(start)
    }

    pub fn read(&self, start: u64, size: u64) -> Option<Vec<u8>> {
        let mut bytes = vec![0; size as usize];
        self.file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
    }

    pub fn release(&mut self, start: u64, size: u64) {
        self.room += size;
        if size >= 4 * BLOCK {
            let hole = FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE;
            let _ = rustix::fs::fallocate(&self.file, hole, start, size);
        }
    }
}
