//! A production check as JSON, and as people see it.

use serde::Serialize;

use super::measure::Metrics;
use super::segment::Segment;
use super::{ProductionCheck, Traffic};
use crate::eval::checks::{Check, Status};
use crate::eval::json::{Each, object};
use crate::eval::render::outline::{
    Block, Cell, Outline, Table, calibration_line, decimal, short_hash, signed,
};
use crate::eval::render::{self, Content, Document};
use crate::stats;

impl Traffic {
    fn json(&self) -> impl Serialize {
        let rows = &self.rows;
        object! { path: rows.path.to_string_lossy(), hash: &rows.hash, n_records: rows.items.len() }
    }

    fn file(&self) -> String {
        short_hash(Some(&self.rows.path.to_string_lossy()), &self.rows.hash)
    }
}

impl Document for ProductionCheck<'_> {
    fn checks(&self) -> &[Check] {
        &self.checks
    }
}

impl Content for ProductionCheck<'_> {
    fn json(&self) -> impl Serialize {
        let (contract, counts) = (self.contract, &self.metrics.counts);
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
            metrics: &self.metrics,
            drift: self.drift,
            segments: Each(segments),
            checks: &self.checks,
            records: Each(self.records.rows.items.iter().map(|record| record.json(&contract.decision))),
        }
    }

    fn outline(&self) -> Outline<'_> {
        let Self { metrics, drift, .. } = self;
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
        let gap =
            |s: &Segment| stats::change(metrics.outcomes.accuracy, s.metrics.outcomes.accuracy);
        let rows = self.segments.iter().map(|segment| {
            [
                Cell::Status(Status::of(&segment.checks)),
                Cell::Text(segment.name.clone()),
                Cell::Count(segment.metrics.counts.total),
                Cell::Share(segment.metrics.outcomes.accuracy),
                Cell::Decimal(segment.metrics.calibration.scores.ece),
                Cell::Shift(gap(segment)),
            ]
        });
        let caption = "Each segment's accuracy against that of all records, the worst first.";
        let header = ["status", "segment", "records", "accuracy", "ECE", "against all"];
        let segments =
            Table::new("Segments", caption, &header, rows).ranked(&self.segments, |a, b| {
                let [a_gap, b_gap] = [a, b].map(|segment| gap(segment).unwrap_or(0.0));
                Status::of(&b.checks).cmp(&Status::of(&a.checks)).then(a_gap.total_cmp(&b_gap))
            });
        let status = self.status();
        Outline {
            title: contract.decision.title("curbi eval check"),
            status,
            summary: vec![Block::Facts(sources), Block::Facts(facts), Block::Table(segments)],
            checks: &self.checks,
            details: Vec::new(),
            verdict: status.verdict(!self.checks.is_empty()),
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
        ("Calibration", calibration_line(&calibration.scores)),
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
