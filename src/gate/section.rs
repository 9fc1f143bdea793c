//! A policy's `gate` section, which says a second time what guards each operation.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use super::entry::GateEntry;
use super::plan::Plan;
use crate::policy::Policy;

#[derive(Debug, Clone, Default)]
pub(super) struct Section {
    /// Each plan is made on first use: all together could be quadratic in a long chain of `includes`.
    pub(super) entries: Vec<(Arc<GateEntry>, OnceLock<Arc<Plan>>)>,
    positions: HashMap<SmolStr, usize>,
}

impl Section {
    /// The section that the decisions imply: each operation requires all that map to it.
    pub(super) fn implied_by(policy: &Policy) -> Self {
        let mut section = Self::default();
        for decision in policy.decisions() {
            for (_, operation) in &decision.operations {
                let next = section.entries.len();
                if *section.positions.entry(operation.clone()).or_insert(next) == next {
                    section.entries.push((Arc::new(GateEntry::new(operation)), OnceLock::new()));
                }
                if let Some(GateEntry { requires, .. }) = section.entry_mut(operation)
                    && requires.last() != Some(&decision.id)
                {
                    requires.push(decision.id.clone());
                }
            }
        }
        section
    }

    pub(super) fn operations(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.iter().map(|(entry, _)| entry.operation.as_str())
    }

    #[inline]
    pub(super) fn get(&self, operation: &str) -> Option<&(Arc<GateEntry>, OnceLock<Arc<Plan>>)> {
        self.entries.get(*self.positions.get(operation)?)
    }

    pub(super) fn entry_mut(&mut self, operation: &str) -> Option<&mut GateEntry> {
        Some(Arc::make_mut(&mut self.entries.get_mut(*self.positions.get(operation)?)?.0))
    }

    /// An operation's entry, then those that it includes, depth first and each once.
    pub(super) fn with_includes(&self, operation: &str) -> Vec<Arc<GateEntry>> {
        let (mut pending, mut seen, mut entries) =
            (vec![operation], HashSet::default(), Vec::new());
        while let Some(next) = pending.pop() {
            if let Some((entry, _)) = self.get(next).filter(|_| seen.insert(next)) {
                pending.extend(entry.includes.iter().rev().map(SmolStr::as_str));
                entries.push(Arc::clone(entry));
            }
        }
        entries
    }
}
