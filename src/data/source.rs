//! A named stream of bytes, and its text.

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Component, Path, PathBuf};

use sha2::{Digest as _, Sha256};

use super::{Column, Error, Result};
use crate::{Digest, files};

const EMPTY: &str = "is empty; check that it was saved, or that the command that wrote it finished";
const OTHER_FORMAT: &str = "expected a .jsonl, .json or .csv file; save a spreadsheet as CSV";

/// Enough of a file to show its format.
const START: u64 = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    JsonLines,
    /// One array or object.
    Json,
    Table,
}

/// A file to read, or any reader under a file's name.
///
/// The name's suffix tells the format. For `.txt`, or with no suffix, the first character does.
pub struct Source {
    pub(crate) path: PathBuf,
    pub(crate) reader: Box<dyn Read + Send>,
    pub(super) columns: Vec<Column>,
}

impl Source {
    /// Opens the file at `path`.
    ///
    /// # Errors
    ///
    /// If it cannot be opened, or is a folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path.is_dir() {
            return Err(Error::invalid(path, "is a folder; name a file in it"));
        }
        Ok(Self::new(path, File::open(path).map_err(|error| Error::read(path, error))?))
    }

    /// Reads from `reader` as if it were the file `name`.
    pub fn new(name: impl AsRef<Path>, reader: impl Read + Send + 'static) -> Self {
        let path = name.as_ref().components().filter(|part| *part != Component::CurDir).collect();
        Self { path, reader: Box::new(reader), columns: Vec::new() }
    }

    /// Gives the file's own names for some fields.
    #[must_use]
    pub fn with_columns(mut self, columns: impl IntoIterator<Item = Column>) -> Self {
        self.columns.extend(columns);
        self
    }

    pub(super) fn format(&mut self) -> Result<Format> {
        match self.suffix().as_str() {
            "jsonl" | "ndjson" => Ok(Format::JsonLines),
            "json" => Ok(Format::Json),
            "csv" | "tsv" => Ok(Format::Table),
            "txt" | "" => Ok(match self.start()?.trim_start().chars().next() {
                Some('{') | None => Format::JsonLines,
                Some('[') => Format::Json,
                Some(_) => Format::Table,
            }),
            _ => Err(Error::invalid(&self.path, OTHER_FORMAT)),
        }
    }

    /// The start of the text, which is then still to be read.
    fn start(&mut self) -> Result<String> {
        let (mut bytes, mut text) = (Vec::new(), Vec::new());
        let read = self.reader.by_ref().take(START).read_to_end(&mut bytes);
        read.and_then(|_| files::decoded(&*bytes).read_to_end(&mut text))
            .map_err(|error| Error::read(&self.path, error))?;
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        self.reader = Box::new(Cursor::new(bytes).chain(rest));
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// The name's suffix in lower case, without its dot.
    pub(crate) fn suffix(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
    }

    /// All of the text, if it has at most `limit` bytes.
    pub(crate) fn text_up_to(self, limit: u64) -> Result<Text> {
        let (path, mut reader, mut bytes) = (self.path, Hashing::new(self.reader), Vec::new());
        let read =
            files::decoded(&mut reader).take(limit.saturating_add(1)).read_to_end(&mut bytes);
        if read.map_err(|error| Error::read(&path, error))? as u64 > limit {
            return Err(Error::invalid(&path, format!("is larger than {limit} bytes")));
        }
        Ok(Text { hash: reader.finish(), ..Text::new(path, bytes)? })
    }

    pub(crate) fn text(self) -> Result<Text> {
        self.text_up_to(u64::MAX)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("path", &self.path).finish_non_exhaustive()
    }
}

/// A whole file, decoded.
#[derive(Debug)]
pub(crate) struct Text {
    pub(crate) path: PathBuf,
    pub(crate) content: String,
    /// Of the bytes that held it, if it is all of them.
    pub(super) hash: String,
}

impl Text {
    pub(crate) fn new(path: PathBuf, bytes: Vec<u8>) -> Result<Self> {
        match String::from_utf8(bytes) {
            Ok(content) if content.trim_start().is_empty() => Err(Error::invalid(&path, EMPTY)),
            Ok(content) => Ok(Self { path, content, hash: String::new() }),
            Err(error) => {
                let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
                Err(not_utf8(&path, 1 + newlines(valid)))
            }
        }
    }
}

pub(super) fn newlines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

pub(super) fn not_utf8(path: &Path, line: usize) -> Error {
    Error::at_line(path, line, "is not UTF-8 text; save the file as UTF-8")
}

/// Digests what is read through it.
pub(super) struct Hashing<R> {
    reader: R,
    hasher: Sha256,
}

impl<R> Hashing<R> {
    pub(super) fn new(reader: R) -> Self {
        Self { reader, hasher: Sha256::new() }
    }

    pub(super) fn finish(self) -> String {
        Digest::finish(self.hasher).to_string()
    }
}

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        Ok(length)
    }
}
