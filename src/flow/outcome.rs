//! Telling Flow how a judgment turned out.

use super::{CallError, Resolver};
use crate::json::write_line;

/// How one of Flow's judgments turned out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Outcome {
    /// It was right.
    Correct,
    /// It was wrong.
    Wrong,
    /// It was right in part.
    Partial,
}

impl Resolver {
    /// Tells Flow how the judgment with this [`reference`](crate::Resolution::reference) turned
    /// out, and returns its reply, as JSON that is safe to print. `notes` are redacted.
    ///
    /// # Errors
    ///
    /// Unless Flow answers in time with status 200 and JSON.
    pub fn report_outcome(
        &self,
        reference: &str,
        outcome: Outcome,
        notes: Option<&str>,
    ) -> Result<String, CallError> {
        let outcome = match outcome {
            Outcome::Correct => "CORRECT",
            Outcome::Wrong => "WRONG",
            Outcome::Partial => "PARTIAL",
        };
        let notes = notes.map(|notes| self.settings.redactor.text(notes));
        let body = serde_json::json!({"request_id": reference, "outcome": outcome, "notes": notes});
        let identity = format!("{reference}|{outcome}");
        let request = self.service.request(&self.service.outcome, &identity, body.to_string());
        let (status, reply) = self.service.send(request)?;
        let (answer, mut line) = (self.service.answer(status, &reply)?, Vec::new());
        write_line(&self.service.parse(answer.as_bytes())?.root(), &mut line);
        Ok(String::from_utf8_lossy(line.trim_ascii_end()).into_owned())
    }
}
