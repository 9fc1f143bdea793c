//! A row in JSON: a labelled answer, or a production record. Other members are the user's own.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;
use smallvec::SmallVec;

use crate::calibrate::model::Model;
use crate::calibrate::row::{Date, Given, Origin, Row};
use crate::calibrate::rules::Rules;
use crate::eval::read::{self, Entries, Flag, Name, Number};

#[derive(Deserialize)]
struct Members<'a> {
    #[serde(borrow)]
    id: Option<Name<'a>>,
    probabilities: Option<Entries<'a, Number>>,
    selected: Option<&'a RawValue>,
    expected: Option<&'a RawValue>,
    outcome: Option<&'a RawValue>,
    outcome_correct: Option<Flag>,
    input: Option<&'a RawValue>,
    decision: Option<Name<'a>>,
    model: Option<Name<'a>>,
    model_version: Option<Name<'a>>,
    timestamp: Option<Name<'a>>,
}

pub(super) fn row(text: &str, rules: &Rules) -> Result<Row, String> {
    let row: Members<'_> = read::parse(text)?;
    let probabilities = row.probabilities.as_ref().ok_or(
        "has no \"probabilities\"; if these are cases without a model's answers, run \
         curbi eval test -o REPORT on them and calibrate the report",
    )?;
    let options: SmallVec<[&str; 8]> = probabilities.iter().map(|(name, _)| &**name).collect();
    let mut sorted = options.clone();
    sorted.sort_unstable();
    if let Some([option, _]) = sorted.array_windows().find(|[a, b]| a == b) {
        return Err(format!("probabilities: {option:?} is given twice"));
    }
    let [selected, expected, outcome] = [row.selected, row.expected, row.outcome].map(text_of);
    let owned =
        |name: Option<Name<'_>>| name.as_deref().filter(|name| !name.is_empty()).map(Into::into);
    let given = Given {
        id: read::row_id(row.id)?,
        options: &options,
        probabilities: probabilities.iter().map(|(_, Number(p))| *p).collect(),
        selected: selected.as_deref(),
        expected: expected.as_deref(),
        outcome: outcome.as_deref(),
        outcome_correct: row.outcome_correct.map(|Flag(is_right)| is_right),
        origin: Origin {
            model: Model { name: owned(row.model), version: owned(row.model_version) },
            decision: owned(row.decision),
            timestamp: row.timestamp.map(|text| Date::parse("timestamp", &text)).transpose()?,
        },
    };
    Ok(given.judge(rules)?.with_input(|| text_of(row.input)))
}

/// A string's content, or any other value as it is written: the label `true` is the option "true".
fn text_of(value: Option<&RawValue>) -> Option<Cow<'_, str>> {
    let text = value?.get();
    let content = text.starts_with('"').then(|| serde_json::from_str(text).ok()).flatten();
    Some(content.map_or(text.into(), |Name(content)| content))
}
