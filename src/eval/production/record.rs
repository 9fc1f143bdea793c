//! Records of decisions made in production.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use time::OffsetDateTime;
use time::format_description::well_known::{Iso8601, Rfc3339};

use crate::eval::answer::Distribution;
use crate::eval::contract::{Contract, ContractInfo};
use crate::eval::decision::Decision;
use crate::eval::error::{Error, Result};
use crate::eval::read::{self, Entries, Flag, Name, Number, Rows, Source, Text, present, row_id};
use crate::eval::render::{FORMAT_VERSION, object};
use crate::eval::routing::RouteAction;
use crate::eval::value::{Input, Object};
use crate::word::words;

/// A record as it is written, before it is held against any decision.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RecordRow<'a> {
    #[serde(borrow, default, deserialize_with = "present")]
    pub(crate) id: Option<Name<'a>>,
    pub(crate) timestamp: Option<CompactString>,
    pub(crate) decision: Name<'a>,
    input: Option<Input>,
    pub(crate) probabilities: Entries<'a, Number>,
    pub(crate) selected: Name<'a>,
    #[serde(default, deserialize_with = "present")]
    confidence: Option<Number>,
    backend: Option<CompactString>,
    pub(crate) model: Option<CompactString>,
    pub(crate) model_version: Option<CompactString>,
    pub(crate) outcome: Option<Name<'a>>,
    pub(crate) outcome_correct: Option<Flag>,
    latency_ms: Option<Number>,
    cost: Option<Number>,
    action: Option<RouteAction>,
    fallback: Option<Flag>,
    #[serde(default)]
    metadata: Object,
}

/// One decision made in production, and what came of it.
#[derive(Debug, Clone)]
pub(crate) struct Record {
    pub(crate) id: CompactString,
    pub(crate) input: Option<Input>,
    pub(crate) distribution: Distribution,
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

/// Reads ISO 8601 with a zone, in its extended or basic form or any mix of the two.
pub(crate) fn parse_timestamp(text: &str) -> Option<OffsetDateTime> {
    OffsetDateTime::parse(text, &Rfc3339).ok().or_else(|| {
        let (date, time) = text.split_once(['T', 't', ' '])?;
        let basic = format!("{}T{}", date.replace('-', ""), time.replace(':', ""));
        OffsetDateTime::parse(&basic, &Iso8601::DEFAULT).ok()
    })
}

impl Record {
    pub(crate) fn new(
        row: RecordRow<'_>,
        decision: &Decision,
        tolerance: f64,
    ) -> Result<Self, String> {
        let labels = &decision.labels;
        if *row.decision != decision.name {
            return Err(format!("decision: is {:?}, not {:?}", &*row.decision, decision.name));
        }
        let distribution = labels
            .arrange(row.probabilities.iter().map(|(label, p)| (&**label, p.0)))
            .and_then(|numbers| Distribution::new(numbers, tolerance))
            .map_err(|fault| format!("probabilities: {fault}"))?;
        distribution.check_claims(labels, &row.selected, row.confidence.map(|c| c.0), 0.0)?;

        let outcome = row.outcome.map(|label| labels.find(&label)).transpose();
        let outcome = outcome.map_err(|fault| format!("outcome: {fault}"))?;
        let (stated, derived) =
            (row.outcome_correct.map(|f| f.0), outcome.map(|o| o == distribution.selected()));
        if stated.zip(derived).is_some_and(|(stated, derived)| stated != derived) {
            return Err("outcome_correct: contradicts outcome and selected".into());
        }
        let (action, fallback) = (row.action, row.fallback.map(|flag| flag.0));
        if action
            .zip(fallback)
            .is_some_and(|(a, fallback)| fallback != (a == RouteAction::Fallback))
        {
            return Err("fallback: contradicts action".into());
        }
        if row.timestamp.as_ref().is_some_and(|text| parse_timestamp(text).is_none()) {
            return Err(
                "timestamp: must be ISO 8601 with a zone, as in 2027-01-02T03:04:05Z".into()
            );
        }
        let amount = |name, number: Option<Number>| match number {
            Some(Number(amount)) if amount < 0.0 => Err(format!("{name}: must be 0 or more")),
            _ => Ok(number.map(|number| number.0)),
        };
        let RecordRow { timestamp, backend, model, model_version, .. } = row;
        let context = Context { timestamp, backend, model, model_version };
        Ok(Self {
            id: row_id(row.id)?,
            input: row.input,
            distribution,
            outcome,
            is_correct: stated.or(derived),
            latency_ms: amount("latency_ms", row.latency_ms)?,
            cost: amount("cost", row.cost)?,
            action,
            fallback,
            metadata: row.metadata,
            context: (context != Context::default()).then(|| context.into()),
        })
    }

    pub(super) fn json<'a>(&'a self, decision: &'a Decision) -> impl Serialize + 'a {
        let (labels, context) = (&decision.labels, self.context.as_deref());
        object! {
            id: &self.id,
            timestamp: context.map(|context| &context.timestamp),
            decision: &decision.name,
            input: &self.input,
            probabilities: self.distribution.by_label(labels),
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

words! {
    /// The kind of file that records came from.
    pub(crate) enum RecordsSource {
        Dataset = "dataset",
        Report = "report",
    }
}

/// One or more production records, checked against a contract's decision.
#[derive(Debug)]
pub struct Records {
    pub(crate) decision: Decision,
    pub(crate) source: RecordsSource,
    pub(crate) rows: Rows<Record>,
}

impl Records {
    /// Reads `.jsonl`, or `.json` that is an array or the document of an earlier check.
    ///
    /// # Errors
    ///
    /// If it cannot be read, has no record, or has one that is malformed, contradicts itself,
    /// repeats an id or is for another decision.
    pub fn read(source: Source, contract: &Contract) -> Result<Self> {
        let (decision, tolerance) = (&contract.decision, contract.evaluation.probability_tolerance);
        let record = |row: &str| Record::new(read::parse(row)?, decision, tolerance);
        let (source, mut rows) = if source.suffix() == "json" {
            let (text, hash) = source.hashed_text()?;
            if text.content.trim_start().starts_with('{') {
                (
                    RecordsSource::Report,
                    text.rows(&checked_records(&text, decision)?, hash, record)?,
                )
            } else {
                (RecordsSource::Dataset, read::json_array(&text, hash, record)?)
            }
        } else {
            (RecordsSource::Dataset, read::json_rows(source, ".jsonl or .json", record)?)
        };
        rows.identify("record", |record| &mut record.id)?;
        Ok(Self { decision: decision.clone(), source, rows })
    }

    /// Whether they came from the document of an earlier check.
    pub fn is_from_a_check(&self) -> bool {
        self.source == RecordsSource::Report
    }
}

/// The records in the document of a check on `decision`.
fn checked_records<'a>(text: &'a Text, decision: &Decision) -> Result<Vec<&'a RawValue>> {
    #[derive(Deserialize)]
    struct Stored<'a> {
        check_version: String,
        contract: ContractInfo,
        #[serde(borrow)]
        records: Vec<&'a RawValue>,
    }
    let fault = |fault: String| Error::invalid(&text.path, fault);
    let stored: Stored<'_> = read::parse(&text.content).map_err(|cause| {
        fault(format!("is neither an array of records nor what `check --output` writes ({cause})"))
    })?;
    if stored.check_version != FORMAT_VERSION {
        return Err(fault(format!("check_version: only {FORMAT_VERSION} can be read")));
    }
    stored.contract.decision.check_same(decision).map_err(fault)?;
    Ok(stored.records)
}
