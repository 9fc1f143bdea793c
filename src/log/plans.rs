//! Ruling on an entry again, under the terms and decisions that it stores.

use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;

use super::Entry;
use super::entry::Input;
use super::same::Deed;
use crate::gate::{Arguments, GateEntry, Guard, Plan, Proposal, Ruling, Terms};
use crate::json::{Digest, Document, ReadError};
use crate::policy::Decision;
use crate::record::Record;

/// How many plans are remembered, so that memory stays bounded in any log.
const REMEMBERED: usize = 1024;

/// The plans met so far. Most logs repeat a few.
#[derive(Default)]
pub(super) struct Plans(HashMap<Spelling, Arc<Plan>>);

/// All that a plan is made from.
#[derive(PartialEq, Eq, Hash)]
struct Spelling {
    operation: SmolStr,
    gate: Option<Box<[u8]>>,
    guards: Vec<GuardSpelling>,
}

/// A guard's question, its wording, its operations and its decision.
type GuardSpelling = (SmolStr, Option<Digest>, Vec<SmolStr>, Box<[u8]>);

/// What an entry was ruled on: its plan, and each guard's records.
pub(super) struct Grounds {
    pub(super) plan: Arc<Plan>,
    pub(super) records: Vec<Vec<Record>>,
}

impl Plans {
    pub(super) fn grounds(&mut self, entry: &Entry) -> Result<Grounds, ReadError> {
        let split = |Input { question, wording, operations, decision, records }| {
            ((question, wording, operations, decision), records)
        };
        let (guards, records) = entry.inputs()?.into_iter().map(split).unzip();
        let gate = entry.bound.as_ref().map(|bound| bound.gate.clone());
        let spelling = Spelling { operation: entry.operation().into(), gate, guards };
        if let Some(known) = self.0.get(&spelling) {
            return Ok(Grounds { plan: Arc::clone(known), records });
        }
        let plan = Arc::new(spelling.compile()?);
        if self.0.len() == REMEMBERED {
            self.0.clear();
        }
        self.0.insert(spelling, Arc::clone(&plan));
        Ok(Grounds { plan, records })
    }
}

impl Spelling {
    fn compile(&self) -> Result<Plan, ReadError> {
        let mut guards = Vec::new();
        for (question, wording, operations, decision) in &self.guards {
            let decision = Decision::compile(question, Document::parse_stored(decision)?.root());
            guards.push(Guard {
                decision: decision.map_err(|_| ReadError::Member("decision"))?.into(),
                operations: operations.clone(),
                question: None,
                question_digest: *wording,
            });
        }
        let terms = match &self.gate {
            Some(gate) => Terms::from_stored(Document::parse_stored(gate)?.root())?,
            None => self.implied_terms(&guards),
        };
        let is_own = terms.operation() == self.operation;
        is_own.then(|| Plan::of_guards(terms, guards)).ok_or(ReadError::Member("gate"))
    }

    /// Format 1 stores no `gate` entries, but each guard says which operations require it.
    fn implied_terms(&self, guards: &[Guard]) -> Terms {
        let mut entries = vec![GateEntry::new(&self.operation)];
        let mut places = HashMap::from_iter([(&self.operation, 0)]);
        for guard in guards {
            for operation in &guard.operations {
                let place = *places.entry(operation).or_insert_with(|| {
                    entries.push(GateEntry::new(operation));
                    entries.len() - 1
                });
                if let Some(entry) = entries.get_mut(place) {
                    entry.requires.push(guard.decision.id.clone());
                }
            }
        }
        Terms::new(entries.into_iter().map(Arc::new).collect())
    }
}

impl Grounds {
    pub(super) fn deed(&self, entry: &Entry) -> Deed {
        let records = |guard: usize| self.records.get(guard).map(Vec::as_slice);
        Deed::new(&self.plan, entry.subject(), entry.repeat_digest(), records)
    }

    /// What the gate makes of it, before any resolution and before the ledger.
    pub(super) fn ruling(&self, entry: &Entry) -> Result<Ruling, ReadError> {
        let proposal =
            self.proposal(entry, &self.plan.terms)?.ok_or(ReadError::Member("arguments"))?;
        let (records, unusable) = (self.records.concat(), entry.unusable.clone());
        Ok(Ruling::new(&self.plan, proposal, &records, unusable, entry.now()))
    }

    /// The entry's action under `terms`, unless they limit an argument that the log does not have.
    pub(super) fn proposal(
        &self,
        entry: &Entry,
        terms: &Terms,
    ) -> Result<Option<Proposal>, ReadError> {
        let arguments = Arguments::parse(entry.arguments().into());
        let arguments = arguments.map_err(|_| ReadError::Member("arguments"))?;
        let over_limit =
            terms.over_limit_as_logged(&arguments, &self.plan.terms, &entry.over_limit);
        Ok(over_limit.map(|over_limit| Proposal {
            subject: entry.subject().into(),
            arguments,
            logged_digest: entry.arguments_digest().map(Box::new),
            over_limit,
        }))
    }
}
