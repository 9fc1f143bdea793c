//! Records grouped by one metadata key.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::measure::{Drift, Measured, Metrics};
use super::record::{Record, Records};
use crate::data::{self, Entries};
use crate::eval::checks::Check;
use crate::eval::contract::Contract;
use crate::eval::error::{Error, Result};
use crate::eval::parallel;
use crate::eval::value::{Lookup, json_text, spelling};
use crate::text::{did_you_mean, nearest};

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

/// Each record's value for `key`, as JSON. A key that no record has is a slip, and one segment of
/// all records would pass where the real ones fail.
fn values<'r>(records: &'r [Record], key: &str) -> Result<Vec<Option<Cow<'r, str>>>, String> {
    let in_metadata = |is_wanted: &dyn Fn(&str) -> bool| -> Vec<_> {
        let mut lookup = Lookup::new(is_wanted);
        records.iter().map(|record| lookup.find(&record.metadata).map(Cow::Borrowed)).collect()
    };
    let of_model = |record: &Record| {
        let context = record.context.as_ref()?;
        let name = match key {
            "backend" => &context.backend,
            "model" => &context.model,
            "model_version" => &context.model_version,
            _ => &None,
        };
        name.as_ref().map(|name| json_text::of(name).into())
    };
    let if_any = |values: Vec<Option<_>>| values.iter().any(Option::is_some).then_some(values);
    if_any(in_metadata(&|name| name == key))
        .or_else(|| if_any(in_metadata(&|name| unicase::eq(name, key))))
        .or_else(|| if_any(records.iter().map(of_model).collect()))
        .ok_or_else(|| {
            let objects = records.iter().take(100).map(|record| record.metadata.as_json());
            let members =
                objects.filter_map(|json| data::parse::<Entries<'_, IgnoredAny>>(json).ok());
            let known: BTreeSet<_> = members.flatten().map(|(name, _)| name.0).collect();
            let hint = did_you_mean(nearest(key, known.iter().map(|name| &**name)));
            format!("no record's metadata has {key:?}, which production.segments names{hint}")
        })
}

/// One segment for each value of `key`, each held against the contract's segment gates.
pub(super) fn segments(records: &Records, key: &str, contract: &Contract) -> Result<Vec<Segment>> {
    let rows = &records.rows;
    let mut groups: HashMap<Cow<'_, str>, (&str, Vec<&Record>)> = HashMap::default();
    let values = values(&rows.items, key).map_err(|fault| Error::invalid(&rows.path, fault))?;
    for ((record, &line), raw) in rows.items.iter().zip(&rows.lines).zip(&values) {
        let raw = raw.as_deref().unwrap_or("null");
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
