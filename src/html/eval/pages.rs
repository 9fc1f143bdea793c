//! What each of the three pages leads with, and which cases it shows.

use itertools::Itertools;

use super::frame::{self, Judged, MOST_LABELS, frame};
use crate::data::wording::{counted, number, percent};
use crate::eval::answer::CallResult;
use crate::eval::diff::measure::Match;
use crate::eval::render::table::{Cell, Table};
use crate::eval::render::{Content, confusion};
use crate::eval::{Case, Diff, Distribution, ProductionCheck, Report, Traffic};
use crate::html::Page;
use crate::html::plot::{self, BLUE, GREY};

/// The page for an evaluation: accuracy and coverage against the threshold, reliability,
/// confusion, and the cases that went worst.
pub fn report(report: &Report) -> Page {
    let metrics = report.metrics();
    let (counts, scores) = (&metrics.counts, &metrics.classification);
    let finding = match scores.accuracy {
        Some(accuracy) => {
            let cases = counted(scores.n, "labelled case");
            format!("The model is right on {} of {cases}", percent(accuracy))
        }
        None => format!("The model answered {}, none labelled", counted(counts.succeeded, "case")),
    };
    let facts = [
        ("Accuracy", scores.accuracy.map(percent)),
        ("Macro F1", scores.macro_f1.map(decimal)),
        ("Calibration error", metrics.calibration.ece.map(decimal)),
        ("Coverage", metrics.selective.as_ref().and_then(|s| s.coverage).map(percent)),
        ("Cases", Some(number(counts.total))),
        ("Errors", Some(number(counts.errored))),
    ];
    let confusion = confusion::table(&scores.confusion, &report.decision().labels, MOST_LABELS);
    let mut page = frame(report.outline_with(confusion), &finding, facts);
    let answers = || report.sides().filter_map(judged);
    frame::plot(&mut page, ("labelled answers", answers()), std::iter::empty(), &report.evaluation);
    page.tables.extend([frame::mistakes(answers(), report.decision()), errors(report)]);
    if let Some(properties) = &report.properties {
        frame::add(&mut page, properties.failing_pairs(&report.cases));
    }
    page
}

fn judged<'a>((case, result): (&'a Case, &'a CallResult)) -> Option<Judged<'a>> {
    let answer = result.as_ref().ok()?.distribution();
    let (label, is_right) = (case.expected, case.expected? == answer.selected());
    Some(Judged { id: case.id(), input: Some(case.input()), answer, label, is_right })
}

fn errors(report: &Report) -> Table {
    let errors = report.results().filter_map(|(case, result)| Some((case, result.err()?)));
    Table::for_a_page(("Errors", "Cases without an answer."), errors, |(case, error)| {
        let input = Cell::input(Some(case.input().text()));
        [("Case", Cell::text(case.id())), ("Input", input), ("Error", Cell::text(error))]
    })
}

/// The page for a comparison: both models' curves, the shift in each segment, and the answers
/// that changed for the worse.
pub fn diff(diff: &Diff<'_>) -> Page {
    let counts = &diff.counts;
    let [baseline, candidate] = diff.metrics.each_ref().map(|side| side.classification.accuracy);
    let changed =
        format!("{} of {}", number(counts.answer_flips), counted(counts.compared, "answer"));
    let finding = match baseline.zip(candidate) {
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
        ("Baseline accuracy", baseline.map(percent)),
        ("Accuracy", candidate.map(percent)),
        ("Answers changed", diff.shift.answer_flip_rate.map(percent)),
        ("Newly wrong", Some(number(counts.newly_wrong))),
        ("Newly right", Some(number(counts.newly_correct))),
        ("Newly errored", Some(number(counts.newly_errored))),
    ];
    let mut page = frame(diff.outline(), &finding, facts);
    let answers = || diff.matches().filter_map(|found| judged(found.candidate));
    let earlier = diff.matches().filter_map(|found| judged(found.baseline));
    frame::plot(&mut page, ("candidate", answers()), earlier, &diff.candidate.evaluation);
    let mut confusion = frame::confusion(answers(), diff.candidate.decision());
    confusion.title = "The candidate's confusion".into();
    page.tables.extend([confusion, changes(diff)]);
    page
}

fn changes(diff: &Diff<'_>) -> Table {
    // Right answers that were lost come first, and of those the ones now most surely wrong.
    let harm = |found: &Match<'_>| {
        let is_right = |side| judged(side).is_some_and(|judged| judged.is_right);
        let lost = f64::from(is_right(found.baseline)) - f64::from(is_right(found.candidate));
        2.0 * lost + found.answers()[1].map_or(0.0, Distribution::confidence)
    };
    let changed = diff.changes().map(|(_, found)| found);
    let worst_first = changed.sorted_by(|a, b| harm(b).total_cmp(&harm(a)));
    let heading = ("Changed answers", "Those that were right and no longer are come first.");
    Table::for_a_page(heading, worst_first, |Match { baseline, candidate: (case, result) }| {
        let report = &diff.candidate;
        [
            ("Case", Cell::text(case.id())),
            ("Input", Cell::input(Some(case.input().text()))),
            ("Label", case.expected().map_or(Cell::Absent, |at| Cell::text(report.label(at)))),
            ("Baseline", Cell::Text(report.said(baseline.1))),
            ("Candidate", Cell::Text(report.said(result))),
        ]
    })
}

/// The page for production records: the curves beside the baseline's, how confidence has drifted,
/// each segment, and the surest mistakes.
pub fn check(check: &ProductionCheck<'_>) -> Page {
    let (metrics, drift) = (&check.metrics, &check.drift);
    let finding = match metrics.right.share().map(percent) {
        Some(accuracy) => {
            let decisions = counted(metrics.right.count, "decision");
            format!("The model was right on {accuracy} of {decisions} with a known outcome")
        }
        None => format!("Of {}, none has a known outcome", counted(metrics.total, "decision")),
    };
    let before = check.baseline.as_ref();
    let facts = [
        ("Accuracy", metrics.right.share().map(percent)),
        ("Baseline accuracy", before.and_then(|(_, old)| old.right.share()).map(percent)),
        ("Calibration error", metrics.scores.ece.map(decimal)),
        ("Coverage", metrics.coverage.map(|(_, share)| percent(share))),
        ("Confidence drift", drift.confidence_tv_distance.map(decimal)),
        ("Records", Some(number(metrics.total))),
    ];
    let mut page = frame(check.outline(), &finding, facts);
    page.notes.extend(check.pooled_models());
    let (decision, now) = (check.contract.decision(), || answers(check.records));
    let earlier = before.into_iter().flat_map(|(records, _)| answers(records));
    frame::plot(&mut page, ("now", now()), earlier, &check.contract.evaluation);
    // If every record has an outcome and there is nothing to compare, the counts above say it all.
    if before.is_some() || metrics.right.count < metrics.total {
        let old = before.iter().map(|(_, old)| (GREY, "baseline", &*old.histogram));
        let series = old.chain([(BLUE, "now", &*metrics.histogram)]);
        page.figures.extend(plot::confidence(&series.collect_vec()));
    }
    page.tables.extend([frame::confusion(now(), decision), frame::mistakes(now(), decision)]);
    page
}

fn answers(records: &Traffic) -> impl Iterator<Item = Judged<'_>> {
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

fn decimal(value: f64) -> String {
    format!("{value:.3}")
}
