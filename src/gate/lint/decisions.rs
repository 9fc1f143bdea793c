//! Mistakes inside one decision.

use std::fmt;

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;
use time::OffsetDateTime;

use super::{Lints, Severity, certificate};
use crate::ask::Question;
use crate::json::Value;
use crate::normalize::Dialect;
use crate::policy::{Below, Decision, Millis, Policy, alias_stem};
use crate::route::{Rounded, reaches};

const PIN_MEMBERS: [&str; 3] = ["provider", "model", "echo"];
const CONSENSUS_MEMBERS: [&str; 3] = ["models", "require", "max_divergence"];
const CALIBRATION_MEMBERS: [&str; 10] = [
    "dataset",
    "accuracy_at_threshold",
    "measured_at",
    "act_at",
    "certified",
    "cases",
    "digest",
    "covers",
    "models",
    "earlier_data",
];
/// Members whose check a slip of the pen would turn off.
const CHECKED_MEMBERS: [&str; 5] = ["act_at", "certified", "cases", "digest", "echo"];

/// A calibration is soon stale in its last week, or in the last quarter of a shorter life.
const NOTICE_DAYS: f64 = 7.0;
/// An accuracy this far under `act_at` shows a model that is much surer than it is right.
const FAR_UNDER: f64 = 0.1;

pub(super) fn check(
    policy: &Policy,
    questions: &HashMap<SmolStr, Question>,
    root: Value<'_>,
    now: Option<OffsetDateTime>,
    found: &mut Lints,
) {
    if policy.questions().len() == 0 {
        found.warning("decisions", "is empty, so nothing can be authorized; add a decision");
    }
    let given = root.get("decisions").into_iter().flat_map(Value::members);
    for (decision, given) in given.filter_map(|(id, given)| Some((policy.get(id)?, given))) {
        let place = format_args!("decisions.{}", decision.id);
        let mut check = Check { decision, given, place, found };
        check.guard();
        check.members();
        if let Some(now) = now {
            check.pins();
            check.calibration(now.into());
            check.consensus();
        }
        certificate::check(decision, given, questions.get(&decision.id), place, found);
    }
}

struct Check<'a> {
    decision: &'a Decision,
    given: Value<'a>,
    place: fmt::Arguments<'a>,
    found: &'a mut Lints,
}

