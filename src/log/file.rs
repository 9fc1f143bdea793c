//! A log's file under its lock: finding the head, mending a torn end, and appending.
//!
//! Nothing is remembered from one lock to the next, since other processes append and rotate in
//! between. Only the two ends of the file are read, so its length costs nothing.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::NamedTempFile;

use super::chain::{Draft, Link, MAGIC, SEAL_BYTES};
use super::{Head, LogError, MAX_ENTRY_BYTES};

/// Only one exists for a log at a time, across all processes. Its file ends in a whole line.
pub(super) struct Locked<'p> {
    path: &'p Path,
    handle: Handle,
    length: u64,
    last: Option<Link>,
}

impl<'p> Locked<'p> {
    /// Waits for the lock. `on_torn` is told where a torn last line was put.
    pub(super) fn open(path: &'p Path, on_torn: &mut dyn FnMut(&Path)) -> Result<Self, LogError> {
        let mut locked = Self { path, handle: lock(path)?, length: 0, last: None };
        locked.find_head(on_torn)?;
        Ok(locked)
    }

    pub(super) fn file(&self) -> &File {
        self.handle.as_file()
    }

    pub(super) fn head(&self) -> Head {
        self.last.map_or_else(Head::origin, |link| link.after)
    }

    /// Seals the drafts and puts them on disk: all of them, or none.
    pub(super) fn append(self, drafts: &[Draft]) -> Result<(), LogError> {
        // A new file's name must be on disk too.
        if !self.last.is_some_and(Link::is_verdict) {
            sync_folder(self.path)?;
        }
        let mut lines = Vec::with_capacity(drafts.iter().map(Draft::sealed_len).sum());
        drafts.iter().fold(self.head(), |head, draft| draft.seal(head, &mut lines));

        let written = self.file().write_all(&lines).map_err(LogError::io("write to", self.path));
        written.and_then(|()| self.sync()).inspect_err(|_| {
            // Nobody will get these verdicts. If they stay even so, they only say too much.
            let _ = self.file().set_len(self.length).and_then(|()| self.file().sync_data());
        })
    }

    pub(super) fn sync(&self) -> Result<(), LogError> {
        self.file().sync_data().map_err(LogError::io("sync", self.path))
    }

    fn find_head(&mut self, on_torn: &mut dyn FnMut(&Path)) -> Result<(), LogError> {
        let failed = LogError::io("read", self.path);
        let end = self.file().metadata().map_err(failed)?.len();
        if !MAGIC.starts_with(&self.read(0..end.min(MAGIC.len() as u64)).map_err(failed)?) {
            return Err(LogError::NotALog(self.path.into()));
        }
        if end == 0 {
            // It may have been made by another program. Only its owner can change its mode.
            let _ = keep_private(self.file());
        }
        self.length = self.line_start(end).map_err(failed)?;
        if self.length > 0 {
            let start = self.line_start(self.length - 1).map_err(failed)?;
            let link = Link::of(&self.read(start..self.length).map_err(failed)?);
            self.last =
                Some(link.map_err(|cause| LogError::BadEnd { path: self.path.into(), cause })?);
        }
        if self.length < end {
            self.mend(end, on_torn)
                .map_err(LogError::io("mend the torn last line of", self.path))?;
        }
        Ok(())
    }

    /// Deals with the bytes after the last line feed.
    fn mend(&mut self, end: u64, on_torn: &mut dyn FnMut(&Path)) -> io::Result<()> {
        let mut line = self.read(self.length..end)?;
        line.push(b'\n');
        // An entry that lacks only its line feed may have been answered, and then lost it to an editor.
        if let Some(link) = Link::of(&line).ok().filter(|link| link.before == self.head()) {
            (self.length, self.last) = (end + 1, Some(link));
            return self.file().write_all(b"\n");
        }
        let mut aside = beside(self.path, "", ".torn-")?;
        self.file().seek(SeekFrom::Start(self.length))?;
        io::copy(&mut self.file(), &mut aside)?;
        aside.as_file().sync_all()?;
        let (_, aside) = aside.keep()?;
        sync_folder(&aside).map_err(io::Error::other)?;
        self.file().set_len(self.length)?;
        on_torn(&aside);
        Ok(())
    }

    /// The offset just after the last line feed before `end`, or 0.
    fn line_start(&self, mut end: u64) -> io::Result<u64> {
        let mut block = 16 * SEAL_BYTES as u64;
        while end > 0 {
            let start = end.saturating_sub(block);
            if let Some(feed) = memchr::memrchr(b'\n', &self.read(start..end)?) {
                return Ok(start + feed as u64 + 1);
            }
            (end, block) = (start, (2 * block).min(1 << 20));
        }
        Ok(0)
    }

    /// No more is read than an entry may have.
    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let length = usize::try_from(range.end - range.start).unwrap_or(usize::MAX);
        let mut bytes = vec![0; length.min(MAX_ENTRY_BYTES)];
        self.file().seek(SeekFrom::Start(range.start))?;
        self.file().read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        // Closing is not enough while a child that the host has just forked shares the file.
        let _ = self.file().unlock();
    }
}

/// Locks the file that `path` names once the lock is won: a rotation may replace it meanwhile.
fn lock(path: &Path) -> Result<Handle, LogError> {
    let failed = LogError::io("open", path);
    loop {
        let file = private().read(true).append(true).create(true).open(path).map_err(failed)?;
        if !file.metadata().map_err(failed)?.is_file() {
            return Err(LogError::NotAFile(path.into()));
        }
        let handle = Handle::from_file(file).map_err(failed)?;
        match handle.as_file().lock() {
            Err(signal) if signal.kind() == io::ErrorKind::Interrupted => continue,
            locked => locked.map_err(LogError::io("lock", path))?,
        }
        if Handle::from_path(path).map_err(failed)? == handle {
            return Ok(handle);
        }
    }
}

/// The path without symbolic links, which stays right when the working folder changes.
pub(super) fn resolved(path: &Path) -> Result<PathBuf, LogError> {
    path.canonicalize().map_err(LogError::io("open", path))
}

/// Options that create a file for its owner's eyes only.
pub(super) fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

fn keep_private(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(())
}

/// A new private file in the folder of `path`, named after it.
pub(super) fn beside(path: &Path, before: &str, after: &str) -> io::Result<NamedTempFile> {
    let name = path.file_name().unwrap_or_default().display();
    NamedTempFile::with_prefix_in(format!("{before}{name}{after}"), folder_of(path))
}

/// Puts the name of the file at `path` on disk. Only Unix needs this, or allows it.
pub(super) fn sync_folder(path: &Path) -> Result<(), LogError> {
    if cfg!(unix) {
        let folder = folder_of(path);
        File::open(folder)
            .and_then(|open| open.sync_all())
            .map_err(LogError::io("sync", folder))?;
    }
    Ok(())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| folder != &Path::new("")).unwrap_or(Path::new("."))
}
