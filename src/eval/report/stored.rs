//! Reading a report. Only its answers and settings are believed: every number that follows from
//! them is worked out again, and must agree with the file.

use std::borrow::Borrow;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::layout::{Array, ReportFile, Rows};
use super::model::{FailureKind, Report};
use crate::data::report::VERSION;
use crate::data::{self, Cell, Index, Source};
use crate::eval::answer::{BackendInfo, CallResult};
use crate::eval::backend::model::Health;
use crate::eval::checks::{Check, Status};
use crate::eval::contract::ContractInfo;
use crate::eval::dataset::{self, Case, DatasetInfo};
use crate::eval::error::{Error, Result};
use crate::eval::fuzz::pair::Pair;
use crate::eval::fuzz::stored::{Context, StoredFuzzing};
use crate::eval::metrics::Metrics;
use crate::eval::options::Mode;
use crate::eval::render;
use crate::eval::results::{Results, check_agreement, disagrees};
use crate::eval::settings::evaluation::Evaluation;
use crate::eval::settings::gates::Gates;
use crate::eval::settings::properties::Properties;
use crate::eval::settings::section::{self, Section, at};
use crate::eval::value::{Input, Object};
use crate::route::SLACK;

/// What must be known before a row can be read.
#[derive(Deserialize)]
struct Head {
    contract: ContractInfo,
    backend: BackendInfo,
    evaluation: Evaluation,
    properties: Option<Configured>,
}

#[derive(Deserialize)]
struct Configured {
    config: Section,
}

#[derive(Deserialize)]
struct StoredReport<'a> {
    report_version: String,
    created_at: String,
    mode: Mode,
    status: Status,
    exit_code: u8,
    dataset: DatasetInfo,
    health: Option<Health>,
    requirements: Value,
    warnings: Value,
    metrics: Value,
    checks: Vec<Check>,
    #[serde(borrow)]
    failures: Vec<&'a RawValue>,
    results: Vec<&'a RawValue>,
    properties: Option<StoredFuzzing<'a>>,
}

impl Report {
    /// Reads a report that this crate or DecGuard wrote.
    ///
    /// # Errors
    ///
    /// If it is not a report, or its metrics, checks or status do not follow from its answers.
    pub fn read(source: Source) -> Result<Self> {
        Self::read_keeping(source, |case, _| case)
    }
}

/// The rows read so far.
struct Reader<C, K> {
    keep: K,
    /// A hash of each one's id and kind.
    failures: Vec<u64>,
    results: (Vec<C>, Vec<CallResult>),
    index: Index,
    pairs: Vec<Pair>,
}

fn failure_hash(kind: FailureKind, id: &str) -> u64 {
    FixedState::default().hash_one((kind, id))
}

impl<C: Borrow<Case> + Send + Sync, K: Fn(Case, &CallResult) -> C + Sync> Reader<C, K> {
    fn read(
        &mut self,
        array: Array,
        head: &Head,
        rows: Rows<'_>,
        fault: impl Fn(String) -> Error,
    ) -> Result<()> {
        let results = Results { decision: &head.contract.decision, backend: &head.backend };
        match array {
            Array::Failures => rows.read(&mut self.failures, |row| {
                Ok(failure_hash(row.need("kind")?.parsed()?, row.need("case_id")?.text()?))
            })?,
            Array::Results => {
                rows.read(&mut self.results, |row| {
                    let (id, labels) = (row.need("case_id")?.id()?, &results.decision.labels);
                    let result = results.read(id, row, head.evaluation.tolerance())?;
                    let find =
                        |cell: Cell<'_>| labels.find(cell.text()?).map_err(|f| cell.fault(f));
                    let case = Case {
                        id: id.into(),
                        input: Input::read(&row.need("input")?)?,
                        expected: row.get("expected").map(find).transpose()?,
                        metadata: Object::read(row.get("metadata").as_ref(), &[])?,
                    };
                    Ok(((self.keep)(case, &result), result))
                })?;
                self.index = dataset::index(&self.results.0).map_err(fault)?;
            }
            // Pairs that come before the cases stay where they are, until those have been read.
            Array::Pairs if self.results.0.is_empty() => {}
            Array::Pairs => {
                let mut pairs = std::mem::take(&mut self.pairs);
                let context = self.context(head).map_err(fault)?;
                rows.read(&mut pairs, |row| context.pair(row))?;
                self.pairs = pairs;
            }
        }
        Ok(())
    }

