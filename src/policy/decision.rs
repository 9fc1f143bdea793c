//! One compiled decision. Only compiling makes one, so its values need no further checks.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;
use time::OffsetDateTime;

use super::Pin;
use crate::json::{Digest, Json, Opening, Verbatim};
use crate::word::words;

#[derive(Debug)]
pub(crate) struct Decision {
    pub(crate) id: SmolStr,
    pub(crate) allowed: Vec<SmolStr>,
    pub(crate) act_at: f64,
    pub(crate) min_margin: f64,
    pub(crate) below: Below,
    /// Empty if any model may answer.
    pub(crate) pins: Vec<Pin>,
    /// The same pins, if there are too many to search.
    pub(super) pins_by_model: Option<HashMap<SmolStr, Vec<Pin>>>,
    pub(crate) consensus: Option<Consensus>,
    pub(crate) calibration: Option<Calibration>,
    pub(crate) require_calibration: bool,
    pub(crate) max_calibration_age_days: f64,
    /// Each option that authorizes an operation, with that operation.
    pub(crate) operations: Vec<(SmolStr, SmolStr)>,
    /// The decision with its defaults, in text form.
    pub(crate) compiled: String,
    /// Worked out on first use, since a host may use few of a large policy's decisions.
    pub(super) digest: OnceLock<Digest>,
    /// How the receipt of every answer that it acts on starts. The first such receipt works it out.
    pub(crate) receipt_opening: OnceLock<Opening>,
}

words! {
    /// What happens to an answer that is not good enough.
    pub(crate) enum Below {
        HandOff = "hand_off",
        Escalate = "escalate",
        Deny = "deny",
    }
}

#[derive(Debug)]
pub(crate) struct Consensus {
    pub(crate) models: Vec<SmolStr>,
    pub(crate) listed: HashSet<SmolStr>,
    /// How many models must select the same option.
    pub(crate) needed: usize,
    /// Whether a single dissent is a disagreement, even from a model outside `models`.
    pub(crate) unanimous: bool,
    pub(crate) max_divergence: f64,
}

#[derive(Debug)]
pub(crate) struct Calibration {
    pub(crate) accuracy: f64,
    pub(crate) measured_at: Millis,
    /// The threshold at which it was measured, where the policy says so.
    pub(crate) act_at: Option<f64>,
    /// The accuracy that `curbi calibrate` guarantees, if it wrote this.
    pub(crate) certified_accuracy: Option<f64>,
    /// Whether it says which models were measured. Only the gate minds that, not the router.
    pub(crate) names_its_models: bool,
}

impl Decision {
    /// The digest of its canonical form.
    #[inline]
    pub(crate) fn digest(&self) -> Digest {
        *self.digest.get_or_init(|| Verbatim(&self.compiled).canonical_digest())
    }

    /// The pins among which those of `model` are.
    #[inline]
    pub(crate) fn pins_near(&self, model: &str) -> &[Pin] {
        match &self.pins_by_model {
            Some(pins) => pins.get(model).map_or(&[], Vec::as_slice),
            None => &self.pins,
        }
    }

    /// The options that authorize `operation`, in order.
    #[inline]
    pub(crate) fn options_for(&self, operation: &str) -> impl Iterator<Item = &str> + Clone {
        let mapped = self.operations.iter().filter(move |(_, mapped)| mapped == operation);
        mapped.map(|(option, _)| option.as_str())
    }
}

/// A time as the adapter compares it: milliseconds since 1970.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Millis(pub(crate) f64);

impl From<OffsetDateTime> for Millis {
    #[inline]
    fn from(time: OffsetDateTime) -> Self {
        Self(time.unix_timestamp() as f64 * 1e3 + f64::from(time.nanosecond()) / 1e6)
    }
}

impl Millis {
    #[cfg(any(feature = "conformance", feature = "log"))]
    #[expect(clippy::cast_possible_truncation, reason = "the casts saturate, as the sum does")]
    pub(crate) fn instant(self) -> OffsetDateTime {
        let whole = time::SignedDuration::milliseconds(self.0.trunc() as i64);
        let fraction = time::SignedDuration::nanoseconds((self.0.fract() * 1e6) as i64);
        OffsetDateTime::UNIX_EPOCH.saturating_add(whole.saturating_add(fraction))
    }
}

impl Calibration {
    const DAY: f64 = 86_400_000.0;

    #[inline]
    pub(crate) fn is_older_than(&self, days: f64, now: Millis) -> bool {
        now.0 - self.measured_at.0 > days * Self::DAY
    }

    /// A day allows for time zones. More is a slip that would keep a calibration fresh too long.
    #[inline]
    pub(crate) fn is_ahead_of(&self, now: Millis) -> bool {
        self.measured_at.0 - now.0 > Self::DAY
    }

    pub(crate) fn age_in_days(&self, now: Millis) -> f64 {
        (now.0 - self.measured_at.0) / Self::DAY
    }
}
