//! A line of any kind, and the two kinds that are about the log's own files.

use std::fmt;

use time::OffsetDateTime;

use super::chain::{Draft, FORMAT, Kind, Link};
use super::{Draw, Entry, Labels, LogError, MAX_ENTRY_BYTES, Review, Source, Withdrawal};
use crate::gate::Timestamp;
use crate::json::{Document, Json, ReadError, Stored, Value, Wanted, Writer, members};

/// Something that a log records. `Display` tells it in one line that is safe to print.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// A verdict was given.
    Verdict(Box<Entry>),
    /// A person approved or rejected a hold.
    Review(Box<Review>),
    /// Verdicts were drawn to be labelled.
    Draw(Draw),
    /// Verdicts were labelled.
    Labels(Labels),
    /// A decision's calibration was withdrawn.
    Withdrawal(Withdrawal),
    /// The index was rebuilt without some archives.
    Forgetting(Forgetting),
}

impl Event {
    /// When it was logged, by the writer's clock.
    pub fn logged_at(&self) -> OffsetDateTime {
        match self {
            Self::Verdict(entry) => entry.logged_at(),
            Self::Review(review) => review.logged_at(),
            Self::Draw(Draw { logged_at, .. })
            | Self::Labels(Labels { logged_at, .. })
            | Self::Withdrawal(Withdrawal { logged_at, .. })
            | Self::Forgetting(Forgetting { logged_at, .. }) => *logged_at,
        }
    }

    /// A rotation is none: it only joins two files.
    pub(super) fn read(line: &[u8], seal: Link) -> Result<Option<Self>, ReadError> {
        Ok(Some(match seal.kind {
            Kind::Rotation => return Ok(None),
            Kind::Verdict => Self::Verdict(Entry::read(line, seal.after.entries)?.into()),
            Kind::Review => Self::Review(Review::read(line)?.into()),
            Kind::Draw => Self::Draw(read_members(line, Draw::read)?),
            Kind::Labels => Self::Labels(read_members(line, Labels::read)?),
            Kind::Withdrawal => Self::Withdrawal(read_members(line, Withdrawal::read)?),
            Kind::Forgetting => Self::Forgetting(read_members(line, Forgetting::read)?),
        }))
    }
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Verdict(entry) => entry.fmt(f),
            Self::Review(review) => review.fmt(f),
            Self::Draw(draw) => draw.fmt(f),
            Self::Labels(labels) => labels.fmt(f),
            Self::Withdrawal(withdrawal) => withdrawal.fmt(f),
            Self::Forgetting(forgetting) => forgetting.fmt(f),
        }
    }
}

/// Reads a line that is no verdict.
pub(super) fn read_members<T>(
    line: &[u8],
    read: impl FnOnce(Stored<'_>) -> Result<T, ReadError>,
) -> Result<T, ReadError> {
    read(Stored(Document::parse_part(line, &Wanted::Everything, MAX_ENTRY_BYTES)?.root()))
}

/// A count, or an entry's number.
pub(super) fn count(value: Value<'_>) -> Option<u64> {
    value.as_number_text()?.parse().ok()
}

pub(super) fn logged_at(stored: Stored<'_>) -> Result<OffsetDateTime, ReadError> {
    Ok(stored.required("logged_at", Value::parsed::<Timestamp>)?.instant())
}

/// A time in a line that is being written.
pub(super) fn time_text(time: OffsetDateTime) -> String {
    Timestamp::from(time).to_string()
}

/// A time to the second, for people.
pub(super) fn shown(time: OffsetDateTime) -> Timestamp {
    time.truncate_to_second().into()
}

/// The first line of the file that a rotation leaves in the log's place.
pub(super) struct Rotated {
    /// Where the archive was put, from the log's folder.
    pub(super) archive: Option<String>,
    /// Whether an index cannot be rebuilt without it.
    pub(super) is_needed: bool,
}

impl Rotated {
    pub(super) fn read(line: &[u8]) -> Result<Self, ReadError> {
        read_members(line, |stored| {
            Ok(Self {
                archive: stored.0.get("archive").and_then(Value::parsed),
                is_needed: stored.optional("needed", Value::as_bool)?.unwrap_or(false),
            })
        })
    }

    pub(super) fn draft(&self) -> Draft {
        Draft::new(self)
    }
}

impl Json for Rotated {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "curbi_log": FORMAT,
            "kind": Kind::Rotation,
            "logged_at": time_text(OffsetDateTime::now_utc()),
            "archive": self.archive,
            "needed": self.is_needed,
        });
    }
}

/// The record that the permits, reviews and withdrawals of some archives no longer count.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Forgetting {
    /// When it was logged, by the writer's clock.
    pub logged_at: OffsetDateTime,
    /// The last entry of those archives.
    pub through: u64,
}

impl Forgetting {
    pub(super) fn new(through: u64) -> Self {
        Self { logged_at: OffsetDateTime::now_utc(), through }
    }

    fn read(stored: Stored<'_>) -> Result<Self, ReadError> {
        Ok(Self { logged_at: logged_at(stored)?, through: stored.required("through", count)? })
    }

    pub(super) fn draft(&self) -> Draft {
        Draft::new(self)
    }

    /// The last entry that any line of `file` says is forgotten. The chain is not checked.
    pub(super) fn furthest_in(file: Source<'_>) -> Result<Option<u64>, LogError> {
        let (mut lines, mut line, mut furthest) = (file.open()?, Vec::new(), None);
        while lines.read(&mut line)? {
            if matches!(Kind::of(&line), Some((_, Kind::Forgetting))) {
                furthest =
                    furthest.max(read_members(&line, Self::read).ok().map(|read| read.through));
            }
        }
        Ok(furthest)
    }
}

impl Json for Forgetting {
    fn write(&self, out: &mut Writer) {
        members!(out, {
            "curbi_log": FORMAT,
            "kind": Kind::Forgetting,
            "logged_at": time_text(self.logged_at),
            "through": self.through as f64,
        });
    }
}

impl fmt::Display for Forgetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (at, through) = (shown(self.logged_at), self.through);
        write!(f, "{at} FORGOT the permits, holds and withdrawals up to entry {through}")
    }
}
