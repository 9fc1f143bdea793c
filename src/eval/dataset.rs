//! Labelled cases.

use compact_str::CompactString;
use csv::StringRecord;
use serde::{Deserialize, Serialize};

use super::decision::{Decision, Labels};
use super::error::Result;
use super::read::{self, Header, Name, Source, present, row_id};
use super::render::Members;
use super::value::{Input, Object, words};

/// One input, and the label that it should get.
#[derive(Debug, Clone)]
pub struct Case {
    pub(crate) id: CompactString,
    pub(crate) input: Input,
    pub(crate) expected: Option<usize>,
    pub(crate) metadata: Object,
}

impl Case {
    /// Its id, which is unique in its dataset.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What the model is asked about.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// The index of the right label, if the case has one.
    pub fn expected(&self) -> Option<usize> {
        self.expected
    }

    /// Whatever else the dataset says of it.
    pub fn metadata(&self) -> &Object {
        &self.metadata
    }
}

/// One or more cases for a decision.
#[derive(Debug, Clone)]
pub struct Dataset {
    pub(crate) decision: Decision,
    pub(crate) info: DatasetInfo,
    pub(crate) cases: Vec<Case>,
}

impl Dataset {
    /// Reads `.jsonl`, `.json` (an array) or `.csv`.
    ///
    /// # Errors
    ///
    /// If it cannot be read, has no case, or has one that is malformed, repeats an id or expects
    /// a label that `decision` lacks.
    pub fn read(source: Source, decision: &Decision) -> Result<Self> {
        let labels = &decision.labels;
        let mut rows = if matches!(source.suffix().as_str(), "csv" | "tsv") {
            read::table(source, "a column \"input\"", Columns::find, |columns, row| {
                columns.case(row, labels)
            })
        } else {
            read::json_rows(source, ".jsonl, .json or .csv", |row| json_case(row, labels))
        }?;
        rows.identify("case", |case| &mut case.id)?;
        let info = DatasetInfo::new(Some(rows.path.display().to_string()), rows.hash, &rows.items);
        Ok(Self { decision: decision.clone(), info, cases: rows.items })
    }

    /// The cases, in the file's order.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }
}

/// What a report says of its dataset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct DatasetInfo {
    pub(crate) path: Option<String>,
    pub(crate) hash: String,
    pub(crate) n_cases: usize,
    pub(crate) n_labeled: usize,
}

impl DatasetInfo {
    pub(crate) fn new(path: Option<String>, hash: String, cases: &[Case]) -> Self {
        let n_labeled = cases.iter().filter(|case| case.expected.is_some()).count();
        Self { path, hash, n_cases: cases.len(), n_labeled }
    }

    /// Whether its metadata keys are a spreadsheet's column names, whose case means nothing.
    pub(crate) fn is_table(&self) -> bool {
        let suffix = self.path.as_deref().and_then(|path| path.rsplit_once('.'));
        suffix.is_some_and(|(_, s)| s.eq_ignore_ascii_case("csv") || s.eq_ignore_ascii_case("tsv"))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseRow<'a> {
    #[serde(borrow, default, deserialize_with = "present")]
    id: Option<Name<'a>>,
    input: Input,
    expected: Option<Name<'a>>,
    #[serde(default)]
    metadata: Object,
}

fn json_case(row: &str, labels: &Labels) -> Result<Case, String> {
    let CaseRow { id, input, expected, metadata } = read::parse(row)?;
    Ok(Case { id: row_id(id)?, input, expected: find_expected(expected, labels)?, metadata })
}

pub(crate) fn find_expected(
    name: Option<Name<'_>>,
    labels: &Labels,
) -> Result<Option<usize>, String> {
    name.map(|name| labels.find(&name)).transpose().map_err(|fault| format!("expected: {fault}"))
}

/// Where a table keeps each part of a case.
struct Columns {
    input: usize,
    id: Option<usize>,
    expected: Option<usize>,
    metadata: Vec<(String, usize)>,
}

impl Columns {
    fn find(header: &Header) -> Option<Self> {
        let own @ [input, id, expected] = ["input", "id", "expected"].map(|n| header.position(n));
        let others = header.names().iter().cloned().zip(0..);
        let metadata = others.filter(|(name, at)| !name.is_empty() && !own.contains(&Some(*at)));
        Some(Self { input: input?, id, expected, metadata: metadata.collect() })
    }

    fn case(&self, row: &StringRecord, labels: &Labels) -> Result<Case, String> {
        let cell = |column: Option<usize>| column.map_or("", |at| words::trim(&row[at]));
        let expected = Some(cell(self.expected)).filter(|label| !label.is_empty());
        let expected = expected.map(|label| Name(read::respelled(label, labels.iter()).into()));
        Ok(Case {
            id: cell(self.id).into(),
            input: row[self.input].into(),
            expected: find_expected(expected, labels)?,
            metadata: Object::of(&Members(
                self.metadata.iter().map(|(name, at)| (name, cell(Some(*at)))),
            )),
        })
    }
}
