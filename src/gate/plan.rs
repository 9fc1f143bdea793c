//! Everything that one operation demands: its terms, and its guards.

use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;

use super::certificate::unmeasured_version;
use super::{Terms, UnusableCause};
use crate::ask::Question;
use crate::json::Digest;
use crate::policy::Decision;
use crate::record::Record;
use crate::route::answers_to;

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
            [only] => (only.decision.id.as_str() == question).then_some(0),
            _ => self.positions.get(question).copied(),
        }
    }

    /// Checks that a guard's answer is from a version which its certificate measured.
    #[inline]
    pub(crate) fn check_version(&self, record: &Record) -> Result<(), UnusableCause> {
        let guard = self.position(record.question_id()).and_then(|at| self.guards.get(at));
        match guard.and_then(|guard| unmeasured_version(&guard.decision, record)) {
            Some(answered) => Err(UnusableCause::OtherVersion {
                pinned: record.model().into(),
                answered: answered.into(),
            }),
            None => Ok(()),
        }
    }

    /// What `judge` makes of each guard, given the records that answer it.
    #[inline]
    pub(super) fn each_guard<'p, T>(
        &'p self,
        records: &[Record],
        mut judge: impl FnMut(&'p Arc<Guard>, &[&Record]) -> T,
    ) -> Vec<T> {
        /// Up to this many guards, a search for each is quicker than a table.
        const FEW: usize = 8;

        if self.guards.len() <= FEW {
            return self
                .guards
                .iter()
                .map(|guard| judge(guard, &answers_to(&guard.decision, records)))
                .collect();
        }
        let mut answers = vec![Vec::new(); self.guards.len()];
        for record in records {
            if let Some(list) =
                self.position(record.question_id()).and_then(|at| answers.get_mut(at))
            {
                list.push(record);
            }
        }
        self.guards.iter().zip(&answers).map(|(guard, answers)| judge(guard, answers)).collect()
    }
}
