//! Rows in CSV, as spreadsheets save it.

use std::cmp::Reverse;
use std::io::Read;

use csv::{ReaderBuilder, StringRecord};
use itertools::Itertools;

use super::{Error, Result, Rows, Source};

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// How many rows of titles and notes may stand above the header.
const ROWS_ABOVE_HEADER: usize = 100;
/// A last row of our own. The `csv` crate lets an open quote run to the end of the file, and that
/// shows only by this row's going missing.
const END: &str = "\u{0}end\u{0}";
const STRAY_QUOTE: &str = "a cell starts with a quote that does not enclose it; put the whole cell \
    in quotes, and double each quote inside";

/// A table's column names, trimmed.
#[derive(Debug)]
pub(crate) struct Header(Vec<String>);

impl Header {
    pub(crate) fn names(&self) -> &[String] {
        &self.0
    }

    /// The column called `name`, in any case.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|column| column.eq_ignore_ascii_case(name))
    }

    fn check(&self) -> Result<(), String> {
        let named = self.0.iter().filter(|name| !name.is_empty());
        match named.duplicates_by(|name| name.to_lowercase()).next() {
            Some(name) => Err(format!("two columns are called {name:?}")),
            None => Ok(()),
        }
    }

    /// A row with cells out of place would be read as something that nobody wrote.
    fn check_row(&self, row: &StringRecord) -> Result<(), String> {
        let width = self.0.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if row.len() < width {
            return Err(format!("has {} of the header's {width} cells", row.len()));
        }
        let is_named = |column| self.0.get(column).is_some_and(|name: &String| !name.is_empty());
        match row.iter().enumerate().find(|(at, cell)| !is_named(*at) && !cell.trim().is_empty()) {
            Some((column, _)) => Err(format!(
                "cell {} is under no column name; name the column, or put text that holds the \
                 separator in quotes",
                column + 1
            )),
            None => Ok(()),
        }
    }
}

/// Reads the rows under the header, skipping empty ones.
///
/// The header is the first row for which `layout` gives a value, under a comma, a semicolon or a
/// tab; `wanted` describes such a row to the user. `read` gets that value and a row that has a
/// cell for every named column.
pub(crate) fn table<L, T>(
    source: Source,
    wanted: &str,
    layout: impl Fn(&Header) -> Option<L>,
    mut read: impl FnMut(&L, &StringRecord) -> Result<T, String>,
) -> Result<Rows<T>> {
    let (text, hash) = source.hashed_text()?;
    let (path, content) = (text.path, text.content.as_bytes());
    let candidates = SEPARATORS.into_iter().filter_map(|separator| {
        let mut rows = RowReader::new(content, separator);
        for _ in 0..=ROWS_ABOVE_HEADER {
            let line = rows.advance()?;
            let header = Header(rows.row.iter().map(|name| name.trim().to_owned()).collect());
            if let Some(layout) = layout(&header) {
                return Some((line, header, layout, rows));
            }
        }
        None
    });

    let (line, header, layout, mut rows) = candidates
        .min_by_key(|(line, header, ..)| (*line, Reverse(header.0.len())))
        .ok_or_else(|| Error::invalid(&path, format!("has no header row with {wanted}")))?;
    header.check().map_err(|fault| Error::at_line(&path, line, fault))?;

    let (mut items, mut lines) = (Vec::new(), Vec::new());
    while let Some(line) = rows.advance() {
        let row = &rows.row;
        let item = match row.iter().next_back() {
            Some(END) => break,
            Some(last) if last.ends_with(END) => Err("a quote is opened and never closed".into()),
            _ if rows.has_stray_quote() => Err(STRAY_QUOTE.into()),
            _ if row.iter().all(|cell| cell.trim().is_empty()) => continue,
            _ => header.check_row(row).and_then(|()| read(&layout, row)),
        };
        items.push(item.map_err(|fault| Error::at_line(&path, line, fault))?);
        lines.push(line);
    }
    Ok(Rows { path, hash, items, lines })
}

struct RowReader<'a> {
    content: &'a [u8],
    reader: csv::Reader<Box<dyn Read + 'a>>,
    row: StringRecord,
    /// The row as it is written, up to the end of the file.
    written: &'a [u8],
    line: usize,
}

impl<'a> RowReader<'a> {
    fn new(content: &'a [u8], separator: u8) -> Self {
        let ended: Box<dyn Read> = Box::new(content.chain(&b"\n"[..]).chain(END.as_bytes()));
        let mut builder = ReaderBuilder::new();
        let reader = builder.delimiter(separator).has_headers(false).flexible(true);
        Self {
            content,
            reader: reader.from_reader(ended),
            row: StringRecord::new(),
            written: content,
            line: 1,
        }
    }

    /// Moves to the next row and gives its line. Valid text in memory cannot fail to be read.
    fn advance(&mut self) -> Option<usize> {
        let start = usize::try_from(self.reader.position().byte()).ok()?;
        self.reader.read_record(&mut self.row).ok().filter(|found| *found)?;
        // The reader's position is from before the line ends that it went on to skip.
        let rest = self.content.get(start..).unwrap_or_default();
        let skipped = rest.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        let passed = &self.written[..self.written.len() - rest[skipped..].len()];
        self.written = &rest[skipped..];
        // A lone CR ends a row too, as in a Mac's CSV, though the `csv` crate counts no line for it.
        let ends = memchr::memchr2_iter(b'\r', b'\n', passed);
        self.line += ends.filter(|&at| !passed[at..].starts_with(b"\r\n")).count();
        Some(self.line)
    }

    /// Whether text follows a cell's closing quote. The `csv` crate joins it to the cell, so that a
    /// quote left open would silently swallow every row up to the next quoted cell.
    fn has_stray_quote(&self) -> bool {
        let mut start = 0;
        self.row.iter().any(|cell| {
            let written = self.written.get(start..).unwrap_or_default();
            let Some(inside) = written.strip_prefix(b"\"") else {
                start += cell.len() + 1;
                return false;
            };
            start += cell.len() + cell.matches('"').count() + 3;
            // White space after the closing quote is harmless.
            let text = cell.trim_ascii_end().replace('"', "\"\"");
            let rest = inside.strip_prefix(text.as_bytes()).unwrap_or_default();
            !rest.trim_ascii_start().starts_with(b"\"")
        })
    }
}

/// The one name that differs from `cell` only in case: spreadsheets turn `true` into `TRUE`.
pub(crate) fn respelled<'a>(
    cell: &'a str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> &'a str {
    if names.clone().contains(&cell) {
        return cell;
    }
    names.filter(|name| unicase::eq(*name, cell)).exactly_one().unwrap_or(cell)
}
