//! Gates, and the checks that come of holding metrics against them. Every command uses these.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use super::settings::{self, Read, Section};
use super::value::spelling;
use crate::word::words;

/// How far past its bound a number may be, so that binary rounding never decides: 1 − 0.7 ≤ 0.3.
pub(crate) const SLACK: f64 = 1e-9;

words! {
    /// How a check, or a whole document, came out. The worst is the greatest.
    pub enum Status {
        /// Every gate holds.
        Pass = "pass",
        /// The requirements hold, and a warning does not.
        Warn = "warn",
        /// A requirement does not hold.
        Fail = "fail",
    }
}

impl Status {
    pub(crate) fn of(checks: &[Check]) -> Self {
        checks.iter().map(|check| check.status).max().unwrap_or(Self::Pass)
    }
}

words! {
    /// What it means when a gate does not hold.
    pub enum Level {
        /// The run fails.
        Requirement = "requirement",
        /// The run warns.
        Warning = "warning",
    }
}

impl Level {
    pub(crate) fn status_if_broken(self) -> Status {
        match self {
            Self::Requirement => Status::Fail,
            Self::Warning => Status::Warn,
        }
    }
}

words! {
    /// The side of its threshold on which a metric must stay.
    pub enum Bound {
        /// A `min_` gate.
        AtLeast = ">=",
        /// A `max_` gate.
        AtMost = "<=",
    }
}

/// One metric held against one threshold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// The gate's name, such as `min_accuracy`.
    pub gate: String,
    /// Whether it is a requirement or a warning.
    pub level: Level,
    /// The metric's name, such as `accuracy`.
    pub metric: String,
    /// The side of the threshold on which the metric must stay.
    pub comparison: Bound,
    /// The gate's threshold.
    pub threshold: f64,
    /// The metric. One that could not be computed never holds.
    pub value: Option<f64>,
    /// How the check came out.
    pub status: Status,
    /// The check in words.
    pub message: String,
}

/// A bound that a contract can set on a metric of `M`.
pub(crate) struct Gate<M> {
    /// `min_X` or `max_X`.
    name: &'static str,
    metric: &'static str,
    /// The greatest threshold that makes sense.
    highest: f64,
    value: fn(&M) -> Option<f64>,
    why_null: &'static str,
}

impl<M> Gate<M> {
    /// A gate on a share, whose metric is named by the gate's own name.
    pub(crate) const fn new(name: &'static str, value: fn(&M) -> Option<f64>) -> Self {
        let metric = name.split_at("min_".len()).1;
        Self { name, metric, highest: 1.0, value, why_null: "no eligible cases" }
    }

    pub(crate) const fn up_to(self, highest: f64) -> Self {
        Self { highest, ..self }
    }

    pub(crate) const fn on(self, metric: &'static str) -> Self {
        Self { metric, ..self }
    }

    pub(crate) const fn null_when(self, why_null: &'static str) -> Self {
        Self { why_null, ..self }
    }

    /// Holds `measured` against `threshold`. `prefix` starts the gate's name and the metric's.
    ///
    /// The message is DecGuard's to the byte, since it refuses a report with any other.
    pub(crate) fn check(&self, prefix: &str, level: Level, threshold: f64, measured: &M) -> Check {
        let value = (self.value)(measured);
        let comparison = if self.name.starts_with("min_") { Bound::AtLeast } else { Bound::AtMost };
        let holds = value.is_some_and(|value| match comparison {
            Bound::AtLeast => value >= threshold - SLACK,
            Bound::AtMost => value <= threshold + SLACK,
        });
        let metric = format!("{prefix}{}", self.metric);
        let message = match value {
            Some(value) => {
                let (value, limit) = (spelling::measured(value), spelling::limit(threshold));
                let violates = if holds { "" } else { "violates " };
                format!("{metric} {value} {violates}{comparison} {limit}")
            }
            None => format!("{metric} could not be computed ({})", self.why_null),
        };
        let status = if holds { Status::Pass } else { level.status_if_broken() };
        let gate = format!("{prefix}{}", self.name);
        Check { gate, level, metric, comparison, threshold, value, status, message }
    }
}

/// The thresholds that a contract sets, out of a table of gates.
pub(crate) struct Thresholds<M: 'static>(Vec<(&'static Gate<M>, Option<f64>)>);

impl<M> Thresholds<M> {
    pub(crate) fn read(gates: &'static [Gate<M>], section: &mut Section) -> Read<Self> {
        let threshold = |gate: &'static Gate<M>| {
            Ok((gate, section.optional(gate.name, settings::number(0.0..=gate.highest))?))
        };
        gates.iter().map(threshold).collect::<Read<_>>().map(Self)
    }

    fn set(&self) -> impl Iterator<Item = (&'static Gate<M>, f64)> {
        self.0.iter().filter_map(|&(gate, threshold)| Some((gate, threshold?)))
    }

    fn sets(&self, name: &str) -> bool {
        self.set().any(|(gate, _)| gate.name == name)
    }
}

impl<M> Clone for Thresholds<M> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<M> fmt::Debug for Thresholds<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.set().map(|(gate, threshold)| (gate.name, threshold))).finish()
    }
}

impl<M> Serialize for Thresholds<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(gate, threshold)| (gate.name, threshold)))
    }
}

/// Requirements and warnings over one table of gates.
#[derive(Debug, Clone, Serialize)]
#[serde(bound = "")]
pub(crate) struct Gates<M: 'static> {
    pub(crate) requirements: Thresholds<M>,
    pub(crate) warnings: Thresholds<M>,
}

impl<M> Gates<M> {
    /// Reads the two nested sections with these names.
    pub(crate) fn read(
        gates: &'static [Gate<M>],
        section: &mut Section,
        [requirements, warnings]: [&'static str; 2],
    ) -> Read<Self> {
        let thresholds = |section: &mut Section| Thresholds::read(gates, section);
        let requirements = section.nested(requirements, thresholds)?;
        Ok(Self { requirements, warnings: section.nested(warnings, thresholds)? })
    }

    /// Refuses any of the gates `names`, unless the contract has what they need.
    pub(crate) fn need(&self, names: &[&str], has_it: bool, what: &str) -> Read<()> {
        match names.iter().find(|name| self.requirements.sets(name) || self.warnings.sets(name)) {
            Some(name) if !has_it => Err(format!("{name} needs {what}")),
            _ => Ok(()),
        }
    }

    /// The requirements' checks and then the warnings', each in the table's order. The gate
    /// `implied` is required at 0, after the others, unless the contract requires it itself.
    pub(crate) fn check(&self, prefix: &str, measured: &M, implied: Option<&str>) -> Vec<Check> {
        let unset = self.requirements.0.iter().filter(|(_, threshold)| threshold.is_none());
        let implied = unset.filter(|(gate, _)| Some(gate.name) == implied);
        let required = self.requirements.set().chain(implied.map(|&(gate, _)| (gate, 0.0)));
        let required = required.map(|set| (Level::Requirement, set));
        required
            .chain(self.warnings.set().map(|set| (Level::Warning, set)))
            .map(|(level, (gate, threshold))| gate.check(prefix, level, threshold, measured))
            .collect()
    }
}

impl<M> fmt::Display for Gates<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (requirements, warnings) =
            (self.requirements.set().count(), self.warnings.set().count());
        write!(f, "requirements: {requirements}, warnings: {warnings}")
    }
}
