//! Metamorphic testing: each case is changed in ways that should not change its answer, or should
//! in a known way, and the two answers are compared. No label is needed.

mod apply;
mod generate;
mod judge;
mod paraphrase;
mod random;
mod replay;
mod run;
mod settings;
mod step;
mod stored;
mod summary;
mod view;

use self::apply::Variant;
use self::judge::Comparison;
pub use self::replay::{Replay, replay};
pub(crate) use self::run::Plan;
use self::settings::Property;
pub(crate) use self::settings::{FuzzSettings, Properties};
pub use self::settings::{LARGEST_SEED, PropertyName};
use self::step::Step;
pub(crate) use self::stored::StoredFuzzing;
use self::summary::Summary;
use super::answer::Outcome;
use super::checks::{Check, SLACK};
use super::dataset::Case;
use super::decision::Decision;
use super::error::CallErrorKind;
use super::value::Object;

/// What running the properties found: a report's `properties`.
#[derive(Debug, Clone)]
pub(crate) struct Fuzzing {
    settings: FuzzSettings,
    config: Properties,
    /// One for each property that was run.
    summaries: Vec<Summary>,
    pairs: Vec<Pair>,
    skipped: Vec<Skip>,
}

/// A case and one transformation of it.
#[derive(Debug, Clone)]
struct Pair {
    property: PropertyName,
    /// The case's index.
    case: usize,
    sample: usize,
    provenance: Object,
    trial: Trial,
    reduced: Option<Box<Reduced>>,
}

/// One transformation, sent and judged.
#[derive(Debug, Clone)]
struct Trial {
    steps: Vec<Step>,
    variant: Variant,
    outcome: Outcome,
    /// `None` unless both it and its original were answered.
    comparison: Option<Comparison>,
    violations: Vec<String>,
}

/// The simplest transformation found that still has violations.
#[derive(Debug, Clone)]
struct Reduced {
    trial: Trial,
    backend_calls: usize,
}

/// A case that a property could not transform.
#[derive(Debug, Clone)]
struct Skip {
    property: PropertyName,
    case: usize,
    reason: String,
}

fn pair_id(property: PropertyName, case: &Case, sample: usize) -> String {
    format!("{property}/{}/{sample}", case.id)
}

impl Pair {
    fn id(&self, cases: &[Case]) -> String {
        pair_id(self.property, &cases[self.case], self.sample)
    }

    fn fails(&self) -> bool {
        !self.trial.violations.is_empty()
            || self.trial.outcome.as_ref().is_err_and(|error| error.kind != CallErrorKind::Original)
    }

    /// The transformation, and then the reduced one if there is one.
    fn trials(&self) -> impl Iterator<Item = &Trial> + Clone {
        std::iter::once(&self.trial).chain(self.reduced.as_ref().map(|reduced| &reduced.trial))
    }
}

impl Trial {
    fn unjudged(steps: Vec<Step>, variant: Variant, outcome: Outcome) -> Self {
        Self { steps, variant, outcome, comparison: None, violations: Vec::new() }
    }

    fn judge(&mut self, property: &Property, decision: &Decision, original: &Outcome) {
        self.comparison = self.compare(property, decision, original);
        let violations = self.comparison.as_ref().map(|found| property.violations(found, SLACK));
        self.violations = violations.unwrap_or_default();
    }

    fn compare(
        &self,
        property: &Property,
        decision: &Decision,
        original: &Outcome,
    ) -> Option<Comparison> {
        let (before, after) = (original.as_ref().ok()?, self.outcome.as_ref().ok()?);
        Some(property.compare(decision, &before.distribution, &after.distribution))
    }
}

impl Fuzzing {
    /// Sums up each enabled property that `was_run`.
    fn summarize(&mut self, n_cases: usize, was_run: impl Fn(PropertyName) -> bool) {
        let summary = |property: &Property| {
            let skipped = self.skipped.iter().filter(|skip| skip.property == property.name);
            Summary::new(property, &self.pairs, n_cases, skipped.count())
        };
        let run = self.config.enabled().filter(|property| was_run(property.name));
        self.summaries = run.map(summary).collect();
    }

    pub(crate) fn checks(&self) -> Vec<Check> {
        let summary = |name| self.summaries.iter().find(|summary| summary.property == name);
        self.config.enabled().flat_map(|property| property.checks(summary(property.name))).collect()
    }

    /// Judges the same answers under other settings. `originals` has one outcome for each case.
    pub(crate) fn rejudge(
        &mut self,
        config: &Properties,
        decision: &Decision,
        originals: &[Outcome],
    ) {
        self.config = config.clone();
        self.skipped.retain(|skip| config.get(skip.property).is_some());
        self.pairs.retain_mut(|pair| {
            let Some(property) = config.get(pair.property) else { return false };
            let original = &originals[pair.case];
            pair.trial.judge(property, decision, original);
            if let Some(reduced) = &mut pair.reduced {
                reduced.trial.judge(property, decision, original);
            }
            pair.reduced.take_if(|_| pair.trial.violations.is_empty());
            true
        });
        let run: Vec<_> = self.summaries.iter().map(|summary| summary.property).collect();
        self.summarize(originals.len(), |name| run.contains(&name));
    }

    /// Every answer that it holds.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.pairs.iter().flat_map(Pair::trials).map(|trial| &trial.outcome)
    }
}
