//! A file's own names for the fields that a command reads.

use std::fmt;
use std::str::FromStr;

/// A file's own name for a field, as in `expected=gold`. With no name, as in `p_score=`, the field
/// is not read.
///
/// ```
/// use curbi_decisions::data::Source;
///
/// let published = r#"{"label": "World", "pred": "World", "p_top": 0.99}"#;
/// let source = Source::new("results.jsonl", published.as_bytes())
///     .with_columns(["expected=label".parse()?, "selected=pred".parse()?, "probability=p_top".parse()?]);
/// # Ok::<(), curbi_decisions::data::InvalidColumn>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub(super) field: String,
    pub(super) name: String,
}

/// A text that is not `FIELD=NAME`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("expected FIELD=NAME, such as expected=gold")]
pub struct InvalidColumn;

impl Column {
    /// The file has `field` in the column or member `name`.
    pub fn new(field: impl Into<String>, name: impl Into<String>) -> Self {
        Self { field: field.into(), name: name.into() }
    }
}

impl FromStr for Column {
    type Err = InvalidColumn;

    fn from_str(text: &str) -> Result<Self, InvalidColumn> {
        let parts = text.split_once('=').filter(|(field, _)| !field.is_empty());
        parts.map(|(field, name)| Self::new(field.trim(), name.trim())).ok_or(InvalidColumn)
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.field, self.name)
    }
}
