//! Users' inputs and metadata, kept as text: most are never looked into.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::quality::FixedState;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::value::RawValue;

use super::decguard::json_text::{self, Style};
use super::json;
use crate::data::Entries;
use crate::text::{did_you_mean, nearest};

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

    fn from_raw(raw: &str) -> Result<Self, String> {
        if !raw.starts_with('{') {
            return Err("expected an object".into());
        }
        if raw == "{}" {
            Ok(Self::default())
        } else {
            json_text::restyle(raw, Style::Compact).map(Self)
        }
    }

    fn members(&self) -> Option<Entries<'_, &RawValue>> {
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
    pub(crate) fn canonical(&self) -> CompactString {
        json_text::restyle(&self.0, Style::Canonical).unwrap_or_else(|_| self.0.clone())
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
        Self::from_raw(<&RawValue>::deserialize(deserializer)?.get()).map_err(de::Error::custom)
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
    values(&|name| name == key).or_else(|| values(&|name| unicase::eq(name, key))).ok_or_else(
        || {
            let members = objects.clone().take(100).filter_map(Object::members);
            let known: Vec<_> = members.flatten().map(|(name, _)| name).collect();
            did_you_mean(nearest(key, known.iter().map(|name| &**name)))
        },
    )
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
    /// The text itself, or an object's JSON with sorted keys.
    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => Cow::Borrowed(text),
            Self::Object(object) => Cow::Owned(object.canonical().into()),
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

impl<'de> Deserialize<'de> for Input {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?.get();
        match raw.as_bytes().first() {
            Some(b'"') => json_text::string(raw).map(|text| Self::from(&*text)),
            Some(b'{') => Object::from_raw(raw).map(Self::Object),
            _ => Err("expected a string or an object".into()),
        }
        .map_err(de::Error::custom)
    }
}
