//! A report as JSON, and as people see it.

use itertools::Itertools;
use serde::Serialize;

use super::model::Report;
use crate::eval::answer::{CallResult, Distribution};
use crate::eval::checks::Check;
use crate::eval::dataset::Case;
use crate::eval::json::{Each, object};
use crate::eval::metrics::{Counts, Metrics};
use crate::eval::options::Mode;
use crate::eval::render::outline::{
    Block, LISTED, Outline, calibration_line, input_line, short_hash,
};
use crate::eval::render::table::{Table, decimal};
use crate::eval::render::{self, Content, Document, confusion};
use crate::eval::results::Results;

/// Past this many labels a full confusion table no longer fits a screen.
const MOST_COLUMNS: usize = 8;

impl Document for Report {
    fn checks(&self) -> &[Check] {
        &self.checks
    }
}

impl Content for Report {
    fn json(&self) -> impl Serialize {
        let results = Results { decision: self.decision(), backend: &self.backend };
        let expected = |case: &Case| case.expected.map(|index| self.label(index));
        let failures = self.failures().map(move |(kind, case, result)| {
            let distribution = result.as_ref().ok().map(|answer| &answer.distribution);
            object! {
                case_id: &case.id,
                kind: kind,
                input: &case.input,
                expected: expected(case),
                selected: distribution.map(|found| self.label(found.selected())),
                confidence: distribution.map(Distribution::confidence),
                error: result.as_ref().err().map(ToString::to_string),
            }
        });
        let rows = self.results().map(move |(case, result)| {
            object! {
                case_id: &case.id,
                input: &case.input,
                expected: expected(case),
                metadata: &case.metadata,
                result: result.ok().map(|answer| results.json(&case.id, answer)),
                error: result.err(),
            }
        });
        object! {
            #[serde(flatten)]
            stamp: render::stamp("report_version", &self.created_at, self.status()),
            mode: self.mode,
            contract: &self.contract,
            dataset: &self.dataset,
            backend: &self.backend,
            health: &self.health,
            evaluation: &self.evaluation,
            #[serde(flatten)]
            gates: &self.gates,
            metrics: &self.metrics,
            checks: &self.checks,
            failures: Each(failures),
            results: Each(rows),
            properties: self.properties.as_ref().map(|found| found.json(results, &self.cases)),
        }
    }

    fn outline(&self) -> Outline<'_> {
        let pairs = &self.metrics.classification.confusion;
        let mut table = confusion::table(pairs, &self.decision().labels, MOST_COLUMNS);
        table.rows.truncate(LISTED);
        self.outline_with(table)
    }
}

impl Report {
    /// The outline, with as large a `confusion` table as its format has room for.
    pub(crate) fn outline_with(&self, confusion: Table) -> Outline<'_> {
        let (contract, dataset, status) = (&self.contract, &self.dataset, self.status());
        let mut summary = vec![Block::Facts(vec![
            ("contract", short_hash(contract.path.as_deref(), &contract.hash)),
            ("dataset", short_hash(dataset.path.as_deref(), &dataset.hash)),
            ("backend", self.backend.to_string()),
        ])];
        let (mut facts, mut details) = (vec![("Cases", cases(&self.metrics))], Vec::new());
        if self.mode == Mode::Fuzz {
            summary.push(Block::Facts(facts));
        } else {
            facts.extend(measures(&self.metrics));
            summary.extend([Block::Facts(facts), Block::Table(confusion)]);
            let entry = |(_, case, result)| self.failure(case, result);
            details.push(Block::list("Failures", self.failures(), entry));
        }
        if let Some(properties) = &self.properties {
            summary.push(properties.table());
            details.push(properties.failing_pairs(&self.cases));
        }
        let title = self.decision().title("curbi eval");
        let verdict = status.verdict(!self.gates.is_empty() || self.properties.is_some());
        Outline { title, status, summary, checks: &self.checks, details, verdict }
    }

    fn failure(&self, case: &Case, result: &CallResult) -> (String, Vec<String>) {
        let fault = match case.expected.filter(|_| result.is_ok()) {
            Some(expected) => {
                format!("expected {}, got {}", self.label(expected), self.said(result))
            }
            None => self.said(result),
        };
        (case.id.to_string(), vec![fault, format!("input: {}", input_line(&case.input))])
    }
}

fn cases(metrics: &Metrics) -> String {
    let Counts { total, succeeded, errored, labeled, errors_by_kind, .. } = &metrics.counts;
    let kinds = errors_by_kind.iter().map(|(kind, count)| format!("{kind} {count}")).join(", ");
    let kinds = if kinds.is_empty() { kinds } else { format!(" ({kinds})") };
    format!("{total} total · {succeeded} decided · {errored} errored{kinds} · {labeled} labeled")
}

fn measures(metrics: &Metrics) -> impl Iterator<Item = (&'static str, String)> {
    let Metrics { classification, calibration, selective, latency, .. } = metrics;
    let in_words = |(low, high)| format!(" (95% interval {low:.3} to {high:.3})");
    let interval = classification.accuracy_interval().map(in_words).unwrap_or_default();
    let mae = classification.ordinal_mae.map(|mae| format!(" · ordinal MAE {mae:.3}"));
    let [accuracy, f1] = [classification.accuracy, classification.macro_f1].map(|x| decimal(x, 3));
    let accuracy = format!("{accuracy}{interval} · macro-F1 {f1}{}", mae.unwrap_or_default());
    let selective = selective.as_ref().map(|selective| {
        let [coverage, abstention, accuracy] =
            [selective.coverage, selective.abstention_rate, selective.selective_accuracy]
                .map(|share| decimal(share, 3));
        let least = selective.threshold;
        format!("confidence >= {least}: coverage {coverage} · abstention {abstention} · accuracy {accuracy}")
    });
    let [mean, p50, p95, max] =
        [latency.mean_ms, latency.p50_ms, latency.p95_ms, latency.max_ms].map(|ms| decimal(ms, 1));
    let lines = [
        ("Accuracy", Some(accuracy)),
        ("Calibration", Some(calibration_line(calibration))),
        ("Selective", selective),
        ("Latency ms", Some(format!("mean {mean} · p50 {p50} · p95 {p95} · max {max}"))),
    ];
    lines.into_iter().filter_map(|(name, line)| Some((name, line?)))
}
