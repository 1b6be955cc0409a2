//! Drives the `turntrace` binary from outside, as a user would. Everything here needs root.
//!
//! ```text
//! let project = Project::new();
//! project.sh("touch old");
//! let receipt = project.record(&call("c1", "rm old"));
//! assert_eq!(project.changes(receipt.call("c1")), ["deleted old"]);
//! assert_eq!(project.verdict("--deleted old"), "confirmed done");
//! ```

mod attach;
mod browser;
mod cases;
mod mounts;
pub mod network;
pub mod oracle;
mod process;
mod project;
mod receipt;
mod story;
mod terminal;
mod witness;

pub use attach::{Attach, Cgroup};
pub use browser::Browser;
pub use cases::{Case, Outcome, check_cases, check_many_cases};
pub use mounts::Filesystem;
pub use process::{Done, Running, finish, wait_until};
pub use project::{FIND_COLLECTOR, Project, binary, call, call_in, quote, until_exists};
pub use receipt::{Receipt, changes_and_durability, describe_verdict, exact_path, items, text};
pub use story::{assert_has, repository, say, settle};
pub use terminal::Terminal;
pub use witness::Witness;
