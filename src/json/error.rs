//! Why a text is not strict JSON.

use std::fmt;

use super::MAX_DEPTH;

/// A text that is not strict JSON, and where.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct JsonError {
    kind: JsonErrorKind,
    offset: usize,
}

/// The ways in which a text is not strict JSON.
///
/// Where a text has several faults, the one listed first here is reported, wherever it stands.
/// `Syntax` and `TooDeep` rank alike: the earlier in the text is reported.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum JsonErrorKind {
    /// More bytes than the limit, which is [`MAX_BYTES`](super::MAX_BYTES) for a body.
    TooLarge {
        /// The limit, in bytes.
        limit: usize,
    },
    /// Bytes that are not UTF-8.
    NotUtf8,
    /// Not RFC 8259: this includes an empty text, a byte order mark, `NaN` and trailing text.
    Syntax,
    /// More than [`MAX_DEPTH`] arrays and objects inside one another.
    TooDeep,
    /// An object has a key twice, so two readers could see different values.
    DuplicateMember {
        /// The key as a JSON string, quotes included.
        key: String,
    },
    /// A `\u` escape for half of a surrogate pair.
    LoneSurrogate,
}

impl JsonError {
    pub(super) fn new(kind: JsonErrorKind, offset: usize) -> Self {
        Self { kind, offset }
    }

    /// What is wrong.
    pub fn kind(&self) -> &JsonErrorKind {
        &self.kind
    }

    /// How many bytes of the text come before the fault.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The message, and the offset.
    pub(crate) fn with_offset(&self) -> String {
        format!("{self} (at byte {})", self.offset)
    }

    /// The fault's line and column in `text`, both counted from 1.
    pub(crate) fn line_and_column(&self, text: &[u8]) -> (usize, usize) {
        let before = text.get(..self.offset).unwrap_or(text);
        let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let lines = memchr::memchr_iter(b'\n', before).count();
        (lines + 1, String::from_utf8_lossy(line).chars().count() + 1)
    }
}

impl fmt::Display for JsonErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge { limit } => write!(f, "larger than {} MiB", limit >> 20),
            Self::NotUtf8 => f.write_str("not valid UTF-8"),
            Self::Syntax => f.write_str("not JSON"),
            Self::TooDeep => write!(f, "nested deeper than {MAX_DEPTH}"),
            Self::DuplicateMember { key } => write!(f, "duplicate member {key}"),
            Self::LoneSurrogate => f.write_str("lone surrogate in a string"),
        }
    }
}
