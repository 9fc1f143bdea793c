//! Holds a log's answers against the promise of each certified decision.

use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use smol_str::SmolStr;
use time::OffsetDateTime;

use super::sequence::Sequence;
use crate::calibrate::Target;
use crate::gate::Gate;
use crate::json::Digest;
use crate::log::{History, Log, LogError, VerdictLine};
use crate::policy::{Decision, Millis};
use crate::stats::Tally;

/// The chance that a decision which keeps its promise ever raises an alarm.
const RISK: f64 = 0.05;

/// Whether each certified decision of a policy still keeps its promise, by a log's labels.
///
/// `Display` explains it, and it serializes as `curbi monitor --json` prints it.
#[derive(Debug, Clone, Serialize)]
#[must_use]
pub struct Monitor {
    alarm: bool,
    decisions: Vec<WatchedDecision>,
    /// How many verdicts are in archives that were not at hand.
    pub(super) unread: u64,
}

/// One certified decision.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WatchedDecision {
    /// Its id.
    pub question: String,
    /// Only answers whose receipts have this digest count.
    pub policy_digest: Digest,
    /// The policy's threshold.
    pub act_at: f64,
    /// The share of right answers that was certified.
    pub target: f64,
    /// Whether one of its operations has an alarm.
    pub alarm: bool,
    /// Whether the log holds its permits for a person.
    pub withdrawn: bool,
    /// How many verdicts were drawn for its question.
    pub drawn: usize,
    /// How many of those have no label yet.
    pub labels_owed: usize,
    /// In the policy's order.
    pub(crate) operations: Vec<WatchedOperation>,
}

/// The answers that authorized one operation.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct WatchedOperation {
    pub(crate) operation: String,
    /// The share of right answers among those that were drawn and labelled.
    pub(crate) accuracy: Option<f64>,
    /// Wilson's 95% interval for that share.
    pub(super) interval: Option<(f64, f64)>,
    /// Those that were drawn.
    pub(crate) drawn: Sequence,
    /// All of them, where complaints alone can raise the alarm.
    pub(crate) all: Sequence,
}

/// Why nothing could be watched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No decision makes a promise.
    #[error(
        "no decision of the policy has operations and a certified calibration, so there is no \
         promise to watch; run curbi calibrate --write"
    )]
    NothingCertified,
    /// The log cannot be read.
    #[error(transparent)]
    Log(#[from] LogError),
}

impl Monitor {
    /// Reads the answers that the gate's certified decisions acted on, as they stand now.
    ///
    /// # Errors
    ///
    /// If the policy has no certified decision, or the log cannot be read.
    pub fn read(history: &History, gate: &Gate) -> Result<Self, Error> {
        let decisions = gate.policy().decisions().iter();
        let mut watches: Vec<_> = decisions.filter_map(|it| Watch::new(it, history)).collect();
        if watches.is_empty() {
            return Err(Error::NothingCertified);
        }
        let positions: HashMap<_, _> = watches.iter().map(|watch| watch.id).zip(0..).collect();
        history.for_each_verdict(|line| {
            for guard in line.guards() {
                let watch =
                    positions.get(&*guard.question()).and_then(|&at: &usize| watches.get_mut(at));
                if let Some(watch) =
                    watch.filter(|watch| watch.digest == guard.policy_digest_text())
                    && guard.allows()
                    && let Some(selected) = guard.selected()
                    && !line.is_repeat()
                {
                    watch.add(line, &selected, history)?;
                }
            }
            Ok(())
        })?;
        let decisions: Vec<_> = watches.into_iter().map(Watch::finish).collect();
        let unread = history.starts_after().map_or(0, |head| head.entries());
        Ok(Self { alarm: decisions.iter().any(|decision| decision.alarm), decisions, unread })
    }

    /// Whether any decision has broken its promise.
    pub fn has_alarm(&self) -> bool {
        self.alarm
    }

    /// The certified decisions, in the policy's order.
    pub fn decisions(&self) -> &[WatchedDecision] {
        &self.decisions
    }

    /// Withdraws each decision that has an alarm: every gate that writes to `log` then holds its
    /// permits for a person, until it has a calibration that was measured after `now`.
    ///
    /// # Errors
    ///
    /// If the log cannot be written.
    pub fn withdraw(
        &mut self,
        log: &Log,
        gate: &Gate,
        now: OffsetDateTime,
    ) -> Result<(), LogError> {
        for decision in self.decisions.iter_mut().filter(|it| it.alarm) {
            log.withdraw(gate, &decision.question, now)?;
            decision.withdrawn = true;
        }
        Ok(())
    }
}

impl WatchedOperation {
    pub(crate) fn has_alarm(&self) -> bool {
        self.drawn.alarm_at.is_some() || self.all.alarm_at.is_some()
    }
}

/// A decision while the log is read.
struct Watch<'g> {
    id: &'g str,
    digest: String,
    /// For each option that authorizes an operation, that operation's position.
    positions: HashMap<&'g str, usize>,
    found: WatchedDecision,
}

impl<'g> Watch<'g> {
    fn new(decision: &'g Decision, history: &History) -> Option<Self> {
        let (id, calibration) = (decision.id.as_str(), decision.calibration.as_ref()?);
        let names = decision.operations.iter().map(|(_, name)| name).unique().collect_vec();
        let risk_of_a_sequence = RISK / (2 * names.len()) as f64;
        let target = Target::new(calibration.certified_accuracy?, 1.0 - risk_of_a_sequence).ok()?;
        let operations = names.iter().map(|name| WatchedOperation {
            operation: name.to_string(),
            accuracy: None,
            interval: None,
            drawn: Sequence::new(target),
            all: Sequence::new(target),
        });
        let own = history.draws().iter().filter(|draw| draw.question == id);
        let drawn = own.flat_map(|draw| &draw.entries);
        let mut withdrawals = history.heeded_withdrawals().filter(|it| it.question == id);
        let found = WatchedDecision {
            question: id.to_owned(),
            policy_digest: decision.digest(),
            act_at: decision.act_at,
            target: target.accuracy(),
            alarm: false,
            withdrawn: withdrawals.any(|it| calibration.measured_at.0 <= Millis::from(it.at).0),
            drawn: drawn.clone().count(),
            labels_owed: drawn.filter(|&&entry| history.label(entry, id).is_none()).count(),
            operations: operations.collect(),
        };
        let by_name: HashMap<_, _> = names.into_iter().zip(0..).collect();
        let position =
            |(option, name): &'g (SmolStr, _)| Some((option.as_str(), *by_name.get(name)?));
        let positions = decision.operations.iter().filter_map(position).collect();
        Some(Self { id, digest: decision.digest().to_string(), positions, found })
    }

    fn add(
        &mut self,
        line: &VerdictLine<'_>,
        selected: &str,
        history: &History,
    ) -> Result<(), LogError> {
        let position = self.positions.get(selected);
        let Some(operation) = position.and_then(|&at| self.found.operations.get_mut(at)) else {
            return Ok(());
        };
        let is_right = history.label(line.number(), self.id).map(|label| label == selected);
        if history.is_drawn(line.number(), self.id) {
            operation.drawn.add(line, is_right)?;
        }
        operation.all.add(line, is_right)
    }

    fn finish(self) -> WatchedDecision {
        let mut found = self.found;
        for operation in &mut found.operations {
            let Sequence { labelled, wrong, .. } = operation.drawn;
            let right = Tally { yes: labelled - wrong, count: labelled };
            (operation.accuracy, operation.interval) = (right.share(), right.interval());
            found.alarm |= operation.has_alarm();
        }
        found
    }
}
