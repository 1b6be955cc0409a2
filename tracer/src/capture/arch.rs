//! What differs between processors: syscall numbers, and the registers that hold arguments.
//!
//! The flags of `open` that the probe reads are the same on both, as are errors, signals and `ioctl` requests.

use anyhow::{Context, Result};
use bytemuck::Zeroable;
use syscalls::{aarch64, arm, x86, x86_64};
use turntrace_ebpf::config::Arch;

use super::btf::Types;
use super::calls::{CALLS, SOCKET_CALLS};
use crate::error::hinted;

struct Processor {
    /// As `uname -m` has it.
    name: &'static str,
    /// Members of `pt_regs`.
    number: &'static str,
    arguments: [[&'static str; 6]; 2],
    number_mask: u32,
    compat: (&'static str, u32),
    /// A syscall's numbers in the native ABI and in the 32-bit one, by its name.
    numbers: fn(&str) -> [Vec<usize>; 2],
}

const PROCESSORS: &[Processor] = &[
    Processor {
        name: "x86_64",
        number: "orig_ax",
        arguments: [["di", "si", "dx", "r10", "r8", "r9"], ["bx", "cx", "dx", "si", "di", "bp"]],
        // x32 programs set bit 30.
        number_mask: !(1 << 30),
        // TS_COMPAT
        compat: ("task_struct.thread_info.status", 2),
        numbers: x86_numbers,
    },
    Processor {
        name: "aarch64",
        number: "syscallno",
        // The result has taken the first register's place by the end of a syscall.
        arguments: [["orig_x0", "regs[1]", "regs[2]", "regs[3]", "regs[4]", "regs[5]"]; 2],
        number_mask: u32::MAX,
        // TIF_32BIT
        compat: ("task_struct.thread_info.flags", 1 << 22),
        numbers: arm_numbers,
    },
];

/// The calls that x32 programs make by numbers of their own.
const X32: [(&str, usize); 11] = [
    ("ioctl", 514),
    ("writev", 516),
    ("sendmsg", 518),
    ("execve", 520),
    ("rt_sigqueueinfo", 524),
    ("pwritev", 535),
    ("rt_tgsigqueueinfo", 536),
    ("sendmmsg", 538),
    ("io_submit", 544),
    ("execveat", 545),
    ("pwritev2", 547),
];

fn x86_numbers(name: &str) -> [Vec<usize>; 2] {
    let native = name.parse().ok().map(|call: x86_64::Sysno| call.id() as usize);
    let x32 = X32.iter().filter(|call| call.0 == name).map(|call| call.1);
    let i386 = match name {
        // The call that has this name there takes its arguments from memory.
        "mmap" => None,
        "old_mmap" => Some(x86::Sysno::mmap),
        _ => name.parse().ok(),
    };
    [native.into_iter().chain(x32).collect(), Vec::from_iter(i386.map(|call| call.id() as usize))]
}

fn arm_numbers(name: &str) -> [Vec<usize>; 2] {
    let native = name.parse().ok().map(|call: aarch64::Sysno| call.id() as usize);
    let compat = name.parse().ok().map(|call: arm::Sysno| call.id() as usize);
    [native, compat].map(Vec::from_iter)
}

/// The tables for the processor that `uname -m` calls `machine`.
pub fn tables(machine: &str, types: impl FnOnce() -> Result<Types>) -> Result<(Arch, Types)> {
    let Some(processor) = PROCESSORS.iter().find(|processor| processor.name == machine) else {
        return Err(hinted(
            format!("turntrace cannot record on {machine} processors yet"),
            "Recording needs x86-64 or arm64. Recordings that were made there can be read here.",
        ));
    };
    let types = types()?;
    let offset =
        |path: &str| types.offset(path).with_context(|| format!("this kernel has no `{path}`"));
    let register = |name: &str| -> Result<u32> {
        let (member, index) = name.trim_end_matches(']').split_once('[').unwrap_or((name, "0"));
        Ok(offset(&format!("pt_regs.{member}"))? + 8 * index.parse::<u32>()?)
    };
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
    for (shape, names) in CALLS {
        for (number, _) in
            SOCKET_CALLS.iter().filter(|it| names.split(' ').any(|name| name == it.1))
        {
            arch.socket_calls[*number] = *shape;
        }
        for numbers in names.split(' ').map(processor.numbers) {
            for (table, numbers) in arch.calls.iter_mut().zip(numbers) {
                numbers.into_iter().for_each(|number| table[number] = *shape);
            }
        }
    }
    Ok((arch, types))
}

#[cfg(test)]
mod tests {
    use turntrace_ebpf::config::SYSCALLS;
    use turntrace_ebpf::record::op;

    use super::*;

    fn names() -> impl Iterator<Item = (u8, &'static str)> {
        CALLS.iter().flat_map(|(shape, names)| names.split(' ').map(|name| (shape.op, name)))
    }

    #[test]
    fn each_name_is_a_syscall_and_stands_once() {
        let mut seen = std::collections::BTreeSet::new();
        for (_, name) in names() {
            let numbers: Vec<_> = PROCESSORS.iter().flat_map(|it| (it.numbers)(name)).collect();
            let highest = numbers.concat().into_iter().max();
            assert!(seen.insert(name) && highest.is_some_and(|it| it < SYSCALLS), "{name}");
        }
        assert!(X32.iter().all(|(name, _)| seen.contains(name)));
        assert!(SOCKET_CALLS.iter().all(|(_, name)| seen.contains(name)));
    }

    /// From the kernel's `scripts/syscall.tbl` and `arch/arm64/tools/syscall_32.tbl`.
    #[test]
    fn arm64_has_the_kernels_numbers() {
        let known: [(&str, &[usize], &[usize]); 7] = [
            ("unlinkat", &[35], &[328]),
            ("unlink", &[], &[10]),
            ("fstatat", &[79], &[]),
            ("mmap", &[222], &[]),
            ("mmap2", &[], &[192]),
            ("send", &[], &[289]),
            ("socketcall", &[], &[]),
        ];
        for (name, native, compat) in known {
            assert_eq!(arm_numbers(name), [native, compat], "{name}");
        }
    }

    /// There an exec of a program of the other width ends under its old number, in the new table.
    #[test]
    fn the_end_of_an_exec_is_taken_for_nothing_else_on_arm64() {
        for (_, exec) in names().filter(|it| it.0 == op::EXEC) {
            let [native, compat] = arm_numbers(exec);
            for (_, name) in names() {
                let other = arm_numbers(name);
                assert!(other[0] != compat && other[1] != native, "{exec} and {name}");
            }
        }
    }

    #[test]
    fn another_processor_is_refused() {
        let error = tables("riscv64", Types::of_this_kernel).err().unwrap();
        assert_eq!(error.to_string(), "turntrace cannot record on riscv64 processors yet");
    }
}
