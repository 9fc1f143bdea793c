//! Reading a report's long arrays row by row, so that the file is never held whole.
//!
//! We, DecGuard and `jq` all indent by two spaces and start each row on a line of its own. Such
//! rows are cut out as they are read, and what is left is the report with those arrays empty. A
//! file in any other layout is left as it is, and its rows are read from there.

use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::data::report::ROW_LEVELS;
use crate::data::{self, BLOCK, Cell, Error, Source, Text, parallel};
use crate::files;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Array {
    Failures,
    Results,
    Pairs,
}

/// The line that opens each array, the start of each of its rows, and what would end the report.
const LAYOUT: [(Array, &[u8], &[u8], &str); 3] = [
    (Array::Failures, b"  \"failures\": [", b"    {", "]}"),
    (Array::Results, b"  \"results\": [", b"    {", "]}"),
    (Array::Pairs, b"    \"pairs\": [", b"      {", "]}}"),
];

pub(super) struct ReportFile {
    path: PathBuf,
    reader: BufReader<Box<dyn Read + Send>>,
    /// The next line, which is empty at the end.
    line: Vec<u8>,
    line_number: usize,
    /// All that was not cut out. A cut line leaves an empty one, so that lines keep their numbers.
    rest: Vec<u8>,
    row_start: &'static [u8],
}

/// Some rows' text, and for each its offset there and its line.
type Block = (Vec<u8>, Vec<(usize, usize)>);

impl ReportFile {
    pub(super) fn open(source: Source) -> Result<Self, Error> {
        let decoded: Box<dyn Read + Send> = Box::new(files::decoded(source.reader));
        let reader = BufReader::with_capacity(BLOCK, decoded);
        let (line, rest) = Default::default();
        let mut file =
            Self { path: source.path, reader, line, line_number: 0, rest, row_start: b"" };
        file.advance().map(|()| file)
    }

    fn advance(&mut self) -> Result<(), Error> {
        self.line.clear();
        self.line_number += 1;
        let read = self.reader.read_until(b'\n', &mut self.line);
        read.map(drop).map_err(|error| Error::read(&self.path, error))
    }

    /// Goes to the next array whose rows can be cut out, which is one that the members of an `H`
    /// come before.
    pub(super) fn next_array<H: DeserializeOwned>(&mut self) -> Result<Option<(Array, H)>, Error> {
        while !self.line.is_empty() {
            let opened = LAYOUT.into_iter().find(|layout| self.line.trim_ascii_end() == layout.1);
            self.rest.append(&mut self.line);
            self.advance()?;
            if let Some((array, _, row_start, end)) = opened
                && self.line.starts_with(row_start)
                && let Ok(head) = serde_json::from_slice(&[&self.rest, end.as_bytes()].concat())
            {
                self.row_start = row_start;
                return Ok(Some((array, head)));
            }
        }
        Ok(None)
    }

    fn next_block(&mut self) -> Result<Option<Block>, Error> {
        let (mut bytes, mut rows) = (Vec::with_capacity(BLOCK + BLOCK / 8), Vec::new());
        let indent = &self.row_start[..self.row_start.len() - 1];
        while self.line.starts_with(indent) || matches!(&*self.line, b"\n" | b"\r\n") {
            if self.line.starts_with(self.row_start) {
                if bytes.len() >= BLOCK {
                    break;
                }
                rows.push((bytes.len(), self.line_number));
            }
            bytes.extend_from_slice(&self.line);
            self.rest.push(b'\n');
            self.advance()?;
        }
        Ok((!rows.is_empty()).then_some((bytes, rows)))
    }

    /// The report, less the rows that were cut out.
    pub(super) fn rest(self) -> Result<Text, Error> {
        Text::new(self.path, self.rest)
    }
}

/// The rows of one array.
pub(super) enum Rows<'a> {
    InFile(&'a mut ReportFile),
    InText(&'a Text, &'a [&'a RawValue]),
}

impl Rows<'_> {
    /// Reads each row on some core, and adds what it gives to `all`, in order.
    pub(super) fn read<T: Send>(
        self,
        all: &mut (impl Extend<T> + Send),
        read: impl Fn(&Cell<'_>) -> Result<T, String> + Sync,
    ) -> Result<(), Error> {
        let read = |row: &str| data::read_object(row, ROW_LEVELS, true, &read);
        let file = match self {
            Self::InText(text, rows) => {
                return text.rows(rows, read).map(|it| all.extend(it.items));
            }
            Self::InFile(file) => file,
        };
        let path = file.path.clone();
        let read_block = |block: Result<Block, Error>| {
            let (bytes, rows) = block?;
            let ends = rows.iter().skip(1).map(|(start, _)| *start).chain([bytes.len()]);
            let mut items = Vec::with_capacity(rows.len());
            for (&(start, line), end) in rows.iter().zip(ends) {
                let row = bytes[start..end].trim_ascii();
                let row = simdutf8::basic::from_utf8(row.strip_suffix(b",").unwrap_or(row));
                let item = row.map_err(|_| "is not UTF-8 text".into()).and_then(read);
                items.push(item.map_err(|fault| Error::at_line(&path, line, fault))?);
            }
            Ok(items)
        };
        let blocks = std::iter::from_fn(|| file.next_block().transpose());
        parallel::in_order(blocks, parallel::cores(), read_block, |items| all.extend(items))
    }
}
