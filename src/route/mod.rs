//! The one router. The gate, log replay and calibration all ask it.

mod cause;
mod consensus;
mod explain;
mod one_record;
mod routing;
mod safeguards;
#[cfg(feature = "calibrate")]
mod threshold;

use std::sync::Arc;

use smallvec::SmallVec;
use time::OffsetDateTime;

pub use cause::Reason;
pub(crate) use explain::Rounded;
#[cfg(feature = "calibrate")]
pub(crate) use one_record::MOST_ROUNDING;
#[cfg(feature = "eval")]
pub(crate) use one_record::SLACK;
pub(crate) use one_record::{TOTAL_ALLOWANCE, reaches};
pub(crate) use routing::Conclusion;
pub use routing::{Outcome, Routing};
#[cfg(all(feature = "calibrate", feature = "log"))]
pub(crate) use threshold::would_act_on;
#[cfg(feature = "calibrate")]
pub(crate) use threshold::{is_distribution, would_act};

use self::cause::Cause;
use crate::policy::{Below, Decision, DecisionError, Millis, Policy};
use crate::record::Record;

/// Decides whether the answers to `question` are good enough to act on.
///
/// Records for other questions are ignored. `now` dates the calibration: with `None`, a decision
/// that requires one never acts.
///
/// `Outcome::Act` says that the *answer* is sure, which may be a sure "no". Ask
/// [`check_action`](crate::check_action) whether it authorizes an operation, or let a
/// [`Gate`](crate::Gate) do all of it.
///
/// # Errors
///
/// If the policy has no decision for `question`.
///
/// # Examples
///
/// ```
/// use curbi_decisions::*;
///
/// let policy = compile_decision_policy(r#"{"decisions": {"spam": {"allowed": ["true"], "act_at": 0.9}}}"#)?;
/// let answer = |p: f64| {
///     let request = r#"{"model": "jev-1.13.0", "questions": {"spam": {"type": "noul"}}}"#;
///     let response = format!(r#"{{"answers": {{"spam": {{"type": "noul", "noul": {p}}}}}}}"#);
///     normalize_systemone(Provider::TYPESAFE, Body::bytes(request), Body::bytes(&response), None)
/// };
/// assert_eq!(route(&policy, "spam", &answer(0.97)?, None)?.outcome(), Outcome::Act);
///
/// let unsure = route(&policy, "spam", &answer(0.8)?, None)?;
/// assert_eq!(unsure.outcome(), Outcome::HandOff);
/// assert_eq!(unsure.reasons(), [Reason::BelowThreshold]);
/// assert_eq!(unsure.to_string(), "true at 0.8, needs 0.9");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn route(
    policy: &Policy,
    question: &str,
    records: &[Record],
    now: impl Into<Option<OffsetDateTime>>,
) -> Result<Routing, DecisionError> {
    let decision = policy.decision(question)?;
    Ok(route_answers(decision, &answers_to(decision, records), now.into()))
}

/// The records that answer this decision's question.
#[inline]
pub(crate) fn answers_to<'r>(
    decision: &Decision,
    records: &'r [Record],
) -> SmallVec<[&'r Record; 4]> {
    let question = decision.id.as_str();
    let mut answers = SmallVec::new();
    for record in records.iter().filter(|record| record.answers(question)) {
        answers.push(record);
    }
    answers
}

/// Routes records that all answer this decision's question.
#[inline]
pub(crate) fn route_answers(
    decision: &Arc<Decision>,
    answers: &[&Record],
    now: Option<OffsetDateTime>,
) -> Routing {
    let now = now.map(Millis::from);
    Routing::new(decision, now, judge(decision, answers, now))
}

/// What the router makes of some answers, still borrowing from them.
struct Judgment<'a> {
    selected: Option<&'a str>,
    /// None, if the outcome is to act.
    causes: Vec<Cause>,
    next_model: Option<&'a str>,
}

fn judge<'a>(decision: &'a Decision, answers: &[&'a Record], now: Option<Millis>) -> Judgment<'a> {
    let undecidable = |cause| Judgment { selected: None, causes: vec![cause], next_model: None };
    let mut causes = Vec::new();
    let (selected, missing) = match (answers, &decision.consensus) {
        ([], _) => return undecidable(Cause::NoRecord),
        ([record], None) => {
            one_record::judge(decision, record, &mut causes);
            (record.selected(), None)
        }
        (_, None) => return undecidable(Cause::Ambiguous(answers.len())),
        (_, Some(rule)) => {
            let vote = consensus::judge(decision, rule, answers, &mut causes);
            (vote.selected, vote.missing)
        }
    };
    if let Some(cause) = calibration_cause(decision, now) {
        causes.push(cause);
    }
    if causes.is_empty() {
        safeguards::judge(decision, answers, selected, now, &mut causes);
    }
    Judgment { selected, causes, next_model: missing.filter(|_| decision.below == Below::Escalate) }
}

/// Whether the answers would be held even if nothing else were wrong with them: for the wrong
/// model, a coin flip, a hollow consensus or a calibration from the future.
#[cfg(any(feature = "flow", feature = "log"))]
pub(crate) fn trips_a_safeguard(
    decision: &Decision,
    answers: &[&Record],
    selected: Option<&str>,
    now: OffsetDateTime,
) -> bool {
    let mut causes = Vec::new();
    safeguards::judge(decision, answers, selected, Some(now.into()), &mut causes);
    !causes.is_empty()
}

#[inline]
fn calibration_cause(decision: &Decision, now: Option<Millis>) -> Option<Cause> {
    match (decision.require_calibration, &decision.calibration, now) {
        (false, ..) => None,
        (true, None, _) => Some(Cause::CalibrationMissing),
        (true, Some(_), None) => Some(Cause::CalibrationUndated),
        (true, Some(calibration), Some(now)) => calibration
            .is_older_than(decision.max_calibration_age_days, now)
            .then(|| Cause::CalibrationStale { days: calibration.age_in_days(now) }),
    }
}
