//! The calibration scores in a line of text.

use std::fmt;

use crate::eval::render::decimal;
pub use crate::stats::reliability::{Bin, Scores as Calibration};
pub(crate) use crate::stats::reliability::{Reliability, bin_of};

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [ece, brier, nll] = [self.ece, self.brier, self.nll].map(|value| decimal(value, 3));
        write!(f, "ECE {ece} ({} bins) · Brier {brier} · NLL {nll}", self.bins)
    }
}
