//! The numbers in `/proc/PID/stat`.

use bstr::ByteSlice;

/// One of them, counted as their manual does.
pub fn stat(pid: u32, field: usize) -> Option<u64> {
    // The second is the program's name, which may hold anything.
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once_str(") ")?.1.to_str().ok()?.split(' ').nth(field - 3)?.parse().ok()
}

/// In clock ticks since boot.
pub fn started(pid: u32) -> Option<u64> {
    stat(pid, 22)
}
