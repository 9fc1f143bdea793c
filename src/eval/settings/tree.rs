//! A contract's text as a tree in which no scalar has lost its spelling.
//!
//! A label `1.10` must not become `1.1`. A scalar whose JSON would differ from its text becomes a
//! string, which numeric and boolean fields take too.

use std::fmt;

use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};
use serde_saphyr::UserMessageFormatter;
use serde_saphyr::options::NonFiniteFloatPolicy;

use crate::json::{self, Document};

pub(crate) fn from_json(text: &str) -> Result<Value, String> {
    let document = Document::parse(text.as_bytes()).map_err(|error| {
        let (line, column) = error.line_and_column(text.as_bytes());
        format!("{} at line {line}, column {column}", error.kind())
    })?;
    Ok(json_tree(document.root()))
}

fn json_tree(value: json::Value<'_>) -> Value {
    if let Some(object) = value.as_object() {
        object.iter().map(|(key, member)| (key, json_tree(member))).collect()
    } else if let Some(array) = value.as_array() {
        array.iter().map(json_tree).collect()
    } else if let Some(number) = value.as_number_text() {
        let typed = serde_json::from_str(number);
        typed.map_or_else(|_| number.into(), |typed| as_written(&typed, number.to_owned()))
    } else {
        value.as_str().map_or_else(|| value.as_bool().into(), Value::from)
    }
}

/// The scalar `typed`, unless its JSON is not the `text` that it was read from.
fn as_written(typed: &Value, text: String) -> Value {
    let json = typed.to_string();
    if json == text && !typed.is_null() { typed.clone() } else { text.into() }
}

/// serde gives a scalar's type or its text, never both. So the text is read twice: once for the
/// shape and the types, then along that shape for the spellings.
pub(crate) fn from_yaml(text: &str) -> Result<Value, String> {
    let options = || {
        serde_saphyr::options! {
            // The limits on the whole expansion still hold; one anchor may serve any number of rules.
            budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false },
            reject_unsupported_tags: true,
            strict_booleans: true,
            null_as_string: true,
            non_finite_float_policy: NonFiniteFloatPolicy::AsString,
            with_snippet: false,
        }
    };
    let worded = |error: serde_saphyr::Error| error.render_with_formatter(&UserMessageFormatter);
    let typed: Value = serde_saphyr::from_str_with_options(text, options()).map_err(worded)?;
    if !typed.is_object() {
        return Ok(typed);
    }
    serde_saphyr::with_deserializer_from_str_with_options(text, options(), |deserializer| {
        Respell { typed: &typed, in_list: false }.deserialize(deserializer)
    })
    .map_err(worded)
}

struct Respell<'a> {
    typed: &'a Value,
    /// No list holds nulls, so there `null` is a label like any other word.
    in_list: bool,
}

impl<'de> DeserializeSeed<'de> for Respell<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        match self.typed {
            Value::Object(_) => deserializer.deserialize_map(self),
            Value::Array(_) => deserializer.deserialize_seq(self),
            Value::Null if !self.in_list => {
                IgnoredAny::deserialize(deserializer).map(|_| Value::Null)
            }
            scalar => String::deserialize(deserializer).map(|text| as_written(scalar, text)),
        }
    }
}

impl<'de> Visitor<'de> for Respell<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping or a list")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut members = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            let value =
                map.next_value_seed(Respell { typed: &self.typed[&key], in_list: false })?;
            // YAML holds `1` and `"1"` to be two keys; as labels they are one.
            if members.insert(key.clone(), value).is_some() {
                return Err(de::Error::custom(format!("duplicate key {key:?}")));
            }
        }
        Ok(Value::Object(members))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        let next = |at: usize| Respell { typed: &self.typed[at], in_list: true };
        while let Some(item) = list.next_element_seed(next(items.len()))? {
            items.push(item);
        }
        Ok(Value::Array(items))
    }
}
