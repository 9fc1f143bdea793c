//! The page of `curbi eval diff`.

use itertools::Itertools;

use super::confusion::confusion;
use super::report::judged;
use super::{frame, measure};
use crate::data::wording::{counted, number, percent};
use crate::eval::diff::measure::{Match, Segment};
use crate::eval::{Diff, Distribution};
use crate::html::Page;
use crate::html::plot::{self, BLUE, GREY, Marks};
use crate::html::table::{Cell, Table};

/// The page for a comparison: both models' curves, the shift in each segment, and the answers
/// that changed for the worse.
pub fn diff(diff: &Diff<'_>) -> Page {
    let (counts, accuracy) = (&diff.measured.counts, diff.measured.metrics.accuracy);
    let changed =
        format!("{} of {}", number(counts.answer_flips), counted(counts.compared, "answer"));
    let finding = match accuracy.baseline.zip(accuracy.candidate) {
        Some((before, after)) if before == after => {
            format!("The candidate changes {changed}, and accuracy stays at {}", percent(after))
        }
        Some((before, after)) => {
            let (before, after) = (percent(before), percent(after));
            format!("The candidate changes {changed}, and accuracy goes from {before} to {after}")
        }
        None => format!("The candidate changes {changed}"),
    };
    let facts = [
        ("Baseline accuracy", accuracy.baseline.map(percent)),
        ("Accuracy", accuracy.candidate.map(percent)),
        ("Answers changed", diff.measured.shift.answer_flip_rate.map(percent)),
        ("Newly wrong", Some(number(counts.newly_wrong))),
        ("Newly right", Some(number(counts.newly_correct))),
        ("Newly errored", Some(number(counts.newly_errored))),
    ];
    let mut page = frame(diff.outline(), &finding, facts);

    let evaluation = &diff.candidate.evaluation;
    let answers = || diff.matches.iter().filter_map(|found| judged(found.candidate));
    let earlier = diff.matches.iter().filter_map(|found| judged(found.baseline));
    let ((before, old_bins), (after, bins)) =
        (measure(earlier, evaluation), measure(answers(), evaluation));
    let threshold = evaluation.confidence_threshold;
    let marks = Marks { threshold, baseline: Some(&before), ..Marks::default() };
    page.figures.extend(plot::thresholds(&after, &marks));
    page.figures
        .extend(plot::reliability(&[(GREY, "baseline", &old_bins), (BLUE, "candidate", &bins)]));

    let mut confusion = confusion(answers(), &diff.candidate.decision().labels().collect_vec());
    confusion.title = "The candidate's confusion".into();
    page.tables.extend([segments(diff), metrics(diff), confusion, changes(diff)]);
    page
}

fn segments(diff: &Diff<'_>) -> Table {
    let segments = &diff.measured.segments;
    let drop = |segment: &Segment| segment.accuracy_drop.unwrap_or(0.0);
    Table::new(
        "Shift by segment",
        "The change in accuracy, the worst first. Segments too small to be gated come last.",
        ["Segment", "Cases", "Baseline", "Candidate", "Answers changed", "Change"],
        segments.iter().sorted_by(|a, b| b.gated.cmp(&a.gated).then(drop(b).total_cmp(&drop(a)))),
        |segment| {
            [
                Cell::text(&format!("{}={}", segment.key, segment.value)),
                Cell::count(segment.matched),
                Cell::percent(segment.baseline_accuracy),
                Cell::percent(segment.candidate_accuracy),
                Cell::percent(segment.answer_flip_rate),
                Cell::shift(segment.accuracy_drop.map(|drop| -drop)),
            ]
        },
    )
}

fn metrics(diff: &Diff<'_>) -> Table {
    Table::new(
        "Metrics",
        "Over the cases that both reports have.",
        ["Metric", "Baseline", "Candidate", "Change"],
        diff.measured
            .metrics
            .named()
            .filter(|(_, both)| both.baseline.or(both.candidate).is_some()),
        |(name, both)| {
            let [before, after] = [both.baseline, both.candidate].map(Cell::decimal);
            [Cell::text(name), before, after, Cell::change(both.increase)]
        },
    )
}

fn changes(diff: &Diff<'_>) -> Table {
    // Right answers that were lost come first, and of those the ones now most surely wrong.
    let harm = |found: &&Match<'_>| {
        let is_right = |side| judged(side).is_some_and(|judged| judged.is_right);
        let lost = f64::from(is_right(found.baseline)) - f64::from(is_right(found.candidate));
        2.0 * lost + found.answers()[1].map_or(0.0, Distribution::confidence)
    };
    let changed = diff.matches.iter().filter(|found| found.change().is_some());
    Table::new(
        "Changed answers",
        "Those that were right and no longer are come first.",
        ["Case", "Input", "Label", "Baseline", "Candidate"],
        changed.sorted_by(|a, b| harm(b).total_cmp(&harm(a))),
        |Match { baseline, candidate: (case, outcome) }| {
            let report = diff.candidate;
            [
                Cell::text(case.id()),
                Cell::input(&case.input().text()),
                Cell::or_absent(case.expected().map(|label| Cell::text(report.label(label)))),
                Cell::text(&report.said(baseline.1)),
                Cell::text(&report.said(outcome)),
            ]
        },
    )
}
