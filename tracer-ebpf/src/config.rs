//! The probe's read-only settings. The verifier sees them as constants.

use bytemuck::{Pod, Zeroable};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Config {
    pub layout: Layout,
    pub arch: Arch,
    /// Whether read-only opens are recorded.
    pub reads: u32,
    /// Whether any cgroup is a target.
    pub cgroups: u32,
    /// Whether the cgroups stand for each container below them instead.
    pub under: u32,
    /// The inode number of the PID namespace in which PIDs are given.
    pub pid_namespace: u32,
    /// Past this fill level the ring takes only forks, execs and exits.
    pub ring_limit: u32,
    /// Past this one it takes no sockets and signals, so that a flood of those leaves room for files.
    pub socket_limit: u32,
    /// The collector is woken each time that the fill level passes a multiple of `1 << wake_shift`.
    pub wake_shift: u32,
    /// The [`witness`] programs that do nothing, for testing the self-test.
    pub muted: u32,
    /// Which argument is the dentry, for each of the fentry programs on `security_inode_*`.
    pub dentry_argument: [u32; 5],
    /// Which argument is the request, for the tracepoints at its submission and its completion.
    pub request_argument: [u32; 2],
    /// By io_uring opcode.
    pub requests: [RequestShape; OPCODES],
    /// By [`Ioctl::index`].
    pub ioctls: [Ioctl; 256],
}

pub mod witness {
    pub const FENTRY: u32 = 1;
    pub const CTIME: u32 = 2;
}

/// Operands of instructions, which the loader replaces by offsets and IDs from the kernel's BTF.
pub mod placeholder {
    /// Plus the place of a field in [`Layout`](super::Layout): the value of that field.
    pub const LAYOUT: u32 = 0x5455_0000;
    /// In the direct probe, the function `bpf_rdonly_cast`.
    pub const CAST: u32 = 0x5454_0001;
    /// The structure `timespec64`, which stands for any 16 bytes.
    pub const TWO_WORDS: u32 = 0x5454_0002;
}

pub const SYSCALLS: usize = 576;
pub const OPCODES: usize = 128;

/// What differs between processors. Index 0 is the native ABI, and 1 the 32-bit one.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Arch {
    /// Offsets in `pt_regs`.
    pub number: u32,
    pub arguments: [[u32; 6]; 2],
    /// The bits of the number that index `calls`.
    pub number_mask: u32,
    /// A 32-bit word of `task_struct`, and the bit in it that is set during a 32-bit syscall.
    pub compat_word: u32,
    pub compat_bit: u32,
    pub calls: [[Shape; SYSCALLS]; 2],
    /// By the first argument of `socketcall`.
    pub socket_calls: [Shape; 32],
}

/// Stands for an argument or a member that there is not.
pub const NONE: u8 = u8::MAX;
pub const ABSENT: u32 = u32::MAX;

/// What a syscall does, and which of its arguments say to what.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Shape {
    /// One of [`crate::record::op`], or 0 for a syscall of no interest.
    pub op: u8,
    /// For each operand its descriptor, without which it starts at the working folder, and its string.
    pub fd: [u8; 2],
    pub text: [u8; 2],
    pub flags: u8,
    /// Flags that the syscall implies.
    pub implied: u16,
    /// Of [`form`].
    pub form: u8,
    pub unused: [u8; 7],
}

/// What follows the descriptor among the arguments of an operation on a socket.
pub mod form {
    pub const NOTHING: u8 = 0;
    /// An address and its length.
    pub const ADDRESS: u8 = 1;
    pub const BUFFER: u8 = 2;
    /// A buffer, its length, flags, an address and its length.
    pub const ADDRESSED: u8 = 3;
    /// An array of `iovec` and its length.
    pub const VECTOR: u8 = 4;
    /// A `msghdr` and flags.
    pub const MESSAGE: u8 = 5;
    /// An array of `mmsghdr`.
    pub const MESSAGES: u8 = 6;
}

impl Shape {
    pub const fn of(op: u8) -> Shape {
        let (fd, text) = ([NONE; 2], [NONE; 2]);
        Shape { op, fd, text, flags: NONE, implied: 0, form: form::NOTHING, unused: [0; 7] }
    }

    pub const fn form(self, form: u8) -> Shape {
        Shape { form, ..self }
    }

    pub const fn operand(mut self, index: usize, fd: u8, text: u8) -> Shape {
        (self.fd[index], self.text[index]) = (fd, text);
        self
    }

