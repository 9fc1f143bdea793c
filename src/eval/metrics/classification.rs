//! How often the selected label is the expected one.

use indexmap::IndexMap;
use serde::Serialize;

use crate::eval::decision::{DecisionSpec, DecisionType};
use crate::eval::render::confusion::Confusion;
use crate::stats::{self, Tally};

/// How often the selected label is the expected one.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Classification {
    /// The cases that were decided and have an expected label.
    pub n: usize,
    /// The share of them that are right.
    pub accuracy: Option<f64>,
    /// The mean F1 of the labels that were ever expected or selected.
    pub macro_f1: Option<f64>,
    pub(crate) per_label: IndexMap<String, LabelScores>,
    /// For a score, the mean number of levels between the selected and the expected.
    pub ordinal_mae: Option<f64>,
    /// Not in the JSON: DecGuard refuses a report with a member that it does not know.
    #[serde(skip)]
    pub(crate) confusion: Confusion,
}

/// How well one label is told from the rest. 0/0 counts as 0.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LabelScores {
    /// Of the cases that got this label, the share that should have.
    pub precision: f64,
    /// Of the cases that should have got it, the share that did.
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
    /// The cases that should have got it.
    pub support: usize,
}

#[derive(Clone, Copy, Default)]
struct Totals {
    right: usize,
    expected: usize,
    selected: usize,
}

impl Totals {
    fn scores(self) -> LabelScores {
        let precision = stats::share(self.right, self.selected).unwrap_or(0.0);
        let recall = stats::share(self.right, self.expected).unwrap_or(0.0);
        let f1 =
            if self.right == 0 { 0.0 } else { 2.0 * precision * recall / (precision + recall) };
        LabelScores { precision, recall, f1, support: self.expected }
    }
}

impl Classification {
    pub(super) fn new(confusion: Confusion, decision: &DecisionSpec) -> Self {
        let mut totals = vec![Totals::default(); decision.labels.len()];
        let (mut n, mut right, mut levels_off) = (0, 0, 0);
        for (&(expected, selected), &count) in &confusion {
            totals[expected].expected += count;
            totals[selected].selected += count;
            if expected == selected {
                totals[expected].right += count;
                right += count;
            }
            levels_off += count * expected.abs_diff(selected);
            n += count;
        }
        let seen = totals.iter().filter(|label| label.expected + label.selected > 0);
        let named = decision.labels.iter().zip(&totals).filter(|_| n > 0);
        Self {
            n,
            accuracy: stats::share(right, n),
            macro_f1: stats::mean(seen.map(|label| label.scores().f1)),
            per_label: named.map(|(name, label)| (name.to_owned(), label.scores())).collect(),
            ordinal_mae: stats::share(levels_off, n)
                .filter(|_| decision.kind == DecisionType::Score),
            confusion,
        }
    }

    /// Each label's scores, in the contract's order; none if no case is labelled.
    pub fn per_label(&self) -> impl Iterator<Item = (&str, &LabelScores)> {
        self.per_label.iter().map(|(label, scores)| (label.as_str(), scores))
    }

    /// How many cases that expect one label got another, both by index.
    pub fn confusion(&self, expected: usize, selected: usize) -> usize {
        self.confusion.get(&(expected, selected)).copied().unwrap_or(0)
    }

    /// Wilson's 95% interval for the accuracy.
    pub fn accuracy_interval(&self) -> Option<(f64, f64)> {
        let right = self.confusion.iter().filter(|((expected, selected), _)| expected == selected);
        Tally { yes: right.map(|(_, count)| count).sum(), count: self.n }.interval()
    }
}
