//! Moving the entries so far to an archive, under running writers.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use time::OffsetDateTime;

use super::chain::Draft;
use super::file::{Locked, beside, resolved, sync_folder};
use super::{Head, LogError};
use crate::gate::Timestamp;
use crate::json::{Json, Writer, members};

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
/// chain on, and running writers continue there.
///
/// The log's name never stops naming a whole log. If a crash leaves both names on one file, the
/// same call finishes the job.
///
/// # Errors
///
/// If `log` is not a log, or `archive` exists or is on another file system.
pub fn rotate(log: impl AsRef<Path>, archive: impl AsRef<Path>) -> Result<Rotation, LogError> {
    let (log, archive) = (&resolved(log.as_ref())?, archive.as_ref());
    let mut set_aside = None;
    let old = Locked::open(log, &mut |aside| set_aside = Some(aside.into()))?;
    old.sync()?;

    let failed = LogError::io("replace", log);
    let mut first_line = Vec::new();
    Draft::new(&FirstLine).seal(old.head(), &mut first_line);
    let mut new = beside(log, ".", ".next-").map_err(failed)?;
    new.write_all(&first_line).map_err(failed)?;
    copy_access(old.file(), new.as_file())
        .and_then(|()| new.as_file().sync_all())
        .map_err(failed)?;

    // Unlike a rename, a link never overwrites.
    if !is_second_name(archive, log) {
        fs::hard_link(log, archive).map_err(LogError::io("create", archive))?;
    }
    sync_folder(archive)?;
    new.persist(log).map_err(|refused| failed(refused.error))?;
    sync_folder(log)?;
    Ok(Rotation { head: old.head(), set_aside })
}

/// Whether `archive` is a hard link to `log`, and not merely another way to spell it.
fn is_second_name(archive: &Path, log: &Path) -> bool {
    let is_file = fs::symlink_metadata(archive).is_ok_and(|metadata| metadata.is_file());
    is_file
        && resolved(archive).is_ok_and(|archive| archive != log)
        && same_file::is_same_file(archive, log).unwrap_or(false)
}

/// An administrator may rotate a service's log, and the service must still be able to open it.
fn copy_access(from: &File, to: &File) -> io::Result<()> {
    let old = from.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(to, Some(old.uid()), Some(old.gid()))?;
    }
    to.set_permissions(old.permissions())
}

struct FirstLine;

impl Json for FirstLine {
    fn write(&self, out: &mut Writer) {
        let clock = Timestamp::from(OffsetDateTime::now_utc());
        members!(out, { "curbi_log": 1.0, "kind": "rotation", "logged_at": clock.as_str() });
    }
}
