//! A log's file under its lock: finding the head, mending a torn end, and appending.
//!
//! Nothing is remembered from one lock to the next, since other processes append and rotate in
//! between. Only the two ends of the file are read, so its length costs nothing.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use same_file::Handle;

use super::archives::Start;
use super::disk::{private, sync_folder, torn_from, with_suffix};
use super::index;
use crate::json::Digest;
use crate::log::chain::{Kind, Link, MAGIC, SEAL_BYTES, ends_at};
use crate::log::{Head, LogError, MAX_ENTRY_BYTES, Source};

/// Every line is longer, and has within this many bytes the very instant at which it was logged.
const IDENTITY_BYTES: u64 = 128;

/// Only one exists for a log at a time, across all processes. Its file ends in a whole line.
pub(super) struct Locked<'p> {
    path: &'p Path,
    handle: Handle,
    _lock: Lock,
    end: Place,
    /// The last line when the lock was won.
    last: Option<Link>,
    /// Whether a torn line has just been set aside.
    pub(super) was_torn: bool,
}

/// A head, and where in a file its line ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Place {
    pub(super) head: Head,
    pub(super) offset: u64,
}

impl Default for Place {
    fn default() -> Self {
        Self { head: Head::origin(), offset: 0 }
    }
}

impl<'p> Locked<'p> {
    /// Waits for the lock. `on_torn` is told where a torn last line was put.
    pub(super) fn open(path: &'p Path, on_torn: impl FnOnce(&Path)) -> Result<Self, LogError> {
        let (handle, lock) = lock(path)?;
        let mut locked =
            Self { path, handle, _lock: lock, end: Place::default(), last: None, was_torn: false };
        locked.find_head(on_torn)?;
        Ok(locked)
    }

    pub(super) fn path(&self) -> &'p Path {
        self.path
    }

    pub(super) fn file(&self) -> &File {
        self.handle.as_file()
    }

    pub(super) fn head(&self) -> Head {
        self.end.head
    }

    pub(super) fn end(&self) -> Place {
        self.end
    }

    /// How the file carries the chain on from an archive, if it does.
    pub(super) fn start(&self) -> Result<Option<Start>, LogError> {
        self.bytes_from(0).map(Start::of)
    }

    /// What tells this file from others, and is the same in every copy of it, however old.
    pub(super) fn identity(&self) -> Result<Digest, LogError> {
        let start = read(self.file(), 0..self.end.offset.min(IDENTITY_BYTES));
        Ok(Digest::of_bytes(&start.map_err(LogError::io("read", self.path))?))
    }

    /// Whether an index would be incomplete without the chain so far. Format 1 made no promise to
    /// remember, so its users may have thrown their archives away.
    pub(super) fn is_needed(&self) -> Result<bool, LogError> {
        Ok(match self.last {
            Some(Link { kind: Kind::Rotation, .. }) => {
                self.start()?.is_none_or(|start| start.rotated.is_needed)
            }
            last => last.is_some_and(|link| link.format > 1),
        })
    }

    /// Where this file goes on from `place`, which may be the end of its archive.
    pub(super) fn find(&self, place: Place) -> Result<Option<Place>, LogError> {
        if place == self.end {
            return Ok(Some(place));
        }
        if (1..self.end.offset).contains(&place.offset) {
            let seal =
                read(self.file(), place.offset.saturating_sub(SEAL_BYTES as u64)..place.offset);
            if ends_at(&seal.map_err(LogError::io("read", self.path))?, place.head) {
                return Ok(Some(place));
            }
        }
        let head = self.start()?.map_or_else(Head::origin, |start| start.after);
        Ok((head == place.head).then_some(Place { head, offset: 0 }))
    }

    /// The lines from `offset` on.
    pub(super) fn source_from<'r>(&self, offset: u64) -> Result<Source<'r>, LogError> {
        Ok(Source::stream(self.path, self.bytes_from(offset)?))
    }

    /// The file is opened again, so that reading has a position of its own.
    fn bytes_from(&self, offset: u64) -> Result<io::Take<File>, LogError> {
        let failed = LogError::io("read", self.path);
        let mut file = File::open(self.path).map_err(failed)?;
        file.seek(SeekFrom::Start(offset)).map_err(failed)?;
        Ok(file.take(self.end.offset - offset))
    }

    /// Puts lines that end at `head` on disk: all of them, or none.
    pub(super) fn append(&mut self, lines: &[u8], head: Head) -> Result<(), LogError> {
        // A new file's name must be on disk too.
        if self.last.is_none_or(|link| link.kind == Kind::Rotation) {
            sync_folder(self.path)?;
        }
        let written = self.write_at_end(lines).map_err(LogError::io("write to", self.path));
        written.and_then(|()| self.sync()).inspect_err(|_| {
            // Nobody will get these verdicts. If they stay even so, they only say too much.
            let _ = self.file().set_len(self.end.offset).and_then(|()| self.file().sync_data());
        })?;
        self.end = Place { head, offset: self.end.offset + lines.len() as u64 };
        Ok(())
    }

    fn write_at_end(&self, bytes: &[u8]) -> io::Result<()> {
        self.file().seek(SeekFrom::End(0))?;
        self.file().write_all(bytes)
    }

    pub(super) fn sync(&self) -> Result<(), LogError> {
        self.file().sync_data().map_err(LogError::io("sync", self.path))
    }

    fn find_head(&mut self, on_torn: impl FnOnce(&Path)) -> Result<(), LogError> {
        let (file, failed) = (self.handle.as_file(), LogError::io("read", self.path));
        let length = file.metadata().map_err(failed)?.len();
        if !MAGIC.starts_with(&read(file, 0..length.min(MAGIC.len() as u64)).map_err(failed)?) {
            return Err(LogError::NotALog(self.path.into()));
        }
        #[cfg(unix)]
        if length == 0 {
            // It may have been made by another program. Only its owner can change its mode.
            let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600));
        }
        let offset = line_start(file, length).map_err(failed)?;
        if offset > 0 {
            let link = Link::of(&last_line(file, offset).map_err(failed)?)
                .map_err(|cause| LogError::BadEnd { path: self.path.into(), cause })?;
            (self.end, self.last) = (Place { head: link.after, offset }, Some(link));
        }
        if offset < length {
            self.mend(length, on_torn)
                .map_err(LogError::io("mend the torn last line of", self.path))?;
        }
        Ok(())
    }

    /// Deals with the bytes after the last line feed.
    fn mend(&mut self, length: u64, on_torn: impl FnOnce(&Path)) -> io::Result<()> {
        let mut line = read(self.file(), self.end.offset..length)?;
        line.push(b'\n');
        // An entry that lacks only its line feed may have been answered, and then lost it to an editor.
        if let Some(link) = Link::of(&line).ok().filter(|link| link.before == self.head()) {
            (self.end, self.last) = (Place { head: link.after, offset: length + 1 }, Some(link));
            return self.write_at_end(b"\n");
        }
        let mut aside = torn_from(self.path)?;
        self.file().seek(SeekFrom::Start(self.end.offset))?;
        io::copy(&mut self.file(), &mut aside)?;
        aside.as_file().sync_all()?;
        let (_, aside) = aside.keep()?;
        sync_folder(&aside).map_err(io::Error::other)?;
        self.file().set_len(self.end.offset)?;
        self.was_torn = true;
        on_torn(&aside);
        Ok(())
    }
}

