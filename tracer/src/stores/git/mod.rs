//! What a git repository holds of a path.
