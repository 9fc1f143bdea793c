//! A writer's way into a database.
//!
//! A write takes two round trips: one to lock and look, and one to append and commit. A writer that
//! has had the log to itself tries with one. It guesses what it would find, and the server appends
//! only if the guess is right.

use std::sync::Arc;

use tokio_postgres::error::SqlState;

use super::Url;
use super::failure::Failure;
use super::tables::{End, Found, Premise, Tables};
use crate::log::chain::{Link, ends_at};
use crate::log::store::{Change, Key, Marks, Store};
use crate::log::{Head, LogError};

/// A larger batch gains little from a guess, and is sent twice if that is wrong.
const MOST_PREFIXES_GUESSED: usize = 64;

type Decide<'d> = &'d mut dyn FnMut(Head, Marks) -> Change;

pub(in crate::log) struct PostgresStore {
    url: Arc<Url>,
    may_create: bool,
    tables: Option<Tables>,
    /// The furthest that this process has seen the chain go. The database must never fall behind it.
    seen: End,
    /// Some of the marks at `seen`, unless the last write found that another had come in between.
    known: Option<Marks>,
}

impl PostgresStore {
    pub(in crate::log) fn new(url: Arc<Url>, may_create: bool) -> Self {
        Self { url, may_create, tables: None, seen: End::origin(), known: None }
    }

    /// Runs `job` on a connection, which is kept only if all goes well.
    fn connected<T>(
        &mut self,
        job: impl FnOnce(&mut Self, &Tables) -> Result<T, Failure>,
    ) -> Result<T, LogError> {
        let kept = self.tables.take().filter(Tables::is_connected);
        let done = kept.map_or_else(|| Tables::connect(&self.url), Ok).and_then(|tables| {
            let done = job(self, &tables)?;
            self.tables = Some(tables);
            Ok(done)
        });
        done.map_err(|failure| failure.about(&self.url))
    }

    /// Returns whether the guess was right, and the change is committed.
    fn write_on_a_guess(
        &mut self,
        tables: &Tables,
        prefixes: &[Key],
        decide: Decide<'_>,
    ) -> Result<bool, Failure> {
        let known = self.known.take().filter(|_| prefixes.len() <= MOST_PREFIXES_GUESSED);
        let Some(known) = known else { return Ok(false) };
        // At the same head these marks are still there, so if there are no more, they are all.
        let expected = || prefixes.iter().flat_map(|prefix| known.starting_with(prefix));
        let guess = Marks(expected().map(|(key, &mark)| (key.clone(), mark)).collect());
        let premise = Premise { end: self.seen, marks: (expected().count(), prefixes) };
        let change = decide(self.seen.head, Marks(guess.0.clone()));
        let was_right = !change.lines.is_empty()
            && match tables.append(premise, &change) {
                // This is how a server with a stricter isolation level says that the head has moved.
                Err(failure) if failure.code() == Some(&SqlState::T_R_SERIALIZATION_FAILURE) => {
                    false
                }
                appended => appended.map_err(Failure::at_commit)?,
            };
        if was_right {
            self.advance(Some(guess), change);
        }
        Ok(was_right)
    }

    fn write_under_the_lock(
        &mut self,
        tables: &Tables,
        prefixes: &[Key],
        decide: Decide<'_>,
    ) -> Result<(), Failure> {
        let found = tables.lock(prefixes, self.seen.lines, false)?;
        if !self.is_carried_on_by(&found) {
            return Err(Failure::WentBack(self.seen.head.entries));
        }
        let known = (found.end == self.seen).then(|| Marks(found.marks.0.clone()));
        self.seen = found.end;
        let change = decide(found.end.head, found.marks);
        if change.lines.is_empty() {
            return tables.roll_back();
        }
        if !tables.append_and_commit(Premise::at(found.end), &change)? {
            return Err(Failure::Overtaken);
        }
        self.advance(known, change);
        Ok(())
    }

    fn is_carried_on_by(&self, Found { end, seal, .. }: &Found) -> bool {
        let passes_through = |seal: &Vec<u8>| ends_at(&[seal, &b"\n"[..]].concat(), self.seen.head);
        self.seen == End::origin() || self.seen == *end || seal.as_ref().is_some_and(passes_through)
    }

    fn advance(&mut self, known: Option<Marks>, change: Change) {
        self.seen = self.seen.after(&change);
        self.known = known.map(|mut known| {
            known.0.extend(change.effects.marks.0);
            known
        });
    }
}

impl Store for PostgresStore {
    fn check(&mut self) -> Result<(), LogError> {
        self.connected(|store, tables| {
            (store.seen, _) = if store.may_create { tables.end_or_create() } else { tables.end() }?;
            Ok(())
        })
    }

    fn update(&mut self, prefixes: &[Key], decide: Decide<'_>) -> Result<(), LogError> {
        self.connected(|store, tables| {
            if store.write_on_a_guess(tables, prefixes, decide)? {
                return Ok(());
            }
            store.write_under_the_lock(tables, prefixes, decide)
        })
    }

    fn holds(&mut self, first: u64, limit: usize) -> Result<Vec<Vec<u8>>, LogError> {
        // An approval rests on this copy of the line.
        let intact = |(entry, line): (i64, Vec<u8>)| match Link::of(&line) {
            Ok(link) if link.after.entries.cast_signed() == entry => Ok(line),
            _ => Err(Failure::BadHold),
        };
        self.connected(|_, tables| tables.holds(first, limit)?.into_iter().map(intact).collect())
    }
}