    fn context<'a>(&'a self, head: &'a Head) -> Result<Context<'a, C>, String> {
        let results = Results { decision: &head.contract.decision, backend: &head.backend };
        let config = head.properties.as_ref().map_or_else(Section::default, |p| p.config.clone());
        let config = config.read(|section| Properties::read(section, results.decision));
        let config = config.map_err(|cause| at("properties.config", cause))?;
        let ((cases, originals), tolerance) = (&self.results, head.evaluation.tolerance());
        Ok(Context { results, tolerance, config, cases, originals, index: &self.index })
    }
}

impl<C: Borrow<Case> + Send + Sync> Report<C> {
    /// Reads a report, and holds of each case only what `keep` gives.
    pub(crate) fn read_keeping(
        source: Source,
        keep: impl Fn(Case, &CallResult) -> C + Sync,
    ) -> Result<Self> {
        let path = source.path.clone();
        let fault = |fault: String| Error::invalid(&path, section::shown(&fault));
        let (failures, results, index, pairs) = Default::default();
        let (mut reader, mut file) =
            (Reader { keep, failures, results, index, pairs }, ReportFile::open(source)?);
        while let Some((array, head)) = file.next_array()? {
            reader.read(array, &head, Rows::InFile(&mut file), fault)?;
        }
        let text = file.rest()?;
        let both = data::parse(&text.content).and_then(|it| Ok((it, data::parse(&text.content)?)));
        let (stored, head): (StoredReport<'_>, Head) = both.map_err(|cause| {
            fault(format!("is not a report, such as `test --output` writes ({cause})"))
        })?;
        if stored.report_version != VERSION {
            return Err(fault(format!("report_version: only {VERSION} can be read")));
        }
        if stored.properties.is_some() == (stored.mode == Mode::Test) {
            return Err(fault(format!("properties: does not suit mode {}", stored.mode)));
        }
        let (properties, evaluation) = (stored.properties, head.evaluation);
        let pairs = properties.as_ref().map_or(&[][..], |properties| &properties.pairs);
        let arrays = [Array::Failures, Array::Results, Array::Pairs];
        for (array, rows) in arrays.into_iter().zip([&stored.failures, &stored.results, pairs]) {
            if !rows.is_empty() {
                reader.read(array, &head, Rows::InText(&text, rows), fault)?;
            }
        }
        if reader.results.0.is_empty() {
            return Err(fault("has no cases; add at least one".into()));
        }
        let pairs = std::mem::take(&mut reader.pairs);
        let properties = properties.map(|stored| reader.context(&head)?.finish(stored, pairs));
        let Reader { failures, results: (cases, answers), index, .. } = reader;
        // Measuring is when the most memory is in use.
        drop(index);
        let decision = &head.contract.decision;
        let gates = json!({"requirements": stored.requirements, "warnings": stored.warnings});
        let gates = section::read::<Section>("", &gates)
            .and_then(|gates| gates.read(|gates| Gates::read(gates, decision, &evaluation)));
        let sides = cases.iter().map(Borrow::borrow).zip(&answers);
        let report = Self {
            path: Some(path.clone()),
            properties: properties.transpose().map_err(fault)?,
            metrics: Metrics::new(sides, decision, &evaluation),
            created_at: stored.created_at,
            mode: stored.mode,
            contract: head.contract,
            dataset: stored.dataset,
            backend: head.backend,
            health: stored.health,
            checks: stored.checks,
            evaluation,
            gates: gates.map_err(fault)?,
            cases,
            answers,
        };
        check_agreement("metrics", &stored.metrics, &report.metrics).map_err(fault)?;
        match report.disagreement(failures, (stored.status, stored.exit_code)) {
            Some(member) => Err(fault(disagrees(member))),
            None => Ok(report),
        }
    }

    /// The first member that does not follow from the rest.
    fn disagreement(&self, failures: Vec<u64>, ending: (Status, u8)) -> Option<&'static str> {
        let n_labeled = self.sides().filter(|(case, _)| case.expected.is_some()).count();
        let (checks, status) = (self.derive_checks(), Status::of(&self.checks));
        let mut both = self.checks.iter().zip(&checks);
        let failed = self.failures().map(|(kind, case, _)| failure_hash(kind, case.id()));
        let counts = (self.dataset.n_cases, self.dataset.n_labeled);
        let agreements = [
            ("dataset", counts == (self.cases.len(), n_labeled)),
            ("failures", failed.eq(failures)),
            ("checks", checks.len() == self.checks.len() && both.all(|(a, b)| check_agrees(a, b))),
            ("status", ending == (status, render::exit_code(status))),
        ];
        agreements.into_iter().find(|(_, agrees)| !agrees).map(|(member, _)| member)
    }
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
