//! The page of `curbi calibrate`.

use super::Page;
use super::plot::{self, BLUE, Curve, Marks};
use crate::calibrate::{ASSUMPTION, Calibration};
use crate::data::wording::{chosen_percent, number, percent};
use crate::eval::Status;
use crate::eval::render::table::{Cell, Table};
use crate::route::reaches;

/// The page for a calibration: the threshold, how accuracy and coverage move with it, each
/// operation's share, and the surest mistakes.
pub fn calibration(calibration: &Calibration<'_>) -> Page {
    let (sample, target, act_at) = (calibration.sample, calibration.target(), calibration.act_at());
    let marks = Marks { threshold: act_at, target: Some(target.accuracy()), baseline: None };
    let curve = Curve { points: sample.ranking.curve(act_at), cases: sample.counted() };
    let figures = [
        plot::thresholds(&curve, &marks),
        plot::reliability(&[(BLUE, "labelled answers", &sample.reliability)]),
    ];
    let promise = if act_at.is_some() { "Guaranteed right" } else { "Target" };
    let facts = [
        ("Threshold", Some(act_at.map_or_else(|| "none".to_owned(), |at| at.to_string()))),
        (promise, Some(chosen_percent(target.accuracy()))),
        ("Observed right", calibration.accuracy().map(percent)),
        ("Cases covered", act_at.map(|_| percent(calibration.coverage()))),
        ("Labelled cases", Some(number(calibration.cases()))),
    ];
    let mut sources = calibration.provenance();
    sources.extend(sample.origin.digest.clone().map(|digest| ("digest", digest)));
    Page {
        title: format!("Calibration of {}", sample.subject()),
        status: if act_at.is_some() { Status::Pass } else { Status::Fail },
        badge: if act_at.is_some() { "certified" } else { "not certified" },
        verdict: calibration.verdict(),
        notes: calibration.notes().into_iter().chain([ASSUMPTION.to_owned()]).collect(),
        facts: facts.into(),
        figures: figures.into_iter().flatten().collect(),
        tables: vec![operations(calibration), mistakes(calibration)],
        sources,
    }
}

fn operations(calibration: &Calibration<'_>) -> Table {
    let offered = calibration.sample.ranking.tally_all();
    let groups = calibration.groups().iter().zip(offered);
    let mut groups: Vec<_> = groups.filter(|(group, _)| group.operation.is_some()).collect();
    // The weakest comes first: the least accurate or, without a threshold, the least seen.
    groups.sort_by(|(a, a_all), (b, b_all)| {
        let (a, b) = (a.accuracy.unwrap_or(0.0), b.accuracy.unwrap_or(0.0));
        a.total_cmp(&b).then(a_all.count.cmp(&b_all.count))
    });
    let at_threshold = |cell| calibration.act_at().map_or(Cell::Absent, |_| cell);
    let heading = ("Operations", "Each needs evidence of its own. The weakest comes first.");
    Table::for_a_page(heading, groups, |(group, all)| {
        [
            ("Operation", Cell::text(group.operation.as_deref().unwrap_or_default())),
            ("Answers", Cell::Count(all.count)),
            ("Right", Cell::Percent(all.share())),
            ("At the threshold", at_threshold(Cell::Count(group.acted))),
            ("Right there", Cell::Percent(group.accuracy)),
            ("Unwarranted let through", at_threshold(Cell::Percent(group.let_through))),
        ]
    })
}

fn mistakes(calibration: &Calibration<'_>) -> Table {
    let sample = calibration.sample;
    let wrong: usize = sample.ranking.tally_all().iter().map(|group| group.count - group.yes).sum();
    let caption =
        "Wrong answers that a low enough threshold would act on. Check their labels first.";
    let table = Table::for_a_page(("The surest mistakes", caption), &sample.mistakes, |row| {
        let fate =
            |at| Cell::Figure(if reaches(row.probability, at) { "acts" } else { "held" }.into());
        [
            ("Case", Cell::text(&row.id)),
            ("Input", Cell::input(row.input.as_ref())),
            ("Answer", Cell::text(&row.selected)),
            ("Label", Cell::text(row.label().unwrap_or("another option"))),
            ("Probability", Cell::Decimal(Some(row.probability))),
            ("At the threshold", calibration.act_at().map_or(Cell::Absent, fate)),
        ]
    });
    Table { total: wrong - sample.ranking.unlabelled(), ..table }
}
