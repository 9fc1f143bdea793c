//! What the labels say by themselves, whatever the model's probabilities.

use foldhash::HashMap;
use itertools::Itertools;

use super::case::{Case, Label};
use super::rules::Rules;
use crate::data::wording::listed;

/// A case known only to be wrong counts for every option but the one that it selected. That can
/// only raise the baseline and the share let through, never flatter the model.
#[derive(Default)]
pub(super) struct Labels<'r> {
    pub(super) cases: usize,
    only_wrong: usize,
    /// Every option that is ever selected or the label.
    options: HashMap<&'r str, Seen>,
}

#[derive(Default)]
struct Seen {
    as_label: usize,
    ruled_out: usize,
}

impl<'r> Labels<'r> {
    pub(super) fn add(&mut self, case: &'r Case) {
        self.cases += 1;
        let selected = self.options.entry(&case.selected).or_default();
        match &case.label {
            Label::Selected => selected.as_label += 1,
            Label::Other(label) => self.options.entry(label).or_default().as_label += 1,
            Label::NotSelected | Label::Missing => {
                selected.ruled_out += 1;
                self.only_wrong += 1;
            }
        }
    }

    /// For each group, the cases whose label calls for its operation.
    pub(super) fn warranted(&self, rules: &Rules) -> Vec<usize> {
        let mut warranted = vec![self.only_wrong; rules.groups()];
        for (option, seen) in &self.options {
            if let Some(group) = rules.group_of(option) {
                warranted[group] = warranted[group] + seen.as_label - seen.ruled_out;
            }
        }
        warranted
    }

    /// The cases got right by always giving the best of the first group's options.
    pub(super) fn best_constant(&self, rules: &Rules) -> usize {
        let right = |seen: &Seen| self.only_wrong + seen.as_label - seen.ruled_out;
        let options = self.options.iter().filter(|(option, _)| rules.group_of(option) == Some(0));
        options.map(|(_, seen)| right(seen)).max().unwrap_or(self.only_wrong)
    }

    pub(super) fn check(&self, rules: &Rules) -> Result<(), String> {
        if self.cases == 0 {
            return Err(
                "has no labels; give the right option of each case as \"expected\", or name the \
                file's own column with --column expected=NAME"
                    .into(),
            );
        }
        if rules.decision.is_some() && !rules.allowed().any(|name| self.options.contains_key(name))
        {
            let (found, allowed) = (listed(self.options.keys().sorted()), listed(rules.allowed()));
            return Err(format!(
                "is about the options {found}, and the policy allows {allowed}; \
                 name the options as the policy does"
            ));
        }
        Ok(())
    }
}
