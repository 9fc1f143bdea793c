//! What all the pairs of a run add up to.

use super::pair::{Pair, Skip};
use super::summary::Summary;
use crate::eval::answer::CallResult;
use crate::eval::checks::Check;
use crate::eval::decision::DecisionSpec;
use crate::eval::settings::properties::{FuzzSettings, Properties, Property, PropertyName};

/// What running the properties found: a report's `properties`.
#[derive(Debug, Clone)]
pub(crate) struct Fuzzing {
    pub(crate) settings: FuzzSettings,
    pub(crate) config: Properties,
    /// One for each property that was run.
    pub(crate) summaries: Vec<Summary>,
    pub(crate) pairs: Vec<Pair>,
    pub(crate) skipped: Vec<Skip>,
}

impl Fuzzing {
    /// Sums up each enabled property that `was_run`.
    pub(crate) fn summarize(&mut self, n_cases: usize, was_run: impl Fn(PropertyName) -> bool) {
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

    /// Judges the same answers under other settings. `originals` has one result for each case.
    pub(crate) fn rejudge(
        &mut self,
        config: &Properties,
        decision: &DecisionSpec,
        originals: &[CallResult],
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
    pub(crate) fn answers(&self) -> impl Iterator<Item = &CallResult> {
        self.pairs.iter().flat_map(Pair::trials).map(|trial| &trial.result)
    }
}
