//! A calibration that no longer vouches for its decision.

use std::fmt;

use foldhash::HashMap;

use super::Lints;
use crate::ask::Question;
use crate::gate::certificate::{BadMember, Certificate, Covers, Measurement};
use crate::json::Value;
use crate::policy::{Calibration, Decision, Pin, date};
use crate::route::reaches;
use crate::text::separated;

const AGAIN: &str = "run curbi calibrate --write";

pub(super) fn check(
    decision: &Decision,
    given: Value<'_>,
    question: Option<&Question>,
    place: fmt::Arguments<'_>,
    found: &mut Lints,
) {
    let (Some(calibration), Some(members)) = (&decision.calibration, given.get("calibration"))
    else {
        return;
    };
    let mut check = Check { decision, calibration, place, found };
    match Certificate::read(members) {
        Err(BadMember { name, cause }) => check.found.error(
            format_args!("{place}.calibration.{name}"),
            format_args!("is not as curbi calibrate writes it ({cause}); put it back, or {AGAIN}"),
        ),
        Ok(Some(certificate)) => check.certificate(&certificate, question),
        Ok(None) => check.authors_word(),
    }
}

struct Check<'a> {
    decision: &'a Decision,
    calibration: &'a Calibration,
    place: fmt::Arguments<'a>,
    found: &'a mut Lints,
}

impl Check<'_> {
    /// One written by hand, or by release 0.1, which kept a single result for all pins.
    fn authors_word(&mut self) {
        let is_certified = self.calibration.certified_accuracy.is_some();
        if is_certified || self.decision.require_calibration {
            self.threshold(self.calibration.act_at);
        }
        if is_certified && self.decision.pins.len() > 1 {
            let what = "its calibration measured one model, and it pins several";
            self.found.error(self.place, format_args!("{what}; {AGAIN} on each one's answers"));
        }
    }

    fn threshold(&mut self, measured: Option<f64>) {
        let act_at = self.decision.act_at;
        if let Some(measured) = measured.filter(|&measured| !reaches(act_at, measured)) {
            let what = format_args!("act_at {act_at} is under the {measured} that was calibrated");
            self.found.error(self.place, format_args!("{what}; raise it, or calibrate again"));
        }
    }

    fn certificate(&mut self, certificate: &Certificate, question: Option<&Question>) {
        let now = Covers::new(self.decision, question.map(Question::digest));
        let changes = certificate.covers.changes(&now);
        if !changes.is_empty() {
            let what =
                format_args!("{} changed since it was calibrated", separated(&changes, " and "));
            return self
                .found
                .error(self.place, format_args!("{what}; change that back, or {AGAIN}"));
        }
        let measured = self.measured(certificate);
        let thresholds = measured.iter().map(|measured| measured.act_at);
        self.threshold(thresholds.chain(self.calibration.act_at).reduce(f64::max));

        for Measurement { model, up_to, measured_at, .. } in measured {
            let (model, act_at) = (model.as_deref().unwrap_or("its model"), self.decision.act_at);
            if date::parse(measured_at).is_none_or(|at| at < self.calibration.measured_at.0) {
                let what =
                    format_args!("measured_at is after {measured_at}, when {model} was measured");
                self.found.error(self.place, format_args!("{what}; put it back, or {AGAIN}"));
            }
            if !reaches(*up_to, act_at) {
                self.found.warning(
                    self.place,
                    format_args!(
                        "act_at {act_at} is above the thresholds certified for {model}, which end at \
                         {up_to}, so nothing guarantees its answers; lower it, or calibrate on more labels"
                    ),
                );
            }
        }
    }

    /// Each pin's result. A pin without one is an error.
    fn measured<'c>(&mut self, certificate: &'c Certificate) -> Vec<&'c Measurement> {
        if self.decision.pins.is_empty() {
            if certificate.models.iter().any(|measured| measured.model.is_some()) {
                let what = "was calibrated for a pinned model, and now any may answer";
                self.found.error(self.place, format_args!("{what}; put the pin back"));
            }
            return certificate.models.iter().collect();
        }
        let mut by_model: HashMap<_, Vec<_>> = HashMap::default();
        for measured in &certificate.models {
            by_model.entry(measured.model.as_deref()).or_default().push(measured);
        }
        let result = |pin: &Pin| {
            let near = by_model.get(&Some(pin.model.as_str())).into_iter().flatten();
            let result = near.copied().find(|measured| measured.is_for(pin));
            if result.is_none() {
                let Pin { provider, model, echo } = pin;
                let echo =
                    echo.as_ref().map(|echo| format!(" with echo {echo}")).unwrap_or_default();
                self.found.error(
                    format_args!("{}.pin", self.place),
                    format_args!("{model} at {provider}{echo} was never measured; {AGAIN} on its answers, or remove it"),
                );
            }
            result
        };
        self.decision.pins.iter().filter_map(result).collect()
    }
}
