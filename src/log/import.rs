//! Moving a chain from files into PostgreSQL.

use std::fmt;
use std::path::Path;

use super::location::Location;
use super::{Head, LogError, Reader, entries, postgres};

/// What [`Reader::import`] does if the first file follows an archive that it was not given.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MissingArchives {
    /// It imports nothing.
    #[default]
    Refuse,
    /// It records in the chain that what they held is forgotten, so an action that they permitted
    /// can be permitted again.
    Forget,
}

/// What [`Reader::import`] did. `Display` says so in a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// How many verdicts the database did not have yet.
    pub added: u64,
    /// Where its chain ends now.
    pub head: Head,
}

impl Reader<'_> {
    /// Copies the chain into the database at `url`, whole or not at all, with its permits and holds.
    /// The log there must be new, or end somewhere on this chain. Its writers wait meanwhile.
    ///
    /// # Errors
    ///
    /// If the chain is not intact, or the database holds another or cannot be written.
    pub fn import(
        self,
        url: impl AsRef<Path>,
        missing: MissingArchives,
    ) -> Result<Imported, LogError> {
        match Location::parse(url.as_ref())? {
            Location::Postgres { url, .. } => postgres::import(&url, self, missing),
            Location::File(_) => {
                Err(LogError::BadUrl("an import goes to a postgres:// URL, not to a file".into()))
            }
        }
    }
}

impl fmt::Display for Imported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Head { entries: last, hash } = self.head;
        write!(f, "imported {}; the log ends at entry {last}, head {hash}", entries(self.added))
    }
}
