//! What another policy would have made of the logged answers.

use std::collections::BTreeMap;
use std::fmt;

use time::OffsetDateTime;

use super::{Entry, FaultKind, HoldReason, LogError, Reader, entries, one_line};
use crate::gate::{Gate, Guard, Next, Ruling, Timestamp};
use crate::json::{Each, Json, ReadError, Writer, members};
use crate::text::Printable;

/// How many examples are kept for each reason.
const EXAMPLES: usize = 3;

/// What another policy would have changed. `Display` reports it.
///
/// Each entry is in one count. Verdicts are compared as they were before any resolution.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// How many entries there are in all.
    pub entries: u64,
    /// Those for which the host would have been told the same.
    pub unchanged: u64,
    /// Permits that would have been holds, by the new policy's reasons.
    pub now_held: Changes,
    /// Holds that would have been permits, by the reasons that they had.
    pub now_permitted: Changes,
    /// Holds that would have had another `next`, by the new policy's reasons.
    pub held_otherwise: Changes,
    /// Those that cannot be judged, as they lack the answer for a new guard.
    pub missing_answer: u64,
    /// Those that cannot be judged, as the policy does not know their operation.
    pub unknown_operation: u64,
    /// Those that cannot be judged, as an exchange was unusable and left no records.
    pub unusable: u64,
}

/// The entries that would have changed in one direction.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// How many there are.
    pub count: u64,
    /// An entry with several reasons counts under each.
    pub by_reason: BTreeMap<HoldReason, ReasonGroup>,
}

/// The changes that share a reason.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReasonGroup {
    /// How many there are.
    pub count: u64,
    /// The first three.
    pub examples: Vec<Example>,
}

/// One entry that would have changed.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example {
    /// Its [number](Entry::number).
    pub entry: u64,
    /// Its operation.
    pub operation: String,
    /// Its subject.
    pub subject: String,
    /// What the other policy says of it.
    pub explanation: String,
}

impl Reader<'_> {
    /// Routes every entry's records under `gate`, at the entry's own time. A policy that was
    /// calibrated after an entry judges it as of that calibration.
    ///
    /// A log holds no requests, so a new `subject_at` is taken to be met.
    ///
    /// # Errors
    ///
    /// If the log is not intact, or cannot be read.
    pub fn compare(mut self, gate: &Gate) -> Result<Comparison, LogError> {
        let (mut comparison, clock) = (Comparison::default(), OffsetDateTime::now_utc());
        while let Some(entry) = self.next().transpose()? {
            let added = comparison.add(&entry, gate, clock);
            added.map_err(|error| self.fault(FaultKind::Unreadable(error)))?;
        }
        Ok(comparison)
    }
}

impl Comparison {
    fn add(&mut self, entry: &Entry, gate: &Gate, clock: OffsetDateTime) -> Result<(), ReadError> {
        self.entries += 1;
        let was_asked = |question: &str| entry.outcomes().any(|(asked, _)| asked == question);
        match gate.plan(entry.operation()) {
            Err(_) => self.unknown_operation += 1,
            Ok(_) if entry.error().is_some() => self.unusable += 1,
            Ok(plan) if !plan.guards.iter().all(|guard| was_asked(&guard.decision.id)) => {
                self.missing_answer += 1;
            }
            Ok(plan) => {
                let records: Vec<_> =
                    entry.inputs()?.into_iter().flat_map(|input| input.records).collect();
                let times =
                    records.iter().filter_map(|it| it.received_at()?.parse::<Timestamp>().ok());
                if let Some(cause) = { times }
                    .find_map(|time| plan.terms.check_age(time.instant(), entry.now()).err())
                {
                    let explanation = format_args!("{cause}: ask again");
                    self.tally(entry, Next::AskAgain, vec![HoldReason::Unusable], &explanation);
                } else {
                    let now = first_in_force(&plan.guards, entry.now(), clock);
                    let ruling = Ruling::new(
                        plan,
                        super::replay::proposal(entry),
                        &records,
                        Vec::new(),
                        now,
                    );
                    self.tally(entry, ruling.next(), ruling.reasons(), &ruling);
                }
            }
        }
        Ok(())
    }

