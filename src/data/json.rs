//! Rows in JSON: one a line, or the elements of an array. Both are parsed on all cores.

use std::io::{self, Read};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::source::{Hashing, newlines, not_utf8};
use super::{Error, Result, Rows, Source, Text, parallel};
use crate::files;

/// Bytes of lines in one job: small enough to stay in a core's cache.
const BLOCK: usize = 1 << 17;

/// Reads each line that is not blank, without ever holding the whole file.
pub(crate) fn json_lines<T: Send>(
    source: Source,
    read: impl Fn(&str) -> Result<T, String> + Sync,
) -> Result<Rows<T>> {
    let Source { path, reader, .. } = source;
    let mut reader = Hashing::new(reader);
    let (mut items, mut lines) = (Vec::new(), Vec::new());
    let read_block = |block: io::Result<Block>| {
        let Block { first_line, bytes } = block.map_err(|error| Error::read(&path, error))?;
        let text = simdutf8::compat::from_utf8(&bytes).map_err(|error| {
            not_utf8(&path, first_line + newlines(&bytes[..error.valid_up_to()]))
        })?;
        let most = newlines(&bytes) + 1;
        let (mut items, mut lines) = (Vec::with_capacity(most), Vec::with_capacity(most));
        let mut start = 0;
        for (end, line) in memchr::memchr_iter(b'\n', &bytes).chain([bytes.len()]).zip(first_line..)
        {
            let row = text[start..end].trim();
            start = end + 1;
            if !row.is_empty() {
                let at_line = |fault| Error::at_line(&path, line, fault + other_format(row));
                items.push(read(row).map_err(at_line)?);
                lines.push(line);
            }
        }
        Ok((items, lines))
    };
    let blocks = Blocks { reader: files::decoded(&mut reader), rest: Vec::new(), line: 1 };
    parallel::in_order(blocks, parallel::cores(), read_block, |mut block| {
        items.append(&mut block.0);
        lines.append(&mut block.1);
    })?;
    Ok(Rows { path, hash: reader.finish(), items, lines })
}

/// The next step, if `row` shows that its file is not JSON lines at all.
fn other_format(row: &str) -> &'static str {
    match row.as_bytes() {
        [b'{'] => "; write each object on one line, as `jq -c .` does",
        [b'[', ..] => "; a file that is one array is named .json",
        _ if row.contains("}\r{") => "; end each line with a line feed, not a lone carriage return",
        _ => "",
    }
}

struct Block {
    first_line: usize,
    bytes: Vec<u8>,
}

/// Cuts a stream into blocks of whole lines.
struct Blocks<R> {
    reader: R,
    rest: Vec<u8>,
    line: usize,
}

impl<R: Read> Iterator for Blocks<R> {
    type Item = io::Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut bytes = std::mem::take(&mut self.rest);
        loop {
            let start = bytes.len();
            bytes.resize(start + BLOCK, 0);
            let length = match self.reader.read(&mut bytes[start..]) {
                Ok(length) => length,
                Err(error) => return Some(Err(error)),
            };
            bytes.truncate(start + length);
            if let Some(last) = memchr::memrchr(b'\n', &bytes[start..]) {
                self.rest = bytes.split_off(start + last + 1);
                break;
            }
            if length == 0 {
                break;
            }
        }
        let first_line = self.line;
        self.line += newlines(&bytes);
        (!bytes.is_empty()).then_some(Ok(Block { first_line, bytes }))
    }
}

/// Reads a file that is one array.
pub(crate) fn json_array<T: Send>(
    text: &Text,
    hash: String,
    read: impl Fn(&str) -> Result<T, String> + Sync,
) -> Result<Rows<T>> {
    if !text.content.trim_start().starts_with('[') {
        let fault = "expected a JSON array of rows; for one object a line, name the file .jsonl";
        return Err(Error::invalid(&text.path, fault));
    }
    let rows: Vec<&RawValue> =
        serde_json::from_str(&text.content).map_err(|error| Error::invalid(&text.path, error))?;
    text.rows(&rows, hash, read)
}

impl Text {
    /// Reads the elements of an array somewhere in this text, as the rows of the file.
    pub(crate) fn rows<T: Send>(
        &self,
        rows: &[&RawValue],
        hash: String,
        read: impl Fn(&str) -> Result<T, String> + Sync,
    ) -> Result<Rows<T>> {
        let lines = rows.iter().scan((1, 0), |(line, counted), row| {
            let offset = self.offset(row.get());
            *line += newlines(&self.content.as_bytes()[*counted..offset]);
            *counted = offset;
            Some(*line)
        });
        let items = elements(self, rows, read)?;
        Ok(Rows { path: self.path.clone(), hash, items, lines: lines.collect() })
    }
}

/// Reads the elements of an array somewhere in `text`.
pub(crate) fn elements<T: Send>(
    text: &Text,
    rows: &[&RawValue],
    read: impl Fn(&str) -> Result<T, String> + Sync,
) -> Result<Vec<T>> {
    parallel::map(rows.iter(), parallel::cores(), parallel::BATCH, |row| {
        read(row.get()).map_err(|fault| Error::at_line(&text.path, text.line(row.get()), fault))
    })
}

/// Parses one object. A fault names the member that has it.
pub(crate) fn parse<'a, R: Deserialize<'a>>(row: &'a str) -> Result<R, String> {
    // serde would also fill a struct from an array, by position.
    if !row.trim_start().starts_with('{') {
        return Err("expected a JSON object".into());
    }
    serde_json::from_str(row).map_err(|error| {
        if !error.is_data() {
            return format!("not valid JSON: {error}").replace(" at line 1 column", " at column");
        }
        // Tracking the path slows parsing, so only a row that has failed is parsed that way.
        let mut again = serde_json::Deserializer::from_str(row);
        match serde_path_to_error::deserialize::<_, R>(&mut again) {
            Err(tracked) if tracked.path().iter().next().is_some() => {
                format!("{}: {}", tracked.path(), json_fault(&error))
            }
            _ => json_fault(&error),
        }
    })
}

/// An error's message without its position, which counts from the start of a fragment.
pub(crate) fn json_fault(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(fault, _)| fault).to_owned()
}
