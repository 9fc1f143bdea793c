//! The answers in a document of `curbi eval` or DecGuard: a test's report, or a check's records.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::answer::{Answer, Answers, Details, SCHEMA};
use super::row::Reader;
use super::{Cell, Entries, Error, Name, Options, Result, Rows, Text, json, parse_time, row_id};
use crate::gate::Timestamp;
use crate::json::Digest;

const VERSION: &str = "0.1";

/// What a document says of all its answers.
#[derive(Debug)]
pub(crate) struct Header {
    pub(crate) decision: Decision,
    /// For a report. A check's document has none of this.
    pub(crate) run: Option<Run>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Decision {
    pub(crate) name: String,
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) labels: Vec<String>,
}

/// The run that made a report.
#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) created_at: Timestamp,
    pub(crate) provider: String,
    /// The digest of the question as it was sent to a vendor.
    pub(crate) wording: Option<Digest>,
    /// From the options that were sent to the contract's labels, where they differ.
    pub(crate) label_map: BTreeMap<String, String>,
    /// Why, for each case that has no answer.
    pub(crate) errors: Vec<String>,
}

#[derive(Deserialize)]
struct Stored<'a> {
    #[serde(alias = "check_version")]
    report_version: String,
    created_at: String,
    contract: Decision,
    backend: Option<StoredBackend>,
    #[serde(borrow, alias = "records")]
    results: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct StoredBackend {
    provider: String,
    #[serde(default)]
    details: StoredDetails,
}

#[derive(Default, Deserialize)]
struct StoredDetails {
    question_digest: Option<Digest>,
    label_map: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct StoredCase<'a> {
    #[serde(borrow)]
    case_id: Name<'a>,
    input: &'a RawValue,
    expected: Option<Name<'a>>,
    metadata: Option<&'a RawValue>,
    result: Option<StoredResult<'a>>,
    error: Option<StoredError>,
}

#[derive(Deserialize)]
struct StoredResult<'a> {
    #[serde(borrow)]
    probabilities: Entries<'a, f64>,
    backend: Option<&'a RawValue>,
    model: Option<Name<'a>>,
    model_version: Option<Name<'a>>,
    latency_ms: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct StoredError {
    message: String,
}

pub(super) fn read<T: Send>(
    text: &Text,
    hash: String,
    options: &Options,
    rename: impl FnOnce(&Header) -> Vec<String>,
    read: &(impl Fn(Answer<'_>) -> Result<T, String> + Sync),
) -> Result<Answers<T>> {
    let fault = |fault: String| Error::invalid(&text.path, fault);
    let stored: Stored<'_> = json::parse(&text.content).map_err(|cause| {
        fault(format!(
            "is not a report, a check or an array of rows ({cause}); for one object a line, name \
             the file .jsonl"
        ))
    })?;
    if stored.report_version != VERSION {
        return Err(fault(format!("only version {VERSION} of a report or check can be read")));
    }
    let mut header = Header { decision: stored.contract, run: None };
    let Some(StoredBackend { provider, details }) = stored.backend else {
        let reader = Reader::plain(&SCHEMA);
        let record = |row: &str| reader.json(row, |row| read(Answer::from_row(row, options)?));
        let rows = text.rows(&stored.results, hash, record)?;
        return Ok(Answers { rows, header: Some(header) });
    };
    let created_at = parse_time(&stored.created_at);
    let created_at = created_at.ok_or_else(|| fault("created_at: is not a time".into()))?;
    header.run = Some(Run {
        created_at: stored.created_at.parse().unwrap_or_else(|_| created_at.into()),
        provider,
        wording: details.question_digest,
        label_map: details.label_map.unwrap_or_default(),
        errors: Vec::new(),
    });

    let names = rename(&header);
    let cases = text.rows(&stored.results, hash, |row| {
        let mut case: StoredCase<'_> = json::parse(row)?;
        match (case.result.take(), case.error.take()) {
            (Some(result), None) => {
                let answer = case.answer(result, &header.decision, &names)?.checked(options)?;
                read(Answer { time: Some(created_at), ..answer }).map(Ok)
            }
            (None, Some(error)) => Ok(Err(error.message)),
            _ => Err("needs either a result or an error".into()),
        }
    })?;
    let mut rows =
        Rows { path: cases.path, hash: cases.hash, items: Vec::new(), lines: Vec::new() };
    for (case, line) in cases.items.into_iter().zip(cases.lines) {
        match case {
            Ok(item) => {
                rows.items.push(item);
                rows.lines.push(line);
            }
            Err(message) => header.run.iter_mut().for_each(|run| run.errors.push(message.clone())),
        }
    }
    Ok(Answers { rows, header: Some(header) })
}

impl<'a> StoredCase<'a> {
    /// `names` has one for each of the decision's labels.
    fn answer(
        self,
        result: StoredResult<'a>,
        decision: &'a Decision,
        names: &'a [String],
    ) -> Result<Answer<'a>, String> {
        let name = |hint: usize, label: &str| {
            let is_in_place = decision.labels.get(hint).is_some_and(|known| known == label);
            let position = || decision.labels.iter().position(|known| known == label);
            let name = is_in_place.then_some(hint).or_else(position).and_then(|at| names.get(at));
            name.map(String::as_str).ok_or_else(|| format!("{label:?} is not one of the labels"))
        };
        let json = |name, raw: &'a RawValue| Cell { name, raw: raw.get(), is_json: true };
        let probabilities = result.probabilities.iter().enumerate();
        let label = self.expected.map(|label| name(0, &label)).transpose()?;
        // A case that had no id was given one by its position, which tells it from no other.
        let is_numbered =
            |id: &Name<'_>| id.strip_prefix("case-").is_some_and(|n| n.parse::<u64>().is_ok());
        Ok(Answer {
            id: row_id(Some(self.case_id).filter(|id| !is_numbered(id)))?,
            probabilities: probabilities
                .map(|(at, (label, number))| Ok((name(at, label)?.into(), *number)))
                .collect::<Result<_, String>>()?,
            label: label.map(|raw| Cell { name: "expected", raw, is_json: false }),
            input: Some(json("input", self.input)),
            decision: Some(decision.name.as_str().into()),
            model: result.model.map(|name| name.0),
            model_version: result.model_version.map(|name| name.0),
            details: Details {
                backend: result.backend.map(|raw| json("backend", raw)),
                latency_ms: result.latency_ms.map(|raw| json("latency_ms", raw)),
                metadata: self.metadata.map(|raw| json("metadata", raw)),
                ..Details::default()
            },
            ..Answer::default()
        })
    }
}
