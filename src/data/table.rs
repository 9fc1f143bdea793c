//! Rows in CSV, as spreadsheets, pandas and R save it.
//!
//! The separator is the one under which some row names the fields that are wanted. That is exact,
//! where guessing it from the cells' shapes fails on titles, prose and decimal commas.

use std::cmp::Reverse;

use csv::{ReaderBuilder, StringRecord};
use itertools::Itertools;

use super::row::{Place, Reader, Row};
use super::{Cell, Error, Result, Rows, Text, parallel};
use crate::text::shortened;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How many rows of titles and notes may stand above the header.
const ROWS_ABOVE_HEADER: usize = 100;
/// In bytes. A name may be kept with each row, so a long one would multiply the file's size.
const LONGEST_NAME: usize = 500;

pub(super) fn rows<T: Send, const N: usize>(
    text: &Text,
    reader: &Reader<'_, N>,
    read: impl Fn(&mut Row<'_, N>) -> Result<T, String> + Sync,
) -> Result<Rows<T>> {
    let (path, content) = (text.path.clone(), text.content.as_bytes());
    let Some((separator, line)) = find_header(content, reader) else {
        let mend = "name the file's own columns with --column FIELD=NAME";
        let fault = format!("has no header row with {}; {mend}", reader.schema.header);
        return Err(Error::invalid(&path, fault));
    };
    let mut records = Records::new(content, separator);
    while records.advance().is_some_and(|at| at < line) {}
    let header =
        Header::new(&records.record).map_err(|fault| Error::at_line(&path, line, fault))?;
    header.names.iter().for_each(|name| reader.found(name));
    reader.check_columns(&path)?;
    let places: Vec<_> = header.names.iter().map(|name| place(reader, name)).collect();

    let batches = std::iter::from_fn(|| records.batch(&header));
    let (items, lines) = parallel::rows(batches, |Batch { cells, lines, fault }, rows| {
        let mut cells = cells.iter();
        for line in lines {
            let mut row = Row::new(false);
            for ((place, name), text) in places.iter().zip(&header.names).zip(&mut cells) {
                row.add(*place, Cell::plain(name, text));
            }
            reader.look_for_labels(&row);
            let item = read(&mut row).map_err(|fault| Error::at_line(&path, line, fault))?;
            rows.extend([(item, line)]);
        }
        fault.map_or(Ok(()), |(line, fault)| Err(Error::at_line(&path, line, fault)))
    })?;
    Ok(Rows { path, hash: text.hash.clone(), items, lines })
}

/// Some rows for one core to read.
#[derive(Default)]
struct Batch {
    /// One for each of the header's names, row after row.
    cells: StringRecord,
    lines: Vec<usize>,
    /// What is wrong with the row after them, and its line.
    fault: Option<(usize, String)>,
}

fn place<'a, const N: usize>(reader: &'a Reader<'_, N>, name: &'a str) -> Place<'a> {
    if name.is_empty() { Place::Nowhere } else { reader.place(name, false) }
}

/// The separator, and the line of the row that names most fields. A title may name one by chance.
fn find_header<const N: usize>(content: &[u8], reader: &Reader<'_, N>) -> Option<(u8, usize)> {
    let mut found = Vec::new();
    for separator in SEPARATORS {
        let mut records = Records::new(content, separator);
        for _ in 0..=ROWS_ABOVE_HEADER {
            let Some(line) = records.advance() else { break };
            let mut row = Row::new(false);
            for name in records.record.iter().map(str::trim) {
                row.add(place(reader, name), Cell::plain(name, name));
            }
            if (reader.schema.is_header)(&row) {
                let fields = row.fields.iter().flatten().count();
                found.push((fields, row.others.len(), separator, line));
            }
        }
    }
    // Under one separator, a later row of as many fields is data. Otherwise the wider is the header.
    let firsts = found
        .chunk_by(|a, b| a.2 == b.2)
        .filter_map(|rows| rows.iter().min_by_key(|(fields, .., line)| (Reverse(fields), line)));
    let best = firsts.min_by_key(|(fields, others, _, line)| (Reverse((fields, others)), line));
    best.map(|&(.., separator, line)| (separator, line))
}

struct Header {
    /// Trimmed, up to the last that is not empty.
    names: Vec<String>,
    /// How many columns at the start have no name, as the index of pandas and R has none.
    row_names: usize,
}

