//! Why an evaluation could not run, and why one call failed.

use std::fmt::Display;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::data;
use crate::word::words;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an evaluation could not run or could not finish.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written, or does not hold what it should.
    #[error(transparent)]
    File(#[from] data::Error),
    /// A backend cannot be used, or gave no answer to judge.
    #[error("backend \"{name}\": {fault}")]
    Backend {
        /// Its name in the contract.
        name: String,
        /// What is wrong with it.
        fault: String,
    },
    /// [`Session::stop`](super::Session::stop) was called.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn write(path: &Path, source: io::Error) -> Self {
        data::Error::write(path, source).into()
    }

    pub(crate) fn invalid(path: &Path, fault: impl Display) -> Self {
        data::Error::invalid(path, fault).into()
    }

    pub(crate) fn backend(name: &str, fault: impl Display) -> Self {
        Self::Backend { name: name.to_owned(), fault: fault.to_string() }
    }
}

words! {
    /// The way in which a call failed.
    #[non_exhaustive]
    pub enum CallErrorKind {
        /// The backend answered with an error.
        Backend = "backend_error",
        /// A model written as a function failed.
        Exception = "exception",
        /// The reply is not a valid answer to the question.
        InvalidResponse = "invalid_response",
        /// A transformed case was not sent, since its original has no answer.
        Original = "original_error",
        /// The paraphrase source gave no usable text.
        Paraphrase = "paraphrase_error",
        /// The model declined to answer.
        Refused = "refused",
        /// No answer came in time.
        Timeout = "timeout",
        /// The backend could not be reached, or is overloaded.
        Unavailable = "unavailable",
    }
}

/// Why one case has no answer. The run goes on, and the report counts it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{kind}: {message}")]
pub struct CallError {
    pub(crate) kind: CallErrorKind,
    pub(crate) message: String,
    #[serde(skip)]
    pub(crate) scope: Scope,
}

/// How much of a run a failure bears on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Scope {
    #[default]
    Case,
    /// Many such failures in a row are an outage.
    MaybeRun,
    /// Every other call would fail too.
    Run,
}

impl CallError {
    /// An error of this kind.
    pub fn new(kind: CallErrorKind, message: impl Display) -> Self {
        let is_silence = matches!(kind, CallErrorKind::Timeout | CallErrorKind::Unavailable);
        let scope = if is_silence { Scope::MaybeRun } else { Scope::Case };
        Self { kind, message: message.to_string(), scope }
    }

    pub(crate) fn invalid(message: impl Display) -> Self {
        Self::new(CallErrorKind::InvalidResponse, message)
    }

    pub(crate) fn fatal(message: impl Display) -> Self {
        Self { scope: Scope::Run, ..Self::new(CallErrorKind::Backend, message) }
    }

    /// The way in which the call failed.
    pub fn kind(&self) -> CallErrorKind {
        self.kind
    }
}
