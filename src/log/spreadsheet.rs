//! A sheet as CSV, for someone who has only a spreadsheet: written, and read back as it was saved.

use std::io::{self, Write};
use std::path::PathBuf;

use smol_str::SmolStr;
use time::OffsetDateTime;

use super::labels::options;
use super::{Entry, Label, Log, LogError, Sheet};
use crate::data::{self, Cell, Row, Schema, parse_time, respelled};
use crate::text::{Printable, shortened};

const COLUMNS: [&str; 5] = ["entry", "question", "subject", "now", "label"];

const SCHEMA: Schema<5> = Schema {
    fields: COLUMNS,
    labels: &["label"],
    has_probabilities: false,
    is_strict: false,
    is_header: |row| matches!(row.fields, [Some(_), .., Some(_)]),
    header: "the columns \"entry\" and \"label\"",
};

/// Words that a spreadsheet takes for a value, or for the start of a date.
const NOT_TEXT: [&str; 14] = [
    "true",
    "false",
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

impl Sheet {
    /// Writes it as CSV, with the columns `entry`, `question`, `subject`, `now` and an empty `label`.
    ///
    /// A cell that a spreadsheet would take for a formula, a number or a date gets an apostrophe in front.
    ///
    /// # Errors
    ///
    /// If `out` fails.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut csv = csv::Writer::from_writer(out);
        let mut write = |row: [&str; 5]| {
            csv.write_record(row).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })
        };
        write(COLUMNS)?;
        for row in &self.rows {
            let (question, subject) = (as_text(&row.question), as_text(&row.subject));
            write([&row.entry.to_string(), &question, &subject, row.now.as_str(), ""])?;
        }
        csv.flush()
    }
}

/// `text` as a cell that is safe to print, and that a spreadsheet keeps as it is.
fn as_text(text: &str) -> String {
    let word = text.split(|c: char| !c.is_alphabetic()).next().unwrap_or("").to_ascii_lowercase();
    let is_value =
        word.is_empty() || word.len() >= 3 && NOT_TEXT.iter().any(|it| it.starts_with(&word));
    format!("{}{}", if is_value { "'" } else { "" }, Printable(text))
}

/// A row that has a label, as it is spelled in the sheet.
struct Filled {
    entry: u64,
    question: Option<String>,
    subject: Option<String>,
    now: Option<OffsetDateTime>,
    label: String,
    /// Whether the label may be how a program writes that there is none.
    may_be_missing: bool,
}

impl Log {
    /// [`label`](Self::label) from a sheet as a spreadsheet saves it, or from JSON lines. Returns
    /// how many labels it has stored.
    ///
    /// It reads `entry`, `question` and `label`, and passes over a row whose label is empty. `subject`
    /// and `now` are checked if they are there. Letter case is ignored where that is unambiguous.
    ///
    /// # Errors
    ///
    /// [`LogError::Sheet`], which names the first wrong row. Otherwise why the log cannot be read or written.
    pub fn label_from(&self, sheet: data::Source, archives: &[PathBuf]) -> Result<usize, LogError> {
        let wrong = |error: data::Error| LogError::Sheet(error.into());
        let rows = data::rows(sheet, &SCHEMA, |row| Filled::read(row)).map_err(wrong)?;
        let filled =
            rows.items.iter().zip(rows.lines).filter_map(|(row, line)| Some((row.as_ref()?, line)));
        let (filled, lines): (Vec<_>, Vec<_>) = filled.unzip();
        let by_entry = filled.into_iter().map(|row| (row.entry, row));
        self.label_by(by_entry, archives, Filled::fit).map_err(|error| match &error {
            LogError::Label(bad) => match lines.get(bad.index) {
                Some(&line) => wrong(data::Error::at_line(&rows.path, line, bad)),
                None => error,
            },
            _ => error,
        })
    }
}

impl Filled {
    fn read(row: &Row<'_, 5>) -> Result<Option<Self>, String> {
        let [entry, question, subject, now, label] = row.fields;
        let Some(label) = label else { return Ok(None) };
        let entry = entry.ok_or("has a label, but no entry")?;
        let text = |cell: Option<Cell<'_>>| {
            cell.map(|cell| Ok::<_, String>(cell.text()?.to_owned())).transpose()
        };
        let time = |cell: Cell<'_>| {
            parse_time(without_apostrophe(cell.text()?)).ok_or_else(|| {
                cell.is_not("a time such as 2027-01-02T09:30:00Z; restore it, or delete the column")
            })
        };
        Ok(Some(Self {
            entry: whole_number(entry.text()?).ok_or_else(|| entry.is_not("an entry's number"))?,
            question: text(question)?,
            subject: text(subject)?,
            now: now.map(time).transpose()?,
            label: label.text()?.to_owned(),
            may_be_missing: label.may_be_missing(),
        }))
    }

    /// Its label in the entry's own spelling.
    fn fit(&self, entry: &Entry) -> Result<Option<Label>, String> {
        let number = entry.number();
        if let Some(subject) =
            self.subject.as_deref().filter(|cell| !stands_for(cell, entry.subject()))
        {
            let [own, subject] = [entry.subject(), subject].map(|text| shortened(text, 60));
            return Err(format!(
                "entry {number} is about {own:?}, not {subject:?}; is the sheet another log's?"
            ));
        }
        // A spreadsheet may have dropped the fraction, or the seconds too.
        let own = entry.now();
        let is_own = |now: OffsetDateTime| {
            (now - own).whole_seconds() == 0 || now == own.truncate_to_minute()
        };
        if !self.now.is_none_or(is_own) {
            return Err(format!(
                "entry {number} has another time, {}; is the sheet another log's?",
                entry.now
            ));
        }
        let question = self.question(entry)?;
        let options = options(entry, question)?;
        let label = respelled(&self.label, options.iter().map(SmolStr::as_str));
        let is_missing = self.may_be_missing && !options.iter().any(|option| option == label);
        Ok((!is_missing).then(|| Label::new(number, question, label)))
    }

    fn question<'q>(&'q self, entry: &'q Entry) -> Result<&'q str, String> {
        let asked: Vec<_> = entry.outcomes().map(|(question, _)| question).collect();
        match (self.question.as_deref(), asked.as_slice()) {
            (Some(cell), _) => {
                let alike: Vec<_> =
                    asked.iter().filter(|question| stands_for(cell, question)).collect();
                Ok(if let [only] = alike.as_slice() { only } else { cell })
            }
            (None, [only]) => Ok(only),
            (None, _) => Err(format!("entry {} has several questions; say which", entry.number())),
        }
    }
}

/// Whether `cell` is `text`, with or without what [`as_text`] did to it.
fn stands_for(cell: &str, text: &str) -> bool {
    [text, &Printable(text).to_string()].into_iter().map(str::trim).any(|text| {
        [cell, without_apostrophe(cell)]
            .into_iter()
            .any(|cell| respelled(cell.trim(), [text].into_iter()) == text)
    })
}

fn without_apostrophe(cell: &str) -> &str {
    cell.strip_prefix('\'').unwrap_or(cell)
}

/// `7`, or `7.0` as pandas writes it. In `7.000` and `7,000` the mark may set off thousands.
fn whole_number(text: &str) -> Option<u64> {
    let (whole, zeros) = text.split_once(['.', ',']).unwrap_or((text, ""));
    whole.parse().ok().filter(|_| matches!(zeros, "" | "0" | "00"))
}
