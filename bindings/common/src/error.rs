//! The crate's errors, sorted into the few classes that a host catches.

use std::fmt::Display;

use curbi_decisions::conformance::adapter;
use curbi_decisions::log::LogError;
use curbi_decisions::{ActionError, GateError, PolicyFileError};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error {
    pub kind: Kind,
    pub message: String,
}

#[derive(Debug, Clone, Copy)]
pub enum Kind {
    Policy,
    Input,
    Log,
    ReviewRefused,
}

impl Kind {
    /// The name of the exception, which is the same in both languages.
    pub fn class(self) -> &'static str {
        match self {
            Self::Policy => "PolicyError",
            Self::Input => "InputError",
            Self::Log => "LogError",
            Self::ReviewRefused => "ReviewRefused",
        }
    }

    pub fn error(self, message: impl Display) -> Error {
        Error { kind: self, message: message.to_string() }
    }
}

impl From<GateError> for Error {
    fn from(error: GateError) -> Self {
        Kind::Policy.error(error)
    }
}

impl From<PolicyFileError> for Error {
    fn from(error: PolicyFileError) -> Self {
        Kind::Policy.error(error)
    }
}

impl From<ActionError> for Error {
    fn from(error: ActionError) -> Self {
        match error {
            ActionError::Policy(_) => Kind::Policy.error(error),
            _ => Kind::Input.error(error),
        }
    }
}

impl From<adapter::Error> for Error {
    fn from(error: adapter::Error) -> Self {
        match error {
            adapter::Error::Policy(_) => Kind::Policy.error(error),
            _ => Kind::Input.error(error),
        }
    }
}

impl From<LogError> for Error {
    fn from(error: LogError) -> Self {
        match error {
            LogError::Action(error) => error.into(),
            LogError::Refused(_) => Kind::ReviewRefused.error(error),
            LogError::NoReviewer | LogError::Label(_) => Kind::Input.error(error),
            _ => Kind::Log.error(error),
        }
    }
}
