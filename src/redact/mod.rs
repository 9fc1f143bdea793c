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
//! A secret is known by its name or by its shape, and where its end is in doubt, more is hidden.
//! Time and memory are linear in the input. `docs/redaction.md` lists the rules.

// `json` walks a document, and hands each string to `secrets`. There, `named` follows each secret
// name to its value, and `patterns` and `find_shapes` find the secrets that have no name.

#![allow(
    clippy::indexing_slicing,
    clippy::string_slice,
    reason = "offsets come from searching the same text"
)]

mod assignments;
mod blocks;
mod class;
mod decoded;
mod directives;
mod edits;
mod embedded;
mod json;
#[cfg(feature = "cli")]
mod lines;
mod looks;
mod mention;
mod named;
mod names;
mod numbers;
mod patterns;
mod prose;
mod random;
mod tables;
mod urls;
mod values;
mod words;

use std::borrow::Cow;

use regex::{Regex, RegexBuilder};

use self::class::Class;
use self::decoded::Decoded;
use self::edits::Edits;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use self::lines::{LineError, Lines};
use self::names::Names;

/// What stands in place of each secret.
pub const MARKER: &str = "[REDACTED]";

const BLANKS: [char; 3] = [' ', '\t', '\u{a0}'];
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The most that a thread may cache for one search. Source code overflows the default.
const CACHE_BYTES: usize = 16 << 20;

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
    pub fn with_secret_names(self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { names: self.names.with(names) }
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
    /// A URL inside a URL is encoded twice, and a log may then escape it once more.
    const DECODINGS: usize = 3;

    if text.trim_ascii_start().starts_with(['{', '[', '"']) {
        match json::redact(text, names, depth.in_string()) {
            Ok(redacted) => return redacted,
            // What cannot be searched cannot be sent.
            Err(Error::TooDeep) => return Cow::Borrowed(MARKER),
            Err(Error::NotJson(_)) => {}
        }
    }
    match embedded::redact(text, names, depth) {
        Cow::Borrowed(_) => secrets(text, names, DECODINGS).apply(text),
        Cow::Owned(text) => secrets(&text, names, DECODINGS).apply(&text).into_owned().into(),
    }
}

/// Each rule reads the whole text, so that one secret's end cannot mask another's start. For the
/// same reason, the text is read both as it is and decoded.
fn secrets(text: &str, names: &Names, decodings: usize) -> Edits {
    let mut edits = Edits::default();
    if names.has_name_or_pattern(text) {
        named::find(text, names, &mut edits);
        patterns::find(text, |span| edits.hide(span));
    }
    find_shapes(text, &mut edits);
    if decodings > 0
        && let Some(decoded) = Decoded::of(text)
    {
        for span in secrets(&decoded.text, names, decodings - 1).into_spans() {
            edits.hide(decoded.original(span));
        }
    }
    edits
}

/// Finds the secrets that need neither a name nor a pattern.
fn find_shapes(text: &str, edits: &mut Edits) {
    urls::find(text, edits);
    random::find(text, edits);
    numbers::find(text, edits);
}

#[expect(clippy::expect_used, reason = "patterns are tested constants, or a name's letters")]
fn compile(pattern: &str) -> Regex {
    let mut builder = RegexBuilder::new(pattern);
    builder.size_limit(usize::MAX).dfa_size_limit(CACHE_BYTES).build().expect("a valid pattern")
}

/// At most `length` bytes from the start of `text`.
fn window(text: &str, length: usize) -> &str {
    &text[..text.floor_char_boundary(length)]
}

/// At most `length` bytes from the end of `text`.
fn window_before(text: &str, length: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(length))..]
}

/// The text up to the first white space, or enough of it to judge by.
fn first_word(text: &str) -> &str {
    const MAY_BE_SPACE: Class = Class(&[0..=b' ', 0x80..=0xff]);

    let text = window(text, 64);
    let from = MAY_BE_SPACE.find(text, 0);
    let end = from.and_then(|from| Some(from + text[from..].find(char::is_whitespace)?));
    &text[..end.unwrap_or(text.len())]
}

fn line_length(text: &str) -> usize {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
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
