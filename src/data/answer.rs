//! A model's answers and their labels, from every form of file that holds them.

use std::borrow::Cow;

use compact_str::CompactString;
use serde::Deserialize;
use serde_json::value::RawValue;
use smallvec::{SmallVec, smallvec};
use time::OffsetDateTime;

use super::report::{self, Header};
use super::row::Reader;
use super::source::Format;
use super::wording::listed;
use super::{Cell, Entries, Name, Options, Result, Row, Rows, Schema, Source, parse_time};
use super::{respelled, rows};

pub(super) const SCHEMA: Schema<19> = Schema {
    fields: [
        "id",
        "probabilities",
        "selected",
        "probability",
        "expected",
        "outcome",
        "outcome_correct",
        "input",
        "decision",
        "model",
        "model_version",
        "timestamp",
        "confidence",
        "backend",
        "latency_ms",
        "cost",
        "action",
        "fallback",
        "metadata",
    ],
    labels: &["expected", "outcome", "outcome_correct"],
    has_probabilities: true,
    refuses_other_members: false,
    is_header: |row| {
        let [_, probabilities, selected, probability, ..] = row.fields;
        probabilities.or(selected.and(probability)).is_some()
            || row.others.iter().filter_map(|cell| option_of(cell.name)).count() > 1
    },
    header: "a column p_OPTION for each option, such as p_true and p_false, or the columns \
             selected and probability",
};

const NO_ANSWER: &str = "has no \"probabilities\", no p_OPTION for each option, and no \
    \"selected\" with its \"probability\"; name the file's own members with --column FIELD=NAME. \
    If these are cases without a model's answers, run curbi eval test -o REPORT on them, and use \
    the report";

/// Options, all different, each with its probability. They may be only the most probable few.
pub(crate) type Probabilities<'a> = SmallVec<[(Cow<'a, str>, f64); 4]>;

/// One answer, as its row gives it.
#[derive(Default)]
pub(crate) struct Answer<'a> {
    /// Empty if it has none of its own.
    pub(crate) id: CompactString,
    pub(crate) probabilities: Probabilities<'a>,
    /// Whether those are from columns that were taken for options only by their `p_`.
    pub(crate) is_from_columns: bool,
    pub(crate) selected: Option<Cow<'a, str>>,
    /// The right option, as the file spells it.
    pub(crate) label: Option<Cell<'a>>,
    pub(crate) is_right: Option<bool>,
    pub(crate) input: Option<Cell<'a>>,
    pub(crate) decision: Option<Cow<'a, str>>,
    pub(crate) model: Option<Cow<'a, str>>,
    pub(crate) model_version: Option<Cow<'a, str>>,
    pub(crate) time: Option<OffsetDateTime>,
    pub(crate) details: Details<'a>,
}

/// What else a production record may say.
#[derive(Default)]
pub(crate) struct Details<'a> {
    pub(crate) timestamp: Option<Cell<'a>>,
    pub(crate) confidence: Option<Cell<'a>>,
    pub(crate) backend: Option<Cell<'a>>,
    pub(crate) latency_ms: Option<Cell<'a>>,
    pub(crate) cost: Option<Cell<'a>>,
    pub(crate) action: Option<Cell<'a>>,
    pub(crate) fallback: Option<Cell<'a>>,
    pub(crate) metadata: Option<Cell<'a>>,
    pub(crate) others: SmallVec<[Cell<'a>; 4]>,
}

/// A file of answers.
pub(crate) struct Answers<T> {
    pub(crate) rows: Rows<T>,
    /// What the file says of itself, if it is a report or a check's document.
    pub(crate) header: Option<Header>,
}

