//! What turntrace knows of particular agents.

/// The environment variables whose values are stored, because they name a turn, a call or a tool.
pub const LABELS: &[&str] = &["TURNTRACE_TURN", "TURNTRACE_CALL", "TURNTRACE_TOOL"];
