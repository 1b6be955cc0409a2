//! What each of io_uring's opcodes does, and where a request keeps its operands.

use bytemuck::Zeroable;
use turntrace_ebpf::config::{ABSENT, Config, NONE, RequestShape, Shape, form};
use turntrace_ebpf::record::op;

use super::btf::Types;

/// An opcode's operation and its structure, with the members for its descriptors, names and flags.
type Opcode =
    (&'static [usize], u8, &'static str, [&'static str; 2], [&'static str; 2], &'static str);

/// A later kernel's opcodes may do anything, so they count as losses.
const KNOWN_OPCODES: usize = 65;

const OPCODES: [Opcode; 14] = [
    // splice and writev_fixed. The other writes are among those on sockets.
    (&[30, 61], op::WRITE, "", ["", ""], ["", ""], ""),
    (&[17], op::ALLOCATE, "", ["", ""], ["", ""], ""),
    // A filesystem's own command, such as an encoded write on btrfs.
    (&[46, 64], op::MAP, "", ["", ""], ["", ""], ""),
    (&[25], op::ADVISE_ELSEWHERE, "io_madvise", ["", ""], ["", ""], "advice"),
    (&[56], op::BIND, "", ["", ""], ["", ""], ""),
    (&[55], op::TRUNCATE, "", ["", ""], ["", ""], ""),
    (&[41], op::XATTR, "", ["", ""], ["", ""], ""),
    (&[42], op::XATTR, "io_xattr", ["", ""], ["filename", ""], ""),
    (&[18, 28], op::OPEN, "io_open", ["dfd", ""], ["filename", ""], "how"),
    (&[35], op::RENAME, "io_rename", ["old_dfd", "new_dfd"], ["oldpath", "newpath"], "flags"),
    (&[36], op::UNLINK, "io_unlink", ["dfd", ""], ["filename", ""], "flags"),
    (&[37], op::MKDIR, "io_mkdir", ["dfd", ""], ["filename", ""], ""),
    (&[38], op::SYMLINK, "io_link", ["new_dfd", ""], ["newpath", "oldpath"], ""),
    (&[39], op::LINK, "io_link", ["old_dfd", "new_dfd"], ["oldpath", "newpath"], "flags"),
];

/// Opcodes that work on a socket, or may: with their form, and the members that it begins with.
const ON_SOCKETS: [(&[usize], u8, u8, [&str; 2]); 9] = [
    (&[16], op::CONNECT, form::ADDRESS, ["io_connect.addr", "io_connect.addr_len"]),
    (&[57], op::LISTEN, form::NOTHING, ["", ""]),
    (&[26, 47], op::SEND, form::ADDRESSED, ["io_sr_msg.buf", "io_sr_msg.len"]),
    (&[9, 48], op::SEND, form::MESSAGE, ["io_sr_msg.umsg", ""]),
    (&[5, 23], op::WRITE, form::BUFFER, ["io_rw.addr", "io_rw.len"]),
    (&[2], op::WRITE, form::VECTOR, ["io_rw.addr", "io_rw.len"]),
    (&[27], op::RECEIVE, form::BUFFER, ["io_sr_msg.buf", "io_sr_msg.len"]),
    (&[10], op::RECEIVE, form::MESSAGE, ["io_sr_msg.umsg", ""]),
    (&[22], op::RECEIVE, form::BUFFER, ["io_rw.addr", "io_rw.len"]),
];

/// Fills in the settings for io_uring, and gives each of its programs with its tracepoint.
pub fn hooks(types: &Types, config: &mut Config) -> Vec<(&'static str, &'static str)> {
    // A tracepoint's type has an argument of its own first.
    let arguments = |tracepoint: &str| {
        types.arguments(&format!("btf_trace_{tracepoint}")).map(|all| all[1..].to_vec())
    };
    let submit =
        ["io_uring_submit_req", "io_uring_submit_sqe"].into_iter().find_map(|tracepoint| {
            Some((tracepoint, arguments(tracepoint)?.iter().position(|it| it == "io_kiocb")?))
        });
    let Some((submit, index)) = submit.filter(|_| config.layout.request_result != ABSENT) else {
        // Before 6.0 the tracepoints do not show requests, so each use of a ring counts as a loss.
        for table in &mut config.arch.calls {
            table[syscalls::Sysno::io_uring_enter.id() as usize] = Shape::of(op::OPAQUE);
        }
        return Vec::new();
    };
    config.request_argument = [index as u32, 1];
    for (opcodes, op, structure, fd, name, flags) in OPCODES {
        // These structures overlay the start of the request.
        let offset = |member: &str| {
            types.offset(&format!("{structure}.{member}")).map_or(NONE, |offset| offset as u8)
        };
        let has_name = !name[0].is_empty();
        let (fd, name, flags, file_slot) =
            (fd.map(offset), name.map(offset), offset(flags), offset("file_slot"));
        let op = if has_name && name[0] == NONE { op::OPAQUE } else { op };
        for &opcode in opcodes {
            config.requests[opcode] =
                RequestShape { op, fd, name, flags, file_slot, ..RequestShape::zeroed() };
        }
    }
    for (opcodes, op, form, members) in ON_SOCKETS {
        let [data, length] = members.map(|it| types.offset(it).unwrap_or(0) as u8);
        let name = [NONE; 2];
        for &opcode in opcodes {
            config.requests[opcode] =
                RequestShape { op, name, form, data, length, ..RequestShape::zeroed() };
        }
    }
    config.requests[KNOWN_OPCODES..].fill(RequestShape {
        op: op::OPAQUE,
        name: [NONE; 2],
        ..RequestShape::zeroed()
    });
    vec![
        ("uring_submit", submit),
        ("uring_complete", "io_uring_complete"),
        ("uring_overflow", "io_uring_cqe_overflow"),
    ]
}
