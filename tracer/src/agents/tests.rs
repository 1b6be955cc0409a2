//! Adapters, on payloads as the agents send them.
