//! Users' inputs and metadata, kept as text: most are never looked into.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::quality::FixedState;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use super::decguard::json_text;
use super::json;
use crate::data::{Cell, Content};
use crate::json::{AsWritten, Document, Json, Listed, Value, Writer, Written};
use crate::text::{did_you_mean, nearest};

const NO_OBJECT: &str = "expected an object";

/// A JSON object without duplicate keys, as compact text. Its members' order and its numbers'
/// spelling are the user's.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Object(CompactString);

impl Object {
    /// Reads an object from JSON text.
    ///
    /// # Errors
    ///
    /// If the text is not one JSON object, or has a key twice.
    pub fn parse(text: &str) -> Result<Self, serde_json::Error> {
        serde_json::from_str(text)
    }

    /// The object as compact JSON.
    pub fn as_json(&self) -> &str {
        &self.0
    }

    pub(crate) fn empty() -> &'static Self {
        static EMPTY: Object = Object(CompactString::const_new("{}"));
        &EMPTY
    }

    /// `value` is ours, and serializes as an object.
    pub(crate) fn of(value: &impl Serialize) -> Self {
        Self(json::text(value).into())
    }

    fn from_value(value: Value<'_>) -> Option<Self> {
        let is_empty = value.as_object()?.len() == 0;
        Some(if is_empty { Self::default() } else { Self::written(&AsWritten(value)) })
    }

    fn written(object: &impl Json) -> Self {
        // A copy of just its length, since a million may be kept.
        Self(CompactString::new(object.to_text()))
    }

    /// A row's `metadata`, or else its columns or members that are no field.
    pub(crate) fn read(given: Option<&Cell<'_>>, others: &[Cell<'_>]) -> Result<Self, String> {
        if let Some((cell, value)) = given.and_then(|cell| Some((cell, cell.value()?))) {
            return Self::from_value(value).ok_or_else(|| cell.fault(NO_OBJECT));
        } else if given.is_none() && others.is_empty() {
            return Ok(Self::default());
        }
        let members = given.into_iter().chain(others).map(|cell| {
            let write = |out: &mut Writer| match cell.content {
                Content::Plain(text) => text.trim().write(out),
                Content::Json(value) => AsWritten(value).write(out),
            };
            (cell.name, Written(write))
        });
        Ok(Self::written(&Listed(members)))
    }

    fn members(&self) -> Option<BTreeMap<CompactString, &RawValue>> {
        serde_json::from_str(&self.0).ok()
    }

    /// The JSON text of the first member whose name `is_wanted`.
    fn find(&self, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
        self.members()?.iter().find(|(name, _)| is_wanted(name)).map(|(_, value)| value.get())
    }

    /// The JSON text of a member.
    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.find(|name| name == key)
    }

    /// A copy in which the member `key`, if there is one, is the JSON text `value`.
    pub(crate) fn with(&self, key: &str, value: &str) -> Self {
        let Some(old) = self.get(key) else { return self.clone() };
        let start = old.as_ptr().addr() - self.0.as_ptr().addr();
        Self([&self.0[..start], value, &self.0[start + old.len()..]].concat().into())
    }

    /// The text with sorted keys and one spelling for each number.
    pub(crate) fn canonical(&self) -> String {
        json_text::canonical(&self.0)
    }
}

impl Default for Object {
    fn default() -> Self {
        Self::empty().clone()
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let raw: &RawValue = serde_json::from_str(&self.0).map_err(ser::Error::custom)?;
        raw.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Object {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.get();
        let document = Document::parse_stored(raw.as_bytes()).map_err(de::Error::custom)?;
        Self::from_value(document.root()).ok_or_else(|| de::Error::custom(NO_OBJECT))
    }
}

/// The JSON text that each of `objects` has for `key`, in any letter case if none has it exactly.
/// A key that none has is a slip, and one segment of everything would pass where real ones fail:
/// the error is a hint at what was meant.
pub(crate) fn values_of<'a>(
    objects: &(impl Iterator<Item = &'a Object> + Clone),
    key: &str,
) -> Result<Vec<Option<&'a str>>, String> {
    /// Metadata repeats, so an object is seldom parsed twice. Past this many, it is not repeating.
    const MOST_SEEN: usize = 4096;
    let values = |is_wanted: &dyn Fn(&str) -> bool| {
        let mut seen = foldhash::HashMap::default();
        let find = |object: &'a Object| {
            let found = seen.get(object.as_json()).copied();
            found.unwrap_or_else(|| {
                let found = object.find(is_wanted);
                seen.extend((seen.len() < MOST_SEEN).then_some((object.as_json(), found)));
                found
            })
        };
        Some(objects.clone().map(find).collect::<Vec<_>>())
            .filter(|all| all.iter().any(Option::is_some))
    };
    let hint = || {
        let members = objects.clone().take(100).filter_map(Object::members);
        let known: Vec<_> = members.flatten().map(|(name, _)| name).collect();
        did_you_mean(nearest(key, known.iter().map(|name| &**name)))
    };
    values(&|name| name == key).or_else(|| values(&|name| unicase::eq(name, key))).ok_or_else(hint)
}

/// What a model is asked about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Input {
    /// Plain text.
    Text(Arc<str>),
    /// Structured data.
    Object(Object),
}

impl Input {
    pub(crate) fn read(cell: &Cell<'_>) -> Result<Self, String> {
        match cell.content {
            Content::Plain(text) => Ok(text.into()),
            Content::Json(value) => (value.as_str().map(Self::from))
                .or_else(|| Object::from_value(value).map(Self::Object))
                .ok_or_else(|| cell.fault("expected a string or an object")),
        }
    }

    /// The text itself, or an object's JSON with sorted keys.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Object(object) => Cow::Owned(object.canonical()),
        }
    }

    /// A stand-in that takes no memory of its own, and is equal for inputs that are the
    /// [same](Self::same_as).
    pub(crate) fn fingerprint(&self) -> Self {
        let hash = FixedState::default().hash_one((matches!(self, Self::Text(_)), self.text()));
        let mut text = *br#"{"":"0123456789abcdef"}"#;
        let _ = hex::encode_to_slice(hash.to_be_bytes(), &mut text[5..21]);
        Self::Object(Object(CompactString::from_utf8_lossy(&text)))
    }

    /// Whether the two are equal but for the order of keys and the spelling of numbers.
    pub(crate) fn same_as(&self, other: &Self) -> bool {
        self == other
            || matches!((self, other), (Self::Object(a), Self::Object(b)) if a.canonical() == b.canonical())
    }
}

impl From<&str> for Input {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}