/// The line that ends at `end`. There is none at 0.
pub(super) fn last_line(file: &File, end: u64) -> io::Result<Vec<u8>> {
    read(file, line_start(file, end.saturating_sub(1))?..end)
}

/// The offset just after the last line feed before `end`, or 0.
fn line_start(file: &File, mut end: u64) -> io::Result<u64> {
    let mut block = 16 * SEAL_BYTES as u64;
    while end > 0 {
        let start = end.saturating_sub(block);
        if let Some(feed) = memchr::memrchr(b'\n', &read(file, start..end)?) {
            return Ok(start + feed as u64 + 1);
        }
        (end, block) = (start, (2 * block).min(1 << 20));
    }
    Ok(0)
}

/// No more is read than an entry may have.
fn read(mut file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let length = usize::try_from(range.end - range.start).unwrap_or(usize::MAX);
    let mut bytes = vec![0; length.min(MAX_ENTRY_BYTES)];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// The file whose lock stands for a log's. On Unix that is the log itself. On Windows a lock makes
/// every other handle's reads fail, so it is an empty file beside the log.
struct Lock(File);

impl Lock {
    fn of(log: &File, path: &Path, options: &OpenOptions) -> io::Result<Self> {
        if cfg!(windows) { options.open(with_suffix(path, ".lock")) } else { log.try_clone() }
            .map(Self)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that the host has just forked shares the file.
        let _ = self.0.unlock();
    }
}

/// Not for appending only, as Windows would then refuse to cut a torn line off.
fn for_writing() -> OpenOptions {
    let mut options = private();
    options.read(true).write(true).create(true).truncate(false);
    options
}

pub(super) fn create(path: &Path) -> Result<File, LogError> {
    // An index is made after its log, so it is looked for first.
    let index = index::path_of(path);
    if index.exists() && !path.exists() {
        return Err(LogError::Gone { log: path.into(), index });
    }
    let failed = LogError::io("open", path);
    let file = for_writing().open(path).map_err(failed)?;
    let is_file = file.metadata().map_err(failed)?.is_file();
    if is_file { Ok(file) } else { Err(LogError::NotAFile(path.into())) }
}

/// Locks the file that `path` names once the lock is won: a rotation may replace it meanwhile.
fn lock(path: &Path) -> Result<(Handle, Lock), LogError> {
    let failed = LogError::io("lock", path);
    loop {
        let handle = Handle::from_file(create(path)?).map_err(failed)?;
        let lock = Lock::of(handle.as_file(), path, &for_writing()).map_err(failed)?;
        match lock.0.lock() {
            Err(signal) if signal.kind() == io::ErrorKind::Interrupted => continue,
            locked => locked.map_err(failed)?,
        }
        if Handle::from_path(path).map_err(failed)? == handle {
            return Ok((handle, lock));
        }
    }
}

/// The file up to the end of the last batch. Writers hold the lock while one is half written.
pub(in crate::log) fn whole_batches(path: &Path) -> io::Result<io::Take<File>> {
    let file = File::open(path)?;
    // Where there is no lock to be had, nobody can be writing.
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    let lock = Lock::of(&file, &real, OpenOptions::new().read(true));
    let _ = lock.as_ref().map(|lock| lock.0.lock_shared());
    let metadata = file.metadata()?;
    Ok(file.take(if metadata.is_file() { metadata.len() } else { u64::MAX }))
}
