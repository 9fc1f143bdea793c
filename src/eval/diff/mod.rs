//! Whether a candidate is worse than its baseline, overall or for one segment.

mod gates;
pub(crate) mod measure;
mod view;

use std::io::{self, Write};

use foldhash::HashMap;
use serde::Serialize;

pub(crate) use self::gates::Regression;
use self::measure::{Counts, Deltas, Match, Segment, Shift, Side};
use super::checks::Check;
use super::contract::Contract;
use super::error::Result;
use super::metrics::{Evaluation, Metrics};
use super::parallel;
use super::render::{self, Document, Format};
use super::report::Report;
use super::settings::{self, Field};

/// Two reports' answers to the same cases, compared and held against a contract's `regression`.
#[derive(Debug, Clone)]
#[must_use]
pub struct Diff<'a> {
    created_at: String,
    pub(crate) baseline: &'a Report,
    pub(crate) candidate: &'a Report,
    evaluation: Evaluation,
    /// In the candidate's order.
    pub(crate) matches: Vec<Match<'a>>,
    pub(crate) measured: Measured,
    checks: Vec<Check>,
}

/// What the regression gates look at.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Measured {
    pub(crate) counts: Counts,
    pub(crate) shift: Shift,
    pub(crate) metrics: Deltas,
    pub(crate) segments: Vec<Segment>,
}

impl Measured {
    /// The first of the gated segments whose accuracy dropped most.
    fn worst_segment(&self) -> Option<&Segment> {
        let drops =
            self.segments.iter().filter(|s| s.gated).filter_map(|s| Some((s.accuracy_drop?, s)));
        drops.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, segment)| segment)
    }
}

/// Compares the cases that have the same id and input in both reports.
///
/// Without a contract, the only gate is that no more cases error. `segment_by` names metadata keys
/// in place of the contract's.
///
/// # Errors
///
/// If the reports and the contract are not all about one decision, or no case is in both reports.
pub fn diff<'a>(
    baseline: &'a Report,
    candidate: &'a Report,
    contract: Option<&Contract>,
    segment_by: &[String],
) -> Result<Diff<'a>> {
    let decision = candidate.decision();
    decision.check_same(baseline.decision()).map_err(|fault| candidate.fault(fault))?;
    let (evaluation, regression) = if let Some(contract) = contract {
        candidate.check_contract(contract)?;
        (contract.evaluation, contract.regression.clone())
    } else {
        let defaults = settings::section(Regression::read)(Field::empty("regression"));
        (candidate.evaluation, defaults.map_err(|fault| candidate.fault(fault))?)
    };

    let earlier: HashMap<_, _> = baseline.sides().map(|side| (side.0.id(), side)).collect();
    let same_id = candidate.sides().filter_map(|candidate| {
        Some(Match { baseline: *earlier.get(candidate.0.id())?, candidate })
    });
    let (matches, changed): (Vec<_>, Vec<_>) =
        same_id.partition(|found| found.baseline.0.input.same_as(&found.candidate.0.input));
    if matches.is_empty() {
        return Err(candidate.fault("has no case with the id and input of one in the baseline"));
    }

    let counts = Counts::new(&matches, baseline.cases.len(), candidate.cases.len());
    let measure = |side: fn(&Match<'a>) -> Side<'a>| {
        Metrics::new(matches.iter().map(side), decision, &evaluation)
    };
    let (before, after) =
        parallel::both(|| measure(|found| found.baseline), || measure(|found| found.candidate));
    let keys = if segment_by.is_empty() { &regression.segment_by } else { segment_by };
    let (in_any_case, least) = (candidate.dataset.is_table(), regression.min_segment_size);
    let measured = Measured {
        shift: Shift::new(&matches, &counts),
        counts,
        metrics: Deltas::new(&before, &after),
        segments: keys
            .iter()
            .flat_map(|key| measure::segments(&matches, key, in_any_case, least))
            .collect(),
    };
    let checks = regression.check(&measured, changed.len());
    Ok(Diff {
        created_at: render::now(),
        baseline,
        candidate,
        evaluation,
        matches,
        measured,
        checks,
    })
}

impl Document for Diff<'_> {
    fn checks(&self) -> &[Check] {
        &self.checks
    }

    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        render::write(format, out, || self.json(), || self.outline())
    }
}
