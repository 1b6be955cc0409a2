//! Real agents under turntrace, against a scripted model. `cargo xtask test --agents` installs them.

mod agent;
mod feedback;
mod marks;
mod model;
mod reported;
mod rig;
mod scenarios;
mod script;
mod terminal;
