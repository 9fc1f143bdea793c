//! Reading a report. Only its answers and settings are believed: every number that follows from
//! them is worked out again, and must agree with the file.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::model::{FailureKind, Report};
use crate::data::{self, Name, Source, row_id};
use crate::eval::answer::{BackendInfo, CallResult};
use crate::eval::backend::model::Health;
use crate::eval::checks::{Check, Status};
use crate::eval::contract::ContractInfo;
use crate::eval::dataset::{Case, DatasetInfo, find_expected};
use crate::eval::error::{CallError, Error, Result};
use crate::eval::fuzz::stored::StoredFuzzing;
use crate::eval::metrics::Metrics;
use crate::eval::options::Mode;
use crate::eval::render::{self, FORMAT_VERSION};
use crate::eval::results::{Results, StoredResult, check_agreement, disagrees};
use crate::eval::settings::evaluation::Evaluation;
use crate::eval::settings::gates::Gates;
use crate::eval::settings::section::{self, Section};
use crate::eval::value::{Input, Object};
use crate::route::SLACK;

#[derive(Deserialize)]
struct StoredReport<'a> {
    report_version: String,
    created_at: String,
    mode: Mode,
    status: Status,
    exit_code: u8,
    contract: ContractInfo,
    dataset: DatasetInfo,
    backend: BackendInfo,
    health: Option<Health>,
    evaluation: Evaluation,
    requirements: Value,
    warnings: Value,
    metrics: Value,
    checks: Vec<Check>,
    #[serde(borrow)]
    failures: Vec<StoredFailure<'a>>,
    results: Vec<&'a RawValue>,
    properties: Option<StoredFuzzing<'a>>,
}

#[derive(Deserialize)]
struct StoredFailure<'a> {
    #[serde(borrow)]
    case_id: Name<'a>,
    kind: FailureKind,
}

#[derive(Deserialize)]
struct StoredCase<'a> {
    #[serde(borrow)]
    case_id: Name<'a>,
    input: Input,
    expected: Option<Name<'a>>,
    #[serde(default)]
    metadata: Object,
    result: Option<StoredResult<'a>>,
    error: Option<CallError>,
}

impl Report {
    /// Reads a report that this crate or DecGuard wrote.
    ///
    /// # Errors
    ///
    /// If it is not a report, or its metrics, checks or status do not follow from its answers.
    pub fn read(source: Source) -> Result<Self> {
        let text = &source.text()?;
        let fault = |fault: String| Error::invalid(&text.path, fault);
        let stored: StoredReport<'_> = data::parse(&text.content).map_err(|cause| {
            fault(format!("is not a report, such as `test --output` writes ({cause})"))
        })?;
        if stored.report_version != FORMAT_VERSION {
            return Err(fault(format!("report_version: only {FORMAT_VERSION} can be read")));
        }
        if stored.properties.is_some() == (stored.mode == Mode::Test) {
            return Err(fault(format!("properties: does not suit mode {}", stored.mode)));
        }
        let (decision, evaluation) = (&stored.contract.decision, stored.evaluation);
        let gates = json!({"requirements": stored.requirements, "warnings": stored.warnings});
        let gates = section::read::<Section>("", &gates)
            .and_then(|gates| gates.read(|gates| Gates::read(gates, decision, &evaluation)))
            .map_err(|cause| fault(section::shown(&cause).into()))?;

        let results = Results { decision, backend: &stored.backend };
        let tolerance = evaluation.tolerance();
        let mut rows =
            text.rows(&stored.results, String::new(), |row| case(row, results, tolerance))?;
        rows.identify("case", |(case, _)| &mut case.id)?;
        let (cases, answers): (Vec<_>, Vec<_>) = rows.items.into_iter().unzip();
        let properties =
            stored.properties.map(|p| p.read(text, results, tolerance, &cases, &answers));

        let report = Self {
            path: Some(text.path.clone()),
            properties: properties.transpose()?,
            metrics: Metrics::new(cases.iter().zip(&answers), decision, &evaluation),
            created_at: stored.created_at,
            mode: stored.mode,
            contract: stored.contract,
            dataset: stored.dataset,
            backend: stored.backend,
            health: stored.health,
            checks: stored.checks,
            evaluation,
            gates,
            cases,
            answers,
        };
        check_agreement("metrics", &stored.metrics, &report.metrics).map_err(fault)?;
        match report.disagreement(&stored.failures, (stored.status, stored.exit_code)) {
            Some(member) => Err(fault(disagrees(member))),
            None => Ok(report),
        }
    }

    /// The first member that does not follow from the rest.
    fn disagreement(
        &self,
        failures: &[StoredFailure<'_>],
        ending: (Status, u8),
    ) -> Option<&'static str> {
        let DatasetInfo { path, hash, .. } = self.dataset.clone();
        let failures = failures.iter().map(|failure| (failure.kind, &*failure.case_id));
        let (checks, status) = (self.derive_checks(), Status::of(&self.checks));
        let agreements = [
            ("dataset", self.dataset == DatasetInfo::new(path, hash, &self.cases)),
            ("failures", failures.eq(self.failures().map(|(kind, case, _)| (kind, case.id())))),
            ("checks", checks.len() == self.checks.len()),
            (
                "checks",
                self.checks.iter().zip(&checks).all(|(stored, ours)| check_agrees(stored, ours)),
            ),
            ("status", ending == (status, render::exit_code(status))),
        ];
        agreements.into_iter().find(|(_, agrees)| !agrees).map(|(member, _)| member)
    }
}

fn case(row: &str, results: Results<'_>, tolerance: f64) -> Result<(Case, CallResult), String> {
    let StoredCase { case_id, input, expected, metadata, result, error } = data::parse(row)?;
    let result = results.read(&case_id, (result, error), tolerance)?;
    let expected = find_expected(expected, &results.decision.labels)?;
    Ok((Case { id: row_id(Some(case_id))?, input, expected, metadata }, result))
}

/// DecGuard allows no slack, so a check that only just holds here may have failed there.
fn check_agrees(stored: &Check, ours: &Check) -> bool {
    let is_close = |a: f64, b: f64| (a - b).abs() <= SLACK;
    let is_on_edge = ours.value.is_some_and(|value| is_close(value, ours.threshold));
    let fixed =
        |check: &Check| (check.level, check.comparison, check.threshold, check.value.is_some());
    (&stored.gate, &stored.metric, fixed(stored)) == (&ours.gate, &ours.metric, fixed(ours))
        && stored.value.zip(ours.value).is_none_or(|(a, b)| is_close(a, b))
        && (stored.status == ours.status
            || is_on_edge && stored.status == ours.level.status_if_broken())
}
