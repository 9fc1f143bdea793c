//! The bounds that a contract sets: on a test, on a diff and on production.

use std::fmt;

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::evaluation::Evaluation;
use super::scalars::{Filled, Label, Whole, number};
use super::section::{Read, Section, at};
use crate::eval::decision::{DecisionSpec, DecisionType};
use crate::word::{Word, words};

words! {
    /// What it means when a gate does not hold.
    #[derive(Default)]
    pub enum Level {
        /// The run fails.
        #[default]
        Requirement = "requirement",
        /// The run warns.
        Warning = "warning",
    }
}

words! {
    /// A bound on labelled cases. Checks are listed in this order, as in the other two.
    pub(crate) enum TestGate {
        Accuracy = "min_accuracy",
        MacroF1 = "min_macro_f1",
        Nll = "max_nll",
        Brier = "max_brier",
        Ece = "max_ece",
        Coverage = "min_coverage",
        AbstentionRate = "max_abstention_rate",
        SelectiveAccuracy = "min_selective_accuracy",
        ErrorRate = "max_error_rate",
        LatencyP95Ms = "max_latency_p95_ms",
        OrdinalMae = "max_ordinal_mae",
    }
}

words! {
    /// A bound on how much worse a candidate is than its baseline.
    pub(crate) enum RegressionGate {
        AnswerFlipRate = "max_answer_flip_rate",
        AccuracyDrop = "max_accuracy_drop",
        MacroF1Drop = "max_macro_f1_drop",
        EceIncrease = "max_ece_increase",
        BrierIncrease = "max_brier_increase",
        NllIncrease = "max_nll_increase",
        MeanTvDistance = "max_mean_tv_distance",
        MeanConfidenceShift = "max_mean_confidence_shift",
        ErrorRateIncrease = "max_error_rate_increase",
        LatencyP95IncreaseMs = "max_latency_p95_increase_ms",
        SegmentAccuracyDrop = "max_segment_accuracy_drop",
    }
}

words! {
    /// A bound on live traffic. The last three are on drift, which a segment does not have.
    pub(crate) enum ProductionGate {
        Accuracy = "min_accuracy",
        ErrorRate = "max_error_rate",
        Ece = "max_ece",
        Brier = "max_brier",
        Nll = "max_nll",
        ThresholdCoverage = "min_threshold_coverage",
        AbstentionRate = "max_abstention_rate",
        FallbackRate = "max_fallback_rate",
        ConfidenceTvDistance = "max_confidence_tv_distance",
        AccuracyDrop = "max_accuracy_drop",
        EceIncrease = "max_ece_increase",
    }
}

const THRESHOLD: &str = "evaluation.confidence_threshold";

/// Some gates, each with its threshold if that is set.
#[derive(Debug, Clone)]
pub(crate) struct Thresholds<G>(Vec<(G, Option<f64>)>);

impl<G: Word> Thresholds<G> {
    pub(super) fn read(section: &mut Section, gates: &[G]) -> Read<Self> {
        let read = |gate: &G| {
            let name = gate.to_string();
            let is_unbounded = ["nll", "latency", "mae"].iter().any(|metric| name.contains(metric));
            let most = if name.contains("brier") { 2.0 } else { 1.0 };
            let within = |given| number(&given, if is_unbounded { f64::INFINITY } else { most });
            let threshold = section.get::<Option<_>>(&name)?.map(within).transpose();
            Ok((*gate, threshold.map_err(|fault| at(name, fault))?))
        };
        gates.iter().map(read).collect::<Read<_>>().map(Self)
    }

    pub(crate) fn set(&self) -> impl Iterator<Item = (G, f64)> {
        self.0.iter().filter_map(|&(gate, threshold)| Some((gate, threshold?)))
    }

    pub(crate) fn sets(&self, gate: G) -> bool {
        self.set().any(|(set, _)| set == gate)
    }
}

impl<G: Serialize + Copy> Serialize for Thresholds<G> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(bound = "G: Serialize + Copy")]
pub(crate) struct Gates<G> {
    pub(crate) requirements: Thresholds<G>,
    pub(crate) warnings: Thresholds<G>,
}

