//! What the probe is asked to record, and how.

use crate::facts::Witness;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Options {
    /// The ring's size in bytes.
    pub buffer: u32,
    pub reads: bool,
    /// Whether processes that are already running may be adopted.
    pub running: bool,
    /// Whether cgroups may be adopted.
    pub cgroups: bool,
    /// Whether they stand for each container below them.
    pub under: bool,
    /// Use this witness or fail, instead of the best that fires.
    pub witness: Option<Witness>,
    /// Attach this witness so that it never fires.
    pub muted: Option<Witness>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            buffer: 1 << 20,
            reads: false,
            running: true,
            cgroups: false,
            under: false,
            witness: None,
            muted: None,
        }
    }
}

impl Options {
    pub const DEFAULT_BUFFER: u32 = 32 << 20;

    /// Gives the size back if a ring can have it.
    pub fn check_buffer(bytes: u64) -> Result<u32, String> {
        match bytes {
            ..65536 => Err("the ring needs 65536 bytes or more".into()),
            0x4000_0001.. => Err("the ring can have at most 1073741824 bytes".into()),
            _ if !bytes.is_power_of_two() => {
                Err(format!("not a power of two; try {}", bytes.next_power_of_two()))
            }
            _ => Ok(bytes as u32),
        }
    }
}
