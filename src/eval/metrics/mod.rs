//! What a set of answers to labelled cases measures, and the gates on that.

mod classification;

use std::collections::BTreeMap;

use serde::Serialize;

pub use self::classification::{Classification, LabelScores};
use super::answer::CallResult;
use super::checks::Check;
use super::dataset::Case;
use super::decision::DecisionSpec;
use super::error::{CallError, CallErrorKind};
use super::render::confusion::Confusion;
use super::settings::evaluation::Evaluation;
use super::settings::gates::{Gates, TestGate};
use crate::stats::reliability::{Reliability, Scores};
use crate::stats::{self, Tally};

/// What a run measured. A statistic of no cases is `None`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// How many cases were decided.
    pub counts: Counts,
    /// How often the answer is right.
    pub classification: Classification,
    /// Whether the model is right as often as it says.
    pub calibration: Scores,
    /// What the contract's `confidence_threshold` lets through, if it has one.
    pub selective: Option<Selective>,
    /// How long the decided cases took.
    pub latency: Latency,
}

/// How many cases were decided.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// All cases.
    pub total: usize,
    /// Those with an answer.
    pub succeeded: usize,
    /// Those without.
    pub errored: usize,
    /// Those with an answer and an expected label.
    pub labeled: usize,
    /// The errors of each kind.
    pub errors_by_kind: BTreeMap<CallErrorKind, usize>,
    /// The share of cases without an answer.
    pub error_rate: Option<f64>,
}

/// The answers whose confidence reaches a threshold.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Selective {
    /// The threshold.
    pub threshold: f64,
    /// All answers.
    pub n: usize,
    /// The share that reach the threshold.
    pub coverage: Option<f64>,
    /// The share that do not.
    pub abstention_rate: Option<f64>,
    /// The accuracy of those that reach it.
    pub selective_accuracy: Option<f64>,
    /// How many reach it and have an expected label.
    pub n_covered_labeled: usize,
}

/// How long calls took, in milliseconds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Latency {
    /// The calls that gave an answer.
    pub n: usize,
    /// The mean.
    pub mean_ms: Option<f64>,
    /// The median.
    pub p50_ms: Option<f64>,
    /// The 90th percentile.
    pub p90_ms: Option<f64>,
    /// The 95th percentile.
    pub p95_ms: Option<f64>,
    /// The 99th percentile.
    pub p99_ms: Option<f64>,
    /// The longest.
    pub max_ms: Option<f64>,
}

impl Latency {
    fn new(mut times: Vec<f64>) -> Self {
        let (n, mean_ms) = (times.len(), stats::mean(times.iter().copied()));
        let max_ms = stats::max(times.iter().copied());
        let [p50_ms, p90_ms, p95_ms, p99_ms] =
            [50.0, 90.0, 95.0, 99.0].map(|q| stats::percentile(&mut times, q));
        Self { n, mean_ms, p50_ms, p90_ms, p95_ms, p99_ms, max_ms }
    }
}

pub(crate) fn count_by_kind<'a>(
    errors: impl IntoIterator<Item = &'a CallError>,
) -> BTreeMap<CallErrorKind, usize> {
    let mut counts = BTreeMap::new();
    for error in errors {
        *counts.entry(error.kind).or_default() += 1;
    }
    counts
}

impl Metrics {
    pub(crate) fn new<'a>(
        results: impl Iterator<Item = (&'a Case, &'a CallResult)>,
        decision: &DecisionSpec,
        evaluation: &Evaluation,
    ) -> Self {
        let mut confusion = Confusion::default();
        let mut reliability = Reliability::new(*evaluation.calibration_bins);
        let (mut covered, mut covered_right) = (Tally::default(), Tally::default());
        let (mut times, mut errors) = (Vec::with_capacity(results.size_hint().0), Vec::new());
        for (case, result) in results {
            let Ok(answer) = result.as_ref().map_err(|error| errors.push(error)) else { continue };
            let distribution = &answer.distribution;
            let (selected, confidence) = (distribution.selected(), distribution.confidence());
            let is_covered = evaluation.threshold().is_some_and(|least| confidence >= least);
            times.push(answer.latency_ms);
            covered.add(is_covered);
            let Some(expected) = case.expected else { continue };
            *confusion.entry((expected, selected)).or_default() += 1;
            reliability.add(confidence, selected == expected);
            reliability.score(distribution.probabilities(), expected);
            covered_right.add(is_covered.then_some(selected == expected));
        }
        let classification = Classification::new(confusion, decision);
        let total = times.len() + errors.len();
        Self {
            counts: Counts {
                total,
                succeeded: times.len(),
                errored: errors.len(),
                labeled: classification.n,
                error_rate: stats::share(errors.len(), total),
                errors_by_kind: count_by_kind(errors),
            },
            classification,
            calibration: reliability.finish(),
            selective: evaluation.threshold().map(|threshold| Selective {
                threshold,
                n: covered.count,
                coverage: covered.share(),
                abstention_rate: covered.share().map(|coverage| 1.0 - coverage),
                selective_accuracy: covered_right.share(),
                n_covered_labeled: covered_right.count,
            }),
            latency: Latency::new(times),
        }
    }

    /// No case may error, unless the contract allows it.
    pub(crate) fn check(&self, gates: &Gates<TestGate>) -> Vec<Check> {
        let selective = self.selective.as_ref();
        let value = |gate| match gate {
            TestGate::Accuracy => self.classification.accuracy,
            TestGate::MacroF1 => self.classification.macro_f1,
            TestGate::Nll => self.calibration.nll,
            TestGate::Brier => self.calibration.brier,
            TestGate::Ece => self.calibration.ece,
            TestGate::Coverage => selective?.coverage,
            TestGate::AbstentionRate => selective?.abstention_rate,
            TestGate::SelectiveAccuracy => selective?.selective_accuracy,
            TestGate::ErrorRate => self.counts.error_rate,
            TestGate::LatencyP95Ms => self.latency.p95_ms,
            TestGate::OrdinalMae => self.classification.ordinal_mae,
        };
        gates.check("", Some(TestGate::ErrorRate), |gate| value(gate).ok_or("no eligible cases"))
    }
}
