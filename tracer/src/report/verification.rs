//! What `verify` answers.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::facts::Status;
use crate::journal;

#[derive(Default, Serialize, schemars::JsonSchema)]
pub struct Verification {
    pub schema: &'static str,
    pub file: String,
    pub intact: bool,
    /// The first thing that is wrong.
    pub fault: Option<String>,
    /// These are null when the hash chain is broken.
    pub recording: Option<String>,
    pub digest: Option<String>,
    pub facts: Option<u64>,
    /// Whether the collector ended the recording, so that its digest is final.
    pub sealed: Option<bool>,
}

/// Also gives whether the recording is live.
pub fn verify(path: &Path, digest: Option<String>) -> Result<(Verification, bool)> {
    let status = super::open::journal(path).map(|journal| journal.status());
    let mut found = Verification {
        schema: "turntrace.verification/1",
        file: path.display().to_string(),
        ..Verification::default()
    };
    match journal::verify(path) {
        Ok(intact) => {
            let differs = digest.filter(|digest| *digest != intact.digest);
            found.fault =
                differs.map(|digest| format!("its digest is {}, not {digest}", intact.digest));
            (found.recording, found.digest) = (Some(intact.id), Some(intact.digest));
            (found.facts, found.sealed) = (Some(intact.facts), Some(intact.sealed));
        }
        Err(error) if !journal::is_damage(&error, path) => return Err(error),
        Err(error) => found.fault = Some(format!("{error:#}")),
    }
    found.intact = found.fault.is_none();
    Ok((found, status.is_ok_and(|status| status == Status::Live)))
}