/// Reads each answer in `source`. For a report, `rename` gives the names that its labels go by.
pub(crate) fn read<T: Send>(
    mut source: Source,
    options: &Options,
    rename: impl FnOnce(&Header) -> Vec<String>,
    read: impl Fn(Answer<'_>) -> Result<T, String> + Sync,
) -> Result<Answers<T>> {
    let read_row = |row: Row<'_, 19>| read(Answer::from_row(row, options)?);
    if source.format()? != Format::Json {
        return Ok(Answers { rows: rows(source, &SCHEMA, read_row)?, header: None });
    }
    let reader = Reader::new(&SCHEMA, &mut source)?;
    let (text, hash) = source.hashed_text()?;
    if text.content.trim_start().starts_with('{') {
        return report::read(&text, hash, options, rename, &read);
    }
    Ok(Answers { rows: reader.array(&text, hash, read_row)?, header: None })
}

impl<'a> Answer<'a> {
    pub(super) fn from_row(mut row: Row<'a, 19>, options: &Options) -> Result<Self, String> {
        let [id, all, selected, probability, expected, outcome, is_right, input, rest @ ..] =
            row.fields;
        let [decision, model, model_version, timestamp, rest @ ..] =
            rest.map(|cell| cell.filter(|cell| !cell.may_be_missing()));
        let [confidence, backend, latency_ms, cost, action, fallback, metadata] = rest;

        let selected = text(selected)?;
        let mut probabilities = match all {
            Some(cell) => listed_probabilities(cell)?,
            None => take_columns(&mut row.others, options, selected.as_deref(), probability)?,
        };
        let is_from_columns = all.is_none() && !probabilities.is_empty();
        if probabilities.is_empty() {
            let (selected, probability) = match (selected.clone(), probability) {
                (Some(selected), Some(probability)) => (selected, probability),
                (Some(_), None) => return Err("has \"selected\", but no \"probability\"".into()),
                (None, Some(_)) => return Err("has \"probability\", but no \"selected\"".into()),
                (None, None) => return Err(NO_ANSWER.into()),
            };
            probabilities = smallvec![(selected, probability.probability()?)];
        }
        let time = timestamp.map(|cell| {
            let kind = "a date such as 2027-01-02 or 2027-01-02T09:30:00Z, or seconds since 1970";
            parse_time(&cell.text()?).ok_or_else(|| cell.is_not(kind))
        });
        let answer = Self {
            id: id.map(Cell::id).transpose()?.unwrap_or_default(),
            probabilities,
            is_from_columns,
            selected,
            label: label(expected, outcome)?,
            is_right: is_right.filter(|cell| !cell.may_be_missing()).map(Cell::flag).transpose()?,
            input,
            decision: text(decision)?,
            model: text(model)?,
            model_version: text(model_version)?,
            time: time.transpose()?,
            details: Details {
                timestamp,
                confidence,
                backend,
                latency_ms,
                cost,
                action,
                fallback,
                metadata,
                others: row.others,
            },
        };
        answer.checked(options)
    }

    /// With its options spelled as they are known, if its numbers can be their probabilities.
    pub(crate) fn checked(mut self, known: &Options) -> Result<Self, String> {
        for (option, _) in &mut self.probabilities {
            if let Some(known) = known.find(option).filter(|known| known != option) {
                *option = known.to_owned().into();
            }
        }
        let mut numbers = self.probabilities.iter().map(|(_, number)| number);
        if let Some(bad) = numbers.find(|number| !number.is_finite() || **number < 0.0) {
            return Err(format!("{bad} is not a probability"));
        }
        match super::fields::repeated(self.options()) {
            Some(option) => Err(format!("probabilities: {option:?} is given twice")),
            None if self.probabilities.is_empty() => Err(NO_ANSWER.into()),
            None => Ok(self),
        }
    }

    pub(crate) fn options(&self) -> impl Iterator<Item = &str> + Clone {
        self.probabilities.iter().map(|(option, _)| &**option)
    }

    pub(crate) fn total(&self) -> f64 {
        self.probabilities.iter().map(|(_, probability)| probability).sum()
    }
}

/// How to mend a wrong total that may be the fault of a column which is no option.
pub(crate) fn stray_column<'a>(options: impl Iterator<Item = &'a str>) -> String {
    let columns = listed(options.map(|option| format!("p_{option}")));
    format!("if one of {columns} is no option's probability, leave it out with --column p_NAME=")
}

