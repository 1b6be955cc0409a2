//! Taking a record's bytes apart. Whatever they are, the result is an error or well-formed.

use bstr::{BString, ByteSlice};
use bytemuck::Pod;
use bytes::Buf;
use turntrace_ebpf::record::{self, place};

use crate::facts::{FileType, Inode};
use crate::paths::{join, normalize, within};

/// What is left of a record.
#[derive(Clone)]
pub struct Parts<'a> {
    rest: &'a [u8],
    length: usize,
}

impl<'a> Parts<'a> {
    pub fn of(record: &'a [u8]) -> Parts<'a> {
        Parts { rest: record, length: record.len() }
    }

    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        let bytes = self.rest.get(..count)?;
        self.rest.advance(count);
        Some(bytes)
    }

    pub fn take<T: Pod>(&mut self) -> Option<T> {
        let taken = self.length - self.rest.len();
        self.bytes(taken.next_multiple_of(8) - taken)?;
        self.bytes(size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub fn place(&mut self) -> Option<Place<'a>> {
        let raw: record::Place = self.take()?;
        let (text, path, point) = (
            self.bytes(raw.text.into())?,
            self.bytes(raw.path.into())?,
            self.bytes(raw.point.into())?,
        );
        Some(Place { text, path, root: path.get(raw.inside.into()..)?, point, raw })
    }
}

#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub raw: record::Place,
    text: &'a [u8],
    path: &'a [u8],
    root: &'a [u8],
    point: &'a [u8],
}

impl<'a> Place<'a> {
    pub fn is(&self, flag: u8) -> bool {
        self.raw.flags & flag != 0
    }

    /// The string as the program gave it.
    pub fn whole_text(&self) -> &'a [u8] {
        self.text
    }

    /// What is still to be followed from this place.
    pub fn text(&self) -> &'a [u8] {
        if !self.is(place::DESCRIPTOR) {
            return self.text;
        }
        let digits = self.text.iter().position(u8::is_ascii_digit).unwrap_or(self.text.len());
        self.text[digits..].trim_start_with(|c| c.is_ascii_digit()).trim_start_with(|c| c == '/')
    }

    /// The path within the filesystem, unless a concurrent rename tore a name while it was being read.
    pub fn path(&self) -> Option<BString> {
        let sound = |part: &[u8]| !matches!(part, b"" | b"." | b"..") && !part.contains(&0);
        (self.path.is_empty()
            || self.path.strip_suffix(b"/")?.split(|&byte| byte == b'/').all(sound))
        .then(|| turn(self.path))
    }

    /// The mount's root and point as they are in the record, for comparing.
    pub fn mount_key(&self) -> Option<(&'a [u8], &'a [u8])> {
        self.is(place::MOUNTED).then_some((self.root, self.point))
    }

    /// The mount's root and point.
    pub fn mount(&self) -> Option<(BString, BString)> {
        self.mount_key().map(|(root, point)| (turn(root), turn(point)))
    }

    /// The path as the process sees it.
    pub fn visible(&self) -> Option<BString> {
        let (root, point) = self.mount()?;
        let is_whole = !self.is(place::TOO_LONG | place::UNREADABLE | place::INTERNAL);
        Some(join(&point, within(&self.path().filter(|_| is_whole)?, &root)?))
    }

    /// Where the string leads as it is spelled, in the process's view.
    pub fn spelled(&self) -> Option<BString> {
        Some(normalize(&self.visible()?, self.text().trim_start_with(|c| c == '/')))
    }

    /// How long the path is for the process.
    pub fn visible_length(&self) -> usize {
        self.mount_key()
            .map_or(self.path.len(), |(root, point)| self.path.len() - root.len() + point.len())
    }

    pub fn kind(&self) -> FileType {
        kind_of(self.raw.mode.into())
    }

    pub fn inode(&self) -> Option<Inode> {
        let record::Place { inode: number, generation, volume, links, mode, .. } = self.raw;
        let own_links = u32::from(!self.is(place::UNLINKED));
        let volume = if volume == 0 {
            0
        } else {
            rustix::fs::makedev(major_minor(volume).0, major_minor(volume).1)
        };
        (mode != 0).then_some(Inode {
            number,
            generation,
            volume,
            linked: self.kind() != FileType::Dir && links > own_links,
        })
    }
}

pub fn kind_of(mode: u32) -> FileType {
    match mode & libc::S_IFMT {
        0 => FileType::Unknown,
        libc::S_IFREG => FileType::File,
        libc::S_IFDIR => FileType::Dir,
        libc::S_IFLNK => FileType::Symlink,
        _ => FileType::Other,
    }
}

/// Splits a device number as the kernel keeps it.
pub fn major_minor(device: u32) -> (u32, u32) {
    (device >> 20, device & 0xF_FFFF)
}

/// From `c/b/a/` to `/a/b/c`.
fn turn(backwards: &[u8]) -> BString {
    let mut path = Vec::with_capacity(backwards.len().max(1));
    for part in backwards.rsplit(|&byte| byte == b'/').filter(|part| !part.is_empty()) {
        path.push(b'/');
        path.extend_from_slice(part);
    }
    if path.is_empty() {
        path.push(b'/');
    }
    path.into()
}
