//! Why a log cannot be used, and what shows that it was changed.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use super::{BadLabel, MAX_ENTRY_BYTES, Refusal, entries, name_of};
use crate::gate::ActionError;
use crate::json::{ReadError, object, to_line};
use crate::text::Printable;

/// A log that cannot be written or read. `Display` names the file, the cause and the next step.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// The gate cannot judge the action, so there is no verdict to log.
    #[error(transparent)]
    Action(#[from] ActionError),
    /// The operating system refused.
    #[error("cannot {doing} {}: {cause}", Printable(path.display()))]
    Io {
        /// What was tried, such as "write to".
        doing: &'static str,
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: Arc<io::Error>,
    },
    /// The path names a folder or a device.
    #[error("{}: is a folder or a device; name the log's file", Printable(.0.display()))]
    NotAFile(PathBuf),
    /// The file holds something else. It was left untouched.
    #[error(
        "{}: not a receipt log; name a file that `curbi check --log` wrote, or to start one, a new file",
        Printable(.0.display())
    )]
    NotALog(PathBuf),
    /// The last line is whole but not intact, so there is no chain to carry on.
    #[error(
        "{}: cannot carry the chain on from its last line: {cause}; keep the file as evidence, and start a new one",
        Printable(path.display())
    )]
    BadEnd {
        /// The log, which was left untouched.
        path: PathBuf,
        /// What is wrong with the line.
        cause: FaultKind,
    },
    /// The log was deleted or moved, and its index is still there.
    #[error(
        "{}: is gone, so what it permitted could be permitted again; put it back, or to start a new log, remove {} too",
        Printable(log.display()), Printable(index.display())
    )]
    Gone {
        /// The log.
        log: PathBuf,
        /// Its index.
        index: PathBuf,
    },
    /// A file is in the way of an archive or a key.
    #[error("{}: already exists, and is never overwritten; choose another name", Printable(.0.display()))]
    Exists(PathBuf),
    /// An archive cannot be made on another file system in one step.
    #[error(
        "{}: is on another file system than the log; rotate to a name beside the log, then move that file",
        Printable(.0.display())
    )]
    OtherFileSystem(PathBuf),
    /// The index can be neither used nor rebuilt.
    #[error("cannot use the log's index {}: {}", Printable(path.display()), Printable(cause))]
    Index {
        /// The index's file.
        path: PathBuf,
        /// What is wrong.
        cause: String,
    },
    /// The index must be rebuilt, and an archive is not where it was put. Nothing is permitted meanwhile.
    #[error(
        "{log}: its index cannot be rebuilt without the archive that ends at entry {last_entry}{}; \
         run `curbi log index {log} ARCHIVE...`, or to forget earlier permits, `curbi log index {log} --without-archives`",
        Printable(archive.as_ref().map(|name| format!(", once {name}")).unwrap_or_default()),
        log = Printable(log.display())
    )]
    MissingArchive {
        /// The log.
        log: PathBuf,
        /// Where the archive was put, from the log's folder.
        archive: Option<String>,
        /// The number of its last entry.
        last_entry: u64,
    },
    /// The index must be rebuilt, and the chain is not intact. Nothing is permitted meanwhile.
    #[error(
        "cannot rebuild the index: {0}; restore the file, or keep it as evidence with `curbi log rotate`, \
         and forget its permits with `curbi log index LOG --without-archives`"
    )]
    BrokenChain(Fault),
    /// No file of the log carries the chain on from this one.
    #[error(
        "{}: is no archive of this log, or a later archive is missing; name them all, uncompressed",
        Printable(.0.display())
    )]
    StrayArchive(PathBuf),
    /// The log was named by a URL, and this build cannot reach a database.
    #[error("a log in PostgreSQL needs the crate's `postgres` feature")]
    NoPostgres,
    /// The log's URL is wrong in this way. It is not quoted, as it may hold a password.
    #[error("cannot use the log's URL: {}", Printable(.0))]
    BadUrl(String),
    /// The database cannot be reached, or refuses. The next call connects afresh.
    #[error("{}: {}", Printable(url.display()), Printable(cause))]
    Database {
        /// Its URL, without a password.
        url: PathBuf,
        /// What is wrong.
        cause: String,
    },
    /// Only a file has archives.
    #[error(
        "{}: rotation and archives have no meaning in PostgreSQL; `curbi log export` copies the log to a file",
        Printable(.0.display())
    )]
    NoRotation(PathBuf),
    /// The ledger does not allow the review. Nothing was recorded.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// A review names nobody.
    #[error("a review needs the reviewer's name")]
    NoReviewer,
    /// A label does not fit the log. None was stored.
    #[error(transparent)]
    Label(#[from] BadLabel),
    /// A sheet of labels cannot be read, or has a row that does not fit the log. No label was stored.
    #[cfg(feature = "calibrate")]
    #[error(transparent)]
    Sheet(Arc<crate::data::Error>),
    /// No verdict is left to be drawn. No draw was recorded.
    #[error("nothing to draw: {}", Printable(.0))]
    NothingToDraw(String),
    /// The policy has no decision of this id.
    #[error("the policy has no decision {}", Printable(.0))]
    UnknownDecision(String),
    /// The verdict has an entry already.
    #[error("the verdict has been logged already, as entry {0}")]
    Logged(u64),
    /// The verdict's entry would be over [`MAX_ENTRY_BYTES`].
    #[error("cannot log the verdict: its entry is larger than {} GiB", MAX_ENTRY_BYTES >> 30)]
    TooLarge,
    /// The verdict's `now` lies before the year 0.
    #[error("cannot log the verdict: its time cannot be written in RFC 3339")]
    Time,
    /// A [`Pending`](super::Pending) was asked again after it had given its verdict.
    #[error("the verdict has been handed out already")]
    Spent,
    /// The log is not intact.
    #[error(transparent)]
    Fault(#[from] Fault),
}

impl LogError {
    /// The evidence, if the log could be read and is not intact.
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Fault(fault) | Self::BrokenChain(fault) => Some(fault),
            _ => None,
        }
    }

    /// For `map_err`. An error of ours that has come through a stream stays as it was.
    pub(super) fn io(doing: &'static str, path: &Path) -> impl Fn(io::Error) -> Self + Copy {
        move |cause| {
            cause.downcast().unwrap_or_else(|cause| match cause.kind() {
                io::ErrorKind::IsADirectory => Self::NotAFile(path.into()),
                io::ErrorKind::AlreadyExists => Self::Exists(path.into()),
                io::ErrorKind::CrossesDevices => Self::OtherFileSystem(path.into()),
                _ => Self::Io { doing, path: name_of(path), cause: Arc::new(cause) },
            })
        }
    }
}

