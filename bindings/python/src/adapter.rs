//! The five functions. Each gives JSON text.

use curbi_decisions::conformance::adapter;
use curbi_decisions::{Body, Shape};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{call, input_error};
use crate::json::write_parsed;
use crate::values::{self, Any, optional_text, text, wrong};

/// What a result remembers: its question, its decision and its time.
#[pyclass(frozen)]
pub struct Routing(curbi_decisions::Routing);

#[pyfunction]
pub fn compile(policy: &Any<'_>) -> PyResult<String> {
    let policy = write_parsed(policy, "policy")?;
    call(|| adapter::compile(policy.as_bytes()))
}

/// Each body is its raw bytes and its parsed value.
#[pyfunction]
pub fn normalize(
    shape: &str,
    provider: &Any<'_>,
    request: (Option<Any<'_>>, Any<'_>),
    response: (Option<Any<'_>>, Any<'_>),
    received_at: Option<&Any<'_>>,
) -> PyResult<String> {
    let (shape, provider): (Shape, _) =
        (shape.parse().map_err(input_error)?, text(provider, "provider")?);
    let (request, response) = (Texts::new(request, "request")?, Texts::new(response, "response")?);
    let (bodies, at) =
        ([request.body()?, response.body()?], optional_text(received_at, "received_at")?);
    call(|| adapter::normalize(shape, provider, bodies, at))
}

#[pyfunction]
pub fn route(
    policy: &Any<'_>,
    question: &Any<'_>,
    records: &Any<'_>,
    now: Option<&Any<'_>>,
) -> PyResult<(String, Routing)> {
    let (policy, records) = (write_parsed(policy, "policy")?, write_parsed(records, "records")?);
    let millis = |now: &Any<'_>| {
        let millis = now.extract().ok().filter(|millis: &f64| !millis.is_nan());
        millis.ok_or_else(|| wrong(now, "now", "a number of milliseconds since 1970"))
    };
    let (question, now) = (text(question, "question_id")?, now.map(millis).transpose()?);
    let routing = call(|| adapter::route(policy.as_bytes(), question, records.as_bytes(), now))?;
    Ok((routing.to_json(), Routing(routing)))
}

#[pyfunction]
pub fn receipt(
    policy: &Any<'_>,
    question: &Any<'_>,
    records: &Any<'_>,
    result: &Any<'_>,
    routed: Option<&Routing>,
    previous: Option<&Any<'_>>,
) -> PyResult<String> {
    let (policy, records) = (write_parsed(policy, "policy")?, write_parsed(records, "records")?);
    let (question, result) = (text(question, "question_id")?, self::result(result, routed)?);
    let previous = optional_text(previous, "prev_receipt_digest")?;
    call(|| adapter::receipt(policy.as_bytes(), question, records.as_bytes(), &result, previous))
}

#[pyfunction]
pub fn check_action(
    policy: &Any<'_>,
    question: &Any<'_>,
    result: &Any<'_>,
    routed: Option<&Routing>,
    operation: &Any<'_>,
) -> PyResult<String> {
    let (policy, result) = (write_parsed(policy, "policy")?, self::result(result, routed)?);
    let (question, operation) = (text(question, "question_id")?, text(operation, "operation")?);
    call(|| adapter::check_action(policy.as_bytes(), question, &result, operation))
}

fn result(given: &Any<'_>, routed: Option<&Routing>) -> PyResult<curbi_decisions::Routing> {
    let json = write_parsed(given, "result")?;
    call(|| adapter::result(json.as_bytes(), routed.map(|routed| &routed.0)))
}

struct Texts<'py> {
    bytes: Option<Bound<'py, PyBytes>>,
    value: Option<String>,
}

impl<'py> Texts<'py> {
    /// Beside bytes, a value of `None` is no value. Alone, it is JSON's null.
    fn new((bytes, value): (Option<Any<'py>>, Any<'py>), name: &str) -> PyResult<Self> {
        let bytes = bytes.map(|it| values::body(&it, &format!("{name}_bytes"))).transpose()?;
        let is_given = bytes.is_none() || !value.is_none();
        Ok(Self { bytes, value: is_given.then(|| write_parsed(&value, name)).transpose()? })
    }

    fn body(&self) -> PyResult<Body<'_>> {
        let bytes = self.bytes.as_ref().map(PyBytesMethods::as_bytes);
        adapter::body(bytes, self.value.as_deref().map(str::as_bytes))
            .ok_or_else(|| input_error("a body is missing"))
    }
}
