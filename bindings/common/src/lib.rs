//! What the Python and Node packages share: the crate's calls over JSON text and plain values.
//!
//! Each package turns its language's values into these, and the results back. No rule is here.

mod asking;
mod error;
mod gate;
mod log;
mod report;

pub use asking::{Asking, answer};
pub use error::{Error, Kind, Result};
pub use gate::{Gate, Policy, action};
pub use log::{Log, Review};
pub use report::{Judged, Report};
