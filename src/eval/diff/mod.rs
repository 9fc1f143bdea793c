//! Whether a candidate is worse than its baseline, overall or for one segment.

mod compare;
pub(crate) mod measure;
mod view;

pub use compare::{Baseline, Diff, diff};
