//! A review's line, and why a review is refused.

use std::fmt;
use std::sync::LazyLock;

use smol_str::SmolStr;
use time::OffsetDateTime;

use super::chain::{FORMAT, Kind};
use super::entry::text;
use super::event::{count, logged_at, shown, time_text};
use super::explain::action;
use super::same::{Deed, Part};
use super::{Entry, Label, MAX_ENTRY_BYTES, one_line};
use crate::json::{
    Document, Each, Json, ReadError, Stored, Value, Verbatim, Wanted, Writer, members,
};
use crate::text::Printable;

static REVIEW: LazyLock<Wanted> = LazyLock::new(|| {
    let own = [
        "logged_at",
        "entry",
        "decision",
        "by",
        "note",
        "operation",
        "subject",
        "repeat_digest",
        "under",
        "labels",
    ];
    let own = own.map(|key| (key, Wanted::Everything));
    Wanted::members(own.into_iter().chain([("arguments", Wanted::Embedded)]))
});

/// Who reviews a hold, and what they add. The log records the name that it is given: who may review
/// is the host's business.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reviewer {
    pub(super) name: String,
    note: Option<String>,
    /// Each question with its label.
    pub(super) labels: Vec<(String, String)>,
}

impl Reviewer {
    /// The person called `name`, which must not be blank.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), note: None, labels: Vec::new() }
    }

    /// Adds their reason, which the log keeps as it is.
    #[must_use]
    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }

    /// Adds the right answer to one of the hold's questions.
    #[must_use]
    pub fn with_label(mut self, question: impl Into<String>, label: impl Into<String>) -> Self {
        self.labels.push((question.into(), label.into()));
        self
    }
}

/// A person's decision on a hold. `Display` tells it in one line that is safe to print.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Review {
    logged_at: OffsetDateTime,
    entry: u64,
    is_approval: bool,
    by: String,
    note: Option<String>,
    operation: SmolStr,
    subject: SmolStr,
    arguments: String,
    labels: Vec<Label>,
    /// It is stored again, since the hold may be in an archive that is not at hand.
    pub(super) deed: Deed,
    /// None until it has been read from a log.
    line: Option<String>,
}

/// Why a review is not recorded.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "`entry` is the hold, and `other` what stands against it")]
pub enum Refusal {
    /// The log has fewer entries.
    #[error("there is no entry {entry}: the log has {entries}")]
    NoSuchEntry { entry: u64, entries: u64 },
    /// It is a permit, a refusal, another kind of hold, or a hold from format 1 or a forgotten archive.
    #[error(
        "entry {entry} is no ask_person hold that can be reviewed; `curbi log pending` lists those"
    )]
    NotPending { entry: u64 },
    /// It has a review already.
    #[error("entry {entry} has a review already")]
    Reviewed { entry: u64 },
    /// The action differs in this `part`: its operation, its subject or its arguments.
    #[error("entry {entry} holds another action: give the same {part} as when it was held")]
    OtherAction { entry: u64, part: &'static str },
    /// The same thing has a permit that the hold did not name.
    #[error(
        "entry {entry} cannot be approved: the same thing has been permitted since, under entry {other}"
    )]
    Permitted { entry: u64, other: u64 },
    /// A person has rejected the same thing since.
    #[error(
        "entry {entry} cannot be approved: a person has rejected the same thing since, under entry {other}"
    )]
    Rejected { entry: u64, other: u64 },
    /// The gate has refused the same thing since.
    #[error(
        "entry {entry} cannot be approved: the same thing has been refused since, in entry {other}"
    )]
    Refused { entry: u64, other: u64 },
}

