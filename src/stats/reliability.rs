//! Whether a model is right as often as it says.

use fsum::FSum;
use serde::Serialize;

use crate::stats::{self, Mean};

/// The probability at which the log loss stops growing, so that one sure mistake is not infinite.
const LEAST_PROBABILITY: f64 = 1e-15;

/// The bin of `confidence`, among `bins` that are closed on the right.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "a confidence is not negative, and the result is bounded"
)]
pub(crate) fn bin_of(confidence: f64, bins: usize) -> usize {
    // The product can be one too high at an edge; the division is what defines the edge.
    let first = ((confidence * bins as f64) as usize).saturating_sub(1);
    (first..bins).find(|bin| edge(bin + 1, bins) >= confidence).unwrap_or(bins - 1)
}

fn edge(index: usize, bins: usize) -> f64 {
    index as f64 / bins as f64
}

/// The answers whose confidence lies in one range.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Bin {
    /// The range starts above this confidence.
    pub lower: f64,
    /// The range ends at this confidence.
    pub upper: f64,
    /// How many answers it holds.
    pub count: usize,
    /// Their mean confidence.
    pub mean_confidence: Option<f64>,
    /// The share of them that are right.
    pub accuracy: Option<f64>,
}

/// How well confidence matches accuracy.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The answers known to be right or wrong.
    pub n: usize,
    /// Expected calibration error: the mean gap between a bin's confidence and its accuracy.
    pub ece: Option<f64>,
    /// The mean squared error of the probabilities, summed over the labels.
    pub brier: Option<f64>,
    /// The mean negative log of the right label's probability.
    pub nll: Option<f64>,
    /// How many bins there are.
    pub bins: usize,
    /// The bins, lowest first.
    pub reliability: Vec<Bin>,
}

/// Gathers answers into a [`Scores`].
#[derive(Debug)]
pub(crate) struct Reliability {
    /// Each bin's confidences, and how many of its answers are right.
    bins: Vec<(Mean, usize)>,
    brier: Mean,
    nll: Mean,
    scratch: FSum,
}

impl Reliability {
    /// `bins` is 1 or more.
    pub(crate) fn new(bins: usize) -> Self {
        let (brier, nll) = Default::default();
        Self { bins: vec![Default::default(); bins], brier, nll, scratch: FSum::new() }
    }

    /// Adds an answer to the bins.
    pub(crate) fn add(&mut self, confidence: f64, is_right: bool) {
        let bin = bin_of(confidence, self.bins.len());
        self.bins[bin].0.add(confidence);
        self.bins[bin].1 += usize::from(is_right);
    }

    /// Adds an answer whose right label is known to the Brier score and the log loss.
    pub(crate) fn score(&mut self, probabilities: &[f64], right: usize) {
        let errors = probabilities.iter().enumerate().map(|(at, p)| p - f64::from(at == right));
        self.brier.add(self.scratch.reset().add_all(errors.map(|error| error * error)).value());
        self.nll.add(-probabilities[right].max(LEAST_PROBABILITY).ln());
    }

    pub(crate) fn finish(self) -> Scores {
        let bins = self.bins.len();
        let bin = |(index, (confidence, right)): (usize, &(Mean, usize))| Bin {
            lower: edge(index, bins),
            upper: edge(index + 1, bins),
            count: confidence.count,
            mean_confidence: confidence.value(),
            accuracy: stats::share(*right, confidence.count),
        };
        let reliability: Vec<Bin> = self.bins.iter().enumerate().map(bin).collect();
        let n = reliability.iter().map(|bin| bin.count).sum();
        let gaps = reliability.iter().filter_map(|bin| {
            Some(stats::share(bin.count, n)? * (bin.accuracy? - bin.mean_confidence?).abs())
        });
        let ece = (n > 0).then(|| stats::sum(gaps));
        Scores { n, ece, brier: self.brier.value(), nll: self.nll.value(), bins, reliability }
    }
}
