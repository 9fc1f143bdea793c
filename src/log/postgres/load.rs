//! Filling the tables from a chain, in one transaction: an import, or an index that is made anew.

use std::path::Path;
use std::sync::Arc;
use std::{fmt, mem, panic, thread};

use super::Url;
use super::failure::Failure;
use super::tables::{End, Premise, Tables};
use crate::log::archive::{Forgetting, Rotated};
use crate::log::chain::{Kind, Link};
use crate::log::location::Location;
use crate::log::store::Change;
use crate::log::{Head, LogError, Reader, Verified, entries};

/// How many bytes of lines one request covers.
const STEP_BYTES: usize = 2 << 20;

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

impl fmt::Display for Imported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Head { entries: last, hash } = self.head;
        write!(f, "imported {}; the log ends at entry {last}, head {hash}", entries(self.added))
    }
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
        let Location::Postgres { url, .. } = Location::parse(url.as_ref())? else {
            let advice = "an import goes to a postgres:// URL, not to a file";
            return Err(LogError::BadUrl(advice.into()));
        };
        connected(&url, |tables| import(tables, self, missing))
    }
}

fn import(
    tables: &Tables,
    mut files: Reader<'_>,
    missing: MissingArchives,
) -> Result<Imported, Failure> {
    // Files that are no log should leave no tables behind.
    let mut next = files.next_link()?;
    tables.end_or_create()?;
    let mut load = Load::begin(tables)?;
    let old = load.stored.head;
    while old != Head::origin() && next.map_or(files.span().head(), |link| link.before) != old {
        next.ok_or(Failure::OtherChain(old.entries))?;
        next = files.next_link()?;
    }

    // The last entry of the archive that the files follow, if that may hold permits.
    let mut gap = None;
    if let Some(first) = next.filter(|first| first.before != old) {
        let rotated = Rotated::read(files.line()).map_err(|error| files.unreadable(error))?;
        gap = rotated.is_needed.then_some(first.before.entries);
    }
    let mut added = 0;
    while let Some(link) = next {
        if link.kind == Kind::Forgetting {
            let forgetting = Forgetting::read(files.line()).map_err(|it| files.unreadable(it))?;
            gap.take_if(|&mut through| through <= forgetting.through);
        }
        load.change.lines.extend_from_slice(files.line());
        load.change.head = link.after;
        load.add_effects(&mut files, link)?;
        added += link.after.entries - link.before.entries;
        next = files.next_link()?;
    }
    match (gap, missing) {
        (Some(through), MissingArchives::Refuse) => return Err(Failure::StartsLater(through)),
        (Some(through), MissingArchives::Forget) => {
            load.change.append(&Forgetting { through }.draft(), b"");
        }
        (None, _) => {}
    }
    Ok(Imported { added, head: load.commit()? })
}

pub(in crate::log) fn rebuild_index(url: &Arc<Url>) -> Result<Verified, LogError> {
    connected(url, |tables| {
        tables.end()?;
        let mut load = Load::begin(tables)?;
        tables.clear_index()?;
        let mut lines = Reader::new([super::source(url)?]);
        while let Some(link) = lines.next_link()? {
            load.add_effects(&mut lines, link)?;
        }
        load.commit().map(|_| lines.span())
    })
}

/// Runs `job` on a connection, and so on a thread of its own.
fn connected<T: Send>(
    url: &Url,
    job: impl FnOnce(&Tables) -> Result<T, Failure> + Send,
) -> Result<T, LogError> {
    let done = thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, || job(&Tables::connect(url)?))?;
        thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic))
    });
    done.map_err(|failure| failure.about(url))
}

/// A long change, which is sent in steps under the lock.
struct Load<'t> {
    tables: &'t Tables,
    /// Where the chain ends after the steps so far.
    stored: End,
    change: Change,
    bytes: usize,
}

impl<'t> Load<'t> {
    fn begin(tables: &'t Tables) -> Result<Self, Failure> {
        let stored = tables.lock(&[], 0, true)?.end;
        Ok(Self { tables, stored, change: Change::after(stored.head), bytes: 0 })
    }

    fn add_effects(&mut self, reader: &mut Reader<'_>, link: Link) -> Result<(), Failure> {
        reader.add_effects(link, &mut self.change.effects)?;
        self.bytes += reader.line().len();
        if self.bytes > STEP_BYTES { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<(), Failure> {
        let next = Change::after(self.change.head);
        let step = mem::replace(&mut self.change, next);
        if !self.tables.append(Premise::at(self.stored), &step)? {
            return Err(Failure::Overtaken);
        }
        (self.stored, self.bytes) = (self.stored.after(&step), 0);
        Ok(())
    }

    fn commit(mut self) -> Result<Head, Failure> {
        self.send()?;
        self.tables.commit().map(|()| self.stored.head)
    }
}
