//! The `ioctl` requests that change files, each without the size of its argument.

use bytemuck::Zeroable;
use turntrace_ebpf::config::Ioctl;
use turntrace_ebpf::record::op;

const REQUESTS: &[(u8, &[u32])] = &[
    // FICLONE, FICLONERANGE, BTRFS_IOC_ENCODED_WRITE
    (op::WRITE, &[0x4000_9409, 0x4000_940D, 0x4000_9440]),
    // FS_IOC_RESVSP and FS_IOC_UNRESVSP in both widths, FS_IOC_ZERO_RANGE
    (op::WRITE, &[0x4000_5828, 0x4000_5829, 0x4000_582A, 0x4000_582B, 0x4000_5839]),
    // EXT4_IOC_SWAP_BOOT, F2FS_IOC_COMMIT_ATOMIC_WRITE, F2FS_IOC_SEC_TRIM_FILE
    (op::WRITE, &[0x6611, 0xF502, 0x4000_F514]),
    // FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR, FS_IOC_SETVERSION, EXT4_IOC_SETVERSION
    (op::ATTRIBUTES, &[0x4000_6602, 0x4000_5820, 0x4000_7602, 0x4000_6604]),
    // FS_IOC_ENABLE_VERITY, FS_IOC_SET_ENCRYPTION_POLICY
    (op::ATTRIBUTES, &[0x4000_6685, 0x8000_6613]),
    // FAT_IOCTL_SET_ATTRIBUTES, BTRFS_IOC_SUBVOL_SETFLAGS
    (op::ATTRIBUTES, &[0x4000_7211, 0x4000_941A]),
    // btrfs, and then bcachefs, makes or removes a subvolume.
    (op::OPAQUE, &[0x4000_9401, 0x4000_940E, 0x4000_940F, 0x4000_9417, 0x4000_9418, 0x4000_943F]),
    (op::OPAQUE, &[0x4000_BC10, 0x4000_BC11]),
    // xfs (three ways), ext4 or f2fs moves contents between two files.
    (op::OPAQUE, &[0x4000_5881, 0x4000_5883, 0xC000_586D, 0xC000_660F, 0xC000_F509]),
    // XFS_IOC_ATTRMULTI_BY_HANDLE
    (op::OPAQUE, &[0x4000_587B]),
];

pub fn table() -> [Ioctl; 256] {
    let mut table = [Ioctl::zeroed(); 256];
    for &(op, requests) in REQUESTS {
        for &request in requests {
            table[Ioctl::index(request)] = Ioctl { request, op: op.into() };
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_request_is_found_whatever_its_size() {
        let table = table();
        for &request in REQUESTS.iter().flat_map(|row| row.1) {
            let sized = request | 48 << 16;
            assert_eq!(table[Ioctl::index(sized)].request, Ioctl::key(sized), "{request:#x}");
        }
    }
}
