//! The axes, lines and bars that the plots are made of.

use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::ranged1d::ValueFormatter;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::calibrate::Point;
use crate::data::wording::chosen_percent;

pub(super) const INK: RGBColor = RGBColor(60, 70, 84);
const AXIS: RGBColor = RGBColor(190, 197, 207);
const GRID: RGBColor = RGBColor(233, 236, 241);

const WIDTH: u32 = 520;
/// More bars than this have no room for their counts.
pub(super) const MOST_LABELLED: usize = 14;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn<T = ()> = Result<T, Box<dyn Error>>;

/// Drawing into a string cannot fail; if it did, the page would go without this figure.
pub(super) fn draw(height: u32, panels: impl FnOnce(&Area<'_>) -> Drawn) -> Option<String> {
    let mut svg = String::new();
    {
        let whole = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        panels(&whole).ok()?;
        whole.present().ok()?;
    }
    Some(svg)
}

/// A grid with its axes. The vertical one is in percent, unless it goes past 1 and so counts.
pub(super) fn panel<'a, 'b>(
    area: &'a Area<'b>,
    across: &Range<f64>,
    up: Range<f64>,
    up_name: &str,
    across_name: &str,
) -> Drawn<Chart<'a, 'b>> {
    let counts = up.end > 1.0;
    let up_label = |&value: &f64| match counts {
        true if value.fract() != 0.0 => String::new(),
        true => short(value),
        false => chosen_percent(value),
    };
    grid(area, (across.clone(), across_name, &RangedCoordf64::format), (up, up_name, &up_label))
}

/// An axis's range, its name, and the label for a value on it.
type Axis<'a> = (Range<f64>, &'a str, &'a dyn Fn(&f64) -> String);

/// A grid with any axes. Without a name, the horizontal one is not shown.
pub(super) fn grid<'a, 'b>(
    area: &'a Area<'b>,
    (across, across_name, across_label): Axis<'_>,
    (up, up_name, up_label): Axis<'_>,
) -> Drawn<Chart<'a, 'b>> {
    let longest = across_label(&across.end.round()).len();
    let mut chart = ChartBuilder::on(area)
        .margin(10)
        .margin_right(16)
        .y_label_area_size(60)
        .x_label_area_size(if across_name.is_empty() { 0 } else { 38 })
        .build_cartesian_2d(across, up)?;
    chart
        .configure_mesh()
        .x_labels(if longest > 3 { 6 } else { 11 })
        .y_labels(area.dim_in_pixel().1 as usize / 34)
        .max_light_lines(0)
        .bold_line_style(GRID)
        .axis_style(AXIS)
        .label_style(font())
        .x_label_formatter(across_label)
        .y_label_formatter(up_label)
        .y_desc(up_name)
        .x_desc(across_name)
        .draw()?;
    Ok(chart)
}

/// A value holds from its threshold down to the next one.
pub(super) fn steps(
    chart: &mut Chart<'_, '_>,
    points: &[Point],
    value: impl Fn(&Point) -> f64,
    colour: RGBColor,
) -> Drawn {
    let ends = points.iter().skip(1).map(|next| next.threshold).chain([chart.x_range().start]);
    let corners = (points.iter().zip(ends))
        .flat_map(|(point, end)| [(point.threshold, value(point)), (end, value(point))]);
    chart.draw_series(LineSeries::new(corners, colour.stroke_width(2)))?;
    Ok(())
}

/// A bar for each of the bins that divide 0 to 1, in one of several places side by side.
pub(super) fn bars(
    chart: &mut Chart<'_, '_>,
    bins: impl ExactSizeIterator<Item = (f64, String)>,
    colour: RGBColor,
    (place, places): (usize, usize),
) -> Drawn {
    let step = 1.0 / bins.len() as f64;
    let width = step * 0.9 / places as f64;
    let has_room = (1.0 - chart.x_range().start) / step * places as f64 <= MOST_LABELLED as f64;
    for (bin, (height, label)) in bins.enumerate().filter(|(_, (height, _))| *height > 0.0) {
        let left = step * (bin as f64 + 0.05) + width * place as f64;
        let style = colour.mix(0.7).filled();
        chart.draw_series([Rectangle::new([(left, 0.0), (left + width, height)], style)])?;
        let above = font().pos(Pos::new(HPos::Center, VPos::Bottom));
        chart
            .draw_series(has_room.then(|| Text::new(label, (left + width / 2.0, height), above)))?;
    }
    Ok(())
}

pub(super) fn dashed(chart: &mut Chart<'_, '_>, ends: [(f64, f64); 2], colour: RGBColor) -> Drawn {
    chart.draw_series(DashedLineSeries::new(ends, 6, 4, colour.stroke_width(1)))?;
    Ok(())
}

/// A count in few characters: `950`, `2.3k`, `57k`, `1.2M`.
pub(super) fn short(count: f64) -> String {
    let (scaled, unit) = match count {
        ..1e3 => (count, ""),
        1e3..1e6 => (count / 1e3, "k"),
        _ => (count / 1e6, "M"),
    };
    let tenths = if scaled < 10.0 { 10.0 } else { 1.0 };
    format!("{}{unit}", (scaled * tenths).round() / tenths)
}

fn font() -> TextStyle<'static> {
    ("sans-serif", 15).into_font().color(&INK)
}

/// Where an axis that ends at 1 starts, so that it shows `lowest` and spans at least a tenth.
pub(super) fn round_down(lowest: f64) -> f64 {
    (lowest * 10.0 + 1e-6).floor().clamp(0.0, 9.0) / 10.0
}
