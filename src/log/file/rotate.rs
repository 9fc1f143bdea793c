//! Moving the entries so far to an archive, under running writers.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::disk::{copy_access, folder_of, next_to, replace, resolved, sync_folder};
use super::locked::Locked;
use super::tail::Tail;
use super::with_index;
use crate::log::archive::Rotated;
use crate::log::location::Location;
use crate::log::store::Change;
use crate::log::{Head, LogError};

/// What [`rotate`] did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rotation {
    /// Where the archive ends, and the log carries on.
    pub head: Head,
    /// Where a torn last line was put, if there was one.
    pub set_aside: Option<PathBuf>,
}

/// Moves the entries so far to `archive`. The file at `log` then holds one line, which carries the
/// chain on, and running writers continue there. The index keeps what the archive permitted and held.
///
/// The log's name never stops naming a whole log. If a crash leaves both names on one file, the
/// same call finishes the job.
///
/// # Errors
///
/// If `log` is not a log's file, or `archive` exists or is on another file system.
pub fn rotate(log: impl AsRef<Path>, archive: impl AsRef<Path>) -> Result<Rotation, LogError> {
    let log = &resolved(Location::parse(log.as_ref())?.rotated_file()?)?;
    let archive = archive.as_ref();
    let mut set_aside = None;
    let old = Locked::open(log, |aside| set_aside = Some(aside.into()))?;
    old.sync()?;

    let mut first = Change::after(old.head());
    let rotated = Rotated { archive: seen_from(log, archive), is_needed: old.is_needed()? };
    first.append(&rotated.draft(), b"");
    let failed = LogError::io("replace", log);
    let mut new = next_to(log).map_err(failed)?;
    new.write_all(&first.lines)
        .and_then(|()| copy_access(old.file(), new.as_file()))
        .map_err(failed)?;

    // Unlike a rename, a link never overwrites.
    if !is_second_name(archive, log) {
        fs::hard_link(log, archive).map_err(LogError::io("create", archive))?;
    }
    sync_folder(archive)?;
    match with_index(&old, &mut Tail::default(), |index, tail| tail.save(index, &old)) {
        // With no index to keep up, there is nothing that a rotation could lose.
        Ok(()) | Err(LogError::MissingArchive { .. } | LogError::BrokenChain(_)) => {}
        Err(error) => return Err(error),
    }
    replace(new.into_temp_path(), log)?;
    Ok(Rotation { head: old.head(), set_aside })
}

/// The archive's path from the log's folder, if it lies within, so that both can move together.
fn seen_from(log: &Path, archive: &Path) -> Option<String> {
    let archive = resolved(folder_of(archive)).ok()?.join(archive.file_name()?);
    Some(archive.strip_prefix(folder_of(log)).unwrap_or(&archive).to_str()?.into())
}

/// Whether `archive` is a hard link to `log`, and not merely another way to spell it.
fn is_second_name(archive: &Path, log: &Path) -> bool {
    let is_file = fs::symlink_metadata(archive).is_ok_and(|metadata| metadata.is_file());
    is_file
        && resolved(archive).is_ok_and(|archive| archive != log)
        && same_file::is_same_file(archive, log).unwrap_or(false)
}
