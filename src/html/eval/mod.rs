//! The pages of `curbi eval`, and what they share.

mod check;
mod confusion;
mod diff;
mod report;

use itertools::Itertools;

pub use self::check::check;
pub use self::diff::diff;
pub use self::report::report;
use super::Page;
use super::plot::Curve;
use super::table::{Cell, Table};
use crate::calibrate::{Ranked, Ranking};
use crate::eval::metrics::Evaluation;
use crate::eval::metrics::calibration::Reliability;
use crate::eval::render::{Block, Outline};
use crate::eval::{Bin, Distribution, Input, Status};

/// How many broken checks are named under the verdict. The table of checks has more.
const NAMED_CHECKS: usize = 3;

/// A page with the document's title, status, checks and sources. `finding` starts its sentence.
fn frame<const N: usize>(
    outline: Outline<'_>,
    finding: &str,
    facts: [(&'static str, Option<String>); N],
) -> Page {
    let checks = outline.checks.iter().sorted_by_key(|check| std::cmp::Reverse(check.status));
    let broken = checks.clone().take_while(|check| check.status != Status::Pass);
    let sources = outline.summary.into_iter().flat_map(|block| match block {
        Block::Facts(facts) => facts,
        _ => Vec::new(),
    });
    let table = Table::new(
        "Checks",
        "The contract's gates, the broken ones first.",
        ["Status", "Gate", "Finding"],
        checks,
        |check| [Cell::status(check.status), Cell::text(&check.gate), Cell::text(&check.message)],
    );
    Page {
        title: outline.title,
        status: outline.status,
        badge: outline.status.as_str(),
        verdict: format!("{finding}; {}.", outline.verdict),
        notes: broken.take(NAMED_CHECKS).map(|check| check.message.clone()).collect(),
        facts: facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
        figures: Vec::new(),
        tables: vec![table],
        sources: sources.collect(),
    }
}

/// An answer that is known to be right or wrong.
#[derive(Clone, Copy)]
struct Judged<'a> {
    id: &'a str,
    input: Option<&'a Input>,
    answer: &'a Distribution,
    label: Option<usize>,
    is_right: bool,
}

/// What the plots need of some answers.
fn measure<'a>(
    answers: impl Iterator<Item = Judged<'a>>,
    evaluation: &Evaluation,
) -> (Curve, Vec<Bin>) {
    let mut reliability = Reliability::new(evaluation.calibration_bins);
    let rank = |Judged { answer, is_right, .. }| {
        reliability.add(answer.confidence(), is_right);
        Ranked::labelled(answer.confidence(), is_right)
    };
    let ranked: Vec<_> = answers.map(rank).collect();
    let cases = ranked.len();
    let points = Ranking::new(ranked, 1).curve(evaluation.confidence_threshold);
    (Curve { points, cases }, reliability.finish().reliability)
}

fn mistakes<'a>(answers: impl Iterator<Item = Judged<'a>>, labels: &[&str]) -> Table {
    let wrong = answers.filter(|judged| !judged.is_right);
    Table::new(
        "The surest mistakes",
        "Wrong answers, the most confident first. Check their labels first.",
        ["Case", "Input", "Answer", "Label", "Confidence"],
        wrong.sorted_by(|a, b| b.answer.confidence().total_cmp(&a.answer.confidence())),
        |judged| {
            [
                Cell::text(judged.id),
                Cell::or_absent(judged.input.map(|input| Cell::input(&input.text()))),
                Cell::text(labels[judged.answer.selected()]),
                Cell::text(judged.label.map_or("another option", |label| labels[label])),
                Cell::decimal(Some(judged.answer.confidence())),
            ]
        },
    )
}

fn decimal(value: f64) -> String {
    format!("{value:.3}")
}
