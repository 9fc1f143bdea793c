//! A report's `properties` as JSON, and as people see them.

use itertools::Itertools;
use serde::Serialize;

use super::apply::Variant;
use super::findings::Fuzzing;
use super::pair::{Pair, Trial};
use crate::eval::dataset::Case;
use crate::eval::json::{Each, object};
use crate::eval::render::outline::{Block, input_line};
use crate::eval::render::table::{Cell, Table, percent};
use crate::eval::results::Results;

impl std::fmt::Display for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(shown) = &self.shown {
            write!(f, "options [{}] · ", shown.iter().map(|shown| &shown.text).format(", "))?;
        }
        f.write_str(&input_line(&self.input))
    }
}

impl Trial {
    /// What was sent under `id` and what came of it, less any error.
    pub(crate) fn json<'a>(&'a self, results: Results<'a>, id: String) -> impl Serialize + 'a {
        object! {
            input: &self.variant.input,
            presentation: self.variant.shown.as_ref().map(|shown| {
                Each(shown.iter().map(|shown| (&shown.text, &results.decision.labels[shown.label])))
            }),
            result: self.result.as_ref().ok().map(|answer| results.json(id, answer)),
            comparison: &self.comparison,
            violations: &self.violations,
        }
    }

    /// Its error or its violations.
    pub(crate) fn finding(&self) -> String {
        match &self.result {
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
                error: pair.trial.result.as_ref().err(),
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
            seed: *self.settings.seed,
            fuzz: &self.settings,
            config: &self.config,
            summaries: &self.summaries,
            pairs: Each(pairs),
            skipped: Each(skipped),
        }
    }

    pub(crate) fn table(&self) -> Block {
        let with_share = |count, share| Cell::Text(format!("{count} ({})", percent(share)));
        let rows = self.summaries.iter().map(|summary| {
            [
                ("property", Cell::text(summary.property)),
                ("compared", Cell::Count(summary.n_evaluated)),
                ("violating", with_share(summary.n_violations, summary.violation_rate)),
                ("flips", with_share(summary.n_flips, summary.flip_rate)),
                ("max TV", Cell::Decimal(summary.max_tv_distance)),
                ("errors", Cell::Count(summary.n_errors)),
                ("skipped", Cell::Count(summary.n_skipped)),
            ]
        });
        Block::Table(Table::new(&format!("Properties (seed {})", *self.settings.seed), "", rows))
    }

    pub(crate) fn failing_pairs(&self, cases: &[Case]) -> Block {
        let entry = |pair: &Pair| {
            let mut lines = vec![pair.trial.finding(), format!("sent: {}", pair.trial.variant)];
            let minimal = pair.reduced.as_ref().map(|reduced| &reduced.trial);
            lines.extend(
                minimal.map(|trial| format!("minimal: {} ({})", trial.variant, trial.finding())),
            );
            (pair.id(cases), lines)
        };
        Block::list("Failing pairs", self.pairs.iter().filter(|pair| pair.fails()), entry)
    }
}
