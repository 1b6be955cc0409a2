//! The records in the ring: a [`Header`], then what its kind says. Every part starts at a multiple of 8.

use bytemuck::{Pod, Zeroable};

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Header {
    pub kind: u8,
    pub op: u8,
    pub slot: u16,
    pub execs: u16,
    pub serial: u16,
    pub process: u64,
    /// By `CLOCK_BOOTTIME`.
    pub time: u64,
    /// The task or the io_uring request. Records of one operation share it.
    pub token: u64,
    /// Equal for processes that have the same root folder on the same mount.
    pub view: u64,
    pub result: i32,
    /// The operation's own flags, such as `O_TRUNC`.
    pub flags: u32,
    /// Of [`state`].
    pub state: u32,
    pub unused: u32,
}

pub mod kind {
    /// A [`Started`](super::Started) follows.
    pub const START: u8 = 1;
    /// A piece of the new program's arguments and environment. `flags` is its offset in them.
    pub const STRINGS: u8 = 2;
    /// An [`Image`](super::Image) follows, then the working folder, the program as it was asked
    /// for, and the binary that was mapped.
    pub const EXEC: u8 = 3;
    /// `result` is the wait status.
    pub const EXIT: u8 = 4;
    /// An operation has ended. Its operands follow.
    pub const DONE: u8 = 5;
    /// A witness saw an operation at work. The files that it saw follow.
    pub const SIGHTING: u8 = 6;
    /// An io_uring request, with its operands.
    pub const SUBMITTED: u8 = 7;
    /// That request's result, with the file if it opened one.
    pub const COMPLETED: u8 = 8;
    /// A [`Socket`](super::Socket) follows, and then some of the bytes that were sent or received.
    /// `token` is the socket's inode number.
    pub const SOCKET: u8 = 9;
    /// The socket has stopped connecting, with `result`, or listening. The process may be long gone.
    pub const SETTLED: u8 = 10;
    /// A [`Signalled`](super::Signalled) follows. `flags` is the signal.
    pub const SIGNAL: u8 = 11;
    /// In `ARRIVALS`: one mount of a container that is about to arrive. `token` is the mount. Its parent
    /// follows, and then its root.
    pub const MOUNT: u8 = 12;
    /// In `ARRIVALS`: an [`Arrived`](super::Arrived) follows, and then the working folder.
    pub const ARRIVED: u8 = 13;
}

pub mod op {
    // Those up to `LAST_NAMING` change a folder, and those up to `LAST_WITNESSED` have a witness.
    pub const UNLINK: u8 = 1;
    pub const MKDIR: u8 = 2;
    pub const MKNOD: u8 = 3;
    pub const BIND: u8 = 4;
    pub const RENAME: u8 = 5;
    pub const LINK: u8 = 6;
    /// The second operand is the link's text.
    pub const SYMLINK: u8 = 7;
    pub const LAST_NAMING: u8 = SYMLINK;
    pub const TRUNCATE: u8 = 8;
    pub const CHMOD: u8 = 9;
    pub const CHOWN: u8 = 10;
    pub const UTIME: u8 = 11;
    pub const XATTR: u8 = 12;
    pub const LAST_WITNESSED: u8 = XATTR;
    pub const OPEN: u8 = 13;
    pub const WRITE: u8 = 14;
    pub const MAP: u8 = 15;
    pub const CHDIR: u8 = 16;
    pub const EXEC: u8 = 17;
    /// Attributes set by `ioctl`.
    pub const ATTRIBUTES: u8 = 18;
    /// A file that may be one of the program's arguments was looked for, and is not there.
    pub const LOOKUP: u8 = 19;
    /// A write to standard output or error met a pipe that has no reader.
    pub const OUTPUT_CLOSED: u8 = 20;
    // The probe turns the rest into one of the above.
    pub const OPEN_HOW: u8 = 21;
    pub const ALLOCATE: u8 = 22;
    pub const IOCTL: u8 = 23;
    pub const OLD_MAP: u8 = 24;
    pub const PROTECT: u8 = 25;
    pub const AIO: u8 = 26;
    /// May change files in ways that this kernel does not show. It counts as a loss.
    pub const OPAQUE: u8 = 27;
    pub const ADVISE: u8 = 28;
    /// Advice on a list of ranges, or from another thread.
    pub const ADVISE_ELSEWHERE: u8 = 29;
    pub const SOCKET_CALL: u8 = 30;
    // These are about sockets.
    pub const CONNECT: u8 = 31;
    pub const LISTEN: u8 = 32;
    pub const SEND: u8 = 33;
    pub const RECEIVE: u8 = 34;
    /// A signal that was refused. `flags` is the signal, and `token` the PID as the sender gave it.
    pub const KILL: u8 = 35;
}

