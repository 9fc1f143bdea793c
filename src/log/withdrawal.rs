//! Taking a decision out of service, for every gate that writes to a log.

use time::OffsetDateTime;

use super::chain::Draft;
use super::line::{count, instant, new_line, read_members};
use super::{Log, LogError, ledger};
use crate::gate::{Gate, Timestamp};
use crate::json::{ReadError, Value};

/// The record that a decision's calibration no longer holds.
#[derive(Debug, Clone)]
pub(crate) struct Withdrawal {
    /// The decision's id.
    pub(crate) question: String,
    /// Only a calibration that was measured after this time lifts it.
    pub(crate) at: OffsetDateTime,
    /// The number of the last verdict before it.
    pub(crate) after: u64,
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
        let at = measured_at.map_or(now, |made| made.max(now));
        let (time, policy_digest) = (Timestamp::from(at), decision.digest());
        time.as_str().parse::<Timestamp>().map_err(|_| LogError::Time)?;
        let draft = Draft::new(&new_line!(Withdrawal, {
            "question": question,
            "policy_digest": policy_digest,
            "at": time.as_str(),
        }));
        let appended = self.call(move |store| {
            ledger::append_if(
                store,
                vec![ledger::withdrawals()],
                |known| if known.is_withdrawn(&decision) { Err(()) } else { Ok(()) },
                &draft,
                |effects, after| effects.add_withdrawal(&decision.id, at, after),
            )
        });
        Ok(appended.wait()?.is_ok())
    }
}

impl Withdrawal {
    pub(super) fn read(line: &[u8]) -> Result<Self, ReadError> {
        read_members(line, |stored| {
            Ok(Self {
                question: stored.required("question", Value::parsed)?,
                at: stored.required("at", instant)?,
                after: stored.required("entries", count)?,
            })
        })
    }
}
