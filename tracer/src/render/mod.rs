//! A view as text: one file or folder for each format.

pub mod csv;
pub mod diff;
pub mod html;
pub mod json;
pub mod jsonl;
pub mod markdown;
pub mod ocsf;
pub mod otlp;
pub mod terminal;
pub mod undo;
