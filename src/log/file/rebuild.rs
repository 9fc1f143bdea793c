//! Making the index anew from the chain.

use std::path::{Path, PathBuf};

use super::archives::Walk;
use super::disk::resolved;
use super::index::{Index, IndexError};
use super::locked::{Locked, Place};
use super::tail::MOST_BYTES;
use crate::log::archive::Forgetting;
use crate::log::chain::Kind;
use crate::log::location::Location;
use crate::log::store::{Change, Effects};
use crate::log::{LogError, Reader, Source, Verified};

/// Which of a log's archives [`rebuild_index`] reads.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Archives<'p> {
    /// All of them. These are the ones that are no longer where [`rotate`](super::rotate) put them,
    /// in any order.
    All(&'p [PathBuf]),
    /// None older than these. The chain records that what the older ones held is forgotten, so an
    /// action that they permitted can be permitted again.
    Only(&'p [PathBuf]),
}

/// Rebuilds the index of the file or database at `log`, and returns what it now covers. Writers wait meanwhile.
///
/// A writer does this by itself, unless an archive has been moved. `on_torn` is told where a torn
/// last line was put.
///
/// # Errors
///
/// If an archive is missing, or is not this log's, or the chain is not intact. The old index then stays.
pub fn rebuild_index(
    log: impl AsRef<Path>,
    archives: Archives<'_>,
    on_torn: impl FnOnce(&Path),
) -> Result<Verified, LogError> {
    let log = Location::parse(log.as_ref())?;
    #[cfg(feature = "postgres")]
    if let (Location::Postgres { url, .. }, Archives::All([])) = (&log, archives) {
        return crate::log::postgres::rebuild_index(url);
    }
    let log = resolved(log.rotated_file()?)?;
    let mut log = Locked::open(&log, on_torn)?;
    let named = match archives {
        Archives::All(named) => return rebuild(&log, needed(&log, named)?),
        Archives::Only(named) => named,
    };
    let path = log.path();
    let mut walk = Walk::new(path, log.start()?, named)?;
    while walk.has_named_left() && walk.step().is_some() {}
    let forgotten = walk.start.as_ref().map(|start| start.after.entries);
    let sources = walk.finish()?;
    // The record comes first, so that no index forgets without one.
    if let Some(through) = forgotten {
        let mut change = Change::after(log.head());
        change.append(&Forgetting { through }.draft(), b"");
        log.append(&change.lines, change.head)?;
    }
    rebuild(&log, sources)
}

pub(super) fn from_archives_at_hand(log: &Locked<'_>) -> Result<(), LogError> {
    match rebuild(log, needed(log, &[])?) {
        Err(LogError::Fault(fault)) => Err(LogError::BrokenChain(fault)),
        rebuilt => rebuilt.map(drop),
    }
}

/// The archives back to the chain's start, or as far as the chain says that it has forgotten.
fn needed<'r>(log: &Locked<'_>, named: &[PathBuf]) -> Result<Vec<Source<'r>>, LogError> {
    let mut walk = Walk::new(log.path(), log.start()?, named)?;
    let (mut oldest, mut forgotten) = (log.source_from(0)?, None);
    while let Some(start) = &walk.start {
        forgotten = forgotten.max(forgotten_in(oldest)?);
        let is_forgotten = forgotten >= Some(start.after.entries);
        let missing =
            (start.rotated.is_needed && !is_forgotten).then(|| LogError::MissingArchive {
                log: log.path().into(),
                archive: start.rotated.archive.clone(),
                last_entry: start.after.entries,
            });
        if is_forgotten && !walk.has_named_left() {
            break;
        }
        match walk.step() {
            Some(archive) => oldest = Source::on_disk(archive)?,
            None => return missing.map_or_else(|| walk.finish(), Err),
        }
    }
    walk.finish()
}

/// The last entry that any line of `file` says is forgotten. The chain is not checked.
fn forgotten_in(file: Source<'_>) -> Result<Option<u64>, LogError> {
    let (mut lines, mut line, mut furthest) = (file.open()?, Vec::new(), None);
    while lines.read(&mut line)? {
        if matches!(Kind::of(&line), Some((_, Kind::Forgetting))) {
            furthest = furthest.max(Forgetting::read(&line).ok().map(|read| read.through));
        }
    }
    Ok(furthest)
}

fn rebuild(log: &Locked<'_>, mut sources: Vec<Source<'_>>) -> Result<Verified, LogError> {
    sources.push(log.source_from(0)?);
    let build = || -> Result<_, IndexError> {
        let (mut index, path) = Index::create(log)?;
        let mut reader = Reader::new(sources);
        let (mut effects, mut bytes) = (Effects::default(), 0);
        while let Some(link) = reader.next_link()? {
            reader.add_effects(link, &mut effects)?;
            bytes += reader.line().len() as u64;
            if bytes > MOST_BYTES {
                index.add(&std::mem::take(&mut effects), log, Place::default())?;
                bytes = 0;
            }
        }
        index.add(&effects, log, log.end())?;
        log.sync()?;
        index.install(path, log.path())?;
        Ok(reader.span())
    };
    build().map_err(|error| error.about(log.path()))
}
