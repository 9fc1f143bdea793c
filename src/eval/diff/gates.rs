//! A contract's `regression`: how much worse a candidate may be than its baseline.

use serde::Serialize;

use super::Measured;
use crate::eval::checks::{Check, Gate, Gates, Level, Thresholds};
use crate::eval::settings::{self, Read, Section};

const SEGMENT_GATE: &str = "max_segment_accuracy_drop";

static GATES: [Gate<Measured>; 11] = [
    Gate::new("max_answer_flip_rate", |m| m.shift.answer_flip_rate),
    Gate::new("max_accuracy_drop", |m| m.metrics.accuracy.drop()),
    Gate::new("max_macro_f1_drop", |m| m.metrics.macro_f1.drop()),
    Gate::new("max_ece_increase", |m| m.metrics.ece.increase),
    Gate::new("max_brier_increase", |m: &Measured| m.metrics.brier.increase).up_to(2.0),
    Gate::new("max_nll_increase", |m: &Measured| m.metrics.nll.increase).up_to(f64::INFINITY),
    Gate::new("max_mean_tv_distance", |m| m.shift.mean_tv_distance),
    Gate::new("max_mean_confidence_shift", |m: &Measured| m.shift.mean_abs_confidence_delta)
        .on("mean_abs_confidence_delta"),
    Gate::new("max_error_rate_increase", |m| m.metrics.error_rate.increase),
    Gate::new("max_latency_p95_increase_ms", |m: &Measured| m.metrics.latency_p95_ms.increase)
        .up_to(f64::INFINITY),
    Gate::new(SEGMENT_GATE, |m: &Measured| m.worst_segment()?.accuracy_drop)
        .null_when("no segment is large enough and labeled"),
];

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Regression {
    gates: Gates<Measured>,
    pub(super) segment_by: Vec<String>,
    pub(super) min_segment_size: usize,
}

impl Regression {
    pub(crate) fn read(section: &mut Section) -> Read<Self> {
        let thresholds = |section: &mut Section| Thresholds::read(&GATES, section);
        let requirements = thresholds(section)?;
        let gates = Gates { requirements, warnings: section.nested("warnings", thresholds)? };
        let segment_by =
            section.or("segment_by", Vec::new(), settings::list(0, settings::filled_text))?;
        let min_segment_size =
            section.or("min_segment_size", 5, settings::integer(1..=usize::MAX))?;
        gates.need(&[SEGMENT_GATE], !segment_by.is_empty(), "regression.segment_by")?;
        Ok(Self { gates, segment_by, min_segment_size })
    }

    /// No more cases may error than before, unless the contract allows it.
    pub(super) fn check(&self, measured: &Measured, changed_inputs: usize) -> Vec<Check> {
        let mut checks = self.gates.check("", measured, Some("max_error_rate_increase"));
        if let Some(worst) = measured.worst_segment() {
            for check in checks.iter_mut().filter(|check| check.gate == SEGMENT_GATE) {
                check.message =
                    format!("{} (worst segment {}={})", check.message, worst.key, worst.value);
            }
        }
        if changed_inputs > 0 {
            let gate = Gate::new("max_changed_inputs", |count: &usize| Some(*count as f64));
            checks.push(gate.check("", Level::Warning, 0.0, &changed_inputs));
        }
        checks
    }
}
