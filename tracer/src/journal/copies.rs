//! The bytes of versions, each packed in a row that a [`Stored`] fact vouches for.

use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use rusqlite::Connection;

use crate::facts::version::{LARGEST_VERSION, Stored, Version};

/// A copy on its way into a recording. Packing takes time, so any thread can do it.
pub struct Packed {
    pub(super) stored: Stored,
    pub(super) bytes: Vec<u8>,
}

impl Packed {
    /// Fails for more than [`LARGEST_VERSION`] bytes.
    pub fn new(version: Version, bytes: &[u8]) -> Result<Packed> {
        let size = bytes.len() as u64;
        ensure!(size <= LARGEST_VERSION, "it has over {} MiB", LARGEST_VERSION >> 20);
        let mut packer = DeflateEncoder::new(Vec::new(), Compression::new(3));
        packer.write_all(bytes)?;
        let bytes = packer.finish()?;
        Ok(Packed { stored: Stored { version, size, digest: blake3::hash(&bytes).into() }, bytes })
    }

    /// How much it adds to a recording.
    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }
}

pub(super) fn load(db: &Connection, stored: &Stored) -> Result<Vec<u8>> {
    unpack(db, stored)
        .with_context(|| format!("the copy of version {} was altered", stored.version.0))
}

fn unpack(db: &Connection, stored: &Stored) -> Result<Vec<u8>> {
    ensure!(stored.size <= LARGEST_VERSION, "it claims to hold {} bytes", stored.size);
    let mut statement = db.prepare_cached("SELECT bytes FROM copies WHERE version = ?")?;
    let mut rows = statement.query([stored.version.0])?;
    let packed = rows.next()?.context("it has gone")?.get_ref(0)?.as_blob()?;
    ensure!(blake3::hash(packed) == stored.digest, "it does not match its digest");
    let mut bytes = Vec::with_capacity(stored.size as usize);
    DeflateDecoder::new(packed).take(stored.size + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 == stored.size, "it does not have its size");
    Ok(bytes)
}
