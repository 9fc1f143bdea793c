//! Telling Flow how a judgment turned out.

use super::{CallError, Resolver};
use crate::json::to_line;
use crate::word::words;

words! {
    /// How one of Flow's judgments turned out.
    #[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
    pub enum Outcome {
        /// It was right.
        Correct = "CORRECT",
        /// It was wrong.
        Wrong = "WRONG",
        /// It was right in part.
        Partial = "PARTIAL",
    }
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
        let notes = notes.map(|notes| self.settings.redactor.text(notes));
        let body = serde_json::json!({"request_id": reference, "outcome": outcome, "notes": notes});
        let identity = format!("{reference}|{outcome}");
        let request = self.service.request(&self.service.outcome, &identity, body.to_string());
        let (status, reply) = self.service.send(request)?;
        Ok(to_line(&self.service.answer(status, &reply)?))
    }
}
