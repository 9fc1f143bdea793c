//! Asking about one input, and routing the answer by the contract's `policy`.

use std::fmt;
use std::io::{self, Write};

use super::answer::{Answer, BackendInfo};
use super::backend::Backend;
use super::caller::Caller;
use super::contract::Contract;
use super::decision::DecisionSpec;
use super::error::Result;
use super::json::{self, object};
use super::results::Results;
use super::session::Session;
use super::settings::routes::{Route, RouteAction};
use super::value::Input;
use crate::Printable;

/// One answer, and the route that the contract's policy gives it.
#[derive(Debug, Clone)]
#[must_use]
pub struct Routed {
    id: String,
    decision: DecisionSpec,
    backend: BackendInfo,
    answer: Answer,
    route: Route,
    index: usize,
}

/// Asks `backend` about one input and routes the answer. A fallback is named, never called.
///
/// # Errors
///
/// If the contract has no policy, the backend is unhealthy, or the call fails.
pub fn run(
    contract: &Contract,
    backend: &Backend,
    id: &str,
    input: &Input,
    skip_healthcheck: bool,
) -> Result<Routed> {
    let policy = contract.policy.as_ref();
    let policy = policy.ok_or_else(|| contract.fault("has no policy; add policy.routes"))?;
    if !skip_healthcheck {
        backend.check_health()?;
    }
    let (answer, backend) =
        Caller::scope(contract, backend, &Session::default(), None, |caller| {
            caller.ask(id, input, None)?.map_err(|error| caller.fault(error))
        })?;
    let index = policy.position(answer.distribution.confidence());
    let (decision, route) = (contract.decision.clone(), policy.routes[index].clone());
    Ok(Routed { id: id.to_owned(), decision, backend, answer, route, index })
}

impl Routed {
    /// What the model said.
    pub fn answer(&self) -> &Answer {
        &self.answer
    }

    /// What to do with it.
    pub fn action(&self) -> RouteAction {
        self.route.action
    }

    /// The backend to ask next, for a fallback.
    pub fn fallback_backend(&self) -> Option<&str> {
        self.route.backend.as_deref()
    }

    /// Writes it as JSON.
    ///
    /// # Errors
    ///
    /// If `out` does.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let results = Results { decision: &self.decision, backend: &self.backend };
        let routed = object! {
            result: results.json(&self.id, &self.answer),
            action: self.action(),
            fallback_backend: self.fallback_backend(),
            route_index: self.index,
        };
        json::write(&routed, out)
    }
}

impl fmt::Display for Routed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.action())?;
        if let Some(backend) = self.fallback_backend() {
            write!(f, " -> {backend}")?;
        }
        let distribution = &self.answer.distribution;
        let selected = Printable(&self.decision.labels[distribution.selected()]);
        let confidence = distribution.confidence();
        write!(f, " · selected {selected} · confidence {confidence:.3} · route {}", self.index)
    }
}
