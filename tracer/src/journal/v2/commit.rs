use bstr::BString;

use super::layout::record;
use crate::facts::{Commit, ProcessId};

record!(Commit { process: ProcessId, id: String, branch: Option<BString>, subject: String; });
