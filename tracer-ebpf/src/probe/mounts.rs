//! Going through the tree of mounts that a task sees.

use crate::kernel::{Path, Step, read, repeat};
use crate::output::Scratch;

/// A mount of `superblock` in the task's view, or 0, for a file that a witness gave without one. With
/// bind mounts it may be one that does not show the file; the walk then notices.
#[inline(always)]
pub fn find(scratch: &mut Scratch, superblock: u64) -> u64 {
    let near = Path::cwd(scratch.task).mount;
    if field!(near, mount_super) == superblock {
        return near;
    }
    scratch.cursor = [scratch.root.mount, superblock, 0, 0];
    repeat::<Search>(1 << 14, scratch);
    scratch.cursor[3]
}

struct Search;

impl Step for Search {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        let [mount, superblock, returning, found] = &mut scratch.cursor;
        if *returning == 0 && field!(*mount, mount_super) == *superblock {
            *found = *mount;
            return false;
        }
        advance(mount, returning, scratch.root.mount)
    }
}

/// One step of a visit of all mounts from `top` on, depth first. While it is `returning` the mount
/// has been met before. Gives false at the end.
#[inline(always)]
pub fn advance(mount: &mut u64, returning: &mut u64, top: u64) -> bool {
    if *returning == 0 {
        let children = member!(*mount, mount_children);
        let first = read::<u64>(children);
        if first != children {
            *mount = container!(first, mount_sibling);
            return first != 0;
        }
    }
    if *mount == top {
        return false;
    }
    let (parent, next) = (field!(*mount, mount_parent), field!(*mount, mount_sibling));
    if next == member!(parent, mount_children) {
        (*mount, *returning) = (parent, 1);
    } else {
        (*mount, *returning) = (container!(next, mount_sibling), 0);
    }
    next != 0
}
