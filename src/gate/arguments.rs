//! Everything that a deed uses besides its subject.

use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Serialize, Serializer};

use super::ActionError;
use crate::json::{AsWritten, Document, JsonErrorKind, Object, Serialized, Value, Wanted};

/// A JSON object whose numbers keep every digit. Its `Debug` shows nothing, as arguments may be
/// customers' text.
#[derive(Clone, Default)]
pub struct Arguments(Option<Document<'static>>);

impl Arguments {
    /// What `value` serializes to. A unit struct has no arguments.
    #[inline]
    pub(crate) fn of(value: &(impl Serialize + ?Sized)) -> Result<Self, ActionError> {
        match Serialized::new(value) {
            Serialized { text, is_finite: true, .. } => Self::parse(text),
            _ => Err(ActionError::Arguments("they hold NaN or an infinity".into())),
        }
    }

    #[inline]
    pub(crate) fn parse(json: Vec<u8>) -> Result<Self, ActionError> {
        let document = Document::parse_owned(json, &Wanted::Everything).map_err(|error| {
            ActionError::Arguments(match error.kind() {
                // Its name may be a customer's text.
                JsonErrorKind::DuplicateMember { .. } => "they repeat a member".into(),
                _ => error.with_offset(),
            })
        })?;
        match document.root() {
            root if root.is_null() => Ok(Self(None)),
            root if root.as_object().is_some() => Ok(Self(Some(document))),
            _ => Err(ActionError::Arguments("they have no names; use a struct or a map".into())),
        }
    }

    pub(crate) fn text(&self) -> &str {
        self.0.as_ref().map_or("{}", Document::text)
    }

    #[inline]
    pub(crate) fn object(&self) -> Option<Object<'_>> {
        self.0.as_ref()?.root().as_object()
    }

    /// Every argument, those that are null too.
    #[inline]
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, Value<'_>)> + Clone {
        self.object().into_iter().flat_map(Object::iter)
    }
}

impl Serialize for Arguments {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(name, value)| (name, AsWritten(value))))
    }
}

/// Compares the text.
impl PartialEq for Arguments {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl Eq for Arguments {}

impl Hash for Arguments {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text().hash(state);
    }
}

impl fmt::Debug for Arguments {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arguments").finish_non_exhaustive()
    }
}
