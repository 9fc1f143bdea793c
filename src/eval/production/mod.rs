//! Checking what a model did in production, from its records. No backend is called.

#[cfg(feature = "log")]
mod log;
pub(crate) mod measure;
pub(crate) mod record;
mod segment;
mod view;

use std::collections::BTreeMap;

use itertools::Itertools;

use self::measure::{Drift, Metrics};
use self::record::Context;
pub use self::record::Traffic;
use self::segment::Segment;
use super::checks::Check;
use super::contract::Contract;
use super::error::{Error, Result};
use super::render;
use crate::data::parallel;
use crate::data::wording::{listed, percent};
use crate::stats::Tally;

/// Production records held against a contract's `production`, overall and by segment.
#[derive(Debug, Clone)]
#[must_use]
pub struct ProductionCheck<'a> {
    created_at: String,
    pub(crate) contract: &'a Contract,
    pub(crate) records: &'a Traffic,
    pub(crate) baseline: Option<(&'a Traffic, Metrics)>,
    pub(crate) metrics: Metrics,
    pub(crate) drift: Drift,
    pub(crate) segments: Vec<Segment>,
    /// The overall ones, then each segment's.
    checks: Vec<Check>,
}

/// Measures `records`, and their drift since `baseline`, and holds that against the contract.
///
/// # Errors
///
/// If the records were read for another decision, or a segment's value is a list or an object.
pub fn check<'a>(
    contract: &'a Contract,
    records: &'a Traffic,
    baseline: Option<&'a Traffic>,
) -> Result<ProductionCheck<'a>> {
    for records in std::iter::once(records).chain(baseline) {
        let is_same = records.decision.check_same(&contract.decision);
        is_same.map_err(|fault| Error::invalid(&records.rows.path, fault))?;
    }
    let measure = |records: &Traffic| Metrics::new(&records.rows.items, &contract.evaluation);
    let by_key =
        contract.production.segments.iter().map(|key| segment::segments(records, key, contract));
    let ((metrics, baseline), segments) = parallel::both(
        || (measure(records), baseline.map(|records| (records, measure(records)))),
        || by_key.flatten_ok().collect::<Result<Vec<_>>>(),
    );
    let drift =
        baseline.as_ref().map(|(_, before)| Drift::new(before, &metrics)).unwrap_or_default();
    let segments = segments?;
    let mut checks = metrics.check("", &contract.production.gates, drift);
    checks.extend(segments.iter().flat_map(|segment| &segment.checks).cloned());
    Ok(ProductionCheck {
        created_at: render::now(),
        contract,
        records,
        baseline,
        metrics,
        drift,
        segments,
        checks,
    })
}

impl ProductionCheck<'_> {
    /// Says so if the records are from several models and no segment tells them apart, since a good
    /// model then hides a bad one. It may hold users' text: show it as [`Printable`](crate::Printable).
    pub fn pooled_models(&self) -> Option<String> {
        let mut models: BTreeMap<_, Tally> = BTreeMap::new();
        for record in &self.records.rows.items {
            let Some(Context { model, model_version, .. }) = record.context.as_deref() else {
                continue;
            };
            if model.is_some() || model_version.is_some() {
                models.entry((model, model_version)).or_default().add(record.is_correct);
            }
        }
        let key =
            if models.keys().map(|(name, _)| name).all_equal() { "model_version" } else { "model" };
        let is_segment = self.contract.production.segments.iter().any(|segment| segment == key);
        let described = models.iter().map(|((name, version), right)| {
            let name = name.iter().chain(version.iter()).dedup().join(" ");
            let right = right.share().map(|share| format!(" ({} right)", percent(share)));
            name + &right.unwrap_or_default()
        });
        (models.len() > 1 && !is_segment).then(|| {
            let (count, models) = (models.len(), listed(described));
            format!("these numbers pool {count} models: {models}; add {key} to production.segments")
        })
    }
}
