//! Finds the claims in a message, from its text alone.
