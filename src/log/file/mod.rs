//! A log in a file, with an index beside it.
//!
//! The chain is the truth, and the only thing that a verdict waits for. The index follows it in
//! large steps. What lies between the two is the *tail*, which each process reads and keeps in memory.

mod archives;
mod disk;
mod index;
mod locked;
mod rebuild;
mod rotate;
mod tail;

use std::path::{Path, PathBuf};

pub(super) use archives::sources;
pub(super) use disk::{private, sync_folder};
pub(super) use locked::whole_batches;
pub use rebuild::{Archives, rebuild_index};
pub use rotate::{Rotation, rotate};

use self::disk::resolved;
use self::index::{Index, IndexError};
use self::locked::Locked;
use self::tail::Tail;
use super::location::OnTorn;
use super::store::{Change, Key, Marks, Store};
use super::{Head, LogError};

/// The log's path without symbolic links.
pub(super) fn settle(path: &Path, may_create: bool) -> Result<PathBuf, LogError> {
    if may_create {
        locked::create(path)?;
    }
    resolved(path)
}

/// It keeps no file open between two calls, so other processes may rotate the log or replace its index.
pub(super) struct FileStore {
    path: PathBuf,
    on_torn: OnTorn,
    tail: Tail,
}

impl FileStore {
    pub(super) fn new(path: PathBuf, on_torn: OnTorn) -> Self {
        Self { path, on_torn, tail: Tail::default() }
    }
}

impl Store for FileStore {
    fn check(&mut self) -> Result<(), LogError> {
        self.holds(0, 0).map(drop)
    }

    fn update(
        &mut self,
        prefixes: &[Key],
        decide: &mut dyn FnMut(Head, Marks) -> Change,
    ) -> Result<(), LogError> {
        let mut log = Locked::open(&self.path, &*self.on_torn)?;
        let marks = with_index(&log, &mut self.tail, |index, tail| tail.marks(index, prefixes))?;
        let change = decide(log.head(), marks);
        if !change.lines.is_empty() {
            log.append(&change.lines, change.head)?;
            self.tail.extend(change.effects, log.end());
        }
        Ok(())
    }

    fn holds(&mut self, first: u64, limit: usize) -> Result<Vec<Vec<u8>>, LogError> {
        let log = Locked::open(&self.path, &*self.on_torn)?;
        with_index(&log, &mut self.tail, |index, tail| tail.holds(index, first, limit))
    }
}

impl Drop for FileStore {
    /// Spares the next process a long tail. Should this fail, it merely has more to read.
    fn drop(&mut self) {
        if self.tail.is_long() && self.path.exists() {
            let _ = Locked::open(&self.path, &*self.on_torn).and_then(|log| {
                with_index(&log, &mut self.tail, |index, tail| tail.save(index, &log))
            });
        }
    }
}

/// Calls `read` once the index and the tail together cover the log. An index that turns out to be
/// lost, damaged or another log's is rebuilt first.
fn with_index<T>(
    log: &Locked<'_>,
    tail: &mut Tail,
    read: impl Fn(&mut Index, &mut Tail) -> Result<T, IndexError>,
) -> Result<T, LogError> {
    let mut attempt = || {
        let mut index = Index::open(log.path())?;
        tail.catch_up(&mut index, log)?;
        read(&mut index, tail)
    };
    let read = match attempt() {
        Err(IndexError::Unusable(_)) => {
            rebuild::from_archives_at_hand(log)?;
            attempt()
        }
        read => read,
    };
    read.map_err(|error| error.about(log.path()))
}