    pub const fn flags(self, flags: u8) -> Shape {
        Shape { flags, ..self }
    }

    pub const fn implies(self, flags: u32) -> Shape {
        Shape { implied: flags as u16, ..self }
    }
}

/// The same for an io_uring request, as offsets in it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct RequestShape {
    pub op: u8,
    pub fd: [u8; 2],
    pub name: [u8; 2],
    pub flags: u8,
    /// Where an open says that it wants a slot of the ring's own table instead of a descriptor.
    pub file_slot: u8,
    /// For a socket: the [`form`], and the pointer and the length that it begins with.
    pub form: u8,
    pub data: u8,
    pub length: u8,
    pub unused: [u8; 6],
}

/// An `ioctl` that changes files.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Ioctl {
    /// Its [`key`](Ioctl::key).
    pub request: u32,
    /// One of [`crate::record::op`].
    pub op: u32,
}

impl Ioctl {
    /// A request without the size of its argument, which differs for 32-bit programs.
    pub const fn key(request: u32) -> u32 {
        request & 0xC000_FFFF
    }

    /// No two requests of the table have the same.
    pub const fn index(request: u32) -> usize {
        request.wrapping_add((request >> 8).wrapping_mul(4)) as u8 as usize
    }
}

macro_rules! layout {
    (required { $($field:ident: $path:literal,)* } optional { $($extra:ident: $other:literal,)* }) => {
        /// Offsets of members in the running kernel's structures, since Rust cannot emit CO-RE relocations.
        #[repr(C)]
        #[derive(Clone, Copy, Pod, Zeroable)]
        pub struct Layout {
            $(pub $field: u32,)*
            $(pub $extra: u32,)*
        }

        impl Layout {
            /// Each field with its `struct.member` path, and whether it may be [`ABSENT`].
            pub fn fields(&mut self) -> impl Iterator<Item = (&mut u32, &'static str, bool)> {
                [$((&mut self.$field, $path, false),)* $((&mut self.$extra, $other, true),)*].into_iter()
            }
        }
    };
}

