//! Matching two reports' cases, and holding what differs against the contract's gates.

use std::borrow::Borrow;

use itertools::Itertools;

use super::measure::{self, Counts, Match, Segment, Shift};
use crate::data::{Index, Source, parallel};
use crate::eval::answer::CallResult;
use crate::eval::checks::Check;
use crate::eval::contract::Contract;
use crate::eval::dataset::{self, Case};
use crate::eval::error::Result;
use crate::eval::metrics::Metrics;
use crate::eval::render;
use crate::eval::report::Report;
use crate::eval::settings::evaluation::Evaluation;
use crate::eval::settings::gates::{Gates, Level, Regression, RegressionGate as Gate};
use crate::eval::settings::section::Section;
use crate::stats;

const NO_SEGMENT: &str = "no segment is large enough and labeled";

/// The report that a candidate is compared with. Of each input it holds only a fingerprint.
#[derive(Debug)]
pub struct Baseline {
    report: Report,
    index: Index,
}

impl Baseline {
    /// Reads a report.
    ///
    /// # Errors
    ///
    /// As [`Report::read`].
    pub fn read(source: Source) -> Result<Self> {
        let keep = |case: Case, _: &CallResult| Case { input: case.input.fingerprint(), ..case };
        let report = Report::read_keeping(source, keep)?;
        let index = dataset::index(&report.cases).map_err(|fault| report.fault(fault))?;
        Ok(Self { report: Report { properties: None, ..report }, index })
    }

    #[expect(clippy::cast_possible_truncation, reason = "an index holds positions of 32 bits")]
    fn keep(&self, case: Case, result: &CallResult) -> Kept<'_> {
        let Report { cases, answers, .. } = &self.report;
        let at = self.index.find(&case.id, |&at| cases[at].id == case.id);
        let Some(at) = at else { return Kept::New(case.into()) };
        let earlier = &cases[at];
        let found = Match { baseline: (earlier, &answers[at]), candidate: (&case, result) };
        if earlier.input != case.input.fingerprint() {
            Kept::OtherInput(case.into())
        } else if (earlier.expected, &earlier.metadata, None)
            == (case.expected, &case.metadata, found.change())
        {
            Kept::Same(at as u32, earlier)
        } else {
            Kept::Changed(at as u32, case.into())
        }
    }
}

/// A candidate's case, with its position in the baseline if it is matched there. Most are the same
/// in both reports, and are held once.
#[derive(Debug, Clone)]
pub(crate) enum Kept<'a> {
    Same(u32, &'a Case),
    Changed(u32, Box<Case>),
    OtherInput(Box<Case>),
    New(Box<Case>),
}

impl Borrow<Case> for Kept<'_> {
    fn borrow(&self) -> &Case {
        match self {
            Self::Same(_, case) => case,
            Self::Changed(_, case) | Self::OtherInput(case) | Self::New(case) => case,
        }
    }
}

fn matches<'a>(
    baseline: &'a Report,
    candidate: &'a Report<Kept<'_>>,
) -> impl Iterator<Item = Match<'a>> + Clone {
    candidate.cases.iter().zip(&candidate.answers).filter_map(|(kept, result)| {
        let (Kept::Same(at, _) | Kept::Changed(at, _)) = *kept else { return None };
        let baseline = (&baseline.cases[at as usize], &baseline.answers[at as usize]);
        Some(Match { baseline, candidate: (kept.borrow(), result) })
    })
}

/// Two reports' answers to the same cases, compared and held against a contract's `regression`.
#[derive(Debug, Clone)]
#[must_use]
pub struct Diff<'a> {
    pub(super) created_at: String,
    pub(crate) baseline: &'a Report,
    pub(crate) candidate: Report<Kept<'a>>,
    pub(super) evaluation: Evaluation,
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
/// If the candidate cannot be read, the reports and the contract are not all about one decision,
/// no case is in both reports, or none has a key to segment by.
pub fn diff<'a>(
    baseline: &'a Baseline,
    candidate: Source,
    contract: Option<&Contract>,
    segment_by: &[String],
) -> Result<Diff<'a>> {
    let candidate = Report::read_keeping(candidate, |case, result| baseline.keep(case, result))?;
    let (baseline, candidate) = (&baseline.report, Report { properties: None, ..candidate });
    let decision = candidate.decision();
    decision.check_same(baseline.decision()).map_err(|fault| candidate.fault(fault))?;
    let (evaluation, regression) = if let Some(contract) = contract {
        candidate.check_contract(contract)?;
        (contract.evaluation, contract.regression.clone())
    } else {
        let defaults = Section::default().read(Regression::read);
        (candidate.evaluation, defaults.map_err(|fault| candidate.fault(fault))?)
    };

    let matches = || matches(baseline, &candidate);
    let counts = Counts::new(matches(), baseline.cases.len(), candidate.cases.len());
    if counts.matched == 0 {
        return Err(candidate.fault("has no case with the id and input of one in the baseline"));
    }
    let metrics = [
        metrics_of(baseline, matches().map(|found| found.baseline), &counts, &evaluation),
        metrics_of(&candidate, matches().map(|found| found.candidate), &counts, &evaluation),
    ];
    let keys = regression.segment_by.iter().map(|key| &key.0).filter(|_| segment_by.is_empty());
    let segments = keys
        .chain(segment_by)
        .map(|key| measure::segments(&matches(), key, *regression.min_segment_size));
    let (shift, segments) =
        parallel::both(|| Shift::new(matches(), &counts), || segments.flatten_ok().try_collect());
    let changed_inputs =
        candidate.cases.iter().filter(|kept| matches!(kept, Kept::OtherInput(_))).count();
    let mut diff = Diff {
        created_at: render::now(),
        segments: segments.map_err(|fault| candidate.fault(fault))?,
        metrics,
        baseline,
        candidate,
        evaluation,
        shift,
        counts,
        has_gates: !regression.gates.is_empty(),
        checks: Vec::new(),
    };
    diff.checks = diff.check(&regression.gates);
    if changed_inputs > 0 {
        let count = Ok(changed_inputs as f64);
        diff.checks.push(Check::new("", "max_changed_inputs", Level::Warning, 0.0, count));
    }
    Ok(diff)
}

/// A report's own metrics serve, if they are over the same cases under the same settings.
fn metrics_of<'a>(
    report: &Report<impl Borrow<Case>>,
    matched: impl Iterator<Item = measure::Side<'a>>,
    counts: &Counts,
    wanted: &Evaluation,
) -> Metrics {
    let settings = |it: &Evaluation| (it.threshold(), it.calibration_bins);
    let is_same =
        report.cases.len() == counts.matched && settings(&report.evaluation) == settings(wanted);
    if is_same { report.metrics.clone() } else { Metrics::new(matched, report.decision(), wanted) }
}

impl Diff<'_> {
    /// The cases that both reports have, in the candidate's order.
    pub(crate) fn matches(&self) -> impl Iterator<Item = Match<'_>> + Clone {
        matches(self.baseline, &self.candidate)
    }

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
                Gate::SegmentAccuracyDrop => return worst.map(|(drop, _)| drop).ok_or(NO_SEGMENT),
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
