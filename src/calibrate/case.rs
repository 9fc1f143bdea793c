//! One answer as calibration counts it, and where a set of them came from.

use std::path::PathBuf;

use compact_str::CompactString;
use sha2::{Digest as _, Sha256};
use time::OffsetDateTime;

use super::model::Model;
use crate::gate::Timestamp;
use crate::json::Digest;

#[derive(Debug, Clone)]
pub(crate) struct Case {
    pub(crate) id: CompactString,
    /// Whether the data gave that id, and not the row's position.
    pub(super) has_own_id: bool,
    /// The most probable option.
    pub(crate) selected: CompactString,
    pub(crate) probability: f64,
    pub(super) label: Label,
    /// Whether the router acts on it at any threshold that its probability reaches.
    pub(super) acts: bool,
    pub(super) time: Option<OffsetDateTime>,
    /// The start of the input, if the answer may be a mistake.
    pub(crate) input: Option<Box<str>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Label {
    Missing,
    Selected,
    Other(CompactString),
    /// The answer is wrong, and nobody has said which option is right.
    NotSelected,
}

/// What is known of a set of cases as a whole.
#[derive(Debug, Clone, Default)]
pub(crate) struct Origin {
    pub(crate) path: PathBuf,
    /// Of the file's bytes, if there is a file.
    pub(crate) digest: Option<String>,
    pub(super) model: Option<Model>,
    /// The digest of the wording that was sent, if the data says.
    pub(super) wording: Option<Digest>,
    /// When a report was made.
    pub(super) created_at: Option<Timestamp>,
    /// Cases of a report that the model did not answer.
    pub(super) unanswered: usize,
    /// Rows that only repeated another.
    pub(super) copies: usize,
    /// Drawn verdicts from an earlier version of the model, or from before a withdrawal.
    pub(super) outdated: usize,
    /// When the log last withdrew the decision.
    pub(super) withdrawn_at: Option<OffsetDateTime>,
    pub(super) is_log: bool,
    /// Whether rows give only their top options, so that the rest is unknown.
    pub(super) is_top_only: bool,
}

impl Case {
    pub(super) fn is_labelled(&self) -> bool {
        self.label != Label::Missing
    }

    pub(super) fn is_right(&self) -> bool {
        self.label == Label::Selected
    }

    /// The right option, if it is known.
    pub(crate) fn label(&self) -> Option<&str> {
        match &self.label {
            Label::Selected => Some(&self.selected),
            Label::Other(label) => Some(label),
            Label::NotSelected | Label::Missing => None,
        }
    }
}

/// A digest of these answers and labels that is the same in any order and any form of file.
pub(super) fn fingerprint<'c>(cases: impl Iterator<Item = &'c Case>) -> Digest {
    let of_one = |case: &Case| {
        let mut hasher = Sha256::new();
        hasher.update(super::ranking::rounded(case.probability).to_le_bytes());
        hasher.update(case.time.map_or(0, OffsetDateTime::unix_timestamp).to_le_bytes());
        let id = if case.has_own_id { &case.id } else { "" };
        for text in [id, &case.selected, case.label().unwrap_or_default()] {
            hasher.update(text);
            hasher.update([0]);
        }
        half(Digest::finish(hasher))
    };
    Digest::of_bytes(&cases.map(of_one).fold(0, u128::wrapping_add).to_le_bytes())
}

/// Enough of a digest to tell rows apart.
pub(super) fn half(digest: Digest) -> u128 {
    digest.as_bytes().iter().take(16).fold(0, |half, &byte| half << 8 | u128::from(byte))
}