layout! {
    required {
        task_flags: "task_struct.flags",
        task_tgid: "task_struct.tgid",
        task_start_time: "task_struct.start_time",
        task_leader: "task_struct.group_leader",
        task_parent: "task_struct.real_parent",
        task_pid: "task_struct.thread_pid",
        task_files: "task_struct.files",
        task_fs: "task_struct.fs",
        task_mm: "task_struct.mm",
        task_cred: "task_struct.cred",
        task_signal: "task_struct.signal",
        task_pending: "task_struct.pending.signal",
        task_ptrace: "task_struct.ptrace",
        task_exit_code: "task_struct.exit_code",
        task_nsproxy: "task_struct.nsproxy",
        task_thread: "task_struct.thread_node",
        task_name: "task_struct.comm",
        signal_threads: "signal_struct.thread_head",
        signal_live: "signal_struct.live",
        signal_flags: "signal_struct.flags",
        signal_exit_code: "signal_struct.group_exit_code",
        pid_level: "pid.level",
        pid_numbers: "pid.numbers",
        pid_namespace_number: "pid_namespace.ns.inum",
        nsproxy_uts: "nsproxy.uts_ns",
        nsproxy_mounts: "nsproxy.mnt_ns",
        mount_namespace_number: "mnt_namespace.ns.inum",
        uts_host: "uts_namespace.name.nodename",
        cred_uid: "cred.euid",
        cred_namespace: "cred.user_ns",
        uid_extents: "user_namespace.uid_map.extent",
        uid_extent_count: "user_namespace.uid_map.nr_extents",
        mm_users: "mm_struct.mm_users",
        mm_arg_start: "mm_struct.arg_start",
        mm_arg_end: "mm_struct.arg_end",
        mm_env_end: "mm_struct.env_end",
        mm_binary: "mm_struct.exe_file",
        vma_flags: "vm_area_struct.vm_flags",
        vma_end: "vm_area_struct.vm_end",
        vma_file: "vm_area_struct.vm_file",
        binprm_filename: "linux_binprm.filename",
        binprm_interpreter: "linux_binprm.interp",
        files_table: "files_struct.fdt",
        table_size: "fdtable.max_fds",
        table_files: "fdtable.fd",
        fs_root: "fs_struct.root",
        fs_pwd: "fs_struct.pwd",
        file_path: "file.f_path",
        file_mode: "file.f_mode",
        file_inode: "file.f_inode",
        file_private: "file.private_data",
        dentry_parent: "dentry.d_parent",
        dentry_name: "dentry.d_name",
        dentry_inode: "dentry.d_inode",
        dentry_hashed: "dentry.d_hash.pprev",
        dentry_users: "dentry.d_lockref.count",
        dentry_super: "dentry.d_sb",
        dentry_alias: "dentry.d_u.d_alias|dentry.d_alias",
        inode_mode: "inode.i_mode",
        inode_number: "inode.i_ino",
        inode_links: "inode.i_nlink",
        inode_generation: "inode.i_generation",
        inode_super: "inode.i_sb",
        inode_aliases: "inode.i_dentry",
        super_device: "super_block.s_dev",
        super_magic: "super_block.s_magic",
        super_flags: "super_block.s_flags",
        super_uuid: "super_block.s_uuid",
        super_depth: "super_block.s_stack_depth",
        mount_public: "mount.mnt",
        mount_root: "mount.mnt.mnt_root",
        mount_super: "mount.mnt.mnt_sb",
        mount_parent: "mount.mnt_parent",
        mount_point: "mount.mnt_mountpoint",
        mount_children: "mount.mnt_mounts",
        mount_sibling: "mount.mnt_child",
        socket_inode: "socket_alloc.vfs_inode.i_ino",
        socket_state: "socket.sk",
        socket_owner: "sock.sk_socket",
        socket_kind: "sock.sk_type",
        socket_protocol: "sock.sk_protocol",
        socket_error: "sock.sk_err",
        socket_backlog: "sock.sk_max_ack_backlog",
        socket_family: "sock_common.skc_family",
        socket_phase: "sock_common.skc_state",
        socket_peer: "sock_common.skc_daddr",
        socket_own: "sock_common.skc_rcv_saddr",
        socket_peer_port: "sock_common.skc_dport",
        socket_own_port: "sock_common.skc_num",
    }
    optional {
        task_seccomp: "task_struct.seccomp.mode",
        backing_path: "backing_file.user_path",
        task_cgroups: "task_struct.cgroups",
        cgroups_unified: "css_set.dfl_cgrp",
        cgroup_parent: "cgroup.self.parent",
        cgroup_node: "cgroup.kn",
        node_id: "kernfs_node.id",
        node_name: "kernfs_node.name",
        mount_namespace_serial: "mnt_namespace.seq|mnt_namespace.ns.ns_id",
        btrfs_inode: "btrfs_inode.vfs_inode",
        btrfs_root: "btrfs_inode.root",
        btrfs_device: "btrfs_root.anon_dev",
        dentry_children: "dentry.d_children",
        dentry_sibling: "dentry.d_sib",
        dentry_short_name: "dentry.d_shortname|dentry.d_iname",
        inode_locker: "inode.i_rwsem.owner",
        super_renamer: "super_block.s_vfs_rename_mutex.owner",
        fuse_message: "fuse_req.args",
        fuse_opcode: "fuse_args.opcode",
        fuse_parts: "fuse_args.in_args",
        socket_peer6: "sock_common.skc_v6_daddr",
        socket_own6: "sock_common.skc_v6_rcv_saddr",
        socket_path: "unix_sock.path",
        unix_peer: "unix_sock.peer",
        unix_address: "unix_sock.addr",
        address_length: "unix_address.len",
        address_name: "unix_address.name",
        task_worker: "task_struct.worker_private|task_struct.pf_io_worker",
        worker_work: "io_worker.cur_work",
        request_work: "io_kiocb.work",
        request_file: "io_kiocb.file",
        request_opcode: "io_kiocb.opcode",
        request_flags: "io_kiocb.flags",
        request_result: "io_kiocb.cqe.res",
        request_fd: "io_kiocb.cqe.fd",
        request_ring: "io_kiocb.ctx",
        request_message: "io_kiocb.async_data",
        message_name: "io_async_msghdr.msg.msg_name",
        message_name_length: "io_async_msghdr.msg.msg_namelen",
        send_name: "io_sr_msg.addr",
        send_name_length: "io_sr_msg.addr_len",
        ring_files: "io_ring_ctx.file_table.files",
        ring_nodes: "io_ring_ctx.file_table.data.nodes",
        node_file: "io_rsrc_node.file_ptr",
        filename_text: "filename.name",
    }
}
