//! Everything that one operation demands: its terms, and its guards.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;
use smol_str::SmolStr;

use super::Terms;
use crate::ask::Question;
use crate::json::Digest;
use crate::policy::Decision;
use crate::record::Record;
use crate::text::same;

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) terms: Terms,
    pub(crate) guards: Vec<Arc<Guard>>,
    positions: HashMap<SmolStr, usize>,
}

/// A decision, and the operations that it must allow: the action's own, or ones that it includes.
#[derive(Debug, Clone)]
pub(crate) struct Guard {
    pub(crate) decision: Arc<Decision>,
    pub(crate) operations: Vec<SmolStr>,
    /// How it must be worded, unless that varies or is not known.
    pub(crate) question: Option<Question>,
    /// That wording's digest, which is all that a log keeps of it.
    pub(crate) question_digest: Option<Digest>,
}

/// The records that answer one guard's question.
pub(super) type Answers<'r> = SmallVec<[&'r Record; 2]>;

impl Plan {
    /// `guard` gives a required decision's guard, with no operations yet.
    pub(crate) fn new(terms: Terms, guard: impl Fn(&str) -> Option<Guard>) -> Self {
        let (mut guards, mut positions) = (Vec::<Guard>::new(), HashMap::default());
        for entry in terms.entries() {
            for id in &entry.requires {
                if !positions.contains_key(id)
                    && let Some(new) = guard(id)
                {
                    positions.insert(id.clone(), guards.len());
                    guards.push(new);
                }
                if let Some(guard) = positions.get(id).and_then(|&at| guards.get_mut(at)) {
                    guard.operations.push(entry.operation.clone());
                }
            }
        }
        Self { terms, guards: guards.into_iter().map(Arc::new).collect(), positions }
    }

    /// A plan whose guards a log has stored whole.
    #[cfg(feature = "log")]
    pub(crate) fn of_guards(terms: Terms, guards: Vec<Guard>) -> Self {
        let positions = guards.iter().map(|guard| guard.decision.id.clone()).zip(0..).collect();
        Self { terms, guards: guards.into_iter().map(Arc::new).collect(), positions }
    }

    /// Where the guard of this question stands.
    #[inline]
    pub(crate) fn position(&self, question: &str) -> Option<usize> {
        match self.guards.as_slice() {
            [only] => same(only.decision.id.as_str(), question).then_some(0),
            _ => self.positions.get(question).copied(),
        }
    }

    /// For each guard, the records that answer it.
    #[inline]
    pub(super) fn answers<'r>(
        &self,
        records: impl IntoIterator<Item = &'r Record>,
    ) -> SmallVec<[Answers<'r>; 2]> {
        let mut answers: SmallVec<[Answers<'r>; 2]> =
            self.guards.iter().map(|_| Answers::new()).collect();
        for record in records {
            if let Some(list) =
                self.position(record.question_id()).and_then(|at| answers.get_mut(at))
            {
                list.push(record);
            }
        }
        answers
    }
}
