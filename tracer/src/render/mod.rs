//! Receipts and verdicts as text: one file for each format.
