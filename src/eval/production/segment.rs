//! Records grouped by one metadata key.

use std::borrow::Cow;

use foldhash::HashMap;
use serde_json::value::RawValue;

use super::measure::{Drift, Metrics};
use super::record::{Observation, Traffic};
use crate::data::{self, parallel};
use crate::eval::checks::Check;
use crate::eval::contract::Contract;
use crate::eval::decguard::json_text;
use crate::eval::decguard::scalar::Scalar;
use crate::eval::error::{Error, Result};
use crate::eval::json;
use crate::eval::value::values_of;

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

/// Each record's value for `key`, as JSON: from its metadata, or else from what it says of its model.
fn values<'r>(records: &'r [Observation], key: &str) -> Result<Vec<Option<Cow<'r, str>>>, String> {
    let hint = match values_of(&records.iter().map(|record| &record.metadata), key) {
        Ok(values) => return Ok(values.into_iter().map(|raw| raw.map(Cow::Borrowed)).collect()),
        Err(hint) => hint,
    };
    let of_model = |record: &Observation| {
        let context = record.context.as_ref()?;
        let name = match key {
            "backend" => &context.backend,
            "model" => &context.model,
            "model_version" => &context.model_version,
            _ => &None,
        };
        name.as_ref().map(|name| json::text(name).into())
    };
    let values: Vec<_> = records.iter().map(of_model).collect();
    let fault =
        || format!("no record's metadata has {key:?}, which production.segments names{hint}");
    values.iter().any(Option::is_some).then_some(values).ok_or_else(fault)
}

/// One segment for each value of `key`, each held against the contract's segment gates.
pub(super) fn segments(records: &Traffic, key: &str, contract: &Contract) -> Result<Vec<Segment>> {
    let rows = &records.rows;
    let mut groups: HashMap<Cow<'_, str>, (&str, Vec<&Observation>)> = HashMap::default();
    let values = values(&rows.items, key).map_err(|fault| Error::invalid(&rows.path, fault))?;
    for ((record, &line), raw) in rows.items.iter().zip(&rows.lines).zip(&values) {
        let raw = raw.as_deref().unwrap_or("null");
        if raw.starts_with(['[', '{']) {
            let fault = format!("metadata.{key}: is a segment, so must not be a list or an object");
            return Err(data::Error::at_line(&rows.path, line, fault).into());
        }
        groups.entry(json_text::canonical_atom(raw)).or_insert((raw, Vec::new())).1.push(record);
    }
    let mut groups: Vec<_> =
        groups.into_values().map(|(raw, group)| (Scalar::new(raw), raw, group)).collect();
    groups.sort_unstable_by(|a, b| a.0.cmp(&b.0));

    parallel::map(groups.into_iter(), parallel::cores(), 1, |(value, raw, group)| {
        let name = format!("{key}={}", value.name());
        let (metrics, gates) =
            (Metrics::new(group, &contract.evaluation), &contract.production.segment_gates);
        let checks = metrics.check(&format!("segment[{name}]."), gates, Drift::default());
        let value =
            RawValue::from_string(raw.to_owned()).map_err(|e| Error::invalid(&rows.path, e))?;
        Ok(Segment { key: key.to_owned(), value, name, metrics, checks })
    })
}
