//! One answer as documents have it, written and read.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::answer::{Answer, BackendInfo, CallResult, Distribution, Origin};
use super::decision::{DecisionSpec, DecisionType};
use super::error::CallError;
use super::json::object;
use super::value::Object;
use crate::data::{Entries, Name};
use crate::route::SLACK;

/// What all the results in one document share. Each repeats it in JSON, and none in memory.
#[derive(Clone, Copy)]
pub(crate) struct Results<'a> {
    pub(crate) decision: &'a DecisionSpec,
    pub(crate) backend: &'a BackendInfo,
}

#[derive(Deserialize)]
pub(crate) struct StoredResult<'a> {
    #[serde(borrow)]
    case_id: Name<'a>,
    decision: Name<'a>,
    decision_type: DecisionType,
    labels: Vec<Name<'a>>,
    probabilities: Entries<'a, f64>,
    selected: Name<'a>,
    confidence: f64,
    model: Option<Name<'a>>,
    model_version: Option<Name<'a>>,
    latency_ms: f64,
    #[serde(default)]
    metadata: Object,
}

impl<'a> Results<'a> {
    /// The model that gave `answer`, and its version.
    pub(crate) fn model(self, answer: &'a Answer) -> (Option<&'a str>, Option<&'a str>) {
        match &answer.origin {
            Some(origin) => (origin.model.as_deref(), origin.model_version.as_deref()),
            None => (self.backend.model.as_deref(), self.backend.model_version.as_deref()),
        }
    }

    pub(crate) fn json(self, id: impl Serialize + 'a, answer: &'a Answer) -> impl Serialize + 'a {
        let (labels, distribution) = (&self.decision.labels, &answer.distribution);
        let (model, model_version) = self.model(answer);
        object! {
            case_id: id,
            decision: &self.decision.name,
            decision_type: self.decision.kind,
            labels: labels,
            probabilities: distribution.by_label(labels),
            selected: &labels[distribution.selected()],
            confidence: distribution.confidence(),
            backend: &self.backend.name,
            provider: &self.backend.provider,
            model: model,
            model_version: model_version,
            latency_ms: answer.latency_ms,
            metadata: answer.origin.as_ref().map_or(Object::empty(), |origin| &origin.metadata),
        }
    }

    /// The result that a document stores for the request `id`.
    pub(crate) fn read(
        self,
        id: &str,
        stored: (Option<StoredResult<'_>>, Option<CallError>),
        tolerance: f64,
    ) -> Result<CallResult, String> {
        match stored {
            (Some(result), None) => self
                .answer(id, result, tolerance)
                .map(Ok)
                .map_err(|fault| format!("result: {fault}")),
            (None, Some(error)) => Ok(Err(error)),
            _ => Err("needs either a result or an error".into()),
        }
    }

    fn answer(self, id: &str, stored: StoredResult<'_>, tolerance: f64) -> Result<Answer, String> {
        let DecisionSpec { name, kind, labels } = self.decision;
        if (&*stored.case_id, &*stored.decision, stored.decision_type) != (id, name, *kind)
            || !stored.labels.iter().map(|label| &**label).eq(labels.iter())
        {
            return Err("is for another case or decision".into());
        }
        let numbers =
            labels.arrange(stored.probabilities.iter().map(|(label, p)| (&**label, *p)))?;
        let distribution = Distribution::new(numbers, tolerance)?;
        distribution.check_claims(labels, &stored.selected, Some(stored.confidence), SLACK)?;
        if stored.latency_ms < 0.0 {
            return Err("latency_ms: must be 0 or more".into());
        }
        let (model, version) = (stored.model.as_deref(), stored.model_version.as_deref());
        let is_plain = stored.metadata == *Object::empty()
            && (model, version)
                == (self.backend.model.as_deref(), self.backend.model_version.as_deref());
        let origin = (!is_plain).then(|| {
            let (model, model_version) = (model.map(Into::into), version.map(Into::into));
            Box::new(Origin { model, model_version, metadata: stored.metadata })
        });
        Ok(Answer { distribution, latency_ms: stored.latency_ms, origin })
    }
}

pub(crate) fn disagrees(member: &str) -> String {
    format!("{member}: does not follow from the report's results; has the file been edited?")
}

/// Checks that the member at `path` is, rounding aside, what we derive.
pub(crate) fn check_agreement(
    path: &str,
    stored: &Value,
    derived: &impl Serialize,
) -> Result<(), String> {
    fn check(path: &str, stored: &Value, derived: &Value) -> Result<(), String> {
        match (stored, derived) {
            (Value::Object(a), Value::Object(b)) if a.len() == b.len() => {
                b.iter().try_for_each(|(key, b)| check(&format!("{path}.{key}"), &stored[key], b))
            }
            (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                (0..a.len()).try_for_each(|at| check(&format!("{path}[{at}]"), &a[at], &b[at]))
            }
            (a, b) if a == b => Ok(()),
            (a, b) if a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= SLACK) => {
                Ok(())
            }
            _ => Err(disagrees(path)),
        }
    }
    check(path, stored, &serde_json::to_value(derived).map_err(|error| error.to_string())?)
}
