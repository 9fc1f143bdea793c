//! The cases in which the JavaScript adapter acts, and we hold.
//!
//! They are tested only when nothing else holds an answer, so every other result stays the adapter's.

use smol_str::StrExt;

use super::cause::{Cause, Flaw};
use super::consensus::{Tally, repeated};
use super::one_record::{exceeds, standing};
use crate::policy::{Decision, Millis, Pin, short_name};
use crate::record::Record;

#[inline]
pub(super) fn judge(
    decision: &Decision,
    answers: &[&Record],
    selected: Option<&str>,
    now: Option<Millis>,
    causes: &mut Vec<Cause>,
) {
    for record in answers.iter().filter(|record| another_model_answered(decision, record)) {
        causes.push(Flaw::OtherModelAnswered.of(record));
    }
    for record in answers.iter().filter(|record| is_coin_flip(record)) {
        causes.push(Flaw::CoinFlip.of(record));
    }
    if answers.len() > 1 {
        judge_consensus(answers, selected, causes);
    }
    if let (true, Some(calibration), Some(now)) =
        (decision.require_calibration, &decision.calibration, now)
        && calibration.is_ahead_of(now)
    {
        causes.push(Cause::CalibrationAhead);
    }
}

fn judge_consensus(answers: &[&Record], selected: Option<&str>, causes: &mut Vec<Cause>) {
    let tally = Tally::of(answers);
    causes.extend((tally.runner_up_votes == tally.votes).then_some(Cause::TiedVote));
    let echoes = answers.iter().filter_map(|record| record.model_echo());
    let names = echoes.map(|echo| short_name(echo).to_ascii_lowercase_smolstr());
    causes.extend(repeated(names).map(Cause::AnsweredTwice));
    causes.extend(options_differ(answers, selected).then_some(Cause::DifferentOptions));
}

#[inline]
fn another_model_answered(decision: &Decision, record: &Record) -> bool {
    let accepts = |pin: &Pin| pin.was_asked(record) && pin.accepts_echo(record.model_echo());
    !decision.pins.is_empty() && !decision.pins_near(record.model()).iter().any(accepts)
}

#[inline]
fn is_coin_flip(record: &Record) -> bool {
    standing(record).is_some_and(|(_, lead)| !exceeds(lead, 0.0))
}

/// Whether those who selected one option chose it from different sets.
fn options_differ(answers: &[&Record], selected: Option<&str>) -> bool {
    fn sorted(record: &Record) -> Vec<&str> {
        let mut options: Vec<_> = record.options().collect();
        options.sort_unstable();
        options
    }
    let mut voters = answers.iter().filter(|record| record.selected() == selected);
    let Some(first) = voters.next() else { return false };
    voters.any(|other| !first.options().eq(other.options()) && sorted(first) != sorted(other))
}
