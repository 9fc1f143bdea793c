//! A run: every case is asked, and then, if wanted, every property.

use super::backend::Backend;
use super::caller::Caller;
use super::contract::Contract;
use super::dataset::Dataset;
use super::error::Result;
use super::fuzz::{Plan, PropertyName};
use super::metrics::Metrics;
use super::render;
use super::report::Report;
use super::session::Session;
use crate::word::words;

words! {
    /// What a run checks.
    #[derive(Default)]
    pub enum Mode {
        /// The gates on labelled cases.
        #[default]
        Test = "test",
        /// The properties.
        Fuzz = "fuzz",
        /// Both.
        All = "all",
    }
}

/// How to run. What is `None` here is as the contract has it.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// What to check.
    pub mode: Mode,
    /// The properties to run; if empty, all that are enabled.
    pub properties: Vec<PropertyName>,
    /// What the properties' random choices follow from.
    pub seed: Option<u64>,
    /// Whether to look for the simplest form of each failing pair, at the cost of more calls.
    pub minimize: Option<bool>,
    /// How many calls may be under way at once, from 1 to 256.
    pub max_concurrency: Option<usize>,
    /// Whether to ask without checking the backend's health first.
    pub skip_healthcheck: bool,
}

/// Asks `backend` about every case, and holds the answers against the contract.
///
/// # Errors
///
/// Before any call, if the dataset is for another decision, a wanted property is not enabled or
/// the backend is unhealthy. Later, if it refuses the key or is down, every case errors or the
/// session is stopped; the session has then saved the answers so far.
pub fn evaluate(
    contract: &Contract,
    dataset: Dataset,
    backend: &Backend,
    options: &Options,
    session: &Session,
) -> Result<Report> {
    let Dataset { decision, info, cases } = dataset;
    contract.decision.check_same(&decision).map_err(|fault| contract.fault(fault))?;
    let plan = (options.mode != Mode::Test).then(|| Plan::new(contract, options)).transpose()?;
    let health = (!options.skip_healthcheck).then(|| backend.check_health()).transpose()?;

    let ask = |caller: &Caller<'_>| {
        let outcomes = caller.each("cases", caller.work(), cases.iter(), |case| {
            caller.ask(&case.id, &case.input, None)
        })?;
        if let Some(Err(first)) = outcomes.first()
            && outcomes.iter().all(Result::is_err)
        {
            return Err(caller.fault(format!("failed on every case; the first error was {first}")));
        }
        let properties = plan.map(|plan| plan.run(caller, &cases, &outcomes)).transpose()?;
        Ok((outcomes, properties))
    };
    let ((outcomes, properties), backend) =
        Caller::scope(contract, backend, session, options.max_concurrency, ask)?;

    let mut report = Report {
        path: None,
        created_at: render::now(),
        mode: options.mode,
        contract: contract.info(),
        dataset: info,
        backend,
        health,
        evaluation: contract.evaluation,
        gates: contract.gates.clone(),
        metrics: Metrics::new(cases.iter().zip(&outcomes), &decision, &contract.evaluation),
        checks: Vec::new(),
        cases,
        outcomes,
        properties,
    };
    report.checks = report.derive_checks();
    Ok(report)
}
