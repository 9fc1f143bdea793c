//! Tables, which show the first of any number of rows.

use std::fmt::Display;

use crate::data::wording::{number, percent};
use crate::eval::Status;
use crate::text::shortened;

/// More rows than this are not read, only scrolled past.
const MOST_ROWS: usize = 20;
/// How many characters of a name, and of an input, are shown.
const NAME_SHOWN: usize = 120;
const INPUT_SHOWN: usize = 200;

#[derive(Debug)]
pub(super) struct Table {
    pub(super) title: String,
    pub(super) caption: String,
    pub(super) class: &'static str,
    names: Vec<String>,
    pub(super) rows: Vec<Vec<Cell>>,
    /// How many rows there are, shown or not.
    total: usize,
}

impl Table {
    /// Only the rows that are shown are made. A column of empty cells is left out.
    pub(super) fn new<T, R: Into<Vec<Cell>>>(
        title: impl Into<String>,
        caption: impl Into<String>,
        names: impl IntoIterator<Item: Display>,
        items: impl IntoIterator<Item = T>,
        row: impl FnMut(T) -> R,
    ) -> Self {
        let mut items = items.into_iter().fuse();
        let mut rows: Vec<_> = items.by_ref().take(MOST_ROWS).map(row).map(Into::into).collect();
        let mut names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
        for column in (0..names.len()).rev() {
            if rows.iter().all(|row| row[column].class == Cell::ABSENT) {
                names.remove(column);
                for row in &mut rows {
                    row.remove(column);
                }
            }
        }
        scale_bars(&mut rows);
        let total = rows.len() + items.count();
        Self { title: title.into(), caption: caption.into(), class: "list", names, rows, total }
    }

    /// Each column's name, and the class of its cells.
    pub(super) fn columns(&self) -> impl Iterator<Item = (&str, &str)> {
        self.names.iter().enumerate().map(|(column, name)| {
            let mut classes = self.rows.iter().map(|row| row[column].class);
            (name.as_str(), classes.find(|&class| class != Cell::ABSENT).unwrap_or_default())
        })
    }

    /// For rows that were chosen from `total`.
    pub(super) fn out_of(self, total: usize) -> Self {
        Self { total, ..self }
    }

    pub(super) fn rest(&self) -> Option<String> {
        let rest = self.total.saturating_sub(self.rows.len());
        (rest > 0).then(|| format!("And {} more.", number(rest)))
    }
}

/// The longest bar fills its half of the cell, unless all are so short that this would alarm.
fn scale_bars(rows: &mut [Vec<Cell>]) {
    const LEAST_SCALE: f64 = 0.1;
    let bars = rows.iter_mut().flatten().filter(|cell| cell.class == Cell::SHIFT);
    let bars: Vec<_> = bars.filter_map(|cell| cell.share.as_mut()).collect();
    let longest = bars.iter().map(|share| share.abs()).fold(LEAST_SCALE, f64::max);
    for share in bars {
        *share /= longest;
    }
}

#[derive(Debug)]
pub(super) struct Cell {
    pub(super) lines: Vec<String>,
    pub(super) class: &'static str,
    /// How long a bar or how deep a shade, up to 1.
    pub(super) share: Option<f64>,
}

impl Cell {
    const ABSENT: &str = "absent";
    const SHIFT: &str = "shift";

    pub(super) fn new(class: &'static str, text: impl Into<String>) -> Self {
        Self { lines: vec![text.into()], class, share: None }
    }

    pub(super) fn or_absent(cell: Option<Self>) -> Self {
        cell.unwrap_or_else(|| Self::new(Self::ABSENT, ""))
    }

    pub(super) fn text(text: &str) -> Self {
        Self::new("text", shortened(text, NAME_SHOWN))
    }

    /// An input's line breaks are only layout, so they are shown as spaces.
    pub(super) fn input(text: &str) -> Self {
        Self::new("input", shortened(text, INPUT_SHOWN).replace(['\n', '\r', '\t'], " "))
    }

    pub(super) fn lines(lines: &[String]) -> Self {
        let lines = lines.iter().map(|line| shortened(line, INPUT_SHOWN)).collect();
        Self { lines, class: "input", share: None }
    }

    /// A change in a share, in percentage points, with a bar.
    pub(super) fn shift(change: Option<f64>) -> Self {
        Self::or_absent(change.map(|change| {
            Self::new(Self::SHIFT, format!("{} pt", signed(change * 100.0, 1))).shaded(change)
        }))
    }

    pub(super) fn change(change: Option<f64>) -> Self {
        Self::or_absent(change.map(|change| Self::new("number", signed(change, 3))))
    }

    pub(super) fn count(count: usize) -> Self {
        Self::new("number", number(count))
    }

    pub(super) fn percent(share: Option<f64>) -> Self {
        Self::or_absent(share.map(|share| Self::new("number", percent(share))))
    }

    pub(super) fn decimal(value: Option<f64>) -> Self {
        Self::or_absent(value.map(|value| Self::new("number", format!("{value:.3}"))))
    }

    pub(super) fn status(status: Status) -> Self {
        Self::new(status.as_str(), status.as_str())
    }

    pub(super) fn shaded(self, share: f64) -> Self {
        Self { share: Some(share), ..self }
    }
}

/// A change too small to show has no sign.
fn signed(change: f64, decimals: usize) -> String {
    let size = format!("{:.decimals$}", change.abs());
    let sign = if change < 0.0 { '−' } else { '+' };
    if size.parse() == Ok(0.0) { size } else { format!("{sign}{size}") }
}