impl Review {
    pub(super) fn new(hold: &Entry, deed: Deed, is_approval: bool, reviewer: &Reviewer) -> Self {
        let label =
            |(question, label): &(String, String)| Label::new(hold.number(), question, label);
        Self {
            logged_at: OffsetDateTime::now_utc(),
            entry: hold.number(),
            is_approval,
            by: reviewer.name.clone(),
            note: reviewer.note.clone(),
            operation: hold.operation().into(),
            subject: hold.subject().into(),
            arguments: hold.arguments().into(),
            labels: reviewer.labels.iter().map(label).collect(),
            deed,
            line: None,
        }
    }

    pub(super) fn read(line: &[u8]) -> Result<Self, ReadError> {
        let document = Document::parse_part(line, &REVIEW, MAX_ENTRY_BYTES)?;
        let stored = Stored(document.root());
        let subject: SmolStr = stored.required("subject", Value::parsed)?;
        let part = |part: Value<'_>| {
            let (once_per, answers) =
                (part.get("once_per")?.parsed()?, part.get("answers")?.parsed()?);
            Some(Part::new(part.get("operation")?.as_str()?, once_per, &subject, answers))
        };
        let deed = Deed {
            arguments: Some(stored.required("repeat_digest", Value::parsed)?),
            parts: stored
                .required("under", |parts| parts.as_array()?.iter().map(part).collect())?,
        };
        Ok(Self {
            logged_at: logged_at(stored)?,
            entry: stored.required("entry", count)?,
            is_approval: stored.required("decision", |word| {
                [true, false].into_iter().find(|&is| Some(decision(is)) == word.as_str())
            })?,
            by: stored.required("by", Value::parsed)?,
            note: stored.nullable("note", Value::parsed)?,
            operation: stored.required("operation", Value::parsed)?,
            arguments: text(stored.required("arguments", Value::embedded)?)?,
            labels: stored.required("labels", Label::read_all)?,
            line: Some(text(line.trim_ascii_end())?),
            subject,
            deed,
        })
    }

    /// The number of the hold.
    pub fn entry(&self) -> u64 {
        self.entry
    }

    /// When it was logged, by the writer's clock.
    pub fn logged_at(&self) -> OffsetDateTime {
        self.logged_at
    }

    /// Whether the hold was approved, and not rejected.
    pub fn is_approval(&self) -> bool {
        self.is_approval
    }

    /// The reviewer's name.
    pub fn by(&self) -> &str {
        &self.by
    }

    /// The reviewer's note.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// The action's operation.
    pub fn operation(&self) -> &str {
        &self.operation
    }

    /// The action's subject.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// The labels that came with it.
    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    /// Its line. Only one that was read from a log has its seal.
    pub fn to_json(&self) -> String {
        self.line.clone().unwrap_or_else(|| one_line(self))
    }
}

fn decision(is_approval: bool) -> &'static str {
    if is_approval { "approve" } else { "reject" }
}

impl Json for Review {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "curbi_log": FORMAT,
            "kind": Kind::Review,
            "logged_at": time_text(self.logged_at),
            "entry": self.entry as f64,
            "decision": decision(self.is_approval),
            "by": self.by,
            "note": self.note,
            "operation": self.operation,
            "subject": self.subject,
            "arguments": Verbatim(&self.arguments),
            "repeat_digest": self.deed.arguments,
            "under": Each(&self.deed.parts),
            "labels": Each(&self.labels),
        });
    }
}

impl Json for Part {
    fn write(&self, out: &mut Writer) {
        members!(out, { "operation": self.operation, "once_per": self.once_per, "answers": self.answers });
    }
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let told = fmt::from_fn(|f| {
            let verb = if self.is_approval { "APPROVED" } else { "REJECTED" };
            let action = action(&self.operation, &self.subject, &self.arguments);
            write!(f, "#{} {} {verb} {action} by {}", self.entry, shown(self.logged_at), self.by)?;
            self.note.iter().try_for_each(|note| write!(f, ": {note}"))?;
            self.labels
                .iter()
                .try_for_each(|label| write!(f, "; {} is {}", label.question, label.label))
        });
        Printable(told).fmt(f)
    }
}
