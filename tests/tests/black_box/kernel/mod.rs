mod aliases;
mod architectures;
mod attach;
mod attribution;
mod clock;
mod descriptors;
mod execs;
mod fuse;
mod lockdown;
mod names;
mod network;
mod overlay;
mod processes;
mod programs;
mod races;
mod random;
mod reads;
mod signals;
mod syscalls;
mod witnesses;

/// Makes a test of `$check` for each filesystem.
macro_rules! on_every_filesystem {
    ($name:ident, $check:ident) => {
        $crate::kernel::on_every_filesystem!($name, $check:
            on_ext4 Ext4, on_tmpfs Tmpfs, on_overlayfs Overlay, on_xfs_natively Xfs, on_btrfs_natively Btrfs);
    };
    ($name:ident, $check:ident: $($test:ident $filesystem:ident),*) => {
        mod $name {
            $(#[test]
            fn $test() {
                super::$check(turntrace_tests::Filesystem::$filesystem);
            })*
        }
    };
}
use on_every_filesystem;

on_every_filesystem!(every_file_operation_is_reported_exactly, check_file_cases);

fn check_file_cases(filesystem: turntrace_tests::Filesystem) {
    let cases = [
        syscalls::cases(filesystem),
        names::cases(),
        aliases::cases(),
        descriptors::cases(),
        races::cases(),
        programs::cases(),
    ];
    turntrace_tests::check_cases(filesystem, cases.into_iter().flatten());
}
