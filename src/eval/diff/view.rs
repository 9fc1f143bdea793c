//! A diff as JSON, and as people see it.

use std::borrow::Borrow;

use itertools::Itertools;
use serde::Serialize;

use super::compare::Diff;
use super::measure::{ChangeKind, Counts, Match, Segment};
use crate::eval::answer::Distribution;
use crate::eval::checks::Check;
use crate::eval::dataset::Case;
use crate::eval::json::{Each, Members, object};
use crate::eval::metrics::Metrics;
use crate::eval::render::outline::{Block, Outline, input_line};
use crate::eval::render::table::{Cell, Table, decimal, percent, signed};
use crate::eval::render::{self, Content, Document};
use crate::eval::report::Report;
use crate::stats;

fn source(report: &Report<impl Borrow<Case>>) -> String {
    format!("{} · {}", report.file_name().iter().format(""), report.backend)
}

fn side(report: &Report<impl Borrow<Case>>) -> impl Serialize {
    object! {
        path: report.file_name(),
        created_at: &report.created_at,
        mode: report.mode,
        contract_hash: &report.contract.hash,
        dataset: &report.dataset,
        backend: &report.backend,
    }
}

impl Diff<'_> {
    /// The cases whose answer flipped, failed or came back.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (ChangeKind, Match<'_>)> + Clone {
        self.matches().filter_map(|found| Some((found.change()?, found)))
    }

    fn is_same_dataset(&self) -> bool {
        self.baseline.dataset.hash == self.candidate.dataset.hash
    }

    /// Each metric that is compared, on both sides.
    fn deltas(&self) -> [(&'static str, [Option<f64>; 2]); 10] {
        let both = |of: fn(&Metrics) -> Option<f64>| self.metrics.each_ref().map(of);
        [
            ("accuracy", both(|m| m.classification.accuracy)),
            ("macro_f1", both(|m| m.classification.macro_f1)),
            ("ordinal_mae", both(|m| m.classification.ordinal_mae)),
            ("ece", both(|m| m.calibration.ece)),
            ("brier", both(|m| m.calibration.brier)),
            ("nll", both(|m| m.calibration.nll)),
            ("coverage", both(|m| m.selective.as_ref()?.coverage)),
            ("error_rate", both(|m| m.counts.error_rate)),
            ("latency_p50_ms", both(|m| m.latency.p50_ms)),
            ("latency_p95_ms", both(|m| m.latency.p95_ms)),
        ]
    }

    fn metrics_table(&self) -> Table {
        let measured = self.deltas().into_iter().filter(|(_, both)| *both != [None; 2]);
        let rows = measured.map(|(name, [before, after])| {
            [
                ("metric", Cell::text(name)),
                ("baseline", Cell::Decimal(before)),
                ("candidate", Cell::Decimal(after)),
                ("delta", Cell::Change(stats::change(before, after))),
            ]
        });
        Table::new("Metrics", "Over the cases that both reports have.", rows)
    }

    fn segments_table(&self) -> Table {
        let rows = self.segments.iter().map(|segment| {
            let note = if segment.gated { "" } else { " (not gated)" };
            [
                ("segment", Cell::Text(format!("{}={}", segment.key, segment.value))),
                ("cases", Cell::Text(format!("{}{note}", segment.matched))),
                ("baseline", Cell::Share(segment.baseline_accuracy)),
                ("candidate", Cell::Share(segment.candidate_accuracy)),
                ("flips", Cell::Percent(segment.answer_flip_rate)),
                ("change", Cell::Shift(segment.accuracy_drop.map(|drop| -drop))),
            ]
        });
        let caption = "The worst first. Segments too small to be gated come last.";
        let drop = |segment: &Segment| segment.accuracy_drop.unwrap_or(0.0);
        Table::new("Accuracy by segment", caption, rows)
            .ranked(&self.segments, |a, b| b.gated.cmp(&a.gated).then(drop(b).total_cmp(&drop(a))))
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let Counts { matched, compared, only_in_baseline: gone, only_in_candidate: new, .. } =
            self.counts;
        let Counts { answer_flips, newly_wrong, newly_correct, .. } = self.counts;
        let Counts { newly_errored, recovered, still_errored, .. } = self.counts;
        let shift = &self.shift;
        let (flip_rate, moved) =
            (percent(shift.answer_flip_rate), signed(shift.mean_confidence_delta));
        let distances = [shift.mean_tv_distance, shift.max_tv_distance, shift.mean_js_divergence];
        let [mean_tv, max_tv, mean_js] = distances.map(|value| decimal(value, 3));
        let sizes = [shift.mean_abs_confidence_delta, shift.max_abs_confidence_delta];
        let [mean, max] = sizes.map(|value| decimal(value, 3));
        let alone = format!("{gone} only in baseline · {new} only in candidate");
        let turned = format!("{newly_wrong} newly wrong · {newly_correct} newly correct");
        let errors = format!("{newly_errored} new · {recovered} recovered · {still_errored} still");
        vec![
            ("Cases", format!("{matched} matched · {compared} compared · {alone}")),
            ("Answers", format!("{answer_flips} flipped ({flip_rate}) · {turned}")),
            ("Errors", errors),
            ("Shift", format!("mean TV {mean_tv} · max TV {max_tv} · mean JS {mean_js}")),
            ("Confidence", format!("mean shift {moved} · mean size {mean} · max size {max}")),
        ]
    }

    fn entry(&self, found: Match<'_>) -> (String, Vec<String>) {
        let case = found.candidate.0;
        let [before, after] =
            [found.baseline.1, found.candidate.1].map(|side| self.candidate.said(side));
        let expected =
            case.expected.map(|index| format!(", expected {}", self.candidate.label(index)));
        let change = format!("{before} -> {after}{}", expected.unwrap_or_default());
        (case.id.to_string(), vec![change, format!("input: {}", input_line(&case.input))])
    }
}

