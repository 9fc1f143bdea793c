//! A production check as JSON, and as people see it.

use serde::Serialize;

use super::measure::{Measured, Metrics};
use super::{ProductionCheck, Records};
use crate::eval::checks::Status;
use crate::eval::render::{
    self, Block, Document, Each, Outline, decimal, object, short_hash, signed,
};

impl Records {
    fn json(&self) -> impl Serialize {
        let rows = &self.rows;
        object! { path: rows.path.to_string_lossy(), hash: &rows.hash, n_records: rows.items.len() }
    }

    fn file(&self) -> String {
        short_hash(Some(&self.rows.path.to_string_lossy()), &self.rows.hash)
    }
}

impl ProductionCheck<'_> {
    pub(super) fn json(&self) -> impl Serialize {
        let (contract, counts) = (self.contract, &self.measured.metrics.counts);
        let segments = self.segments.iter().map(|segment| {
            object! {
                key: &segment.key,
                value: &segment.value,
                metrics: &segment.metrics,
                checks: &segment.checks,
                status: Status::of(&segment.checks),
            }
        });
        object! {
            #[serde(flatten)]
            stamp: render::stamp("check_version", &self.created_at, self.status()),
            contract: contract.info(),
            evaluation: &contract.evaluation,
            config: &contract.production,
            dataset: object! {
                #[serde(flatten)]
                file: self.records.json(),
                n_outcomes: counts.with_outcome,
                n_correctness: counts.with_correctness,
            },
            baseline: self.baseline.as_ref().map(|(records, metrics)| object! {
                source: records.source,
                #[serde(flatten)]
                file: records.json(),
                metrics: metrics,
            }),
            #[serde(flatten)]
            measured: &self.measured,
            segments: Each(segments),
            checks: &self.checks,
            records: Each(self.records.rows.items.iter().map(|record| record.json(&contract.decision))),
        }
    }

    pub(crate) fn outline(&self) -> Outline<'_> {
        let Measured { metrics, drift } = &self.measured;
        let contract = self.contract.info();
        let mut sources = vec![
            ("contract", short_hash(contract.path.as_deref(), &contract.hash)),
            ("records", self.records.file()),
        ];
        let mut facts = facts(metrics);
        facts.extend(self.pooled_models().map(|note| ("Models", note)));
        if let Some((records, before)) = &self.baseline {
            sources.push((
                "baseline",
                format!("{} · {} records", records.file(), before.counts.total),
            ));
            let [mean, accuracy, ece] =
                [drift.confidence_mean_delta, drift.accuracy_drop, drift.ece_increase].map(signed);
            let confidence =
                format!("confidence TV {}, mean {mean}", decimal(drift.confidence_tv_distance, 3));
            facts.push((
                "Drift",
                format!("{confidence} · accuracy drop {accuracy} · ECE increase {ece}"),
            ));
        }
        let segments = self.segments.iter().map(|segment| {
            [
                Status::of(&segment.checks).shouted().into(),
                segment.name.clone(),
                segment.metrics.counts.total.to_string(),
                decimal(segment.metrics.outcomes.accuracy, 3),
                decimal(segment.metrics.calibration.scores.ece, 3),
            ]
        });
        let segments =
            Block::table("Segments", ["status", "segment", "records", "accuracy", "ECE"], segments);
        let status = self.status();
        Outline {
            title: contract.decision.title("curbi eval check"),
            status,
            summary: vec![Block::Facts(sources), Block::Facts(facts), segments],
            checks: &self.checks,
            details: Vec::new(),
            verdict: status.verdict(),
        }
    }
}

fn facts(metrics: &Metrics) -> Vec<(&'static str, String)> {
    let Metrics { counts, outcomes, calibration, confidence, threshold, routing, .. } = metrics;
    let show = |value| decimal(value, 3);
    let (total, judged, labeled) = (counts.total, counts.with_correctness, counts.with_outcome);
    let [accuracy, error_rate] = [outcomes.accuracy, outcomes.error_rate].map(show);
    let [mean, p50, p95] = [confidence.mean, confidence.p50, confidence.p95].map(show);
    let [abstain, fallback, review] =
        [routing.abstention_rate, routing.fallback_rate, routing.human_review_rate].map(show);
    let mut facts = vec![
        (
            "Records",
            format!("{total} total · {judged} known right or wrong · {labeled} with an outcome"),
        ),
        ("Outcomes", format!("accuracy {accuracy} · error rate {error_rate}")),
        ("Calibration", calibration.scores.to_string()),
        ("Confidence", format!("mean {mean} · p50 {p50} · p95 {p95}")),
        ("Routing", format!("abstain {abstain} · fallback {fallback} · review {review}")),
    ];
    facts.extend(threshold.as_ref().map(|covered| {
        (
            "Threshold",
            format!("confidence >= {}: coverage {}", covered.threshold, show(covered.share)),
        )
    }));
    facts
}
