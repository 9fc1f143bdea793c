//! A record: one question and its answer, in one form for every vendor.

#![allow(clippy::inline_always, reason = "measured: a call here costs more than the work in it")]

mod draft;
mod json;
mod provider;
mod store;
mod timestamp;

use std::fmt;
use std::sync::Arc;

use time::OffsetDateTime;

pub(crate) use draft::{BodyDigest, Draft, Header, Stated};
pub use provider::Provider;
pub(crate) use store::Builder;
pub use timestamp::{InvalidTimestamp, Timestamp};

use self::store::{Answer, Probability, Span, Store};
use crate::json::{Digest, FromJson, Json, ReadError, serde_through_json};
use crate::word::words;

words! {
    /// The two layouts in which vendors take questions and give answers.
    #[non_exhaustive]
    pub enum Shape {
        /// Questions and answers are objects, keyed by id: TypeSafe, Fastino and most others.
        Systemone = "systemone",
        /// Questions and answers are arrays: OpenAI.
        Decisions = "decisions",
    }
}

words! {
    /// What kind of answer a question asks for.
    #[non_exhaustive]
    pub enum QuestionType {
        /// Yes or no, in the `systemone` shape.
        Noul = "noul",
        /// Yes or no, in OpenAI's shape.
        Predicate = "predicate",
        /// One of several options.
        Choice = "choice",
        /// A level on an ordered scale.
        Score = "score",
    }
}

words! {
    /// Where a yes-or-no answer's confidence came from.
    pub enum ConfidenceSource {
        /// The vendor sent it.
        Vendor = "vendor",
        /// It is the distance between the two probabilities.
        Derived = "derived",
    }
}

/// One question and its answer, bound by digests to the exchange that they came from.
///
/// A record says what the model answered, not that the answer is sound: [`route`](crate::route)
/// judges that. It holds nothing of the request's `state`, and is cheap to clone.
#[derive(Clone)]
pub struct Record {
    store: Arc<Store>,
    answer: Answer,
}

impl Record {
    /// The layout of the exchange.
    pub fn shape(&self) -> Shape {
        self.store.shape
    }

    /// Who answered.
    pub fn provider(&self) -> &Provider {
        &self.store.provider
    }

    /// The model that the request asked for.
    pub fn model(&self) -> &str {
        self.store.text(self.store.model)
    }

    /// The model that the response says has answered.
    pub fn model_echo(&self) -> Option<&str> {
        self.text(self.store.model_echo)
    }

    /// The digest of the request's bytes or, if only a value was given, of its canonical form.
    pub fn request_digest(&self) -> Digest {
        self.store.request.digest
    }

    /// The digest of the response's bytes or, if only a value was given, of its canonical form.
    pub fn response_digest(&self) -> Digest {
        self.store.response.digest
    }

    /// Whether the request's digest covers the bytes that were sent.
    pub fn request_is_bytes_bound(&self) -> bool {
        self.store.request.to_bytes
    }

    /// Whether the response's digest covers the bytes that were received.
    pub fn response_is_bytes_bound(&self) -> bool {
        self.store.response.to_bytes
    }

    /// When the host says that it received the response, in the host's own words.
    pub fn received_at(&self) -> Option<&str> {
        self.text(self.store.received_at)
    }

    /// The question's id, which is also the id of its decision in a policy.
    #[inline]
    pub fn question_id(&self) -> &str {
        self.store.text(self.answer.question_id)
    }

    /// What kind of answer was asked for.
    pub fn question_type(&self) -> QuestionType {
        self.answer.details.question_type
    }

    /// Whether the model declined to answer.
    pub fn refused(&self) -> bool {
        self.answer.details.refused
    }

    /// The answers that the question offered, in order.
    pub fn options(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.store.names(self.answer.options).iter().map(|&option| self.store.text(option))
    }

    /// The probabilities as answered, unchecked. A value that is not a number is `None`.
    pub fn probabilities(&self) -> Option<impl ExactSizeIterator<Item = (&str, Option<f64>)>> {
        Some(self.stored_probabilities()?.iter().map(|probability| {
            (self.store.text(self.store.name(probability.key)), probability.number())
        }))
    }

    /// The number that the answer gives to `option`.
    pub fn probability(&self, option: &str) -> Option<f64> {
        self.probabilities()?.find(|&(key, _)| key == option)?.1
    }

    /// The option that the model chose.
    pub fn selected(&self) -> Option<&str> {
        self.text(self.answer.selected.map(|name| self.store.name(name)))
    }

    /// The vendor's own measure. It means something else at each vendor, so no rule reads it.
    pub fn confidence(&self) -> Option<f64> {
        self.answer.details.confidence
    }

    /// For a `noul` answer, where [`confidence`](Self::confidence) came from.
    pub fn confidence_source(&self) -> Option<ConfidenceSource> {
        self.answer.details.confidence_source
    }

    /// For a Fastino score, the mean level.
    pub fn expected_level(&self) -> Option<f64> {
        self.answer.details.expected_level.flatten()
    }

    /// For a score, where the vendor places the answer on the scale, counted from 0.
    pub fn score_position(&self) -> Option<f64> {
        self.answer.details.score_position
    }

    /// The digest by which a receipt names this record.
    pub fn digest(&self) -> Digest {
        self.canonical_digest()
    }

    /// The record as the JavaScript adapter writes it, byte for byte.
    pub fn to_json(&self) -> String {
        self.to_text()
    }

    /// Reads back what [`to_json`](Self::to_json) wrote.
    ///
    /// # Errors
    ///
    /// If a member is missing, unknown or of the wrong type.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self, ReadError> {
        Self::from_text(json.as_ref())
    }

    /// [`received_at`](Self::received_at), if that is an RFC 3339 time.
    pub(crate) fn received_instant(&self) -> Option<OffsetDateTime> {
        timestamp::instant(self.received_at()?)
    }

    /// The probabilities, each with its key's position among the options.
    #[inline]
    pub(crate) fn probabilities_by_position(
        &self,
    ) -> Option<impl ExactSizeIterator<Item = (Option<u32>, Option<f64>)>> {
        Some(self.stored_probabilities()?.iter().map(|probability| {
            (self.answer.options.position(probability.key), probability.number())
        }))
    }

    /// The selected option's position among the options.
    pub(crate) fn selected_position(&self) -> Option<u32> {
        self.answer.options.position(self.answer.selected?)
    }

    #[inline]
    pub(crate) fn option_count(&self) -> usize {
        self.answer.options.len()
    }

    #[inline]
    pub(crate) fn answers(&self, question: &str) -> bool {
        self.store.bytes(self.answer.question_id) == question.as_bytes()
    }

    #[inline]
    fn stored_probabilities(&self) -> Option<&[Probability]> {
        self.answer.probabilities.map(|span| self.store.probabilities(span))
    }

    #[inline]
    fn text(&self, span: Option<Span>) -> Option<&str> {
        span.map(|span| self.store.text(span))
    }
}

/// Two records are equal when their digests are.
impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl Eq for Record {}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Record").field(&format_args!("{}", self.to_json())).finish()
    }
}

serde_through_json!(Record, Record::from_json);
