//! Reading settings with serde, so that every fault names its field.

use std::fmt::Display;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::text::{did_you_mean, nearest};

/// A value, or a fault that starts with its place in that value: `.rules[2].contains: is required`.
pub(crate) type Read<T> = Result<T, String>;

/// Puts the member `name` before the place that `fault` has.
pub(crate) fn at(name: impl Display, fault: impl Display) -> String {
    let fault = fault.to_string();
    format!(".{name}{}{fault}", if fault.starts_with(['.', '[']) { "" } else { ": " })
}

/// A fault as its reader sees it.
pub(crate) fn shown(fault: &str) -> &str {
    fault.strip_prefix('.').unwrap_or(fault)
}

/// Reads `value`, which is the member `name`.
pub(crate) fn read<T: DeserializeOwned>(name: &str, value: &Value) -> Read<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let fault = reworded(&error.inner().to_string());
        match error.path().to_string() {
            path if path == "." => at(name, fault),
            path if path.starts_with('[') => at(format!("{name}{path}"), fault),
            path => at(name, at(path, fault)),
        }
    })
}

/// serde's message in a contract's terms, and without the value, which may be a key.
fn reworded(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let name = names.next().unwrap_or_default();
    match (message.split([':', '`']).next(), message.rsplit_once(", expected ")) {
        (Some("missing field "), _) => at(name, "is required"),
        (Some("unknown field "), _) => unknown(name, names),
        (Some("invalid type"), Some((_, expected))) => match expected {
            "a string" => "expected text; put a number in quotes".into(),
            "a sequence" => "expected a list".into(),
            _ if expected == "a map" || expected.starts_with("struct ") => {
                "expected a mapping of names to values".into()
            }
            _ => format!("expected {expected}"),
        },
        _ => message.into(),
    }
}

fn unknown<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    format!("unknown field{}", did_you_mean(nearest(name, known)))
}

/// A mapping that no derive can read, since its fields depend on each other or on the decision.
#[derive(Debug, Clone, Default, Deserialize)]
pub(crate) struct Section {
    #[serde(flatten)]
    pub(super) members: Map<String, Value>,
    #[serde(skip)]
    known: Vec<String>,
}

impl Section {
    /// Gives what `read` makes of it, unless that leaves a member unread.
    pub(crate) fn read<T>(mut self, read: impl FnOnce(&mut Self) -> Read<T>) -> Read<T> {
        let value = read(&mut self)?;
        self.check_all_read().map(|()| value)
    }

    pub(crate) fn check_all_read(&self) -> Read<()> {
        let Some(name) = self.members.keys().next() else { return Ok(()) };
        Err(at(name, unknown(name, self.known.iter().map(String::as_str))))
    }

    /// `None` only if the member is absent.
    pub(crate) fn given<T: DeserializeOwned>(&mut self, name: &str) -> Read<Option<T>> {
        self.known.push(name.into());
        self.members.remove(name).map(|value| read(name, &value)).transpose()
    }

    pub(crate) fn required<T: DeserializeOwned>(&mut self, name: &str) -> Read<T> {
        self.given(name)?.ok_or_else(|| match nearest(name, self.members.keys().map(|k| &**k)) {
            Some(other) => at(name, format!("is required; is {other:?} meant to be it?")),
            None => at(name, "is required"),
        })
    }

    /// The member, or its type's default.
    pub(crate) fn get<T: DeserializeOwned + Default>(&mut self, name: &str) -> Read<T> {
        Ok(self.given(name)?.unwrap_or_default())
    }

    /// The section `name`, which is empty if it is absent.
    pub(crate) fn nested<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self) -> Read<T>,
    ) -> Read<T> {
        self.get::<Self>(name)?.read(read).map_err(|fault| at(name, fault))
    }
}
