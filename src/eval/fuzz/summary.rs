//! What one property's pairs add up to, and its checks.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Pair;
use super::judge::{Comparison, Relation};
use super::settings::{Property, PropertyName};
use crate::eval::checks::{Check, Gate, Level};
use crate::eval::error::CallErrorKind;
use crate::eval::metrics::{count_by_kind, stats};

#[derive(Debug, Clone, Serialize)]
pub(super) struct Summary {
    pub(super) property: PropertyName,
    level: Level,
    relation: Relation,
    n_cases: usize,
    n_transformed: usize,
    pub(super) n_skipped: usize,
    pub(super) n_errors: usize,
    errors_by_kind: BTreeMap<CallErrorKind, usize>,
    pub(super) n_evaluated: usize,
    pub(super) n_violations: usize,
    pub(super) violation_rate: Option<f64>,
    pub(super) n_flips: usize,
    pub(super) flip_rate: Option<f64>,
    mean_tv_distance: Option<f64>,
    pub(super) max_tv_distance: Option<f64>,
    max_js_divergence: Option<f64>,
    max_abs_delta: Option<f64>,
    max_abs_confidence_delta: Option<f64>,
    max_level_decrease: Option<f64>,
    n_reduced: usize,
}

impl Summary {
    /// `pairs` may hold other properties' too.
    pub(super) fn new(
        property: &Property,
        pairs: &[Pair],
        n_cases: usize,
        n_skipped: usize,
    ) -> Self {
        let pairs: Vec<&Pair> =
            pairs.iter().filter(|pair| pair.property == property.name).collect();
        let trials = pairs.iter().map(|pair| &pair.trial);
        let errors_by_kind = count_by_kind(trials.clone().filter_map(|t| t.outcome.as_ref().err()));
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
            let decrease = property.direction()?.against(comparison.level_delta?);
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
    pub(super) fn checks(&self, summary: Option<&Summary>) -> Vec<Check> {
        let prefix = format!("{}.", self.name);
        let why_null =
            summary.map_or("the property was not run", |_| "no case could be transformed");
        let check = |name, level, threshold, value: Option<f64>| {
            Gate::new(name, |value| *value)
                .null_when(why_null)
                .check(&prefix, level, threshold, &value)
        };
        let error_rate = summary.and_then(|s| stats::share(s.n_errors, s.n_transformed));
        let mut checks = vec![check("max_error_rate", Level::Requirement, 0.0, error_rate)];
        if !self.limits.is_empty() {
            let rate = summary.and_then(|summary| summary.violation_rate);
            let check = check("max_violation_rate", self.level, self.max_violation_rate, rate);
            let message = format!("{} (per case: {})", check.message, self.limits);
            checks.push(Check { message, ..check });
        }
        let flip_rate = summary.and_then(|summary| summary.flip_rate);
        checks.extend(
            self.max_flip_rate.map(|most| check("max_flip_rate", self.level, most, flip_rate)),
        );
        checks
    }
}
