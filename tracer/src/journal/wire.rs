//! Numbers, strings and lists as bytes, the same in every format. No length is believed unchecked.

use bstr::BString;
use bytes::Bytes;

use crate::facts::{Errno, Fact, FilesystemId, Loss, ProcessId, Time};

/// A *weight* is about what something takes in a reader's memory. This is that of an item of a list.
const ITEM_WEIGHT: u64 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it is of a kind that this release does not know")]
    Unknown,
    #[error("it is malformed")]
    Malformed,
    #[error("it unpacks to far more than a recording of its size does")]
    TooHeavy,
}

/// The stretch of time, and the process, that a fact bears on.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub from: Time,
    pub to: Time,
    pub process: Option<ProcessId>,
}

/// One fact of a column, as far as this release can read it.
pub struct Frame {
    /// How many places it stands after the batch's first fact.
    pub offset: u64,
    pub fact: Option<Fact>,
    /// Stands for what could not be read.
    pub skipped: Option<Loss>,
    pub is_end: bool,
}

#[derive(Default)]
pub struct Output {
    pub bytes: Vec<u8>,
    /// What a reader will count, besides the bytes.
    pub weight: u64,
}

impl Output {
    fn slice(&mut self, bytes: &[u8]) {
        (bytes.len() as u64).put(self);
        self.bytes.extend_from_slice(bytes);
    }

    /// Leads what `put` writes with its length.
    pub fn record(&mut self, put: impl FnOnce(&mut Output)) {
        let at = self.bytes.len();
        self.bytes.push(0);
        put(self);
        match self.bytes.len() - at - 1 {
            length @ ..0x80 => self.bytes[at] = length as u8,
            length => {
                let end = self.bytes.len();
                (length as u64).put(self);
                let width = self.bytes.len() - end;
                self.bytes[at..].rotate_right(width);
                self.bytes.remove(at + width);
            }
        }
    }
}

#[derive(Default)]
pub struct Input<'a> {
    pub bytes: &'a [u8],
    /// How much more weight may be read.
    pub room: u64,
    /// Whether a record held more than was taken from it.
    pub skipped: bool,
    /// That of the latest frame.
    pub place: Place,
}

impl<'a> Input<'a> {
    pub fn new(bytes: &'a [u8], room: u64) -> Input<'a> {
        Input { bytes, room, ..Input::default() }
    }

    #[inline(always)]
    pub fn take<T: Stored>(&mut self) -> Result<T, Fault> {
        T::take(self)
    }

    pub fn weigh(&mut self, weight: u64) -> Result<(), Fault> {
        self.room = self.room.checked_sub(weight).ok_or(Fault::TooHeavy)?;
        Ok(())
    }

    #[inline]
    fn slice(&mut self) -> Result<&'a [u8], Fault> {
        let length = self.take::<u32>()? as usize;
        self.bytes.split_off(..length).ok_or(Fault::Malformed)
    }

    /// Lets `take` read what [`Output::record`] wrote, and goes on behind it whatever comes of that.
    #[inline(always)]
    pub fn record<T>(
        &mut self,
        take: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let body = self.slice()?;
        let rest = std::mem::replace(&mut self.bytes, body);
        let taken = take(self);
        self.skipped |= !std::mem::replace(&mut self.bytes, rest).is_empty();
        taken
    }
}

pub trait Stored: Sized {
    /// How many fields and variants it has, all told. Layouts only grow, so a writer that counts no
    /// more than a reader wrote nothing that the reader does not know.
    const PARTS: u32 = 0;

    fn put(&self, out: &mut Output);
    fn take(input: &mut Input) -> Result<Self, Fault>;
}

impl Stored for u8 {
    fn put(&self, out: &mut Output) {
        out.bytes.push(*self);
    }

    #[inline]
    fn take(input: &mut Input) -> Result<u8, Fault> {
        input.bytes.split_off_first().copied().ok_or(Fault::Malformed)
    }
}

