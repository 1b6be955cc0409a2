//! The built probe is checked in, so it can fall behind its sources.

mod sources;

use std::path::Path;

#[test]
fn the_checked_in_probe_was_built_from_these_sources() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let recorded = std::fs::read_to_string(package.join("probe.sources")).unwrap();
    assert_eq!(
        recorded,
        sources::digest(package).unwrap(),
        "the built probe is stale: run `cargo xtask probe`"
    );
}
