//! Making and replacing files so that they are private, and survive a crash.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::log::LogError;

/// The path without symbolic links, which stays right when the working folder changes.
pub(super) fn resolved(path: &Path) -> Result<PathBuf, LogError> {
    path.canonicalize().map_err(LogError::io("open", path))
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."))
}

pub(super) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Options that create a file for its owner's eyes only.
pub(in crate::log) fn private() -> OpenOptions {
    #[cfg_attr(not(unix), expect(unused_mut, reason = "elsewhere the folder decides"))]
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// An administrator may rotate a service's log or rebuild its index, and the service must still be
/// able to open both.
pub(super) fn copy_access(from: &File, to: &File) -> io::Result<()> {
    let old = from.metadata()?;
    to.set_permissions(old.permissions())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(to, None, Some(old.gid()))?;
        fchown(to, Some(old.uid()), None)?;
    }
    Ok(())
}

/// A new private file for a torn line of the log at `path`.
pub(super) fn torn_from(path: &Path) -> io::Result<NamedTempFile> {
    let name = path.file_name().unwrap_or_default().display();
    NamedTempFile::with_prefix_in(format!("{name}.torn-"), folder_of(path))
}

/// A new private file that is to [`replace`] the one at `path`. It is made under the log's lock, so
/// one name serves, and what a killed process has left there does not pile up.
pub(super) fn next_to(path: &Path) -> io::Result<NamedTempFile> {
    let name = format!(".{}.next", path.file_name().unwrap_or_default().display());
    let _ = fs::remove_file(folder_of(path).join(&name));
    tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(folder_of(path))
}

/// Puts `new` on disk, and then in the place of `path`.
pub(super) fn replace(new: TempPath, path: &Path) -> Result<(), LogError> {
    let failed = LogError::io("replace", path);
    OpenOptions::new().write(true).open(&new).and_then(|file| file.sync_all()).map_err(failed)?;
    // On Windows only the standard library's rename replaces a file that is open.
    let new = new.keep().map_err(|refused| failed(refused.error))?;
    fs::rename(&new, path).inspect_err(|_| drop(fs::remove_file(&new))).map_err(failed)?;
    sync_folder(path)
}

/// Puts the name of the file at `path` on disk. Only Unix needs this, or allows it.
pub(in crate::log) fn sync_folder(path: &Path) -> Result<(), LogError> {
    if cfg!(unix) {
        let folder = folder_of(path);
        File::open(folder)
            .and_then(|open| open.sync_all())
            .map_err(LogError::io("sync", folder))?;
    }
    Ok(())
}
