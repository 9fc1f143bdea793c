//! The right answers, as people give them after the event.

use std::collections::BTreeMap;
use std::path::PathBuf;

use smol_str::SmolStr;

use super::chain::{Draft, Link};
use super::line::{count, new_line, read_members};
use super::{Entry, Log, LogError, Reader, ledger};
use crate::json::{Document, Each, Json, ReadError, Stored, Value, Writer, members};
use crate::record::Record;
use crate::text::{Printable, did_you_mean, nearest, separated, shortened};

/// How many of a question's options a message lists, and how much of a wrong value.
const OPTIONS_SHOWN: usize = 12;
const CHARACTERS_SHOWN: usize = 60;

/// The right answer to one verdict's question.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Label {
    /// The verdict's number.
    pub entry: u64,
    /// The question's id.
    pub question: String,
    /// One of the question's options.
    pub label: String,
}

/// A label that does not fit the log.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", Printable(fault))]
#[non_exhaustive]
pub struct BadLabel {
    /// Its place among those that were given, from 0.
    pub index: usize,
    /// What is wrong with it.
    pub fault: String,
}

impl Log {
    /// Stores labels for any of the log's verdicts, drawn or not: all of them, or none. A later
    /// label replaces an earlier one, and both stay in the chain.
    ///
    /// It reads the log on this thread, while writers go on. `archives` are those that have been moved.
    ///
    /// # Errors
    ///
    /// [`LogError::Label`] for an unknown entry or question, or a label that is none of the
    /// question's options. Otherwise why the log cannot be read or written.
    pub fn label(&self, labels: &[Label], archives: &[PathBuf]) -> Result<(), LogError> {
        let entries = labels.iter().map(|label| (label.entry, label));
        self.label_by(entries, archives, |label, _| Ok(Some(label.clone()))).map(drop)
    }

    /// `fit` makes a label of each row, or none, given the verdict with its number. Returns how
    /// many were stored.
    pub(super) fn label_by<'r, R: 'r>(
        &self,
        rows: impl Iterator<Item = (u64, &'r R)>,
        archives: &[PathBuf],
        fit: impl Fn(&R, &Entry) -> Result<Option<Label>, String>,
    ) -> Result<usize, LogError> {
        let mut wanted = BTreeMap::<_, Vec<_>>::new();
        for (index, (entry, row)) in rows.enumerate() {
            wanted.entry(entry).or_default().push((index, row));
        }
        let mut fitted = BTreeMap::new();
        let mut reader = Reader::new(self.location.sources(archives)?);
        while !wanted.is_empty() {
            let is_wanted = |link: Link, _: &[u8]| wanted.contains_key(&link.after.entries);
            let Some(entry) = reader.next_entry(is_wanted).transpose()? else { break };
            for (index, row) in wanted.remove(&entry.number()).into_iter().flatten() {
                let checked = |label| check_label(&entry, &label).map(|()| label);
                let label = fit(row, &entry).transpose().map(|label| label.and_then(checked));
                fitted.extend(label.map(|label| (index, label)));
            }
        }
        let last = reader.span().head().entries;
        for (entry, rows) in wanted {
            let fault = if (1..=last).contains(&entry) {
                format!(
                    "entry {entry} is in an archive that has been moved; name it with --archive"
                )
            } else {
                format!("there is no entry {entry}: the log has {last}")
            };
            fitted.extend(rows.into_iter().map(|(index, _)| (index, Err(fault.clone()))));
        }
        let labels =
            fitted.into_iter().map(|(index, fit)| fit.map_err(|fault| BadLabel { index, fault }));
        let labels = &labels.collect::<Result<Vec<_>, _>>()?;
        if !labels.is_empty() {
            let draft = Draft::new(&new_line!(Labels, { "labels": Each(labels) }));
            self.call(move |store| {
                ledger::append_if(store, vec![], |_| Ok(()), &draft, |_, _| {})?
            })
            .wait()?;
        }
        Ok(labels.len())
    }
}

pub(super) fn check_label(entry: &Entry, label: &Label) -> Result<(), String> {
    let Label { question, label, .. } = label;
    let options = options(entry, question)?;
    if options.iter().any(|option| option == label) {
        return Ok(());
    }
    let hint = did_you_mean(nearest(label, options.iter().map(SmolStr::as_str)));
    let more = if options.len() > OPTIONS_SHOWN { ", …" } else { "" };
    Err(format!(
        "label {:?} is none of {question}'s options ({}{more}){hint}",
        shortened(label, CHARACTERS_SHOWN),
        separated(options.iter().take(OPTIONS_SHOWN), ", "),
    ))
}

/// The options that the question offered. Without an answer, only those that its decision allows are known.
pub(super) fn options(entry: &Entry, question: &str) -> Result<Vec<SmolStr>, String> {
    let unreadable = |error: ReadError| format!("entry {} cannot be read: {error}", entry.number());
    let Some(input) =
        entry.inputs().map_err(unreadable)?.into_iter().find(|input| input.question == question)
    else {
        let asked: Vec<_> = entry.outcomes().map(|(asked, _)| asked).collect();
        let (number, question) = (entry.number(), shortened(question, CHARACTERS_SHOWN));
        return Err(format!(
            "entry {number} has no question {question:?}, but {}",
            separated(asked, ", ")
        ));
    };
    if input.records.is_empty() {
        let decision =
            Document::parse_stored(&input.decision).map_err(|error| unreadable(error.into()))?;
        return Stored(decision.root()).required("allowed", Value::as_strings).map_err(unreadable);
    }
    let mut seen = foldhash::HashSet::default();
    let options = input.records.iter().flat_map(Record::options);
    Ok(options.filter(|option| seen.insert(*option)).map(SmolStr::new).collect())
}

impl Label {
    /// Says that `label` is the right answer to this verdict's `question`.
    pub fn new(entry: u64, question: impl Into<String>, label: impl Into<String>) -> Self {
        Self { entry, question: question.into(), label: label.into() }
    }

    /// Those of a line of labels.
    pub(super) fn read(line: &[u8]) -> Result<Vec<Self>, ReadError> {
        read_members(line, |stored| stored.required("labels", Self::read_all))
    }

    pub(super) fn read_all(labels: Value<'_>) -> Option<Vec<Self>> {
        let read = |label: Value<'_>| {
            let text = |key| label.get(key)?.as_str();
            Some(Self::new(count(label.get("entry")?)?, text("question")?, text("label")?))
        };
        labels.as_array()?.iter().map(read).collect()
    }
}

impl Json for Label {
    fn write(&self, out: &mut Writer) {
        members!(out, { "entry": self.entry, "question": self.question, "label": self.label });
    }
}
