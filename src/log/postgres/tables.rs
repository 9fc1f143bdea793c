//! Every statement that is run on a log's tables.

use std::time::Duration;

use tokio::try_join;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Error, Row};

use super::Url;
use super::connection::Connection;
use super::failure::Failure;
use crate::log::store::{Change, Key, Mark, Marks};
use crate::log::{FaultKind, Head, LogError};

/// It must change whenever the tables or the ledger's keys do.
const VERSION: i32 = 1;
/// The first half of each advisory lock's key. The second tells one log from another.
const LOCK: i32 = i32::from_be_bytes(*b"curb");
/// At a stricter level, a writer would not see what was committed while it waited for the lock.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED";
/// A page of lines ends once it has this many bytes.
const PAGE_BYTES: i64 = 1 << 20;

/// Where a chain ends, and in which row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct End {
    pub(super) head: Head,
    pub(super) lines: i64,
}

/// What a writer finds once it has the lock.
pub(super) struct Found {
    pub(super) end: End,
    /// The last bytes of the line that it asked about, if others follow that line.
    pub(super) seal: Option<Vec<u8>>,
    pub(super) marks: Marks,
}

/// What must be true for a change to be appended.
#[derive(Clone, Copy)]
pub(super) struct Premise<'p> {
    pub(super) end: End,
    /// There are this many marks under these prefixes.
    pub(super) marks: (usize, &'p [Key]),
}

/// After a failure it must be dropped, which rolls back what is open.
pub(super) struct Tables {
    connection: Connection,
    /// Quoted. Every name is qualified with it, since two roles may have different search paths.
    schema: String,
    timeout: Duration,
}

impl Tables {
    pub(super) fn connect(url: &Url) -> Result<Self, Failure> {
        let schema = format!("\"{}\"", url.schema);
        Ok(Self { connection: Connection::open(url)?, schema, timeout: url.timeout })
    }

    pub(super) fn is_connected(&self) -> bool {
        self.connection.is_open()
    }

    /// The end that is on record, and the number of the last row.
    pub(super) fn end(&self) -> Result<(End, i64), Failure> {
        let query = format!(
            "SELECT *, (SELECT coalesce(max(number), 0) FROM {0}.log_lines) AS last \
             FROM {0}.log_head ORDER BY lines DESC LIMIT 1",
            self.schema
        );
        match self.connection.query(&query, &[]) {
            Err(failure) if failure.code() == Some(&SqlState::UNDEFINED_TABLE) => {
                Err(Failure::NoLog)
            }
            rows => {
                let row = rows?.pop().ok_or_else(wrong_end)?;
                Ok((End::read(&row)?, row.try_get("last")?))
            }
        }
    }

    /// [`end`](Self::end), after making the tables if there are none.
    pub(super) fn end_or_create(&self) -> Result<(End, i64), Failure> {
        match self.end() {
            Err(Failure::NoLog) => self.create().and_then(|()| self.end()),
            end => end,
        }
    }

    /// Hosts that start together take turns, and all but the first find the work done.
    fn create(&self) -> Result<(), Failure> {
        let Self { connection, schema, timeout } = self;
        connection.run(&format!(
            "{BEGIN}; SET LOCAL idle_in_transaction_session_timeout = {}; SELECT pg_advisory_xact_lock({LOCK}, 0)",
            millis(*timeout / 2)
        ))?;
        let query = "SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'log_head') \
             FROM pg_namespace WHERE nspname = $1";
        let name = schema.trim_matches('"');
        let found = connection.query(query, &[(&name, Type::TEXT)])?.pop();
        // `IF NOT EXISTS` would need the right to make a schema even where it has been made for us.
        if found.is_none() {
            connection.run(&format!("CREATE SCHEMA {schema}"))?;
        }
        if !found.map_or(Ok(false), |row| row.try_get(0))? {
            let script = include_str!("tables.sql")
                .replace("{schema}", schema)
                .replace("{version}", &VERSION.to_string())
                .replace("{lock}", &LOCK.to_string());
            connection.run(&script)?;
        }
        self.commit()
    }

