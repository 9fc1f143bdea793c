//! Every answer in a file: its rows, a test's report, or the records in a check's document.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::answer::{self, Answer, SCHEMA};
use super::row::{Reader, Row};
use super::source::Format;
use super::{Cell, Error, Options, Result, Rows, Source, Text, json, parse_time, rows, text_of};
use crate::gate::Timestamp;
use crate::json::Digest;

/// Of the format of reports, and of evaluation's other documents.
pub(crate) const VERSION: &str = "0.1";
/// The most levels that a report's row has around a user's value: `reduced.result.metadata`.
pub(crate) const ROW_LEVELS: usize = 3;

/// A file of answers.
pub(crate) struct Answers<T> {
    pub(crate) rows: Rows<T>,
    /// What the file says of itself, if it is a report or a check's document.
    pub(crate) header: Option<Header>,
}

#[derive(Debug)]
pub(crate) struct Header {
    pub(crate) created_at: Timestamp,
    pub(crate) decision: Decision,
    /// A check's document has none.
    pub(crate) backend: Option<Backend>,
    /// Why, for each case that has no answer.
    pub(crate) errors: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Decision {
    pub(crate) name: String,
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) labels: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Backend {
    pub(crate) provider: String,
    #[serde(default)]
    pub(crate) details: Sent,
}

/// How the question was sent to a vendor.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Sent {
    pub(crate) question_digest: Option<Digest>,
    /// From the options that were sent to the contract's labels, where they differ.
    pub(crate) label_map: Option<BTreeMap<String, String>>,
}

/// Reads each answer in `source`. For a report, `rename` gives the names that its labels go by.
pub(crate) fn answers<T: Send>(
    mut source: Source,
    options: &Options,
    rename: impl FnOnce(&Header) -> Vec<String>,
    read: impl Fn(&Answer<'_>) -> Result<T, String> + Sync,
) -> Result<Answers<T>> {
    let read_row = |row: &mut Row<'_, 19>| answer::from_row(row, options, &read);
    if source.format()? != Format::Json {
        return Ok(Answers { rows: rows(source, &SCHEMA, read_row)?, header: None });
    }
    let (reader, text) = (Reader::new(&SCHEMA, &mut source)?, source.text()?);
    if !text.content.trim_start().starts_with('{') {
        return Ok(Answers { rows: reader.array(&text, read_row)?, header: None });
    }
    let (mut header, stored) =
        document(&text).map_err(|fault| Error::invalid(&text.path, fault))?;
    if header.backend.is_none() {
        let reader = Reader::plain(&SCHEMA);
        let rows = text.rows(&stored, |row| reader.json(row, read_row))?;
        return Ok(Answers { rows, header: Some(header) });
    }
    let run = Run { names: rename(&header), header: &header, options };
    let read = |row: &str| json::read_object(row, ROW_LEVELS, true, |case| run.case(case, &read));
    let Rows { path, hash, items: cases, lines } = text.rows(&stored, read)?;
    let answered = cases.into_iter().zip(lines).filter_map(|(case, line)| {
        Some((case.map_err(|error| header.errors.push(error)).ok()?, line))
    });
    let (items, lines) = answered.unzip();
    Ok(Answers { rows: Rows { path, hash, items, lines }, header: Some(header) })
}

fn document(text: &Text) -> Result<(Header, Vec<&RawValue>), String> {
    #[derive(Deserialize)]
    struct Stored<'a> {
        #[serde(alias = "check_version")]
        report_version: String,
        created_at: String,
        contract: Decision,
        backend: Option<Backend>,
        #[serde(borrow, alias = "records")]
        results: Vec<&'a RawValue>,
    }
    let stored: Stored<'_> = json::parse(&text.content).map_err(|cause| {
        let mend = "for one object a line, name the file .jsonl";
        format!("is not a report, a check or an array of rows ({cause}); {mend}")
    })?;
    if stored.report_version != VERSION {
        return Err(format!("only version {VERSION} of a report or check can be read"));
    }
    let Stored { created_at, contract: decision, backend, results, .. } = stored;
    let time = parse_time(&created_at).ok_or("created_at: is not a time")?;
    let created_at = created_at.parse().unwrap_or_else(|_| time.into());
    Ok((Header { created_at, decision, backend, errors: Vec::new() }, results))
}

/// What a report's cases share.
struct Run<'a> {
    header: &'a Header,
    /// One for each of the decision's labels.
    names: Vec<String>,
    options: &'a Options,
}

impl Run<'_> {
    /// What `read` makes of a case's answer, or the message of its error.
    fn case<T>(
        &self,
        case: &Cell<'_>,
        read: impl Fn(&Answer<'_>) -> Result<T, String>,
    ) -> Result<Result<T, String>, String> {
        let result = match result_or_error(case)? {
            Ok(result) => result,
            Err(error) => return Ok(Err(error.need("message")?.text()?.into())),
        };
        let mut probabilities = answer::Probabilities::new();
        answer::add_listed(&mut probabilities, &result.need("probabilities")?)?;
        for (at, (label, _)) in probabilities.iter_mut().enumerate() {
            *label = self.name(at, label)?;
        }
        answer::check(&mut probabilities, self.options)?;
        let label = case.get("expected").map(|label| self.name(0, label.text()?)).transpose()?;
        // A case that had no id was given one by its position, which tells it from no other.
        let id = case.need("case_id")?.id()?;
        let is_numbered = id.strip_prefix("case-").is_some_and(|n| n.parse::<u64>().is_ok());
        let answer = read(&Answer {
            id: if is_numbered { "" } else { id },
            probabilities,
            label: label.map(|label| Cell::plain("expected", label)).as_ref(),
            input: Some(&case.need("input")?),
            decision: Some(&self.header.decision.name),
            model: text_of(result.get("model").as_ref())?,
            model_version: text_of(result.get("model_version").as_ref())?,
            time: Some(self.header.created_at.instant()),
            backend: result.get("backend").as_ref(),
            latency_ms: result.get("latency_ms").as_ref(),
            metadata: case.get("metadata").as_ref(),
            ..Answer::default()
        });
        answer.map(Ok)
    }

    /// The name that `label` goes by. It is most likely at the position `hint`.
    fn name(&self, hint: usize, label: &str) -> Result<&str, String> {
        let labels = &self.header.decision.labels;
        let is_in_place = labels.get(hint).is_some_and(|known| known == label);
        let at = is_in_place.then_some(hint).or_else(|| labels.iter().position(|it| it == label));
        let name = at.and_then(|at| self.names.get(at));
        name.map(String::as_str).ok_or_else(|| format!("{label:?} is not one of the labels"))
    }
}

/// The `result` of a report's row, or else its `error`.
pub(crate) fn result_or_error<'a>(row: &Cell<'a>) -> Result<Result<Cell<'a>, Cell<'a>>, String> {
    match (row.get("result"), row.get("error")) {
        (Some(result), None) => Ok(Ok(result)),
        (None, Some(error)) => Ok(Err(error)),
        _ => Err("needs either a result or an error".into()),
    }
}
