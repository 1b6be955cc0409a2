//! Takes a recording through a format, to a file or an endpoint.

mod destination;
mod every;
mod job;
mod otel;
mod proxy;
mod resume;
mod review;
mod send;

pub use destination::Destination;
pub use every::every;
pub use job::{Format, Job};
pub use resume::Resume;