impl<G: Word> Gates<G> {
    /// Reads the sections `requirements` and `warnings`, whose names start with `prefix`.
    fn nested(section: &mut Section, prefix: &str, gates: &[G]) -> Read<Self> {
        let mut read =
            |name| section.nested(&[prefix, name].concat(), |s| Thresholds::read(s, gates));
        Ok(Self { requirements: read("requirements")?, warnings: read("warnings")? })
    }

    /// Refuses any of `gates`, unless the contract has `what` they need.
    fn needing(self, gates: &[G], has_it: bool, what: &str) -> Read<Self> {
        match gates.iter().find(|&&gate| self.requirements.sets(gate) || self.warnings.sets(gate)) {
            Some(gate) if !has_it => Err(format!("{gate} needs {what}")),
            _ => Ok(self),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.requirements.set().chain(self.warnings.set()).next().is_none()
    }
}

impl<G: Word> fmt::Display for Gates<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [required, warned] = [&self.requirements, &self.warnings].map(|of| of.set().count());
        write!(f, "requirements: {required}, warnings: {warned}")
    }
}

impl Gates<TestGate> {
    pub(crate) fn read(
        section: &mut Section,
        decision: &DecisionSpec,
        evaluation: &Evaluation,
    ) -> Read<Self> {
        use TestGate::{AbstentionRate, Coverage, OrdinalMae, SelectiveAccuracy};
        let has_threshold = evaluation.threshold().is_some();
        Self::nested(section, "", TestGate::ALL)?
            .needing(&[Coverage, AbstentionRate, SelectiveAccuracy], has_threshold, THRESHOLD)?
            .needing(&[OrdinalMae], decision.kind == DecisionType::Score, "a score decision")
    }
}

/// A contract's `regression`.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Regression {
    pub(crate) gates: Gates<RegressionGate>,
    pub(crate) segment_by: Vec<Filled>,
    pub(crate) min_segment_size: Whole<1, { usize::MAX }, 5>,
}

impl Regression {
    pub(crate) fn read(section: &mut Section) -> Read<Self> {
        let read = |section: &mut Section| Thresholds::read(section, RegressionGate::ALL);
        let gates =
            Gates { requirements: read(section)?, warnings: section.nested("warnings", read)? };
        let segment_by: Vec<_> = section.get("segment_by")?;
        let by_segment = [RegressionGate::SegmentAccuracyDrop];
        let gates = gates.needing(&by_segment, !segment_by.is_empty(), "regression.segment_by")?;
        Ok(Self { gates, segment_by, min_segment_size: section.get("min_segment_size")? })
    }
}

/// A contract's `production`.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Production {
    /// Metadata keys.
    pub(crate) segments: Vec<String>,
    #[serde(flatten)]
    pub(crate) gates: Gates<ProductionGate>,
    #[serde(flatten, serialize_with = "for_segments")]
    pub(crate) segment_gates: Gates<ProductionGate>,
}

fn for_segments<S: Serializer>(gates: &Gates<ProductionGate>, out: S) -> Result<S::Ok, S::Error> {
    let Gates { requirements, warnings } = gates;
    out.collect_map([("segment_requirements", requirements), ("segment_warnings", warnings)])
}

impl Production {
    pub(crate) fn read(section: &mut Section, evaluation: &Evaluation) -> Read<Self> {
        let segments =
            section.get::<Vec<Label>>("segments")?.into_iter().map(|key| key.0).collect_vec();
        if !segments.iter().all_unique() {
            return Err(at("segments", "has a key twice"));
        }
        let (coverage, has_threshold) =
            ([ProductionGate::ThresholdCoverage], evaluation.threshold().is_some());
        let mut read = |prefix, gates| {
            Gates::nested(section, prefix, gates)?.needing(&coverage, has_threshold, THRESHOLD)
        };
        let without_drift = &ProductionGate::ALL[..ProductionGate::ConfidenceTvDistance as usize];
        let gates = read("", ProductionGate::ALL)?;
        Ok(Self { segments, gates, segment_gates: read("segment_", without_drift)? })
    }
}
