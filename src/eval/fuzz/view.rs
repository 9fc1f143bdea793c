//! A report's `properties` as JSON, and as people see them.

use itertools::Itertools;
use serde::Serialize;

use super::apply::Variant;
use super::{Fuzzing, Pair, Trial};
use crate::eval::dataset::Case;
use crate::eval::decision::Decision;
use crate::eval::render::{Block, Each, Entry, decimal, excerpt, object, percent};
use crate::eval::report::Results;

impl Variant {
    /// Each label as shown, with the contract's label that it stands for.
    pub(super) fn presentation<'a>(&'a self, decision: &'a Decision) -> impl Serialize + 'a {
        let shown = self.shown.as_ref();
        shown.map(|shown| Each(shown.iter().map(|s| (&s.text, &decision.labels[s.label]))))
    }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(shown) = &self.shown {
            write!(f, "options [{}] · ", shown.iter().map(|shown| &shown.text).format(", "))?;
        }
        f.write_str(&excerpt(&self.input))
    }
}

impl Trial {
    /// What was sent under `id` and what came of it, less any error.
    pub(super) fn json<'a>(&'a self, results: Results<'a>, id: String) -> impl Serialize + 'a {
        object! {
            input: &self.variant.input,
            presentation: self.variant.presentation(results.decision),
            result: self.outcome.as_ref().ok().map(|answer| results.json(id, answer)),
            comparison: &self.comparison,
            violations: &self.violations,
        }
    }

    /// Its error or its violations.
    pub(super) fn finding(&self) -> String {
        match &self.outcome {
            Err(error) => error.to_string(),
            Ok(_) if self.comparison.is_none() => "not compared".into(),
            Ok(_) if self.violations.is_empty() => "holds".into(),
            Ok(_) => self.violations.join("; "),
        }
    }
}

impl Fuzzing {
    pub(crate) fn json<'a>(
        &'a self,
        results: Results<'a>,
        cases: &'a [Case],
    ) -> impl Serialize + 'a {
        let pairs = self.pairs.iter().map(move |pair| {
            let id = pair.id(cases);
            object! {
                id: id.clone(),
                property: pair.property,
                case_id: &cases[pair.case].id,
                sample: pair.sample,
                steps: &pair.trial.steps,
                provenance: &pair.provenance,
                #[serde(flatten)]
                trial: pair.trial.json(results, id),
                error: pair.trial.outcome.as_ref().err(),
                reduced: pair.reduced.as_ref().map(|reduced| object! {
                    steps: &reduced.trial.steps,
                    #[serde(flatten)]
                    trial: reduced.trial.json(results, pair.id(cases)),
                    backend_calls: reduced.backend_calls,
                }),
            }
        });
        let skipped = self.skipped.iter().map(|skip| {
            object! { property: skip.property, case_id: &cases[skip.case].id, reason: &skip.reason }
        });
        object! {
            seed: self.settings.seed,
            fuzz: &self.settings,
            config: &self.config,
            summaries: &self.summaries,
            pairs: Each(pairs),
            skipped: Each(skipped),
        }
    }

    pub(crate) fn table(&self) -> Block {
        let rows = self.summaries.iter().map(|summary| {
            [
                summary.property.to_string(),
                summary.n_evaluated.to_string(),
                format!("{} ({})", summary.n_violations, percent(summary.violation_rate)),
                format!("{} ({})", summary.n_flips, percent(summary.flip_rate)),
                decimal(summary.max_tv_distance, 3),
                summary.n_errors.to_string(),
                summary.n_skipped.to_string(),
            ]
        });
        let header = ["property", "compared", "violating", "flips", "max TV", "errors", "skipped"];
        Block::table(format!("Properties (seed {})", self.settings.seed), header, rows)
    }

    pub(crate) fn failing_pairs(&self, cases: &[Case]) -> Block {
        let entry = |pair: &Pair| {
            let mut lines = vec![pair.trial.finding(), format!("sent: {}", pair.trial.variant)];
            let minimal = pair.reduced.as_ref().map(|reduced| &reduced.trial);
            lines.extend(
                minimal.map(|trial| format!("minimal: {} ({})", trial.variant, trial.finding())),
            );
            Entry { name: pair.id(cases), lines }
        };
        Block::list("Failing pairs", self.pairs.iter().filter(|pair| pair.fails()), entry)
    }
}
