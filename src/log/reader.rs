//! Walks the chain through a log's files. Everything that reads a log goes through here.

use std::io::Write;
use std::path::Path;
use std::{fmt, vec};

use super::chain::{Kind, Link};
use super::plans::Plans;
use super::source::Lines;
use super::store::Effects;
use super::{Entry, Fault, FaultKind, Head, LogError, Source, entries};
use crate::json::{ReadError, object, to_line};

/// How many bytes are read between two reports of progress.
const PROGRESS_BYTES: u64 = 1 << 20;

/// Reads a log's files, oldest first, and checks the chain as it goes.
///
/// It holds one line at a time. As an iterator it gives each verdict's [`Entry`], and ends after the
/// first error. [`events`](Self::events) gives the other kinds of line too.
pub struct Reader<'r> {
    sources: vec::IntoIter<Source<'r>>,
    lines: Option<Lines<'r>>,
    line: Vec<u8>,
    plans: Plans,
    span: Verified,
    has_started: bool,
    bytes_read: u64,
    progress: Box<dyn FnMut(u64) + Send + 'r>,
}

/// A stretch of chain that is intact. `Display` says so in a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Verified {
    start: Head,
    head: Head,
}

impl<'r> Reader<'r> {
    /// Reads the files at `paths`, which are in the order in which they were written.
    ///
    /// # Errors
    ///
    /// If one is missing.
    pub fn open(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self, LogError> {
        paths.into_iter().map(Source::file).collect::<Result<Vec<_>, _>>().map(Self::new)
    }

    /// Reads files and streams, in this order.
    pub fn new(sources: impl IntoIterator<Item = Source<'r>>) -> Self {
        Self {
            sources: Vec::from_iter(sources).into_iter(),
            lines: None,
            line: Vec::new(),
            plans: Plans::default(),
            span: Verified { start: Head::origin(), head: Head::origin() },
            has_started: false,
            bytes_read: 0,
            progress: Box::new(|_| {}),
        }
    }

    /// Reads on from `head`, in the middle of a file.
    pub(super) fn resuming(source: Source<'r>, head: Head) -> Self {
        Self { span: Verified { start: head, head }, has_started: true, ..Self::new([source]) }
    }

    /// Now and then, tells `progress` how many bytes have been read in all.
    #[must_use]
    pub fn with_progress(self, progress: impl FnMut(u64) + Send + 'r) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Checks that no bit was changed, and no line or file removed, added or moved.
    ///
    /// Only [`verify_against`](Self::verify_against) a checkpoint shows that the end was cut off,
    /// or that the chain was made anew.
    ///
    /// # Errors
    ///
    /// A [`Fault`] that names the first bad line, or why a file cannot be read.
    pub fn verify(self) -> Result<Verified, LogError> {
        self.for_each_line(|_, _| Ok(()))
    }

    /// Writes each line to `out` once it is checked. Together they are a log's file.
    ///
    /// # Errors
    ///
    /// As [`verify`](Self::verify), or if `out` fails. It then has only the lines before that one.
    pub fn export(mut self, mut out: impl Write) -> Result<Verified, LogError> {
        let failed = LogError::io("write", Path::new("the export"));
        while self.next_link()?.is_some() {
            out.write_all(&self.line).map_err(failed)?;
        }
        out.flush().map(|()| self.span).map_err(failed)
    }

    /// Calls `visit` after it has read and checked each line.
    pub(super) fn for_each_line(
        mut self,
        mut visit: impl FnMut(&Self, Link) -> Result<(), ReadError>,
    ) -> Result<Verified, LogError> {
        while let Some(link) = self.next_link()? {
            visit(&self, link).map_err(|error| self.unreadable(error))?;
        }
        Ok(self.span)
    }

    /// What has been read so far.
    pub(super) fn span(&self) -> Verified {
        self.span
    }

    /// The line that was read last, with its line feed.
    pub(super) fn line(&self) -> &[u8] {
        &self.line
    }

    /// The last entry before the first file, unless that file starts the chain.
    pub(super) fn unseen(&self) -> Option<u64> {
        self.span.starts_after().map(|start| start.entries)
    }

    /// Adds what the line that was read last means for look-ups.
    pub(super) fn add_effects(
        &mut self,
        link: Link,
        effects: &mut Effects,
    ) -> Result<(), LogError> {
        effects.add(link, &self.line, &mut self.plans).map_err(|error| self.unreadable(error))
    }

    /// The first thing that `read` finds in the next lines. After an error there are no more.
    pub(super) fn find_next<T>(
        &mut self,
        mut read: impl FnMut(Link, &[u8]) -> Result<Option<T>, ReadError>,
    ) -> Option<Result<T, LogError>> {
        loop {
            let link = self.next_link().transpose()?;
            let found = link.and_then(|it| read(it, &self.line).map_err(|it| self.unreadable(it)));
            if found.is_err() {
                (self.sources, self.lines) = Default::default();
            }
            if let Some(found) = found.transpose() {
                return Some(found);
            }
        }
    }

    /// The next verdict among the lines that `may_match`.
    pub(super) fn next_entry(
        &mut self,
        may_match: impl Fn(Link, &[u8]) -> bool,
    ) -> Option<Result<Entry, LogError>> {
        self.find_next(|link, line| {
            let is_wanted = link.kind == Kind::Verdict && may_match(link, line);
            is_wanted.then(|| Entry::read(line, link.after.entries)).transpose()
        })
    }

    /// Reads the next line, and checks that it carries the chain on.
    pub(super) fn next_link(&mut self) -> Result<Option<Link>, LogError> {
        if !self.next_line()? {
            return Ok(None);
        }
        let link = Link::of(&self.line).map_err(|kind| self.fault(kind))?;
        // Only the line that a rotation wrote may start in the middle of a chain.
        if !std::mem::replace(&mut self.has_started, true) && link.kind == Kind::Rotation {
            self.span.start = link.before;
        } else if link.before != self.span.head {
            let (expected, found) = (self.span.head.entries, link.before.entries);
            return Err(self.fault(FaultKind::OutOfPlace { expected, found }));
        }
        self.span.head = link.after;
        Ok(Some(link))
    }

    /// Reads the next line, and checks nothing.
    pub(super) fn next_line(&mut self) -> Result<bool, LogError> {
        while !self.lines.as_mut().map_or(Ok(false), |lines| lines.read(&mut self.line))? {
            let Some(source) = self.sources.next() else { return Ok(false) };
            self.lines = Some(source.open()?);
        }
        let before = self.bytes_read;
        self.bytes_read += self.line.len() as u64;
        if before / PROGRESS_BYTES != self.bytes_read / PROGRESS_BYTES {
            (self.progress)(self.bytes_read);
        }
        Ok(true)
    }

    pub(super) fn unreadable(&self, error: ReadError) -> LogError {
        self.fault(FaultKind::Unreadable(error))
    }

    /// A fault in the line that was read last.
    fn fault(&self, kind: FaultKind) -> LogError {
        let place = self.lines.as_ref().map(|lines| (lines.name.clone(), lines.number));
        Fault { place, kind }.into()
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Entry, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_entry(|_, _| true)
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("read", &self.span).finish_non_exhaustive()
    }
}

impl Verified {
    /// How many verdicts the files hold.
    pub fn entries(&self) -> u64 {
        self.head.entries - self.start.entries
    }

    /// Where the chain ends.
    pub fn head(&self) -> Head {
        self.head
    }

    /// Where the archive before the first file ends, unless that file starts the chain.
    pub fn starts_after(&self) -> Option<Head> {
        (self.start != Head::origin()).then_some(self.start)
    }

    /// `{"ok": true, "entries", "head", "starts_after"}`.
    pub fn to_json(&self) -> String {
        to_line(&object! {
            "ok": true,
            "entries": self.entries(),
            "head": self.head.hash,
            "starts_after": self.starts_after(),
        })
    }
}

impl fmt::Display for Verified {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.head == Head::origin() {
            return f.write_str("intact, but empty: 0 entries");
        }
        write!(f, "intact: {}, head {}", entries(self.entries()), self.head.hash)?;
        self.starts_after().map_or(Ok(()), |Head { entries, hash }| {
            write!(f, "; starts after entry {entries}, where an earlier file ends with {hash}")
        })
    }
}
