//! Judges one answer by itself.

use super::cause::{Cause, Flaw};
use crate::policy::Decision;
use crate::record::Record;

/// Binary rounding never decides: 0.7 − 0.2 meets a margin of 0.5. This is far above the error of
/// any sum of probabilities, and far below any difference that a model means.
pub(crate) const SLACK: f64 = 1e-9;

/// How far a total may always lie from 1.
pub(crate) const TOTAL_ALLOWANCE: f64 = 0.01;
/// How far rounding to two decimals can move one probability, and how far we let it move a total.
const ROUNDING_ERROR: f64 = 0.005;
pub(crate) const MOST_ROUNDING: f64 = 0.05;
/// How far a score may always lie from the mean of its levels, and how far at most.
const SCORE_ALLOWANCE: f64 = 0.05;
const MOST_SCORE_ALLOWANCE: f64 = 0.5;

/// Whether `value` is at least `bound`, but for binary rounding.
#[inline]
pub(crate) fn reaches(value: f64, bound: f64) -> bool {
    value >= bound - SLACK
}

#[inline]
pub(super) fn exceeds(value: f64, bound: f64) -> bool {
    !reaches(bound, value)
}

pub(super) fn judge(decision: &Decision, record: &Record, causes: &mut Vec<Cause>) {
    let mut found = |flaw: Flaw| causes.push(flaw.of(record));
    if record.refused() {
        return found(Flaw::Refused);
    }
    if !decision.pins.is_empty()
        && !decision.pins_near(record.model()).iter().any(|pin| pin.was_asked(record))
    {
        found(Flaw::Unpinned);
    }
    match consistent(decision, record) {
        Err(flaw) => found(flaw),
        Ok((probability, lead)) => {
            if !reaches(probability, decision.act_at) {
                found(Flaw::BelowThreshold(probability));
            }
            if !reaches(lead, decision.min_margin) {
                found(Flaw::BelowMargin(lead));
            }
        }
    }
}

/// The selected option's probability, and its lead over the best of the others.
#[inline]
pub(super) fn standing(record: &Record) -> Option<(f64, f64)> {
    let selected = Some(record.selected_position()?);
    let (mut own, mut best_other) = (None, 0.0);
    for (option, probability) in record.probabilities_by_position()? {
        if option == selected {
            own = probability;
        } else if probability? > best_other {
            best_other = probability?;
        }
    }
    own.map(|own| (own, own - best_other))
}

/// The answer's [`standing`], if it is a distribution over the options that supports its choice.
#[inline]
pub(super) fn consistent(decision: &Decision, record: &Record) -> Result<(f64, f64), Flaw> {
    let given = record.probabilities_by_position().ok_or(Flaw::NoProbabilities)?;
    let options = record.option_count();
    if given.len() != options {
        return Err(Flaw::KeysAreNotOptions);
    }
    let (mut total, mut mean) = (0.0, 0.0);
    for (option, number) in given {
        let option = option.ok_or(Flaw::KeysAreNotOptions)?;
        let probability =
            number.filter(|p| (0.0..=1.0).contains(p)).ok_or(Flaw::NotProbabilities)?;
        total += probability;
        mean += f64::from(option) * probability;
    }
    let numbers =
        || record.probabilities_by_position().into_iter().flatten().filter_map(|(_, p)| p);
    if !totals_one(total, numbers) {
        return Err(Flaw::Total(total));
    }

    let (probability, lead) = standing(record).ok_or(Flaw::NoOptionSelected)?;
    if !allows(decision, record.selected().ok_or(Flaw::NoOptionSelected)?) {
        return Err(Flaw::NotAllowed);
    }
    if !reaches(lead, 0.0) {
        return Err(Flaw::NotMostProbable);
    }

    if let Some(position) = record.score_position() {
        let top = options as f64 - 1.0;
        let allowance = (SCORE_ALLOWANCE + (1.0 - total).abs() * top).min(MOST_SCORE_ALLOWANCE);
        if !reaches(position, 0.0)
            || exceeds(position, top)
            || exceeds((position - mean).abs(), allowance)
        {
            return Err(Flaw::ScoreIsNotMean(mean));
        }
    }
    Ok((probability, lead))
}

#[inline]
pub(super) fn allows(decision: &Decision, option: &str) -> bool {
    decision.allowed.iter().any(|allowed| allowed == option)
}

/// Whether `total`, the sum of `numbers`, is 1 but for a vendor's rounding.
#[inline]
pub(super) fn totals_one<I: Iterator<Item = f64>>(total: f64, numbers: impl Fn() -> I) -> bool {
    let gap = (1.0 - total).abs();
    !exceeds(gap, TOTAL_ALLOWANCE) || !exceeds(gap, rounding_allowance(total, numbers))
}

/// How far from 1 a vendor that sends two decimals may have rounded this total. Any option may
/// have been rounded down, but one that shows 0 cannot have been rounded up.
#[cold]
fn rounding_allowance<I: Iterator<Item = f64>>(total: f64, numbers: impl Fn() -> I) -> f64 {
    if numbers().any(|p| exceeds((p - (100.0 * p).round() / 100.0).abs(), 0.0)) {
        return 0.0;
    }
    let rounded = numbers().filter(|&p| total < 1.0 || p != 0.0).count();
    (ROUNDING_ERROR * rounded as f64).min(MOST_ROUNDING)
}
