//! Taking a decision out of service, for every gate that writes to a log.

use std::fmt;

use time::OffsetDateTime;

use super::chain::{Draft, FORMAT, Kind};
use super::event::{count, logged_at, shown, time_text};
use super::{Log, LogError, ledger};
use crate::gate::{Gate, Timestamp};
use crate::json::{Digest, Json, ReadError, Stored, Value, Writer, members};
use crate::text::Printable;

/// The record that a decision's calibration no longer holds.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Withdrawal {
    /// When it was logged, by the writer's clock.
    pub logged_at: OffsetDateTime,
    /// The decision's id.
    pub question: String,
    /// The digest of the decision as it then was, as in its receipts.
    pub policy_digest: Digest,
    /// Only a calibration that was measured after this time lifts it.
    pub at: OffsetDateTime,
    /// The number of the last verdict before it.
    pub after: u64,
}

impl Log {
    /// Withdraws the gate's decision for `question` at the time `now`. From then on, every gate that
    /// writes to this log holds that decision's permits for a person, until it has a calibration
    /// that was measured later.
    ///
    /// Returns false, and records nothing, if this calibration is withdrawn already. So a monitor
    /// that still has the old policy does not withdraw the new one.
    ///
    /// # Errors
    ///
    /// If the gate has no such decision, or the entry cannot be written.
    pub fn withdraw(
        &self,
        gate: &Gate,
        question: &str,
        now: OffsetDateTime,
    ) -> Result<bool, LogError> {
        let decision = gate.policy().get(question).cloned();
        let decision = decision.ok_or_else(|| LogError::UnknownDecision(question.into()))?;
        // A calibration may be dated a little ahead, and must not lift its own withdrawal.
        let measured_at = decision.calibration.as_ref().map(|made| made.measured_at.instant());
        let withdrawal = Withdrawal {
            logged_at: OffsetDateTime::now_utc(),
            question: question.into(),
            policy_digest: decision.digest,
            at: measured_at.map_or(now, |made| made.max(now)),
            // Its seal says that, so it is known only when it is read.
            after: 0,
        };
        time_text(withdrawal.at).parse::<Timestamp>().map_err(|_| LogError::Time)?;
        let appended = self.call(move |store| {
            ledger::append_if(
                store,
                vec![ledger::withdrawals()],
                |known| if known.is_withdrawn(&decision) { Err(()) } else { Ok(()) },
                &Draft::new(&withdrawal),
                |effects, entries| effects.add_withdrawal(&withdrawal, entries),
            )
        });
        Ok(appended.wait()?.is_ok())
    }
}

impl Withdrawal {
    pub(super) fn read(stored: Stored<'_>) -> Result<Self, ReadError> {
        Ok(Self {
            after: stored.required("entries", count)?,
            logged_at: logged_at(stored)?,
            question: stored.required("question", Value::parsed)?,
            policy_digest: stored.required("policy_digest", Value::parsed)?,
            at: stored.required("at", Value::parsed::<Timestamp>)?.instant(),
        })
    }

    pub(super) fn millis(&self) -> i64 {
        self.at.unix_timestamp() * 1000 + i64::from(self.at.millisecond())
    }
}

impl Json for Withdrawal {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "curbi_log": FORMAT,
            "kind": Kind::Withdrawal,
            "logged_at": time_text(self.logged_at),
            "question": self.question,
            "policy_digest": self.policy_digest,
            "at": time_text(self.at),
        });
    }
}

impl fmt::Display for Withdrawal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (logged_at, question, at) =
            (shown(self.logged_at), Printable(&self.question), shown(self.at));
        write!(f, "{logged_at} WITHDREW {question}, until a calibration is measured after {at}")
    }
}
