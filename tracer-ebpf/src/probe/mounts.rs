//! Finding a mount for a file that a witness gave without one.

use crate::kernel::{Path, Step, read, repeat};
use crate::output::Scratch;

/// A mount of `superblock` in the task's view, or 0. With bind mounts it may be one that does not
/// show the file; the walk then notices.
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

/// Visits the tree of mounts depth first.
struct Search;

impl Step for Search {
    type State = Scratch;

    #[inline(always)]
    fn step(scratch: &mut Scratch) -> bool {
        let [mount, superblock, returning, found] = &mut scratch.cursor;
        if *returning == 0 {
            if field!(*mount, mount_super) == *superblock {
                *found = *mount;
                return false;
            }
            let children = member!(*mount, mount_children);
            let first = read::<u64>(children);
            if first != children {
                *mount = container!(first, mount_sibling);
                return first != 0;
            }
        }
        if *mount == scratch.root.mount {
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
}
