//! Git's encoding of a whole file within a patch: zlib, and then base 85.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/// A line starts with the letter that says how many bytes it holds.
const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

pub fn literal(bytes: &[u8], line: &mut dyn FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes)?;
    line(format!("literal {}", bytes.len()).as_bytes())?;
    for chunk in packer.finish()?.chunks(LENGTHS.len()) {
        let mut text = vec![LENGTHS[chunk.len() - 1]];
        for group in chunk.chunks(4) {
            let mut word = [0; 4];
            word[..group.len()].copy_from_slice(group);
            let digit =
                |place| DIGITS[(u32::from_be_bytes(word) / 85_u32.pow(place) % 85) as usize];
            text.extend((0..5).rev().map(digit));
        }
        line(&text)?;
    }
    line(b"")
}
