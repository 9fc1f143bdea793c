//! The page of `curbi eval test` and `curbi eval report`.

use super::confusion::confusion;
use super::{Judged, decimal, frame, measure, mistakes};
use crate::data::wording::{counted, number, percent};
use crate::eval::answer::Outcome;
use crate::eval::render::Block;
use crate::eval::{Case, Report};
use crate::html::Page;
use crate::html::plot::{self, BLUE, Marks};
use crate::html::table::{Cell, Table};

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
    let mut page = frame(report.outline(), &finding, facts);

    let answers = || report.sides().filter_map(judged);
    let labels: Vec<_> = report.decision().labels().collect();
    let (curve, bins) = measure(answers(), &report.evaluation);
    let marks = Marks { threshold: report.evaluation.confidence_threshold, ..Marks::default() };
    page.figures.extend(plot::thresholds(&curve, &marks));
    page.figures.extend(plot::reliability(&[(BLUE, "labelled answers", &bins)]));
    page.tables.extend([
        confusion(answers(), &labels),
        mistakes(answers(), &labels),
        errors(report),
    ]);
    if let Some(properties) = &report.properties {
        page.tables
            .extend([properties.table(), properties.failing_pairs(&report.cases)].map(table));
    }
    page
}

pub(super) fn judged<'a>((case, outcome): (&'a Case, &'a Outcome)) -> Option<Judged<'a>> {
    let answer = outcome.as_ref().ok()?.distribution();
    let (label, is_right) = (case.expected, case.expected? == answer.selected());
    Some(Judged { id: case.id(), input: Some(case.input()), answer, label, is_right })
}

fn errors(report: &Report) -> Table {
    Table::new(
        "Errors",
        "Cases without an answer.",
        ["Case", "Input", "Error"],
        report.results().filter_map(|(case, outcome)| Some((case, outcome.err()?))),
        |(case, error)| {
            [
                Cell::text(case.id()),
                Cell::input(&case.input().text()),
                Cell::text(&error.to_string()),
            ]
        },
    )
}

/// What the text shows of the properties, as it is.
fn table(block: Block) -> Table {
    match block {
        Block::Table { title, header, rows } => Table::new(title, "", header, rows, |row| {
            row.iter().map(|text| Cell::text(text)).collect::<Vec<_>>()
        }),
        Block::List { title, total, entries } => {
            let caption = "Changes to a case that should not have moved its answer, and did.";
            Table::new(title, caption, ["Pair", "What happened"], entries, |entry| {
                [Cell::text(&entry.name), Cell::lines(&entry.lines)]
            })
            .out_of(total)
        }
        Block::Facts(facts) => Table::new("", "", ["", ""], facts, |(name, value)| {
            [Cell::text(name), Cell::text(&value)]
        }),
    }
}
