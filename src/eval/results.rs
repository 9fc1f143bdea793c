//! One answer as documents have it, written and read.

use serde::Serialize;
use serde_json::Value;

use super::answer::{Answer, BackendInfo, CallResult, Distribution, Origin};
use super::decision::DecisionSpec;
use super::error::CallError;
use super::json::object;
use super::value::Object;
use crate::data::report::result_or_error;
use crate::data::{Cell, text_of};
use crate::route::SLACK;

/// What all the results in one document share. Each repeats it in JSON, and none in memory.
#[derive(Clone, Copy)]
pub(crate) struct Results<'a> {
    pub(crate) decision: &'a DecisionSpec,
    pub(crate) backend: &'a BackendInfo,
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

    /// The result that a document's `row` stores for the request `id`.
    pub(crate) fn read(
        self,
        id: &str,
        row: &Cell<'_>,
        tolerance: f64,
    ) -> Result<CallResult, String> {
        Ok(match result_or_error(row)? {
            Ok(result) => Ok(self.answer(id, &result, tolerance).map_err(|f| result.fault(f))?),
            Err(error) => {
                Err(CallError::new(error.need("kind")?.parsed()?, error.need("message")?.text()?))
            }
        })
    }

    fn answer(self, id: &str, stored: &Cell<'_>, tolerance: f64) -> Result<Answer, String> {
        let DecisionSpec { name, kind, labels } = self.decision;
        let (text, number) = (|name| stored.need(name)?.text(), |name| stored.need(name)?.number());
        if [text("case_id")?, text("decision")?, text("decision_type")?]
            != [id, name, kind.as_str()]
            || !stored.need("labels")?.items().map(|it| it.text().ok()).eq(labels.iter().map(Some))
        {
            return Err("is for another case or decision".into());
        }
        let given = stored.need("probabilities")?.members().map(|it| Ok((it.name, it.number()?)));
        let numbers =
            itertools::process_results::<_, _, _, String, _>(given, |it| labels.arrange(it))??;
        let distribution = Distribution::new(numbers, tolerance)?;
        distribution.check_claims(labels, text("selected")?, Some(number("confidence")?), SLACK)?;
        let latency_ms = stored.need("latency_ms")?.amount()?;
        let metadata = Object::read(stored.get("metadata").as_ref(), &[])?;
        let model = text_of(stored.get("model").as_ref())?;
        let version = text_of(stored.get("model_version").as_ref())?;
        let described = (self.backend.model.as_deref(), self.backend.model_version.as_deref());
        let origin = ((model, version) != described || metadata != *Object::empty()).then(|| {
            let (model, model_version) = (model.map(Into::into), version.map(Into::into));
            Box::new(Origin { model, model_version, metadata })
        });
        Ok(Answer { distribution, latency_ms, origin })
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
