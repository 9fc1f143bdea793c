//! What a gate found, apart from the host's action.

use std::fmt;

use smallvec::SmallVec;
use smol_str::SmolStr;
use time::OffsetDateTime;

use super::{Guard, Unusable};
use crate::action::{Finding, Findings};
use crate::json::{Each, Json, Verbatim, Writer, members};
use crate::receipt::Receipt;
use crate::record::Record;
use crate::route::{Outcome, Routing, answers_to, route_answers};
use crate::word::words;

words! {
    /// What the host should do now.
    pub enum Next {
        /// Act.
        Proceed = "proceed",
        /// An exchange was unusable, so call the model again. An outage is never a final refusal.
        AskAgain = "ask_again",
        /// Do not act: a sure answer says no, or the policy denies what is unsure.
        Refuse = "refuse",
        /// Let a person decide.
        AskPerson = "ask_person",
        /// Ask the next model of a consensus, and come back with all the exchanges.
        AskModel = "ask_model",
    }
}

/// All that a gate found about one action. `Display` explains it in a sentence that is safe to print.
///
/// It is a report, and authorizes nothing: only a [`Permit`](crate::Permit) does.
#[derive(Debug, Clone)]
pub struct Ruling {
    operation: SmolStr,
    subject: SmolStr,
    now: OffsetDateTime,
    next: Next,
    guards: Vec<GuardRuling>,
    error: Option<Box<Unusable>>,
    resolution: Option<Box<Resolution>>,
}

/// What one of an operation's guards found.
#[derive(Debug, Clone)]
pub struct GuardRuling {
    pub(crate) guard: Guard,
    records: SmallVec<[Record; 1]>,
    routing: Routing,
    findings: Findings,
    receipt: Receipt,
}

/// A second judgment of a hold. `Display` says in a few words how it went.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resolution {
    /// The resolution record, in text form.
    pub(crate) record: String,
    /// Who judged, and what they said or why they could not.
    pub(crate) summary: String,
    /// What the gate had said before.
    pub(crate) next_before: Next,
}

impl Ruling {
    /// Routes every guard over `records`, of which there are none if there is an `error`.
    #[inline]
    pub(crate) fn new(
        operation: &str,
        subject: &str,
        guards: &[Guard],
        records: &[Record],
        error: Option<Unusable>,
        now: OffsetDateTime,
    ) -> Self {
        let guards: Vec<_> =
            guards.iter().map(|guard| GuardRuling::new(guard, records, now)).collect();
        let demands = |next| guards.iter().any(|guard| guard.next() == next);
        let next = match error {
            Some(_) => Next::AskAgain,
            None if guards.is_empty() => Next::Refuse,
            None => [Next::Refuse, Next::AskPerson, Next::AskModel]
                .into_iter()
                .find(|&next| demands(next))
                .unwrap_or(Next::Proceed),
        };
        let (operation, subject) = (operation.into(), subject.into());
        Self { operation, subject, now, next, guards, error: error.map(Box::new), resolution: None }
    }

    /// The action's operation.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// The action's subject.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// The time at which it was judged.
    pub fn now(&self) -> OffsetDateTime {
        self.now
    }

    /// What the host should do now.
    pub fn next(&self) -> Next {
        self.next
    }

    /// What each guard found: those that the operation requires, then those of what it includes.
    pub fn guards(&self) -> &[GuardRuling] {
        &self.guards
    }

    /// One receipt for each guard.
    pub fn receipts(&self) -> impl ExactSizeIterator<Item = &Receipt> {
        self.guards.iter().map(GuardRuling::receipt)
    }

    /// The first exchange that could not be used. Every guard was then routed over no records.
    pub fn error(&self) -> Option<&Unusable> {
        self.error.as_deref()
    }

    /// The second judgment, if one was sought.
    pub fn resolution(&self) -> Option<&Resolution> {
        self.resolution.as_deref()
    }

    #[cfg(feature = "flow")]
    pub(super) fn settle(&mut self, next: Next, record: String, summary: String) {
        let next_before = std::mem::replace(&mut self.next, next);
        self.resolution = Some(Box::new(Resolution { record, summary, next_before }));
    }
}

impl GuardRuling {
    #[inline]
    fn new(guard: &Guard, records: &[Record], now: OffsetDateTime) -> Self {
        let decision = &guard.decision;
        let answers = answers_to(decision, records);
        let routing = route_answers(decision, &answers, Some(now));
        let against = |operation: &SmolStr| Finding::against(decision, &routing, operation);
        Self {
            guard: guard.clone(),
            findings: guard.operations.iter().filter_map(against).collect(),
            receipt: Receipt::new(decision, &answers, &routing, None),
            records: answers.iter().copied().cloned().collect(),
            routing,
        }
    }

    /// The id of the guard's question.
    pub fn question(&self) -> &str {
        &self.guard.decision.id
    }

    /// The answers to that question.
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

impl Resolution {
    /// The resolution record.
    pub fn to_json(&self) -> String {
        self.record.clone()
    }
}

impl Json for Resolution {
    fn write(&self, out: &mut Writer) {
        Verbatim(&self.record).write(out);
    }
}

impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::text::Printable(&self.summary).fmt(f)
    }
}
