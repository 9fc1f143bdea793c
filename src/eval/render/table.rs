//! A table, apart from how it is drawn: as text, in Markdown or on a page.

use std::cmp::Ordering;

use crate::data::wording;
use crate::eval::checks::Status;

/// More rows than this on a page are not read, only scrolled past.
pub(crate) const PAGE_ROWS: usize = 20;

#[derive(Debug)]
pub(crate) struct Table {
    pub(crate) title: String,
    /// A page has room to say how to read it.
    pub(crate) caption: String,
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
    /// How many rows there are, held here or not.
    pub(crate) total: usize,
    /// How many columns text has room for. A page shows all.
    pub(crate) text_columns: usize,
    /// The rows' indices in the order of a page, which shows only the first.
    pub(crate) worst_first: Vec<usize>,
}

impl Table {
    /// Each cell comes with the name of its column.
    pub(crate) fn new<'n>(
        title: &str,
        caption: &str,
        rows: impl Iterator<Item: IntoIterator<Item = (&'n str, Cell)>>,
    ) -> Self {
        let (names, rows): (Vec<Vec<_>>, Vec<_>) = rows.map(|row| row.into_iter().unzip()).unzip();
        let header: Vec<_> = names.into_iter().take(1).flatten().map(String::from).collect();
        let (total, text_columns, worst_first) =
            (rows.len(), header.len(), (0..rows.len()).collect());
        let (title, caption) = (title.into(), caption.into());
        Self { title, caption, header, rows, total, text_columns, worst_first }
    }

    /// Makes only the rows that a page shows, and counts the rest.
    pub(crate) fn for_a_page<T, const N: usize>(
        (title, caption): (&str, &str),
        items: impl IntoIterator<Item = T>,
        row: impl Fn(T) -> [(&'static str, Cell); N],
    ) -> Self {
        let mut items = items.into_iter().fuse();
        let table = Self::new(title, caption, items.by_ref().take(PAGE_ROWS).map(row));
        Self { total: table.total + items.count(), ..table }
    }

    /// A table with a row for each of `segments`, whose last column is a bar that only a page shows.
    pub(crate) fn ranked<T>(mut self, segments: &[T], order: impl Fn(&T, &T) -> Ordering) -> Self {
        self.worst_first.sort_by(|&a, &b| order(&segments[a], &segments[b]));
        Self { text_columns: self.text_columns.saturating_sub(1), ..self }
    }

    /// The header and then each row, as text shows them.
    pub(super) fn lines(&self) -> Vec<Vec<String>> {
        let row = |row: &Vec<Cell>| row[..self.text_columns].iter().map(Cell::to_text).collect();
        let header = self.header[..self.text_columns].to_vec();
        std::iter::once(header).chain(self.rows.iter().map(row)).collect()
    }
}

#[derive(Debug)]
pub(crate) enum Cell {
    Absent,
    Text(String),
    /// A case's input, or what happened to it, in lines.
    Prose(Vec<String>),
    /// A number that is already in words.
    Figure(String),
    Count(usize),
    Decimal(Option<f64>),
    /// A decimal in text, and a percentage on a page.
    Share(Option<f64>),
    Percent(Option<f64>),
    Change(Option<f64>),
    /// A change in a share, which a page draws as a bar.
    Shift(Option<f64>),
    Status(Status),
    /// In a confusion matrix: the cases, their share of the row, and whether they are right.
    Confused(usize, f64, bool),
}

impl Cell {
    pub(crate) fn text(text: impl std::fmt::Display) -> Self {
        Self::Text(text.to_string())
    }

    /// An input's line breaks are only layout, so they are shown as spaces.
    pub(crate) fn input(text: Option<impl AsRef<str>>) -> Self {
        let on_one_line = text.map(|text| text.as_ref().replace(['\n', '\r', '\t'], " "));
        on_one_line.map_or(Self::Absent, |line| Self::Prose(vec![line]))
    }

    fn to_text(&self) -> String {
        match *self {
            Self::Absent => MISSING.into(),
            Self::Text(ref text) | Self::Figure(ref text) => text.clone(),
            Self::Prose(ref lines) => lines.join(" "),
            Self::Count(count) | Self::Confused(count, ..) => count.to_string(),
            Self::Decimal(value) | Self::Share(value) => decimal(value, 3),
            Self::Percent(share) => percent(share),
            Self::Change(change) | Self::Shift(change) => signed(change),
            Self::Status(status) => status.shouted(),
        }
    }
}

const MISSING: &str = "n/a";

pub(crate) fn decimal(value: Option<f64>, places: usize) -> String {
    value.map_or(MISSING.into(), |value| format!("{value:.places$}"))
}

pub(crate) fn signed(value: Option<f64>) -> String {
    value.map_or(MISSING.into(), |value| format!("{value:+.3}"))
}

pub(crate) fn percent(share: Option<f64>) -> String {
    share.map_or(MISSING.into(), wording::percent)
}
