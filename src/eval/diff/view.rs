//! A diff as JSON, and as people see it.

use serde::Serialize;

use super::Diff;
use super::measure::{ChangeKind, Counts, Match};
use crate::eval::answer::Distribution;
use crate::eval::metrics::stats;
use crate::eval::render::{
    self, Block, Document, Each, Entry, Outline, decimal, excerpt, object, percent, signed,
};
use crate::eval::report::Report;

fn side(report: &Report) -> impl Serialize {
    object! {
        path: report.file_name(),
        created_at: &report.created_at,
        mode: report.mode,
        contract_hash: &report.contract.hash,
        dataset: &report.dataset,
        backend: &report.backend,
    }
}

impl<'a> Diff<'a> {
    /// The cases whose answer flipped, failed or came back.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (ChangeKind, Match<'a>)> + Clone {
        self.matches.iter().filter_map(|&found| Some((found.change()?, found)))
    }

    fn is_same_dataset(&self) -> bool {
        self.baseline.dataset.hash == self.candidate.dataset.hash
    }

    pub(super) fn json(&self) -> impl Serialize {
        let label = |index| self.candidate.label(index);
        let changes = self.changes().map(move |(kind, found)| {
            let ((case, outcome), [before, after], both) = (found.candidate, found.answers(), found.compared());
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
                error: outcome.as_ref().err().map(ToString::to_string),
            }
        });
        object! {
            #[serde(flatten)]
            stamp: render::stamp("diff_version", &self.created_at, self.status()),
            contract: &self.candidate.contract,
            baseline: side(self.baseline),
            candidate: side(self.candidate),
            same_dataset: self.is_same_dataset(),
            evaluation: &self.evaluation,
            #[serde(flatten)]
            measured: &self.measured,
            checks: &self.checks,
            changes: Each(changes),
        }
    }

    pub(crate) fn outline(&self) -> Outline<'_> {
        let source = |r: &Report| format!("{} · {}", r.file_name().unwrap_or_default(), r.backend);
        let mut sources =
            vec![("baseline", source(self.baseline)), ("candidate", source(self.candidate))];
        if !self.is_same_dataset() {
            sources.push(("note", "the datasets differ; cases are matched by id and input".into()));
        }
        let measured =
            self.measured.metrics.named().filter(|(_, d)| d.baseline.or(d.candidate).is_some());
        let metrics = measured.map(|(name, delta)| {
            [
                name.into(),
                decimal(delta.baseline, 3),
                decimal(delta.candidate, 3),
                signed(delta.increase),
            ]
        });
        let segments = self.measured.segments.iter().map(|segment| {
            [
                format!("{}={}", segment.key, segment.value),
                format!("{}{}", segment.matched, if segment.gated { "" } else { " (not gated)" }),
                decimal(segment.baseline_accuracy, 3),
                decimal(segment.candidate_accuracy, 3),
                percent(segment.answer_flip_rate),
            ]
        });
        let status = self.status();
        Outline {
            title: self.candidate.decision().title("curbi eval diff"),
            status,
            summary: vec![
                Block::Facts(sources),
                Block::Facts(self.facts()),
                Block::table("Metrics", ["metric", "baseline", "candidate", "delta"], metrics),
                Block::table(
                    "Accuracy by segment",
                    ["segment", "cases", "baseline", "candidate", "flips"],
                    segments,
                ),
            ],
            checks: &self.checks,
            details: vec![Block::list("Changes", self.changes(), |(_, found)| self.entry(found))],
            verdict: status.verdict(),
        }
    }

    fn facts(&self) -> Vec<(&'static str, String)> {
        let Counts { matched, compared, only_in_baseline: gone, only_in_candidate: new, .. } =
            self.measured.counts;
        let Counts { answer_flips, newly_wrong, newly_correct, .. } = self.measured.counts;
        let Counts { newly_errored, recovered, still_errored, .. } = self.measured.counts;
        let shift = &self.measured.shift;
        let (flip_rate, moved) =
            (percent(shift.answer_flip_rate), signed(shift.mean_confidence_delta));
        let [mean_tv, max_tv, mean_js, mean_size, max_size] = [
            shift.mean_tv_distance,
            shift.max_tv_distance,
            shift.mean_js_divergence,
            shift.mean_abs_confidence_delta,
            shift.max_abs_confidence_delta,
        ]
        .map(|value| decimal(value, 3));
        let alone = format!("{gone} only in baseline · {new} only in candidate");
        let turned = format!("{newly_wrong} newly wrong · {newly_correct} newly correct");
        vec![
            ("Cases", format!("{matched} matched · {compared} compared · {alone}")),
            ("Answers", format!("{answer_flips} flipped ({flip_rate}) · {turned}")),
            (
                "Errors",
                format!("{newly_errored} new · {recovered} recovered · {still_errored} still"),
            ),
            ("Shift", format!("mean TV {mean_tv} · max TV {max_tv} · mean JS {mean_js}")),
            (
                "Confidence",
                format!("mean shift {moved} · mean size {mean_size} · max size {max_size}"),
            ),
        ]
    }

    fn entry(&self, found: Match<'_>) -> Entry {
        let case = found.candidate.0;
        let [before, after] =
            [found.baseline.1, found.candidate.1].map(|side| self.candidate.said(side));
        let expected =
            case.expected.map(|index| format!(", expected {}", self.candidate.label(index)));
        let change = format!("{before} -> {after}{}", expected.unwrap_or_default());
        Entry {
            name: case.id.to_string(),
            lines: vec![change, format!("input: {}", excerpt(&case.input))],
        }
    }
}
