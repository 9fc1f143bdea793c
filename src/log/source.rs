//! One file of a log, line by line.

use std::fmt;
use std::fs;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::file::whole_batches;
use super::location::Location;
use super::{LogError, MAX_ENTRY_BYTES};

const BUFFER_BYTES: usize = 128 << 10;

type Bytes<'r> = Box<dyn Read + Send + 'r>;

/// One file of a log, or a stream that holds one.
pub struct Source<'r> {
    name: PathBuf,
    size: Option<u64>,
    /// A file is opened only in its turn, as there may be thousands.
    bytes: Option<Bytes<'r>>,
}

impl<'r> Source<'r> {
    /// The file at `path`, or the database that it is the URL of. Writers may be at work: it is read
    /// as far as they have got when it is opened.
    ///
    /// # Errors
    ///
    /// If there is no such file.
    pub fn file(path: impl AsRef<Path>) -> Result<Self, LogError> {
        Location::parse(path.as_ref())?.source()
    }

    pub(super) fn on_disk(path: &Path) -> Result<Self, LogError> {
        let metadata = fs::metadata(path).map_err(LogError::io("open", path))?;
        Ok(Self {
            name: path.into(),
            size: metadata.is_file().then_some(metadata.len()),
            bytes: None,
        })
    }

    /// A log from anywhere, such as a decompressor. Messages call it `name`.
    pub fn stream(name: impl Into<PathBuf>, bytes: impl Read + Send + 'r) -> Self {
        Self { name: name.into(), size: None, bytes: Some(Box::new(bytes)) }
    }

    /// The same file, which is open already.
    pub(super) fn opened_as(self, bytes: impl Read + Send + 'r) -> Self {
        Self { bytes: Some(Box::new(bytes)), ..self }
    }

    /// How many bytes it has, if that is known.
    pub fn size(&self) -> Option<u64> {
        self.size
    }

    pub(super) fn open(self) -> Result<Lines<'r>, LogError> {
        let Self { name, bytes, .. } = self;
        let mut bytes = match bytes {
            Some(bytes) => bytes,
            None => Box::new(whole_batches(&name).map_err(LogError::io("open", &name))?),
        };
        // A log that was tampered with still has one of these near its start, and other files neither.
        let mut start = Vec::new();
        let read = bytes.by_ref().take(BUFFER_BYTES as u64).read_to_end(&mut start);
        read.map_err(LogError::io("read", &name))?;
        let has = |mark: &str| memmem::find(&start, mark.as_bytes()).is_some();
        let is_torn_at_once = super::chain::MAGIC.starts_with(&start);
        if !(is_torn_at_once || has(r#""curbi_log":"#) || has(r#","logged_at":""#)) {
            return Err(LogError::NotALog(name));
        }
        let bytes: Bytes<'r> = Box::new(Cursor::new(start).chain(bytes));
        Ok(Lines { name, number: 0, bytes: BufReader::with_capacity(BUFFER_BYTES, bytes) })
    }
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.name).finish()
    }
}

pub(super) struct Lines<'r> {
    pub(super) name: PathBuf,
    /// Of the line that was read last, from 1.
    pub(super) number: u64,
    bytes: BufReader<Bytes<'r>>,
}

impl Lines<'_> {
    /// Replaces `line` with the next one, line feed included. Returns whether there was one.
    pub(super) fn read(&mut self, line: &mut Vec<u8>) -> Result<bool, LogError> {
        line.clear();
        self.number += 1;
        let read = self.bytes.by_ref().take(MAX_ENTRY_BYTES as u64).read_until(b'\n', line);
        Ok(read.map_err(LogError::io("read", &self.name))? > 0)
    }
}
