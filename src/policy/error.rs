//! Why a policy does not compile, or cannot be applied. The messages are the adapter's.

use super::compile::MEMBERS;
use crate::json::{JsonError, JsonErrorKind, Value};
use crate::text::suggestion;

/// A policy that does not compile.
///
/// `Display` is the JavaScript adapter's message, and [`hint`](Self::hint) says how to mend it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.fault)]
pub struct PolicyError(Box<Inner>);

#[derive(Debug, Clone, PartialEq, Eq)]
struct Inner {
    fault: Fault,
    hint: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
enum Fault {
    #[error("policy: {0}")]
    Json(JsonError),
    #[error("policy.decisions: object")]
    NoDecisions,
    #[error("policy.decisions.{0}: {1}")]
    Decision(String, Rule),
}

/// The rule that a decision breaks.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(super) enum Rule {
    #[error("object")]
    Object,
    #[error("unknown field {0}")]
    UnknownField(String),
    #[error("allowed: non-empty list of options")]
    Allowed,
    #[error("act_at: number in (0,1]")]
    ActAt,
    #[error("min_margin: number in [0,1]")]
    MinMargin,
    #[error("below: hand_off, escalate or deny")]
    Below,
    #[error("pin: list of {{provider, model}}")]
    Pin,
    #[error("consensus.models: non-empty list")]
    ConsensusModels,
    #[error("consensus.require: \"all\" or 1..models")]
    ConsensusRequire,
    #[error("consensus.max_divergence: number in [0,1]")]
    ConsensusDivergence,
    #[error("calibration: {{dataset, accuracy_at_threshold, measured_at}}")]
    Calibration,
    #[error("require_calibration: boolean")]
    RequireCalibration,
    #[error("max_calibration_age_days: positive number")]
    MaxCalibrationAge,
    #[error("operations: {{allowed option: operation}}")]
    Operations,
}

impl PolicyError {
    fn new(fault: Fault, hint: Option<String>) -> Self {
        Self(Box::new(Inner { fault, hint }))
    }

    pub(super) fn not_json(error: JsonError, text: &[u8]) -> Self {
        let (line, column) = error.line_and_column(text);
        let (before, after) = text.split_at_checked(error.offset()).unwrap_or_default();
        let slip = match (error.kind(), before.trim_ascii_end(), after) {
            (JsonErrorKind::Syntax, [.., b','], [b'}' | b']', ..]) => {
                ": JSON allows no comma before it"
            }
            (JsonErrorKind::Syntax, _, [b'/' | b'#', ..]) => {
                ": JSON has no comments, but a policy in YAML may"
            }
            (JsonErrorKind::Syntax, [.., b'}'], [b'{', ..]) => {
                ": a policy is one object, not JSON lines"
            }
            (JsonErrorKind::Syntax, _, []) => ": the text ends too soon",
            _ => "",
        };
        Self::new(Fault::Json(error), Some(format!("see line {line}, column {column}{slip}")))
    }

    pub(super) fn no_decisions(policy: Value<'_>) -> Self {
        let slip = match policy.get("schema_version") {
            Some(_) => Some("this is a contract for curbi eval, not a policy".to_owned()),
            None => misspelt(Some(policy), &["decisions"]),
        };
        let general = "is this a policy? One has \"decisions\", with a decision for each question";
        Self::new(Fault::NoDecisions, Some(slip.unwrap_or_else(|| general.to_owned())))
    }

    pub(super) fn in_decision(id: &str, rule: Rule, decision: Value<'_>) -> Self {
        let hint = rule.hint(decision);
        Self::new(Fault::Decision(id.to_owned(), rule), hint)
    }

    /// The id of the decision that is wrong.
    pub fn decision(&self) -> Option<&str> {
        match &self.0.fault {
            Fault::Decision(id, _) => Some(id),
            _ => None,
        }
    }

