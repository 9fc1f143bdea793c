//! Everything that one operation demands, with what it includes folded in.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use super::section::Entry;
use crate::json::{Pointer, Wanted};
use crate::normalize::request_parts;
use crate::policy::Decision;

#[derive(Debug, Clone)]
pub(crate) struct Plan {
    pub(crate) guards: Vec<Guard>,
    /// The strictest of the entries' limits.
    pub(crate) max_age_seconds: f64,
    /// For each entry that binds the subject, the places of which one must name it.
    pub(super) subject_at: Vec<Vec<Pointer>>,
    pub(super) request_parts: Wanted,
}

/// A decision, and the operations that it must allow: the action's own, or ones that it includes.
#[derive(Debug, Clone)]
pub(crate) struct Guard {
    pub(crate) decision: Arc<Decision>,
    pub(crate) operations: Arc<[SmolStr]>,
}

impl Plan {
    /// The plan for the entry at `index`.
    pub(super) fn new(entries: &[Entry], index: usize) -> Self {
        let mut guards: Vec<(&Arc<Decision>, Vec<SmolStr>)> = Vec::new();
        let mut guard_positions = HashMap::default();
        let mut plan = Self {
            guards: Vec::new(),
            max_age_seconds: f64::INFINITY,
            subject_at: Vec::new(),
            request_parts: request_parts().clone(),
        };
        for entry in with_includes(entries, index) {
            for decision in &entry.requires {
                let position = *guard_positions.entry(&decision.id).or_insert(guards.len());
                match guards.get_mut(position) {
                    Some((_, operations)) => operations.push(entry.operation.clone()),
                    None => guards.push((decision, vec![entry.operation.clone()])),
                }
            }
            plan.max_age_seconds = plan.max_age_seconds.min(entry.max_age_seconds);
            if !entry.subject_at.is_empty() && !plan.subject_at.contains(&entry.subject_at) {
                entry.subject_at.iter().for_each(|place| plan.request_parts.add(place));
                plan.subject_at.push(entry.subject_at.clone());
            }
        }
        plan.guards.extend(guards.into_iter().map(|(decision, operations)| Guard {
            decision: Arc::clone(decision),
            operations: operations.into(),
        }));
        plan
    }
}

/// An entry, then those that it includes, depth first and each once.
fn with_includes(entries: &[Entry], index: usize) -> impl Iterator<Item = &Entry> {
    let (mut pending, mut seen) = (vec![index], HashSet::default());
    std::iter::from_fn(move || {
        let next = std::iter::from_fn(|| pending.pop()).find(|&next| seen.insert(next))?;
        let entry = entries.get(next)?;
        pending.extend(entry.includes.iter().rev());
        Some(entry)
    })
}
