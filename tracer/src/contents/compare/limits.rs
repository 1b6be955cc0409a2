//! The caps on comparing, which docs/contents.md states.

/// How many files and folders are known at once.
pub const FILES: usize = 150_000;
pub const FOLDERS: usize = 30_000;
/// How many links are stored.
pub const LINKS: usize = 10_000;
/// How many may be waiting to be read.
pub const PENDING: usize = 100_000;
/// With copies, how many may be waiting when a new file is still followed, and how many the project may gain.
pub const PENDING_NEW: usize = 40_000;
pub const GAINED: usize = 50_000;
/// How many of the tree's events may be waiting for their steps, and how many to be looked at.
pub const EVENTS: usize = 500_000;
pub const BACKLOG: usize = 60_000;
/// In nanoseconds: how long events are taken at a stretch, and how long any one piece of work is waited for.
pub const TAKING: u64 = 5_000_000;
pub const STUCK: u64 = 10_000_000_000;
/// Without copies, how many new files are followed: in one call, and in all.
pub const NEW_IN_A_CALL: usize = 5_000;
pub const NEW: usize = 20_000;
/// How many steps a recording gets.
pub const STEPS: usize = 300_000;
/// Without copies, how much the baseline reads.
pub const BASELINE_BYTES: u64 = 1 << 30;
/// The largest file that is read although git ignores it.
pub const IGNORED_BYTES: u64 = 1 << 20;

/// The filesystems that are quick, and on which this kernel sees every change.
pub const LOCAL: &str = "bcachefs btrfs ecryptfs exfat ext2 ext3 ext4 f2fs jfs ntfs3 overlay ramfs \
    rootfs tmpfs vfat xfs zfs";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cap {
    Files,
    Folders,
    New,
    Steps,
    Baseline,
    Size,
    Copies,
    Pace,
    Remote,
    Home,
}

impl Cap {
    pub fn warning(self) -> String {
        let cause = match self {
            Cap::Files => &format!("the project has over {FILES} files"),
            Cap::Folders => "the project has more folders than can be watched",
            Cap::New => "very many files are new",
            Cap::Steps => &format!("files were changed over {STEPS} times"),
            Cap::Baseline => "the project has over 1 GiB that git has no copy of",
            Cap::Size => return "files over 16 MiB get no copy".into(),
            Cap::Copies => {
                return "--max-contents is reached, or the disk is full; some files get no copy"
                    .into();
            }
            Cap::Pace => "files changed faster than they could be followed",
            Cap::Remote => "the project has files on a network or FUSE filesystem",
            Cap::Home => {
                return "files are not compared, since the project is the home folder or `/`"
                    .into();
            }
        };
        format!("{cause}; some are not compared")
    }
}
