//! Real agents under turntrace, against a scripted model. `cargo xtask test --agents` installs them.

mod acp;
mod agent;
mod conversations;
mod denied;
mod editor;
mod feedback;
mod housekeeping;
mod marks;
mod model;
mod network;
mod obstacles;
mod outcomes;
mod reported;
mod review;
mod rig;
mod scenarios;
mod script;
mod terminal;
mod user;
