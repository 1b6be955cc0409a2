//! Receipts and verdicts as text: one file for each format.

pub mod fold;
pub mod json;
pub mod jsonl;
pub mod noise;
pub mod terminal;
pub mod text;
