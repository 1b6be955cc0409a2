//! `attach --container` with a real Docker Engine and real Podman. Each test starts its own, in
//! namespaces and folders of its own. `cargo xtask test --containers` installs them.

mod bad_input;
mod contents;
mod engine;
mod inside;
mod network;
mod receipts;
mod rights;
mod under;
mod undo;
mod waiting;
mod whereabouts;

/// Makes a test of each function for each engine.
macro_rules! on_both_engines {
    ($($check:ident),*) => {$(
        mod $check {
            #[test]
            fn with_docker() {
                super::$check(&crate::engine::Engine::docker());
            }

            #[test]
            fn with_podman() {
                super::$check(&crate::engine::Engine::podman());
            }
        }
    )*};
}
use on_both_engines;
