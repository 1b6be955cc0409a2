//! What differs between processors: syscall numbers, and the registers that hold arguments.

use anyhow::{Context, Result};
use bytemuck::Zeroable;
use turntrace_ebpf::config::{Arch, NONE, Shape};
use turntrace_ebpf::record::flag::{AT_REMOVEDIR, AT_SYMLINK_NOFOLLOW, O_CREAT, O_TRUNC, O_WRONLY};
use turntrace_ebpf::record::op;

use super::btf::Types;
use crate::error::hinted;

/// A syscall's shape, with its numbers in the native ABI and in the 32-bit one.
type Row = (Shape, &'static [u16], &'static [u16]);

struct Processor {
    /// As `uname -m` has it.
    name: &'static str,
    number: &'static str,
    number_mask: u32,
    arguments: [[&'static str; 6]; 2],
    compat: (&'static str, u32),
    calls: &'static [Row],
}

const PROCESSORS: &[Processor] = &[Processor {
    name: "x86_64",
    number: "orig_ax",
    // x32 programs set bit 30, and have numbers of their own from 512.
    number_mask: !(1 << 30),
    arguments: [["di", "si", "dx", "r10", "r8", "r9"], ["bx", "cx", "dx", "si", "di", "bp"]],
    // TS_COMPAT
    compat: ("task_struct.thread_info.status", 2),
    calls: X86,
}];

const X86: &[Row] = &[
    (path(op::OPEN).flags(1), &[2], &[5]),
    (path(op::OPEN).implies(O_CREAT | O_WRONLY | O_TRUNC), &[85], &[8]),
    (at(op::OPEN).flags(2), &[257], &[295]),
    (at(op::OPEN_HOW).flags(2), &[437], &[437]),
    // open_by_handle_at
    (fd(op::OPEN, 0).flags(2), &[304], &[342]),
    // write, pwrite, writev, pwritev, pwritev2, sendfile
    (
        fd(op::WRITE, 0),
        &[1, 18, 20, 296, 328, 40, 516, 535, 547],
        &[4, 181, 146, 334, 379, 187, 239],
    ),
    // splice, copy_file_range
    (fd(op::WRITE, 2), &[275, 326], &[313, 377]),
    (fd(op::ALLOCATE, 0), &[285], &[324]),
    (fd(op::IOCTL, 0).flags(1), &[16, 514], &[54]),
    (Shape::of(op::MAP), &[9], &[192]),
    (Shape::of(op::OLD_MAP), &[], &[90]),
    (Shape::of(op::PROTECT), &[10, 329], &[125, 380]),
    (Shape::of(op::AIO), &[209, 544], &[248]),
    (path(op::TRUNCATE), &[76], &[92, 193]),
    (fd(op::TRUNCATE, 0), &[77], &[93, 194]),
    (path(op::UNLINK), &[87], &[10]),
    (path(op::UNLINK).implies(AT_REMOVEDIR), &[84], &[40]),
    (at(op::UNLINK).flags(2), &[263], &[301]),
    (path(op::MKDIR), &[83], &[39]),
    (at(op::MKDIR), &[258], &[296]),
    (path(op::MKNOD).flags(1), &[133], &[14]),
    (at(op::MKNOD).flags(2), &[259], &[297]),
    (Shape::of(op::BIND).operand(0, NONE, 1).flags(2), &[49], &[361]),
    (path(op::RENAME).operand(1, NONE, 1), &[82], &[38]),
    (at(op::RENAME).operand(1, 2, 3), &[264], &[302]),
    (at(op::RENAME).operand(1, 2, 3).flags(4), &[316], &[353]),
    (path(op::LINK).operand(1, NONE, 1), &[86], &[9]),
    (at(op::LINK).operand(1, 2, 3).flags(4), &[265], &[303]),
    (Shape::of(op::SYMLINK).operand(0, NONE, 1).operand(1, NONE, 0), &[88], &[83]),
    (Shape::of(op::SYMLINK).operand(0, 1, 2).operand(1, NONE, 0), &[266], &[304]),
    (path(op::CHMOD), &[90], &[15]),
    (fd(op::CHMOD, 0), &[91], &[94]),
    (at(op::CHMOD), &[268], &[306]),
    (at(op::CHMOD).flags(3), &[452], &[452]),
    (path(op::CHOWN), &[92], &[182, 212]),
    (path(op::CHOWN).implies(AT_SYMLINK_NOFOLLOW), &[94], &[16, 198]),
    (fd(op::CHOWN, 0), &[93], &[95, 207]),
    (at(op::CHOWN).flags(4), &[260], &[298]),
    // utime, utimes; futimesat; utimensat
    (path(op::UTIME), &[132, 235], &[30, 271]),
    (at(op::UTIME), &[261], &[299]),
    (at(op::UTIME).flags(3), &[280], &[320, 412]),
    // Each to set and to remove, then file_setattr.
    (path(op::XATTR), &[188, 197], &[226, 235]),
    (path(op::XATTR).implies(AT_SYMLINK_NOFOLLOW), &[189, 198], &[227, 236]),
    (fd(op::XATTR, 0), &[190, 199], &[228, 237]),
    (at(op::XATTR).flags(2), &[463, 466], &[463, 466]),
    (at(op::XATTR).flags(4), &[469], &[469]),
    (path(op::CHDIR), &[80], &[12]),
    (fd(op::CHDIR, 0), &[81], &[133]),
    (path(op::EXEC), &[59, 520], &[11]),
    (at(op::EXEC), &[322, 545], &[358]),
];

const fn path(op: u8) -> Shape {
    Shape::of(op).operand(0, NONE, 0)
}

const fn at(op: u8) -> Shape {
    Shape::of(op).operand(0, 0, 1)
}

const fn fd(op: u8, argument: u8) -> Shape {
    Shape::of(op).operand(0, argument, NONE)
}

/// The tables for the processor that `uname -m` calls `machine`.
pub fn tables(machine: &str, types: impl FnOnce() -> Result<Types>) -> Result<(Arch, Types)> {
    let Some(processor) = PROCESSORS.iter().find(|processor| processor.name == machine) else {
        return Err(hinted(
            format!("turntrace cannot record on {machine} processors yet"),
            "Recording needs x86-64. Recordings that were made there can be read here.",
        ));
    };
    let types = types()?;
    let offset =
        |path: &str| types.offset(path).with_context(|| format!("this kernel has no `{path}`"));
    let register = |name: &str| offset(&format!("pt_regs.{name}"));
    let mut arch = Arch {
        number: register(processor.number)?,
        number_mask: processor.number_mask,
        compat_word: offset(processor.compat.0)?,
        compat_bit: processor.compat.1,
        ..Arch::zeroed()
    };
    for (offset, name) in
        arch.arguments.as_flattened_mut().iter_mut().zip(processor.arguments.as_flattened())
    {
        *offset = register(name)?;
    }
    for (shape, native, compat) in processor.calls {
        for (table, numbers) in arch.calls.iter_mut().zip([native, compat]) {
            numbers.iter().for_each(|&number| table[usize::from(number)] = *shape);
        }
    }
    Ok((arch, types))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_number_stands_twice() {
        for processor in PROCESSORS {
            let native = processor.calls.iter().flat_map(|row| row.1).collect::<Vec<_>>();
            let compat = processor.calls.iter().flat_map(|row| row.2).collect::<Vec<_>>();
            for numbers in [native, compat] {
                assert_eq!(
                    numbers.iter().collect::<std::collections::BTreeSet<_>>().len(),
                    numbers.len()
                );
            }
        }
    }

    #[test]
    fn another_processor_is_refused() {
        let error = tables("aarch64", Types::of_this_kernel).err().unwrap();
        assert_eq!(error.to_string(), "turntrace cannot record on aarch64 processors yet");
    }
}
