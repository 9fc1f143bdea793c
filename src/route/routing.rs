//! What the router returns.

use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::cause::{Cause, Reason};
use super::{Judgment, judge};
use crate::json::{
    Each, FromJson, IfSome, Json, ReadError, Stored, Value, Writer, members, serde_through_json,
};
use crate::policy::{Below, Decision, DecisionError, Millis};
use crate::record::Record;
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
    now: Option<Millis>,
    pub(super) causes: Vec<Cause>,
}

impl Judgment<'_> {
    #[inline]
    fn outcome(&self, decision: &Decision) -> Outcome {
        match (self.causes.is_empty(), self.next_model, decision.below) {
            (true, ..) => Outcome::Act,
            (false, Some(_), _) => Outcome::Escalate,
            (false, None, Below::Deny) => Outcome::Deny,
            (false, None, Below::HandOff | Below::Escalate) => Outcome::HandOff,
        }
    }

    /// Each reason once, where it first arose.
    #[inline]
    fn reasons(&self) -> impl Iterator<Item = Reason> {
        let mut seen = 0_u32;
        self.causes.iter().map(Cause::reason).filter(move |&reason| {
            let before = seen;
            seen |= 1 << reason as u32;
            seen != before
        })
    }
}

impl Routing {
    #[inline]
    pub(super) fn new(
        decision: &Arc<Decision>,
        now: Option<Millis>,
        judgment: Judgment<'_>,
    ) -> Self {
        let mut reasons = SmallVec::new();
        judgment.reasons().for_each(|reason| reasons.push(reason));
        let conclusion = Conclusion {
            outcome: judgment.outcome(decision),
            selected: judgment.selected.map(SmolStr::new),
            reasons,
            next_model: judgment.next_model.map(SmolStr::new),
        };
        let origin = Origin { decision: Arc::clone(decision), now, causes: judgment.causes };
        Self { conclusion, origin: Some(origin) }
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

    /// The model that a consensus still lacks, whatever the outcome.
    pub(crate) fn missing_model(&self) -> Option<&str> {
        self.origin.as_ref()?.causes.iter().find_map(|cause| match cause {
            Cause::Incomplete { missing, .. } => Some(missing.as_str()),
            _ => None,
        })
    }

    /// The result as the JavaScript adapter writes it, byte for byte.
    pub fn to_json(&self) -> String {
        self.to_text()
    }

    /// Checks that it was routed under this very decision.
    #[inline]
    pub(crate) fn check_decision(&self, decision: &Decision) -> Result<(), DecisionError> {
        let is_own = |own: &Decision| {
            std::ptr::eq(own, decision)
                || (own.digest(), &own.id) == (decision.digest(), &decision.id)
        };
        match &self.origin {
            Some(origin) if is_own(&origin.decision) => Ok(()),
            _ => Err(DecisionError::ForeignResult { question: decision.id.to_string() }),
        }
    }

    /// Checks that routing these answers under this decision, at the same time, gives it again.
    #[inline]
    pub(crate) fn check_answers(
        &self,
        decision: &Decision,
        answers: &[&Record],
    ) -> Result<(), DecisionError> {
        self.check_decision(decision)?;
        let again = judge(decision, answers, self.origin.as_ref().and_then(|origin| origin.now));
        let is_same = again.outcome(decision) == self.outcome()
            && again.selected == self.selected()
            && again.next_model == self.next_model()
            && again.reasons().eq(self.reasons().iter().copied());
        is_same
            .then_some(())
            .ok_or_else(|| DecisionError::ForeignRecords { question: decision.id.to_string() })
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
