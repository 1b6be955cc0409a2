//! Reading the kernel's memory, and the helpers' unsafe edges.

use core::arch::asm;
use core::ffi::c_void;
use core::intrinsics::{AtomicOrdering::Relaxed, atomic_xadd, atomic_xchg};
use core::mem::MaybeUninit;

use aya_ebpf::helpers::generated as helper;
use bytemuck::Pod;
use turntrace_ebpf::config::{ABSENT, Config, placeholder};
use turntrace_ebpf::record::OVERLAY;

#[unsafe(no_mangle)]
// SAFETY: `Config` is plain data. The loader puts the real one here.
pub static CONFIG: Config = unsafe { core::mem::zeroed() };

/// Reads a setting in a way that the compiler cannot replace by the zero above.
macro_rules! config {
    ($($path:tt)+) => {
        $crate::kernel::fresh(&$crate::kernel::CONFIG.$($path)+)
    };
}

/// The address of a member of the structure at `$base`.
macro_rules! member {
    ($base:expr, $field:ident) => {
        $crate::kernel::add_offset::<{ $crate::kernel::offset!($field) }>($base)
    };
}

/// The value of a member: a pointer, unless a type is given.
macro_rules! field {
    ($base:expr, $field:ident) => {
        field!($base, $field as u64)
    };
    ($base:expr, $field:ident as $type:ty) => {
        $crate::kernel::read::<$type>(member!($base, $field))
    };
}

/// The address of the structure whose member is at `$address`.
macro_rules! container {
    ($address:expr, $field:ident) => {
        $crate::kernel::subtract_offset::<{ $crate::kernel::offset!($field) }>($address)
    };
}

/// What stands for a member's offset until the loader fills that in.
macro_rules! offset {
    ($field:ident) => {
        turntrace_ebpf::config::placeholder::LAYOUT
            + core::mem::offset_of!(turntrace_ebpf::config::Layout, $field) as u32
    };
}
pub(crate) use offset;

/// In assembly, since the compiler would merge the placeholder with other numbers.
#[inline(always)]
pub fn add_offset<const OFFSET: u32>(mut address: u64) -> u64 {
    // SAFETY: it changes only that register.
    unsafe { asm!("{} += {}", inout(reg) address, const OFFSET, options(pure, nomem, nostack)) };
    address
}

#[inline(always)]
pub fn subtract_offset<const OFFSET: u32>(mut address: u64) -> u64 {
    // SAFETY: as in `add_offset`.
    unsafe { asm!("{} -= {}", inout(reg) address, const OFFSET, options(pure, nomem, nostack)) };
    address
}

/// Eight bytes of a map, wherever they lie. BPF allows that, and a plain load would go byte by byte.
#[inline(always)]
pub fn word_at(bytes: &[u8], at: usize) -> u64 {
    // SAFETY: the slice has that many bytes.
    unsafe { bytes[at..][..8].as_ptr().cast::<u64>().read_volatile() }
}

/// Loads a value anew. The compiler then keeps the bounds checks on it that the verifier needs.
#[inline(always)]
pub fn fresh<T: Copy>(value: &T) -> T {
    // SAFETY: it is a reference.
    unsafe { core::ptr::read_volatile(value) }
}

/// Gives zeroes for an address that cannot be read.
#[inline(always)]
pub fn read<T: Pod>(address: u64) -> T {
    if !cfg!(feature = "direct") || size_of::<T>() > 16 {
        return read_by_helper(address);
    }
    // SAFETY: the loader turns this into a call of `bpf_rdonly_cast`, for a structure of two words.
    // The kernel guards each load from the result, so that a fault gives zero.
    unsafe {
        let cast: extern "C" fn(u64, u32) -> *const T =
            core::mem::transmute(placeholder::CAST as usize);
        cast(address, placeholder::TWO_WORDS).read_volatile()
    }
}

#[inline(always)]
fn read_by_helper<T: Pod>(address: u64) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: the helper fills all of `value`, with zeroes if it fails, and any bytes are a `T`.
    unsafe {
        helper::bpf_probe_read_kernel(
            value.as_mut_ptr().cast(),
            size_of::<T>() as u32,
            address as _,
        );
        value.assume_init()
    }
}

/// A user's address without its top byte, which a program may use for a tag. Syscalls and the helper
/// for strings allow for that, and the other helpers do not.
#[inline(always)]
pub fn untagged(address: u64) -> u64 {
    address & u64::MAX >> 8
}

