//! `turntrace verify`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;

use crate::journal::store::Store;
use crate::report::verification::{Verification, verify};
use crate::report::{self, text};

#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 when the recording is intact, and 1 when it is damaged or altered."
)]
pub struct Verify {
    /// An ID or its start, a name, or a file [default: as for `show`]
    #[arg(long, value_name = "R")]
    recording: Option<String>,

    /// The same as --recording
    #[arg(value_name = "R", conflicts_with = "recording")]
    named: Option<String>,

    /// The digest that `run` or an export gave, which the recording must have
    #[arg(long, value_name = "HEX", value_parser = digest)]
    digest: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Verify {
    pub fn run(self, store: &Store) -> Result<ExitCode> {
        let path = report::find(store, self.recording.or(self.named).as_deref())?;
        let (found, is_live) = verify(&path, self.digest)?;
        let report = match self.json {
            true => serde_json::to_string_pretty(&found)?,
            false => describe(&found, is_live),
        };
        // The status matters more than a reader that has gone.
        let _ = writeln!(anstream::stdout(), "{report}");
        Ok(ExitCode::from(u8::from(!found.intact)))
    }
}

fn describe(found: &Verification, is_live: bool) -> String {
    let (red, green) =
        (anstyle::AnsiColor::Red.on_default().bold(), anstyle::AnsiColor::Green.on_default());
    let file = text::safe(&found.file);
    if let Some(fault) = &found.fault {
        return format!("{red}damaged{red:#}  {file}\n         {}", text::safe(fault));
    }
    let note = match (found.sealed, is_live) {
        (Some(true), _) => "",
        (_, true) => "\n        It is still being recorded, so its digest will change.",
        _ => {
            "\n        It ended early and has no seal, so only a digest kept elsewhere can show that none of it is missing."
        }
    };
    let (facts, digest) = (found.facts.unwrap_or(0), found.digest.as_deref().unwrap_or_default());
    format!("{green}intact{green:#}  {file}\n        {facts} facts, digest {digest}{note}")
}

fn digest(text: &str) -> Result<String, &'static str> {
    let digest =
        blake3::Hash::from_hex(text.trim()).map_err(|_| "a digest is 64 hexadecimal digits")?;
    Ok(digest.to_string())
}