pub mod state {
    /// seccomp or ptrace could have faked the result.
    pub const FILTERED: u32 = 1;
    /// Another thread could have changed the strings, or the folder that they start from.
    pub const SHARED: u32 = 2;
    /// Not all sightings of this operation reached the ring.
    pub const DROPPED: u32 = 4;
    /// The open created the file.
    pub const CREATED: u32 = 8;
    /// The process was already running. No strings come with its exec record.
    pub const FOUND: u32 = 16;
    /// The sighting says which file has which role. Otherwise it is just a file that was touched.
    pub const ROLES: u32 = 32;
    /// The operand is an open file, and no string.
    pub const OPEN_FILE: u32 = 64;
    /// The kernel ran an interpreter in the program's place.
    pub const SCRIPT: u32 = 128;
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Started {
    pub parent: u64,
    pub pid: u32,
    pub inner_pid: u32,
    pub pid_namespace: u32,
    /// One of [`origin`].
    pub origin: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Arrived {
    /// The key in `CONTAINERS`, and the inode number of the same mount namespace.
    pub container: u64,
    pub namespace: u32,
    /// The container's first process, and its parent, which is the runtime's.
    pub pid: u32,
    pub runtime: u32,
    /// Whether every mount was reported.
    pub has_mounts: u32,
    /// The names of its cgroup and of those above, nearest first.
    pub cgroups: [[u8; 128]; 3],
}

pub mod origin {
    pub const FORKED: u32 = 0;
    pub const LAUNCHED: u32 = 1;
    pub const FOUND: u32 = 2;
    pub const ENTERED: u32 = 3;
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Image {
    /// How many bytes the arguments take, and they and the environment together.
    pub arguments: u32,
    pub strings: u32,
    pub uid: u32,
    pub pid: u32,
    pub host: [u8; 72],
}

/// A socket as the kernel has it. Addresses and the peer's port are in the network's byte order.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Socket {
    pub peer: u32,
    pub own: u32,
    pub peer6: [u64; 2],
    pub own6: [u64; 2],
    pub peer_port: u16,
    pub own_port: u16,
    pub family: u16,
    /// Such as `SOCK_STREAM`.
    pub kind: u16,
    pub protocol: u16,
    /// Of [`tcp`].
    pub state: u16,
    /// The error that the program has not yet collected.
    pub error: i32,
    /// The address that the program gave.
    pub asked: SocketName,
    /// For a Unix socket, the address that its peer or the listener was bound to.
    pub bound: SocketName,
}

/// A `struct sockaddr`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct SocketName {
    pub length: u64,
    pub words: [u64; 14],
}

pub mod tcp {
    pub const SYN_SENT: u16 = 2;
    pub const CLOSE: u16 = 7;
    pub const LISTEN: u16 = 10;
}

/// Whether a socket of this kind has a connection, as opposed to `SOCK_DGRAM` and `SOCK_RAW`.
pub const fn is_stream(kind: u16) -> bool {
    !matches!(kind, 2 | 3)
}

/// How much of what a connection sends first is reported, and of a DNS answer.
pub const FIRST_BYTES: u32 = 4096;

/// The process that a signal reached.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Signalled {
    pub process: u64,
    pub pid: u64,
    /// As `ps` shows it.
    pub name: [u64; 2],
}

/// Of long arguments, this much of the start and of the end is sent.
pub const ARGUMENTS_HEAD: u64 = 8 << 10;
pub const ARGUMENTS_TAIL: u64 = 40 << 10;

/// Failed lookups are matched with this many arguments that are no options, among the first so many.
pub const WATCHED_ARGUMENTS: usize = 6;
pub const SCANNED_ARGUMENTS: usize = 32;

/// An operand or a sighted file. Three runs of bytes follow: the program's string (`text`); the
/// path in the filesystem (`path`); the path of the mount (`point`). A path's components come last
/// first, each followed by a slash. With a string, the place is where that string starts from.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Place {
    /// The filesystem's UUID, folded.
    pub uuid: u64,
    pub inode: u64,
    pub device: u32,
    pub magic: u32,
    pub generation: u32,
    pub volume: u32,
    pub links: u32,
    /// 0 when there is no such file yet.
    pub mode: u16,
    /// Of [`place`].
    pub flags: u8,
    /// How many filesystems this one is stacked on.
    pub depth: u8,
    pub text: u16,
    pub path: u16,
    /// How much of `path` lies below the mount.
    pub inside: u16,
    pub point: u16,
}

pub mod place {
    /// There is a place. Otherwise there is at most a string.
    pub const FOUND: u8 = 1;
    /// `inside` and `point` say where the process sees it.
    pub const MOUNTED: u8 = 2;
    pub const UNLINKED: u8 = 4;
    pub const TOO_LONG: u8 = 8;
    /// The string or the path could not be read.
    pub const UNREADABLE: u8 = 16;
    /// It is on a filesystem that only the kernel can mount, as a `memfd` is.
    pub const INTERNAL: u8 = 32;
    /// The string began with `/proc/self/fd/N` or the like. The place is that file, and the string
    /// goes on after its first run of digits.
    pub const DESCRIPTOR: u8 = 64;
}

/// The filesystems that stamp each inode which an operation changes, and no others, so that the
/// ctime witness can be believed: ext4, tmpfs, overlayfs, xfs and btrfs.
pub const fn stamps_exactly(magic: u32) -> bool {
    matches!(magic, 0xEF53 | TMPFS | OVERLAY | 0x5846_5342 | BTRFS)
}

pub const TMPFS: u32 = 0x0102_1994;
pub const FUSE: u32 = 0x6573_5546;
pub const OVERLAY: u32 = 0x794C_7630;
pub const BTRFS: u32 = 0x9123_683E;

/// Flags as the generic ABI numbers them.
pub mod flag {
    pub const O_ACCMODE: u32 = 3;
    pub const O_WRONLY: u32 = 1;
    pub const O_CREAT: u32 = 0o100;
    pub const O_TRUNC: u32 = 0o1000;
    pub const O_PATH: u32 = 0o1000_0000;
    pub const AT_SYMLINK_NOFOLLOW: u32 = 0x100;
    pub const AT_REMOVEDIR: u32 = 0x200;
    pub const AT_SYMLINK_FOLLOW: u32 = 0x400;
    pub const RENAME_NOREPLACE: u32 = 1;
    pub const RENAME_EXCHANGE: u32 = 2;
    pub const RENAME_WHITEOUT: u32 = 4;
}
