//! What every model is asked, and what it replies.

use std::time::{Duration, Instant};

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::Digest;
use crate::eval::answer::Origin;
use crate::eval::decision::DecisionSpec;
use crate::eval::error::CallError;
use crate::eval::settings::backend::LabelMap;
use crate::eval::settings::properties::PropertyName;
use crate::eval::value::{Input, Object};
use crate::word::words;

/// The most that one reply may hold.
pub(super) const LARGEST_REPLY: u64 = 4 << 20;

pub(super) fn reply_too_large() -> CallError {
    CallError::invalid(format!("the reply is larger than {} MiB", LARGEST_REPLY >> 20))
}

/// Something that answers a decision, from several threads at once.
pub(crate) trait Model: Send + Sync {
    fn decide(&self, request: &Request<'_>) -> Result<Reply, CallError>;

    fn health(&self) -> Health {
        Health::new(HealthStatus::Unknown, "no health check")
    }

    /// Why it cannot be sent the labels as `property` would show them.
    fn cannot_show(&self, _property: PropertyName) -> Option<&'static str> {
        None
    }

    /// Ends a run, and takes back any answers that cannot be trusted.
    fn finish(&self) -> Option<Void> {
        None
    }
}

/// Answers that may have gone to the wrong cases.
pub(crate) struct Void {
    /// Their requests' keys.
    pub(crate) keys: Vec<Digest>,
    pub(crate) cause: String,
}

impl<F: Fn(&Request<'_>) -> Result<Reply, CallError> + Send + Sync> Model for F {
    fn decide(&self, request: &Request<'_>) -> Result<Reply, CallError> {
        self(request)
    }
}

/// A label as a model sees it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Shown {
    pub(crate) text: CompactString,
    /// The index of the contract's label that it stands for.
    pub(crate) label: usize,
}

impl Shown {
    /// The labels as the contract has them.
    pub(crate) fn plain(decision: &DecisionSpec) -> Box<[Self]> {
        decision.labels().zip(0..).map(|(text, label)| Self { text: text.into(), label }).collect()
    }
}

/// One question to a model.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub(crate) id: &'a str,
    pub(crate) input: &'a Input,
    pub(crate) decision: &'a DecisionSpec,
    pub(crate) shown: &'a [Shown],
    /// What its answer is saved under, if it costs anything.
    pub(crate) key: Option<Digest>,
    pub(crate) is_stopped: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Request<'a> {
    /// The id of the case, or of the transformed pair.
    pub fn id(&self) -> &'a str {
        self.id
    }

    /// What the question is about.
    pub fn input(&self) -> &'a Input {
        self.input
    }

    /// The labels to choose from. A property may have reordered or respelled them.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = &'a str> + Clone + use<'a> {
        self.shown.iter().map(|shown| shown.text.as_str())
    }

    /// The labels as a backend with this `map` knows them.
    pub(super) fn labels_in<'m>(&self, map: &'m LabelMap) -> Vec<&'m str>
    where
        'a: 'm,
    {
        self.labels().map(|label| their_label(map, label)).collect()
    }

    /// Sleeps for `time`, and tells whether the run is still going.
    pub(crate) fn wait(&self, time: Duration) -> bool {
        let start = Instant::now();
        while !(self.is_stopped)() {
            let Some(left) = time.checked_sub(start.elapsed()) else { return true };
            std::thread::sleep(left.min(Duration::from_millis(50)));
        }
        false
    }
}

pub(super) fn their_label<'a>(map: &'a LabelMap, ours: &'a str) -> &'a str {
    map.iter().find(|(_, label)| label.0 == ours).map_or(ours, |(theirs, _)| theirs)
}

impl std::fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut request = f.debug_struct("Request");
        request.field("id", &self.id).field("input", self.input).field("shown", &self.shown);
        request.finish_non_exhaustive()
    }
}

/// What a model said, not yet checked.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct Reply {
    pub(crate) probabilities: Vec<f64>,
    pub(crate) origin: Option<Box<Origin>>,
}

impl Reply {
    /// A probability for each of [`Request::labels`], in that order.
    pub fn new(probabilities: impl IntoIterator<Item = f64>) -> Self {
        Self { probabilities: probabilities.into_iter().collect(), origin: None }
    }

    /// Names the model that answered.
    pub fn model(mut self, name: impl Into<String>, version: Option<String>) -> Self {
        let origin = self.origin.get_or_insert_default();
        (origin.model, origin.model_version) = (Some(name.into()), version);
        self
    }

    /// Adds anything else that the report should keep.
    pub fn metadata(mut self, metadata: Object) -> Self {
        self.origin.get_or_insert_default().metadata = metadata;
        self
    }
}

words! {
    /// Whether a model is worth asking.
    pub(crate) enum HealthStatus {
        Ok = "ok",
        Unhealthy = "unhealthy",
        Unknown = "unknown",
    }
}

/// The result of a health check.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Health {
    pub(crate) status: HealthStatus,
    pub(crate) detail: Option<String>,
}

impl Health {
    pub(crate) fn new(status: HealthStatus, detail: impl std::fmt::Display) -> Self {
        Self { status, detail: Some(detail.to_string()) }
    }
}
