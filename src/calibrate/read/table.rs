//! A row in a spreadsheet, with a column `p_OPTION` for each option.

use csv::StringRecord;
use itertools::Itertools;
use serde::Deserialize;
use serde::de::value::{Error as NotAFlag, StrDeserializer};
use smallvec::SmallVec;

use crate::calibrate::model::Model;
use crate::calibrate::row::{Date, Given, Origin, Row};
use crate::calibrate::rules::Rules;
use crate::data::{Error, Source};
use crate::eval::read::{self, Flag, Header, Rows, respelled};

const NAMES: [&str; 10] = [
    "id",
    "selected",
    "expected",
    "outcome",
    "outcome_correct",
    "input",
    "decision",
    "model",
    "model_version",
    "timestamp",
];

pub(super) fn rows(data: Source, rules: &Rules) -> Result<Rows<Row>, Error> {
    let wanted = "a column p_OPTION for each option, such as p_true and p_false";
    let layout = |header: &Header| Columns::find(header, rules);
    read::table(data, wanted, layout, |columns, row| columns.row(row, rules))
}

struct Columns {
    options: Vec<(String, usize)>,
    named: [Option<usize>; NAMES.len()],
}

impl Columns {
    fn find(header: &Header, rules: &Rules) -> Option<Self> {
        let option = |(column, name): (usize, &String)| {
            let option = name.strip_prefix(['p', 'P'])?.strip_prefix('_')?;
            Some((respelled(option, rules.allowed()).to_owned(), column))
        };
        let options: Vec<_> = header.names().iter().enumerate().filter_map(option).collect();
        (options.len() > 1)
            .then(|| Self { options, named: NAMES.map(|name| header.position(name)) })
    }

    fn row(&self, row: &StringRecord, rules: &Rules) -> Result<Row, String> {
        let [id, selected, expected, outcome, correct, input, decision, model, version, timestamp] =
            self.named.map(|column| Some(row[column?].trim()).filter(|cell| !cell.is_empty()));
        let options: SmallVec<[&str; 8]> = self.options.iter().map(|(name, _)| &**name).collect();
        let [selected, expected, outcome] = [selected, expected, outcome]
            .map(|cell| Some(respelled(cell?, options.iter().copied())));
        let probabilities = self.options.iter().map(|(option, column)| {
            let cell = row[*column].trim();
            probability(cell).ok_or_else(|| format!("p_{option}: {cell:?} is not a probability"))
        });
        let correct = correct.map(|cell| Flag::deserialize(StrDeserializer::<NotAFlag>::new(cell)));
        let correct = correct.transpose().map_err(|fault| format!("outcome_correct: {fault}"))?;
        let given = Given {
            id: id.unwrap_or_default().into(),
            options: &options,
            probabilities: probabilities.try_collect()?,
            selected,
            expected,
            outcome,
            outcome_correct: correct.map(|Flag(is_right)| is_right),
            origin: Origin {
                model: Model { name: model.map(Into::into), version: version.map(Into::into) },
                decision: decision.map(Into::into),
                timestamp: timestamp.map(|text| Date::parse("timestamp", text)).transpose()?,
            },
        };
        Ok(given.judge(rules)?.with_input(|| input))
    }
}

/// `0.93`, `0,93` or `93%`. No probability has thousands, so a comma is never their separator.
fn probability(cell: &str) -> Option<f64> {
    cell.parse().ok().or_else(|| {
        let cell = cell.replace(',', ".");
        let percent = cell.strip_suffix('%').map(|number| format!("{}e-2", number.trim_end()));
        percent.unwrap_or(cell).parse().ok()
    })
}
