//! The five functions, from JSON text to JSON text.

use curbi_decisions::conformance::adapter;
use curbi_decisions::{Body, Shape};
use curbi_gate_common::Kind;
use napi::bindgen_prelude::Uint8ArraySlice;
use napi_derive::napi;

use crate::values::{Result, thrown};

/// What a result remembers: its question, its decision and its time.
#[napi]
pub struct Routing(curbi_decisions::Routing);

#[napi]
impl Routing {
    #[napi(getter)]
    pub fn json(&self) -> String {
        self.0.to_json()
    }
}

#[napi(catch_unwind)]
pub fn compile(policy: String) -> Result<String> {
    adapter::compile(policy.as_bytes()).map_err(thrown)
}

/// A body's raw bytes, and the text of its parsed value.
type Texts<'env> = (Option<Uint8ArraySlice<'env>>, Option<String>);

#[napi(catch_unwind)]
pub fn normalize(
    shape: String,
    provider: String,
    request: Texts<'_>,
    response: Texts<'_>,
    received_at: Option<String>,
) -> Result<String> {
    let shape: Shape = shape.parse().map_err(|error| thrown(Kind::Input.error(error)))?;
    let bodies = [body(&request, "request")?, body(&response, "response")?];
    adapter::normalize(shape, &provider, bodies, received_at.as_deref()).map_err(thrown)
}

#[napi(catch_unwind)]
pub fn route(
    policy: String,
    question: String,
    records: String,
    now: Option<f64>,
) -> Result<Routing> {
    adapter::route(policy.as_bytes(), &question, records.as_bytes(), now)
        .map(Routing)
        .map_err(thrown)
}

#[napi(catch_unwind)]
pub fn receipt(
    policy: String,
    question: String,
    records: String,
    result: String,
    routed: Option<&Routing>,
    previous: Option<String>,
) -> Result<String> {
    let (result, previous) = (self::result(&result, routed)?, previous.as_deref());
    adapter::receipt(policy.as_bytes(), &question, records.as_bytes(), &result, previous)
        .map_err(thrown)
}

#[napi(catch_unwind)]
pub fn check_action(
    policy: String,
    question: String,
    result: String,
    routed: Option<&Routing>,
    operation: String,
) -> Result<String> {
    let result = self::result(&result, routed)?;
    adapter::check_action(policy.as_bytes(), &question, &result, &operation).map_err(thrown)
}

fn result(json: &str, routed: Option<&Routing>) -> Result<curbi_decisions::Routing> {
    adapter::result(json.as_bytes(), routed.map(|routed| &routed.0)).map_err(thrown)
}

fn body<'a>((bytes, value): &'a Texts<'_>, name: &str) -> Result<Body<'a>> {
    adapter::body(bytes.as_deref(), value.as_deref().map(str::as_bytes))
        .ok_or_else(|| thrown(Kind::Input.error(format_args!("give {name} or {name}Bytes"))))
}
