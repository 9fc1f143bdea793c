//! Why a calibration could not be made or written.

use std::path::PathBuf;

use crate::ask::QuestionError;
use crate::data;
use crate::policy::{DecisionError, PolicyError};
use crate::policy_file::PolicyFileError;

/// Why a calibration could not be made or written. Too little evidence is no error: it gives a
/// [`Calibration`](super::Calibration) without a threshold.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An accuracy or a confidence is not strictly between 0 and 1.
    #[error("{name} must lie strictly between 0 and 1, such as 0.95 for 95%; it is {value}")]
    Target {
        /// `accuracy` or `confidence`.
        name: &'static str,
        /// What was given.
        value: f64,
    },
    /// The policy has no decision for the question.
    #[error(transparent)]
    Question(#[from] DecisionError),
    /// A file cannot be read or written, or the data is malformed or does not fit the policy.
    #[error(transparent)]
    File(#[from] data::Error),
    /// The policy to write to does not compile.
    #[error(transparent)]
    Policy(#[from] PolicyFileError),
    /// The log cannot be read.
    #[cfg(feature = "log")]
    #[error(transparent)]
    Log(#[from] crate::log::LogError),
    /// The policy repeats a key.
    #[error(transparent)]
    Compile(#[from] PolicyError),
    /// The policy's entry in `questions` is no question.
    #[error("questions.{question}: {cause}")]
    Wording {
        /// Its id.
        question: String,
        /// What is wrong with it.
        cause: QuestionError,
    },
    /// The policy was left as it was.
    #[error("{}: not changed: {reason}", path.display())]
    NotWritten {
        /// The policy's file.
        path: PathBuf,
        /// Why, and what to do.
        reason: String,
    },
}
