//! A file of JSON lines, redacted one line at a time.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use super::{Error, Redactor};
use crate::files;

/// The longest line, as for a vendor's body.
const LONGEST: u64 = 64 << 20;

/// Why a line could not be redacted. The message never quotes the line.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct LineError {
    line: u64,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    #[error("longer than 64 MiB")]
    TooLong,
    #[error("not valid UTF-8; save the file as UTF-8")]
    NotUtf8,
    #[error(
        "not JSON, from column {0}; give one whole JSON value a line \
         (`jq -c .` puts each on one, and `jq -R .` quotes plain text)"
    )]
    NotJson(usize),
    #[error("{0}")]
    Refused(Error),
}

/// The redacted lines of a file, from [`Redactor::lines`].
pub struct Lines<'a> {
    redactor: &'a Redactor,
    input: BufReader<Box<dyn Read + 'a>>,
    buffer: Vec<u8>,
    line: u64,
}

impl Redactor {
    /// Redacts each line of `input` as one JSON value. Blank lines are skipped.
    #[doc(hidden)]
    pub fn lines<'a>(&'a self, input: impl Read + 'a) -> Lines<'a> {
        let input: Box<dyn Read> = Box::new(files::decoded(input));
        let input = BufReader::with_capacity(1 << 16, input);
        Lines { redactor: self, input, buffer: Vec::new(), line: 0 }
    }
}

impl Lines<'_> {
    /// Whether the next line needs more input, so that output should be flushed first.
    pub fn may_wait(&self) -> bool {
        memchr::memchr(b'\n', self.input.buffer().trim_ascii_start()).is_none()
    }

    fn read(&mut self) -> Result<Option<String>, Cause> {
        loop {
            self.line += 1;
            self.buffer.clear();
            let length = (&mut self.input).take(LONGEST + 1).read_until(b'\n', &mut self.buffer)?;
            if length == 0 {
                return Ok(None);
            } else if length as u64 > LONGEST {
                return Err(Cause::TooLong);
            }
            let line = simdutf8::basic::from_utf8(self.buffer.trim_ascii_end());
            return match line.map_err(|_| Cause::NotUtf8)? {
                "" => continue,
                line => match self.redactor.json(line) {
                    Ok(redacted) => Ok(Some(redacted.into_owned())),
                    Err(Error::NotJson(error)) => Err(Cause::NotJson(error.column())),
                    Err(error) => Err(Cause::Refused(error)),
                },
            };
        }
    }
}

impl Iterator for Lines<'_> {
    type Item = Result<String, LineError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().map_err(|cause| LineError { line: self.line, cause }).transpose()
    }
}

impl fmt::Debug for Lines<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lines").field("line", &self.line).finish_non_exhaustive()
    }
}
