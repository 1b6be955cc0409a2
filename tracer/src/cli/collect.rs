//! `collect`: the collector's process. turntrace starts it itself.

use anyhow::Result;

use crate::collector::serve::{Ending, serve};

pub fn run() -> Result<()> {
    if let Some(front) = crate::collector::front::launch::arrive()?
        && serve(front)? == Ending::Orphaned
    {
        crate::console::tell(
            "warning: the turntrace process was killed, so the recording ended early",
        );
    }
    Ok(())
}
