//! Where a log is kept. Whatever takes a log's path takes a URL too, and tells them apart here.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::chain::MAGIC;
use super::file::{self, FileStore};
use super::store::Store;
use super::{LogError, Source};

/// Is told each file to which a torn last line is moved.
pub(super) type OnTorn = Arc<dyn Fn(&Path) + Send + Sync>;

/// Whether `log` is the URL of a PostgreSQL database, and not a file's path.
pub fn is_url(log: impl AsRef<Path>) -> bool {
    let text = log.as_ref().as_os_str().as_encoded_bytes();
    text.starts_with(b"postgres://") || text.starts_with(b"postgresql://")
}

/// Whether `path` names a log, and not a file of data: a URL, or a file that starts as a log does.
pub fn is_log(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    let starts_as_one = || {
        let mut start = [0; MAGIC.len()];
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == MAGIC
    };
    // A pipe is not opened, as that would take its first bytes.
    is_url(path) || path.is_file() && starts_as_one()
}

#[derive(Debug, Clone)]
pub(super) enum Location {
    File(PathBuf),
}

impl Location {
    pub(super) fn parse(log: &Path) -> Result<Self, LogError> {
        if is_url(log) { Err(LogError::NoPostgres) } else { Ok(Self::File(log.into())) }
    }

    /// What messages call it. It holds no password.
    pub(super) fn name(&self) -> &Path {
        match self {
            Self::File(path) => path,
        }
    }

    /// The same place whatever the working folder becomes. If `may_create`, a log is started there.
    pub(super) fn settled(self, may_create: bool) -> Result<Self, LogError> {
        match self {
            Self::File(path) => file::settle(&path, may_create).map(Self::File),
        }
    }

    /// It reads and writes nothing before its first call.
    pub(super) fn store(&self, on_torn: OnTorn) -> Box<dyn Store> {
        match self {
            Self::File(path) => Box::new(FileStore::new(path.clone(), on_torn)),
        }
    }

    /// The lines that are kept here.
    pub(super) fn source<'r>(&self) -> Result<Source<'r>, LogError> {
        match self {
            Self::File(path) => Source::on_disk(path),
        }
    }

    /// As much of the chain as is at hand, oldest first. `archives` are files that have been moved.
    pub(super) fn sources<'r>(&self, archives: &[PathBuf]) -> Result<Vec<Source<'r>>, LogError> {
        match self {
            Self::File(path) => file::sources(path, archives),
        }
    }
}
