//! The lines that the index has yet to take in.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::index::{Index, IndexError};
use super::locked::{Locked, Place};
use crate::log::store::{Effects, Key, Marks};
use crate::log::{LogError, Reader};

/// A shorter tail is quicker to read again than to save: it has some fifty verdicts.
const LONG_BYTES: u64 = 128 << 10;
/// A busy writer saves no more often than this, so that many keys share each page that is written.
const INTERVAL: Duration = Duration::from_millis(250);
/// It bounds the memory that a tail takes.
pub(super) const MOST_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub(super) struct Tail {
    /// Where the index said that it ended, when this tail was begun.
    index_end: Option<Place>,
    /// Where it starts in the log's file, which is not `index_end` after a rotation.
    start: u64,
    end: Place,
    effects: Effects,
    saved_at: Option<Instant>,
}

impl Tail {
    /// Reads what other processes have appended, and saves the tail if that is due.
    pub(super) fn catch_up(
        &mut self,
        index: &mut Index,
        log: &Locked<'_>,
    ) -> Result<(), IndexError> {
        let index_end = index.end()?;
        if self.index_end != Some(index_end) || log.find(self.end)? != Some(self.end) {
            let Some(start) = log.find(index_end)? else {
                index.check_not_ahead(log)?;
                return Err(IndexError::unusable("another log's"));
            };
            self.restart(index_end, start);
        }
        if self.end != log.end() {
            // Only a reader that starts at the top can say in which line a fault is.
            self.read(index, log).map_err(|error| match error {
                IndexError::Log(LogError::Fault(fault)) => IndexError::unusable(fault),
                other => other,
            })?;
        }
        if self.bytes() > MOST_BYTES {
            return self.save(index, log);
        }
        if self.is_long() && self.saved_at.is_none_or(|at| at.elapsed() > INTERVAL) {
            // A verdict does not need this. If the disk is full, its own line will say so.
            if let damaged @ Err(IndexError::Unusable(_)) = self.save(index, log) {
                return damaged;
            }
            self.saved_at = Some(Instant::now());
        }
        Ok(())
    }

    fn read(&mut self, index: &mut Index, log: &Locked<'_>) -> Result<(), IndexError> {
        let mut reader = Reader::resuming(log.source_from(self.end.offset)?, self.end.head);
        while let Some(link) = reader.next_link()? {
            reader.add_effects(link, &mut self.effects)?;
            self.end =
                Place { head: link.after, offset: self.end.offset + reader.line().len() as u64 };
            if self.bytes() > MOST_BYTES {
                self.save(index, log)?;
            }
        }
        Ok(())
    }

    /// Adds what this process has just appended.
    pub(super) fn extend(&mut self, effects: Effects, end: Place) {
        self.effects.extend(effects);
        self.end = end;
    }

    /// Moves it all into the index.
    pub(super) fn save(&mut self, index: &mut Index, log: &Locked<'_>) -> Result<(), IndexError> {
        // A writer that was killed may not have synced, and the index must never be ahead.
        log.sync()?;
        index.add(&self.effects, log, self.end)?;
        self.restart(self.end, self.end);
        self.saved_at = Some(Instant::now());
        Ok(())
    }

    pub(super) fn is_long(&self) -> bool {
        self.bytes() > LONG_BYTES
    }

    pub(super) fn marks(&self, index: &mut Index, prefixes: &[Key]) -> Result<Marks, IndexError> {
        let mut marks = index.marks(prefixes)?;
        let later = prefixes.iter().flat_map(|prefix| self.effects.marks.starting_with(prefix));
        marks.0.extend(later.map(|(key, &mark)| (key.clone(), mark)));
        Ok(marks)
    }

    pub(super) fn holds(
        &self,
        index: &Index,
        first: u64,
        limit: usize,
    ) -> Result<Vec<Vec<u8>>, IndexError> {
        let later = &self.effects.holds;
        let mut holds: BTreeMap<_, _> =
            index.holds(first, limit, |entry| !later.contains_key(&entry))?;
        let open = later.range(first..).filter_map(|(&entry, line)| Some((entry, line.clone()?)));
        holds.extend(open.take(limit));
        Ok(holds.into_values().take(limit).collect())
    }

    fn restart(&mut self, index_end: Place, start: Place) {
        (self.index_end, self.start, self.end) = (Some(index_end), start.offset, start);
        self.effects = Effects::default();
    }

    fn bytes(&self) -> u64 {
        self.end.offset - self.start
    }
}
