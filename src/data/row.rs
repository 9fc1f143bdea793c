//! A row of any form of file, as the fields that a command reads and the file's other values.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use itertools::Itertools;
use smallvec::SmallVec;

use super::source::Format;
use super::wording::listed;
use super::{Cell, Column, Error, Result, Rows, Source, Text, json, table};
use crate::text::{did_you_mean, nearest};

/// What people call a column of labels. None is taken for one unasked: a classifier's `label` is
/// often its own answer, which would make it always right.
const NAMES_OF_LABELS: [&str; 11] = [
    "label",
    "labels",
    "gold",
    "gold_label",
    "true_label",
    "ground_truth",
    "truth",
    "target",
    "actual",
    "y_true",
    "correct",
];

/// What a command reads from each row.
pub(crate) struct Schema<const N: usize> {
    pub(crate) fields: [&'static str; N],
    /// Those of them that hold a label. A file that has none may have it under another name.
    pub(crate) labels: &'static [&'static str],
    /// Whether `p_OPTION` is a field too, for any option.
    pub(crate) has_probabilities: bool,
    /// Whether a member that is no field is a slip, unless the user has named columns, and so is
    /// half of a surrogate pair. A table may always have other columns.
    pub(crate) is_strict: bool,
    /// Whether a table's row is its header, if it is read as its own first row.
    pub(crate) is_header: fn(&Row<'_, N>) -> bool,
    /// Such a header, in words: "has no header row with …".
    pub(crate) header: &'static str,
}

pub(crate) struct Row<'a, const N: usize> {
    /// In the schema's order. A blank cell and a null member are absent.
    pub(crate) fields: [Option<Cell<'a>>; N],
    pub(crate) others: SmallVec<[Cell<'a>; 4]>,
    pub(crate) is_json: bool,
}

impl<'a, const N: usize> Row<'a, N> {
    pub(super) fn new(is_json: bool) -> Self {
        Self { fields: [None; N], others: SmallVec::new(), is_json }
    }

    #[inline]
    pub(super) fn add(&mut self, place: Place<'a>, cell: Cell<'a>) {
        match place {
            Place::Field(at) if !cell.is_empty() => self.fields[at] = Some(cell),
            Place::Other(name) => self.others.push(Cell { name, ..cell }),
            Place::Field(_) | Place::Nowhere => {}
        }
    }
}

/// Reads every row that is not empty. A fault that `read` finds gets the file and the line.
pub(crate) fn rows<T: Send, const N: usize>(
    mut source: Source,
    schema: &Schema<N>,
    read: impl Fn(&mut Row<'_, N>) -> Result<T, String> + Sync,
) -> Result<Rows<T>> {
    let reader = Reader::new(schema, &mut source)?;
    let rows = match source.format()? {
        Format::Table => table::rows(&source.text()?, &reader, read),
        Format::JsonLines => json::json_lines(source, |row| reader.json(row, &read)),
        Format::Json => return reader.array(&source.text()?, read),
    };
    reader.finish(rows?)
}

/// A table's names are compared in any case, and with a space for an underscore.
fn is_same_heading(known: &str, name: &str) -> bool {
    known.len() == name.len() && unicase::eq(&known.replace(' ', "_"), &name.replace(' ', "_"))
}

/// Where a column or member goes.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Field(usize),
    /// Under this name.
    Other(&'a str),
    Nowhere,
}

/// Sorts the values of one file's rows into a schema's fields.
pub(super) struct Reader<'s, const N: usize> {
    pub(super) schema: &'s Schema<N>,
    /// Each with whether the file has it.
    columns: Vec<(Column, AtomicBool)>,
    has_labels: AtomicBool,
    /// A name among the others that suggests labels.
    suspect: OnceLock<String>,
}

impl<'s, const N: usize> Reader<'s, N> {
    /// For rows that have the fields' own names.
    pub(super) fn plain(schema: &'s Schema<N>) -> Self {
        Self { schema, columns: Vec::new(), has_labels: true.into(), suspect: OnceLock::new() }
    }

    pub(super) fn new(schema: &'s Schema<N>, source: &mut Source) -> Result<Self> {
        let columns = std::mem::take(&mut source.columns);
        let is_field = |field: &str| {
            schema.fields.contains(&field) || schema.has_probabilities && field.starts_with("p_")
        };
        let mut names = columns.iter().map(|column| &column.name).filter(|name| !name.is_empty());
        let twice = columns.iter().map(|column| &column.field).duplicates().next();
        let fault = if let Some(column) = columns.iter().find(|column| !is_field(&column.field)) {
            let hint = did_you_mean(nearest(&column.field, schema.fields));
            let fields = schema.fields.join(", ");
            format!("--column {column}: the field comes first, and is one of {fields}{hint}")
        } else if let Some(name) = twice.or_else(|| names.by_ref().duplicates().next()) {
            format!("--column: {name} is given twice")
        } else {
            let names_labels = columns.iter().any(|column| schema.labels.contains(&&*column.field));
            return Ok(Self {
                columns: columns.into_iter().map(|column| (column, false.into())).collect(),
                has_labels: (names_labels || schema.labels.is_empty()).into(),
                ..Self::plain(schema)
            });
        };
        Err(Error::invalid(&source.path, fault))
    }

    #[inline]
    pub(super) fn place<'a>(&'a self, name: &'a str, is_json: bool) -> Place<'a> {
        let same = |known: &str| known == name || !is_json && is_same_heading(known, name);
        let fields = self.schema.fields.iter();
        if let Some((column, _)) = self.columns.iter().find(|(column, _)| same(&column.name)) {
            let field = fields.clone().position(|field| *field == column.field);
            return field.map_or(Place::Other(&column.field), Place::Field);
        }
        if self.columns.iter().any(|(column, _)| same(&column.field)) {
            return Place::Nowhere;
        }
        fields.clone().position(|field| same(field)).map_or(Place::Other(name), Place::Field)
    }

    /// Notes that the file has a column or member of this name.
    pub(super) fn found(&self, name: &str) {
        for (column, is_found) in &self.columns {
            if !is_found.load(Relaxed) && is_same_heading(&column.name, name) {
                is_found.store(true, Relaxed);
            }
        }
    }

    /// Until a row has a label, looks for one under another name.
    pub(super) fn look_for_labels(&self, row: &Row<'_, N>) {
        let Schema { fields, labels, .. } = self.schema;
        if self.has_labels.load(Relaxed) {
            return;
        }
        if fields
            .iter()
            .zip(&row.fields)
            .any(|(name, cell)| cell.is_some() && labels.contains(name))
        {
            return self.has_labels.store(true, Relaxed);
        }
        let suggests_labels = |name: &str| {
            let is_slip = |field: &&str| {
                field.len().abs_diff(name.len()) <= 1
                    && strsim::osa_distance(field, &name.to_ascii_lowercase()) <= 1
            };
            NAMES_OF_LABELS.iter().any(|known| known.eq_ignore_ascii_case(name))
                || labels.iter().any(is_slip)
        };
        let mut filled = row.others.iter().filter(|cell| !cell.is_empty());
        if let Some(cell) = filled.find(|cell| suggests_labels(cell.name)) {
            self.suspect.get_or_init(|| cell.name.to_owned());
        }
    }

    pub(super) fn json<T>(
        &self,
        text: &str,
        read: impl Fn(&mut Row<'_, N>) -> Result<T, String>,
    ) -> Result<T, String> {
        json::read_object(text, 1, self.schema.is_strict, |object| {
            let mut row = Row::new(true);
            object.members().for_each(|cell| {
                self.found(cell.name);
                row.add(self.place(cell.name, true), cell);
            });
            let refuses_others = self.schema.is_strict && self.columns.is_empty();
            if let Some(Cell { name, .. }) = row.others.first().filter(|_| refuses_others) {
                let known = listed(self.schema.fields);
                let mend = format!("if it is one of those, say so with --column FIELD={name}");
                return Err(format!("unknown field `{name}`, expected one of {known}; {mend}"));
            }
            self.look_for_labels(&row);
            read(&mut row)
        })
    }

    /// Reads a file that is one array.
    pub(super) fn array<T: Send>(
        self,
        text: &Text,
        read: impl Fn(&mut Row<'_, N>) -> Result<T, String> + Sync,
    ) -> Result<Rows<T>> {
        let rows = text.rows(&text.array()?, |row| self.json(row, &read))?;
        self.finish(rows)
    }

    /// What only the whole file shows.
    pub(super) fn finish<T>(self, rows: Rows<T>) -> Result<Rows<T>> {
        self.check_columns(&rows.path)?;
        let suspect = self.suspect.get().filter(|_| !self.has_labels.load(Relaxed));
        let Some((name, field)) = suspect.zip(self.schema.labels.first()) else { return Ok(rows) };
        let fault = format!(
            "has no labels in {field:?}, but has {name:?}; if that holds the right answers, add \
             --column {field}={name}, and if not, --column {field}="
        );
        Err(Error::invalid(&rows.path, fault))
    }

    pub(super) fn check_columns(&self, path: &Path) -> Result<()> {
        let mut lost = self.columns.iter().filter(|(_, is_found)| !is_found.load(Relaxed));
        lost.find(|(column, _)| !column.name.is_empty()).map_or(Ok(()), |(column, _)| {
            let fault = format!("--column {column}: no column or member is called {}", column.name);
            Err(Error::invalid(path, fault))
        })
    }
}
