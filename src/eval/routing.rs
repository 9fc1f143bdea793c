//! A contract's `policy`: what to do with one answer, by its confidence.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};

use serde::Serialize;

use super::answer::Answer;
use super::backend::{Backend, BackendInfo, BackendSettings};
use super::caller::Caller;
use super::contract::Contract;
use super::decision::Decision;
use super::error::Result;
use super::render::{self, object};
use super::report::Results;
use super::session::Session;
use super::settings::{self, Read, Section};
use super::value::Input;
use crate::Printable;
use crate::word::words;

words! {
    /// What a route does with an answer.
    pub enum RouteAction {
        /// Use it.
        Accept = "accept",
        /// Do nothing.
        Abstain = "abstain",
        /// Ask another backend.
        Fallback = "fallback",
        /// Ask a person.
        HumanReview = "human_review",
    }
}

/// Routes by falling confidence. The last has no threshold, so every answer gets one.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Policy {
    pub(crate) routes: Vec<Route>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Route {
    confidence_gte: Option<f64>,
    action: RouteAction,
    backend: Option<String>,
}

impl Policy {
    pub(crate) fn read(
        section: &mut Section,
        backends: &BTreeMap<String, BackendSettings>,
    ) -> Read<Self> {
        let route = settings::section(|section| Route::read(section, backends));
        let routes = section.required("routes", settings::list(1, route))?;
        let thresholds: Vec<f64> = routes.iter().map_while(|route| route.confidence_gte).collect();
        if thresholds.len() != routes.len() - 1 {
            return section.fault("routes", "the last route, and only it, must have no `when`");
        }
        if !thresholds.is_sorted_by(|earlier, later| earlier > later) {
            return section.fault("routes", "each confidence_gte must be under the one before");
        }
        Ok(Self { routes })
    }
}

impl Route {
    fn read(section: &mut Section, backends: &BTreeMap<String, BackendSettings>) -> Read<Self> {
        let when = settings::section(|when| when.required("confidence_gte", settings::probability));
        let is_known = |name: &String| backends.contains_key(name);
        let backend = settings::such_that(settings::text, is_known, "is not one of the backends");
        let route = Self {
            confidence_gte: section.optional("when", when)?,
            action: section.required("action", settings::any)?,
            backend: section.optional("backend", backend)?,
        };
        if route.backend.is_some() != (route.action == RouteAction::Fallback) {
            return section.fault("backend", "a fallback needs one, and no other action takes one");
        }
        Ok(route)
    }
}

/// One answer, and the route that the contract's policy gives it.
#[derive(Debug, Clone)]
#[must_use]
pub struct Routed {
    id: String,
    decision: Decision,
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
    let routes = &policy.ok_or_else(|| contract.fault("has no policy; add policy.routes"))?.routes;
    if !skip_healthcheck {
        backend.check_health()?;
    }
    let (answer, backend) =
        Caller::scope(contract, backend, &Session::default(), None, |caller| {
            caller.ask(id, input, None)?.map_err(|error| caller.fault(error))
        })?;
    let confidence = answer.distribution.confidence();
    let index = routes
        .partition_point(|route| route.confidence_gte.is_some_and(|least| confidence < least));
    Ok(Routed {
        id: id.to_owned(),
        decision: contract.decision.clone(),
        backend,
        answer,
        route: routes[index].clone(),
        index,
    })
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
        render::write_json(&routed, out)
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
