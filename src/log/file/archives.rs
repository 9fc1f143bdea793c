//! Finding the files that came before a log's own. Each file's first line names the one before it.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use super::disk::{folder_of, resolved};
use super::locked::{last_line, whole_batches};
use crate::log::archive::Rotated;
use crate::log::chain::{Kind, Link};
use crate::log::{Head, LogError, Source};

/// No rotation's line is longer.
const FIRST_LINE_BYTES: u64 = 64 << 10;

/// The line with which a file carries the chain on from an archive.
pub(super) struct Start {
    /// Where the archive ends.
    pub(super) after: Head,
    pub(super) rotated: Rotated,
}

impl Start {
    /// None if `file` starts the chain. A damaged line is for whoever reads the file to report.
    pub(super) fn of(file: impl Read) -> Option<Self> {
        let mut line = Vec::new();
        BufReader::new(file.take(FIRST_LINE_BYTES)).read_until(b'\n', &mut line).ok()?;
        let seal = Link::of(&line).ok().filter(|link| link.kind == Kind::Rotation)?;
        Some(Self { after: seal.before, rotated: Rotated::read(&line).ok()? })
    }
}

/// Walks from a log back through its archives.
pub(super) struct Walk<'p> {
    log: &'p Path,
    /// The archives that the user has named and that are not yet placed, each with its last head.
    named: Vec<(&'p Path, Head)>,
    /// The newest first.
    found: Vec<PathBuf>,
    /// The start of the oldest file so far.
    pub(super) start: Option<Start>,
}

impl<'p> Walk<'p> {
    pub(super) fn new(
        log: &'p Path,
        start: Option<Start>,
        named: &'p [PathBuf],
    ) -> Result<Self, LogError> {
        let ended = |path: &'p PathBuf| Ok((path.as_path(), last_head(path)?));
        let named = named.iter().map(ended).collect::<Result<_, LogError>>()?;
        Ok(Self { log, named, found: Vec::new(), start })
    }

    pub(super) fn has_named_left(&self) -> bool {
        !self.named.is_empty()
    }

    /// Steps to the archive before the oldest file so far, if it was named or is where it was put.
    pub(super) fn step(&mut self) -> Option<&Path> {
        let Start { after, rotated } = self.start.as_ref()?;
        let archive = if let Some(at) = self.named.iter().position(|(_, end)| end == after) {
            self.named.swap_remove(at).0.into()
        } else {
            let put = folder_of(self.log).join(rotated.archive.as_ref()?);
            let is_there = last_head(&put).is_ok_and(|end| end == *after);
            // Forged files could lead in a circle.
            (is_there && !self.found.contains(&put)).then_some(put)?
        };
        self.start = File::open(&archive).ok().and_then(Start::of);
        self.found.push(archive);
        self.found.last().map(PathBuf::as_path)
    }

    /// The archives that were found, oldest first.
    pub(super) fn finish<'r>(self) -> Result<Vec<Source<'r>>, LogError> {
        match self.named.first() {
            Some((stray, _)) => Err(LogError::StrayArchive(stray.into())),
            None => self.found.iter().rev().map(|path| Source::on_disk(path)).collect(),
        }
    }
}

fn last_head(archive: &Path) -> Result<Head, LogError> {
    let failed = LogError::io("read", archive);
    if !archive.metadata().map_err(LogError::io("open", archive))?.is_file() {
        return Err(LogError::NotAFile(archive.into()));
    }
    let file = File::open(archive).map_err(failed)?;
    let line = last_line(&file, file.metadata().map_err(failed)?.len()).map_err(failed)?;
    if line.is_empty() {
        return Ok(Head::origin());
    }
    Link::of(&line).map(|link| link.after).map_err(|_| LogError::StrayArchive(archive.into()))
}

/// The log at `path`, after those of its archives that are at hand.
pub(in crate::log) fn sources<'r>(
    path: &Path,
    named: &[PathBuf],
) -> Result<Vec<Source<'r>>, LogError> {
    // The log is opened first, so that a rotation meanwhile cannot leave a gap.
    let real = resolved(path)?;
    let mut log = whole_batches(path).map_err(LogError::io("open", path))?;
    let mut top = Vec::new();
    log.by_ref()
        .take(FIRST_LINE_BYTES)
        .read_to_end(&mut top)
        .map_err(LogError::io("read", path))?;

    let mut walk = Walk::new(&real, Start::of(top.as_slice()), named)?;
    while walk.step().is_some() {}
    let mut sources = walk.finish()?;
    sources.push(Source::on_disk(path)?.opened_as(Cursor::new(top).chain(log)));
    Ok(sources)
}
