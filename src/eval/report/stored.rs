//! Reading a report. Only its answers and settings are believed: every number that follows from
//! them is worked out again, and must agree with the file.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{FailureKind, Report, Results, StoredResult};
use crate::eval::answer::Outcome;
use crate::eval::backend::{BackendInfo, Health};
use crate::eval::checks::{Check, SLACK, Status};
use crate::eval::contract::ContractInfo;
use crate::eval::dataset::{Case, DatasetInfo, find_expected};
use crate::eval::error::{CallError, Error, Result};
use crate::eval::evaluate::Mode;
use crate::eval::fuzz::StoredFuzzing;
use crate::eval::metrics::{Evaluation, Metrics};
use crate::eval::read::{self, Name, Source, Text, row_id};
use crate::eval::render::{self, FORMAT_VERSION};
use crate::eval::settings::{self, Field};
use crate::eval::value::{Input, Object};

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
    evaluation: Value,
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
        Self::from_text(&source.text()?)
    }

    pub(crate) fn from_text(text: &Text) -> Result<Self> {
        let fault = |fault: String| Error::invalid(&text.path, fault);
        let stored: StoredReport<'_> = read::parse(&text.content).map_err(|cause| {
            fault(format!("is not a report, such as `test --output` writes ({cause})"))
        })?;
        if stored.report_version != FORMAT_VERSION {
            return Err(fault(format!("report_version: only {FORMAT_VERSION} can be read")));
        }
        if stored.properties.is_some() == (stored.mode == Mode::Test) {
            return Err(fault(format!("properties: does not suit mode {}", stored.mode)));
        }
        let decision = &stored.contract.decision;
        let evaluation = Field::new("evaluation", stored.evaluation);
        let evaluation = settings::section(Evaluation::read)(evaluation).map_err(fault)?;
        let gates = json!({"requirements": stored.requirements, "warnings": stored.warnings});
        let read_gates = |s: &mut _| Metrics::read_gates(s, decision, &evaluation);
        let gates = settings::section(read_gates)(Field::new("", gates)).map_err(fault)?;

        let results = Results { decision, backend: &stored.backend };
        let tolerance = evaluation.probability_tolerance;
        let mut rows =
            text.rows(&stored.results, String::new(), |row| case(row, results, tolerance))?;
        rows.identify("case", |(case, _)| &mut case.id)?;
        let (cases, outcomes): (Vec<_>, Vec<_>) = rows.items.into_iter().unzip();
        let properties =
            stored.properties.map(|p| p.read(text, results, tolerance, &cases, &outcomes));

        let report = Self {
            path: Some(text.path.clone()),
            properties: properties.transpose()?,
            metrics: Metrics::new(cases.iter().zip(&outcomes), decision, &evaluation),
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
            outcomes,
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

fn case(row: &str, results: Results<'_>, tolerance: f64) -> Result<(Case, Outcome), String> {
    let StoredCase { case_id, input, expected, metadata, result, error } = read::parse(row)?;
    let outcome = results.read(&case_id, (result, error), tolerance)?;
    let expected = find_expected(expected, &results.decision.labels)?;
    Ok((Case { id: row_id(Some(case_id))?, input, expected, metadata }, outcome))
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

fn disagrees(member: &str) -> String {
    format!("{member}: does not follow from the report's results; has the file been edited?")
}

/// Checks that the member at `path` is, rounding aside, what we derive.
pub(crate) fn check_agreement(
    path: &str,
    stored: &Value,
    derived: &impl Serialize,
) -> Result<(), String> {
    fn check(path: &str, stored: &Value, derived: &Value) -> Result<(), String> {
        match (stored, derived) {
            (Value::Object(a), Value::Object(b)) if a.len() == b.len() => {
                b.iter().try_for_each(|(key, b)| check(&format!("{path}.{key}"), &stored[key], b))
            }
            (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
                (0..a.len()).try_for_each(|at| check(&format!("{path}[{at}]"), &a[at], &b[at]))
            }
            (a, b) if a == b => Ok(()),
            (a, b) if a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= SLACK) => {
                Ok(())
            }
            _ => Err(disagrees(path)),
        }
    }
    check(path, stored, &serde_json::to_value(derived).unwrap_or_default())
}
