//! An entry in one line. It tells what is stored, and routes nothing.

use std::fmt::{self, Display, Formatter};

use super::entry::GuardSummary;
use super::{Entry, HoldReason, one_line};
use crate::gate::StoredResolution;
use crate::json::{Document, Each, Verbatim, Written, members};
use crate::record::Record;
use crate::route::Rounded;
use crate::text::{Printable, separated};

impl Display for Entry {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Printable(fmt::from_fn(|f| self.explain(f))).fmt(f)
    }
}

impl Entry {
    fn explain(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "#{} {} ", self.number(), self.now)?;
        if self.is_permitted() {
            f.write_str("PERMITTED")?;
        } else {
            write!(f, "HELD ({})", self.next())?;
        }
        write!(f, " {}: ", action(self.operation(), self.subject(), self.arguments()))?;
        self.explain_why(f)
    }

    fn explain_why(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // A guard whose records cannot be read is told without its probability.
        let inputs = self.inputs().unwrap_or_default();
        let guards = self
            .guards
            .iter()
            .enumerate()
            .filter(|(_, guard)| self.error().is_none() || guard.is_answered);
        let guards = guards.map(|(index, guard)| {
            let records = inputs.get(index).map_or(&[][..], |input| &input.records);
            fmt::from_fn(move |f| guard.explain(records, f)).to_string()
        });
        let over_limit =
            self.over_limit.iter().map(|argument| format!("{argument} is outside its limit"));
        let parts: Vec<_> =
            guards.chain(self.error().map(str::to_owned)).chain(over_limit).collect();
        separated(&parts, "; ").fmt(f)?;
        self.resolution().map_or(Ok(()), |record| explain_resolution(record, f))?;
        self.objections.fmt(f)
    }

    /// What a reviewer needs, as one line of JSON: `{"entry", "now", "operation", "subject",
    /// "arguments", "next", "reasons", "earlier_permit", "earlier_rejection", "explanation"}`.
    pub fn to_summary_json(&self) -> String {
        one_line(&Written(|out| {
            members!(out, {
                "entry": self.number() as f64,
                "now": self.now.as_str(),
                "operation": self.operation(),
                "subject": self.subject(),
                "arguments": Verbatim(self.arguments()),
                "next": self.next(),
                "reasons": Each(self.reasons().into_iter().map(HoldReason::as_str)),
                "earlier_permit": self.earlier_permit().map(|entry| entry as f64),
                "earlier_rejection": self.earlier_rejection().map(|entry| entry as f64),
                "explanation": Printable(fmt::from_fn(|f| self.explain_why(f))).to_string(),
            });
        }))
    }
}

/// `billing.refund for A-1 {"cents":2499}`.
pub(super) fn action(operation: &str, subject: &str, arguments: &str) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{operation} for {subject}")?;
        if arguments == "{}" { Ok(()) } else { write!(f, " {arguments}") }
    })
}

impl GuardSummary {
    fn explain(&self, records: &[Record], f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {}", self.question, self.selected.as_deref().unwrap_or("undecided"))?;
        if let Some(selected) = self.selected.as_deref() {
            let voters = records.iter().filter(|record| record.selected() == Some(selected));
            for (index, share) in voters.filter_map(|voter| voter.probability(selected)).enumerate()
            {
                write!(f, " {} {}", if index == 0 { "at" } else { "and" }, Rounded::new(share))?;
            }
        }
        write!(f, " ({}", self.outcome)?;
        self.reasons.iter().try_for_each(|reason| write!(f, ", {reason}"))?;
        f.write_str(if self.is_contradicted { ", contradicted)" } else { ")" })
    }
}

fn explain_resolution(record: &str, f: &mut Formatter<'_>) -> fmt::Result {
    let record = Document::parse_stored(record.as_bytes()).ok();
    let root = record.as_ref().map(Document::root);
    let Some(Ok(stored)) = root.map(StoredResolution::verify) else {
        return f.write_str("; its resolution does not match its digest");
    };
    let why = stored.error.or_else(|| root?.get("reason_code")?.as_str());
    let details = why.into_iter().chain(stored.reference);
    write!(f, "; Flow: {} ({})", stored.decision, separated(details, ", "))
}
