//! Every form of labelled data, through the readers that evaluation uses.

mod json;
mod report;
mod table;

use super::row::Row;
use super::rules::Rules;
use crate::eval::read::{self, Rows};
use crate::eval::{Error, Source};

/// The rows, and how many more cases the model did not answer.
pub(super) fn rows(data: Source, rules: &Rules) -> Result<(Rows<Row>, usize), Error> {
    let json_row = |row: &str| json::row(row, rules);
    let mut rows = match data.suffix().as_str() {
        "csv" | "tsv" => table::rows(data, rules),
        "json" => {
            let (text, digest) = data.hashed_text()?;
            if text.content.trim_start().starts_with('{') {
                return report::rows(&text, digest, rules);
            }
            read::json_array(&text, digest, json_row)
        }
        _ => read::json_rows(data, ".jsonl, .json or .csv", json_row),
    }?;
    rows.identify("row", |row| &mut row.id)?;
    Ok((rows, 0))
}
