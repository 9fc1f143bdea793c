//! The index: an SQLite database of marks and holds, which knows how much of the chain it covers.
//!
//! It is opened only under the log's lock, so SQLite takes no locks of its own. Those belong to a
//! process, and would be wrong in a forked one.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::RwLockReadGuard;

use rusqlite::{Connection, ErrorCode, OpenFlags, Row, params};
use sha2::{Digest as _, Sha256};
use tempfile::TempPath;

use super::disk::{copy_access, next_to, replace, with_suffix};
use super::locked::{Locked, Place};
use crate::log::chain::Link;
use crate::log::store::{Effects, Key, Mark, Marks};
use crate::log::{Head, LogError, fork};

/// An index of another version is rebuilt. It must change whenever the ledger's keys do.
const VERSION: i64 = 2;

/// Starts the keys of the index's own marks. Each has the entries and bytes that it has seen in a file.
const FILES: u8 = b'F';

const TABLES: &str = "
    CREATE TABLE covered (version INTEGER, entries INTEGER, hash BLOB, bytes INTEGER);
    CREATE TABLE marks (key BLOB PRIMARY KEY, entry INTEGER, at INTEGER, sum INTEGER) WITHOUT ROWID;
    CREATE TABLE holds (entry INTEGER PRIMARY KEY, line BLOB);
    INSERT INTO covered VALUES (0, 0, NULL, 0);";

/// On macOS a plain sync leaves data in the drive's cache.
const SETTINGS: &str = "PRAGMA fullfsync = ON; PRAGMA cache_size = -16384;";

const WITHOUT_LOCKS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

pub(super) struct Index {
    connection: Connection,
    /// It is dropped after the connection.
    _no_fork: RwLockReadGuard<'static, ()>,
}

#[derive(Debug)]
pub(super) enum IndexError {
    /// It is lost, damaged or another log's, for this reason. Rebuilding it helps.
    Unusable(String),
    /// Rebuilding it would not help, as when the disk is full, or would destroy evidence.
    Refused(String),
    Log(LogError),
}

impl Index {
    pub(super) fn open(log: &Path) -> Result<Self, IndexError> {
        let path = path_of(log);
        if path.try_exists().map_err(LogError::io("open", &path))? {
            Self::connect(&path)
        } else {
            Err(IndexError::unusable("lost"))
        }
    }

    /// An empty one under a temporary name, for [`install`](Self::install).
    pub(super) fn create(log: &Locked<'_>) -> Result<(Self, TempPath), IndexError> {
        let path = path_of(log.path());
        let file = next_to(&path).map_err(LogError::io("create", &path))?;
        // Only an administrator can give a file away, and only an administrator needs to.
        let _ = copy_access(log.file(), file.as_file());
        let path = file.into_temp_path();
        let index = Self::connect(&path)?;
        index.connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")?;
        index.connection.execute_batch(TABLES)?;
        Ok((index, path))
    }

    /// Puts a new index in the place of the log's old one.
    pub(super) fn install(self, new: TempPath, log: &Path) -> Result<(), IndexError> {
        self.connection.close().map_err(|(_, error)| error)?;
        let path = path_of(log);
        // The old one's journal would be played back into the new one, so both go first.
        for old in [path.clone(), with_suffix(&path, "-journal")] {
            if old.exists() {
                fs::remove_file(&old).map_err(LogError::io("replace", &old))?;
            }
        }
        Ok(replace(new, &path)?)
    }

    fn connect(path: &Path) -> Result<Self, IndexError> {
        let no_fork = fork::delay();
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags_and_vfs(path, flags, WITHOUT_LOCKS)?;
        connection.execute_batch(SETTINGS)?;
        Ok(Self { connection, _no_fork: no_fork })
    }

    /// How far it has got.
    pub(super) fn end(&self) -> Result<Place, IndexError> {
        let query = "SELECT entries, hash, bytes FROM covered WHERE version = ?";
        Ok(self.connection.query_one(query, [VERSION], |row| {
            let hash = row.get::<_, [u8; 32]>(1)?.into();
            let head = Head { entries: row.get::<_, i64>(0)?.cast_unsigned(), hash };
            Ok(Place { head, offset: row.get::<_, i64>(2)?.cast_unsigned() })
        })?)
    }

    /// Fails if it has seen more of this very log than there is now. No crash leaves the index
    /// ahead, so permits may have been lost.
    pub(super) fn check_not_ahead(&mut self, log: &Locked<'_>) -> Result<(), IndexError> {
        let files = self.marks(&[Key::from_slice(&[FILES])])?.0;
        let furthest = files.values().map(|seen| seen.entry).max().unwrap_or(0);
        let (missing, end) = (furthest.saturating_sub(log.head().entries), log.end().offset);
        // A torn line is not lost in silence: it has been set aside, and the host was told.
        let has_lost = |seen: &Mark| {
            if log.was_torn { missing > 1 } else { missing > 0 || seen.at > end.cast_signed() }
        };
        // An empty file has nothing to be known by.
        if files.get(&key_of(log)?).is_some_and(has_lost) || (end == 0 && missing > 0) {
            return Err(IndexError::Refused(format!(
                "the log has lost lines that it once had, up to entry {furthest}, as after a restore, \
                 so what they permitted could be permitted again; put the later file back, or accept \
                 the loss with `curbi log index {}`",
                log.path().display()
            )));
        }
        Ok(())
    }

