//! The plots, as SVG. They hold numbers only, never users' text.

use plotters::prelude::{Circle, Color, LineSeries, RGBColor};

use super::canvas::{INK, MOST_LABELLED, bars, dashed, draw, panel, round_down, short, steps};
use crate::calibrate::Point;
use crate::data::wording::{chosen_percent, number};
use crate::stats::reliability::Bin;

pub(super) const BLUE: RGBColor = RGBColor(37, 99, 196);
pub(super) const GREY: RGBColor = RGBColor(154, 164, 178);
pub(super) const ORANGE: RGBColor = RGBColor(217, 119, 6);
const GREEN: RGBColor = RGBColor(23, 112, 63);
const PURPLE: RGBColor = RGBColor(147, 84, 196);

/// Of a figure with two panels, which share their horizontal axis, and of its upper one.
const HEIGHT: u32 = 400;
const UPPER_HEIGHT: u32 = 240;
/// Room over the tallest bar for its count.
const HEADROOM: f64 = 1.25;

#[derive(Debug)]
pub(super) struct Figure {
    pub(super) title: &'static str,
    pub(super) caption: &'static str,
    pub(super) svg: String,
    pub(super) legend: Vec<(RGBColor, String)>,
}

/// What labelled answers show at each threshold, from the highest down.
pub(super) struct Curve {
    pub(super) points: Vec<Point>,
    /// What coverage is a share of.
    pub(super) cases: usize,
}

impl Curve {
    fn coverage(&self, point: &Point) -> f64 {
        point.right.count as f64 / self.cases as f64
    }
}

/// What else to show in a plot against the threshold.
#[derive(Default)]
pub(super) struct Marks<'a> {
    pub(super) threshold: Option<f64>,
    pub(super) target: Option<f64>,
    pub(super) baseline: Option<&'a Curve>,
}

/// A colour, a name and some numbers. Of several series, the page is about the last.
pub(super) type Series<'a, T> = (RGBColor, &'a str, &'a [T]);

/// Accuracy and coverage against the threshold.
pub(super) fn thresholds(curve: &Curve, marks: &Marks<'_>) -> Option<Figure> {
    let points = Some(&curve.points).filter(|points| !points.is_empty())?;
    let all = || points.iter().chain(marks.baseline.iter().flat_map(|before| &before.points));
    let lowest = all().map(|point| point.threshold).chain(marks.threshold).fold(1.0, f64::min);
    let worst = all().map(|point| point.weakest).chain(marks.target).fold(1.0, f64::min);
    let across = round_down(lowest)..1.0;
    let accuracy = |point: &Point| point.right.share().unwrap_or(0.0);
    let coverage = |point: &Point| curve.coverage(point);
    let has_groups = points.iter().any(|point| point.weakest < accuracy(point));

    let svg = draw(HEIGHT, |whole| {
        let (upper, lower) = whole.split_vertically(UPPER_HEIGHT);
        let floor = round_down(worst);
        let mut upper = panel(&upper, &across, floor..1.0, "right", "")?;
        let mut lower = panel(&lower, &across, 0.0..1.0, "covered", "threshold")?;
        if let Some(target) = marks.target {
            dashed(&mut upper, [(across.start, target), (1.0, target)], GREEN)?;
        }
        if let Some(before) = marks.baseline {
            steps(&mut upper, &before.points, accuracy, GREY)?;
            steps(&mut lower, &before.points, |point| before.coverage(point), GREY)?;
        }
        if has_groups {
            steps(&mut upper, points, |point| point.weakest, PURPLE)?;
        }
        steps(&mut upper, points, accuracy, BLUE)?;
        steps(&mut lower, points, coverage, ORANGE)?;
        let Some(at) = marks.threshold else { return Ok(()) };
        dashed(&mut upper, [(at, floor), (at, 1.0)], INK)?;
        dashed(&mut lower, [(at, 0.0), (at, 1.0)], INK)?;
        if let Some(point) = points.iter().rfind(|point| point.threshold >= at) {
            upper.draw_series([Circle::new((at, accuracy(point)), 5, BLUE.filled())])?;
            lower.draw_series([Circle::new((at, coverage(point)), 5, ORANGE.filled())])?;
        }
        Ok(())
    })?;
    let legend = [
        Some((BLUE, "accuracy".to_owned())),
        has_groups.then(|| (PURPLE, "weakest operation".to_owned())),
        Some((ORANGE, "coverage".to_owned())),
        marks.baseline.map(|_| (GREY, "baseline".to_owned())),
        marks.target.map(|target| (GREEN, format!("target {}", chosen_percent(target)))),
        marks.threshold.map(|at| (INK, format!("threshold {at}"))),
    ];
    Some(Figure {
        title: "Accuracy and coverage",
        caption: "How often the answers at or above each threshold are right, and what share of \
                  the labelled cases they are.",
        svg,
        legend: legend.into_iter().flatten().collect(),
    })
}

