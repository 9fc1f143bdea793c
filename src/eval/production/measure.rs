//! What production records measure, and how that has drifted.

use serde::Serialize;

use super::record::Observation;
use crate::eval::checks::Check;
use crate::eval::settings::evaluation::Evaluation;
use crate::eval::settings::gates::{Gates, ProductionGate as Gate};
use crate::eval::settings::routes::RouteAction;
use crate::stats::reliability::{Reliability, Scores, bin_of};
use crate::stats::{self, Tally};

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Metrics {
    pub(crate) counts: Counts,
    pub(crate) outcomes: Outcomes,
    pub(crate) calibration: KnownScores,
    pub(crate) confidence: Confidence,
    pub(crate) threshold: Option<Coverage>,
    pub(crate) routing: Routing,
    latency_ms: Amounts,
    cost: Amounts,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Counts {
    pub(crate) total: usize,
    pub(crate) with_outcome: usize,
    pub(crate) with_correctness: usize,
    with_action: usize,
    with_fallback: usize,
    with_latency: usize,
    with_cost: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Outcomes {
    n: usize,
    pub(crate) accuracy: Option<f64>,
    pub(crate) error_rate: Option<f64>,
}

/// Bins need only to know whether an answer was right; Brier and NLL need the right label.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct KnownScores {
    #[serde(flatten)]
    pub(crate) scores: Scores,
    n_label_outcomes: usize,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Confidence {
    n: usize,
    pub(crate) mean: Option<f64>,
    pub(crate) p50: Option<f64>,
    pub(crate) p95: Option<f64>,
    pub(crate) histogram: Vec<usize>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Coverage {
    pub(crate) threshold: f64,
    n: usize,
    #[serde(rename = "coverage")]
    pub(crate) share: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Routing {
    n_actions: usize,
    pub(crate) abstention_rate: Option<f64>,
    pub(crate) human_review_rate: Option<f64>,
    n_fallback: usize,
    pub(crate) fallback_rate: Option<f64>,
}

#[derive(Debug, Clone, Serialize)]
struct Amounts {
    n: usize,
    mean: Option<f64>,
    p95: Option<f64>,
    total: Option<f64>,
}

impl Amounts {
    fn new(mut values: Vec<f64>) -> Self {
        let n = values.len();
        let total = (n > 0).then(|| stats::sum(values.iter().copied()));
        let mean = total.map(|total| total / n as f64);
        Self { n, mean, p95: stats::percentile(&mut values, 95.0), total }
    }
}

impl Confidence {
    fn new(mut values: Vec<f64>, bins: usize) -> Self {
        let mut histogram = vec![0; bins];
        for &confidence in &values {
            histogram[bin_of(confidence, bins)] += 1;
        }
        let mean = stats::mean(values.iter().copied());
        let [p50, p95] = [50.0, 95.0].map(|q| stats::percentile(&mut values, q));
        Self { n: values.len(), mean, p50, p95, histogram }
    }

    fn shares(&self) -> Vec<f64> {
        self.histogram.iter().filter_map(|count| stats::share(*count, self.n)).collect()
    }
}

impl Metrics {
    pub(super) fn new<'a>(
        records: impl IntoIterator<Item = &'a Observation>,
        evaluation: &Evaluation,
    ) -> Self {
        let mut reliability = Reliability::new(*evaluation.calibration_bins);
        let [mut correct, mut abstained, mut reviewed, mut fell_back] = [Tally::default(); 4];
        let (mut confidences, mut latencies, mut costs) = (Vec::new(), Vec::new(), Vec::new());
        let (mut with_outcome, mut scored) = (0, 0);
        for record in records {
            let confidence = record.distribution.confidence();
            confidences.push(confidence);
            latencies.extend(record.latency_ms);
            costs.extend(record.cost);
            if let Some(is_correct) = record.is_correct {
                correct.add(is_correct);
                reliability.add(confidence, is_correct);
            }
            if let Some(outcome) = record.outcome {
                with_outcome += 1;
                if !record.is_top_only {
                    scored += 1;
                    reliability.score(record.distribution.probabilities(), outcome);
                }
            }
            if let Some(action) = record.action {
                abstained.add(action == RouteAction::Abstain);
                reviewed.add(action == RouteAction::HumanReview);
            }
            if let Some(fallback) =
                record.fallback.or(record.action.map(|a| a == RouteAction::Fallback))
            {
                fell_back.add(fallback);
            }
        }
        let (total, accuracy) = (confidences.len(), correct.share());
        Self {
            counts: Counts {
                total,
                with_outcome,
                with_correctness: correct.count,
                with_action: abstained.count,
                with_fallback: fell_back.count,
                with_latency: latencies.len(),
                with_cost: costs.len(),
            },
            outcomes: Outcomes {
                n: correct.count,
                accuracy,
                error_rate: accuracy.map(|a| 1.0 - a),
            },
            calibration: KnownScores { scores: reliability.finish(), n_label_outcomes: scored },
            threshold: evaluation.threshold().map(|threshold| {
                let covered: Tally =
                    confidences.iter().map(|confidence| *confidence >= threshold).collect();
                Coverage { threshold, n: total, share: covered.share() }
            }),
            confidence: Confidence::new(confidences, *evaluation.calibration_bins),
            routing: Routing {
                n_actions: abstained.count,
                abstention_rate: abstained.share(),
                human_review_rate: reviewed.share(),
                n_fallback: fell_back.count,
                fallback_rate: fell_back.share(),
            },
            latency_ms: Amounts { total: None, ..Amounts::new(latencies) },
            cost: Amounts::new(costs),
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
        let distance = stats::tv_distance(&baseline.confidence.shares(), &now.confidence.shares());
        Self {
            confidence_mean_delta: stats::change(baseline.confidence.mean, now.confidence.mean),
            confidence_tv_distance: Some(distance),
            accuracy_drop: stats::change(now.outcomes.accuracy, baseline.outcomes.accuracy),
            ece_increase: stats::change(
                baseline.calibration.scores.ece,
                now.calibration.scores.ece,
            ),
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
            Gate::Accuracy => measured(self.outcomes.accuracy),
            Gate::ErrorRate => measured(self.outcomes.error_rate),
            Gate::Ece => measured(self.calibration.scores.ece),
            Gate::Brier => measured(self.calibration.scores.brier),
            Gate::Nll => measured(self.calibration.scores.nll),
            Gate::ThresholdCoverage => measured(self.threshold.as_ref().and_then(|t| t.share)),
            Gate::AbstentionRate => measured(self.routing.abstention_rate),
            Gate::FallbackRate => measured(self.routing.fallback_rate),
            Gate::ConfidenceTvDistance => drifted(drift.confidence_tv_distance),
            Gate::AccuracyDrop => drifted(drift.accuracy_drop),
            Gate::EceIncrease => drifted(drift.ece_increase),
        })
    }
}
