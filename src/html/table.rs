//! A table as a page draws it: its worst rows, with bars and shades.

use itertools::Itertools;

use crate::data::wording::{number, percent};
use crate::eval::render::table::{Cell, PAGE_ROWS, Table};
use crate::text::shortened;

/// How many characters of a heading, a name and an input are shown.
const HEADING_SHOWN: usize = 40;
const NAME_SHOWN: usize = 120;
const INPUT_SHOWN: usize = 200;
/// A matrix's headings are turned on their side if together they have more characters than this.
const MOST_UPRIGHT: usize = 80;
/// The longest bar fills its half of the cell, unless it is under this, where that would alarm.
const LEAST_SCALE: f64 = 0.1;

pub(super) struct Grid {
    pub(super) class: &'static str,
    /// Each column's name, and the class of its cells. A column of empty cells is left out.
    pub(super) columns: Vec<(String, &'static str)>,
    pub(super) rows: Vec<Vec<Drawn>>,
    pub(super) rest: Option<String>,
}

pub(super) struct Drawn {
    pub(super) lines: Vec<String>,
    pub(super) class: &'static str,
    /// How long a bar or how deep a shade, up to 1.
    pub(super) share: Option<f64>,
}

impl Grid {
    pub(super) fn new(table: &Table) -> Self {
        let rows = table.worst_first.iter().filter_map(|&at| table.rows.get(at)).take(PAGE_ROWS);
        let size = |cell: &Cell| if let Cell::Shift(Some(by)) = cell { by.abs() } else { 0.0 };
        let scale = rows.clone().flatten().map(size).fold(LEAST_SCALE, f64::max);
        let class_of = |at: usize| rows.clone().find_map(|row| Some(draw(&row[at], scale)?.class));
        let shown =
            (0..table.header.len()).filter_map(|at| Some((at, class_of(at)?))).collect_vec();
        let absent = || Drawn { lines: Vec::new(), class: "absent", share: None };
        let row = |row: &Vec<Cell>| {
            shown.iter().map(|&(at, _)| draw(&row[at], scale).unwrap_or_else(absent)).collect()
        };
        let heading =
            |&(at, class): &(usize, _)| (shortened(&table.header[at], HEADING_SHOWN), class);
        let (columns, rows) =
            (shown.iter().map(heading).collect_vec(), rows.map(row).collect_vec());
        let width: usize = columns.iter().map(|(name, _)| name.chars().count()).sum();
        let class = match table.rows.first().map(Vec::as_slice) {
            Some([_, Cell::Confused(..), ..]) if width > MOST_UPRIGHT => "matrix slanted",
            Some([_, Cell::Confused(..), ..]) => "matrix",
            _ => "list",
        };
        let rest = table.total.saturating_sub(rows.len());
        Self {
            class,
            columns,
            rows,
            rest: (rest > 0).then(|| format!("And {} more.", number(rest))),
        }
    }
}

/// `None` if the cell is empty. A bar as long as `scale` is the longest.
fn draw(cell: &Cell, scale: f64) -> Option<Drawn> {
    let (class, text, share) = match *cell {
        Cell::Absent => return None,
        Cell::Prose(ref lines) => {
            let lines = lines.iter().map(|line| shortened(line, INPUT_SHOWN)).collect();
            return Some(Drawn { lines, class: "input", share: None });
        }
        Cell::Text(ref text) => ("text", shortened(text, NAME_SHOWN), None),
        Cell::Figure(ref text) => ("number", text.clone(), None),
        Cell::Count(count) => ("number", number(count), None),
        Cell::Decimal(value) => ("number", format!("{:.3}", value?), None),
        Cell::Share(share) | Cell::Percent(share) => ("number", percent(share?), None),
        Cell::Change(change) => ("number", signed(change?, 3), None),
        Cell::Shift(by) => ("shift", format!("{} pt", signed(by? * 100.0, 1)), Some(by? / scale)),
        Cell::Status(status) => (status.as_str(), status.to_string(), None),
        Cell::Confused(count, share, is_right) => {
            let text = if count == 0 { String::new() } else { number(count) };
            // The root keeps a rare mistake visible.
            (if is_right { "hit" } else { "miss" }, text, Some(share.sqrt()))
        }
    };
    Some(Drawn { lines: vec![text], class, share })
}

/// A change too small to show has no sign.
fn signed(change: f64, decimals: usize) -> String {
    let size = format!("{:.decimals$}", change.abs());
    let sign = if change < 0.0 { '−' } else { '+' };
    if size.parse() == Ok(0.0) { size } else { format!("{sign}{size}") }
}
