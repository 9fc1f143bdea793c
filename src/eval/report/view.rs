//! A report as JSON, and as people see it.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;

use super::{Report, Results};
use crate::eval::answer::{Answer, Distribution, Outcome};
use crate::eval::dataset::Case;
use crate::eval::evaluate::Mode;
use crate::eval::metrics::Metrics;
use crate::eval::render::{
    self, Block, Document, Each, Entry, LISTED, Outline, decimal, excerpt, object, short_hash,
};

/// Past this many labels a full confusion table no longer fits a screen.
const MOST_COLUMNS: usize = 8;

impl Report {
    pub(crate) fn results_context(&self) -> Results<'_> {
        Results { decision: self.decision(), backend: &self.backend }
    }

    pub(crate) fn file_name(&self) -> Option<String> {
        self.path.as_ref().map(|path| path.display().to_string())
    }

    pub(crate) fn label(&self, index: usize) -> &str {
        &self.decision().labels[index]
    }

    pub(super) fn json(&self) -> impl Serialize {
        let results = self.results_context();
        let expected = |case: &Case| case.expected.map(|index| self.label(index));
        let failures = self.failures().map(move |(kind, case, outcome)| {
            let distribution = outcome.as_ref().ok().map(|answer| &answer.distribution);
            object! {
                case_id: &case.id,
                kind: kind,
                input: &case.input,
                expected: expected(case),
                selected: distribution.map(|found| self.label(found.selected())),
                confidence: distribution.map(Distribution::confidence),
                error: outcome.as_ref().err().map(ToString::to_string),
            }
        });
        let rows = self.results().map(move |(case, outcome)| {
            object! {
                case_id: &case.id,
                input: &case.input,
                expected: expected(case),
                metadata: &case.metadata,
                result: outcome.ok().map(|answer| results.json(&case.id, answer)),
                error: outcome.err(),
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

    pub(crate) fn outline(&self) -> Outline<'_> {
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
            summary.extend([Block::Facts(facts), self.confusion()]);
            let entry = |(_, case, outcome)| self.failure(case, outcome);
            details.push(Block::list("Failures", self.failures(), entry));
        }
        if let Some(properties) = &self.properties {
            summary.push(properties.table());
            details.push(properties.failing_pairs(&self.cases));
        }
        let title = self.decision().title("curbi eval");
        Outline { title, status, summary, checks: &self.checks, details, verdict: status.verdict() }
    }

    /// The selected label with its confidence, or the error.
    pub(crate) fn said(&self, outcome: &Outcome) -> String {
        outcome.as_ref().map_or_else(ToString::to_string, |Answer { distribution, .. }| {
            format!("{} ({:.2})", self.label(distribution.selected()), distribution.confidence())
        })
    }

    fn failure(&self, case: &Case, outcome: &Outcome) -> Entry {
        let fault = match case.expected.filter(|_| outcome.is_ok()) {
            Some(expected) => {
                format!("expected {}, got {}", self.label(expected), self.said(outcome))
            }
            None => self.said(outcome),
        };
        Entry {
            name: case.id.to_string(),
            lines: vec![fault, format!("input: {}", excerpt(&case.input))],
        }
    }

    /// Expected against selected for a few labels; for many, the commonest mistakes.
    fn confusion(&self) -> Block {
        let classification = &self.metrics.classification;
        let pairs = &classification.confusion;
        let seen = pairs.keys().flat_map(|&(expected, selected)| [expected, selected]);
        let seen: Vec<usize> = seen.sorted_unstable().dedup().collect();
        if seen.len() > MOST_COLUMNS {
            let mistakes = pairs.iter().filter(|((expected, selected), _)| expected != selected);
            let commonest =
                mistakes.k_smallest_by_key(LISTED, |&(pair, count)| (Reverse(count), pair));
            let rows = commonest.map(|(&(expected, selected), count)| {
                [self.label(expected).into(), self.label(selected).into(), count.to_string()]
            });
            return Block::table(
                "Confusion (commonest mistakes)",
                ["expected", "selected", "cases"],
                rows,
            );
        }
        let line = |name: &str, cell: &dyn Fn(usize) -> String| {
            std::iter::once(name.to_owned()).chain(seen.iter().map(|&label| cell(label))).collect()
        };
        let row = |&expected: &usize| {
            line(self.label(expected), &|selected| {
                classification.confusion(expected, selected).to_string()
            })
        };
        Block::Table {
            title: "Confusion (expected down, selected across)".into(),
            header: line("", &|label| self.label(label).to_owned()),
            rows: seen.iter().map(row).collect(),
        }
    }
}

fn cases(Metrics { counts, .. }: &Metrics) -> String {
    let kinds =
        counts.errors_by_kind.iter().map(|(kind, count)| format!("{kind} {count}")).join(", ");
    let kinds = if kinds.is_empty() { kinds } else { format!(" ({kinds})") };
    format!(
        "{} total · {} decided · {} errored{kinds} · {} labeled",
        counts.total, counts.succeeded, counts.errored, counts.labeled
    )
}

fn measures(metrics: &Metrics) -> impl Iterator<Item = (&'static str, String)> {
    let Metrics { classification, calibration, selective, latency, .. } = metrics;
    let interval = classification.accuracy_interval();
    let accuracy = format!(
        "{}{} · macro-F1 {}{}",
        decimal(classification.accuracy, 3),
        interval
            .map(|(low, high)| format!(" (95% interval {low:.3} to {high:.3})"))
            .unwrap_or_default(),
        decimal(classification.macro_f1, 3),
        classification
            .ordinal_mae
            .map(|mae| format!(" · ordinal MAE {mae:.3}"))
            .unwrap_or_default(),
    );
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
        ("Calibration", Some(calibration.to_string())),
        ("Selective", selective),
        ("Latency ms", Some(format!("mean {mean} · p50 {p50} · p95 {p95} · max {max}"))),
    ];
    lines.into_iter().filter_map(|(name, line)| Some((name, line?)))
}
