//! What production records measure, and how that has drifted.

use serde::Serialize;

use super::record::Observation;
use crate::eval::checks::Check;
use crate::eval::json::object;
use crate::eval::settings::evaluation::Evaluation;
use crate::eval::settings::gates::{Gates, ProductionGate as Gate};
use crate::eval::settings::routes::RouteAction;
use crate::stats::reliability::{Reliability, Scores, bin_of};
use crate::stats::{self, Tally};

#[derive(Debug, Clone)]
pub(crate) struct Metrics {
    pub(crate) total: usize,
    pub(crate) with_outcome: usize,
    /// Of the records known to be right or wrong.
    pub(crate) right: Tally,
    /// Bins need only to know whether an answer was right; Brier and NLL need the right label.
    pub(crate) scores: Scores,
    scored: usize,
    pub(crate) confidence: Spread,
    pub(crate) histogram: Vec<usize>,
    /// The contract's threshold, and the share of records that reach it.
    pub(crate) coverage: Option<(f64, f64)>,
    pub(super) abstained: Tally,
    pub(super) reviewed: Tally,
    pub(super) fell_back: Tally,
    latency_ms: Spread,
    cost: Spread,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Spread {
    n: usize,
    total: Option<f64>,
    pub(super) mean: Option<f64>,
    pub(super) p50: Option<f64>,
    pub(super) p95: Option<f64>,
}

impl Spread {
    fn new(mut values: Vec<f64>) -> Self {
        let n = values.len();
        let total = (n > 0).then(|| stats::sum(values.iter().copied()));
        let [p50, p95] = [50.0, 95.0].map(|q| stats::percentile(&mut values, q));
        Self { n, total, mean: total.map(|total| total / n as f64), p50, p95 }
    }
}

impl Metrics {
    pub(super) fn new<'a>(
        records: impl IntoIterator<Item = &'a Observation>,
        evaluation: &Evaluation,
    ) -> Self {
        let bins = *evaluation.calibration_bins;
        let (mut reliability, mut histogram) = (Reliability::new(bins), vec![0; bins]);
        let [mut right, mut covered, mut abstained, mut reviewed, mut fell_back] =
            [Tally::default(); 5];
        let (mut confidences, mut latencies, mut costs) = (Vec::new(), Vec::new(), Vec::new());
        let (mut with_outcome, mut scored) = (0, 0);
        for record in records {
            let confidence = record.distribution.confidence();
            let did = |wanted| record.action.map(|action| action == wanted);
            confidences.push(confidence);
            histogram[bin_of(confidence, bins)] += 1;
            latencies.extend(record.latency_ms);
            costs.extend(record.cost);
            right.add(record.is_correct);
            covered.add(evaluation.threshold().map(|threshold| confidence >= threshold));
            abstained.add(did(RouteAction::Abstain));
            reviewed.add(did(RouteAction::HumanReview));
            fell_back.add(record.fallback.or(did(RouteAction::Fallback)));
            with_outcome += usize::from(record.outcome.is_some());
            if let Some(is_correct) = record.is_correct {
                reliability.add(confidence, is_correct);
            }
            if let Some(outcome) = record.outcome.filter(|_| !record.is_top_only) {
                scored += 1;
                reliability.score(record.distribution.probabilities(), outcome);
            }
        }
        Self {
            total: confidences.len(),
            with_outcome,
            right,
            scores: reliability.finish(),
            scored,
            confidence: Spread::new(confidences),
            histogram,
            coverage: evaluation.threshold().zip(covered.share()),
            abstained,
            reviewed,
            fell_back,
            latency_ms: Spread { total: None, ..Spread::new(latencies) },
            cost: Spread::new(costs),
        }
    }

    pub(super) fn error_rate(&self) -> Option<f64> {
        self.right.share().map(|accuracy| 1.0 - accuracy)
    }

    pub(super) fn json(&self) -> impl Serialize {
        let Spread { n, mean, p50, p95, .. } = self.confidence;
        let amounts = |it: Spread| object! { n: it.n, mean: it.mean, p95: it.p95, total: it.total };
        object! {
            counts: object! {
                total: self.total,
                with_outcome: self.with_outcome,
                with_correctness: self.right.count,
                with_action: self.abstained.count,
                with_fallback: self.fell_back.count,
                with_latency: self.latency_ms.n,
                with_cost: self.cost.n,
            },
            outcomes: object! {
                n: self.right.count,
                accuracy: self.right.share(),
                error_rate: self.error_rate(),
            },
            calibration: object! {
                #[serde(flatten)]
                scores: &self.scores,
                n_label_outcomes: self.scored,
            },
            confidence: object! { n: n, mean: mean, p50: p50, p95: p95, histogram: &self.histogram },
            threshold: self.coverage.map(|(at, share)| object! { threshold: at, n: n, coverage: share }),
            routing: object! {
                n_actions: self.abstained.count,
                abstention_rate: self.abstained.share(),
                human_review_rate: self.reviewed.share(),
                n_fallback: self.fell_back.count,
                fallback_rate: self.fell_back.share(),
            },
            latency_ms: amounts(self.latency_ms),
            cost: amounts(self.cost),
        }
    }
}

/// How things have moved since the baseline.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub(crate) struct Drift {
    pub(crate) confidence_mean_delta: Option<f64>,
    pub(crate) confidence_tv_distance: Option<f64>,
    pub(crate) accuracy_drop: Option<f64>,
    pub(crate) ece_increase: Option<f64>,
}

impl Drift {
    pub(super) fn new(baseline: &Metrics, now: &Metrics) -> Self {
        let [before, after]: [Vec<_>; 2] = [baseline, now]
            .map(|of| of.histogram.iter().map(|count| *count as f64 / of.total as f64).collect());
        Self {
            confidence_mean_delta: stats::change(baseline.confidence.mean, now.confidence.mean),
            confidence_tv_distance: Some(stats::tv_distance(&before, &after)),
            accuracy_drop: stats::change(now.right.share(), baseline.right.share()),
            ece_increase: stats::change(baseline.scores.ece, now.scores.ece),
        }
    }
}

impl Metrics {
    /// DecGuard refuses a baseline whose checks are worded in any other way.
    pub(super) fn check(&self, prefix: &str, gates: &Gates<Gate>, drift: Drift) -> Vec<Check> {
        let measured = |value: Option<f64>| value.ok_or("no eligible production records");
        let drifted = |value: Option<f64>| {
            value.ok_or("no baseline was provided or the metric is unavailable")
        };
        gates.check(prefix, None, |gate| match gate {
            Gate::Accuracy => measured(self.right.share()),
            Gate::ErrorRate => measured(self.error_rate()),
            Gate::Ece => measured(self.scores.ece),
            Gate::Brier => measured(self.scores.brier),
            Gate::Nll => measured(self.scores.nll),
            Gate::ThresholdCoverage => measured(self.coverage.map(|(_, share)| share)),
            Gate::AbstentionRate => measured(self.abstained.share()),
            Gate::FallbackRate => measured(self.fell_back.share()),
            Gate::ConfidenceTvDistance => drifted(drift.confidence_tv_distance),
            Gate::AccuracyDrop => drifted(drift.accuracy_drop),
            Gate::EceIncrease => drifted(drift.ece_increase),
        })
    }
}
