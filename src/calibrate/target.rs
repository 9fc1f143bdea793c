//! What a threshold must guarantee.

use statrs::function::beta::checked_beta_reg;

use super::Error;
use crate::gate::certificate::Promise;

/// How many times testing starts afresh on the way down. Each start has an equal part of the risk.
pub(super) const STARTS: usize = 4;

/// What a threshold must guarantee: with this confidence, at least this share of answers is right.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Target {
    pub(super) accuracy: f64,
    pub(super) confidence: f64,
}

impl From<Target> for Promise {
    fn from(Target { accuracy, confidence }: Target) -> Self {
        Self { accuracy, confidence }
    }
}

impl Target {
    /// A target, such as `Target::new(0.97, 0.95)` for 97% right with 95% confidence.
    ///
    /// # Errors
    ///
    /// Unless both lie strictly between 0 and 1.
    pub fn new(accuracy: f64, confidence: f64) -> Result<Self, Error> {
        for (name, value) in [("accuracy", accuracy), ("confidence", confidence)] {
            if !(value > 0.0 && value < 1.0) {
                return Err(Error::Target { name, value });
            }
        }
        Ok(Self { accuracy, confidence })
    }

    /// The least share of answers that must be right.
    pub fn accuracy(self) -> f64 {
        self.accuracy
    }

    /// The least share of samples for which the threshold found keeps that promise.
    pub fn confidence(self) -> f64 {
        self.confidence
    }

    /// The fewest answers, all right, that can certify this target for one operation.
    ///
    /// ```
    /// # use curbi_decisions::calibrate::Target;
    /// assert_eq!(Target::new(0.99, 0.95)?.labels_needed(), 437);
    /// # Ok::<(), curbi_decisions::calibrate::Error>(())
    /// ```
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_sign_loss,
        reason = "both logarithms are negative, and the cast saturates"
    )]
    pub fn labels_needed(self) -> usize {
        (self.risk_of_a_start().ln() / self.accuracy.ln()).ceil() as usize
    }

    pub(super) fn risk_of_a_start(self) -> f64 {
        (1.0 - self.confidence) / STARTS as f64
    }

    /// How likely a model that only just meets the target is to do this well or better: the
    /// binomial distribution function, as an incomplete beta function. With nothing right it is 1.
    pub(super) fn p_value(self, right: f64, wrong: f64) -> f64 {
        // For millions of answers, statrs stops short of converging close to the mean, and may even
        // go negative. The true value there is over 0.3, which is no evidence.
        let mean = (right + wrong) * self.accuracy;
        if mean > 1e6 && right < mean + 0.5 * (mean * (1.0 - self.accuracy)).sqrt() {
            return 1.0;
        }
        checked_beta_reg(right, wrong + 1.0, self.accuracy).unwrap_or(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_sample_that_only_just_meets_the_target_is_no_evidence() {
        let target = Target { accuracy: 0.6, confidence: 0.95 };
        assert!(target.p_value(6e7, 4e7) >= 0.5);
        // Three standard deviations better.
        assert!((target.p_value(6e7 + 14_697.0, 4e7 - 14_697.0) - 0.001_35).abs() < 1e-5);
    }
}
