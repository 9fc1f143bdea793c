//! The page of `curbi monitor`.

use std::cmp::Reverse;

use itertools::Itertools;
use plotters::prelude::*;

use super::Page;
use super::canvas::{dashed, draw, grid, short};
use super::plot::{BLUE, Figure, ORANGE};
use crate::data::wording::{chosen_percent, number, percent};
use crate::eval::Status;
use crate::eval::render::table::{Cell, Table};
use crate::monitor::{Monitor, WatchedDecision, WatchedOperation};
use crate::text::{Printable, shortened};

const RED: RGBColor = RGBColor(185, 28, 28);
const HEIGHT: u32 = 280;
const MOST_FIGURES: usize = 6;
/// The powers of ten between which evidence is drawn.
const POWERS: (f64, f64) = (-4.0, 4.0);

/// The page for a monitor: each operation's accuracy, the labels owed, and the evidence over time.
pub fn monitor(monitor: &Monitor) -> Page {
    let decisions = monitor.decisions();
    let operations =
        decisions.iter().flat_map(|it| it.operations.iter().map(move |operation| (it, operation)));
    let operations =
        operations.sorted_by_key(|(_, it)| Reverse((it.has_alarm(), it.all.wrong))).collect_vec();
    let sole = decisions.iter().exactly_one().ok();
    let only = operations.iter().exactly_one().ok();
    let facts = [
        ("Threshold", sole.map(|decision| decision.act_at.to_string())),
        ("Certified right", sole.map(|decision| chosen_percent(decision.target))),
        ("Observed right", only.and_then(|(_, it)| it.accuracy).map(percent)),
        ("Answers acted on", Some(number(operations.iter().map(|(_, it)| it.all.answers).sum()))),
        ("Labels owed", Some(number(decisions.iter().map(|it| it.labels_owed).sum()))),
    ];
    let figures = operations.iter().filter_map(|(it, operation)| evidence(it, operation));
    let source =
        |it: &WatchedDecision| ("decision", format!("{} {}", it.question, it.policy_digest));
    Page {
        title: "Monitor".to_owned(),
        status: if monitor.has_alarm() { Status::Fail } else { Status::Pass },
        badge: if monitor.has_alarm() { "alarm" } else { "no alarm" },
        verdict: monitor.verdict(),
        notes: monitor.notes(),
        facts: facts.into(),
        figures: figures.take(MOST_FIGURES).collect(),
        tables: vec![table(&operations)],
        sources: decisions.iter().map(source).collect(),
    }
}

fn table(operations: &[(&WatchedDecision, &WatchedOperation)]) -> Table {
    let caption = "Accuracy and its 95% interval are of the drawn answers that have a label. Alarms come first.";
    Table::for_a_page(("Operations", caption), operations, |(decision, operation)| {
        let WatchedOperation { drawn, all, .. } = operation;
        let status = if operation.has_alarm() { Status::Fail } else { Status::Pass };
        [
            ("Status", Cell::Status(status)),
            ("Decision", Cell::text(&decision.question)),
            ("Operation", Cell::text(&operation.operation)),
            ("Threshold", Cell::Figure(decision.act_at.to_string())),
            ("Certified", Cell::Figure(chosen_percent(decision.target))),
            ("Accuracy", operation.accuracy_in_words().map_or(Cell::Absent, Cell::Figure)),
            ("Drawn", Cell::Count(drawn.answers)),
            ("Owed", Cell::Count(drawn.answers - drawn.labelled)),
            ("Answers", Cell::Count(all.answers)),
            ("Known wrong", Cell::Count(all.wrong)),
        ]
    })
}

fn evidence(decision: &WatchedDecision, operation: &WatchedOperation) -> Option<Figure> {
    let WatchedOperation { drawn, all, .. } = operation;
    let entries = drawn.trace.iter().chain(&all.trace).map(|&(entry, _)| entry as f64);
    let (first, last) = entries.minmax().into_option()?;
    let limit = all.limit;
    let top = POWERS.1.max(limit.log10().ceil());
    let svg = draw(HEIGHT, |whole| {
        let across = first..last.max(first + 1.0);
        let times = |&power: &f64| match 10_f64.powf(power) {
            _ if power.fract() != 0.0 => String::new(),
            times @ 1.0.. => short(times),
            times => format!("1/{}", short(1.0 / times)),
        };
        let entry =
            |&entry: &f64| if entry.fract() == 0.0 { entry.to_string() } else { String::new() };
        let up = (POWERS.0..top, "evidence", &times as _);
        let mut chart = grid(whole, (across.clone(), "entry of the log", &entry), up)?;
        dashed(&mut chart, [across.start, across.end].map(|at| (at, limit.log10())), RED)?;
        for (sequence, colour) in [(all, ORANGE), (drawn, BLUE)] {
            let point = |&(entry, evidence): &(u64, f64)| {
                (entry as f64, evidence.log10().clamp(POWERS.0, top))
            };
            let points = sequence.trace.iter().map(point);
            chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?;
        }
        Ok(())
    })?;
    let of = format!("{} by {}", operation.operation, decision.question);
    Some(Figure {
        title: "Evidence over time",
        caption: "How much more likely the labels are if the answers got worse. Each mistake raises \
                  it, and each other answer lowers it.",
        svg,
        legend: vec![
            (BLUE, format!("drawn answers for {}", Printable(shortened(&of, 80)))),
            (ORANGE, "all its answers".to_owned()),
            (RED, format!("alarm at {limit:.0}")),
        ],
    })
}
