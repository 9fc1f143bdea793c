//! What the pages of `curbi eval` share.

use itertools::Itertools;

use crate::calibrate::{Ranked, Ranking};
use crate::data::wording::number;
use crate::eval::render::confusion;
use crate::eval::render::outline::{self, Block, Outline};
use crate::eval::settings::evaluation::Evaluation;
use crate::eval::{DecisionSpec, Distribution, Input, Status};
use crate::html::Page;
use crate::html::plot::{self, BLUE, Curve, GREY, Marks};
use crate::html::table::{Cell, Table};
use crate::stats::reliability::{Bin, Reliability};
use crate::text::shortened;

/// How many broken checks are named under the verdict. The table of checks has more.
const NAMED_CHECKS: usize = 3;
/// A larger matrix does not fit the page, and is mostly empty.
pub(super) const MOST_LABELS: usize = 14;
/// A matrix's headings are turned on their side if together they have more characters than this.
const MOST_UPRIGHT: usize = 80;
const HEADING_SHOWN: usize = 40;

/// A page with the outline's checks and summary. `finding` starts its sentence.
pub(super) fn frame(
    outline: &Outline<'_>,
    finding: &str,
    facts: [(&'static str, Option<String>); 6],
) -> Page {
    let checks = outline.checks();
    let worst_first = checks.worst_first.iter().map(|&index| &outline.checks[index]);
    let broken = worst_first.take_while(|check| check.status != Status::Pass);
    let mut page = Page {
        title: outline.title.clone(),
        status: outline.status,
        badge: outline.status.as_str(),
        verdict: format!("{finding}; {}.", outline.verdict),
        notes: broken.take(NAMED_CHECKS).map(|check| check.message.clone()).collect(),
        facts: facts.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
        figures: Vec::new(),
        tables: vec![table(&checks)],
        sources: Vec::new(),
    };
    outline.summary.iter().for_each(|block| add(&mut page, block));
    page
}

pub(super) fn add(page: &mut Page, block: &Block) {
    match block {
        Block::Facts(facts) => page.sources.extend_from_slice(facts),
        Block::Table(shown) => page.tables.push(table(shown)),
        Block::List { title, total, entries } => {
            let row =
                |(name, lines): &(String, Vec<String>)| [Cell::text(name), Cell::lines(lines)];
            page.tables
                .push(Table::new(*title, "", ["", "what happened"], entries, row).out_of(*total));
        }
    }
}

pub(super) fn table(shown: &outline::Table) -> Table {
    use outline::Cell as Value;
    let cell = |value: &Value| match *value {
        Value::Text(ref text) => Cell::text(text),
        Value::Count(count) => Cell::count(count),
        Value::Decimal(value) => Cell::decimal(value),
        Value::Share(share) | Value::Percent(share) => Cell::percent(share),
        Value::Change(change) => Cell::change(change),
        Value::Shift(change) => Cell::shift(change),
        Value::Status(status) => Cell::status(status),
        Value::Confused(count, share, is_right) => {
            let text = if count == 0 { String::new() } else { number(count) };
            // The root keeps a rare mistake visible.
            Cell::new(if is_right { "hit" } else { "miss" }, text).shaded(share.sqrt())
        }
    };
    let names = shown.header.iter().map(|name| shortened(name, HEADING_SHOWN)).collect_vec();
    let row = |&index: &usize| shown.rows[index].iter().map(cell).collect_vec();
    let mut table = Table::new(&shown.title, &shown.caption, &names, &shown.worst_first, row);
    if let Some([_, Value::Confused(..), ..]) = shown.rows.first().map(Vec::as_slice) {
        let is_wide = names.concat().chars().count() > MOST_UPRIGHT;
        table.class = if is_wide { "matrix slanted" } else { "matrix" };
    }
    table
}

/// An answer that is known to be right or wrong.
#[derive(Clone, Copy)]
pub(super) struct Judged<'a> {
    pub(super) id: &'a str,
    pub(super) input: Option<&'a Input>,
    pub(super) answer: &'a Distribution,
    pub(super) label: Option<usize>,
    pub(super) is_right: bool,
}

/// Plots accuracy, coverage and reliability for `answers`, beside those of any `baseline`.
pub(super) fn plot<'a, A: Iterator<Item = Judged<'a>>>(
    page: &mut Page,
    (name, answers): (&str, impl Iterator<Item = Judged<'a>>),
    baseline: Option<A>,
    evaluation: &Evaluation,
) {
    let ((curve, bins), earlier) =
        (measure(answers, evaluation), baseline.map(|a| measure(a, evaluation)));
    let baseline = earlier.as_ref().map(|(curve, _)| curve);
    let marks = Marks { threshold: evaluation.threshold(), baseline, ..Marks::default() };
    page.figures.extend(plot::thresholds(&curve, &marks));
    let old = earlier.iter().map(|(_, bins)| (GREY, "baseline", bins.as_slice()));
    page.figures.extend(plot::reliability(&old.chain([(BLUE, name, &*bins)]).collect_vec()));
}

/// What the plots need of some answers.
fn measure<'a>(
    answers: impl Iterator<Item = Judged<'a>>,
    evaluation: &Evaluation,
) -> (Curve, Vec<Bin>) {
    let mut reliability = Reliability::new(*evaluation.calibration_bins);
    let rank = |Judged { answer, is_right, .. }| {
        reliability.add(answer.confidence(), is_right);
        Ranked::labelled(answer.confidence(), is_right)
    };
    let ranked: Vec<_> = answers.map(rank).collect();
    let cases = ranked.len();
    let points = Ranking::new(ranked, 1).curve(evaluation.threshold());
    (Curve { points, cases }, reliability.finish().reliability)
}

pub(super) fn mistakes<'a>(
    answers: impl Iterator<Item = Judged<'a>>,
    decision: &DecisionSpec,
) -> Table {
    let labels = &decision.labels;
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
                Cell::text(&labels[judged.answer.selected()]),
                Cell::text(judged.label.map_or("another option", |label| &labels[label])),
                Cell::decimal(Some(judged.answer.confidence())),
            ]
        },
    )
}

pub(super) fn confusion<'a>(
    answers: impl Iterator<Item = Judged<'a>>,
    decision: &DecisionSpec,
) -> Table {
    let pairs =
        answers.filter_map(|judged| Some((judged.label?, judged.answer.selected()))).counts();
    table(&confusion::table(&pairs.into_iter().collect(), &decision.labels, MOST_LABELS))
}