/// Accuracy against confidence, over the count in each bin.
pub(super) fn reliability(series: &[Series<'_, Bin>]) -> Option<Figure> {
    let filled = || series.iter().flat_map(|(.., bins)| *bins).filter(|bin| bin.count > 0);
    let tallest = filled().map(|bin| bin.count).max()? as f64;
    let across = round_down(filled().map(|bin| bin.lower).fold(1.0, f64::min))..1.0;
    let worst = filled().filter_map(|bin| bin.accuracy).fold(across.start, f64::min);

    let svg = draw(HEIGHT, |whole| {
        let (upper, lower) = whole.split_vertically(UPPER_HEIGHT);
        let mut upper = panel(&upper, &across, round_down(worst)..1.0, "right", "")?;
        let mut lower = panel(&lower, &across, 0.0..tallest * HEADROOM, "cases", "confidence")?;
        dashed(&mut upper, [(across.start, across.start), (1.0, 1.0)], GREEN)?;
        for (place, (colour, _, bins)) in series.iter().enumerate() {
            let points = || bins.iter().filter_map(|bin| bin.mean_confidence.zip(bin.accuracy));
            let radius = if bins.len() > 2 * MOST_LABELLED { 2 } else { 4 };
            upper.draw_series(LineSeries::new(points(), colour.stroke_width(radius / 2)))?;
            upper.draw_series(points().map(|point| Circle::new(point, radius, colour.filled())))?;
            let is_crowded = series.len() > 1 || tallest >= 1e5;
            let label = |count| if is_crowded { short(count as f64) } else { number(count) };
            let counts = bins.iter().map(|bin| (bin.count as f64, label(bin.count)));
            bars(&mut lower, counts, *colour, (place, series.len()))?;
        }
        Ok(())
    })?;
    Some(Figure {
        title: "Reliability",
        caption: "Whether the model is right as often as it says. Under the diagonal, it is surer \
                  than it should be.",
        svg,
        legend: legend(series).chain([(GREEN, "as often as it says".to_owned())]).collect(),
    })
}

/// The share of all answers, labelled or not, in each bin of confidence.
pub(super) fn confidence(series: &[Series<'_, usize>]) -> Option<Figure> {
    let shares = |counts: &[usize]| {
        let total = counts.iter().sum::<usize>() as f64;
        counts.iter().map(|&count| count as f64 / total).collect::<Vec<_>>()
    };
    let tallest = series.iter().flat_map(|(.., counts)| shares(counts)).fold(0.0, f64::max);
    let first = |(.., counts): &Series<'_, usize>| {
        Some(counts.iter().position(|&count| count > 0)? as f64 / counts.len() as f64)
    };
    let across = round_down(series.iter().filter_map(first).fold(1.0, f64::min))..1.0;
    let svg = draw(UPPER_HEIGHT, |whole| {
        let up = 0.0..(tallest * HEADROOM).min(1.0);
        let mut chart = panel(whole, &across, up, "answers", "confidence")?;
        series.iter().enumerate().try_for_each(|(place, (colour, _, counts))| {
            let heights = shares(counts).into_iter().map(|share| (share, String::new()));
            bars(&mut chart, heights, *colour, (place, series.len()))
        })
    })?;
    Some(Figure {
        title: "Confidence",
        caption: "How sure the model is, over all records. A shift here needs no labels to show.",
        svg,
        legend: legend(series).collect(),
    })
}

fn legend<T>(series: &[Series<'_, T>]) -> impl Iterator<Item = (RGBColor, String)> {
    series.iter().map(|&(colour, name, _)| (colour, name.to_owned()))
}
