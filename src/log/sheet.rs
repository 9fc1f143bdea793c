//! The sheet on which drawn verdicts are labelled.

use super::Entry;
use crate::gate::Timestamp;
use crate::json::{Each, object, to_line};

/// Verdicts that await their labels, in the log's order. It does not show the model's answers, which
/// would sway whoever labels.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sheet {
    /// One for each verdict.
    pub rows: Vec<SheetRow>,
}

/// One verdict's question, with enough to find the case in the host's own records.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SheetRow {
    /// The verdict's number.
    pub entry: u64,
    /// The question's id.
    pub question: String,
    /// The action's subject.
    pub subject: String,
    /// When it was judged.
    pub now: Timestamp,
}

impl Sheet {
    /// An array of `{"entry", "question", "subject", "now"}`.
    pub fn to_json(&self) -> String {
        to_line(&Each(self.rows.iter().map(|SheetRow { entry, question, subject, now }| {
            object! { "entry": entry, "question": question, "subject": subject, "now": now.as_str() }
        })))
    }
}

impl SheetRow {
    pub(super) fn blank(entry: &Entry, question: &str) -> Self {
        let (subject, now) = (entry.subject().into(), entry.now.clone());
        Self { entry: entry.number(), question: question.into(), subject, now }
    }
}