    /// Begins a transaction, and waits for the lock. If the caller then `may_idle`, the server does
    /// not take it for frozen. `seen` is the number of the line whose seal it wants.
    pub(super) fn lock(
        &self,
        prefixes: &[Key],
        seen: i64,
        may_idle: bool,
    ) -> Result<Found, Failure> {
        let query = format!("SELECT * FROM {}.log_lock($1, $2, $3, $4, $5)", self.schema);
        // A frozen holder is cut off before those who wait for it give up.
        let (wait, idle) = (self.timeout * 3 / 4, self.timeout / 2);
        let (starts, ends) = ranges(prefixes);
        let parameters = [
            (&millis(wait) as _, Type::INT8),
            (&(if may_idle { 0 } else { millis(idle) }) as _, Type::INT8),
            (&seen as _, Type::INT8),
            (&starts as _, Type::BYTEA_ARRAY),
            (&ends as _, Type::BYTEA_ARRAY),
        ];
        let attempt = || {
            self.connection.ask(async |client| {
                let lock = client.query_typed_opt(&query, &parameters);
                try_join!(biased; client.batch_execute(BEGIN), lock)
            })
        };
        let ((), row) = match attempt() {
            Err(failure) if failure.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => {
                self.roll_back()?;
                self.evict(idle)?;
                attempt()
            }
            locked => locked,
        }?;
        Found::read(&row.ok_or_else(wrong_end)?)
    }

    /// Ends the session that holds this log's lock, if its host has been silent for `idle`. The server
    /// does that by itself, unless the host froze in the middle of a request.
    fn evict(&self, idle: Duration) -> Result<(), Failure> {
        let query = format!(
            "SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid) \
             WHERE locktype = 'advisory' AND granted AND database = datid AND datname = current_database() \
             AND (classid, objid, objsubid) = ({LOCK}, '{}.log_head'::regclass, 2) \
             AND wait_event_type = 'Client' AND state_change < now() - $1 * interval '1 ms'",
            self.schema
        );
        self.connection.query(&query, &[(&millis(idle), Type::INT8)]).map(drop)
    }

    /// Appends within the open transaction, or else in one of its own. Returns whether the premise held.
    pub(super) fn append(&self, premise: Premise<'_>, change: &Change) -> Result<bool, Failure> {
        self.connection.ask(async |client| self.send(client, premise, change).await)
    }

    /// [`append`](Self::append) and [`commit`](Self::commit), in one round trip.
    pub(super) fn append_and_commit(
        &self,
        premise: Premise<'_>,
        change: &Change,
    ) -> Result<bool, Failure> {
        let both = self.connection.ask(async |client| {
            try_join!(biased; self.send(client, premise, change), client.batch_execute("COMMIT"))
        });
        both.map(|(appended, ())| appended).map_err(Failure::at_commit)
    }

    async fn send(
        &self,
        client: &Client,
        premise: Premise<'_>,
        Change { lines, head, effects }: &Change,
    ) -> Result<bool, Error> {
        let query = format!(
            "SELECT {}.log_append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
            self.schema
        );
        let (expected, prefixes) = premise.marks;
        let (starts, ends) = ranges(prefixes);
        let mut start = 0;
        let lines: Vec<_> = memchr::memchr_iter(b'\n', lines)
            .filter_map(|end| lines.get(std::mem::replace(&mut start, end + 1)..end))
            .collect();
        let (keys, entries, ats): (Vec<_>, Vec<_>, Vec<_>) = (effects.marks.0.iter())
            .map(|(key, mark)| (key.as_slice(), mark.entry.cast_signed(), mark.at))
            .collect();
        let (holds, hold_lines): (Vec<_>, Vec<_>) =
            effects.holds.iter().map(|(entry, line)| (entry.cast_signed(), line)).collect();
        let (old_hash, new_hash) = (premise.end.head.hash, head.hash);
        let parameters = [
            (&premise.end.lines as _, Type::INT8),
            (&old_hash.as_bytes().as_slice() as _, Type::BYTEA),
            (&starts as _, Type::BYTEA_ARRAY),
            (&ends as _, Type::BYTEA_ARRAY),
            (&bigint(expected) as _, Type::INT8),
            (&lines as _, Type::BYTEA_ARRAY),
            (&head.entries.cast_signed() as _, Type::INT8),
            (&new_hash.as_bytes().as_slice() as _, Type::BYTEA),
            (&keys as _, Type::BYTEA_ARRAY),
            (&entries as _, Type::INT8_ARRAY),
            (&ats as _, Type::INT8_ARRAY),
            (&holds as _, Type::INT8_ARRAY),
            (&hold_lines as _, Type::BYTEA_ARRAY),
        ];
        client.query_typed_one(&query, &parameters).await?.try_get(0)
    }

    pub(super) fn commit(&self) -> Result<(), Failure> {
        self.connection.run("COMMIT").map_err(Failure::at_commit)
    }

