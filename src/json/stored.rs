//! Reading back an object that this crate wrote.

use std::str::FromStr;

use super::{Document, Json, JsonError, Value};

/// A stored record, result or receipt that cannot be read back.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The text is not strict JSON.
    #[error(transparent)]
    Json(#[from] JsonError),
    /// This member is missing, or has a value that it cannot have.
    #[error("member {0} is missing or wrong")]
    Member(&'static str),
    /// Its members do not belong together: one is unknown, or a digest does not match.
    #[error("it has an unknown member, or does not match its digest")]
    Altered,
}

/// The members of a stored object.
#[derive(Clone, Copy)]
pub(crate) struct Stored<'d>(pub(crate) Value<'d>);

/// A type that is read back from the JSON that it writes.
pub(crate) trait FromJson: Json + Sized {
    fn from_members(stored: Stored<'_>) -> Result<Self, ReadError>;

    /// Reads `value`, and makes sure that nothing of it is lost or changed by being read.
    fn from_value(value: Value<'_>) -> Result<Self, ReadError> {
        let read = Self::from_members(Stored(value))?;
        let canonical = super::Form::Canonical;
        (read.to_form(canonical) == value.to_form(canonical))
            .then_some(read)
            .ok_or(ReadError::Altered)
    }

    fn from_text(json: &[u8]) -> Result<Self, ReadError> {
        Self::from_value(Document::parse_stored(json)?.root())
    }
}

impl<'d> Stored<'d> {
    pub(crate) fn required<T>(
        self,
        key: &'static str,
        read: impl FnOnce(Value<'d>) -> Option<T>,
    ) -> Result<T, ReadError> {
        self.0.get(key).and_then(read).ok_or(ReadError::Member(key))
    }

    /// A member that is there, but may be null.
    pub(crate) fn nullable<T>(
        self,
        key: &'static str,
        read: impl FnOnce(Value<'d>) -> Option<T>,
    ) -> Result<Option<T>, ReadError> {
        self.required(key, |value| if value.is_null() { Some(None) } else { read(value).map(Some) })
    }

    /// A member that may be absent.
    pub(crate) fn optional<T>(
        self,
        key: &'static str,
        read: impl FnOnce(Value<'d>) -> Option<T>,
    ) -> Result<Option<T>, ReadError> {
        self.0.get(key).map(|value| read(value).ok_or(ReadError::Member(key))).transpose()
    }
}

impl Value<'_> {
    /// A string that spells a `T`.
    pub(crate) fn parsed<T: FromStr>(self) -> Option<T> {
        self.as_str()?.parse().ok()
    }

    /// An array of strings that each spell a `T`.
    pub(crate) fn each_parsed<T: FromStr, List: FromIterator<T>>(self) -> Option<List> {
        self.as_array()?.iter().map(Value::parsed).collect()
    }
}
