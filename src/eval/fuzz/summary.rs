//! What one property's pairs add up to, and its checks.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::judge::{Comparison, Relation};
use super::pair::Pair;
use crate::eval::checks::Check;
use crate::eval::decguard::spelling::limit;
use crate::eval::error::CallErrorKind;
use crate::eval::metrics::count_by_kind;
use crate::eval::settings::gates::Level;
use crate::eval::settings::properties::{Property, PropertyName};
use crate::stats;

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Summary {
    pub(crate) property: PropertyName,
    level: Level,
    relation: Relation,
    n_cases: usize,
    n_transformed: usize,
    pub(crate) n_skipped: usize,
    pub(crate) n_errors: usize,
    errors_by_kind: BTreeMap<CallErrorKind, usize>,
    pub(crate) n_evaluated: usize,
    pub(crate) n_violations: usize,
    pub(crate) violation_rate: Option<f64>,
    pub(crate) n_flips: usize,
    pub(crate) flip_rate: Option<f64>,
    mean_tv_distance: Option<f64>,
    pub(crate) max_tv_distance: Option<f64>,
    max_js_divergence: Option<f64>,
    max_abs_delta: Option<f64>,
    max_abs_confidence_delta: Option<f64>,
    max_level_decrease: Option<f64>,
    n_reduced: usize,
}

impl Summary {
    /// `pairs` may hold other properties' too.
    pub(crate) fn new(
        property: &Property,
        pairs: &[Pair],
        n_cases: usize,
        n_skipped: usize,
    ) -> Self {
        let pairs: Vec<&Pair> =
            pairs.iter().filter(|pair| pair.property == property.name).collect();
        let trials = pairs.iter().map(|pair| &pair.trial);
        let errors_by_kind = count_by_kind(trials.clone().filter_map(|t| t.result.as_ref().err()));
        let compared: Vec<_> = trials
            .filter_map(|trial| Some((trial.comparison.as_ref()?, &trial.violations)))
            .collect();
        let values = |of: fn(&Comparison) -> f64| compared.iter().map(move |(c, _)| of(c));
        // A flip has its own gate, and does not count as a violation by itself.
        let exceeding = compared.iter().filter(|(comparison, violations)| {
            violations.len() > usize::from(property.is_barred_flip(comparison))
        });
        let (n_violations, n_flips) =
            (exceeding.count(), compared.iter().filter(|(c, _)| c.flipped).count());
        let decreases = compared.iter().filter_map(|(comparison, _)| {
            let decrease = property.slope()?.0.against(comparison.level_delta?);
            Some(if decrease > 0.0 { decrease } else { 0.0 })
        });
        Self {
            property: property.name,
            level: property.level,
            relation: property.relation(),
            n_cases,
            n_transformed: pairs.len(),
            n_skipped,
            n_errors: errors_by_kind.values().sum(),
            errors_by_kind,
            n_evaluated: compared.len(),
            n_violations,
            violation_rate: stats::share(n_violations, compared.len()),
            n_flips,
            flip_rate: stats::share(n_flips, compared.len()),
            mean_tv_distance: stats::mean(values(|c| c.tv_distance)),
            max_tv_distance: stats::max(values(|c| c.tv_distance)),
            max_js_divergence: stats::max(values(|c| c.js_divergence)),
            max_abs_delta: stats::max(values(|c| c.max_abs_delta)),
            max_abs_confidence_delta: stats::max(values(|c| c.confidence_delta.abs())),
            max_level_decrease: stats::max(decreases),
            n_reduced: pairs.iter().filter(|pair| pair.reduced.is_some()).count(),
        }
    }
}

impl Property {
    /// Its checks. Without a summary it was not run, and none of them holds.
    pub(crate) fn checks(&self, summary: Option<&Summary>) -> Vec<Check> {
        let prefix = format!("{}.", self.name);
        let why_null =
            summary.map_or("the property was not run", |_| "no case could be transformed");
        let check = |name, level, threshold, value: Option<f64>| {
            Check::new(&prefix, name, level, threshold, value.ok_or(why_null))
        };
        let error_rate = summary.and_then(|s| stats::share(s.n_errors, s.n_transformed));
        let mut checks = vec![check("max_error_rate", Level::Requirement, 0.0, error_rate)];
        let limits = self.limits.set().map(|(name, most)| (name.as_str(), most));
        let limits = limits.chain(self.slope().map(|(_, most)| ("max_level_decrease", most)));
        let limits = limits.map(|(name, most)| format!("{name} {}", limit(most))).join(", ");
        if !limits.is_empty() {
            let rate = summary.and_then(|summary| summary.violation_rate);
            let check = check("max_violation_rate", self.level, *self.max_violation_rate, rate);
            let message = format!("{} (per case: {limits})", check.message);
            checks.push(Check { message, ..check });
        }
        let flip_rate = summary.and_then(|summary| summary.flip_rate);
        checks.extend(
            self.max_flip_rate.map(|most| check("max_flip_rate", self.level, *most, flip_rate)),
        );
        checks
    }
}
