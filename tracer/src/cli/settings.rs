//! The flags that say how to record.

use anyhow::Result;
use bstr::ByteSlice;

use crate::capture::Options;
use crate::collector::front::privilege::store_folder;
use crate::collector::orders::{Plan, bytes_of};
use crate::facts::Witness;
use crate::facts::mark::NAME_LIMIT;
use crate::journal::store::Store;
use crate::receipt::checks::OwnCheck;
use crate::redact;

#[derive(clap::Args)]
pub struct Settings {
    /// A name to find the recording by
    #[arg(long, value_parser = name)]
    name: Option<String>,

    /// The agent's own session, so that a later recording of it can recap this one [default: from its hooks]
    #[arg(long, value_name = "ID", value_parser = conversation)]
    conversation: Option<String>,

    /// A command of the project's that is a check, such as tests=./verify. KIND is tests, build, lint or typecheck
    #[arg(long, value_name = "KIND=COMMAND", value_parser = own_check)]
    own_check: Vec<String>,

    /// Also record which files are opened only for reading
    #[arg(long)]
    reads: bool,

    /// Also keep each version of the project's files, for `diff` and `undo`
    #[arg(long)]
    contents: bool,

    /// Keep no more copies once they take this much
    #[arg(long, value_name = "BYTES", default_value_t = 2 << 30, requires = "contents")]
    max_contents: u64,

    /// Read no file, and so do not tell a write from a change
    #[arg(long, conflicts_with = "contents")]
    no_compare: bool,

    /// The size of the kernel's ring: a power of two, 65536 or more
    #[arg(long, value_name = "BYTES", default_value_t = Options::DEFAULT_BUFFER, value_parser = buffer)]
    buffer: u32,

    /// Stop recording changes when the recording has grown to about this size
    #[arg(long, value_name = "BYTES", default_value_t = 4 << 30, value_parser = clap::value_parser!(u64).range(65536..))]
    max_size: u64,

    /// Use this witness or fail
    #[arg(long, hide = true, value_parser = witness)]
    witness: Option<Witness>,

    /// Attach this witness so that it never fires
    #[arg(long, hide = true, value_parser = witness)]
    mute_witness: Option<Witness>,
}

impl Settings {
    pub fn plan(&self, store: &Store) -> Result<Plan> {
        let (buffer, reads, witness, muted) =
            (self.buffer, self.reads, self.witness, self.mute_witness);
        let options = Options { buffer, reads, witness, muted, ..Options::default() };
        let store = store_folder(store)?.map(bytes_of);
        Ok(Plan {
            options,
            user: None,
            store,
            name: self.name.clone(),
            conversation: self.conversation.clone(),
            own_checks: self.own_check.clone(),
            max_size: self.max_size,
            compare: !self.no_compare,
            contents: self.contents.then_some(self.max_contents),
        })
    }
}

fn name(text: &str) -> Result<String, String> {
    match text {
        "" => Err("a name cannot be empty".into()),
        _ if text.contains('/') => {
            Err("a name cannot hold a slash, or --recording would take it for a file".into())
        }
        _ if text.len() > 256 => Err("a name can have at most 256 bytes".into()),
        _ => Ok(text.into()),
    }
}

fn conversation(text: &str) -> Result<String, String> {
    let fits = (1..=NAME_LIMIT).contains(&text.len());
    fits.then(|| text.into()).ok_or(format!("an ID has 1 to {NAME_LIMIT} bytes"))
}

fn own_check(text: &str) -> Result<String, &'static str> {
    text.parse::<OwnCheck>().map(|_| redact::bytes(text.as_bytes()).to_str_lossy().into())
}

fn buffer(text: &str) -> Result<u32, String> {
    Options::check_buffer(text.parse().map_err(|_| "not a number of bytes")?)
}

fn witness(text: &str) -> Result<Witness, &'static str> {
    let all = [Witness::Fentry, Witness::Ctime, Witness::None];
    all.into_iter()
        .find(|witness| witness.name() == text)
        .ok_or("the witnesses are fentry, ctime and none")
}