/// LEB128.
impl Stored for u64 {
    fn put(&self, out: &mut Output) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.bytes.push(rest as u8);
    }

    #[inline]
    fn take(input: &mut Input) -> Result<u64, Fault> {
        let mut value = 0;
        for place in 0..10 {
            let byte: u8 = input.take()?;
            value |= u64::from(byte & 0x7f) << (7 * place);
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Fault::Malformed)
    }
}

/// Stores a type as another: how it becomes that, and how it comes back if it can.
macro_rules! stored_as {
    ($($type:ty as $stored:ty: $to:expr, $from:expr;)*) => {$(
        impl Stored for $type {
            fn put(&self, out: &mut Output) {
                let to: fn($type) -> $stored = $to;
                to(*self).put(out);
            }

            #[inline]
            fn take(input: &mut Input) -> Result<$type, Fault> {
                let from: fn($stored) -> Option<$type> = $from;
                from(input.take()?).ok_or(Fault::Malformed)
            }
        }
    )*};
}

stored_as! {
    bool as u8: u8::from, |byte| (byte < 2).then_some(byte == 1);
    u16 as u64: u64::from, |wide| wide.try_into().ok();
    u32 as u64: u64::from, |wide| wide.try_into().ok();
    i64 as u64: |it| (it << 1 ^ it >> 63) as u64, |it| Some((it >> 1) as i64 ^ -((it & 1) as i64));
    i128 as i64: |it| it.clamp(i64::MIN.into(), i64::MAX.into()) as i64, |it| Some(it.into());
    Errno as u16: |it| it.0, |it| Some(Errno(it));
    ProcessId as u32: |it| it.0, |it| Some(ProcessId(it));
    FilesystemId as u32: |it| it.0, |it| Some(FilesystemId(it));
}

impl Stored for BString {
    fn put(&self, out: &mut Output) {
        out.slice(self);
    }

    #[inline]
    fn take(input: &mut Input) -> Result<BString, Fault> {
        Ok(input.slice()?.into())
    }
}

impl Stored for Bytes {
    fn put(&self, out: &mut Output) {
        out.slice(self);
    }

    fn take(input: &mut Input) -> Result<Bytes, Fault> {
        Ok(Bytes::copy_from_slice(input.slice()?))
    }
}

impl Stored for String {
    fn put(&self, out: &mut Output) {
        out.slice(self.as_bytes());
    }

    fn take(input: &mut Input) -> Result<String, Fault> {
        Ok(str::from_utf8(input.slice()?).map_err(|_| Fault::Malformed)?.into())
    }
}

impl<T: Stored> Stored for Option<T> {
    const PARTS: u32 = T::PARTS;

    fn put(&self, out: &mut Output) {
        self.is_some().put(out);
        self.iter().for_each(|it| it.put(out));
    }

    #[inline]
    fn take(input: &mut Input) -> Result<Self, Fault> {
        input.take::<bool>()?.then(|| input.take()).transpose()
    }
}

impl<T: Stored> Stored for Vec<T> {
    const PARTS: u32 = T::PARTS;

    fn put(&self, out: &mut Output) {
        (self.len() as u64).put(out);
        out.weight += self.len() as u64 * ITEM_WEIGHT;
        self.iter().for_each(|it| it.put(out));
    }

    fn take(input: &mut Input) -> Result<Self, Fault> {
        let count: u32 = input.take()?;
        input.weigh(u64::from(count) * ITEM_WEIGHT)?;
        (0..count).map(|_| input.take()).collect()
    }
}

impl<T: Stored> Stored for Box<T> {
    const PARTS: u32 = T::PARTS;

    fn put(&self, out: &mut Output) {
        T::put(self, out);
    }

    fn take(input: &mut Input) -> Result<Self, Fault> {
        input.take().map(Box::new)
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    const PARTS: u32 = A::PARTS + B::PARTS;

    fn put(&self, out: &mut Output) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(input: &mut Input) -> Result<Self, Fault> {
        Ok((input.take()?, input.take()?))
    }
}
