//! The five functions from JSON text to JSON text, as the vectors drive them and as the Python and
//! Node packages offer them.

use crate::json::{Document, Each, FromJson, Json, ReadError};
use crate::policy::Millis;
use crate::{
    Body, DecisionError, Malformed, PolicyError, Provider, Record, Routing, Shape,
    compile_decision_policy, normalize_decisions, normalize_systemone,
};

/// Why a function gave no result. `Display` is the JavaScript adapter's message, where it has one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The policy does not compile.
    #[error(transparent)]
    Policy(#[from] PolicyError),
    /// The exchange gives no records.
    #[error(transparent)]
    Malformed(#[from] Malformed),
    /// The policy lacks the decision, or the result is another's.
    #[error(transparent)]
    Decision(#[from] DecisionError),
    /// The records or the result are not what the functions give.
    #[error("{0}: {1}")]
    Read(&'static str, ReadError),
}

/// A body from its raw `bytes`, the JSON text of its parsed `value`, or both.
pub fn body<'a>(bytes: Option<&'a [u8]>, value: Option<&'a [u8]>) -> Option<Body<'a>> {
    Body::from_texts(bytes, value)
}

/// The list of an exchange's records.
///
/// # Errors
///
/// If the exchange is malformed.
pub fn normalize(
    shape: Shape,
    provider: &str,
    [request, response]: [Body<'_>; 2],
    received_at: Option<&str>,
) -> Result<String, Error> {
    let normalize = match shape {
        Shape::Systemone => normalize_systemone,
        Shape::Decisions => normalize_decisions,
    };
    Ok(Each(&normalize(Provider::new(provider), request, response, received_at)?).to_text())
}

/// The compiled policy, which compiles to itself again.
///
/// # Errors
///
/// If it does not compile.
pub fn compile(policy: &[u8]) -> Result<String, Error> {
    Ok(compile_decision_policy(policy)?.to_json())
}

/// [`route`](crate::route), with `now` in milliseconds since 1970.
///
/// # Errors
///
/// If the policy or the records cannot be read, or there is no such decision.
pub fn route(
    policy: &[u8],
    question: &str,
    records: &[u8],
    now: Option<f64>,
) -> Result<Routing, Error> {
    let now = now.filter(|now| now.is_finite()).map(|millis| Millis(millis).instant());
    Ok(crate::route(&compile_decision_policy(policy)?, question, &read_records(records)?, now)?)
}

/// The result that a host hands back as `json`. It belongs to its question only if it still says what
/// was `routed`: a copy or an edited one is refused by [`receipt`] and [`check_action`].
///
/// # Errors
///
/// If `json` is no result at all.
pub fn result(json: &[u8], routed: Option<&Routing>) -> Result<Routing, Error> {
    let given = Routing::from_text(json).map_err(|error| Error::Read("result", error))?;
    Ok(routed.filter(|&routed| *routed == given).cloned().unwrap_or(given))
}

/// The receipt for a result.
///
/// # Errors
///
/// If these records, under this decision, do not give the result.
pub fn receipt(
    policy: &[u8],
    question: &str,
    records: &[u8],
    result: &Routing,
    previous: Option<&str>,
) -> Result<String, Error> {
    let (policy, records) = (compile_decision_policy(policy)?, read_records(records)?);
    Ok(crate::decision_receipt(&policy, question, &records, result, previous)?.to_json())
}

/// The list of findings against `operation`.
///
/// # Errors
///
/// If the result was not routed under this decision.
pub fn check_action(
    policy: &[u8],
    question: &str,
    result: &Routing,
    operation: &str,
) -> Result<String, Error> {
    let policy = compile_decision_policy(policy)?;
    Ok(crate::check_action(&policy, question, result, operation)?.to_json())
}

fn read_records(json: &[u8]) -> Result<Vec<Record>, Error> {
    let read = || {
        let document = Document::parse_stored(json)?;
        let records = document.root().as_array().ok_or(ReadError::Member("records"))?;
        records.iter().map(Record::from_value).collect::<Result<_, _>>()
    };
    read().map_err(|error| Error::Read("records", error))
}
