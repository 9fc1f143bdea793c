//! What the router returns.

use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;
use time::OffsetDateTime;

use super::cause::{Cause, Reason};
use crate::json::{
    Each, FromJson, IfSome, Json, ReadError, Stored, Value, Writer, members, serde_through_json,
};
use crate::policy::{Below, Decision, DecisionError};
use crate::word::words;

words! {
    /// What to do about an answer.
    pub enum Outcome {
        /// The answer is sure enough to rely on.
        Act = "act",
        /// Ask the next model of the consensus.
        Escalate = "escalate",
        /// Ask a person.
        HandOff = "hand_off",
        /// Refuse.
        Deny = "deny",
    }
}

/// The result of [`route`](crate::route). `Display` explains it, with the numbers.
///
/// It remembers its question, decision and time, so a sure answer about spam cannot authorize a
/// payment. One that was read back through serde can be looked at, but authorizes nothing.
#[derive(Debug, Clone)]
#[must_use = "routing alone holds nothing back: look at the outcome"]
pub struct Routing {
    pub(crate) conclusion: Conclusion,
    pub(super) origin: Option<Origin>,
}

/// The members that a result and its receipt share.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Conclusion {
    pub(crate) outcome: Outcome,
    pub(crate) selected: Option<SmolStr>,
    pub(crate) reasons: SmallVec<[Reason; 16]>,
    pub(crate) next_model: Option<SmolStr>,
}

#[derive(Debug, Clone)]
pub(super) struct Origin {
    pub(super) decision: Arc<Decision>,
    now: Option<OffsetDateTime>,
    pub(super) causes: Vec<Cause>,
}

impl Routing {
    #[inline]
    pub(super) fn new(
        decision: &Arc<Decision>,
        now: Option<OffsetDateTime>,
        selected: Option<&str>,
        causes: Vec<Cause>,
        next_model: Option<&str>,
    ) -> Self {
        let mut reasons = SmallVec::new();
        for reason in causes.iter().map(Cause::reason) {
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        let outcome = match (causes.is_empty(), next_model, decision.below) {
            (true, ..) => Outcome::Act,
            (false, Some(_), _) => Outcome::Escalate,
            (false, None, Below::Deny) => Outcome::Deny,
            (false, None, Below::HandOff | Below::Escalate) => Outcome::HandOff,
        };
        let (selected, next_model) = (selected.map(SmolStr::new), next_model.map(SmolStr::new));
        Self {
            conclusion: Conclusion { outcome, selected, reasons, next_model },
            origin: Some(Origin { decision: Arc::clone(decision), now, causes }),
        }
    }

    /// What to do.
    pub fn outcome(&self) -> Outcome {
        self.conclusion.outcome
    }

    /// The option that the answers favour, whether or not they are acted on.
    pub fn selected(&self) -> Option<&str> {
        self.conclusion.selected.as_deref()
    }

    /// Why the outcome is not [`Outcome::Act`], each reason once.
    pub fn reasons(&self) -> &[Reason] {
        &self.conclusion.reasons
    }

    /// With [`Outcome::Escalate`], the model to ask.
    pub fn next_model(&self) -> Option<&str> {
        self.conclusion.next_model.as_deref()
    }

    /// The result as the JavaScript adapter writes it, byte for byte.
    pub fn to_json(&self) -> String {
        self.to_text()
    }

    /// The time at which it was routed, if it was routed under this very decision.
    #[inline]
    pub(crate) fn time_under(
        &self,
        decision: &Decision,
    ) -> Result<Option<OffsetDateTime>, DecisionError> {
        let is_own = |origin: &&Origin| {
            origin.decision.digest == decision.digest && origin.decision.id == decision.id
        };
        let foreign = || DecisionError::ForeignResult { question: decision.id.to_string() };
        self.origin.as_ref().filter(is_own).map(|origin| origin.now).ok_or_else(foreign)
    }
}

/// Compares what [`to_json`](Routing::to_json) shows.
impl PartialEq for Routing {
    fn eq(&self, other: &Self) -> bool {
        self.conclusion == other.conclusion
    }
}

impl Eq for Routing {}

impl Json for Routing {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "outcome": self.outcome(),
            "selected": self.selected(),
            "reasons": Each(self.reasons()),
            "next_model": IfSome(self.next_model()),
        });
    }
}

impl Conclusion {
    pub(crate) fn from_members(stored: Stored<'_>) -> Result<Self, ReadError> {
        Ok(Self {
            outcome: stored.required("outcome", Value::parsed)?,
            selected: stored.nullable("selected", Value::parsed)?,
            reasons: stored.required("reasons", Value::each_parsed::<Reason, _>)?,
            next_model: stored.optional("next_model", Value::parsed)?,
        })
    }
}

impl FromJson for Routing {
    fn from_members(stored: Stored<'_>) -> Result<Self, ReadError> {
        Ok(Self { conclusion: Conclusion::from_members(stored)?, origin: None })
    }
}

serde_through_json!(Routing, |json: Vec<u8>| Routing::from_text(&json));
