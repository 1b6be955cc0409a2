//! All that decoding asks of the machine.

use std::net::IpAddr;

use bstr::BString;

use crate::facts::MountEntry;

/// The present state of the recorded command's view, with the user's rights.
pub trait LiveSystem {
    /// The text of the symbolic link at `path`, if there is one.
    fn link(&self, path: &[u8]) -> Option<BString>;
    fn exists(&self, path: &[u8]) -> bool;
    fn mounts(&self) -> Vec<MountEntry>;
    /// The program, the arguments and the environment of a running process.
    fn image(&self, pid: u32) -> [Vec<u8>; 3];
    /// The name servers that are configured.
    fn resolvers(&self) -> Vec<IpAddr>;
    /// Runs `work` with no rights at all.
    fn without_rights(&self, work: &mut (dyn FnMut() + Send));
}
