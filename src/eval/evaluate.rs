//! A run: every case is asked, and then, if wanted, every property.

use super::backend::Backend;
use super::caller::Caller;
use super::contract::Contract;
use super::dataset::Dataset;
use super::error::Result;
use super::fuzz::run::Plan;
use super::metrics::Metrics;
use super::options::{Mode, Options};
use super::render;
use super::report::Report;
use super::session::Session;
use crate::route::MOST_ROUNDING;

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
    for property in plan.iter().flat_map(|plan| plan.config.enabled()) {
        if let Some(fault) = backend.model.cannot_show(property.name) {
            return Err(contract.fault(format!("properties.{}: {fault}", property.name)));
        }
    }
    let health = (!options.skip_healthcheck).then(|| backend.check_health()).transpose()?;

    let ask = |caller: &Caller<'_>| {
        let answers = caller.each("cases", caller.work(), cases.iter(), |case| {
            caller.ask(&case.id, &case.input, None)
        })?;
        if let Some(Err(first)) = answers.first()
            && answers.iter().all(Result::is_err)
        {
            return Err(caller.fault(format!("failed on every case; the first error was {first}")));
        }
        let properties = plan.map(|plan| plan.run(caller, &cases, &answers)).transpose()?;
        Ok((answers, properties))
    };
    let ((answers, properties), backend) =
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
        metrics: Metrics::new(cases.iter().zip(&answers), &decision, &contract.evaluation),
        checks: Vec::new(),
        cases,
        answers,
        properties,
    };
    report.widen_tolerance(MOST_ROUNDING);
    report.checks = report.derive_checks();
    Ok(report)
}