    pub(super) fn roll_back(&self) -> Result<(), Failure> {
        self.connection.run("ROLLBACK")
    }

    /// Empties the tables that follow from the lines.
    pub(super) fn clear_index(&self) -> Result<(), Failure> {
        self.connection.run(&format!(
            "ALTER TABLE {0}.log_marks DISABLE TRIGGER keep; TRUNCATE {0}.log_marks, {0}.log_holds; \
             ALTER TABLE {0}.log_marks ENABLE TRIGGER keep",
            self.schema
        ))
    }

    /// The first `limit` holds from entry `first` on, each with its entry.
    pub(super) fn holds(&self, first: u64, limit: usize) -> Result<Vec<(i64, Vec<u8>)>, Failure> {
        let query = format!(
            "SELECT entry, line FROM {}.log_holds WHERE entry >= $1 ORDER BY entry LIMIT $2",
            self.schema
        );
        let (first, limit) = (bigint(first), bigint(limit));
        let rows = self.connection.query(&query, &[(&first, Type::INT8), (&limit, Type::INT8)])?;
        rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
    }

    /// Gives `take` the next few lines after number `after`, up to `last`, each with its number.
    pub(super) fn page(
        &self,
        after: i64,
        last: i64,
        mut take: impl FnMut(i64, &[u8]),
    ) -> Result<(), Failure> {
        let query = format!(
            "SELECT number, line FROM ( \
                 SELECT *, sum(length(line)) OVER (ORDER BY number ROWS UNBOUNDED PRECEDING) - length(line) AS before \
                 FROM {}.log_lines WHERE number > $1 ORDER BY number LIMIT 400 \
             ) page WHERE number <= $2 AND before < {PAGE_BYTES} ORDER BY number",
            self.schema
        );
        for row in self.connection.query(&query, &[(&after, Type::INT8), (&last, Type::INT8)])? {
            take(row.try_get(0)?, row.try_get(1)?);
        }
        Ok(())
    }
}

impl End {
    pub(super) fn origin() -> Self {
        Self { head: Head::origin(), lines: 0 }
    }

    pub(super) fn after(self, change: &Change) -> Self {
        let added = memchr::memchr_iter(b'\n', &change.lines).count();
        Self { head: change.head, lines: self.lines.saturating_add(bigint(added)) }
    }

    fn read(row: &Row) -> Result<Self, Failure> {
        let version = row.try_get("version")?;
        if version != VERSION {
            return Err(Failure::Version(version));
        }
        let hash = <[u8; 32]>::try_from(row.try_get::<_, &[u8]>("hash")?);
        let head = Head {
            entries: row.try_get::<_, i64>("entries")?.cast_unsigned(),
            hash: hash.map_err(|_| wrong_end())?.into(),
        };
        Ok(Self { head, lines: row.try_get("lines")? })
    }
}

impl Found {
    fn read(row: &Row) -> Result<Self, Failure> {
        let end = End::read(row)?;
        let keys: Vec<&[u8]> = row.try_get("mark_keys")?;
        let (entries, ats): (Vec<i64>, Vec<i64>) =
            (row.try_get("mark_entries")?, row.try_get("mark_ats")?);
        let marks = entries
            .into_iter()
            .zip(ats)
            .map(|(entry, at)| Mark { entry: entry.cast_unsigned(), at });
        let marks = Marks(keys.into_iter().map(Key::from_slice).zip(marks).collect());
        Ok(Self { end, seal: row.try_get("seal")?, marks })
    }
}

impl Premise<'_> {
    /// For a writer that has the lock, and so need not have the marks counted again.
    pub(super) fn at(end: End) -> Self {
        Self { end, marks: (0, &[]) }
    }
}

pub(super) fn wrong_end() -> Failure {
    LogError::from(FaultKind::WrongEnd).into()
}

fn ranges(prefixes: &[Key]) -> (Vec<&[u8]>, Vec<Vec<u8>>) {
    prefixes.iter().map(|prefix| (prefix.as_slice(), end_of(prefix))).collect()
}

/// The first key after all those that start with `prefix`, which starts with an ASCII letter.
fn end_of(prefix: &[u8]) -> Vec<u8> {
    let mut end = prefix.to_vec();
    while end.pop_if(|last| *last == u8::MAX).is_some() {}
    end.last_mut().into_iter().for_each(|last| *last += 1);
    end
}

fn millis(time: Duration) -> i64 {
    bigint(time.as_millis())
}

fn bigint(count: impl TryInto<i64>) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}
