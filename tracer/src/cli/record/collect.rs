//! `collect`: the collector's process. turntrace starts it itself.

use std::process::ExitCode;

use anyhow::Result;

use crate::collector::service::{self, Ending};

pub fn run() -> Result<ExitCode> {
    if let Some(front) = crate::collector::launch::arrive()?
        && service::serve(front)? == Ending::Orphaned
    {
        super::tell("warning: the turntrace process was killed, so the recording ended early");
    }
    Ok(ExitCode::SUCCESS)
}
