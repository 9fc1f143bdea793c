//! What the router found, in words.

use std::fmt::{self, Display, Formatter};

use super::cause::{Cause, Flaw};
use super::{Outcome, Routing};
use crate::json::Json;
use crate::policy::Decision;
use crate::record::Record;
use crate::text::{Printable, separated};

/// A sentence names no more causes than this, however many records there were.
const MOST_CAUSES: usize = 6;

impl Display for Routing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let selected = self.selected().unwrap_or("no option");
        let Some(origin) = self.origin.as_ref().filter(|_| self.outcome() != Outcome::Act) else {
            return write!(f, "{}: {}", Printable(selected), self.outcome());
        };
        let causes = origin.causes.iter().take(MOST_CAUSES);
        let decision = &*origin.decision;
        let explained =
            causes.map(|cause| fmt::from_fn(move |f| explain(cause, decision, selected, f)));
        Printable(separated(explained, "; ")).fmt(f)?;
        match origin.causes.len().saturating_sub(MOST_CAUSES) {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

fn explain(
    cause: &Cause,
    decision: &Decision,
    selected: &str,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let (needed, max_divergence) =
        decision.consensus.as_ref().map_or((0, 0.0), |rule| (rule.needed, rule.max_divergence));
    let short_of_votes =
        |f: &mut Formatter<'_>, votes| write!(f, "{selected} has {votes} of {needed} votes needed");
    match cause {
        Cause::NoRecord => write!(f, "no exchange answers question {}", decision.id),
        Cause::Ambiguous(count) => {
            write!(f, "{count} answers, where the policy has no consensus and takes one")
        }
        Cause::InRecord(record, flaw) => {
            if decision.consensus.is_some() {
                write!(f, "from {}, ", record.model())?;
            }
            explain_flaw(*flaw, record, decision, f)
        }
        Cause::CalibrationMissing => f.write_str("the policy requires a calibration, and has none"),
        Cause::CalibrationUndated => f.write_str("no time was given to date the calibration by"),
        Cause::CalibrationStale { days } => {
            let limit = decision.max_calibration_age_days;
            write!(
                f,
                "the calibration is {} days old, limit {limit}",
                Rounded::apart(*days, limit, 0)
            )
        }
        Cause::CalibrationAhead => f.write_str("the calibration is dated in the future"),
        Cause::AskedTwice(model) => write!(f, "{model} was asked twice"),
        Cause::AnsweredTwice(model) => write!(f, "{model} gave two of the answers"),
        Cause::Incomplete { votes, missing } => {
            short_of_votes(f, votes)?;
            write!(f, ", and {missing} has not answered")
        }
        Cause::TooFewVotes(votes) => short_of_votes(f, votes),
        Cause::Dissent => write!(f, "not every model selected {selected}"),
        Cause::TiedVote => write!(f, "another option has as many votes as {selected}"),
        Cause::Divergence(span) => {
            let span = Rounded::against(*span, max_divergence);
            write!(f, "the probabilities for {selected} differ by {span}, limit {max_divergence}")
        }
        Cause::DifferentOptions => write!(f, "the models chose {selected} from different options"),
    }
}

fn explain_flaw(
    flaw: Flaw,
    record: &Record,
    decision: &Decision,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    let selected = record.selected().unwrap_or("nothing");
    let (provider, model) = (record.provider(), record.model());
    match flaw {
        Flaw::Refused => f.write_str("the model declined to answer"),
        Flaw::Unpinned => {
            let pins = decision.pins.iter();
            let pins = pins
                .map(|pin| fmt::from_fn(move |f| write!(f, "{} at {}", pin.model, pin.provider)));
            write!(
                f,
                "{model} at {provider} was asked, and the policy pins {}",
                separated(pins, " or ")
            )
        }
        Flaw::OutsideConsensus => f.write_str("an answer that the consensus does not list"),
        Flaw::OtherModelAnswered => match record.model_echo() {
            Some(echo) => write!(
                f,
                "{echo} answered for {model} (to accept it, calibrate it and give the pin \"echo\": {})",
                echo.to_text()
            ),
            None => f.write_str("the response names no model, and the pin's echo demands one"),
        },
        Flaw::NoProbabilities => write!(f, "{selected} comes without probabilities"),
        Flaw::KeysAreNotOptions => {
            f.write_str("the probabilities are not for the options that were asked")
        }
        Flaw::NotProbabilities => f.write_str("a probability is not a number from 0 to 1"),
        Flaw::Total(total) => {
            write!(f, "the probabilities total {}, not 1", Rounded::against(total, 1.0))
        }
        Flaw::NoOptionSelected => write!(f, "{selected} was selected, which is not an option"),
        Flaw::NotAllowed => write!(f, "{selected} is not an option that the policy allows"),
        Flaw::NotMostProbable => write!(f, "{selected} was selected, but is not the most probable"),
        Flaw::ScoreIsNotMean(mean) => {
            let score = record.score_position().unwrap_or_default();
            write!(
                f,
                "the score is {score}, but its probabilities give {}",
                Rounded::against(mean, score)
            )
        }
        Flaw::BelowThreshold(probability) => {
            let needed = decision.act_at;
            write!(f, "{selected} at {}, needs {needed}", Rounded::against(probability, needed))
        }
        Flaw::BelowMargin(lead) => {
            let needed = decision.min_margin;
            write!(f, "{selected} leads by {}, needs {needed}", Rounded::against(lead, needed))
        }
        Flaw::CoinFlip => write!(f, "{selected} ties with another option"),
    }
}

/// A number with few decimals, but enough that it never reads as the limit which it missed.
pub(crate) struct Rounded(f64);

impl Rounded {
    pub(crate) fn new(number: f64) -> Self {
        Self::against(number, 1.0)
    }

    fn against(number: f64, limit: f64) -> Self {
        Self::apart(number, limit, 4)
    }

    pub(crate) fn apart(number: f64, limit: f64, decimals: i32) -> Self {
        let mut roundings =
            (decimals..12).map(|places| 10_f64.powi(places)).map(|by| (number * by).round() / by);
        let same_side = |rounded: &f64| rounded.partial_cmp(&limit) == number.partial_cmp(&limit);
        // Adding zero turns -0 into 0.
        Self(roundings.find(same_side).unwrap_or(number) + 0.0)
    }
}

impl Display for Rounded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