impl Header {
    fn new(record: &StringRecord) -> Result<Self, String> {
        let mut names: Vec<_> = record.iter().map(|name| name.trim().to_owned()).collect();
        names.truncate(names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1));
        if let Some(name) = names.iter().find(|name| name.len() > LONGEST_NAME) {
            let name = shortened(name, 40);
            return Err(format!(
                "the column name {name:?} is over {LONGEST_NAME} bytes; shorten it"
            ));
        }
        let given = names.iter().filter(|name| !name.is_empty());
        if let Some(name) = given.duplicates_by(|name| name.to_lowercase()).next() {
            return Err(format!("two columns are called {name:?}"));
        }
        Ok(Self { row_names: names.iter().take_while(|name| name.is_empty()).count(), names })
    }

    /// A row with cells out of place would be read as something that nobody wrote.
    fn check(&self, record: &StringRecord) -> Result<(), String> {
        if record.len() < self.names.len() {
            return Err(format!("has {} of the header's {} cells", record.len(), self.names.len()));
        }
        let is_named =
            |column| self.names.get(column).is_some_and(|name: &String| !name.is_empty());
        let mut cells = record.iter().enumerate().skip(self.row_names);
        match cells.find(|(at, cell)| !is_named(*at) && !cell.trim().is_empty()) {
            Some((column, _)) => Err(format!(
                "cell {} is under no column name; name the column, or put text that holds the \
                 separator in quotes",
                column + 1
            )),
            None => Ok(()),
        }
    }
}

/// The `csv` crate's records, with the line and the text of each.
struct Records<'a> {
    content: &'a [u8],
    reader: csv::Reader<&'a [u8]>,
    record: StringRecord,
    /// The record as it is written, up to the end of the file.
    written: &'a [u8],
    line: usize,
}

impl<'a> Records<'a> {
    fn new(content: &'a [u8], separator: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        let reader = builder.delimiter(separator).has_headers(false).flexible(true);
        let reader = reader.from_reader(content);
        Self { content, reader, record: StringRecord::new(), written: content, line: 1 }
    }

    /// Moves to the next record and gives its line. Valid text in memory cannot fail to be read.
    fn advance(&mut self) -> Option<usize> {
        let start = usize::try_from(self.reader.position().byte()).ok()?;
        self.reader.read_record(&mut self.record).ok().filter(|found| *found)?;
        // The reader's position is from before the line ends that it went on to skip.
        let rest = &self.content[start..];
        let skipped = rest.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let passed = &self.written[..self.written.len() - rest[skipped..].len()];
        self.written = &rest[skipped..];
        // A lone CR ends a row too, as in a Mac's CSV, though the `csv` crate counts no line for it.
        let ends = memchr::memchr2_iter(b'\r', b'\n', passed);
        self.line += ends.filter(|&at| !passed[at..].starts_with(b"\r\n")).count();
        Some(self.line)
    }

    /// The next rows that are not empty, up to any that is malformed.
    fn batch(&mut self, header: &Header) -> Option<Batch> {
        let mut batch = Batch::default();
        while batch.fault.is_none()
            && batch.cells.as_slice().len() + batch.cells.len() < 1 << 15
            && let Some(line) = self.advance()
        {
            let is_empty = self.record.iter().skip(header.row_names).all(|it| it.trim().is_empty());
            let fits = |()| if is_empty { Ok(()) } else { header.check(&self.record) };
            batch.fault = self.check_quotes().and_then(fits).err().map(|fault| (line, fault));
            if !is_empty && batch.fault.is_none() {
                batch.cells.extend(self.record.iter().take(header.names.len()));
                batch.lines.push(line);
            }
        }
        (batch.fault.is_some() || !batch.lines.is_empty()).then_some(batch)
    }

    /// The `csv` crate never refuses a quote, so one left open would silently swallow every row up
    /// to the next quoted cell, or to the end of the file.
    fn check_quotes(&self) -> Result<(), String> {
        let mut start = 0;
        for cell in &self.record {
            let written = self.written.get(start..).unwrap_or_default();
            let Some(inside) = written.strip_prefix(b"\"") else {
                start += cell.len() + 1;
                continue;
            };
            start += cell.len() + cell.matches('"').count() + 3;
            // White space after the closing quote is harmless.
            let text = cell.trim_ascii_end().replace('"', "\"\"");
            match inside.strip_prefix(text.as_bytes()).map(<[u8]>::trim_ascii_start) {
                Some([b'"', ..]) => {}
                Some([]) => return Err("a quote is opened and never closed".into()),
                _ => {
                    return Err("a cell starts with a quote that does not enclose it; put the \
                                whole cell in quotes, and double each quote inside"
                        .into());
                }
            }
        }
        Ok(())
    }
}
