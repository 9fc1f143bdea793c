//! What one guard made of its answers.

use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;
use time::OffsetDateTime;

use super::{Guard, Next};
use crate::action::{Finding, Findings};
use crate::json::{Digest, Each, Json, Writer, members};
use crate::receipt::Receipt;
use crate::record::Record;
use crate::route::{Outcome, Routing, route_answers};

/// What one of an operation's guards found.
#[derive(Debug, Clone)]
pub struct GuardRuling {
    pub(crate) guard: Arc<Guard>,
    records: SmallVec<[Record; 1]>,
    routing: Routing,
    findings: Findings,
    receipt: Receipt,
}

impl GuardRuling {
    #[inline]
    pub(super) fn new(guard: &Arc<Guard>, answers: &[&Record], now: OffsetDateTime) -> Self {
        let routing = route_answers(&guard.decision, answers, Some(now));
        let against = |operation: &SmolStr| Finding::against(&guard.decision, &routing, operation);
        Self {
            guard: Arc::clone(guard),
            findings: guard.operations.iter().filter_map(against).collect(),
            receipt: Receipt::new(&guard.decision, answers, &routing, None),
            records: answers.iter().copied().cloned().collect(),
            routing,
        }
    }

    /// The id of the guard's question.
    pub fn question(&self) -> &str {
        &self.guard.decision.id
    }

    /// The [digest](crate::Question::digest) of its wording in the policy's `questions`, if it has one there.
    pub fn question_digest(&self) -> Option<Digest> {
        self.guard.question_digest
    }

    /// The answers to that question, from the usable exchanges.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// What [`route`](crate::route) made of them.
    pub fn routing(&self) -> &Routing {
        &self.routing
    }

    /// What [`check_action`](crate::check_action) found. It is empty if this guard allows the action.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The receipt for that routing.
    pub fn receipt(&self) -> &Receipt {
        &self.receipt
    }

    /// What the host should do, were this the only guard.
    #[inline]
    pub(crate) fn next(&self) -> Next {
        match self.routing.outcome() {
            Outcome::Act if self.findings.is_empty() => Next::Proceed,
            Outcome::Act | Outcome::Deny => Next::Refuse,
            Outcome::HandOff => Next::AskPerson,
            Outcome::Escalate => Next::AskModel,
        }
    }

    /// Whether its answer is sure, and against the action.
    #[inline]
    pub(crate) fn is_contradicted(&self) -> bool {
        self.routing.outcome() == Outcome::Act && !self.findings.is_empty()
    }
}

impl Json for GuardRuling {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "question": self.question(),
            "outcome": self.routing.outcome(),
            "selected": self.routing.selected(),
            "reasons": Each(self.routing.reasons()),
            "next_model": self.routing.next_model(),
            "findings": self.findings,
            "receipt": self.receipt,
        });
    }
}
