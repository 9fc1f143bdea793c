//! The report of a run: every answer, and what they add up to.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};

use crate::eval::answer::{Answer, BackendInfo, CallResult};
use crate::eval::backend::model::Health;
use crate::eval::checks::Check;
use crate::eval::contract::{Contract, ContractInfo};
use crate::eval::dataset::{Case, DatasetInfo};
use crate::eval::decision::DecisionSpec;
use crate::eval::error::{CallError, Error, Result};
use crate::eval::fuzz::findings::Fuzzing;
use crate::eval::metrics::Metrics;
use crate::eval::options::Mode;
use crate::eval::settings::evaluation::Evaluation;
use crate::eval::settings::gates::{Gates, TestGate};
use crate::eval::settings::scalars::Tolerance;
use crate::word::words;

/// Every answer of a run, the metrics that follow from them, and the checks on those.
#[derive(Debug, Clone)]
#[must_use]
pub struct Report<C = Case> {
    /// The file that it was read from.
    pub(crate) path: Option<PathBuf>,
    pub(crate) created_at: String,
    pub(crate) mode: Mode,
    pub(crate) contract: ContractInfo,
    pub(crate) dataset: DatasetInfo,
    pub(crate) backend: BackendInfo,
    pub(crate) health: Option<Health>,
    pub(crate) evaluation: Evaluation,
    pub(crate) gates: Gates<TestGate>,
    pub(crate) metrics: Metrics,
    pub(crate) checks: Vec<Check>,
    pub(crate) cases: Vec<C>,
    /// One for each case.
    pub(crate) answers: Vec<CallResult>,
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
    /// What the answers measure.
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// Each case with its answer, in the dataset's order.
    pub fn results(
        &self,
    ) -> impl ExactSizeIterator<Item = (&Case, Result<&Answer, &CallError>)> + Clone {
        self.cases.iter().zip(self.answers.iter().map(Result::as_ref))
    }

    /// Where the contract that it was made under was.
    #[doc(hidden)]
    pub fn contract_path(&self) -> Option<&Path> {
        self.contract.path.as_deref().map(Path::new)
    }

    /// Where its dataset was.
    #[doc(hidden)]
    pub fn dataset_path(&self) -> Option<&Path> {
        self.dataset.path.as_deref().map(Path::new)
    }

    /// Where the policy that worded its question was.
    #[doc(hidden)]
    pub fn policy_path(&self) -> Option<&Path> {
        self.backend.details.get("policy")?.as_str().map(Path::new)
    }

    /// The name of the backend that answered.
    #[doc(hidden)]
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
        let (decision, accepted_at) = (&contract.decision, self.evaluation.tolerance());
        if let Some(properties) = &mut self.properties {
            properties.rejudge(&contract.properties, decision, &self.answers);
        }
        (self.contract, self.gates) = (contract.info(), contract.gates.clone());
        self.evaluation = contract.evaluation;
        self.widen_tolerance(accepted_at);
        self.metrics = Metrics::new(self.sides(), decision, &self.evaluation);
        self.checks = self.derive_checks();
        Ok(self)
    }

    /// A report must obey the tolerance that it states, and its answers stand as they were accepted.
    pub(crate) fn widen_tolerance(&mut self, accepted_at: f64) {
        let pairs = self.properties.iter().flat_map(Fuzzing::answers);
        let (answers, stated) = (self.answers.iter().chain(pairs), self.evaluation.tolerance());
        if !answers.flatten().all(|answer| answer.distribution.is_within(stated)) {
            self.evaluation.probability_tolerance = Some(Tolerance(accepted_at));
        }
    }
}

impl<C: Borrow<Case>> Report<C> {
    /// The question that was asked.
    pub fn decision(&self) -> &DecisionSpec {
        &self.contract.decision
    }

    pub(crate) fn file_name(&self) -> Option<String> {
        self.path.as_ref().map(|path| path.display().to_string())
    }

    pub(crate) fn label(&self, index: usize) -> &str {
        &self.decision().labels[index]
    }

    /// The selected label with its confidence, or the error.
    pub(crate) fn said(&self, result: &CallResult) -> String {
        result.as_ref().map_or_else(ToString::to_string, |Answer { distribution, .. }| {
            format!("{} ({:.2})", self.label(distribution.selected()), distribution.confidence())
        })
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

    pub(crate) fn sides(&self) -> impl Iterator<Item = (&Case, &CallResult)> + Clone {
        self.cases.iter().map(Borrow::borrow).zip(&self.answers)
    }

    /// The cases that errored or got another label than expected.
    pub(crate) fn failures(
        &self,
    ) -> impl Iterator<Item = (FailureKind, &Case, &CallResult)> + Clone {
        self.sides().filter_map(|(case, result)| {
            let kind = match result {
                Err(_) => FailureKind::Error,
                Ok(it) if case.expected? == it.distribution.selected() => return None,
                Ok(_) => FailureKind::Mismatch,
            };
            Some((kind, case, result))
        })
    }
}
