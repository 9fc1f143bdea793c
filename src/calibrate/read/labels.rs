//! Settles each row's label, and whether it acts, once all of the file's options are known.

use std::collections::BTreeSet;
use std::sync::{Mutex, OnceLock, PoisonError};

use compact_str::CompactString;

use super::entry::{Entry, TOLERANCE, wrong_total};
use crate::calibrate::case::Label;
use crate::data::Options;
use crate::data::answer::{Answer, stray_column};
use crate::data::parallel::lock;
use crate::data::wording::{listed, percent};
use crate::text::{did_you_mean, nearest, shortened};

/// If more rows than this do not total 1, the fault is the columns', not the model's rounding.
const MOST_OFF_TOTAL: f64 = 0.1;

/// Gathers the options of rows that are read on several threads.
#[derive(Default)]
pub(super) struct SeenOptions {
    /// Most rows repeat these, and take no lock.
    first: OnceLock<Vec<CompactString>>,
    others: Mutex<BTreeSet<CompactString>>,
}

impl SeenOptions {
    pub(super) fn add(&self, answer: &Answer<'_>) {
        let first = self.first.get_or_init(|| answer.options().map(Into::into).collect());
        if !answer.options().eq(first) {
            lock(&self.others).extend(answer.options().map(Into::into));
        }
    }

    pub(super) fn finish(self) -> Options {
        let mut all = self.others.into_inner().unwrap_or_else(PoisonError::into_inner);
        all.extend(self.first.into_inner().into_iter().flatten());
        Options::new(all, true)
    }
}

/// What a file's rows show together.
pub(super) struct Whole {
    pub(super) options: Options,
    /// Whether some rows leave probability to options that they do not name.
    pub(super) is_top_only: bool,
}

impl Whole {
    pub(super) fn new(options: Options, entries: &[Entry]) -> Self {
        let count = options.iter().len();
        let is_partial =
            |row: &Entry| row.options == 1 || row.options < count && !row.is_distribution;
        Self { is_top_only: entries.iter().any(is_partial), options }
    }

    pub(super) fn check_columns(&self, entries: &[Entry]) -> Result<(), String> {
        let off = entries.iter().filter(|row| row.is_from_columns && !row.is_distribution).count();
        let off = off as f64 / entries.len() as f64;
        if off > MOST_OFF_TOTAL && !self.is_top_only {
            let (off, mend) = (percent(off), stray_column(self.options.iter()));
            return Err(format!("in {off} of the rows, probabilities do not total 1{mend}"));
        }
        Ok(())
    }

    pub(super) fn settle(&self, row: &mut Entry) -> Result<(), String> {
        let is_complete = row.options > 1 && row.options == self.options.iter().len();
        if is_complete && row.total < 1.0 - TOLERANCE {
            return Err(wrong_total(row.total));
        }
        if self.is_top_only {
            row.case.acts = row.acts_at_worst && (row.case.acts || !is_complete && row.total < 1.0);
        }
        row.case.label = self.label(row)?;
        Ok(())
    }

    fn label(&self, row: &Entry) -> Result<Label, String> {
        let selected = row.case.selected.as_str();
        let label = match row.case.label().map(|given| (given, self.options.find(given))) {
            Some((_, Some(option))) => Some(option),
            Some(_) if row.may_be_missing => None,
            Some((given, None)) if self.is_top_only => Some(given),
            Some((given, None)) => {
                let member = if row.is_outcome { "outcome" } else { "expected" };
                let (label, options) = (shortened(given, 60), listed(self.options.iter()));
                let hint = did_you_mean(nearest(&label, self.options.iter()));
                return Err(format!(
                    "{member}: {label:?} is none of the file's options ({options}){hint}"
                ));
            }
            None => None,
        };
        let sole_other = || {
            let is_binary = self.options.iter().len() == 2 && !self.is_top_only;
            self.options.iter().find(|option| is_binary && *option != selected)
        };
        match (label, row.is_right) {
            (Some(label), Some(is_right)) if is_right != (label == selected) => {
                Err("outcome_correct disagrees with the label; keep the right one".into())
            }
            (Some(label), _) if label != selected => Ok(Label::Other(label.into())),
            (Some(_), _) | (None, Some(true)) => Ok(Label::Selected),
            (None, Some(false)) => {
                Ok(sole_other().map_or(Label::NotSelected, |other| Label::Other(other.into())))
            }
            (None, None) => Ok(Label::Missing),
        }
    }
}
