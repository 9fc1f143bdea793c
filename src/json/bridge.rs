//! Between serde and JSON text, so that each type is read by one parser and written by one writer.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

use super::{Document, Form, Json, MAX_DEPTH, Value, Verbatim, Writer, number};

/// Gives serde a type's JSON: as data in a format for people, and as one string in a binary
/// format, which may not describe itself.
pub(crate) fn serialize<S: Serializer>(json: &str, serializer: S) -> Result<S::Ok, S::Error> {
    if !serializer.is_human_readable() {
        return serializer.serialize_str(json);
    }
    let document = Document::parse_stored(json.as_bytes()).map_err(ser::Error::custom)?;
    document.root().serialize(serializer)
}

/// Takes JSON text from serde, keeping the order of members and any repeated key.
pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    if !deserializer.is_human_readable() {
        return String::deserialize(deserializer).map(String::into_bytes);
    }
    let mut out = Writer::new(Vec::new(), Form::Text);
    Transcriber { out: &mut out, depth: 0 }.deserialize(deserializer)?;
    Ok(out.into_bytes())
}

/// Implements serde's traits for a type that has `to_json`, and a function that reads such text.
macro_rules! serde_through_json {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $crate::json::serialize(&self.to_json(), serializer)
            }
        }
    };
    ($type:ty, $read:expr) => {
        $crate::json::serde_through_json!($type);

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $read($crate::json::deserialize(deserializer)?).map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_through_json;

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(text) = self.as_str() {
            serializer.serialize_str(text)
        } else if let Some(number) = self.as_f64() {
            match number::whole(number) {
                Some(whole) => whole.serialize(serializer),
                None => serializer.serialize_f64(number),
            }
        } else if let Some(items) = self.as_array() {
            serializer.collect_seq(items.iter())
        } else if let Some(members) = self.as_object() {
            serializer.collect_map(members.iter())
        } else {
            self.as_bool().serialize(serializer)
        }
    }
}

struct Transcriber<'w> {
    out: &'w mut Writer,
    depth: usize,
}

impl Transcriber<'_> {
    fn inner<E: de::Error>(&mut self) -> Result<Transcriber<'_>, E> {
        if self.depth >= MAX_DEPTH {
            return Err(E::custom(super::JsonErrorKind::TooDeep));
        }
        Ok(Transcriber { out: self.out, depth: self.depth + 1 })
    }

    #[expect(clippy::unnecessary_wraps, reason = "it ends each of the visitor's methods")]
    fn scalar<E>(self, value: impl Json) -> Result<(), E> {
        value.write(self.out);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Transcriber<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Transcriber<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value that JSON can hold")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar(None::<bool>)
    }

    fn visit_none<E>(self) -> Result<(), E> {
        self.scalar(None::<bool>)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.scalar(Verbatim(&value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.scalar(Verbatim(&value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        self.out.raw(b"[");
        while items.next_element_seed(self.inner()?)?.is_some() {
            self.out.raw(b",");
        }
        self.out.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        self.out.raw(b"{");
        while let Some(key) = members.next_key::<String>()? {
            key.write(self.out);
            self.out.raw(b":");
            members.next_value_seed(self.inner()?)?;
            self.out.raw(b",");
        }
        self.out.close(b'}');
        Ok(())
    }
}
