//! The two kinds of line that are about a log's archives.

use super::chain::Draft;
use super::line::{count, new_line, read_members};
use crate::json::{ReadError, Value};

/// The first line of the file that a rotation leaves in the log's place.
pub(super) struct Rotated {
    /// Where the archive was put, from the log's folder.
    pub(super) archive: Option<String>,
    /// Whether an index cannot be rebuilt without it.
    pub(super) is_needed: bool,
}

impl Rotated {
    pub(super) fn read(line: &[u8]) -> Result<Self, ReadError> {
        read_members(line, |stored| {
            Ok(Self {
                archive: stored.0.get("archive").and_then(Value::parsed),
                is_needed: stored.optional("needed", Value::as_bool)?.unwrap_or(false),
            })
        })
    }

    pub(super) fn draft(&self) -> Draft {
        Draft::new(&new_line!(Rotation, { "archive": self.archive, "needed": self.is_needed }))
    }
}

/// The record that the permits, reviews and withdrawals of some archives no longer count.
pub(super) struct Forgetting {
    /// The last entry of those archives.
    pub(super) through: u64,
}

impl Forgetting {
    pub(super) fn read(line: &[u8]) -> Result<Self, ReadError> {
        read_members(line, |stored| Ok(Self { through: stored.required("through", count)? }))
    }

    pub(super) fn draft(&self) -> Draft {
        Draft::new(&new_line!(Forgetting, { "through": self.through }))
    }
}
