//! From facts to receipts. Nothing here does I/O.

pub mod timeline;
