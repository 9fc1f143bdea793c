//! What a document shows to people, apart from how it is drawn. Its strings are raw: each format
//! escapes them in its own way.

use crate::eval::checks::{Check, Level, Status};
use crate::eval::value::{Input, words};

/// How many failures, pairs or changes are listed. The JSON has them all.
pub(crate) const LISTED: usize = 10;
const EXCERPT_LENGTH: usize = 70;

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
    Table {
        title: String,
        header: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    /// The first few of `total` things.
    List {
        title: &'static str,
        total: usize,
        entries: Vec<Entry>,
    },
}

pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) lines: Vec<String>,
}

impl Block {
    pub(crate) fn table<const N: usize>(
        title: impl Into<String>,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let (header, rows) = (header.map(String::from).into(), rows.into_iter().map(Vec::from));
        Self::Table { title: title.into(), header, rows: rows.collect() }
    }

    /// Lists the first few of `items`.
    pub(crate) fn list<T>(
        title: &'static str,
        items: impl Iterator<Item = T> + Clone,
        entry: impl Fn(T) -> Entry,
    ) -> Self {
        Self::List {
            title,
            total: items.clone().count(),
            entries: items.take(LISTED).map(entry).collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        match self {
            Self::Facts(facts) => facts.is_empty(),
            Self::Table { rows, .. } => rows.is_empty(),
            Self::List { entries, .. } => entries.is_empty(),
        }
    }
}

impl Status {
    pub(crate) fn shouted(self) -> &'static str {
        match self {
            Self::Pass => "PASS",
            Self::Warn => "WARN",
            Self::Fail => "FAIL",
        }
    }

    /// What the status of a document with gates means.
    pub(crate) fn verdict(self) -> &'static str {
        match self {
            Self::Pass => "every gate holds",
            Self::Warn => "the requirements hold, but not every warning",
            Self::Fail => "a requirement does not hold",
        }
    }
}

impl Check {
    /// Its status, gate and message.
    pub(super) fn row(&self) -> Vec<String> {
        let tag = if self.level == Level::Warning { " (warning)" } else { "" };
        vec![self.status.shouted().into(), self.gate.clone(), format!("{}{tag}", self.message)]
    }
}

fn or_missing(value: Option<f64>, show: impl FnOnce(f64) -> String) -> String {
    value.map_or_else(|| "n/a".into(), show)
}

pub(crate) fn decimal(value: Option<f64>, places: usize) -> String {
    or_missing(value, |value| format!("{value:.places$}"))
}

pub(crate) fn signed(value: Option<f64>) -> String {
    or_missing(value, |value| format!("{value:+.3}"))
}

pub(crate) fn percent(share: Option<f64>) -> String {
    or_missing(share, |share| format!("{:.1}%", share * 100.0))
}

/// A path, and enough of its digest to tell one version from another.
pub(crate) fn short_hash(path: Option<&str>, hash: &str) -> String {
    format!("{} · {hash:.19}", path.unwrap_or("(in memory)"))
}

/// The start of an input, on one line.
pub(crate) fn excerpt(input: &Input) -> String {
    let text = input.text();
    let text = words::squeeze(&text);
    match text.chars().nth(EXCERPT_LENGTH) {
        Some(_) => text.chars().take(EXCERPT_LENGTH - 1).chain(['…']).collect(),
        None => text.into_owned(),
    }
}
