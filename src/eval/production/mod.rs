//! Checking what a model did in production, from its records. No backend is called.

mod gates;
pub(crate) mod measure;
pub(crate) mod record;
mod segment;
mod view;

use std::io::{self, Write};

use itertools::Itertools;

pub(crate) use self::gates::Production;
use self::measure::{Drift, Measured, Metrics};
pub use self::record::Records;
use self::segment::Segment;
use super::checks::Check;
use super::contract::Contract;
use super::error::{Error, Result};
use super::parallel;
use super::render::{self, Document, Format};

/// Production records held against a contract's `production`, overall and by segment.
#[derive(Debug, Clone)]
#[must_use]
pub struct ProductionCheck<'a> {
    created_at: String,
    pub(crate) contract: &'a Contract,
    pub(crate) records: &'a Records,
    pub(crate) baseline: Option<(&'a Records, Metrics)>,
    pub(crate) measured: Measured,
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
    records: &'a Records,
    baseline: Option<&'a Records>,
) -> Result<ProductionCheck<'a>> {
    for records in std::iter::once(records).chain(baseline) {
        let is_same = records.decision.check_same(&contract.decision);
        is_same.map_err(|fault| Error::invalid(&records.rows.path, fault))?;
    }
    let measure = |records: &Records| Metrics::new(&records.rows.items, &contract.evaluation);
    let by_key =
        contract.production.segments.iter().map(|key| segment::segments(records, key, contract));
    let ((metrics, baseline), segments) = parallel::both(
        || (measure(records), baseline.map(|records| (records, measure(records)))),
        || by_key.flatten_ok().collect::<Result<Vec<_>>>(),
    );
    let drift =
        baseline.as_ref().map(|(_, before)| Drift::new(before, &metrics)).unwrap_or_default();
    let (measured, segments) = (Measured { metrics, drift }, segments?);
    let mut checks = contract.production.gates.check("", &measured, None);
    checks.extend(segments.iter().flat_map(|segment| &segment.checks).cloned());
    Ok(ProductionCheck {
        created_at: render::now(),
        contract,
        records,
        baseline,
        measured,
        segments,
        checks,
    })
}

impl Document for ProductionCheck<'_> {
    fn checks(&self) -> &[Check] {
        &self.checks
    }

    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        render::write(format, out, || self.json(), || self.outline())
    }
}
