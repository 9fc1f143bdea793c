//! What the pages of `curbi eval` share.

use itertools::Itertools;

use crate::calibrate::{Ranked, Ranking};
use crate::eval::render::confusion;
use crate::eval::render::outline::{Block, Outline};
use crate::eval::render::table::{Cell, Table};
use crate::eval::settings::evaluation::Evaluation;
use crate::eval::{DecisionSpec, Distribution, Input, Status};
use crate::html::Page;
use crate::html::plot::{self, BLUE, Curve, GREY, Marks};
use crate::stats::reliability::{Bin, Reliability};

/// How many broken checks are named under the verdict. The table of checks has more.
const NAMED_CHECKS: usize = 3;
/// A larger matrix does not fit the page, and is mostly empty.
pub(super) const MOST_LABELS: usize = 14;

/// A page with the outline's checks and summary. `finding` starts its sentence.
pub(super) fn frame(
    outline: Outline<'_>,
    finding: &str,
    facts: [(&'static str, Option<String>); 6],
) -> Page {
    let checks = outline.checks();
    let worst_first = checks.worst_first.iter().map(|&index| &outline.checks[index]);
    let broken = worst_first.take_while(|check| check.status != Status::Pass);
    let mut page = Page {
        title: outline.title,
        status: outline.status,
        badge: outline.status.as_str(),
        verdict: format!("{finding}; {}.", outline.verdict),
        notes: broken.take(NAMED_CHECKS).map(|check| check.message.clone()).collect(),
        facts: facts.into(),
        figures: Vec::new(),
        tables: vec![checks],
        sources: Vec::new(),
    };
    outline.summary.into_iter().for_each(|block| add(&mut page, block));
    page
}

pub(super) fn add(page: &mut Page, block: Block) {
    match block {
        Block::Facts(facts) => page.sources.extend(facts),
        Block::Table(table) => page.tables.push(table),
        Block::List { title, total, entries } => {
            let row =
                |(name, lines)| [("", Cell::Text(name)), ("what happened", Cell::Prose(lines))];
            page.tables.push(Table { total, ..Table::for_a_page((title, ""), entries, row) });
        }
    }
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
pub(super) fn plot<'a>(
    page: &mut Page,
    (name, answers): (&str, impl Iterator<Item = Judged<'a>>),
    baseline: impl Iterator<Item = Judged<'a>>,
    evaluation: &Evaluation,
) {
    let (curve, bins) = measure(answers, evaluation);
    let earlier = Some(measure(baseline, evaluation)).filter(|(curve, _)| curve.cases > 0);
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
    let surest = wrong.sorted_by(|a, b| b.answer.confidence().total_cmp(&a.answer.confidence()));
    let caption = "Wrong answers, the most confident first. Check their labels first.";
    Table::for_a_page(("The surest mistakes", caption), surest, |judged| {
        [
            ("Case", Cell::text(judged.id)),
            ("Input", Cell::input(judged.input.map(Input::text))),
            ("Answer", Cell::text(&labels[judged.answer.selected()])),
            ("Label", Cell::text(judged.label.map_or("another option", |label| &labels[label]))),
            ("Confidence", Cell::Decimal(Some(judged.answer.confidence()))),
        ]
    })
}

pub(super) fn confusion<'a>(
    answers: impl Iterator<Item = Judged<'a>>,
    decision: &DecisionSpec,
) -> Table {
    let pairs =
        answers.filter_map(|judged| Some((judged.label?, judged.answer.selected()))).counts();
    confusion::table(&pairs.into_iter().collect(), &decision.labels, MOST_LABELS)
}
