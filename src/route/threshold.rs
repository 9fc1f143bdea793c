//! What the router does with one answer at any threshold that its probability reaches, leaving
//! aside `pin`, `consensus` and the calibration. Calibration asks this, to count what would act.

use super::one_record::{allows, exceeds, reaches, totals_one};
use crate::policy::Decision;

/// Whether it acts on `selected`, which has `probability`, beside the `others`. Without a decision
/// any option is allowed, and there is no margin.
pub(crate) fn would_act(
    decision: Option<&Decision>,
    selected: &str,
    probability: f64,
    others: impl Iterator<Item = f64> + Clone,
) -> bool {
    let lead = probability - others.clone().fold(0.0, f64::max);
    is_distribution(others.chain([probability]))
        && decision.is_none_or(|decision| allows(decision, selected))
        && leads(lead, decision.map_or(0.0, |decision| decision.min_margin))
}

/// The same for a record, which can be flawed in more ways.
#[cfg(feature = "log")]
pub(crate) fn would_act_on(decision: &Decision, record: &crate::Record) -> bool {
    let standing = super::one_record::consistent(decision, record);
    !record.refused() && standing.is_ok_and(|(_, lead)| leads(lead, decision.min_margin))
}

/// Whether it takes these numbers for the probabilities of all of a question's options.
pub(crate) fn is_distribution(numbers: impl Iterator<Item = f64> + Clone) -> bool {
    totals_one(numbers.clone().sum(), || numbers.clone())
        && numbers.into_iter().all(|number| (0.0..=1.0).contains(&number))
}

fn leads(lead: f64, min_margin: f64) -> bool {
    reaches(lead, min_margin) && exceeds(lead, 0.0)
}
