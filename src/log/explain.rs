//! A line of the log, for people. It tells what is stored, and routes nothing.

use std::fmt::{self, Display, Formatter};

use super::archive::Forgetting;
use super::chain::Kind;
use super::entry::GuardSummary;
use super::line::shown;
use super::withdrawal::Withdrawal;
use super::{Draw, Entry, HoldReason, Label, Review, counted};
use crate::gate::StoredResolution;
use crate::json::{Document, Each, ReadError, Verbatim, object, to_line};
use crate::record::Record;
use crate::route::Rounded;
use crate::text::{Printable, separated};

impl Display for Entry {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let verb =
            if self.is_permitted() { "PERMITTED" } else { &format!("HELD ({})", self.next()) };
        let action = action(self.operation(), self.subject(), self.arguments());
        let why = fmt::from_fn(|f| self.explain_why(f));
        Printable(format_args!("#{} {} {verb} {action}: {why}", self.number(), self.now)).fmt(f)
    }
}

impl Display for Review {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let told = fmt::from_fn(|f| {
            let verb = if self.is_approval { "APPROVED" } else { "REJECTED" };
            let action = action(&self.operation, &self.subject, &self.arguments);
            write!(f, "#{} {} {verb} {action} by {}", self.entry, shown(self.logged_at), self.by)?;
            self.note.iter().try_for_each(|note| write!(f, ": {note}"))?;
            self.labels.iter().try_for_each(|it| write!(f, "; {} is {}", it.question, it.label))
        });
        Printable(told).fmt(f)
    }
}

/// What was done in a line that is about no one action. A rotation only joins two files.
pub(super) fn explain_other(kind: Kind, line: &[u8]) -> Result<Option<String>, ReadError> {
    Ok(Some(match kind {
        Kind::Verdict | Kind::Review | Kind::Rotation => return Ok(None),
        Kind::Draw => {
            let Draw { entries, among, question, .. } = Draw::read(line)?;
            format!("DREW {} of {among} for {question}", entries.len())
        }
        Kind::Labels => format!("LABELLED {}", counted(Label::read(line)?.len() as u64, "answer")),
        Kind::Withdrawal => {
            let Withdrawal { question, at, .. } = Withdrawal::read(line)?;
            format!("WITHDREW {question}, until a calibration is measured after {}", shown(at))
        }
        Kind::Forgetting => {
            let Forgetting { through } = Forgetting::read(line)?;
            format!("FORGOT the permits, holds and withdrawals up to entry {through}")
        }
    }))
}

impl Entry {
    fn explain_why(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // A guard whose records cannot be read is told without its probability.
        let inputs = self.inputs().unwrap_or_default();
        let guards = self.judged_guards().map(|(index, guard)| {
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
        to_line(&object! {
            "entry": self.number(),
            "now": self.now.as_str(),
            "operation": self.operation(),
            "subject": self.subject(),
            "arguments": Verbatim(self.arguments()),
            "next": self.next(),
            "reasons": Each(self.reasons().into_iter().map(HoldReason::as_str)),
            "earlier_permit": self.earlier_permit(),
            "earlier_rejection": self.earlier_rejection(),
            "explanation": Printable(fmt::from_fn(|f| self.explain_why(f))).to_string(),
        })
    }
}

/// `billing.refund for A-1 {"cents":2499}`.
fn action(operation: &str, subject: &str, arguments: &str) -> impl Display {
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