    /// A search that a damaged row has misled ends beside that row, and so does one for the row
    /// itself. So the rows on both sides are checked before anything is taken to be absent.
    pub(super) fn marks(&mut self, prefixes: &[Key]) -> Result<Marks, IndexError> {
        // Outside a transaction, each query would look at the file afresh.
        let reading = self.connection.transaction()?;
        let mut before = reading.prepare("SELECT * FROM marks WHERE key < ? ORDER BY key DESC")?;
        let mut onwards = reading.prepare("SELECT * FROM marks WHERE key >= ? ORDER BY key")?;
        let (mut marks, mut next_key) = (Marks::default(), Key::new());
        for prefix in prefixes {
            // The last search has shown that there is nothing more before the next key.
            if next_key > *prefix && !next_key.starts_with(prefix) {
                continue;
            }
            before.query([prefix.as_slice()])?.next()?.map(checked).transpose()?;
            let mut rows = onwards.query([prefix.as_slice()])?;
            next_key = loop {
                match rows.next()?.map(checked).transpose()? {
                    Some((key, mark)) if key.starts_with(prefix) => marks.0.insert(key, mark),
                    Some((key, _)) => break key,
                    None => return Ok(marks),
                };
            };
        }
        Ok(marks)
    }

    /// The first `limit` holds, from entry `first` on, that are `wanted`.
    pub(super) fn holds(
        &self,
        first: u64,
        limit: usize,
        wanted: impl Fn(u64) -> bool,
    ) -> Result<BTreeMap<u64, Vec<u8>>, IndexError> {
        let mut query = self
            .connection
            .prepare("SELECT entry, line FROM holds WHERE entry >= ? ORDER BY entry")?;
        let mut rows = query.query([i64::try_from(first).unwrap_or(i64::MAX)])?;
        let mut holds = BTreeMap::new();
        while holds.len() < limit
            && let Some(row) = rows.next()?
        {
            let (entry, line) = (row.get::<_, i64>(0)?.cast_unsigned(), row.get::<_, Vec<u8>>(1)?);
            // An approval rests on this copy of the line.
            if !Link::of(&line).is_ok_and(|link| link.after.entries == entry) {
                return Err(IndexError::unusable("a hold was changed"));
            }
            if wanted(entry) {
                holds.insert(entry, line);
            }
        }
        Ok(holds)
    }

    /// Takes in the lines up to `end`, all or none.
    pub(super) fn add(
        &mut self,
        effects: &Effects,
        log: &Locked<'_>,
        end: Place,
    ) -> Result<(), IndexError> {
        let (file, seen) =
            (key_of(log)?, Mark { entry: end.head.entries, at: end.offset.cast_signed() });
        let writing = self.connection.transaction()?;
        {
            let mut put = writing.prepare("REPLACE INTO marks VALUES (?, ?, ?, ?)")?;
            for (key, &mark) in effects.marks.0.iter().chain([(&file, &seen)]) {
                let (entry, sum) = (mark.entry.cast_signed(), checksum(key, mark));
                put.execute(params![key.as_slice(), entry, mark.at, sum])?;
            }
            let mut open = writing.prepare("REPLACE INTO holds VALUES (?, ?)")?;
            let mut close = writing.prepare("DELETE FROM holds WHERE entry = ?")?;
            for (entry, line) in &effects.holds {
                match line {
                    Some(line) => open.execute(params![entry.cast_signed(), line])?,
                    None => close.execute([entry.cast_signed()])?,
                };
            }
        }
        let Place { head: Head { entries, hash }, offset } = end;
        writing.execute(
            "UPDATE covered SET version = ?, entries = ?, hash = ?, bytes = ?",
            params![VERSION, entries.cast_signed(), hash.as_bytes(), offset.cast_signed()],
        )?;
        Ok(writing.commit()?)
    }
}

/// SQLite notices damage to a page's structure, but not to the values in it.
fn checked(row: &Row<'_>) -> Result<(Key, Mark), IndexError> {
    let key = Key::from_slice(row.get_ref(0)?.as_blob().map_err(IndexError::unusable)?);
    let mark = Mark { entry: row.get::<_, i64>(1)?.cast_unsigned(), at: row.get(2)? };
    let is_intact = row.get::<_, i32>(3)? == checksum(&key, mark);
    is_intact.then_some((key, mark)).ok_or_else(|| IndexError::unusable("a mark was changed"))
}

fn checksum(key: &Key, Mark { entry, at }: Mark) -> i32 {
    let hasher = Sha256::new_with_prefix(key).chain_update(entry.to_be_bytes());
    let [a, b, c, d, ..]: [u8; 32] = hasher.chain_update(at.to_be_bytes()).finalize().into();
    i32::from_be_bytes([a, b, c, d])
}

fn key_of(log: &Locked<'_>) -> Result<Key, LogError> {
    Ok([FILES].into_iter().chain(*log.identity()?.as_bytes()).collect())
}

pub(super) fn path_of(log: &Path) -> PathBuf {
    with_suffix(log, ".index")
}

impl IndexError {
    pub(super) fn unusable(why: impl Display) -> Self {
        Self::Unusable(why.to_string())
    }

    pub(super) fn about(self, log: &Path) -> LogError {
        match self {
            Self::Unusable(cause) | Self::Refused(cause) => {
                LogError::Index { path: path_of(log), cause }
            }
            Self::Log(error) => error,
        }
    }
}

impl From<LogError> for IndexError {
    fn from(error: LogError) -> Self {
        Self::Log(error)
    }
}

impl From<rusqlite::Error> for IndexError {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::{
            CannotOpen, DiskFull, OutOfMemory, PermissionDenied, ReadOnly, SystemIoFailure,
        };
        match error.sqlite_error_code() {
            Some(
                CannotOpen | DiskFull | OutOfMemory | PermissionDenied | ReadOnly | SystemIoFailure,
            ) => Self::Refused(error.to_string()),
            _ => Self::unusable(error),
        }
    }
}
