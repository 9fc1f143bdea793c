//! Records of decisions made in production.

use compact_str::CompactString;
use serde::Serialize;
use smallvec::smallvec;
use time::OffsetDateTime;

use crate::data::answer::Answer;
use crate::data::report::{Answers, Header, answers};
use crate::data::{Cell, Rows, Source, text_of};
use crate::eval::answer::Distribution;
use crate::eval::contract::Contract;
use crate::eval::dataset::LabelFinder;
use crate::eval::decision::{DecisionSpec, Probabilities};
use crate::eval::error::{Error, Result};
use crate::eval::json::{Members, object};
use crate::eval::settings::routes::RouteAction;
use crate::eval::value::{Input, Object};
use crate::gate::Timestamp;
use crate::route::is_distribution;
use crate::word::words;

/// One decision made in production, and what came of it.
#[derive(Debug, Clone)]
pub(crate) struct Observation {
    pub(crate) id: CompactString,
    pub(crate) input: Option<Input>,
    pub(crate) distribution: Distribution,
    /// Whether only the top options have a probability. The others then stand at 0.
    pub(super) is_top_only: bool,
    /// The right label.
    pub(crate) outcome: Option<usize>,
    pub(crate) is_correct: Option<bool>,
    pub(super) latency_ms: Option<f64>,
    pub(super) cost: Option<f64>,
    pub(super) action: Option<RouteAction>,
    pub(super) fallback: Option<bool>,
    pub(super) metadata: Object,
    pub(crate) context: Option<Box<Context>>,
}

/// What a record says that no metric uses.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Context {
    pub(crate) timestamp: Option<CompactString>,
    pub(crate) backend: Option<CompactString>,
    pub(crate) model: Option<CompactString>,
    pub(crate) model_version: Option<CompactString>,
}

impl Observation {
    pub(super) fn new(
        answer: &Answer<'_>,
        contract: &Contract,
        labels: &LabelFinder<'_>,
    ) -> Result<Self, String> {
        let decision = &contract.decision;
        if let Some(name) = answer.decision.filter(|name| *name != decision.name) {
            return Err(format!("decision: is {name:?}, not {:?}", decision.name));
        }
        let (distribution, is_top_only) = distribution(answer, contract, labels)
            .map_err(|fault| format!("probabilities: {fault}"))?;
        let Answer { confidence, action, fallback, .. } = *answer;
        let selected = answer.selected.map(|name| labels.find(name)).transpose();
        let selected = selected.map_err(|fault| format!("selected: {fault}"))?;
        let selected = &decision.labels[selected.unwrap_or(distribution.selected())];
        let confidence = confidence.map(Cell::probability).transpose()?;
        distribution.check_claims(&decision.labels, selected, confidence, 0.0)?;

        let outcome = labels.of(answer.label)?;
        let derived = outcome.map(|outcome| outcome == distribution.selected());
        if answer.is_right.zip(derived).is_some_and(|(stated, derived)| stated != derived) {
            return Err("outcome_correct: contradicts outcome and selected".into());
        }
        let action = action.map(Cell::parsed);
        let (action, fallback) = (action.transpose()?, fallback.map(Cell::flag).transpose()?);
        let falls_back = action.map(|action| action == RouteAction::Fallback);
        if falls_back.zip(fallback).is_some_and(|(derived, stated)| derived != stated) {
            return Err("fallback: contradicts action".into());
        }
        let context = Context {
            timestamp: answer.time.map(|time| timestamp(answer.timestamp, time)),
            backend: text_of(answer.backend)?.map(Into::into),
            model: answer.model.map(Into::into),
            model_version: answer.model_version.map(Into::into),
        };
        Ok(Self {
            id: answer.id.into(),
            input: answer.input.map(Input::read).transpose()?,
            distribution,
            is_top_only,
            outcome,
            is_correct: answer.is_right.or(derived),
            latency_ms: answer.latency_ms.map(Cell::amount).transpose()?,
            cost: answer.cost.map(Cell::amount).transpose()?,
            action,
            fallback,
            metadata: Object::read(answer.metadata, answer.others)?,
            context: (context != Context::default()).then(|| context.into()),
        })
    }

