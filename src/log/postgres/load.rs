//! Filling the tables from a chain, in one transaction: an import, or an index that is made anew.

use std::sync::Arc;
use std::{mem, panic, thread};

use super::Url;
use super::failure::Failure;
use super::tables::{End, Premise, Tables};
use crate::log::chain::{Kind, Link};
use crate::log::event::{Forgetting, Rotated};
use crate::log::store::Change;
use crate::log::{Event, Head, Imported, LogError, MissingArchives, Reader, Verified};

/// How many bytes of lines one request covers.
const STEP_BYTES: usize = 2 << 20;

pub(in crate::log) fn import(
    url: &Url,
    mut files: Reader<'_>,
    missing: MissingArchives,
) -> Result<Imported, LogError> {
    connected(url, |tables| {
        // Files that are no log should leave no tables behind.
        let mut next = files.next_link()?;
        tables.end_or_create()?;
        let mut load = Load::begin(tables)?;
        let old = load.stored.head;
        while old != Head::origin() && next.map_or(files.span().head(), |link| link.before) != old {
            next.ok_or(Failure::OtherChain(old.entries))?;
            next = files.next_link()?;
        }

        let mut gap = match next.filter(|first| first.before != old) {
            Some(first) => needed_archive(&files, first)?,
            None => None,
        };
        let mut added = 0;
        while let Some(link) = next {
            if link.kind == Kind::Forgetting
                && let Some(Event::Forgetting(forgetting)) = files.event(link)?
            {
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
                load.change.append(&Forgetting::new(through).draft(), b"");
            }
            (None, _) => {}
        }
        Ok(Imported { added, head: load.commit()? })
    })
}

/// The last entry of the archive that a chain's `first` line follows, if that may hold permits.
fn needed_archive(files: &Reader<'_>, first: Link) -> Result<Option<u64>, LogError> {
    let rotated = Rotated::read(files.line()).map_err(|error| files.unreadable(error))?;
    Ok(rotated.is_needed.then_some(first.before.entries))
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
