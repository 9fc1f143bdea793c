//! What a set of answers to labelled cases measures, and the gates on that.

pub(crate) mod calibration;
pub(crate) mod classification;

use std::collections::BTreeMap;

use serde::Serialize;

use self::calibration::{Calibration, Reliability};
use self::classification::{Classification, Confusion};
use self::stats::Tally;
use super::answer::Outcome;
use super::checks::{Check, Gate, Gates};
use super::dataset::Case;
use super::decision::{Decision, DecisionType};
use super::error::{CallError, CallErrorKind};
use super::settings::{self, Read, Section};
pub(crate) use crate::stats;

/// The most calls that may be under way at once.
pub(crate) const MOST_CONCURRENCY: usize = 256;
/// How far from 1 an answer's probabilities may sum, unless the contract says otherwise.
pub(crate) const DEFAULT_TOLERANCE: f64 = 0.001;

/// A contract's `evaluation`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub(crate) struct Evaluation {
    pub(crate) confidence_threshold: Option<f64>,
    pub(crate) calibration_bins: usize,
    pub(crate) probability_tolerance: f64,
    pub(crate) max_concurrency: usize,
}

impl Evaluation {
    pub(crate) fn read(section: &mut Section) -> Read<Self> {
        use settings::{integer, positive, probability};
        Ok(Self {
            confidence_threshold: section.optional("confidence_threshold", probability)?,
            calibration_bins: section.or("calibration_bins", 10, integer(1..=1000))?,
            probability_tolerance: section.or(
                "probability_tolerance",
                DEFAULT_TOLERANCE,
                positive(0.1),
            )?,
            max_concurrency: section.or("max_concurrency", 4, integer(1..=MOST_CONCURRENCY))?,
        })
    }

    /// Refuses any of the gates `names` if there is no confidence threshold.
    pub(crate) fn check_threshold<M>(&self, gates: &Gates<M>, names: &[&str]) -> Read<()> {
        gates.need(names, self.confidence_threshold.is_some(), "evaluation.confidence_threshold")
    }
}

/// What a run measured. A statistic of no cases is `None`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// How many cases were decided.
    pub counts: Counts,
    /// How often the answer is right.
    pub classification: Classification,
    /// Whether the model is right as often as it says.
    pub calibration: Calibration,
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

static GATES: [Gate<Metrics>; 11] = [
    Gate::new("min_accuracy", |m| m.classification.accuracy),
    Gate::new("min_macro_f1", |m| m.classification.macro_f1),
    Gate::new("max_nll", |m: &Metrics| m.calibration.nll).up_to(f64::INFINITY),
    Gate::new("max_brier", |m: &Metrics| m.calibration.brier).up_to(2.0),
    Gate::new("max_ece", |m| m.calibration.ece),
    Gate::new("min_coverage", |m| m.selective.as_ref()?.coverage),
    Gate::new("max_abstention_rate", |m| m.selective.as_ref()?.abstention_rate),
    Gate::new("min_selective_accuracy", |m| m.selective.as_ref()?.selective_accuracy),
    Gate::new("max_error_rate", |m| m.counts.error_rate),
    Gate::new("max_latency_p95_ms", |m: &Metrics| m.latency.p95_ms).up_to(f64::INFINITY),
    Gate::new("max_ordinal_mae", |m: &Metrics| m.classification.ordinal_mae).up_to(f64::INFINITY),
];

impl Metrics {
    pub(crate) fn new<'a>(
        results: impl Iterator<Item = (&'a Case, &'a Outcome)>,
        decision: &Decision,
        evaluation: &Evaluation,
    ) -> Self {
        let mut confusion = Confusion::default();
        let mut reliability = Reliability::new(evaluation.calibration_bins);
        let (mut covered, mut covered_right) = (Tally::default(), Tally::default());
        let (mut times, mut errors) = (Vec::with_capacity(results.size_hint().0), Vec::new());
        for (case, outcome) in results {
            let Ok(answer) = outcome.as_ref().map_err(|error| errors.push(error)) else { continue };
            let distribution = &answer.distribution;
            let (selected, confidence) = (distribution.selected(), distribution.confidence());
            let is_covered =
                evaluation.confidence_threshold.is_some_and(|least| confidence >= least);
            times.push(answer.latency_ms);
            covered.add(is_covered);
            let Some(expected) = case.expected else { continue };
            *confusion.entry((expected, selected)).or_default() += 1;
            reliability.add(confidence, selected == expected);
            reliability.score(distribution.probabilities(), expected);
            if is_covered {
                covered_right.add(selected == expected);
            }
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
            selective: evaluation.confidence_threshold.map(|threshold| Selective {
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

    /// Reads `requirements` and `warnings`.
    pub(crate) fn read_gates(
        section: &mut Section,
        decision: &Decision,
        evaluation: &Evaluation,
    ) -> Read<Gates<Self>> {
        let gates = Gates::read(&GATES, section, ["requirements", "warnings"])?;
        let selective = ["min_coverage", "max_abstention_rate", "min_selective_accuracy"];
        evaluation.check_threshold(&gates, &selective)?;
        gates.need(
            &["max_ordinal_mae"],
            decision.kind == DecisionType::Score,
            "a score decision",
        )?;
        Ok(gates)
    }

    /// No case may error, unless the contract allows it.
    pub(crate) fn check(&self, gates: &Gates<Self>) -> Vec<Check> {
        gates.check("", self, Some("max_error_rate"))
    }
}
