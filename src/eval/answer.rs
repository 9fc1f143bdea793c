//! A model's checked answer to one case.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::decguard::spelling;
use super::decision::{Labels, Probabilities};
use super::error::CallError;
use super::json::Members;
use super::value::Object;
use crate::route::SLACK;

/// An answer, or why there is none.
pub(crate) type CallResult = Result<Answer, CallError>;

/// Valid probabilities over a decision's labels, as the model gave them: they are never rescaled.
#[derive(Debug, Clone)]
pub struct Distribution {
    probabilities: Probabilities,
    selected: usize,
}

impl Distribution {
    pub(crate) fn new(probabilities: Probabilities, tolerance: f64) -> Result<Self, String> {
        if let Some(bad) = probabilities.iter().find(|p| !p.is_finite() || **p < 0.0) {
            return Err(format!("{bad} is not a probability"));
        }
        // Rounding in this sum is a millionth of the slack.
        let sum: f64 = probabilities.iter().sum();
        if (sum - 1.0).abs() > tolerance + SLACK {
            let (sum, tolerance) = (spelling::limit(sum), spelling::limit(tolerance));
            return Err(format!("probabilities sum to {sum}, outside 1 ± {tolerance}"));
        }
        Ok(Self::unchecked(probabilities))
    }

    fn unchecked(probabilities: Probabilities) -> Self {
        let selected = (1..probabilities.len())
            .fold(0, |best, at| if probabilities[at] > probabilities[best] { at } else { best });
        Self { probabilities, selected }
    }

    pub(crate) fn is_within(&self, tolerance: f64) -> bool {
        (self.probabilities.iter().sum::<f64>() - 1.0).abs() <= tolerance + SLACK
    }

    /// With the labels' numbers in reverse order: of two labels, each takes the other's.
    pub(crate) fn reversed(&self) -> Self {
        Self::unchecked(self.probabilities.iter().rev().copied().collect())
    }

    /// Checks what a file says was selected, and with what confidence, against the probabilities.
    pub(crate) fn check_claims(
        &self,
        labels: &Labels,
        selected: &str,
        confidence: Option<f64>,
        slack: f64,
    ) -> Result<(), String> {
        let (label, probability) = (&labels[self.selected], self.confidence());
        if selected != label {
            return Err(format!(
                "selected: is {selected:?}, but the probabilities select {label:?}"
            ));
        }
        match confidence.filter(|confidence| (confidence - probability).abs() > slack) {
            Some(other) => Err(format!("confidence: is {other}, but {label:?} has {probability}")),
            None => Ok(()),
        }
    }

    /// The probabilities as an object by label.
    pub(crate) fn by_label<'a>(&'a self, labels: &'a Labels) -> impl Serialize + 'a {
        Members(labels.iter().zip(self.probabilities()))
    }

    /// Each label's probability, in the contract's order.
    pub fn probabilities(&self) -> &[f64] {
        &self.probabilities
    }

    /// The index of the most probable label: the earliest, on a tie.
    pub fn selected(&self) -> usize {
        self.selected
    }

    /// The selected label's probability.
    pub fn confidence(&self) -> f64 {
        self.probabilities[self.selected]
    }
}

/// What a model said about one case.
#[derive(Debug, Clone)]
pub struct Answer {
    pub(crate) distribution: Distribution,
    pub(crate) latency_ms: f64,
    /// `None` if the backend's description says it all, as it does for a million mock answers.
    pub(crate) origin: Option<Box<Origin>>,
}

impl Answer {
    /// The probabilities, and the label that they select.
    pub fn distribution(&self) -> &Distribution {
        &self.distribution
    }

    /// How long the call took, retries included.
    pub fn latency_ms(&self) -> f64 {
        self.latency_ms
    }
}

/// Which model answered, and what else its reply said.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Origin {
    pub(crate) model: Option<String>,
    pub(crate) model_version: Option<String>,
    pub(crate) metadata: Object,
}

/// What a document says of the backend that answered.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct BackendInfo {
    pub(crate) name: String,
    pub(crate) provider: String,
    pub(crate) model: Option<String>,
    pub(crate) model_version: Option<String>,
    #[serde(default)]
    pub(crate) details: Map<String, Value>,
}

impl fmt::Display for BackendInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.provider)?;
        [&self.model, &self.model_version]
            .into_iter()
            .flatten()
            .try_for_each(|m| write!(f, " · {m}"))
    }
}
