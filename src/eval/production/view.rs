//! A production check as JSON, and as people see it.

use serde::Serialize;

use super::measure::Metrics;
use super::segment::Segment;
use super::{ProductionCheck, Traffic};
use crate::eval::checks::{Check, Status};
use crate::eval::json::{Each, object};
use crate::eval::render::outline::{Block, Outline, calibration_line, short_hash};
use crate::eval::render::table::{Cell, Table, decimal, signed};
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
        let contract = self.contract;
        let segments = self.segments.iter().map(|segment| {
            object! {
                key: &segment.key,
                value: &segment.value,
                metrics: segment.metrics.json(),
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
                n_outcomes: self.metrics.with_outcome,
                n_correctness: self.metrics.right.count,
            },
            baseline: self.baseline.as_ref().map(|(records, metrics)| object! {
                source: records.source,
                #[serde(flatten)]
                file: records.json(),
                metrics: metrics.json(),
            }),
            metrics: self.metrics.json(),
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
            sources.push(("baseline", format!("{} · {} records", records.file(), before.total)));
            let [mean, accuracy, ece] =
                [drift.confidence_mean_delta, drift.accuracy_drop, drift.ece_increase].map(signed);
            let distance = decimal(drift.confidence_tv_distance, 3);
            let outcomes = format!("accuracy drop {accuracy} · ECE increase {ece}");
            facts.push(("Drift", format!("confidence TV {distance}, mean {mean} · {outcomes}")));
        }
        let gap = |it: &Segment| stats::change(metrics.right.share(), it.metrics.right.share());
        let rows = self.segments.iter().map(|segment| {
            [
                ("status", Cell::Status(Status::of(&segment.checks))),
                ("segment", Cell::text(&segment.name)),
                ("records", Cell::Count(segment.metrics.total)),
                ("accuracy", Cell::Share(segment.metrics.right.share())),
                ("ECE", Cell::Decimal(segment.metrics.scores.ece)),
                ("against all", Cell::Shift(gap(segment))),
            ]
        });
        let caption = "Each segment's accuracy against that of all records, the worst first.";
        let segments = Table::new("Segments", caption, rows).ranked(&self.segments, |a, b| {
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
    let Metrics { total, with_outcome, right, confidence, .. } = metrics;
    let show = |value| decimal(value, 3);
    let [accuracy, error_rate] = [right.share(), metrics.error_rate()].map(show);
    let [mean, p50, p95] = [confidence.mean, confidence.p50, confidence.p95].map(show);
    let [abstain, fallback, review] =
        [metrics.abstained, metrics.fell_back, metrics.reviewed].map(|it| show(it.share()));
    let known = format!("{} known right or wrong · {with_outcome} with an outcome", right.count);
    let mut facts = vec![
        ("Records", format!("{total} total · {known}")),
        ("Outcomes", format!("accuracy {accuracy} · error rate {error_rate}")),
        ("Calibration", calibration_line(&metrics.scores)),
        ("Confidence", format!("mean {mean} · p50 {p50} · p95 {p95}")),
        ("Routing", format!("abstain {abstain} · fallback {fallback} · review {review}")),
    ];
    let covered = |(at, share)| ("Threshold", format!("confidence >= {at}: coverage {share:.3}"));
    facts.extend(metrics.coverage.map(covered));
    facts
}
