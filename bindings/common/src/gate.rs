//! A gate, with the log that its verdicts go through.

use std::path::PathBuf;

use curbi_decisions::{Exchange, GateError, PolicyFile, SimpleAction, Verdict};
use serde_json::json;
use time::OffsetDateTime;

use crate::{Asking, Judged, Log, Result};

/// Where a policy comes from.
pub enum Policy {
    File(PathBuf),
    Json(String),
}

impl Policy {
    /// The JSON list of what lint finds.
    pub fn lint(&self, now: Option<OffsetDateTime>) -> Result<String> {
        let now = or_clock(now);
        let found = match self {
            Self::File(path) => PolicyFile::open(path)?.lint(now)?,
            Self::Json(json) => curbi_decisions::lint(json, now).map_err(GateError::from)?,
        };
        let found = found
            .iter()
            .map(|lint| json!({"severity": lint.severity().as_str(), "message": lint.message()}));
        Ok(found.collect::<serde_json::Value>().to_string())
    }
}

pub struct Gate {
    gate: curbi_decisions::Gate,
    log: Option<Log>,
}

impl Gate {
    pub fn new(policy: &Policy, log: Option<Log>) -> Result<Self> {
        let gate = match policy {
            Policy::File(path) => curbi_decisions::Gate::from_file(path)?,
            Policy::Json(json) => curbi_decisions::Gate::from_json(json)?,
        };
        Ok(Self { gate, log })
    }

    pub fn operations(&self) -> Vec<String> {
        self.gate.operations().map(str::to_owned).collect()
    }

    pub fn authorize(
        &self,
        action: SimpleAction,
        exchanges: &[Exchange<'_>],
        now: Option<OffsetDateTime>,
    ) -> Result<Judged> {
        Ok(submit(self.log.as_ref(), self.gate.authorize(action, exchanges, or_clock(now))?))
    }

    /// `state` is JSON text, and so is the wording of each question that varies.
    pub fn consult(
        &self,
        action: SimpleAction,
        state: &str,
        questions: &[(String, String)],
        now: Option<OffsetDateTime>,
    ) -> Result<Asking> {
        Asking::new(self.gate.consult_json(action, state)?, questions, now, self.log.clone())
    }
}

/// `arguments` is JSON text.
pub fn action(operation: &str, subject: &str, arguments: Option<String>) -> SimpleAction {
    let action = SimpleAction::new(operation, subject);
    match arguments {
        Some(json) => action.with_arguments_json(json),
        None => action,
    }
}

pub(crate) fn submit(log: Option<&Log>, verdict: Verdict<SimpleAction>) -> Judged {
    match log {
        Some(log) => Judged::Logging(log.0.submit(verdict)),
        None => Judged::Ready(verdict.ruling().into()),
    }
}

pub(crate) fn or_clock(now: Option<OffsetDateTime>) -> OffsetDateTime {
    now.unwrap_or_else(OffsetDateTime::now_utc)
}
