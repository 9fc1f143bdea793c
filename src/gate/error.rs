//! Why there is no gate, or no verdict.

use std::fmt;

use super::Lint;
use crate::policy::PolicyError;
use crate::text::{Printable, did_you_mean};

/// A policy that a [`Gate`](crate::Gate) does not load. `Display` says how to mend it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum GateError {
    /// It does not compile.
    Policy(PolicyError),
    /// It compiles, but [`lint`](crate::lint) finds these errors.
    Lint(Vec<Lint>),
}

impl std::error::Error for GateError {}

impl From<PolicyError> for GateError {
    fn from(error: PolicyError) -> Self {
        Self::Policy(error)
    }
}

impl fmt::Display for GateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Policy(error) => match error.hint() {
                Some(hint) => write!(f, "{}; {}", Printable(error), Printable(hint)),
                None => Printable(error).fmt(f),
            },
            Self::Lint(errors) => match errors.as_slice() {
                [only] => f.write_str(only.message()),
                several => {
                    write!(f, "the policy has {} errors:", several.len())?;
                    several.iter().try_for_each(|error| write!(f, "\n  {}", error.message()))
                }
            },
        }
    }
}

/// An action that a gate cannot judge. It is a mistake in the host, not in an answer.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum ActionError {
    /// No decision names the operation, so nothing would guard it.
    #[error(
        "no decision guards operation \"{}\"{}",
        Printable(operation),
        did_you_mean(nearest.as_deref())
    )]
    UnknownOperation {
        /// The action's operation.
        operation: String,
        /// The operation that was probably meant.
        nearest: Option<String>,
    },
    /// The subject is empty, or only white space.
    #[error("the subject is blank: name what the operation is done to, such as the order's id")]
    BlankSubject,
    /// The arguments are not a JSON object, or contradict the subject.
    #[error("the action's arguments cannot be used: {}", Printable(.0))]
    Arguments(String),
    /// An argument that `at_most` limits is absent, or is not a number.
    #[error(
        "the policy limits the argument {}, so the action must give it as a number",
        Printable(argument)
    )]
    NotANumber {
        /// Its name.
        argument: String,
    },
    /// The state is not a JSON object, or contradicts the action.
    #[error("the state cannot be used: {}", Printable(.0))]
    State(String),
    /// A guard's question has no wording, or cannot have the one that the host gave.
    #[error("question {}: {}", Printable(question), Printable(cause))]
    Question {
        /// Its id.
        question: String,
        /// What is wrong, and how to mend it.
        cause: String,
    },
    /// The policy does not say enough for the gate to write a request.
    #[error("{}", Printable(.0))]
    Policy(String),
}
