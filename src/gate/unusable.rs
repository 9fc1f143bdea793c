//! Turns exchanges into records, unless one is malformed, old, about something else or rigged.

use std::fmt;

use memchr::memmem;
use time::OffsetDateTime;

use super::Exchange;
use super::plan::Plan;
use crate::json::{Json, Pointer, Value, is_plain_integer};
use crate::normalize::{Malformed, ParsedExchange};
use crate::record::Record;
use crate::route::Rounded;
use crate::text::separated;

/// How far ahead of `now` an answer may be dated, since two machines' clocks differ.
const CLOCK_SKEW_SECONDS: f64 = 60.0;

/// An exchange that a gate could not use. `Display` is the cause's.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct Unusable {
    index: usize,
    pub(super) among: usize,
    cause: UnusableCause,
}

impl Unusable {
    /// Its position among the exchanges, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &UnusableCause {
        &self.cause
    }
}

/// Why an exchange cannot be used.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum UnusableCause {
    /// It gives no records.
    Malformed(Malformed),
    /// It was received longer ago than `max_answer_age_seconds`.
    TooOld {
        /// Its age.
        seconds: f64,
        /// The greatest age allowed.
        limit: f64,
    },
    /// It is dated more than a minute after `now`.
    FromTheFuture {
        /// How far after.
        seconds: f64,
    },
    /// Its request does not name the subject where `subject_at` says.
    OtherSubject {
        /// The JSON Pointers that were tried.
        places: Vec<String>,
    },
    /// It asks a guard's question with one option, which any model answers with certainty.
    SingleOption {
        /// The question's id.
        question: String,
    },
}

impl fmt::Display for UnusableCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed(error) => error.fmt(f),
            Self::TooOld { seconds, limit } => {
                let age = Rounded::apart(*seconds, *limit, 0);
                write!(f, "the answer is {age} seconds old, limit {limit}")
            }
            Self::FromTheFuture { seconds } => {
                let lead = Rounded::apart(*seconds, CLOCK_SKEW_SECONDS, 0);
                write!(f, "the answer is dated {lead} seconds in the future")
            }
            Self::OtherSubject { places } => {
                write!(f, "the request does not name the subject at {}", separated(places, " or "))
            }
            Self::SingleOption { question } => {
                write!(f, "question {question} offers one option, so its answer says nothing")
            }
        }
    }
}

#[inline]
pub(super) fn records_of(
    exchanges: &[Exchange<'_>],
    plan: &Plan,
    subject: &str,
    now: OffsetDateTime,
) -> Result<Vec<Record>, Unusable> {
    let mut all = Vec::new();
    for (index, exchange) in exchanges.iter().enumerate() {
        let records = usable(exchange, plan, subject, now).map_err(|cause| Unusable {
            index,
            among: exchanges.len(),
            cause,
        })?;
        if all.is_empty() { all = records } else { all.extend(records) }
    }
    Ok(all)
}

fn usable(
    exchange: &Exchange<'_>,
    plan: &Plan,
    subject: &str,
    now: OffsetDateTime,
) -> Result<Vec<Record>, UnusableCause> {
    let Exchange { provider, request, response, received_at } = exchange;
    let parsed = ParsedExchange::new(request, response, &plan.request_parts)
        .map_err(UnusableCause::Malformed)?;
    let records = (parsed.records(parsed.shape(), provider.clone(), Some(received_at.as_str())))
        .map_err(UnusableCause::Malformed)?;

    let seconds = (now - received_at.instant()).as_seconds_f64();
    if seconds > plan.max_age_seconds {
        return Err(UnusableCause::TooOld { seconds, limit: plan.max_age_seconds });
    }
    if -seconds > CLOCK_SKEW_SECONDS {
        return Err(UnusableCause::FromTheFuture { seconds: -seconds });
    }

    let fits = |place: &Pointer| place.find(parsed.request()).is_some_and(|at| names(at, subject));
    if let Some(places) = plan.subject_at.iter().find(|places| !places.iter().any(fits)) {
        let places = places.iter().map(Pointer::to_string).collect();
        return Err(UnusableCause::OtherSubject { places });
    }

    let is_guard = |question| plan.guards.iter().any(|guard| guard.decision.id == question);
    match records.iter().find(|r| r.option_count() == 1 && is_guard(r.question_id())) {
        Some(rigged) => Err(UnusableCause::SingleOption { question: rigged.question_id().into() }),
        None => Ok(records),
    }
}

/// Whether `value` is the subject, or a text that mentions it.
fn names(value: Value<'_>, subject: &str) -> bool {
    match value.as_number_text() {
        // An id may have more digits than an `f64`, so one written plainly is compared as written.
        Some(digits) if is_plain_integer(digits.trim_start_matches('-')) => digits == subject,
        Some(_) => {
            let is_exact = |number: f64| number.fract() == 0.0 && number.abs() < 2_f64.powi(53);
            value.as_f64().is_some_and(|number| is_exact(number) && number.to_text() == subject)
        }
        None => value.as_str().is_some_and(|text| text == subject || mentions(text, subject)),
    }
}

/// Whether `subject` occurs with no letter or digit touching it, so that A-10 is not A-1.
fn mentions(text: &str, subject: &str) -> bool {
    let finder = memmem::Finder::new(subject);
    let mut from = 0;
    while let Some(found) = text.as_bytes().get(from..).and_then(|rest| finder.find(rest)) {
        let start = from + found;
        let before = text.get(..start).unwrap_or_default();
        let after = text.get(start + subject.len()..).unwrap_or_default();
        if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) {
            return true;
        }
        // Occurrences may overlap, but none that counts starts inside a word.
        let word = text.get(start..).and_then(|rest| rest.find(|c: char| !c.is_alphanumeric()));
        from = word.map_or(usize::MAX, |length| start + length + 1);
    }
    false
}
