//! Every document in every format. A document gives its JSON and an outline; the formats for
//! people, pages included, know only outlines.

pub(crate) mod confusion;
mod junit;
mod markdown;
pub(crate) mod outline;
pub(crate) mod table;
mod text;

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use time::OffsetDateTime;

use self::outline::Outline;
use super::checks::{Check, Status};
use super::error::Result;
use super::json::{self, Members, object};
use crate::data::output;
use crate::data::report::VERSION;

/// The release of DecGuard whose documents these are.
const DECGUARD_VERSION: &str = "0.1.1";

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

/// What every format is made from.
pub(crate) trait Content {
    fn json(&self) -> impl Serialize;

    fn outline(&self) -> Outline<'_>;
}

/// The result of a command: a report, a diff, a production check or a replay.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Document: Content {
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
    fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Json => json::write(&self.json(), out),
            Format::Text => text::write(&self.outline(), out),
            Format::Markdown => markdown::write(&self.outline(), out),
            Format::Junit { warnings_fail } => junit::write(&self.outline(), warnings_fail, out),
        }
    }

    /// Writes its JSON in place of `path`, whole or not at all, creating folders.
    ///
    /// # Errors
    ///
    /// If the file cannot be written. It is then as it was.
    fn save(&self, path: &Path) -> Result<()> {
        Ok(output::replace(path, |out| self.write(Format::Json, out))?)
    }
}

/// The clock's time, as documents have it.
pub(crate) fn now() -> String {
    let now = OffsetDateTime::now_utc();
    format!("{}T{:02}:{:02}:{:02}+00:00", now.date(), now.hour(), now.minute(), now.second())
}

pub(crate) fn exit_code(status: Status) -> u8 {
    u8::from(status == Status::Fail)
}

/// The members that every document starts with. `version` is the first one's name.
pub(crate) fn stamp(version: &'static str, created_at: &str, status: Status) -> impl Serialize {
    object! {
        #[serde(flatten)]
        version: Members([(version, VERSION)]),
        decguard_version: DECGUARD_VERSION,
        created_at: created_at,
        status: status,
        exit_code: exit_code(status),
    }
}