#[inline(always)]
pub fn read_user<T: Pod>(address: u64) -> Option<T> {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: as in `read_by_helper`.
    unsafe {
        let failed = helper::bpf_probe_read_user(
            value.as_mut_ptr().cast(),
            size_of::<T>() as u32,
            untagged(address) as _,
        );
        (failed == 0).then(|| value.assume_init())
    }
}

/// An item of an array of pointers that are `width` bytes wide, or 0 if it cannot be read.
#[inline(always)]
pub fn user_word(array: u64, index: u64, width: u64) -> u64 {
    let half = |offset: u64| {
        let mut bytes = [0; 4];
        copy_user(&mut bytes, array + index * width + offset);
        u64::from(u32::from_le_bytes(bytes))
    };
    (half(0) | half(4) << 32) & u64::MAX >> ((64 - 8 * width) & 63)
}

/// Reads a member of a structure whose type the verifier knows, without a helper. It checks the
/// offset, which must be a setting.
#[inline(always)]
pub fn read_typed<T: Copy>(base: u64, offset: u32) -> T {
    // SAFETY: the verifier refuses the program unless this is such a member.
    unsafe { core::ptr::read_volatile((base + u64::from(offset)) as *const T) }
}

#[inline(always)]
pub fn copy(to: &mut [u8], address: u64) -> bool {
    // SAFETY: it writes `to` and no more.
    unsafe {
        helper::bpf_probe_read_kernel(to.as_mut_ptr().cast(), to.len() as u32, address as _) == 0
    }
}

/// Copies the name of a dentry, and perhaps some of what follows it.
#[inline(always)]
pub fn copy_name(to: &mut [u8], length: usize, name: u64) -> bool {
    /// A dentry holds a name of less than this many bytes in itself.
    const INLINE: usize = 32;
    if !cfg!(feature = "direct") || length >= INLINE {
        return copy(&mut to[..length], name);
    }
    let words = [read::<[u64; 2]>(name), read(name + 16)];
    // SAFETY: the slice has that many bytes. BPF allows a store that is not aligned, and a plain one
    // would be split into single bytes.
    unsafe { to[..INLINE].as_mut_ptr().cast::<[[u64; 2]; 2]>().write_volatile(words) };
    // No name is empty, so zeroes are a fault.
    words[0][0] != 0
}

#[inline(always)]
pub fn copy_user(to: &mut [u8], address: u64) -> bool {
    let (start, size) = (to.as_mut_ptr().cast(), to.len() as u32);
    // SAFETY: as in `copy`.
    unsafe { helper::bpf_probe_read_user(start, size, untagged(address) as _) == 0 }
}

/// Copies a string and its NUL. Gives how many bytes that took, or a negative error. Older kernels
/// give 0 for an empty string.
#[inline(always)]
pub fn copy_string(to: &mut [u8], address: u64, in_kernel: bool) -> i64 {
    let (start, size) = (to.as_mut_ptr().cast(), to.len() as u32);
    // SAFETY: as in `copy`.
    unsafe {
        if in_kernel {
            helper::bpf_probe_read_kernel_str(start, size, address as _)
        } else {
            helper::bpf_probe_read_user_str(start, size, address as _)
        }
    }
}

/// The running task, with its type, for [`read_typed`].
#[inline(always)]
pub fn current_typed() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { helper::bpf_get_current_task_btf() as u64 }
}

#[inline(always)]
pub fn current() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { helper::bpf_get_current_task() }
}

/// The running task's registers, as they were when it entered the kernel.
#[inline(always)]
pub fn current_registers() -> u64 {
    // SAFETY: the task is the running one.
    unsafe { helper::bpf_task_pt_regs(helper::bpf_get_current_task_btf()) as u64 }
}

#[inline(always)]
pub fn now() -> u64 {
    // SAFETY: it has no preconditions.
    unsafe { helper::bpf_ktime_get_boot_ns() }
}

#[inline(always)]
pub fn cpu() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { helper::bpf_get_smp_processor_id() }
}

/// An argument of the program's hook, as a number. `index` must be known to the verifier.
#[inline(always)]
pub fn argument(context: *mut c_void, index: u32) -> u64 {
    // The verifier allows no arithmetic on a typed pointer, and a copy has no type.
    read(context as u64 + u64::from(index) * 8)
}

