//! A second judgment of a hold, by Flow or by a person.

use std::fmt;

use time::OffsetDateTime;

use super::Next;
use crate::json::{Json, Verbatim, Writer};
use crate::text::Printable;
use crate::word::words;

/// The `object` of Flow's resolution record, which names the version of its format.
#[cfg(any(feature = "flow", feature = "log"))]
pub(crate) const FORMAT: &str = "curbi.decision-resolution.v1";

/// A second judgment of a hold. `Display` says in a few words how it went.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resolution {
    pub(crate) judge: Judge,
    pub(crate) settlement: Settlement,
    /// What the gate had said before.
    pub(crate) next_before: Next,
    /// Who judged, and what they said or why they could not.
    pub(crate) summary: String,
    /// What is stored of it, as JSON.
    pub(crate) record: String,
}

/// Who gave a second judgment.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Judge {
    /// Flow, about a hold that was only doubt.
    #[non_exhaustive]
    Flow {
        /// Flow's id for its judgment.
        reference: Option<String>,
        /// Why Flow gave no judgment that counts.
        error: Option<String>,
    },
    /// A person, in a review that a log has recorded.
    #[non_exhaustive]
    Person {
        /// The name that the host gave.
        name: String,
        /// When the review was logged.
        at: OffsetDateTime,
    },
}

words! {
    /// What a second judgment came to.
    pub enum Settlement {
        /// The action is permitted.
        Act = "ACT",
        /// It is refused.
        Block = "BLOCK",
        /// It stays with a person.
        Escalate = "ESCALATE",
    }
}

impl Settlement {
    /// What it makes of the hold.
    pub fn next(self) -> Next {
        match self {
            Self::Act => Next::Proceed,
            Self::Block => Next::Refuse,
            Self::Escalate => Next::AskPerson,
        }
    }
}

impl Resolution {
    /// `record` is the review's JSON.
    #[cfg(feature = "log")]
    pub(crate) fn approval(name: &str, at: OffsetDateTime, record: String) -> Self {
        Self {
            judge: Judge::Person { name: name.into(), at },
            settlement: Settlement::Act,
            next_before: Next::AskPerson,
            summary: format!("approved by {name}"),
            record,
        }
    }

    /// Who judged.
    pub fn judge(&self) -> &Judge {
        &self.judge
    }

    /// What it came to.
    pub fn settlement(&self) -> Settlement {
        self.settlement
    }

    /// What the gate had said before.
    pub fn next_before(&self) -> Next {
        self.next_before
    }

    /// Flow's id for its judgment, by which the outcome is reported.
    pub fn reference(&self) -> Option<&str> {
        match &self.judge {
            Judge::Flow { reference, .. } => reference.as_deref(),
            Judge::Person { .. } => None,
        }
    }

    /// Why Flow gave no judgment, if it gave none.
    pub fn error(&self) -> Option<&str> {
        match &self.judge {
            Judge::Flow { error, .. } => error.as_deref(),
            Judge::Person { .. } => None,
        }
    }

    /// The record that is stored of it.
    pub fn to_json(&self) -> String {
        self.record.clone()
    }
}

impl Json for Resolution {
    fn write(&self, out: &mut Writer) {
        Verbatim(&self.record).write(out);
    }
}

impl fmt::Display for Resolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.summary).fmt(f)
    }
}
