//! Watches whether a certified decision still keeps its promise, and raises an alarm when not.
//!
//! It may be asked after every label, for ever: while the promise holds, the chance that it ever
//! raises an alarm is at most 5% for each decision. An answer without a label counts as right, so
//! it does not matter which answers people chose to label.
//!
//! With the `log` feature, `Monitor` reads a receipt log. A [`Detector`] is the test alone.

mod detector;
#[cfg(feature = "log")]
mod explain;
#[cfg(feature = "log")]
mod sequence;
#[cfg(feature = "log")]
mod watch;

pub use detector::Detector;
#[cfg(all(feature = "log", feature = "eval"))]
pub(crate) use watch::WatchedOperation;
#[cfg(feature = "log")]
pub use watch::{Error, Monitor, WatchedDecision};
