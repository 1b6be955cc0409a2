//! Writing down where a file is, by walking its dentries and mounts.

use turntrace_ebpf::config::ABSENT;
use turntrace_ebpf::record::{BTRFS, Place, place};

use crate::kernel::{self, Path, Step, fresh, read, repeat};
use crate::output::Scratch;

pub const AT_FDCWD: u32 = -100_i32 as u32;

/// Stands in for a descriptor when a string is not a path to follow.
pub const NO_BASE: u32 = -1_i32 as u32;

const PATH_MAX: usize = 4096;

/// A filesystem's own path may be longer than any that a process sees, by the root of a bind mount.
const WALK_BYTES: u64 = 2 * PATH_MAX as u64;

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Operand {
    /// Where it is, if that is known already. The mount may be 0.
    pub path: Path,
    /// The address of its string, or 0.
    pub text: u64,
    pub fd: u32,
    pub text_in_kernel: u16,
    pub present: u16,
}

impl Operand {
    pub const NONE: Operand =
        Operand { path: Path::NOWHERE, text: 0, fd: NO_BASE, text_in_kernel: 0, present: 0 };

    #[inline(always)]
    pub fn at(path: Path) -> Operand {
        Operand { path, present: 1, ..Operand::NONE }
    }

    #[inline(always)]
    pub fn named(fd: u32, text: u64, in_kernel: bool) -> Operand {
        Operand { fd, text, text_in_kernel: in_kernel.into(), present: 1, ..Operand::NONE }
    }
}

#[repr(C)]
pub struct Walk {
    at: Path,
    /// Where the walk must stop, for lack of room.
    limit: u64,
    /// The root of the mount, or the process's root if that lies on the mount.
    top: u64,
    /// The record's length when the walk met `top`, or 0.
    inside: u64,
    flags: u64,
    /// Whether the walk ended where it should.
    done: u64,
}

/// Adds a [`Place`] to the record for each of the scratch's operands.
#[inline(always)]
pub fn push_operands(scratch: &mut Scratch) {
    repeat::<NextOperand<true>>(3, scratch);
}

/// Likewise where none has a string, which leaves the verifier much less to read.
#[inline(always)]
pub fn push_paths(scratch: &mut Scratch) {
    repeat::<NextOperand<false>>(3, scratch);
}

struct NextOperand<const HAS_TEXT: bool>;

impl<const HAS_TEXT: bool> Step for NextOperand<HAS_TEXT> {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        if scratch.operands[0].present == 0 {
            return false;
        }
        let place = scratch.push::<Place>();
        *place = bytemuck::Zeroable::zeroed();
        scratch.walk.flags = 0;
        if HAS_TEXT {
            push_text(scratch, place);
        }
        scratch.walk.at = scratch.operands[0].path;
        if fresh(&scratch.walk.at.dentry) != 0 {
            describe(scratch, place);
            push_path(scratch, place);
        }
        place.flags = scratch.walk.flags as u8;
        if scratch.operands[1].present == 0 {
            scratch.operands[0].present = 0;
            return false;
        }
        scratch.operands[0] = scratch.operands[1];
        scratch.operands[1] = scratch.operands[2];
        scratch.operands[2].present = 0;
        true
    }
}

/// Copies the operand's string, and finds the place that it starts from.
#[inline(always)]
fn push_text(scratch: &mut Scratch, place: &mut Place) {
    let text = scratch.end();
    text[0] = 0;
    if scratch.operands[0].text != 0 {
        let Operand { text: address, text_in_kernel, .. } = scratch.operands[0];
        let copied = kernel::copy_string(&mut text[..=PATH_MAX], address, text_in_kernel != 0);
        if copied > 0 {
            place.text = copied as u16 - 1;
            scratch.length += copied as u64 - 1;
        } else if copied < 0 {
            scratch.walk.flags |= u64::from(place::UNREADABLE);
        }
    }
    if fresh(&scratch.operands[0].path.dentry) != 0 || scratch.operands[0].fd == NO_BASE {
        return;
    }
    if text[0] == b'/' {
        let Some(fd) = own_descriptor(text) else {
            scratch.operands[0].path = scratch.root;
            return;
        };
        scratch.operands[0].fd = fd;
        scratch.walk.flags |= u64::from(place::DESCRIPTOR);
    }
    scratch.operands[0].path = match fresh(&scratch.operands[0].fd) {
        AT_FDCWD => Path::cwd(scratch.task),
        fd => Path::of_file(kernel::file_of(scratch.task, fd)),
    };
}

/// The N of a string that starts `/proc/self/fd/N`, which would mean another file to the collector.
#[inline(always)]
fn own_descriptor(text: &[u8; crate::output::PIECE]) -> Option<u32> {
    let word = |at: usize| kernel::word_at(text, at);
    let is = |at: usize, expected: &[u8; 8]| word(at) == u64::from_le_bytes(*expected);
    let mut digits = if is(0, b"/dev/fd/") {
        word(8)
    } else if is(0, b"/proc/se") && is(6, b"self/fd/") {
        word(14)
    } else if is(0, b"/proc/th") && is(8, b"read-sel") && is(13, b"self/fd/") {
        word(21)
    } else {
        return None;
    };
    let mut fd = 0;
    for count in 0..8 {
        match digits as u8 {
            digit @ b'0'..=b'9' => fd = fd * 10 + u32::from(digit - b'0'),
            0 | b'/' if count > 0 => return Some(fd),
            _ => break,
        }
        digits >>= 8;
    }
    None
}

