//! What `curbi calibrate` writes into a decision, so that its guarantee vouches for just what was
//! measured: this wording, these rules and these models.

mod covers;
mod version;

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::covers::Covers;
#[cfg(feature = "calibrate")]
pub(crate) use self::covers::abbreviated;
pub(super) use self::version::unmeasured_version;
use crate::json::{Json, Value};
use crate::policy::{Pin, short_name};

/// The members of a `calibration` that the JavaScript adapter passes over.
#[derive(Debug, Clone)]
pub(crate) struct Certificate {
    #[cfg_attr(not(feature = "calibrate"), expect(dead_code, reason = "only writing compares it"))]
    pub(crate) certified: Promise,
    pub(crate) covers: Covers,
    pub(crate) models: Vec<Measurement>,
    /// For data that once certified another wording, that wording. Both are digests.
    #[cfg_attr(not(feature = "calibrate"), expect(dead_code, reason = "only writing compares it"))]
    pub(crate) earlier_data: BTreeMap<String, String>,
}

/// With this confidence, at least this share of the answers that act are right.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Promise {
    pub(crate) accuracy: f64,
    pub(crate) confidence: f64,
}

/// What one pinned model's answers certified. A decision without a pin has one that names none.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Measurement {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) provider: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) echo: Option<String>,
    /// Every threshold from this one to `up_to` is certified.
    pub(crate) act_at: f64,
    pub(crate) up_to: f64,
    pub(crate) measured_at: String,
    pub(crate) cases: usize,
    /// A digest of the labelled answers, whatever the form of their file.
    pub(crate) data: String,
}

/// A member of a `calibration` that is not as it was written.
pub(crate) struct BadMember {
    pub(crate) name: &'static str,
    pub(crate) cause: String,
}

impl Certificate {
    /// `None` for a calibration that was written by hand or by release 0.1.
    pub(crate) fn read(calibration: Value<'_>) -> Result<Option<Self>, BadMember> {
        member::<f64>(calibration, "act_at")?;
        member::<usize>(calibration, "cases")?;
        member::<String>(calibration, "digest")?;
        let certified: Option<Promise> = member(calibration, "certified")?;
        let is_share = |number: f64| number > 0.0 && number < 1.0;
        if certified.is_some_and(|it| !is_share(it.accuracy) || !is_share(it.confidence)) {
            let cause = "its numbers must lie between 0 and 1".to_owned();
            return Err(BadMember { name: "certified", cause });
        }
        let missing = |name| BadMember { name, cause: "it is missing".to_owned() };
        if certified.is_some() && calibration.get("act_at").is_none() {
            return Err(missing("act_at"));
        }
        // Someone's own calibration may have a member of one of these names, but hardly two.
        let ours = ["certified", "covers", "models"].map(|name| calibration.get(name).is_some());
        if ours.into_iter().filter(|&is_there| is_there).count() < 2 {
            return Ok(None);
        }
        Ok(Some(Self {
            certified: certified.ok_or_else(|| missing("certified"))?,
            covers: member(calibration, "covers")?.ok_or_else(|| missing("covers"))?,
            models: member(calibration, "models")?.ok_or_else(|| missing("models"))?,
            earlier_data: member(calibration, "earlier_data")?.unwrap_or_default(),
        }))
    }
}

fn member<T: DeserializeOwned>(of: Value<'_>, name: &'static str) -> Result<Option<T>, BadMember> {
    let read = |value: Value<'_>| {
        serde_json::from_str(&value.to_text()).and_then(serde_json::from_value::<T>)
    };
    of.get(name).map(read).transpose().map_err(|error| BadMember { name, cause: error.to_string() })
}

impl Measurement {
    /// Whether every model that `pin` lets answer is the one that was measured.
    pub(crate) fn is_for(&self, pin: &Pin) -> bool {
        let is_plain = |echo: &str| short_name(echo).eq_ignore_ascii_case(short_name(&pin.model));
        self.provider.as_deref() == Some(pin.provider.as_str())
            && self.model.as_deref() == Some(&pin.model)
            && match (self.echo.as_deref(), pin.echo.as_deref()) {
                (Some(measured), Some(pinned)) => measured == pinned,
                (measured, pinned) => measured.or(pinned).is_none_or(is_plain),
            }
    }
}
