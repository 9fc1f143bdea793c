//! Reading a report's `properties`, and checking that they follow from its answers.

use std::borrow::Borrow;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::apply::Variant;
use super::findings::Fuzzing;
use super::judge::Comparison;
use super::pair::{Pair, Reduced, Skip, Trial, pair_id};
use super::step::Step;
use crate::data::{self, Name};
use crate::eval::answer::CallResult;
use crate::eval::backend::model::Shown;
use crate::eval::dataset::Case;
use crate::eval::error::CallError;
use crate::eval::index::Index;
use crate::eval::results::{Results, StoredResult, check_agreement};
use crate::eval::settings::properties::{FuzzSettings, Properties, PropertyName};
use crate::eval::settings::section::Section;
use crate::eval::value::{Input, Object};
use crate::route::SLACK;

#[derive(Deserialize)]
pub(crate) struct StoredFuzzing<'a> {
    seed: u64,
    fuzz: FuzzSettings,
    pub(crate) config: Section,
    summaries: Vec<Value>,
    #[serde(borrow)]
    pub(crate) pairs: Vec<&'a RawValue>,
    skipped: Vec<StoredSkip<'a>>,
}

#[derive(Deserialize)]
struct StoredSkip<'a> {
    property: PropertyName,
    #[serde(borrow)]
    case_id: Name<'a>,
    reason: String,
}

/// A pair, or the `reduced` of one: each has some of these members.
#[derive(Deserialize)]
struct StoredTrial<'a> {
    #[serde(borrow)]
    id: Option<Name<'a>>,
    property: Option<PropertyName>,
    case_id: Option<Name<'a>>,
    sample: Option<usize>,
    #[serde(default)]
    provenance: Object,
    steps: Vec<Step>,
    input: Input,
    presentation: Option<Vec<(Name<'a>, Name<'a>)>>,
    result: Option<StoredResult<'a>>,
    error: Option<CallError>,
    comparison: Option<Comparison>,
    violations: Vec<String>,
    reduced: Option<Box<StoredTrial<'a>>>,
    #[serde(default)]
    backend_calls: usize,
}

/// What a stored pair is read against.
pub(crate) struct Context<'a, C> {
    pub(crate) results: Results<'a>,
    pub(crate) tolerance: f64,
    pub(crate) config: Properties,
    pub(crate) cases: &'a [C],
    pub(crate) originals: &'a [CallResult],
    pub(crate) index: &'a Index,
}

impl<C: Borrow<Case>> Context<'_, C> {
    /// Adds up `pairs`, which must give the summaries that are `stored`.
    pub(crate) fn finish(
        self,
        stored: StoredFuzzing<'_>,
        pairs: Vec<Pair>,
    ) -> Result<Fuzzing, String> {
        check_agreement("properties.seed", &stored.seed.into(), &stored.fuzz.seed)?;
        let ids = pairs.iter().map(|pair| (pair.property, pair.case, pair.sample));
        if !ids.clone().is_sorted_by(|a, b| a < b)
            && let Some((property, case, sample)) = ids.duplicates().next()
        {
            let id = pair_id(property, self.cases[case].borrow(), sample);
            return Err(format!("properties.pairs: duplicate id {id:?}"));
        }
        let skip = |StoredSkip { property, case_id, reason }| {
            Ok(Skip { property, case: self.case(&case_id)?, reason })
        };
        let skipped = stored.skipped.into_iter().map(skip).collect::<Result<_, String>>()?;
        let (settings, config) = (stored.fuzz, self.config);
        let mut fuzzing = Fuzzing { settings, config, summaries: Vec::new(), pairs, skipped };
        let was_run =
            |name: PropertyName| stored.summaries.iter().any(|s| s["property"] == name.as_str());
        fuzzing.summarize(self.cases.len(), was_run);
        check_agreement("properties.summaries", &stored.summaries.into(), &fuzzing.summaries)?;
        Ok(fuzzing)
    }

    fn case(&self, id: &str) -> Result<usize, String> {
        self.index.find(self.cases, id).ok_or_else(|| format!("case_id: there is no case {id:?}"))
    }

    pub(crate) fn pair(&self, row: &str) -> Result<Pair, String> {
        let mut stored: StoredTrial<'_> = data::parse(row)?;
        let (Some(property), Some(case_id), Some(sample)) =
            (stored.property, &stored.case_id, stored.sample)
        else {
            return Err("a pair needs property, case_id and sample".into());
        };
        let case = self.case(case_id)?;
        let id = pair_id(property, self.cases[case].borrow(), sample);
        if stored.id.as_deref() != Some(&id) {
            return Err(format!("id: must be {id:?}"));
        }
        let (provenance, reduced) = (std::mem::take(&mut stored.provenance), stored.reduced.take());
        let reduced = reduced.map(|stored| {
            let backend_calls = stored.backend_calls;
            let trial = self.trial(*stored, &id, property, case);
            trial.map(|trial| Box::new(Reduced { trial, backend_calls }))
        });
        let reduced = reduced.transpose().map_err(|fault| format!("reduced: {fault}"))?;
        let trial = self.trial(stored, &id, property, case)?;
        Ok(Pair { property, case, sample, provenance, trial, reduced })
    }

    fn trial(
        &self,
        stored: StoredTrial<'_>,
        id: &str,
        name: PropertyName,
        case: usize,
    ) -> Result<Trial, String> {
        let property = self.config.get(name).ok_or_else(|| format!("{name} is not enabled"))?;
        let shown = stored.presentation.map(|shown| self.shown(&shown)).transpose()?;
        // Many transformations leave the input alone, and can share the case's.
        let original = &self.cases[case].borrow().input;
        let input = if stored.input == *original { original.clone() } else { stored.input };
        let result = self.results.read(id, (stored.result, stored.error), self.tolerance)?;
        let mut trial = Trial::unjudged(stored.steps, Variant { input, shown }, result);
        trial.judge(property, self.results.decision, &self.originals[case]);
        let found = stored.violations.len();
        let agrees = match (&trial.comparison, &stored.comparison) {
            (None, None) => found == 0,
            // DecGuard allows no slack, so it may have found violations that we would not.
            (Some(ours), Some(theirs)) => {
                ours.agrees_with(theirs)
                    && (found == trial.violations.len()
                        || (trial.violations.len()..=property.violations(ours, -SLACK).len())
                            .contains(&found))
            }
            _ => false,
        };
        if !agrees {
            return Err("its comparison or violations do not follow from its answers".into());
        }
        Ok(Trial { violations: stored.violations, ..trial })
    }

    fn shown(&self, presentation: &[(Name<'_>, Name<'_>)]) -> Result<Box<[Shown]>, String> {
        let labels = &self.results.decision.labels;
        let each_once = labels.arrange(presentation.iter().map(|(_, label)| (&**label, 0.0)));
        each_once.map_err(|_| "presentation: must show each label once")?;
        let shown = |(text, label): &(Name<'_>, Name<'_>)| {
            Ok(Shown { text: (**text).into(), label: labels.find(label)? })
        };
        presentation.iter().map(shown).collect()
    }
}
