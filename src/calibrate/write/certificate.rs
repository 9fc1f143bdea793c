//! The certificate that new results and the decision's present one make together.

use std::collections::BTreeMap;

use itertools::Itertools;
use time::OffsetDateTime;

use super::tree::Tree;
use crate::calibrate::standing::Standing;
use crate::calibrate::{Calibration, Sample};
use crate::data::wording::listed;
use crate::gate::Timestamp;
use crate::gate::certificate::{Covers, Measurement, Promise, abbreviated};
use crate::policy::{Pin, date};

pub(super) const NO_THRESHOLD: &str = "no threshold is certified";
pub(super) const CHANGED: &str = "it lacks the decision that was calibrated; calibrate again";

/// All that changes in a decision.
pub(super) struct Update<'a> {
    /// The result that the adapter's own members describe.
    latest: &'a Calibration<'a>,
    standing: &'a Standing,
    /// By the position of their pin.
    models: BTreeMap<usize, Measurement>,
    /// The positions of the pins that were measured just now.
    renewed: Vec<usize>,
}

impl<'a> Update<'a> {
    pub(super) fn new(
        standing: &'a Standing,
        results: &[&'a Calibration<'a>],
        now: OffsetDateTime,
    ) -> Result<Self, String> {
        let latest = *results.iter().max_by_key(|result| result.cases()).ok_or(NO_THRESHOLD)?;
        let pins = &standing.decision.pins;
        let mut models = BTreeMap::new();
        for result in results {
            let measured = measurement(standing, result, now)?;
            if pins.is_empty() {
                models.insert(0, measured.clone());
            }
            for (at, echo) in measured_pins(result.sample, pins)? {
                let (provider, model) = (pins[at].provider.to_string(), pins[at].model.to_string());
                let (provider, model) = (Some(provider), Some(model));
                models.insert(at, Measurement { provider, model, echo, ..measured.clone() });
            }
        }
        let renewed = models.keys().copied().collect();

        let promise = Promise::from(latest.target());
        let old = standing.certificate.as_ref();
        if let Some(old) =
            old.filter(|old| old.covers == standing.covers && old.certified == promise)
        {
            for (at, pin) in pins.iter().enumerate() {
                if let Some(kept) = old.models.iter().find(|measured| measured.is_for(pin)) {
                    models.entry(at).or_insert_with(|| kept.clone());
                }
            }
        }
        Ok(Self { latest, standing, models, renewed })
    }

    pub(super) fn apply(&self, decision: &mut Tree) -> Option<()> {
        let (Self { latest, standing, .. }, models) = (self, self.models.values());
        let (sample, covers) = (latest.sample, &standing.covers);
        let act_at = models.clone().map(|measured| measured.act_at).reduce(f64::max)?;
        let instant = |text: &str| date::parse(text).unwrap_or(f64::NEG_INFINITY);
        let dates = models.clone().map(|measured| &measured.measured_at);
        let oldest = dates.min_by(|a, b| instant(a).total_cmp(&instant(b)))?;
        let dataset = sample.origin.path.file_name().unwrap_or_default().to_string_lossy();
        let digest = sample.origin.digest.clone().unwrap_or_else(|| sample.fingerprint.to_string());
        let earlier_data: BTreeMap<_, _> =
            standing.wordings().filter(|(_, wording)| **wording != covers.question).collect();

        decision.set("act_at", &act_at)?;
        if !standing.decision.require_calibration {
            decision.set("require_calibration", &true)?;
        }
        for at in &self.renewed {
            if let Some(echo) = &self.models[at].echo {
                decision.get_mut("pin")?.item_mut(*at)?.set("echo", echo)?;
            }
        }
        let calibration = decision.object("calibration")?;
        calibration.set("dataset", &dataset)?;
        calibration.set("accuracy_at_threshold", &latest.accuracy())?;
        calibration.set("measured_at", oldest)?;
        calibration.set("act_at", &act_at)?;
        calibration.set("certified", &Promise::from(latest.target()))?;
        calibration.set("cases", &sample.cases)?;
        calibration.set("digest", &digest)?;
        calibration.set("covers", covers)?;
        calibration.set("models", &models.collect_vec())?;
        if earlier_data.is_empty() {
            return calibration.remove("earlier_data");
        }
        calibration.set("earlier_data", &earlier_data)
    }
}

/// What `result` certifies, for no pin yet.
fn measurement(
    standing: &Standing,
    result: &Calibration<'_>,
    now: OffsetDateTime,
) -> Result<Measurement, String> {
    let (sample, id) = (result.sample, &standing.decision.id);
    let certified = result.certified.ok_or(NO_THRESHOLD)?;
    let wording = standing.question.as_ref().map(crate::Question::digest);
    let read_for = sample.rules.decision.as_ref().map(|read_for| Covers::new(read_for, wording));
    let is_reworded = sample.rules.wording.is_some_and(|read_for| Some(read_for) != wording);
    if read_for.as_ref() != Some(&standing.covers) || is_reworded {
        return Err(CHANGED.into());
    }
    if !standing.has_question {
        return Err(format!(
            "a threshold holds for one wording only; paste the question from your request under \
             questions.{id}"
        ));
    }
    let data = abbreviated(sample.fingerprint);
    // Undated data is as old as when it was first seen.
    let mut models = standing.certificate.iter().flat_map(|old| &old.models);
    let seen = models.find(|old| old.data == data).map(|old| &old.measured_at).or_else(|| {
        let (digest, measured_at) = standing.measured.as_ref()?;
        (sample.origin.digest.as_ref() == Some(digest)).then_some(measured_at)
    });
    let own = sample.measured_at.as_ref().map(ToString::to_string);
    let clock = || Timestamp::from(now.truncate_to_millisecond()).to_string();
    Ok(Measurement {
        provider: None,
        model: None,
        echo: None,
        act_at: certified.lowest,
        up_to: certified.highest,
        measured_at: own.or(seen.cloned()).unwrap_or_else(clock),
        cases: sample.cases,
        data,
    })
}

/// The positions of the pins whose answers `sample` holds, each with the `echo` that it gets.
fn measured_pins(sample: &Sample, pins: &[Pin]) -> Result<Vec<(usize, Option<String>)>, String> {
    let model = sample.origin.model.as_ref();
    let positions = model.map_or_else(|| (0..pins.len()).collect(), |model| model.pins(pins));
    let with_echo = |at: usize| {
        let echo = model.and_then(|model| model.echo(&pins[at])).or(pins[at].echo.as_deref());
        (at, echo.map(str::to_owned))
    };
    let found: Vec<_> = positions.into_iter().map(with_echo).collect();
    let is_clear =
        found.len() < 2 || model.is_some() && found.iter().map(|(_, echo)| echo).all_equal();
    match found.len() {
        0 if !pins.is_empty() => Err(CHANGED.into()),
        _ if is_clear => Ok(found),
        _ => Err(format!(
            "it pins {}, and the data does not say whose answers it holds; give each row the name \
             that answered as \"model\"",
            listed(pins.iter().map(|pin| pin.echo.as_ref().unwrap_or(&pin.model)))
        )),
    }
}
