//! The report of a run: every answer, and what they add up to.

mod result;
mod stored;
mod view;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) use self::result::{Results, StoredResult};
pub(crate) use self::stored::check_agreement;
use super::answer::{Answer, Distribution, Outcome};
use super::backend::{BackendInfo, Health};
use super::checks::{Check, Gates};
use super::contract::{Contract, ContractInfo};
use super::dataset::{Case, DatasetInfo};
use super::decision::Decision;
use super::error::{CallError, Error, Result};
use super::evaluate::Mode;
use super::fuzz::Fuzzing;
use super::metrics::{Evaluation, Metrics};
use super::render::{self, Document, Format};
use crate::word::words;

/// Every answer of a run, the metrics that follow from them, and the checks on those.
#[derive(Debug, Clone)]
#[must_use]
pub struct Report {
    /// The file that it was read from.
    pub(crate) path: Option<PathBuf>,
    pub(crate) created_at: String,
    pub(crate) mode: Mode,
    pub(crate) contract: ContractInfo,
    pub(crate) dataset: DatasetInfo,
    pub(crate) backend: BackendInfo,
    pub(crate) health: Option<Health>,
    pub(crate) evaluation: Evaluation,
    pub(crate) gates: Gates<Metrics>,
    pub(crate) metrics: Metrics,
    pub(crate) checks: Vec<Check>,
    pub(crate) cases: Vec<Case>,
    /// One for each case.
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) properties: Option<Fuzzing>,
}

words! {
    /// How a case went wrong.
    pub(crate) enum FailureKind {
        Error = "error",
        Mismatch = "mismatch",
    }
}

impl Report {
    /// The question that was asked.
    pub fn decision(&self) -> &Decision {
        &self.contract.decision
    }

    /// What the answers measure.
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// Each case with its answer, in the dataset's order.
    pub fn results(
        &self,
    ) -> impl ExactSizeIterator<Item = (&Case, Result<&Answer, &CallError>)> + Clone {
        self.cases.iter().zip(self.outcomes.iter().map(Result::as_ref))
    }

    /// Where the contract that it was made under was.
    pub fn contract_path(&self) -> Option<&Path> {
        self.contract.path.as_deref().map(Path::new)
    }

    /// Where its dataset was.
    pub fn dataset_path(&self) -> Option<&Path> {
        self.dataset.path.as_deref().map(Path::new)
    }

    /// The name of the backend that answered.
    pub fn backend_name(&self) -> &str {
        &self.backend.name
    }

    /// Judges the same answers under another contract, with no calls.
    ///
    /// # Errors
    ///
    /// If the contract is about another decision.
    pub fn under(mut self, contract: &Contract) -> Result<Self> {
        self.check_contract(contract)?;
        let (decision, mut evaluation) = (&contract.decision, contract.evaluation);
        if let Some(properties) = &mut self.properties {
            properties.rejudge(&contract.properties, decision, &self.outcomes);
        }
        // The answers stand as they were accepted, and a report must obey the tolerance it states.
        let pairs = self.properties.iter().flat_map(Fuzzing::outcomes);
        let is_within = |answer: &Answer| {
            Distribution::check(
                answer.distribution.probabilities(),
                evaluation.probability_tolerance,
            )
            .is_ok()
        };
        if !self.outcomes.iter().chain(pairs).flatten().all(is_within) {
            evaluation.probability_tolerance = self.evaluation.probability_tolerance;
        }
        self.metrics = Metrics::new(self.sides(), decision, &evaluation);
        (self.contract, self.gates) = (contract.info(), contract.gates.clone());
        self.evaluation = evaluation;
        self.checks = self.derive_checks();
        Ok(self)
    }

    pub(crate) fn check_contract(&self, contract: &Contract) -> Result<()> {
        contract.decision.check_same(self.decision()).map_err(|fault| contract.fault(fault))
    }

    pub(crate) fn fault(&self, fault: impl std::fmt::Display) -> Error {
        Error::invalid(self.path.as_deref().unwrap_or(Path::new("the report")), fault)
    }

    pub(crate) fn derive_checks(&self) -> Vec<Check> {
        let on_cases = (self.mode != Mode::Fuzz).then(|| self.metrics.check(&self.gates));
        on_cases.into_iter().chain(self.properties.iter().map(Fuzzing::checks)).flatten().collect()
    }

    pub(crate) fn sides(&self) -> impl Iterator<Item = (&Case, &Outcome)> + Clone {
        self.cases.iter().zip(&self.outcomes)
    }

    /// The cases that errored or got another label than expected.
    pub(crate) fn failures(&self) -> impl Iterator<Item = (FailureKind, &Case, &Outcome)> + Clone {
        self.sides().filter_map(|(case, outcome)| match outcome {
            Err(_) => Some((FailureKind::Error, case, outcome)),
            Ok(answer) => (case.expected? != answer.distribution.selected()).then_some((
                FailureKind::Mismatch,
                case,
                outcome,
            )),
        })
    }
}

impl Document for Report {
    fn checks(&self) -> &[Check] {
        &self.checks
    }

    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        render::write(format, out, || self.json(), || self.outline())
    }
}
