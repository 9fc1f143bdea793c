//! A policy's `gate` section, which says a second time what guards each operation.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use smol_str::SmolStr;

use super::plan::Plan;
use crate::json::Pointer;
use crate::policy::{Decision, Policy};

const DEFAULT_MAX_AGE_SECONDS: f64 = 300.0;

#[derive(Debug, Clone, Default)]
pub(super) struct Section {
    pub(super) entries: Vec<Entry>,
    pub(super) positions: HashMap<SmolStr, usize>,
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub(super) operation: SmolStr,
    pub(super) requires: Vec<Arc<Decision>>,
    /// Positions of other entries.
    pub(super) includes: Vec<usize>,
    pub(super) subject_at: Vec<Pointer>,
    pub(super) max_age_seconds: f64,
    /// Made on first use: all of them together could be quadratic in a long chain of `includes`.
    plan: OnceLock<Plan>,
}

impl Section {
    /// The section that the decisions imply: each operation requires all that map to it.
    pub(super) fn implied_by(policy: &Policy) -> Self {
        let mut section = Self::default();
        for decision in policy.decisions() {
            for (_, operation) in &decision.operations {
                let next = section.entries.len();
                let position = *section.positions.entry(operation.clone()).or_insert(next);
                section.entries.extend((position == next).then(|| Entry::new(operation)));
                if let Some(Entry { requires, .. }) = section.entries.get_mut(position)
                    && requires.last().is_none_or(|last| last.id != decision.id)
                {
                    requires.push(Arc::clone(decision));
                }
            }
        }
        section
    }

    pub(super) fn operations(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.iter().map(|entry| entry.operation.as_str())
    }

    #[inline]
    pub(super) fn plan(&self, operation: &str) -> Option<&Plan> {
        let position = *self.positions.get(operation)?;
        Some(self.entries.get(position)?.plan.get_or_init(|| Plan::new(&self.entries, position)))
    }
}

impl Entry {
    fn new(operation: &SmolStr) -> Self {
        Self {
            operation: operation.clone(),
            requires: Vec::new(),
            includes: Vec::new(),
            subject_at: Vec::new(),
            max_age_seconds: DEFAULT_MAX_AGE_SECONDS,
            plan: OnceLock::new(),
        }
    }
}
