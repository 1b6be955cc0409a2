//! What a run of file events is about, so that a question about one path need not read them all.

use twox_hash::XxHash3_64;

use super::{FilesystemId, Seq};

/// Stands for something that an event can have. Two things may share a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(u32);

impl Key {
    /// An operation that succeeded on a name which the kernel did not resolve.
    pub const GUESSED: Key = Key(0);
    /// A file that has several names.
    pub const LINKED: Key = Key(1);

    /// A name that ends in this component.
    pub fn last(text: &[u8]) -> Key {
        Key::hash(0, FilesystemId(0), text)
    }

    /// A name with this among its other components.
    pub fn inner(text: &[u8]) -> Key {
        Key::hash(3, FilesystemId(0), text)
    }

    /// A name with this among its components has one of these keys.
    pub fn component(text: &[u8]) -> [Key; 2] {
        [Key::last(text), Key::inner(text)]
    }

    /// A name somewhere beneath this folder. A filesystem's root counts as beneath itself.
    pub fn folder(filesystem: FilesystemId, path: &[u8]) -> Key {
        Key::hash(1, filesystem, path)
    }

    /// This file, while it has several names.
    pub fn linked(filesystem: FilesystemId, inode: u64) -> Key {
        Key::hash(2, filesystem, &inode.to_le_bytes())
    }

    fn hash(kind: u64, filesystem: FilesystemId, bytes: &[u8]) -> Key {
        Key(XxHash3_64::oneshot_with_seed(kind << 32 | u64::from(filesystem.0), bytes) as u32)
    }

    pub fn bytes(self) -> [u8; 4] {
        self.0.to_be_bytes()
    }
}

/// A run of facts, by their numbers and by the keys of the file events among them.
#[derive(Clone, Copy)]
pub struct BatchIndex<'a> {
    pub first: Seq,
    pub last: Seq,
    /// In rising order.
    pub keys: &'a [[u8; 4]],
}

impl BatchIndex<'_> {
    /// False only if no event has what the key stands for.
    pub fn has(self, key: Key) -> bool {
        self.keys.binary_search_by_key(&key.0, |bytes| u32::from_be_bytes(*bytes)).is_ok()
    }

    pub fn overlaps(self, span: &std::ops::RangeInclusive<Seq>) -> bool {
        self.first <= *span.end() && *span.start() <= self.last
    }
}
