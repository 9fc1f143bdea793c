//! Asking about one input, and routing the answer by the contract's `policy`.

use super::backend::Backend;
use super::caller::Caller;
use super::contract::Contract;
use super::error::Result;
use super::json::{self, object};
use super::render::Format;
use super::results::Results;
use super::session::Session;
use super::value::Input;
use crate::Printable;

/// Asks `backend` about one input, and gives the answer and its route as JSON or else as a line of
/// text. A fallback is named, never called.
///
/// # Errors
///
/// If the contract has no policy, the backend is unhealthy, or the call fails.
pub fn run(
    contract: &Contract,
    backend: &Backend,
    (id, input): (&str, &Input),
    skip_healthcheck: bool,
    format: Format,
) -> Result<String> {
    let policy = contract.policy.as_ref();
    let policy = policy.ok_or_else(|| contract.fault("has no policy; add policy.routes"))?;
    if !skip_healthcheck {
        backend.check_health()?;
    }
    let (answer, backend) =
        Caller::scope(contract, backend, &Session::default(), None, |caller| {
            caller.ask(id, input, None)?.map_err(|error| caller.fault(error))
        })?;
    let (decision, confidence) = (&contract.decision, answer.distribution.confidence());
    let index = policy.position(confidence);
    let route = &policy.routes[index];
    if format == Format::Json {
        return Ok(json::text(&object! {
            result: Results { decision, backend: &backend }.json(id, &answer),
            action: route.action,
            fallback_backend: &route.backend,
            route_index: index,
        }));
    }
    let fallback = route.backend.as_ref().map_or(String::new(), |name| format!(" -> {name}"));
    let (action, selected) =
        (route.action, Printable(&decision.labels[answer.distribution.selected()]));
    Ok(format!(
        "{action}{fallback} · selected {selected} · confidence {confidence:.3} · route {index}"
    ))
}
