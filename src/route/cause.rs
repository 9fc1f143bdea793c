//! Why an answer is held: the reasons that receipts list, and the findings behind them.

use smol_str::SmolStr;

use crate::record::Record;
use crate::word::words;

words! {
    /// Why an answer is not acted on.
    #[non_exhaustive]
    pub enum Reason {
        /// No record answers the question.
        NoRecord = "no_record",
        /// Several records answer it, and the decision asks for no consensus.
        AmbiguousRecords = "ambiguous_records",
        /// The model declined to answer.
        Refused = "refused",
        /// The request went to a model that the decision does not list.
        UnpinnedModel = "unpinned_model",
        /// The response came from another model than the pinned one.
        ModelMismatch = "model_mismatch",
        /// The answer has no probabilities.
        MarginUnavailable = "margin_unavailable",
        /// The answer contradicts itself, or selects an option that is not allowed.
        Inconsistent = "inconsistent",
        /// The selected option's probability is under `act_at`.
        BelowThreshold = "below_threshold",
        /// Its lead over the next option is under `min_margin`, or there is none.
        BelowMargin = "below_margin",
        /// The decision requires a calibration, and has none.
        CalibrationMissing = "calibration_missing",
        /// The calibration is too old, is dated in the future, or cannot be dated.
        CalibrationStale = "calibration_stale",
        /// One model answered twice.
        DuplicateModel = "duplicate_model",
        /// A model of the consensus has yet to answer.
        ConsensusIncomplete = "consensus_incomplete",
        /// Too few models selected the same option.
        ConsensusDisagreement = "consensus_disagreement",
        /// The models agree, but their probabilities lie too far apart.
        ConsensusDivergence = "consensus_divergence",
    }
}

/// What the router found, with the numbers. Text is made of it only when someone asks.
#[derive(Debug, Clone)]
pub(super) enum Cause {
    NoRecord,
    Ambiguous(usize),
    InRecord(Record, Flaw),
    CalibrationMissing,
    CalibrationUndated,
    CalibrationStale { days: f64 },
    CalibrationAhead,
    AskedTwice(SmolStr),
    AnsweredTwice(SmolStr),
    Incomplete { votes: usize, missing: SmolStr },
    TooFewVotes(usize),
    Dissent,
    TiedVote,
    Divergence(f64),
    DifferentOptions,
}

/// What is wrong with one record.
#[derive(Debug, Clone, Copy)]
pub(super) enum Flaw {
    Refused,
    Unpinned,
    OutsideConsensus,
    OtherModelAnswered,
    NoProbabilities,
    KeysAreNotOptions,
    NotProbabilities,
    Total(f64),
    NoOptionSelected,
    NotAllowed,
    NotMostProbable,
    ScoreIsNotMean(f64),
    BelowThreshold(f64),
    BelowMargin(f64),
    CoinFlip,
}

impl Cause {
    pub(super) fn reason(&self) -> Reason {
        match self {
            Self::NoRecord => Reason::NoRecord,
            Self::Ambiguous(_) => Reason::AmbiguousRecords,
            Self::InRecord(_, flaw) => flaw.reason(),
            Self::CalibrationMissing => Reason::CalibrationMissing,
            Self::CalibrationUndated | Self::CalibrationStale { .. } | Self::CalibrationAhead => {
                Reason::CalibrationStale
            }
            Self::AskedTwice(_) | Self::AnsweredTwice(_) => Reason::DuplicateModel,
            Self::Incomplete { .. } => Reason::ConsensusIncomplete,
            Self::TooFewVotes(_) | Self::Dissent | Self::TiedVote => Reason::ConsensusDisagreement,
            Self::Divergence(_) => Reason::ConsensusDivergence,
            Self::DifferentOptions => Reason::Inconsistent,
        }
    }
}

impl Flaw {
    pub(super) fn of(self, record: &Record) -> Cause {
        Cause::InRecord(record.clone(), self)
    }

    fn reason(self) -> Reason {
        match self {
            Self::Refused => Reason::Refused,
            Self::Unpinned | Self::OutsideConsensus => Reason::UnpinnedModel,
            Self::OtherModelAnswered => Reason::ModelMismatch,
            Self::NoProbabilities => Reason::MarginUnavailable,
            Self::KeysAreNotOptions
            | Self::NotProbabilities
            | Self::Total(_)
            | Self::NoOptionSelected
            | Self::NotAllowed
            | Self::NotMostProbable
            | Self::ScoreIsNotMean(_) => Reason::Inconsistent,
            Self::BelowThreshold(_) => Reason::BelowThreshold,
            Self::BelowMargin(_) | Self::CoinFlip => Reason::BelowMargin,
        }
    }
}
