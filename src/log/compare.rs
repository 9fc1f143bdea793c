//! What another policy would have made of the logged answers.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use time::OffsetDateTime;

use super::chain::Kind;
use super::ledger::Known;
use super::line::report_line;
use super::plans::Plans;
use super::retrial::{Retrial, Unjudged};
use super::same::Deed;
use super::store::Effects;
use super::{Entry, HoldReason, LogError, Reader, Review, entries};
use crate::gate::{Gate, Logged, Next, Objections, Ruling};
use crate::text::Printable;

/// How many examples are kept for each reason.
const EXAMPLES: usize = 3;

/// What another policy would have changed. `Display` reports it.
///
/// Each entry is in one count. Verdicts are compared as they were before any resolution or
/// withdrawal, and as repeats if they are such.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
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
    /// Those that cannot be judged, as an exchange that was unusable might not be under this policy.
    pub unusable: u64,
    /// Those that cannot be judged, as a question was asked in other words than the policy's.
    pub other_wording: u64,
    /// Those that cannot be judged, as the policy limits an argument that the log does not have.
    pub undisclosed: u64,
    /// Those that are unchanged only if their requests, which no log has, meet a `subject_at` or a
    /// wording that they were not checked against.
    pub unchecked: u64,
}

/// The entries that would have changed in one direction.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// How many there are.
    pub count: u64,
    /// An entry with several reasons counts under each.
    pub by_reason: BTreeMap<HoldReason, ReasonGroup>,
}

/// The changes that share a reason.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReasonGroup {
    /// How many there are.
    pub count: u64,
    /// The first three.
    pub examples: Vec<Example>,
}

/// One entry that would have changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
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
    /// # Errors
    ///
    /// If the log is not intact, or cannot be read.
    pub fn compare(self, gate: &Gate) -> Result<Comparison, LogError> {
        let (mut comparison, clock) = (Comparison::default(), OffsetDateTime::now_utc());
        // The ledger as it would have been.
        let (mut ledger, mut plans) = (Effects::default(), Plans::default());
        self.for_each_line(|reader, link| {
            if link.kind == Kind::Review {
                ledger.add_review(&Review::read(reader.line())?, link.after.entries);
            } else if link.kind == Kind::Verdict {
                let entry = Entry::read(reader.line(), link.after.entries)?;
                let (grounds, known) = (plans.grounds(&entry)?, Known(&[&ledger.marks]));
                comparison.entries += 1;
                let permit = match Retrial::new(&entry, &grounds, gate, clock)? {
                    Ok(retrial) => comparison.add(&entry, retrial, known, reader.unseen()),
                    Err(unjudged) => {
                        *comparison.count_of(unjudged) += 1;
                        entry.is_permitted().then(|| grounds.deed(&entry))
                    }
                };
                permit.inspect(|deed| ledger.add_verdict(deed, Next::Proceed, entry.number(), b""));
            }
            Ok(())
        })?;
        Ok(comparison)
    }
}

impl Comparison {
    /// Counts an entry that could be judged, and returns its action if that would have been permitted.
    /// The files start after the entry `unseen`, if they do not start the chain.
    fn add(
        &mut self,
        entry: &Entry,
        retrial: Retrial,
        known: Known<'_>,
        unseen: Option<u64>,
    ) -> Option<Deed> {
        let Retrial { mut ruling, is_checked } = retrial;
        let deed = Deed::of_ruling(&ruling, entry.repeat_digest());
        let logged = Objections { withdrawn: None, ..entry.objections.clone() };
        // Without their arguments, the actions of format 1 cannot be told apart.
        if deed.arguments.is_some() {
            let seen = known.objections(&deed, ruling.plan(), ruling.next());
            let or_unseen = |seen: Option<u64>, logged: Option<u64>| {
                seen.or(logged.filter(|_| logged <= unseen))
            };
            let objections = Objections {
                earlier_permit: or_unseen(seen.earlier_permit, logged.earlier_permit),
                earlier_rejection: or_unseen(seen.earlier_rejection, logged.earlier_rejection),
                withdrawn: None,
            };
            ruling.record(Logged { entry: entry.number(), objections });
        }
        match (logged.applied_to(entry.gates_next), ruling.next()) {
            (before, after) if before == after && is_checked => self.unchanged += 1,
            (before, after) if before == after => self.unchecked += 1,
            (Next::Proceed, _) => self.now_held.add(entry, ruling.reasons(), &ruling),
            (_, Next::Proceed) => self.now_permitted.add(entry, entry.reasons(), &ruling),
            _ => self.held_otherwise.add(entry, ruling.reasons(), &ruling),
        }
        let is_flows = entry.is_permitted() && entry.resolution().is_some();
        (ruling.next() == Next::Proceed || is_flows && ruling.next() == Next::AskPerson)
            .then_some(deed)
    }

    fn count_of(&mut self, unjudged: Unjudged) -> &mut u64 {
        match unjudged {
            Unjudged::UnknownOperation => &mut self.unknown_operation,
            Unjudged::MissingAnswer => &mut self.missing_answer,
            Unjudged::OtherWording => &mut self.other_wording,
            Unjudged::Unusable => &mut self.unusable,
            Unjudged::Undisclosed => &mut self.undisclosed,
        }
    }

    /// Whether the policy is known to change nothing: every entry could be judged, and none changes.
    pub fn is_same(&self) -> bool {
        self.unchanged == self.entries
    }

    /// An object with `ok` and this type's members.
    pub fn to_json(&self) -> String {
        report_line(self.is_same(), self)
    }
}

impl Changes {
    fn add(&mut self, entry: &Entry, reasons: Vec<HoldReason>, why: &Ruling) {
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
            ("with an exchange that was unusable under other terms", self.unusable),
            ("asked in other words", self.other_wording),
            ("lacking an argument that the policy limits", self.undisclosed),
            ("the same only if their requests meet this subject_at and wording", self.unchecked),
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
