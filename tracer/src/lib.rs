//! The parts of the `turntrace` command. `docs/architecture.md` has the map.
//!
//! The command and its JSON are the interface. The modules are public only so that the binary,
//! the tests and the fuzz targets can reach them, and may change in any release.
#![doc(hidden)]
#![cfg(target_os = "linux")]

pub mod agents;
pub mod capture;
pub mod claims;
pub mod cli;
pub mod collector;
pub mod console;
pub mod contents;
pub mod error;
pub mod export;
pub mod facts;
pub mod host;
pub mod journal;
pub mod log;
pub mod paths;
pub mod receipt;
pub mod redact;
pub mod render;
pub mod report;
