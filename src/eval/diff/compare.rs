//! Matching two reports' cases, and holding what differs against the contract's gates.

use foldhash::HashMap;
use itertools::Itertools;

use super::measure::{self, Counts, Match, Segment, Shift, Side};
use crate::data::parallel;
use crate::eval::checks::Check;
use crate::eval::contract::Contract;
use crate::eval::error::Result;
use crate::eval::metrics::Metrics;
use crate::eval::render;
use crate::eval::report::Report;
use crate::eval::settings::evaluation::Evaluation;
use crate::eval::settings::gates::{Gates, Level, Regression, RegressionGate as Gate};
use crate::eval::settings::section::Section;
use crate::stats;

/// Two reports' answers to the same cases, compared and held against a contract's `regression`.
#[derive(Debug, Clone)]
#[must_use]
pub struct Diff<'a> {
    pub(super) created_at: String,
    pub(crate) baseline: &'a Report,
    pub(crate) candidate: &'a Report,
    pub(super) evaluation: Evaluation,
    /// In the candidate's order.
    pub(crate) matches: Vec<Match<'a>>,
    pub(crate) counts: Counts,
    pub(crate) shift: Shift,
    /// The baseline's and the candidate's, over the matched cases.
    pub(crate) metrics: [Metrics; 2],
    pub(super) segments: Vec<Segment>,
    pub(super) has_gates: bool,
    pub(super) checks: Vec<Check>,
}

/// Compares the cases that have the same id and input in both reports.
///
/// Without a contract, the only gate is that no more cases error. `segment_by` names metadata keys
/// in place of the contract's.
///
/// # Errors
///
/// If the reports and the contract are not all about one decision, no case is in both reports, or
/// none has a key to segment by.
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
        let defaults = Section::default().read(Regression::read);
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
    let metrics =
        parallel::both(|| measure(|found| found.baseline), || measure(|found| found.candidate));
    let keys = regression.segment_by.iter().map(|key| &key.0).filter(|_| segment_by.is_empty());
    let least = *regression.min_segment_size;
    let segments = keys.chain(segment_by).map(|key| measure::segments(&matches, key, least));
    let mut diff = Diff {
        created_at: render::now(),
        baseline,
        candidate,
        evaluation,
        shift: Shift::new(&matches, &counts),
        segments: segments.flatten_ok().try_collect().map_err(|fault| candidate.fault(fault))?,
        matches,
        counts,
        metrics: metrics.into(),
        has_gates: !regression.gates.is_empty(),
        checks: Vec::new(),
    };
    diff.checks = diff.check(&regression.gates);
    let changed = (!changed.is_empty()).then_some(changed.len() as f64);
    diff.checks
        .extend(changed.map(|n| Check::new("", "max_changed_inputs", Level::Warning, 0.0, Ok(n))));
    Ok(diff)
}

impl Diff<'_> {
    /// No more cases may error than before, unless the contract allows it.
    fn check(&self, gates: &Gates<Gate>) -> Vec<Check> {
        let [before, after] = &self.metrics;
        let increase = |of: fn(&Metrics) -> Option<f64>| stats::change(of(before), of(after));
        let drop = |of: fn(&Metrics) -> Option<f64>| stats::change(of(after), of(before));
        let drops =
            self.segments.iter().filter(|s| s.gated).filter_map(|s| Some((s.accuracy_drop?, s)));
        let worst = drops.min_by(|a, b| b.0.total_cmp(&a.0));
        let mut checks = gates.check("", Some(Gate::ErrorRateIncrease), |gate| {
            let value = match gate {
                Gate::AnswerFlipRate => self.shift.answer_flip_rate,
                Gate::AccuracyDrop => drop(|m| m.classification.accuracy),
                Gate::MacroF1Drop => drop(|m| m.classification.macro_f1),
                Gate::EceIncrease => increase(|m| m.calibration.ece),
                Gate::BrierIncrease => increase(|m| m.calibration.brier),
                Gate::NllIncrease => increase(|m| m.calibration.nll),
                Gate::MeanTvDistance => self.shift.mean_tv_distance,
                Gate::MeanConfidenceShift => self.shift.mean_abs_confidence_delta,
                Gate::ErrorRateIncrease => increase(|m| m.counts.error_rate),
                Gate::LatencyP95IncreaseMs => increase(|m| m.latency.p95_ms),
                Gate::SegmentAccuracyDrop => {
                    return worst
                        .map(|(drop, _)| drop)
                        .ok_or("no segment is large enough and labeled");
                }
            };
            value.ok_or("no eligible cases")
        });
        let by_segment = checks.iter_mut().filter(|c| c.gate == Gate::SegmentAccuracyDrop.as_str());
        for (check, (_, Segment { key, value, .. })) in by_segment.zip(worst.into_iter().cycle()) {
            check.message = format!("{} (worst segment {key}={value})", check.message);
        }
        checks
    }
}
