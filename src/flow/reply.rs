//! What Flow answered, and what follows from it.

use std::fmt;

use super::{CallError, DEEPEST, depth};
use crate::gate::Settlement;
use crate::json::{Json, Value};
use crate::text::shortened;
use crate::word::words;

/// The most characters of Flow's words in an explanation or an error. The record has them all.
const LONGEST_QUOTE: usize = 200;

words! {
    /// How sure Flow says that it is.
    pub enum Confidence {
        /// Also what a missing or unknown confidence counts as.
        Low = "low",
        /// Accepted by default.
        Medium = "medium",
        /// Accepted by default.
        High = "high",
    }
}

words! {
    pub(super) enum Verb {
        Reach = "REACH",
        Skip = "SKIP",
        Wait = "WAIT",
        ResearchFirst = "RESEARCH_FIRST",
        Escalate = "ESCALATE",
    }
}

/// A reply with a known verb. `Display` says in a few words what it was.
#[derive(Clone, Copy)]
pub(super) struct FlowReply<'d> {
    root: Value<'d>,
    pub(super) verb: Verb,
    pub(super) confidence: Confidence,
    /// `None` if the reply is degraded, and so decides nothing.
    pub(super) grounds: Option<Grounds<'d>>,
}

/// What a judgment stakes itself on.
#[derive(Clone, Copy)]
pub(super) struct Grounds<'d> {
    pub(super) probability: f64,
    /// What would show it to be wrong.
    pub(super) falsifier: &'d str,
}

impl<'d> FlowReply<'d> {
    pub(super) fn read(root: Value<'d>) -> Result<Self, CallError> {
        let malformed = CallError::Malformed;
        root.as_object().ok_or_else(|| malformed("not a JSON object".into()))?;
        if depth(root) > DEEPEST {
            return Err(malformed(format!("nested deeper than {DEEPEST}")));
        }
        let verb = root.get("verb").ok_or_else(|| malformed("no verb".into()))?;
        let verb = verb.parsed().ok_or_else(|| {
            malformed(format!("unknown verb {}", shortened(&verb.to_text(), LONGEST_QUOTE)))
        })?;
        let confidence = root.get("confidence").and_then(Value::parsed).unwrap_or(Confidence::Low);
        Ok(Self { root, verb, confidence, grounds: Grounds::of(root) })
    }

    pub(super) fn settlement(self, accepted: &[Confidence]) -> Settlement {
        match (self.grounds, self.verb) {
            (Some(_), Verb::Reach) if accepted.contains(&self.confidence) => Settlement::Act,
            (Some(_), Verb::Skip) => Settlement::Block,
            _ => Settlement::Escalate,
        }
    }

    pub(super) fn reason_code(self) -> String {
        let word = if self.grounds.is_some() { self.verb.as_str() } else { "degraded" };
        format!("flow.{}", word.to_ascii_lowercase())
    }

    /// Flow's own reason, or ours where it gave none or its reply does not count.
    pub(super) fn reason(self) -> String {
        self.framing().map_or_else(|| self.to_string(), str::to_owned)
    }

    /// Flow's id for the judgment.
    pub(super) fn reference(self) -> Option<&'d str> {
        let id = self.root.get("request_id")?;
        id.as_str().or_else(|| id.as_number_text())
    }

    pub(super) fn timing(self) -> Option<Value<'d>> {
        self.root.get("timing")
    }

    /// Flow's own record of the judgment.
    pub(super) fn record(self) -> Option<Value<'d>> {
        self.root.get("jgr").filter(|record| record.as_object().is_some())
    }

    fn framing(self) -> Option<&'d str> {
        self.grounds.and(self.root.get("framing")).and_then(text)
    }
}

impl<'d> Grounds<'d> {
    fn of(reply: Value<'d>) -> Option<Self> {
        let admits_degrading = |flag: Value<'_>| !flag.is_null() && flag.as_bool() != Some(false);
        if reply.get("degraded").is_some_and(admits_degrading) {
            return None;
        }
        let record = reply.get("jgr")?;
        Some(Self {
            probability: record.get("judgment")?.get("confidence")?.as_probability()?,
            falsifier: text(record.get("falsifier")?.get("condition")?)?,
        })
    }
}

/// A string that says something.
fn text(value: Value<'_>) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}

impl fmt::Display for FlowReply<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Flow says {} with {} confidence", self.verb, self.confidence)?;
        match (self.grounds, self.framing()) {
            (None, _) => f.write_str(", but its reply is degraded and does not count"),
            (_, Some(framing)) => write!(f, " ({})", shortened(framing, LONGEST_QUOTE).to_text()),
            (_, None) => Ok(()),
        }
    }
}
