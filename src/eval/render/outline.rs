//! What a document shows to people, apart from how it is drawn. Its strings are raw: each format
//! escapes them in its own way.

use super::table::{Cell, Table, decimal};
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
            let (status, gate) = (Cell::Status(check.status), Cell::text(&check.gate));
            [("status", status), ("gate", gate), ("result", Cell::Text(message))]
        });
        let caption = "The contract's gates, the broken ones first.";
        let mut table = Table::new("Checks", caption, rows);
        table.worst_first.sort_by_key(|&index| std::cmp::Reverse(self.checks[index].status));
        table
    }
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
