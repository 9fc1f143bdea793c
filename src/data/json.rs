//! Rows in JSON: one a line, or the elements of an array. Both are parsed on all cores.

use std::io::{self, BufRead, BufReader, Read};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::source::{Hashing, newlines, not_utf8};
use super::{Cell, Error, Result, Rows, Source, Text, parallel};
use crate::files;
use crate::json::{Document, JsonErrorKind};

/// Bytes of rows in one job: small enough to stay in a core's cache.
pub(crate) const BLOCK: usize = 1 << 17;

/// Reads each line that is not blank, without ever holding the whole file.
pub(crate) fn json_lines<T: Send>(
    source: Source,
    read: impl Fn(&str) -> Result<T, String> + Sync,
) -> Result<Rows<T>> {
    let Source { path, reader, .. } = source;
    let mut hashing = Hashing::new(reader);
    let (mut reader, mut line) = (BufReader::new(files::decoded(&mut hashing)), 1);
    let mut next_block = move || -> io::Result<_> {
        let (mut bytes, first_line) = (Vec::with_capacity(BLOCK + BLOCK / 8), line);
        reader.by_ref().take(BLOCK as u64).read_to_end(&mut bytes)?;
        reader.read_until(b'\n', &mut bytes)?;
        line += newlines(&bytes);
        Ok((!bytes.is_empty()).then_some((first_line..line + 1, bytes)))
    };
    let blocks = std::iter::from_fn(move || next_block().transpose());
    let (items, lines) = parallel::rows(blocks, |block, rows| {
        let (lines, bytes) = block.map_err(|error| Error::read(&path, error))?;
        let text = simdutf8::compat::from_utf8(&bytes).map_err(|error| {
            not_utf8(&path, lines.start + newlines(&bytes[..error.valid_up_to()]))
        })?;
        let mut start = 0;
        for (end, line) in memchr::memchr_iter(b'\n', &bytes).chain([bytes.len()]).zip(lines) {
            let row = text[std::mem::replace(&mut start, end + 1)..end].trim();
            if !row.is_empty() {
                let at_line = |fault| Error::at_line(&path, line, fault + other_format(row));
                rows.extend([(read(row).map_err(at_line)?, line)]);
            }
        }
        Ok(())
    })?;
    Ok(Rows { path, hash: hashing.finish(), items, lines })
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

impl Text {
    /// The elements of the array that is all of this text.
    pub(super) fn array(&self) -> Result<Vec<&RawValue>> {
        if !self.content.trim_start().starts_with('[') {
            let fault =
                "expected a JSON array of rows; for one object a line, name the file .jsonl";
            return Err(Error::invalid(&self.path, fault));
        }
        serde_json::from_str(&self.content).map_err(|error| Error::invalid(&self.path, error))
    }

    /// Reads the elements of an array somewhere in this text, as the rows of the file.
    pub(crate) fn rows<T: Send>(
        &self,
        rows: &[&RawValue],
        read: impl Fn(&str) -> Result<T, String> + Sync,
    ) -> Result<Rows<T>> {
        let (mut line, mut counted) = (1, 0);
        let line_of = |row: &&RawValue| {
            let offset = row.get().as_ptr().addr() - self.content.as_ptr().addr();
            line +=
                newlines(&self.content.as_bytes()[std::mem::replace(&mut counted, offset)..offset]);
            line
        };
        let (lines, path): (Vec<_>, _) = (rows.iter().map(line_of).collect(), self.path.clone());
        let read = |(row, line): (&&RawValue, &usize)| {
            read(row.get()).map_err(|fault| Error::at_line(&path, *line, fault))
        };
        let items =
            parallel::map(rows.iter().zip(&lines), parallel::cores(), parallel::BATCH, read)?;
        Ok(Rows { path, hash: self.hash.clone(), items, lines })
    }
}

/// Gives what `read` makes of a row that is one object, and has at most `levels` of its own around
/// a user's input or metadata. Unless it `is_strict`, it need not be [`well_formed`].
#[inline]
pub(crate) fn read_object<T>(
    row: &str,
    levels: usize,
    is_strict: bool,
    read: impl FnOnce(&Cell<'_>) -> Result<T, String>,
) -> Result<T, String> {
    if !row.trim_start().starts_with('{') {
        return Err(NO_OBJECT.into());
    }
    let mended;
    let document = match Document::parse_row(row.as_bytes(), levels) {
        Err(error) if *error.kind() == JsonErrorKind::LoneSurrogate && !is_strict => {
            mended = well_formed(row);
            Document::parse_row(mended.as_bytes(), levels)
        }
        parsed => parsed,
    };
    let document = document.map_err(|error| {
        let at = 1 + row[..row.floor_char_boundary(error.offset())].chars().count();
        match error.kind() {
            JsonErrorKind::Syntax => format!("not valid JSON at character {at}"),
            kind => format!("{kind}, at character {at}"),
        }
    })?;
    read(&Cell::json("", document.root()))
}

/// `row` with U+FFFD for each half of a surrogate pair, as a program leaves that cuts an emoji.
fn well_formed(row: &str) -> String {
    let unit = |at: usize| u16::from_str_radix(row.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut mended, mut end) = (row.to_owned(), 0);
    for at in memchr::memchr_iter(b'\\', row.as_bytes()) {
        match (unit(at), unit(at + 6)) {
            _ if at < end => {}
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => end = at + 12,
            (Some(0xd800..0xe000), _) => mended.replace_range(at + 2..at + 6, "fffd"),
            _ => end = at + 2,
        }
    }
    mended
}

const NO_OBJECT: &str = "expected a JSON object";

/// Parses an object of a fixed shape. A fault names the member that has it.
pub(crate) fn parse<'a, R: Deserialize<'a>>(text: &'a str) -> Result<R, String> {
    // serde would also fill a struct from an array, by position.
    if !text.trim_start().starts_with('{') {
        return Err(NO_OBJECT.into());
    }
    serde_json::from_str(text).map_err(|error| {
        if !error.is_data() {
            return format!("not valid JSON: {error}").replace(" at line 1 column", " at column");
        }
        // Tracking the path slows parsing, so only a text that has failed is parsed that way.
        let mut again = serde_json::Deserializer::from_str(text);
        let tracked = serde_path_to_error::deserialize::<_, R>(&mut again).err();
        let message = tracked.map_or_else(|| error.to_string(), |tracked| tracked.to_string());
        // Its position counts from the start of a fragment.
        message.rsplit_once(" at line ").map_or(&*message, |(fault, _)| fault).to_owned()
    })
}