fn text(cell: Option<Cell<'_>>) -> Result<Option<Cow<'_, str>>, String> {
    Ok(cell.map(Cell::text).transpose()?.filter(|text| !text.is_empty()))
}

fn label<'a>(
    expected: Option<Cell<'a>>,
    outcome: Option<Cell<'a>>,
) -> Result<Option<Cell<'a>>, String> {
    if let (Some(first), Some(second)) = (expected, outcome)
        && !second.may_be_missing()
    {
        let (one, other) = (first.text()?, second.text()?);
        return match respelled(&one, std::iter::once(&*other)) == other {
            _ if first.may_be_missing() => Ok(outcome),
            true => Ok(expected),
            false => Err("expected and outcome disagree; keep the right one".into()),
        };
    }
    Ok(expected.or(outcome))
}

fn option_of(name: &str) -> Option<&str> {
    name.strip_prefix(['p', 'P'])?.strip_prefix(['_', ' '])
}

/// Takes the `p_OPTION` columns out of `others`, if the row has its probabilities in that form.
fn take_columns<'a>(
    others: &mut SmallVec<[Cell<'a>; 4]>,
    options: &Options,
    selected: Option<&str>,
    probability: Option<Cell<'_>>,
) -> Result<Probabilities<'a>, String> {
    let is_known = |option| options.find(option).is_some();
    let option = |cell: &Cell<'a>| {
        // A test's p-value is the one `p_` that is commonly no option. Totals show up any other.
        let is_p_value =
            |option: &str| ["value", "val"].iter().any(|p| p.eq_ignore_ascii_case(option));
        option_of(cell.name).filter(|option| !is_p_value(option) || is_known(option))
    };
    let mut columns: SmallVec<[_; 4]> =
        others.iter().filter_map(|cell| Some((option(cell)?, *cell))).collect();
    if options.are_all && columns.len() > options.iter().len() {
        columns.retain(|(option, _)| is_known(option));
    }
    let names = || columns.iter().map(|(option, _)| *option);
    let is_top_only = selected
        .filter(|_| probability.is_some())
        .is_some_and(|selected| !names().any(|name| name == respelled(selected, names())));
    if columns.len() < 2 || is_top_only {
        return Ok(Probabilities::new());
    }
    let mut taken = columns.iter().peekable();
    others.retain(|cell| taken.next_if(|(_, column)| column.name == cell.name).is_none());
    columns.iter().map(|(option, cell)| Ok(((*option).into(), cell.probability()?))).collect()
}

/// `{"a": 0.9}`, `[["a", 0.9]]` or `[{"label": "a", "score": 0.9}]`, under any two names.
fn listed_probabilities(cell: Cell<'_>) -> Result<Probabilities<'_>, String> {
    fn number<'a>(option: Cow<'a, str>, raw: &RawValue) -> Result<(Cow<'a, str>, f64), String> {
        let number = Cell { name: &option, raw: raw.get(), is_json: true }.probability();
        Ok((option, number.map_err(|fault| format!("probabilities.{fault}"))?))
    }
    if !cell.raw.trim_start().starts_with('[') {
        let members: Entries<'_, &RawValue> = cell.json()?;
        return members.into_iter().map(|(Name(option), raw)| number(option, raw)).collect();
    }
    let items: Vec<&RawValue> = cell.json()?;
    let shape = || cell.fault("each item of a list must be an option and its probability");
    let entry = |item| {
        let (option, raw) = pair(item).ok_or_else(shape)?;
        number(Cell { raw: option.get(), is_json: true, ..cell }.text()?, raw)
    };
    items.into_iter().map(entry).collect()
}

/// An option and its probability. In an object, the option is the member that is a string.
fn pair(item: &RawValue) -> Option<(&RawValue, &RawValue)> {
    Deserialize::deserialize(item).ok().or_else(|| {
        match *Entries::<&RawValue>::deserialize(item).ok()? {
            [(_, first), (_, second)] if first.get().starts_with('"') => Some((first, second)),
            [(_, first), (_, second)] if second.get().starts_with('"') => Some((second, first)),
            _ => None,
        }
    })
}
