//! A model's answers and their labels, from every form of file that holds them.

use itertools::Itertools;
use smallvec::SmallVec;
use time::OffsetDateTime;

use super::row::{Row, Schema};
use super::wording::listed;
use super::{Cell, Content, Options, parse_time, respelled, text_of};
use crate::json::{Document, Value};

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
    is_strict: false,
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
pub(crate) type Probabilities<'a> = SmallVec<[(&'a str, f64); 4]>;

/// One answer, as its row gives it.
#[derive(Default)]
pub(crate) struct Answer<'a> {
    /// Empty if it has none of its own.
    pub(crate) id: &'a str,
    pub(crate) probabilities: Probabilities<'a>,
    /// Whether those are from columns that were taken for options only by their `p_`.
    pub(crate) is_from_columns: bool,
    pub(crate) selected: Option<&'a str>,
    /// The right option, as the file spells it.
    pub(crate) label: Option<&'a Cell<'a>>,
    pub(crate) is_right: Option<bool>,
    pub(crate) input: Option<&'a Cell<'a>>,
    pub(crate) decision: Option<&'a str>,
    pub(crate) model: Option<&'a str>,
    pub(crate) model_version: Option<&'a str>,
    pub(crate) time: Option<OffsetDateTime>,

    // Only a production check reads the rest.
    pub(crate) timestamp: Option<&'a Cell<'a>>,
    pub(crate) confidence: Option<&'a Cell<'a>>,
    pub(crate) backend: Option<&'a Cell<'a>>,
    pub(crate) latency_ms: Option<&'a Cell<'a>>,
    pub(crate) cost: Option<&'a Cell<'a>>,
    pub(crate) action: Option<&'a Cell<'a>>,
    pub(crate) fallback: Option<&'a Cell<'a>>,
    pub(crate) metadata: Option<&'a Cell<'a>>,
    pub(crate) others: &'a [Cell<'a>],
}

/// Gives what `read` makes of the answer in `row`.
pub(super) fn from_row<T>(
    row: &mut Row<'_, 19>,
    options: &Options,
    read: impl Fn(&Answer<'_>) -> Result<T, String>,
) -> Result<T, String> {
    let [id, all, selected, probability, expected, outcome, is_right, input, rest @ ..] =
        &row.fields;
    let [decision, model, model_version, timestamp, rest @ ..] = rest;
    let [confidence, backend, latency_ms, cost, action, fallback, metadata] = rest;
    let selected = text_of(selected.as_ref())?.filter(|text| !text.is_empty());

    let in_a_cell = all.and_then(json_in).transpose()?;
    let mut probabilities = Probabilities::new();
    let listed = in_a_cell.as_ref().map(|json| Cell::json("probabilities", json.root())).or(*all);
    let top = selected.filter(|_| probability.is_some());
    match listed {
        Some(cell) => add_listed(&mut probabilities, &cell)?,
        None => take_columns(&mut probabilities, &mut row.others, options, top)?,
    }
    let is_from_columns = all.is_none() && !probabilities.is_empty();
    match (selected, probability) {
        _ if !probabilities.is_empty() => {}
        (Some(selected), Some(number)) => probabilities.push((selected, number.probability()?)),
        (Some(_), None) => return Err("has \"selected\", but no \"probability\"".into()),
        (None, Some(_)) => return Err("has \"probability\", but no \"selected\"".into()),
        (None, None) => {}
    }
    check(&mut probabilities, options)?;
    let time = given(timestamp).map(|cell| {
        let kind = "a date such as 2027-01-02 or 2027-01-02T09:30:00Z, or seconds since 1970";
        parse_time(cell.text()?).ok_or_else(|| cell.is_not(kind))
    });
    read(&Answer {
        id: id.as_ref().map_or(Ok(""), Cell::id)?,
        is_from_columns,
        selected,
        label: label(expected.as_ref(), outcome.as_ref())?,
        is_right: given(is_right).map(Cell::flag).transpose()?,
        input: input.as_ref(),
        decision: text_of(given(decision))?,
        model: text_of(given(model))?,
        model_version: text_of(given(model_version))?,
        time: time.transpose()?,
        timestamp: given(timestamp),
        confidence: given(confidence),
        backend: given(backend),
        latency_ms: given(latency_ms),
        cost: given(cost),
        action: given(action),
        fallback: given(fallback),
        metadata: given(metadata),
        others: &row.others,
        probabilities,
    })
}

#[expect(clippy::ref_option, reason = "this is what borrows its content")]
fn given<'r, 'a>(field: &'r Option<Cell<'a>>) -> Option<&'r Cell<'a>> {
    field.as_ref().filter(|cell| !cell.may_be_missing())
}

/// Spells each option as it is `known`, and makes sure that the numbers can be their probabilities.
pub(crate) fn check<'a>(given: &mut Probabilities<'a>, known: &'a Options) -> Result<(), String> {
    if let Some((_, bad)) = given.iter().find(|(_, number)| !number.is_finite() || *number < 0.0) {
        return Err(format!("{bad} is not a probability"));
    } else if given.is_empty() {
        return Err(NO_ANSWER.into());
    } else if given.iter().map(|(option, _)| *option).eq(known.iter()) {
        return Ok(());
    }
    for (option, _) in given.iter_mut() {
        *option = known.find(option).unwrap_or(option);
    }
    let mut options: SmallVec<[&str; 8]> = given.iter().map(|(option, _)| *option).collect();
    options.sort_unstable();
    let twice = options.array_windows().find(|[a, b]| a == b);
    twice.map_or(Ok(()), |[option, _]| Err(format!("probabilities: {option:?} is given twice")))
}

