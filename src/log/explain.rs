//! An entry in one line. It tells what is stored, and routes nothing.

use std::fmt::{self, Display, Formatter};

use super::Entry;
use super::entry::GuardSummary;
use crate::gate::StoredResolution;
use crate::json::Document;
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
        write!(f, " {} for {}: ", self.operation(), self.subject())?;
        if let Some(error) = self.error() {
            return f.write_str(error);
        }
        let inputs = self.inputs().unwrap_or_default();
        let guards = self.guards.iter().enumerate().map(|(index, guard)| {
            let records = inputs.get(index).map(|input| input.records.as_slice());
            fmt::from_fn(move |f| guard.explain(records.unwrap_or_default(), f))
        });
        separated(guards, "; ").fmt(f)?;
        self.resolution().map_or(Ok(()), |record| explain_resolution(record, f))
    }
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
