//! Why a file cannot be put back.

use std::io;

use bstr::BString;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The recording lacks its bytes.
    NoCopy,
    TooLarge,
    /// What it held before or after the scope's own work is not certain.
    NotKnown,
    /// A later edit is in the way.
    Edited,
    Deleted,
    /// Someone else has put another file there.
    Taken,
    /// It was moved in from where nothing is put back, and may be the only copy.
    MovedIn,
    /// This folder above it is now a link or a file.
    NoFolder(BString),
    /// It is a folder that holds the files of others, where a file was.
    NotEmpty,
    /// It is in a container, on no volume that this machine shows.
    OutOfReach,
    ProjectGone,
    /// It is not as it was when the plan was made.
    ChangedMeanwhile,
    /// What the system said.
    Refused(String),
}

impl From<io::Error> for Reason {
    fn from(error: io::Error) -> Reason {
        let text = error.to_string();
        Reason::Refused(text.split(" (os error").next().unwrap_or_default().to_lowercase())
    }
}

impl From<rustix::io::Errno> for Reason {
    fn from(errno: rustix::io::Errno) -> Reason {
        io::Error::from(errno).into()
    }
}
