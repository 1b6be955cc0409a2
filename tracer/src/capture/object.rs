//! The probe's objects, with their placeholders filled in for the running kernel.

use anyhow::Result;
use object::{Object, ObjectSection, SectionKind};
use turntrace_ebpf::config::{Layout, placeholder};
use turntrace_ebpf::object::{DIRECT, PORTABLE};

use super::settings::Cast;

const CALL: u8 = 0x85;
const MOVE: [u8; 2] = [0xB4, 0xB7];
const ADD_OR_SUBTRACT: [u8; 2] = [0x07, 0x17];
/// In the source register's place: the callee is a function of the kernel, and no helper.
const KERNEL_FUNCTION: u64 = 2 << 12;

/// The direct object if there is a `cast`, and else the portable one.
pub fn fitted(layout: &Layout, cast: Option<Cast>) -> Result<Vec<u8>> {
    let offsets: &[u32] = bytemuck::cast_slice(std::slice::from_ref(layout));
    let fill = |word: [u8; 8]| {
        let (opcode, word) = (word[0], u64::from_le_bytes(word));
        let with = |operand: u32| u64::from(operand) << 32 | u64::from(word as u32);
        match ((word >> 32) as u32, cast) {
            (placeholder::CAST, Some(it)) if opcode == CALL => with(it.function) | KERNEL_FUNCTION,
            (placeholder::TWO_WORDS, Some(it)) if MOVE.contains(&opcode) => with(it.two_words),
            (operand, _) if ADD_OR_SUBTRACT.contains(&opcode) => {
                let field = operand.wrapping_sub(placeholder::LAYOUT) as usize / size_of::<u32>();
                offsets.get(field).map_or(word, |&offset| with(offset))
            }
            _ => word,
        }
    };
    let object = if cast.is_some() { DIRECT } else { PORTABLE };
    let mut bytes = object.to_vec();
    for section in object::File::parse(object)?.sections() {
        if let (SectionKind::Text, Some((start, length))) = (section.kind(), section.file_range()) {
            let (instructions, _) = bytes[start as usize..][..length as usize].as_chunks_mut();
            instructions.iter_mut().for_each(|word| *word = fill(*word).to_le_bytes());
        }
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_placeholder_is_filled_and_nothing_else_changes() {
        let mut layout: Layout = bytemuck::Zeroable::zeroed();
        layout.fields().zip(1000..).for_each(|((field, ..), offset)| *field = offset);
        let fields = placeholder::LAYOUT..placeholder::LAYOUT + size_of::<Layout>() as u32;
        let cast = Cast { function: 7, two_words: 9 };
        for (object, cast) in [(DIRECT, Some(cast)), (PORTABLE, None)] {
            let (filled, mut count) = (fitted(&layout, cast).unwrap(), 0);
            for (before, after) in object.as_chunks().0.iter().zip(filled.as_chunks().0) {
                let [before, after] = [*before, *after].map(u64::from_le_bytes);
                let expected = match (before >> 32) as u32 {
                    placeholder::CAST => 7,
                    placeholder::TWO_WORDS => 9,
                    field if fields.contains(&field) => 1000 + (field - fields.start) / 4,
                    _ => {
                        assert_eq!(before, after);
                        continue;
                    }
                };
                assert_eq!(after >> 32, u64::from(expected));
                count += 1;
            }
            assert!(count > 500);
        }
    }
}
