//! Gates, and the checks that come of holding metrics against them. Every command uses these.

use serde::{Deserialize, Serialize};

use super::decguard::spelling;
use super::settings::gates::{Gates, Level};
use crate::route::SLACK;
use crate::word::{Word, words};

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
    pub(crate) enum Bound {
        AtLeast = ">=",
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
    pub(crate) comparison: Bound,
    /// The gate's threshold.
    pub threshold: f64,
    /// The metric. One that could not be computed never holds.
    pub value: Option<f64>,
    /// How the check came out.
    pub status: Status,
    /// The check in words.
    pub message: String,
}

/// A metric, or why it could not be computed.
pub(crate) type Measured = Result<f64, &'static str>;

impl Check {
    /// Holds `value` against the gate `name`, which is `min_X` or `max_X`. `prefix` starts the
    /// gate's name and the metric's.
    ///
    /// The message is DecGuard's to the byte, since it refuses a report with any other.
    pub(crate) fn new(
        prefix: &str,
        name: &str,
        level: Level,
        threshold: f64,
        value: Measured,
    ) -> Self {
        let comparison = if name.starts_with("min_") { Bound::AtLeast } else { Bound::AtMost };
        let holds = value.is_ok_and(|value| match comparison {
            Bound::AtLeast => value >= threshold - SLACK,
            Bound::AtMost => value <= threshold + SLACK,
        });
        let metric = match &name["min_".len()..] {
            "mean_confidence_shift" => "mean_abs_confidence_delta".into(),
            metric => format!("{prefix}{metric}"),
        };
        let message = match value {
            Ok(value) => {
                let (value, limit) = (spelling::measured(value), spelling::limit(threshold));
                let violates = if holds { "" } else { "violates " };
                format!("{metric} {value} {violates}{comparison} {limit}")
            }
            Err(why) => format!("{metric} could not be computed ({why})"),
        };
        let status = if holds { Status::Pass } else { level.status_if_broken() };
        let (gate, value) = (format!("{prefix}{name}"), value.ok());
        Self { gate, level, metric, comparison, threshold, value, status, message }
    }
}

impl<G: Word> Gates<G> {
    /// The requirements' checks and then the warnings'. The gate `implied` is required at 0, after
    /// the others, unless the contract requires it itself.
    pub(crate) fn check(
        &self,
        prefix: &str,
        implied: Option<G>,
        measure: impl Fn(G) -> Measured,
    ) -> Vec<Check> {
        let implied = implied.filter(|&gate| !self.requirements.sets(gate)).map(|gate| (gate, 0.0));
        let required = self.requirements.set().chain(implied).map(|set| (Level::Requirement, set));
        let check = |(level, (gate, threshold)): (_, (G, _))| {
            Check::new(prefix, &gate.to_string(), level, threshold, measure(gate))
        };
        required.chain(self.warnings.set().map(|set| (Level::Warning, set))).map(check).collect()
    }
}
