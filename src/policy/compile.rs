//! Checks one decision, member by member, in the order in which faults are reported.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use super::error::{PolicyError, Rule};
use super::{Below, Calibration, Consensus, Decision, Millis, Pin, date};
use crate::json::{Json, Object, Value, Writer};
use crate::record::Provider;

/// Every member that a decision may have.
pub(super) const MEMBERS: [&str; 10] = [
    "allowed",
    "act_at",
    "min_margin",
    "below",
    "pin",
    "consensus",
    "calibration",
    "require_calibration",
    "max_calibration_age_days",
    "operations",
];

const DEFAULT_CALIBRATION_AGE_DAYS: f64 = 30.0;

impl Decision {
    /// Compiling a compiled decision changes nothing.
    pub(crate) fn compile(id: &str, decision: Value<'_>) -> Result<Self, PolicyError> {
        check(id, decision).map_err(|rule| PolicyError::in_decision(id, rule, decision))
    }
}

fn check(id: &str, decision: Value<'_>) -> Result<Decision, Rule> {
    let given = decision.as_object().ok_or(Rule::Object)?;
    if let Some(unknown) = given.unknown_key(&MEMBERS) {
        return Err(Rule::UnknownField(unknown.to_owned()));
    }
    let allowed = given.get("allowed").and_then(names).ok_or(Rule::Allowed)?;
    let act_at = given.get("act_at").and_then(Value::as_probability);
    let act_at = act_at.filter(|&at| at > 0.0).ok_or(Rule::ActAt)?;
    let min_margin = optional(given, "min_margin", Value::as_probability, Rule::MinMargin)?;
    let below = optional(given, "below", Value::parsed, Rule::Below)?;
    let pins = optional(given, "pin", pins, Rule::Pin)?;
    let consensus = given.get("consensus").map(consensus).transpose()?;
    let calibration = optional(given, "calibration", calibration, Rule::Calibration)?;
    let required =
        optional(given, "require_calibration", Value::as_bool, Rule::RequireCalibration)?;
    let positive = |age: Value<'_>| age.as_f64().filter(|&days| days.is_finite() && days > 0.0);
    let max_age = optional(given, "max_calibration_age_days", positive, Rule::MaxCalibrationAge)?;
    let operations =
        optional(given, "operations", |map| operations(map, &allowed), Rule::Operations)?;

    let compiled = Compiled {
        min_margin: min_margin.unwrap_or(0.0),
        below: below.unwrap_or(Below::HandOff),
        max_calibration_age_days: max_age.unwrap_or(DEFAULT_CALIBRATION_AGE_DAYS),
        require_calibration: required.unwrap_or(operations.is_some()),
        given,
    };
    Ok(Decision {
        id: id.into(),
        allowed,
        act_at,
        min_margin: compiled.min_margin,
        below: compiled.below,
        pins_by_model: pins.as_deref().and_then(by_model),
        pins: pins.unwrap_or_default(),
        consensus,
        calibration,
        require_calibration: compiled.require_calibration,
        max_calibration_age_days: compiled.max_calibration_age_days,
        operations: operations.unwrap_or_default(),
        digest: OnceLock::new(),
        compiled: compiled.to_text(),
        receipt_opening: OnceLock::new(),
    })
}

/// A member that may be absent. One that is null is present, and wrong.
fn optional<'d, T>(
    given: Object<'d>,
    key: &str,
    read: impl FnOnce(Value<'d>) -> Option<T>,
    rule: Rule,
) -> Result<Option<T>, Rule> {
    given.get(key).map(|value| read(value).ok_or(rule)).transpose()
}

fn names(list: Value<'_>) -> Option<Vec<SmolStr>> {
    list.as_strings().filter(|names| !names.is_empty())
}

fn pins(list: Value<'_>) -> Option<Vec<Pin>> {
    let pin = |entry: Value<'_>| {
        Some(Pin {
            provider: Provider::new(entry.get("provider")?.as_str()?),
            model: entry.get("model")?.as_str()?.into(),
            echo: match entry.get("echo") {
                Some(echo) => Some(echo.as_str()?.into()),
                None => None,
            },
        })
    };
    list.as_array().filter(|entries| entries.len() > 0)?.iter().map(pin).collect()
}

fn by_model(pins: &[Pin]) -> Option<HashMap<SmolStr, Vec<Pin>>> {
    /// Up to this many, a search is quicker than a table.
    const FEW: usize = 8;

    (pins.len() > FEW).then(|| {
        let mut table = HashMap::<_, Vec<_>>::default();
        for pin in pins {
            table.entry(pin.model.clone()).or_default().push(pin.clone());
        }
        table
    })
}

fn consensus(given: Value<'_>) -> Result<Consensus, Rule> {
    let models = given.get("models").and_then(names).ok_or(Rule::ConsensusModels)?;
    let require = given.get("require");
    let unanimous = require.and_then(Value::as_str) == Some("all");
    let count = require.and_then(|count| count.as_index(models.len() + 1)).filter(|&n| n > 0);
    let needed = count.or(unanimous.then_some(models.len())).ok_or(Rule::ConsensusRequire)?;
    let divergence = given.get("max_divergence").and_then(Value::as_probability);
    let max_divergence = divergence.ok_or(Rule::ConsensusDivergence)?;
    Ok(Consensus {
        listed: models.iter().cloned().collect(),
        models,
        needed,
        unanimous,
        max_divergence,
    })
}

fn calibration(given: Value<'_>) -> Option<Calibration> {
    given.get("dataset")?.as_str()?;
    Some(Calibration {
        accuracy: given.get("accuracy_at_threshold")?.as_probability()?,
        measured_at: Millis(date::parse(given.get("measured_at")?.as_str()?)?),
        act_at: given.get("act_at").and_then(Value::as_f64),
        certified_accuracy: given.get("certified").and_then(|it| it.get("accuracy")?.as_f64()),
        names_its_models: given.get("models").is_some() && given.get("certified").is_some(),
    })
}

fn operations(map: Value<'_>, allowed: &[SmolStr]) -> Option<Vec<(SmolStr, SmolStr)>> {
    let allowed: HashSet<_> = allowed.iter().map(SmolStr::as_str).collect();
    let entry = |(option, operation): (&str, Value<'_>)| {
        allowed.contains(option).then_some((option.into(), operation.as_str()?.into()))
    };
    map.as_object()?.in_order().into_iter().map(entry).collect()
}

/// A decision's text form: the four members that have defaults, then the others as given.
struct Compiled<'d> {
    min_margin: f64,
    below: Below,
    max_calibration_age_days: f64,
    require_calibration: bool,
    given: Object<'d>,
}

impl Json for Compiled<'_> {
    fn write(&self, out: &mut Writer) {
        let defaulted: [(&str, &dyn Json); 4] = [
            ("min_margin", &self.min_margin),
            ("below", &self.below),
            ("max_calibration_age_days", &self.max_calibration_age_days),
            ("require_calibration", &self.require_calibration),
        ];
        let mut others = self.given.in_order();
        others.retain(|(key, _)| defaulted.iter().all(|(name, _)| name != key));
        let others = others.iter().map(|(key, value)| (*key, value as &dyn Json));
        out.listed_object(defaulted.into_iter().chain(others));
    }

    fn size_hint(&self) -> usize {
        400
    }
}
