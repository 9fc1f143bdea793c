//! Which answers count: the router says whether one acts, and `operations` says for what.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use smol_str::SmolStr;

use crate::ask::Question;
use crate::data::Options;
use crate::json::Digest;
use crate::policy::{Decision, Pin};

#[derive(Debug, Default)]
pub(super) struct Rules {
    /// The policy's decision, if there is a policy.
    pub(super) decision: Option<Arc<Decision>>,
    /// What the policy tells of the question's options.
    pub(super) options: Options,
    /// The digest of its wording, if that was known.
    pub(super) wording: Option<Digest>,
    operations: IndexSet<SmolStr, RandomState>,
    groups: IndexMap<SmolStr, usize, RandomState>,
}

impl Rules {
    pub(super) fn new(decision: &Arc<Decision>, question: Option<&Question>) -> Self {
        let mut operations = IndexSet::default();
        let group = |(option, operation): &(SmolStr, SmolStr)| {
            (option.clone(), operations.insert_full(operation.clone()).0)
        };
        let groups = decision.operations.iter().map(group).collect();
        let options = question.map_or_else(
            || Options::new(&decision.allowed, false),
            |question| Options::new(question.options(), true),
        );
        let wording = question.map(Question::digest);
        Self { decision: Some(decision.clone()), options, wording, operations, groups }
    }

    /// The options that the policy allows; none without a policy.
    pub(super) fn allowed(&self) -> impl Iterator<Item = &str> + Clone {
        self.decision.iter().flat_map(|decision| &decision.allowed).map(SmolStr::as_str)
    }

    pub(super) fn pins(&self) -> &[Pin] {
        self.decision.as_ref().map_or(&[], |decision| &decision.pins)
    }

    /// One for each operation, or a single one if there are no operations.
    pub(super) fn groups(&self) -> usize {
        self.operations.len().max(1)
    }

    pub(super) fn operation(&self, group: usize) -> Option<&str> {
        self.operations.get_index(group).map(SmolStr::as_str)
    }

    /// The operation, if there is one in all and a single option authorizes it.
    pub(super) fn sole_operation(&self) -> Option<&str> {
        self.operation(0).filter(|_| self.groups.len() == 1)
    }

    pub(super) fn group_of(&self, option: &str) -> Option<usize> {
        if self.groups.is_empty() { Some(0) } else { self.groups.get(option).copied() }
    }
}
