//! Removes secrets from JSON and from text, and leaves everything else as it was.
//!
//! ```
//! use curbi_decisions::redact::Redactor;
//!
//! let json = r#"{"apiKey":"k-123","note":"card 4111 1111 1111 1111","input_tokens":1.50e3}"#;
//! assert_eq!(
//!     Redactor::new().json(json)?,
//!     r#"{"apiKey":"[REDACTED]","note":"card [REDACTED]","input_tokens":1.50e3}"#,
//! );
//! # Ok::<(), curbi_decisions::redact::Error>(())
//! ```
//!
//! Time and memory are linear in the input. `docs/redaction.md` lists the rules.

#![allow(
    clippy::indexing_slicing,
    clippy::string_slice,
    reason = "offsets come from searching the same text"
)]

mod assignments;
mod credentials;
mod edits;
mod json;
#[cfg(feature = "cli")]
mod lines;
mod names;
mod numbers;

use std::borrow::Cow;

use self::edits::Edits;
#[cfg(feature = "cli")]
pub use self::lines::{LineError, Lines};
use self::names::Names;

/// What stands in place of each secret.
pub const MARKER: &str = "[REDACTED]";

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The rules of redaction, with any secret names of the host's own.
#[derive(Debug, Clone, Default)]
pub struct Redactor {
    names: Names,
}

/// Why JSON could not be redacted. The message never quotes the input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not one JSON value.
    #[error("not JSON: {0}")]
    NotJson(serde_json::Error),
    /// Too many arrays and objects stand inside one another.
    #[error("nested deeper than {}", json::DEEPEST)]
    TooDeep,
}

impl Redactor {
    /// The built-in rules.
    pub fn new() -> Self {
        Self::default()
    }

    /// Treats `names` as secret too, in any spelling. The built-in names always stay secret.
    ///
    /// ```
    /// use curbi_decisions::redact::Redactor;
    ///
    /// let redactor = Redactor::new().with_secret_names(["date_of_birth"]);
    /// assert_eq!(redactor.text("?dateOfBirth=1990-04-01&page=2"), "?dateOfBirth=[REDACTED]&page=2");
    /// ```
    #[must_use]
    pub fn with_secret_names(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        for name in names {
            self.names.add(name.as_ref());
        }
        self
    }

    /// One JSON value without its secrets, on one line. Members keep their order, and numbers
    /// their spelling.
    ///
    /// # Errors
    ///
    /// If `json` is not JSON, or is nested deeper than 128.
    pub fn json<'a>(&self, json: &'a str) -> Result<Cow<'a, str>, Error> {
        json::redact(json, &self.names, json::Depth::default())
    }

    /// Any text without its secrets: what it would become as a string inside JSON.
    ///
    /// ```
    /// use curbi_decisions::redact::Redactor;
    ///
    /// let redactor = Redactor::new();
    /// assert_eq!(redactor.text("see db://ana:hunter2@east"), "see db://ana:[REDACTED]@east");
    /// assert_eq!(redactor.text("she forgot her password"), "she forgot her password");
    /// ```
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        redact_string(text, &self.names, json::Depth::default())
    }
}

fn redact_string<'a>(text: &'a str, names: &Names, depth: json::Depth) -> Cow<'a, str> {
    if text.trim_ascii_start().starts_with(['{', '[', '"']) {
        match json::redact(text, names, depth.in_string()) {
            Ok(redacted) => return redacted,
            // What cannot be searched cannot be sent.
            Err(Error::TooDeep) => return Cow::Borrowed(MARKER),
            Err(Error::NotJson(_)) => {}
        }
    }
    // Each rule reads the whole text, so that one secret's end cannot mask another's start.
    let mut edits = Edits::default();
    assignments::find(text, names, &mut edits);
    credentials::find(text, &mut edits);
    numbers::find(text, &mut edits);
    edits.apply(text)
}

fn ends_word(c: char) -> bool {
    c.is_whitespace() || matches!(c, '&' | ';' | ',')
}

/// Whether a neighbour makes something part of a longer word. Scripts without letter case, such as
/// Chinese, put no spaces between words, so their letters join nothing.
fn joins(neighbour: Option<char>) -> bool {
    neighbour.is_some_and(|c| c.is_lowercase() || c.is_uppercase() || c.is_numeric())
}

fn joined_before(text: &str, at: usize) -> bool {
    joins(text[..at].chars().next_back())
}

fn joined_after(text: &str, at: usize) -> bool {
    joins(text[at..].chars().next())
}
