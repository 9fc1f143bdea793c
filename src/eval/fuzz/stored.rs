//! Reading a report's `properties`, and checking that they follow from its answers.

use foldhash::{HashMap, HashSet, HashSetExt};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::apply::Variant;
use super::findings::Fuzzing;
use super::judge::Comparison;
use super::pair::{Pair, Reduced, Skip, Trial, pair_id};
use super::step::Step;
use crate::data::{self, Name, Text};
use crate::eval::answer::CallResult;
use crate::eval::backend::model::Shown;
use crate::eval::dataset::Case;
use crate::eval::error::{CallError, Error, Result};
use crate::eval::results::{Results, StoredResult, check_agreement};
use crate::eval::settings::properties::{FuzzSettings, Properties, PropertyName};
use crate::eval::settings::section::{Section, at, shown};
use crate::eval::value::{Input, Object};
use crate::route::SLACK;

#[derive(Deserialize)]
pub(crate) struct StoredFuzzing<'a> {
    seed: u64,
    fuzz: FuzzSettings,
    config: Section,
    summaries: Vec<Value>,
    #[serde(borrow)]
    pairs: Vec<&'a RawValue>,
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

struct Context<'a> {
    results: Results<'a>,
    tolerance: f64,
    config: &'a Properties,
    cases: &'a [Case],
    originals: &'a [CallResult],
    by_id: HashMap<&'a str, usize>,
}

impl StoredFuzzing<'_> {
    pub(crate) fn read(
        self,
        text: &Text,
        results: Results<'_>,
        tolerance: f64,
        cases: &[Case],
        originals: &[CallResult],
    ) -> Result<Fuzzing> {
        let fault = |fault: String| Error::invalid(&text.path, fault);
        let settings = self.fuzz;
        check_agreement("properties.seed", &self.seed.into(), &settings.seed).map_err(fault)?;
        let config = self.config.read(|section| Properties::read(section, results.decision));
        let config =
            config.map_err(|cause| fault(shown(&at("properties.config", cause)).into()))?;

        let by_id = cases.iter().map(Case::id).zip(0..).collect();
        let context = Context { results, tolerance, config: &config, cases, originals, by_id };
        let pairs = data::elements(text, &self.pairs, |row| context.pair(row))?;
        let mut seen = HashSet::with_capacity(pairs.len());
        if let Some(pair) = pairs.iter().find(|p| !seen.insert((p.property, p.case, p.sample))) {
            return Err(fault(format!("properties.pairs: duplicate id {:?}", pair.id(cases))));
        }
        let skip = |StoredSkip { property, case_id, reason }| {
            Ok(Skip { property, case: context.case(&case_id).map_err(fault)?, reason })
        };
        let skipped = self.skipped.into_iter().map(skip).collect::<Result<_>>()?;

        let mut fuzzing = Fuzzing { settings, config, summaries: Vec::new(), pairs, skipped };
        let was_run =
            |name: PropertyName| self.summaries.iter().any(|s| s["property"] == name.as_str());
        fuzzing.summarize(cases.len(), was_run);
        check_agreement("properties.summaries", &self.summaries.into(), &fuzzing.summaries)
            .map_err(fault)?;
        Ok(fuzzing)
    }
}

impl Context<'_> {
    fn case(&self, id: &str) -> Result<usize, String> {
        self.by_id.get(id).copied().ok_or_else(|| format!("case_id: there is no case {id:?}"))
    }

    fn pair(&self, row: &str) -> Result<Pair, String> {
        let mut stored: StoredTrial<'_> = data::parse(row)?;
        let (Some(property), Some(case_id), Some(sample)) =
            (stored.property, &stored.case_id, stored.sample)
        else {
            return Err("a pair needs property, case_id and sample".into());
        };
        let case = self.case(case_id)?;
        let id = pair_id(property, &self.cases[case], sample);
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
        let original = &self.cases[case].input;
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
