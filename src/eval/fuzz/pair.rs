//! A case, a transformation of it, and what came of sending that.

use super::apply::Variant;
use super::judge::Comparison;
use super::step::Steps;
use crate::eval::answer::CallResult;
use crate::eval::dataset::Case;
use crate::eval::decision::DecisionSpec;
use crate::eval::error::CallErrorKind;
use crate::eval::settings::properties::{Property, PropertyName};
use crate::eval::value::Object;
use crate::route::SLACK;

/// A case and one transformation of it.
#[derive(Debug, Clone)]
pub(crate) struct Pair {
    pub(crate) property: PropertyName,
    /// The case's index.
    pub(crate) case: usize,
    pub(crate) sample: usize,
    pub(crate) provenance: Object,
    pub(crate) trial: Trial,
    pub(crate) reduced: Option<Box<Reduced>>,
}

/// One transformation, sent and judged.
#[derive(Debug, Clone)]
pub(crate) struct Trial {
    pub(crate) steps: Steps,
    pub(crate) variant: Variant,
    pub(crate) result: CallResult,
    /// `None` unless both it and its original were answered.
    pub(crate) comparison: Option<Comparison>,
    pub(crate) violations: Vec<String>,
}

/// The simplest transformation found that still has violations.
#[derive(Debug, Clone)]
pub(crate) struct Reduced {
    pub(crate) trial: Trial,
    pub(crate) backend_calls: usize,
}

/// A case that a property could not transform.
#[derive(Debug, Clone)]
pub(crate) struct Skip {
    pub(crate) property: PropertyName,
    pub(crate) case: usize,
    pub(crate) reason: String,
}

pub(crate) fn pair_id(property: PropertyName, case: &Case, sample: usize) -> String {
    format!("{property}/{}/{sample}", case.id)
}

impl Pair {
    pub(crate) fn id(&self, cases: &[Case]) -> String {
        pair_id(self.property, &cases[self.case], self.sample)
    }

    pub(crate) fn fails(&self) -> bool {
        !self.trial.violations.is_empty()
            || self.trial.result.as_ref().is_err_and(|error| error.kind != CallErrorKind::Original)
    }

    /// The transformation, and then the reduced one if there is one.
    pub(crate) fn trials(&self) -> impl Iterator<Item = &Trial> + Clone {
        std::iter::once(&self.trial).chain(self.reduced.as_ref().map(|reduced| &reduced.trial))
    }
}

impl Trial {
    pub(crate) fn unjudged(steps: Steps, variant: Variant, result: CallResult) -> Self {
        Self { steps, variant, result, comparison: None, violations: Vec::new() }
    }

    pub(crate) fn judge(
        &mut self,
        property: &Property,
        decision: &DecisionSpec,
        original: &CallResult,
    ) {
        let answers = original.as_ref().ok().zip(self.result.as_ref().ok());
        self.comparison =
            answers.map(|(p, q)| property.compare(decision, &p.distribution, &q.distribution));
        self.violations =
            self.comparison.as_ref().map_or(Vec::new(), |found| property.violations(found, SLACK));
    }
}
