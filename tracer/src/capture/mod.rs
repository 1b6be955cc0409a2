//! From the kernel to facts: loading the probe, choosing the tree, decoding the ring.
