//! Why an exchange cannot be used.

use std::fmt;

use smol_str::SmolStr;

use super::terms::CLOCK_SKEW_SECONDS;
use crate::normalize::{Malformed, MalformedKind};
use crate::route::Rounded;
use crate::text::separated;

/// An exchange that a gate could not use. `Display` is the cause's.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{cause}")]
pub struct Unusable {
    index: usize,
    pub(super) among: usize,
    cause: UnusableCause,
    /// The guards that it asked, unless its request cannot be read.
    pub(crate) asked: Option<Vec<SmolStr>>,
}

impl Unusable {
    pub(crate) fn new(
        index: usize,
        among: usize,
        cause: UnusableCause,
        asked: Option<Vec<SmolStr>>,
    ) -> Self {
        Self { index, among, cause, asked }
    }

    /// Its position among the exchanges, from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// What is wrong with it.
    pub fn cause(&self) -> &UnusableCause {
        &self.cause
    }

    /// Whether asking again cannot help.
    pub(crate) fn is_cut_short(&self) -> bool {
        self.cause == UnusableCause::CutShort
    }
}

/// Why an exchange cannot be used, in the order in which that is checked.
///
/// `Display` is what a log keeps, so it quotes neither the state nor an argument that is not disclosed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum UnusableCause {
    /// The host's call gave no response.
    CallFailed {
        /// The host's own error.
        error: String,
    },
    /// It gives no records.
    Malformed(Malformed),
    /// It was received longer ago than `max_answer_age_seconds`.
    TooOld {
        /// Its age.
        seconds: f64,
        /// The greatest age allowed.
        limit: f64,
    },
    /// It is dated more than a minute after `now`.
    FromTheFuture {
        /// How far after.
        seconds: f64,
    },
    /// Its request does not hold the subject where `subject_at` says.
    OtherSubject {
        /// The JSON Pointers that were tried.
        places: Vec<String>,
        /// What it holds there.
        found: Found,
    },
    /// Its request lacks one of the action's arguments beside the subject.
    MissingArgument {
        /// The argument's name.
        argument: String,
    },
    /// Its request has another value for one of the action's arguments.
    OtherArgument {
        /// The argument's name.
        argument: String,
        /// If the argument is disclosed, the request's value and then the action's, as JSON.
        values: Option<[String; 2]>,
    },
    /// It words a guard's question otherwise than the policy does.
    OtherWording {
        /// The question's id.
        question: String,
        /// What differs.
        difference: String,
    },
    /// It asks a guard's question with one option, which any model answers with certainty.
    SingleOption {
        /// The question's id.
        question: String,
    },
    /// Its response adds a version to the pinned name, and the calibration did not measure that one.
    OtherVersion {
        /// The model that was asked for.
        pinned: String,
        /// The name that the response gives.
        answered: String,
    },
    /// The server says that it did not read all of the input.
    CutShort,
    /// A log kept no more of it than this text.
    Logged(String),
}

/// What a request holds where the subject should be.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Found {
    /// No string or number.
    Nothing,
    /// Another id.
    Id(String),
    /// Words, which may be a customer's. Mentioning the subject does not make a request about it.
    Prose,
}

impl fmt::Display for UnusableCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CallFailed { .. } => f.write_str("the call failed"),
            Self::Malformed(error) => match (error.kind(), error.side()) {
                (MalformedKind::Compressed, Some(side)) => {
                    write!(f, "the {side} is compressed with zstd or gzip; pass the JSON inside it")
                }
                (MalformedKind::Multipart, Some(side)) => {
                    write!(
                        f,
                        "the {side} is a multipart form; pass the JSON in its part named request"
                    )
                }
                _ => error.fmt(f),
            },
            Self::TooOld { seconds, limit } => {
                let age = Rounded::apart(*seconds, *limit, 0);
                write!(f, "the answer is {age} seconds old, limit {limit}")
            }
            Self::FromTheFuture { seconds } => {
                let lead = Rounded::apart(*seconds, CLOCK_SKEW_SECONDS, 0);
                write!(f, "the answer is dated {lead} seconds in the future")
            }
            Self::OtherSubject { places, found } => {
                write!(
                    f,
                    "the request does not name the subject at {}",
                    separated(places, " or ")
                )?;
                if *found == Found::Prose {
                    f.write_str(
                        ", which holds other text (a mention does not count: send the subject as a JSON \
                         member of its own and point subject_at at it, or write subject_at: unchecked)",
                    )?;
                }
                Ok(())
            }
            Self::MissingArgument { argument } => {
                write!(f, "the request lacks the argument {argument} beside the subject")
            }
            Self::OtherArgument { argument, values: Some([asked, own]) } => {
                write!(f, "the request has {argument} {asked}, and the action {own}")
            }
            Self::OtherArgument { argument, values: None } => {
                write!(f, "the request has another {argument} than the action")
            }
            Self::OtherWording { question, difference } => {
                write!(f, "question {question} is not worded as in the policy ({difference})")
            }
            Self::SingleOption { question } => {
                write!(f, "question {question} offers one option, so its answer says nothing")
            }
            Self::OtherVersion { pinned, answered } => {
                write!(
                    f,
                    "{answered} answered, and {pinned} was calibrated (calibrate on its answers)"
                )
            }
            Self::CutShort => {
                f.write_str("the server cut the input short, so the model did not read all of it")
            }
            Self::Logged(text) => f.write_str(text),
        }
    }
}
