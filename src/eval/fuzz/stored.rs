//! Reading a report's `properties`, and checking that they follow from its answers.

use std::borrow::Borrow;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::apply::Variant;
use super::findings::Fuzzing;
use super::pair::{Pair, Reduced, Skip, Trial, pair_id};
use super::step::Steps;
use crate::data::{Cell, Index};
use crate::eval::answer::CallResult;
use crate::eval::backend::model::Shown;
use crate::eval::dataset::Case;
use crate::eval::results::{Results, check_agreement};
use crate::eval::settings::properties::{FuzzSettings, Properties, PropertyName};
use crate::eval::value::{Input, Object};
use crate::json::{AsWritten, Json};
use crate::route::SLACK;

#[derive(Deserialize)]
pub(crate) struct StoredFuzzing<'a> {
    seed: u64,
    fuzz: FuzzSettings,
    summaries: Vec<Value>,
    #[serde(borrow)]
    pub(crate) pairs: Vec<&'a RawValue>,
    skipped: Vec<StoredSkip>,
}

#[derive(Deserialize)]
struct StoredSkip {
    property: PropertyName,
    case_id: String,
    reason: String,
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
        let found = self.index.find(id, |&at| self.cases[at].borrow().id == id);
        found.ok_or_else(|| format!("case_id: there is no case {id:?}"))
    }

    pub(crate) fn pair(&self, row: &Cell<'_>) -> Result<Pair, String> {
        let (property, sample) = (row.need("property")?.parsed()?, row.need("sample")?.parsed()?);
        let case = self.case(row.need("case_id")?.text()?)?;
        let id = pair_id(property, self.cases[case].borrow(), sample);
        if row.need("id")?.text()? != id {
            return Err(format!("id: must be {id:?}"));
        }
        let reduced = row.get("reduced").map(|stored| {
            let trial = self.trial(&stored, &id, property, case).map_err(|f| stored.fault(f))?;
            let calls = stored.need("backend_calls")?.parsed();
            calls.map(|backend_calls| Box::new(Reduced { trial, backend_calls }))
        });
        let provenance = Object::read(row.get("provenance").as_ref(), &[])?;
        let trial = self.trial(row, &id, property, case)?;
        Ok(Pair { property, case, sample, provenance, trial, reduced: reduced.transpose()? })
    }

    fn trial(
        &self,
        row: &Cell<'_>,
        id: &str,
        name: PropertyName,
        case: usize,
    ) -> Result<Trial, String> {
        let property = self.config.get(name).ok_or_else(|| format!("{name} is not enabled"))?;
        let shown = row.get("presentation").map(|shown| self.shown(&shown)).transpose()?;
        // Many transformations leave the input alone, and can share the case's.
        let (input, original) =
            (Input::read(&row.need("input")?)?, &self.cases[case].borrow().input);
        let input = if input == *original { original.clone() } else { input };
        let steps = serde_json::from_str(&row.need("steps")?.value().map(AsWritten).to_text());
        let steps = Steps::Stored(steps.map_err(|error| format!("steps: {error}"))?);
        let result = self.results.read(id, row, self.tolerance)?;
        let mut trial = Trial::unjudged(steps, Variant { input, shown }, result);
        trial.judge(property, self.results.decision, &self.originals[case]);
        let violations = row.need("violations")?.items().map(|it| it.text().map(String::from));
        let mut violations: Vec<_> = violations.try_collect()?;
        violations.shrink_to_fit();
        let (found, least) = (violations.len(), trial.violations.len());
        let agrees = match (&trial.comparison, row.get("comparison")) {
            (None, None) => found == 0,
            (Some(ours), Some(theirs)) => {
                // DecGuard allows no slack, so it may have found violations that we would not.
                let is_on_edge =
                    || (least..=property.violations(ours, -SLACK).len()).contains(&found);
                ours.agrees_with(&theirs)? && (found == least || is_on_edge())
            }
            _ => false,
        };
        let fault = "its comparison or violations do not follow from its answers";
        if agrees { Ok(Trial { violations, ..trial }) } else { Err(fault.into()) }
    }

    fn shown(&self, presentation: &Cell<'_>) -> Result<Box<[Shown]>, String> {
        let labels = &self.results.decision.labels;
        let one = |pair: Cell<'_>| {
            let (text, label) = pair.items().collect_tuple()?;
            Some(Shown {
                text: text.text().ok()?.into(),
                label: labels.position(label.text().ok()?)?,
            })
        };
        let shown: Option<Box<[Shown]>> = presentation.items().map(one).collect();
        let each_once =
            |shown: &[Shown]| labels.arrange(shown.iter().map(|it| (&labels[it.label], 0.0)));
        let shown = shown.filter(|shown| each_once(shown).is_ok());
        shown.ok_or_else(|| presentation.fault("must show each label once"))
    }
}