    pub(super) fn json<'a>(&'a self, decision: &'a DecisionSpec) -> impl Serialize + 'a {
        let (labels, context) = (&decision.labels, self.context.as_deref());
        let numbers = labels.iter().zip(self.distribution.probabilities());
        object! {
            id: &self.id,
            timestamp: context.map(|context| &context.timestamp),
            decision: &decision.name,
            input: &self.input,
            probabilities: Members(numbers.filter(|(_, number)| **number > 0.0 || !self.is_top_only)),
            selected: &labels[self.distribution.selected()],
            confidence: self.distribution.confidence(),
            backend: context.map(|context| &context.backend),
            model: context.map(|context| &context.model),
            model_version: context.map(|context| &context.model_version),
            outcome: self.outcome.map(|index| &labels[index]),
            outcome_correct: self.is_correct,
            latency_ms: self.latency_ms,
            cost: self.cost,
            action: self.action,
            fallback: self.fallback,
            metadata: &self.metadata,
        }
    }
}

/// The answer's probabilities in the labels' order, and whether some are not given.
fn distribution(
    answer: &Answer<'_>,
    contract: &Contract,
    labels: &LabelFinder<'_>,
) -> Result<(Distribution, bool), String> {
    let count = contract.decision.labels.len();
    let mut numbers: Probabilities = smallvec![0.0; count];
    for (option, number) in &answer.probabilities {
        numbers[labels.find(option)?] = *number;
    }
    let is_top_only = answer.probabilities.len() < count && !answer.is_from_columns;
    // Unless the contract asks for more, a total that the gate takes is good enough.
    let (tolerance, is_set) =
        (contract.evaluation.tolerance(), contract.evaluation.probability_tolerance.is_some());
    let is_accepted =
        is_top_only && answer.total() < 1.0 || !is_set && is_distribution(numbers.iter().copied());
    let distribution = Distribution::new(numbers, if is_accepted { 1.0 } else { tolerance });
    distribution
        .map(|distribution| (distribution, is_top_only))
        .map_err(|fault| fault + &answer.hint())
}

/// As it was written if that is RFC 3339, which every reader of a check takes.
fn timestamp(given: Option<&Cell<'_>>, time: OffsetDateTime) -> CompactString {
    let as_written = given.and_then(|cell| cell.text().ok()?.parse().ok());
    as_written.unwrap_or_else(|| Timestamp::from(time)).as_str().into()
}

words! {
    /// The kind of file that records came from.
    pub(crate) enum TrafficSource {
        Dataset = "dataset",
        Report = "report",
    }
}

/// One or more production records, checked against a contract's decision.
#[derive(Debug)]
pub struct Traffic {
    pub(crate) decision: DecisionSpec,
    pub(crate) source: TrafficSource,
    pub(crate) rows: Rows<Observation>,
}

impl Traffic {
    /// Reads any file of answers that calibration takes, or the document of an earlier check.
    ///
    /// # Errors
    ///
    /// If it cannot be read, has no record, or has one that is malformed, contradicts itself,
    /// repeats an id or is for another decision.
    pub fn read(source: Source, contract: &Contract) -> Result<Self> {
        let (decision, labels) = (&contract.decision, LabelFinder::new(&contract.decision));
        let names = |header: &Header| header.decision.labels.clone();
        let record = |answer: &Answer<'_>| Observation::new(answer, contract, &labels);
        let Answers { mut rows, header } = answers(source, &labels.options, names, record)?;
        if let Some(Header { decision: about, .. }) = &header
            && !(about.kind == decision.kind.as_str()
                && about.labels.iter().eq(decision.labels.iter()))
        {
            let (kind, labels) = (&about.kind, about.labels.join(", "));
            let fault = format!("is about {} ({kind}: {labels}), not {decision}", about.name);
            return Err(Error::invalid(&rows.path, fault));
        }
        let is_check = header.is_some_and(|header| header.backend.is_none());
        let source = if is_check { TrafficSource::Report } else { TrafficSource::Dataset };
        rows.identify("record", |record| &record.id, |record, id| record.id = id)?;
        Ok(Self { decision: decision.clone(), source, rows })
    }

    /// Whether they came from the document of an earlier check.
    #[doc(hidden)]
    pub fn is_from_a_check(&self) -> bool {
        self.source == TrafficSource::Report
    }
}
