//! Every document in every format. A document gives its JSON and an [`Outline`]; the formats for
//! people know only outlines.

mod json;
mod junit;
mod markdown;
mod outline;
mod text;

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

pub(crate) use self::json::{
    Each, FORMAT_VERSION, Members, exit_code, now, object, stamp, write_json,
};
pub(crate) use self::outline::{
    Block, Entry, LISTED, Outline, decimal, excerpt, percent, short_hash, signed,
};
use super::checks::{Check, Status};
use super::error::{Error, Result};
use crate::files;

/// A way to write a [`Document`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal.
    Text,
    /// The whole document, which DecGuard reads too.
    Json,
    /// For a pull request or a job's summary.
    Markdown,
    /// For a CI system's test tab: a test for each check.
    Junit {
        /// Whether a warning that does not hold is a failed test.
        warnings_fail: bool,
    },
}

/// The result of a command: a report, a diff, a production check or a replay.
pub trait Document {
    /// Its checks: the requirements, then the warnings.
    fn checks(&self) -> &[Check];

    /// How it came out.
    fn status(&self) -> Status {
        Status::of(self.checks())
    }

    /// Writes it to `out`. In every format, users' text stays text.
    ///
    /// # Errors
    ///
    /// If `out` does.
    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()>;

    /// Writes its JSON in place of `path`, whole or not at all, creating folders.
    ///
    /// # Errors
    ///
    /// If the file cannot be written. It is then as it was.
    fn save(&self, path: &Path) -> Result<()> {
        files::replace(path, |out| self.write(Format::Json, out)).map_err(|e| Error::write(path, e))
    }
}

/// Makes sure, before any call is paid for, that a result can be saved as `output` without
/// replacing one of `inputs`.
///
/// # Errors
///
/// If `output` is one of those files under any name, or cannot be written.
pub fn check_output(output: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<()> {
    if output == Path::new("-") {
        return Err(Error::invalid(output, "stands for standard input; name a file to write"));
    }
    // Comparing opens both, and opening a pipe would wait for its other end.
    let is_output = |input: &Path| {
        output.is_file()
            && input.is_file()
            && same_file::is_same_file(input, output).unwrap_or(false)
    };
    if let Some(input) = inputs.into_iter().find(|input| is_output(input.as_ref())) {
        let fault =
            format!("would replace the input {}; name another file", input.as_ref().display());
        return Err(Error::invalid(output, fault));
    }
    files::check_replaceable(output).map_err(|error| Error::write(output, error))
}

pub(crate) fn write<'a, J: Serialize>(
    format: Format,
    out: &mut dyn Write,
    json: impl FnOnce() -> J,
    outline: impl FnOnce() -> Outline<'a>,
) -> io::Result<()> {
    match format {
        Format::Json => write_json(&json(), out),
        Format::Text => text::write(&outline(), out),
        Format::Markdown => markdown::write(&outline(), out),
        Format::Junit { warnings_fail } => junit::write(&outline(), warnings_fail, out),
    }
}
