//! Receipts and verdicts as text: one file for each format.

pub mod csv;
pub mod findings;
pub mod fold;
pub mod html;
pub mod json;
pub mod jsonl;
pub mod markdown;
pub mod noise;
pub mod ocsf;
pub mod otlp;
pub mod section;
pub mod terminal;
pub mod text;
