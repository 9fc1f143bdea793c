//! Typed reading of a contract's fields. Every fault names its field.
//!
//! A *reader* is a function from a [`Field`] to a value; a [`Section`] applies one to each of an
//! object's members, and refuses the members that nobody asked for.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::read::{Flag, Number};
use super::value::words;
use crate::text::{did_you_mean, nearest};

/// A value, or the place and cause of a fault.
pub(crate) type Read<T> = Result<T, String>;

/// One value of a contract, and where it stands.
#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub(crate) path: String,
    pub(crate) value: Value,
}

impl Field {
    pub(crate) fn new(path: impl Into<String>, value: Value) -> Self {
        Self { path: path.into(), value }
    }

    /// A section in which every field has its default.
    pub(crate) fn empty(path: impl Into<String>) -> Self {
        Self::new(path, Value::Object(Map::new()))
    }

    pub(crate) fn fault<T>(&self, cause: impl Display) -> Read<T> {
        Err(located(&self.path, cause))
    }
}

fn located(path: &str, cause: impl Display) -> String {
    if path.is_empty() { cause.to_string() } else { format!("{path}: {cause}") }
}

fn child(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

/// An object whose members are being read.
#[derive(Debug)]
pub(crate) struct Section {
    path: String,
    members: Map<String, Value>,
    known: Vec<&'static str>,
}

impl Section {
    fn open(field: Field) -> Read<Self> {
        match field.value {
            Value::Object(members) => Ok(Self { path: field.path, members, known: Vec::new() }),
            _ => field.fault("expected a mapping of names to values"),
        }
    }

    fn take(&mut self, name: &'static str) -> Option<Field> {
        self.known.push(name);
        self.members.remove(name).map(|value| Field::new(child(&self.path, name), value))
    }

    pub(crate) fn required<T>(&mut self, name: &'static str, read: impl Reader<T>) -> Read<T> {
        if let Some(field) = self.take(name) {
            return read(field);
        }
        match nearest(name, self.members.keys().map(String::as_str)) {
            Some(other) => self.fault(name, format!("is required; is {other:?} meant to be it?")),
            None => self.fault(name, "is required"),
        }
    }

    /// A field that may be absent or null.
    pub(crate) fn optional<T>(
        &mut self,
        name: &'static str,
        read: impl Reader<T>,
    ) -> Read<Option<T>> {
        self.take(name).filter(|field| !field.value.is_null()).map(read).transpose()
    }

    /// A field with a default.
    pub(crate) fn or<T>(
        &mut self,
        name: &'static str,
        default: T,
        read: impl Reader<T>,
    ) -> Read<T> {
        self.take(name).map_or(Ok(default), read)
    }

    /// A nested section, which is empty if it is absent.
    pub(crate) fn nested<T>(
        &mut self,
        name: &'static str,
        read: impl Fn(&mut Self) -> Read<T>,
    ) -> Read<T> {
        let empty = Field::empty(child(&self.path, name));
        section(read)(self.take(name).unwrap_or(empty))
    }

    /// The members not read so far, for another reader.
    pub(crate) fn rest(&mut self) -> Field {
        Field::new(self.path.clone(), Value::Object(std::mem::take(&mut self.members)))
    }

    /// A fault in the member `name`, or for an empty name in the section as a whole.
    pub(crate) fn fault<T>(&self, name: &str, cause: impl Display) -> Read<T> {
        let path = if name.is_empty() { self.path.clone() } else { child(&self.path, name) };
        Err(located(&path, cause))
    }

    /// Refuses a member that has not been read.
    pub(crate) fn finish(&self) -> Read<()> {
        let Some(name) = self.members.keys().next() else { return Ok(()) };
        let hint = did_you_mean(nearest(name, self.known.iter().copied()));
        self.fault(name, format!("unknown field{hint}"))
    }
}

pub(crate) trait Reader<T>: Fn(Field) -> Read<T> {}
impl<T, F: Fn(Field) -> Read<T>> Reader<T> for F {}

pub(crate) fn section<T>(read: impl Fn(&mut Section) -> Read<T>) -> impl Reader<T> {
    move |field| {
        let mut section = Section::open(field)?;
        let value = read(&mut section)?;
        section.finish().map(|()| value)
    }
}

/// A list of at least `fewest` items.
pub(crate) fn list<T>(fewest: usize, read: impl Reader<T>) -> impl Reader<Vec<T>> {
    move |field: Field| match field.value {
        Value::Array(items) if items.len() >= fewest => {
            let item = |(at, value)| read(Field::new(format!("{}[{at}]", field.path), value));
            items.into_iter().enumerate().map(item).collect()
        }
        Value::Array(_) => field.fault(format!("needs {fewest} or more items")),
        _ => field.fault("expected a list"),
    }
}

/// A mapping with keys of the user's choosing.
pub(crate) fn mapping<T>(read: impl Reader<T>) -> impl Reader<BTreeMap<String, T>> {
    move |field| {
        let Section { path, members, .. } = Section::open(field)?;
        let entry = |(key, value): (String, Value)| {
            let value = read(Field::new(child(&path, &key), value))?;
            Ok((key, value))
        };
        members.into_iter().map(entry).collect()
    }
}

/// What `read` gives, unless `check` finds a fault in it.
pub(crate) fn checked<T, U>(
    read: impl Reader<T>,
    check: impl Fn(T) -> Result<U, String>,
) -> impl Reader<U> {
    move |field: Field| {
        let path = field.path.clone();
        check(read(field)?).map_err(|cause| located(&path, cause))
    }
}

/// What `read` gives, if it obeys `rule`.
pub(crate) fn such_that<T>(
    read: impl Reader<T>,
    holds: impl Fn(&T) -> bool,
    rule: impl Display,
) -> impl Reader<T> {
    checked(read, move |value| if holds(&value) { Ok(value) } else { Err(rule.to_string()) })
}

/// Anything that serde can read, such as a name from a fixed list.
pub(crate) fn any<T: DeserializeOwned>(field: Field) -> Read<T> {
    let Field { path, value } = field;
    serde_json::from_value(value).map_err(|error| located(&path, error))
}

pub(crate) fn text(field: Field) -> Read<String> {
    match field.value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => field.fault("expected text; put it in quotes"),
        _ => field.fault("expected text"),
    }
}

