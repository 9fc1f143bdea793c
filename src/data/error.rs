//! Why a file could not be used.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written, or what is wrong in it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be read.
    #[error("cannot read {}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file could not be written.
    #[error("cannot write {}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file does not hold what it should, or does not fit what was asked of it.
    #[error("{}: {fault}", path.display())]
    Invalid {
        /// The file.
        path: PathBuf,
        /// The line or field, and what is wrong there.
        fault: String,
    },
}

impl Error {
    pub(crate) fn read(path: &Path, source: io::Error) -> Self {
        Self::Read { path: path.to_owned(), source }
    }

    pub(crate) fn write(path: &Path, source: io::Error) -> Self {
        Self::Write { path: path.to_owned(), source }
    }

    pub(crate) fn invalid(path: &Path, fault: impl Display) -> Self {
        Self::Invalid { path: path.to_owned(), fault: fault.to_string() }
    }

    pub(crate) fn at_line(path: &Path, line: usize, fault: impl Display) -> Self {
        Self::invalid(path, format_args!("line {line}: {fault}"))
    }
}
