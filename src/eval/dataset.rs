//! Labelled cases.

use std::borrow::Borrow;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::decision::{DecisionSpec, DecisionType};
use super::error::Result;
use super::value::{Input, Object};
use crate::data::{self, Cell, Index, Options, Row, Schema, Source};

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
    pub(crate) decision: DecisionSpec,
    pub(crate) info: DatasetInfo,
    pub(crate) cases: Vec<Case>,
}

impl Dataset {
    /// Reads JSON lines, a JSON array or a table.
    ///
    /// # Errors
    ///
    /// If it cannot be read, has no case, or has one that is malformed, repeats an id or expects
    /// a label that `decision` lacks.
    pub fn read(source: Source, decision: &DecisionSpec) -> Result<Self> {
        let labels = LabelFinder::new(decision);
        let mut rows = data::rows(source, &SCHEMA, |row| case(row, &labels))?;
        rows.identify("case", Case::id, |case, id| case.id = id)?;
        let info = DatasetInfo::new(Some(rows.path.display().to_string()), rows.hash, &rows.items);
        Ok(Self { decision: decision.clone(), info, cases: rows.items })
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
}

const SCHEMA: Schema<4> = Schema {
    fields: ["id", "input", "expected", "metadata"],
    labels: &["expected"],
    has_probabilities: false,
    is_strict: true,
    is_header: |row| matches!(row.fields, [_, Some(_), ..]),
    header: "a column \"input\"",
};

fn case(row: &Row<'_, 4>, labels: &LabelFinder<'_>) -> Result<Case, String> {
    let [id, input, expected, metadata] = row.fields.each_ref().map(Option::as_ref);
    Ok(Case {
        id: id.map_or(Ok(""), Cell::id)?.into(),
        input: match input {
            Some(cell) => Input::read(cell)?,
            None if row.is_json => return Err("missing field `input`".into()),
            None => "".into(),
        },
        expected: labels.of(expected)?,
        metadata: Object::read(metadata, &row.others)?,
    })
}

/// Finds stored cases by their ids, of which none may be repeated.
pub(crate) fn index(cases: &[impl Borrow<Case>]) -> Result<Index, String> {
    let index = Index::new(cases, |case| case.borrow().id());
    index.map_err(|(at, _)| format!("duplicate id {:?}", cases[at].borrow().id()))
}

/// Finds a decision's labels by the spellings that files have for them.
pub(crate) struct LabelFinder<'d> {
    decision: &'d DecisionSpec,
    pub(crate) options: Options,
    /// What the gate calls the labels of a yes-or-no question.
    yes_and_no: Options,
}

impl<'d> LabelFinder<'d> {
    pub(crate) fn new(decision: &'d DecisionSpec) -> Self {
        let yes_and_no =
            ["true", "false"].into_iter().filter(|_| decision.kind == DecisionType::Noul);
        Self {
            decision,
            options: Options::new(decision.labels.iter(), true),
            yes_and_no: Options::new(yes_and_no, true),
        }
    }

    pub(crate) fn find(&self, name: &str) -> Result<usize, String> {
        let found = self.options.position(name).or_else(|| self.yes_and_no.position(name));
        found.map_or_else(|| self.decision.labels.find(name), Ok)
    }

    /// The label in `cell`, if it has one.
    pub(crate) fn of(&self, cell: Option<&Cell<'_>>) -> Result<Option<usize>, String> {
        let Some(cell) = cell else { return Ok(None) };
        match self.find(cell.text()?) {
            Err(_) if cell.may_be_missing() => Ok(None),
            found => found.map(Some).map_err(|fault| cell.fault(fault)),
        }
    }
}