impl Check<'_> {
    /// A guard must say which model runs. If it relies on a calibration, that is no mere advice.
    fn guard(&mut self) {
        let Self { decision, place, found, .. } = self;
        if decision.operations.is_empty() {
            return found
                .warning(place, "guards nothing; map an option to an operation in operations");
        }
        let (severity, risk) = if decision.require_calibration {
            (Severity::Error, "its calibration may not describe the model that answers")
        } else {
            (Severity::Warning, "the model that answers can change unnoticed")
        };
        if decision.pins.is_empty() {
            found.add(
                severity,
                &place,
                format_args!("has no pin, so {risk}; pin a provider and model"),
            );
        }
        let unnamed = decision.pins.iter().filter(|pin| pin.echo.is_none());
        for alias in unnamed.map(|pin| &pin.model).filter(|model| alias_stem(model).is_some()) {
            let mend = "pin a version, or add echo with the name that the response gives";
            found.add(severity, &place, format_args!("pins the alias {alias}, so {risk}; {mend}"));
        }
    }

    /// A member of the author's own does no harm. One of ours that is misspelt is never checked.
    fn members(&mut self) {
        let pins = self.given.get("pin").into_iter().flat_map(Value::items);
        let pins = pins.map(|pin| ("pin", pin, &PIN_MEMBERS[..]));
        let calibration = self.given.get("calibration");
        let calibration = calibration.map(|it| ("calibration", it, &CALIBRATION_MEMBERS[..]));
        for (name, object, known) in pins.chain(calibration) {
            if object.members().all(|(key, _)| known.contains(&key)) {
                continue;
            }
            let place = format!("{}.{name}", self.place);
            let checked = CHECKED_MEMBERS.iter().filter(|name| known.contains(name));
            let mut absent = checked.filter(|name| object.get(name).is_none());
            let is_slip = absent.any(|name| object.members().any(|(key, _)| misspells(key, name)));
            let severity = if is_slip { Severity::Error } else { Severity::Warning };
            self.found.unknown_members(severity, &place, object, known);
        }
    }

    fn pins(&mut self) {
        let place = format!("{}.pin", self.place);
        for label in self.decision.pins.iter().map(|pin| pin.provider.as_str()) {
            // OpenAI's shape is read under any label, and this word is the only sign that one is meant.
            let is_openai =
                label.split(|c: char| !c.is_alphanumeric()).any(|word| word == "openai");
            if Dialect::of(label).is_none() && !is_openai {
                let known = Dialect::LABELS.iter().map(|&(known, _)| known).chain(["openai"]);
                let advice =
                    "use compatible:NAME for a systemone server, or NAME-openai for OpenAI's shape";
                let mend = self.found.mend(label, known, advice);
                self.found
                    .warning(&place, format_args!("\"{label}\" is no provider's label; {mend}"));
            }
        }
    }

    fn calibration(&mut self, now: Millis) {
        let Self { decision, given, place, found } = self;
        if !decision.require_calibration && given.get("max_calibration_age_days").is_some() {
            let what = "max_calibration_age_days is ignored; set require_calibration to true, or remove it";
            found.warning(&place, what);
        }
        let Some(calibration) = &decision.calibration else {
            if decision.require_calibration {
                found.warning(
                    place,
                    "requires a calibration and has none, so it never acts; run curbi calibrate",
                );
            }
            return;
        };
        let place = format!("{place}.calibration");
        if calibration.certified_accuracy.is_none()
            && !reaches(calibration.accuracy, decision.act_at - FAR_UNDER)
        {
            let what = format_args!(
                "accuracy {} is far under act_at {}",
                calibration.accuracy, decision.act_at
            );
            found.warning(
                &place,
                format_args!("{what}; raise act_at until the accuracy is one you accept"),
            );
        }

        if !decision.require_calibration {
            return;
        }
        let limit = decision.max_calibration_age_days;
        let days = calibration.age_in_days(now);
        if calibration.is_ahead_of(now) {
            found.warning(
                place,
                "is dated in the future, so the decision never acts; correct measured_at",
            );
        } else if calibration.is_older_than(limit, now) {
            let age = Rounded::apart(days, limit, 0);
            let what = format_args!("is {age} days old, limit {limit}, so the decision never acts");
            found.warning(place, format_args!("{what}; calibrate again"));
        } else if limit - days < NOTICE_DAYS.min(limit / 4.0) {
            let left = Rounded::apart(limit - days, 0.0, 1);
            found.warning(
                place,
                format_args!("goes stale in {left} days; calibrate again before then"),
            );
        }
    }

    fn consensus(&mut self) {
        let Self { decision, given, place, found } = self;
        let (Some(rule), Some(members)) = (&decision.consensus, given.get("consensus")) else {
            if decision.below == Below::Escalate {
                let what = "below is escalate with no consensus, so only Flow can take a case up";
                found.warning(place, format_args!("{what}; without Flow, write hand_off"));
            }
            return;
        };
        let place = format!("{place}.consensus");
        found.unknown_members(Severity::Warning, &place, members, &CONSENSUS_MEMBERS);
        let pinned: HashSet<_> = decision.pins.iter().map(|pin| &pin.model).collect();
        let mut seen = HashSet::default();
        for model in &rule.models {
            if !seen.insert(model) {
                found.warning(
                    &place,
                    format_args!("lists {model} twice, but it has one vote; keep one"),
                );
            } else if !pinned.contains(model) {
                found.warning(&place, format_args!("{model} is not pinned; add it to pin"));
            }
        }
    }
}

/// Whether `key` is `name` but for its case, its separators and one letter.
fn misspells(key: &str, name: &str) -> bool {
    let letters = |text: &str| text.replace(['_', '-', ' '], "").to_lowercase();
    key.len() <= 2 * name.len() && strsim::osa_distance(&letters(key), &letters(name)) <= 1
}
