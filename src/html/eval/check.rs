//! The page of `curbi eval check`.

use itertools::Itertools;

use super::confusion::confusion;
use super::{Judged, decimal, frame, measure, mistakes};
use crate::data::wording::{counted, number, percent};
use crate::eval::metrics::stats;
use crate::eval::{ProductionCheck, Records, Status};
use crate::html::Page;
use crate::html::plot::{self, BLUE, GREY, Marks};
use crate::html::table::{Cell, Table};

/// The page for production records: the curves beside the baseline's, how confidence has drifted,
/// each segment, and the surest mistakes.
pub fn check(check: &ProductionCheck<'_>) -> Page {
    let (metrics, drift) = (&check.measured.metrics, &check.measured.drift);
    let counts = &metrics.counts;
    let finding = match metrics.outcomes.accuracy {
        Some(accuracy) => format!(
            "The model was right on {} of {} with a known outcome",
            percent(accuracy),
            counted(counts.with_correctness, "decision")
        ),
        None => format!("Of {}, none has a known outcome", counted(counts.total, "decision")),
    };
    let before = check.baseline.as_ref();
    let facts = [
        ("Accuracy", metrics.outcomes.accuracy.map(percent)),
        ("Baseline accuracy", before.and_then(|(_, old)| old.outcomes.accuracy).map(percent)),
        ("Calibration error", metrics.calibration.scores.ece.map(decimal)),
        ("Coverage", metrics.threshold.as_ref().and_then(|covered| covered.share).map(percent)),
        ("Confidence drift", drift.confidence_tv_distance.map(decimal)),
        ("Records", Some(number(counts.total))),
    ];
    let mut page = frame(check.outline(), &finding, facts);
    page.notes.extend(check.pooled_models());

    let evaluation = &check.contract.evaluation;
    let (curve, bins) = measure(answers(check.records), evaluation);
    let earlier = before.map(|(records, _)| measure(answers(records), evaluation));
    let baseline = earlier.as_ref().map(|(curve, _)| curve);
    let marks = Marks { threshold: evaluation.confidence_threshold, baseline, ..Marks::default() };
    page.figures.extend(plot::thresholds(&curve, &marks));
    let old = earlier.iter().map(|(_, bins)| (GREY, "baseline", bins.as_slice()));
    page.figures.extend(plot::reliability(&old.chain([(BLUE, "now", &*bins)]).collect_vec()));
    let old = before.iter().map(|(_, old)| (GREY, "baseline", &*old.confidence.histogram));
    let now = (BLUE, "now", &*metrics.confidence.histogram);
    // If every record has an outcome and there is nothing to compare, the counts above say it all.
    if before.is_some() || counts.with_correctness < counts.total {
        page.figures.extend(plot::confidence(&old.chain([now]).collect_vec()));
    }

    let labels = check.contract.decision().labels().collect_vec();
    page.tables.extend([
        segments(check),
        confusion(answers(check.records), &labels),
        mistakes(answers(check.records), &labels),
    ]);
    page
}

fn answers(records: &Records) -> impl Iterator<Item = Judged<'_>> {
    records.rows.items.iter().filter_map(|record| {
        Some(Judged {
            id: &record.id,
            input: record.input.as_ref(),
            answer: &record.distribution,
            label: record.outcome,
            is_right: record.is_correct?,
        })
    })
}

fn segments(check: &ProductionCheck<'_>) -> Table {
    let overall = check.measured.metrics.outcomes.accuracy;
    let segments = check.segments.iter().map(|segment| {
        let gap = stats::change(overall, segment.metrics.outcomes.accuracy);
        (Status::of(&segment.checks), gap, segment)
    });
    Table::new(
        "Shift by segment",
        "Each segment's accuracy against that of all records, the worst first.",
        ["Status", "Segment", "Records", "Accuracy", "Calibration error", "Against all"],
        segments.sorted_by(|a, b| {
            b.0.cmp(&a.0).then(a.1.unwrap_or(0.0).total_cmp(&b.1.unwrap_or(0.0)))
        }),
        |(status, gap, segment)| {
            [
                Cell::status(status),
                Cell::text(&segment.name),
                Cell::count(segment.metrics.counts.total),
                Cell::percent(segment.metrics.outcomes.accuracy),
                Cell::decimal(segment.metrics.calibration.scores.ece),
                Cell::shift(gap),
            ]
        },
    )
}
