//! A review's line, and why a review is refused.

use std::sync::LazyLock;

use time::OffsetDateTime;

use super::entry::text;
use super::line::{count, instant, new_line};
use super::same::{Deed, Part};
use super::{Entry, Label, MAX_ENTRY_BYTES};
use crate::json::{Document, Each, Json, ReadError, Stored, Value, Verbatim, Wanted, object};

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
    labels: Vec<(String, String)>,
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

    /// The line that records their decision on `hold`.
    pub(super) fn line(&self, hold: &Entry, deed: &Deed, is_approval: bool) -> impl Json {
        let labels = self.labels.iter().map(|(id, label)| Label::new(hold.number(), id, label));
        let parts = deed.parts.iter().map(|part| {
            object! { "operation": part.operation, "once_per": part.once_per, "answers": part.answers }
        });
        new_line!(Review, {
            "entry": hold.number(),
            "decision": decision(is_approval),
            "by": self.name,
            "note": self.note,
            "operation": hold.operation(),
            "subject": hold.subject(),
            "arguments": Verbatim(hold.arguments()),
            "repeat_digest": deed.arguments,
            "under": Each(parts.clone()),
            "labels": Each(labels.clone()),
        })
    }
}

/// A person's decision on a hold. `Display` tells it in one line that is safe to print.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Review {
    /// When it was logged, by the writer's clock.
    pub logged_at: OffsetDateTime,
    /// The number of the hold.
    pub entry: u64,
    /// Whether the hold was approved, and not rejected.
    pub is_approval: bool,
    /// The reviewer's name.
    pub by: String,
    /// The reviewer's note.
    pub note: Option<String>,
    /// The action's operation.
    pub operation: String,
    /// The action's subject.
    pub subject: String,
    /// The labels that came with it.
    pub labels: Vec<Label>,
    pub(super) arguments: String,
    /// It is stored again, since the hold may be in an archive that is not at hand.
    pub(super) deed: Deed,
    line: String,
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
    pub(super) fn read(line: &[u8]) -> Result<Self, ReadError> {
        let document = Document::parse_part(line, &REVIEW, MAX_ENTRY_BYTES)?;
        let stored = Stored(document.root());
        let subject: String = stored.required("subject", Value::parsed)?;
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
            logged_at: stored.required("logged_at", instant)?,
            entry: stored.required("entry", count)?,
            is_approval: stored.required("decision", |word| {
                [true, false].into_iter().find(|&is| Some(decision(is)) == word.as_str())
            })?,
            by: stored.required("by", Value::parsed)?,
            note: stored.nullable("note", Value::parsed)?,
            operation: stored.required("operation", Value::parsed)?,
            arguments: text(stored.required("arguments", Value::embedded)?)?,
            labels: stored.required("labels", Label::read_all)?,
            line: text(line.trim_ascii_end())?,
            subject,
            deed,
        })
    }

    /// Its line. Only one that was read from a log has its seal.
    pub fn as_json(&self) -> &str {
        &self.line
    }
}

fn decision(is_approval: bool) -> &'static str {
    if is_approval { "approve" } else { "reject" }
}
