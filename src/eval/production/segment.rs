//! Records grouped by one metadata key.

use std::borrow::Cow;

use foldhash::HashMap;
use serde_json::value::RawValue;

use super::measure::{Drift, Measured, Metrics};
use super::record::{Record, Records};
use crate::eval::checks::Check;
use crate::eval::contract::Contract;
use crate::eval::error::{Error, Result};
use crate::eval::parallel;
use crate::eval::value::{Lookup, json_text, spelling};

/// The records that have one value for one key.
#[derive(Debug, Clone)]
pub(crate) struct Segment {
    pub(super) key: String,
    pub(super) value: Box<RawValue>,
    /// `KEY=VALUE`.
    pub(crate) name: String,
    pub(crate) metrics: Metrics,
    pub(crate) checks: Vec<Check>,
}

/// A segment's value, as DecGuard sorts them: by type, and then as Python would write it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Value<'a> {
    Missing,
    Boolean(bool),
    Float(Cow<'a, str>),
    Integer(Cow<'a, str>),
    Text { quoted: String, bare: Cow<'a, str> },
}

impl<'a> Value<'a> {
    /// `raw` is a scalar's JSON.
    fn new(raw: &'a str) -> Self {
        match raw {
            "null" => Self::Missing,
            "true" | "false" => Self::Boolean(raw == "true"),
            _ if raw.starts_with('"') => {
                let bare = json_text::string(raw).unwrap_or_default();
                Self::Text { quoted: spelling::quoted(&bare), bare }
            }
            _ if json_text::is_integer(raw) => Self::Integer(json_text::canonical_atom(raw)),
            _ => Self::Float(json_text::canonical_atom(raw)),
        }
    }

    fn name(&self) -> &str {
        match self {
            Self::Missing => "<missing>",
            Self::Boolean(true) => "True",
            Self::Boolean(false) => "False",
            Self::Float(text) | Self::Integer(text) | Self::Text { bare: text, .. } => text,
        }
    }
}

/// One segment for each value of `key`, each held against the contract's segment gates.
pub(super) fn segments(records: &Records, key: &str, contract: &Contract) -> Result<Vec<Segment>> {
    let rows = &records.rows;
    let mut groups: HashMap<Cow<'_, str>, (&str, Vec<&Record>)> = HashMap::default();
    let mut lookup = Lookup::new(|name| name == key);
    for (record, &line) in rows.items.iter().zip(&rows.lines) {
        let raw = lookup.find(&record.metadata).unwrap_or("null");
        if raw.starts_with(['[', '{']) {
            let fault = format!("metadata.{key}: is a segment, so must not be a list or an object");
            return Err(Error::at_line(&rows.path, line, fault));
        }
        groups.entry(json_text::canonical_atom(raw)).or_insert((raw, Vec::new())).1.push(record);
    }
    let mut groups: Vec<_> =
        groups.into_values().map(|(raw, group)| (Value::new(raw), raw, group)).collect();
    groups.sort_unstable_by(|a, b| a.0.cmp(&b.0));

    parallel::map(groups.into_iter(), parallel::cores(), 1, |(value, raw, group)| {
        let name = format!("{key}={}", value.name());
        let measured = Measured {
            metrics: Metrics::new(group, &contract.evaluation),
            drift: Drift::default(),
        };
        let checks =
            contract.production.segment_gates.check(&format!("segment[{name}]."), &measured, None);
        let value = RawValue::from_string(raw.to_owned()).unwrap_or_default();
        Ok(Segment { key: key.to_owned(), value, name, metrics: measured.metrics, checks })
    })
}