impl<'a> Answer<'a> {
    pub(crate) fn options(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.probabilities.iter().map(|(option, _)| *option)
    }

    pub(crate) fn total(&self) -> f64 {
        self.probabilities.iter().map(|(_, probability)| probability).sum()
    }

    /// Ends a message about a wrong total, which may be the fault of a column that is no option.
    pub(crate) fn hint(&self) -> String {
        if self.is_from_columns { stray_column(self.options()) } else { String::new() }
    }
}

pub(crate) fn stray_column<'a>(options: impl Iterator<Item = &'a str>) -> String {
    let columns = listed(options.map(|option| format!("p_{option}")));
    format!("; if one of {columns} is no option's probability, leave it out with --column p_NAME=")
}

fn label<'r, 'a>(
    expected: Option<&'r Cell<'a>>,
    outcome: Option<&'r Cell<'a>>,
) -> Result<Option<&'r Cell<'a>>, String> {
    let Some((first, second)) = expected.zip(outcome.filter(|cell| !cell.may_be_missing())) else {
        return Ok(expected.or(outcome));
    };
    let (one, other) = (first.text()?, second.text()?);
    match respelled(one, std::iter::once(other)) == other {
        _ if first.may_be_missing() => Ok(outcome),
        true => Ok(expected),
        false => Err("expected and outcome disagree; keep the right one".into()),
    }
}

fn option_of(name: &str) -> Option<&str> {
    name.strip_prefix(['p', 'P'])?.strip_prefix(['_', ' '])
}

/// Moves the `p_OPTION` columns out of `others`, unless the row gives a `top` that is none of them.
fn take_columns<'a: 'p, 'p>(
    probabilities: &mut Probabilities<'p>,
    others: &mut SmallVec<[Cell<'a>; 4]>,
    options: &Options,
    top: Option<&'a str>,
) -> Result<(), String> {
    let columns = others.iter().filter(|cell| option_of(cell.name).is_some());
    let has_strays = options.are_all && columns.count() > options.iter().len();
    let option = |cell: &Cell<'a>| {
        // A test's p-value is the one `p_` that is commonly no option. Totals show up any other.
        let is_p_value = |name: &str| ["value", "val"].iter().any(|p| p.eq_ignore_ascii_case(name));
        option_of(cell.name)
            .filter(|name| !(has_strays || is_p_value(name)) || options.find(name).is_some())
    };
    let names = || others.iter().filter_map(option);
    let is_named = |top| names().contains(&respelled(top, names()));
    if names().nth(1).is_some() && top.is_none_or(is_named) {
        for (name, cell) in others.iter().filter_map(|cell| Some((option(cell)?, cell))) {
            probabilities.push((name, cell.probability()?));
        }
        others.retain(|cell| option(cell).is_none());
    }
    Ok(())
}

/// The JSON that a table's cell holds.
fn json_in(cell: Cell<'_>) -> Option<Result<Document<'_>, String>> {
    let Content::Plain(text) = cell.content else { return None };
    Some(Document::parse(text.as_bytes()).map_err(|error| cell.fault(error)))
}

/// `{"a": 0.9}`, `[["a", 0.9]]` or `[{"label": "a", "score": 0.9}]`, under any two names.
pub(super) fn add_listed<'a>(all: &mut Probabilities<'a>, cell: &Cell<'a>) -> Result<(), String> {
    let mut add = |number: Cell<'a>| {
        let probability = number.probability().map_err(|fault| format!("probabilities.{fault}"));
        probability.map(|probability| all.push((number.name, probability)))
    };
    let is_string = |part: &Cell<'_>| part.value().is_some_and(Value::is_string);
    match cell.value() {
        Some(value) if value.as_object().is_some() => cell.members().try_for_each(add),
        Some(value) if value.as_array().is_some() => cell.items().try_for_each(|item| {
            let parts: SmallVec<[_; 2]> = item.items().chain(item.members()).collect();
            let (option, number) = match &*parts {
                [option, number] if item.members().next().is_none() => (option, number),
                [option, number] | [number, option] if is_string(option) => (option, number),
                _ => {
                    return Err(
                        cell.fault("each item of a list must be an option and its probability")
                    );
                }
            };
            add(Cell { name: option.text()?, ..*number })
        }),
        _ => Err(cell.fault("expected an object or a list")),
    }
}