impl Document for Diff<'_> {
    fn checks(&self) -> &[Check] {
        &self.checks
    }
}

impl Content for Diff<'_> {
    fn json(&self) -> impl Serialize {
        let label = |index| self.candidate.label(index);
        let changes = self.changes().map(move |(kind, found)| {
            let ((case, result), [before, after], both) = (found.candidate, found.answers(), found.compared());
            object! {
                case_id: &case.id,
                kind: kind,
                input: &case.input,
                expected: case.expected.map(label),
                baseline_selected: before.map(Distribution::selected).map(label),
                candidate_selected: after.map(Distribution::selected).map(label),
                baseline_confidence: both.map(|(before, _)| before.confidence()),
                candidate_confidence: after.map(Distribution::confidence),
                tv_distance: both.map(|(p, q)| stats::tv_distance(p.probabilities(), q.probabilities())),
                error: result.as_ref().err().map(ToString::to_string),
            }
        });
        object! {
            #[serde(flatten)]
            stamp: render::stamp("diff_version", &self.created_at, self.status()),
            contract: &self.candidate.contract,
            baseline: side(self.baseline),
            candidate: side(&self.candidate),
            same_dataset: self.is_same_dataset(),
            evaluation: &self.evaluation,
            counts: &self.counts,
            shift: &self.shift,
            metrics: Members(self.deltas().map(|(name, [before, after])| {
                (name, object! { baseline: before, candidate: after, delta: stats::change(before, after) })
            })),
            segments: &self.segments,
            checks: &self.checks,
            changes: Each(changes),
        }
    }

    fn outline(&self) -> Outline<'_> {
        let mut sources =
            vec![("baseline", source(self.baseline)), ("candidate", source(&self.candidate))];
        if !self.is_same_dataset() {
            sources.push(("note", "the datasets differ; cases are matched by id and input".into()));
        }
        let [metrics, segments] = [self.metrics_table(), self.segments_table()].map(Block::Table);
        Outline {
            title: self.candidate.decision().title("curbi eval diff"),
            status: self.status(),
            summary: vec![Block::Facts(sources), Block::Facts(self.facts()), metrics, segments],
            checks: &self.checks,
            details: vec![Block::list("Changes", self.changes(), |(_, found)| self.entry(found))],
            verdict: self.status().verdict(self.has_gates),
        }
    }
}
