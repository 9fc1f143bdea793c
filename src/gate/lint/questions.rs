//! Reads the `questions` section, and holds it against the decisions.

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;

use super::Lints;
use crate::ask::{Question, VARIES};
use crate::json::{Json, Value};
use crate::normalize::Dialect;
use crate::policy::{Decision, Policy};

/// The questions that the policy words, by id.
pub(super) fn read(
    policy: &Policy,
    given: Option<Value<'_>>,
    found: &mut Lints,
) -> HashMap<SmolStr, Question> {
    if given.is_some_and(|given| given.as_object().is_none()) {
        found.error("questions", "must be an object, with each question under its id");
    }
    let (mut questions, mut listed) = (HashMap::default(), HashSet::default());
    for (id, wording) in given.into_iter().flat_map(Value::members) {
        listed.insert(id);
        let place = format_args!("questions.{id}");
        let Some(decision) = policy.get(id) else {
            let mend = found.mend(id, policy.questions(), "add it to decisions, or remove it here");
            found.error(place, format_args!("there is no decision {id}; {mend}"));
            continue;
        };
        if wording.as_str() == Some(VARIES) {
            if decision.require_calibration {
                let what = "varies, so its calibration may not describe the question that is asked";
                found.warning(place, format_args!("{what}; move what varies into the state"));
            }
            continue;
        }
        if let Some(name) = wording.get("name").and_then(Value::as_str).filter(|name| *name != id) {
            found.error(
                place,
                format_args!("is named {name}; remove its name, or use that as its id"),
            );
        }
        match Question::read(wording) {
            Ok(question) => {
                if let Some(fault) = decision.unfit_for(&question) {
                    found.error(place, fault);
                }
                questions.insert(id.into(), question);
            }
            Err(error) => found.error(
                place,
                format_args!("{error}; paste it from your request, or write {VARIES}"),
            ),
        }
    }
    let calibrated =
        policy.decisions().iter().filter(|it| it.require_calibration && !it.operations.is_empty());
    for decision in calibrated.filter(|decision| !listed.contains(decision.id.as_str())) {
        let (id, quoted) = (&decision.id, decision.id.to_text());
        found.error(
            "questions",
            format_args!(
                "{id} requires a calibration, which holds for one wording only; paste the question from your \
                 request, as \"questions\": {{{quoted}: {{\"type\": …, \"instructions\": …}}}}"
            ),
        );
    }
    questions
}

impl Decision {
    /// Why it cannot be asked in this wording, and how to mend that.
    pub(crate) fn unfit_for(&self, question: &Question) -> Option<String> {
        let offered: HashSet<_> = question.options().collect();
        if let Some(option) = self.allowed.iter().find(|option| !offered.contains(option.as_str()))
        {
            return Some(format!(
                "it lacks the allowed option {option}; add it here, or remove it from allowed"
            ));
        }
        let mut dialects = HashSet::default();
        let mut providers = self
            .pins
            .iter()
            .map(|pin| &pin.provider)
            .filter(|it| dialects.insert(Dialect::of(it.as_str())));
        providers.find_map(|provider| {
            let error = question.check_provider(&self.id, provider).err()?;
            Some(format!("{provider} cannot be sent it, as {error}; reword it, or remove that pin"))
        })
    }
}
