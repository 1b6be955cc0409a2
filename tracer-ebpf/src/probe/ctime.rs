//! The ctime witness, and what makes up for the filesystems that stamp too little.

use core::ffi::c_void;

use turntrace_ebpf::config::{ABSENT, witness};
use turntrace_ebpf::record::{FUSE, OVERLAY, TMPFS, op, stamps_exactly, state};

use crate::kernel::{self, Path, Step, argument, fresh, read, repeat};
use crate::mounts;
use crate::output::Scratch;
use crate::places::{Operand, push_paths};
use crate::syscalls::Syscall;
use crate::witness::Watched;

#[inline(always)]
fn watched() -> Option<Watched> {
    Watched::current().filter(|_| config!(muted) & witness::CTIME == 0)
}

/// The three ctime tracepoints all start with the inode, so one program serves them.
#[unsafe(no_mangle)]
#[unsafe(link_section = "raw_tp")]
fn ctime(context: *mut c_void) -> i32 {
    stamped(context);
    0
}

/// Reports the names of an inode whose ctime is being set.
#[inline(always)]
fn stamped(context: *mut c_void) {
    let Some(watched) = watched() else { return };
    let inode = argument(context, 0);
    // An inode that has no name yet is new, or is only being loaded.
    let first = field!(inode, inode_aliases);
    let superblock = field!(inode, inode_super);
    let magic = field!(superblock, super_magic as u32);
    if first == 0 || !stamps_exactly(magic) {
        return;
    }
    watched.report(|scratch| {
        scratch.names = Names {
            next: first,
            mount: mounts::find(scratch, superblock),
            // An operation holds the names that it works on, and tmpfs holds all of its own.
            users: if read::<u64>(first) == 0 { 0 } else { 1 + u64::from(magic == TMPFS) },
            children: 0,
            wanted: 0,
            patience: 0,
        };
        if magic == OVERLAY {
            look_for_children(scratch, inode, container!(first, dentry_alias));
        }
        repeat::<Names>(1 << 17, scratch);
        if scratch.names.next != 0 && scratch.names.patience == 0 {
            scratch.header().state |= state::DROPPED;
        }
    });
}

/// overlayfs does not stamp a file that is only in a lower layer when that loses its name. It does
/// stamp the folder, among whose cached children are the names that the operation holds.
#[inline(always)]
fn look_for_children(scratch: &mut Scratch, inode: u64, folder: u64) {
    let task = scratch.task;
    if config!(layout.dentry_children) == ABSENT || !is_locked_by(inode, task) {
        return;
    }
    let has_flags = |it: Syscall| it.argument(fresh(&it.shape.flags)) != 0;
    scratch.names.wanted = match fresh(&scratch.header().op) {
        // A string that no other thread can change names the victim well enough.
        op::UNLINK if field!(field!(task, task_mm), mm_users as u32) > 1 => 1,
        // A flag says by itself whether the new name was taken.
        op::RENAME if !Syscall::current(kernel::current_registers()).is_some_and(has_flags) => {
            // The kernel takes this lock for a move between two folders.
            if field!(field!(inode, inode_super), super_renamer) & !7 == task { 1 } else { 2 }
        }
        _ => return,
    };
    scratch.names.children = field!(folder, dentry_children);
}

#[inline(always)]
fn is_locked_by(inode: u64, task: u64) -> bool {
    // The lowest bit would mean a reader.
    const RWSEM_NONSPINNABLE: u64 = 2;
    field!(inode, inode_locker) & !RWSEM_NONSPINNABLE == task
}

/// Goes through the cached names of an inode, and then through its children if they are wanted.
#[repr(C)]
pub struct Names {
    /// A link of either list.
    next: u64,
    mount: u64,
    /// A name with fewer users is passed over.
    users: u64,
    /// The list of children, until its turn, and how many of them the operation works on.
    children: u64,
    wanted: u64,
    /// How many more children may be looked at. 0 before the first.
    patience: u64,
}

impl Step for Names {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        let names = &mut scratch.names;
        if names.next == 0 {
            (names.next, names.children) = (names.children, 0);
            (names.users, names.patience) = (1, 1 << 14);
        }
        let link = fresh(&names.next);
        if link == 0 || names.patience == 1 || scratch.length > 1 << 14 {
            return false;
        }
        names.next = read(link);
        let mut dentry = container!(link, dentry_alias);
        if names.patience != 0 {
            names.patience -= 1;
            dentry = container!(link, dentry_sibling);
        }
        if u64::from(field!(dentry, dentry_users as u32)) < names.users {
            return true;
        }
        if fresh(&names.patience) != 0 {
            let inode = field!(dentry, dentry_inode);
            if field!(dentry, dentry_hashed) == 0
                || inode != 0 && !is_locked_by(inode, scratch.task)
            {
                return true;
            }
            names.wanted -= 1;
            if names.wanted == 0 || inode == 0 {
                names.patience = 1;
            }
        }
        scratch.operands[0] = Operand::at(Path { mount: names.mount, dentry });
        push_paths(scratch);
        true
    }
}

/// FUSE stamps nothing, but it sends its daemon the names, under the same locks.
#[unsafe(no_mangle)]
#[unsafe(link_section = "raw_tp")]
fn fuse_request(context: *mut c_void) -> i32 {
    requested(field!(argument(context, 0), fuse_message));
    0
}

#[inline(always)]
fn requested(message: u64) {
    let is_rename = match field!(message, fuse_opcode as u32) {
        // FUSE_SYMLINK, and FUSE_MKNOD to FUSE_RMDIR
        6 | 8..=11 => false,
        12 | 45 => true,
        _ => return,
    };
    let Some(watched) = watched().filter(|it| it.op <= op::LAST_NAMING) else { return };
    watched.report(|scratch| {
        // The first part or two are names, after at most one other.
        let first = dentry_of_part(message, 0);
        let first = if first == 0 { dentry_of_part(message, 1) } else { first };
        let second = if is_rename { dentry_of_part(message, 2) } else { first };
        if first == 0 || second == 0 {
            return;
        }
        scratch.operands[0] = Operand::at(Path { mount: 0, dentry: first });
        scratch.operands[1] = Operand::at(Path { mount: 0, dentry: second });
        scratch.operands[1].present = is_rename.into();
        let mount =
            mounts::find(scratch, field!(fresh(&scratch.operands[0].path.dentry), dentry_super));
        (scratch.operands[0].path.mount, scratch.operands[1].path.mount) = (mount, mount);
        // Without a mount it only lies below the filesystem that the process uses.
        if mount != 0 {
            scratch.header().state = state::ROLES;
            push_paths(scratch);
        }
    });
}

/// The dentry whose name a part of the message is, or 0. Only a short name lies in its dentry.
#[inline(always)]
fn dentry_of_part(message: u64, index: u64) -> u64 {
    let text = read::<u64>(member!(message, fuse_parts) + index * 16 + 8);
    let dentry = container!(text, dentry_short_name);
    let is_it = read::<u64>(member!(dentry, dentry_name) + 8) == text
        && field!(field!(dentry, dentry_super), super_magic as u32) == FUSE;
    if is_it { dentry } else { 0 }
}