    fn tally(
        &mut self,
        entry: &Entry,
        next: Next,
        reasons: Vec<HoldReason>,
        why: &dyn fmt::Display,
    ) {
        match (entry.gates_next, next) {
            (before, after) if before == after => self.unchanged += 1,
            (Next::Proceed, _) => self.now_held.add(entry, reasons, why),
            (_, Next::Proceed) => self.now_permitted.add(entry, entry.reasons(), why),
            _ => self.held_otherwise.add(entry, reasons, why),
        }
    }

    /// Whether the policy is known to change nothing: no entry changes, and none lacks a new guard's
    /// answer or names an operation that the policy does not know.
    pub fn is_same(&self) -> bool {
        self.unchanged + self.unusable == self.entries
    }

    /// An object with `ok` and this type's members.
    pub fn to_json(&self) -> String {
        one_line(self)
    }
}

/// `then`, or the date of the guards' last calibration if that is later: a shadow rollout logs first
/// and calibrates afterwards. A date that is still ahead of the `clock` is a slip, and moves nothing.
fn first_in_force(
    guards: &[std::sync::Arc<Guard>],
    then: OffsetDateTime,
    clock: OffsetDateTime,
) -> OffsetDateTime {
    let required =
        guards.iter().map(|guard| &guard.decision).filter(|decision| decision.require_calibration);
    let calibrations = required.filter_map(|decision| decision.calibration.as_ref());
    let later = calibrations
        .filter(|made| made.is_ahead_of(then.into()) && !made.is_ahead_of(clock.into()));
    later.map(|made| made.measured_at.instant()).max().unwrap_or(then)
}

impl Changes {
    fn add(&mut self, entry: &Entry, reasons: Vec<HoldReason>, why: &dyn fmt::Display) {
        self.count += 1;
        for reason in reasons {
            let group = self.by_reason.entry(reason).or_default();
            group.count += 1;
            if group.examples.len() < EXAMPLES {
                group.examples.push(Example {
                    entry: entry.number(),
                    operation: entry.operation().into(),
                    subject: entry.subject().into(),
                    explanation: why.to_string(),
                });
            }
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} under this policy\nunchanged: {}", entries(self.entries), self.unchanged)?;
        write!(f, "\npermits that become holds: {}", self.now_held)?;
        write!(f, "\nholds that become permits: {}", self.now_permitted)?;
        if self.held_otherwise.count > 0 {
            write!(f, "\nholds with another next step: {}", self.held_otherwise)?;
        }
        let apart = [
            ("lacking a new guard's answer", self.missing_answer),
            ("of an operation that the policy does not know", self.unknown_operation),
            ("with an unusable exchange", self.unusable),
        ];
        let mut apart = apart.into_iter().filter(|&(_, count)| count > 0);
        apart.try_for_each(|(why, count)| write!(f, "\nnot judged, {why}: {count}"))
    }
}

/// The count, and then a few lines for each reason.
impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.count)?;
        for (reason, group) in &self.by_reason {
            write!(f, "\n  {reason}: {}", group.count)?;
            for Example { entry, operation, subject, explanation } in &group.examples {
                let line = format_args!("#{entry} {operation} for {subject}: {explanation}");
                write!(f, "\n    {}", Printable(line))?;
            }
        }
        Ok(())
    }
}

impl Json for Comparison {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "ok": self.is_same(),
            "entries": self.entries as f64,
            "unchanged": self.unchanged as f64,
            "now_held": self.now_held,
            "now_permitted": self.now_permitted,
            "held_otherwise": self.held_otherwise,
            "missing_answer": self.missing_answer as f64,
            "unknown_operation": self.unknown_operation as f64,
            "unusable": self.unusable as f64,
        });
    }
}

impl Json for Changes {
    fn write(&self, out: &mut Writer) {
        members!(out, { "count": self.count as f64, "by_reason": self.by_reason });
    }
}

impl Json for BTreeMap<HoldReason, ReasonGroup> {
    fn write(&self, out: &mut Writer) {
        out.object(self.iter().map(|(reason, group)| (reason.as_str(), group)));
    }
}

impl Json for ReasonGroup {
    fn write(&self, out: &mut Writer) {
        members!(out, { "count": self.count as f64, "examples": Each(&self.examples) });
    }
}

impl Json for Example {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "entry": self.entry as f64,
            "operation": self.operation,
            "subject": self.subject,
            "explanation": self.explanation,
        });
    }
}
