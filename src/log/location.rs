//! Where a log is kept. Whatever takes a log's path takes a URL too, and tells them apart here.

use std::fs::File;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::chain::MAGIC;
use super::file::{self, FileStore};
#[cfg(feature = "postgres")]
use super::postgres::{self, PostgresStore, Url};
use super::store::Store;
use super::{LogError, Source};

/// Is told each file to which a torn last line is moved.
pub(super) type OnTorn = Arc<dyn Fn(&Path) + Send + Sync>;

/// Whether `log` is the URL of a PostgreSQL database, and not a file's path.
fn is_url(log: impl AsRef<Path>) -> bool {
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

/// What a message or a report may call `log`: a path as it is, and a URL without its password.
pub fn name_of(log: impl AsRef<Path>) -> PathBuf {
    Location::parse(log.as_ref()).map_or_else(|_| "(a URL)".into(), |place| place.name().into())
}

/// Whether `path` was probably meant to name a database. Were it taken for a new file, each machine
/// would have a ledger of its own, and a message about it could show a password.
fn is_mistyped_url(path: &Path) -> bool {
    let is_suspect = |part: &str| {
        let after_colon = part.split_once(':').map(|(_, rest)| rest);
        after_colon.is_some_and(|rest| rest.is_empty() || rest.contains('@'))
            || part.starts_with("postgres") && after_colon.is_some()
            || ["dbname=", "password="].iter().any(|setting| part.contains(setting))
    };
    let mut parts = path.components().filter(|part| matches!(part, Component::Normal(_)));
    let is_unexpanded_variable = path.as_os_str().as_encoded_bytes().starts_with(b"$");
    (is_unexpanded_variable
        || parts.any(|part| is_suspect(&part.as_os_str().to_string_lossy().to_lowercase())))
        && !path.exists()
}

#[derive(Debug, Clone)]
pub(super) enum Location {
    File(PathBuf),
    #[cfg(feature = "postgres")]
    Postgres {
        url: Arc<Url>,
        may_create: bool,
    },
}

impl Location {
    pub(super) fn parse(log: &Path) -> Result<Self, LogError> {
        if is_url(log) {
            Self::database(&log.to_string_lossy())
        } else if is_mistyped_url(log) {
            let advice = "it must start with postgres://; if a file is meant, create it first";
            Err(LogError::BadUrl(advice.into()))
        } else {
            Ok(Self::File(log.into()))
        }
    }

    #[cfg(feature = "postgres")]
    fn database(url: &str) -> Result<Self, LogError> {
        let url = Url::parse(url.trim_end()).map_err(LogError::BadUrl)?.into();
        Ok(Self::Postgres { url, may_create: false })
    }

    #[cfg(not(feature = "postgres"))]
    fn database(_: &str) -> Result<Self, LogError> {
        Err(LogError::NoPostgres)
    }

    /// The log's file, for a job that has to do with archives.
    pub(super) fn rotated_file(&self) -> Result<&Path, LogError> {
        matches!(self, Self::File(_))
            .then(|| self.name())
            .ok_or_else(|| LogError::NoRotation(self.name().into()))
    }

    /// What messages call it. It holds no password.
    pub(super) fn name(&self) -> &Path {
        match self {
            Self::File(path) => path,
            #[cfg(feature = "postgres")]
            Self::Postgres { url, .. } => &url.name,
        }
    }

    /// The same place whatever the working folder becomes. If `may_create`, a log is started there.
    pub(super) fn settled(self, may_create: bool) -> Result<Self, LogError> {
        match self {
            Self::File(path) => file::settle(&path, may_create).map(Self::File),
            #[cfg(feature = "postgres")]
            Self::Postgres { url, .. } => Ok(Self::Postgres { url, may_create }),
        }
    }

    /// It reads and writes nothing before its first call.
    pub(super) fn store(&self, on_torn: OnTorn) -> Box<dyn Store> {
        match self {
            Self::File(path) => Box::new(FileStore::new(path.clone(), on_torn)),
            #[cfg(feature = "postgres")]
            Self::Postgres { url, may_create } => {
                Box::new(PostgresStore::new(Arc::clone(url), *may_create))
            }
        }
    }

    /// The lines that are kept here.
    pub(super) fn source<'r>(&self) -> Result<Source<'r>, LogError> {
        match self {
            Self::File(path) => Source::on_disk(path),
            #[cfg(feature = "postgres")]
            Self::Postgres { url, .. } => postgres::source(url),
        }
    }

    /// As much of the chain as is at hand, oldest first. `archives` are files that have been moved.
    pub(super) fn sources<'r>(&self, archives: &[PathBuf]) -> Result<Vec<Source<'r>>, LogError> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres { url, .. } if archives.is_empty() => Ok(vec![postgres::source(url)?]),
            _ => file::sources(self.rotated_file()?, archives),
        }
    }
}