/// The first sign that a log is not as it was written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// The file and the line, unless the fault lies in no one line.
    pub(super) place: Option<(PathBuf, u64)>,
    pub(super) kind: FaultKind,
}

/// The ways in which a log is not intact.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FaultKind {
    /// The line was changed, or was never a log's.
    #[error("the line does not match its hash, so it was changed or added")]
    Altered,
    /// The line ends in a carriage return and a line feed.
    #[error("the line ends in CR LF, so the file was converted; copy the original in binary mode")]
    LineEnding,
    /// The last line has no line feed.
    #[error("the line is cut short, as by a crash; the next writer sets it aside")]
    Torn,
    /// The line matches its hash, but is in a format that this release does not know.
    #[error("the line is in an unknown format; read it with the release that wrote it")]
    UnknownFormat,
    /// The line matches its hash, but is no entry.
    #[error("the line is not an entry: {0}")]
    Unreadable(ReadError),
    /// The line is intact, but was not written after the one before it.
    #[error("{}", out_of_place(*expected, *found))]
    OutOfPlace {
        /// How many entries come before it here.
        expected: u64,
        /// How many came before it when it was written.
        found: u64,
    },
    /// A database has no row for the line.
    #[error("the line's row was deleted")]
    MissingRow,
    /// A database's rows do not end at the head that it has on record.
    #[error(
        "the last row is not the head that the database has on record: one of them was changed"
    )]
    WrongEnd,
    /// The checkpoint's signature is not this key's.
    #[error("the checkpoint was changed, or signed with another key")]
    BadSignature,
    /// The log ends before the checkpoint.
    #[error(
        "the log ends after {}, and the checkpoint has {signed}: its end was cut off, or a later file is missing",
        entries(*found)
    )]
    CutOff {
        /// The checkpoint's length.
        signed: u64,
        /// The log's length.
        found: u64,
    },
    /// The log is long enough, but does not pass through the checkpoint's head.
    #[error(
        "after {} the log's head is not the checkpoint's: it was rewritten, its last lines were cut off, or it is another log",
        entries(*signed)
    )]
    Rewritten {
        /// The checkpoint's length.
        signed: u64,
    },
    /// The files start after the checkpoint, so it says nothing of them.
    #[error(
        "the checkpoint has {}, and these files start after entry {start}: name the earlier files too",
        entries(*signed)
    )]
    StartsLater {
        /// The checkpoint's length.
        signed: u64,
        /// How many entries come before the first file.
        start: u64,
    },
}

fn out_of_place(expected: u64, found: u64) -> String {
    let gap = entries(found.abs_diff(expected));
    let cause = match found.cmp(&expected) {
        Ordering::Greater => {
            format!("it skips {gap}, so lines or a file are missing or out of order")
        }
        Ordering::Less => {
            format!("it goes back {gap}, so lines or files are repeated or out of order")
        }
        Ordering::Equal => {
            "a line before it was rewritten or removed, or it is another log's".into()
        }
    };
    format!("the line does not carry the chain on: {cause}")
}

impl Fault {
    /// The file that holds the first bad line.
    pub fn file(&self) -> Option<&Path> {
        self.place.as_ref().map(|(file, _)| file.as_path())
    }

    /// The first bad line, counted from 1 in its file. What a checkpoint shows has none.
    pub fn line(&self) -> Option<u64> {
        self.place.as_ref().map(|&(_, line)| line)
    }

    /// What is wrong.
    pub fn kind(&self) -> &FaultKind {
        &self.kind
    }

    /// `{"ok": false, "file", "line", "error"}`.
    pub fn to_json(&self) -> String {
        to_line(&object! {
            "ok": false,
            "file": self.file().map(|file| file.display().to_string()),
            "line": self.line(),
            "error": self.kind.to_string(),
        })
    }
}

impl From<FaultKind> for LogError {
    fn from(kind: FaultKind) -> Self {
        Fault { place: None, kind }.into()
    }
}

impl std::error::Error for Fault {}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = &self.place {
            write!(f, "{}: line {line}: ", Printable(file.display()))?;
        }
        Printable(&self.kind).fmt(f)
    }
}
