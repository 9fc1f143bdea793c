//! A contract's `production`: what live traffic must achieve, overall and in each segment.

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::measure::Measured;
use crate::eval::checks::{Gate, Gates};
use crate::eval::metrics::Evaluation;
use crate::eval::render::object;
use crate::eval::settings::{self, Read, Section};

// DecGuard refuses a baseline whose checks are worded in any other way.
const fn gate(name: &'static str, value: fn(&Measured) -> Option<f64>) -> Gate<Measured> {
    Gate::new(name, value).null_when("no eligible production records")
}

const fn drift_gate(name: &'static str, value: fn(&Measured) -> Option<f64>) -> Gate<Measured> {
    Gate::new(name, value).null_when("no baseline was provided or the metric is unavailable")
}

/// How many of the gates, from the first, a segment can have too.
const SEGMENT_GATES: usize = 8;

static GATES: [Gate<Measured>; SEGMENT_GATES + 3] = [
    gate("min_accuracy", |m| m.metrics.outcomes.accuracy),
    gate("max_error_rate", |m| m.metrics.outcomes.error_rate),
    gate("max_ece", |m| m.metrics.calibration.scores.ece),
    gate("max_brier", |m| m.metrics.calibration.scores.brier).up_to(2.0),
    gate("max_nll", |m| m.metrics.calibration.scores.nll).up_to(f64::INFINITY),
    gate("min_threshold_coverage", |m| m.metrics.threshold.as_ref()?.share),
    gate("max_abstention_rate", |m| m.metrics.routing.abstention_rate),
    gate("max_fallback_rate", |m| m.metrics.routing.fallback_rate),
    drift_gate("max_confidence_tv_distance", |m| m.drift.confidence_tv_distance),
    drift_gate("max_accuracy_drop", |m| m.drift.accuracy_drop),
    drift_gate("max_ece_increase", |m| m.drift.ece_increase),
];

#[derive(Debug, Clone)]
pub(crate) struct Production {
    /// Metadata keys.
    pub(crate) segments: Vec<String>,
    pub(crate) gates: Gates<Measured>,
    pub(crate) segment_gates: Gates<Measured>,
}

impl Production {
    pub(crate) fn read(section: &mut Section, evaluation: &Evaluation) -> Read<Self> {
        let keys = settings::list(0, settings::label);
        let keys = settings::such_that(keys, |keys| keys.iter().all_unique(), "has a key twice");
        let segments = section.or("segments", Vec::new(), keys)?;
        let mut read = |gates, names| {
            let gates = Gates::read(gates, section, names)?;
            evaluation.check_threshold(&gates, &["min_threshold_coverage"]).map(|()| gates)
        };
        Ok(Self {
            segments,
            gates: read(&GATES, ["requirements", "warnings"])?,
            segment_gates: read(
                &GATES[..SEGMENT_GATES],
                ["segment_requirements", "segment_warnings"],
            )?,
        })
    }
}

impl Serialize for Production {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let production = object! {
            segments: &self.segments,
            #[serde(flatten)]
            gates: &self.gates,
            segment_requirements: &self.segment_gates.requirements,
            segment_warnings: &self.segment_gates.warnings,
        };
        production.serialize(serializer)
    }
}
