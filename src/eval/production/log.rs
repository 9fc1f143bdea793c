//! A receipt log's answers to a contract's decision, as production records.

use std::path::Path;

use compact_str::format_compact;
use serde_json::json;

use super::record::{Observation, Traffic, TrafficSource};
use crate::data::answer::Answer;
use crate::data::{self, Cell, Rows};
use crate::eval::contract::Contract;
use crate::eval::dataset::LabelFinder;
use crate::eval::decision::DecisionType;
use crate::eval::error::Result;
use crate::eval::settings::routes::RouteAction;
use crate::eval::value::Object;
use crate::log::{Entry, History};
use crate::record::{Record, Shape};
use crate::route::{Outcome, is_distribution};

/// Its own name may be a URL with a password.
const NAME: &str = "receipt log";

impl Traffic {
    /// Takes each sound answer to the contract's decision from a log, but for repeats of an action.
    /// Only the labels of drawn verdicts count, since the others are no sample.
    ///
    /// # Errors
    ///
    /// If the log cannot be read, has no such answer, or has one with other options.
    pub fn read_log(history: &History, contract: &Contract) -> Result<Self> {
        let (question, labels) = (&contract.decision.name, LabelFinder::new(&contract.decision));
        let (mut items, mut fault) = (Vec::new(), None);
        let read = history.for_each_verdict(|line| {
            let is_wanted = line.guards().any(|guard| guard.question() == **question);
            if !is_wanted || line.is_repeat() || fault.is_some() {
                return Ok(());
            }
            let (entry, number) = (line.parse()?, line.number());
            let label =
                history.label(number, question).filter(|_| history.is_drawn(number, question));
            let inputs = entry.inputs().map_err(|error| line.unreadable(error))?;
            let asked = inputs.iter().filter(|input| input.question == **question);
            for (at, record) in asked.flat_map(|input| &input.records).enumerate() {
                match observation(&entry, record, label, contract, &labels) {
                    Some(Ok(found)) if at == 0 => items.push(found),
                    Some(Ok(found)) => {
                        items.push(Observation { id: format_compact!("{number}.{at}"), ..found });
                    }
                    Some(Err(cause)) => fault = Some(format!("entry {number}: {cause}")),
                    None => {}
                }
            }
            Ok(())
        });
        let none = format!("has no answer to {question}, the contract's decision");
        let none = items.is_empty().then_some(none);
        if let Some(fault) = read.err().map(|error| error.to_string()).or(fault).or(none) {
            return Err(data::Error::invalid(Path::new(NAME), fault).into());
        }
        let (hash, lines) = (history.head().hash().to_string(), (1..=items.len()).collect());
        let rows = Rows { path: NAME.into(), hash, items, lines };
        Ok(Self { decision: contract.decision.clone(), source: TrafficSource::Dataset, rows })
    }
}

/// `None` for a refusal, or for numbers that the gate took for no distribution.
fn observation(
    entry: &Entry,
    record: &Record,
    label: Option<&str>,
    contract: &Contract,
    labels: &LabelFinder<'_>,
) -> Option<Result<Observation, String>> {
    // Outside OpenAI's shape, a score's levels go by their positions.
    let counts_levels =
        contract.decision.kind == DecisionType::Score && record.shape() == Shape::Systemone;
    let level = |name: &str| {
        contract.decision.labels.iter().nth(name.parse().ok()?).filter(|_| counts_levels)
    };
    let numbers = record
        .probabilities()?
        .map(|(option, number)| Some((level(option).unwrap_or(option), number?)));
    let numbers: Vec<(&str, f64)> = numbers.collect::<Option<_>>()?;
    is_distribution(numbers.iter().map(|(_, number)| *number)).then_some(())?;

    let (_, outcome) = entry.outcomes().find(|(question, _)| *question == record.question_id())?;
    let action = match outcome {
        Outcome::Act => RouteAction::Accept,
        Outcome::Escalate => RouteAction::Fallback,
        Outcome::HandOff => RouteAction::HumanReview,
        Outcome::Deny => RouteAction::Abstain,
    };
    let label = label.map(|label| Cell::plain("label", level(label).unwrap_or(label)));
    let id = entry.number().to_string();
    let answer = Answer {
        id: &id,
        probabilities: numbers.into_iter().collect(),
        label: label.as_ref(),
        input: Some(&Cell::plain("subject", entry.subject())),
        model: Some(record.model()),
        model_version: record.model_echo(),
        time: Some(entry.now()),
        backend: Some(&Cell::plain("provider", record.provider().as_str())),
        ..Answer::default()
    };
    let metadata = json!({"operation": entry.operation(), "permitted": entry.is_permitted()});
    let (action, metadata) = (Some(action), Object::of(&metadata));
    Some(Observation::new(&answer, contract, labels).map(|it| Observation {
        action,
        metadata,
        ..it
    }))
}