pub(crate) fn filled_text(field: Field) -> Read<String> {
    such_that(text, |text| !text.is_empty(), "must not be empty")(field)
}

/// Any scalar, as its text.
pub(crate) fn scalar(field: Field) -> Read<String> {
    match field.value {
        Value::Number(_) | Value::Bool(_) => Ok(field.value.to_string()),
        _ => text(field),
    }
}

pub(crate) fn label(field: Field) -> Read<String> {
    let is_tidy = |label: &String| !label.is_empty() && words::trim(label) == label;
    such_that(scalar, is_tidy, "must not be empty, nor have spaces around it")(field)
}

pub(crate) fn flag(field: Field) -> Read<bool> {
    any(field).map(|Flag(flag)| flag)
}

pub(crate) fn number(range: RangeInclusive<f64>) -> impl Reader<f64> {
    let rule = match (range.start(), range.end()) {
        (lowest, highest) if highest.is_infinite() => format!("must be {lowest} or more"),
        (lowest, highest) => format!("must be from {lowest} to {highest}"),
    };
    such_that(|field| any(field).map(|Number(n)| n), move |n| range.contains(n), rule)
}

pub(crate) fn probability(field: Field) -> Read<f64> {
    number(0.0..=1.0)(field)
}

/// A number above 0, and at most `highest`.
pub(crate) fn positive(highest: f64) -> impl Reader<f64> {
    such_that(number(0.0..=highest), |n| *n > 0.0, "must be above 0")
}

pub(crate) fn integer<T>(range: RangeInclusive<T>) -> impl Reader<T>
where
    T: std::str::FromStr + PartialOrd + Display,
{
    move |field: Field| {
        let written = field.value.as_str().map_or_else(|| field.value.to_string(), str::to_owned);
        let written = written.trim().replace('_', "");
        let (whole, fraction) = written.split_once('.').unwrap_or((&written, ""));
        match whole.parse() {
            Ok(n) if range.contains(&n) && fraction.bytes().all(|digit| digit == b'0') => Ok(n),
            _ => field.fault(format!(
                "must be a whole number from {} to {}",
                range.start(),
                range.end()
            )),
        }
    }
}
