//! The parts of a decision that say which answers act, and to what question.

use serde::{Deserialize, Serialize};

use crate::json::Digest;
use crate::policy::Decision;

/// If any of these changes, other answers act than those that were measured.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Covers {
    /// The wording's digest, or `varies`.
    pub(crate) question: String,
    allowed: String,
    min_margin: f64,
    operations: String,
}

impl Covers {
    /// `wording` is `None` for a question that the policy does not word.
    pub(crate) fn new(decision: &Decision, wording: Option<Digest>) -> Self {
        Self {
            question: wording.map_or_else(|| crate::ask::VARIES.to_owned(), abbreviated),
            allowed: digest_of_set(decision.allowed.iter().map(|option| [option.as_str()])),
            min_margin: decision.min_margin,
            operations: digest_of_set(decision.operations.iter().map(|(a, b)| [a.as_str(), b])),
        }
    }

    /// The names of the parts in which the two differ.
    pub(crate) fn changes(&self, other: &Self) -> Vec<&'static str> {
        let parts = [
            ("the question's wording", self.question == other.question),
            ("allowed", self.allowed == other.allowed),
            ("min_margin", self.min_margin == other.min_margin),
            ("operations", self.operations == other.operations),
        ];
        parts.into_iter().filter(|(_, is_same)| !is_same).map(|(name, _)| name).collect()
    }
}

fn digest_of_set<'a, const N: usize>(items: impl Iterator<Item = [&'a str; N]>) -> String {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items.dedup();
    let framed = items
        .iter()
        .flatten()
        .flat_map(|text| (text.len() as u64).to_be_bytes().into_iter().chain(text.bytes()));
    abbreviated(Digest::of_bytes(&framed.collect::<Vec<_>>()))
}

/// Enough of a digest to catch a slip. Each entry of a log repeats the certificate, and whoever can
/// edit a policy needs no collision.
pub(crate) fn abbreviated(digest: Digest) -> String {
    digest.as_bytes().first_chunk::<8>().map(hex::encode).unwrap_or_default()
}
