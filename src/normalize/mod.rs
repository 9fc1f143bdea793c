//! From a vendor's request and response to records.

#![allow(clippy::inline_always, reason = "measured: a call here costs more than the work in it")]

mod answer;
mod body;
mod cloudflare;
mod decisions;
mod dialect;
mod error;
mod exchange;
mod systemone;
mod vendor_error;

pub use body::Body;
pub(crate) use body::Parsed;
pub(crate) use cloudflare::unwrap_cloudflare;
pub(crate) use dialect::Dialect;
pub use error::{Malformed, MalformedKind, Side};
pub(crate) use exchange::{Parts, records};
pub(crate) use vendor_error::excerpt;

use crate::record::{Provider, Record, Shape};

/// Reads an exchange in the `systemone` shape, which every vendor but OpenAI uses, into one record
/// for each question, sorted by id.
///
/// `received_at` goes into the records unchanged.
///
/// # Errors
///
/// If a body is not strict JSON, or the response does not answer the request in the way that
/// `provider` does.
///
/// # Examples
///
/// ```
/// use curbi_decisions::{Body, Provider, normalize_systemone};
///
/// let request = Body::bytes(r#"{"model": "jev-1.13.0", "questions": {"spam": {"type": "noul"}}}"#);
/// let response = Body::bytes(r#"{"answers": {"spam": {"type": "noul", "noul": 0.97}}}"#);
/// let records = normalize_systemone(Provider::TYPESAFE, request.clone(), response, None)?;
/// assert_eq!(records[0].selected(), Some("true"));
///
/// let outage = Body::bytes(r#"{"detail": "Overloaded"}"#);
/// let error = normalize_systemone(Provider::TYPESAFE, request, outage, None).unwrap_err();
/// assert_eq!(error.to_string(), "malformed: response needs answers");
/// assert_eq!(error.vendor_text(), Some("Overloaded"));
/// # Ok::<(), curbi_decisions::Malformed>(())
/// ```
pub fn normalize_systemone(
    provider: Provider,
    request: Body<'_>,
    response: Body<'_>,
    received_at: Option<&str>,
) -> Result<Vec<Record>, Malformed> {
    normalize(Shape::Systemone, provider, request, response, received_at)
}

/// Reads an exchange in OpenAI's shape into one record for each question, in the request's order.
///
/// A question without a `name` has its position as its id. `received_at` goes into the records
/// unchanged.
///
/// # Errors
///
/// If a body is not strict JSON, or the response does not answer the request.
///
/// # Examples
///
/// ```
/// use curbi_decisions::{Body, Provider, normalize_decisions};
///
/// let request = r#"{"model": "gpt-6-luna", "questions": [{"type": "predicate", "name": "spam"}]}"#;
/// let response = r#"{"answers": [{"type": "refusal", "name": "spam"}]}"#;
/// let records =
///     normalize_decisions(Provider::OPENAI, Body::bytes(request), Body::bytes(response), None)?;
/// assert!(records[0].refused());
/// # Ok::<(), curbi_decisions::Malformed>(())
/// ```
pub fn normalize_decisions(
    provider: Provider,
    request: Body<'_>,
    response: Body<'_>,
    received_at: Option<&str>,
) -> Result<Vec<Record>, Malformed> {
    normalize(Shape::Decisions, provider, request, response, received_at)
}

#[expect(clippy::needless_pass_by_value, reason = "callers make a body in the call itself")]
fn normalize(
    shape: Shape,
    provider: Provider,
    request: Body<'_>,
    response: Body<'_>,
    received_at: Option<&str>,
) -> Result<Vec<Record>, Malformed> {
    let parts = Parts::for_records();
    records(shape, provider, &parts.request(&request)?, &parts.response(&response)?, received_at)
}
