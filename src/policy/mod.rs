//! A policy: for each question, how sure an answer must be, and what it may authorize.

mod compile;
pub(crate) mod date;
mod decision;
mod error;
mod pin;

use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;

pub(crate) use decision::{Below, Calibration, Consensus, Decision, Millis};
pub use error::{DecisionError, PolicyError};
pub(crate) use pin::{Pin, alias_stem, short_name};

use crate::json::{Digest, Document, Json, Value, Verbatim, Writer, Written, members, without_bom};

/// Checks a policy, given as JSON text, and fills in its defaults.
///
/// Only `decisions` is read. A [`Gate`](crate::Gate) reads the `gate` section too, and refuses
/// mistakes that compile here.
///
/// # Errors
///
/// If the text is not strict JSON, or a decision has an unknown member or a wrong value.
///
/// # Examples
///
/// ```
/// use curbi_decisions::compile_decision_policy;
///
/// let policy = r#"{"decisions": {"spam": {"allowed": ["true"], "act_at": 0.9}}}"#;
/// assert!(compile_decision_policy(policy)?.to_json().contains(r#""below":"hand_off""#));
///
/// let error = compile_decision_policy(policy.replace("act_at", "act-at")).unwrap_err();
/// assert_eq!(error.to_string(), "policy.decisions.spam: unknown field act-at");
/// assert_eq!(error.hint(), Some(r#"did you mean "act_at"?"#));
/// # Ok::<(), curbi_decisions::PolicyError>(())
/// ```
pub fn compile_decision_policy(json: impl AsRef<[u8]>) -> Result<Policy, PolicyError> {
    Policy::compile(parse(json.as_ref())?.root())
}

pub(crate) fn parse(json: &[u8]) -> Result<Document<'_>, PolicyError> {
    let json = without_bom(json);
    Document::parse(json).map_err(|error| PolicyError::not_json(error, json))
}

/// A policy that [`compile_decision_policy`] has checked. Compile it once, and share it.
#[derive(Debug, Clone)]
pub struct Policy {
    in_order: Vec<Arc<Decision>>,
    by_id: HashMap<SmolStr, Arc<Decision>>,
}

impl Policy {
    pub(crate) fn compile(policy: Value<'_>) -> Result<Self, PolicyError> {
        let decisions = policy.get("decisions").and_then(Value::as_object);
        let decisions = decisions.ok_or_else(|| PolicyError::no_decisions(policy))?.in_order();
        let in_order: Vec<_> = (decisions.into_iter())
            .map(|(id, decision)| Decision::compile(id, decision).map(Arc::new))
            .collect::<Result<_, _>>()?;
        let by_id = in_order.iter().map(|decision| (decision.id.clone(), decision.clone()));
        Ok(Self { by_id: by_id.collect(), in_order })
    }

    /// The ids of the questions that it has a decision for.
    pub fn questions(&self) -> impl ExactSizeIterator<Item = &str> {
        self.in_order.iter().map(|decision| decision.id.as_str())
    }

    /// The digest by which receipts name the decision for `question`.
    pub fn digest(&self, question: &str) -> Option<Digest> {
        self.by_id.get(question).map(|decision| decision.digest())
    }

    /// The compiled policy as the JavaScript adapter writes it, byte for byte.
    pub fn to_json(&self) -> String {
        self.to_text()
    }

    pub(crate) fn decisions(&self) -> &[Arc<Decision>] {
        &self.in_order
    }

    pub(crate) fn get(&self, question: &str) -> Option<&Arc<Decision>> {
        self.by_id.get(question)
    }

    #[inline]
    pub(crate) fn decision(&self, question: &str) -> Result<&Arc<Decision>, DecisionError> {
        self.get(question).ok_or_else(|| DecisionError::Unknown {
            question: question.to_owned(),
            nearest: crate::text::nearest(question, self.questions()).map(str::to_owned),
        })
    }
}

impl Json for Policy {
    fn write(&self, out: &mut Writer) {
        let compiled = || self.in_order.iter().map(|it| (it.id.as_str(), Verbatim(&it.compiled)));
        members!(out, { "decisions": Written(|out| out.object(compiled())) });
    }
}

crate::json::serde_through_json!(Policy, compile_decision_policy);