    /// Why the text is not strict JSON, if that is the fault.
    pub fn json_error(&self) -> Option<&JsonError> {
        match &self.0.fault {
            Fault::Json(error) => Some(error),
            _ => None,
        }
    }

    /// What the message leaves out: the place in the text, or the name that was probably meant.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }
}

impl Rule {
    fn hint(&self, decision: Value<'_>) -> Option<String> {
        let items = |key| decision.get(key).into_iter().flat_map(Value::items);
        match self {
            Self::UnknownField(field) => suggestion(field, MEMBERS)
                .or_else(|| Some(format!("a decision may have {}", MEMBERS.join(", ")))),
            Self::Allowed => items("allowed").any(|option| !option.is_string()).then(|| {
                "options are text, so put quotes around \"true\", \"false\" and numbers".to_owned()
            }),
            Self::ActAt => quoted_number(decision.get("act_at")),
            Self::MinMargin => quoted_number(decision.get("min_margin")),
            Self::MaxCalibrationAge => quoted_number(decision.get("max_calibration_age_days")),
            Self::Below => {
                suggestion(decision.get("below")?.as_str()?, ["hand_off", "escalate", "deny"])
            }
            Self::Pin => items("pin").find_map(|pin| misspelt(Some(pin), &["provider", "model"])),
            Self::ConsensusModels | Self::ConsensusRequire | Self::ConsensusDivergence => {
                misspelt(decision.get("consensus"), &["models", "require", "max_divergence"])
            }
            Self::Calibration => {
                let calibration = decision.get("calibration")?;
                let date = calibration.get("measured_at").map(Value::as_str);
                let is_wrong = date.is_some_and(|date| date.and_then(super::date::parse).is_none());
                misspelt(Some(calibration), &["dataset", "accuracy_at_threshold", "measured_at"])
                    .or_else(|| is_wrong.then(|| DATE_HINT.to_owned()))
            }
            Self::Operations => {
                let allowed = || items("allowed").filter_map(Value::as_str);
                let known: foldhash::HashSet<_> = allowed().collect();
                let mut mapped = decision.get("operations")?.as_object()?.iter();
                let (option, _) = mapped.find(|(option, _)| !known.contains(option))?;
                let mend =
                    suggestion(option, allowed()).unwrap_or_else(|| "add it there".to_owned());
                Some(format!("\"{option}\" is not in allowed; {mend}"))
            }
            _ => None,
        }
    }
}

const DATE_HINT: &str = "measured_at is a real date, such as 2026-10-30 or 2026-10-30T12:00:00Z";

fn quoted_number(given: Option<Value<'_>>) -> Option<String> {
    Some(format!("\"{}\" is text; write a number, without quotes", given?.as_str()?))
}

/// Finds a key of `object` that is probably a misspelling of a `needed` one which it lacks.
fn misspelt(object: Option<Value<'_>>, needed: &[&str]) -> Option<String> {
    let object = object?.as_object()?;
    let missing: Vec<_> = needed.iter().copied().filter(|key| object.get(key).is_none()).collect();
    object.iter().filter(|(key, _)| !needed.contains(key)).find_map(|(key, _)| {
        Some(format!("\"{key}\" is unknown; {}", suggestion(key, missing.iter().copied())?))
    })
}

/// A question, result or set of records that does not belong to the policy beside it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecisionError {
    /// The policy has no decision for this question.
    #[error("no policy for decision {question}")]
    Unknown {
        /// The id that was asked for.
        question: String,
        /// The id that was probably meant.
        nearest: Option<String>,
    },
    /// The result is about another question, comes from another policy, or was read back from JSON.
    #[error("result was not routed for decision {question} under this policy")]
    ForeignResult {
        /// The id that was asked for.
        question: String,
    },
    /// Routing these records does not give this result.
    #[error("result does not follow from these records for decision {question}")]
    ForeignRecords {
        /// The id that was asked for.
        question: String,
    },
}