#[inline(always)]
pub fn add(counter: &mut u64, amount: u64) {
    // SAFETY: it is a reference, so it is aligned.
    unsafe { atomic_xadd::<_, _, { Relaxed }>(counter, amount) };
}

#[inline(always)]
pub fn swap(word: &mut u64, value: u64) -> u64 {
    // SAFETY: as in `add`.
    unsafe { atomic_xchg::<_, { Relaxed }>(word, value) }
}

/// The body of a loop over some state.
pub trait Step {
    type State;

    /// Gives whether to go on.
    fn step(state: &mut Self::State) -> bool;
}

/// Runs a step until it gives false, at most `limit` times. The verifier reads it only once.
#[inline(always)]
pub fn repeat<S: Step>(limit: u32, mut state: &mut S::State) {
    extern "C" fn body<S: Step>(_index: u64, state: &mut &mut S::State) -> u64 {
        if S::step(state) { 0 } else { 1 }
    }
    // SAFETY: the helper hands the pointer back to `body`, while `state` is alive.
    unsafe { helper::bpf_loop(limit, body::<S> as *mut c_void, (&raw mut state).cast(), 0) };
}

/// The flags, the file and the end of the running task's mapping at `address`, unless its lock is taken.
#[inline(always)]
pub fn mapping_at(address: u64) -> Option<[u64; 3]> {
    extern "C" fn body(_task: u64, mapping: u64, found: &mut [u64; 3]) -> u64 {
        *found = [field!(mapping, vma_flags), field!(mapping, vma_file), field!(mapping, vma_end)];
        0
    }
    let mut found = [0; 3];
    // SAFETY: the helper hands the pointer back to `body`, while `found` is alive.
    let failed = unsafe {
        helper::bpf_find_vma(
            current_typed() as _,
            address,
            body as *mut c_void,
            (&raw mut found).cast(),
            0,
        )
    };
    (failed == 0).then_some(found)
}

/// A `struct path`, with the mount as its `struct mount`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Path {
    pub mount: u64,
    pub dentry: u64,
}

impl Path {
    pub const NOWHERE: Path = Path { mount: 0, dentry: 0 };

    #[inline(always)]
    pub fn at(address: u64) -> Path {
        let [mount, dentry] = read::<[u64; 2]>(address);
        Path { mount: container!(mount, mount_public), dentry }
    }

    #[inline(always)]
    pub fn of_file(file: u64) -> Path {
        Path::at(member!(file, file_path))
    }

    /// A mapping of a file on overlayfs holds a stand-in, which names the file in a layer and keeps the
    /// overlay's path behind it. Behind any other file lies something else.
    #[inline(always)]
    pub fn of_mapped_file(file: u64) -> Path {
        if config!(layout.backing_path) != ABSENT {
            let behind = Path::at(member!(file, backing_path));
            let superblock = field!(behind.dentry, dentry_super);
            if field!(superblock, super_magic as u32) == OVERLAY
                && field!(behind.mount, mount_super) == superblock
            {
                return behind;
            }
        }
        Path::of_file(file)
    }

    #[inline(always)]
    pub fn root(task: u64) -> Path {
        Path::at(member!(field!(task, task_fs), fs_root))
    }

    #[inline(always)]
    pub fn cwd(task: u64) -> Path {
        Path::at(member!(field!(task, task_fs), fs_pwd))
    }
}

/// The open file behind a descriptor, or 0.
#[inline(always)]
pub fn file_of(task: u64, fd: u32) -> u64 {
    let table = field!(field!(task, task_files), files_table);
    if fd >= field!(table, table_size as u32) {
        return 0;
    }
    read(field!(table, table_files) + u64::from(fd) * 8)
}

pub const S_IFDIR: u16 = 0o040_000;
pub const S_IFREG: u16 = 0o100_000;
pub const S_IFSOCK: u16 = 0o140_000;
const S_IFMT: u16 = 0o170_000;

/// The type of an open file, such as [`S_IFREG`].
#[inline(always)]
pub fn type_of(file: u64) -> u16 {
    field!(field!(file, file_inode), inode_mode as u16) & S_IFMT
}

#[inline(always)]
pub fn is_regular(inode: u64) -> bool {
    field!(inode, inode_mode as u16) & S_IFMT == S_IFREG
}

/// Spreads a word's bits, so that its top ones can index a table.
#[inline(always)]
pub fn mix(word: u64) -> u64 {
    (word ^ (word >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