#[inline(always)]
fn describe(scratch: &mut Scratch, place: &mut Place) {
    const SB_KERNMOUNT: u64 = 1 << 22;
    const SB_NOUSER: u64 = 1 << 31;
    let dentry = scratch.walk.at.dentry;
    let superblock = field!(dentry, dentry_super);
    let [low, high] = field!(superblock, super_uuid as [u64; 2]);
    place.uuid = low ^ high;
    place.device = field!(superblock, super_device as u32);
    place.magic = field!(superblock, super_magic as u32);
    place.depth = field!(superblock, super_depth as u8);
    let inode = field!(dentry, dentry_inode);
    if inode != 0 {
        place.inode = field!(inode, inode_number);
        place.generation = field!(inode, inode_generation as u32);
        place.links = field!(inode, inode_links as u32);
        place.mode = field!(inode, inode_mode as u16);
        if config!(layout.btrfs_device) != ABSENT && place.magic == BTRFS {
            place.volume =
                field!(field!(container!(inode, btrfs_inode), btrfs_root), btrfs_device as u32);
        }
    }
    scratch.walk.flags |= u64::from(place::FOUND);
    if field!(dentry, dentry_parent) == dentry {
        let flags = field!(superblock, super_flags);
        if flags & SB_NOUSER != 0
            || (flags & SB_KERNMOUNT != 0 && place.mode & 0o170_000 != 0o040_000)
        {
            scratch.walk.flags |= u64::from(place::INTERNAL);
        }
    } else if field!(dentry, dentry_hashed) == 0 {
        scratch.walk.flags |= u64::from(place::UNLINKED);
    }
}

#[inline(always)]
fn push_path(scratch: &mut Scratch, place: &mut Place) {
    let start = scratch.length;
    let walk = &mut scratch.walk;
    (walk.limit, walk.inside, walk.done) = (start + WALK_BYTES, 0, 0);
    walk.top = field!(walk.at.mount, mount_root);
    repeat::<WithinFilesystem>(WALK_BYTES as u32, scratch);
    place.path = (scratch.length - start) as u16;
    if scratch.walk.done == 0 || scratch.walk.inside == 0 {
        return;
    }
    place.inside = (scratch.walk.inside - start) as u16;
    scratch.walk.at.dentry = scratch.walk.top;
    scratch.walk.done = 0;
    repeat::<AcrossMounts>(WALK_BYTES as u32, scratch);
    place.point = (scratch.length - start) as u16 - place.path;
    if scratch.walk.done != 0 {
        scratch.walk.flags |= u64::from(place::MOUNTED);
    }
}

/// From the file up to the root of its filesystem, noting where the process's view of that begins.
struct WithinFilesystem;

impl Step for WithinFilesystem {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        let walk = &mut scratch.walk;
        if walk.inside == 0 && (walk.at.dentry == walk.top || walk.at == scratch.root) {
            walk.top = walk.at.dentry;
            walk.inside = scratch.length;
        }
        let parent = field!(walk.at.dentry, dentry_parent);
        if parent == walk.at.dentry {
            walk.done = 1;
            return false;
        }
        climb(scratch, parent)
    }
}

/// From the root of the file's mount up to the process's root.
struct AcrossMounts;

impl Step for AcrossMounts {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        let Path { mount, dentry } = scratch.walk.at;
        if scratch.walk.at == scratch.root {
            scratch.walk.done = 1;
            return false;
        }
        if dentry == field!(mount, mount_root) {
            scratch.walk.at =
                Path { mount: field!(mount, mount_parent), dentry: field!(mount, mount_point) };
            // The topmost mount is its own parent: the file lies outside the process's root.
            return scratch.walk.at.mount != mount;
        }
        let parent = field!(dentry, dentry_parent);
        parent != dentry && climb(scratch, parent)
    }
}

/// Adds the name of the walk's dentry, and moves on to `parent`.
#[inline(always)]
fn climb(scratch: &mut Scratch, parent: u64) -> bool {
    // FUSE has the longest names.
    const NAME_MAX: u64 = 1024;
    let [hash_and_length, name] = read::<[u64; 2]>(member!(scratch.walk.at.dentry, dentry_name));
    let length = hash_and_length >> 32;
    if length > NAME_MAX || scratch.length > scratch.walk.limit {
        scratch.walk.flags |= u64::from(place::TOO_LONG);
        return false;
    }
    let length = fresh(&length) as usize & (2 * NAME_MAX as usize - 1);
    let end = scratch.end();
    if !kernel::copy_name(end, length, name) || parent == 0 {
        scratch.walk.flags |= u64::from(place::UNREADABLE);
        return false;
    }
    end[length] = b'/';
    scratch.length += length as u64 + 1;
    scratch.walk.at.dentry = parent;
    true
}
