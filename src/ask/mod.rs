//! From a question's wording to a request in a provider's own shape: the reverse of `normalize`.

mod layout;
mod own_model;
mod question;
mod request;
mod wording;

pub(crate) use layout::{Layout, Sent};
pub use own_model::AnswerError;
pub(crate) use own_model::response;
pub use question::{Question, QuestionError};
pub use request::Request;

/// What a policy has in place of a question that the host words anew for each case.
pub(crate) const VARIES: &str = "varies";
