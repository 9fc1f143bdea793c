//! What a document shows to people, apart from how it is drawn. Its strings are raw: each format
//! escapes them in its own way.

use std::cmp::Ordering;

use crate::data::wording;
use crate::eval::checks::{Check, Status};
use crate::eval::decguard::text::squeeze;
use crate::eval::settings::gates::Level;
use crate::eval::value::Input;
use crate::stats::reliability::Scores;
use crate::text::shortened;

/// How many failures, pairs or changes are listed. The JSON has them all.
pub(crate) const LISTED: usize = 10;

pub(crate) struct Outline<'a> {
    /// The command and the decision.
    pub(crate) title: String,
    pub(crate) status: Status,
    pub(crate) summary: Vec<Block>,
    pub(crate) checks: &'a [Check],
    /// What comes after the checks.
    pub(crate) details: Vec<Block>,
    /// What the status means here.
    pub(crate) verdict: &'static str,
}

/// A block with nothing in it is not drawn.
pub(crate) enum Block {
    /// Named lines.
    Facts(Vec<(&'static str, String)>),
    Table(Table),
    /// The first few of `total` things, each a name and some lines.
    List {
        title: &'static str,
        total: usize,
        entries: Vec<(String, Vec<String>)>,
    },
}

impl Block {
    pub(crate) fn list<T>(
        title: &'static str,
        items: impl Iterator<Item = T> + Clone,
        entry: impl Fn(T) -> (String, Vec<String>),
    ) -> Self {
        let total = items.clone().count();
        Self::List { title, total, entries: items.take(LISTED).map(entry).collect() }
    }
}

pub(crate) struct Table {
    pub(crate) title: String,
    /// A page has room to say how to read it.
    pub(crate) caption: String,
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
    /// How many columns text has room for. A page shows all.
    pub(crate) text_columns: usize,
    /// The rows' indices in the order of a page, which shows only the first.
    pub(crate) worst_first: Vec<usize>,
}

impl Table {
    pub(crate) fn new(
        title: impl Into<String>,
        caption: impl Into<String>,
        header: &[&str],
        rows: impl Iterator<Item: Into<Vec<Cell>>>,
    ) -> Self {
        let rows: Vec<_> = rows.map(Into::into).collect();
        Self {
            title: title.into(),
            caption: caption.into(),
            header: header.iter().map(|&name| name.into()).collect(),
            text_columns: header.len(),
            worst_first: (0..rows.len()).collect(),
            rows,
        }
    }

    /// A table with a row for each of `segments`, whose last column is a bar that only a page shows.
    pub(crate) fn ranked<T>(mut self, segments: &[T], order: impl Fn(&T, &T) -> Ordering) -> Self {
        self.worst_first.sort_by(|&a, &b| order(&segments[a], &segments[b]));
        Self { text_columns: self.text_columns - 1, ..self }
    }

    /// The header and then each row, as text shows them.
    pub(super) fn lines(&self) -> Vec<Vec<String>> {
        let row = |row: &Vec<Cell>| row[..self.text_columns].iter().map(Cell::text).collect();
        let header = self.header[..self.text_columns].to_vec();
        std::iter::once(header).chain(self.rows.iter().map(row)).collect()
    }
}

pub(crate) enum Cell {
    Text(String),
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
    fn text(&self) -> String {
        match *self {
            Self::Text(ref text) => text.clone(),
            Self::Count(count) | Self::Confused(count, ..) => count.to_string(),
            Self::Decimal(value) | Self::Share(value) => decimal(value, 3),
            Self::Percent(share) => percent(share),
            Self::Change(change) | Self::Shift(change) => signed(change),
            Self::Status(status) => status.shouted(),
        }
    }
}

impl Status {
    pub(crate) fn shouted(self) -> String {
        self.as_str().to_uppercase()
    }

    /// What the status means for a document whose contract `has_gates`.
    pub(crate) fn verdict(self, has_gates: bool) -> &'static str {
        match self {
            Self::Pass if has_gates => "every gate holds",
            Self::Pass => "no gate is set, so accuracy was not judged",
            Self::Warn => "the requirements hold, but not every warning",
            Self::Fail => "a requirement does not hold",
        }
    }
}

impl Outline<'_> {
    pub(crate) fn checks(&self) -> Table {
        let rows = self.checks.iter().map(|check| {
            let tag = if check.level == Level::Warning { " (warning)" } else { "" };
            let message = format!("{}{tag}", check.message);
            [Cell::Status(check.status), Cell::Text(check.gate.clone()), Cell::Text(message)]
        });
        let caption = "The contract's gates, the broken ones first.";
        let mut table = Table::new("Checks", caption, &["status", "gate", "result"], rows);
        table.worst_first.sort_by_key(|&index| std::cmp::Reverse(self.checks[index].status));
        table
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

/// A path, and enough of its digest to tell one version from another.
pub(crate) fn short_hash(path: Option<&str>, hash: &str) -> String {
    format!("{} · {hash:.19}", path.unwrap_or("(in memory)"))
}

/// The start of an input, on one line.
pub(crate) fn input_line(input: &Input) -> String {
    shortened(&squeeze(&input.text()), 70)
}

pub(crate) fn calibration_line(scores: &Scores) -> String {
    let [ece, brier, nll] = [scores.ece, scores.brier, scores.nll].map(|value| decimal(value, 3));
    format!("ECE {ece} ({} bins) · Brier {brier} · NLL {nll}", scores.bins)
}
