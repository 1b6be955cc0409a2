//! What ran, and how it came out.

mod ran;
